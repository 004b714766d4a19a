// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

void bind_stream_clock(py::module_&);

PYBIND11_MODULE(_kernels, module)
{
    raise_input_errors();
    bind_stream_clock(module);
}
