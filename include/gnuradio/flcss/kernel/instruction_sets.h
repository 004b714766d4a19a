// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/flcss/api.h>

#include <string>
#include <vector>

namespace gr::flcss::kernel {

//! The instruction sets that the kernels can use on this machine, best first.
FLCSS_API std::vector<std::string> instruction_sets();

//! Makes the kernels use one of instruction_sets(), for tests and benchmarks.
FLCSS_API void use_instruction_set(const std::string& name);

} // namespace gr::flcss::kernel
