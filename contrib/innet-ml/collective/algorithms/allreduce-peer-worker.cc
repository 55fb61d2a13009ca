// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-peer-worker.h"

#include "ns3/allreduce-job.h"
#include "ns3/allreduce-words.h"

#include <algorithm>
#include <array>
#include <utility>

namespace ns3::innet
{

NS_OBJECT_ENSURE_REGISTERED(PeerWorker);

namespace
{

// The header: a byte of flags, the job, the packet's number (or the first one missing), and the
// chunk (or the length of the bitmap of later arrivals that follows).
constexpr uint8_t ACKNOWLEDGEMENT = 0x80;
constexpr int OPERATION_SHIFT = 4; ///< Two bits do: peers are never two AllReduces apart.
constexpr uint8_t OPERATION_MASK = 3;
constexpr uint8_t STEP_MASK = 0xf;
constexpr uint32_t NUMBER_OFFSET = 2;
constexpr uint32_t CHUNK_OFFSET = 6;

constexpr uint32_t MAX_BITMAP_BITS = 8192;   ///< What one frame can carry.
constexpr uint32_t PACKETS_TO_AN_ACK = 128;  ///< At most; acknowledgements then cost under 1%.
constexpr uint32_t OVERTAKEN_MEANS_LOST = 3; ///< As TCP's three duplicate acknowledgements.

} // namespace

TypeId
PeerWorker::GetTypeId()
{
    static const TypeId type =
        TypeId("ns3::innet::PeerWorker").SetParent<AllReduceWorker>().SetGroupName("InnetMl");
    return type;
}

PeerWorker::Peer&
PeerWorker::GetPeer(uint32_t rank)
{
    Peer& peer = m_peers[rank];
    peer.rank = rank;
    return peer;
}

uint32_t
PeerWorker::GetWindow() const
{
    // A ring's link carries two windows of chunks, and its acknowledgements wait behind two more.
    return 8 * GetSettings().slots;
}

void
PeerWorker::Begin(Picoseconds now)
{
    m_begun = GetOperation() & OPERATION_MASK;
    StartOperation(now);
    for (auto& [rank, payload] : std::exchange(m_held, {}))
    {
        Dispatch(rank, std::move(payload), now);
    }
}

void
PeerWorker::SendChunk(const ChunkMessage& message, const uint32_t* words, Picoseconds now)
{
    const uint32_t chunk = GetSettings().chunk;
    Peer& peer = GetPeer(message.peer);
    Frame payload = Frame::Allocate(PEER_HEADER_BYTES + ELEMENT_BYTES * chunk);
    uint8_t* bytes = payload.Data();
    bytes[0] = static_cast<uint8_t>(m_begun << OPERATION_SHIFT | (message.step & STEP_MASK));
    bytes[1] = GetJob().GetNumber();
    StoreBe32(bytes + NUMBER_OFFSET,
              peer.firstOutgoing + static_cast<uint32_t>(peer.outgoing.size()));
    StoreBe32(bytes + CHUNK_OFFSET, static_cast<uint32_t>(message.chunk));
    StoreWords(words, chunk, bytes + PEER_HEADER_BYTES);
    peer.outgoing.push_back({std::move(payload)});
    FillWindow(peer, now);
}

void
PeerWorker::FillWindow(Peer& peer, Picoseconds now)
{
    while (peer.inFlight < std::min<std::size_t>(peer.outgoing.size(), GetWindow()))
    {
        Outgoing& packet = peer.outgoing[peer.inFlight++];
        packet.sent = now;
        Transmit(peer, packet, now);
    }
}

void
PeerWorker::Transmit(Peer& peer, Outgoing& packet, Picoseconds now)
{
    packet.order = ++peer.transmissions;
    packet.deadline = now + GetSettings().GetBackOff(packet.resends, now - packet.sent);
    WakeAt(packet.deadline);
    NoteSent(LoadBe32(packet.payload.Data() + CHUNK_OFFSET), packet.resends > 0, now);
    GetTransport().Send(packet.payload.Clone(), GetJob().GetAddress(peer.rank), now);
}

void
PeerWorker::ReceivePayload(Frame payload, uint64_t source, Picoseconds now)
{
    const auto rank = GetJob().FindRank(source);
    if (!rank || payload.Size() < PEER_HEADER_BYTES)
    {
        return;
    }
    Peer& peer = GetPeer(*rank);
    if ((payload.Data()[0] & ACKNOWLEDGEMENT) != 0)
    {
        ReadAcknowledgement(peer, payload, now);
    }
    else if (payload.Size() >= PEER_HEADER_BYTES + ELEMENT_BYTES * GetSettings().chunk &&
             NoteArrival(peer, LoadBe32(payload.Data() + NUMBER_OFFSET), now))
    {
        if (const FrameTimes& times = payload.Times(); times.until != FrameTimes::NOT_STARTED)
        {
            GetJob().RecordPacket(GetRank(), times.Born(), now, times);
        }
        Dispatch(*rank, std::move(payload), now);
    }
}

bool
PeerWorker::NoteArrival(Peer& peer, uint32_t number, Picoseconds now)
{
    const AllReduceSettings& settings = GetSettings();
    if (peer.ackTime == INT64_MAX)
    {
        peer.credit = std::clamp(settings.slots / 2, 1U, PACKETS_TO_AN_ACK);
        peer.ackTime = now + settings.timeout / 4;
        WakeAt(peer.ackTime);
    }
    // A copy of a packet that has been passed wraps to a huge offset.
    const uint32_t offset = number - peer.expected;
    const bool isNew =
        offset < GetWindow() && (offset >= peer.arrived.size() || !peer.arrived[offset]);
    if (isNew)
    {
        if (offset > peer.arrived.size())
        {
            peer.credit = std::min(peer.credit, OVERTAKEN_MEANS_LOST + 1);
        }
        peer.arrived.resize(std::max<std::size_t>(peer.arrived.size(), offset + 1));
        peer.arrived[offset] = true;
        for (; !peer.arrived.empty() && peer.arrived.front(); ++peer.expected)
        {
            peer.arrived.pop_front();
        }
    }
    if (--peer.credit == 0)
    {
        Acknowledge(peer, now);
    }
    return isNew;
}

void
PeerWorker::Acknowledge(Peer& peer, Picoseconds now)
{
    const auto bits =
        static_cast<uint32_t>(std::min<std::size_t>(peer.arrived.size(), MAX_BITMAP_BITS));
    Frame payload = Frame::Zeroed(PEER_HEADER_BYTES + (bits + 7) / 8);
    uint8_t* bytes = payload.Data();
    bytes[0] = ACKNOWLEDGEMENT;
    bytes[1] = GetJob().GetNumber();
    StoreBe32(bytes + NUMBER_OFFSET, peer.expected);
    StoreBe32(bytes + CHUNK_OFFSET, bits);
    for (uint32_t bit = 0; bit < bits; ++bit)
    {
        bytes[PEER_HEADER_BYTES + bit / 8] |= (peer.arrived[bit] ? 1 : 0) << bit % 8;
    }
    peer.ackTime = INT64_MAX;
    GetTransport().Send(std::move(payload), GetJob().GetAddress(peer.rank), now);
}

void
PeerWorker::ReadAcknowledgement(Peer& peer, const Frame& payload, Picoseconds now)
{
    const uint8_t* bytes = payload.Data();
    const uint32_t passed = LoadBe32(bytes + NUMBER_OFFSET) - peer.firstOutgoing;
    if (passed > peer.inFlight)
    {
        return; // A later acknowledgement has overtaken this one.
    }
    peer.outgoing.erase(peer.outgoing.begin(), peer.outgoing.begin() + passed);
    peer.firstOutgoing += passed;
    peer.inFlight -= passed;
    const auto bits = std::min<std::size_t>(
        {LoadBe32(bytes + CHUNK_OFFSET), 8 * (payload.Size() - PEER_HEADER_BYTES), peer.inFlight});
    uint64_t latest = 0;
    for (std::size_t bit = bits; bit-- > 0;)
    {
        Outgoing& packet = peer.outgoing[bit];
        if ((bytes[PEER_HEADER_BYTES + bit / 8] >> bit % 8 & 1) != 0)
        {
            // Which copy of a resent packet arrived is unknown, so it proves nothing about others.
            latest = packet.resends == 0 ? std::max(latest, packet.order) : latest;
            packet.payload = Frame();
        }
        else if (packet.payload && packet.order + OVERTAKEN_MEANS_LOST <= latest)
        {
            ++packet.resends;
            Transmit(peer, packet, now);
        }
    }
    FillWindow(peer, now);
}

void
PeerWorker::Dispatch(uint32_t rank, Frame payload, Picoseconds now)
{
    const uint8_t* bytes = payload.Data();
    if ((bytes[0] >> OPERATION_SHIFT & OPERATION_MASK) != m_begun)
    {
        m_held.emplace_back(rank, std::move(payload));
        return;
    }
    std::array<uint32_t, MAX_CHUNK> words;
    LoadWords(bytes + PEER_HEADER_BYTES, GetSettings().chunk, words.data());
    const auto step = static_cast<uint32_t>(bytes[0] & STEP_MASK);
    ReceiveChunk({rank, step, LoadBe32(bytes + CHUNK_OFFSET)}, words.data(), now);
}

void
PeerWorker::Wake(Picoseconds now)
{
    const AllReduceSettings& settings = GetSettings();
    Picoseconds next = INT64_MAX;
    for (auto& [rank, peer] : m_peers)
    {
        if (peer.ackTime <= now)
        {
            Acknowledge(peer, now);
        }
        next = std::min(next, peer.ackTime);
        for (std::size_t index = 0; index < peer.inFlight; ++index)
        {
            Outgoing& packet = peer.outgoing[index];
            if (packet.payload && packet.deadline <= now)
            {
                if (now - packet.sent >= settings.patience)
                {
                    GetJob().Fail(
                        Concat("worker ", GetRank(), " gave up waiting for worker ", rank) +
                        Concat(" after ", packet.resends, " resends"));
                    return;
                }
                ++packet.resends;
                Transmit(peer, packet, now);
            }
            next = packet.payload ? std::min(next, packet.deadline) : next;
        }
    }
    WakeAt(std::max(next, now + settings.timeout / 16));
}

void
PeerWorker::DoDispose()
{
    m_peers.clear();
    m_held.clear();
    AllReduceWorker::DoDispose();
}

} // namespace ns3::innet
