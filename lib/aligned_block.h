// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>
#include <gnuradio/flcss/kernel/aligner.h>
#include <gnuradio/flcss/tags.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <mutex>

namespace gr::flcss {

//! A block that feeds each node's stream of windows to an aligner, and writes an item a slot.
class aligned_block : virtual public gr::block
{
public:
    //! \param deadline seconds that a slot waits for a node; 0 for recordings
    static kernel::aligner make_aligner(double slot, double deadline)
    {
        return { slot, deadline > 0 ? deadline : patience, deadline > 0 };
    }

    // No one input is needed. But a block that asks for nothing is called without pause, so with
    // nothing to do this asks for more than a running input has. News on any input, or the
    // scheduler's timer, then brings it back here.
    void forecast(int, gr_vector_int& required) override
    {
        const std::lock_guard lock(d_mutex);
        std::fill(required.begin(), required.end(), 0);
        std::optional<size_t> empty;
        bool work = false;
        for (size_t node = 0; node < required.size(); node++) {
            buffer_reader& reader = *detail()->input(node);
            const gr::thread::scoped_lock guard(*reader.mutex());
            if (reader.items_available() > 0)
                work |= d_live || input().room(node) > 0;
            else if (reader.done())
                input().finish(node);
            else
                empty = node;
        }
        if (!work && !ready() && empty)
            required[*empty] = 1;
    }

protected:
    aligned_block(size_t nodes, double deadline, double rate)
        : d_clocks(nodes), d_live(deadline > 0)
    {
        if (!(deadline >= 0 && rate >= 0))
            throw std::invalid_argument("The deadline and the rate must not be negative.");
        for (auto& clock : d_clocks)
            clock.set_rate(0, rate);
        set_tag_propagation_policy(TPP_DONT);
        if (d_live)
            set_blkd_input_timer_value(std::clamp(deadline * 1e3 / 4, 1.0, 250.0));
    }

    virtual kernel::aligner& input() = 0;
    //! Whether a slot waits to be written.
    virtual bool ready() = 0;

    static double now()
    {
        return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
            .count();
    }

    //! Consumes what there is room for, and calls \p push with each item's index, its window
    //! without a score, and its time of arrival.
    template <typename Push>
    void take(size_t node, size_t count, Push push)
    {
        if (!d_live)
            count = std::min(count, input().room(node));
        if (count == 0)
            return;
        const uint64_t first = nitems_read(node);
        get_tags_in_range(d_tags, node, first, first + count);
        std::stable_sort(d_tags.begin(), d_tags.end(), tag_t::offset_compare);
        kernel::stream_clock& clock = d_clocks[node];
        const double arrival = now();
        auto tag = d_tags.cbegin();
        for (uint64_t item = first; item < first + count; item++) {
            for (; tag != d_tags.cend() && tag->offset == item; ++tag)
                tags::apply(clock, *tag);
            const auto rate = clock.rate();
            const int64_t start =
                rate ? clock.nanoseconds_at(item) : int64_t(item) * int64_t(1e9 / untimed_rate);
            const double duration = 1 / rate.value_or(untimed_rate);
            push(item - first,
                 kernel::timed_score{ start, duration, clock.frequency().value_or(NAN), NAN },
                 arrival);
        }
        consume(node, count);
        const bool mixed = d_timed && d_untimed;
        (clock.rate() ? d_timed : d_untimed) = true;
        if (d_timed && d_untimed && !mixed)
            d_logger->warn("only some inputs carry rx_rate; give this block the others' rate");
    }

    //! Tags the first \p ports outputs if a slot is not what their readers' clock expects.
    //! \param samples in a slot, where the readers need that
    void tag_break(uint64_t item,
                   size_t ports,
                   int64_t start,
                   double duration,
                   double frequency,
                   uint64_t samples = 1)
    {
        const bool retuned = std::isfinite(frequency) && frequency != d_clock.frequency();
        const bool moved = d_timed && (std::abs(duration - d_duration) > 1e-12 ||
                                       std::abs(d_clock.nanoseconds_at(item) - start) > 2);
        d_duration = duration;
        if (!retuned && !moved && samples == d_clock.window())
            return;
        if (d_timed) {
            const uint64_t second = 1'000'000'000;
            d_clock.set_rate(item, 1 / duration);
            d_clock.set_time(item, { start / second, start % second * 1e-9 });
        }
        if (std::isfinite(frequency))
            d_clock.set_frequency(frequency);
        d_clock.set_window(item, samples);
        for (const tag_t& tag : tags::describe(d_clock, item, item))
            for (size_t port = 0; port < ports; port++)
                add_item_tag(port, tag);
    }

    std::mutex d_mutex;
    std::vector<kernel::stream_clock> d_clocks; // of the inputs
    bool d_timed = false, d_untimed = false;    // whether any input is

private:
    static constexpr double patience = 10;       // s, with recordings
    static constexpr double untimed_rate = 1000; // only lays untagged inputs side by side

    const bool d_live;
    kernel::stream_clock d_clock; // as the outputs' readers have it
    double d_duration = 0;        // of the last slot
    std::vector<tag_t> d_tags;
};

} // namespace gr::flcss
