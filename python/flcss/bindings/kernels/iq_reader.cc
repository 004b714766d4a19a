// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gnuradio/flcss/kernel/iq_reader.h>

using gr::flcss::kernel::iq_reader;

void bind_iq_reader(py::module_& module)
{
    py::class_<iq_reader, std::shared_ptr<iq_reader>>(module, "IqReader")
        .def(py::init<std::string,
                      int,
                      const std::string&,
                      size_t,
                      std::vector<size_t>,
                      std::map<uint64_t, uint64_t>>(),
             "name"_a,
             "descriptor"_a,
             "component"_a,
             "channels"_a,
             "picks"_a,
             "extents"_a)
        .def(
            "read",
            [](iq_reader& reader, uint64_t start, size_t count) {
                dense<std::complex<float>> samples({ reader.streams(), count });
                std::vector<std::complex<float>*> rows;
                for (size_t row = 0; row < reader.streams(); row++)
                    rows.push_back(samples.mutable_data() + row * count);
                reader.read(start, count, rows.data());
                return samples;
            },
            "start"_a,
            "count"_a,
            "Samples as [channels, count].");
}
