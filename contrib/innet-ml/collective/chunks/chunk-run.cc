// SPDX-License-Identifier: GPL-2.0-only

#include "chunk-run.h"

#include <algorithm>
#include <unordered_map>

namespace ns3::innet
{

template <typename Visit>
void
ChunkRun::VisitMembers(uint32_t lane, Visit visit) const
{
    const ChunkLane& code = m_program.lanes[lane];
    visit(code.position);
    for (uint32_t index = 0; index < code.phases; ++index)
    {
        const ChunkPhase& phase = m_program.phases[code.firstPhase + index];
        for (const uint32_t set : {phase.reads, phase.writes})
        {
            for (size_t i = 0; set != NO_INDEX && i < m_program.sets[set].size(); ++i)
            {
                if (m_program.sets[set][i] != code.position)
                {
                    visit(m_program.sets[set][i]);
                }
            }
        }
    }
}

ChunkRun::ChunkRun(const ChunkProgram& program,
                   const ChunkSizes& sizes,
                   FluidLinks& links,
                   ChunkHost& host)
    : m_program(program),
      m_sizes(sizes),
      m_links(links),
      m_host(host),
      m_loops(sizes.CountLoops()),
      m_lanes(program.lanes.size()),
      m_connections(program.connections.size()),
      m_values(host.values ? program.connections.size() : 0),
      m_users(program.members),
      m_unfinished(program.members),
      m_bursts(host.packets ? program.members : 0)
{
    for (const size_t last : {0, 1})
    {
        m_slice[last] = sizes.GetSlice(last == 1);
        m_wire[last] = program.GetWireBytes(m_slice[last]);
    }
    for (size_t index = 0; index < m_connections.size(); ++index)
    {
        m_connections[index].free = program.connections[index].slots;
    }
    for (uint32_t lane = 0; lane < m_lanes.size(); ++lane)
    {
        VisitMembers(lane, [&](uint32_t position) {
            m_users[position].push_back(lane);
            ++m_unfinished[position];
            ++m_lanes[lane].absent;
        });
    }
    if (program.branches && !host.packets)
    {
        FindQueues();
    }
}

void
ChunkRun::FindQueues()
{
    std::unordered_map<uint32_t, uint32_t> queues;
    for (uint32_t index = 0; index < m_connections.size(); ++index)
    {
        const uint32_t route = m_program.connections[index].route;
        if (route != NO_INDEX && m_program.routes[route].beyond.size() == 1)
        {
            const uint32_t link = m_program.routes[route].beyond.front().link;
            const uint32_t queue = queues.try_emplace(link, queues.size()).first->second;
            m_queues.resize(queues.size());
            m_queues[queue].push_back(index);
            m_connections[index].queue = queue;
        }
    }
}

void
ChunkRun::After(double seconds, Event event, uint32_t index)
{
    ++m_pending;
    m_links.After(seconds, *this, index * EVENTS + event);
}

void
ChunkRun::Enter(uint32_t position)
{
    After(m_program.launchSeconds, LAUNCHED, position);
}

void
ChunkRun::Arrive(uint32_t connection, Elements data)
{
    if (m_host.values)
    {
        m_values[connection].push_back(std::move(data));
    }
    const ChunkConnection& code = m_program.connections[connection];
    if (code.route == NO_INDEX)
    {
        After(code.seconds, NOTICED, connection);
        return;
    }
    // A proxy thread reaps completions in batches. Without that, the order of a few last packets
    // would be magnified at each shared link, and move a tree's time by up to a tenth.
    const uint32_t position = m_program.lanes[code.to].position;
    Burst& burst = m_bursts[position];
    if (std::count(burst.connections.begin(), burst.connections.end(), connection) > 0)
    {
        Reap(burst);
    }
    burst.connections.push_back(connection);
    burst.last = m_links.GetNow();
    ++burst.polls;
    After(std::min(m_program.burstSeconds, code.seconds), POLLED, position);
}

void
ChunkRun::Reap(Burst& burst)
{
    const double waited = m_links.GetNow() - burst.last;
    for (const uint32_t connection : burst.connections)
    {
        After(std::max(m_program.connections[connection].seconds - waited, 0.0),
              NOTICED,
              connection);
    }
    burst.connections.clear();
}

void
ChunkRun::Credit(uint32_t connection)
{
    ++m_connections[connection].free;
    TryStep(m_program.connections[connection].from);
}

void
ChunkRun::Notify(uint32_t what)
{
    --m_pending;
    const uint32_t index = what / EVENTS;
    switch (what % EVENTS)
    {
    case LAUNCHED:
        for (const uint32_t lane : m_users[index])
        {
            --m_lanes[lane].absent;
            TryStep(lane);
        }
        break;
    case COPIED: {
        const uint32_t phase = m_program.lanes[index].firstPhase + m_lanes[index].phase;
        const double seconds = m_program.routes[m_program.phases[phase].route].seconds;
        seconds > 0 ? After(seconds, STEPPED, index) : EndStep(index);
        break;
    }
    case STEPPED:
        EndStep(index);
        break;
    case SENT:
        EndSend(index);
        break;
    case CARRIED:
        EndCarry(index);
        break;
    case POLLED:
        if (--m_bursts[index].polls == 0)
        {
            Reap(m_bursts[index]);
        }
        break;
    case GLIMPSED:
        ++m_connections[index].begun;
        TryStep(m_program.connections[index].to);
        break;
    case NOTICED:
        Notice(index);
        break;
    default:
        Credit(index);
    }
}

bool
ChunkRun::Streams(uint32_t connection) const
{
    return m_program.streams && m_program.connections[connection].route == NO_INDEX;
}

void
ChunkRun::Notice(uint32_t connection)
{
    const uint32_t lane = m_program.connections[connection].to;
    ++m_connections[connection].ready;
    m_connections[connection].begun += Streams(connection) ? 0 : 1;
    m_lanes[lane].ahead ? EndStep(lane) : TryStep(lane);
}

void
ChunkRun::TryStep(uint32_t lane)
{
    Lane& state = m_lanes[lane];
    if (state.busy || state.absent > 0)
    {
        return;
    }
    const ChunkPhase& phase = m_program.phases[m_program.lanes[lane].firstPhase + state.phase];
    for (size_t i = 0; i < phase.sends.size(); ++i)
    {
        if ((phase.receives[i] != NO_INDEX && m_connections[phase.receives[i]].begun == 0) ||
            (phase.sends[i] != NO_INDEX && m_connections[phase.sends[i]].free == 0))
        {
            return;
        }
    }
    state.busy = true;
    for (const uint32_t connection : phase.sends)
    {
        if (connection != NO_INDEX && Streams(connection))
        {
            After(m_program.connections[connection].seconds, GLIMPSED, connection);
        }
    }
    const ChunkRoute& route = m_program.routes[phase.route];
    const bool lastLoop = state.loop + 1 == m_loops;
    const bool hidden =
        m_program.overlapsLoops && !lastLoop && state.phase + 1 == m_program.lanes[lane].phases;
    const auto bytes = static_cast<double>(hidden ? 0 : m_slice[lastLoop ? 1 : 0]);
    if (route.loads.empty())
    {
        After(bytes / route.limit + route.seconds, STEPPED, lane);
        return;
    }
    ++m_pending;
    m_links.Start(route.loads, bytes, route.limit, *this, lane * EVENTS + COPIED);
}

Elements
ChunkRun::Compute(uint32_t lane)
{
    const ChunkLane& code = m_program.lanes[lane];
    const Lane& state = m_lanes[lane];
    const ChunkPhase& phase = m_program.phases[code.firstPhase + state.phase];
    uint64_t block = phase.block;
    if (code.order != NO_INDEX)
    {
        const std::vector<uint32_t>& order = m_program.orders[code.order];
        block = order[(block + order.size() - state.step) % order.size()];
    }
    const uint64_t slice = m_slice[state.loop + 1 == m_loops ? 1 : 0];
    const uint64_t part = block * m_sizes.block + code.part * m_sizes.part;
    const uint64_t chunk = part + state.loop * m_sizes.chunk;
    const uint64_t begin = chunk + state.slice * slice;
    const uint64_t end = std::min({begin + slice,
                                   chunk + m_sizes.chunk,
                                   part + m_sizes.part,
                                   (block + 1) * m_sizes.block,
                                   m_sizes.bytes});

    Elements sum;
    for (const uint32_t connection : phase.receives)
    {
        if (connection != NO_INDEX)
        {
            AddElements(m_host.type, m_values[connection].front(), sum);
            m_values[connection].pop_front();
        }
    }
    if (begin < end && phase.reads != NO_INDEX)
    {
        for (const uint32_t position : m_program.sets[phase.reads])
        {
            AddElements(m_host.type, m_host.Read(position, begin, end - begin), sum);
        }
    }
    if (begin < end && phase.writes != NO_INDEX)
    {
        for (const uint32_t position : m_program.sets[phase.writes])
        {
            m_host.Write(position, begin, sum);
        }
    }
    return sum;
}

void
ChunkRun::EndStep(uint32_t lane)
{
    Lane& state = m_lanes[lane];
    const ChunkPhase& phase = m_program.phases[m_program.lanes[lane].firstPhase + state.phase];
    state.ahead = std::any_of(phase.receives.begin(), phase.receives.end(), [&](uint32_t index) {
        return index != NO_INDEX && m_connections[index].ready == 0;
    });
    if (state.ahead)
    {
        return;
    }
    const Elements sum = m_host.values ? Compute(lane) : Elements();
    for (const uint32_t connection : phase.sends)
    {
        if (connection != NO_INDEX)
        {
            Post(connection, state.loop + 1 == m_loops, sum);
        }
    }
    for (const uint32_t connection : phase.receives)
    {
        if (connection == NO_INDEX)
        {
            break;
        }
        --m_connections[connection].begun;
        --m_connections[connection].ready;
        const uint32_t route = m_program.connections[connection].route;
        if (route == NO_INDEX)
        {
            Credit(connection);
        }
        else if (m_host.packets)
        {
            m_host.Release(connection);
        }
        else
        {
            // It waits for a packet at each busy link, and the way there stands for the way back.
            const ChunkRoute& way = m_program.routes[route];
            const double wait = m_links.GetBusySecondsPerByte(way.loads) +
                                m_links.GetBusySecondsPerByte(way.beyond);
            After(way.seconds + wait * GetPacketBytes(state.loop + 1 == m_loops),
                  CREDITED,
                  connection);
        }
    }
    Advance(lane);
}

void
ChunkRun::Advance(uint32_t lane)
{
    const ChunkLane& code = m_program.lanes[lane];
    Lane& state = m_lanes[lane];
    const auto countSteps = [&] {
        return m_program.phases[code.firstPhase + state.phase].repeated ? m_sizes.repeats : 1;
    };
    if (m_program.overlapsLoops && state.phase + 1 == code.phases && state.loop + 1 < m_loops)
    {
        ++state.loop;
        state.phase = 0;
    }
    else if (++state.slice < m_sizes.slices)
    {
        if (m_program.overlapsLoops && state.phase == 0 && state.loop > 0)
        {
            --state.loop;
            state.phase = code.phases - 1;
        }
    }
    else
    {
        state.slice = 0;
        for (++state.step; state.step >= countSteps(); state.step = 0)
        {
            state.phase = (state.phase + 1) % code.phases;
            state.loop += state.phase == 0 ? 1 : 0;
        }
    }
    if (state.loop < m_loops)
    {
        state.busy = false;
        TryStep(lane);
        return;
    }
    VisitMembers(lane, [&](uint32_t position) {
        if (--m_unfinished[position] == 0)
        {
            m_host.Finish(position);
        }
    });
}

void
ChunkRun::Post(uint32_t connection, bool lastLoop, const Elements& data)
{
    const ChunkConnection& code = m_program.connections[connection];
    Connection& state = m_connections[connection];
    const size_t size = lastLoop ? 1 : 0;
    --state.free;
    if (code.route == NO_INDEX)
    {
        Arrive(connection, data);
        return;
    }
    if (m_host.packets)
    {
        m_host.Send(connection, m_program.GetMessageBytes(m_slice[size]), data);
        return;
    }
    if (m_host.values)
    {
        m_values[connection].push_back(data);
    }
    state.full += lastLoop ? 0 : 1;
    if (state.posted++ == state.sent)
    {
        const ChunkRoute& route = m_program.routes[code.route];
        ++m_pending;
        state.sending = m_links.Start(route.loads,
                                      m_wire[size],
                                      route.limit,
                                      *this,
                                      connection * EVENTS + SENT);
        if (state.carried == state.sent)
        {
            Carry(connection);
        }
    }
}

double
ChunkRun::GetWireBytes(uint32_t connection, uint64_t slice) const
{
    return m_wire[slice < m_connections[connection].full ? 0 : 1];
}

double
ChunkRun::GetPacketBytes(bool lastLoop) const
{
    const uint64_t message = m_program.GetMessageBytes(m_slice[lastLoop ? 1 : 0]);
    return std::min<double>(m_program.timing.GetWireBytes(static_cast<double>(message)),
                            m_program.timing.mtu + FabricTiming::HEADER_BYTES);
}

void
ChunkRun::Carry(uint32_t connection)
{
    ++m_pending;
    m_connections[connection].carrying =
        m_links.Start(m_program.routes[m_program.connections[connection].route].beyond,
                      GetWireBytes(connection, m_connections[connection].carried),
                      FluidLinks::UNLIMITED,
                      *this,
                      connection * EVENTS + CARRIED);
}

void
ChunkRun::EndSend(uint32_t connection)
{
    Connection& state = m_connections[connection];
    if (state.queue != NO_INDEX)
    {
        Land(connection, state.sent, GetBacklog(state.queue));
    }
    else if (state.sent < state.carried)
    {
        Land(connection, state.sent, 0);
    }
    if (++state.sent < state.posted)
    {
        ++m_pending;
        m_links.Continue(GetWireBytes(connection, state.sent));
        if (state.carried == state.sent)
        {
            Carry(connection);
        }
        return;
    }
    state.sending = NO_INDEX;
}

void
ChunkRun::EndCarry(uint32_t connection)
{
    Connection& state = m_connections[connection];
    if (state.queue == NO_INDEX && state.carried < state.sent)
    {
        Land(connection, state.carried, 0);
    }
    // They may work on the slice that is leaving the NIC, but on no later one.
    ++state.carried;
    if (state.carried <= state.sent && state.carried < state.posted)
    {
        ++m_pending;
        m_links.Continue(GetWireBytes(connection, state.carried));
        return;
    }
    state.carrying = NO_INDEX;
}

double
ChunkRun::GetBacklog(uint32_t queue) const
{
    // Fair shares leave as many bytes waiting as a queue in order of arrival does.
    double bytes = 0;
    double rate = 0;
    for (const uint32_t connection : m_queues[queue])
    {
        const Connection& state = m_connections[connection];
        const auto getProgress = [&](uint64_t slices, uint32_t flow) {
            slices += flow != NO_INDEX ? 1 : 0;
            const uint64_t full = std::min(slices, state.full);
            return static_cast<double>(full) * m_wire[0] +
                   static_cast<double>(slices - full) * m_wire[1] -
                   (flow != NO_INDEX ? m_links.GetLeft(flow) : 0);
        };
        const double weight =
            m_program.routes[m_program.connections[connection].route].beyond.front().weight;
        bytes += weight * (getProgress(state.sent, state.sending) -
                           getProgress(state.carried, state.carrying));
        rate += state.carrying != NO_INDEX ? weight * m_links.GetRate(state.carrying) : 0;
    }
    return rate > 0 ? std::max(bytes, 0.0) / rate : 0;
}

void
ChunkRun::Land(uint32_t connection, uint64_t slice, double wait)
{
    const ChunkConnection& code = m_program.connections[connection];
    const ChunkRoute& route = m_program.routes[code.route];
    const double packet = GetPacketBytes(slice >= m_connections[connection].full);
    After(wait + route.seconds + packet * route.secondsPerPacketByte + code.seconds,
          NOTICED,
          connection);
}

} // namespace ns3::innet
