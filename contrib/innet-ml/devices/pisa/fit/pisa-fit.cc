// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-fit-passes.h"
#include "pisa-lowering.h"
#include "pisa-midend.h"
#include "pisa-ranges.h"
#include "pisa-to-tna.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"

namespace ns3::innet::pisa
{
namespace
{

/// @return whether programs reach @p target through a Tofino's compiler
bool
IsChip(const Target& target)
{
    return target.stateful || target.phv || target.parser;
}

/// Lowers @p program as its export does, unless it was written for the chip, and checks the rules
/// that speak of what was written. @return By register, whether it is used twice in a pass.
std::vector<bool>
Lower(Program& program, Fit& fit)
{
    const bool asWritten = IsTofino(program);
    if (asWritten && IsChip(fit.target))
    {
        CheckTypes(program, fit);
    }
    SplitLanes(program);
    SimplifyExpressions(program);
    if (!asWritten)
    {
        InlineCalls(program);
        CheckArithmetic(program, fit);
    }
    std::vector<bool> refused(program.registers.size());
    CheckAccesses(program, false, refused, fit);
    FuseRegisterAccesses(program);
    if (!asWritten)
    {
        ExposeOperands(program);
    }
    if (fit.target.stateful)
    {
        CheckAccesses(program, true, refused, fit);
    }
    CheckAggregations(program, fit);
    CheckParserMemories(program, fit);
    if (IsChip(fit.target) && !asWritten)
    {
        MapOntoTna(program,
                   fit.target.architecture == "t2na" ? Architecture::T2NA : Architecture::TNA);
    }
    if (IsChip(fit.target))
    {
        MoveBehindExits(program);
        SplitJoins(program);
        PropagateCopies(program);
        DropDeadVariables(program, asWritten);
        SeparateHashes(program);
    }
    if (asWritten)
    {
        RouteThroughHashes(program);
        CheckArithmetic(program, fit);
    }
    refused.resize(program.registers.size());
    return refused;
}

} // namespace

void
Refuse(Fit& fit, const char* limit, const SourceLocation& source, const std::string& message)
{
    for (const Violation& known : fit.violations)
    {
        if (known.message == message && known.source.line == source.line)
        {
            return;
        }
    }
    fit.violations.push_back({limit, message, source});
}

void
Spend(Fit& fit, const char* limit, uint64_t used, uint64_t total, const std::string& what)
{
    fit.budgets.push_back({limit, used, total});
    if (used > total)
    {
        Refuse(
            fit,
            limit,
            {},
            Concat("the program needs ", used, " ", what, "; ", fit.target.name, " has ", total));
    }
}

Fit
FitProgram(const Program& program, const Target& target)
{
    Fit fit;
    fit.program = program.name;
    fit.target = target;

    if (program.architecture == Architecture::T2NA && target.architecture == "tna")
    {
        Refuse(fit, "chip.architecture", {}, "the program is for T2NA; check it on tofino2");
    }

    Program lowered = program;
    const std::vector<bool> refused = Lower(lowered, fit);
    CheckRegisters(lowered, fit);
    CheckRangeKeys(lowered, fit);
    CheckRangeEntries(lowered, {}, fit);
    FormActions(lowered);
    CheckOperations(lowered, fit);
    if (IsTofino(program) && IsChip(target))
    {
        CheckHashLists(lowered, fit);
    }
    const Sides sides = IsChip(target) ? FindSides(lowered) : Sides();
    if (IsChip(target))
    {
        CheckParser(lowered, sides, fit);
        CheckDeparser(lowered, fit);
        for (const Side& side : sides)
        {
            RemoveDeadCode(lowered, side);
            AddChecksumChoices(lowered, side);
        }
    }

    std::vector<Unit> units = BuildUnits(lowered, refused, target);
    if (target.stateful)
    {
        CheckTables(lowered, units, fit);
    }
    FindDependencies(lowered, target, units);
    if (target.phv)
    {
        FindNeighbours(lowered, sides[0], units);
        FindNeighbours(lowered, sides[1], units);
    }
    PlaceUnits(units, fit);
    ComputeLatency(lowered, units, fit);
    CheckPhv(lowered, sides, units, fit);
    CheckPower(units, fit);
    if (fit.violations.empty() && fit.stages.size() == target.stages)
    {
        fit.notices.emplace_back("it takes every stage, and the chip's compiler can need one more "
                                 "than we count: compile and assemble it before you count on it");
    }
    return fit;
}

} // namespace ns3::innet::pisa
