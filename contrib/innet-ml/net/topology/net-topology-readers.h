// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_TOPOLOGY_READERS_H
#define INNET_NET_TOPOLOGY_READERS_H

#include "net-topology.h"

#include "ns3/innet-document.h"

/// @file
/// The readers between which ReadTopologyFile() chooses, and what those of JSON share. A reader
/// takes the file's name, for errors, its content, and the settings for what the file leaves out.

namespace ns3::innet
{

/// A rate with no unit is in bit/s, as in ns-3; one below this surely means another unit.
constexpr double LEAST_BARE_RATE = 1e6;

/// The error for a file that no reader takes.
constexpr const char* NOT_A_TOPOLOGY =
    "not a topology: --topology takes a link list that begins with its counts (HPCC, ASTRA-sim, "
    "PowerTCP, SimAI, p4sim), htsim's .topo, the P4 tutorials' topology.json, p4-utils' "
    "p4app.json, a graph "
    "(GraphML, GML, node-link JSON), or the design.json of --describe";

/// @return the topology in an HPCC, ASTRA-sim, PowerTCP, SimAI or p4sim file
Topology ReadLinkList(const std::string& path, std::string text, const LinkSpec& link);

/// @return the fat tree in one of htsim's .topo files, unless @p text does not begin as they do
std::optional<Topology> ReadTiers(const std::string& path,
                                  const std::string& text,
                                  const LinkSpec& link);

/// @return the topology in p4-utils' p4app.json
Topology ReadP4Utils(const std::string& path, const Document& app, const LinkSpec& link);

/// @return the "10.0.1.1" or "10.0.1.1/24" under "ip" in @p map; its address is 0 if there is none
Ipv4Prefix ReadAddress(const Document& map);
/// @return the MAC address under @p key in @p map, or 0 if there is none
uint64_t ReadMac(const Document& map, const char* key);
/// @return the members of @p map that are plain values, as text
std::map<std::string, std::string> ReadProperties(const Document& map);
/// @return @p value as text, with @p unit if it is a bare number
std::string WithUnit(const Document& value, const char* unit);
/// @return the 7 of "h7", if @p name is @p letter and a number up to @p most
std::optional<uint32_t> GetNumberInName(const std::string& name, char letter, uint32_t most);
/// Adds @p count nodes called PREFIX0, PREFIX1 and so on. @return the id of the first
NodeId AddNumberedNodes(Topology& topology, const char* prefix, uint64_t count, bool switches);
/// Adds the node that @p entry describes. @return its id
NodeId AddNode(Topology& topology,
               const std::string& name,
               bool isSwitch,
               const Document& entry,
               std::map<std::string, std::string> properties,
               bool isNvSwitch = false);

/**
 * @return the members of a map of nodes: by number if they are named as h1, h2 and h10 are, since
 * tools that save JSON reorder its keys; otherwise as written
 */
std::vector<Document::Member> ListNodes(const Document& nodes);

} // namespace ns3::innet

#endif // INNET_NET_TOPOLOGY_READERS_H
