// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/flcss/api.h>

namespace gr::flcss {

/*!
 * \brief Aligns the nodes' score streams by time and frequency, and decides each slot.
 *
 * Output 0 is the fused score, NaN when unknown, with the tags of any score stream. Output 1 is
 * the state as a signed byte: 0 idle, 1 busy, -1 unknown. Output 2 is a vector of each node's
 * share of the trust. Those two are optional.
 *
 * The message port `state` tells of each change of state, and `nodes` of each change in a node's
 * condition. The port `command` takes a dictionary: `mute` or `unmute` with an input's number, or
 * `label` ("idle" or "busy") with `start` and `stop` in seconds.
 */
class FLCSS_API trust_fusion : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<trust_fusion>;

    /*!
     * \param nodes inputs, 1 to 1024
     * \param rule evidence, belief, equal, and, or, or k-of-n
     * \param pfa the false-alarm rate
     * \param weights each node's starting weight; none for equal ones
     * \param k for k-of-n; 0 is a majority
     * \param deadline for radios: seconds that a slot waits for a node. With 0, for recordings,
     *        it waits for every input that has not ended or been silent for ten seconds.
     * \param slot seconds that a slot lasts at least
     * \param rate windows a second until a tag says otherwise; 0 aligns untagged inputs by count
     */
    static sptr make(int nodes,
                     const std::string& rule = "evidence",
                     double pfa = 0.1,
                     const std::vector<double>& weights = {},
                     int k = 0,
                     double deadline = 0,
                     double slot = 0,
                     double rate = 0);

    //! Mutes these inputs, and no others.
    virtual void set_muted(const std::vector<int>& nodes) = 0;
    //! Tells the truth about a stretch that is yet to be decided, in seconds on the streams' clock.
    virtual void label(bool busy, double start, double stop) = 0;
    //! For each node: ok, absent, always busy, contrary, dropped or muted.
    virtual std::vector<std::string> conditions() = 0;
    //! For each node, the windows that came too late, out of order or to a full queue.
    virtual std::vector<uint64_t> dropped() = 0;
};

} // namespace gr::flcss
