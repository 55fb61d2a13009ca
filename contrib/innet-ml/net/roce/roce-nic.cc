// SPDX-License-Identifier: GPL-2.0-only

#include "roce-nic.h"

#include "ns3/innet-error.h"
#include "ns3/innet-footprint.h"
#include "ns3/innet-text.h"
#include "ns3/net-class-port.h"
#include "ns3/net-device.h"
#include "ns3/net-endpoint.h"
#include "ns3/net-schedule.h"
#include "ns3/node.h"

#include <queue>

namespace ns3::innet
{

namespace
{

/// InfiniBand keeps the lowest queue pair numbers for management.
constexpr uint32_t FIRST_QUEUE_PAIR = 0x100;
/// A timer is looked at this many times as it runs. An event at its very end would, even if
/// cancelled, keep the simulator going long after the last packet.
constexpr Picoseconds CHECKS_PER_TIMEOUT = 512;

/// Adds @p entry of a map to the Footprint, with the links that precede it in its node.
template <typename Entry>
void
NoteNode(const Entry& entry)
{
    constexpr std::size_t LINK_BYTES = 4 * sizeof(void*);
    Footprint::Note(reinterpret_cast<const char*>(&entry) - LINK_BYTES, LINK_BYTES + sizeof entry);
}

} // namespace

/// A device, and the senders that wait for it.
class RoceNic::Port : public FrameSource
{
  public:
    Port(RoceNic& nic, const Ptr<NetDevice>& device)
        : endpoint(CreateObject<BypassEndpoint>()),
          m_nic(nic),
          m_queue(&ClassPort::Of(device))
    {
        endpoint->Open(device, &nic);
        endpoint->AcceptUdpPort(ROCE_UDP_PORT);
        m_queue->SetSource(this);
    }

    ~Port() override
    {
        m_queue->SetSource(nullptr);
        endpoint->Close();
    }

    Port(const Port&) = delete;
    Port& operator=(const Port&) = delete;

    /// Gives @p sender a turn at @p due.
    void Add(RoceSender& sender, Picoseconds due)
    {
        Push(sender, due);
        m_queue->Wake(sender.m_path.priority, due);
    }

    Frame Pull(uint32_t priority, Picoseconds now, Picoseconds& next) override
    {
        Turns& turns = m_turns[priority];
        Footprint::Note(*this);
        Footprint::Note(m_nic);
        Frame frame;
        while (!frame && !turns.empty() && turns.top().due <= now)
        {
            RoceSender& sender = *turns.top().sender;
            Footprint::Note(turns.top());
            sender.NoteFootprint();
            const bool isOutdated = turns.top().due != sender.m_turnAt;
            turns.pop();
            --sender.m_turns;
            if (isOutdated)
            {
                continue;
            }
            sender.m_turnAt = NEVER;
            // An acknowledgement may have changed what it has to send.
            if (sender.GetDue().value_or(NEVER) <= now)
            {
                frame = sender.TakePacket(now);
                m_nic.Watch(sender, now);
            }
            if (const auto due = sender.GetDue())
            {
                Push(sender, *due);
            }
        }
        next = turns.empty() ? NEVER : std::max(turns.top().due, now);
        return frame;
    }

    Ptr<BypassEndpoint> endpoint; ///< takes RoCE's frames from the device

  private:
    /// A sender's place in the queue.
    struct Turn
    {
        Picoseconds due;
        uint64_t order; ///< among those due together
        RoceSender* sender;

        bool operator<(const Turn& other) const
        {
            return std::tie(other.due, other.order) < std::tie(due, order);
        }
    };

    using Turns = std::priority_queue<Turn>;

    void Push(RoceSender& sender, Picoseconds due)
    {
        ++sender.m_turns;
        sender.m_turnAt = due;
        m_turns[sender.m_path.priority].push({due, m_order++, &sender});
    }

