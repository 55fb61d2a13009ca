// SPDX-License-Identifier: GPL-2.0-only

#include "job-stall.h"

#include "ns3/innet-text.h"

#include <algorithm>
#include <optional>
#include <set>

namespace ns3::innet
{

namespace
{

constexpr std::size_t MOST_WAITS = 8; ///< That a message lists.

/// A rank and one of its nodes.
using Place = std::pair<uint32_t, uint32_t>;

class Stall
{
  public:
    Stall(const Workload& workload, const std::function<bool(uint32_t, uint32_t)>& hasEnded)
        : m_workload(workload),
          m_hasEnded(hasEnded)
    {
    }

    /// @return The node that is ready but has not ended, and that holds @p place up.
    Place FindBlocker(Place place) const
    {
        for (;;)
        {
            const WorkloadGraph::Indices parents = GetGraph(place.first).GetParents(place.second);
            const auto* open = std::find_if(parents.begin(), parents.end(), [&](uint32_t parent) {
                return !m_hasEnded(place.first, parent);
            });
            if (open == parents.end())
            {
                return place;
            }
            place.second = *open;
        }
    }

    /// @return The other ranks of the communication at @p place.
    std::vector<uint32_t> ListPeers(Place place) const
    {
        const WorkloadNode& node = GetNode(place);
        return node.kind == NodeKind::COLLECTIVE ? m_workload.groups[GetGroup(place)].ranks
                                                 : std::vector<uint32_t>{place.first + node.peer};
    }

    /// @return The node of @p peer that meets @p place.
    std::optional<Place> FindMatch(Place place, uint32_t peer) const
    {
        const WorkloadNode& node = GetNode(place);
        for (Place other = {peer, 0}; other.second < GetGraph(peer).GetNodes().size();
             ++other.second)
        {
            const WorkloadNode& theirs = GetNode(other);
            const bool meets =
                node.kind == NodeKind::COLLECTIVE
                    ? theirs.kind == node.kind && GetGroup(other) == GetGroup(place)
                    : theirs.kind ==
                              (node.kind == NodeKind::SEND ? NodeKind::RECEIVE : NodeKind::SEND) &&
                          theirs.peer == -node.peer;
            if (meets && theirs.sequence == node.sequence)
            {
                return other;
            }
        }
        return std::nullopt;
    }

    std::string Describe(Place place) const
    {
        const WorkloadNode& node = GetNode(place);
        const std::string what = node.kind == NodeKind::SEND ? "a send"
                                 : node.kind == NodeKind::RECEIVE
                                     ? "a receive"
                                     : "a collective of " + m_workload.groups[GetGroup(place)].name;
        return Concat("rank ", place.first, " waits in ", Quote(m_workload.names[node.name])) +
               Concat(" (", what, ")");
    }

  private:
    const WorkloadGraph& GetGraph(uint32_t rank) const
    {
        return m_workload.graphs[m_workload.ranks[rank].graph];
    }

    const WorkloadNode& GetNode(Place place) const
    {
        return GetGraph(place.first).GetNodes()[place.second];
    }

    uint32_t GetGroup(Place place) const
    {
        return m_workload.ranks[place.first].groups[GetNode(place).group];
    }

    const Workload& m_workload;
    const std::function<bool(uint32_t, uint32_t)>& m_hasEnded;
};

} // namespace

std::string
DescribeStall(const Workload& workload,
              uint32_t rank,
              const std::function<bool(uint32_t, uint32_t)>& hasEnded)
{
    const Stall stall(workload, hasEnded);
    Place place = {rank, 0};
    while (hasEnded(rank, place.second))
    {
        ++place.second;
    }
    std::vector<std::string> waits;
    for (std::set<Place> seen; seen.insert(place).second;)
    {
        std::string& wait = waits.emplace_back(stall.Describe(place));
        const Place before = place;
        for (const uint32_t peer : stall.ListPeers(before))
        {
            const std::optional<Place> match = stall.FindMatch(before, peer);
            if (!match)
            {
                wait += Concat(" for rank ", peer, ", whose graph has nothing that meets it");
                break;
            }
            if (stall.FindBlocker(*match) != *match)
            {
                wait += Concat(" for rank ", peer);
                place = stall.FindBlocker(*match);
                break;
            }
        }
    }
    if (waits.size() > MOST_WAITS)
    {
        const std::size_t omitted = waits.size() - MOST_WAITS + 1;
        waits.erase(waits.begin() + MOST_WAITS - 1, waits.end() - 1);
        waits[MOST_WAITS - 2] = Concat("and so on for ", omitted, " more");
    }
    return Join(waits, "; ");
}

} // namespace ns3::innet
