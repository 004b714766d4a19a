// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/flcss/kernel/fusion_rule.h>

#include "evidence_rule.h"
#include "normal.h"

#include <boost/math/special_functions/beta.hpp>

#include <algorithm>
#include <limits>
#include <stdexcept>

namespace gr::flcss::kernel {
namespace {

//! sum(w z) / norm(w)
class sum_rule : public fusion_rule
{
public:
    double combine(const voters& all) override
    {
        double sum = 0, squares = 0;
        for (const voter* node : all)
            if (node->present()) {
                sum += node->trust * node->score;
                squares += node->trust * node->trust;
            }
        return sum / std::sqrt(squares);
    }
};

//! The FL-CSS paper's belief accumulation. Its update is lost, so this one is a reconstruction.
class belief_rule : public sum_rule
{
public:
    explicit belief_rule(double pfa) : d_threshold(normal_threshold(pfa)) {}

    void weigh(const voters& all) const override
    {
        for (voter* node : all)
            node->trust = std::max(node->weight + node->past.belief, 0.01 / all.size());
    }

    void learn(const voters& all, std::optional<bool> busy, std::optional<bool>) override
    {
        constexpr double alpha = 0.4, beta = 0.5, memory = 150;
        for (voter* node : all) {
            if (!busy || !node->present())
                continue;
            reputation& past = node->past;
            const double posterior = normal_tail(d_threshold - node->score);
            const double agreement = 1 - 2 * std::abs(posterior - *busy);
            past.agreement += (agreement - past.agreement) / memory;
            past.agreement_square += (agreement * agreement - past.agreement_square) / memory;
            const double variance = past.agreement_square - past.agreement * past.agreement;
            const double reward = alpha * agreement / (agreement < 0 ? beta : 1);
            past.belief += (reward / (1 + std::max(variance, 0.0)) - past.belief) / memory;
        }
    }

private:
    const double d_threshold;
};

//! Busy if k nodes pass one threshold, set so that the vote as a whole has the false-alarm rate.
class vote_rule : public fusion_rule
{
public:
    explicit vote_rule(int k) : d_k(k) {}

    double combine(const voters& all) override
    {
        d_scores.clear();
        for (const voter* node : all)
            if (node->present())
                d_scores.push_back(node->score);
        const int n = d_scores.size(), k = std::min(d_k ? d_k : n / 2 + 1, n);
        if (n == 0)
            return NAN;
        std::nth_element(d_scores.begin(), d_scores.end() - k, d_scores.end());
        // The chance that k of n idle nodes would score as high as the k-th did.
        return normal_threshold(boost::math::ibeta(k, n - k + 1, normal_tail(d_scores[n - k])));
    }

private:
    const int d_k;
    std::vector<double> d_scores;
};

} // namespace

void fusion_rule::weigh(const voters& all) const
{
    for (voter* node : all)
        node->trust = 1;
}

const std::vector<std::string> fusion_rule::names = { "evidence", "belief", "equal",
                                                      "and",      "or",     "k-of-n" };

std::unique_ptr<fusion_rule> fusion_rule::make(const std::string& name, double pfa, int k)
{
    if (!(pfa > 0 && pfa < 1))
        throw std::invalid_argument("The false-alarm rate must lie between 0 and 1.");
    if (k < 0 || (k > 0 && name != "k-of-n"))
        throw std::invalid_argument("k is for the rule k-of-n, and must be positive; "
                                    "leave it out for a majority.");
    if (name == "evidence")
        return std::make_unique<evidence_rule>(pfa);
    if (name == "belief")
        return std::make_unique<belief_rule>(pfa);
    if (name == "equal")
        return std::make_unique<sum_rule>();
    if (name == "and")
        return std::make_unique<vote_rule>(std::numeric_limits<int>::max());
    if (name == "or")
        return std::make_unique<vote_rule>(1);
    if (name == "k-of-n")
        return std::make_unique<vote_rule>(k);
    std::string choices;
    for (const std::string& choice : names)
        choices += (choices.empty() ? "" : ", ") + choice;
    throw std::invalid_argument("There is no rule '" + name + "'; choose one of " + choices + ".");
}

} // namespace gr::flcss::kernel
