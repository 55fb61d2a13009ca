// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-fit-passes.h"
#include "pisa-lowering.h"

#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

/// What Tofino puts before a packet in egress: its own metadata.
constexpr uint64_t EGRESS_METADATA_BYTES = 28;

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

/// @return the bytes on the longest path through the parser that visits no state twice
uint64_t
ParseDepth(const Program& program)
{
    // A depth-first walk with a stack of its own, since a parser may be a long chain.
    std::vector<uint64_t> depth(program.parser.size());
    std::vector<bool> seen(program.parser.size());
    std::vector<std::pair<Id, size_t>> path = {{0, 0}};
    seen[0] = true;
    while (!path.empty())
    {
        const Id id = path.back().first;
        const ParserState& state = program.parser[id];
        if (const size_t way = path.back().second++; way < state.transitions.size())
        {
            const Id next = state.transitions[way].next;
            if (next < seen.size() && !seen[next])
            {
                seen[next] = true;
                path.emplace_back(next, 0);
            }
            continue;
        }
        uint64_t rest = 0;
        for (const Transition& transition : state.transitions)
        {
            rest = std::max(rest, transition.next < depth.size() ? depth[transition.next] : 0);
        }
        depth[id] = rest + StateBytes(program, state, true);
        path.pop_back();
    }
    return depth[0];
}

uint64_t
EgressDepth(const Program& program)
{
    if (program.egress.empty())
    {
        return 0;
    }
    const EgressInput input = FindEgressInput(program);
    uint64_t bytes = EGRESS_METADATA_BYTES + DivideUp(input.headers.size(), 8);
    for (const Id field : input.fields)
    {
        bytes += DivideUp(program.fields[field].type.width, 8);
    }
    for (const Id header : input.headers)
    {
        bytes += HeaderWidth(program, header) / 8;
    }
    return bytes;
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
CheckParser(const Program& program, Fit& fit)
{
    for (const ParserState& state : program.parser)
    {
        ForEachStatement(state.body, [&](const Statement& statement) {
            CheckMemories(program, statement, fit);
        });
    }
    if (!fit.target.parser)
    {
        return;
    }
    const ParserLimits& limits = *fit.target.parser;
    uint64_t transitions = 0;
    for (const ParserState& state : program.parser)
    {
        const uint64_t steps = DivideUp(StateBytes(program, state, false), limits.windowBytes);
        transitions += state.transitions.size() + std::max<uint64_t>(steps, 1) - 1;
        uint64_t keyBits = 0;
        for (const Expr& key : state.keys)
        {
            keyBits += key.type.width;
        }
        if (keyBits > limits.keyBits)
        {
            Refuse(fit,
                   "parser.key_bits",
                   state.source,
                   Concat("parser state ",
                          state.name,
                          " selects on ",
                          keyBits,
                          " bits; ",
                          fit.target.name,
                          " selects on ",
                          limits.keyBits));
        }
    }
    Spend(fit, "parser.transitions", transitions, limits.transitions, "parser transitions");
    Spend(fit,
          "parser.ingress_bytes",
          ParseDepth(program),
          limits.ingressBytes,
          "bytes parsed in ingress");
    Spend(fit,
          "parser.egress_bytes",
          EgressDepth(program),
          limits.egressBytes,
          "bytes parsed in egress, up to the last header that egress uses");
    if (!program.verifiedChecksums.empty())
    {
        Spend(fit,
              "parser.checksums",
              program.verifiedChecksums.size(),
              limits.checksums,
              "checksums verified");
    }
    if (!program.updatedChecksums.empty())
    {
        Spend(fit,
              "parser.updates",
              program.updatedChecksums.size(),
              limits.updates,
              "checksums updated");
    }
}

} // namespace ns3::innet::pisa
