// SPDX-License-Identifier: GPL-2.0-only

#include "p4-entries.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-entry-rules.h"

#include <map>

namespace ns3::innet
{

using namespace pisa;

namespace
{

/// Writes commands, and knows the handles that the switch will give: it counts each kind from 0.
class CommandWriter
{
  public:
    CommandWriter(const P4Layout& layout, const Entries& entries)
        : m_layout(layout),
          m_names(layout.names),
          m_entries(entries)
    {
    }

    std::string Write()
    {
        WriteProfiles();
        for (const P4Entry& entry : ResolveEntries(m_layout, m_entries.defaults, true))
        {
            WriteEntry(entry, true);
        }
        for (const P4Entry& entry : ResolveEntries(m_layout, m_entries.tables, false))
        {
            WriteEntry(entry, false);
        }
        WriteReplication();
        WriteCells();
        WriteMeters();
        for (const ValueSetMember& member : m_entries.valueSets)
        {
            const Id set = RequireName(m_layout.program.valueSets, member.set, "value set");
            if (member.mask &&
                *member.mask != Value::Ones(m_layout.program.valueSets[set].type.width))
            {
                RefuseFeature(m_layout, "a member of value set " + member.set + " with a mask");
            }
            m_text += Concat("pvs_add PacketParser.",
                             m_names.valueSets[set],
                             " ",
                             member.value.ToString(),
                             "\n");
        }
        WriteQueues();
        return std::move(m_text);
    }

  private:
    using Handles = std::map<Id, std::map<uint32_t, size_t>>; ///< by profile, then by our id

    void WriteQueues()
    {
        for (const QueueLimit& limit : m_entries.queues)
        {
            if (limit.priority && !limit.port)
            {
                RefuseFeature(m_layout, "a limit on one priority of every port; name the ports");
            }
            const std::string where = Concat(limit.port ? Concat(" ", *limit.port) : "",
                                             limit.priority ? Concat(" ", *limit.priority) : "",
                                             "\n");
            m_text += limit.rate ? Concat("set_queue_rate ", *limit.rate, where) : "";
            m_text += limit.depth ? Concat("set_queue_depth ", *limit.depth, where) : "";
        }
    }

    void AppendValues(const std::vector<Value>& values)
    {
        for (const Value& value : values)
        {
            m_text.append(" ").append(value.ToString());
        }
    }

    static size_t FindHandle(Handles& handles, Id profile, uint32_t id, const char* noun)
    {
        const auto found = handles[profile].find(id);
        if (found == handles[profile].end())
        {
            throw InputError(Concat("the entries name ",
                                    noun,
                                    " ",
                                    id,
                                    " of an action profile, which they do not define"));
        }
        return found->second;
    }

    void WriteProfiles()
    {
        for (const auto& [member, profile, action] : ResolveMembers(m_layout, m_entries))
        {
            const char* control = FindControl(m_layout, &P4Control::profiles, profile);
            m_members[profile].emplace(member->id, m_members[profile].size());
            m_text += Concat("act_prof_create_member ",
                             control,
                             ".",
                             m_names.profiles[profile],
                             " ",
                             control,
                             ".",
                             m_names.actions[action]);
            AppendValues(member->args);
            m_text += "\n";
        }
        for (const ProfileGroup& group : m_entries.groups)
        {
            const Id profile =
                RequireName(m_layout.program.profiles, group.profile, "action profile");
            const char* control = FindControl(m_layout, &P4Control::profiles, profile);
            if (control == nullptr)
            {
                continue;
            }
            const std::string name = Concat(control, ".", m_names.profiles[profile]);
            const size_t handle = m_groups[profile].size();
            m_groups[profile].emplace(group.id, handle);
            m_text += "act_prof_create_group " + name + "\n";
            for (const uint32_t member : group.members)
            {
                m_text += Concat("act_prof_add_member_to_group ",
                                 name,
                                 " ",
                                 FindHandle(m_members, profile, member, "member"),
                                 " ",
                                 handle,
                                 "\n");
            }
        }
    }

    void AppendMatches(const Table& table, const TableEntry& entry)
    {
        for (size_t i = 0; i < table.keys.size(); ++i)
        {
            const MatchKind kind = table.keys[i].kind;
            const P4Match match = ResolveMatch(table.keys[i], entry.keys[i]);
            m_text.append(" ").append(match.first.ToString());
            if (kind != MatchKind::EXACT)
            {
                const char* ranged = kind == MatchKind::RANGE ? "->" : "&&&";
                m_text.append(kind == MatchKind::LPM ? "/" : ranged)
                    .append(match.second.ToString());
            }
        }
        m_text += " =>";
    }

