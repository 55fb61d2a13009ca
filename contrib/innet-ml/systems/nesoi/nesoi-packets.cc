// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-packets.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/nesoi-program.h"
#include "ns3/net-bytes.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace ns3::innet::nesoi
{
namespace
{

constexpr size_t TYPE_OFFSET = 12;
constexpr size_t SAMPLE_OFFSET = 14;
constexpr size_t SOURCE_OFFSET = 18;
constexpr size_t VALUE_OFFSET = 20;
constexpr size_t HEADER_BYTES = 22;

/// Finds a path through the parsers that extracts every header with a feature, and values for it.
struct PathSearch
{
    const std::vector<ParserState>& states;
    std::map<std::pair<std::string, std::string>, uint64_t> values{}; // by header and field
    std::set<std::string> needed{};
    std::vector<std::string> headers{}; // extracted so far
    size_t budget = 100000;             // steps, since there may be exponentially many paths

    bool Visit(int index)
    {
        if (index < 0 || budget == 0)
        {
            return index == ParserState::ACCEPT &&
                   std::all_of(needed.begin(), needed.end(), [&](const std::string& header) {
                       return std::find(headers.begin(), headers.end(), header) != headers.end();
                   });
        }
        --budget;
        const ParserState& state = states[index];
        headers.push_back(state.extract);
        if (state.key ? Choose(state) : Visit(state.otherwise))
        {
            return true;
        }
        headers.pop_back();
        return false;
    }

    bool Choose(const ParserState& state)
    {
        const auto follow = [&](uint64_t value) {
            return Visit(state.cases.count(value) != 0 ? state.cases.at(value) : state.otherwise);
        };
        const auto [field, isFree] = values.try_emplace({state.key->header, state.key->field});
        if (!isFree)
        {
            return follow(field->second);
        }
        for (const auto& choice : state.cases)
        {
            field->second = choice.first;
            if (follow(field->second))
            {
                return true;
            }
        }
        for (field->second = 0; state.cases.count(field->second) != 0;)
        {
            ++field->second;
        }
        if (field->second <= pisa::LowMask(state.key->width) && follow(field->second))
        {
            return true;
        }
        values.erase(field);
        return false;
    }
};

} // namespace

WireLayout
GetWireLayout(const NeuralNetwork& network, const Deployment& deployment)
{
    std::vector<size_t> order = GetVisitingOrder(deployment, 0);
    if (deployment.sums == SumsIn::PACKET)
    {
        return {0, deployment.groups.size(), order};
    }
    std::sort(order.begin(), order.end());
    const size_t depth = network.layers.size();
    return {GetSource(network, depth, 0), GetSource(network, depth - 1, 0), order};
}

PacketFormat::PacketFormat(const TrainedModel& model, const Deployment& deployment)
    : m_model(model),
      m_deployment(deployment),
      m_layout(GetWireLayout(model.network, deployment))
{
    std::set<size_t> deepest;
    for (const NeuronGroup& group : deployment.groups)
    {
        deepest.insert(group.parsers.begin(), group.parsers.end());
    }
    m_states = GetParserStates(model.program, {deepest.begin(), deepest.end()});
}

Bytes
PacketFormat::MakeInnerFrame(size_t sample) const
{
    const auto fail = [&](const std::string& why) {
        throw InputError(m_model.samples.source, m_model.samples.lines[sample], why);
    };
    PathSearch search{m_states};
    for (size_t i = 0; i < m_model.network.features.size(); ++i)
    {
        const FieldRef& feature = m_model.network.features[i];
        const uint64_t value = m_model.fields[sample][i];
        if (search.values.emplace(std::pair(feature.header, feature.field), value).first->second !=
            value)
        {
            fail(Concat("two features are the field ",
                        feature.header,
                        ".",
                        feature.field,
                        ", but their values differ"));
        }
        search.needed.insert(feature.header);
    }
    if (!search.Visit(m_states.empty() ? ParserState::ACCEPT : 0))
    {
        fail("the program's parsers accept no frame that holds these features");
    }
    Bytes frame;
    size_t bits = 0;
    for (const std::string& header : search.headers)
    {
        for (const Member& field :
             header.empty() ? std::vector<Member>() : GetHeaderFields(m_model.program, header))
        {
            const uint64_t value = search.values[{header, field.name}];
            bits += field.type.width;
            frame.resize((bits + 7) / 8);
            for (size_t bit = 0; bit < std::min(field.type.width, 64U); ++bit)
            {
                const size_t place = bits - 1 - bit;
                frame[place / 8] |= (value >> bit & 1) << (7 - place % 8);
            }
        }
    }
    return frame;
}

std::vector<Bytes>
PacketFormat::Pack(size_t sample, uint32_t number) const
{
    const bool tour = m_deployment.sums == SumsIn::PACKET;
    const size_t features = m_model.quantised.defaultHeader ? m_layout.featureOrder.size() : 0;
    const size_t perPacket = tour ? features : std::min(features, FEATURES_PER_PACKET);
    const Bytes inner = MakeInnerFrame(sample);
    const uint64_t address = m_deployment.topology.GetNode(m_deployment.host).mac;
    std::vector<Bytes> frames;
    for (size_t part = 0; part == 0 || part * perPacket < features; ++part)
    {
        // No switch rewrites the addresses, and the outputs are for the sender.
        Bytes& frame = frames.emplace_back(HEADER_BYTES + 2 * perPacket);
        StoreBe48(frame.data(), address);
        StoreBe48(frame.data() + 6, address);
        StoreBe16(frame.data() + TYPE_OFFSET, ETHER_TYPE);
        StoreBe32(frame.data() + SAMPLE_OFFSET, number);
        StoreBe16(frame.data() + SOURCE_OFFSET, m_layout.sampleSource + part);
        for (size_t i = 0; i < perPacket && part * perPacket + i < features; ++i)
        {
            StoreBe16(frame.data() + HEADER_BYTES + 2 * i,
                      m_model.fields[sample][m_layout.featureOrder[part * perPacket + i]]);
        }
        frame.insert(frame.end(), inner.begin(), inner.end());
    }
    return frames;
}

std::optional<Answer>
PacketFormat::Unpack(const uint8_t* frame, size_t size) const
{
    if (size < HEADER_BYTES || LoadBe16(frame + TYPE_OFFSET) != ETHER_TYPE)
    {
        return std::nullopt;
    }
    const size_t outputs = m_model.network.layers.back().size;
    const size_t source = LoadBe16(frame + SOURCE_OFFSET);
    Answer answer{LoadBe32(frame + SAMPLE_OFFSET), 0, {}};
    if (m_deployment.sums == SumsIn::REGISTERS)
    {
        answer.first = source - m_layout.outputSource;
        answer.values = {LoadBe16(frame + VALUE_OFFSET)};
        return answer.first < outputs ? std::optional(answer) : std::nullopt;
    }
    if (source != m_layout.outputSource || size < HEADER_BYTES + 2 * outputs)
    {
        return std::nullopt;
    }
    for (size_t i = 0; i < outputs; ++i)
    {
        answer.values.push_back(LoadBe16(frame + HEADER_BYTES + 2 * i));
    }
    return answer;
}

} // namespace ns3::innet::nesoi
