// SPDX-License-Identifier: GPL-2.0-only
// The figures here are those of NVIDIA's NCCL 2.27.7: graph/tuning.cc, enqueue.cc and init.cc.
// They choose a way and a chunk size. No simulated time comes from them.

#include "nccl-choice.h"

#include "ns3/innet-integer.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{
namespace
{

constexpr uint64_t KIB = 1024;

/// Microseconds, by protocol.
struct Latencies
{
    std::array<double, NCCL_PROTOCOLS> base;
    std::array<double, NCCL_PROTOCOLS> nvlink;
    std::array<double, NCCL_PROTOCOLS> network;
};

constexpr Latencies RING_LATENCIES{{6.6, 14, 8.4}, {0.6, 1.9, 3.4}, {2.7, 4, 14}};
constexpr Latencies TREE_LATENCIES{{6.8, 14, 8.4}, {0.6, 1.25, 4}, {5, 8.5, 14}};

/// Tenths of its bandwidth that a tree is expected to reach, at each power of two from 64 bytes.
constexpr std::array<std::array<uint8_t, 23>, NCCL_PROTOCOLS> TREE_TENTHS{
    {{10, 10, 10, 10, 9, 8, 7, 7, 7, 7, 6, 5, 4, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10},
     {10, 10, 10, 10, 10, 9, 8, 8, 8, 7, 6, 6, 6, 6, 6, 6, 8, 9, 9, 9, 9, 10, 10},
     {9, 9, 9, 9, 9, 9, 9, 8, 7, 6, 6, 5, 5, 5, 5, 6, 7, 8, 7, 7, 8, 9, 9}}};

/// NCCL's guesses, in microseconds, for one operation.
class Guesser
{
  public:
    Guesser(const Collective& collective, const NcclLayout& layout, const NcclBeliefs& beliefs)
        : m_kind(collective.kind),
          m_bytes(static_cast<double>(collective.bytes)),
          m_layout(layout),
          m_beliefs(beliefs),
          m_nodes(static_cast<double>(layout.nodes.size())),
          m_local(layout.members / m_nodes),
          m_depth(std::floor(std::log2(m_nodes))),
          m_column(std::min<size_t>(layout.nodes.size(), 3) - 1),
          m_nics(0.96 * layout.nicRate * layout.nics),
          // Of a node's hops, one is over the network.
          m_nvlink(m_nodes == 1 ? beliefs.nvlink
                                : beliefs.nvlink * m_local / std::max(m_local - 1, 0.1))
    {
    }

    double GuessRing(NcclProtocol protocol) const
    {
        const auto p = static_cast<size_t>(protocol);
        const bool simple = protocol == NcclProtocol::SIMPLE;
        double bus = m_nodes == 1 ? m_nvlink : std::min(m_nics, m_nvlink);
        if (protocol == NcclProtocol::LL)
        {
            bus = std::min(bus / 2, m_beliefs.ll[m_column]);
        }
        else if (protocol == NcclProtocol::LL128)
        {
            bus = std::min(0.92 * bus, m_layout.searchChannels * m_beliefs.ringLl128[m_column]);
        }
        const double members = m_layout.members;
        double latency = RING_LATENCIES.base[p];
        if (m_kind == CollectiveKind::BROADCAST || m_kind == CollectiveKind::REDUCE)
        {
            const Latencies& hops = simple ? TREE_LATENCIES : RING_LATENCIES;
            latency += m_nodes == 1 || m_layout.nics == 1
                           ? (m_nodes == 1 ? RING_LATENCIES.nvlink : RING_LATENCIES.network)[p]
                           : members * hops.network[p];
            return latency + m_bytes / (1000 * bus);
        }
        const double rounds = m_kind == CollectiveKind::ALL_REDUCE ? 2 : 1;
        const double post = m_nodes == 1 ? 0 : m_beliefs.postMicros * (simple ? 3 : 1);
        const double network = (m_local == 1 ? TREE_LATENCIES : RING_LATENCIES).network[p];
        latency += rounds * ((members - m_nodes) * std::max(RING_LATENCIES.nvlink[p], post) +
                             (m_nodes - 1) * network);
        if (simple && m_nodes > 1 && rounds == 2 &&
            m_bytes >= 64 * members * 2 * m_layout.searchChannels)
        {
            latency *= 1.4;
        }
        return latency + m_bytes * rounds * (members - 1) / members / (1000 * bus);
    }

