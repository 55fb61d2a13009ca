// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_FIT_PASSES_H
#define INNET_PISA_FIT_PASSES_H

/**
 * @file
 * The steps of FitProgram. Each looks at a program without lanes and adds to a Fit.
 */

#include "pisa-fit.h"
#include "pisa-rewrite.h"
#include "pisa-units.h"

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

/// Refuses the headers and casts of TNA source that the compiler cannot take.
void CheckTypes(const Program& program, Fit& fit);

/// Refuses *, /, % and shifts that the target lacks.
void CheckArithmetic(const Program& program, Fit& fit);

/// Refuses actions, keys and conditions that one stage cannot compute.
void CheckOperations(const Program& program, Fit& fit);

/// Refuses a Hash that is given different lists of fields. An export declares one for each list.
void CheckHashLists(const Program& program, Fit& fit);

/// Refuses registers and register actions that a stateful ALU cannot hold or compute.
void CheckRegisters(const Program& program, Fit& fit);

/// Refuses tables whose keys, actions or memories do not go together.
void CheckTables(const Program& program, const std::vector<Unit>& units, Fit& fit);

/// Refuses operations that the layout of a header puts out of the reach of its ALUs.
void CheckContainerAlus(const Program& program, const Side& side, Fit& fit);

/// Refuses a parser that uses a stage's memory.
void CheckParserMemories(const Program& program, Fit& fit);

/// Refuses parsers that are too large, with CheckParserFields.
void CheckParser(const Program& program, const Sides& sides, Fit& fit);

/// Refuses selects on too many bytes and arithmetic in the parser of @p side.
void CheckParserFields(const Program& program, const Side& side, Fit& fit);

/// Refuses digests, mirrors, resubmissions and checksums that a deparser cannot make.
void CheckDeparser(const Program& program, Fit& fit);

/// How a condition is tested.
struct GatewayPlan
{
    uint32_t gateways = 1;       ///< one after the other
    const char* limit = nullptr; ///< the profile's key that it breaks, if any
    std::string problem{};       ///< how; completes "the condition"
};

/// @return what it takes to test @p condition
GatewayPlan PlanGateway(const Program& program, const Expr& condition, const GatewayLimits& limits);

/// Gives each unit its stages, and fills Fit::stages.
void PlaceUnits(std::vector<Unit>& units, Fit& fit);

/// Works out the dependency and the cycles of each stage, and the latencies.
void ComputeLatency(const Program& program, const std::vector<Unit>& units, Fit& fit);

/// Refuses a program whose costliest path draws too much power.
void CheckPower(const std::vector<Unit>& units, Fit& fit);

/// Refuses fields that the containers of the header vector cannot hold.
void CheckPhv(const Program& program, const Sides& sides, const std::vector<Unit>& units, Fit& fit);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_FIT_PASSES_H
