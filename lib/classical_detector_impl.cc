// SPDX-License-Identifier: GPL-3.0-or-later
#include "matrix_block.h"

#include <gnuradio/flcss/classical_detector.h>
#include <gnuradio/flcss/kernel/classical.h>

namespace gr::flcss {

class classical_detector_impl : public classical_detector, public matrix_block
{
public:
    classical_detector_impl(int channels, kernel::classical kernel)
        : sync_block("classical_detector", port<gr_complex>(channels * channels), port<float>(1)),
          d_kernel(kernel)
    {
    }

private:
    void map(const gr_complex* covariance, float* out) override { *out = d_kernel(covariance); }

    const kernel::classical d_kernel;
};

classical_detector::sptr classical_detector::make(int channels, const std::string& name)
{
    return gnuradio::make_block_sptr<classical_detector_impl>(channels,
                                                              kernel::classical(channels, name));
}

} // namespace gr::flcss
