// SPDX-License-Identifier: GPL-2.0-only

#ifndef CHAKRA_WORKLOAD_H
#define CHAKRA_WORKLOAD_H

#include "ns3/workload-graph.h"
#include "ns3/workload-options.h"

#include <optional>
#include <string>
#include <vector>

namespace ns3::innet
{

/// Where a Chakra trace is.
struct ChakraFiles
{
    std::string prefix;             ///< What the names of its files begin with.
    std::vector<std::string> ranks; ///< The file of each rank.
    std::string groups;             ///< Its group file, or "".
};

/**
 * @param path A trace's prefix, any one of its files, or a folder that holds just one trace.
 * @return Its files, if @p path is one of these. Throws InputError if a rank's is missing.
 */
std::optional<ChakraFiles> FindChakraFiles(const std::string& path);

/// Throws InputError for a bad trace, and CheckError for one that cannot finish.
Workload ReadChakraTrace(const ChakraFiles& files, const WorkloadOptions& options);

} // namespace ns3::innet

#endif // CHAKRA_WORKLOAD_H
