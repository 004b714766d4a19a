// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/flcss/tags.h>
#include <gnuradio/io_signature.h>
#include <gnuradio/sync_block.h>

#include <algorithm>
#include <cmath>

namespace gr::flcss {

//! The work of a block that maps each covariance matrix to a row of floats.
class matrix_block : virtual public gr::sync_block
{
public:
    int work(int count, gr_vector_const_void_star& inputs, gr_vector_void_star& outputs) override
    {
        const auto* in = static_cast<const gr_complex*>(inputs[0]);
        auto* out = static_cast<float*>(outputs[0]);
        const size_t in_size = input_signature()->sizeof_stream_item(0) / sizeof(*in);
        const size_t out_size = output_signature()->sizeof_stream_item(0) / sizeof(*out);
        for (int i = 0; i < count; i++, in += in_size, out += out_size) {
            map(in, out);
            // A window that arrives unknown brings its own reason.
            const bool dead = std::isnan(*out) && std::all_of(in, in + in_size, is_finite);
            if (dead && !d_dead)
                add_item_tag(0, nitems_written(0) + i, tags::reason, pmt::intern("dead input"));
            d_dead = dead;
        }
        return count;
    }

protected:
    template <typename T>
    static io_signature::sptr port(int length)
    {
        return io_signature::make(1, 1, length * sizeof(T));
    }

private:
    virtual void map(const gr_complex* covariance, float* out) = 0;
    static bool is_finite(gr_complex x) { return std::isfinite(x.real() + x.imag()); }

    bool d_dead = false;
};

} // namespace gr::flcss
