// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_RING_WORKER_H
#define ALLREDUCE_RING_WORKER_H

#include "allreduce-peer-worker.h"

namespace ns3::innet
{

/**
 * The ring AllReduce, pipelined a packet at a time. Chunk c starts at worker c modulo n and gathers
 * its sum over n - 1 hops; the sum then makes n - 1 more. A worker keeps `slots` of its own chunks
 * on the way, and starts another when the sum of one comes round.
 */
class RingWorker : public PeerWorker
{
  public:
    /// @return The type.
    static TypeId GetTypeId();

  protected:
    void StartOperation(Picoseconds now) override;
    void ReceiveChunk(const ChunkMessage& message, uint32_t* words, Picoseconds now) override;

  private:
    void Launch(uint64_t chunk, Picoseconds now);
    uint32_t GetNext() const;
};

} // namespace ns3::innet

#endif // ALLREDUCE_RING_WORKER_H
