// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/flcss/api.h>
#include <volk/volk_alloc.hh>

#include <complex>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gr::flcss::kernel {

//! Reads interleaved IQ of any number type into one complex stream a channel, with full scale at 1.
//! What stops a read is thrown as std::invalid_argument, in words for the user.
class FLCSS_API iq_reader
{
public:
    using outputs = std::complex<float>* const*;

    /*!
     * \param name of the file, for messages
     * \param descriptor an open file or pipe, which is duplicated
     * \param component the type of I and of Q, as NumPy spells it: "<i2", ">f4", "|u1"
     * \param channels how many are interleaved
     * \param picks which of them are given out
     * \param extents the byte at which each unbroken run of samples starts, by its first sample;
     *        empty for a pipe
     */
    iq_reader(std::string name,
              int descriptor,
              const std::string& component,
              size_t channels,
              std::vector<size_t> picks,
              std::map<uint64_t, uint64_t> extents);
    ~iq_reader();
    iq_reader(const iq_reader&) = delete;
    iq_reader& operator=(const iq_reader&) = delete;

    const std::string& name() const { return d_name; }
    size_t streams() const { return d_picks.size(); }
    bool is_pipe() const { return d_extents.empty(); }

    //! Reads exactly \p count samples a channel of a file, from sample \p start.
    void read(uint64_t start, size_t count, outputs out);

    //! Reads up to \p count samples of a pipe, waiting 0.1 s at most. Gives nothing at its end.
    std::optional<size_t> read_next(size_t count, outputs out);

private:
    void fill(void* bytes, size_t size, uint64_t offset) const;
    //! Hands out the first \p count samples of d_bytes, at \p at in each output.
    void unpack(size_t count, outputs out, size_t at);

    const std::string d_name;
    const std::vector<size_t> d_picks;
    const std::map<uint64_t, uint64_t> d_extents;
    const size_t d_channels;
    size_t d_frame; // bytes, of one sample of every channel
    size_t d_chunk; // samples that are read at once
    //! Null where the file holds native floats.
    void (*d_convert)(const char* bytes, size_t count, float* out) = nullptr;
    volk::vector<char> d_bytes; // aligned, or some processors copy at a fifth of the speed
    std::vector<std::complex<float>> d_converted;
    size_t d_held = 0; // bytes of a sample that a pipe has given only in part
    int d_descriptor;
};

} // namespace gr::flcss::kernel
