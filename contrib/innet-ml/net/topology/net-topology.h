// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_TOPOLOGY_H
#define INNET_NET_TOPOLOGY_H

#include "ns3/innet-quantity.h"

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ns3::innet
{

/// A node's position in its Topology. Files that number their nodes keep those numbers.
using NodeId = uint32_t;

/// What a link is like, in each direction.
struct LinkSpec
{
    // Bounds that keep sums of times far inside 64 bits of picoseconds.
    static constexpr uint64_t LEAST_RATE = 1000;                 ///< 1 kb/s
    static constexpr uint64_t MOST_RATE = 1'000'000'000'000'000; ///< 1 Pb/s
    static constexpr Picoseconds MOST_DELAY = 100 * SECOND;      ///< also of jitter

    uint64_t rate = 100'000'000'000; ///< bits per second
    Picoseconds delay = MICROSECOND; ///< propagation, one way
    double loss = 0;                 ///< the chance that a crossing is lost
    uint32_t queuePackets = 0;       ///< the most that wait at each end; 0 for the device's limit
    double weight = 1;               ///< what routes add up; above 0
};

/// Where a link meets a node.
struct TopologyPort
{
    uint32_t number = 0;     ///< as the node's program knows it
    uint64_t mac = 0;        ///< the port's address
    uint32_t link = 0;       ///< position in Topology::GetLinks()
    NodeId peer = 0;         ///< the node at the far end
    uint32_t peerNumber = 0; ///< the port's number there
    uint64_t peerMac = 0;    ///< the port's address there
};

/// A range of IPv4 addresses.
struct Ipv4Prefix
{
    uint32_t address = 0; ///< the first
    uint32_t length = 32; ///< the leading bits that all share
};

/// A host or a switch.
struct TopologyNode
{
    std::string name;                 ///< unique; text from a file is kept as it is
    bool isSwitch = false;            ///< only switches forward
    bool isNvSwitch = false;          ///< a switch that joins the GPUs within one server
    uint32_t ip = 0;                  ///< IPv4 address
    uint32_t prefixLength = 32;       ///< of a host: it takes that prefix to be on its own link
    uint64_t mac = 0;                 ///< a host's first port has this address too
    std::optional<Ipv4Prefix> subnet; ///< of a switch: holds the addresses that we gave its hosts
    std::vector<TopologyPort> ports;  ///< in the order of the links
    std::map<std::string, std::string> properties; ///< other keys in its file, such as "program"
    std::size_t line = 0;                          ///< where its file declares it, or 0

    /// @return the port with that number, or null
    const TopologyPort* FindPort(uint32_t number) const;
    /// @return whether this host sends to the MAC address of @p other, and not to its gateway's
    bool IsOnLink(const TopologyNode& other) const;
};

/// A full-duplex link.
struct TopologyLink
{
    NodeId a = 0;       ///< one end
    NodeId b = 0;       ///< the other
    uint32_t portA = 0; ///< the port's number at a
    uint32_t portB = 0; ///< the port's number at b
    LinkSpec spec;      ///< rate, delay and loss
    uint64_t macA = 0;  ///< the port's address at a, if the source gives one
    uint64_t macB = 0;  ///< likewise at b
};

/**
 * Hosts, switches and links as a plain value, with no simulator behind it.
 *
 * @code
 *   Topology topology;
 *   const NodeId host = topology.AddHost("h0");
 *   topology.AddLink(host, topology.AddSwitch("s0"), {});
 *   topology.AssignAddresses();
 * @endcode
 *
 * What is not allowed (a repeated name or port, a link to itself, too much) throws InputError.
 */
class Topology
{
  public:
    static constexpr uint32_t MAX_NODES = 140'000; ///< hosts and switches together
    static constexpr uint32_t MAX_SWITCHES = 8192; ///< routing takes memory in their square
    static constexpr uint32_t MAX_LINKS = 500'000; ///< in all
    static constexpr uint32_t MAX_PORT = 65'534;   ///< the highest port number

    /// Adds a host; an address of 0 is left to AssignAddresses(). @return its id
    NodeId AddHost(const std::string& name, uint32_t ip = 0, uint64_t mac = 0);
    /// Adds a switch. @return its id
    NodeId AddSwitch(const std::string& name, bool isNvSwitch = false);
    /// Links two nodes. A port with no number gets one more than the node's highest, or 0.
    void AddLink(NodeId a,
                 NodeId b,
                 const LinkSpec& spec,
                 std::optional<uint32_t> portA = {},
                 std::optional<uint32_t> portB = {});

    /// Gives a host its address and its prefix's length; a @p mac of 0 keeps the one that it has.
    void SetAddress(NodeId host, Ipv4Prefix address, uint64_t mac = 0);
    /// Gives the ends of the last link their addresses; 0 leaves one to AssignAddresses().
    void SetLastLinkMacs(uint64_t macA, uint64_t macB);

    /**
     * Gives addresses to all that lack them; call it last. The hosts of the first switch are
     * 10.0.0.1, 10.0.0.2 and so on, those of the next 10.0.1.x, and switches are 10.255.0.1 on.
     */
    void AssignAddresses();

    /// Notes where a file declares a node, and the keys that it has there.
    void Annotate(NodeId node,
                  std::size_t line,
                  std::map<std::string, std::string> properties = {});
    /// Notes something about the source that the user should hear.
    void AddNotice(const std::string& text);
    /// Names the source: a file, or a shape such as "fat-tree:4".
    void SetSource(const std::string& source);

    const TopologyNode& GetNode(NodeId node) const;     ///< @return one node
    const std::vector<TopologyNode>& GetNodes() const;  ///< @return all nodes, by id
    const std::vector<TopologyLink>& GetLinks() const;  ///< @return all links
    const std::vector<NodeId>& GetHosts() const;        ///< @return the hosts' ids, rising
    const std::vector<NodeId>& GetSwitches() const;     ///< @return the switches' ids, rising
    const std::vector<std::string>& GetNotices() const; ///< @return what the user should hear
    const std::string& GetSource() const;               ///< @return the file or shape

    /// @return the ports by which @p host leaves its server; or if it has none, those to NVSwitches
    std::vector<TopologyPort> GetNicPorts(NodeId host) const;
    /// @return the node called @p name, if there is one
    std::optional<NodeId> Find(const std::string& name) const;
    /// @return "file:line" of a node, or else the source, to begin an error message with
    std::string Where(NodeId node) const;

  private:
    /// Adds a host or a switch. @return its id
    NodeId AddNode(const std::string& name, bool isSwitch);
    /// @return the number for a new port of @p node, which is @p wanted if that is given and free
    uint32_t ClaimPort(NodeId node, std::optional<uint32_t> wanted);
    /// The IPv4 half of AssignAddresses().
    void AssignIps();
    /// The Ethernet half of AssignAddresses().
    void AssignMacs();

    std::vector<TopologyNode> m_nodes;      ///< by id
    std::vector<TopologyLink> m_links;      ///< in the order added
    std::vector<NodeId> m_hosts;            ///< rising
    std::vector<NodeId> m_switches;         ///< rising
    std::vector<uint32_t> m_nextPort;       ///< by id: one more than the highest port number
    std::map<std::string, NodeId> m_byName; ///< name to id
    std::vector<std::string> m_notices;     ///< for the user
    std::string m_source;                   ///< the file or shape
};

/// @return @p hosts hosts h0, h1, ... on switch s0; host i is node i, on port i
Topology MakeStar(uint32_t hosts, const LinkSpec& link = {});

/// @return hosts (nodes 0 on), leaves and spines; a leaf's ports are its hosts, then the spines
Topology MakeLeafSpine(uint32_t leaves,
                       uint32_t spines,
                       uint32_t hostsPerLeaf,
                       const LinkSpec& link = {});

/**
 * @return the fat tree of Al-Fares et al. with @p k pods, k even: k^3/4 hosts (nodes 0 on), then
 * edge, aggregation and core switches. Ports below k/2 lead down; a core's port p leads to pod p.
 */
Topology MakeFatTree(uint32_t k, const LinkSpec& link = {});

/**
 * Makes the topology that a --topology flag names.
 * @param name "star", "star:N", "leaf-spine:LxSxH", "fat-tree:K", or a file for ReadTopologyFile()
 * @param starHosts the size of a plain "star"
 * @param link for links of which @p name says nothing
 * @return the topology, with addresses
 */
Topology LoadTopology(const std::string& name, uint32_t starHosts, const LinkSpec& link = {});

/**
 * Reads a file of at most 64 MiB, recognised by its content: a link list (HPCC and its kin, SimAI,
 * p4sim), the JSON of the P4 tutorials or p4-utils, a graph (GraphML, GML, node-link JSON), or our
 * own Document form. Commands in a file are never run.
 * @param path the file
 * @param link for what the file leaves out
 * @return the topology, with addresses
 */
Topology ReadTopologyFile(const std::string& path, const LinkSpec& link = {});

} // namespace ns3::innet

#endif // INNET_NET_TOPOLOGY_H
