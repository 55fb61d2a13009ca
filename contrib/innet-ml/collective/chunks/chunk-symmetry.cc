// SPDX-License-Identifier: GPL-2.0-only

#include "chunk-symmetry.h"

#include <algorithm>
#include <cstring>
#include <unordered_map>

namespace ns3::innet
{
namespace
{

using Colour = uint64_t;

constexpr size_t MOST_LANES_BY_LATENCY = 2048;
constexpr int MOST_ROUNDS = 80; ///< A program that needs more has too little symmetry to gain.
constexpr std::array SIDES{&ChunkRoute::loads, &ChunkRoute::beyond};

Colour
Blend(Colour colour, uint64_t value)
{
    colour = (colour ^ (colour >> 29)) * 0xBF58476D1CE4E5B9 + value + 1;
    return (colour ^ (colour >> 32)) * 0x94D049BB133111EB;
}

Colour
BlendReal(Colour colour, double value)
{
    uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof(bits));
    return Blend(colour, bits);
}

/// Things, sorted into classes by their colours.
struct Classes
{
    std::vector<uint32_t> of;    ///< By thing.
    std::vector<uint32_t> first; ///< By class: the thing that stands for it.

    explicit Classes(const std::vector<Colour>& colours)
        : of(colours.size())
    {
        std::unordered_map<Colour, uint32_t> seen;
        for (uint32_t thing = 0; thing < colours.size(); ++thing)
        {
            const auto [found, added] = seen.try_emplace(colours[thing], first.size());
            if (added)
            {
                first.push_back(thing);
            }
            of[thing] = found->second;
        }
    }
};

class Folder
{
  public:
    Folder(const ChunkProgram& program, const GpuCluster& cluster)
        : m_program(program),
          m_routes(program.routes),
          m_lanes(program.lanes.size()),
          m_connections(program.connections.size())
    {
        NumberLinks(cluster);
        DropSlackLinks();
        for (const double rate : m_rates)
        {
            m_links.push_back(BlendReal(0, rate));
        }
        size_t classes = 0;
        for (int round = 0; round < MOST_ROUNDS; ++round)
        {
            Refine();
            const size_t before = classes;
            classes = Classes(m_lanes).first.size() + Classes(m_links).first.size() +
                      Classes(m_connections).first.size();
            if (classes == before)
            {
                return;
            }
        }
        for (std::vector<Colour>* colours : {&m_lanes, &m_connections, &m_links})
        {
            for (size_t thing = 0; thing < colours->size(); ++thing)
            {
                (*colours)[thing] = thing;
            }
        }
    }

    FoldedProgram Fold() const
    {
        const Classes lanes(m_lanes);
        const Classes connections(m_connections);
        const Classes links(m_links);
        FoldedProgram folded;
        for (const uint32_t link : links.first)
        {
            folded.rates.push_back(m_rates[link]);
        }
        ChunkProgram& program = folded.program;
        static_cast<ChunkTraits&>(program) = m_program;
        program.members = 1;
        CopyLanes(lanes, connections, program);
        CopyConnections(lanes, connections, program);

        // Each route of the copy gathers what its class puts on the links that stand for others.
        std::vector<double> counts(program.routes.size());
        const auto gather = [&](uint32_t from, uint32_t to) {
            const ChunkRoute& route = m_routes[from];
            ChunkRoute& sum = program.routes[to];
            const double share = 1 / ++counts[to];
            sum.limit = route.limit;
            sum.seconds += share * (route.seconds - sum.seconds);
            sum.secondsPerPacketByte +=
                share * (route.secondsPerPacketByte - sum.secondsPerPacketByte);
            for (const auto side : SIDES)
            {
                for (const LinkLoad& load : route.*side)
                {
                    if (links.first[links.of[load.link]] == load.link)
                    {
                        AddLoad(sum.*side, links.of[load.link], load.weight);
                    }
                }
            }
        };
        for (size_t index = 0; index < m_lanes.size(); ++index)
        {
            const ChunkLane& lane = m_program.lanes[index];
            for (uint32_t phase = 0; phase < lane.phases; ++phase)
            {
                gather(m_program.phases[lane.firstPhase + phase].route,
                       program.phases[program.lanes[lanes.of[index]].firstPhase + phase].route);
            }
        }
        for (size_t index = 0; index < m_connections.size(); ++index)
        {
            if (m_program.connections[index].route != NO_INDEX)
            {
                gather(m_program.connections[index].route,
                       program.connections[connections.of[index]].route);
            }
        }
        return folded;
    }

  private:
    /// Numbers the links in use from 0, so that the work follows the group and not the cluster.
    void NumberLinks(const GpuCluster& cluster)
    {
        std::unordered_map<DirectedLink, uint32_t> numbers;
        const auto renumber = [&](LinkLoad& load) {
            const auto [found, added] = numbers.try_emplace(load.link, m_rates.size());
            if (added)
            {
                m_rates.push_back(static_cast<double>(cluster.GetLinkSpec(load.link).rate) / 8);
            }
            load.link = found->second;
        };
        for (ChunkRoute& route : m_routes)
        {
            std::for_each(route.loads.begin(), route.loads.end(), renumber);
            std::for_each(route.beyond.begin(), route.beyond.end(), renumber);
        }
    }

