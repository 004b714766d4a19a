// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gnuradio/flcss/kernel/classical.h>
#include <gnuradio/flcss/kernel/log_scale.h>
#include <gnuradio/flcss/kernel/wigner_ville.h>

namespace kernel = gr::flcss::kernel;

namespace {

using matrices = dense<std::complex<float>>;

py::ssize_t channels_of(const matrices& covariances)
{
    if (covariances.ndim() != 3 || covariances.shape(1) != covariances.shape(2))
        throw std::invalid_argument("Covariances must be shaped [windows, channels, channels].");
    return covariances.shape(1);
}

dense<float> log_scale(const matrices& covariances, float factor)
{
    const py::ssize_t channels = channels_of(covariances), count = covariances.shape(0);
    kernel::log_scale scale(channels, factor);
    dense<float> result({ count, channels, channels });
    for (py::ssize_t i = 0; i < count; i++)
        scale(covariances.data(i), result.mutable_data(i));
    return result;
}

dense<float> classical(const std::string& name, const matrices& covariances)
{
    const kernel::classical statistic(channels_of(covariances), name);
    dense<float> result(covariances.shape(0));
    float* out = result.mutable_data();
    const py::gil_scoped_release unlocked;
    for (py::ssize_t i = 0; i < covariances.shape(0); i++)
        out[i] = statistic(covariances.data(i));
    return result;
}

dense<float> wigner_ville(const dense<std::complex<float>>& samples, int size, bool remove_mean)
{
    if (samples.ndim() != 3)
        throw std::invalid_argument("Samples must be shaped [windows, channels, samples].");
    kernel::wigner_ville draw(samples.shape(1), samples.shape(2), size, remove_mean);
    dense<float> images({ samples.shape(0), py::ssize_t(size), py::ssize_t(size) });
    float* out = images.mutable_data();
    const py::gil_scoped_release unlocked;
    for (py::ssize_t i = 0; i < samples.shape(0); i++)
        draw(samples.data(i), out + i * size * size);
    return images;
}

} // namespace

void bind_baselines(py::module_& module)
{
    module.def("log_scale", &log_scale, "covariances"_a, "factor"_a = 3.0);
    module.def("classical", &classical, "name"_a, "covariances"_a);
    module.def("wigner_ville", &wigner_ville, "samples"_a, "size"_a = 32, "remove_mean"_a = true);
    module.attr("CLASSICAL") = py::tuple(py::cast(kernel::classical::names()));
}
