// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/flcss/kernel/iq_reader.h>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <type_traits>

namespace gr::flcss::kernel {
namespace {

using sample = std::complex<float>;
using converter = void (*)(const char*, size_t, float*);

// A chunk stays in the second-level cache between the system's copy and ours, and a tile in the
// first while its channels are taken out one by one.
constexpr size_t chunk_samples = 16384;
constexpr size_t tile_samples = 2048;

template <typename T, bool swapped>
void convert(const char* __restrict bytes, size_t count, float* __restrict out)
{
    for (size_t i = 0; i < count; i++) {
        char own[sizeof(T)];
        std::memcpy(own, bytes + i * sizeof(T), sizeof(T));
        if constexpr (swapped)
            std::reverse(own, own + sizeof(T));
        T value;
        std::memcpy(&value, own, sizeof(T));
        if constexpr (std::is_integral_v<T>) {
            constexpr auto half = uint64_t(1) << (8 * sizeof(T) - 1);
            const std::make_signed_t<T> centred = std::is_signed_v<T> ? value : value ^ T(half);
            out[i] = centred * (1.0f / half);
        } else {
            out[i] = value;
        }
    }
}

template <bool swapped>
converter converter_for(const std::string& type)
{
    static const std::map<std::string, converter> converters = {
        { "i1", convert<int8_t, false> },    { "u1", convert<uint8_t, false> },
        { "i2", convert<int16_t, swapped> }, { "u2", convert<uint16_t, swapped> },
        { "i4", convert<int32_t, swapped> }, { "u4", convert<uint32_t, swapped> },
        { "f4", convert<float, swapped> },   { "f8", convert<double, swapped> },
    };
    const auto found = converters.find(type);
    if (found == converters.end())
        throw std::invalid_argument("Samples of type " + type + " cannot be read.");
    return found->second;
}

std::invalid_argument system_error(const std::string& name)
{
    return std::invalid_argument("Cannot read " + name + ": " + std::strerror(errno) + ".");
}

} // namespace

iq_reader::iq_reader(std::string name,
                     int descriptor,
                     const std::string& component,
                     size_t channels,
                     std::vector<size_t> picks,
                     std::map<uint64_t, uint64_t> extents)
    : d_name(std::move(name)), d_picks(std::move(picks)), d_extents(std::move(extents)),
      d_channels(channels)
{
    if (d_picks.empty() || *std::max_element(d_picks.begin(), d_picks.end()) >= channels)
        throw std::invalid_argument("The channels to read must be some of those in the file.");
    if (!is_pipe() && !d_extents.count(0))
        throw std::invalid_argument("The first run of samples must start at sample 0.");
    const bool swapped = component.at(0) == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '<' : '>');
    const std::string type = component.substr(1);
    if (swapped || type != "f4")
        d_convert = swapped ? converter_for<true>(type) : converter_for<false>(type);
    d_frame = 2 * (type[1] - '0') * channels;
    d_chunk = std::max<size_t>(chunk_samples / channels, 1);
    d_bytes.resize(d_chunk * d_frame);
    d_converted.resize(std::max(tile_samples, channels));
    if ((d_descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0)) < 0)
        throw system_error(d_name);
}

iq_reader::~iq_reader() { close(d_descriptor); }

void iq_reader::read(uint64_t start, size_t count, outputs out)
{
    if (is_pipe())
        throw std::logic_error("A pipe can only be read in order.");
    for (size_t done = 0, size; done < count; done += size) {
        const uint64_t now = start + done;
        const auto next = d_extents.upper_bound(now), extent = std::prev(next);
        const uint64_t offset = extent->second + (now - extent->first) * d_frame;
        size = std::min(count - done, d_chunk);
        if (next != d_extents.end())
            size = std::min<uint64_t>(size, next->first - now);
        if (!d_convert && d_channels == 1 && streams() == 1) {
            fill(out[0] + done, size * d_frame, offset);
        } else {
            fill(d_bytes.data(), size * d_frame, offset);
            unpack(size, out, done);
        }
    }
}

std::optional<size_t> iq_reader::read_next(size_t count, outputs out)
{
    pollfd waiting{ d_descriptor, POLLIN, 0 };
    if (count == 0 || poll(&waiting, 1, 100) <= 0)
        return 0;
    const size_t room = std::min(count, d_chunk) * d_frame - d_held;
    const ssize_t size = ::read(d_descriptor, d_bytes.data() + d_held, room);
    if (size < 0 && (errno == EINTR || errno == EAGAIN))
        return 0;
    if (size < 0)
        throw system_error(d_name);
    if (size == 0 && d_held > 0)
        throw std::invalid_argument(
            "The samples on " + d_name + " ended in the middle of one; " +
            "check --format and --channels, and the program that sent them.");
    if (size == 0)
        return std::nullopt;
    const size_t whole = (d_held + size) / d_frame;
    d_held = (d_held + size) % d_frame;
    unpack(whole, out, 0);
    std::memmove(d_bytes.data(), d_bytes.data() + whole * d_frame, d_held);
    return whole;
}

void iq_reader::fill(void* bytes, size_t size, uint64_t offset) const
{
    for (size_t done = 0; done < size;) {
        const ssize_t got =
            pread(d_descriptor, static_cast<char*>(bytes) + done, size - done, offset + done);
        if (got == 0)
            throw std::invalid_argument(d_name + " was cut short while it was being read; " +
                                        "run again once nothing writes to it.");
        if (got < 0 && errno != EINTR)
            throw system_error(d_name);
        done += std::max<ssize_t>(got, 0);
    }
}

void iq_reader::unpack(size_t count, outputs out, size_t at)
{
    const size_t channels = d_channels, tile = std::max<size_t>(tile_samples / channels, 1);
    for (size_t done = 0; done < count; done += tile) {
        const size_t size = std::min(tile, count - done);
        const char* frames = d_bytes.data() + done * d_frame;
        if (d_convert) {
            d_convert(frames, 2 * channels * size, reinterpret_cast<float*>(d_converted.data()));
            frames = reinterpret_cast<const char*>(d_converted.data());
        }
        for (size_t stream = 0; stream < streams(); stream++) {
            const char* from = frames + d_picks[stream] * sizeof(sample);
            sample* to = out[stream] + at + done;
            // The last reader of this memory was another core, and each store would wait for it.
            for (size_t i = 0; i < size; i += 64 / sizeof(sample))
                __builtin_prefetch(to + size + i, 1);
#pragma GCC unroll 8
            for (size_t i = 0; i < size; i++)
                std::memcpy(to + i, from + i * channels * sizeof(sample), sizeof(sample));
        }
    }
}

} // namespace gr::flcss::kernel
