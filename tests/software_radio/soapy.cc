// SPDX-License-Identifier: GPL-3.0-or-later
// A SoapySDR device, driver=software. Like many a dongle it starts with automatic gain.
#include "player.h"

#include <SoapySDR/Device.hpp>
#include <SoapySDR/Registry.hpp>
#include <SoapySDR/Time.hpp>
#include <SoapySDR/Version.hpp>

namespace software_radio {
namespace {

class dongle : public SoapySDR::Device
{
public:
    explicit dongle(const arguments& given) : d_air(given), d_stamps(number(given, "timestamps", 0))
    {
    }

    std::string getHardwareKey() const override { return "Software"; }
    SoapySDR::Kwargs getHardwareInfo() const override { return { { "serial", "1" } }; }
    size_t getNumChannels(int) const override { return d_air.channels.size(); }

    std::vector<std::string> listAntennas(int, size_t) const override { return { "RX2", "TX/RX" }; }
    void setAntenna(int, size_t channel, const std::string& name) override
    {
        d_air.channels.at(channel).has_antenna = name == "RX2";
    }
    std::string getAntenna(int, size_t channel) const override
    {
        return d_air.channels.at(channel).has_antenna ? "RX2" : "TX/RX";
    }

    bool hasGainMode(int, size_t) const override { return true; }
    void setGainMode(int, size_t, bool automatic) override { d_automatic = automatic; }
    SoapySDR::Range getGainRange(int, size_t) const override { return { 0, player::max_gain }; }
    void setGain(int, size_t channel, double gain) override
    {
        if (!d_automatic)
            d_air.channels.at(channel).gain = std::round(gain);
    }
    double getGain(int, size_t channel) const override { return d_air.channels.at(channel).gain; }

    SoapySDR::RangeList getFrequencyRange(int, size_t) const override
    {
        return { { 24e6, 1766e6 } };
    }
    void setFrequency(int, size_t channel, double frequency, const SoapySDR::Kwargs&) override
    {
        d_air.channels.at(channel).lo = frequency;
    }
    double getFrequency(int, size_t channel) const override
    {
        return d_air.channels.at(channel).lo;
    }

    SoapySDR::RangeList getSampleRateRange(int, size_t) const override
    {
        return { { 100e3, 20e6 } };
    }
    void setSampleRate(int, size_t, double rate) override
    {
        d_air.rate = std::round(rate / 1e3) * 1e3;
    }
    double getSampleRate(int, size_t) const override { return d_air.rate; }
    void setBandwidth(int, size_t, double bandwidth) override { d_bandwidth = bandwidth; }
    double getBandwidth(int, size_t) const override { return d_bandwidth; }

    SoapySDR::Stream* setupStream(int,
                                  const std::string& format,
                                  const std::vector<size_t>& channels,
                                  const SoapySDR::Kwargs&) override
    {
        if (format != "CF32")
            throw std::runtime_error("the software dongle only gives CF32");
        d_chosen = channels;
        return reinterpret_cast<SoapySDR::Stream*>(this);
    }
    int activateStream(SoapySDR::Stream*, int, long long, size_t) override
    {
        d_air.start(host_ns());
        return 0;
    }
    int deactivateStream(SoapySDR::Stream*, int, long long) override
    {
        d_air.stop();
        return 0;
    }

    int readStream(SoapySDR::Stream*,
                   void* const* buffers,
                   size_t room,
                   int& flags,
                   long long& time_ns,
                   long timeout_us) override
    {
        const auto [kind, count, position] = d_air.read(buffers, d_chosen, room, timeout_us * 1e-6);
        if (kind == player::outcome::overflow)
            return SOAPY_SDR_OVERFLOW;
        if (kind != player::outcome::samples)
            return SOAPY_SDR_TIMEOUT;
        flags = d_stamps ? SOAPY_SDR_HAS_TIME : 0;
        time_ns = d_stamps ? SoapySDR::ticksToTimeNs(position, d_air.rate) : 0;
        return count;
    }

private:
    player d_air;
    const bool d_stamps;
    bool d_automatic = true;
    double d_bandwidth = 0;
    std::vector<size_t> d_chosen;
};

const SoapySDR::Registry registration(
    "software",
    [](const SoapySDR::Kwargs& hint) {
        return hint.count("file") ? SoapySDR::KwargsList{ hint } : SoapySDR::KwargsList{};
    },
    [](const SoapySDR::Kwargs& given) -> SoapySDR::Device* { return new dongle(given); },
    SOAPY_SDR_ABI_VERSION);

} // namespace
} // namespace software_radio
