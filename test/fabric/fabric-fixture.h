// SPDX-License-Identifier: GPL-2.0-only

#ifndef TEST_FABRIC_FIXTURE_H
#define TEST_FABRIC_FIXTURE_H

#include "ns3/net-class-port.h"
#include "ns3/net-headers.h"
#include "ns3/net-network.h"
#include "ns3/simulator.h"

#include <deque>
#include <gtest/gtest.h>

namespace ns3::innet
{

constexpr Picoseconds BYTE = 80;          ///< at 100 Gb/s
constexpr uint32_t SIZE = 976;            ///< occupies a link for 1000 bytes
constexpr Picoseconds SLOT = 1000 * BYTE; ///< from one such frame to the next
constexpr uint32_t TOS_AT = 15;           ///< in a frame

/// @return a hollow UDP frame of @p size bytes in class @p priority, capable of ECN
inline Frame
MakeDatagram(uint32_t priority, uint32_t size = SIZE, UdpAddress from = {}, UdpAddress to = {})
{
    Frame frame = Frame::Hollow(size);
    uint8_t* ip = frame.Head() + ETHERNET_HEADER_BYTES;
    WriteUdpHeaders(frame.Head(), from, to, size - UDP_PAYLOAD_OFFSET);
    ip[1] = priority << 5 | 2;
    StoreBe16(ip + 10, 0);
    StoreBe16(ip + 10, InternetChecksum(ip, IPV4_HEADER_BYTES));
    return frame;
}

/// Hosts that send as fast as they may, whatever happens, and note what arrives. The clock is
/// ns-3's default of 1 ns, so every exact time here also tests a coarse clock.
class FabricTest : public testing::Test, public FrameReceiver
{
  protected:
    /// A frame that reached a host.
    struct Arrived
    {
        NodeId host;       ///< where
        Picoseconds time;  ///< when
        uint32_t priority; ///< its class
        bool isMarked;     ///< whether it had met congestion
        uint32_t size;     ///< its length
        uint16_t id;       ///< its IPv4 identification
    };

    /// Frames of one class from one host, for several flows in turn.
    struct Sender : FrameSource
    {
        Frame Pull(uint32_t priority, Picoseconds now, Picoseconds& next) override
        {
            next = --left[priority] > 0 ? now : NEVER;
            from.port = left[priority] % 4;
            return MakeDatagram(priority, sizes(), from, to);
        }

        UdpAddress from;                                       ///< the host
        UdpAddress to;                                         ///< its peer
        std::array<uint32_t, TRAFFIC_CLASSES> left{};          ///< frames to send
        std::function<uint32_t()> sizes = [] { return SIZE; }; ///< of the next frame
    };

    void TearDown() override
    {
        Simulator::Destroy();
    }

    void ReceiveFrame(Frame frame, uint32_t host, Picoseconds now) override
    {
        const uint32_t tos = frame.Head()[TOS_AT];
        arrived.push_back({host,
                           now,
                           tos >> 5,
                           (tos & 3) == 3,
                           frame.Size(),
                           LoadBe16(frame.Head() + TOS_AT + 3)});
    }

    /// Starts anew with @p topology.
    void Build(Topology topology, const EthernetHelper& links = {})
    {
        Simulator::Destroy();
        arrived.clear();
        network.emplace(std::move(topology), links);
        senders = std::deque<Sender>(network->GetTopology().GetNodes().size());
        for (const NodeId host : network->GetTopology().GetHosts())
        {
            Port(host).SetReceiver(this, host);
            ClassPort::Of(network->GetDevice(host)).SetSource(&senders[host]);
        }
    }

    /// @return port @p number of @p node
    FramePort& Port(NodeId node, uint32_t number = 0)
    {
        return GetFramePort(network->GetDevice(node, number));
    }

    /// @return the queues of that port
    ClassQueue& Queue(NodeId node, uint32_t number = 0)
    {
        return ClassPort::Of(network->GetDevice(node, number));
    }

    /// Has @p from send @p count frames of @p priority to @p to, from @p start on.
    void Blast(NodeId from, NodeId to, uint32_t priority, uint32_t count, Picoseconds start = 0)
    {
        senders[from].from.ip = network->GetTopology().GetNode(from).ip;
        senders[from].to.ip = network->GetTopology().GetNode(to).ip;
        senders[from].left[priority] = count;
        Queue(from).Wake(priority, start);
    }

    /// Runs until @p instant.
    static void RunUntil(Picoseconds instant)
    {
        Simulator::Stop(NanoSeconds(instant / NANOSECOND) - Simulator::Now());
        Simulator::Run();
    }

    /// @return how many of the arrivals from @p first up to @p last are of @p priority
    int Count(uint32_t priority, std::size_t first, std::size_t last) const
    {
        return static_cast<int>(
            std::count_if(arrived.begin() + static_cast<int>(first),
                          arrived.begin() + static_cast<int>(last),
                          [&](const Arrived& each) { return each.priority == priority; }));
    }

    std::optional<Network> network; ///< under test
    std::deque<Sender> senders;     ///< by node
    std::vector<Arrived> arrived;   ///< at any host, in order
};

} // namespace ns3::innet

#endif // TEST_FABRIC_FIXTURE_H
