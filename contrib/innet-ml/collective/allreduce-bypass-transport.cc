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
class BypassTransport final : public AllReduceTransport, public FrameReceiver, public FrameMaker
{
  public:
    BypassTransport(const Ptr<NetDevice>& device, const TransportSettings& settings)
        : AllReduceTransport(settings),
          m_device(device),
          m_endpoint(CreateObject<BypassEndpoint>()),
          m_raw(settings.kind == TransportKind::ETHERNET),
          m_payloadOffset(HeaderBytes(settings.kind)),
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
        if (!m_endpoint->HasCost() && m_endpoint->GetPort().SetMaker(this))
        {
            m_promised = &m_endpoint->GetPort();
        }
    }

    ~BypassTransport() override
    {
        m_endpoint->Close();
        if (m_promised != nullptr)
        {
            m_promised->SetMaker(nullptr);
        }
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
        if (!IsResolved())
        {
            Ask(now); // The payload is dropped, and its sender's timer recovers it.
            return;
        }
        if (!HasHeaders(payload.Size(), destination))
        {
            MakeHeaders(payload.Size(), destination);
        }
        std::memcpy(payload.GrowFront(m_payloadOffset), m_headers.data(), m_payloadOffset);
        m_endpoint->Send(std::move(payload), now);
    }

    bool Promise(uint8_t job,
                 uint16_t token,
                 uint32_t bytes,
                 const UdpAddress& destination,
                 Picoseconds now) override
    {
        // All promised frames have the same headers, which a payload that is sent has set.
        if (m_promised == nullptr || !HasHeaders(bytes, destination) ||
            !m_promised->Promise(job << 16 | token, m_payloadOffset + bytes, now))
        {
            return false;
        }
        ++m_owed;
        return true;
    }

    void CallInPromises() override
    {
        if (m_owed > 0)
        {
            m_promised->CallInPromises();
        }
    }

    Frame MakeFrame(uint32_t token) override
    {
        --m_owed;
        Frame frame = Frame::AllocateTight(m_payloadOffset + m_headersBytes);
        uint8_t* bytes = frame.Head();
        FrameTimes& times = frame.Times();
        std::memcpy(bytes, m_headers.data(), m_headers.size()); // The frame is longer.
        times.until =
            GetReceiver(token >> 16)->KeepPromise(token & UINT16_MAX, bytes + m_payloadOffset);
        return frame;
    }

    void ReceiveFrame(Frame frame, uint32_t /* port */, Picoseconds now) override
    {
        // Nearly every frame has the headers of the last, which need not be checked again.
        if (frame.Size() == m_validSize && frame.Blank() == 0 &&
            std::memcmp(frame.Head(), m_valid.data(), m_valid.size()) == 0)
        {
            frame.TrimFront(UDP_PAYLOAD_OFFSET);
            if (PayloadReceiver* receiver = GetReceiver(frame.Head()[1]))
            {
                receiver->ReceivePayload(std::move(frame), m_validSource, now);
            }
            return;
        }
        Inspect(frame, now);
    }

  private:
    [[gnu::noinline]] void Inspect(Frame& frame, Picoseconds now)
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
            if (datagram->destination.ip != m_self.ip ||
                InternetChecksum(ipv4, 4 * (ipv4[0] & 0xf)) != 0)
            {
                return;
            }
            if (datagram->payloadOffset == UDP_PAYLOAD_OFFSET && datagram->payloadBytes >= 2)
            {
                std::memcpy(m_valid.data(), frame.Data(), m_valid.size());
                m_validSize = frame.Size();
                m_validSource = datagram->source.ip;
            }
            frame.TrimFront(datagram->payloadOffset);
            Deliver(std::move(frame), datagram->source.ip, now);
        }
        else if (const auto arp = ReadArp(frame); arp && arp->senderIp == m_settings.gateway)
        {
            m_gatewayMac = arp->senderMac;
        }
    }

    bool HasHeaders(uint32_t bytes, const UdpAddress& destination) const
    {
        return bytes == m_headersBytes && destination.ip == m_headersTo.ip &&
               destination.port == m_headersTo.port &&
               (!m_raw || destination.mac == m_headersTo.mac);
    }

    void MakeHeaders(uint32_t bytes, const UdpAddress& destination)
    {
        CallInPromises();
        m_headersBytes = bytes;
        m_headersTo = {m_raw ? destination.mac : m_gatewayMac, destination.ip, destination.port};
        m_raw ? WriteEthernetHeader(m_headers.data(),
                                    {destination.mac, m_self.mac, ALLREDUCE_ETHER_TYPE})
              : WriteUdpHeaders(m_headers.data(), m_self, m_headersTo, bytes);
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

    Ptr<NetDevice> m_device; ///< Keeps its port alive.
    Ptr<BypassEndpoint> m_endpoint;
    bool m_raw;
    uint32_t m_payloadOffset;
    UdpAddress m_self;
    uint64_t m_gatewayMac;
    Picoseconds m_nextRequest = 0;
    FramePort* m_promised = nullptr; ///< The port, if it takes promises.
    uint32_t m_owed = 0;             ///< The frames that it has yet to ask for.
    std::array<uint8_t, UDP_PAYLOAD_OFFSET - 2> m_valid{}; ///< The last valid headers received,
    uint32_t m_validSize = 0;   ///< but for UDP's checksum; in a frame of this size,
    uint32_t m_validSource = 0; ///< from this address.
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
