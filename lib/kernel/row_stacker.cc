// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/flcss/kernel/row_stacker.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace gr::flcss::kernel {
namespace {

//! Whether nothing tells two bands apart. Radios round what they are asked for differently.
bool alike(band a, band b)
{
    const double slack = std::fmax(1e-4 * std::fmin(a.width, b.width), 1.0);
    return !(std::abs(a.centre - b.centre) > slack || std::abs(a.width - b.width) > slack);
}

} // namespace

row_stacker::row_stacker(aligner slots, int nodes, int subbands)
    : d_slots(std::move(slots)), d_subbands(subbands)
{
    if (nodes < 1 || subbands < 2 || subbands > 256)
        throw std::invalid_argument("There must be at least one node, and 2 to 256 sub-bands.");
    for (int node = 0; node < nodes; node++)
        d_slots.add_node();
    d_rows.resize(nodes);
}

void row_stacker::push(
    size_t node, timed_score window, double width, const float* row, double arrival)
{
    const auto finite = [](float score) { return std::isfinite(score); };
    window.score = std::all_of(row, row + d_subbands, finite) ? 0 : NAN;
    const uint64_t number = d_slots.counts_of(node).taken;
    d_slots.push(node, window, arrival);
    if (d_slots.counts_of(node).taken == number)
        return;
    backlog& rows = d_rows[node];
    rows.scores.insert(rows.scores.end(), row, row + d_subbands);
    rows.widths.push_back(width);
    drop_before(rows, number + 1 - (aligner::capacity - d_slots.room(node)));
}

bool row_stacker::next(double now, matrix& closed)
{
    d_shares.clear();
    if (!d_slots.next(now, d_slot, &d_shares))
        return false;
    d_bands.assign(d_rows.size(), std::nullopt);
    for (const report& said : d_slot.reports)
        if (said.whole)
            d_bands[said.node] = band{ said.frequency, NAN };

    closed.scores.assign(d_rows.size() * d_subbands, 0);
    d_squares.assign(d_rows.size(), 0);
    for (const auto& [node, window, overlap] : d_shares) {
        if (!d_bands[node])
            continue;
        backlog& rows = d_rows[node];
        drop_before(rows, window);
        d_bands[node]->width = rows.widths.front();
        d_squares[node] += overlap * overlap;
        float* sums = &closed.scores[node * d_subbands];
        std::transform(
            sums,
            sums + d_subbands,
            rows.scores.begin(),
            sums,
            [weight = float(overlap)](float sum, float score) { return sum + weight * score; });
    }

    closed.start = d_slot.start;
    closed.duration = d_slot.duration;
    closed.where = commonest();
    closed.present = closed.elsewhere = 0;
    for (size_t node = 0; node < d_rows.size(); node++) {
        const bool present = d_bands[node] && alike(*d_bands[node], closed.where);
        closed.present += present;
        closed.elsewhere += d_bands[node] && !present;
        const float scale = present ? 1 / std::sqrt(d_squares[node]) : NAN;
        for (size_t index = node * d_subbands; index < (node + 1) * d_subbands; index++)
            closed.scores[index] *= scale;
    }
    return true;
}

void row_stacker::drop_before(backlog& rows, uint64_t window) const
{
    const size_t count = window > rows.first ? window - rows.first : 0;
    rows.scores.erase(rows.scores.begin(), rows.scores.begin() + count * d_subbands);
    rows.widths.erase(rows.widths.begin(), rows.widths.begin() + count);
    rows.first += count;
}

band row_stacker::commonest() const
{
    band best{ NAN, NAN };
    std::pair<bool, size_t> best_claim{ false, 0 };
    for (const auto& own : d_bands) {
        if (!own)
            continue;
        // An unknown centre is like any other, so it must not win over a known one.
        const std::pair<bool, size_t> claim{ std::isfinite(own->centre),
                                             std::count_if(d_bands.begin(),
                                                           d_bands.end(),
                                                           [&](const auto& other) {
                                                               return other && alike(*own, *other);
                                                           }) };
        if (claim > best_claim)
            best = *own, best_claim = claim;
        if (claim.first && 2 * claim.second > d_bands.size())
            break;
    }
    return best;
}

} // namespace gr::flcss::kernel
