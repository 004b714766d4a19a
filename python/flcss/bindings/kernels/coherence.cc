// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gnuradio/flcss/kernel/coherence.h>

using gr::flcss::kernel::coherence;
using complex = std::complex<float>;

namespace {

coherence make(const dense<complex>& whitening, float samples, double calibration_windows)
{
    if (whitening.ndim() != 3 || whitening.shape(1) != whitening.shape(2) || !whitening.size())
        throw std::invalid_argument("The whitening must have the shape [bands, P, P].");
    return coherence(
        whitening.shape(1), whitening.shape(0), samples, whitening.data(), calibration_windows);
}

dense<float> compute(coherence& kernel, const dense<complex>& covariances)
{
    const std::vector<py::ssize_t> shape(covariances.shape(),
                                         covariances.shape() + covariances.ndim());
    const py::ssize_t count = py::len(covariances), bands = kernel.bands(), p = kernel.channels();
    if (shape != std::vector{ count, bands, p, p })
        throw std::invalid_argument(
            "The covariances must have the bands and channels of the noise.");
    dense<float> features({ size_t(count), kernel.groups(), size_t(coherence::columns) });
    float* out = features.mutable_data();
    {
        const py::gil_scoped_release unlocked;
        kernel.compute(covariances.data(), count, out);
    }
    return features;
}

} // namespace

void bind_coherence(py::module_& module)
{
    auto type = py::class_<coherence>(module, "Coherence")
                    .def(py::init(&make), "whitening"_a, "samples"_a, "calibration_windows"_a)
                    .def("__call__", &compute, "covariances"_a)
                    .def("forget", &coherence::forget);
    type.attr("POWER") = int(coherence::power);
    type.attr("SQUARES") = int(coherence::squares);
    type.attr("PROJECTION") = int(coherence::projection);
    type.attr("LEAN") = int(coherence::lean);
    type.attr("COLUMNS") = int(coherence::columns);
    type.attr("LEANS") = gr::flcss::kernel::channel_memory::leans;
}
