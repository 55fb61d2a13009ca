// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_DDOS_TREE_H
#define INNET_DDOS_TREE_H

#include "ddos-options.h"

#include "ns3/net-topology.h"

namespace ns3::innet
{

constexpr double DDOS_RATE_SPREAD = 0.4; ///< A rate is within this share of its kind's mean.

/// What a host behind a guard does.
enum class DdosRole : uint8_t
{
    TCP_USER,
    UDP_USER,     ///< Each of its datagrams is answered.
    ONE_WAY_USER, ///< It sends UDP, and nothing returns.
    ATTACKER,
};

/// A host behind a guard.
struct DdosSource
{
    NodeId node = 0;                    ///< In the topology.
    DdosRole role = DdosRole::UDP_USER; ///< The ground truth.
    double rate = 0;                    ///< Bits per second on the wire.
};

/**
 * The tree of Simpson, Rogers and Pezaros: the victim, its switch, a team switch for every three
 * intermediate ones, and two guards on each of those. Behind a guard is an access switch with the
 * sources. Only the victim's link can fill.
 */
struct DdosTree
{
    /// Builds the tree, and draws roles and rates from random stream @p stream.
    DdosTree(const DdosOptions& options, int64_t stream);

    /// @return the guard behind which @p address lies: its second byte, less one
    static uint32_t GetGuardOf(uint32_t address);

    /// @return the first of the 65,536 addresses behind @p guard
    static uint32_t GetNetwork(uint32_t guard);

    /// @return the @p number th passing address behind @p guard, of anyone. It shares no slot
    /// with a host's own, and returns only when the guard has long had to drop its rule.
    static uint32_t Disguise(uint32_t guard, uint64_t number);

    Topology topology;               ///< With addresses.
    NodeId victim = 0;               ///< A host.
    NodeId root = 0;                 ///< Its switch.
    std::vector<NodeId> core;        ///< That, and the others on the way to the guards.
    std::vector<NodeId> guards;      ///< Switches of two ports.
    std::vector<DdosSource> sources; ///< Guard by guard.
    Picoseconds reportTime = 0;      ///< A bound on the time that a step's reports take to arrive.
};

} // namespace ns3::innet

#endif // INNET_DDOS_TREE_H
