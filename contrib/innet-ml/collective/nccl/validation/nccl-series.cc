// SPDX-License-Identifier: GPL-2.0-only

#include "nccl-series.h"

#include "nccl-log.h"

#include "ns3/innet-error.h"
#include "ns3/innet-integer.h"
#include "ns3/nccl-algorithm.h"

#include <cmath>
#include <numeric>

namespace ns3::innet
{

std::vector<double>
SimulateSeries(const Document& profile, const std::vector<NcclSeries>& series)
{
    const GpuHostProfile host(profile);
    std::vector<double> micros;
    for (const NcclSeries& table : series)
    {
        const auto nics =
            static_cast<uint32_t>(DivideUp(uint64_t{table.gpusPerNode} * host.nics, host.gpus));
        const ClusterShape shape{table.nodes, table.gpusPerNode, nics};
        const uint64_t rate = table.nicGbps > 0 ? std::llround(table.nicGbps * 1e9) : host.nicRate;
        const GpuCluster cluster(host, shape, MakeRailFabric(shape, {rate, 500 * NANOSECOND}));
        const NcclAlgorithm nccl(cluster, table.settings);
        // In sendrecv_perf each link carries one send, so one of them stands for all.
        RankGroup group;
        group.ranks.resize(table.kind == CollectiveKind::SEND ? 2 : cluster.CountRanks());
        std::iota(group.ranks.begin(), group.ranks.end(), 0);
        if (const std::string why = nccl.Refuse({CollectiveKind::ALL_REDUCE}, group);
            table.kind == CollectiveKind::ALL_REDUCE && !why.empty())
        {
            throw InputError(table.set + ": NVLS cannot have run, since " + why);
        }
        for (const NcclSeries::Row& row : table.rows)
        {
            micros.push_back(1e6 * nccl.TimeAlone({table.kind, row.bytes}, group));
        }
    }
    return micros;
}

std::vector<NcclSet>
GetPublishedNcclSets()
{
    const Document published = ParseToml(
#include "nccl-measurements.toml.inc"
        ,
        "nccl-measurements.toml");
    std::vector<NcclSet> sets;
    for (const Document& entry : published.GetItems("sets"))
    {
        NcclSet& set =
            sets.emplace_back(NcclSet{entry.At("host").AsText(), entry.At("use").AsText(), {}});
        for (const Document& run : entry.GetItems("runs"))
        {
            NcclSeries& series = set.series.emplace_back();
            series.set = entry.At("name").AsText();
            series.kind = ParseNcclOperation(run.At("op").AsText());
            series.nodes = static_cast<uint32_t>(entry.At("nodes").AsUnsigned());
            series.gpusPerNode = static_cast<uint32_t>(entry.At("gpus_per_node").AsUnsigned());
            series.nicGbps = entry.At("nic_gbps").AsReal();
            series.settings.nvls = entry.Get("nvls", true).AsBool();
            uint64_t bytes = run.At("bytes").AsUnsigned();
            for (const Document& micros : run.GetItems("us"))
            {
                series.rows.push_back({bytes, micros.AsReal()});
                bytes *= run.Get("factor", 2).AsUnsigned();
            }
        }
    }
    return sets;
}

std::vector<NcclSeries>
GetFittedNcclSeries(const std::string& host)
{
    std::vector<NcclSeries> series;
    for (const NcclSet& set : GetPublishedNcclSets())
    {
        if (set.use == "fitted" && set.host == host)
        {
            series.insert(series.end(), set.series.begin(), set.series.end());
        }
    }
    return series;
}

} // namespace ns3::innet
