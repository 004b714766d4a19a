// SPDX-License-Identifier: GPL-3.0-or-later
#include "aligned_block.h"

#include <gnuradio/flcss/kernel/row_stacker.h>
#include <gnuradio/flcss/stack_rows.h>
#include <gnuradio/io_signature.h>

#include <utility>

namespace gr::flcss {

class stack_rows_impl : public stack_rows, public aligned_block
{
public:
    stack_rows_impl(kernel::row_stacker stacker, int nodes, int subbands, double deadline)
        : gr::block("stack_rows",
                    io_signature::make(nodes, nodes, subbands * sizeof(float)),
                    io_signature::make(1, 1, nodes * subbands * sizeof(float))),
          aligned_block(nodes, deadline, 0), d_stacker(std::move(stacker)), d_subbands(subbands)
    {
    }

    int general_work(int room,
                     gr_vector_int& available,
                     gr_vector_const_void_star& in,
                     gr_vector_void_star& out) override
    {
        const std::lock_guard lock(d_mutex);
        bool ended = true;
        for (size_t node = 0; node < in.size(); node++) {
            ended &= input().finished(node);
            const auto* rows = static_cast<const float*>(in[node]);
            const kernel::stream_clock& clock = d_clocks[node];
            take(node, available[node], [&](size_t item, auto window, double arrival) {
                const double width = clock.rate().value_or(NAN) * clock.window();
                d_stacker.push(node, window, width, rows + item * d_subbands, arrival);
            });
        }
        int produced = 0;
        for (; produced < room && ready(); produced++)
            emit(produced, static_cast<float*>(out[0]));
        return ended && produced == 0 ? WORK_DONE : produced;
    }

private:
    kernel::aligner& input() override { return d_stacker.input(); }

    bool ready() override { return d_ready = d_ready || d_stacker.next(now(), d_next); }

    void emit(int index, float* out)
    {
        const auto& [start, duration, where, scores, present, elsewhere] = d_next;
        std::copy(scores.begin(), scores.end(), out + index * scores.size());
        const uint64_t item = nitems_written(0) + index;
        if (std::isfinite(where.width))
            d_samples = std::max(std::llround(where.width * duration), 1LL);
        tag_break(item, 1, start, duration, where.centre, d_samples);
        if (!std::exchange(d_unknown, present == 0) && present == 0)
            add_item_tag(0, item, tags::reason, pmt::intern("no node's report"));
        if (elsewhere > 0 && !std::exchange(d_warned, true))
            d_logger->warn("left out a node with another frequency or sample rate than the rest");
        d_ready = false;
    }

    kernel::row_stacker d_stacker;
    const size_t d_subbands;
    kernel::row_stacker::matrix d_next{};
    uint64_t d_samples = 1; // in a slot
    bool d_ready = false;   // whether d_next waits to be written
    bool d_unknown = false; // whether the last slot was
    bool d_warned = false;
};

stack_rows::sptr stack_rows::make(int nodes, int subbands, double deadline)
{
    kernel::row_stacker stacker(aligned_block::make_aligner(0, deadline), nodes, subbands);
    return gnuradio::make_block_sptr<stack_rows_impl>(
        std::move(stacker), nodes, subbands, deadline);
}

} // namespace gr::flcss
