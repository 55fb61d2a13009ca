// SPDX-License-Identifier: GPL-2.0-only
// An agent in design.json and policy.json; see qtaccel-agent.h.

#include "qtaccel-agent.h"

#include "ns3/rl-policy-file.h"

namespace ns3::innet
{

namespace
{

Document
DescribeKeySource(KeySource key)
{
    return Document::Map({{"kind", static_cast<unsigned>(key.kind)}, {"body", key.body}});
}

KeySource
ReadKeySource(const Document& map)
{
    return {static_cast<KeySource::Kind>(map.At("kind").AsUnsigned(KeySource::VALUE)),
            static_cast<int32_t>(map.At("body").AsInteger(INT32_MIN, INT32_MAX))};
}

} // namespace

Document
QtaccelAgentSettings::DescribeTableShape() const
{
    EnvironmentSpace task = space;
    std::vector<uint32_t> taskBins = bins;
    if (stateKey.kind == KeySource::FIELD && stateKey.body + size_t{1} == bins.size() &&
        bins.back() == 1)
    {
        task.mins.pop_back();
        task.maxes.pop_back();
        taskBins.pop_back();
    }
    Document shape = DescribeShape(task, learning.format);
    shape.Set("bins", Document::ListOf(taskBins));
    return shape;
}

Document
DescribeQtaccelAgent(const QtaccelAgent& agent, const FpgaProfile& profile)
{
    const QtaccelAgentSettings& settings = agent.GetSettings();
    return Document::Map({{"settings", DescribeQtaccelSettings(settings.learning)},
                          {"mins", Document::ListOf(settings.space.mins)},
                          {"maxes", Document::ListOf(settings.space.maxes)},
                          {"bins", Document::ListOf(settings.bins)},
                          {"actions", settings.space.actions},
                          {"packet_bits", settings.packetFormat.bits},
                          {"packet_fraction_bits", settings.packetFormat.fractionBits},
                          {"state_key", DescribeKeySource(settings.stateKey)},
                          {"reward_key", DescribeKeySource(settings.rewardKey)},
                          {"traces", settings.traces},
                          {"rewards", settings.rewards},
                          {"explore_actions", settings.exploreActions},
                          {"learn", agent.IsLearning()},
                          {"profile", profile.source},
                          {"policy", Document::ListOf(agent.GetPolicy())}});
}

QtaccelAgent
ReadQtaccelAgent(const Document& map)
{
    QtaccelAgentSettings settings;
    settings.learning = ReadQtaccelSettings(map.At("settings"));
    for (size_t dim = 0; dim < map.At("bins").GetItems().size(); ++dim)
    {
        settings.space.mins.push_back(map.At("mins").At(dim).AsReal());
        settings.space.maxes.push_back(map.At("maxes").At(dim).AsReal());
        settings.bins.push_back(map.At("bins").At(dim).AsUnsigned(UINT32_MAX));
    }
    settings.space.actions = map.At("actions").AsUnsigned(UINT32_MAX);
    FixedFormat& packet = settings.packetFormat;
    packet.bits = map.At("packet_bits").AsInteger(2, 32);
    packet.fractionBits = map.At("packet_fraction_bits").AsUnsigned(packet.bits - 1);
    settings.stateKey = ReadKeySource(map.At("state_key"));
    settings.rewardKey = ReadKeySource(map.At("reward_key"));
    settings.traces = map.At("traces").AsUnsigned(UINT32_MAX);
    settings.rewards = map.At("rewards").AsUnsigned(UINT32_MAX);
    settings.exploreActions = map.At("explore_actions").AsUnsigned(UINT32_MAX);
    QtaccelAgent agent(settings);
    agent.SetLearning(map.At("learn").AsBool());
    agent.SetPolicy(
        ReadPolicyValues(map.At("policy"), agent.GetPolicy().size(), settings.learning.format));
    return agent;
}

} // namespace ns3::innet
