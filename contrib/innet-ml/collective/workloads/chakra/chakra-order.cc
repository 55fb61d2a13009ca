// SPDX-License-Identifier: GPL-2.0-only

#include "chakra-trace.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <array>
#include <queue>
#include <tuple>

namespace ns3::innet
{

namespace
{

template <typename T>
using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

/// Runs a trace with communication that takes no time, and sends that wait for no receive.
class FreeRun
{
  public:
    explicit FreeRun(const ChakraTrace& trace)
        : m_trace(trace),
          m_ranks(trace.ranks.size()),
          m_orders(trace.ranks.size())
    {
        m_arrived.reserve(trace.matched.size());
        for (const TraceGroup& group : trace.matched)
        {
            m_arrived.emplace_back(group.bytes.size());
        }
    }

    std::vector<TraceOrder> Run()
    {
        for (uint32_t rank = 0; rank < m_ranks.size(); ++rank)
        {
            Begin(rank);
        }
        do
        {
            EndRounds();
        } while (Advance());
        for (uint32_t rank = 0; rank < m_ranks.size(); ++rank)
        {
            const std::vector<uint32_t>& waiting = m_ranks[rank].waiting;
            const auto stuck = std::find_if(waiting.begin(), waiting.end(), [](uint32_t count) {
                return count != ENDED;
            });
            if (stuck != waiting.end())
            {
                Explain({rank, static_cast<uint32_t>(stuck - waiting.begin())});
            }
        }
        return std::move(m_orders);
    }

  private:
    static constexpr uint32_t ENDED = UINT32_MAX;

    using Place = std::pair<uint32_t, uint32_t>; ///< A rank, and a node of it.

    struct Unit
    {
        LeastFirst<uint32_t> ready;
        bool busy = false;
    };

    struct Rank
    {
        std::vector<uint32_t> waiting; ///< By node: for how many, or ENDED.
        std::array<Unit, 2> units;     ///< By ComputeUnit.
    };

    const WorkloadNode& GetNode(Place place) const
    {
        return m_trace.GetGraph(place.first).GetNodes()[place.second];
    }

    /// @return The same collective in each rank of its group.
    std::vector<Place> GetMeeting(Place place) const
    {
        const WorkloadNode& node = GetNode(place);
        const uint32_t group = m_trace.ranks[place.first].groups[node.group];
        const std::vector<uint32_t>& ranks = m_trace.groups.Get()[group].group.ranks;
        std::vector<Place> places;
        places.reserve(ranks.size());
        for (std::size_t member = 0; member < ranks.size(); ++member)
        {
            const auto& lists = m_trace.collectives[m_trace.ranks[ranks[member]].graph];
            places.emplace_back(ranks[member],
                                lists[m_trace.matched[group].slots[member]][node.sequence]);
        }
        return places;
    }

    Place GetPartner(Place place) const
    {
        const TraceTransfer& transfer =
            m_trace.ranks[place.first].transfers[GetNode(place).sequence];
        return {transfer.peer, transfer.partner};
    }

    void Begin(uint32_t rank)
    {
        const WorkloadGraph& graph = m_trace.GetGraph(rank);
        const auto count = static_cast<uint32_t>(graph.GetNodes().size());
        if (m_trace.ranks[rank].graph == m_children.size())
        {
            std::vector<std::vector<uint32_t>>& children = m_children.emplace_back(count);
            for (uint32_t node = 0; node < count; ++node)
            {
                for (const uint32_t parent : graph.GetParents(node))
                {
                    children[parent].push_back(node);
                }
            }
        }
        m_orders[rank].nodes.reserve(count);
        m_ranks[rank].waiting.resize(count);
        for (uint32_t node = 0; node < count; ++node)
        {
            const bool receives = graph.GetNodes()[node].kind == NodeKind::RECEIVE;
            m_ranks[rank].waiting[node] =
                static_cast<uint32_t>(graph.GetParents(node).size()) + (receives ? 2 : 1);
            Release({rank, node});
        }
    }

    /// The node at @p place has one thing less to wait for.
    void Release(Place place)
    {
        if (--m_ranks[place.first].waiting[place.second] != 0)
        {
            return;
        }
        const WorkloadNode& node = GetNode(place);
        if (node.kind == NodeKind::COLLECTIVE)
        {
            const uint32_t group = m_trace.ranks[place.first].groups[node.group];
            if (++m_arrived[group][node.sequence] == m_trace.matched[group].slots.size())
            {
                for (const Place& member : GetMeeting(place))
                {
                    m_round.emplace_back(node.sequence + 1, member);
                }
            }
        }
        else if (node.duration == 0)
        {
            m_round.emplace_back(0, place);
        }
        else if (node.unit == ComputeUnit::NONE)
        {
            m_events.emplace(m_now + static_cast<double>(node.duration), place);
        }
        else
        {
            m_ranks[place.first].units[static_cast<std::size_t>(node.unit)].ready.push(
                place.second);
            m_changed.push_back(place.first);
        }
    }

