// SPDX-License-Identifier: GPL-2.0-only

#include "p4-entries.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-entry-rules.h"
#include "ns3/pisa-rewrite.h"

#include <cmath>

namespace ns3::innet
{

using namespace pisa;

namespace
{

/// Writes a script for bfrt_python. Keys and arguments go by position, since it shortens names.
class BfrtWriter
{
  public:
    BfrtWriter(const P4Layout& layout, const Entries& entries)
        : m_layout(layout),
          m_program(layout.program),
          m_names(layout.names),
          m_entries(entries)
    {
    }

    std::string Write(const std::string& stem)
    {
        if (!m_entries.queues.empty())
        {
            RefuseFeature(m_layout, "BMv2's limits on queues; leave those commands out");
        }
        WriteProfiles();
        for (const bool defaults : {true, false})
        {
            for (const P4Entry& entry :
                 ResolveEntries(m_layout,
                                defaults ? m_entries.defaults : m_entries.tables,
                                defaults))
            {
                WriteEntry(entry, defaults);
            }
        }
        WriteMulticast();
        WriteCells();
        WriteMeters();
        for (const ValueSetMember& member : m_entries.valueSets)
        {
            const Id set = RequireName(m_program.valueSets, member.set, "value set");
            Call("pipe.IngressParser." + m_names.valueSets[set] + ".add",
                 {member.value.ToString(),
                  Value::Ones(m_program.valueSets[set].type.width).ToString()});
        }
        const std::string checks = PrintPortChecks();
        std::vector<std::string> ports;
        ports.reserve(m_ports.size());
        for (const uint64_t port : m_ports)
        {
            ports.push_back(Concat("    ", port, ": ", port, ",\n"));
        }
        const std::string name = P4Scope(P4Scope::GLOBALS).Claim(stem);
        return Concat("# Entries of ",
                      name,
                      ", written by innet-ml. Run with: bfshell -b FILE\n\n",
                      "# Each simulated port, and the device port (D_P) that it is cabled to. Edit "
                      "the right side.\n",
                      "PORT = {\n",
                      Join(ports, ""),
                      "}\n",
                      checks,
                      "\npipe = bfrt.",
                      name,
                      ".pipe\n\n",
                      m_text,
                      "\nbfrt.complete_operations()\n");
    }

  private:
    using Arguments = std::vector<std::string>;

    void Call(const std::string& function, const Arguments& arguments)
    {
        m_text += function + "(" + Join(arguments, ", ") + ")\n";
    }

    std::string Path(std::set<Id> P4Control::*objects, Id id, const P4Names::List& names) const
    {
        const char* control = FindControl(m_layout, objects, id);
        return control == nullptr ? "" : Concat("pipe.", control, ".", names[id]);
    }

    std::string Port(uint64_t port)
    {
        m_ports.insert(port);
        return Concat("PORT[", port, "]");
    }

    /// @return the ports that the program itself names, which no script can translate
    std::set<uint64_t> FindConstantPorts() const
    {
        std::set<uint64_t> ports;
        const auto note = [&](const Expr& field, const Expr& value) {
            const Expr& whole = Unwrap(field);
            if (whole.op == Op::FIELD && whole.id <= EGRESS_PORT && value.op == Op::CONSTANT &&
                value.value.Word() < DROP_PORT)
            {
                ports.insert(value.value.Word());
            }
        };
        const auto noteComparison = [&](const Expr& expr) {
            if (expr.op == Op::EQUAL || expr.op == Op::NOT_EQUAL)
            {
                note(expr.args[0], expr.args[1]);
                note(expr.args[1], expr.args[0]);
            }
        };
        for (const Block* control : {&m_program.ingress, &m_program.egress})
        {
            ForEachReachable(m_program, *control, [&](const Statement& statement) {
                if (statement.kind == StatementKind::ASSIGN)
                {
                    note(statement.targets[0], statement.args[0]);
                }
                for (const Expr& arg : statement.args)
                {
                    ForEachExpr(arg, noteComparison);
                }
            });
        }
        return ports;
    }

