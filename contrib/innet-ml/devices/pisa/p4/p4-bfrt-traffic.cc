// SPDX-License-Identifier: GPL-2.0-only

// The chip's own tables, with the names of Open-Tofino's bf_rt_shared schemas.

#include "p4-bfrt-script.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"

namespace ns3::innet
{

using namespace pisa;

namespace
{

using BfrtArguments = BfrtScript::Arguments;

std::string
FormatList(const std::string& name, const BfrtArguments& items)
{
    return name + "=[" + Join(items, ", ") + "]";
}

class TrafficWriter
{
  public:
    TrafficWriter(const P4Layout& layout, BfrtScript& script)
        : m_layout(layout),
          m_traits(TraitsOf(layout.architecture)),
          m_script(script)
    {
    }

    void Write(const Entries& entries)
    {
        for (const MulticastGroup& group : entries.multicastGroups)
        {
            WriteGroup(group);
        }
        for (const PortExclusion& exclusion : entries.exclusions)
        {
            m_script.Call("bfrt.pre.prune.mod",
                          {Concat("MULTICAST_L2_XID=", exclusion.id),
                           "DEV_PORT=" + m_script.Ports(exclusion.ports)});
        }
        if (entries.cpuPort)
        {
            m_script.Call(
                "bfrt.pre.port.mod",
                {"DEV_PORT=" + m_script.Port(*entries.cpuPort), "COPY_TO_CPU_PORT_ENABLE=True"});
        }
        for (const MirrorSession& session : entries.mirrorSessions)
        {
            WriteSession(session);
        }
        for (const uint32_t port : entries.loopbackPorts)
        {
            WriteLoopback(port);
        }
        WriteQueues(entries);
    }

  private:
    /// The nodes or the choices among nodes of a group, each with its exclusion id.
    struct Members
    {
        BfrtArguments ids;
        BfrtArguments excludable;
        BfrtArguments exclusions;

        void Add(const std::string& id, std::optional<uint32_t> exclusion)
        {
            ids.push_back(id);
            excludable.emplace_back(exclusion ? "True" : "False");
            exclusions.push_back(std::to_string(exclusion.value_or(0)));
        }

        void AppendTo(BfrtArguments& arguments, const std::string& kind) const
        {
            arguments.push_back(FormatList("MULTICAST_" + kind + "_ID", ids));
            arguments.push_back(FormatList("MULTICAST_" + kind + "_L1_XID_VALID", excludable));
            arguments.push_back(FormatList("MULTICAST_" + kind + "_L1_XID", exclusions));
        }
    };

    std::string WriteNode(const MulticastNode& node)
    {
        BfrtArguments lags;
        for (const std::vector<uint32_t>& ports : node.lags)
        {
            const auto [lag, isNew] = m_lags.emplace(ports, m_lags.size());
            lags.push_back(std::to_string(lag->second));
            if (isNew)
            {
                m_script.Call(
                    "bfrt.pre.lag.mod",
                    {"MULTICAST_LAG_ID=" + lags.back(), "DEV_PORT=" + m_script.Ports(ports)});
            }
        }
        std::string id = std::to_string(++m_nodes);
        m_script.Call("bfrt.pre.node.add",
                      {"MULTICAST_NODE_ID=" + id,
                       Concat("MULTICAST_RID=", node.rid),
                       FormatList("MULTICAST_LAG_ID", lags),
                       "DEV_PORT=" + m_script.Ports(node.ports)});
        return id;
    }

    void WriteGroup(const MulticastGroup& group)
    {
        Members nodes;
        Members choices;
        for (const std::vector<Replica>& replicas : SplitIntoNodes(group))
        {
            MulticastNode node{replicas[0].rid};
            for (const Replica& replica : replicas)
            {
                node.ports.push_back(replica.port);
            }
            nodes.Add(WriteNode(node), {});
        }
        for (const MulticastBranch& branch : group.branches)
        {
            BfrtArguments ids;
            for (const MulticastNode& node : branch.nodes)
            {
                ids.push_back(WriteNode(node));
            }
            if (ids.size() == 1)
            {
                nodes.Add(ids[0], branch.exclusionId);
                continue;
            }
            choices.Add(std::to_string(++m_choices), branch.exclusionId);
            m_script.Call(
                "bfrt.pre.ecmp.add",
                {"MULTICAST_ECMP_ID=" + choices.ids.back(), FormatList("MULTICAST_NODE_ID", ids)});
        }
        BfrtArguments arguments = {Concat("MGID=", group.id)};
        nodes.AppendTo(arguments, "NODE");
        if (!choices.ids.empty())
        {
            choices.AppendTo(arguments, "ECMP");
        }
        m_script.Call("bfrt.pre.mgid.add", arguments);
    }

