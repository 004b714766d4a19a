// SPDX-License-Identifier: GPL-3.0-or-later
// A UHD device, type=software, with as much of a property tree as gr-uhd asks for.
#include "player.h"

#include <uhd/device.hpp>
#include <uhd/exception.hpp>
#include <uhd/types/ranges.hpp>
#include <uhd/types/sensors.hpp>
#include <uhd/usrp/mboard_eeprom.hpp>
#include <uhd/usrp/subdev_spec.hpp>
#include <uhd/utils/static.hpp>
#include <uhd/version.hpp>

#include <mutex>
#include <optional>

namespace software_radio {
namespace {

using names = std::vector<std::string>;
constexpr int64_t second = 1'000'000'000;

int64_t last_edge() { return host_ns() / second * second; }

//! The device's time: zero at power-up, with PPS edges on the host's whole seconds.
class timekeeper
{
public:
    uhd::time_spec_t at(int64_t host)
    {
        const int64_t ns = host + offset(host);
        return { ns / second, ns % second * 1e-9 };
    }

    int64_t to_host(const uhd::time_spec_t& time) { return time.to_ticks(1e9) - offset(host_ns()); }

    void set(const uhd::time_spec_t& time, int64_t host)
    {
        const int64_t current = offset(host_ns());
        const std::lock_guard lock(d_mutex);
        d_before = current;
        d_after = time.to_ticks(1e9) - host;
        d_change = host;
    }

private:
    std::mutex d_mutex;
    int64_t d_before = 0, d_after = -host_ns(), d_change = 0;

    int64_t offset(int64_t host)
    {
        const std::lock_guard lock(d_mutex);
        return host < d_change ? d_before : d_after;
    }
};

class usrp : public uhd::device, public std::enable_shared_from_this<usrp>
{
public:
    player air;
    timekeeper clock;

    explicit usrp(const arguments& given) : air(given), d_given(given)
    {
        _type = USRP;
        _tree = uhd::property_tree::make();
        add_motherboard();
        add_references();
        for (size_t i = 0; i < air.channels.size(); ++i)
            add_channel(i);
    }

    uhd::rx_streamer::sptr get_rx_stream(const uhd::stream_args_t& args) override;
    uhd::tx_streamer::sptr get_tx_stream(const uhd::stream_args_t&) override
    {
        throw uhd::not_implemented_error("the software USRP only receives");
    }
    bool recv_async_msg(uhd::async_metadata_t&, double) override { return false; }

    void retune()
    {
        const double to = d_left.value_or(number(d_given, "retune_to", 0));
        d_left = air.channels[0].frequency();
        for (front_end& channel : air.channels)
            channel.lo = to + channel.shift;
    }

private:
    const arguments d_given;
    const double d_tick_rate = number(d_given, "tick_rate", 200e6);
    std::optional<double> d_left; // the frequency before the last retune

    template <typename T>
    uhd::property<T>& add(const std::string& path)
    {
        return _tree->create<T>("/mboards/0/" + path);
    }

    template <typename T>
    T get(const std::string& path)
    {
        return _tree->access<T>("/mboards/0/" + path).get();
    }

    uhd::property<std::string>& add_choice(const std::string& path, const names& options)
    {
        add<names>(path + "/options").set(options);
        return add<std::string>(path + "/value")
            .set_coercer([=](const std::string& value) {
                if (std::find(options.begin(), options.end(), value) == options.end())
                    throw uhd::value_error(value + " is no option of " + path);
                return value;
            })
            .set(options.front());
    }

    //! A number that the hardware clips and rounds to `range`.
    void add_number(const std::string& path,
                    const uhd::meta_range_t& range,
                    std::atomic<double>& setting)
    {
        add<uhd::meta_range_t>(path + "/range").set(range);
        add<double>(path + "/value")
            .add_desired_subscriber(
                [range, &setting](double value) { setting = range.clip(value, true); })
            .set_publisher([&setting] { return setting.load(); });
    }

