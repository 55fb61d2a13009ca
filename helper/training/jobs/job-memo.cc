// SPDX-License-Identifier: GPL-2.0-only

#include "job-memo.h"

#include "job-trains.h"

#include "ns3/chunk-algorithm.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{

namespace
{

/**
 * An operation that does not fill its links either waits, as for its launch and its first chunk,
 * or is held to a lower rate. Only the waiting stays the same with half the bytes.
 * @param spare How much of @p duration its busiest link is idle. @return The waiting.
 */
Picoseconds
FindWaiting(const CollectiveAlgorithm& algorithm,
            Collective collective,
            const RankGroup& group,
            Picoseconds duration,
            Picoseconds spare)
{
    if (spare <= duration / 100)
    {
        return 0;
    }
    collective.bytes = (collective.bytes + 1) / 2;
    const Picoseconds half =
        algorithm.SimulateAlone(collective.Pad(group.GetSize()), group).value().duration;
    return std::clamp<Picoseconds>(2 * half - duration, 0, spare);
}

/// Counts the steps of @p collective chunk by chunk; of a scheme in switches, about as many.
void
CountSteps(const CollectiveAlgorithm& algorithm,
           const Collective& collective,
           const RankGroup& group,
           const std::vector<CollectiveFlow>& flows,
           OperationFootprint& footprint)
{
    constexpr double STEP_BYTES = 64 << 10;
    const auto* chunks = dynamic_cast<const ChunkAlgorithm*>(&algorithm);
    if (chunks != nullptr && !flows.empty())
    {
        const ChunkPlan plan = chunks->Plan(collective, group);
        footprint.steps = plan.code->program.CountSteps(plan.sizes);
        footprint.trains = TrainCarrier::Count(plan.code->program, plan.sizes);
        return;
    }
    for (const CollectiveFlow& flow : flows)
    {
        footprint.steps += 1 + flow.wireBytes / STEP_BYTES;
    }
}

} // namespace

FootprintMemo::FootprintMemo(Communicator& communicator, DataType type)
    : m_communicator(communicator),
      m_type(type)
{
}

FastFabric
FootprintMemo::MakeFabric(const CongestionCost& congestion)
{
    return FastFabric(
        ListLinkRates(m_communicator.GetCluster()),
        [this, isFirst = m_fabrics++ == 0](const JobGroup& group) {
            if (!isFirst)
            {
                return m_groups.at(group.gpus);
            }
            const uint32_t id = m_communicator.AddGroup(group.gpus, group.job, group.allReduces).id;
            m_footprints.resize(id + 1);
            uint32_t& known = m_groups.try_emplace(group.gpus, id).first->second;
            known = group.allReduces ? id : known;
            return id;
        },
        [this](uint32_t id, CollectiveKind kind, uint64_t bytes) -> const OperationFootprint& {
            const auto [found, isNew] = m_footprints[id].try_emplace({kind, bytes});
            if (isNew)
            {
                const RankGroup& group = m_communicator.GetGroups()[id];
                found->second =
                    Measure(group, Collective{kind, bytes, m_type}.Pad(group.GetSize()));
            }
            return found->second;
        },
        congestion);
}

std::size_t
FootprintMemo::CountSimulated() const
{
    return m_times.size();
}

bool
FootprintMemo::HasSchemes() const
{
    return m_hasSchemes;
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
    OperationFootprint footprint = OperationFootprint::Make(listed->flows, cluster);
    CountSteps(algorithm, collective, group, listed->flows, footprint);
    const auto* chunks = dynamic_cast<const ChunkAlgorithm*>(&algorithm);
    m_hasSchemes = m_hasSchemes || chunks == nullptr;
    Likeness likeness;
    likeness.first = Concat(how, ' ', ToString(collective.kind), ' ', collective.bytes);
    for (const std::vector<uint32_t>& node : cluster.SplitByNode(group))
    {
        likeness.first += Concat(' ', node.size());
    }
    std::map<DirectedLink, double> links;
    for (const OperationFootprint::Strand& strand : footprint.strands)
    {
        for (const LinkLoad& load : strand.loads)
        {
            links[load.link] += load.weight * strand.bytes;
        }
    }
    double busiest = 0;
    for (const auto& [link, bytes] : links)
    {
        const LinkSpec spec = cluster.GetLinkSpec(link);
        busiest = std::max(busiest, 8 * bytes / static_cast<double>(spec.rate) * SECOND);
        ++likeness.second[{spec.rate, spec.delay, std::llround(bytes)}];
    }
    const auto [known, isNew] = m_times.try_emplace(std::move(likeness));
    if (isNew)
    {
        Times& times = known->second;
        times.duration = algorithm.SimulateAlone(collective, group).value().duration;
        times.spare = std::max<Picoseconds>(times.duration - std::llround(busiest) - 1, 0);
        // Others' bytes fill the waits between its steps, but not those before and after them.
        times.latency = FindWaiting(algorithm, collective, group, times.duration, times.spare) / 2;
        if (chunks != nullptr && collective.kind == CollectiveKind::SEND && times.duration > 0)
        {
            const ChunkPlan plan = chunks->Plan(collective, group);
            times.lead = ToWholePicoseconds(
                TimeLead(plan.code->program, plan.sizes, ListLinkRates(cluster)));
        }
    }
    footprint.duration = known->second.duration;
    footprint.spare = known->second.spare;
    footprint.latency = known->second.latency;
    footprint.lead = known->second.lead;
    return footprint;
}

} // namespace ns3::innet
