// SPDX-License-Identifier: GPL-2.0-only

#include "net-path-buckets.h"

#include "net-routes.h"

#include "ns3/net-framing.h"
#include "ns3/net-headers.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

/// @return 0 for a switch with hosts, 1 for one beside such a switch, else 2
uint32_t
TierOf(const Topology& topology, NodeId node, uint32_t depth = 0)
{
    uint32_t tier = 2;
    for (const TopologyPort& port : topology.GetNode(node).ports)
    {
        if (!topology.GetNode(port.peer).isSwitch)
        {
            return 0;
        }
        tier = depth == 0 && tier == 2 && TierOf(topology, port.peer, 1) == 0 ? 1 : tier;
    }
    return tier;
}

} // namespace

PathBuckets::PathBuckets(const Topology& topology, NodeId node)
    : m_rotation(static_cast<uint32_t>(Routes::Hash(node, 0)))
{
    // The bits are shuffled because a CRC is linear: a seed among its inputs would move all flows
    // alike, and never part two that share a path.
    std::array<std::pair<uint64_t, uint8_t>, HASH_BITS> shuffled;
    for (uint32_t bit = 0; bit < HASH_BITS; ++bit)
    {
        shuffled[bit] = {Routes::Hash(bit, TIER_BITS), static_cast<uint8_t>(bit)};
    }
    std::sort(shuffled.begin(), shuffled.end());
    const uint32_t first = TierOf(topology, node) * TIER_BITS;
    for (uint32_t i = 0; i < TIER_BITS; ++i)
    {
        m_bits[i] = shuffled[first + i].second;
    }
}

uint32_t
PathBuckets::Count(std::size_t ports)
{
    uint32_t buckets = 1;
    while (buckets < (1U << TIER_BITS) && buckets % ports != 0 && buckets < 4 * ports)
    {
        buckets *= 2;
    }
    return buckets;
}

uint32_t
PathBuckets::Spread(uint32_t bucket) const
{
    uint32_t hash = 0;
    for (uint32_t i = 0; i < TIER_BITS; ++i)
    {
        hash |= (bucket >> i & 1) << m_bits[i];
    }
    return hash;
}

std::size_t
PathBuckets::GetPort(uint32_t bucket, std::size_t ports) const
{
    return (uint64_t{bucket} + m_rotation) % ports;
}

std::size_t
PathBuckets::Choose(uint32_t hash, std::size_t ports) const
{
    uint32_t bucket = 0;
    for (uint32_t i = 0; i < TIER_BITS; ++i)
    {
        bucket |= (hash >> m_bits[i] & 1) << i;
    }
    return GetPort(bucket & (Count(ports) - 1), ports);
}

uint32_t
PathBuckets::HashUdp(uint32_t sourceIp,
                     uint32_t destinationIp,
                     uint16_t sourcePort,
                     uint16_t destinationPort)
{
    std::array<uint8_t, 13> bytes{};
    const uint32_t ports = uint32_t{sourcePort} << 16 | destinationPort;
    for (uint32_t i = 0; i < 4; ++i)
    {
        const uint32_t shift = 24 - 8 * i;
        bytes[i] = static_cast<uint8_t>(sourceIp >> shift);
        bytes[4 + i] = static_cast<uint8_t>(destinationIp >> shift);
        bytes[9 + i] = static_cast<uint8_t>(ports >> shift);
    }
    bytes[8] = IP_PROTOCOL_UDP;
    return ComputeFcs(bytes.data(), bytes.size());
}

} // namespace ns3::innet
