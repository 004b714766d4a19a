// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/flcss/kernel/stream_clock.h>
#include <gnuradio/tags.h>

#include <optional>
#include <vector>

//! The stream tags that the blocks share. They stand only at a stream's start and at its breaks.
namespace gr::flcss::tags {

inline const pmt::pmt_t time = pmt::intern("rx_time");
inline const pmt::pmt_t rate = pmt::intern("rx_rate");
inline const pmt::pmt_t frequency = pmt::intern("rx_freq");
inline const pmt::pmt_t first_sample = pmt::intern("first_sample");
inline const pmt::pmt_t window = pmt::intern("window");
inline const pmt::pmt_t reason = pmt::intern("reason");
//! Samples may be missing before this one, by an unknown amount.
inline const pmt::pmt_t gap = pmt::intern("gap");

//! The value of a well-formed rx_time tag.
FLCSS_API std::optional<kernel::timestamp> time_of(const tag_t& tag);

//! Sets the clock by a tag. Other blocks' tags and malformed ones are ignored.
FLCSS_API void apply(kernel::stream_clock& clock, const tag_t& tag);

//! The tags that set a reader's clock, at its \p offset, to what \p clock shows for \p item.
FLCSS_API std::vector<tag_t>
describe(const kernel::stream_clock& clock, uint64_t item, uint64_t offset);

} // namespace gr::flcss::tags
