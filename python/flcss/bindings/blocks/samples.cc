// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gnuradio/flcss/sample_windows.h>
#include <gnuradio/flcss/wigner_ville.h>

using gr::flcss::sample_windows;
using gr::flcss::wigner_ville;

void bind_samples(py::module_& module)
{
    py::class_<sample_windows, gr::block, gr::basic_block, sample_windows::sptr>(
        module, "sample_windows", "The samples of each window of complex streams, as one vector.")
        .def(py::init(&sample_windows::make),
             "channels"_a,
             "window"_a,
             "rate"_a = 0.0,
             "settling"_a = 0.0);
    py::class_<wigner_ville, gr::block, gr::basic_block, wigner_ville::sptr>(
        module, "wigner_ville", "A time-frequency image of each window of complex streams.")
        .def(py::init(&wigner_ville::make),
             "channels"_a,
             "window"_a,
             "size"_a = 32,
             "remove_mean"_a = true,
             "rate"_a = 0.0,
             "settling"_a = 0.0);
}
