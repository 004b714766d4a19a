// SPDX-License-Identifier: GPL-3.0-or-later
#include "matrix_block.h"

#include <gnuradio/flcss/kernel/log_scale.h>
#include <gnuradio/flcss/log_scale.h>

namespace gr::flcss {

class log_scale_impl : public log_scale, public matrix_block
{
public:
    log_scale_impl(int channels, kernel::log_scale kernel)
        : sync_block(
              "log_scale", port<gr_complex>(channels * channels), port<float>(channels * channels)),
          d_kernel(std::move(kernel))
    {
    }

private:
    void map(const gr_complex* covariance, float* out) override { d_kernel(covariance, out); }

    kernel::log_scale d_kernel;
};

log_scale::sptr log_scale::make(int channels, float factor)
{
    return gnuradio::make_block_sptr<log_scale_impl>(channels, kernel::log_scale(channels, factor));
}

} // namespace gr::flcss
