// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/flcss/kernel/aligner.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

namespace gr::flcss::kernel {
namespace {

constexpr double longest = 86400;                        // s, of a window or a slot
constexpr int64_t last_time = 4'500'000'000'000'000'000; // ns, in 2112; differences still fit
constexpr float highest_score = 1e6;

int64_t nanoseconds(double seconds) { return static_cast<int64_t>(seconds * 1e9 + 0.5); }

bool same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

} // namespace

aligner::aligner(double min_slot, double deadline, bool live)
    : d_min_slot(min_slot), d_deadline(deadline), d_live(live)
{
    if (!(min_slot >= 0 && min_slot <= longest))
        throw std::invalid_argument("A slot must last from 0 to 86400 seconds.");
    if (!(deadline > 0))
        throw std::invalid_argument("The deadline must be a positive number of seconds.");
}

size_t aligner::add_node()
{
    if (d_nodes.size() == max_nodes)
        throw std::invalid_argument("A centre takes at most " + std::to_string(max_nodes) +
                                    " nodes; split them between centres.");
    d_nodes.emplace_back();
    return d_nodes.size() - 1;
}

void aligner::push(size_t index, const timed_score& window, double arrival)
{
    input& node = d_nodes.at(index);
    if (!(window.start >= 0 && window.start <= last_time && window.duration >= 1e-9 &&
          window.duration <= longest)) {
        node.count.invalid++;
        return;
    }
    waiting next{ window, window.start + nanoseconds(window.duration), arrival, node.count.taken };
    next.score =
        std::isfinite(window.score) ? std::clamp(window.score, -highest_score, highest_score) : NAN;
    if (!std::isfinite(window.frequency))
        next.frequency = NAN;

    // Windows that overlap share samples, so their scores would not add up as independent ones.
    if (node.last && next.start + 1 + next.sliver() < node.last->end) {
        node.count.repeated++;
        return;
    }
    if (node.queue.size() == capacity) {
        node.count.overflow++;
        return;
    }
    // Even a late node is waited for again, or it could never catch up.
    node.missed_since.reset();
    node.last = next;
    if (next.end - next.sliver() <= d_cursor) {
        node.count.late++;
        return;
    }
    node.queue.push_back(next);
    node.count.taken++;
}

bool aligner::next(double now, slot& closed, std::vector<share>* shares)
{
    int64_t start = std::numeric_limits<int64_t>::max();
    for (input& node : d_nodes) {
        auto& queue = node.queue;
        while (!queue.empty() && queue.front().end - queue.front().sliver() <= d_cursor)
            queue.pop_front();
        if (!queue.empty())
            start = std::min(start, std::max(queue.front().start, d_cursor));
    }
    const waiting* leader = nullptr;
    for (const input& node : d_nodes) {
        const waiting* front = node.queue.empty() ? nullptr : &node.queue.front();
        if (front && front->start - front->sliver() <= start &&
            (!leader || front->end > leader->end))
            leader = front;
    }
    if (!leader)
        return silence(now, closed);

    if (leader->start + leader->sliver() >= start)
        start = leader->start;
    const double before = (start - leader->start) * 1e-9;
    const double windows =
        std::max(std::ceil((before + d_min_slot) / leader->duration - 1e-3), 1.0);
    const int64_t end = leader->start + nanoseconds(windows * leader->duration);

    bool held = false;
    for (input& node : d_nodes)
        held |= holds_up(node, end, now);
    double due = leader->arrival + (end - leader->end) * 1e-9 + d_deadline;
    // One node's leap into the future must not carry the slots off while the others still report.
    if (d_closed_at && (start - d_cursor) * 1e-9 > d_deadline)
        due = std::max(due, *d_closed_at + d_deadline);
    if (held && !(d_live && now >= due))
        return false;

    closed.start = start;
    closed.duration = start == leader->start ? windows * leader->duration : (end - start) / 1e9;
    closed.reports.clear();
    for (size_t node = 0; node < d_nodes.size(); node++)
        gather(node, start, end, closed.reports, shares);
    d_cursor = end;
    d_duration = closed.duration;
    d_closed_at = now;
    return true;
}

bool aligner::holds_up(input& node, int64_t end, double now) const
{
    if (node.finished || node.queue.size() == capacity ||
        (node.last && node.last->end + node.last->sliver() >= end))
        return false;
    if (!node.missed_since)
        node.missed_since = now;
    return now - *node.missed_since < d_deadline + (node.last ? node.last->duration : 0);
}

void aligner::gather(size_t node,
                     int64_t start,
                     int64_t end,
                     std::vector<report>& reports,
                     std::vector<share>* shares) const
{
    // With overlaps o, sum(o z) / norm(o) is standard normal if each z is.
    double sum = 0, squares = 0;
    int64_t reach = start;
    report* open = nullptr;
    bool unbroken = true;
    for (const waiting& window : d_nodes[node].queue) {
        const int64_t sliver = std::min(window.sliver(), (end - start) / 20) + 1;
        if (window.start + sliver >= end)
            break;
        if (!open || !same(open->frequency, window.frequency)) {
            unbroken = !open;
            open =
                &reports.emplace_back(report{ node, window.frequency, NAN, -INFINITY, 0, false });
            sum = squares = 0;
        }
        const double overlap = std::min(window.end, end) - std::max(window.start, start);
        unbroken &= !std::isnan(window.score) && window.start <= reach + sliver;
        reach = window.end;
        if (!std::isnan(window.score) && overlap > 0) {
            sum += overlap * window.score;
            squares += overlap * overlap;
            open->score = sum / std::sqrt(squares);
            open->peak = std::max<double>(open->peak, window.score);
            open->windows++;
            if (shares)
                shares->push_back({ node, window.number, overlap });
        }
        // The slot did not wait for what follows, so looking at it would make runs differ.
        if (reach + window.sliver() + 1 >= end) {
            open->whole = unbroken && open->windows > 0;
            break;
        }
    }
}

bool aligner::silence(double now, slot& closed)
{
    if (!d_live || !d_closed_at || now - *d_closed_at < d_deadline + d_duration)
        return false;
    closed = { d_cursor, d_duration, {} };
    d_cursor += nanoseconds(d_duration);
    d_closed_at.reset();
    return true;
}

} // namespace gr::flcss::kernel
