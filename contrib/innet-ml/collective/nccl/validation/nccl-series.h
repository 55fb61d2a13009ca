// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NCCL_SERIES_H
#define INNET_NCCL_SERIES_H

#include "ns3/nccl-choice.h"

namespace ns3::innet
{

/// One table of nccl-tests: an operation on one cluster, at several sizes.
struct NcclSeries
{
    /// One size.
    struct Row
    {
        uint64_t bytes; ///< The full buffer.
        double micros;  ///< Out of place.
    };

    std::string set;                                  ///< The name of its cluster, or its file.
    CollectiveKind kind = CollectiveKind::ALL_REDUCE; ///< SEND is sendrecv_perf.
    uint32_t nodes = 0;                               ///< How many.
    uint32_t gpusPerNode = 0;                         ///< In use.
    double nicGbps = 0;                               ///< Or 0 for the profile's.
    NcclSettings settings{};                          ///< What NCCL was held to.
    std::vector<Row> rows{};                          ///< Not empty.
};

/// From this size up, time is bandwidth, and clusters of the same hardware agree.
constexpr uint64_t NCCL_LARGE_BYTES = uint64_t{256} << 20;

/// @return The microseconds of every row, on the rail fabric of `collective` with such hosts.
std::vector<double> SimulateSeries(const Document& profile, const std::vector<NcclSeries>& series);

/// Public measurements of one cluster.
struct NcclSet
{
    std::string host;               ///< The built-in profile of its servers.
    std::string use;                ///< "fitted", "counted" or "further": see the file.
    std::vector<NcclSeries> series; ///< Its tables.
};

/// @return The sets of nccl-measurements.toml.
std::vector<NcclSet> GetPublishedNcclSets();

/// @return The tables of the sets that the built-in profile @p host is fitted to.
std::vector<NcclSeries> GetFittedNcclSeries(const std::string& host);

} // namespace ns3::innet

#endif // INNET_NCCL_SERIES_H
