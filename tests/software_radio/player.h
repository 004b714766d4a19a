// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstdint>
#include <fstream>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace software_radio {

using arguments = std::map<std::string, std::string>;
using sample = std::complex<float>;

inline double number(const arguments& given, const std::string& key, double fallback)
{
    const auto found = given.find(key);
    return found == given.end() ? fallback : std::stod(found->second);
}

inline int64_t host_ns()
{
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return std::chrono::duration_cast<std::chrono::nanoseconds>(now).count();
}

//! What one channel is set to.
struct front_end {
    std::atomic<double> lo{ 1e9 }, shift{ 0 }, gain{ 0 };
    std::atomic<bool> has_antenna{ true };

    double frequency() const { return lo - shift; }
};

/*!
 * The air and the converter of both software radios: plays looped files in real time.
 * It loses samples only where its arguments say (README.md), so a slow test machine
 * changes no result.
 */
class player
{
public:
    static constexpr double unity_gain = 30, max_gain = 60;
    static constexpr size_t packet = 2000;
    enum class outcome { samples, timeout, overflow, retune };
    struct reading {
        outcome kind;
        size_t count = 0;
        int64_t position = 0; //!< samples since the start, the lost ones too
    };

    std::vector<front_end> channels;
    std::atomic<double> rate{ 1e6 };

    explicit player(const arguments& given)
        : channels(number(given, "channels", 1)), d_lost(number(given, "lost", 2500)),
          d_every(number(given, "every", never)),
          d_overflow_at(number(given, "overflow_at", never)),
          d_retune_at(number(given, "retune_at", never)),
          d_vanish_at(number(given, "vanish_at", never)), d_buffer(number(given, "buffer", never)),
          d_elsewhere(load(given.at("file")))
    {
        const std::string prefix = "file@";
        for (const auto& [key, path] : given)
            if (key.rfind(prefix, 0) == 0)
                d_stations[std::stod(key.substr(prefix.size()))] = load(path);
    }

    void start(int64_t at_host_ns)
    {
        d_position = 0;
        d_start_ns = at_host_ns;
    }
    void stop() { d_start_ns = 0; }

    template <typename Buffers>
    reading
    read(const Buffers& buffers, const std::vector<size_t>& chosen, size_t room, double timeout)
    {
        if (happens(d_overflow_at))
            return { outcome::overflow };
        if (happens(d_retune_at))
            return { outcome::retune };

        const size_t to_event = std::min({ d_overflow_at, d_retune_at, d_vanish_at }) - d_delivered;
        const size_t count = std::min({ room, packet, to_event });
        const double wait = (d_start_ns - host_ns()) * 1e-9 + (d_position + count) / rate;
        if (d_start_ns && -wait > d_buffer) {
            d_position += int64_t(-wait * rate);
            return { outcome::overflow };
        }
        const bool silent = !d_start_ns || !count || wait > timeout;
        std::this_thread::sleep_for(std::chrono::duration<double>(silent ? timeout : wait));
        if (silent)
            return { outcome::timeout };

        for (size_t i = 0; i < chosen.size(); ++i)
            fill(static_cast<sample*>(buffers[i]), chosen[i], count);
        d_delivered += count;
        d_position += count;
        return { outcome::samples, count, d_position - int64_t(count) };
    }

private:
    static constexpr double never = 1e18;
    struct track {
        std::vector<sample> samples;
        sample mean;
    };
    using recording = std::vector<track>;

    const int64_t d_lost, d_every;
    int64_t d_overflow_at, d_retune_at, d_vanish_at;
    const double d_buffer; // s
    recording d_elsewhere;
    std::map<double, recording> d_stations;
    std::atomic<int64_t> d_start_ns{ 0 };
    int64_t d_position = 0, d_delivered = 0;

    recording load(const std::string& path) const
    {
        std::ifstream file(path, std::ios::binary);
        recording tracks(channels.size());
        std::vector<sample> frame(channels.size());
        while (file.read(reinterpret_cast<char*>(frame.data()), frame.size() * sizeof(sample)))
            for (size_t i = 0; i < frame.size(); ++i)
                tracks[i].samples.push_back(frame[i]);
        if (tracks[0].samples.empty())
            throw std::runtime_error("no samples in " + path);
        for (auto& [samples, mean] : tracks) {
            std::complex<double> sum;
            for (const sample value : samples)
                sum += value;
            mean = sum / double(samples.size());
        }
        return tracks;
    }

    bool happens(int64_t& at)
    {
        if (d_delivered != at)
            return false;
        at += d_every;
        d_position += d_lost;
        return true;
    }

    void fill(sample* out, size_t channel, size_t count) const
    {
        const front_end& settings = channels[channel];
        const auto station = d_stations.lower_bound(settings.frequency() - 1);
        const bool tuned = station != d_stations.end() && station->first < settings.frequency() + 1;
        const auto& [samples, mean] = (tuned ? station->second : d_elsewhere)[channel];
        // DC correction takes out whatever lies on the local oscillator.
        const sample dc = settings.shift == 0 ? mean : 0;
        const float scale = settings.has_antenna * std::pow(10, (settings.gain - unity_gain) / 20);
        for (size_t i = 0, at = d_position % samples.size(); i < count; ++i) {
            out[i] = scale * (samples[at] - dc);
            at = at + 1 == samples.size() ? 0 : at + 1;
        }
    }
};

} // namespace software_radio
