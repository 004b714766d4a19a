// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/flcss/kernel/channel_memory.h>

#include <complex>
#include <vector>

namespace gr::flcss::kernel {

/*!
 * The default detector's features: how far a window departs from the calibrated noise.
 *
 * Each band's covariance is whitened, and each channel scaled to unit power over all bands, so that
 * a drifting gain changes nothing. Every group of adjacent bands then gives one row, from the mean
 * E of its matrices less the identity. The first row is that of all bands together.
 */
class FLCSS_API coherence
{
public:
    using complex = std::complex<float>;

    //! The first six are near standard normal in noise, or 0. The last four describe the geometry.
    enum column {
        power,      //!< tr E
        squares,    //!< tr E^2, of E without its trace
        cubes,      //!< tr E^3, less what the squares explain
        fourths,    //!< tr E^4, likewise
        agreement,  //!< tr D E^2, for all bands only: D is the pattern of the channels' powers
        projection, //!< u' E u along the remembered direction u
        lean,       //!< channel_memory::lean()
        antennas,   //!< 1 / sqrt(channels)
        scarcity,   //!< sqrt(channels / the group's independent samples)
        narrowness, //!< log2(bands / the group's bands) / 5
        resolution, //!< log2(bands) / 5
        columns
    };

    struct group {
        size_t first, width; //!< bands, which wrap around
    };

    struct setup {
        size_t channels, bands;
        float samples;                  //!< independent ones a window
        std::vector<complex> whitening; //!< a lower triangular matrix a band, row-major
        std::vector<group> groups;
    };

    /*!
     * \param whitening for each band, W such that W R W' is the identity for noise
     * \param calibration_windows how many windows the whitening was measured on
     */
    coherence(size_t channels,
              size_t bands,
              float samples,
              const complex* whitening,
              double calibration_windows);

    size_t channels() const { return d_setup.channels; }
    size_t bands() const { return d_setup.bands; }
    size_t groups() const { return d_setup.groups.size(); }

    //! Writes groups() x columns features for each of \p count windows, in the order of time.
    void compute(const complex* covariances, size_t count, float* features);
    void forget() { d_memory.forget(); }

private:
    setup d_setup;
    channel_memory d_memory;
    std::vector<float> d_scratch;
};

} // namespace gr::flcss::kernel
