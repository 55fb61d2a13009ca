// SPDX-License-Identifier: GPL-2.0-only

#include "flow-scheduler.h"

#include "ns3/innet-error.h"

#include <algorithm>

namespace ns3::innet
{
namespace
{

Placement
FirstFit(const FlowLinks& links, Capacity demand)
{
    const int32_t paths = PathCount(links.half, links.hops);
    for (int32_t i = 0; i < paths; ++i)
    {
        if (PathResidual(links, NthPath(links, i)) > demand)
        {
            return {NthPath(links, i), i + 1};
        }
    }
    return {NO_PATH, paths};
}

Placement
HashedFit(const FlowLinks& links, Capacity demand, uint32_t hash)
{
    const int32_t path = HashedPath(links, hash);
    return {PathResidual(links, path) > demand ? path : NO_PATH, 1};
}

} // namespace

int32_t
HashedPath(const FlowLinks& links, uint32_t hash)
{
    const auto paths = static_cast<uint32_t>(PathCount(links.half, links.hops));
    return NthPath(links, static_cast<int32_t>(hash % paths));
}

FlowScheduler::FlowScheduler(int32_t ports, PlacementPolicy policy)
    : m_ports(ports),
      m_policy(policy),
      m_search(WorstFitSearches().back())
{
    if (ports < 2 || ports > MAX_PORTS || ports % 2 != 0)
    {
        throw InputError("a fat tree needs an even number of ports from 2 to " +
                         std::to_string(MAX_PORTS) + ", not " + std::to_string(ports));
    }
    m_residuals.resize(FatTreeLinkCount(ports));
}

void
FlowScheduler::Fill(Capacity capacity)
{
    std::fill(m_residuals.begin(), m_residuals.end(), capacity);
}

void
FlowScheduler::FillRandomly(uint64_t seed, Capacity bound)
{
    for (size_t link = 0; link < m_residuals.size(); ++link)
    {
        m_residuals[link] = static_cast<Capacity>(SeededDraw(seed, link, bound));
    }
}

void
FlowScheduler::SetSearch(const WorstFitSearch& search)
{
    m_search = search;
}

Placement
FlowScheduler::Place(const FlowDemand& flow, uint32_t hash)
{
    const FlowLinks links = GetLinks(flow);
    Placement placement{};
    switch (m_policy)
    {
    case PlacementPolicy::WORST_FIT:
        placement = {m_search.find(links, flow.demand), PathCount(links.half, links.hops)};
        break;
    case PlacementPolicy::FIRST_FIT:
        placement = FirstFit(links, flow.demand);
        break;
    case PlacementPolicy::ECMP:
        placement = HashedFit(links, flow.demand, hash);
        break;
    }
    if (placement.path != NO_PATH)
    {
        AddAlongPath(links, placement.path, -flow.demand);
    }
    return placement;
}

void
FlowScheduler::Occupy(const FlowDemand& flow, int32_t path)
{
    Add(flow, path, -flow.demand);
}

void
FlowScheduler::Release(const FlowDemand& flow, int32_t path)
{
    Add(flow, path, flow.demand);
}

void
FlowScheduler::Adjust(size_t link, Capacity amount)
{
    m_residuals.at(link) += amount;
}

void
FlowScheduler::Add(const FlowDemand& flow, int32_t path, Capacity amount)
{
    if (path < 0 || path >= m_ports * m_ports / 4)
    {
        throw InputError("a fat tree of " + std::to_string(m_ports) + " ports has no path " +
                         std::to_string(path));
    }
    AddAlongPath(GetLinks(flow), path, amount);
}

FlowLinks
FlowScheduler::GetLinks(const FlowDemand& flow)
{
    if (std::max(flow.srcPod, flow.dstPod) >= m_ports ||
        std::max(flow.srcEdge, flow.dstEdge) >= m_ports / 2 || flow.demand < 0)
    {
        throw InputError("a flow has a negative demand, or a pod or edge outside a fat tree of " +
                         std::to_string(m_ports) + " ports");
    }
    return LinksOf(m_residuals.data(), m_ports, flow);
}

const std::vector<Capacity>&
FlowScheduler::GetResiduals() const
{
    return m_residuals;
}

int32_t
FlowScheduler::GetPorts() const
{
    return m_ports;
}

PlacementPolicy
FlowScheduler::GetPolicy() const
{
    return m_policy;
}

} // namespace ns3::innet
