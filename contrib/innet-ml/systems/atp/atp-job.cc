// SPDX-License-Identifier: GPL-2.0-only

#include "atp-job.h"

#include "atp-wire.h"

#include "ns3/innet-error.h"
#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

namespace ns3::innet
{

uint32_t
AtpGroup::GetBitmap() const
{
    return static_cast<uint32_t>((uint64_t{1} << ranks.size()) - 1);
}

AtpJob::AtpJob(const AggregationTree& tree, uint32_t slots, uint32_t pool)
    : slotBits(CeilLog2(slots)),
      pool(pool)
{
    if (slots > ATP_MOST_SLOTS)
    {
        throw InputError(Concat("--slots: ATP's header can number ", ATP_MOST_SLOTS));
    }
    std::map<NodeId, std::vector<uint32_t>> racks;
    for (uint32_t rank = 0; rank < tree.uplinks.size(); ++rank)
    {
        racks[tree.uplinks[rank].peer].push_back(rank);
    }
    for (const auto& [node, ranks] : racks)
    {
        if (ranks.size() > std::size_t{ATP_MOST_PARTS} * ATP_GROUP_WORKERS)
        {
            throw FitError(Concat("ATP has a limit of ", ATP_MOST_PARTS * ATP_GROUP_WORKERS) +
                           Concat(" workers of a job on one switch, not ", ranks.size()));
        }
        for (uint32_t i = 0; i < ranks.size(); ++i)
        {
            if (i % ATP_GROUP_WORKERS == 0)
            {
                groups.push_back({node, i / ATP_GROUP_WORKERS, {}});
            }
            groups.back().ranks.push_back(ranks[i]);
        }
    }
}

uint32_t
AtpJob::MakeTag(uint8_t job, uint32_t group, uint32_t slot, uint32_t round) const
{
    const uint32_t sequence = (round << slotBits | slot) & ((1U << ATP_SEQUENCE_BITS) - 1);
    return uint32_t{job} << 24 | (groups[group].part + 1) << ATP_SEQUENCE_BITS | sequence;
}

uint32_t
AtpJob::GetSlot(uint32_t tag) const
{
    return tag & ((1U << slotBits) - 1);
}

} // namespace ns3::innet
