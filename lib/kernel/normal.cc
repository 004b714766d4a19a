// SPDX-License-Identifier: GPL-3.0-or-later
#include "normal.h"

#include <boost/math/special_functions/erf.hpp>

#include <algorithm>

namespace gr::flcss::kernel {

double normal_threshold(double chance)
{
    return M_SQRT2 * boost::math::erfc_inv(2 * std::clamp(chance, 1e-300, 1 - 1e-16));
}

} // namespace gr::flcss::kernel
