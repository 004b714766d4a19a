// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gnuradio/flcss/classical_detector.h>
#include <gnuradio/flcss/log_scale.h>

using gr::flcss::classical_detector;
using gr::flcss::log_scale;

template <typename Block>
using sync_block_class =
    py::class_<Block, gr::sync_block, gr::block, gr::basic_block, std::shared_ptr<Block>>;

void bind_baselines(py::module_& module)
{
    sync_block_class<log_scale>(
        module, "log_scale", "Covariance matrices in, the FL-CSS network's input out.")
        .def(py::init(&log_scale::make), "channels"_a, "factor"_a = 3.0);
    sync_block_class<classical_detector>(
        module, "classical_detector", "Covariance matrices in, a textbook statistic of each out.")
        .def(py::init(&classical_detector::make), "channels"_a, "name"_a);
}
