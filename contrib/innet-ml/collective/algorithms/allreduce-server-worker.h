// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_SERVER_WORKER_H
#define ALLREDUCE_SERVER_WORKER_H

#include "allreduce-peer-worker.h"

#include <unordered_map>
#include <vector>

namespace ns3::innet
{

/**
 * AllReduce through parameter servers that share the workers' hosts. Worker c modulo n serves chunk
 * c: all push their values to it, and it sends each the sum. A worker keeps `slots` chunks on the
 * way, and a sum releases the next.
 */
class ParameterServerWorker : public PeerWorker
{
  public:
    /// @return The type.
    static TypeId GetTypeId();

  protected:
    void StartOperation(Picoseconds now) override;
    void ReceiveChunk(const ChunkMessage& message, uint32_t* words, Picoseconds now) override;

  private:
    /// A chunk that this worker serves, and that not all have pushed.
    struct Partial
    {
        std::vector<uint32_t> sums; ///< So far.
        uint32_t pushes = 0;        ///< In them.
    };

    void PushWhileFree(Picoseconds now);
    void Serve(uint64_t chunk, const uint32_t* words, Picoseconds now);

    std::unordered_map<uint64_t, Partial> m_partials; ///< By chunk.
    uint64_t m_next = 0;                              ///< The chunk to push next.
    uint32_t m_free = 0;                              ///< Slots with no chunk on the way.
};

} // namespace ns3::innet

#endif // ALLREDUCE_SERVER_WORKER_H
