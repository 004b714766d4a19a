// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>
#include <gnuradio/flcss/kernel/fusion.h>
#include <gnuradio/flcss/tags.h>
#include <gnuradio/flcss/trust_fusion.h>
#include <gnuradio/io_signature.h>

#include <algorithm>
#include <chrono>
#include <mutex>

namespace gr::flcss {
namespace {

using kernel::decision;

constexpr double patience = 10;       // s, with recordings
constexpr double untimed_rate = 1000; // only lays untagged inputs side by side
constexpr uint64_t judging_period = 256;

const pmt::pmt_t state_port = pmt::intern("state");
const pmt::pmt_t nodes_port = pmt::intern("nodes");
const pmt::pmt_t command_port = pmt::intern("command");

double now()
{
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
}

pmt::pmt_t dictionary(std::initializer_list<std::pair<const char*, pmt::pmt_t>> entries)
{
    pmt::pmt_t result = pmt::make_dict();
    for (const auto& [key, value] : entries)
        result = pmt::dict_add(result, pmt::intern(key), value);
    return result;
}

} // namespace

class trust_fusion_impl : public trust_fusion
{
public:
    trust_fusion_impl(std::unique_ptr<kernel::fusion> centre, double deadline, double rate)
        : gr::block("trust_fusion",
                    io_signature::make(centre->nodes(), centre->nodes(), sizeof(float)),
                    io_signature::makev(1, 3, { 4, 1, int(4 * centre->nodes()) })),
          d_centre(std::move(centre)), d_live(deadline > 0), d_clocks(d_centre->nodes()),
          d_trust(d_centre->nodes()), d_conditions(d_centre->nodes())
    {
        for (auto& clock : d_clocks)
            clock.set_rate(0, rate);
        set_tag_propagation_policy(TPP_DONT);
        if (d_live)
            set_blkd_input_timer_value(std::clamp(deadline * 1e3 / 4, 1.0, 250.0));
        message_port_register_out(state_port);
        message_port_register_out(nodes_port);
        message_port_register_in(command_port);
        set_msg_handler(command_port, [this](const pmt::pmt_t& message) { obey(message); });
    }

    void set_muted(const std::vector<int>& nodes) override
    {
        std::vector<bool> muted(d_clocks.size());
        for (const int node : nodes)
            muted[checked(node)] = true;
        const std::lock_guard lock(d_mutex);
        for (size_t node = 0; node < muted.size(); node++)
            d_centre->mute(node, muted[node]);
    }

    void label(bool busy, double start, double stop) override
    {
        if (!(std::abs(start) < 4e9 && std::abs(stop) < 4e9))
            throw std::invalid_argument("A label's times must be seconds on the streams' clock.");
        const std::lock_guard lock(d_mutex);
        if (!d_centre->add_label(
                { std::llround(start * 1e9), std::llround(stop * 1e9), NAN, busy }))
            throw std::invalid_argument("Too many labels wait for their slots; give them later.");
    }

    std::vector<std::string> conditions() override
    {
        const std::lock_guard lock(d_mutex);
        std::vector<std::string> names;
        for (const auto found : d_centre->judge())
            names.emplace_back(kernel::fusion::conditions[int(found)]);
        return names;
    }

    std::vector<uint64_t> dropped() override
    {
        const std::lock_guard lock(d_mutex);
        std::vector<uint64_t> counts;
        for (size_t node = 0; node < d_clocks.size(); node++) {
            const auto& count = d_centre->input().counts_of(node);
            counts.push_back(count.late + count.repeated + count.overflow + count.invalid);
        }
        return counts;
    }

    // No one input is needed. But a block that asks for nothing is called without pause, so with
    // nothing to do this asks for more than a running input has. News on any input, or the
    // scheduler's timer, then brings it back here.
    void forecast(int, gr_vector_int& required) override
    {
        const std::lock_guard lock(d_mutex);
        std::fill(required.begin(), required.end(), 0);
        std::optional<size_t> empty;
        bool work = false;
        for (size_t node = 0; node < required.size(); node++) {
            buffer_reader& reader = *detail()->input(node);
            const gr::thread::scoped_lock guard(*reader.mutex());
            if (reader.items_available() > 0)
                work |= d_live || d_centre->input().room(node) > 0;
            else if (reader.done())
                d_centre->input().finish(node);
            else
                empty = node;
        }
        if (!work && !ready() && empty)
            required[*empty] = 1;
    }

