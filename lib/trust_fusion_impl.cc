// SPDX-License-Identifier: GPL-3.0-or-later
#include "aligned_block.h"

#include <gnuradio/flcss/kernel/fusion.h>
#include <gnuradio/flcss/trust_fusion.h>
#include <gnuradio/io_signature.h>

namespace gr::flcss {
namespace {

using kernel::decision;

constexpr uint64_t judging_period = 256;

const pmt::pmt_t state_port = pmt::intern("state");
const pmt::pmt_t nodes_port = pmt::intern("nodes");
const pmt::pmt_t command_port = pmt::intern("command");

pmt::pmt_t dictionary(std::initializer_list<std::pair<const char*, pmt::pmt_t>> entries)
{
    pmt::pmt_t result = pmt::make_dict();
    for (const auto& [key, value] : entries)
        result = pmt::dict_add(result, pmt::intern(key), value);
    return result;
}

} // namespace

class trust_fusion_impl : public trust_fusion, public aligned_block
{
public:
    trust_fusion_impl(std::unique_ptr<kernel::fusion> centre, double deadline, double rate)
        : gr::block("trust_fusion",
                    io_signature::make(centre->nodes(), centre->nodes(), sizeof(float)),
                    io_signature::makev(1, 3, { 4, 1, int(4 * centre->nodes()) })),
          aligned_block(centre->nodes(), deadline, rate), d_centre(std::move(centre)),
          d_trust(d_centre->nodes()), d_conditions(d_centre->nodes())
    {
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

    int general_work(int room,
                     gr_vector_int& available,
                     gr_vector_const_void_star& in,
                     gr_vector_void_star& out) override
    {
        const std::lock_guard lock(d_mutex);
        bool ended = true;
        for (size_t node = 0; node < in.size(); node++) {
            ended &= d_centre->input().finished(node);
            const auto* scores = static_cast<const float*>(in[node]);
            take(node, available[node], [&](size_t item, auto window, double arrival) {
                window.score = scores[item];
                d_centre->input().push(node, window, arrival);
            });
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

    kernel::aligner& input() override { return d_centre->input(); }

    bool ready() override
    {
        return d_ready = d_ready || d_centre->next(now(), d_next, d_trust.data());
    }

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
        tag_break(item, out.size(), d_next.start, d_next.duration, d_next.frequency);
        if (d_next.reason != decision::none && d_next.reason != d_last.reason)
            add_item_tag(0, item, tags::reason, pmt::intern(decision::reasons[d_next.reason]));
        if (item == 0 || retuned || d_next.state != d_last.state)
            announce_state(item);
        if (item % judging_period == judging_period - 1)
            announce_conditions();
        d_last = d_next;
        d_ready = false;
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

    const std::unique_ptr<kernel::fusion> d_centre;
    bool d_ready = false; // whether the next two wait to be written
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
    auto centre =
        std::make_unique<kernel::fusion>(rule, pfa, k, aligned_block::make_aligner(slot, deadline));
    for (int node = 0; node < nodes; node++)
        centre->add_node(weights.empty() ? 1 : weights[node]);
    return gnuradio::make_block_sptr<trust_fusion_impl>(std::move(centre), deadline, rate);
}

} // namespace gr::flcss
