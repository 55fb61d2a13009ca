// SPDX-License-Identifier: GPL-2.0-only

#include "p4-bfrt-script.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-entry-rules.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{

using namespace pisa;

namespace
{

/// Writes the entries of a program's own objects. Keys and arguments go by position, since
/// bfrt_python shortens their names.
class BfrtWriter
{
  public:
    BfrtWriter(const P4Layout& layout, const Entries& entries, BfrtScript& script)
        : m_layout(layout),
          m_program(layout.program),
          m_names(layout.names),
          m_entries(entries),
          m_script(script)
    {
    }

    void Write()
    {
        WriteMembers();
        WriteGroups();
        WriteCells();
        WriteMeters();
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
        for (const ValueSetMember& member : m_entries.valueSets)
        {
            const Id set = RequireName(m_program.valueSets, member.set, "value set");
            const Value all = Value::Ones(m_program.valueSets[set].type.width);
            m_script.Call(Path("IngressParser", m_names.valueSets[set]) + ".add",
                          {member.value.ToString(), member.mask.value_or(all).ToString()});
        }
        for (const ParamValue& param : m_entries.registerParams)
        {
            RequireName(m_program.registerParams, param.param, "register parameter");
            m_script.Call(Path("", param.param) + ".set_default", {param.value.ToString()});
        }
    }

  private:
    using Arguments = BfrtScript::Arguments;

    /// The names of a program from source begin with their control's.
    std::string Path(const std::string& block, const std::string& name) const
    {
        return FormatBfrtPath(m_layout, "pipe", m_layout.isSource ? name : block + "." + name);
    }

    /// @return nothing for what no packet reaches, which p4c drops
    std::string Path(std::set<Id> P4Control::*objects, Id id, const P4Names::List& names) const
    {
        const char* control = FindControl(m_layout, objects, id);
        return control == nullptr ? "" : Path(control, names[id]);
    }

    static void Append(Arguments& arguments, const Arguments& more)
    {
        arguments.insert(arguments.end(), more.begin(), more.end());
    }

    void WriteMembers()
    {
        for (const auto& [member, profile, action] : ResolveMembers(m_layout, m_entries))
        {
            Arguments arguments = {std::to_string(member->id)};
            Append(arguments, m_script.ActionData(action, member->args));
            if (const std::string path = Path(&P4Control::profiles, profile, m_names.profiles);
                !path.empty())
            {
                m_script.Call(FormatBfrtPath(m_layout, path, "add_with_" + m_names.actions[action]),
                              arguments);
            }
        }
    }

    void WriteGroups()
    {
        for (const ProfileGroup& group : m_entries.groups)
        {
            const Id profile = RequireName(m_program.profiles, group.profile, "action profile");
            const std::string selector = Path(&P4Control::profiles, profile, m_names.selectors);
            if (selector.empty())
            {
                continue;
            }
            if (!m_layout.isSource && group.members.size() > 1)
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
            for (const uint32_t member : std::set(group.members.begin(), group.members.end()))
            {
                members.push_back(std::to_string(member));
            }
            const size_t room = m_layout.isSource
                                    ? std::max<size_t>(members.size(), 1)
                                    : std::min(m_program.profiles[profile].size, TNA_GROUP_SIZE);
            m_script.Call(selector + ".add",
                          {Concat("SELECTOR_GROUP_ID=", group.id),
                           "ACTION_MEMBER_ID=[" + Join(members, ", ") + "]",
                           Concat("ACTION_MEMBER_STATUS=[True] * ", members.size()),
                           Concat("MAX_GROUP_SIZE=", room)});
        }
    }

    void WriteEntry(const P4Entry& resolved, bool isDefault)
    {
        const Table& table = m_program.tables[resolved.table];
        const TableEntry& entry = *resolved.entry;
        const bool ofPorts = resolved.table == m_program.portMetadata;
        const std::string path = ofPorts ? Path("", table.name)
                                         : Path(&P4Control::tables, resolved.table, m_names.tables);
        if (path.empty())
        {
            return;
        }
        Arguments arguments;
        for (size_t i = 0; !isDefault && i < table.keys.size(); ++i)
        {
            Append(arguments, m_script.Match(table.keys[i], entry.keys[i]));
        }
        if (resolved.rank != 0)
        {
            arguments.push_back(std::to_string(resolved.rank)); // the lowest wins
        }
        std::string function = isDefault ? "set_default" : "add";
        if (resolved.action != NONE)
        {
            function += ofPorts ? "" : "_with_" + m_names.actions[resolved.action];
            Append(arguments, m_script.ActionData(resolved.action, entry.args));
        }
        else
        {
            arguments.push_back(entry.group ? Concat("SELECTOR_GROUP_ID=", *entry.group)
                                            : Concat("ACTION_MEMBER_ID=", *entry.member));
        }
        if (!isDefault)
        {
            AddDirectData(resolved, arguments);
        }
        m_script.Call(FormatBfrtPath(m_layout, path, function), arguments);
    }

