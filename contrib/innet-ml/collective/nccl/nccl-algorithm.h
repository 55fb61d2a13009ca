// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NCCL_ALGORITHM_H
#define INNET_NCCL_ALGORITHM_H

#include "nccl-choice.h"

#include "ns3/chunk-algorithm.h"

namespace ns3::innet
{

/// NCCL's rings, trees, NVLS and sends, and its choice among them.
class NcclAlgorithm : public ChunkAlgorithm
{
  public:
    /// @param cluster Must outlive this; its profile has the costs. @param settings Its limits.
    explicit NcclAlgorithm(const GpuCluster& cluster, const NcclSettings& settings = {});

    std::string Refuse(const Collective& collective, const RankGroup& group) const override;
    std::string Describe(const Collective& collective, const RankGroup& group) const override;
    ChunkPlan Plan(const Collective& collective, const RankGroup& group) const override;

  private:
    /// What is kept for a list of ranks.
    struct Known
    {
        NcclLayout layout; ///< Where they lie.
        /// By kind, root, pattern, protocol and channels.
        std::map<std::array<uint32_t, 5>, std::shared_ptr<ChunkCode>> codes{};
    };

    Known& Find(const RankGroup& group) const; ///< @return It, made if need be.

    /// @return How it does @p collective.
    NcclChoice Choose(const Collective& collective, const NcclLayout& layout) const;

    NcclSettings m_settings;                            ///< As given.
    NcclCosts m_costs;                                  ///< Of the hosts.
    NcclBeliefs m_beliefs;                              ///< About the hosts.
    mutable std::map<std::vector<Rank>, Known> m_known; ///< Dropped when it grows large.
    mutable std::size_t m_knownPhases = 0;              ///< In its programs.
};

} // namespace ns3::innet

#endif // INNET_NCCL_ALGORITHM_H
