// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_P4_MONITOR_H
#define INNET_P4_MONITOR_H

#include "ns3/net-bulletin.h"
#include "ns3/net-network.h"
#include "ns3/pisa-helper.h"

namespace ns3::innet
{

class LatencyTrace;
class RunRecord;

/**
 * Watches a network of PISA switches: times each frame that reaches a host, adds up the drops, and
 * ends a storm. Make it after the hosts' traffic is installed; it must outlive the simulation.
 *
 * A switch's hop limit ends a plain loop. A loop that also multicasts grows until every buffer is
 * full, and would take hours to run out of hops. So once crossings far outnumber what the hosts
 * have sent, switches take nothing more from each other.
 */
class P4Monitor : private FrameReceiver
{
  public:
    /**
     * @param run gets the figures
     * @param network the network
     * @param switches its switches
     * @param packetsAreOperations whether packets go into latency.csv, as there are no flows
     */
    P4Monitor(RunRecord& run,
              const Network& network,
              const PisaHelper& switches,
              bool packetsAreOperations);

    /// Sets the metrics of the topology, the packets, their latency and the drops.
    void Report();

  private:
    /// A host's port, and who had it before.
    struct Tap
    {
        FramePort* port;  ///< the port
        PortBinding next; ///< gets its frames
    };

    void ReceiveFrame(Frame frame, uint32_t tap, Picoseconds now) override;
    /// Now and then, looks for a storm.
    void NoteDrop(const Frame& frame, pisa::DropCause cause);
    /// Ends a storm, if there is one.
    void CheckForStorm();
    /// @return the frames that the hosts have sent, or tried to
    uint64_t CountSent() const;
    /// The part of Report() about drops.
    void ReportDrops() const;

    RunRecord& m_run;             ///< gets the figures
    const Network& m_network;     ///< the network
    const PisaHelper& m_switches; ///< its switches
    LatencyTrace& m_latency;      ///< of packets
    std::vector<Tap> m_taps;      ///< one for each port of each host
    uint64_t m_received = 0;      ///< frames that reached a host
    uint64_t m_switchDrops = 0;   ///< so far
    bool m_stormEnded = false;    ///< whether the switches were cut apart
    double m_wire = 0;            ///< picoseconds, over all received frames
    double m_queueing = 0;        ///< likewise
    double m_compute = 0;         ///< likewise
    Bulletin m_suspicions;        ///< of a storm
};

} // namespace ns3::innet

#endif // INNET_P4_MONITOR_H
