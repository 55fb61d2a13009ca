// SPDX-License-Identifier: GPL-2.0-only
#include "classifier-blocks.h"

#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"
#include "ns3/net-headers.h"
#include "ns3/pisa-forwarding.h"

#include <algorithm>

namespace ns3::innet::classifier
{
namespace
{

constexpr uint32_t ROUTES = 512; // a block of TCAM

/// @return the action for a verdict, or for a later packet of a flow that has one
std::string
NameAction(const Treatment& treatment, bool isVerdict)
{
    return Concat(isVerdict ? "classify" : "treat",
                  treatment.drop ? "_drop" : "",
                  treatment.mark ? "_mark" : "",
                  isVerdict && treatment.report ? "_report" : "");
}

bool
ChangesPackets(const Treatment& treatment)
{
    return treatment.drop || treatment.mark;
}

/// @return whether a flow's later packets need its verdict
bool
KeepsVerdicts(const Specification& specification)
{
    const std::vector<Treatment>& treatments = specification.treatments;
    return specification.flows.packets > 0 &&
           std::any_of(treatments.begin(), treatments.end(), ChangesPackets);
}

/// @return the features of @p specification that are in use
Features
ListUsed(const Specification& specification, const Mapping* mapping)
{
    Features used;
    for (size_t i = 0; i < specification.features.size(); ++i)
    {
        used.insert(used.end(),
                    mapping == nullptr || mapping->Reads(i) ? 1 : 0,
                    specification.features[i]);
    }
    return used;
}

Probe
MakeProbe(const pisa::Expr& value)
{
    const bool isSlice = value.op == pisa::Op::SLICE;
    return value.type.width == 0 ? Probe()
                                 : Probe{isSlice ? value.args[0].id : value.id,
                                         isSlice ? value.index : 0,
                                         value.type.width};
}

/// Left to itself, p4c packs the codes of several tables into one container, which costs stages.
void
KeepApart(const std::vector<pisa::Id>& codes, pisa::Program& program)
{
    size_t bytes = 0;
    for (const pisa::Id code : codes)
    {
        // It would also give them every container of 8 bits, some of which the headers need.
        pisa::Field& field = program.fields[code];
        const bool isMoved = field.type.width <= 8 && ++bytes > BYTE_CODES;
        field.annotations.push_back(
            {"solitary_in_ingress", std::vector<std::string>(isMoved ? 1 : 0, "16")});
    }
}

class ProgramWriter
{
  public:
    ProgramWriter(const Specification& specification, const Mapping* mapping)
        : m_specification(specification),
          m_mapping(mapping),
          m_builder(mapping != nullptr ? "classifier" : "features"),
          m_headers(m_builder)
    {
        AddParser();
    }

    ProbedProgram Write(size_t chains)
    {
        using namespace pisa;
        const uint32_t deciding = m_specification.flows.packets;
        const FlowBlock flow = deciding > 0 ? AddFlow() : FlowBlock();
        const std::vector<Expr> features = ListFeatures(flow);
        Halves work = m_mapping != nullptr ? Classify(features, chains)
                                           : Halves{{}, {ReportFeatures(features)}};
        if (deciding > 0)
        {
            const Expr& packets = flow.values.at(FLOW_PACKETS);
            Block later;
            Block verdict{Group(work.first), Group(work.rest)};
            KeepVerdict(flow.slot, verdict, later);
            work = {flow.first,
                    {Group(flow.rest),
                     If(packets == deciding,
                        verdict,
                        later.empty() ? later : Block{If(packets > deciding, later)})}};
        }
        const HeaderRef& ipv4 = m_headers.ipv4;
        const Expr applies = m_specification.features.empty() ? m_sample.IsValid()
                                                              : ipv4.IsValid() && ipv4["ihl"] == 5;
        m_builder.Ingress(work.first.empty() ? Block() : Block{If(applies, work.first)});
        m_builder.Ingress(AddForwarding(m_builder, m_headers, ROUTES, {Apply(AddPatchTable())}));
        m_builder.Ingress({If(applies, work.rest)});
        ProbedProgram result{m_builder.Build(),
                             MakeProbe(m_class),
                             deciding > 0 ? MakeProbe(flow.values.at(FLOW_PACKETS)) : Probe(),
                             {}};
        KeepApart(m_codes, result.program);
        for (size_t i = 0; i < m_specification.features.size(); ++i)
        {
            result.features.push_back(MakeProbe(features[i]));
        }
        return result;
    }

