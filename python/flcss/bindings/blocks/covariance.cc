// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gnuradio/flcss/covariance.h>

using gr::flcss::covariance;

void bind_covariance(py::module_& module)
{
    py::class_<covariance, gr::block, gr::basic_block, covariance::sptr>(
        module,
        "covariance",
        "The sample covariance of each window of one or more complex streams.")
        .def(py::init(&covariance::make),
             "channels"_a,
             "window"_a,
             "remove_mean"_a = true,
             "bands"_a = 1,
             "rate"_a = 0.0,
             "settling"_a = 0.0);
}
