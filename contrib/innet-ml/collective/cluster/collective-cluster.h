// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_COLLECTIVE_CLUSTER_H
#define INNET_COLLECTIVE_CLUSTER_H

#include "collective-host-profile.h"
#include "collective-operation.h"

#include "ns3/net-path-buckets.h"
#include "ns3/net-routes.h"

namespace ns3::innet
{

/// How many of everything a cluster has. All nodes are alike.
struct ClusterShape
{
    uint32_t nodes = 1;       ///< Servers.
    uint32_t gpusPerNode = 1; ///< Each is a rank.
    uint32_t nicsPerNode = 1; ///< At most one a GPU. NIC i of every node is on rail i.
};

/// The NICs between which a message crosses the fabric.
struct NicPair
{
    uint32_t source;      ///< Its rail, in the sender's node.
    uint32_t destination; ///< Its rail, in the receiver's node.
};

/// One direction of a link. For link i of the fabric, 2i leads from its `a` and 2i + 1 from its
/// `b`. Each GPU's NVLink follows, first towards the NVSwitches and then from them.
using DirectedLink = uint32_t;

/// How a connection between two NICs crosses the fabric.
struct FabricPath
{
    uint16_t sourcePort;             ///< Of UDP, by which the routers choose these links.
    std::vector<DirectedLink> links; ///< In order.
};

/**
 * Servers of GPUs and the fabric between them, as a plain value with no simulator behind it.
 *
 * The fabric's hosts are the NICs, and it has no NVSwitch: within a node, each GPU has one link of
 * the profile's rate to them. A NIC may have several ports.
 */
class GpuCluster
{
  public:
    static constexpr uint32_t MAX_RANKS = 1 << 16; ///< GPUs in all.

    /**
     * @param host Its NVLink is the cluster's; @p shape and @p fabric stand for the rest.
     * @param shape The counts.
     * @param fabric Its first hosts are the NICs, node by node. Too few is an InputError.
     * @param pxn Whether a message for another rail first crosses NVLink to that rail.
     * @param planned Whether source ports are chosen so that each NIC of a leaf is reached by a
     *        spine of its own, as InfiniBand's routing has it. By default, on a rail fabric.
     */
    GpuCluster(GpuHostProfile host,
               const ClusterShape& shape,
               Topology fabric,
               bool pxn = true,
               std::optional<bool> planned = {});
    GpuCluster(const GpuCluster&) = delete;
    GpuCluster& operator=(const GpuCluster&) = delete;

    const GpuHostProfile& GetHost() const; ///< @return What each node is.
    const ClusterShape& GetShape() const;  ///< @return The counts.
    const Topology& GetFabric() const;     ///< @return The NICs, the switches and their links.
    const Routes& GetRoutes() const;       ///< @return The fabric's shortest paths.

    uint32_t CountRanks() const;                       ///< @return All GPUs.
    uint32_t GetNodeOf(Rank rank) const;               ///< @return The server of a GPU.
    uint32_t GetPlaceOf(Rank rank) const;              ///< @return Its place there, from 0.
    Rank GetRank(uint32_t node, uint32_t place) const; ///< @return The inverse.

    /// @return The rail of the NIC beside a GPU. Neighbouring GPUs share one if NICs are fewer.
    uint32_t GetRailOf(Rank rank) const;
    /// @return The first GPU beside a NIC, through which others of its node reach it.
    Rank GetRankAt(uint32_t node, uint32_t rail) const;
    /// @return A NIC, as a host of the fabric.
    NodeId GetNic(uint32_t node, uint32_t rail) const;
    /// @return The bits a second of all its ports together.
    uint64_t GetNicRate(uint32_t node, uint32_t rail) const;

    /// @return The NICs of a message that names none: the receiver's, and with PXN the same rail.
    NicPair ChooseNics(Rank from, Rank to) const;

    /**
     * @return The path of a channel between two NICs, which the routers' hash gives its packets.
     * Channels take a NIC's ports in turn. Throws InputError if there is none.
     */
    FabricPath GetFabricPath(NodeId source, NodeId destination, uint32_t channel) const;

    /// @return All links that a message crosses, NVLinks included, the same in every carrier.
    std::vector<DirectedLink> GetPath(Rank from,
                                      Rank to,
                                      uint32_t channel,
                                      std::optional<NicPair> nics = {}) const;

    uint32_t CountLinks() const;                   ///< @return One more than the last DirectedLink.
    DirectedLink GetNvLinkUp(Rank rank) const;     ///< @return From a GPU; the next leads to it.
    bool IsNvLink(DirectedLink link) const;        ///< @return Whether it lies within a node.
    LinkSpec GetLinkSpec(DirectedLink link) const; ///< @return An NVLink has half the latency.

    /// @return The group's positions by node, in the order in which the nodes first appear in it.
    std::vector<std::vector<uint32_t>> SplitByNode(const RankGroup& group) const;

  private:
    /// @return How switch @p node shares flows.
    const PathBuckets& GetBuckets(NodeId node) const;

    GpuHostProfile m_host; ///< What each node is.
    ClusterShape m_shape;  ///< The counts.
    Topology m_fabric;     ///< Between the nodes.
    Routes m_routes;       ///< Over m_fabric.
    bool m_pxn;            ///< Whether messages change rails within the sender's node.
    bool m_planned;        ///< Whether source ports are chosen, or drawn.
    mutable std::map<NodeId, PathBuckets> m_buckets; ///< Of the switches met so far.
};

/**
 * Makes a rail-optimised fabric. NIC i of each @p nodesPerLeaf nodes hangs on one leaf, and each
 * leaf has a link to each spine.
 * @param shape The cluster.
 * @param link Of every link.
 * @param nodesPerLeaf At most.
 * @param spines By default as many as a leaf has NICs, so that nothing blocks. One leaf needs none.
 * @return The NICs (hosts 0 on, node by node), then leaves and spines, with addresses.
 */
Topology MakeRailFabric(const ClusterShape& shape,
                        const LinkSpec& link,
                        uint32_t nodesPerLeaf = 32,
                        std::optional<uint32_t> spines = {});

} // namespace ns3::innet

#endif // INNET_COLLECTIVE_CLUSTER_H
