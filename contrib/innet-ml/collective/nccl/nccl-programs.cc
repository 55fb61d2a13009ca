// SPDX-License-Identifier: GPL-2.0-only

#include "nccl-programs.h"

#include "nccl-builder.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{
namespace
{

using Step = NcclBuilder::Step;

/// @return The positions round a channel's ring: through each node's GPUs, and on to the next.
std::vector<uint32_t>
MakeRing(const NcclLayout& layout, uint32_t channel)
{
    std::vector<uint32_t> ring;
    for (uint32_t node = 0; node < layout.nodes.size(); ++node)
    {
        const std::vector<uint32_t> chain = layout.GetChain(node, channel);
        ring.insert(ring.end(), chain.begin(), chain.end());
    }
    return ring;
}

/// @return The steps at @p place of a ring of @p size, between connections @p in and @p out.
std::vector<Step>
ListRingSteps(CollectiveKind kind, uint32_t place, uint32_t size, uint32_t in, uint32_t out)
{
    const auto back = [&](uint32_t places) { return (place + 2 * size - places) % size; };
    if (kind == CollectiveKind::ALL_GATHER)
    {
        return {{{}, {out}, true, true, place},
                {{in}, {out}, false, true, back(1), true},
                {{in}, {}, false, true, back(size - 1)}};
    }
    // A block sets out from the place after its owner's, and is whole when it gets there.
    std::vector<Step> steps{{{}, {out}, true, false, back(1)},
                            {{in}, {out}, true, false, back(2), true},
                            {{in}, {}, true, true, place}};
    if (kind == CollectiveKind::ALL_REDUCE)
    {
        steps.back().sends = {out};
        steps.push_back({{in}, {out}, false, true, back(1), true});
        steps.push_back({{in}, {}, false, true, back(size - 1)});
    }
    return steps;
}

void
AddRings(const NcclRecipe& recipe, NcclBuilder& builder)
{
    const uint32_t size = recipe.layout.members;
    builder.slots = std::array<uint32_t, NCCL_PROTOCOLS>{8, 16, 4}.at(
        static_cast<size_t>(recipe.choice.protocol));
    for (uint32_t channel = 0; channel < recipe.choice.channels; ++channel)
    {
        const std::vector<uint32_t> ring = MakeRing(recipe.layout, channel);
        std::vector<uint32_t> outs(size);
        for (uint32_t place = 0; place < size; ++place)
        {
            outs[place] = builder.Connect(ring[place],
                                          ring[(place + 1) % size],
                                          channel / recipe.layout.nics);
        }
        for (uint32_t place = 0; place < size; ++place)
        {
            builder.AddLane({ring[place], channel, channel, channel},
                            ListRingSteps(recipe.kind,
                                          place,
                                          size,
                                          outs[(place + size - 1) % size],
                                          outs[place]));
        }
        builder.program.orders.push_back(ring);
    }
    const auto local = static_cast<uint32_t>(recipe.layout.nodes.front().members.size());
    builder.program.overlapsLoops = true;
    builder.program.settlingLoops = std::max(1U, 16 / size);
    builder.program.settlingRepeats = local * std::max(2U, 24 / local);
}

/// A broadcast follows each ring from the root, and a reduction follows it to the root.
void
AddChains(const NcclRecipe& recipe, NcclBuilder& builder)
{
    const bool reduces = recipe.kind == CollectiveKind::REDUCE;
    for (uint32_t channel = 0; channel < recipe.choice.channels; ++channel)
    {
        std::vector<uint32_t> chain = MakeRing(recipe.layout, channel);
        const auto root = std::find(chain.begin(), chain.end(), recipe.root);
        std::rotate(chain.begin(), root + (reduces ? 1 : 0), chain.end());
        std::vector<uint32_t> in;
        for (size_t place = 0; place < chain.size(); ++place)
        {
            std::vector<uint32_t> out;
            if (place + 1 < chain.size())
            {
                out = {
                    builder.Connect(chain[place], chain[place + 1], channel / recipe.layout.nics)};
            }
            const bool writes = reduces ? out.empty() : place > 0;
            builder.AddLane({chain[place], channel, channel},
                            {{in, out, reduces || place == 0, writes}});
            in = out;
        }
    }
    builder.program.settlingLoops = 48;
    builder.program.settlesSlowly = recipe.layout.members > 48;
}

/// A member's place in a tree.
struct Vertex
{
    uint32_t position;
    uint32_t parent; ///< Its index among the vertices, or NO_INDEX.
};

/// Sums go up the tree in one lane of each member, and the result comes down in another.
void
AddTree(NcclBuilder& builder,
        const std::vector<Vertex>& vertices,
        ChunkLane lane,
        uint32_t block,
        uint32_t channel)
{
    builder.program.branches = true;
    std::vector<Step> ups(vertices.size(), {{}, {}, true, false, block});
    std::vector<Step> downs(vertices.size(), {{}, {}, false, true, block});
    for (size_t index = 0; index < vertices.size(); ++index)
    {
        const auto [position, parent] = vertices[index];
        if (parent != NO_INDEX)
        {
            ups[index].sends = {builder.Connect(position, vertices[parent].position, channel)};
            ups[parent].receives.push_back(ups[index].sends.front());
            downs[index].receives = {builder.Connect(vertices[parent].position, position, channel)};
            downs[parent].sends.push_back(downs[index].receives.front());
        }
    }
    for (size_t index = 0; index < vertices.size(); ++index)
    {
        lane.position = vertices[index].position;
        builder.AddNvlsCopies(lane, ups[index], downs[index]);
        if (vertices[index].parent == NO_INDEX)
        {
            builder.AddLane(lane, {{ups[index].receives, downs[index].sends, true, true, block}});
            continue;
        }
        builder.AddLane(lane, {ups[index]});
        builder.AddLane(lane, {downs[index]});
    }
}

/// @return The loops after which the way up and the way down have long been busy together.
uint32_t
CountSettlingLoops(const NcclLayout& layout, size_t chain)
{
    const auto depth = static_cast<uint32_t>(std::ceil(std::log2(layout.nodes.size())));
    return 16 + 2 * static_cast<uint32_t>(chain) + 16 * (depth - std::min(depth, 1U));
}

void
AddTrees(const NcclRecipe& recipe, NcclBuilder& builder)
{
    const NcclLayout& layout = recipe.layout;
    const auto nodes = static_cast<uint32_t>(layout.nodes.size());
    for (uint32_t channel = 0; channel < recipe.choice.channels; ++channel)
    {
        // Each node's head comes first, at the node's own index. The other GPUs hang below it.
        const bool second = channel / layout.searchChannels % 2 == 1;
        std::vector<Vertex> vertices(nodes);
        for (uint32_t node = 0; node < nodes; ++node)
        {
            const std::vector<uint32_t> chain = layout.GetChain(node, channel);
            vertices[node] = {chain[0], GetTreeParent(nodes, node, second).value_or(NO_INDEX)};
            for (size_t place = 1; place < chain.size(); ++place)
            {
                const auto last = static_cast<uint32_t>(vertices.size() - 1);
                vertices.push_back({chain[place], place == 1 ? node : last});
            }
        }
        AddTree(builder, vertices, {0, channel, channel}, 0, channel / layout.nics);
    }
    builder.program.settlingLoops = CountSettlingLoops(layout, layout.nodes.front().members.size());
}

/// Each head takes a block for its whole node: alone, or with that rail's heads in other nodes.
void
AddNvls(const NcclRecipe& recipe, NcclBuilder& builder)
{
    const NcclLayout& layout = recipe.layout;
    const auto nodes = static_cast<uint32_t>(layout.nodes.size());
    const uint32_t heads = layout.CountNvlsHeads();
    for (uint32_t channel = 0; channel < recipe.choice.channels; ++channel)
    {
        for (uint32_t head = 0; head < heads; ++head)
        {
            const bool second = 2 * channel >= recipe.choice.channels;
            std::vector<Vertex> vertices(nodes);
            for (uint32_t node = 0; node < nodes; ++node)
            {
                vertices[node] = {layout.GetChain(node, head).front(),
                                  GetTreeParent(nodes, node, second).value_or(NO_INDEX)};
            }
            AddTree(builder, vertices, {0, channel, channel * heads + head}, head, channel);
        }
    }
    builder.program.settlingLoops = CountSettlingLoops(layout, 0);
}

/// A lane at each end for every pair, all at once.
void
AddPeers(const NcclRecipe& recipe, NcclBuilder& builder)
{
    constexpr uint32_t MOST_MEMBERS = 2048;
    const uint32_t size = recipe.layout.members;
    if (size > MOST_MEMBERS)
    {
        throw InputError(Concat("an all-to-all has at most ", MOST_MEMBERS, " ranks, not ", size));
    }
    const bool send = recipe.kind == CollectiveKind::SEND;
    const uint32_t parts = recipe.choice.channels;
    builder.program.settlingLoops = size > 64 ? builder.slots : 2 * builder.slots;
    for (uint32_t from = 0; from < size; ++from)
    {
        const uint32_t first = recipe.cluster.GetPlaceOf(recipe.group.ranks[from]) * parts;
        for (uint32_t to = 0; to < size; ++to)
        {
            for (uint32_t part = 0; part < parts && (!send || (from == recipe.root && to != from));
                 ++part)
            {
                const uint32_t connection = builder.Connect(from, to, first + part);
                builder.AddLane({from, part, from},
                                {{{}, {connection}, true, false, send ? 0 : to}});
                builder.AddLane({to, part, from},
                                {{{connection}, {}, false, true, send ? 0 : from}});
            }
        }
    }
}

} // namespace

ChunkProgram
MakeNcclProgram(const NcclRecipe& recipe)
{
    NcclBuilder builder(recipe);
    switch (recipe.choice.pattern)
    {
    case NcclPattern::RING:
        recipe.kind == CollectiveKind::BROADCAST || recipe.kind == CollectiveKind::REDUCE
            ? AddChains(recipe, builder)
            : AddRings(recipe, builder);
        break;
    case NcclPattern::TREE:
        AddTrees(recipe, builder);
        break;
    case NcclPattern::NVLS:
        AddNvls(recipe, builder);
        break;
    case NcclPattern::PEERS:
        AddPeers(recipe, builder);
        break;
    }
    return std::move(builder.program);
}

} // namespace ns3::innet
