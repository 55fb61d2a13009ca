// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWITCHML_LAYOUT_H
#define SWITCHML_LAYOUT_H

#include "ns3/allreduce-settings.h"

#include <cstdint>
#include <vector>

namespace ns3::innet
{

/// How the switch tells a new packet from a copy.
enum class SlotLogic : uint8_t
{
    SEQUENCE, ///< By the last round of each worker and slot: exact under any reordering.
    BITMAP,   ///< By a bit for each worker, as published: a stale copy can corrupt a slot.
};

/// One more pass through a pipe, which reads back a group of sums.
struct HarvestPass
{
    uint32_t pipe; ///< Whose registers it reads.
    bool low;      ///< Whether it reads the low halves of pairs, and not the high or only ones.
};

/// What a SwitchML program is built for. All switches of a network run the same one.
struct SwitchMlLayout
{
    uint32_t chunk = 32;                   ///< Values in a packet.
    uint32_t pipes = 1;                    ///< That a packet visits, each adding an equal share.
    bool paired = false;                   ///< Whether a register cell holds two values.
    bool floats = false;                   ///< Whether the switch finds the greatest exponent.
    bool racks = false;                    ///< Whether a switch can have another above it.
    SlotLogic logic = SlotLogic::SEQUENCE; ///< Against copies.
    uint32_t jobs = 1;                     ///< That share the switch.
    uint32_t slots = 128;                  ///< Of each job.
    uint32_t children = 8;                 ///< The most that send to one switch, over all jobs.
    uint32_t workers = 8;                  ///< Of each job.
    uint32_t routes = 512;                 ///< The most that a switch has for other traffic.
    uint32_t address = 0x0aff0001;         ///< The IPv4 address to which workers send.
    /// Whether each job has its own ports for harvest passes, and other flows are hashed by port.
    bool onRails = false;

    /// @return The register arrays that hold sums in each pipe.
    uint32_t GetLanes() const;

    /// @return The bits that tell a job's slots apart.
    uint32_t GetSlotBits() const;

    /**
     * A stateful ALU returns one word, and a pipe cannot read another's registers. So the pass that
     * adds the last values returns only the last group of sums; each of these puts one in front.
     * @return The further passes of a packet that carries a result.
     */
    std::vector<HarvestPass> GetHarvest() const;

    /// Throws a FitError or InputError for what no program can be built for.
    void Validate() const;
};

/// Throws FitError if the header cannot number @p slots for each of @p jobs.
void CheckSwitchMlSlots(uint32_t jobs, uint32_t slots);

} // namespace ns3::innet

#endif // SWITCHML_LAYOUT_H
