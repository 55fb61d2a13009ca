// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_FABRIC_PROGRAM_H
#define INNET_FABRIC_PROGRAM_H

#include "fabric-packet.h"

#include "ns3/pisa-program.h"

namespace ns3::innet
{

constexpr const char* FABRIC_FLOW_TABLE = "flows";        ///< The controller's rules.
constexpr const char* FABRIC_FLOW_COUNTER = "flow_bytes"; ///< Counts each rule's hits.
constexpr const char* FABRIC_LINK_COUNTER = "link_bytes"; ///< Counts what each port sends.
constexpr uint32_t FABRIC_FLOW_TABLE_SIZE = 16384;        ///< Rules that a switch holds.

/**
 * @return the program of every switch. The way down is fixed by the destination. The way up is a
 * flow's rule; without one, an edge switch sends a scheduled flow's packet to the controller, and
 * all else goes by a hash.
 */
pisa::Program MakeFabricProgram();

/// @return what a switch holds before there are any flows
pisa::Entries MakeFabricEntries(const FabricPlan& plan, const FabricSwitch& which);

/// An entry, and the switch that it is for.
struct FabricRule
{
    uint32_t switchNumber;  ///< see FabricPlan
    pisa::TableEntry entry; ///< of the flow table
};

/// @return the rules that send a flow along @p path: at its edge switch, then at aggregation
std::vector<FabricRule> MakePathRules(const FabricPlan& plan,
                                      const FabricFlowKey& key,
                                      int32_t path);

} // namespace ns3::innet

#endif
