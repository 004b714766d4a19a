// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gnuradio/flcss/trust_fusion.h>

using gr::flcss::trust_fusion;

void bind_trust_fusion(py::module_& module)
{
    py::class_<trust_fusion, gr::block, gr::basic_block, trust_fusion::sptr>(
        module, "trust_fusion", "Aligns the nodes' score streams, and decides each slot.")
        .def(py::init(&trust_fusion::make),
             "nodes"_a,
             "rule"_a = "evidence",
             "pfa"_a = 0.1,
             "weights"_a = std::vector<double>(),
             "k"_a = 0,
             "deadline"_a = 0.0,
             "slot"_a = 0.0,
             "rate"_a = 0.0)
        .def("set_muted", &trust_fusion::set_muted, "nodes"_a)
        .def("label", &trust_fusion::label, "busy"_a, "start"_a, "stop"_a)
        .def("conditions", &trust_fusion::conditions)
        .def("dropped", &trust_fusion::dropped);
}
