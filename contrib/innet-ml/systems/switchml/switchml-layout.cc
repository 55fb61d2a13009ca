// SPDX-License-Identifier: GPL-2.0-only

#include "switchml-layout.h"

#include "switchml-wire.h"

#include "ns3/innet-error.h"
#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

namespace ns3::innet
{

uint32_t
SwitchMlLayout::GetLanes() const
{
    return chunk / pipes / (paired ? 2 : 1);
}

uint32_t
SwitchMlLayout::GetSlotBits() const
{
    return CeilLog2(slots);
}

std::vector<HarvestPass>
SwitchMlLayout::GetHarvest() const
{
    std::vector<HarvestPass> passes;
    for (uint32_t pipe = pipes; pipe-- > 0;)
    {
        if (pipe + 1 < pipes)
        {
            passes.push_back({pipe, false});
        }
        if (paired)
        {
            passes.push_back({pipe, true});
        }
    }
    return passes;
}

void
SwitchMlLayout::Validate() const
{
    const uint32_t groups = pipes * (paired ? 2 : 1);
    if (chunk % groups != 0)
    {
        throw InputError(
            Concat("--chunk: ", chunk, " is not a multiple of ", groups, ", as ") +
            Concat("--pipes=", pipes, paired ? " with paired registers" : "", " needs"));
    }
    CheckSwitchMlSlots(jobs, slots);
}

void
CheckSwitchMlSlots(uint32_t jobs, uint32_t slots)
{
    const uint64_t allSlots = uint64_t{jobs} * slots;
    if (allSlots > 1U << SWITCHML_SLOT_BITS)
    {
        throw FitError(Concat("register sums would need ", allSlots, " slots (--slots") +
                       Concat(jobs > 1 ? " times --jobs" : "", "), but the header's limit is ") +
                       Concat(1U << SWITCHML_SLOT_BITS));
    }
}

} // namespace ns3::innet
