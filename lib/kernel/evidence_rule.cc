// SPDX-License-Identifier: GPL-3.0-or-later
#include "evidence_rule.h"

#include <algorithm>

namespace gr::flcss::kernel {
namespace {

constexpr double memory = 200;     // slots, of the evidence
constexpr double sure_memory = 20; // surely busy slots, of what a node has heard
constexpr double label_memory = 4000;
constexpr double label_prior = 10;   // slots' worth of belief that a node is calibrated
constexpr double start_trust = 0.2;  // shared by all nodes, in units of a mean score
constexpr double heard_share = 0.1;  // of `heard`, in the same units
constexpr double sure = 6;           // noise never scores beyond this, on either side
constexpr double limit = 8;          // on what one slot can teach
constexpr double lowest_vote = -3.5; // so that one voice cannot shout the others down
constexpr double veto_share = 0.01;  // of the false alarms, spent on overwhelming scores

//! A score, less what labels have shown to be the node's own error.
double corrected(double score, const reputation& past)
{
    return (score - past.bias) / std::sqrt(std::max(past.variance, 1.0));
}

//! The largest mean score that chance explains.
double margin(const reputation& past) { return 3 / std::sqrt(std::max(past.slots, 1.0)); }

//! The mean score, shrunk to nothing at the margin.
double proven(const reputation& past)
{
    const double chance = margin(past);
    return past.evidence > chance ? past.evidence - chance * chance / past.evidence : 0;
}

//! A weighted sum of scores that share one source of noise, scaled to a variance of 1.
class weighted_sum
{
public:
    void add(double weight, double score, double loading)
    {
        d_sum += weight * std::max(score, lowest_vote);
        d_own += weight * weight * (1 - loading * loading);
        d_shared += weight * loading;
    }
    double score() const { return d_sum / std::sqrt(d_own + d_shared * d_shared); }

private:
    double d_sum = 0, d_own = 0, d_shared = 0;
};

//! What turns a node's correlation with the others into its loading on the shared noise.
double loading_scale(const voters& all)
{
    double sum = 0, count = 0;
    for (const voter* node : all)
        if (node->trust > 0 && node->past.labelled > 0) {
            sum += node->past.correlation;
            count++;
        }
    // Less than this hardly moves the variance, and is mostly the estimate's error.
    return sum > 0.05 ? std::sqrt(count / sum) : 0;
}

} // namespace

condition evidence_rule::judge(const reputation& past) const
{
    if (std::abs(past.bias) > 1)
        return condition::dropped;
    // A calibration from few windows leaves an honest node a few tenths off.
    if (past.evidence < -0.4 - margin(past) || (past.heard < -1 && proven(past) == 0))
        return condition::contrary;
    return past.slots >= 50 && past.busy > 0.95 ? condition::always_busy : condition::ok;
}

void evidence_rule::weigh(const voters& all) const
{
    for (voter* node : all) {
        const reputation& past = node->past;
        node->trust = judge(past) >= condition::contrary
                          ? 0
                          : start_trust * node->weight + proven(past) +
                                heard_share * std::max(past.heard, 0.0);
    }
}

double evidence_rule::combine(const voters& all)
{
    const voter* first = *std::max_element(
        all.begin(), all.end(), [](const voter* a, const voter* b) { return a->trust < b->trust; });
    const double scale = loading_scale(all);
    weighted_sum trusted, others;
    double peak = -INFINITY;
    int chances = 1;
    for (voter* node : all) {
        if (!node->present())
            continue;
        const double score = corrected(node->score, node->past);
        peak = std::max({ peak, score, corrected(node->peak, node->past) });
        chances += node->windows;
        if (score < -sure) {
            node->whole = false; // No receiver measures this, so it speaks for nothing.
            continue;
        }
        const double loading = std::clamp(node->past.correlation * scale, -1.0, 1.0);
        trusted.add(node->trust, score, loading);
        others.add(node != first && node->trust > 0, score, loading);
    }
    // Whatever their trust, one node or all but the first may hear what the first does not.
    peak = std::fmax(peak, others.score());
    return overwhelming(peak, chances) ? std::fmax(trusted.score(), peak) : trusted.score();
}

bool evidence_rule::overwhelming(double score, int chances) const
{
    // Below 4, the error of a calibration's tail would decide.
    return score > 4 && chances * normal_tail(score) < veto_share * d_pfa;
}

void evidence_rule::learn(const voters& all, std::optional<bool>, std::optional<bool> label)
{
    const bool surely_busy = label ? *label : std::any_of(all.begin(), all.end(), [](voter* node) {
        return corrected(node->score, node->past) > sure;
    });
    for (voter* node : all) {
        if (!node->present())
            continue;
        reputation& past = node->past;
        const double score = std::clamp(corrected(node->score, past), -limit, limit);
        past.slots = std::min(past.slots + 1, memory);
        past.evidence += (score - past.evidence) / past.slots;
        past.busy += ((score > d_threshold) - past.busy) / past.slots;
        // This one stands still while the channel is quiet, so that a pause forgets nothing.
        if (surely_busy || score < -sure)
            past.heard += (score - past.heard) / sure_memory;
    }
    if (label == false)
        learn_idle(all);
}

void evidence_rule::learn_idle(const voters& all) const
{
    const auto residual = [](const voter* node) {
        return std::clamp(corrected(node->score, node->past), -4.0, 4.0);
    };
    double sum = 0, count = 0;
    for (const voter* node : all)
        if (node->present() && node->trust > 0) {
            sum += residual(node);
            count++;
        }
    for (voter* node : all) {
        if (!node->present())
            continue;
        reputation& past = node->past;
        past.labelled = std::min(past.labelled + 1, label_memory);
        const double step = 1 / (past.labelled + label_prior), own = residual(node);
        if (node->trust > 0 && count > 1)
            past.correlation += step * (own * (sum - own) / (count - 1) - past.correlation);
        const double error = node->score - past.bias;
        past.bias += step * error;
        past.variance += step * ((1 - step) * error * error - past.variance);
    }
}

} // namespace gr::flcss::kernel