    /// A link between switches holds nothing up if all its traffic comes from one NIC's port, or
    /// goes to one, and that is no faster.
    void DropSlackLinks()
    {
        constexpr uint32_t SEVERAL = NO_INDEX - 1;
        std::vector<std::array<uint32_t, 2>> ends(m_rates.size(), {NO_INDEX, NO_INDEX});
        const auto note = [](uint32_t& known, uint32_t link) {
            known = known == NO_INDEX || known == link ? link : SEVERAL;
        };
        for (const ChunkRoute& route : m_routes)
        {
            for (size_t hop = 0; hop + 1 < route.beyond.size(); ++hop)
            {
                note(ends[route.beyond[hop].link][0], route.loads.front().link);
                note(ends[route.beyond[hop].link][1], route.beyond.back().link);
            }
        }
        const auto isSlack = [&](const LinkLoad& load) {
            return std::any_of(ends[load.link].begin(), ends[load.link].end(), [&](uint32_t end) {
                return end < SEVERAL && m_rates[end] <= m_rates[load.link];
            });
        };
        for (ChunkRoute& route : m_routes)
        {
            route.beyond.erase(std::remove_if(route.beyond.begin(), route.beyond.end(), isSlack),
                               route.beyond.end());
        }
    }

    /// Blends into each colour those of all that the thing touches.
    void Refine()
    {
        std::vector<Colour> routes(m_routes.size());
        for (size_t index = 0; index < routes.size(); ++index)
        {
            const ChunkRoute& route = m_routes[index];
            routes[index] = BlendReal(BlendReal(0, route.limit),
                                      m_lanes.size() <= MOST_LANES_BY_LATENCY ? route.seconds : 0);
            for (const LinkLoad& load : route.loads)
            {
                routes[index] += BlendReal(m_links[load.link], load.weight);
            }
            for (const LinkLoad& load : route.beyond)
            {
                routes[index] += BlendReal(m_links[load.link], -load.weight);
            }
        }

        // What sees things in no order sees the sum of their colours.
        std::vector<Colour> users(m_routes.size());
        std::vector<Colour> ends(m_connections.size());
        for (size_t index = 0; index < m_lanes.size(); ++index)
        {
            const ChunkLane& lane = m_program.lanes[index];
            Colour colour = m_lanes[index];
            for (uint32_t i = 0; i < lane.phases; ++i)
            {
                const ChunkPhase& phase = m_program.phases[lane.firstPhase + i];
                colour = Blend(Blend(colour, routes[phase.route]), phase.repeated ? 1 : 0);
                users[phase.route] += colour;
                for (const auto& side : {phase.receives, phase.sends})
                {
                    colour = Blend(colour, 0);
                    for (size_t j = 0; j < side.size() && side[j] != NO_INDEX; ++j)
                    {
                        colour = Blend(colour, m_connections[side[j]]);
                        ends[side[j]] += colour;
                    }
                }
            }
            m_lanes[index] = colour;
        }
        for (size_t index = 0; index < m_connections.size(); ++index)
        {
            const ChunkConnection& connection = m_program.connections[index];
            Colour& colour = m_connections[index];
            colour = Blend(BlendReal(ends[index], connection.seconds), connection.slots);
            if (connection.route != NO_INDEX)
            {
                colour = Blend(colour, routes[connection.route]);
                users[connection.route] += colour;
            }
        }
        for (Colour& colour : m_links)
        {
            colour = Blend(colour, 0);
        }
        for (size_t index = 0; index < routes.size(); ++index)
        {
            for (const LinkLoad& load : m_routes[index].loads)
            {
                m_links[load.link] += users[index] * (BlendReal(1, load.weight) | 1);
            }
            for (const LinkLoad& load : m_routes[index].beyond)
            {
                m_links[load.link] += users[index] * (BlendReal(1, -load.weight) | 1);
            }
        }
    }

    /// Gives @p program a lane for each class, with an empty route for each phase.
    void CopyLanes(const Classes& lanes, const Classes& connections, ChunkProgram& program) const
    {
        for (const uint32_t first : lanes.first)
        {
            const ChunkLane& lane = m_program.lanes[first];
            program.lanes.push_back(
                {0, 0, 0, NO_INDEX, static_cast<uint32_t>(program.phases.size()), lane.phases});
            for (uint32_t index = 0; index < lane.phases; ++index)
            {
                ChunkPhase phase = m_program.phases[lane.firstPhase + index];
                for (ChunkPhase::Connections* side : {&phase.receives, &phase.sends})
                {
                    for (uint32_t& connection : *side)
                    {
                        connection = connection == NO_INDEX ? NO_INDEX : connections.of[connection];
                    }
                }
                phase.reads = NO_INDEX;
                phase.writes = NO_INDEX;
                phase.route = static_cast<uint32_t>(program.routes.size());
                program.routes.emplace_back();
                program.phases.push_back(phase);
            }
        }
    }

    /// Likewise for connections.
    void CopyConnections(const Classes& lanes,
                         const Classes& connections,
                         ChunkProgram& program) const
    {
        for (const uint32_t first : connections.first)
        {
            ChunkConnection connection = m_program.connections[first];
            connection.from = lanes.of[connection.from];
            connection.to = lanes.of[connection.to];
            if (connection.route != NO_INDEX)
            {
                connection.route = static_cast<uint32_t>(program.routes.size());
                program.routes.emplace_back();
            }
            program.connections.push_back(connection);
        }
    }

    const ChunkProgram& m_program;     ///< What is folded.
    std::vector<ChunkRoute> m_routes;  ///< Its routes, over the links of m_rates.
    std::vector<double> m_rates;       ///< Of the links in use.
    std::vector<Colour> m_lanes;       ///< By lane.
    std::vector<Colour> m_connections; ///< By connection.
    std::vector<Colour> m_links;       ///< By link in use.
};

} // namespace

FoldedProgram
FoldProgram(const ChunkProgram& program, const GpuCluster& cluster)
{
    return Folder(program, cluster).Fold();
}

} // namespace ns3::innet
