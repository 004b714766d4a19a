// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

void bind_baselines(py::module_&);
void bind_gaussian_noise(py::module_&);
void bind_iq_reader(py::module_&);
void bind_coherence(py::module_&);
void bind_covariance(py::module_&);
void bind_stream_clock(py::module_&);
void bind_fusion(py::module_&);
void bind_subband_energy(py::module_&);

PYBIND11_MODULE(_kernels, module)
{
    raise_input_errors();
    bind_baselines(module);
    bind_gaussian_noise(module);
    bind_iq_reader(module);
    bind_coherence(module);
    bind_covariance(module);
    bind_stream_clock(module);
    bind_fusion(module);
    bind_subband_energy(module);
}
