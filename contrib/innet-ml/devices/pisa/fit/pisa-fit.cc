// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-fit-passes.h"
#include "pisa-lowering.h"
#include "pisa-ranges.h"

#include "ns3/innet-text.h"

namespace ns3::innet::pisa
{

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

    Program lowered = program;
    SplitLanes(lowered);
    SimplifyExpressions(lowered);
    InlineCalls(lowered);
    std::vector<bool> refused(lowered.registers.size());
    CheckArithmetic(lowered, fit);
    CheckAccesses(lowered, false, refused, fit);

    FuseRegisterAccesses(lowered);
    ExposeOperands(lowered);
    if (target.stateful)
    {
        SeparateDestinations(lowered);
        CheckAccesses(lowered, true, refused, fit);
    }
    CheckAggregations(lowered, fit);
    CheckRegisters(lowered, fit);
    CheckOperations(lowered, fit);
    CheckParser(lowered, fit);
    CheckRangeKeys(lowered, fit);
    CheckRangeEntries(lowered, {}, fit);

    std::vector<Unit> units = BuildUnits(lowered, refused, fit);
    PlaceUnits(units, fit);
    ComputeLatency(lowered, units, fit);
    CheckPhv(lowered, units, fit);
    if (fit.violations.empty() && fit.stages.size() == target.stages)
    {
        fit.notices.emplace_back("it takes every stage by our count, and p4c can need one more; "
                                 "compile and assemble its export before you count on it");
    }
    return fit;
}

} // namespace ns3::innet::pisa
