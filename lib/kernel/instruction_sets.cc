// SPDX-License-Identifier: GPL-3.0-or-later
#include "kernel/simd.h"

#include <gnuradio/flcss/kernel/instruction_sets.h>

#include <hwy/targets.h>

#include <stdexcept>

namespace gr::flcss::kernel {
namespace {

// Taken once, as choosing one hides the others from Highway.
const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();

} // namespace

std::vector<std::string> instruction_sets()
{
    std::vector<std::string> names;
    for (const int64_t target : targets)
        names.emplace_back(hwy::TargetName(target));
    return names;
}

void use_instruction_set(const std::string& name)
{
    for (const int64_t target : targets)
        if (name == hwy::TargetName(target))
            return hwy::SetSupportedTargetsForTest(target);
    throw std::invalid_argument("This machine cannot run " + name + ".");
}

} // namespace gr::flcss::kernel
