// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/flcss/api.h>

#include <complex>
#include <cstddef>
#include <memory>

namespace gr::flcss::kernel {

/*!
 * The power in equal sub-bands of one window after another, lowest frequency first, without the
 * window's mean. White noise gives its own power in each.
 *
 * One FFT takes the whole window, so a sub-band has steep edges. Only the window's ends are
 * tapered, which keeps a strong signal out of the other sub-bands and wastes few samples.
 */
class FLCSS_API subband_energy
{
public:
    using complex = std::complex<float>;

    static constexpr int max_subbands = 256;
    static constexpr int max_window = 1 << 16;
    static constexpr int min_bins = 8; // a sub-band

    subband_energy(int subbands, long window);
    ~subband_energy();

    size_t channels() const { return 1; }
    size_t window() const { return d_window; }
    size_t size() const { return d_subbands; }
    size_t filled() const { return d_filled; }

    //! Takes \p count samples from \p first on of the one channel, at most what the window lacks.
    void add(const complex* const* channels, size_t first, size_t count);
    //! Gives the result of a full window, and its tapered mean if asked, and starts the next.
    void finish(float* energies, complex* mean = nullptr);
    void reset() { d_filled = 0; }

private:
    struct transform;

    size_t d_subbands, d_window, d_filled = 0;
    std::unique_ptr<transform> d_transform;
};

} // namespace gr::flcss::kernel
