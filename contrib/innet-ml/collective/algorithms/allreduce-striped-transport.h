// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_STRIPED_TRANSPORT_H
#define ALLREDUCE_STRIPED_TRANSPORT_H

#include "ns3/allreduce-transport.h"
#include "ns3/net-routes.h"

#include <functional>
#include <unordered_map>

namespace ns3::innet
{

/**
 * UDP past the kernel for a host with several links, or with one that leads straight to another
 * host. Each packet takes one of the links that begin a shortest path, in proportion to their
 * rates.
 */
class StripedTransport : public AllReduceTransport, private PayloadReceiver
{
  public:
    /// @return The device at a port of the host.
    using DeviceFinder = std::function<Ptr<NetDevice>(uint32_t port)>;

    /// @param topology Like @p routes, it must outlive this.
    StripedTransport(const Topology& topology,
                     const Routes& routes,
                     NodeId host,
                     const DeviceFinder& findDevice,
                     const TransportSettings& settings);

    void Resolve() override;
    bool IsResolved() const override;

    /// Throws InputError if there is no path, since hosts do not forward.
    void Send(Frame payload, const UdpAddress& destination, Picoseconds now) override;

  private:
    /// One of the host's links.
    struct Link
    {
        std::shared_ptr<AllReduceTransport> transport; ///< On its device.
        double rate;                                   ///< Bits a second.
    };

    /// A link to one destination.
    struct Way
    {
        Link* link;      ///< Which.
        double busy = 0; ///< The bytes that went this way, over the link's rate.
    };

    void ReceivePayload(Frame payload, uint64_t source, Picoseconds now) override;
    std::vector<Way> FindWays(uint32_t ip);

    const Topology& m_topology;                            ///< The network.
    const Routes& m_routes;                                ///< Over it.
    NodeId m_host;                                         ///< Whose this is.
    std::map<uint32_t, Link> m_links;                      ///< By port.
    std::unordered_map<uint32_t, std::vector<Way>> m_ways; ///< By destination, once used.
};

} // namespace ns3::innet

#endif // ALLREDUCE_STRIPED_TRANSPORT_H
