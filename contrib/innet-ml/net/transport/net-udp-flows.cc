// SPDX-License-Identifier: GPL-2.0-only

#include "net-udp-flows.h"

#include "ns3/net-device.h"
#include "ns3/net-schedule.h"

namespace ns3::innet
{

UdpFlowPort::UdpFlowPort(const Ptr<NetDevice>& device,
                         NodeId host,
                         FlowLog& log,
                         uint32_t payloadBytes)
    : m_endpoint(CreateObject<BypassEndpoint>()),
      m_ring(GetFramePort(device)),
      m_host(host),
      m_log(log),
      m_payloadBytes(payloadBytes)
{
    m_endpoint->Open(device, this);
    if (const uint64_t rate = m_endpoint->GetPort().GetRate(); rate > 0)
    {
        m_linkPace = Serializer(rate);
    }
}

UdpFlowPort::~UdpFlowPort()
{
    m_endpoint->Close();
    if (m_wakeUp)
    {
        m_event.PeekEventImpl()->Cancel(); // the simulator may be gone
    }
}

void
UdpFlowPort::Listen(uint16_t port)
{
    if (m_ports.insert(port).second)
    {
        m_endpoint->AcceptUdpPort(port);
    }
}

void
UdpFlowPort::Start(uint32_t id, const UdpAddress& source, const UdpAddress& destination)
{
    const Flow& flow = m_log.GetRecords()[id].flow;
    const Serializer pace = flow.rate > 0 ? Serializer(flow.rate) : Serializer();
    m_senders.emplace(flow.start, Sender{id, 0, flow.bytes, source, destination, pace});
    ScheduleNext();
}

void
UdpFlowPort::ScheduleNext()
{
    if (m_senders.empty())
    {
        return;
    }
    const Picoseconds due = std::max(m_linkFree, m_senders.begin()->first);
    if (m_wakeUp && *m_wakeUp <= due)
    {
        return;
    }
    if (m_wakeUp)
    {
        m_event.Cancel();
    }
    m_wakeUp = due;
    m_event = ScheduleAt(due, [this, due] { SendNext(due); });
}

void
UdpFlowPort::SendNext(Picoseconds now)
{
    m_wakeUp.reset();
    auto turn = m_senders.extract(m_senders.begin());
    Sender& sender = turn.mapped();
    if (const auto& stop = m_log.GetRecords()[sender.id].flow.stop; stop && now >= *stop)
    {
        ScheduleNext();
        return;
    }
    const auto payload =
        static_cast<uint32_t>(std::min<uint64_t>(sender.remaining, m_payloadBytes));
    Frame frame = Frame::Hollow(UDP_PAYLOAD_OFFSET + payload);
    WriteUdpHeaders(frame.Head(), sender.source, sender.destination, payload);
    frame.SetLabel(uint64_t{sender.id + 1} << 32 | sender.sequence++);
    const uint32_t wireBytes = WireBytes(frame.Size());
    m_endpoint->Send(std::move(frame), now);

    m_linkFree = m_ring.TakeTurn(now, m_linkPace.Take(wireBytes));
    sender.remaining -= payload;
    if (sender.remaining > 0)
    {
        turn.key() = std::max(turn.key() + sender.pace.Take(wireBytes), now);
        m_senders.insert(std::move(turn));
    }
    ScheduleNext();
}

bool
UdpFlowPort::Arrivals::Add(uint32_t sequence)
{
    if (sequence <= next)
    {
        const bool isNew = sequence == next;
        next += isNew ? 1 : 0;
        while (!runs.empty() && runs.begin()->first == next)
        {
            next = runs.extract(runs.begin()).mapped();
        }
        return isNew;
    }
    const auto after = runs.upper_bound(sequence);
    if (after == runs.begin() || std::prev(after)->second < sequence)
    {
        runs.emplace_hint(after, sequence, sequence + 1);
        return true;
    }
    uint32_t& end = std::prev(after)->second;
    const bool isNew = end == sequence;
    end += isNew ? 1 : 0;
    return isNew;
}

void
UdpFlowPort::ReceiveFrame(Frame frame, uint32_t /* port */, Picoseconds now)
{
    const auto id = static_cast<uint32_t>(frame.Label() >> 32) - 1;
    const auto sequence = static_cast<uint32_t>(frame.Label());
    if (id >= m_log.GetRecords().size())
    {
        return;
    }
    const FlowLog::Record& record = m_log.GetRecords()[id];
    const uint64_t offset = uint64_t{sequence} * m_payloadBytes;
    if (record.flow.destination != m_host || record.finish || offset >= record.flow.bytes ||
        !m_arrivals[id].Add(sequence))
    {
        return;
    }
    const uint64_t bytes = std::min<uint64_t>(record.flow.bytes - offset, m_payloadBytes);
    if (record.received + bytes == record.flow.bytes)
    {
        m_arrivals.erase(id);
    }
    m_log.Deliver(id, bytes, now);
}

} // namespace ns3::innet
