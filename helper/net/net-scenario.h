// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_SCENARIO_H
#define INNET_NET_SCENARIO_H

#include "net-host-delay.h"
#include "net-network.h"

#include <map>

/// @file
/// What every scenario with links has in common: flags, --pcap, --timeline and metrics.
///
/// @code
///   NetworkOptions options;
///   options.AddFlags(run.GetFlags());
///   run.Parse();
///   Network network(options.MakeTopology(run, workers), options.MakeLinks());
///   // Install switches and applications, and call run.Describe.
///   RecordNetwork(run, network);
///   run.Simulate();
///   ReportLinks(run, network.GetCounters());
/// @endcode

namespace ns3::innet
{

class Flags;
class RunRecord;
class RunResults;

/// The network flags. Values that are set before the flags are added become their defaults.
class NetworkOptions
{
  public:
    std::string topology = "star";              ///< --topology, for LoadTopology()
    uint64_t rate = 100'000'000'000;            ///< --rate, in bits per second
    Picoseconds delay = MICROSECOND;            ///< --delay
    double loss = 0;                            ///< --loss
    double corrupt = 0;                         ///< --corrupt
    double duplicate = 0;                       ///< --duplicate
    Picoseconds jitter = 0;                     ///< --jitter
    Picoseconds hostDelay = DEFAULT_HOST_DELAY; ///< --host-delay

    /// Declares --topology and the flags of AddLinkFlags().
    void AddFlags(Flags& flags);
    /// Declares --rate, --delay, --host-delay, --loss, --corrupt, --duplicate and --jitter.
    void AddLinkFlags(Flags& flags);

    /**
     * Loads --topology, passes on its notices, and offers it as design.json's "topology".
     * @param run the run, after Parse
     * @param starHosts the size of a plain "star"
     * @return the topology; --rate and --delay serve where it gives none
     */
    Topology MakeTopology(RunRecord& run, uint32_t starHosts);

    /// @return a helper for links with these settings
    EthernetHelper MakeLinks();

  private:
    /// Takes over each --ns3::innet::EthernetChannel::X whose own flag was left alone.
    void AdoptAttributes();

    const Flags* m_flags = nullptr; ///< where the flags were declared, or null
};

/**
 * Starts the run (see RunRecord::Start) and honours --pcap, with a file NODE-DEVICE.pcap for each
 * device, and --timeline, with a track for each direction of each link.
 * @param run the run
 * @param devices the devices to record
 * @param names what to call nodes, by ns-3 node id; the default is "nodeID"
 */
void RecordLinks(RunRecord& run,
                 const NetDeviceContainer& devices,
                 const std::map<uint32_t, std::string>& names = {});

/// As RecordLinks() for a whole network, with its names and port numbers; fixes its streams too.
void RecordNetwork(RunRecord& run, Network& network);

/// Sets the metrics link_packets, link_bytes, link_duplicates, link_corruptions and
/// link_drops_CAUSE.
void ReportLinks(RunResults& results, const LinkCounters& counters);

} // namespace ns3::innet

#endif // INNET_NET_SCENARIO_H
