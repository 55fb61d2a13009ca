// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-cli-commands.h"
#include "pisa-entries-file.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"

#include <algorithm>
#include <set>

/// @file
/// The commands for ports, queues, multicast and mirrors.

namespace ns3::innet::pisa
{

void
CliCommands::RequireTofino(const std::string& what) const
{
    if (!IsTofino(m_program))
    {
        throw InputError(what + " not supported, unless the program is for TNA or T2NA");
    }
}

std::optional<std::string>
CliCommands::TakeOption(const std::string& name)
{
    const auto word = std::find_if(m_words.begin(), m_words.end(), [&](const std::string& each) {
        return StartsWith(each, name + "=");
    });
    if (word == m_words.end())
    {
        return {};
    }
    RequireTofino(name + "= is");
    std::string value = word->substr(name.size() + 1);
    m_words.erase(word);
    return value;
}

std::optional<uint32_t>
CliCommands::TakeOption(const std::string& name, uint32_t most)
{
    const std::optional<std::string> value = TakeOption(name);
    if (!value)
    {
        return {};
    }
    m_words.insert(m_words.begin() + static_cast<ptrdiff_t>(m_next), *value);
    return NextNumber(name, most);
}

std::vector<uint32_t>
CliCommands::NextPorts()
{
    std::set<uint32_t> ports;
    while (m_next < m_words.size() && m_words[m_next] != "|")
    {
        ports.insert(NextNumber("port", DROP_PORT - 1));
    }
    return {ports.begin(), ports.end()};
}

std::vector<MulticastGroup>
CliCommands::MakeMulticastGroups() const
{
    std::map<uint32_t, MulticastGroup> groups = m_multicast;
    for (const Association& association : m_associations)
    {
        MulticastBranch branch{{}, association.exclusionId};
        for (const uint32_t handle : association.nodes)
        {
            branch.nodes.push_back(m_nodes[handle].node);
            for (const uint32_t lag : m_nodes[handle].lags)
            {
                if (m_lags.count(lag) != 0 && !m_lags.at(lag).empty())
                {
                    branch.nodes.back().lags.push_back(m_lags.at(lag));
                }
            }
        }
        groups.at(association.group).branches.push_back(std::move(branch));
    }
    std::vector<MulticastGroup> list;
    list.reserve(groups.size());
    for (auto& [id, group] : groups)
    {
        list.push_back(std::move(group));
    }
    return list;
}

void
CliCommands::CreateMulticastGroup()
{
    const auto id = static_cast<uint16_t>(NextNumber("group", UINT16_MAX));
    if (id == 0 || !m_multicast.emplace(id, MulticastGroup{id, {}}).second)
    {
        throw InputError(
            Concat("multicast group ", id, id == 0 ? " cannot be used" : " exists already"));
    }
}

void
CliCommands::CreateNode()
{
    Node made;
    made.node.rid = NextNumber("replication id", UINT16_MAX);
    made.node.ports = NextPorts();
    for (++m_next; m_next < m_words.size();)
    {
        RequireTofino("link aggregation groups are");
        made.lags.push_back(NextNumber("link aggregation group", UINT8_MAX));
    }
    m_nodes.push_back(std::move(made));
}

void
CliCommands::SetLag()
{
    RequireTofino("link aggregation groups are");
    const uint32_t id = NextNumber("link aggregation group", UINT8_MAX);
    m_lags[id] = NextPorts();
}

void
CliCommands::AssociateNode()
{
    const std::optional<uint32_t> exclusion = TakeOption("exclusion", UINT16_MAX);
    Association made{NextNumber("group", UINT16_MAX), {}, exclusion};
    const auto group = m_multicast.find(made.group);
    const bool takesMany = m_words[0] == "mc_ecmp_associate";
    do
    {
        const uint32_t node = made.nodes.emplace_back(NextNumber("node", UINT32_MAX));
        if (group == m_multicast.end() || node >= m_nodes.size())
        {
            throw InputError(
                Concat("multicast group ", made.group, " or node ", node, " has not been created"));
        }
    } while (takesMany && m_next < m_words.size() && made.nodes.size() < 32);
    if (takesMany || IsTofino(m_program))
    {
        RequireTofino("a choice among nodes is");
        return m_associations.push_back(std::move(made));
    }
    const MulticastNode& node = m_nodes[made.nodes[0]].node;
    for (const uint32_t port : node.ports)
    {
        group->second.replicas.push_back({port, node.rid});
    }
}

void
CliCommands::SetExclusion()
{
    RequireTofino("excluding ports is");
    const uint32_t id = NextNumber("exclusion id", 511);
    m_entries.exclusions.push_back({id, NextPorts()});
}

void
CliCommands::AddMirror()
{
    const ArchitectureTraits& traits = TraitsOf(m_program.architecture);
    MirrorSession session{NextNumber("session", traits.mirrorSessions - 1)};
    const std::string direction = ToLower(TakeOption("direction").value_or("both"));
    session.fromIngress = direction == "both" || direction == "ingress";
    session.fromEgress = direction == "both" || direction == "egress";
    if (!session.fromIngress && !session.fromEgress)
    {
        throw InputError("the direction is ingress, egress or both, not " + Quote(direction));
    }
    session.maxBytes = TakeOption("max_bytes", UINT16_MAX).value_or(0);
    session.queue = TakeOption("queue", traits.queues - 1).value_or(0);
    if (m_words[0] == "mirroring_add")
    {
        session.port = NextNumber("port", DROP_PORT - 1);
    }
    else
    {
        session.multicastGroup = NextNumber("group", UINT16_MAX);
    }
    m_mirrors[session.id] = session;
}

void
CliCommands::LimitQueue()
{
    QueueLimit limit;
    limit.origin = m_origin;
    const bool isRate = m_words[0] == "set_queue_rate";
    (isRate ? limit.rate : limit.depth) = NextNumber(isRate ? "rate" : "depth", UINT32_MAX);
    if (m_next < m_words.size())
    {
        limit.port = NextNumber("port", DROP_PORT - 1);
    }
    if (m_next < m_words.size())
    {
        limit.priority = NextNumber(IsTofino(m_program) ? "queue" : "priority",
                                    TraitsOf(m_program.architecture).queues - 1);
    }
    m_entries.queues.push_back(std::move(limit));
}

void
CliCommands::SetQueuePriority()
{
    RequireTofino("setting the priority of a queue is");
    QueuePriority set;
    set.priority = NextNumber("priority", QUEUE_PRIORITIES - 1);
    set.queue = NextNumber("queue", TraitsOf(m_program.architecture).queues - 1);
    if (m_next < m_words.size())
    {
        set.port = NextNumber("port", DROP_PORT - 1);
    }
    m_entries.queuePriorities.push_back(set);
}

void
CliCommands::MapPort()
{
    const uint32_t link = NextNumber("port of the topology", UINT32_MAX);
    m_entries.portMap.push_back({link, NextNumber("port of the program", DROP_PORT - 1)});
}

void
CliCommands::LoopPorts()
{
    do
    {
        m_entries.loopbackPorts.push_back(NextNumber("port", DROP_PORT - 1));
    } while (m_next < m_words.size());
}

void
CliCommands::SetCpuPort()
{
    RequireTofino("copy_to_cpu is");
    m_entries.cpuPort = NextNumber("port", DROP_PORT - 1);
}

} // namespace ns3::innet::pisa
