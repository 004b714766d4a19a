// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/flcss/kernel/stream_clock.h>

#include <cmath>

namespace gr::flcss::kernel {

void stream_clock::set_time(uint64_t item, timestamp time)
{
    d_timed_item = item;
    d_time = time;
}

void stream_clock::set_rate(uint64_t item, double rate)
{
    if (!std::isfinite(rate) || rate <= 0)
        return;
    if (d_rate && rate != *d_rate)
        set_time(item, time_at(item));
    d_rate = rate;
}

void stream_clock::set_first_sample(uint64_t item, uint64_t sample)
{
    d_counted_item = item;
    d_first_sample = sample;
}

void stream_clock::set_window(uint64_t item, uint64_t samples)
{
    set_first_sample(item, first_sample_at(item));
    d_window = samples;
}

timestamp stream_clock::time_at(uint64_t item) const
{
    if (!d_rate)
        return d_time;
    const auto items = static_cast<int64_t>(item - d_timed_item);
    const long double since = d_time.fraction + static_cast<long double>(items) / *d_rate;
    const auto whole = static_cast<int64_t>(std::floor(static_cast<double>(since)));
    return { d_time.seconds + whole, std::fmax(static_cast<double>(since - whole), 0.0) };
}

int64_t stream_clock::nanoseconds_at(uint64_t item) const
{
    const timestamp time = time_at(item);
    return time.seconds * 1'000'000'000 + static_cast<int64_t>(time.fraction * 1e9 + 0.5);
}

uint64_t stream_clock::first_sample_at(uint64_t item) const
{
    return d_first_sample + (item - d_counted_item) * d_window;
}

bool stream_clock::continues(uint64_t item, timestamp time) const
{
    if (!d_rate)
        return false;
    const timestamp expected = time_at(item);
    const double error =
        static_cast<int64_t>(time.seconds - expected.seconds) + (time.fraction - expected.fraction);
    return std::abs(error) * *d_rate < 0.5;
}

} // namespace gr::flcss::kernel
