// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "normal.h"

#include <gnuradio/flcss/kernel/fusion_rule.h>

namespace gr::flcss::kernel {

//! Trusts a node by how far its scores have stood above zero, which a transmitter causes in an
//! honest node whatever the others say. docs/fusion.md has the formulas.
class evidence_rule : public fusion_rule
{
public:
    explicit evidence_rule(double pfa) : d_pfa(pfa), d_threshold(normal_threshold(pfa)) {}

    void weigh(const voters& all) const override;
    double combine(const voters& all) override;
    void learn(const voters& all, std::optional<bool> busy, std::optional<bool> label) override;
    condition judge(const reputation& past) const override;

private:
    bool overwhelming(double score, int chances) const;
    void learn_idle(const voters& all) const;

    const double d_pfa, d_threshold;
};

} // namespace gr::flcss::kernel