    int general_work(int room,
                     gr_vector_int& available,
                     gr_vector_const_void_star& in,
                     gr_vector_void_star& out) override
    {
        const std::lock_guard lock(d_mutex);
        bool ended = true;
        for (size_t node = 0; node < in.size(); node++) {
            ended &= d_centre->input().finished(node);
            take(node, static_cast<const float*>(in[node]), available[node]);
        }
        int produced = 0;
        for (; produced < room && ready(); produced++)
            emit(produced, out);
        if (ended && produced == 0) {
            announce_conditions();
            return WORK_DONE;
        }
        return produced;
    }

private:
    size_t checked(long node) const
    {
        if (node < 0 || size_t(node) >= d_clocks.size())
            throw std::invalid_argument("There is no input " + std::to_string(node) +
                                        "; they count from 0.");
        return node;
    }

    void obey(const pmt::pmt_t& message)
    try {
        const auto entry = [&](const char* key) {
            return pmt::dict_ref(message, pmt::intern(key), pmt::PMT_NIL);
        };
        const pmt::pmt_t mute = entry("mute"), unmute = entry("unmute"), truth = entry("label");
        const bool busy = pmt::eq(truth, pmt::intern("busy"));
        if (busy || pmt::eq(truth, pmt::intern("idle")))
            return label(busy, pmt::to_double(entry("start")), pmt::to_double(entry("stop")));
        const std::lock_guard lock(d_mutex);
        d_centre->mute(checked(pmt::to_long(pmt::is_null(mute) ? unmute : mute)),
                       !pmt::is_null(mute));
    } catch (const std::exception& error) {
        d_logger->warn("ignored a command that is no valid mute, unmute or label: {}",
                       error.what());
    }

    void take(size_t node, const float* scores, size_t count)
    {
        if (!d_live)
            count = std::min(count, d_centre->input().room(node));
        if (count == 0)
            return;
        const uint64_t first = nitems_read(node);
        get_tags_in_range(d_tags, node, first, first + count);
        std::stable_sort(d_tags.begin(), d_tags.end(), tag_t::offset_compare);
        kernel::stream_clock& clock = d_clocks[node];
        const double arrival = now();
        auto tag = d_tags.cbegin();
        for (uint64_t item = first; item < first + count; item++) {
            for (; tag != d_tags.cend() && tag->offset == item; ++tag)
                tags::apply(clock, *tag);
            const auto rate = clock.rate();
            d_centre->input().push(
                node,
                { rate ? clock.nanoseconds_at(item) : int64_t(item) * int64_t(1e9 / untimed_rate),
                  1 / rate.value_or(untimed_rate),
                  clock.frequency().value_or(NAN),
                  scores[item - first] },
                arrival);
        }
        consume(node, count);
        const bool mixed = d_timed && d_untimed;
        (clock.rate() ? d_timed : d_untimed) = true;
        if (d_timed && d_untimed && !mixed)
            d_logger->warn("only some inputs carry rx_rate; give this block the others' rate");
    }

    bool ready() { return d_ready = d_ready || d_centre->next(now(), d_next, d_trust.data()); }

