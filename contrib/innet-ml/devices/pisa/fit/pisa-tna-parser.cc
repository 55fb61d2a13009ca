// SPDX-License-Identifier: GPL-2.0-only

// In v1model a parser that fails hands its packet to ingress. Tofino drops it, and has no `verify`.

#include "pisa-tna-passes.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

/// A condition as a select: it has the value `holds` just where the key matches one of `ways`.
struct KeyedCondition
{
    Expr key;
    std::vector<Transition> ways;
    bool holds = true;
};

/// @return the prefixes that together match 0 to @p end - 1 in @p width bits
std::vector<Transition>
CoverBelow(uint64_t end, uint32_t width)
{
    std::vector<Transition> ways;
    for (uint32_t bit = width + 1; bit-- > 0;)
    {
        if ((end >> bit & 1) != 0)
        {
            ways.push_back({{end & ~LowMask(bit + 1)}, {LowMask(width) & ~LowMask(bit)}});
        }
    }
    return ways;
}

std::optional<KeyedCondition>
ToSelect(const Expr& condition)
{
    if (condition.op == Op::LOGICAL_NOT)
    {
        std::optional<KeyedCondition> opposite = ToSelect(condition.args[0]);
        return opposite ? KeyedCondition{opposite->key, opposite->ways, !opposite->holds}
                        : opposite;
    }
    if (condition.op == Op::FIELD)
    {
        return KeyedCondition{condition, {MakeWay(1, 1, ACCEPT)}};
    }
    if (!IsComparison(condition.op) || condition.args[1].op != Op::CONSTANT)
    {
        return {};
    }
    const Expr& left = condition.args[0];
    const bool widened = left.op == Op::CAST && left.args[0].type.width < left.type.width;
    const Expr& key = widened ? left.args[0] : left;
    const Value& bound = condition.args[1].value;
    if (left.type.isSigned || key.type.isSigned || key.type.width > 32 || !IsWiring(key) ||
        key.op == Op::IS_VALID || bound.BitLength() > key.type.width)
    {
        return {};
    }
    const Op op = condition.op;
    if (op == Op::EQUAL || op == Op::NOT_EQUAL)
    {
        return KeyedCondition{key,
                              {MakeWay(bound.Word(), key.type.width, ACCEPT)},
                              op == Op::EQUAL};
    }
    const bool inclusive = op == Op::LESS_EQUAL || op == Op::GREATER;
    return KeyedCondition{key,
                          CoverBelow(bound.Word() + (inclusive ? 1 : 0), key.type.width),
                          op == Op::LESS || op == Op::LESS_EQUAL};
}

void
SplitConjunction(const Statement& statement, Block& out)
{
    if (statement.kind != StatementKind::VERIFY || statement.args[0].op != Op::LOGICAL_AND)
    {
        return out.push_back(statement);
    }
    for (const Expr& part : statement.args[0].args)
    {
        Statement half = statement;
        half.args[0] = part;
        SplitConjunction(half, out);
    }
}

class ParserErrorSpeller
{
  public:
    explicit ParserErrorSpeller(TnaMapping& mapping)
        : m_mapping(mapping),
          m_states(mapping.program.parser),
          m_isRead(Reads(TouchesOfWhole(mapping.program), PARSER_ERROR))
    {
    }

    void Run()
    {
        const Expr noMatch = MakeConstant(2, 32);
        for (Id id = 0; id < m_states.size(); ++id)
        {
            const auto isDefault = [](const Transition& way) {
                return way.values.empty() && way.valueSet == NONE;
            };
            if (std::none_of(m_states[id].transitions.begin(),
                             m_states[id].transitions.end(),
                             isDefault))
            {
                const Id failure = Fail(noMatch);
                m_states[id].transitions.push_back({{}, {}, failure});
            }
            ExpandStatements(m_states[id].body, SplitConjunction);
            SplitAtVerify(id);
            ExpandStatements(m_states[id].body, [&](Statement& statement, Block& out) {
                if (statement.kind == StatementKind::VERIFY)
                {
                    return m_mapping.Lack("verify in a branch", statement.source);
                }
                out.push_back(std::move(statement));
            });
        }
    }

  private:
    /// @return the state in which parsing ends with @p error
    Id Fail(const Expr& error)
    {
        if (!m_isRead)
        {
            return ACCEPT;
        }
        const Statement set = MakeAssign(FieldExpr(m_mapping.program, PARSER_ERROR), error, {});
        m_states.push_back(MakeStep(UnusedName(m_states, "fail"), {set}, ACCEPT));
        return m_states.size() - 1;
    }

    /// What follows the first `verify` of a state goes to a new last state, which is split in turn.
    void SplitAtVerify(Id id)
    {
        ParserState rest = m_states[id];
        const auto at = std::find_if(rest.body.begin(), rest.body.end(), [](const Statement& s) {
            return s.kind == StatementKind::VERIFY;
        });
        if (at == rest.body.end())
        {
            return;
        }
        const Statement& verify = *at;
        const Expr& condition = verify.args[0];
        const Id failure = Fail(verify.args[1]);
        const Id success = m_states.size();
        ParserState head = MakeStep(rest.name, Block(rest.body.begin(), at), success);
        head.source = verify.source;
        if (const std::optional<KeyedCondition> select = ToSelect(condition))
        {
            head.keys = {select->key};
            head.transitions = select->ways;
            for (Transition& way : head.transitions)
            {
                way.next = select->holds ? success : failure;
            }
            head.transitions.push_back({{}, {}, select->holds ? failure : success});
        }
        else if (condition.op == Op::CONSTANT)
        {
            head.transitions[0].next = condition.value == Value(0) ? failure : success;
        }
        else
        {
            m_mapping.Lack("verify, but of a field against a constant", verify.source);
        }
        rest.body.erase(rest.body.begin(), at + 1);
        rest.name = UnusedName(m_states, rest.name + "_verified");
        m_states[id] = std::move(head);
        m_states.push_back(std::move(rest));
    }

    TnaMapping& m_mapping;              ///< takes the gaps
    std::vector<ParserState>& m_states; ///< its parser
    bool m_isRead;                      ///< whether the program reads parser_error
};

} // namespace

ParserState
MakeStep(const std::string& name, Block body, Id next)
{
    return {name, std::move(body), {}, {{{}, {}, next}}, {}};
}

Transition
MakeWay(uint64_t value, uint32_t width, Id next)
{
    return {{value}, {LowMask(width)}, next};
}

Id
AppendStates(std::vector<ParserState>& states, std::vector<ParserState> more)
{
    const Id first = states.size();
    for (ParserState& state : more)
    {
        for (Transition& way : state.transitions)
        {
            way.next += way.next == ACCEPT || way.next == REJECT ? 0 : first;
        }
        state.name = UnusedName(states, state.name);
        states.push_back(std::move(state));
    }
    return first;
}

void
SpellOutParserErrors(TnaMapping& mapping)
{
    if (mapping.program.parser.empty())
    {
        mapping.program.parser = {MakeStep("start", {}, ACCEPT)};
    }
    ParserErrorSpeller(mapping).Run();
}

} // namespace ns3::innet::pisa
