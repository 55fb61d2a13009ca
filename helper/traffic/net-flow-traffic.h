// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_FLOW_TRAFFIC_H
#define INNET_NET_FLOW_TRAFFIC_H

#include "ns3/net-flow.h"
#include "ns3/net-network.h"

#include <memory>

namespace ns3::innet
{

class TcpFlows;
class UdpFlowPort;

/// What carries a flow.
enum class FlowTransport
{
    UDP, ///< kernel bypass at line rate, with nothing sent again
    TCP, ///< ns-3's Internet stack
};

/**
 * Runs flows between the hosts of a Network, beside whatever else is on them. It must outlive the
 * simulation.
 *
 * @code
 *   FlowTraffic traffic(network);
 *   traffic.Add({0, 1, 1'000'000}, FlowTransport::TCP);
 *   Simulator::Run();
 *   const auto finish = traffic.GetLog().GetRecords()[0].finish;
 * @endcode
 */
class FlowTraffic
{
  public:
    /**
     * @param network the network, which must outlive this object
     * @param addressing how frames are addressed
     * @param udpFrameBytes a full UDP frame, from destination address to FCS
     */
    explicit FlowTraffic(const Network& network,
                         HostAddressing addressing = HostAddressing::ROUTED,
                         uint32_t udpFrameBytes = 1518);
    ~FlowTraffic();

    /// Schedules @p flow, and gives its hosts what they need. @return its number in the log
    uint32_t Add(const Flow& flow, FlowTransport transport = FlowTransport::UDP);

    /// @return the flows and their progress
    FlowLog& GetLog();

  private:
    /// Throws InputError unless @p flow can run.
    void Check(const Flow& flow) const;
    /// @return the sender and receiver at port number @p port of @p host
    UdpFlowPort& GetUdpPort(NodeId host, uint32_t port);
    /// Begins flow @p id over UDP.
    void StartUdp(uint32_t id);

    const Network& m_network;        ///< where the flows run
    HostAddressing m_addressing;     ///< how frames are addressed
    uint32_t m_udpPayloadBytes;      ///< of a full packet
    FlowLog m_log;                   ///< the flows
    std::unique_ptr<TcpFlows> m_tcp; ///< all TCP flows
    std::map<std::pair<NodeId, uint32_t>, std::unique_ptr<UdpFlowPort>> m_udp; ///< by host and port
};

} // namespace ns3::innet

#endif // INNET_NET_FLOW_TRAFFIC_H
