// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/flcss/api.h>

namespace gr::flcss {

/*!
 * \brief The sample covariance of each window of one or more complex streams.
 *
 * Output 0 has a vector a window: \p bands row-major matrices of channels x channels. Output 1,
 * which is optional, has each channel's mean.
 *
 * The first input's tags are read. No window spans a gap or a retune: the one that is cut short
 * comes out as NaN with a `reason` tag. The first window, and each after a break, has the tags
 * `rx_time`, `rx_rate` (windows a second), `rx_freq`, `first_sample` and `window`, where known.
 */
class FLCSS_API covariance : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<covariance>;

    /*!
     * \param channels 1 to 64
     * \param window samples, 16 to 2^24
     * \param remove_mean whether each channel's mean over the window is taken out first
     * \param bands sub-bands, a power of two up to 64, in the order of an FFT
     * \param rate samples a second until a tag says otherwise; 0 if not known
     * \param settling seconds after a retune in which windows are NaN
     */
    static sptr make(int channels,
                     long window,
                     bool remove_mean = true,
                     int bands = 1,
                     double rate = 0,
                     double settling = 0);
};

} // namespace gr::flcss
