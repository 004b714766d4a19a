// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/flcss/api.h>

#include <complex>
#include <cstddef>
#include <vector>

namespace gr::flcss::kernel {

/*!
 * The Wigner-Ville distribution of a window, smoothed to a square image of S x S:
 *
 *     W(t, f) = sum over |l| < S/2 of x[t + ceil(l/2)] conj(x[t - floor(l/2)]) exp(-2 pi j f l)
 *
 * Row r is the mean over the channels and over t from floor(r N/S) to floor((r + 1) N/S) - 1.
 * Column k is f = k/S - 1/2 cycles a sample. The odd lags keep f and f + 1/2 apart.
 * Outside the window x is zero.
 */
class FLCSS_API wigner_ville
{
public:
    static constexpr int max_samples = 1 << 16; // of a window, over all channels

    wigner_ville(int channels, long window, int size, bool remove_mean = true);

    //! Takes one channel's window after another, and writes one row after another.
    void operator()(const std::complex<float>* samples, float* image);

private:
    size_t d_channels, d_window, d_size;
    bool d_remove_mean;
    std::vector<float> d_held, d_sums, d_transform;
};

} // namespace gr::flcss::kernel
