// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/flcss/api.h>

namespace gr::flcss {

/*!
 * \brief The power in equal sub-bands of each window of one complex stream.
 *
 * Output 0 has a vector a window, lowest frequency first, without the window's mean. Output 1,
 * which is optional, has that mean. Gaps, retunes and tags are as in the covariance block.
 */
class FLCSS_API subband_energy : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<subband_energy>;

    /*!
     * \param subbands 2 to 256
     * \param window samples, from 8 a sub-band to 65536
     * \param rate samples a second until a tag says otherwise; 0 if not known
     * \param settling seconds after a retune in which windows are NaN
     */
    static sptr make(int subbands, long window, double rate = 0, double settling = 0);
};

} // namespace gr::flcss
