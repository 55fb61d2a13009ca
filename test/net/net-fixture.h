// SPDX-License-Identifier: GPL-2.0-only

#ifndef TEST_NET_FIXTURE_H
#define TEST_NET_FIXTURE_H

#include "ns3/config.h"
#include "ns3/net-headers.h"
#include "ns3/net-network.h"
#include "ns3/net-port.h"

#include <gtest/gtest.h>

namespace ns3::innet
{

/// Runs on ns-3's default clock of 1 ns, so every exact time here also tests a coarse clock.
class NetTest : public testing::Test
{
  protected:
    void TearDown() override
    {
        Simulator::Destroy();
        Config::Reset();
    }
};

/// Keeps the frames that it is given.
struct Collector : FrameReceiver
{
    std::vector<Frame> frames;      ///< in order of arrival
    std::vector<Picoseconds> times; ///< of each

    void ReceiveFrame(Frame frame, uint32_t /* port */, Picoseconds now) override
    {
        frames.push_back(std::move(frame));
        times.push_back(now);
    }
};

/// Sends each frame on towards its IPv4 destination, as a copy, and floods all others.
class PlainRouter : public FrameReceiver
{
  public:
    /// Takes over the devices of @p node.
    PlainRouter(const Network& network, NodeId node)
        : m_network(network),
          m_node(node)
    {
        for (const TopologyPort& port : network.GetTopology().GetNode(node).ports)
        {
            GetFramePort(network.GetDevice(node, port.number)).SetReceiver(this, port.number);
        }
    }

    void ReceiveFrame(Frame frame, uint32_t port, Picoseconds now) override
    {
        const Topology& topology = m_network.GetTopology();
        if (ReadEthernetHeader(frame.Data()).etherType != ETHER_TYPE_IPV4)
        {
            for (const TopologyPort& out : topology.GetNode(m_node).ports)
            {
                if (out.number != port)
                {
                    GetFramePort(m_network.GetDevice(m_node, out.number)).Send(frame.Clone(), now);
                }
            }
            return;
        }
        for (const NodeId host : topology.GetHosts())
        {
            if (topology.GetNode(host).ip == LoadBe32(frame.Data() + ETHERNET_HEADER_BYTES + 16))
            {
                const TopologyPort out = m_network.GetRoutes().GetNextHops(m_node, host).at(0);
                StoreBe48(frame.Data(), out.peerMac);
                GetFramePort(m_network.GetDevice(m_node, out.number)).Send(frame.Clone(), now);
            }
        }
    }

  private:
    const Network& m_network; ///< the network
    NodeId m_node;            ///< the switch
};

/// @return a frame of @p size zeros with @p label
inline Frame
MakeFrame(uint32_t size, uint64_t label = 0)
{
    Frame frame = Frame::Zeroed(size);
    frame.SetLabel(label);
    return frame;
}

} // namespace ns3::innet

#endif // TEST_NET_FIXTURE_H
