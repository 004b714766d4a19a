// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/flcss/api.h>

namespace gr::flcss {

//! The samples of each window as one vector, one channel after another. Windows, tags and the
//! optional output of means are those of the covariance block.
class FLCSS_API sample_windows : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<sample_windows>;
    static sptr make(int channels, long window, double rate = 0, double settling = 0);
};

} // namespace gr::flcss