  private:
    void AddParser()
    {
        using namespace pisa;
        const HeaderRef& ipv4 = m_headers.ipv4;
        const HeaderRef vlan = m_builder.AddHeader("vlan", {{"tag", 16}, {"type", 16}});
        m_tcp = m_builder.AddHeader("tcp",
                                    {{"src_port", 16},
                                     {"dst_port", 16},
                                     {"seq", 32},
                                     {"ack", 32},
                                     {"data_offset", 4},
                                     {"reserved", 4},
                                     {"flags", 8},
                                     {"window", 16}});
        m_udp = AddUdpHeader(m_builder);
        AddForwardingParser(m_builder, m_headers).When({ETHER_TYPE_VLAN}, "vlan");
        m_builder.AddState("vlan")
            .Extract(vlan)
            .Select({vlan["type"]})
            .When({ETHER_TYPE_IPV4}, "ipv4");
        m_ipv4State = m_builder.AddState("ipv4")
                          .Extract(ipv4)
                          .Select({ipv4["ihl"], ipv4["offset"], ipv4["protocol"]})
                          .When({5, 0, IP_PROTOCOL_TCP}, "tcp")
                          .When({5, 0, IP_PROTOCOL_UDP}, "udp");
        m_tcpState = m_builder.AddState("tcp").Extract(m_tcp);
        m_udpState = m_builder.AddState("udp").Extract(m_udp);
        std::vector<HeaderRef> sent{m_headers.ethernet, vlan, m_headers.arp, ipv4, m_tcp, m_udp};
        if (m_specification.features.empty())
        {
            std::vector<Parameter> fields{{"class_number", 8}};
            for (size_t i = 0; i < m_specification.encodings.size(); ++i)
            {
                fields.insert(fields.end(),
                              m_mapping->Reads(i) ? 1 : 0,
                              {m_mapping->signals[i].name, m_mapping->signals[i].width});
            }
            m_sample = sent.emplace_back(m_builder.AddHeader("sample", fields));
            m_udpState.Select({m_udp["dst_port"]}).When({SAMPLE_PORT}, "sample");
            m_builder.AddState("sample").Extract(m_sample);
        }
        m_builder.Deparser(sent);
    }

    /// The parser copies a header's field, so it is 0 without that header, and as it arrived.
    pisa::Expr Copy(const std::string& name)
    {
        const Feature& feature = *FindFeature(name);
        if (m_copies.count(name) == 0)
        {
            const pisa::Expr copy = m_copies[name] = m_builder.AddMetadata(name, feature.width);
            const auto from = [&](const pisa::StateRef& state,
                                  const pisa::HeaderRef& header,
                                  bool has) {
                state.Do(has ? pisa::Block{Assign(copy, header[feature.field])} : pisa::Block());
            };
            from(m_ipv4State, m_headers.ipv4, feature.source == Feature::IPV4);
            from(m_tcpState,
                 m_tcp,
                 feature.source == Feature::TCP || feature.source == Feature::PORTS);
            from(m_udpState,
                 m_udp,
                 feature.source == Feature::UDP || feature.source == Feature::PORTS);
        }
        return m_copies[name];
    }

    std::vector<pisa::Expr> GetTuple()
    {
        const pisa::HeaderRef& ipv4 = m_headers.ipv4;
        return {ipv4["src"], ipv4["dst"], Copy("src_port"), Copy("dst_port"), ipv4["protocol"]};
    }

    FlowBlock AddFlow()
    {
        return AddFlowRegisters(m_builder,
                                m_specification.flows,
                                ListUsed(m_specification, m_mapping),
                                {GetTuple(), m_headers.ipv4["length"], Copy("tcp_flags")});
    }

    /// @return each input of the model; nothing for one that is not used
    std::vector<pisa::Expr> ListFeatures(const FlowBlock& flow)
    {
        std::vector<pisa::Expr> values(m_specification.encodings.size());
        for (size_t i = 0; i < values.size(); ++i)
        {
            if (m_mapping != nullptr && !m_mapping->Reads(i))
            {
                continue;
            }
            if (m_specification.features.empty())
            {
                values[i] = m_sample[m_mapping->signals[i].name];
                continue;
            }
            const Feature& feature = *m_specification.features[i];
            values[i] = feature.source == Feature::FLOW ? flow.values.at(feature.place)
                                                        : Copy(feature.name);
        }
        return values;
    }

