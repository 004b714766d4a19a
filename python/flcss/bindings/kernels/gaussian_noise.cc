// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gnuradio/flcss/kernel/gaussian_noise.h>

void bind_gaussian_noise(py::module_& module)
{
    module.def(
        "gaussian_noise",
        [](const dense<uint64_t>& keys, uint32_t count) {
            dense<std::complex<float>> noise({ keys.size(), py::ssize_t(count) });
            auto* out = noise.mutable_data();
            for (py::ssize_t row = 0; row < keys.size(); row++)
                gr::flcss::kernel::gaussian_noise(keys.data()[row], count, out + row * count);
            return noise;
        },
        "keys"_a,
        "count"_a,
        "A row of unit-power complex noise for each key.");
}
