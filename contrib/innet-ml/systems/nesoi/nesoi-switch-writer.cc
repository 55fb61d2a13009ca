// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-switch-writer.h"

#include "ns3/innet-text.h"
#include "ns3/nesoi-program.h"

#include <algorithm>
#include <set>

namespace ns3::innet::nesoi
{

using namespace pisa;

namespace
{

/// @return a name for the header at @p path that is unlike our own and those in @p taken
std::string
NameFrameHeader(std::string path, std::set<std::string>& taken)
{
    std::replace(path.begin(), path.end(), '.', '_');
    const bool likeOurs = path == "carrier" || path == "meta" || path == "standard_metadata" ||
                          StartsWith(path, "nesoi");
    std::string name = likeOurs ? "frame_" + path : path;
    while (!taken.insert(name).second)
    {
        name += "_";
    }
    return name;
}

} // namespace

void
Append(Block& block, Block more)
{
    block.insert(block.end(),
                 std::make_move_iterator(more.begin()),
                 std::make_move_iterator(more.end()));
}

SwitchWriter::SwitchWriter(const TrainedModel& trained, const Deployment& whole, const Site& here)
    : model(trained),
      deployment(whole),
      site(here),
      builder(here.name)
{
    const HeaderRef carrier =
        builder.AddHeader("carrier", {{"dst", 48}, {"src", 48}, {"ether_type", 16}});
    header = builder.AddHeader("nesoi", {{"sample", 32}, {"source", 16}, {"value", 16}});
    builder.AddState("start")
        .Extract(carrier)
        .Select({carrier["ether_type"]})
        .When({ETHER_TYPE}, "parse_nesoi")
        .Otherwise("accept");
    headerState = builder.AddState("parse_nesoi").Extract(header);
}

std::string
SwitchWriter::AddFrameParser()
{
    std::vector<size_t> deepest;
    for (const size_t index : site.groups)
    {
        const std::vector<size_t>& parsers = deployment.groups[index].parsers;
        deepest.insert(deepest.end(), parsers.begin(), parsers.end());
    }
    const std::vector<nesoi::ParserState> states = GetParserStates(model.program, deepest);
    const auto nameOf = [&](int target) -> std::string {
        if (target == nesoi::ParserState::DENY && !denied)
        {
            denied = builder.AddMetadata("denied", 8);
            builder.AddState("deny").Do({Assign(*denied, 1)});
        }
        if (target < 0)
        {
            return target == nesoi::ParserState::DENY ? "deny" : "accept";
        }
        return Concat("frame", target, "_", states[target].name);
    };
    std::set<std::string> taken;
    for (size_t i = 0; i < states.size(); ++i)
    {
        const nesoi::ParserState& source = states[i];
        const StateRef state = builder.AddState(nameOf(static_cast<int>(i)));
        std::vector<Parameter> fields;
        for (const Member& field : source.extract.empty()
                                       ? std::vector<Member>()
                                       : GetHeaderFields(model.program, source.extract))
        {
            fields.push_back({field.name, field.type.width});
        }
        if (!fields.empty())
        {
            if (frameHeaders.count(source.extract) == 0)
            {
                frameHeaders[source.extract] =
                    builder.AddHeader(NameFrameHeader(source.extract, taken), fields);
            }
            state.Extract(frameHeaders[source.extract]);
        }
        if (source.key)
        {
            state.Select({frameHeaders.at(source.key->header)[source.key->field]});
        }
        for (const auto& [value, target] : source.cases)
        {
            state.When({value}, nameOf(target));
        }
        state.Otherwise(nameOf(source.otherwise));
    }
    return nameOf(states.empty() ? nesoi::ParserState::ACCEPT : 0);
}

Expr
SwitchWriter::GetFeature(size_t index) const
{
    const FieldRef& field = model.network.features[index];
    return frameHeaders.at(field.header)[field.field];
}

Block
SwitchWriter::IfParsed(const NeuronGroup& group, Block body, const Block& otherwise) const
{
    std::set<std::string> needed;
    for (size_t i = 0;
         group.layer == 0 && !model.quantised.defaultHeader && i < group.neurons.size();
         ++i)
    {
        needed.insert(model.network.features[group.neurons[i]].header);
    }
    for (const std::string& path : needed)
    {
        body = {If(frameHeaders.at(path).IsValid(), std::move(body), otherwise)};
    }
    return denied && !group.parsers.empty() ? Block{If(*denied == 0, std::move(body), otherwise)}
                                            : body;
}

Block
SwitchWriter::Strip(const NeuronGroup& group) const
{
    Block block;
    for (const std::string& path : group.stripped)
    {
        if (frameHeaders.count(path) != 0)
        {
            block.push_back(SetInvalid(frameHeaders.at(path)));
        }
    }
    return block;
}

SwitchDesign
SwitchWriter::Finish()
{
    const bool loops = std::any_of(site.groups.begin(), site.groups.end(), [&](size_t index) {
        const NeuronGroup& group = deployment.groups[index];
        return group.ports.back() == LOOP_PORT &&
               deployment.topology.GetNode(site.node).FindPort(LOOP_PORT) == nullptr;
    });
    if (loops)
    {
        entries.loopbackPorts.push_back(LOOP_PORT);
    }
    return {site.name,
            std::make_shared<Program>(builder.Build()),
            std::move(entries),
            1,
            site.kind.target->name};
}

SwitchDesign
Lower(const TrainedModel& model, const Deployment& deployment, const Site& site)
{
    SwitchWriter writer(model, deployment, site);
    if (deployment.sums == SumsIn::REGISTERS)
    {
        WriteRegisterForm(writer);
    }
    else
    {
        WritePacketForm(writer);
    }
    return writer.Finish();
}

} // namespace ns3::innet::nesoi
