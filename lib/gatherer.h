// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/gr_complex.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

namespace gr::flcss {

//! The kernel of a window_block whose result is a function of the whole window's samples.
template <typename Value>
class gatherer
{
public:
    using function = std::function<void(const gr_complex* samples, Value* result)>;

    //! Over all channels. A buffer of whole pages may have to hold 512 windows.
    static constexpr long max_samples = 1 << 16;

    gatherer(int channels, long window, size_t size, function map)
        : d_channels(channels), d_window(window), d_size(size), d_map(std::move(map))
    {
        if (channels < 1 || window < 1 || window > max_samples / channels)
            throw std::invalid_argument(
                "A window that is kept whole has 1 to 65536 samples over all channels, not " +
                std::to_string(channels) + " x " + std::to_string(window) + "; change the window.");
        d_samples.resize(channels * window);
    }

    size_t channels() const { return d_channels; }
    size_t window() const { return d_window; }
    size_t size() const { return d_size; }
    size_t filled() const { return d_filled; }
    void reset() { d_filled = 0; }

    void add(const gr_complex* const* channels, size_t first, size_t count)
    {
        for (size_t i = 0; i < d_channels; i++)
            std::copy_n(channels[i] + first, count, &d_samples[i * d_window + d_filled]);
        d_filled += count;
    }

    void finish(Value* result, gr_complex* means)
    {
        d_map(d_samples.data(), result);
        for (size_t i = 0; means && i < d_channels; i++) {
            const gr_complex* row = &d_samples[i * d_window];
            means[i] = std::reduce(row, row + d_window) / float(d_window);
        }
        reset();
    }

private:
    size_t d_channels, d_window, d_size, d_filled = 0;
    function d_map;
    std::vector<gr_complex> d_samples;
};

} // namespace gr::flcss
