// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gnuradio/flcss/kernel/stream_clock.h>

using gr::flcss::kernel::stream_clock;

void bind_stream_clock(py::module_& module)
{
    py::class_<stream_clock>(module, "StreamClock")
        .def(py::init<>())
        .def(
            "set_time",
            [](stream_clock& clock, uint64_t item, uint64_t nanoseconds) {
                clock.set_time(item,
                               { nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000 * 1e-9 });
            },
            "item"_a,
            "nanoseconds"_a)
        .def("set_rate", &stream_clock::set_rate, "item"_a, "rate"_a)
        .def("set_frequency", &stream_clock::set_frequency, "frequency"_a)
        .def("set_first_sample", &stream_clock::set_first_sample, "item"_a, "sample"_a)
        .def("set_window", &stream_clock::set_window, "item"_a, "samples"_a)
        .def_property_readonly("rate", &stream_clock::rate)
        .def_property_readonly("frequency", &stream_clock::frequency)
        .def_property_readonly("window", &stream_clock::window)
        .def("first_sample_at", &stream_clock::first_sample_at, "item"_a)
        .def(
            "nanoseconds",
            [](const stream_clock& clock, uint64_t first, py::ssize_t count) {
                dense<int64_t> times(count);
                int64_t* out = times.mutable_data();
                for (py::ssize_t i = 0; i < count; i++)
                    out[i] = clock.nanoseconds_at(first + i);
                return times;
            },
            "first"_a,
            "count"_a,
            "The times of consecutive items.");
}