    double GuessTree(NcclProtocol protocol) const
    {
        const auto p = static_cast<size_t>(protocol);
        const double channels = m_layout.searchChannels;
        // Between two nodes, the buffer crosses only once each way.
        double bus = std::min(m_nvlink, m_nodes == 1 ? m_nvlink : m_nics * (m_nodes == 2 ? 2 : 1));
        bus = std::min(0.92 * bus, channels * m_beliefs.treeSimple[m_column]);
        if (protocol == NcclProtocol::LL)
        {
            bus = std::min(bus / 3.8, m_beliefs.ll[m_column]);
        }
        else if (protocol == NcclProtocol::LL128)
        {
            bus = std::min(bus * (m_nodes == 1 ? 7.0 / 9 : 120.0 / 128),
                           channels * m_beliefs.treeLl128[m_column]);
        }
        const auto size = static_cast<size_t>(std::log2(std::max(m_bytes / 64, 1.0)));
        bus *= size < TREE_TENTHS[p].size() ? TREE_TENTHS[p][size] / 10.0 : 1;
        return TREE_LATENCIES.base[p] + 2 * (m_local - 1) * TREE_LATENCIES.nvlink[p] +
               2 * m_depth * TREE_LATENCIES.network[p] + 2 * m_bytes / (1000 * bus);
    }

    double GuessNvls() const
    {
        const double heads = m_layout.CountNvlsHeads();
        double bus = heads * std::min(60.0, m_beliefs.nvlink / (heads + 1));
        if (m_nodes > 1)
        {
            bus = std::min(bus, m_nodes == 2 ? m_nics : m_nics / 2);
        }
        return 25 + 2 * m_depth * 14 + m_bytes / (1000 * bus * 5 / 6);
    }

  private:
    CollectiveKind m_kind;        ///< Of the operation.
    double m_bytes;               ///< Its full buffer.
    const NcclLayout& m_layout;   ///< Of its group.
    const NcclBeliefs& m_beliefs; ///< About its hosts.
    double m_nodes;               ///< How many.
    double m_local;               ///< Members in each.
    double m_depth;               ///< Of a tree over them.
    size_t m_column;              ///< In NcclBeliefs::ByNodes.
    double m_nics;                ///< GB/s of a node's NICs together.
    double m_nvlink;              ///< GB/s that a ring's hops within a node allow.
};

uint32_t
RoundUpToPowerOfTwo(uint32_t value)
{
    uint32_t power = 1;
    while (power < value)
    {
        power *= 2;
    }
    return power;
}

NcclChoice
ChoosePeers(const Collective& collective, const NcclLayout& layout, uint32_t channels)
{
    const bool send = collective.kind == CollectiveKind::SEND;
    const uint64_t bytes = collective.bytes / (send ? 1 : layout.members);
    const uint32_t all = RoundUpToPowerOfTwo(channels);
    const bool local = layout.nodes.size() == 1;
    const uint32_t most =
        local ? all / (send ? 1 : RoundUpToPowerOfTwo(layout.members))
              : std::max(layout.members <= 2 * all ? 2U : 1U,
                         layout.ports * static_cast<uint32_t>(layout.nicRate / layout.ports / 50));
    const uint64_t parts = std::min<uint64_t>(most, DivideUp(bytes, 64 * KIB));
    return {NcclPattern::PEERS,
            bytes <= 16 * KIB ? NcclProtocol::LL : NcclProtocol::SIMPLE,
            std::max<uint32_t>(1, static_cast<uint32_t>(parts))};
}

/// @return The payload of a full chunk.
uint64_t
ChooseChunk(const Collective& collective, const NcclLayout& layout, const NcclChoice& choice)
{
    const auto nodes = static_cast<double>(layout.nodes.size());
    const auto share = static_cast<double>(collective.bytes) / choice.channels;
    uint64_t chunk = std::array<uint64_t, NCCL_PROTOCOLS>{32 * KIB, 576'000, 512 * KIB}.at(
        static_cast<size_t>(choice.protocol));
    const auto halve = [&](double fewestChunks, uint64_t least) {
        while (share < fewestChunks * static_cast<double>(chunk) && chunk > least)
        {
            chunk /= 2;
        }
    };
    if (choice.pattern == NcclPattern::NVLS)
    {
        const double heads = layout.CountNvlsHeads();
        chunk = (nodes >= 4 ? 64 : 128) * KIB;
        halve(heads * (nodes == 1 ? 64 : 4), 64 * KIB);
        halve(heads * (nodes == 1 ? 8 : 1), 32 * KIB);
    }
    else if (choice.pattern == NcclPattern::PEERS && choice.protocol == NcclProtocol::SIMPLE)
    {
        chunk = nodes == 1 ? chunk : 128 * KIB;
        halve(collective.kind == CollectiveKind::SEND ? 8 : 8.0 * layout.members, 64 * KIB);
    }
    else if (choice.pattern == NcclPattern::TREE && choice.protocol == NcclProtocol::LL128)
    {
        const double local = layout.members / nodes;
        const double steps = 1 + std::floor(std::log2(nodes)) + 0.1 * local;
        halve(steps * 64 / local, 128 * KIB);
        halve(steps * 16 / local, 32 * KIB);
    }
    return chunk / 8 * 8;
}

} // namespace

