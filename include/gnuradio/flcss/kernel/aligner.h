// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/flcss/api.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <optional>
#include <vector>

namespace gr::flcss::kernel {

//! One window of one node. A score that is not finite is unknown, as is a NaN frequency.
struct timed_score {
    int64_t start;   // ns
    double duration; // s
    double frequency;
    float score;
};

//! What one node said of one frequency during a slot.
struct report {
    size_t node;
    double frequency;
    double score; // its windows together, standard normal when idle; NaN if all were unknown
    double peak;  // the highest of them
    int windows;
    bool whole; // whether known windows cover the slot
};

//! A known window's part in a slot.
struct share {
    size_t node;
    uint64_t window; // how many of the node's were taken before it
    double overlap;  // ns
};

struct slot {
    int64_t start;   // ns
    double duration; // s
    std::vector<report> reports;
};

/*!
 * \brief Takes each node's timed scores, and gives out time slots.
 *
 * Slots follow the windows of the node whose windows are longest, so nodes that are in step keep
 * their own times, before and after a gap. Other windows count in a slot by their overlap with it.
 *
 * `now` and `arrival` are seconds on any clock of the caller's.
 */
class FLCSS_API aligner
{
public:
    static constexpr size_t max_nodes = 1024;
    static constexpr size_t capacity = 1 << 15; // windows that wait, for each node

    //! What became of a node's windows.
    struct counts {
        uint64_t taken = 0;
        uint64_t late = 0;     // their slot had closed
        uint64_t repeated = 0; // no later than one the node had sent before
        uint64_t overflow = 0; // the queue was full
        uint64_t invalid = 0;  // no possible time or duration
    };

    /*!
     * \param min_slot seconds that a slot lasts at least
     * \param deadline seconds after which a silent node is no longer waited for
     * \param live whether a slot also closes that long after its first window has arrived
     */
    aligner(double min_slot, double deadline, bool live);

    size_t add_node();
    size_t room(size_t node) const { return capacity - d_nodes.at(node).queue.size(); }
    void push(size_t node, const timed_score& window, double arrival);
    //! The node will send no more.
    void finish(size_t node) { d_nodes.at(node).finished = true; }
    bool finished(size_t node) const { return d_nodes.at(node).finished; }
    const counts& counts_of(size_t node) const { return d_nodes.at(node).count; }

    //! Closes the next slot, if it is ready. When live, a silence of all nodes gives one empty
    //! slot. The \p shares, in the order of nodes and time, are added to if given.
    bool next(double now, slot& closed, std::vector<share>* shares = nullptr);

private:
    struct waiting : timed_score {
        int64_t end;
        double arrival;
        uint64_t number;
        //! An overlap this short, in ns, is the clocks' jitter.
        int64_t sliver() const { return (end - start) / 20; }
    };
    struct input {
        std::deque<waiting> queue;
        std::optional<waiting> last;
        std::optional<double> missed_since;
        bool finished = false;
        counts count;
    };

    bool holds_up(input& node, int64_t end, double now) const;
    void gather(size_t node,
                int64_t start,
                int64_t end,
                std::vector<report>& reports,
                std::vector<share>* shares) const;
    bool silence(double now, slot& closed);

    const double d_min_slot, d_deadline;
    const bool d_live;
    std::deque<input> d_nodes;
    int64_t d_cursor = std::numeric_limits<int64_t>::min() / 2; // the end of the last slot
    double d_duration = 0;                                      // of the last slot
    std::optional<double> d_closed_at;                          // unless that slot was empty
};

} // namespace gr::flcss::kernel
