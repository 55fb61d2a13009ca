// SPDX-License-Identifier: GPL-2.0-only

#include "net-transmit-ring.h"

#include "net-ethernet-device.h"
#include "net-headers.h"

#include "ns3/innet-clock.h"
#include "ns3/net-framing.h"
#include "ns3/net-schedule.h"

#include <deque>
#include <vector>

namespace ns3::innet
{

/// What each ring of a port has in its queue.
struct TransmitRing::Siblings
{
    /// One ring's frames.
    struct Queued
    {
        std::deque<std::pair<Picoseconds, Picoseconds>> frames; ///< the end and length of each
        Picoseconds length = 0;                                 ///< of all
    };

    /// Aggregated to a device, this lets its rings find each other.
    struct Holder : Object
    {
        static TypeId GetTypeId()
        {
            static const TypeId tid =
                TypeId("ns3::innet::TransmitRings").SetParent<Object>().SetGroupName("InnetMl");
            return tid;
        }

        std::shared_ptr<Siblings> siblings = std::make_shared<Siblings>();
    };

    std::vector<Queued> rings;
};

TransmitRing::TransmitRing(FramePort& port)
    : m_port(port)
{
    const Ptr<NetDevice> device = port.GetDevice();
    if (!device->GetObject<Siblings::Holder>())
    {
        device->AggregateObject(CreateObject<Siblings::Holder>());
    }
    m_siblings = device->GetObject<Siblings::Holder>()->siblings;
    m_index = m_siblings->rings.size();
    m_siblings->rings.emplace_back();
}

Picoseconds
TransmitRing::TakeTurn(Picoseconds now, Picoseconds length)
{
    const Picoseconds backlog = m_port.GetQueueDepth(now).wait;
    Siblings::Queued& own = m_siblings->rings[m_index];
    own.frames.emplace_back(now + backlog, length);
    own.length += length;
    Picoseconds others = backlog;
    for (Siblings::Queued& ring : m_siblings->rings)
    {
        for (; !ring.frames.empty() && ring.frames.front().first <= now; ring.frames.pop_front())
        {
            ring.length -= ring.frames.front().second;
        }
        others -= ring.length;
    }
    Picoseconds next = now + length;
    Picoseconds excess = own.length - others;
    for (auto frame = own.frames.begin(); frame != own.frames.end() && excess > 0; ++frame)
    {
        next = std::max(next, frame->first);
        excess -= frame->second;
    }
    return next;
}

namespace
{

/// Holds TCP's data until its turn. The sockets' send buffers bound how much that is.
class TcpRing : public std::enable_shared_from_this<TcpRing>
{
  public:
    explicit TcpRing(FramePort& port)
        : m_port(port),
          m_ring(port),
          m_pace(port.GetRate())
    {
    }

    bool Send(Frame frame)
    {
        const Picoseconds now = NowPicoseconds();
        if (!HasTcpData(frame))
        {
            return m_port.Send(std::move(frame), now);
        }
        m_waiting.push_back(std::move(frame));
        if (m_waiting.size() == 1)
        {
            ScheduleNext(now);
        }
        return true;
    }

  private:
    /// An acknowledgement belongs to another connection, whose own queue would be empty.
    static bool HasTcpData(const Frame& frame)
    {
        constexpr uint32_t PROTOCOL_OFFSET = ETHERNET_HEADER_BYTES + 9;
        constexpr uint32_t MOST_TCP_HEADER_BYTES = 60;
        return frame.Size() > ETHERNET_HEADER_BYTES + IPV4_HEADER_BYTES + MOST_TCP_HEADER_BYTES &&
               ReadEthernetHeader(frame.Data()).etherType == ETHER_TYPE_IPV4 &&
               frame.Data()[PROTOCOL_OFFSET] == IP_PROTOCOL_TCP;
    }

    void ScheduleNext(Picoseconds now)
    {
        m_turn = std::max(m_turn, now);
        ScheduleAt(m_turn, [self = shared_from_this()] { self->SendNext(); });
    }

    void SendNext()
    {
        const Picoseconds now = m_turn;
        const Picoseconds length = m_pace.Take(WireBytes(m_waiting.front().Size()));
        m_port.Send(std::move(m_waiting.front()), now);
        m_waiting.pop_front();
        m_turn = m_ring.TakeTurn(now, length);
        if (!m_waiting.empty())
        {
            ScheduleNext(now);
        }
    }

    FramePort& m_port;
    TransmitRing m_ring;
    Serializer m_pace;
    Picoseconds m_turn = 0;
    std::deque<Frame> m_waiting;
};

} // namespace

void
GiveTcpARing(const Ptr<NetDevice>& device)
{
    const auto ethernet = DynamicCast<EthernetNetDevice>(device);
    const auto ring = std::make_shared<TcpRing>(ethernet->GetPort());
    ethernet->SetStackSender([ring](Frame frame) { return ring->Send(std::move(frame)); });
}

} // namespace ns3::innet
