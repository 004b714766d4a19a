// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/flcss/api.h>
#include <gnuradio/sync_block.h>

namespace gr::flcss {

//! Covariance matrices in, the FL-CSS network's input out. See kernel::log_scale.
class FLCSS_API log_scale : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<log_scale>;
    static sptr make(int channels, float factor = 3);
};

} // namespace gr::flcss
