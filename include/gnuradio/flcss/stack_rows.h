// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/flcss/api.h>

namespace gr::flcss {

/*!
 * \brief Aligns the nodes' rows of sub-band scores by time, and gives a matrix for each slot.
 *
 * The output is row-major, nodes x sub-bands, with the tags of any score stream. A row is NaN if
 * its node did not cover the slot, or has another frequency or sample rate than most nodes.
 */
class FLCSS_API stack_rows : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<stack_rows>;

    /*!
     * \param nodes inputs, 1 to 1024
     * \param subbands 2 to 256
     * \param deadline for radios: seconds that a slot waits for a node. With 0, for recordings,
     *        it waits for every input that has not ended or been silent for ten seconds.
     */
    static sptr make(int nodes, int subbands, double deadline = 0);
};

} // namespace gr::flcss
