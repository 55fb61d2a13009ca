// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PROCESS_GROUP_H
#define INNET_PROCESS_GROUP_H

#include "ns3/innet-document.h"

#include <exception>
#include <string>
#include <vector>

/// @file
/// How a RunRecord begins and ends its Processes. Internal.

namespace ns3::innet
{

/// @return The value of --processes, which is then 1 again for the next scenario.
uint32_t TakeProcessesFlag();

/// Joins the @p count that a launcher has started. All must have the same @p parameters.
void JoinProcesses(uint32_t count, const std::string& parameters);

/// Refuses a flag among @p words that names a pipe or a descriptor, which only one could read.
void RefusePipes(const std::vector<std::string>& words);

/// Refuses to go on if the processes have read different contents at one path. All must call it.
void CompareFilesRead();

/**
 * Ends this process's part. Any other that has not ended yet then throws the same error.
 * @param error Why the scenario broke off, or null. It becomes that of another if that had one.
 * @param failure Why the run failed its check, or "". Likewise.
 * @return What summary.json's "host" tells of each process; an empty list if there is one.
 */
Document LeaveProcesses(std::exception_ptr& error, std::string& failure);

} // namespace ns3::innet

#endif // INNET_PROCESS_GROUP_H
