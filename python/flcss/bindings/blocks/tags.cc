// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gnuradio/flcss/tags.h>

void bind_tags(py::module_& module)
{
    module.def("apply_tag", &gr::flcss::tags::apply, "clock"_a, "tag"_a);
    module.def("describe_clock", &gr::flcss::tags::describe, "clock"_a, "item"_a, "offset"_a);
}