    /// Ends all that ends now. Sorted rounds keep ranks alike, and a group's ranks in one order.
    void EndRounds()
    {
        std::vector<std::pair<uint32_t, Place>> round;
        while (!m_round.empty())
        {
            round.clear();
            round.swap(m_round);
            std::sort(round.begin(), round.end());
            for (const auto& [key, place] : round)
            {
                const auto [rank, node] = place;
                m_ranks[rank].waiting[node] = ENDED;
                m_orders[rank].nodes.push_back(node);
                for (const uint32_t child : m_children[m_trace.ranks[rank].graph][node])
                {
                    Release({rank, child});
                }
                if (GetNode(place).kind == NodeKind::SEND)
                {
                    const Place receive = GetPartner(place);
                    m_orders[receive.first].arrivals.push_back(receive.second);
                    Release(receive);
                }
            }
        }
    }

    /// Starts computations, and goes on to when the next one ends. @return Whether there is one.
    bool Advance()
    {
        for (const uint32_t rank : m_changed)
        {
            for (Unit& unit : m_ranks[rank].units)
            {
                if (!unit.busy && !unit.ready.empty())
                {
                    const Place place = {rank, unit.ready.top()};
                    m_events.emplace(m_now + static_cast<double>(GetNode(place).duration), place);
                    unit.ready.pop();
                    unit.busy = true;
                }
            }
        }
        m_changed.clear();
        while (!m_events.empty() && (m_round.empty() || m_events.top().first == m_now))
        {
            const Place place = m_events.top().second;
            m_now = m_events.top().first;
            m_events.pop();
            m_round.emplace_back(0, place);
            if (const ComputeUnit unit = GetNode(place).unit; unit != ComputeUnit::NONE)
            {
                m_ranks[place.first].units[static_cast<std::size_t>(unit)].busy = false;
                m_changed.push_back(place.first);
            }
        }
        return !m_round.empty();
    }

    /// @return What a node that cannot end waits for.
    Place FindCause(Place place) const
    {
        for (const uint32_t parent : m_trace.GetGraph(place.first).GetParents(place.second))
        {
            if (m_ranks[place.first].waiting[parent] != ENDED)
            {
                return {place.first, parent};
            }
        }
        if (GetNode(place).kind == NodeKind::RECEIVE)
        {
            return GetPartner(place);
        }
        const std::vector<Place> meeting = GetMeeting(place);
        return *std::find_if(meeting.begin(), meeting.end(), [this](Place member) {
            return m_ranks[member.first].waiting[member.second] != 0;
        });
    }

    [[noreturn]] void Explain(Place place) const
    {
        constexpr std::size_t MOST_NAMED = 8;
        for (std::set<Place> seen; seen.insert(place).second;)
        {
            place = FindCause(place);
        }
        std::vector<std::string> circle;
        const Place first = place;
        do
        {
            if (GetNode(place).kind != NodeKind::COMPUTE)
            {
                circle.push_back(m_trace.Describe(place.first, place.second));
            }
            place = FindCause(place);
        } while (place != first && circle.size() < MOST_NAMED);
        throw CheckError(
            m_trace.files[first.first] + " cannot finish: " + circle[0] + " waits for " +
            Join({circle.begin() + 1, circle.end()}, ", which waits for ") +
            (place == first ? ", which waits for the first" : ", and so on in a circle"));
    }

    const ChakraTrace& m_trace;
    std::vector<Rank> m_ranks;
    std::vector<TraceOrder> m_orders;
    std::vector<std::vector<std::vector<uint32_t>>> m_children; ///< By graph and node.
    std::vector<std::vector<uint32_t>> m_arrived;               ///< By group and sequence: ranks.
    std::vector<std::pair<uint32_t, Place>> m_round;            ///< Ends next; collectives last.
    std::vector<uint32_t> m_changed;               ///< Ranks that may start to compute.
    LeastFirst<std::pair<double, Place>> m_events; ///< The ends of computations.
    double m_now = 0;
};

} // namespace

std::vector<TraceOrder>
OrderRanks(const ChakraTrace& trace)
{
    return FreeRun(trace).Run();
}

} // namespace ns3::innet
