// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/flcss/api.h>

namespace gr::flcss {

//! A time-frequency image of each window: see kernel::wigner_ville. Windows, tags and the optional
//! output of means are those of the covariance block.
class FLCSS_API wigner_ville : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<wigner_ville>;
    static sptr make(int channels,
                     long window,
                     int size = 32,
                     bool remove_mean = true,
                     double rate = 0,
                     double settling = 0);
};

} // namespace gr::flcss
