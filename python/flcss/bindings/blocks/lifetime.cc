// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gnuradio/basic_block.h>

void bind_lifetime(py::module_& module)
{
    module.def("owners", [](const gr::basic_block_sptr& block) { return block.use_count(); });
}
