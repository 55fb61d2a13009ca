// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_FIT_H
#define INNET_PISA_FIT_H

/**
 * @file
 * Whether a switch program fits a target, in which stages, and how long they take.
 *
 * @code
 * const Fit fit = FitProgram(program, LoadTarget("tofino"));
 * RequireFit(fit);
 * std::cout << fit.stages.size() << " stages, " << fit.ingressLatency << " ps\n";
 * @endcode
 */

#include "pisa-target.h"

#include "ns3/pisa-program.h"

namespace ns3::innet
{
class Document;
} // namespace ns3::innet

namespace ns3::innet::pisa
{

/// One reason why a program does not fit.
struct Violation
{
    std::string limit;     ///< the profile's key: "chip.stages", "stateful_alu.inputs"
    std::string message;   ///< names the register, table or expression at fault
    SourceLocation source; ///< where that was written
};

/// What a stage waits for from the stages before it.
enum class Dependency : uint8_t
{
    CONCURRENT, ///< nothing
    ACTION,     ///< the operands of its actions
    MATCH       ///< its keys, conditions or register inputs
};

/// What was placed in one stage of ingress or of egress.
struct StageSide
{
    std::vector<std::string> contents;              ///< "table routes", "register count", ...
    Dependency dependency = Dependency::CONCURRENT; ///< on earlier stages
    uint32_t cycles = 0;                            ///< what it adds to the latency
};

/// One stage of a placement.
struct StageUse
{
    Resources used{};  ///< by both sides
    StageSide ingress; ///< its ingress side
    StageSide egress;  ///< its egress side
};

/// How much of something that the whole pipe shares is taken.
struct Budget
{
    std::string limit;  ///< the profile's key: "phv.bits"
    uint64_t used = 0;  ///< by the program
    uint64_t total = 0; ///< in the target
};

/// A program's placement on a target. One that does not fit is placed as far as it can be.
struct Fit
{
    std::string program;               ///< its name
    Target target;                     ///< what it was placed on
    std::vector<Violation> violations; ///< none if it fits
    std::vector<std::string> notices;  ///< what fits but deserves a look
    std::vector<StageUse> stages;      ///< those used, which may be more than the target has
    std::vector<Budget> budgets;       ///< header vector and parser
    uint32_t ingressCycles = 0;        ///< through all of the target's stages, used or not
    uint32_t egressCycles = 0;         ///< likewise
    Picoseconds ingressLatency = 0;    ///< from the port to the queue, with the fixed times
    Picoseconds egressLatency = 0;     ///< likewise, from the queue to the port
};

/// Checks a valid @p program against every limit of @p target, and places it in stages.
Fit FitProgram(const Program& program, const Target& target);

/// Throws FitError, with the first few violations, unless there are none.
void RequireFit(const Fit& fit);

/// @return "file:line: message [limit]"
std::string ToString(const Violation& violation);

/// @return the verdict and the use of each stage, for a terminal
std::string FormatFit(const Fit& fit);

/// @return the same as data, with "format": 1
Document DescribeFit(const Fit& fit);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_FIT_H
