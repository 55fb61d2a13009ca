// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_FIT_PASSES_H
#define INNET_PISA_FIT_PASSES_H

/**
 * @file
 * The steps of FitProgram. Each looks at a program without lanes and adds to a Fit.
 */

#include "pisa-fit.h"
#include "pisa-rewrite.h"
#include "pisa-touches.h"

namespace ns3::innet::pisa
{

/// Adds a violation, unless the same one is there.
void Refuse(Fit& fit, const char* limit, const SourceLocation& source, const std::string& message);

/// Notes a budget, and refuses it if it is exceeded. @param what Completes "the program needs N".
void Spend(Fit& fit, const char* limit, uint64_t used, uint64_t total, const std::string& what);

/**
 * Refuses each register that some path accesses twice. A read and then a write of one index are one
 * access.
 * @param fused Whether reads and writes were fused, so that what is left could not be.
 * @param[in,out] refused By register: whether it has been refused for this.
 */
void CheckAccesses(const Program& program, bool fused, std::vector<bool>& refused, Fit& fit);

/// Refuses a path that adds packet data to too many registers. Needs fused accesses.
void CheckAggregations(const Program& program, Fit& fit);

/// Refuses *, /, % and shifts that the target lacks.
void CheckArithmetic(const Program& program, Fit& fit);

/// Refuses actions, keys and conditions that one stage cannot compute.
void CheckOperations(const Program& program, Fit& fit);

/// Refuses registers and register actions that a stateful ALU cannot hold or compute.
void CheckRegisters(const Program& program, Fit& fit);

/// Refuses a parser or deparser that is too large, and a parser that uses a stage's memory.
void CheckParser(const Program& program, Fit& fit);

/// A unit's need to come after another.
struct Precedence
{
    size_t unit = 0;  ///< the other
    uint32_t gap = 0; ///< 1 for a later stage; 0 if the same will do
};

/// What is placed in a stage as a whole: a condition, a table, or statements run together.
struct Unit
{
    std::string label;     ///< for people
    SourceLocation source; ///< where it was written
    bool inEgress = false; ///< else in ingress
    Touches touches;       ///< what it reads and writes
    Resources cost{};      ///< with the registers, counters and meters that it is first to use
    std::vector<Precedence> after; ///< what cannot come later; those that share memory form a ring
    std::string shared;            ///< the last such memory: "register count"
    bool isHashed = false;         ///< whether it uses a hash slice
    bool timedAsTcam = false;      ///< whether its match takes as long as a ternary one
    bool hasSelector = false;      ///< whether it has an action selector
    bool isStateful = false;       ///< whether it uses a stateful ALU
    uint32_t stage = NONE;         ///< once placed
};

/// @return the units of both controls, in program order. @param refused Registers to leave untied.
std::vector<Unit> BuildUnits(const Program& program, const std::vector<bool>& refused, Fit& fit);

/// @return what @p entries entries of @p table take, without the registers that its actions use
Resources TableCost(const Program& program, const Table& table, uint64_t entries, const Target& on);

/// @return what an array of @p cells cells of @p bits bits takes, with an @p alu
Resources ArrayCost(uint64_t cells, uint32_t bits, Resource alu, const Target& target);

/// @return the bytes of the fields in @p touches that go through the key crossbar
uint64_t MatchedBytes(const Touches& touches);

/// Adds @p more to @p total.
void AddResources(Resources& total, const Resources& more);

/// @return the first resource of which @p need is more than a stage has, or RESOURCE_COUNT
Resource FindShortage(const Resources& need, const Target& target);

/// Gives each unit a stage, and fills Fit::stages.
void PlaceUnits(std::vector<Unit>& units, Fit& fit);

/// Works out the dependency and the cycles of each stage, and the latencies.
void ComputeLatency(const Program& program, const std::vector<Unit>& units, Fit& fit);

/// Refuses more fields than the header vector holds.
void CheckPhv(const Program& program, const std::vector<Unit>& units, Fit& fit);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_FIT_PASSES_H
