// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/flcss/tags.h>

#include <cmath>

namespace gr::flcss::tags {
namespace {

std::optional<uint64_t> count_of(const pmt::pmt_t& value)
{
    if (pmt::is_uint64(value) || (pmt::is_integer(value) && pmt::to_long(value) >= 0))
        return pmt::to_uint64(value);
    return std::nullopt;
}

std::optional<double> number_of(const pmt::pmt_t& value)
{
    if (const auto count = count_of(value))
        return *count;
    if (pmt::is_real(value) && std::isfinite(pmt::to_double(value)))
        return pmt::to_double(value);
    return std::nullopt;
}

} // namespace

std::optional<kernel::timestamp> time_of(const tag_t& tag)
{
    if (!pmt::eq(tag.key, time) || !pmt::is_tuple(tag.value) || pmt::length(tag.value) != 2)
        return std::nullopt;
    const auto seconds = count_of(pmt::tuple_ref(tag.value, 0));
    const auto fraction = number_of(pmt::tuple_ref(tag.value, 1));
    if (!seconds || !fraction)
        return std::nullopt;
    return kernel::timestamp{ *seconds, *fraction };
}

void apply(kernel::stream_clock& clock, const tag_t& tag)
{
    const auto number = number_of(tag.value);
    const auto count = count_of(tag.value);
    if (const auto stamp = time_of(tag))
        clock.set_time(tag.offset, *stamp);
    else if (number && pmt::eq(tag.key, rate))
        clock.set_rate(tag.offset, *number);
    else if (number && pmt::eq(tag.key, frequency))
        clock.set_frequency(*number);
    else if (count && pmt::eq(tag.key, first_sample))
        clock.set_first_sample(tag.offset, *count);
    else if (count && pmt::eq(tag.key, window))
        clock.set_window(tag.offset, *count);
}

std::vector<tag_t> describe(const kernel::stream_clock& clock, uint64_t item, uint64_t offset)
{
    std::vector<tag_t> result;
    const auto add = [&](const pmt::pmt_t& key, const pmt::pmt_t& value) {
        tag_t& tag = result.emplace_back();
        tag.offset = offset;
        tag.key = key;
        tag.value = value;
    };
    if (clock.rate()) {
        const auto [seconds, fraction] = clock.time_at(item);
        add(time, pmt::make_tuple(pmt::from_uint64(seconds), pmt::from_double(fraction)));
        add(rate, pmt::from_double(*clock.rate()));
    }
    if (clock.frequency())
        add(frequency, pmt::from_double(*clock.frequency()));
    add(first_sample, pmt::from_uint64(clock.first_sample_at(item)));
    add(window, pmt::from_uint64(clock.window()));
    return result;
}

} // namespace gr::flcss::tags
