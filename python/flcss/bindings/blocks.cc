// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

void bind_baselines(py::module_&);
void bind_iq_source(py::module_&);
void bind_covariance(py::module_&);
void bind_lifetime(py::module_&);
void bind_samples(py::module_&);
void bind_tags(py::module_&);
void bind_trust_fusion(py::module_&);
void bind_wideband(py::module_&);

PYBIND11_MODULE(_blocks, module)
{
    py::module_::import("gnuradio.gr"); // for the base classes
    py::module_::import("gnuradio.flcss._kernels");
    raise_input_errors();
    bind_baselines(module);
    bind_iq_source(module);
    bind_covariance(module);
    bind_lifetime(module);
    bind_samples(module);
    bind_tags(module);
    bind_trust_fusion(module);
    bind_wideband(module);
}
