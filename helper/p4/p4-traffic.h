// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_P4_TRAFFIC_H
#define INNET_P4_TRAFFIC_H

#include "p4-replay.h"

#include "ns3/net-flow-file.h"
#include "ns3/net-flow-traffic.h"
#include "ns3/net-scenario.h"
#include "ns3/roce-flows.h"
#include "ns3/roce-options.h"

namespace ns3::innet
{

/// The traffic of the p4 scenario: a capture, a flow list and flows at a load, alone or together.
/// With none of them, each host sends one small flow.
class P4Traffic
{
  public:
    /// Declares --hosts, --addresses and the flags of the traffic.
    void AddFlags(Flags& flags);

    /// Reads the files. @return the topology of @p options; a plain star grows to hold the flows
    Topology Prepare(RunRecord& run, NetworkOptions& options);
    /// Schedules the traffic on @p network. Both it and @p run must outlive the simulation.
    void Install(RunRecord& run, const Network& network, const FabricOptions& fabric = {});
    /// @return after Install, what the traffic asks of a Fabric
    const std::optional<ClassSettings>& GetClasses() const;

    /// @return whether there are flows, and not only a capture
    bool HasFlows() const;
    /// @return after Install, the time after which no host begins to send. TCP may at any time.
    Picoseconds GetLastStart() const;
    /// Writes flows.csv and the flows' rows of latency.csv, and sets their metrics.
    void Report(RunRecord& run, const Topology& topology) const;

  private:
    /// What --transport asks for.
    enum class Transport : uint8_t
    {
        UDP,  ///< see FlowTransport
        TCP,  ///< likewise
        ROCE, ///< see RoceFlows
    };

    /// Schedules @p flows over RoCE, and chooses the classes.
    void InstallRoce(RunRecord& run,
                     const Network& network,
                     const FabricOptions& fabric,
                     const std::vector<Flow>& flows);
    /// Tells the user of each flag that the chosen traffic does not read.
    void NoticeUnusedFlags(RunRecord& run) const;
    /// Reads --flow-file. Where it counts packets, they are the full ones of UDP or RoCE.
    void ReadFlows(RunRecord& run);
    /// Lets each endless one of @p flows run for --duration.
    void StopEndless(std::vector<Flow>& flows);
    /// Starts the listed flows that wait for that @p end of flow @p id.
    void FireTrigger(uint32_t id, FlowTriggers::End end, Picoseconds now);
    /// @return the flows of --flow-cdf and --load
    std::vector<Flow> DrawLoad(RunRecord& run, const Network& network);
    /// @return a flow from each host to one that is far from it in the list and can be reached
    std::vector<Flow> MakeProbes(RunRecord& run, const Network& network) const;
    /// Stops the run once the TCP flows are finished or stalled, which is looked at each second.
    void WatchTcp();

    std::optional<uint32_t> m_hosts;        ///< --hosts
    std::string m_addresses;                ///< --addresses
    std::string m_replay;                   ///< --replay
    std::string m_replayHost = "auto";      ///< --replay-host
    std::string m_flowFile;                 ///< --flow-file
    Picoseconds m_flowTimeUnit = 1;         ///< --flow-time-unit
    std::string m_flowCdf;                  ///< --flow-cdf
    std::optional<uint64_t> m_cdfUnit;      ///< --cdf-unit
    std::optional<double> m_load;           ///< --load
    std::optional<Picoseconds> m_duration;  ///< --duration
    uint64_t m_flowBytes = 14'720;          ///< --flow-bytes: ten full UDP packets
    uint32_t m_frameBytes = 1518;           ///< --frame-bytes
    Transport m_transport = Transport::UDP; ///< --transport
    RoceOptions m_roceOptions;              ///< its flags

    uint64_t m_unfinishedBytes = 0;         ///< that flows have yet to deliver
    Picoseconds m_quietSince = 0;           ///< the last delivery or start, whichever is later
    std::optional<Capture> m_capture;       ///< of --replay
    std::optional<FlowFile> m_listed;       ///< of --flow-file
    std::unique_ptr<FlowTraffic> m_flows;   ///< all flows
    std::unique_ptr<RoceFlows> m_roce;      ///< runs those of its log, with --transport=roce
    std::optional<ClassSettings> m_classes; ///< see GetClasses()
    std::optional<P4Replay> m_replayer;     ///< sends the capture
};

} // namespace ns3::innet

#endif // INNET_P4_TRAFFIC_H
