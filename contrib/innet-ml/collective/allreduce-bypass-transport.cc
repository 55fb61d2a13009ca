// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-transport.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/net-device.h"
#include "ns3/net-endpoint.h"

#include <array>
#include <cstring>

namespace ns3::innet
{

namespace
{

/// Raw Ethernet or UDP, written and read by the application itself, as with DPDK.
class BypassTransport final : public AllReduceTransport, public FrameReceiver
{
  public:
    BypassTransport(const Ptr<NetDevice>& device, const TransportSettings& settings)
        : AllReduceTransport(settings),
          m_endpoint(CreateObject<BypassEndpoint>()),
          m_raw(settings.kind == TransportKind::ETHERNET),
          m_gatewayMac(settings.gatewayMac)
    {
        if (settings.hostCost > 0)
        {
            TimeValue receive;
            TimeValue send;
            m_endpoint->GetAttribute("ReceiveCost", receive);
            m_endpoint->GetAttribute("SendCost", send);
            if (!receive.Get().IsZero() || !send.Get().IsZero())
            {
                throw InputError("--host-cost sets the ReceiveCost and SendCost of "
                                 "ns3::innet::BypassEndpoint; leave out it or them");
            }
            const Picoseconds half = settings.hostCost / 2;
            m_endpoint->SetAttribute("ReceiveCost", TimeValue(FromPicoseconds(half)));
            m_endpoint->SetAttribute("SendCost",
                                     TimeValue(FromPicoseconds(settings.hostCost - half)));
        }
        m_endpoint->Open(device, this);
        m_self = {m_endpoint->GetPort().GetMac(), settings.ip, ALLREDUCE_WORKER_PORT};
        m_endpoint->AcceptEtherType(m_raw ? ALLREDUCE_ETHER_TYPE : ETHER_TYPE_ARP);
        if (!m_raw)
        {
            m_endpoint->AcceptUdpPort(ALLREDUCE_WORKER_PORT);
        }
    }

    ~BypassTransport() override
    {
        m_endpoint->Close();
    }

    void Resolve() override
    {
        Ask(NowPicoseconds());
    }

    bool IsResolved() const override
    {
        return m_raw || m_gatewayMac != 0;
    }

    void Send(Frame payload, const UdpAddress& destination, Picoseconds now) override
    {
        if (m_raw)
        {
            WriteEthernetHeader(payload.GrowFront(ETHERNET_HEADER_BYTES),
                                {destination.mac, m_self.mac, ALLREDUCE_ETHER_TYPE});
        }
        else if (m_gatewayMac == 0)
        {
            Ask(now); // The payload is dropped, and its sender's timer recovers it.
            return;
        }
        else
        {
            PrependUdpHeaders(payload, destination);
        }
        m_endpoint->Send(std::move(payload), now);
    }

    void ReceiveFrame(Frame frame, uint32_t /* port */, Picoseconds now) override
    {
        if (m_raw)
        {
            const uint64_t source = ReadEthernetHeader(frame.Data()).source;
            frame.TrimFront(ETHERNET_HEADER_BYTES);
            Deliver(std::move(frame), source, now);
        }
        else if (const auto datagram = ReadUdp(frame))
        {
            // A kernel would check these too; they catch a user's switch program that forgets.
            const uint8_t* ipv4 = frame.Data() + ETHERNET_HEADER_BYTES;
            if (datagram->destination.ip == m_self.ip && HasValidChecksum(ipv4))
            {
                frame.TrimFront(datagram->payloadOffset);
                Deliver(std::move(frame), datagram->source.ip, now);
            }
        }
        else if (const auto arp = ReadArp(frame); arp && arp->senderIp == m_settings.gateway)
        {
            m_gatewayMac = arp->senderMac;
        }
    }

  private:
    /// Nearly every header is the same as the last, so that one need not be summed again.
    bool HasValidChecksum(const uint8_t* ipv4)
    {
        const uint32_t bytes = 4 * (ipv4[0] & 0xf);
        if (bytes == IPV4_HEADER_BYTES && std::memcmp(ipv4, m_valid.data(), m_valid.size()) == 0)
        {
            return true;
        }
        if (InternetChecksum(ipv4, bytes) != 0)
        {
            return false;
        }
        std::memcpy(m_valid.data(), ipv4, m_valid.size());
        return true;
    }

    void PrependUdpHeaders(Frame& payload, const UdpAddress& destination)
    {
        if (payload.Size() != m_headersBytes || destination.ip != m_headersTo.ip ||
            destination.port != m_headersTo.port)
        {
            m_headersBytes = payload.Size();
            m_headersTo = {m_gatewayMac, destination.ip, destination.port};
            WriteUdpHeaders(m_headers.data(), m_self, m_headersTo, m_headersBytes);
        }
        std::memcpy(payload.GrowFront(UDP_PAYLOAD_OFFSET), m_headers.data(), UDP_PAYLOAD_OFFSET);
    }

    void Ask(Picoseconds now)
    {
        if (!IsResolved() && now >= m_nextRequest)
        {
            m_nextRequest = now + m_settings.arpTimeout;
            m_endpoint->Send(MakeArpFrame({false, m_self.mac, m_self.ip, 0, m_settings.gateway}),
                             now);
        }
    }

    Ptr<BypassEndpoint> m_endpoint;
    bool m_raw;
    UdpAddress m_self;
    uint64_t m_gatewayMac;
    Picoseconds m_nextRequest = 0;
    std::array<uint8_t, IPV4_HEADER_BYTES> m_valid{};    ///< The last valid IPv4 header received.
    std::array<uint8_t, UDP_PAYLOAD_OFFSET> m_headers{}; ///< The last headers sent,
    UdpAddress m_headersTo;                              ///< to this address,
    uint32_t m_headersBytes = 0;                         ///< with this much payload.
};

} // namespace

std::shared_ptr<AllReduceTransport>
OpenBypassTransport(const Ptr<NetDevice>& device, const TransportSettings& settings)
{
    return std::make_shared<BypassTransport>(device, settings);
}

} // namespace ns3::innet
