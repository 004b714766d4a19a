// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/flcss/api.h>

#include <complex>
#include <vector>

namespace gr::flcss::kernel {

/*!
 * The input of the FL-CSS network: a reconstruction, as the paper's formula is lost.
 *
 * With x = |R| over the mean of |R| off the diagonal, it is log(factor + x) - log(factor), divided
 * by its largest entry. A matrix that is zero or not finite gives NaN throughout.
 */
class FLCSS_API log_scale
{
public:
    log_scale(int channels, float factor);

    //! One row-major covariance matrix to as many floats.
    void operator()(const std::complex<float>* covariance, float* out);

private:
    size_t d_channels;
    float d_factor;
    std::vector<float> d_scratch;
};

} // namespace gr::flcss::kernel
