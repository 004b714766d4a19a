// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/flcss/kernel/aligner.h>
#include <gnuradio/flcss/kernel/fusion_rule.h>

#include <tuple>

namespace gr::flcss::kernel {

//! The verdict on one frequency in one slot.
struct decision {
    enum states : int8_t { unknown = -1, idle, busy };
    enum cause : int8_t { none, no_reports, too_little_trust, too_many_frequencies };
    static constexpr const char* reasons[] = {
        "", "no reports", "too little trust", "too many frequencies"
    };

    int64_t start;    // ns
    double duration;  // s
    double frequency; // NaN if not known
    float score;      // NaN when unknown
    states state;
    cause reason;
};

//! The truth about a stretch of time, on one frequency or, if that is NaN, on all.
struct label {
    int64_t start, stop; // ns
    double frequency;
    bool busy;
};

//! A fusion centre: aligns the nodes' scores, and decides each slot and frequency by a rule.
class FLCSS_API fusion
{
public:
    static constexpr size_t max_frequencies = 1024;
    static constexpr size_t max_frequencies_of_a_node = 256; // that it is the first to report on
    static constexpr size_t max_labels = 1 << 16;            // that wait for their slots
    static constexpr double frequency_tolerance = 1e3;       // Hz; tuners round differently
    static constexpr const char* conditions[] = { "ok",       "absent",  "always busy",
                                                  "contrary", "dropped", "muted" };

    using memory = std::tuple<size_t, double, reputation>; // node, frequency

    fusion(const std::string& rule, double pfa, int k, aligner input);

    //! \param weight the node's starting weight, relative to the others'
    size_t add_node(double weight = 1);
    size_t nodes() const { return d_nodes.size(); }
    aligner& input() { return d_input; }

    void mute(size_t node, bool muted) { d_nodes.at(node).muted = muted; }
    //! Labels must come in the order of their times. False if too many wait.
    bool add_label(const label& truth);

    //! Makes the next decision, if one is ready, and writes each node's share of the trust.
    bool next(double now, decision& made, float* trust);

    //! The worst that holds of each node on any frequency.
    std::vector<condition> judge() const;
    std::vector<memory> remember() const;
    void restore(const memory& saved);

private:
    struct node {
        double weight;
        bool muted = false;
        bool placed = false; // Until it has reported somewhere, it is missed on every frequency.
        size_t opened = 0;
    };
    struct seat : voter {
        bool taken = false;
        bool missed = false; // in the last slot
    };
    struct channel {
        double frequency;
        std::vector<seat> seats;
        bool pending = false;
        bool unknown = true; // at its last decision
    };

    channel* channel_of(size_t node, double frequency);
    seat& seat_of(channel& where, size_t node);
    void seat_reports();
    void decide(channel& where, decision& made, float* trust);
    std::optional<bool> label_of(double frequency);

    const std::unique_ptr<fusion_rule> d_rule;
    const float d_threshold;
    aligner d_input;
    std::vector<node> d_nodes;
    std::deque<channel> d_channels;
    std::deque<label> d_labels;
    slot d_slot;
    std::deque<channel*> d_pending; // in that slot; null stands for those that found no room
    voters d_voters;
};

} // namespace gr::flcss::kernel
