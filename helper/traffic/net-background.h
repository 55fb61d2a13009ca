// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_BACKGROUND_H
#define INNET_NET_BACKGROUND_H

#include "ns3/net-network.h"

#include <memory>

namespace ns3::innet
{

class Flags;
class RunResults;

/**
 * The --background flag: ping, TCP and UDP that share a scenario's links and queues until the
 * simulator is stopped. This object must live as long.
 *
 * The flag joins items with "+" or ",". An item is `ping` (every 100 us), `tcp` (one endless
 * connection), `udp` (a quarter of the link) or `udp:RATE`, and may end in `:FROM-TO`, which count
 * the scenario's hosts from 0; without that, each host sends to the next. A rate alone (`10Gbps`),
 * or a share of the link (`0.3`), means UDP. `all` is `ping+tcp+udp`.
 */
class BackgroundTraffic
{
  public:
    BackgroundTraffic();
    ~BackgroundTraffic();

    /// Declares --background.
    void AddFlags(Flags& flags);
    /// Sets what the flag would.
    void Set(const std::string& items);
    /// @return whether any traffic is asked for
    bool IsEnabled() const;
    /// @return how many of UDP and TCP are asked for among @p hosts; each takes a share of a link
    uint32_t CountSharers(const std::vector<NodeId>& hosts) const;

    /**
     * Starts the traffic, and installs the Internet stack where it is needed. Call it before
     * opening bypass endpoints. Throws InputError if the flag's text is wrong.
     * @param network the network, which must outlive this object
     * @param hosts the hosts that the flag counts
     * @param addressing how frames are addressed
     * @param start when the traffic begins
     */
    void Install(const Network& network,
                 const std::vector<NodeId>& hosts,
                 HostAddressing addressing = HostAddressing::ROUTED,
                 Picoseconds start = 0);

    /// Sets the metrics background_{udp_bytes,tcp_bytes,pings_sent,pings_answered,ping_p50_us,
    /// ping_max_us} and background_{udp_offered,udp_delivered,tcp_delivered}_bits_per_s, if there
    /// was traffic. Call it when the simulator has stopped.
    void Report(RunResults& results) const;

  private:
    struct Sources;

    std::string m_items = "none";       ///< the flag
    std::unique_ptr<Sources> m_sources; ///< null until there is traffic
};

} // namespace ns3::innet

#endif // INNET_NET_BACKGROUND_H
