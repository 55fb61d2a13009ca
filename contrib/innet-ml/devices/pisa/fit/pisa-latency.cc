// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-fit-passes.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet::pisa
{
namespace
{

/// One side of one stage, as far as time goes.
struct TimedStage
{
    std::vector<const Unit*> units;            ///< placed in it
    Dependency dependency = Dependency::MATCH; ///< on the stages since the last match
    uint32_t cycles = 0;                       ///< that it adds
};

void
FindWaits(const Program& program, const StageTiming& timing, std::vector<TimedStage>& stages)
{
    const auto place = [&](const Touch& touch) {
        return touch.field == NONE ? program.fields.size() + touch.header : touch.field;
    };
    std::vector<uint32_t> writtenIn(program.fields.size() + program.headers.size(), NONE);
    uint32_t lastMatch = 0;
    for (uint32_t number = 0; number < stages.size(); ++number)
    {
        TimedStage& stage = stages[number];
        const bool forced = number == 0 || number == timing.cornerStage;
        stage.dependency = forced ? Dependency::MATCH : Dependency::CONCURRENT;
        for (const Unit* unit : stage.units)
        {
            for (const Touch& touch : unit->touches)
            {
                const uint32_t writer = writtenIn[place(touch)];
                if (touch.use != Touch::IMPLIED && writer != NONE && writer >= lastMatch)
                {
                    stage.dependency = std::max(stage.dependency,
                                                touch.use == Touch::MATCH ? Dependency::MATCH
                                                                          : Dependency::ACTION);
                }
            }
        }
        lastMatch = stage.dependency == Dependency::MATCH ? number : lastMatch;
        for (const Unit* unit : stage.units)
        {
            for (const Touch& touch : unit->touches)
            {
                if (touch.use == Touch::WRITE)
                {
                    writtenIn[place(touch)] = number;
                }
            }
        }
    }
}

/// The stages from one match to the next run in step, so the slowest part of any delays them all.
uint32_t
CountCycles(const StageTiming& timing, std::vector<TimedStage>& stages)
{
    uint32_t total = 0;
    uint32_t tcam = 0;
    uint32_t memory = 0;
    for (size_t number = stages.size(); number-- > 0;)
    {
        TimedStage& stage = stages[number];
        for (const Unit* unit : stage.units)
        {
            tcam = std::max(tcam, unit->timedAsTcam ? timing.tcamCycles : 0);
            memory = std::max({memory,
                               unit->isStateful ? timing.statefulCycles : 0,
                               unit->hasSelector ? timing.selectorCycles : 0});
        }
        stage.cycles =
            stage.dependency == Dependency::ACTION ? timing.actionCycles : timing.concurrentCycles;
        if (stage.dependency == Dependency::MATCH)
        {
            stage.cycles = timing.matchCycles + tcam + memory;
            tcam = memory = 0;
        }
        stage.cycles += number == timing.cornerStage ? timing.cornerCycles : 0;
        total += stage.cycles;
    }
    return total;
}

/// @return the cycles of one side; and notes those of each stage in @p fit
uint32_t
TimeSide(const Program& program, const std::vector<Unit>& units, bool egress, Fit& fit)
{
    const StageTiming& timing = fit.target.timing;
    std::vector<TimedStage> stages(fit.target.stages == UNLIMITED ? 1 : fit.target.stages);
    for (const Unit& unit : units)
    {
        if (unit.inEgress == egress)
        {
            stages.resize(std::max<size_t>(stages.size(), unit.stages.back() + 1));
            for (const uint32_t stage : unit.stages)
            {
                stages[stage].units.push_back(&unit);
            }
        }
    }
    FindWaits(program, timing, stages);
    uint32_t cycles = CountCycles(timing, stages);
    for (size_t i = 0; egress && i < stages.size() && cycles < timing.minimumEgressCycles; ++i)
    {
        stages[i].dependency = Dependency::MATCH;
        cycles = CountCycles(timing, stages);
    }
    for (size_t number = 0; number < std::min(stages.size(), fit.stages.size()); ++number)
    {
        StageSide& side = egress ? fit.stages[number].egress : fit.stages[number].ingress;
        side.dependency = stages[number].dependency;
        side.cycles = stages[number].cycles;
    }
    return cycles;
}

} // namespace

void
ComputeLatency(const Program& program, const std::vector<Unit>& units, Fit& fit)
{
    const StageTiming& timing = fit.target.timing;
    const auto toTime = [&](uint32_t cycles) {
        return static_cast<Picoseconds>(std::llround(cycles * 1e12 / timing.clockHz));
    };
    fit.ingressCycles = TimeSide(program, units, false, fit);
    fit.egressCycles = TimeSide(program, units, true, fit);
    const FixedLatency& fixed = fit.target.fixed;
    fit.ingressLatency =
        fixed.mac + fixed.parser + toTime(fit.ingressCycles) + fixed.buffer + fixed.other;
    fit.egressLatency = toTime(fit.egressCycles) + fixed.egress;
}

} // namespace ns3::innet::pisa
