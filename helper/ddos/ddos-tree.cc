// SPDX-License-Identifier: GPL-2.0-only

#include "ddos-tree.h"

#include "ns3/innet-text.h"
#include "ns3/net-framing.h"
#include "ns3/random-variable-stream.h"

#include <cmath>

namespace ns3::innet
{

namespace
{

constexpr uint32_t VICTIM_ADDRESS = 0x0a000001;
constexpr uint32_t GUARDS_PER_INTERMEDIATE = 2;
constexpr uint32_t GUARDS_PER_TEAM = 6;
constexpr uint64_t OVERPROVISION = 40; ///< Of other links: twice the greatest --attack-load.
constexpr Picoseconds LINKS_TO_A_GUARD = 4;

/// @return whether item @p index is among a @p share of all that is spread as evenly as it can be
bool
IsPicked(uint32_t index, double share)
{
    return std::llround((index + 1) * share) > std::llround(index * share);
}

/// Every guard gets about the same mix, in a random order.
void
DrawRoles(std::vector<DdosSource>& sources, const DdosOptions& options, UniformRandomVariable& draw)
{
    uint32_t users = 0;
    uint32_t udpUsers = 0;
    for (uint32_t i = 0; i < sources.size(); ++i)
    {
        sources[i].role = DdosRole::ATTACKER;
        if (!IsPicked(i, options.attackers))
        {
            sources[i].role = DdosRole::TCP_USER;
            if (!IsPicked(users++, options.tcp))
            {
                const bool oneWay = IsPicked(udpUsers++, options.oneWay);
                sources[i].role = oneWay ? DdosRole::ONE_WAY_USER : DdosRole::UDP_USER;
            }
        }
        std::swap(sources[i].role, sources[draw.GetInteger(i - i % options.guard.sources, i)].role);
    }
}

void
DrawRates(std::vector<DdosSource>& sources, const DdosOptions& options, UniformRandomVariable& draw)
{
    double users = 0;
    double attackers = 0;
    for (DdosSource& source : sources)
    {
        source.rate = draw.GetValue(1 - DDOS_RATE_SPREAD, 1 + DDOS_RATE_SPREAD);
        (source.role == DdosRole::ATTACKER ? attackers : users) += source.rate;
    }
    for (DdosSource& source : sources)
    {
        const bool attacks = source.role == DdosRole::ATTACKER;
        source.rate *= static_cast<double>(options.GetCapacity()) *
                       (attacks ? options.attackLoad / attackers : options.load / users);
    }
}

} // namespace

DdosTree::DdosTree(const DdosOptions& options, int64_t stream)
{
    const LinkSpec wide{OVERPROVISION * options.GetCapacity(), options.delay};
    victim = topology.AddHost("victim", VICTIM_ADDRESS);
    root = topology.AddSwitch("root");
    topology.AddLink(victim, root, {options.GetCapacity(), options.delay});
    const auto addBelow = [&](NodeId parent, const std::string& name) {
        const NodeId child = topology.AddSwitch(name);
        topology.AddLink(child, parent, wide);
        return child;
    };
    core.push_back(root);
    NodeId team = 0;
    NodeId intermediate = 0;
    for (uint32_t g = 0; g < options.agents; ++g)
    {
        if (g % GUARDS_PER_TEAM == 0)
        {
            team = addBelow(root, Concat("team", g / GUARDS_PER_TEAM));
            core.push_back(team);
        }
        if (g % GUARDS_PER_INTERMEDIATE == 0)
        {
            intermediate = addBelow(team, Concat("intermediate", g / GUARDS_PER_INTERMEDIATE));
            core.push_back(intermediate);
        }
        guards.push_back(topology.AddSwitch(Concat("guard", g)));
        const NodeId access = addBelow(guards.back(), Concat("access", g));
        topology.AddLink(guards.back(), intermediate, wide, DDOS_VICTIM_SIDE);
        for (uint32_t i = 0; i < options.guard.sources; ++i)
        {
            const uint32_t address = GetNetwork(g) + 1 + i;
            sources.push_back({topology.AddHost(Concat('h', sources.size()), address)});
            topology.AddLink(sources.back().node, access, wide);
        }
    }
    topology.AssignAddresses();
    topology.SetSource("the tree");

    const auto draw = CreateObject<UniformRandomVariable>();
    draw->SetStream(stream);
    DrawRoles(sources, options, *draw);
    DrawRates(sources, options, *draw);
    // A report for each source and each guard, and as much again for ACKs and switches.
    const double reports =
        2.0 * (options.guard.sources + 1) / options.guard.sources * WireBytes(0) * 8;
    const auto sending = std::llround(reports * SECOND / static_cast<double>(options.guard.share));
    reportTime =
        std::min<Picoseconds>(LINKS_TO_A_GUARD * options.delay + options.hostDelay + sending,
                              options.guard.step / 2);
}

uint32_t
DdosTree::GetGuardOf(uint32_t address)
{
    return ((address >> 16) & 0xff) - 1;
}

uint32_t
DdosTree::GetNetwork(uint32_t guard)
{
    return (VICTIM_ADDRESS & 0xff000000) + ((guard + 1) << 16);
}

uint32_t
DdosTree::Disguise(uint32_t guard, uint64_t number)
{
    constexpr uint32_t OWN = 256; // the slots of the hosts' own addresses
    constexpr uint32_t FREE = DDOS_SLOTS - OWN;
    const auto lap = static_cast<uint32_t>(number / FREE % (65536 / DDOS_SLOTS));
    return GetNetwork(guard) + lap * DDOS_SLOTS + OWN + static_cast<uint32_t>(number % FREE);
}

} // namespace ns3::innet
