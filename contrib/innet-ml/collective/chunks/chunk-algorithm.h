// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CHUNK_ALGORITHM_H
#define INNET_CHUNK_ALGORITHM_H

#include "chunk-alone.h"
#include "collective-fast-carrier.h"

#include "ns3/collective-algorithm.h"

namespace ns3::innet
{

/// A program, with what is worked out from it once.
struct ChunkCode
{
    ChunkProgram program;              ///< What the GPUs do.
    std::optional<ChunkTimer> timer{}; ///< Made when it is first timed alone.
};

/// How one operation is done.
struct ChunkPlan
{
    std::shared_ptr<ChunkCode> code; ///< Operations of other sizes may share it.
    ChunkSizes sizes;                ///< Its own.
};

/**
 * An algorithm that is written as chunk programs, and so runs with packets, without, and alone.
 *
 * With packets, only what crosses the fabric is sent as messages; NVLink is always a fluid link.
 * Without them, a short operation runs slice by slice beside all others. A long one is timed
 * alone, and then shares the links as a steady flow for each strand.
 */
class ChunkAlgorithm : public CollectiveAlgorithm
{
  public:
    /// Without packets and values, an operation with more steps than this runs as steady flows.
    static constexpr double MOST_STEPS = 400'000;

    /// @param cluster Must outlive this.
    explicit ChunkAlgorithm(const GpuCluster& cluster);
    ~ChunkAlgorithm() override;

    /**
     * Call this before the first task; SimulateAlone does without. Both must outlive this.
     * @param links Carries copies over NVLink, and if @p packets is null all else too.
     * @param packets Carries messages between NICs.
     */
    void UseCarriers(FastCarrier& links, CollectiveCarrier* packets);

    /// @return How it does an operation that is padded, and not empty, for two members or more.
    virtual ChunkPlan Plan(const Collective& collective, const RankGroup& group) const = 0;

    /// @return The duration that SimulateAlone gives, without listing flows.
    double TimeAlone(const Collective& collective, const RankGroup& group) const;

    std::unique_ptr<CollectiveTask> MakeTask(const CollectiveCall& call) override;
    std::optional<CollectiveEstimate> SimulateAlone(const Collective& collective,
                                                    const RankGroup& group,
                                                    bool timed = true) const override;

  protected:
    const GpuCluster& m_cluster; ///< Where it runs.

  private:
    class Operation;
    class Task;

    FastCarrier* m_links = nullptr;                              ///< See UseCarriers.
    CollectiveCarrier* m_packets = nullptr;                      ///< Likewise.
    std::map<uint64_t, std::shared_ptr<Operation>> m_operations; ///< By CollectiveCall::operation.
    std::vector<uint64_t> m_finished; ///< Of those: kept until their last timers have ended.
};

} // namespace ns3::innet

#endif // INNET_CHUNK_ALGORITHM_H
