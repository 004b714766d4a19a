// SPDX-License-Identifier: GPL-3.0-or-later
#include "gatherer.h"
#include "window_block.h"

#include <gnuradio/flcss/sample_windows.h>

namespace gr::flcss {

sample_windows::sptr sample_windows::make(int channels, long window, double rate, double settling)
{
    using kernel = gatherer<gr_complex>;
    const size_t size = size_t(channels) * window;
    const auto copy = [=](const gr_complex* in, gr_complex* out) { std::copy_n(in, size, out); };
    return gnuradio::make_block_sptr<window_block<sample_windows, kernel, gr_complex>>(
        "sample_windows", std::make_unique<kernel>(channels, window, size, copy), rate, settling);
}

} // namespace gr::flcss
