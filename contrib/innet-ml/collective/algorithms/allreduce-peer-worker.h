// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_PEER_WORKER_H
#define ALLREDUCE_PEER_WORKER_H

#include "ns3/allreduce-worker.h"

#include <deque>
#include <map>
#include <vector>

namespace ns3::innet
{

/// Bytes between the transport's headers and the values.
constexpr uint32_t PEER_HEADER_BYTES = 10;

/// Says what a chunk that travels between workers is.
struct ChunkMessage
{
    uint32_t peer;  ///< The rank that it goes to, or came from.
    uint32_t step;  ///< From 0 to 15, for the protocol to use.
    uint64_t chunk; ///< Its number.
};

/**
 * The base of protocols in which workers send chunks to each other. Each message arrives exactly
 * once, in any order, and only after the receiver has begun the AllReduce that it belongs to.
 *
 * Each pair of workers has a window of numbered packets. Acknowledgements are selective and cover
 * many packets each. A packet is sent again after a timeout, or once later ones have overtaken it.
 */
class PeerWorker : public AllReduceWorker
{
  public:
    /// @return The type.
    static TypeId GetTypeId();

    void ReceivePayload(Frame payload, uint64_t source, Picoseconds now) final;

  protected:
    /// Starts the protocol for a new AllReduce.
    virtual void StartOperation(Picoseconds now) = 0;

    /// Takes a message, whose values may be changed in place.
    virtual void ReceiveChunk(const ChunkMessage& message, uint32_t* words, Picoseconds now) = 0;

    /// Sends a message. It waits here while the peer's window is full.
    void SendChunk(const ChunkMessage& message, const uint32_t* words, Picoseconds now);

    void DoDispose() override;

  private:
    /// A packet that the peer has not acknowledged, or that lies behind one.
    struct Outgoing
    {
        Frame payload;            ///< Empty once acknowledged.
        Picoseconds sent = 0;     ///< When it first went.
        Picoseconds deadline = 0; ///< For its acknowledgement.
        uint64_t order = 0;       ///< Of its last transmission, among those to the peer.
        uint32_t resends = 0;     ///< So far.
    };

    /// The exchange with one other worker.
    struct Peer
    {
        uint32_t rank = 0;               ///< Who it is.
        std::deque<Outgoing> outgoing;   ///< By number.
        uint32_t firstOutgoing = 0;      ///< The number of outgoing.front().
        std::size_t inFlight = 0;        ///< How many of them have been sent.
        uint64_t transmissions = 0;      ///< So far.
        uint32_t expected = 0;           ///< The first number that has not arrived.
        std::deque<bool> arrived;        ///< From that one on.
        uint32_t credit = 0;             ///< Arrivals until an acknowledgement is due.
        Picoseconds ackTime = INT64_MAX; ///< When one is due at the latest.
    };

    void Begin(Picoseconds now) final;
    void Wake(Picoseconds now) final;
    Peer& GetPeer(uint32_t rank);
    uint32_t GetWindow() const;
    void FillWindow(Peer& peer, Picoseconds now);
    void Transmit(Peer& peer, Outgoing& packet, Picoseconds now);
    bool NoteArrival(Peer& peer, uint32_t number, Picoseconds now);
    void Acknowledge(Peer& peer, Picoseconds now);
    void ReadAcknowledgement(Peer& peer, const Frame& payload, Picoseconds now);
    void Dispatch(uint32_t rank, Frame payload, Picoseconds now);

    std::map<uint32_t, Peer> m_peers;               ///< By rank; made at the first exchange.
    std::vector<std::pair<uint32_t, Frame>> m_held; ///< Messages of the next AllReduce, by sender.
    uint8_t m_begun = UINT8_MAX;                    ///< The low bits of the last AllReduce begun.
};

Ptr<AllReduceWorker> CreateRingWorker();            ///< @return A worker of the ring.
Ptr<AllReduceWorker> CreateParameterServerWorker(); ///< @return One that is a parameter server too.

} // namespace ns3::innet

#endif // ALLREDUCE_PEER_WORKER_H
