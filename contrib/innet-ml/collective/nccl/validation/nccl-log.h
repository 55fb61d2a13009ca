// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NCCL_LOG_H
#define INNET_NCCL_LOG_H

#include "nccl-series.h"

namespace ns3::innet
{

/// What the user says of logs that do not say it themselves.
struct NcclLogHints
{
    std::string op = "auto";               ///< --op
    std::optional<uint32_t> nodes{};       ///< --nodes
    std::optional<uint32_t> gpusPerNode{}; ///< --gpus-per-node
};

/// What a file of nccl-tests' output holds.
struct NcclLog
{
    std::vector<NcclSeries> series; ///< Its tables, in order.
    std::vector<std::string> notes; ///< What was left out, and why.
};

/// @return The names of the operations, which are those of nccl-tests' programs less "_perf".
std::vector<std::string> ListNcclOperations();

/// @return The operation called @p name, which must be one of those.
CollectiveKind ParseNcclOperation(const std::string& name);

/// @return Whether @p text has nccl-tests' heading, or a row of its results.
bool IsNcclLog(const std::string& text);

/**
 * Reads what nccl-tests has printed, in any of its layouts since 2019, among the lines and
 * prefixes of launchers and of NCCL_DEBUG. Throws an InputError with the file and line.
 */
NcclLog ReadNcclLog(const std::string& path, const NcclLogHints& hints);

} // namespace ns3::innet

#endif // INNET_NCCL_LOG_H
