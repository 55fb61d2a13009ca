// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATP_WORKER_H
#define ATP_WORKER_H

#include "atp-server.h"

#include "ns3/allreduce-slot-worker.h"

namespace ns3::innet
{

/**
 * An ATP worker, with the job's server for each slot whose number is its rank modulo the workers.
 * It sends a packet again before its timeout if the same server has answered a much later one, or
 * if results have stopped coming.
 */
class AtpWorker : public SlotWorker
{
  public:
    /// @return The type.
    static TypeId GetTypeId();

    /**
     * @param job What it shares with the others.
     * @param chunk The values in a packet.
     * @param interval Between its gradients. It leaves the link room for its server's results,
     *        which would otherwise wait behind a whole window.
     */
    AtpWorker(AtpJob job, uint32_t chunk, double interval);

    void ReceivePayload(Frame payload, uint64_t source, Picoseconds now) override;

    /// @return What its server has counted.
    const AtpCounters& GetCounters() const;

  protected:
    void DoDispose() override;

  private:
    /// A packet that was sent once.
    struct Sent
    {
        uint32_t slot;  ///< Its own.
        uint64_t order; ///< As in that slot's Place then.
    };

    /// What a slot has beyond a SlotWorker's.
    struct Place
    {
        uint32_t index = 0;   ///< The aggregator that the first group on a switch tries.
        uint64_t order = 0;   ///< Of its packet among those sent once; 0 once resent or answered.
        Picoseconds sent = 0; ///< When that packet was last made.
    };

    void SendRound(const SlotRound& round,
                   const uint32_t* words,
                   bool again,
                   Picoseconds now) override;
    void Join();
    Frame MakePayload(const AtpHeader& header, const uint32_t* words) const;
    void SendPaced(Picoseconds now);
    void Serve(const AtpHeader& header, const Frame& payload, uint32_t sender, Picoseconds now);
    void ResendOvertaken(uint32_t server, uint64_t order, Picoseconds now);
    void WatchForSilence(Picoseconds now);

    AtpJob m_atp;                                   ///< The job.
    AtpServer m_server;                             ///< For its share of the slots.
    uint16_t m_group = 0;                           ///< Its own.
    uint32_t m_bit = 0;                             ///< Its own there.
    std::vector<Place> m_places;                    ///< By slot; empty until it first sends.
    std::vector<std::deque<Sent>> m_sent;           ///< By server, in order.
    uint64_t m_order = 0;                           ///< Of the last of those.
    double m_interval;                              ///< In picoseconds.
    double m_due = 0;                               ///< When the next gradient's turn comes.
    std::deque<std::pair<Frame, uint32_t>> m_paced; ///< Gradients that wait, with their servers.
    bool m_isPausing = false;                       ///< Whether a call of SendPaced is scheduled.
    Picoseconds m_roundTrip = 0;                    ///< Smoothed, of packets that were sent once.
    Picoseconds m_lastResult = 0;                   ///< When it came.
    bool m_hasCollided = false;                     ///< Whether a result has told of a collision.
    bool m_isWatching = false; ///< Whether a call of WatchForSilence is scheduled.
};

} // namespace ns3::innet

#endif // ATP_WORKER_H