    /// @return the lines that refuse a PORT with which the chip would not do what was simulated
    std::string PrintPortChecks()
    {
        const auto check = [](const std::string& test, const std::string& problem) {
            return Concat("if ", test, ":\n    raise ValueError(\"PORT: ", problem, "\")\n");
        };
        std::string text =
            check("len(set(PORT.values())) < len(PORT)", "two ports have one device port");
        for (const uint64_t port : FindConstantPorts())
        {
            text += check(Concat(Port(port), " != ", port),
                          Concat("the program itself names port ", port));
        }
        if (!m_program.registers.empty() || !m_program.meters.empty())
        {
            m_ports.insert(m_entries.loopbackPorts.begin(), m_entries.loopbackPorts.end());
            text += "# Each pipe has its own registers and meters. A port's pipe is its number "
                    "over 128.\n"
                    "PIPES = {(port // 128, device // 128) for port, device in PORT.items()}\n" +
                    check("not len(PIPES) == len(dict(PIPES)) == len(set(dict(PIPES).values()))",
                          "ports must share a pipe just where they did in the simulation");
        }
        return text;
    }

    void AddActionData(Id action, const std::vector<Value>& args, Arguments& out)
    {
        for (Id parameter = 0; parameter < args.size(); ++parameter)
        {
            bool isPort = false;
            ForEachStatement(m_program.actions[action].body, [&](const Statement& s) {
                isPort =
                    isPort || (s.kind == StatementKind::ASSIGN && s.targets[0].op == Op::FIELD &&
                               s.targets[0].id == EGRESS_SPEC && s.args[0].op == Op::PARAMETER &&
                               s.args[0].id == parameter);
            });
            out.push_back(isPort ? Port(args[parameter].Word()) : args[parameter].ToString());
        }
    }

    void WriteProfiles()
    {
        for (const auto& [member, profile, action] : ResolveMembers(m_layout, m_entries))
        {
            Arguments arguments = {std::to_string(member->id)};
            AddActionData(action, member->args, arguments);
            Call(Path(&P4Control::profiles, profile, m_names.profiles) + ".add_with_" +
                     m_names.actions[action],
                 arguments);
        }
        for (const ProfileGroup& group : m_entries.groups)
        {
            const Id profile = RequireName(m_program.profiles, group.profile, "action profile");
            const std::string selector = Path(&P4Control::profiles, profile, m_names.selectors);
            if (!selector.empty() && group.members.size() > 1)
            {
                RefuseFeature(m_layout,
                              Concat("group ",
                                     group.id,
                                     " of selector ",
                                     group.profile,
                                     ": the chip would pick other members than the simulator; "
                                     "match a table on a hash in its place"));
            }
            Arguments members;
            for (const uint32_t member : group.members)
            {
                members.push_back(std::to_string(member));
            }
            if (!selector.empty())
            {
                Call(selector + ".add",
                     {Concat("SELECTOR_GROUP_ID=", group.id),
                      "ACTION_MEMBER_ID=[" + Join(members, ", ") + "]",
                      Concat("ACTION_MEMBER_STATUS=[True] * ", members.size()),
                      Concat("MAX_GROUP_SIZE=",
                             std::min(m_program.profiles[profile].size, TNA_GROUP_SIZE))});
            }
        }
    }