    void add_motherboard()
    {
        _tree->create<std::string>("/name").set("Software USRP");
        add<std::string>("name").set("Software");
        uhd::usrp::mboard_eeprom_t eeprom;
        eeprom["serial"] = d_given.count("serial") ? d_given.at("serial") : "1";
        add<uhd::usrp::mboard_eeprom_t>("eeprom").set(eeprom);
        add<double>("tick_rate").set(d_tick_rate);
        add<int>("rx_codecs/A/gains");

        uhd::usrp::subdev_spec_t all;
        for (size_t i = 0; i < air.channels.size(); ++i)
            all.emplace_back("A", std::to_string(i));
        add<uhd::usrp::subdev_spec_t>("rx_subdev_spec")
            .set_coercer([all](const uhd::usrp::subdev_spec_t& spec) {
                for (const auto& pair : spec)
                    if (std::find(all.begin(), all.end(), pair) == all.end())
                        throw uhd::value_error("no subdevice " + spec.to_string());
                return spec;
            })
            .set(all);
    }

    void add_references()
    {
        const bool plugged = !number(d_given, "unplugged", 0);
        const int gps_ahead = number(d_given, "gps_ahead", 0);
        add_choice("clock_source", { "internal", "external", "gpsdo" });
        add_choice("time_source", { "internal", "external", "gpsdo" });
        add<uhd::time_spec_t>("time/cmd");
        add<uhd::time_spec_t>("time/now")
            .add_desired_subscriber([this](auto time) { clock.set(time, host_ns()); })
            .set_publisher([this] { return clock.at(host_ns()); });
        add<uhd::time_spec_t>("time/pps")
            .add_desired_subscriber([this](auto time) { clock.set(time, last_edge() + second); })
            .set_publisher(
                [this, plugged] { return plugged ? clock.at(last_edge()) : uhd::time_spec_t(); });
        add<uhd::sensor_value_t>("sensors/ref_locked").set_publisher([this, plugged] {
            return lock(plugged || get<std::string>("clock_source/value") == "internal");
        });
        add<uhd::sensor_value_t>("sensors/gps_locked").set(lock(plugged));
        add<uhd::sensor_value_t>("sensors/gps_time").set_publisher([gps_ahead] {
            return uhd::sensor_value_t("GPS", int(host_ns() / second) + gps_ahead, "s");
        });
    }

    static uhd::sensor_value_t lock(bool held) { return { "lock", held, "locked", "unlocked" }; }

    void add_channel(size_t index)
    {
        front_end& channel = air.channels[index];
        const std::string dsp = "rx_dsps/" + std::to_string(index);
        uhd::meta_range_t rates;
        for (int decimation = 2000; decimation >= 2; --decimation)
            rates.emplace_back(d_tick_rate / decimation);
        add_number(dsp + "/rate", rates, air.rate);

        const std::string rf = "dboards/A/rx_frontends/" + std::to_string(index);
        add<uhd::meta_range_t>(dsp + "/freq/range").set({ -d_tick_rate / 2, d_tick_rate / 2 });
        add<double>(dsp + "/freq/value")
            .add_desired_subscriber([this, index](double shift) { wired_to(index).shift = shift; })
            .set_publisher([this, index] { return wired_to(index).shift.load(); });
        add_number(rf + "/freq", { 50e6, 6e9, 1e3 }, channel.lo);
        add_number(rf + "/gains/PGA", { 0, player::max_gain, 1 }, channel.gain);
        add_number(rf + "/bandwidth", { 200e3, 56e6 }, d_bandwidth);
        add<std::string>(rf + "/name").set("Software RX");
        add<std::string>(rf + "/connection").set("IQ");
        add<bool>(rf + "/use_lo_offset").set(false);
        add_choice(rf + "/antenna", { "RX2", "TX/RX" })
            .add_coerced_subscriber(
                [&channel](const std::string& antenna) { channel.has_antenna = antenna == "RX2"; });
        add_choice(rf + "/los/all/source", { "internal", "companion", "external" });
        add<bool>(rf + "/los/all/export").set(false);
        add<uhd::sensor_value_t>(rf + "/sensors/lo_locked").set_publisher([this, rf] {
            return lock(get<std::string>(rf + "/los/all/source/value") != "external" ||
                        exports_lo());
        });
    }

