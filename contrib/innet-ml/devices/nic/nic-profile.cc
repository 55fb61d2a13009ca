// SPDX-License-Identifier: GPL-2.0-only

#include "nic-profile.h"

#include "ns3/innet-error.h"

#include <cmath>

namespace ns3::innet
{

namespace
{

constexpr int64_t MAX_COST_CYCLES = 60000;
constexpr int64_t MAX_ISLAND_CORES = 64;
constexpr size_t MAX_ISLANDS = 64;
constexpr double HZ_PER_MHZ = 1e6;

// Seconds times hertz do not fit 64 bits.
__extension__ using Wide = __int128;

} // namespace

std::string
ToString(NicMemory memory)
{
    constexpr std::array<const char*, NIC_MEMORIES> NAMES{"lmem", "cls", "ctm", "imem", "emem"};
    return NAMES.at(static_cast<size_t>(memory));
}

NicProfile::NicProfile(const Document& profile)
    : source(profile),
      clockHz(std::llround(profile.At("clock_mhz").AsReal(1, 100000) * HZ_PER_MHZ)),
      contextsPerCore(profile.At("contexts_per_core").AsInteger(1, NIC_MAX_CONTEXTS)),
      bytes(),
      latency(),
      blockBytes(profile.At("memory").At("block_bytes").AsInteger(4, 4096)),
      portBytesPerCycle(profile.At("memory").At("port_bytes_per_cycle").AsInteger(1, 4096)),
      atomicHold(GetCycles("atomic_hold")),
      issue(GetCycles("issue")),
      contextSwitch(GetCycles("context_switch")),
      neighbourSignal(GetCycles("neighbour_signal")),
      remoteSignal(GetCycles("remote_signal")),
      ringLocal(GetCycles("ring_local")),
      ringRemote(GetCycles("ring_remote"))
{
    const Document& islands = profile.At("spare_islands");
    for (const Document& cores : islands.GetItems())
    {
        spareIslands.push_back(cores.AsInteger(1, MAX_ISLAND_CORES));
    }
    if (spareIslands.empty() || spareIslands.size() > MAX_ISLANDS)
    {
        islands.Fail("expected the cores of 1 to " + std::to_string(MAX_ISLANDS) + " islands");
    }
    for (size_t level = 0; level < NIC_MEMORIES; ++level)
    {
        const std::string name = ToString(static_cast<NicMemory>(level));
        bytes[level] = profile.At("memory").At(name).AsBytes();
        // Time must pass in every access, or a polling loop would never end.
        latency[level] = profile.At("cycles").At(name).AsInteger(1, MAX_COST_CYCLES);
    }
}

uint32_t
NicProfile::GetCycles(const std::string& key) const
{
    return source.At("cycles").At(key).AsInteger(0, MAX_COST_CYCLES);
}

Picoseconds
NicProfile::ToTime(NicCycles cycle) const
{
    return static_cast<Picoseconds>((Wide{cycle} * SECOND + clockHz - 1) / clockHz);
}

NicCycles
NicProfile::ToCycles(Picoseconds time) const
{
    return static_cast<NicCycles>(Wide{time} * clockHz / SECOND);
}

} // namespace ns3::innet
