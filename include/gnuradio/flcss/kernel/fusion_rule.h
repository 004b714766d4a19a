// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/flcss/api.h>

#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace gr::flcss::kernel {

//! All that the rules have learnt of one node on one frequency.
struct reputation {
    // The evidence rule.
    double slots = 0;    // that the next two are means over
    double evidence = 0; // its mean score
    double busy = 0;     // the share of slots in which it said busy
    double heard = 0;    // its mean score in slots that were surely busy
    // The same rule, from slots labelled idle.
    double labelled = 0;
    double bias = 0;
    double variance = 1;
    double correlation = 0; // with the mean of the others
    // The belief rule.
    double belief = 0;
    double agreement = 0;
    double agreement_square = 0;
};

//! From the most to the least ordinary.
enum class condition { ok, absent, always_busy, contrary, dropped, muted };

//! One node on one frequency, in the slot at hand.
struct voter {
    double weight = 0; // at the start; those of a slot's voters add up to 1
    reputation past;
    double trust = 0;
    // As in kernel::report.
    double score = NAN;
    double peak = -INFINITY;
    int windows = 0;
    bool whole = false;

    bool present() const { return !std::isnan(score); }
};

using voters = std::vector<voter*>;

//! A way to combine scores. Its functions are called in this order for each slot.
class FLCSS_API fusion_rule
{
public:
    virtual ~fusion_rule() = default;

    //! Sets each voter's trust, on any scale, from its weight and its past.
    virtual void weigh(const voters& all) const;
    //! The fused score, standard normal when idle, or NaN. It may correct or strike out a report.
    virtual double combine(const voters& all) = 0;
    //! \param busy the decision, and \param label the truth, where known
    virtual void
    learn(const voters& /*all*/, std::optional<bool> /*busy*/, std::optional<bool> /*label*/)
    {
    }
    virtual condition judge(const reputation&) const { return condition::ok; }

    static const std::vector<std::string> names; // the default first

    //! \param k for k-of-n; 0 is a majority
    static std::unique_ptr<fusion_rule> make(const std::string& name, double pfa, int k);
};

} // namespace gr::flcss::kernel