    /// Frames that are neither IPv4 nor ARP go to the port that theirs is patched to.
    pisa::TableRef AddPatchTable()
    {
        using namespace pisa;
        const ActionRef pass = m_builder.AddAction("pass_to", {{"port", 9}});
        pass.Body({Assign(Standard(EGRESS_SPEC), pass["port"])});
        const ActionRef none = m_builder.AddAction("unpatched").Body({Drop()});
        return m_builder
            .AddTable("patches", {Exact(Standard(INGRESS_PORT))}, {pass, none}, DROP_PORT)
            .Default(none);
    }

    pisa::Statement ReportFeatures(const std::vector<pisa::Expr>& features)
    {
        std::vector<pisa::Parameter> fields{{"source", 32}, {"destination", 32}};
        std::vector<pisa::Term> values{m_headers.ipv4["src"], m_headers.ipv4["dst"]};
        std::map<pisa::Id, size_t> words;
        size_t bytes = 8;
        for (size_t i = 0; i < features.size(); ++i)
        {
            // A digest takes whole containers, so the counts that share a register go as one word.
            const bool isCount = features[i].op == pisa::Op::SLICE;
            const pisa::Expr& value = isCount ? features[i].args[0] : features[i];
            const std::string name =
                isCount ? Concat("counts", words.emplace(value.id, words.size()).first->second)
                        : m_specification.features[i]->name;
            if (pisa::FindByName(fields, name) != pisa::NONE)
            {
                continue;
            }
            bytes += DivideUp(value.type.width, 8);
            if (bytes <= m_specification.mostDigestBytes)
            {
                fields.push_back({name, value.type});
                values.emplace_back(value);
            }
        }
        return CallExtern(m_builder.AddDigest(FEATURES_DIGEST, fields), values);
    }

    pisa::Statement ReportVerdict(const pisa::Expr& number)
    {
        if (!m_digest.draft)
        {
            m_digest = m_builder.AddDigest(VERDICT_DIGEST,
                                           {{"source", 32},
                                            {"destination", 32},
                                            {"src_port", 16},
                                            {"dst_port", 16},
                                            {"protocol", 8},
                                            {"class_number", 8}});
        }
        const std::vector<pisa::Expr> tuple = GetTuple();
        return CallExtern(m_digest, {tuple[0], tuple[1], tuple[2], tuple[3], tuple[4], number});
    }

    pisa::ActionRef AddAction(const Treatment& treatment, bool isVerdict)
    {
        using namespace pisa;
        std::vector<Parameter> parameters(isVerdict ? 1 : 0, {"number", 8});
        parameters.insert(parameters.end(), treatment.mark ? 1 : 0, {"dscp", 6});
        const ActionRef action = m_builder.AddAction(NameAction(treatment, isVerdict), parameters);
        action.Body(isVerdict ? Block{Assign(m_class, action["number"])} : Block());
        if (isVerdict && m_sample.draft)
        {
            action.Body(
                {Assign(m_sample["class_number"], action["number"]), Assign(m_udp["checksum"], 0)});
        }
        action.Body(treatment.mark ? Block{Assign(m_headers.ipv4["dscp"], action["dscp"])}
                                   : Block());
        action.Body(treatment.drop ? Block{Drop()} : Block());
        return action.Body(isVerdict && treatment.report ? Block{ReportVerdict(action["number"])}
                                                         : Block());
    }

    /// @return an action for each way in which classes are treated
    std::vector<pisa::ActionRef> AddActions(bool isVerdict)
    {
        std::vector<std::string> names;
        std::vector<pisa::ActionRef> actions;
        for (const Treatment& treatment : m_specification.treatments)
        {
            const std::string name = NameAction(treatment, isVerdict);
            if ((isVerdict || ChangesPackets(treatment)) &&
                std::count(names.begin(), names.end(), name) == 0)
            {
                names.push_back(name);
                actions.push_back(AddAction(treatment, isVerdict));
            }
        }
        return actions;
    }

