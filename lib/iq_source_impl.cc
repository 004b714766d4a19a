// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/flcss/iq_source.h>
#include <gnuradio/io_signature.h>

#include <boost/thread/thread.hpp>

#include <algorithm>

namespace gr::flcss {

class iq_source_impl : public iq_source
{
public:
    iq_source_impl(std::vector<std::shared_ptr<kernel::iq_reader>> readers,
                   int streams,
                   uint64_t start,
                   std::optional<uint64_t> count,
                   std::vector<tag_t> tags,
                   std::function<void(const std::string&)> fail)
        : gr::sync_block("iq_source",
                         io_signature::make(0, 0, 0),
                         io_signature::make(streams, streams, sizeof(gr_complex))),
          d_readers(std::move(readers)), d_start(start), d_count(count), d_tags(std::move(tags)),
          d_fail(std::move(fail)), d_position(d_readers[0]->is_pipe() ? 0 : start)
    {
    }

    int work(int room, gr_vector_const_void_star&, gr_vector_void_star& out) override
    try {
        auto* const* streams = reinterpret_cast<gr_complex* const*>(out.data());
        while (d_position < d_start)
            read(std::min<uint64_t>(room, d_start - d_position), streams);
        const uint64_t given = d_position - d_start;
        if (given == d_count)
            return WORK_DONE;
        const size_t size = read(std::min<uint64_t>(room, d_count.value_or(-1) - given), streams);
        for (; d_tagged < d_tags.size() && d_tags[d_tagged].offset < given + size; d_tagged++)
            for (size_t port = 0; port < out.size(); port++)
                add_item_tag(port, d_tags[d_tagged]);
        return size > 0 ? int(size) : WORK_DONE;
    } catch (const std::invalid_argument& error) {
        d_fail(error.what());
        return WORK_DONE;
    }

private:
    //! Gives 0 only at the due end of a pipe.
    size_t read(size_t count, kernel::iq_reader::outputs out)
    {
        if (d_readers[0]->is_pipe()) {
            count = wait_for(*d_readers[0], count, out);
        } else {
            for (const auto& reader : d_readers) {
                reader->read(d_position, count, out);
                out += reader->streams();
            }
        }
        d_position += count;
        return count;
    }

    size_t wait_for(kernel::iq_reader& pipe, size_t count, kernel::iq_reader::outputs out) const
    {
        // The scheduler would put a source that gives nothing to sleep, while the pipe overflows.
        std::optional<size_t> size;
        while ((size = pipe.read_next(count, out)) == size_t(0))
            boost::this_thread::interruption_point();
        if (!size && (d_count || d_position <= d_start))
            throw std::invalid_argument(
                "Only " + std::to_string(d_position) + " samples came on " + pipe.name() +
                "; check the program that sends them, and --start and --count.");
        return size.value_or(0);
    }

    const std::vector<std::shared_ptr<kernel::iq_reader>> d_readers;
    const uint64_t d_start;
    const std::optional<uint64_t> d_count;
    const std::vector<tag_t> d_tags;
    const std::function<void(const std::string&)> d_fail;
    uint64_t d_position; // the next sample to read
    size_t d_tagged = 0;
};

iq_source::sptr iq_source::make(std::vector<std::shared_ptr<kernel::iq_reader>> readers,
                                uint64_t start,
                                std::optional<uint64_t> count,
                                std::vector<tag_t> tags,
                                std::function<void(const std::string&)> fail)
{
    int streams = 0;
    for (const auto& reader : readers) {
        if (reader->is_pipe() && readers.size() > 1)
            throw std::invalid_argument("A pipe cannot be read beside other files.");
        streams += reader->streams();
    }
    if (streams == 0)
        throw std::invalid_argument("There must be a file to read.");
    return gnuradio::make_block_sptr<iq_source_impl>(
        std::move(readers), streams, start, count, std::move(tags), std::move(fail));
}

} // namespace gr::flcss
