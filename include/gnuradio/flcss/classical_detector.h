// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/flcss/api.h>
#include <gnuradio/sync_block.h>

namespace gr::flcss {

//! Covariance matrices in, a textbook statistic of each out. See kernel::classical.
class FLCSS_API classical_detector : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<classical_detector>;
    static sptr make(int channels, const std::string& name);
};

} // namespace gr::flcss
