// SPDX-License-Identifier: GPL-3.0-or-later
#include "window_block.h"

#include <gnuradio/flcss/covariance.h>
#include <gnuradio/flcss/kernel/covariance.h>

namespace gr::flcss {

covariance::sptr covariance::make(
    int channels, long window, bool remove_mean, int bands, double rate, double settling)
{
    auto sums = std::make_unique<kernel::covariance>(channels, window, remove_mean, bands);
    return gnuradio::make_block_sptr<window_block<covariance, kernel::covariance, gr_complex>>(
        "covariance", std::move(sums), rate, settling);
}

} // namespace gr::flcss
