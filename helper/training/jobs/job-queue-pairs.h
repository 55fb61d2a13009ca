// SPDX-License-Identifier: GPL-2.0-only

#ifndef JOB_QUEUE_PAIRS_H
#define JOB_QUEUE_PAIRS_H

#include "job-letter.h"

namespace ns3::innet
{

/**
 * Carries chunks between NICs as flows, but in the order that packets would have: the messages of
 * a queue pair leave one after another, whichever operations they belong to. Flows that shared it
 * evenly would keep those operations in step, so that all wait at the same time.
 */
class QueuePairs : public CollectiveCarrier
{
  public:
    /// @param links They carry the flows, and their onMessage is called. Both must outlive this.
    QueuePairs(const GpuCluster& cluster, FastCarrier& links);

    /// @param message It names its NICs, and has been copied to the first.
    void Send(CollectiveMessage message, std::function<void()> onSent) override;

  private:
    /// One direction of a queue pair. Switches buffer, so the NIC's link and the rest go apart.
    struct Pair
    {
        ChunkRoute route;                  ///< Its way.
        std::deque<NicLetter> letters{};   ///< That one of the two parts has yet to carry.
        std::array<std::size_t, 2> done{}; ///< By part: how many of those it has carried.
    };

    void Carry(Pair& pair, std::size_t part);   ///< Starts that part's next letter.
    void Carried(Pair& pair, std::size_t part); ///< Ends it.

    const GpuCluster& m_cluster;          ///< Where.
    FastCarrier& m_links;                 ///< Of the cluster.
    std::map<QueuePairKey, Pair> m_pairs; ///< By both NICs and the channel.
};

} // namespace ns3::innet

#endif // JOB_QUEUE_PAIRS_H
