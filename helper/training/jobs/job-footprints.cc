// SPDX-License-Identifier: GPL-2.0-only

#include "job-footprints.h"

#include "ns3/chunk-program.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace ns3::innet
{

namespace
{

constexpr std::size_t MOST_STRANDS = 32; ///< More, as an all-to-all has, are taken as one.

using LinkBytes = std::map<DirectedLink, double>;

/// Some flows of an operation.
struct Bundle
{
    LinkBytes bytes;                  ///< Of all.
    std::array<double, 2> heaviest{}; ///< Of one flow: in the fabric, and over NVLink.

    void Add(const CollectiveFlow& flow, const GpuCluster& cluster)
    {
        for (const DirectedLink link : flow.links)
        {
            bytes[link] += flow.wireBytes;
            double& most = heaviest[cluster.IsNvLink(link) ? 1 : 0];
            most = std::max(most, flow.wireBytes);
        }
    }
};

/// Strands over the same links would keep one pace in any case, so they are joined.
std::vector<OperationFootprint::Strand>
MakeStrands(const std::vector<CollectiveFlow>& flows, const GpuCluster& cluster)
{
    std::map<uint32_t, std::set<DirectedLink>> links;
    for (const CollectiveFlow& flow : flows)
    {
        links[flow.strand].insert(flow.links.begin(), flow.links.end());
    }
    std::map<std::set<DirectedLink>, std::size_t> places;
    std::map<uint32_t, std::size_t> placeOf;
    for (const auto& [strand, own] : links)
    {
        placeOf[strand] = places.try_emplace(own, places.size()).first->second;
    }
    std::vector<Bundle> bundles(places.size() > MOST_STRANDS ? 1 : places.size());
    for (const CollectiveFlow& flow : flows)
    {
        if (flow.wireBytes > 0)
        {
            bundles[placeOf[flow.strand] % bundles.size()].Add(flow, cluster);
        }
    }
    std::vector<OperationFootprint::Strand> strands;
    for (const Bundle& bundle : bundles)
    {
        OperationFootprint::Strand strand{bundle.heaviest[bundle.heaviest[0] > 0 ? 0 : 1], {}};
        strand.loads.reserve(bundle.bytes.size());
        for (const auto& [link, bytes] : bundle.bytes)
        {
            strand.loads.push_back({link, bytes / strand.bytes});
        }
        if (strand.bytes > 0)
        {
            strands.push_back(std::move(strand));
        }
    }
    return strands;
}

} // namespace

FootprintMemo::FootprintMemo(Communicator& communicator, DataType type)
    : m_communicator(communicator),
      m_type(type)
{
}

FastFabric
FootprintMemo::MakeFabric()
{
    return FastFabric(
        ListLinkRates(m_communicator.GetCluster()),
        [this](const JobGroup& group) {
            const uint32_t id = m_communicator.AddGroup(group.gpus, group.job, group.allReduces).id;
            m_footprints.resize(id + 1);
            return id;
        },
        [this](uint32_t id, CollectiveKind kind, uint64_t bytes) -> const OperationFootprint& {
            const auto [found, isNew] = m_footprints[id].try_emplace({kind, bytes});
            if (isNew)
            {
                const RankGroup& group = m_communicator.GetGroups()[id];
                found->second = Measure(group, Collective{kind, bytes, m_type}.Pad(group.GetSize()));
            }
            return found->second;
        });
}

std::size_t
FootprintMemo::CountSimulated() const
{
    return m_times.size();
}

OperationFootprint
FootprintMemo::Measure(const RankGroup& group, const Collective& collective)
{
    const GpuCluster& cluster = m_communicator.GetCluster();
    const CollectiveAlgorithm& algorithm = m_communicator.Choose(collective, group);
    const std::string how = algorithm.Describe(collective, group);
    const std::optional<CollectiveEstimate> listed =
        algorithm.SimulateAlone(collective, group, false);
    if (!listed)
    {
        throw InputError("--fidelity=fast: " + how + " has no fast mode; give --fidelity=packet");
    }
    OperationFootprint footprint{0, MakeStrands(listed->flows, cluster)};
    Likeness likeness;
    likeness.first = Concat(how, ' ', ToString(collective.kind), ' ', collective.bytes);
    for (const std::vector<uint32_t>& node : cluster.SplitByNode(group))
    {
        likeness.first += Concat(' ', node.size());
    }
    LinkBytes links;
    for (const OperationFootprint::Strand& strand : footprint.strands)
    {
        for (const LinkLoad& load : strand.loads)
        {
            links[load.link] += load.weight * strand.bytes;
        }
    }
    for (const auto& [link, bytes] : links)
    {
        const LinkSpec spec = cluster.GetLinkSpec(link);
        ++likeness.second[{spec.rate, spec.delay, std::llround(bytes)}];
    }
    const auto [known, isNew] = m_times.try_emplace(std::move(likeness));
    if (isNew)
    {
        known->second = algorithm.SimulateAlone(collective, group).value().duration;
    }
    footprint.duration = known->second;
    return footprint;
}

} // namespace ns3::innet
