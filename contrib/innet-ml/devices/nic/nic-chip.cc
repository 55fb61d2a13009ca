// SPDX-License-Identifier: GPL-2.0-only

#include "nic-chip.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

namespace ns3::innet
{

NicChip::NicChip(NicProfile profile, Hooks hooks)
    : m_profile(std::move(profile)),
      m_hooks(std::move(hooks)),
      m_ports(BUS + 1 + 2 * m_profile.spareIslands.size())
{
    for (uint32_t island = 0; island < m_profile.spareIslands.size(); ++island)
    {
        m_islands.insert(m_islands.end(), m_profile.spareIslands[island], island);
    }
    // Firmware may spawn more firmware while the scheduler holds a reference to its core.
    m_cores.reserve(m_islands.size());
}

const NicProfile&
NicChip::GetProfile() const
{
    return m_profile;
}

uint32_t
NicChip::GetCores() const
{
    return static_cast<uint32_t>(m_islands.size());
}

uint32_t
NicChip::GetIsland(uint32_t core) const
{
    if (core >= GetCores())
    {
        throw FitError(Concat("core ", core, ": the NIC has ", GetCores(), " spare cores"));
    }
    return m_islands[core];
}

NicContext&
NicChip::Spawn(uint32_t core, NicFirmware firmware, NicCycles start)
{
    GetIsland(core);
    while (m_cores.size() <= core)
    {
        m_cores.emplace_back().ready.fill(NEVER);
    }
    Core& home = m_cores[core];
    if (home.slots == m_profile.contextsPerCore)
    {
        throw FitError(Concat("core ", core, " has only ", home.slots, " contexts"));
    }
    const uint32_t slot = home.slots++;
    NicContext& context = m_contexts.emplace_back(*this, core, slot, std::move(firmware));
    home.contexts[slot] = &context;
    home.step[slot] = context.m_steps.data();
    Wake(context, std::max(start, m_now));
    return context;
}

std::pair<NicMemory, uint32_t>
NicChip::GetInstance(NicMemory memory, uint32_t core) const
{
    if (memory == NicMemory::LMEM)
    {
        return {memory, core};
    }
    return {memory, memory <= NicMemory::CTM ? GetIsland(core) : 0};
}

void
NicChip::Reserve(NicMemory memory, uint32_t core, uint64_t bytes, const std::string& what)
{
    const uint64_t left = m_profile.bytes[static_cast<size_t>(memory)] - GetReserved(memory, core);
    if (bytes > left)
    {
        throw FitError(Concat(what,
                              " needs ",
                              bytes,
                              " bytes of ",
                              ToString(memory),
                              ", and ",
                              left,
                              " are left"));
    }
    m_reserved[GetInstance(memory, core)] += bytes;
}

uint64_t
NicChip::GetReserved(NicMemory memory, uint32_t core) const
{
    const auto found = m_reserved.find(GetInstance(memory, core));
    return found == m_reserved.end() ? 0 : found->second;
}

NicRing&
NicChip::AddRing(uint32_t slots, uint32_t bufferBytes)
{
    Reserve(NicMemory::EMEM, 0, uint64_t{slots} * bufferBytes, "a ring");
    return m_rings.emplace_back(slots, bufferBytes);
}

uint8_t
NicChip::GetPort(NicMemory memory, uint32_t core) const
{
    if (memory == NicMemory::CLS || memory == NicMemory::CTM)
    {
        return BUS + 1 + 2 * GetIsland(core) + (memory == NicMemory::CTM ? 1 : 0);
    }
    return memory == NicMemory::LMEM ? NO_PORT : BUS;
}

uint32_t
NicChip::GetSignalLatency(uint32_t from, uint32_t to) const
{
    if (from == to)
    {
        return 0;
    }
    // Next-neighbour links run one way within an island, and do not close into a ring.
    const bool neighbour = to == from + 1 && GetIsland(from) == GetIsland(to);
    return neighbour ? m_profile.neighbourSignal : m_profile.remoteSignal;
}

NicCycles
NicChip::GetBusyCycles(uint32_t core) const
{
    return core < m_cores.size() ? m_cores[core].busy : 0;
}

uint64_t
NicChip::GetSteps() const
{
    return m_played;
}

void
NicChip::ShareBus()
{
    m_busShared = true;
}

NicCycles
NicChip::UseBus(NicCycles start, NicCycles cycles)
{
    start = std::max(start, m_packetBusFree);
    while (!m_busUse.empty() && m_busUse.front().first < start + cycles)
    {
        const auto [from, to] = m_busUse.front();
        m_busUse.pop_front();
        cycles += std::max<NicCycles>(0, to - std::max(from, start));
    }
    m_packetBusFree = start + cycles;
    return m_packetBusFree;
}

} // namespace ns3::innet
