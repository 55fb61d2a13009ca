// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CLUSTER_BENCHMARK_H
#define INNET_CLUSTER_BENCHMARK_H

#include "ns3/cluster-helper.h"
#include "ns3/innet-timeline.h"
#include "ns3/net-bulletin.h"

namespace ns3::innet
{

class CsvWriter;

/**
 * Times one kind of operation on a cluster, as nccl-tests does. All ranks enter each round
 * together, and it ends when the last has finished. It must outlive the simulation.
 */
class CollectiveBenchmark
{
  public:
    /// Declares --op, --bytes, --min-bytes, --dtype, --root, --iterations, --groups and --layout.
    void AddFlags(Flags& flags);

    /// Has @p options go over to fast mode if packets would take long, and nothing asks for them.
    void ChooseFidelity(RunRecord& run, ClusterOptions& options, const GpuCluster& cluster) const;

    /// Adds the groups, installs @p helper, and schedules the first round.
    void Install(RunRecord& run, ClusterHelper& helper);

    /// Sets completion_us, algbw_gb_per_s and busbw_gb_per_s, and writes sizes.csv.
    void Report(RunRecord& run) const;

  private:
    /// The rounds of one size.
    struct Size
    {
        uint64_t bytes;                     ///< Of the full buffer.
        std::vector<Picoseconds> durations; ///< Of those that have ended.
        std::string algorithm;              ///< In words.
    };

    void MakeGroups(Communicator& communicator);
    void MakeSizes(RunRecord& run);
    /// @return The operation of the first size that has rounds left.
    Collective GetCollective() const;
    void StartRound();
    /// Notes that a rank has finished the round; the only call that joins ranks.
    void EndRank(std::string_view post);

    CollectiveKind m_kind = CollectiveKind::ALL_REDUCE; ///< --op
    uint64_t m_bytes = uint64_t{16} << 20;              ///< --bytes
    std::optional<uint64_t> m_minBytes;                 ///< --min-bytes
    DataType m_type = DataType::FLOAT32;                ///< --dtype
    uint32_t m_root = 0;                                ///< --root
    uint32_t m_iterations = 1;                          ///< --iterations
    uint32_t m_groupCount = 1;                          ///< --groups
    std::string m_layout = "strided";                   ///< --layout

    RunRecord* m_run = nullptr;             ///< After Install.
    Communicator* m_communicator = nullptr; ///< Likewise.
    uint32_t m_members = 0;                 ///< Of the groups whose bandwidth is given.
    std::vector<Timeline::Track> m_tracks;  ///< By rank, with --timeline.
    std::vector<Size> m_sizes;              ///< Rising.
    std::size_t m_size = 0;                 ///< The one under way.
    uint64_t m_rounds = 0;                  ///< That have ended.
    Picoseconds m_start = 0;                ///< Of this round.
    Picoseconds m_end = 0;                  ///< The latest in it so far.
    uint64_t m_waiting = 0;                 ///< Members that have not finished it.
    double m_work = 0;                      ///< The bytes of all rounds, for the progress bar.
    double m_worked = 0;                    ///< Of those that have ended.
    /// Of a rank and its time.
    Bulletin m_ends{[this](std::string_view post) { EndRank(post); }};
};

} // namespace ns3::innet

#endif // INNET_CLUSTER_BENCHMARK_H
