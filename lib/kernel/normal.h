// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cmath>

namespace gr::flcss::kernel {

//! The chance that a standard normal exceeds \p score.
inline double normal_tail(double score) { return std::erfc(score / M_SQRT2) / 2; }

//! The score that it exceeds with \p chance.
double normal_threshold(double chance);

} // namespace gr::flcss::kernel
