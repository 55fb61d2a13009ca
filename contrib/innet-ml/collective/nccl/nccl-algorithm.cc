// SPDX-License-Identifier: GPL-2.0-only

#include "nccl-algorithm.h"

#include "nccl-programs.h"

#include "ns3/innet-text.h"

namespace ns3::innet
{

NcclAlgorithm::NcclAlgorithm(const GpuCluster& cluster, const NcclSettings& settings)
    : ChunkAlgorithm(cluster),
      m_settings(settings),
      m_costs(cluster.GetHost()),
      m_beliefs(cluster.GetHost())
{
}

NcclAlgorithm::Known&
NcclAlgorithm::Find(const RankGroup& group) const
{
    const auto found = m_known.find(group.ranks);
    return found != m_known.end()
               ? found->second
               : m_known.emplace(group.ranks, Known{{m_cluster, group}}).first->second;
}

NcclChoice
NcclAlgorithm::Choose(const Collective& collective, const NcclLayout& layout) const
{
    NcclSettings settings = m_settings;
    settings.nvls = settings.nvls && RefuseNvls(m_cluster.GetHost(), layout).empty();
    if (!settings.pattern && layout.nodes.size() > 2 && m_cluster.GetFabric().GetSwitches().empty())
    {
        settings.pattern = NcclPattern::RING; // A tree needs more than its neighbours.
    }
    return ChooseNccl(collective, layout, m_beliefs, settings);
}

std::string
NcclAlgorithm::Refuse(const Collective& collective, const RankGroup& group) const
{
    if (!m_settings.pattern)
    {
        return "";
    }
    if (m_settings.pattern == NcclPattern::RING)
    {
        return collective.kind == CollectiveKind::ALL_TO_ALL ||
                       collective.kind == CollectiveKind::SEND
                   ? "NCCL does it with plain sends"
                   : "";
    }
    if (collective.kind != CollectiveKind::ALL_REDUCE)
    {
        return "it does only all_reduce";
    }
    return m_settings.pattern == NcclPattern::NVLS
               ? RefuseNvls(m_cluster.GetHost(), Find(group).layout)
               : "";
}

std::string
NcclAlgorithm::Describe(const Collective& collective, const RankGroup& group) const
{
    const NcclLayout& layout = Find(group).layout;
    const NcclChoice choice = Choose(collective.Pad(group.GetSize()), layout);
    const std::array names{"ring", "tree", layout.nodes.size() > 1 ? "NVLSTree" : "NVLS", "sends"};
    return Concat(names.at(static_cast<size_t>(choice.pattern)),
                  ", ",
                  GetName(choice.protocol),
                  ", ",
                  choice.channels,
                  choice.channels == 1 ? " channel" : " channels",
                  choice.pattern == NcclPattern::PEERS ? " a peer" : "");
}

ChunkPlan
NcclAlgorithm::Plan(const Collective& collective, const RankGroup& group) const
{
    constexpr size_t MOST_KNOWN_PHASES = 1'000'000;
    Known& known = Find(group);
    const NcclChoice choice = Choose(collective, known.layout);
    const ChunkSizes sizes = CutForNccl(collective, known.layout, choice);
    const std::array<uint32_t, 5> key{static_cast<uint32_t>(collective.kind),
                                      collective.root,
                                      static_cast<uint32_t>(choice.pattern),
                                      static_cast<uint32_t>(choice.protocol),
                                      choice.channels};
    if (const auto found = known.codes.find(key); found != known.codes.end())
    {
        return {found->second, sizes};
    }
    const auto code = std::make_shared<ChunkCode>(ChunkCode{MakeNcclProgram({m_cluster,
                                                                             group,
                                                                             known.layout,
                                                                             m_costs,
                                                                             m_settings.timing,
                                                                             collective.kind,
                                                                             collective.root,
                                                                             choice})});
    if (m_knownPhases > MOST_KNOWN_PHASES)
    {
        m_known.clear();
        m_knownPhases = 0;
    }
    m_knownPhases += code->program.phases.size();
    Find(group).codes[key] = code;
    return {code, sizes};
}

} // namespace ns3::innet
