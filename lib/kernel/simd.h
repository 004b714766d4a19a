// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// Include before Highway. Our kernels keep vectors in arrays, which needs a size that is known when
// compiling, so Arm uses NEON and not SVE. The newer AVX-512 subsets add nothing that they use.
#define HWY_DISABLED_TARGETS                                                                       \
    (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | (HWY_AVX3 - 1) | HWY_SSSE3)

// They also need two lanes or more, even in the portable fallback.
#define HWY_BROKEN_EMU128 0

#include <stddef.h>

#include <cstdint>
#include <vector>

namespace gr::flcss::kernel {

//! The floats in the widest vector of any target.
constexpr size_t widest_vector = 16;

constexpr size_t round_up(size_t value, size_t step) { return (value + step - 1) / step * step; }

//! The first aligned float of a buffer that has widest_vector floats to spare.
inline float* aligned(std::vector<float>& buffer)
{
    const auto address = reinterpret_cast<uintptr_t>(buffer.data());
    return reinterpret_cast<float*>(round_up(address, widest_vector * sizeof(float)));
}

} // namespace gr::flcss::kernel