    void WriteEntry(const P4Entry& resolved, bool isDefault)
    {
        const Table& table = m_layout.program.tables[resolved.table];
        const TableEntry& entry = *resolved.entry;
        const char* control = FindControl(m_layout, &P4Control::tables, resolved.table);
        const bool direct = resolved.action != NONE;
        m_text += Concat(direct ? "table_" : "table_indirect_",
                         isDefault ? "set_default" : "add",
                         entry.group ? "_with_group " : " ",
                         control,
                         ".",
                         m_names.tables[resolved.table]);
        if (direct)
        {
            m_text += Concat(" ", control, ".", m_names.actions[resolved.action]);
        }
        if (!isDefault)
        {
            AppendMatches(table, entry);
        }
        AppendValues(entry.args);
        if (!direct)
        {
            m_text +=
                Concat(" ",
                       entry.group ? FindHandle(m_groups, table.profile, *entry.group, "group")
                                   : FindHandle(m_members, table.profile, *entry.member, "member"));
        }
        // In BMv2 the lowest number wins.
        m_text += resolved.rank == 0 ? "\n" : Concat(" ", resolved.rank, "\n");
    }

    void WriteReplication()
    {
        size_t handle = 0;
        for (const MulticastGroup& group : m_entries.multicastGroups)
        {
            m_text += Concat("mc_mgrp_create ", group.id, "\n");
            for (const std::vector<Replica>& node : SplitIntoNodes(group))
            {
                m_text += Concat("mc_node_create ", node[0].rid);
                for (const Replica& replica : node)
                {
                    m_text += Concat(" ", replica.port);
                }
                m_text += Concat("\nmc_node_associate ", group.id, " ", handle++, "\n");
            }
        }
        for (const MirrorSession& session : m_entries.mirrorSessions)
        {
            if (session.port && session.multicastGroup != 0)
            {
                RefuseFeature(
                    m_layout,
                    Concat("mirror session ", session.id, ", with both a port and a group"));
            }
            m_text +=
                session.port
                    ? Concat("mirroring_add ", session.id, " ", *session.port, "\n")
                    : Concat("mirroring_add_mc ", session.id, " ", session.multicastGroup, "\n");
        }
    }

    void WriteCells()
    {
        for (const P4Cell& cell : ResolveCells(m_layout, m_entries))
        {
            const Register& reg = m_layout.program.registers[cell.reg];
            const uint32_t bits = CellBits(reg);
            const Value whole = reg.paired && bits <= 64
                                    ? cell.high.Word() << reg.type.width | cell.low.Word()
                                    : cell.low;
            // The command carries a signed number of 64 bits.
            if (whole.BitLength() >= 64 || (bits > 64 && cell.high != Value(0)))
            {
                RefuseFeature(m_layout, "a starting value of over 63 bits in register " + reg.name);
            }
            for (uint32_t pipe = 0; pipe < m_layout.pipes; ++pipe)
            {
                if (cell.pipe && cell.pipe != pipe)
                {
                    continue;
                }
                m_text += Concat("register_write ",
                                 m_names.registers[cell.reg],
                                 " ",
                                 uint64_t{cell.index} * m_layout.pipes + pipe,
                                 " ",
                                 whole.Word(),
                                 "\n");
            }
        }
    }

    void WriteMeters()
    {
        constexpr double MICROSECONDS = 1e6;
        for (const MeterRates& rates : m_entries.meters)
        {
            const Id id = RequireName(m_layout.program.meters, rates.meter, "meter");
            const char* control = FindControl(m_layout, &P4Control::meters, id);
            if (control == nullptr)
            {
                continue;
            }
            const bool direct = m_layout.program.meters[id].table != NONE;
            m_text += Concat(rates.index ? "meter_set_rates " : "meter_array_set_rates ",
                             direct ? control : "",
                             direct ? "." : "",
                             m_names.meters[id],
                             rates.index ? Concat(" ", *rates.index) : "",
                             " ",
                             rates.committedRate / MICROSECONDS,
                             ":",
                             rates.committedBurst,
                             " ",
                             rates.peakRate / MICROSECONDS,
                             ":",
                             rates.peakBurst,
                             "\n");
        }
    }

    const P4Layout& m_layout; ///< the program
    const P4Names& m_names;   ///< its names
    const Entries& m_entries; ///< being written
    Handles m_members;        ///< created so far
    Handles m_groups;         ///< created so far
    std::string m_text;       ///< the commands
};

} // namespace

std::string
PrintCliCommands(const P4Layout& layout, const Entries& entries)
{
    return CommandWriter(layout, entries).Write();
}

} // namespace ns3::innet
