// SPDX-License-Identifier: GPL-2.0-only

#include "nccl-builder.h"

#include <algorithm>

namespace ns3::innet
{

NcclBuilder::NcclBuilder(const NcclRecipe& recipe)
    : m_recipe(recipe),
      m_protocol(recipe.costs.Get(recipe.choice.protocol)),
      m_nvls(recipe.choice.pattern == NcclPattern::NVLS),
      // NVLS and sends have warps to spare, which copy while others wait.
      m_fences(recipe.choice.protocol != NcclProtocol::LL && !m_nvls &&
               recipe.choice.pattern != NcclPattern::PEERS),
      m_nodes(recipe.layout.members)
{
    const NcclCosts& costs = recipe.costs;
    const bool peers = recipe.choice.pattern == NcclPattern::PEERS;
    program.members = recipe.layout.members;
    program.timing = recipe.timing;
    program.streams = recipe.choice.protocol != NcclProtocol::SIMPLE;
    program.burstSeconds = 4 * recipe.timing.mtu / (1e9 * recipe.layout.nicRate);
    program.launchSeconds = m_nvls ? costs.nvlsLaunch : costs.launch;
    program.launchSeconds += peers ? costs.peerLaunch * (program.members - 1) : 0;
    program.fabricFactor = GetFlagFactor(recipe.choice.protocol) / costs.nicEfficiency /
                           (peers ? costs.peerEfficiency : 1);

    // The sets: each member alone, and then each node.
    for (uint32_t position = 0; position < program.members; ++position)
    {
        program.sets.push_back({position});
    }
    for (uint32_t node = 0; node < recipe.layout.nodes.size(); ++node)
    {
        for (const uint32_t position : program.sets.emplace_back(recipe.layout.nodes[node].members))
        {
            m_nodes[position] = node;
        }
    }
}

uint32_t
NcclBuilder::Connect(uint32_t from, uint32_t to, uint32_t channel)
{
    const GpuCluster& cluster = m_recipe.cluster;
    ChunkConnection connection;
    connection.slots = slots;
    connection.seconds = program.streams ? m_recipe.costs.Get(NcclProtocol::LL).step
                         : m_fences      ? 0
                                         : m_protocol.step;
    connection.source = m_recipe.group.ranks[from];
    connection.destination = m_recipe.group.ranks[to];
    connection.channel = channel;
    if (m_nodes[from] == m_nodes[to])
    {
        connection.seconds +=
            from == to ? 0 : static_cast<double>(cluster.GetHost().nvlinkLatency) / SECOND;
        m_targets.push_back(connection.destination);
    }
    else
    {
        // PXN: the sender copies to the member beside the NIC of the receiver's rail.
        const uint32_t rail = cluster.ChooseNics(connection.source, connection.destination).source;
        const NcclLayout::Node& node = m_recipe.layout.nodes[m_nodes[from]];
        for (const uint32_t head : node.heads)
        {
            const Rank rank = m_recipe.group.ranks[node.members[head]];
            if (cluster.GetRailOf(rank) == rail && cluster.GetRailOf(connection.source) != rail)
            {
                connection.source = rank;
            }
        }
        const auto getNic = [&](Rank rank) {
            return cluster.GetNic(cluster.GetNodeOf(rank), cluster.GetRailOf(rank));
        };
        connection.seconds += m_protocol.network;
        connection.route = static_cast<uint32_t>(program.routes.size());
        program.routes.push_back(MakeFabricRoute(cluster,
                                                 program.timing,
                                                 getNic(connection.source),
                                                 getNic(connection.destination),
                                                 channel));
        m_targets.push_back(connection.source);
    }
    program.connections.push_back(connection);
    return static_cast<uint32_t>(program.connections.size() - 1);
}

uint32_t
NcclBuilder::FindCopy(uint32_t position, const Step& step)
{
    const Rank rank = m_recipe.group.ranks[position];
    const bool pulls = m_nvls && step.reads && !step.staged;
    const bool spreads = m_nvls && step.writes && !step.staged;
    const bool toNic = program.streams &&
                       std::any_of(step.sends.begin(), step.sends.end(), [&](uint32_t connection) {
                           return program.connections[connection].route != NO_INDEX;
                       });
    const auto buffers = static_cast<uint32_t>(step.receives.size() + step.sends.size()) +
                         (step.reads ? 1 : 0) + (step.writes ? 1 : 0);
    const bool tree = m_recipe.choice.pattern == NcclPattern::TREE;
    const bool splits = tree && step.reads != step.writes;
    const uint32_t further = tree && buffers > 3 ? buffers - 3 : 0;
    const uint32_t kind = (pulls ? 1 : 0) + (spreads ? 2 : 0) + (toNic ? 4 : 0) + (splits ? 8 : 0) +
                          (step.staged ? 16 : 0) + 32 * further;
    std::array<uint32_t, 5> key{rank, kind, NO_INDEX, NO_INDEX, NO_INDEX};
    for (size_t i = 0; i < step.sends.size(); ++i)
    {
        key.at(2 + i) = m_targets[step.sends[i]];
    }
    const auto [found, added] = m_copies.try_emplace(key, program.routes.size());
    if (!added)
    {
        return found->second;
    }

    const NcclPattern pattern = m_recipe.choice.pattern;
    const double weight = GetFlagFactor(m_recipe.choice.protocol) /
                          (m_nvls                          ? m_recipe.costs.nvlsEfficiency
                           : pattern == NcclPattern::PEERS ? m_recipe.costs.peerEfficiency
                                                           : 1);
    ChunkRoute& route = program.routes.emplace_back();
    const auto addUp = [&](Rank gpu) {
        AddLoad(route.loads, m_recipe.cluster.GetNvLinkUp(gpu), weight);
    };
    const auto addDown = [&](Rank gpu) {
        AddLoad(route.loads, m_recipe.cluster.GetNvLinkUp(gpu) + 1, weight);
    };
    for (const uint32_t connection : step.sends)
    {
        if (m_targets[connection] != rank)
        {
            addUp(rank);
            addDown(m_targets[connection]);
        }
    }
    // An NVSwitch fetches an addend from every GPU, and multicasts to every GPU: this one too.
    const std::vector<uint32_t>& members = m_recipe.layout.nodes[m_nodes[position]].members;
    if (pulls)
    {
        std::for_each(members.begin(), members.end(), [&](uint32_t member) {
            addUp(m_recipe.group.ranks[member]);
        });
        addDown(rank);
    }
    if (spreads)
    {
        addUp(rank);
        std::for_each(members.begin(), members.end(), [&](uint32_t member) {
            addDown(m_recipe.group.ranks[member]);
        });
    }
    // A tree splits a thread block between the way up and the way down, except at its root. A
    // step has three buffers along a chain, and is slower by each further one where it branches.
    route.limit = m_protocol.rate / (splits ? 2 : 1) * 3 / (3 + further);
    if (m_nvls)
    {
        // The threads that copy serve each head in turn.
        route.limit = step.staged ? m_recipe.costs.nvlsCopyRate / m_recipe.layout.CountNvlsHeads()
                                  : m_recipe.costs.nvlsSumRate;
    }
    if (toNic && m_recipe.choice.protocol == NcclProtocol::LL)
    {
        // The CPU must see LL's flags before it posts a slice, so those buffers lie in its memory.
        route.limit = std::min(route.limit, m_recipe.costs.llNetworkRate);
    }
    route.seconds = m_fences && (!program.streams || !step.sends.empty()) ? m_protocol.step : 0;
    if (toNic && m_fences && m_recipe.costs.ll128SystemFence)
    {
        route.seconds += m_recipe.costs.Get(NcclProtocol::SIMPLE).step;
    }
    return found->second;
}

void
NcclBuilder::AddNvlsCopies(ChunkLane lane, Step& up, Step& down)
{
    if (!m_nvls)
    {
        return;
    }
    const uint32_t in = up.receives.emplace_back(Connect(lane.position, lane.position, 0));
    const uint32_t out = down.sends.emplace_back(Connect(lane.position, lane.position, 0));
    AddLane(lane, {{{}, {in}, true, false, up.block, false, true}});
    AddLane(lane, {{{out}, {}, false, true, down.block, false, true}});
}

void
NcclBuilder::AddLane(ChunkLane lane, const std::vector<Step>& steps)
{
    const auto index = static_cast<uint32_t>(program.lanes.size());
    const uint32_t set = m_nvls ? program.members + m_nodes[lane.position] : lane.position;
    lane.firstPhase = static_cast<uint32_t>(program.phases.size());
    lane.phases = static_cast<uint32_t>(steps.size());
    program.lanes.push_back(lane);
    for (const Step& step : steps)
    {
        ChunkPhase phase;
        for (size_t i = 0; i < step.receives.size(); ++i)
        {
            phase.receives.at(i) = step.receives[i];
            program.connections[step.receives[i]].to = index;
        }
        for (size_t i = 0; i < step.sends.size(); ++i)
        {
            phase.sends.at(i) = step.sends[i];
            program.connections[step.sends[i]].from = index;
        }
        // With NVLS, only the copies touch the members' own buffers.
        phase.reads = step.reads && step.staged == m_nvls ? set : NO_INDEX;
        phase.writes = step.writes && step.staged == m_nvls ? set : NO_INDEX;
        phase.block = step.block;
        phase.route = FindCopy(lane.position, step);
        phase.repeated = step.repeated;
        program.phases.push_back(phase);
    }
}

} // namespace ns3::innet
