// SPDX-License-Identifier: GPL-3.0-or-later
#include "window_block.h"

#include <gnuradio/flcss/kernel/subband_energy.h>
#include <gnuradio/flcss/subband_energy.h>

namespace gr::flcss {

subband_energy::sptr subband_energy::make(int subbands, long window, double rate, double settling)
{
    auto sums = std::make_unique<kernel::subband_energy>(subbands, window);
    return gnuradio::make_block_sptr<window_block<subband_energy, kernel::subband_energy, float>>(
        "subband_energy", std::move(sums), rate, settling);
}

} // namespace gr::flcss