    bool exports_lo()
    {
        for (const std::string& name : _tree->list("/mboards/0/dboards/A/rx_frontends"))
            if (get<bool>("dboards/A/rx_frontends/" + name + "/los/all/export"))
                return true;
        return false;
    }

    //! The subdevice specification says which front end feeds each DSP chain.
    size_t front_end_of(size_t chain)
    {
        return std::stoul(get<uhd::usrp::subdev_spec_t>("rx_subdev_spec").at(chain).sd_name);
    }
    front_end& wired_to(size_t chain) { return air.channels[front_end_of(chain)]; }

    std::atomic<double> d_bandwidth{ 56e6 };
};

class streamer : public uhd::rx_streamer
{
public:
    streamer(std::shared_ptr<usrp> radio, std::vector<size_t> channels)
        : d_radio(std::move(radio)), d_channels(std::move(channels))
    {
    }

    size_t get_num_channels() const override { return d_channels.size(); }
    size_t get_max_num_samps() const override { return player::packet; }

    void issue_stream_cmd(const uhd::stream_cmd_t& command) override
    {
        if (command.stream_mode == uhd::stream_cmd_t::STREAM_MODE_STOP_CONTINUOUS)
            return d_radio->air.stop();
        if (command.stream_now && d_channels.size() > 1)
            throw uhd::runtime_error("several channels need a timed start");
        d_start = command.stream_now ? d_radio->clock.at(host_ns()) : command.time_spec;
        d_radio->air.start(d_radio->clock.to_host(d_start));
    }

    size_t recv(const buffs_type& buffers,
                const size_t room,
                uhd::rx_metadata_t& metadata,
                const double timeout,
                const bool) override
    {
        const auto [kind, count, position] = d_radio->air.read(buffers, d_channels, room, timeout);
        metadata.reset();
        switch (kind) {
        case player::outcome::samples:
            metadata.has_time_spec = true;
            metadata.time_spec =
                d_start + uhd::time_spec_t::from_ticks(position, d_radio->air.rate);
            break;
        case player::outcome::timeout:
            metadata.error_code = uhd::rx_metadata_t::ERROR_CODE_TIMEOUT;
            break;
        case player::outcome::retune: // gr-uhd reads the frequency anew after an overflow
            d_radio->retune();
            [[fallthrough]];
        case player::outcome::overflow:
            metadata.error_code = uhd::rx_metadata_t::ERROR_CODE_OVERFLOW;
        }
        return count;
    }

#if UHD_VERSION >= 4080000
    void post_input_action(const std::shared_ptr<uhd::rfnoc::action_info>&, const size_t) override
    {
    }
#endif

private:
    const std::shared_ptr<usrp> d_radio;
    const std::vector<size_t> d_channels;
    uhd::time_spec_t d_start;
};

uhd::rx_streamer::sptr usrp::get_rx_stream(const uhd::stream_args_t& args)
{
    if (args.cpu_format != "fc32")
        throw uhd::value_error("the software USRP only gives fc32");
    std::vector<size_t> chosen;
    for (const size_t chain : args.channels)
        chosen.push_back(front_end_of(chain));
    return std::make_shared<streamer>(shared_from_this(), chosen);
}

uhd::device_addrs_t find(const uhd::device_addr_t& hint)
{
    if (hint.get("type", "") == "software" && hint.has_key("file"))
        return { hint };
    return {};
}

uhd::device::sptr make(const uhd::device_addr_t& address)
{
    arguments given;
    for (const std::string& key : address.keys())
        given[key] = address[key];
    return std::make_shared<usrp>(given);
}

} // namespace

UHD_STATIC_BLOCK(register_software_usrp)
{
    uhd::device::register_device(find, make, uhd::device::USRP);
}

} // namespace software_radio
