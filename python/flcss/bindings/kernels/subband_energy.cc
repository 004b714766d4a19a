// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gnuradio/flcss/kernel/subband_energy.h>

using complex = std::complex<float>;

namespace {

py::tuple subband_energy(const dense<complex>& samples, int subbands)
{
    if (samples.ndim() != 2)
        throw std::invalid_argument("The samples must have the shape [windows, samples].");
    const py::ssize_t count = samples.shape(0);
    gr::flcss::kernel::subband_energy sums(subbands, samples.shape(1));
    dense<float> energies({ count, py::ssize_t(subbands) });
    dense<complex> means(count);
    const complex* stream = samples.data();
    for (py::ssize_t n = 0; n < count; n++) {
        sums.add(&stream, n * sums.window(), sums.window());
        sums.finish(energies.mutable_data(n), means.mutable_data(n));
    }
    return py::make_tuple(energies, means);
}

} // namespace

void bind_subband_energy(py::module_& module)
{
    module.def("subband_energy",
               &subband_energy,
               "samples"_a,
               "subbands"_a,
               "Energies [n, subbands] and means [n] of samples [n, N].");
}
