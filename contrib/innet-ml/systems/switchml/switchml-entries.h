// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWITCHML_ENTRIES_H
#define SWITCHML_ENTRIES_H

#include "switchml-layout.h"

#include "ns3/allreduce-tree.h"
#include "ns3/pisa-entries.h"

#include <vector>

namespace ns3::innet
{

/**
 * Adds what the control plane loads into one switch for SwitchML: who sends on which port, the
 * loopback ports of further passes, and where results go.
 * @param trees By job.
 */
void AddSwitchMlEntries(pisa::Entries& entries,
                        const SwitchMlLayout& layout,
                        const Topology& topology,
                        const std::vector<AggregationTree>& trees,
                        NodeId node);

/// @return How many children the switch has in the jobs before @p job, which numbers that job's.
uint32_t CountEarlierChildren(const std::vector<AggregationTree>& trees, uint32_t job, NodeId node);

} // namespace ns3::innet

#endif // SWITCHML_ENTRIES_H
