// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATP_PROGRAM_H
#define ATP_PROGRAM_H

#include "ns3/atp-job.h"
#include "ns3/pisa-entries.h"
#include "ns3/pisa-program.h"

namespace ns3::innet
{

/// What an ATP program is built for. All switches of a network run the same one.
struct AtpLayout
{
    uint32_t chunk = 32;   ///< Values in a packet.
    bool paired = false;   ///< Whether a register cell holds two, so that a sum takes two passes.
    bool floats = false;   ///< Whether the switch finds the greatest exponent.
    uint32_t pool = 20000; ///< Aggregators.
    Picoseconds lease = 0; ///< For at least this long, an aggregator stays with its owner.
    uint32_t groups = 1;   ///< The most on one switch, over all jobs.
    uint32_t ports = 8;    ///< The most that one switch has.
    uint32_t routes = 512; ///< The most that a switch has.
};

/// Builds ATP's switch, a router that also adds. docs/scenarios/aggregation.md explains its logic.
pisa::Program MakeAtpProgram(const AtpLayout& layout);

/// Adds what the control plane loads into one switch for the groups of job @p number.
void AddAtpEntries(pisa::Entries& entries,
                   bool paired,
                   const Topology& topology,
                   const AggregationTree& tree,
                   uint32_t number,
                   NodeId node);

} // namespace ns3::innet

#endif // ATP_PROGRAM_H
