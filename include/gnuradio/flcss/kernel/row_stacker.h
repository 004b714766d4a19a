// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/flcss/kernel/aligner.h>

namespace gr::flcss::kernel {

//! The stretch of spectrum that a row of sub-bands divides, in Hz. What is not known is NaN.
struct band {
    double centre;
    double width;
};

//! Takes each node's timed rows of scores, and gives a matrix for each of the aligner's slots.
class FLCSS_API row_stacker
{
public:
    struct matrix {
        int64_t start;   // ns
        double duration; // s
        band where;      // of most nodes
        //! Nodes x sub-bands. A node's windows in the slot are summed so that they stay standard
        //! normal. Its row is NaN unless they cover the slot, in the same band.
        std::vector<float> scores;
        size_t present;   // rows that are not NaN
        size_t elsewhere; // nodes in another band
    };

    row_stacker(aligner slots, int nodes, int subbands);

    aligner& input() { return d_slots; }
    //! The window's own score is not read. A row with any value that is not finite is unknown.
    void push(size_t node, timed_score window, double width, const float* row, double arrival);
    bool next(double now, matrix& closed);

private:
    struct backlog {
        std::deque<float> scores;
        std::deque<double> widths;
        uint64_t first = 0; // the aligner's number of the oldest row
    };

    void drop_before(backlog& rows, uint64_t window) const;
    band commonest() const;

    aligner d_slots;
    size_t d_subbands;
    std::vector<backlog> d_rows;
    slot d_slot;
    std::vector<share> d_shares;
    std::vector<std::optional<band>> d_bands; // of the nodes that cover the slot
    std::vector<double> d_squares;            // of each node's weights
};

} // namespace gr::flcss::kernel
