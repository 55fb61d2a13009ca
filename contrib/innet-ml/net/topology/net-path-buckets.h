// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_PATH_BUCKETS_H
#define INNET_NET_PATH_BUCKETS_H

#include "net-topology.h"

#include <array>

namespace ns3::innet
{

/**
 * How one of our routers shares flows among equal-cost ports: some bits of a flow's hash pick a
 * bucket, and the buckets take the ports in turn. Each tier of switches looks at other bits, since
 * with the same, most paths of a Clos would stay idle. The run's seed chooses them.
 */
class PathBuckets
{
  public:
    static constexpr uint32_t TIER_BITS = 8;             ///< of the hash, for each tier
    static constexpr uint32_t HASH_BITS = 3 * TIER_BITS; ///< the low ones of a CRC-32

    /// @param topology the network @param node one of its switches
    PathBuckets(const Topology& topology, NodeId node);

    /// @return the fewest buckets, a power of two, that share flows to within a quarter or exactly
    static uint32_t Count(std::size_t ports);
    /// @return the bits of @p bucket at their places in the hash
    uint32_t Spread(uint32_t bucket) const;
    /// @return which of @p ports a bucket takes
    std::size_t GetPort(uint32_t bucket, std::size_t ports) const;
    /// @return which of @p ports a flow with @p hash takes
    std::size_t Choose(uint32_t hash, std::size_t ports) const;

    /// @return the hash of a UDP flow: of its addresses, protocol and ports
    static uint32_t HashUdp(uint32_t sourceIp,
                            uint32_t destinationIp,
                            uint16_t sourcePort,
                            uint16_t destinationPort);

  private:
    std::array<uint8_t, TIER_BITS> m_bits{}; ///< the place in the hash of each bit of a bucket
    uint32_t m_rotation;                     ///< the port of the first bucket
};

} // namespace ns3::innet

#endif // INNET_NET_PATH_BUCKETS_H
