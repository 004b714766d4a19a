// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/flcss/api.h>
#include <gnuradio/flcss/kernel/iq_reader.h>
#include <gnuradio/sync_block.h>

#include <functional>

namespace gr::flcss {

//! Streams files side by side, or one pipe. This is the inside of recording_source, which reads
//! the metadata and gives it here as readers and tags.
class FLCSS_API iq_source : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<iq_source>;

    /*!
     * \param readers whose streams are the outputs, in order
     * \param start samples to skip
     * \param count samples to give; a pipe needs none, and is then read to its end
     * \param tags for every output, sorted by offset
     * \param fail is told why the stream ends, if it ends early
     */
    static sptr make(std::vector<std::shared_ptr<kernel::iq_reader>> readers,
                     uint64_t start,
                     std::optional<uint64_t> count,
                     std::vector<tag_t> tags,
                     std::function<void(const std::string&)> fail);
};

} // namespace gr::flcss
