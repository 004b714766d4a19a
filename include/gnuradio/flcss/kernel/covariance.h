// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/flcss/api.h>

#include <complex>
#include <cstddef>
#include <memory>
#include <vector>

namespace gr::flcss::kernel {

class band_splitter;

/*!
 * The sample covariance of one window after another: R[i][j] is the mean of x_i conj(x_j).
 *
 * With several bands there is one matrix for each bin of an FFT of that length, in the FFT's order
 * and scaled so that their mean is R. The result does not depend on how the samples are cut up.
 */
class FLCSS_API covariance
{
public:
    using complex = std::complex<float>;

    static constexpr int max_channels = 64;
    static constexpr int min_window = 16;
    static constexpr int max_window = 1 << 24;
    static constexpr int max_bands = 64;

    covariance(int channels, long window, bool remove_mean = true, int bands = 1);
    ~covariance();

    size_t channels() const { return d_channels; }
    size_t window() const { return d_window; }
    //! The values in one window's result.
    size_t size() const { return d_bands * d_channels * d_channels; }
    //! The samples that the present window has so far.
    size_t filled() const { return d_summed + d_waiting; }

    //! Takes \p count samples from \p first on of each channel, at most what the window lacks.
    void add(const complex* const* channels, size_t first, size_t count);
    //! Gives the result of a full window, and each channel's mean if asked, and starts the next.
    void finish(complex* matrices, complex* means = nullptr);
    //! Drops the present window.
    void reset();

private:
    void add_chunk(const complex** samples, size_t count);

    size_t d_channels, d_window, d_bands;
    bool d_remove_mean;
    size_t d_chunk; // samples that are summed at a time
    size_t d_summed = 0, d_waiting = 0, d_unfolded = 0;

    std::unique_ptr<band_splitter> d_splitter;
    std::vector<complex> d_backlog; // a chunk that has arrived in part
    std::vector<complex> d_pivots;
    std::vector<float> d_scratch, d_partial;
    std::vector<std::complex<double>> d_means, d_totals;
};

} // namespace gr::flcss::kernel
