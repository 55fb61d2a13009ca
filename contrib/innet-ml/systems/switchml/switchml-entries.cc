// SPDX-License-Identifier: GPL-2.0-only

#include "switchml-entries.h"

#include "switchml-program.h"
#include "switchml-wire.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/net-headers.h"
#include "ns3/pisa-program.h"

#include <algorithm>
#include <set>

namespace ns3::innet
{

using pisa::PORTS_PER_PIPE;

namespace
{

/**
 * Writes the entries of one switch. Every further pass has a loopback port to itself, so that none
 * carries more than a link does: a child's packets keep its port's number in each later pipe, and
 * each pipe has two ports for harvest passes.
 */
class EntryWriter
{
  public:
    EntryWriter(pisa::Entries& entries, const SwitchMlLayout& layout, const TopologyNode& node)
        : m_entries(entries),
          m_layout(layout),
          m_name(node.name),
          m_harvest(layout.GetHarvest())
    {
        for (const TopologyPort& port : node.ports)
        {
            m_harvestPort = std::max(m_harvestPort, port.number + 1);
        }
        CheckHarvestPorts();
    }

    void AddJob(uint32_t job, const AggregationTree::Member& member, uint32_t firstChild)
    {
        CheckHarvestPorts();
        if (m_layout.logic == SlotLogic::BITMAP && member.children.size() > 32)
        {
            throw FitError(Concat("register seen has a limit of 32 workers a switch, not ") +
                           Concat(member.children.size(), "; --slot-logic=sequence has none"));
        }
        for (uint32_t index = 0; index < member.children.size(); ++index)
        {
            for (uint32_t pipe = 0; pipe < m_layout.pipes; ++pipe)
            {
                AddChild(job, member, index, firstChild + index, pipe);
            }
        }
        for (std::size_t step = 0; step < m_harvest.size(); ++step)
        {
            const bool last = step + 1 == m_harvest.size();
            m_entries.tables.push_back({"senders",
                                        {Loop(GetHarvestPort(step)), job},
                                        "harvest",
                                        {m_harvest[step].low ? PASS_HARVEST_LOW : PASS_HARVEST_HIGH,
                                         last ? SWITCHML_MESSAGE_TYPE : SWITCHML_HARVEST_TYPE,
                                         last && !member.upPort ? 1U : 0U,
                                         GetPortAfter(step + 1, member)}});
        }
        if (member.upPort)
        {
            m_entries.tables.push_back({"senders", {*member.upPort, job}, "descend"});
        }
        m_harvestPort += m_layout.onRails ? 2 : 0;
    }

  private:
    void CheckHarvestPorts() const
    {
        const uint32_t limit = m_layout.pipes > 1 ? PORTS_PER_PIPE : pisa::DROP_PORT;
        if (!m_harvest.empty() && m_harvestPort + 2 > limit)
        {
            throw FitError(Concat("switch ", Quote(m_name), " has port ", m_harvestPort - 1) +
                           Concat(", but with recirculation its limit is port ", limit - 3));
        }
    }

    void AddChild(uint32_t job,
                  const AggregationTree::Member& member,
                  uint32_t index,
                  uint32_t number,
                  uint32_t pipe)
    {
        const uint32_t port = member.children[index].port + pipe * PORTS_PER_PIPE;
        std::vector<pisa::Value> args = {member.children.size() - 1};
        if (m_layout.logic == SlotLogic::SEQUENCE)
        {
            args.emplace_back(number);
        }
        else
        {
            args.insert(args.end(), {1U << index, ~(1U << index)});
        }
        if (pipe + 1 < m_layout.pipes)
        {
            args.insert(args.end(), {ROLE_EARLY_PIPE, Loop(port + PORTS_PER_PIPE)});
        }
        else if (m_layout.racks || !m_harvest.empty())
        {
            args.insert(args.end(),
                        {member.upPort ? ROLE_RACK : ROLE_ROOT, GetPortAfter(0, member)});
        }
        m_entries.tables.push_back({"senders", {port, job}, "contribute", args});
    }

    uint32_t GetHarvestPort(std::size_t step) const
    {
        return m_harvest[step].pipe * PORTS_PER_PIPE + m_harvestPort +
               (m_harvest[step].low ? 0 : 1);
    }

    /// @return Where a sum goes once @p steps harvest passes are done; at the root, none is used.
    uint32_t GetPortAfter(std::size_t steps, const AggregationTree::Member& member) const
    {
        return steps < m_harvest.size() ? GetHarvestPort(steps) : member.upPort.value_or(0);
    }

    /// Makes @p port a loopback port. @return It.
    uint32_t Loop(uint32_t port)
    {
        std::vector<uint32_t>& ports = m_entries.loopbackPorts;
        if (std::find(ports.begin(), ports.end(), port) == ports.end())
        {
            ports.push_back(port);
        }
        return port;
    }

    pisa::Entries& m_entries;
    const SwitchMlLayout& m_layout;
    const std::string& m_name; ///< Of the switch.
    std::vector<HarvestPass> m_harvest;
    uint32_t m_harvestPort = pisa::RecirculationPort(0); ///< The first of a pipe's two.
};

void
AddReceivers(pisa::Entries& entries,
             uint32_t job,
             const AggregationTree& tree,
             const AggregationTree::Member& member)
{
    pisa::MulticastGroup group = {static_cast<uint16_t>(job + 1), {}};
    entries.tables.push_back({"receivers", {job, BROADCAST_MAC}, "to_all", {group.id}});
    for (const AggregationTree::Child& child : member.children)
    {
        group.replicas.push_back({child.port, 0});
        for (const uint32_t rank : child.ranks)
        {
            entries.tables.push_back(
                {"receivers", {job, tree.uplinks[rank].mac}, "to_one", {child.port}});
        }
    }
    entries.multicastGroups.push_back(group);
}

} // namespace

uint32_t
CountEarlierChildren(const std::vector<AggregationTree>& trees, uint32_t job, NodeId node)
{
    std::size_t count = 0;
    for (uint32_t earlier = 0; earlier < job; ++earlier)
    {
        const auto& members = trees[earlier].members;
        count += members.count(node) != 0 ? members.at(node).children.size() : 0;
    }
    return static_cast<uint32_t>(count);
}

void
AddSwitchMlEntries(pisa::Entries& entries,
                   const SwitchMlLayout& layout,
                   const Topology& topology,
                   const std::vector<AggregationTree>& trees,
                   NodeId node)
{
    EntryWriter writer(entries, layout, topology.GetNode(node));
    std::set<uint32_t> addressed;
    for (uint32_t job = 0; job < trees.size(); ++job)
    {
        const auto member = trees[job].members.find(node);
        if (member == trees[job].members.end())
        {
            continue;
        }
        writer.AddJob(job, member->second, CountEarlierChildren(trees, job, node));
        AddReceivers(entries, job, trees[job], member->second);
        for (const AggregationTree::Child& child : member->second.children)
        {
            const TopologyNode& below = topology.GetNode(child.node);
            if (!below.isSwitch && addressed.insert(child.port).second)
            {
                const uint64_t mac = trees[job].uplinks[child.ranks[0]].mac;
                entries.tables.push_back(
                    {"workers", {child.port}, "address_worker", {mac, below.ip}});
            }
        }
    }
}

} // namespace ns3::innet
