// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/flcss/api.h>

#include <cstdint>
#include <optional>

namespace gr::flcss::kernel {

//! A time as UHD gives it. One double would resolve only 0.2 microseconds of a Unix time.
struct timestamp {
    uint64_t seconds = 0;
    double fraction = 0;
};

//! Tells the time, frequency and first sample of any item of a stream from the few tags it carries.
//! Items are counted from the stream's start, and each setting holds from its item on.
class FLCSS_API stream_clock
{
public:
    void set_time(uint64_t item, timestamp time);
    //! \param rate items a second; one that is not positive and finite is ignored
    void set_rate(uint64_t item, double rate);
    void set_frequency(double frequency) { d_frequency = frequency; }
    //! For a stream of windows: the radio's samples that came before this item.
    void set_first_sample(uint64_t item, uint64_t sample);
    //! For a stream of windows: the radio's samples in each item.
    void set_window(uint64_t item, uint64_t samples);

    std::optional<double> rate() const { return d_rate; }
    std::optional<double> frequency() const { return d_frequency; }
    uint64_t window() const { return d_window; }

    //! While the rate is unknown, the clock stands at the last time that was set.
    timestamp time_at(uint64_t item) const;
    int64_t nanoseconds_at(uint64_t item) const;
    uint64_t first_sample_at(uint64_t item) const;

    //! Whether \p time is the one expected at \p item, to half an item, so that nothing was lost.
    bool continues(uint64_t item, timestamp time) const;

private:
    uint64_t d_timed_item = 0;
    timestamp d_time;
    uint64_t d_counted_item = 0;
    uint64_t d_first_sample = 0;
    uint64_t d_window = 1;
    std::optional<double> d_rate;
    std::optional<double> d_frequency;
};

} // namespace gr::flcss::kernel
