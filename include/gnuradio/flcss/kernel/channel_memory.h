// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/flcss/api.h>

#include <complex>
#include <vector>

namespace gr::flcss::kernel {

/*!
 * Learns the direction from which a transmitter reaches the antennas.
 *
 * It keeps no trace of whether past windows were busy. As they are independent of the next window's
 * noise, looking along their direction delays nothing and raises no false alarms.
 */
class FLCSS_API channel_memory
{
public:
    using complex = std::complex<float>;

    //! The values of lean(): not at all, somewhat, fully.
    static constexpr int leans = 3;

    //! \param error how far a wrong calibration could shift a projection, in standard deviations
    channel_memory(size_t channels, float error);

    //! A unit vector.
    const complex* direction() const { return d_direction.data(); }
    //! How well the direction has foretold windows that it had not seen.
    int lean() const;

    //! \param coherence the strict lower triangle, row by row, scaled to unit variance in noise
    void learn(const complex* coherence);
    void forget();

private:
    size_t d_channels;
    float d_error;
    float d_proof;
    std::vector<complex> d_average, d_direction, d_next;
};

} // namespace gr::flcss::kernel