    /// Adds what an entry holds besides its action. Handles count a table's entries in order.
    void AddDirectData(const P4Entry& resolved, Arguments& arguments)
    {
        const Table& table = m_program.tables[resolved.table];
        const size_t handle = table.constEntries.size() + m_added[resolved.table]++;
        if (resolved.entry->ttl > 0 && table.idleTimeout)
        {
            constexpr int64_t MILLISECOND = 1000000000;
            arguments.push_back(
                Concat("ENTRY_TTL=", (resolved.entry->ttl + MILLISECOND - 1) / MILLISECOND));
        }
        const auto own = m_directRates.find({resolved.table, handle});
        const auto rates =
            own != m_directRates.end() ? own : m_directRates.find({resolved.table, {}});
        if (rates != m_directRates.end())
        {
            Append(arguments, rates->second);
        }
        if (const auto cell = m_directCells.find({resolved.table, handle});
            cell != m_directCells.end())
        {
            Append(arguments, cell->second);
        }
    }

    void WriteCells()
    {
        for (const P4Cell& cell : ResolveCells(m_layout, m_entries))
        {
            const Register& reg = m_program.registers[cell.reg];
            if (reg.table != NONE)
            {
                m_directCells[{reg.table, cell.index}] = NameHalves(reg, cell);
                continue;
            }
            Arguments arguments = {std::to_string(cell.index), cell.low.ToString()};
            if (reg.paired)
            {
                arguments.push_back(cell.high.ToString());
            }
            if (cell.pipe)
            {
                arguments.push_back(Concat("pipe=", *cell.pipe));
            }
            m_script.Call(Path(&P4Control::registers, cell.reg, m_names.registers) + ".mod",
                          arguments);
        }
    }

    Arguments NameHalves(const Register& reg, const P4Cell& cell) const
    {
        const Table& table = m_program.tables[reg.table];
        if (cell.pipe || cell.index < table.constEntries.size() ||
            (reg.paired && reg.halves.size() != 2))
        {
            RefuseFeature(m_layout,
                          Concat("cell ", cell.index, " of the direct register ", reg.name));
        }
        const auto name = [&](size_t half) {
            return FormatBfrtPath(m_layout, "", reg.halves[half]).substr(1);
        };
        return reg.paired ? Arguments{name(0) + "=" + cell.low.ToString(),
                                      name(1) + "=" + cell.high.ToString()}
                          : Arguments{"f1=" + cell.low.ToString()};
    }

    static Arguments FormatRates(const Meter& meter, const MeterRates& rates)
    {
        const auto spec = [&](const char* name, double amount, bool rate) {
            const char* packets = rate ? "_PPS=" : "_PKTS=";
            const char* bits = rate ? "_KBPS=" : "_KBITS=";
            return Concat("METER_SPEC_",
                          name,
                          meter.countsBytes ? bits : packets,
                          std::llround(meter.countsBytes ? amount * 8 / 1000 : amount));
        };
        return {spec("CIR", rates.committedRate, true),
                spec("PIR", rates.peakRate, true),
                spec("CBS", static_cast<double>(rates.committedBurst), false),
                spec("PBS", static_cast<double>(rates.peakBurst), false)};
    }

    void WriteMeters()
    {
        for (const MeterRates& rates : m_entries.meters)
        {
            const Id id = RequireName(m_program.meters, rates.meter, "meter");
            const Meter& meter = m_program.meters[id];
            const std::string path = Path(&P4Control::meters, id, m_names.meters);
            if (meter.table != NONE)
            {
                if (!m_program.tables[meter.table].constEntries.empty())
                {
                    RefuseFeature(m_layout,
                                  "rates for the constant entries of the direct meter " +
                                      meter.name);
                }
                m_directRates[{meter.table, rates.index}] = FormatRates(meter, rates);
            }
            else if (!path.empty())
            {
                Arguments arguments = {rates.index ? std::to_string(*rates.index) : "index"};
                Append(arguments, FormatRates(meter, rates));
                const std::string loop = Concat("for index in range(", meter.size, "):\n    ");
                m_script.Call((rates.index ? "" : loop) + path + ".mod", arguments);
            }
        }
    }

    /// By table, and by an entry's handle or for all.
    using DirectData = std::map<std::pair<Id, std::optional<size_t>>, Arguments>;

    const P4Layout& m_layout;     ///< the program, prepared
    const Program& m_program;     ///< the program
    const P4Names& m_names;       ///< its names
    const Entries& m_entries;     ///< being written
    BfrtScript& m_script;         ///< takes the calls
    std::map<Id, size_t> m_added; ///< entries so far, by table
    DirectData m_directRates;     ///< of direct meters
    DirectData m_directCells;     ///< of direct registers
};

} // namespace

std::string
PrintBfrtPython(const P4Layout& layout,
                const Entries& entries,
                const std::string& stem,
                const std::vector<uint32_t>& ports)
{
    BfrtScript script(layout, ports);
    BfrtWriter(layout, entries, script).Write();
    WriteBfrtTraffic(layout, entries, script);
    return script.Print(stem);
}

} // namespace ns3::innet
