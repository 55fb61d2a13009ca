// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_COLLECTIVE_NVLINKS_H
#define INNET_COLLECTIVE_NVLINKS_H

#include "collective-carrier.h"

#include <memory>

namespace ns3::innet
{

/**
 * Carries messages within nodes. Each GPU has a link to the NVSwitches and one from them, which
 * lose nothing. Their flits are so small that they are taken as a fluid: each connection sends its
 * oldest message, and these share the links max-min fairly.
 *
 * A sum begins when all its addends are there, and takes each one's link up and one link down. A
 * multicast takes one link up and each receiver's link down.
 */
class NvLinks : public CollectiveCarrier
{
  public:
    /// @param cluster Must outlive this.
    explicit NvLinks(const GpuCluster& cluster);
    ~NvLinks() override;
    NvLinks(const NvLinks&) = delete;
    NvLinks& operator=(const NvLinks&) = delete;

    void Send(CollectiveMessage message, std::function<void()> onSent) override;

    /// Moves @p bytes between two GPUs of a node, and calls @p onArrival when they are there.
    void Move(Rank from,
              Rank to,
              uint32_t channel,
              uint64_t bytes,
              std::function<void()> onArrival);

    /// @return The bytes that GPUs have sent to the NVSwitches.
    uint64_t GetBytes() const;

  private:
    class Node;

    Node& GetNode(Rank rank);

    const GpuCluster& m_cluster;                ///< Where.
    std::vector<std::unique_ptr<Node>> m_nodes; ///< Null until used.
    uint64_t m_bytes = 0;                       ///< Sent so far.
};

} // namespace ns3::innet

#endif // INNET_COLLECTIVE_NVLINKS_H
