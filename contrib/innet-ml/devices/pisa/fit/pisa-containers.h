// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_CONTAINERS_H
#define INNET_PISA_CONTAINERS_H

/**
 * @file
 * The header vector as containers of 8, 16 and 32 bits, in groups of one size. An ALU reaches only
 * its own group, so fields that are each other's operands must be cut alike and lie side by side.
 */

#include "pisa-target.h"

#include "ns3/pisa-program.h"

namespace ns3::innet::pisa
{

/// A field of a cluster.
struct ClusterMember
{
    uint32_t width = 0;  ///< bits
    bool result = false; ///< whether its container needs an ALU
};

/// Fields that copies and arithmetic link, and that are live together.
struct Cluster
{
    std::vector<ClusterMember> members; ///< at least one
    bool inEgress = false;              ///< else in ingress
    uint32_t size = 0;       ///< the least container that they need; 0 if any cut will do
    bool onWire = false;     ///< whether one is sent, and so must fill its containers
    Id field = NONE;         ///< one of them, for messages
    SourceLocation source{}; ///< a statement that links them
};

/// What became of some clusters.
struct Packing
{
    const Cluster* leftOver = nullptr; ///< the first that found no room, if any
    uint64_t bits = 0;                 ///< of the containers that the others took
};

/// Puts @p clusters into groups, those with the least choice first.
Packing PackClusters(const std::vector<Cluster>& clusters, const PhvLimits& limits);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_CONTAINERS_H
