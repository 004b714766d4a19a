// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/blocks/vector_sink.h>
#include <gnuradio/blocks/vector_source.h>
#include <gnuradio/flcss/covariance.h>
#include <gnuradio/top_block.h>

//! Succeeds if two windows of a constant 2 each have the power 4.
int main()
{
    const auto top = gr::make_top_block("power");
    const auto source = gr::blocks::vector_source_c::make(std::vector<gr_complex>(128, 2));
    const auto covariance = gr::flcss::covariance::make(1, 64, false);
    const auto sink = gr::blocks::vector_sink_c::make();
    top->connect(source, 0, covariance, 0);
    top->connect(covariance, 0, sink, 0);
    top->run();
    return sink->data() != std::vector<gr_complex>(2, 4);
}
