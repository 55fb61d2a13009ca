// SPDX-License-Identifier: GPL-2.0-only

#include "p4-entries.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-entry-rules.h"
#include "ns3/pisa-lowering.h"
#include "ns3/pisa-rewrite.h"

#include <algorithm>
#include <numeric>

namespace ns3::innet
{

using namespace pisa;

namespace
{

/// Leaves the control plane some room. Each member takes an entry of a chip's parser.
constexpr size_t LEAST_VALUE_SET_SIZE = 8;

P4Control
FindReach(const Program& program, bool egress)
{
    P4Control control;
    control.isEgress = egress;
    ForEachReachable(program, egress ? program.egress : program.ingress, [&](const Statement& s) {
        const std::vector<Id> actions = ActionsOf(program, s);
        control.actions.insert(actions.begin(), actions.end());
        if (const Id reg = RegisterOf(program, s); reg != NONE)
        {
            control.registers.insert(reg);
        }
        const auto note = [&](bool applies, std::set<Id>& objects) {
            if (applies)
            {
                objects.insert(s.id);
            }
        };
        note(AppliesTable(s), control.tables);
        note(s.kind == StatementKind::EXECUTE, control.registerActions);
        note(s.kind == StatementKind::COUNT, control.counters);
        note(s.kind == StatementKind::METER, control.meters);
        note(s.kind == StatementKind::EXTERN, control.externs);
    });
    for (const Id table : control.tables)
    {
        if (program.tables[table].profile != NONE)
        {
            control.profiles.insert(program.tables[table].profile);
        }
    }
    for (Id id = 0; id < program.counters.size(); ++id)
    {
        if (control.tables.count(program.counters[id].table) > 0)
        {
            control.counters.insert(id);
        }
    }
    for (Id id = 0; id < program.meters.size(); ++id)
    {
        if (control.tables.count(program.meters[id].table) > 0)
        {
            control.meters.insert(id);
        }
    }
    return control;
}

/// Memories and their actions are declared, and given their entries, by the control that uses them.
void
RefuseMemoriesInParser(const P4Layout& layout)
{
    for (const ParserState& state : layout.program.parser)
    {
        ForEachStatement(state.body, [&](const Statement& statement) {
            const std::string memory = DescribeMemory(layout.program, statement);
            if (!memory.empty())
            {
                RefuseFeature(layout, memory + " in the parser", statement.source);
            }
        });
    }
}

void
PrepareForTna(P4Layout& layout)
{
    LowerForChip(layout.program);
    CheckPasses(layout);
    layout.tna = MapOntoTna(layout.program, layout.architecture);
    if (!layout.tna.gaps.empty())
    {
        RefuseFeature(layout, layout.tna.gaps[0].feature, layout.tna.gaps[0].source);
    }
}

/// A program that was written for a Tofino is its own best export.
void
KeepSource(P4Layout& layout)
{
    const Program& program = layout.program;
    const bool second = program.architecture == Architecture::T2NA;
    if (program.architecture != layout.architecture)
    {
        throw InputError(Concat(program.name,
                                " is written for ",
                                second ? "T2NA" : "TNA",
                                ", whose metadata, ports and externs this target lacks; export it "
                                "with --target=",
                                second ? "tofino2" : "tofino"));
    }
    if (program.text.empty())
    {
        RefuseFeature(layout, "a program for TNA that has no P4 source; build it for v1model");
    }
    layout.isSource = true;
    layout.firstLanes.resize(program.registers.size());
    std::iota(layout.firstLanes.begin(), layout.firstLanes.end(), 0);
    layout.ingress = FindReach(program, false);
    layout.egress = FindReach(program, true);
    KeepNames(layout);
}

void
RequireArchitecture(const P4Layout& layout, bool v1model, const char* format)
{
    if ((layout.architecture == P4Architecture::V1MODEL) != v1model)
    {
        RefuseFeature(layout, Concat("entries in ", format));
    }
}

void
RequireRoomInValueSets(const P4Layout& layout, const Entries& entries)
{
    P4ValueSetSizes needed;
    MakeRoomFor(layout.isSource ? Entries() : entries, needed);
    for (const auto& [name, members] : needed)
    {
        const size_t size =
            layout.valueSetSizes[RequireName(layout.program.valueSets, name, "value set")];
        if (members > size)
        {
            RefuseFeature(layout,
                          Concat(members, " members in value set ", name, ", printed with ", size));
        }
    }
}

} // namespace

void
MakeRoomFor(const Entries& entries, P4ValueSetSizes& sizes)
{
    P4ValueSetSizes counted;
    for (const ValueSetMember& member : entries.valueSets)
    {
        size_t& size = sizes[member.set];
        size = std::max(size, ++counted[member.set]);
    }
}

void
RefuseFeature(const P4Layout& layout, const std::string& feature, const SourceLocation& source)
{
    const std::string where = ToString(source);
    throw InputError(Concat(where.empty() ? layout.program.name : where,
                            ": the ",
                            layout.architecture == P4Architecture::V1MODEL ? "v1model" : "TNA",
                            " export cannot express ",
                            feature));
}

P4Printer::P4Printer(const Program& program,
                     P4Architecture architecture,
                     const P4Chip& chip,
                     const P4ValueSetSizes& sizes)
{
    auto layout = std::make_shared<P4Layout>();
    layout->architecture = architecture;
    layout->program = program;
    layout->laneRegisters = program.registers;
    m_layout = layout;
    if (IsTofino(program))
    {
        KeepSource(*layout);
        return;
    }
    RefuseMemoriesInParser(*layout);
    for (const Parameter& set : program.valueSets)
    {
        const auto size = sizes.find(set.name);
        layout->valueSetSizes.push_back(
            std::max(size == sizes.end() ? 0 : size->second, LEAST_VALUE_SET_SIZE));
    }
    layout->firstLanes = SplitLanes(layout->program);
    if (architecture == P4Architecture::V1MODEL)
    {
        PrepareForV1Model(*layout, chip);
    }
    else
    {
        PrepareForTna(*layout);
    }
    layout->ingress = FindReach(layout->program, false);
    layout->egress = FindReach(layout->program, true);
    for (const Id table : layout->egress.tables)
    {
        if (layout->ingress.tables.count(table) > 0)
        {
            const Table& shared = layout->program.tables[table];
            RefuseFeature(*layout,
                          "table " + shared.name + " in both ingress and egress",
                          shared.source);
        }
    }
    AssignNames(*layout);
}

const std::string&
P4Printer::GetName() const
{
    return m_layout->names.program;
}

const std::vector<std::string>&
P4Printer::GetNotices() const
{
    return m_layout->notices;
}

std::string
P4Printer::PrintProgram() const
{
    const P4Sections text = PrintSections();
    return text.headers + text.parser + text.ingress + text.egress + text.deparser;
}

P4Sections
P4Printer::PrintSections() const
{
    if (m_layout->isSource)
    {
        return {m_layout->program.text, {}, {}, {}, {}};
    }
    return m_layout->architecture == P4Architecture::V1MODEL ? PrintV1Model(*m_layout)
                                                             : PrintTna(*m_layout);
}

std::string
P4Printer::PrintCommands(const Entries& entries) const
{
    RequireArchitecture(*m_layout, true, "simple_switch_CLI commands");
    RequireRoomInValueSets(*m_layout, entries);
    return PrintCliCommands(*m_layout, entries);
}

bool
P4Printer::SuitsRuntimeJson(const Entries& entries)
{
    return entries.members.empty() && entries.groups.empty() && entries.registers.empty() &&
           entries.meters.empty() && entries.valueSets.empty() && entries.queues.empty();
}

std::string
P4Printer::PrintRuntimeJson(const Entries& entries, const std::string& stem) const
{
    RequireArchitecture(*m_layout, true, "runtime JSON");
    if (!SuitsRuntimeJson(entries))
    {
        RefuseFeature(*m_layout,
                      "action profiles, registers, meters, value sets or queues in runtime JSON");
    }
    return PrintTutorialsJson(*m_layout, entries, stem.empty() ? GetName() : stem);
}

std::string
P4Printer::PrintBfRuntime(const Entries& entries,
                          const std::string& stem,
                          const std::vector<uint32_t>& ports) const
{
    RequireArchitecture(*m_layout, false, "a BF Runtime script");
    RequireRoomInValueSets(*m_layout, entries);
    return PrintBfrtPython(*m_layout, entries, stem.empty() ? GetName() : stem, ports);
}

} // namespace ns3::innet
