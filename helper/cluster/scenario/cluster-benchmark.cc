// SPDX-License-Identifier: GPL-2.0-only

#include "cluster-benchmark.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-run-record.h"
#include "ns3/innet-text.h"
#include "ns3/innet-unused-flags.h"
#include "ns3/net-schedule.h"

#include <algorithm>
#include <array>

namespace ns3::innet
{

namespace
{

constexpr double MOST_BUFFER_BYTES = 1ULL << 40;
constexpr uint64_t MOST_PACKET_BYTES = uint64_t{16} << 30; ///< Of all ranks: some 10 CPU seconds.
constexpr double BYTES_PER_GB = 1e9;

double
GetMedian(std::vector<Picoseconds> times)
{
    std::sort(times.begin(), times.end());
    return static_cast<double>(times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

/// Tells of the flags that an operation of @p kind does not read on this cluster.
void
NoticeIdleFlags(RunRecord& run, const ClusterSite& site, CollectiveKind kind)
{
    const std::string& algorithm = site.options.algorithm;
    if (algorithm != "auto" && algorithm != "ring" && algorithm != "tree" && algorithm != "nvls")
    {
        NoticeUnused(run, {"protocol", "channels"}, "with --algorithm=" + algorithm);
    }
    else if (kind == CollectiveKind::ALL_TO_ALL || kind == CollectiveKind::SEND)
    {
        NoticeUnused(run, {"protocol"}, "with --op=" + ToString(kind));
    }
    if (site.cluster.GetShape().nodes == 1)
    {
        NoticeUnused(run,
                     {"delay", "host-delay", "loss", "corrupt", "duplicate", "jitter", "mtu", "cc"},
                     "within one node");
    }
}

/// Points to fast mode if all ranks together have so many @p bytes that packets take minutes.
void
NoticeLongRun(RunRecord& run, const ClusterSite& site, double bytes)
{
    constexpr double MANY_BYTES = 64.0 * (1 << 30);
    const bool hasPackets = site.network != nullptr && site.cluster.GetShape().nodes > 1;
    if (bytes >= MANY_BYTES && !run.IsDescribing() && (hasPackets || site.communicator.HasValues()))
    {
        run.Notice("simulating every byte of this may take minutes or more; --fidelity=fast gives "
                   "its time in seconds");
    }
}

} // namespace

void
CollectiveBenchmark::AddFlags(Flags& flags)
{
    std::vector<std::pair<std::string, CollectiveKind>> kinds;
    for (int kind = 0; kind <= static_cast<int>(CollectiveKind::SEND); ++kind)
    {
        kinds.emplace_back(ToString(static_cast<CollectiveKind>(kind)),
                           static_cast<CollectiveKind>(kind));
    }
    flags.AddChoice("op", "The operation", m_kind, kinds);
    flags.AddBytes("bytes", "The full buffer, as in nccl-tests", m_bytes)
        .Range(1, MOST_BUFFER_BYTES);
    flags.AddBytes("min-bytes", "Halve --bytes down to this, and run each size", m_minBytes)
        .Range(1, MOST_BUFFER_BYTES);
    flags.AddChoice("dtype",
                    "Element type",
                    m_type,
                    {{"float32", DataType::FLOAT32},
                     {"bfloat16", DataType::BFLOAT16},
                     {"int32", DataType::INT32}});
    flags.Add("root", "The position in its group of a broadcast's or a reduce's root", m_root);
    flags.Add("iterations", "Operations of each size, one after another", m_iterations)
        .Range(1, 1e6);
    flags.Add("groups", "Equal groups of ranks, which run at once", m_groupCount)
        .Range(1, GpuCluster::MAX_RANKS);
    flags.AddChoice("layout",
                    "Whether a group's ranks are spread evenly, or neighbours",
                    m_layout,
                    {"strided", "blocks"});
}

void
CollectiveBenchmark::ChooseFidelity(RunRecord& run,
                                    ClusterOptions& options,
                                    const GpuCluster& cluster) const
{
    // The halved sizes together are about as much again, less the smallest.
    const double sizes =
        2.0 * static_cast<double>(m_bytes) - static_cast<double>(m_minBytes.value_or(m_bytes));
    if (sizes * m_iterations * cluster.CountRanks() > MOST_PACKET_BYTES && !run.IsDescribing() &&
        options.PreferFast(run.GetFlags(), cluster))
    {
        run.Notice("the ranks' buffers come to more than " + FormatBytes(MOST_PACKET_BYTES) +
                   ", so this runs with --fidelity=fast and checks no values; give "
                   "--fidelity=packet for every packet");
    }
}

void
CollectiveBenchmark::MakeGroups(Communicator& communicator)
{
    const uint32_t ranks = communicator.GetCluster().CountRanks();
    m_members = ranks / m_groupCount;
    if (ranks == 1)
    {
        throw InputError("a collective needs two ranks; see --nodes and --gpus-per-node");
    }
    if (ranks % m_groupCount != 0 || m_members < 2)
    {
        throw InputError(Concat("--groups=", m_groupCount, " does not divide ", ranks) +
                         " ranks into equal groups of two or more");
    }
    if (m_root >= m_members)
    {
        throw InputError(Concat("--root must be below the ", m_members, " ranks of a group"));
    }
    for (uint32_t group = 0; group < m_groupCount; ++group)
    {
        std::vector<Rank> members(m_members);
        for (uint32_t i = 0; i < m_members; ++i)
        {
            members[i] = m_layout == "strided" ? i * m_groupCount + group : group * m_members + i;
        }
        if (m_kind != CollectiveKind::SEND)
        {
            communicator.AddGroup(members, group, m_kind == CollectiveKind::ALL_REDUCE);
            continue;
        }
        for (uint32_t i = 0; i < m_members; ++i)
        {
            communicator.AddGroup({members[i], members[(i + 1) % m_members]}, group, false);
        }
    }
}

void
CollectiveBenchmark::MakeSizes(RunRecord& run)
{
    const uint64_t unit = Collective{m_kind, 1, m_type}.Pad(m_members).bytes;
    const std::string what =
        Collective{m_kind}.IsSharded() ? "an element for each rank" : "an element";
    if (m_bytes < unit)
    {
        throw InputError(Concat("--bytes must be at least ", unit, ", which is ", what));
    }
    if (m_bytes % unit != 0)
    {
        run.Notice(Concat("--bytes is rounded down to ", m_bytes / unit * unit) +
                   ", as nccl-tests does, so that it is a multiple of " + what);
    }
    if (m_minBytes > m_bytes)
    {
        throw InputError("--min-bytes must be at most --bytes");
    }
    for (uint64_t bytes = m_bytes; bytes >= std::max(m_minBytes.value_or(m_bytes), unit);
         bytes /= 2)
    {
        m_sizes.insert(m_sizes.begin(), {bytes / unit * unit, {}, ""});
        m_work += static_cast<double>(bytes) * m_iterations;
    }
}

Collective
CollectiveBenchmark::GetCollective() const
{
    const bool hasRoot = m_kind == CollectiveKind::BROADCAST || m_kind == CollectiveKind::REDUCE;
    return {m_kind, m_sizes[m_size].bytes, m_type, hasRoot ? m_root : 0};
}

void
CollectiveBenchmark::Install(RunRecord& run, ClusterHelper& helper)
{
    m_run = &run;
    m_communicator = &helper.GetCommunicator();
    MakeGroups(*m_communicator);
    MakeSizes(run);
    if (m_kind != CollectiveKind::BROADCAST && m_kind != CollectiveKind::REDUCE)
    {
        NoticeUnused(run, {"root"}, "with --op=" + ToString(m_kind));
    }
    if (m_groupCount == 1)
    {
        NoticeUnused(run, {"layout"}, "with one group");
    }
    NoticeIdleFlags(run, helper.GetSite(), m_kind);
    helper.Install([&](const CollectiveAlgorithm& algorithm) {
        for (m_size = 0; m_size < m_sizes.size(); ++m_size)
        {
            for (const RankGroup& group : m_communicator->GetGroups())
            {
                if (const std::string why = algorithm.Refuse(GetCollective(), group); !why.empty())
                {
                    throw InputError("--algorithm=" + helper.GetSite().options.algorithm + ": " +
                                     why);
                }
            }
            m_sizes[m_size].algorithm =
                algorithm.Describe(GetCollective(), m_communicator->GetGroups().front());
        }
        m_size = 0;
    });
    NoticeLongRun(run, helper.GetSite(), m_work * m_communicator->GetCluster().CountRanks());

    run.GetLatency({"bytes"});
    run.GetThroughput().SetUnit("bytes");
    const GpuCluster& cluster = m_communicator->GetCluster();
    for (Rank rank = 0; run.GetTimeline() != nullptr && rank < cluster.CountRanks(); ++rank)
    {
        m_tracks.push_back(run.GetTimeline()->AddTrack("ranks", Concat("rank ", rank)));
    }
    m_communicator->onResult = [this, ranks = cluster.CountRanks()](const CollectiveCall& call,
                                                                    uint64_t /* offset */,
                                                                    const Elements& data) {
        const bool isScattered = call.collective.kind == CollectiveKind::REDUCE_SCATTER;
        const bool isAlone = call.collective.kind == CollectiveKind::REDUCE;
        m_worked +=
            static_cast<double>(data.size()) * (isScattered || isAlone ? m_members : 1) / ranks;
        m_run->SetProgress(std::min(m_worked / m_work, 1.0));
    };
    ScheduleAt(0, [this] { StartRound(); });
}

void
CollectiveBenchmark::StartRound()
{
    m_start = NowPicoseconds();
    for (const RankGroup& group : m_communicator->GetGroups())
    {
        m_waiting += group.GetSize();
        for (uint32_t position = 0; position < group.GetSize(); ++position)
        {
            m_communicator
                ->Enter(group, position, GetCollective(), [this, rank = group.ranks[position]] {
                    m_ends.PostValue(rank, std::array<int64_t, 2>{rank, NowPicoseconds()});
                });
        }
    }
}

void
CollectiveBenchmark::EndRank(std::string_view post)
{
    const auto [rank, end] = Unpack<std::array<int64_t, 2>>(post);
    if (!m_tracks.empty())
    {
        m_run->GetTimeline()->AddSpan(m_tracks[rank], ToString(m_kind), m_start, end);
    }
    m_end = std::max(m_end, end);
    if (--m_waiting > 0)
    {
        return;
    }
    Size& size = m_sizes[m_size];
    size.durations.push_back(m_end - m_start);
    m_run->GetLatency().Add(m_rounds++, m_start, m_end, size.bytes);
    m_run->GetThroughput().AddEvenly(m_start, m_end, static_cast<double>(size.bytes));
    if (!m_communicator->HasValues())
    {
        m_worked += static_cast<double>(size.bytes);
        m_run->SetProgress(m_worked / m_work);
    }
    m_size += size.durations.size() == m_iterations ? 1 : 0;
    if (m_size < m_sizes.size())
    {
        StartRound();
    }
}

void
CollectiveBenchmark::Report(RunRecord& run) const
{
    const ClusterShape& shape = m_communicator->GetCluster().GetShape();
    const double busFactor = Collective{m_kind}.GetBusFactor(m_members);
    CsvWriter& table = run.AddTable(
        "sizes.csv",
        {"bytes", "elements", "completion_us", "algbw_gb_per_s", "busbw_gb_per_s", "algorithm"});
    for (const Size& size : m_sizes)
    {
        if (size.durations.empty())
        {
            break;
        }
        const double time = GetMedian(size.durations);
        const double rate = static_cast<double>(size.bytes) / BYTES_PER_GB / (time / SECOND);
        table.AddRow(size.bytes,
                     size.bytes / GetElementBytes(m_type),
                     ToMicroseconds(time),
                     rate,
                     rate * busFactor,
                     size.algorithm);
        if (&size == &m_sizes.back())
        {
            run.SetHeadline("completion_us", ToMicroseconds(time), "Completion time");
            run.SetHeadline("algbw_gb_per_s", rate, "Algorithm bandwidth");
            run.SetHeadline("busbw_gb_per_s", rate * busFactor, "Bus bandwidth");
        }
    }
    run.SetMetric("ranks", m_communicator->GetCluster().CountRanks());
    run.SetMetric("collective_bytes", m_sizes.back().bytes);
    const std::string nics = Concat(", ", shape.nicsPerNode, " x ") +
                             FormatRate(m_communicator->GetCluster().GetNicRate(0, 0)) + " a node";
    run.AddFinding(
        "Cluster",
        Concat(shape.nodes, " x ", shape.gpusPerNode, " GPUs", shape.nodes > 1 ? nics : ""));
    run.AddFinding("Algorithm", m_sizes.back().algorithm);
    if (m_sizes.size() > 1)
    {
        run.AddPlot({"Bus bandwidth by size",
                     "sizes.csv",
                     "bytes",
                     {"busbw_gb_per_s"},
                     Plot::Style::LINES,
                     true});
        run.AddPlot({"Time by size",
                     "sizes.csv",
                     "bytes",
                     {"completion_us"},
                     Plot::Style::LINES,
                     true,
                     true});
    }
}

} // namespace ns3::innet
