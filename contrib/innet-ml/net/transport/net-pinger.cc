// SPDX-License-Identifier: GPL-2.0-only

#include "net-pinger.h"

#include "ns3/inet-socket-address.h"
#include "ns3/innet-clock.h"
#include "ns3/net-headers.h"
#include "ns3/net-schedule.h"
#include "ns3/node.h"
#include "ns3/packet.h"
#include "ns3/socket.h"
#include "ns3/uinteger.h"

#include <array>

namespace ns3::innet
{

namespace
{

constexpr uint8_t IP_PROTOCOL_ICMP = 1;
constexpr uint8_t ECHO_REPLY = 0;
constexpr uint8_t ECHO_REQUEST = 8;
/// As ping(8) sends by default: a header of 8 bytes, and 56 of data that begin with the time.
constexpr uint32_t ECHO_BYTES = 64;

} // namespace

Pinger::Pinger(const Ptr<Node>& node, uint32_t destination, uint16_t identifier, Results& results)
    : m_socket(Socket::CreateSocket(node, TypeId::LookupByName("ns3::Ipv4RawSocketFactory"))),
      m_identifier(identifier),
      m_results(results)
{
    m_socket->SetAttribute("Protocol", UintegerValue(IP_PROTOCOL_ICMP));
    m_socket->Bind();
    m_socket->Connect(InetSocketAddress(Ipv4Address(destination), 0));
    m_socket->SetRecvCallback(MakeCallback(&Pinger::ReadReplies, this));
}

Pinger::~Pinger() = default;

void
Pinger::Start(Picoseconds start, Picoseconds interval)
{
    ScheduleAt(start, [this, start, interval] {
        SendRequest();
        Start(start + interval, interval);
    });
}

void
Pinger::SendRequest()
{
    std::array<uint8_t, ECHO_BYTES> echo{ECHO_REQUEST};
    StoreBe16(&echo[4], m_identifier);
    StoreBe16(&echo[6], m_sequence++);
    StoreBe64(&echo[8], NowPicoseconds());
    StoreBe16(&echo[2], InternetChecksum(echo.data(), echo.size()));
    m_socket->Send(Create<Packet>(echo.data(), echo.size()));
    ++m_results.sent;
}

void
Pinger::ReadReplies(Ptr<Socket> socket)
{
    while (const Ptr<Packet> packet = socket->Recv())
    {
        std::array<uint8_t, IPV4_HEADER_BYTES + ECHO_BYTES> bytes{};
        const uint8_t* echo = &bytes[IPV4_HEADER_BYTES];
        const bool whole = packet->CopyData(bytes.data(), bytes.size()) == bytes.size();
        const uint16_t sequence = LoadBe16(echo + 6);
        if (whole && echo[0] == ECHO_REPLY && LoadBe16(echo + 4) == m_identifier &&
            static_cast<int16_t>(sequence - m_expected) >= 0)
        {
            m_expected = sequence + 1;
            m_results.roundTrips.Add(NowPicoseconds() - LoadBe64(echo + 8));
        }
    }
}

} // namespace ns3::innet
