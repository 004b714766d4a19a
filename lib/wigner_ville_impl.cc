// SPDX-License-Identifier: GPL-3.0-or-later
#include "gatherer.h"
#include "window_block.h"

#include <gnuradio/flcss/kernel/wigner_ville.h>
#include <gnuradio/flcss/wigner_ville.h>

namespace gr::flcss {

wigner_ville::sptr wigner_ville::make(
    int channels, long window, int size, bool remove_mean, double rate, double settling)
{
    const kernel::wigner_ville draw(channels, window, size, remove_mean);
    auto windows = std::make_unique<gatherer<float>>(channels, window, size * size, draw);
    return gnuradio::make_block_sptr<window_block<wigner_ville, gatherer<float>, float>>(
        "wigner_ville", std::move(windows), rate, settling);
}

} // namespace gr::flcss
