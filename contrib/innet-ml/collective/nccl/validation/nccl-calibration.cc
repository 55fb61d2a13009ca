// SPDX-License-Identifier: GPL-2.0-only

#include "nccl-fit.h"
#include "nccl-log.h"

#include "ns3/calibrate-profile.h"
#include "ns3/collective-nic-share.h"
#include "ns3/innet-error.h"
#include "ns3/innet-flags.h"
#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet
{
namespace
{

constexpr size_t MOST_NCCL_ROWS = 2000;

/// The flags of `innet calibrate` that are for logs.
struct LogOptions
{
    NcclLogHints hints;
    std::optional<uint32_t> nicsPerNode;
    std::optional<uint64_t> rate;
    std::string algorithm = "auto";
};

/// @return One table for each operation and cluster, with the median of each size's times.
std::vector<NcclSeries>
MergeRepeats(const std::vector<NcclSeries>& tables)
{
    const auto getKey = [](const NcclSeries& table) {
        const NcclSettings& held = table.settings;
        return std::tie(table.kind,
                        table.nodes,
                        table.gpusPerNode,
                        held.pattern,
                        held.protocol,
                        held.nvls);
    };
    std::vector<NcclSeries> merged;
    std::vector<std::map<uint64_t, std::vector<double>>> times;
    for (const NcclSeries& table : tables)
    {
        const auto index = static_cast<size_t>(
            std::find_if(merged.begin(),
                         merged.end(),
                         [&](const NcclSeries& other) { return getKey(other) == getKey(table); }) -
            merged.begin());
        if (index == merged.size())
        {
            merged.emplace_back(table).rows.clear();
            times.emplace_back();
        }
        for (const NcclSeries::Row& row : table.rows)
        {
            times[index][row.bytes].push_back(row.micros);
        }
    }
    size_t rows = 0;
    for (size_t index = 0; index < merged.size(); ++index)
    {
        for (auto& [bytes, micros] : times[index])
        {
            std::sort(micros.begin(), micros.end());
            merged[index].rows.push_back({bytes, micros[(micros.size() - 1) / 2]});
        }
        rows += times[index].size();
    }
    if (rows > MOST_NCCL_ROWS)
    {
        throw InputError(
            Concat("the logs have ", rows, " different rows; the most is ", MOST_NCCL_ROWS));
    }
    return merged;
}

/// Notes each table in which several sizes took far longer than a larger one.
void
NoteStalls(const std::vector<NcclSeries>& series, FitProblem& problem)
{
    for (const NcclSeries& table : series)
    {
        size_t stalls = 0;
        double least = FluidLinks::UNLIMITED;
        for (auto row = table.rows.rbegin(); row != table.rows.rend(); ++row)
        {
            stalls += row->micros > 1.5 * least ? 1 : 0;
            least = std::min(least, row->micros);
        }
        if (stalls > 2)
        {
            problem.notes.push_back(
                Concat(table.set, ": ", stalls, " sizes took over 1.5 times as long as a larger ") +
                "one. No profile reproduces stalls; try a process and a CPU core for each GPU");
        }
    }
}

/// @return The profile's rate of a NIC if it explains the largest sizes; or else the slowest
/// usual one that is fast enough.
double
InferNicGbps(const Document& profile, const std::vector<NcclSeries>& series)
{
    const double own = profile.At("nic_gbps").AsReal();
    std::vector<NcclSeries> largest;
    for (const NcclSeries& table : series)
    {
        if (table.nodes > 1 && table.rows.back().bytes >= NCCL_LARGE_BYTES / 4)
        {
            largest.emplace_back(table).rows = {table.rows.back()};
        }
    }
    const auto getSlowness = [&](double gbps) {
        const auto micros =
            SimulateSeries(WithProfileValues(profile, {{"nic_gbps", gbps}}), largest);
        double most = 0;
        for (size_t index = 0; index < largest.size(); ++index)
        {
            most = std::max(most, micros[index] / largest[index].rows[0].micros);
        }
        return most;
    };
    constexpr double TOO_SLOW = 1.15;
    if (const double slowness = getSlowness(own);
        largest.empty() || (slowness > 0.7 && slowness < TOO_SLOW))
    {
        return own;
    }
    for (const double gbps : {1, 10, 25, 50, 100, 200, 400, 800, 1600})
    {
        if (getSlowness(gbps) < TOO_SLOW)
        {
            return gbps;
        }
    }
    return own;
}

/// Gives the host the logs' GPUs, and the NICs that the flags or the times say that they have.
void
DescribeHost(const Document& profile,
             const LogOptions& options,
             const std::vector<NcclSeries>& series,
             FitProblem& problem)
{
    const GpuHostProfile host(profile);
    uint32_t gpus = 1;
    for (const NcclSeries& table : series)
    {
        gpus = std::max(gpus, table.gpusPerNode);
    }
    const auto share = static_cast<uint32_t>(DivideUp(uint64_t{gpus} * host.nics, host.gpus));
    const uint32_t all =
        std::max(1U,
                 options.nicsPerNode ? CountNicsInUse(host, gpus, *options.nicsPerNode) : share);
    if (all < options.nicsPerNode)
    {
        problem.notes.push_back(Concat("of a node's ", *options.nicsPerNode, " NICs, only the ") +
                                Concat(all, " beside the logs' GPUs can have sent"));
    }
    if (all > gpus && all % gpus != 0)
    {
        throw InputError(
            Concat("--nics-per-node must be at most the ", gpus, " GPUs of a node, or a multiple"));
    }
    const uint32_t nics = std::min(all, gpus);
    if (nics * host.gpus != gpus * host.nics || gpus > host.gpus)
    {
        problem.given = {{"gpus", gpus}, {"nics", nics}};
    }
    const double gbps = options.rate
                            ? static_cast<double>(*options.rate) / 1e9 * all / nics
                            : InferNicGbps(WithProfileValues(profile, problem.given), series);
    if (gbps != profile.At("nic_gbps").AsReal())
    {
        problem.given.emplace_back("nic_gbps", gbps);
    }
    if (!options.rate && std::any_of(series.begin(), series.end(), [](const NcclSeries& table) {
            return table.nodes > 1;
        }))
    {
        problem.notes.push_back(
            Concat("logs do not name their network; it is taken as ", nics, " x ", gbps) +
            Concat(" Gb/s for ", gpus, " GPUs, unless --nics-per-node and --rate say otherwise"));
    }
}

std::vector<NcclSeries>
ReadLogs(const std::vector<std::string>& paths, const LogOptions& options, FitProblem& problem)
{
    std::vector<NcclSeries> series;
    for (const std::string& path : paths)
    {
        const NcclLog log = ReadNcclLog(path, options.hints);
        series.insert(series.end(), log.series.begin(), log.series.end());
        problem.notes.insert(problem.notes.end(), log.notes.begin(), log.notes.end());
    }
    for (NcclSeries& table : series)
    {
        if (options.algorithm != "auto")
        {
            table.settings.pattern = options.algorithm == "ring"   ? NcclPattern::RING
                                     : options.algorithm == "tree" ? NcclPattern::TREE
                                                                   : NcclPattern::NVLS;
        }
    }
    return MergeRepeats(series);
}

FitProblem
MakeHostProblem(const Document& profile,
                const std::vector<std::string>& paths,
                const LogOptions& options)
{
    FitProblem problem;
    const bool published = paths.empty();
    const std::vector<NcclSeries> series =
        published
            ? GetFittedNcclSeries(GpuHostProfile(profile).nvSwitchReduces ? "dgx-h100" : "dgx-a100")
            : ReadLogs(paths, options, problem);
    if (!published)
    {
        DescribeHost(profile, options, series, problem);
        NoteStalls(series, problem);
    }
    for (const NcclSeries& table : series)
    {
        const std::string op = ListNcclOperations().at(static_cast<size_t>(table.kind));
        const std::string shape = Concat(table.nodes, 'x', table.gpusPerNode);
        for (const NcclSeries::Row& row : table.rows)
        {
            problem.points.push_back({Concat(published ? table.set : shape,
                                             ' ',
                                             op,
                                             ", ",
                                             FormatBytes(row.bytes),
                                             " (us)"),
                                      row.micros,
                                      {{"op", op}, {"set", published ? table.set : shape}}});
        }
    }
    problem.costs = ListNcclCosts(profile);
    problem.predict = [series](const Document& host) { return SimulateSeries(host, series); };
    problem.fit = [series, published](const Document& host, const std::vector<bool>& used) {
        const NcclFit fit(published ? WithUnfittedNcclCosts(host) : host, series, !published);
        return fit.Name(fit.Fit(used, true));
    };
    return problem;
}

FitReader
DeclareLogFlags(Flags& flags)
{
    const auto options = std::make_shared<LogOptions>();
    std::vector<std::string> ops = ListNcclOperations();
    ops.insert(ops.begin(), "auto");
    flags.AddChoice("op", "Of a log that does not name it", options->hints.op, ops);
    flags.Add("nodes", "Of a log that does not list its devices", options->hints.nodes)
        .Range(1, GpuCluster::MAX_RANKS);
    flags.Add("gpus-per-node", "Likewise", options->hints.gpusPerNode).Range(1, 1024);
    flags
        .Add("nics-per-node",
             "NICs of a log's GPUs in a node; auto is the profile's share",
             options->nicsPerNode)
        .Range(0, 1024);
    flags.AddRate("rate", "Of each of those NICs; auto infers it from the times", options->rate)
        .Range(1e6, 1e13);
    flags.AddChoice("algorithm",
                    "What NCCL_ALGO was, if a log does not show it",
                    options->algorithm,
                    {"auto", "ring", "tree", "nvls"});
    return {{"op", "nodes", "gpus-per-node", "nics-per-node", "rate", "algorithm"},
            [options](const Document& profile, const std::vector<std::string>& paths) {
                return MakeHostProblem(profile, paths, *options);
            }};
}

std::string
SuggestHost(const std::string& text)
{
    const std::string lower = ToLower(text);
    const bool ampere = lower.find("a100-") != std::string::npos ||
                        lower.find("nvidia a100") != std::string::npos ||
                        lower.find("nvidia a800") != std::string::npos;
    return !IsNcclLog(text) ? "" : ampere ? "dgx-a100" : "dgx-h100";
}

const Registered<Calibration> NCCL_CALIBRATIONS(
    {{"gpu-host", "files of what nccl-tests prints", nullptr, DeclareLogFlags, SuggestHost}});

} // namespace
} // namespace ns3::innet