    Halves Classify(const std::vector<pisa::Expr>& features, size_t chains)
    {
        m_class = m_builder.AddMetadata("class_number", 8);
        ModelBlock model = AddModelTables(m_builder, *m_mapping, features, chains);
        m_codes = model.codes;
        model.rest.push_back(Apply(m_builder.AddTable("verdicts",
                                                      model.keys,
                                                      AddActions(true),
                                                      m_mapping->CountOutcomes())));
        return {model.first, model.rest};
    }

    /// Has the packet of the @p verdict store it, and the @p later ones treated by it.
    void KeepVerdict(const pisa::Expr& slot, pisa::Block& verdict, pisa::Block& later)
    {
        using namespace pisa;
        if (!KeepsVerdicts(m_specification))
        {
            return;
        }
        const RegisterRef classes =
            m_builder.AddRegister("class_of_slot", 8, m_specification.flows.slots);
        const Expr stored = m_builder.AddMetadata("stored_class", 8);
        verdict.push_back(
            Execute(classes.AddAction("store_class", {Assign(classes.Cell(), m_class)}), slot));
        later = {Execute(classes.AddAction("load_class", {Output(classes.Cell())}), slot, {stored}),
                 Apply(m_builder.AddTable("treatments",
                                          {Exact(stored)},
                                          AddActions(false),
                                          m_mapping->classes))};
    }

    const Specification& m_specification;
    const Mapping* m_mapping;
    pisa::ProgramBuilder m_builder;
    pisa::ForwardingHeaders m_headers;
    pisa::HeaderRef m_tcp;
    pisa::HeaderRef m_udp;
    pisa::HeaderRef m_sample;
    pisa::StateRef m_ipv4State;
    pisa::StateRef m_tcpState;
    pisa::StateRef m_udpState;
    pisa::ExternRef m_digest;
    pisa::Expr m_class;
    std::vector<pisa::Id> m_codes;
    std::map<std::string, pisa::Expr> m_copies;
};

} // namespace

ProbedProgram
BuildProgram(const Specification& specification, const Mapping* mapping, size_t chains)
{
    return ProgramWriter(specification, mapping).Write(chains);
}

void
AddEntries(const Specification& specification,
           const Mapping* mapping,
           const pisa::Program& program,
           pisa::Entries& entries)
{
    AddFlowEntries(specification.flows, ListUsed(specification, mapping), entries);
    if (mapping == nullptr)
    {
        return;
    }
    AddModelEntries(*mapping, program.tables, entries);
    const auto add =
        [&](const char* table, std::vector<pisa::Match> keys, size_t number, bool isVerdict) {
            const Treatment& treatment = specification.treatments[number];
            std::vector<pisa::Value> arguments(isVerdict ? 1 : 0, number);
            arguments.insert(arguments.end(), treatment.mark ? 1 : 0, treatment.mark.value_or(0));
            entries.tables.push_back(
                {table, std::move(keys), NameAction(treatment, isVerdict), arguments});
        };
    for (uint64_t outcome = 0; outcome < mapping->CountOutcomes(); ++outcome)
    {
        std::vector<pisa::Match> keys{outcome};
        if (mapping->decision == Decision::SIGNS)
        {
            keys.resize(mapping->scores.size());
            std::generate(keys.begin(), keys.end(), [rest = 2 * outcome]() mutable {
                return (rest /= 2) % 2;
            });
        }
        add("verdicts", keys, mapping->Decide(outcome), true);
    }
    for (uint64_t number = 0; number < mapping->classes && KeepsVerdicts(specification); ++number)
    {
        if (ChangesPackets(specification.treatments[number]))
        {
            add("treatments", {number}, number, false);
        }
    }
}

std::vector<uint8_t>
PackSample(const Specification& specification,
           const Mapping& mapping,
           const std::vector<double>& sample)
{
    std::vector<uint8_t> bytes(1);
    for (size_t i = 0; i < sample.size(); ++i)
    {
        const Encoding& encoding = specification.encodings[i];
        for (unsigned left = mapping.Reads(i) ? encoding.width : 0; left > 0; left -= 8)
        {
            bytes.push_back(static_cast<uint8_t>(encoding.Encode(sample[i]) >> (left - 8)));
        }
    }
    return bytes;
}

} // namespace ns3::innet::classifier
