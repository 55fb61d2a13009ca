// SPDX-License-Identifier: GPL-2.0-only

#include "rail-run.h"

#include <algorithm>
#include <set>

namespace ns3::innet
{

RailRun::RailRun(const RailRecipe& recipe, FluidLinks& links)
    : m_recipe(recipe),
      m_links(links),
      m_rails(static_cast<uint32_t>(recipe.shares.size())),
      m_lanes(recipe.layout.nodes.size() * m_rails),
      m_entered(recipe.layout.nodes.size()),
      m_left(recipe.layout.nodes.size())
{
}

void
RailRun::Enter(uint32_t node)
{
    m_links.After(m_recipe.GetLaunchSeconds(m_recipe.nvls), *this, node * EVENTS + LAUNCHED);
}

void
RailRun::Launch(uint32_t node)
{
    for (uint32_t rail = 0; rail < m_rails && m_recipe.shares[rail].slices > 0; ++rail)
    {
        const uint32_t index = node * m_rails + rail;
        m_left[node] += m_recipe.shares[rail].slices;
        m_lanes[index].pull = m_recipe.ListNvLinkLoads(node, rail, true);
        m_lanes[index].spread = m_recipe.ListNvLinkLoads(node, rail, false);
        Move(index, m_lanes[index].pull, 0, PULLED);
    }
}

void
RailRun::Move(uint32_t lane, const std::vector<LinkLoad>& loads, uint32_t slice, Event event)
{
    const RailShare& share = m_recipe.shares[lane % m_rails];
    const auto bytes = static_cast<double>(share.GetBytes(slice + 1) - share.GetBytes(slice));
    if (loads.empty())
    {
        m_links.After(0, *this, lane * EVENTS + event);
    }
    else
    {
        m_links.Start(loads, bytes, FluidLinks::UNLIMITED, *this, lane * EVENTS + event);
    }
}

void
RailRun::SetReduced(uint32_t node, uint32_t rail, uint32_t slices)
{
    m_lanes[node * m_rails + rail].reduced = slices;
    TrySpread(node * m_rails + rail);
}

void
RailRun::TrySpread(uint32_t lane)
{
    Lane& state = m_lanes[lane];
    if (state.begun == state.spreadOut && state.begun < state.reduced)
    {
        Move(lane, state.spread, state.begun++, SPREAD);
    }
}

void
RailRun::Notify(uint32_t what)
{
    const uint32_t index = what / EVENTS;
    if (what % EVENTS == LAUNCHED)
    {
        if (++m_entered[index] == m_recipe.layout.nodes[index].members.size())
        {
            Launch(index);
        }
        return;
    }
    Lane& lane = m_lanes[index];
    const uint32_t node = index / m_rails;
    const uint32_t rail = index % m_rails;
    const NcclCosts::Protocol& simple = m_recipe.costs.Get(NcclProtocol::SIMPLE);
    const double nvlink = static_cast<double>(m_recipe.cluster.GetHost().nvlinkLatency) / SECOND;
    const double step = lane.pull.empty() ? 0 : nvlink + simple.step;
    switch (what % EVENTS)
    {
    case PULLED:
        m_links.After(step + simple.network, *this, index * EVENTS + SUMMED);
        if (++lane.pulled < m_recipe.shares[rail].slices)
        {
            Move(index, lane.pull, lane.pulled, PULLED);
        }
        break;
    case SUMMED:
        OnSummed(node, rail, ++lane.summed);
        break;
    case SPREAD:
        ++lane.spreadOut;
        m_links.After(step, *this, index * EVENTS + DELIVERED);
        TrySpread(index);
        break;
    default:
        OnDelivered(node, rail, lane.delivered++);
        if (--m_left[node] == 0)
        {
            OnFinished(node);
        }
    }
}

FluidRailRun::FluidRailRun(const RailRecipe& recipe,
                           FluidLinks& links,
                           std::vector<uint32_t> nodes,
                           std::function<void(uint32_t)> onFinished)
    : RailRun(recipe, links),
      m_nodes(std::move(nodes)),
      m_onFinished(std::move(onFinished)),
      m_streams(recipe.shares.size())
{
    for (std::size_t rail = 0; rail < m_streams.size(); ++rail)
    {
        m_streams[rail].summed.resize(recipe.shares[rail].slices);
    }
}

void
FluidRailRun::OnSummed(uint32_t /* node */, uint32_t rail, uint32_t slices)
{
    if (++m_streams[rail].summed[slices - 1] == m_nodes.size())
    {
        m_streams[rail].ready = slices;
        m_streams[rail].readyAt.push_back(m_links.GetNow());
        TrySend(rail);
    }
}

void
FluidRailRun::OnFinished(uint32_t node)
{
    m_onFinished(node);
}

/// Packet p needs the exponent of chunk p, and has the values of chunk p - lead.
void
FluidRailRun::TrySend(uint32_t rail)
{
    Stream& stream = m_streams[rail];
    const RailShare& share = m_recipe.shares[rail];
    const Rail& way = m_recipe.layout.rails[rail];
    const uint64_t ready =
        m_recipe.CountChunks(rail, stream.ready) + (stream.ready == share.slices ? share.lead : 0);
    if (stream.busy || stream.packets == ready)
    {
        return;
    }
    // A window leaves in each round trip, but the one that is not full need not wait for it.
    const uint64_t window = std::min<uint64_t>(way.slots, share.chunks);
    const uint64_t first = (share.chunks + share.lead - 1) % window + 1;
    const bool isFirst = stream.packets < first;
    const uint64_t sliceEnd = m_recipe.CountChunks(rail, stream.sent + 1) + share.lead;
    const uint64_t end = std::min({ready, sliceEnd, isFirst ? first : ready});
    const double paced = isFirst ? way.mostPackets : static_cast<double>(window) / way.roundTrip;
    const double rate = std::min(paced, way.mostPackets);
    const auto packets = static_cast<double>(end - stream.packets);
    stream.pacedEnd = std::max(stream.pacedEnd, stream.readyAt[stream.sent]) + packets / rate;
    stream.startedAt = m_links.GetNow();
    stream.pacedSeconds = packets / rate;
    m_links.Start(way.loads,
                  packets * way.wireBytes,
                  rate * way.wireBytes,
                  *this,
                  rail * EVENTS + SENT);
    stream.busy = true;
    stream.packets = end;
    stream.sent += end == sliceEnd ? 1 : 0;
}

void
FluidRailRun::Notify(uint32_t what)
{
    const uint32_t rail = what / EVENTS;
    if (what % EVENTS == SENT)
    {
        Stream& stream = m_streams[rail];
        stream.busy = false;
        stream.returning.push_back(stream.sent);
        const Rail& way = m_recipe.layout.rails[rail];
        // The flow has the load of both ways from its start to its end. But for the slack, a link
        // first has only the way there and at last only the way back, and is idle as far as one
        // way leaves it so: wholly busy only if both together halve the flow's pace.
        const double excess = (m_links.GetNow() - stream.startedAt) / stream.pacedSeconds - 1;
        const double queued = std::clamp(m_links.GetNow() - stream.pacedEnd,
                                         0.0,
                                         way.slack * std::clamp(excess, 0.0, 1.0));
        m_links.After(way.roundTrip - queued, *this, rail * EVENTS + REDUCED);
        TrySend(rail);
    }
    else if (what % EVENTS == REDUCED)
    {
        for (const uint32_t node : m_nodes)
        {
            SetReduced(node, rail, m_streams[rail].returning.front());
        }
        m_streams[rail].returning.pop_front();
    }
    else
    {
        RailRun::Notify(what);
    }
}

double
TimeRails(const RailRecipe& recipe, FluidLinks& links)
{
    // Nodes with equally many members take equally long.
    std::set<std::size_t> sizes;
    std::vector<uint32_t> nodes;
    for (uint32_t node = 0; node < recipe.layout.nodes.size(); ++node)
    {
        if (sizes.insert(recipe.layout.nodes[node].members.size()).second)
        {
            nodes.push_back(node);
        }
    }
    const double start = links.GetNow();
    double end = start;
    FluidRailRun run(recipe, links, nodes, [&](uint32_t /* node */) { end = links.GetNow(); });
    for (const uint32_t node : nodes)
    {
        for (std::size_t member = 0; member < recipe.layout.nodes[node].members.size(); ++member)
        {
            run.Enter(node);
        }
    }
    links.RunUntil(FluidLinks::UNLIMITED);
    return end - start;
}

} // namespace ns3::innet