    void emit(int index, gr_vector_void_star& out)
    {
        static_cast<float*>(out[0])[index] = d_next.score;
        if (out.size() > 1)
            static_cast<int8_t*>(out[1])[index] = d_next.state;
        if (out.size() > 2)
            std::copy(d_trust.begin(),
                      d_trust.end(),
                      static_cast<float*>(out[2]) + index * d_trust.size());

        const uint64_t item = nitems_written(0) + index;
        const bool retuned =
            std::isfinite(d_next.frequency) && d_next.frequency != d_last.frequency;
        const bool moved = d_timed && (std::abs(d_next.duration - d_last.duration) > 1e-12 ||
                                       std::abs(d_clock.nanoseconds_at(item) - d_next.start) > 2);
        if (retuned || moved)
            tag_break(item, out.size());
        if (d_next.reason != decision::none && d_next.reason != d_last.reason)
            add_item_tag(0, item, tags::reason, pmt::intern(decision::reasons[d_next.reason]));
        if (item == 0 || retuned || d_next.state != d_last.state)
            announce_state(item);
        if (item % judging_period == judging_period - 1)
            announce_conditions();
        d_last = d_next;
        d_ready = false;
    }

    void tag_break(uint64_t item, size_t ports)
    {
        if (d_timed) {
            const uint64_t second = 1'000'000'000;
            d_clock.set_rate(item, 1 / d_next.duration);
            d_clock.set_time(item, { d_next.start / second, d_next.start % second * 1e-9 });
        }
        if (std::isfinite(d_next.frequency))
            d_clock.set_frequency(d_next.frequency);
        for (const tag_t& tag : tags::describe(d_clock, item, item))
            for (size_t port = 0; port < ports; port++)
                add_item_tag(port, tag);
    }

    void announce_state(uint64_t item)
    {
        if (pmt::is_null(message_subscribers(state_port)))
            return;
        constexpr const char* states[] = { "unknown", "idle", "busy" };
        const bool tuned = std::isfinite(d_next.frequency);
        message_port_pub(
            state_port,
            dictionary(
                { { "state", pmt::intern(states[d_next.state + 1]) },
                  { "item", pmt::from_uint64(item) },
                  { "time", d_timed ? pmt::from_double(d_next.start / 1e9) : pmt::PMT_NIL },
                  { "frequency", tuned ? pmt::from_double(d_next.frequency) : pmt::PMT_NIL } }));
    }

    void announce_conditions()
    {
        const auto found = d_centre->judge();
        for (size_t node = 0; node < found.size(); node++)
            if (found[node] != d_conditions[node])
                message_port_pub(
                    nodes_port,
                    dictionary({ { "node", pmt::from_long(node) },
                                 { "condition",
                                   pmt::intern(kernel::fusion::conditions[int(found[node])]) } }));
        d_conditions = found;
    }

    std::mutex d_mutex;
    const std::unique_ptr<kernel::fusion> d_centre;
    const bool d_live;
    std::vector<kernel::stream_clock> d_clocks; // of the inputs
    kernel::stream_clock d_clock;               // as the outputs' readers have it
    std::vector<tag_t> d_tags;
    bool d_timed = false, d_untimed = false; // whether any input is
    bool d_ready = false;                    // whether the next two wait to be written
    decision d_next{};
    std::vector<float> d_trust;
    decision d_last{ 0, 0, NAN, NAN, decision::unknown, decision::none };
    std::vector<kernel::condition> d_conditions;
};

trust_fusion::sptr trust_fusion::make(int nodes,
                                      const std::string& rule,
                                      double pfa,
                                      const std::vector<double>& weights,
                                      int k,
                                      double deadline,
                                      double slot,
                                      double rate)
{
    if (nodes < 1 || k > nodes)
        throw std::invalid_argument("There must be at least one node, and no fewer than k.");
    if (!weights.empty() && weights.size() != size_t(nodes))
        throw std::invalid_argument("Give one starting weight for each node, or none.");
    if (!(deadline >= 0 && rate >= 0))
        throw std::invalid_argument("The deadline and the rate must not be negative.");
    auto centre = std::make_unique<kernel::fusion>(
        rule, pfa, k, kernel::aligner(slot, deadline > 0 ? deadline : patience, deadline > 0));
    for (int node = 0; node < nodes; node++)
        centre->add_node(weights.empty() ? 1 : weights[node]);
    return gnuradio::make_block_sptr<trust_fusion_impl>(std::move(centre), deadline, rate);
}

} // namespace gr::flcss
