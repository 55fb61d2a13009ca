// SPDX-License-Identifier: GPL-2.0-only

#ifndef NIC_PROFILE_H
#define NIC_PROFILE_H

#include "ns3/innet-document.h"

#include <array>
#include <string>
#include <vector>

namespace ns3::innet
{

/// A time or a duration on the NIC's clock.
using NicCycles = int64_t;

/// The levels of memory, nearest first.
enum class NicMemory : uint8_t
{
    LMEM, ///< Local to a core. An access does not yield.
    CLS,  ///< Local to an island.
    CTM,  ///< Local to an island.
    IMEM, ///< Shared by the chip, across the bus.
    EMEM, ///< External, across the bus.
};

constexpr size_t NIC_MEMORIES = 5;       ///< The members of NicMemory.
constexpr uint32_t NIC_MAX_CONTEXTS = 8; ///< The most that a core may have.

/// @return "lmem", "cls", "ctm", "imem" or "emem"
std::string ToString(NicMemory memory);

/// The shape and the costs of a SmartNIC: a profile of kind "nic", checked and typed.
struct NicProfile
{
    /// Read @p profile, which came from LoadProfile. @throws InputError with file and key
    explicit NicProfile(const Document& profile);

    /// @return a cost from the profile's [cycles] table, where firmware may keep its own
    uint32_t GetCycles(const std::string& key) const;

    /// @return the time of cycle @p cycle, rounded up
    Picoseconds ToTime(NicCycles cycle) const;

    /// @return the cycle under way at @p time
    NicCycles ToCycles(Picoseconds time) const;

    Document source;                            ///< All of it.
    int64_t clockHz;                            ///< Of the cores.
    uint32_t contextsPerCore;                   ///< Cooperative threads on a core.
    std::vector<uint32_t> spareIslands;         ///< The cores of each island left to firmware.
    std::array<uint64_t, NIC_MEMORIES> bytes;   ///< Size of one instance of each level.
    std::array<uint32_t, NIC_MEMORIES> latency; ///< Cycles of an uncontended access.
    uint32_t blockBytes;                        ///< The most that one access moves.
    uint32_t portBytesPerCycle;                 ///< Width of a memory's port, and of the bus.
    uint32_t atomicHold;                        ///< Cycles for which an atomic holds its port.
    uint32_t issue;                             ///< Cycles on the core to set up an access.
    uint32_t contextSwitch;                     ///< Cycles to hand a core to another context.
    uint32_t neighbourSignal;                   ///< Cycles to signal the next core.
    uint32_t remoteSignal;                      ///< Cycles to signal any other core.
    uint32_t ringLocal;                         ///< Cycles through a ring, within an island.
    uint32_t ringRemote;                        ///< Cycles through a ring, between islands.
};

} // namespace ns3::innet

#endif // NIC_PROFILE_H
