// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATP_JOB_H
#define ATP_JOB_H

#include "ns3/allreduce-tree.h"

namespace ns3::innet
{

/// Workers of one job on one switch, which adds their values.
struct AtpGroup
{
    NodeId node = 0;             ///< The switch.
    uint32_t part = 0;           ///< Among the job's groups on that switch.
    std::vector<uint32_t> ranks; ///< By bit.

    /// @return The bits of all.
    uint32_t GetBitmap() const;
};

/// What the workers and servers of a job agree on.
struct AtpJob
{
    /// Groups the workers by their switches in @p tree. Throws FitError if one has too many.
    AtpJob(const AggregationTree& tree, uint32_t slots, uint32_t pool);

    /// @return The tag under which @p group uses an aggregator. It is neither 0 nor 1.
    uint32_t MakeTag(uint8_t job, uint32_t group, uint32_t slot, uint32_t round) const;

    /// @return The slot of a tag.
    uint32_t GetSlot(uint32_t tag) const;

    std::vector<AtpGroup> groups; ///< By number.
    uint32_t slotBits;            ///< Of a tag.
    uint32_t pool;                ///< The aggregators of each switch.
    uint32_t firstIndex = 0;      ///< That slot 0 tries first; the other slots and parts follow.
};

} // namespace ns3::innet

#endif // ATP_JOB_H