    void WriteSession(const MirrorSession& session)
    {
        if (session.id == 0 || session.id >= m_traits.mirrorSessions)
        {
            RefuseFeature(m_layout,
                          Concat("mirror session ",
                                 session.id,
                                 ": the chip has 1 to ",
                                 m_traits.mirrorSessions - 1));
        }
        const char* direction = !session.fromEgress   ? "INGRESS"
                                : session.fromIngress ? "BOTH"
                                                      : "EGRESS";
        BfrtArguments arguments = {
            Concat("sid=", session.id),
            Concat("direction=\"", direction, "\""),
            Concat("session_enable=",
                   session.fromIngress || session.fromEgress ? "True" : "False")};
        const auto destination = [&](const char* name, const std::string& value) {
            arguments.insert(arguments.end(),
                             {Concat(name, "=", value), Concat(name, "_valid=True")});
        };
        if (session.port)
        {
            destination("ucast_egress_port", m_script.Port(*session.port));
        }
        for (const auto& [name, group] : {std::pair("mcast_grp_a", session.multicastGroup),
                                          std::pair("mcast_grp_b", session.secondGroup)})
        {
            if (group != 0)
            {
                destination(name, std::to_string(group));
            }
        }
        for (const auto& [name, value] : std::vector<std::pair<const char*, uint32_t>>{
                 {"max_pkt_len", session.maxBytes},
                 {"egress_port_queue", session.queue},
                 {"mcast_rid", session.rid},
                 {"mcast_l1_xid", session.level1Exclusion},
                 {"mcast_l2_xid", session.level2Exclusion},
                 {"level1_mcast_hash", session.level1Hash},
                 {"level2_mcast_hash", session.level2Hash}})
        {
            if (value != 0)
            {
                arguments.push_back(Concat(name, "=", value));
            }
        }
        m_script.Call("bfrt.mirror.cfg.add_with_normal", arguments);
    }

    /// Any port but the chip's own recirculation ports is turned round in its MAC.
    void WriteLoopback(uint32_t port)
    {
        const std::string device = m_script.Port(port);
        m_script.Line(Concat("if ",
                             device,
                             " % 128 not in range(",
                             m_traits.firstRecirculation,
                             ", ",
                             m_traits.firstRecirculation + m_traits.recirculationPorts,
                             "):"));
        m_script.Call("    bfrt.port.port.add",
                      {"DEV_PORT=" + device,
                       "SPEED=\"BF_SPEED_100G\"",
                       "FEC=\"BF_FEC_TYP_NONE\"",
                       "PORT_ENABLE=True",
                       "LOOPBACK_MODE=\"BF_LPBK_MAC_NEAR\""});
    }

    void WriteQueues(const Entries& entries)
    {
        if (!entries.queues.empty())
        {
            RefuseFeature(m_layout, "BMv2's limits on queues; leave those commands out");
        }
        std::vector<QueuePriority> priorities = entries.queuePriorities;
        for (uint32_t queue = 1; m_layout.tna.usesQueues && queue < QUEUE_PRIORITIES; ++queue)
        {
            priorities.push_back({{}, queue, queue});
        }
        if (priorities.empty())
        {
            return;
        }
        const std::string manager =
            m_layout.architecture == Architecture::TNA ? "bfrt.tf1.tm" : "bfrt.tf2.tm";
        m_script.Line("\ndef prioritise(ports, queue, priority):\n    for port in ports:");
        m_script.Line("        place = " + manager +
                      ".port.cfg.get(dev_port=port, print_ents=False).data");
        m_script.Call("        " + manager + ".queue.sched_cfg.mod",
                      {"pg_id=place[b\"pg_id\"]",
                       "pg_queue=place[b\"egress_qid_queues\"][queue]",
                       "max_priority=str(priority)",
                       "pipe=port // 128"});
        m_script.Line("");
        const std::vector<uint32_t> all(m_script.GetPorts().begin(), m_script.GetPorts().end());
        for (const QueuePriority& one : priorities)
        {
            m_script.Call("prioritise",
                          {m_script.Ports(one.port ? std::vector{*one.port} : all),
                           std::to_string(one.queue),
                           std::to_string(one.priority)});
        }
    }

    const P4Layout& m_layout;                       ///< for refusals
    const ArchitectureTraits& m_traits;             ///< of its chip
    BfrtScript& m_script;                           ///< takes the calls
    size_t m_nodes = 0;                             ///< written so far
    size_t m_choices = 0;                           ///< likewise
    std::map<std::vector<uint32_t>, size_t> m_lags; ///< ids by ports
};

} // namespace

void
WriteBfrtTraffic(const P4Layout& layout, const Entries& entries, BfrtScript& script)
{
    TrafficWriter(layout, script).Write(entries);
}

} // namespace ns3::innet
