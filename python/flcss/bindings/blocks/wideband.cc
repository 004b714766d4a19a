// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gnuradio/flcss/stack_rows.h>
#include <gnuradio/flcss/subband_energy.h>

using gr::flcss::stack_rows;
using gr::flcss::subband_energy;

void bind_wideband(py::module_& module)
{
    py::class_<subband_energy, gr::block, gr::basic_block, subband_energy::sptr>(
        module, "subband_energy", "The power in equal sub-bands of each window of one stream.")
        .def(py::init(&subband_energy::make),
             "subbands"_a,
             "window"_a,
             "rate"_a = 0.0,
             "settling"_a = 0.0);
    py::class_<stack_rows, gr::block, gr::basic_block, stack_rows::sptr>(
        module, "stack_rows", "Aligns the nodes' rows of sub-band scores, as a matrix a slot.")
        .def(py::init(&stack_rows::make), "nodes"_a, "subbands"_a, "deadline"_a = 0.0);
}