    RoceNic& m_nic;
    Ptr<ClassQueue> m_queue;
    std::array<Turns, TRAFFIC_CLASSES> m_turns;
    uint64_t m_order = 0;
};

RoceNic::RoceNic(uint32_t ip)
    : m_ip(ip)
{
}

RoceNic::~RoceNic()
{
    if (m_check)
    {
        m_check->Cancel();
    }
}

uint32_t
RoceNic::AddPort(const Ptr<NetDevice>& device)
{
    m_node = device->GetNode()->GetId();
    m_ports.push_back(std::make_unique<Port>(*this, device));
    return static_cast<uint32_t>(m_ports.size() - 1);
}

uint64_t
RoceNic::GetRate(uint32_t port) const
{
    return m_ports.at(port)->endpoint->GetPort().GetRate();
}

void
RoceNic::Avoid(uint32_t number)
{
    m_avoided.insert(number);
}

uint32_t
RoceNic::TakeNumber()
{
    do
    {
        m_lastNumber = std::max((m_lastNumber + 1) & PSN_MASK, FIRST_QUEUE_PAIR);
    } while (m_senders.count(m_lastNumber) + m_receivers.count(m_lastNumber) +
                 m_avoided.count(m_lastNumber) >
             0);
    return m_lastNumber;
}

RoceSender&
RoceNic::AddSender(uint32_t number,
                   uint32_t port,
                   const RocePath& path,
                   const RoceSettings& settings,
                   Picoseconds roundTrip)
{
    if (settings.mtu < RoceSettings::LEAST_MTU || settings.mtu > RoceSettings::MOST_MTU ||
        settings.mtu % 4 != 0)
    {
        throw InputError(
            Concat("RoCE's MTU is a multiple of 4 from 256 to 16384, not ", settings.mtu));
    }
    if (std::max(path.priority, settings.cnpPriority) >= TRAFFIC_CLASSES)
    {
        throw InputError("a RoCE connection's priorities are from 0 to 7");
    }
    auto sender = std::make_unique<RoceSender>(*this, port, path, settings, roundTrip);
    return *m_senders.emplace(number, std::move(sender)).first->second;
}

RoceReceiver&
RoceNic::AddReceiver(uint32_t number,
                     uint32_t port,
                     const RocePath& path,
                     const RoceSettings& settings)
{
    auto receiver = std::make_unique<RoceReceiver>(*this, port, path, settings);
    return *m_receivers.emplace(number, std::move(receiver)).first->second;
}

void
RoceNic::Close(uint32_t number)
{
    if (const auto sender = m_senders.find(number); sender != m_senders.end())
    {
        sender->second->m_isOver = true;
    }
    if (const auto receiver = m_receivers.find(number); receiver != m_receivers.end())
    {
        receiver->second->m_isOver = true;
    }
    m_closed.push_back(number);
}

void
RoceNic::FreeClosed()
{
    for (const uint32_t number : std::exchange(m_closed, {}))
    {
        const auto sender = m_senders.find(number);
        if (sender != m_senders.end() && sender->second->m_turns > 0)
        {
            m_closed.push_back(number); // its port still points to it
            continue;
        }
        m_senders.erase(number);
        m_receivers.erase(number);
    }
}

const RoceCounters&
RoceNic::GetCounters() const
{
    return m_counters;
}

void
RoceNic::ReceiveFrame(Frame frame, uint32_t /* port */, Picoseconds now)
{
    Footprint::Note(*this);
    FreeClosed();
    const auto packet = ReadRoce(frame);
    if (!packet)
    {
        ++m_counters.invalidPackets;
        return;
    }
    const auto isFor = [&](const auto& ends, const auto& end) {
        return end != ends.end() && packet->destinationIp == m_ip &&
               packet->sourceIp == end->second->m_path.destination.ip;
    };
    const RoceOpcode opcode = packet->headers.opcode;
    if (opcode == RoceOpcode::ACKNOWLEDGE || opcode == RoceOpcode::CNP)
    {
        if (const auto sender = m_senders.find(packet->queuePair); isFor(m_senders, sender))
        {
            NoteNode(*sender);
            sender->second->NoteFootprint();
            sender->second->Receive(packet->headers, now);
        }
    }
    else
    {
        auto receiver = m_receivers.find(packet->queuePair);
        if (receiver == m_receivers.end() && onUnknown && packet->destinationIp == m_ip)
        {
            onUnknown(packet->queuePair);
            receiver = m_receivers.find(packet->queuePair);
        }
        if (!isFor(m_receivers, receiver))
        {
            return;
        }
        NoteNode(*receiver);
        Footprint::Note(*receiver->second);
        receiver->second->Receive(*packet, std::move(frame), now);
    }
}

void
RoceNic::Send(uint32_t port, Frame frame, Picoseconds now)
{
    Footprint::Note(m_ports[port]);
    Footprint::Note(m_ports[port]->endpoint);
    m_ports[port]->endpoint->Send(std::move(frame), now);
}

void
RoceNic::Offer(RoceSender& sender, Picoseconds now)
{
    // One that waits for a message of the future may now have a lost packet to send first.
    const auto due = sender.GetDue();
    if (due && std::max(*due, now) < sender.m_turnAt)
    {
        sender.m_pacedUntil = std::max(sender.m_pacedUntil, now);
        m_ports[sender.m_port]->Add(sender, std::max(*due, now));
    }
}

void
RoceNic::Watch(const RoceSender& sender, Picoseconds now)
{
    const auto deadline = sender.GetDeadline();
    if (!deadline)
    {
        return;
    }
    const Picoseconds step =
        std::max(sender.m_settings.timeout, RoceSettings::NIC_TIMEOUT) / CHECKS_PER_TIMEOUT;
    const Picoseconds at = std::min(*deadline, now + step);
    if (at < m_checkAt)
    {
        if (m_check)
        {
            m_check->Cancel();
        }
        m_checkAt = at;
        m_check = ScheduleAtNode(m_node, at, [this, at] { CheckTimers(at); });
    }
}

void
RoceNic::CheckTimers(Picoseconds now)
{
    FreeClosed();
    m_checkAt = INT64_MAX;
    m_check = nullptr;
    for (const auto& [number, sender] : m_senders)
    {
        if (sender->GetDeadline().value_or(INT64_MAX) <= now)
        {
            sender->Expire(now);
        }
        Watch(*sender, now);
    }
}

} // namespace ns3::innet
