// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gnuradio/flcss/kernel/covariance.h>
#include <gnuradio/flcss/kernel/instruction_sets.h>

namespace kernel = gr::flcss::kernel;
using complex = std::complex<float>;

namespace {

py::tuple
covariance(py::array_t<complex, py::array::forcecast> samples, bool remove_mean, int bands)
{
    if (samples.ndim() != 3)
        throw std::invalid_argument(
            "The samples must have the shape [windows, channels, samples].");
    // Only the samples of one window must be adjacent, so a view of long streams is not copied.
    if (samples.strides(2) != sizeof(complex))
        samples = dense<complex>(samples);
    const py::ssize_t count = samples.shape(0), channels = samples.shape(1);
    kernel::covariance sums(channels, samples.shape(2), remove_mean, bands);
    dense<complex> matrices({ count, py::ssize_t(bands), channels, channels });
    dense<complex> means({ count, channels });
    complex *matrix = matrices.mutable_data(), *mean = means.mutable_data();
    const auto in = samples.unchecked<3>();
    {
        const py::gil_scoped_release unlocked;
        std::vector<const complex*> rows(channels);
        for (py::ssize_t n = 0; n < count; n++) {
            for (py::ssize_t i = 0; i < channels; i++)
                rows[i] = in.data(n, i, 0);
            sums.add(rows.data(), 0, sums.window());
            sums.finish(matrix + n * sums.size(), mean + n * channels);
        }
    }
    return py::make_tuple(matrices, means);
}

} // namespace

void bind_covariance(py::module_& module)
{
    module.def("covariance",
               &covariance,
               "samples"_a,
               "remove_mean"_a = true,
               "bands"_a = 1,
               "Covariances [n, bands, P, P] and means [n, P] of samples [n, P, N].");
    module.def("instruction_sets", &kernel::instruction_sets);
    module.def("use_instruction_set", &kernel::use_instruction_set, "name"_a);
}
