// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_FLOW_FILE_H
#define INNET_NET_FLOW_FILE_H

#include "net-flow-triggers.h"

namespace ns3::innet
{

/// The flows of a file, before they are placed on a topology.
struct FlowFile
{
    /// The payload of a packet where a file counts packets: PACKET_PAYLOAD_SIZE in ns3-rdma's
    /// sample.
    static constexpr uint32_t PACKET_BYTES = 1000;

    std::string path;                 ///< the file
    std::vector<Flow> flows;          ///< with the file's own numbers for their ends
    std::vector<std::size_t> lines;   ///< of each flow
    bool countsHostsOnly = false;     ///< whether end n is the n-th host, or else node n
    bool countsPackets = false;       ///< whether the sizes were given in packets of PACKET_BYTES
    uint32_t hostsNeeded = 0;         ///< the smallest star that the flows fit
    FlowTriggers triggers;            ///< that start the flows which are Flow::HELD
    std::vector<std::string> notices; ///< for the user

    /// @return the flows between @p topology's hosts; throws InputError for an end that is none
    std::vector<Flow> PlaceOn(const Topology& topology) const;
};

/**
 * Reads a flow list of at most Flow::MOST_FLOWS flows, recognised by its content:
 * - HPCC's: a count, then `source destination priority [port] bytes start_seconds` on each line;
 * - ns3-rdma's: a count, then `source destination priority packets start_seconds stop_seconds`;
 * - htsim's: `Nodes N`, `Connections M`, then `source->destination start T size BYTES`. A size of 0
 *   is Flow::ENDLESS, and the caller must give such a flow its stop. A flow may have a trigger in
 *   place of a start.
 *
 * @param path the file
 * @param htsimTimeUnit what 1 means as a start in htsim's form; its programs differ
 * @param withPriorities whether flows may differ in priority. HPCC's and ns3-rdma's is the class.
 *        htsim's `prio` is served lowest first, so its values get falling classes.
 * @return the flows, in the file's order
 */
FlowFile ReadFlowFile(const std::string& path,
                      Picoseconds htsimTimeUnit = 1,
                      bool withPriorities = false);

} // namespace ns3::innet

#endif // INNET_NET_FLOW_FILE_H
