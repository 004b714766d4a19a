// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/flcss/kernel/fusion.h>

#include "normal.h"

#include <algorithm>
#include <functional>
#include <stdexcept>

namespace gr::flcss::kernel {

fusion::fusion(const std::string& rule, double pfa, int k, aligner input)
    : d_rule(fusion_rule::make(rule, pfa, k)), d_threshold(normal_threshold(pfa)),
      d_input(std::move(input))
{
}

size_t fusion::add_node(double weight)
{
    if (!(weight >= 0 && weight < 1e300))
        throw std::invalid_argument("A starting weight must be finite and not negative.");
    const size_t index = d_input.add_node();
    d_nodes.push_back({ weight });
    return index;
}

bool fusion::add_label(const label& truth)
{
    if (truth.start < 0 || truth.stop <= truth.start)
        throw std::invalid_argument("A label must start at 0 or later, and stop after it starts.");
    // Touching labels are one, so that they cover a slot that neither does alone.
    label* last = d_labels.empty() ? nullptr : &d_labels.back();
    if (last && last->busy == truth.busy && std::abs(truth.start - last->stop) <= 2 &&
        !(std::abs(truth.frequency - last->frequency) > 0))
        last->stop = truth.stop;
    else if (d_labels.size() < max_labels)
        d_labels.push_back(truth);
    else
        return false;
    return true;
}

bool fusion::next(double now, decision& made, float* trust)
{
    while (d_pending.empty()) {
        if (!d_input.next(now, d_slot))
            return false;
        seat_reports();
    }
    channel* where = d_pending.front();
    d_pending.pop_front();
    made = { d_slot.start, d_slot.duration,   NAN,
             NAN,          decision::unknown, decision::too_many_frequencies };
    std::fill_n(trust, nodes(), 0.0f);
    if (where)
        decide(*where, made, trust);
    return true;
}

fusion::channel* fusion::channel_of(size_t node, double frequency)
{
    for (channel& known : d_channels)
        if (std::abs(known.frequency - frequency) <= frequency_tolerance ||
            (std::isnan(known.frequency) && std::isnan(frequency)))
            return &known;
    // An unknown frequency is taken for the others' as long as they have only one.
    if (d_channels.size() == 1 && (std::isnan(frequency) || std::isnan(d_channels[0].frequency))) {
        d_channels[0].frequency = std::fmax(d_channels[0].frequency, frequency);
        return &d_channels[0];
    }
    if (d_channels.size() == max_frequencies || d_nodes[node].opened == max_frequencies_of_a_node)
        return nullptr;
    d_nodes[node].opened++;
    return &d_channels.emplace_back(channel{ frequency, {} });
}

fusion::seat& fusion::seat_of(channel& where, size_t node)
{
    where.seats.resize(nodes());
    d_nodes.at(node).placed = where.seats.at(node).taken = true;
    return where.seats[node];
}

void fusion::seat_reports()
{
    const auto call = [&](channel& where) {
        if (!where.pending)
            d_pending.push_back(&where);
        where.pending = true;
    };
    bool crowded = false;
    for (const report& said : d_slot.reports) {
        channel* where = channel_of(said.node, said.frequency);
        crowded |= !where;
        if (!where)
            continue;
        call(*where);
        // A node that left a frequency and came back within the slot has two reports.
        seat& node = seat_of(*where, said.node);
        node.score = std::fmax(node.score, said.score);
        node.peak = std::max(node.peak, said.peak);
        node.windows += said.windows;
        node.whole = said.whole;
    }
    if (crowded)
        d_pending.push_back(nullptr);
    // When its last node leaves a frequency, the last word on it must not stay `idle`.
    for (channel& where : d_channels)
        if (!where.unknown)
            call(where);
}

void fusion::decide(channel& where, decision& made, float* trust)
{
    where.seats.resize(nodes());
    d_voters.clear();
    double weights = 0;
    for (size_t i = 0; i < nodes(); i++) {
        seat& node = where.seats[i];
        node.trust = 0;
        if (!d_nodes[i].muted && (node.taken || !d_nodes[i].placed)) {
            d_voters.push_back(&node);
            weights += node.weight = d_nodes[i].weight;
        }
    }
    for (voter* node : d_voters)
        node->weight = weights > 0 ? node->weight / weights : 1.0 / d_voters.size();

    d_rule->weigh(d_voters);
    const bool heard = std::any_of(d_voters.begin(), d_voters.end(), std::mem_fn(&voter::present));
    const float score = heard ? d_rule->combine(d_voters) : NAN;
    double total = 0, vouching = 0;
    for (const voter* node : d_voters) {
        total += node->trust;
        vouching += node->whole ? node->trust : 0;
    }

    made.frequency = where.frequency;
    made.reason = heard ? decision::too_little_trust : decision::no_reports;
    std::optional<bool> busy;
    if (score > d_threshold || (std::isfinite(score) && vouching > total * (0.5 + 1e-9))) {
        busy = score > d_threshold;
        made.score = score;
        made.state = *busy ? decision::busy : decision::idle;
        made.reason = decision::none;
    }
    d_rule->learn(d_voters, busy, label_of(where.frequency));

    for (size_t i = 0; i < nodes(); i++) {
        seat& node = where.seats[i];
        trust[i] = total > 0 ? node.trust / total : 0;
        node.missed = !node.present();
        static_cast<voter&>(node) = { 0, node.past };
    }
    where.pending = false;
    where.unknown = !busy;
}

std::optional<bool> fusion::label_of(double frequency)
{
    const int64_t length = d_slot.duration * 1e9, sliver = length / 20;
    const int64_t start = d_slot.start + sliver, stop = d_slot.start + length - sliver;
    while (!d_labels.empty() && d_labels.front().stop < stop)
        d_labels.pop_front();
    for (auto truth = d_labels.begin(); truth != d_labels.end() && truth->start <= start; ++truth)
        if (truth->stop >= stop && !(std::abs(truth->frequency - frequency) > frequency_tolerance))
            return truth->busy;
    return std::nullopt;
}

std::vector<condition> fusion::judge() const
{
    std::vector<condition> worst(nodes(), condition::ok);
    std::vector<bool> reporting(nodes());
    for (const channel& where : d_channels) {
        // If most nodes always say busy, it is the channel that is.
        int lead = 0;
        for (const seat& node : where.seats)
            if (node.taken)
                lead += d_rule->judge(node.past) == condition::always_busy ? 1 : -1;
        for (size_t i = 0; i < where.seats.size(); i++) {
            const seat& node = where.seats[i];
            const condition found = d_rule->judge(node.past);
            if (found != condition::always_busy || lead <= 0)
                worst[i] = std::max(worst[i], found);
            reporting[i] = reporting[i] || (node.taken && !node.missed);
        }
    }
    for (size_t i = 0; i < nodes(); i++)
        if (d_nodes[i].muted)
            worst[i] = condition::muted;
        else if (!reporting[i])
            worst[i] = std::max(worst[i], condition::absent);
    return worst;
}

std::vector<fusion::memory> fusion::remember() const
{
    std::vector<memory> all;
    for (const channel& where : d_channels)
        for (size_t i = 0; i < where.seats.size(); i++)
            if (where.seats[i].taken)
                all.emplace_back(i, where.frequency, where.seats[i].past);
    return all;
}

void fusion::restore(const memory& saved)
{
    const auto& [node, frequency, past] = saved;
    if (node >= nodes())
        throw std::out_of_range("No such node.");
    if (channel* where = channel_of(node, frequency)) {
        seat& restored = seat_of(*where, node);
        restored.past = past;
        restored.missed = true;
    }
}

} // namespace gr::flcss::kernel
