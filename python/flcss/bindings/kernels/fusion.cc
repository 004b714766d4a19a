// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gnuradio/flcss/kernel/fusion.h>

using namespace gr::flcss::kernel;

namespace {

//! An array with a value for each window, or with one for all.
template <typename T>
auto column(const dense<T>& values, py::ssize_t count)
{
    if (values.size() != 1 && values.size() != count)
        throw std::invalid_argument("There must be one value, or one for each window.");
    return [data = values.data(), step = values.size() == count](py::ssize_t i) {
        return data[i * step];
    };
}

void push(fusion& centre,
          size_t node,
          const dense<int64_t>& times,
          const dense<double>& durations,
          const dense<double>& frequencies,
          const dense<float>& scores,
          double arrival)
{
    const py::ssize_t count = scores.size();
    const auto time = column(times, count);
    const auto duration = column(durations, count), frequency = column(frequencies, count);
    const float* score = scores.data();
    for (py::ssize_t i = 0; i < count; i++)
        centre.input().push(node, { time(i), duration(i), frequency(i), score[i] }, arrival);
}

size_t add_labels(fusion& centre,
                  const dense<int64_t>& starts,
                  const dense<int64_t>& stops,
                  const dense<double>& frequencies,
                  const dense<bool>& states)
{
    const py::ssize_t count = starts.size();
    const auto stop = column(stops, count);
    const auto frequency = column(frequencies, count);
    const auto busy = column(states, count);
    py::ssize_t i = 0;
    while (i < count && centre.add_label({ starts.data()[i], stop(i), frequency(i), busy(i) }))
        i++;
    return i;
}

py::tuple decide(fusion& centre, double now, size_t most)
{
    std::vector<decision> made;
    std::vector<float> trust;
    const size_t nodes = centre.nodes();
    for (decision next; made.size() < most; made.push_back(next)) {
        trust.resize(trust.size() + nodes);
        if (!centre.next(now, next, trust.data() + made.size() * nodes))
            break;
    }
    const auto field = [&](auto type, auto member) {
        dense<decltype(type)> values(made.size());
        std::transform(made.begin(), made.end(), values.mutable_data(), std::mem_fn(member));
        return values;
    };
    return py::make_tuple(field(int64_t(), &decision::start),
                          field(double(), &decision::duration),
                          field(double(), &decision::frequency),
                          field(float(), &decision::score),
                          field(int8_t(), &decision::state),
                          field(int8_t(), &decision::reason),
                          dense<float>({ made.size(), nodes }, trust.data()));
}

const std::pair<const char*, double reputation::*> reputation_fields[] = {
    { "slots", &reputation::slots },
    { "evidence", &reputation::evidence },
    { "busy", &reputation::busy },
    { "heard", &reputation::heard },
    { "labelled", &reputation::labelled },
    { "bias", &reputation::bias },
    { "variance", &reputation::variance },
    { "correlation", &reputation::correlation },
    { "belief", &reputation::belief },
    { "agreement", &reputation::agreement },
    { "agreement_square", &reputation::agreement_square },
};

py::list remember(const fusion& centre)
{
    py::list all;
    for (const auto& [node, frequency, past] : centre.remember()) {
        py::dict values;
        for (const auto& [name, member] : reputation_fields)
            values[name] = past.*member;
        all.append(py::make_tuple(node, frequency, values));
    }
    return all;
}

void restore(fusion& centre, size_t node, double frequency, const py::dict& values)
{
    reputation past;
    for (const auto& [name, member] : reputation_fields)
        past.*member = values[name].cast<double>();
    centre.restore({ node, frequency, past });
}

} // namespace

void bind_fusion(py::module_& module)
{
    py::class_<fusion> type(module, "Fusion");
    type.attr("RULES") = fusion_rule::names;
    type.attr("MAX_NODES") = aligner::max_nodes;
    type.def(py::init([](std::string rule, double pfa, int k, double slot, double wait, bool live) {
            return new fusion(rule, pfa, k, aligner(slot, wait, live));
        }))
        .def("add_node", &fusion::add_node)
        .def("mute", &fusion::mute)
        .def("room", [](fusion& centre, size_t node) { return centre.input().room(node); })
        .def("push", &push)
        .def("finish", [](fusion& centre, size_t node) { centre.input().finish(node); })
        .def("add_labels", &add_labels)
        .def("decide", &decide)
        .def("remember", &remember)
        .def("restore", &restore)
        .def("conditions",
             [](const fusion& centre) {
                 py::list names;
                 for (const condition found : centre.judge())
                     names.append(fusion::conditions[int(found)]);
                 return names;
             })
        .def("counts", [](fusion& centre, size_t node) {
            const aligner::counts& count = centre.input().counts_of(node);
            return py::dict("taken"_a = count.taken,
                            "late"_a = count.late,
                            "repeated"_a = count.repeated,
                            "overflow"_a = count.overflow,
                            "invalid"_a = count.invalid);
        });
}
