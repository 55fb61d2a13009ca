// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-transport.h"

#include "ns3/arp-cache.h"
#include "ns3/inet-socket-address.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/ipv4-interface.h"
#include "ns3/ipv4-l3-protocol.h"
#include "ns3/net-schedule.h"
#include "ns3/node.h"
#include "ns3/socket.h"
#include "ns3/udp-socket-factory.h"
#include "ns3/uinteger.h"

namespace ns3::innet
{

namespace
{

constexpr uint16_t DISCARD_PORT = 9;

/// UDP through ns-3's sockets. The stack takes no time itself, so the host's cost is added here.
class SocketTransport final : public AllReduceTransport
{
  public:
    SocketTransport(const Ptr<NetDevice>& device, const TransportSettings& settings)
        : AllReduceTransport(settings)
    {
        const auto ipv4 = device->GetNode()->GetObject<Ipv4L3Protocol>();
        if (!ipv4 || ipv4->GetInterfaceForDevice(device) < 0)
        {
            throw InputError("the socket transport needs an IPv4 interface on the worker's device");
        }
        // ns-3's ARP keeps 3 packets, waits a second, and then gives an address up for 100.
        m_arp = ipv4->GetInterface(ipv4->GetInterfaceForDevice(device))->GetArpCache();
        if (m_arp)
        {
            m_arp->SetWaitReplyTimeout(FromPicoseconds(settings.arpTimeout));
            m_arp->SetDeadTimeout(Time(0));
            m_arp->SetAttribute("PendingQueueSize", UintegerValue(1 << 14));
        }
        m_socket = Socket::CreateSocket(device->GetNode(), UdpSocketFactory::GetTypeId());
        m_socket->Bind(InetSocketAddress(Ipv4Address::GetAny(), ALLREDUCE_WORKER_PORT));
        m_socket->BindToNetDevice(device);
        m_socket->SetRecvCallback(MakeCallback(&SocketTransport::Receive, this));
    }

    ~SocketTransport() override
    {
        m_socket->SetRecvCallback(MakeNullCallback<void, Ptr<Socket>>());
    }

    void Resolve() override
    {
        // A socket cannot ask for ARP, but it can send something that needs it.
        const InetSocketAddress gateway(Ipv4Address(m_settings.gateway), DISCARD_PORT);
        m_socket->SendTo(Create<Packet>(), 0, gateway);
    }

    bool IsResolved() const override
    {
        ArpCache::Entry* entry = m_arp ? m_arp->Lookup(Ipv4Address(m_settings.gateway)) : nullptr;
        return entry == nullptr || entry->IsAlive() || entry->IsPermanent();
    }

    void Send(Frame payload, const UdpAddress& destination, Picoseconds now) override
    {
        const Ptr<Packet> packet = Create<Packet>(payload.Data(), payload.Size());
        const InetSocketAddress to(Ipv4Address(destination.ip), destination.port);
        const Picoseconds ready = Work(now, m_settings.hostCost - m_settings.hostCost / 2);
        if (ready <= NowPicoseconds())
        {
            m_socket->SendTo(packet, 0, to);
            return;
        }
        ScheduleAt(ready, [socket = m_socket, packet, to] { socket->SendTo(packet, 0, to); });
    }

  private:
    /// Occupies the host's processor. @return When the work is done.
    Picoseconds Work(Picoseconds now, Picoseconds cost)
    {
        m_busyUntil = std::max(m_busyUntil, now) + cost;
        return m_busyUntil;
    }

    void Receive(Ptr<Socket> socket)
    {
        Address from;
        while (const Ptr<Packet> packet = socket->RecvFrom(from))
        {
            Frame payload = Frame::Allocate(packet->GetSize());
            packet->CopyData(payload.Data(), payload.Size());
            Deliver(std::move(payload),
                    InetSocketAddress::ConvertFrom(from).GetIpv4().Get(),
                    Work(NowPicoseconds(), m_settings.hostCost / 2));
        }
    }

    Ptr<Socket> m_socket;
    Ptr<ArpCache> m_arp;
    Picoseconds m_busyUntil = 0;
};

} // namespace

std::shared_ptr<AllReduceTransport>
OpenSocketTransport(const Ptr<NetDevice>& device, const TransportSettings& settings)
{
    return std::make_shared<SocketTransport>(device, settings);
}

} // namespace ns3::innet
