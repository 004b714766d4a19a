// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/flcss/tags.h>
#include <gnuradio/io_signature.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gr::flcss {

/*!
 * A block that gives a kernel's result for each window of complex streams, and optionally each
 * channel's mean. No window spans a gap or a retune. The kernel has the members of
 * kernel::covariance, and its results are vectors of \p Value.
 */
template <typename Interface, typename Kernel, typename Value>
class window_block : public Interface
{
public:
    window_block(const char* name, std::unique_ptr<Kernel> sums, double rate, double settling)
        : gr::block(name,
                    io_signature::make(sums->channels(), sums->channels(), sizeof(gr_complex)),
                    io_signature::makev(1, 2, item_sizes(*sums))),
          d_sums(std::move(sums)), d_settling(settling)
    {
        if (!(rate >= 0 && settling >= 0))
            throw std::invalid_argument(
                "The sample rate and the settling time must not be negative.");
        d_clock.set_rate(0, rate);
        this->set_tag_propagation_policy(gr::block::TPP_DONT);
        // The scheduler sizes the input buffers by this. They should hold enough to make its calls
        // rare, yet stay in the cache, however long a window is.
        this->set_relative_rate(
            1, std::clamp<size_t>((1 << 18) / d_sums->channels(), 1 << 12, 1 << 16));
        // Room for a good batch, in the whole pages that a buffer must have.
        const size_t batch = std::clamp<size_t>((1 << 19) / d_sums->size(), 8, 8192);
        for (int port = 0; port < 2; port++) {
            const size_t bytes = item_sizes(*d_sums)[port], page = 4096 / std::gcd(bytes, 4096);
            const size_t items = std::max(batch, (1 << 16) / bytes);
            this->set_min_output_buffer(port, (items + page - 1) / page * page);
        }
    }

    void forecast(int, gr_vector_int& required) override
    {
        std::fill(required.begin(), required.end(), 1);
    }

    int general_work(int room,
                     gr_vector_int& available,
                     gr_vector_const_void_star& in,
                     gr_vector_void_star& out) override
    {
        const uint64_t start = this->nitems_read(0);
        const uint64_t end = start + *std::min_element(available.begin(), available.end());
        this->get_tags_in_range(d_tags, 0, start, end);
        std::stable_sort(d_tags.begin(), d_tags.end(), tag_t::offset_compare);

        d_produced = 0;
        uint64_t now = start;
        for (auto tag = d_tags.cbegin(); now < end && d_produced < room;) {
            if (tag != d_tags.cend() && tag->offset == now) {
                const auto last = std::find_if(
                    tag, d_tags.cend(), [&](const tag_t& other) { return other.offset != now; });
                follow(tag, last, out);
                tag = last;
                if (d_produced == room) // Seen again next time, these tags will change nothing.
                    break;
            }
            const uint64_t until = tag == d_tags.cend() ? end : tag->offset;
            const size_t count =
                std::min<uint64_t>(until - now, d_sums->window() - d_sums->filled());
            d_sums->add(reinterpret_cast<const gr_complex* const*>(in.data()), now - start, count);
            now += count;
            if (d_sums->filled() == d_sums->window())
                emit(now, now - d_sums->window() < d_settled ? "settling" : "", out);
        }
        this->consume_each(now - start);
        return d_produced;
    }

private:
    using tag_iterator = std::vector<tag_t>::const_iterator;

    static std::vector<int> item_sizes(const Kernel& sums)
    {
        return { int(sums.size() * sizeof(Value)), int(sums.channels() * sizeof(gr_complex)) };
    }

    //! Takes in the tags of one sample. They end the window only if they tell of a real change:
    //! UHD repeats all of them whenever it sends one.
    void follow(tag_iterator first, tag_iterator last, gr_vector_void_star& out)
    {
        const uint64_t now = first->offset;
        kernel::stream_clock next = d_clock;
        bool gap = false;
        for (auto tag = first; tag != last; ++tag) {
            const auto time = tags::time_of(*tag);
            gap |= pmt::eq(tag->key, tags::gap) || (time && !d_clock.continues(now, *time));
            tags::apply(next, *tag);
        }
        const bool retune =
            next.frequency() != d_clock.frequency() || next.rate() != d_clock.rate();
        const bool recount = next.first_sample_at(now) != d_clock.first_sample_at(now);
        if (gap || retune || recount) {
            if (d_sums->filled() > 0)
                emit(now, retune ? "retune" : "gap", out);
            d_broken = true;
        }
        if (retune && now > 0)
            d_settled = now + std::llround(d_settling * next.rate().value_or(0));
        d_clock = next;
    }

    //! Writes the window that ends before sample \p end: NaN if there is a \p reason.
    void emit(uint64_t end, std::string_view reason, gr_vector_void_star& out)
    {
        const size_t length = d_sums->filled(), channels = d_sums->channels();
        const uint64_t offset = this->nitems_written(0) + d_produced;
        if (d_broken || length < d_sums->window())
            for (const tag_t& tag : tags::describe(window_clock(end - length, length), 0, offset))
                this->add_item_tag(0, tag);
        if (!reason.empty() && reason != d_reason)
            this->add_item_tag(0, offset, tags::reason, pmt::intern(std::string(reason)));
        d_broken = false;
        d_reason = reason;

        auto* values = static_cast<Value*>(out[0]) + d_produced * d_sums->size();
        auto* means =
            out.size() > 1 ? static_cast<gr_complex*>(out[1]) + d_produced * channels : nullptr;
        if (reason.empty()) {
            d_sums->finish(values, means);
        } else {
            d_sums->reset();
            std::fill_n(reinterpret_cast<float*>(values), d_sums->size() * sizeof(Value) / 4, NAN);
            std::fill_n(means, means ? channels : 0, gr_complex(NAN, NAN));
        }
        d_produced++;
    }

    //! A clock whose item 0 is the window of \p length samples from sample \p first.
    kernel::stream_clock window_clock(uint64_t first, size_t length) const
    {
        kernel::stream_clock clock;
        clock.set_time(0, d_clock.time_at(first));
        clock.set_rate(0, d_clock.rate().value_or(0) / length);
        clock.set_first_sample(0, d_clock.first_sample_at(first));
        clock.set_window(0, length * d_clock.window());
        if (d_clock.frequency())
            clock.set_frequency(*d_clock.frequency());
        return clock;
    }

    const std::unique_ptr<Kernel> d_sums;
    const double d_settling;
    kernel::stream_clock d_clock;
    std::vector<tag_t> d_tags;
    uint64_t d_settled = 0;    // the first sample that can be trusted after a retune
    bool d_broken = true;      // whether the next window needs tags
    std::string_view d_reason; // of the last window
    int d_produced = 0;
};

} // namespace gr::flcss