std::string
RefuseNvls(const GpuHostProfile& host, const NcclLayout& layout)
{
    if (!host.nvSwitchReduces)
    {
        return "this host's NVSwitches do not add";
    }
    return layout.fewestMembers > 2 ? "" : "it needs three GPUs or more in every node";
}

NcclChoice
ChooseNccl(const Collective& collective,
           const NcclLayout& layout,
           const NcclBeliefs& beliefs,
           const NcclSettings& settings)
{
    const uint32_t channels = settings.channels.value_or(2 * layout.searchChannels);
    if (collective.kind == CollectiveKind::ALL_TO_ALL || collective.kind == CollectiveKind::SEND)
    {
        return ChoosePeers(collective, layout, channels);
    }
    const Guesser guesser(collective, layout, beliefs);
    const auto allows = [&](NcclPattern pattern) {
        return collective.kind == CollectiveKind::ALL_REDUCE
                   ? settings.pattern.value_or(pattern) == pattern
                   : pattern == NcclPattern::RING;
    };
    NcclChoice best{NcclPattern::NVLS,
                    NcclProtocol::SIMPLE,
                    settings.channels.value_or(NVLS_CHANNELS)};
    const bool nvls = settings.nvls && allows(NcclPattern::NVLS) &&
                      settings.protocol.value_or(best.protocol) == best.protocol;
    double least = nvls ? guesser.GuessNvls() : FluidLinks::UNLIMITED;
    for (const NcclProtocol protocol :
         {NcclProtocol::LL, NcclProtocol::LL128, NcclProtocol::SIMPLE})
    {
        for (const NcclPattern pattern : {NcclPattern::TREE, NcclPattern::RING})
        {
            const bool ring = pattern == NcclPattern::RING;
            const double guess = ring ? guesser.GuessRing(protocol) : guesser.GuessTree(protocol);
            if (allows(pattern) && settings.protocol.value_or(protocol) == protocol &&
                guess < least)
            {
                // A channel is used only if each of its threads gets enough to do.
                const uint64_t enough =
                    std::array<uint64_t, NCCL_PROTOCOLS>{uint64_t{4096} *
                                                             (ring ? layout.members : 1),
                                                         5120,
                                                         32 * KIB}
                        .at(static_cast<size_t>(protocol));
                const uint64_t used = std::clamp<uint64_t>(collective.bytes / enough, 1, channels);
                best = {pattern, protocol, static_cast<uint32_t>(used)};
                least = guess;
            }
        }
    }
    return best;
}

ChunkSizes
CutForNccl(const Collective& collective, const NcclLayout& layout, const NcclChoice& choice)
{
    const bool ring = choice.pattern == NcclPattern::RING;
    const bool chain =
        collective.kind == CollectiveKind::BROADCAST || collective.kind == CollectiveKind::REDUCE;
    uint64_t blocks = collective.IsSharded() || (ring && !chain) ? layout.members : 1;
    if (choice.pattern == NcclPattern::NVLS)
    {
        blocks = layout.CountNvlsHeads();
    }
    ChunkSizes sizes;
    sizes.bytes = collective.bytes;
    sizes.block = collective.IsSharded() ? collective.bytes / blocks
                                         : DivideUp(collective.bytes, 4 * blocks) * 4;
    sizes.part = DivideUp(sizes.block, uint64_t{4} * choice.channels) * 4;
    sizes.chunk = ChooseChunk(collective, layout, choice);
    if (ring && !chain)
    {
        // Simple's chunk is four slots, in two slices. LL128 has no slices, but a receiver starts
        // on the lines that a NIC has brought, which two slices stand for.
        sizes.chunk *= choice.protocol == NcclProtocol::SIMPLE ? 4 : 1;
        sizes.slices = choice.protocol == NcclProtocol::LL ? 1 : 2;
        sizes.repeats = layout.members - 2;
    }
    return sizes;
}

} // namespace ns3::innet
