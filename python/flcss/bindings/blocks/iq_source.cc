// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gnuradio/flcss/iq_source.h>
#include <pybind11/functional.h>

using gr::flcss::iq_source;

void bind_iq_source(py::module_& module)
{
    py::class_<iq_source, gr::sync_block, gr::block, gr::basic_block, iq_source::sptr>(module,
                                                                                       "iq_source")
        .def(py::init(&iq_source::make), "readers"_a, "start"_a, "count"_a, "tags"_a, "fail"_a);
}