    void WriteEntry(const P4Entry& resolved, bool isDefault)
    {
        const Table& table = m_program.tables[resolved.table];
        const TableEntry& entry = *resolved.entry;
        Arguments arguments;
        for (size_t i = 0; !isDefault && i < table.keys.size(); ++i)
        {
            const Key& key = table.keys[i];
            const P4Match match = ResolveMatch(key, entry.keys[i]);
            const bool isPort = key.value.op == Op::FIELD && entry.keys[i].form == Match::EXACT &&
                                key.kind != MatchKind::RANGE &&
                                (key.value.id == INGRESS_PORT || key.value.id == EGRESS_PORT);
            arguments.push_back(isPort ? Port(match.first.Word()) : match.first.ToString());
            if (key.kind != MatchKind::EXACT)
            {
                arguments.push_back(match.second.ToString());
            }
        }
        if (resolved.rank != 0)
        {
            arguments.push_back(std::to_string(resolved.rank)); // the lowest wins
        }
        std::string function = Path(&P4Control::tables, resolved.table, m_names.tables) +
                               (isDefault ? ".set_default" : ".add");
        if (resolved.action != NONE)
        {
            function += "_with_" + m_names.actions[resolved.action];
            AddActionData(resolved.action, entry.args, arguments);
        }
        else
        {
            arguments.push_back(entry.group ? Concat("SELECTOR_GROUP_ID=", *entry.group)
                                            : Concat("ACTION_MEMBER_ID=", *entry.member));
        }
        Call(function, arguments);
    }

    void WriteMulticast()
    {
        size_t next = 1;
        for (const MulticastGroup& group : m_entries.multicastGroups)
        {
            Arguments nodes;
            for (const std::vector<Replica>& node : SplitIntoNodes(group))
            {
                Arguments ports;
                for (const Replica& replica : node)
                {
                    ports.push_back(Port(replica.port));
                }
                nodes.push_back(std::to_string(next++));
                Call("bfrt.pre.node.add",
                     {"MULTICAST_NODE_ID=" + nodes.back(),
                      Concat("MULTICAST_RID=", node[0].rid),
                      "MULTICAST_LAG_ID=[]",
                      "DEV_PORT=[" + Join(ports, ", ") + "]"});
            }
            Call("bfrt.pre.mgid.add",
                 {Concat("MGID=", group.id),
                  "MULTICAST_NODE_ID=[" + Join(nodes, ", ") + "]",
                  Concat("MULTICAST_NODE_L1_XID_VALID=[False] * ", nodes.size()),
                  Concat("MULTICAST_NODE_L1_XID=[0] * ", nodes.size())});
        }
    }

    void WriteCells()
    {
        for (const P4Cell& cell : ResolveCells(m_layout, m_entries))
        {
            Arguments arguments = {std::to_string(cell.index), cell.low.ToString()};
            if (m_program.registers[cell.reg].paired)
            {
                arguments.push_back(cell.high.ToString());
            }
            Call(Path(&P4Control::registers, cell.reg, m_names.registers) + ".mod", arguments);
        }
    }

    void WriteMeters()
    {
        for (const MeterRates& rates : m_entries.meters)
        {
            const Id id = RequireName(m_program.meters, rates.meter, "meter");
            const std::string path = Path(&P4Control::meters, id, m_names.meters);
            if (path.empty())
            {
                continue;
            }
            const Meter& meter = m_program.meters[id];
            const auto spec = [&](const char* name, double amount, bool rate) {
                const char* packets = rate ? "_PPS=" : "_PKTS=";
                const char* bits = rate ? "_KBPS=" : "_KBITS=";
                return Concat("METER_SPEC_",
                              name,
                              meter.countsBytes ? bits : packets,
                              std::llround(meter.countsBytes ? amount * 8 / 1000 : amount));
            };
            m_text += rates.index ? "" : Concat("for index in range(", meter.size, "):\n    ");
            Call(path + ".mod",
                 {rates.index ? std::to_string(*rates.index) : "index",
                  spec("CIR", rates.committedRate, true),
                  spec("PIR", rates.peakRate, true),
                  spec("CBS", static_cast<double>(rates.committedBurst), false),
                  spec("PBS", static_cast<double>(rates.peakBurst), false)});
        }
    }

    const P4Layout& m_layout;   ///< the program, prepared
    const Program& m_program;   ///< the program
    const P4Names& m_names;     ///< its names
    const Entries& m_entries;   ///< being written
    std::set<uint64_t> m_ports; ///< named so far
    std::string m_text;         ///< the calls
};

} // namespace

std::string
PrintBfrtPython(const P4Layout& layout, const Entries& entries, const std::string& stem)
{
    return BfrtWriter(layout, entries).Write(stem);
}

} // namespace ns3::innet
