// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-fit-passes.h"

#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

/// @return the most bytes that one visit of @p state consumes; a stack counts as filled at once
uint64_t
StateBytes(const Program& program, const ParserState& state, bool wholeStacks)
{
    uint64_t bits = 0;
    ForEachStatement(state.body, [&](const Statement& statement) {
        if (statement.kind == StatementKind::EXTRACT)
        {
            bits += HeaderWidth(program, statement.id);
        }
        else if (statement.kind == StatementKind::EXTRACT_NEXT)
        {
            const HeaderStack& stack = program.stacks[statement.id];
            const Id first = stack.elements[0];
            const Id header =
                stack.ofUnions ? program.unions[first].members[statement.index] : first;
            bits += HeaderWidth(program, header) * (wholeStacks ? stack.elements.size() : 1);
        }
        else if (statement.kind == StatementKind::ADVANCE)
        {
            bits += static_cast<uint32_t>(statement.args[0].value.Word());
        }
    });
    return bits / 8;
}

/// @return the bytes on the longest path through the parser of @p side that visits no state twice
uint64_t
ParseDepth(const Program& program, const Side& side)
{
    std::vector<uint64_t> depth(program.parser.size());
    for (auto id = side.states.rbegin(); id != side.states.rend(); ++id)
    {
        uint64_t rest = 0;
        for (const Transition& transition : program.parser[*id].transitions)
        {
            rest = std::max(rest, transition.next < depth.size() ? depth[transition.next] : 0);
        }
        depth[*id] = rest + StateBytes(program, program.parser[*id], true);
    }
    return side.states.empty() ? 0 : depth[side.states[0]];
}

/// @return the rows of the parser's TCAM that @p state takes
uint64_t
CountRows(const Program& program, const ParserState& state, const ParserLimits& limits)
{
    const uint64_t bytes = StateBytes(program, state, false);
    uint64_t rows = std::max<uint64_t>(DivideUp(bytes, limits.windowBytes), 1) - 1;
    for (const Transition& transition : state.transitions)
    {
        uint64_t members = 1;
        for (const Annotation& note : program.annotations)
        {
            if (transition.valueSet != NONE && note.name == "value_set_size" &&
                note.args.size() == 2 &&
                note.args[0] == program.valueSets[transition.valueSet].name)
            {
                members = static_cast<uint32_t>(Value::Parse(note.args[1]).value_or(1).Word());
            }
        }
        rows += members;
    }
    // A loop that fills a stack is unrolled.
    return rows * (bytes == 0 ? 1 : StateBytes(program, state, true) / bytes);
}

/// A chip's memories lie in its stages, and the rules on accesses follow only the controls.
void
CheckMemories(const Program& program, const Statement& statement, Fit& fit)
{
    const Target& target = fit.target;
    const std::string memory = DescribeMemory(program, statement);
    const char* limit = nullptr;
    if (target.parser || target.stateful)
    {
        limit = target.parser ? "parser" : "stateful_alu";
    }
    else if (RegisterOf(program, statement) != NONE &&
             (target.rules.oneAccess || target.rules.aggregations != UNLIMITED))
    {
        limit = target.rules.oneAccess ? "rules.one_access" : "rules.aggregations";
    }
    if (limit != nullptr && !memory.empty())
    {
        Refuse(fit,
               limit,
               statement.source,
               Concat("the parser uses ",
                      memory,
                      "; on ",
                      target.name,
                      " only ingress and egress can"));
    }
}

} // namespace

void
CheckParserMemories(const Program& program, Fit& fit)
{
    for (const ParserState& state : program.parser)
    {
        ForEachStatement(state.body, [&](const Statement& statement) {
            CheckMemories(program, statement, fit);
        });
    }
}

void
CheckParser(const Program& program, const Sides& sides, Fit& fit)
{
    if (!fit.target.parser)
    {
        return;
    }
    const ParserLimits& limits = *fit.target.parser;
    uint64_t most = 0;
    for (const Side& side : sides)
    {
        uint64_t rows = 0;
        for (const Id state : side.states)
        {
            rows += CountRows(program, program.parser[state], limits);
        }
        CheckParserFields(program, side, fit);
        most = std::max(most, rows);
    }
    Spend(fit, "parser.transitions", most, limits.transitions, "parser transitions");
    Spend(fit,
          "parser.ingress_bytes",
          ParseDepth(program, sides[0]),
          limits.ingressBytes,
          "bytes parsed in ingress");
    Spend(fit,
          "parser.egress_bytes",
          ParseDepth(program, sides[1]),
          limits.egressBytes,
          "bytes parsed in egress");
}

} // namespace ns3::innet::pisa
