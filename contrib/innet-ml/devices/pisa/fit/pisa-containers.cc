// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-containers.h"

#include "ns3/innet-integer.h"

#include <algorithm>
#include <tuple>

namespace ns3::innet::pisa
{
namespace
{

constexpr uint64_t MOST_GROUPS = 256; ///< of one size; more hold any program that is checked

/// What is left of one group.
struct ContainerGroup
{
    uint32_t size = 0;             ///< bits of each container
    uint64_t free = 0;             ///< containers
    uint64_t alus = 0;             ///< of those, the most that can be computed on
    std::optional<bool> forEgress; ///< if it is kept for one side, which
};

class ContainerPacker
{
  public:
    explicit ContainerPacker(const PhvLimits& limits)
    {
        const uint64_t alus = std::max(limits.groupAlus, 1U);
        const uint64_t kept = (limits.words - std::min(limits.words, limits.wordsOneSide)) / alus;
        for (const auto& [size, count] : {std::pair(32U, limits.words),
                                          std::pair(16U, limits.halfWords),
                                          std::pair(8U, limits.bytes)})
        {
            for (uint64_t i = 0; i < std::min(count / alus, MOST_GROUPS); ++i)
            {
                m_groups.push_back({size,
                                    limits.groupSize,
                                    alus,
                                    i < 2 * kept ? std::optional(i % 2 == 1) : std::nullopt});
            }
        }
    }

    /// Cuts all members at the same bits, from the lowest up. @return Whether each cut found room.
    bool Pack(const Cluster& cluster)
    {
        uint32_t width = 0;
        for (const ClusterMember& member : cluster.members)
        {
            width = std::max(width, member.width);
        }
        for (uint32_t low = 0; low < width;)
        {
            const std::vector<uint32_t> sizes = ListSizes(cluster, width - low);
            const auto taken = std::find_if(sizes.begin(), sizes.end(), [&](uint32_t size) {
                return Take(cluster, low, size);
            });
            if (taken == sizes.end())
            {
                return false;
            }
            low += *taken;
        }
        return true;
    }

    uint64_t GetBits() const
    {
        return m_bits;
    }

  private:
    /// @return the containers that could hold the next of @p bits bits, the best first
    static std::vector<uint32_t> ListSizes(const Cluster& cluster, uint32_t bits)
    {
        std::vector<uint32_t> sizes;
        const uint32_t natural =
            cluster.size > 0 ? cluster.size : (bits > 24 ? 32 : (bits > 8 ? 16 : 8));
        for (uint32_t size = natural; size >= std::max(cluster.size, 8U); size /= 2)
        {
            sizes.push_back(size);
        }
        // Narrow fields that are only copied can share a container with their neighbours.
        for (uint32_t size = 2 * natural; size <= 32 && !(cluster.onWire && cluster.size > 0);
             size *= 2)
        {
            sizes.push_back(size);
        }
        return sizes;
    }

    bool Take(const Cluster& cluster, uint32_t low, uint32_t size)
    {
        uint64_t all = 0;
        uint64_t results = 0;
        for (const ClusterMember& member : cluster.members)
        {
            const uint32_t bits = std::min(member.width - std::min(member.width, low), size);
            const uint32_t share = cluster.size > 0 && bits > 0 ? size : bits;
            all += share;
            results += member.result ? share : 0;
        }
        all = DivideUp(all, size);
        results = DivideUp(results, size);
        ContainerGroup* best = nullptr;
        for (ContainerGroup& group : m_groups)
        {
            if (group.size == size && group.free >= all && group.alus >= results &&
                group.forEgress.value_or(cluster.inEgress) == cluster.inEgress &&
                (best == nullptr ||
                 std::pair(!group.forEgress, group.free) < std::pair(!best->forEgress, best->free)))
            {
                best = &group;
            }
        }
        if (best != nullptr)
        {
            best->free -= all;
            best->alus -= results;
            m_bits += all * size;
        }
        return best != nullptr;
    }

    std::vector<ContainerGroup> m_groups; ///< of all sizes
    uint64_t m_bits = 0;                  ///< of the containers that are taken
};

} // namespace

Packing
PackClusters(const std::vector<Cluster>& clusters, const PhvLimits& limits)
{
    std::vector<const Cluster*> order;
    order.reserve(clusters.size());
    for (const Cluster& cluster : clusters)
    {
        order.push_back(&cluster);
    }
    const auto hardness = [](const Cluster* cluster) {
        return std::tuple(cluster->size, cluster->onWire, cluster->members.size());
    };
    std::stable_sort(order.begin(), order.end(), [&](const Cluster* a, const Cluster* b) {
        return hardness(a) > hardness(b);
    });
    ContainerPacker packer(limits);
    Packing packing;
    for (const Cluster* cluster : order)
    {
        if (!packer.Pack(*cluster) && packing.leftOver == nullptr)
        {
            packing.leftOver = cluster;
        }
    }
    packing.bits = packer.GetBits();
    return packing;
}

} // namespace ns3::innet::pisa
