// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATP_WORKER_H
#define ATP_WORKER_H

#include "atp-server.h"

#include "ns3/allreduce-slot-worker.h"

namespace ns3::innet
{

/**
 * An ATP worker, with the job's server for each slot whose number is its rank modulo the workers.
 * It sends a packet again before its timeout once many later ones have had their results.
 */
class AtpWorker : public SlotWorker
{
  public:
    /// @return The type.
    static TypeId GetTypeId();

    /// @param job What it shares with the others. @param chunk The values in a packet.
    AtpWorker(AtpJob job, uint32_t chunk);

    void ReceivePayload(Frame payload, uint64_t source, Picoseconds now) override;

    /// @return What its server has counted.
    const AtpCounters& GetCounters() const;

  private:
    /// What a slot has beyond a SlotWorker's.
    struct Place
    {
        uint32_t index = 0; ///< The aggregator that the first group on a switch tries.
        uint64_t order = 0; ///< Of its packet among those sent once; 0 if that was resent.
    };

    void SendRound(const SlotRound& round,
                   const uint32_t* words,
                   bool again,
                   Picoseconds now) override;
    void Join();
    void Send(const AtpHeader& header, const uint32_t* words, uint32_t rank, Picoseconds now);
    void Serve(const AtpHeader& header, const Frame& payload, uint32_t sender, Picoseconds now);
    void ResendOvertaken(uint64_t order, Picoseconds now);

    AtpJob m_atp;                 ///< The job.
    AtpServer m_server;           ///< For its share of the slots.
    uint16_t m_group = 0;         ///< Its own.
    uint32_t m_bit = 0;           ///< Its own there.
    std::vector<Place> m_places;  ///< By slot; empty until it first sends.
    std::deque<SlotRound> m_sent; ///< The last packets that were sent once, in order.
    uint64_t m_order = 0;         ///< Of the last of those.
};

} // namespace ns3::innet

#endif // ATP_WORKER_H
