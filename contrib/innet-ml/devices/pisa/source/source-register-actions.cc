// SPDX-License-Identifier: GPL-2.0-only

#include "source-tofino.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-expressions.h"

#include <algorithm>
#include <utility>

namespace ns3::innet::pisa::source
{
namespace
{

/**
 * A stateful ALU has no variables. So a body that has some is executed on symbols, which gives each
 * result in terms of the cell as it was, and is then written anew.
 */
class RegisterActionMaker
{
  public:
    using Values = std::map<Id, Expr>; ///< By field.

    RegisterActionMaker(Lowerer& lowerer, Id firstLocal, RegisterAction& action)
        : m_lowerer(lowerer),
          m_firstLocal(firstLocal),
          m_action(action)
    {
    }

    /// Says which variables are the halves of the cell, and what they hold at the start.
    void SetCells(Values cells)
    {
        m_cells = std::move(cells);
    }

    /// @return @p expr with @p values for the action's variables; one that has none is zero
    Expr Substitute(Expr expr, const Values& values)
    {
        if (expr.op == Op::FIELD && expr.id >= m_firstLocal)
        {
            const auto found = values.find(expr.id);
            expr = found == values.end() ? Constant(0, expr.type) : found->second;
            return Bounded(std::move(expr));
        }
        const Id operand =
            expr.op == Op::MATH && expr.args[0].op == Op::FIELD ? expr.args[0].id : NONE;
        for (Expr& arg : expr.args)
        {
            arg = Substitute(std::move(arg), values);
        }
        // A math unit reads the cell as it was, also if the action has counted it up since.
        if (const auto half = m_cells.find(operand);
            half != m_cells.end() && Mentions(expr.args[0], half->second))
        {
            expr.args[0] = half->second;
        }
        return Simplify(std::move(expr));
    }

    /// Renames the variables of a body that has only the cell and the outputs.
    void Rename(Block& block, const Values& places)
    {
        for (Statement& s : block)
        {
            for (std::vector<Expr>* list : {&s.targets, &s.args})
            {
                for (Expr& expr : *list)
                {
                    expr = Substitute(std::move(expr), places);
                }
            }
            Rename(s.body, places);
            Rename(s.otherwise, places);
        }
    }

    void Execute(const Block& block, Values& values)
    {
        for (const Statement& s : block)
        {
            Expr value = Bounded(Substitute(s.args[0], values));
            if (s.kind == StatementKind::ASSIGN)
            {
                Assign(s.targets[0], std::move(value), values);
                continue;
            }
            Values other;
            for (const auto& [id, each] : values)
            {
                other[id] = Bounded(each);
            }
            Execute(s.body, values);
            Execute(s.otherwise, other);
            Merge(value, values, other);
        }
    }

    /// Assigns @p values to @p targets all at once, under `if`s where they choose.
    void Write(const std::vector<Expr>& targets, const std::vector<Expr>& values)
    {
        const auto choice = std::find_if(values.begin(), values.end(), [](const Expr& each) {
            return each.op == Op::SELECT;
        });
        if (choice == values.end())
        {
            return WriteAtOnce(targets, values);
        }
        const Expr& condition = choice->args[0];
        Statement& test = m_lowerer.Emit(StatementKind::IF, 0, {condition});
        for (const size_t side : {1, 2})
        {
            const Lowerer::Nested nested(m_lowerer,
                                         m_lowerer.GetContext().at,
                                         side == 1 ? &test.body : &test.otherwise);
            std::vector<Expr> chosen;
            chosen.reserve(values.size());
            for (const Expr& value : values)
            {
                chosen.push_back(Bounded(
                    value.op == Op::SELECT && SameExpr(value.args[0], condition) ? value.args[side]
                                                                                 : value));
            }
            Write(targets, chosen);
        }
    }

  private:
    static constexpr size_t MAX_NODES = 500;

    static bool Mentions(const Expr& expr, const Expr& part)
    {
        bool found = false;
        ForEachExpr(expr, [&](const Expr& each) { found = found || SameExpr(each, part); });
        return found;
    }

    Expr Bounded(Expr expr)
    {
        const size_t nodes = CountNodes(expr);
        m_lowerer.Spend(nodes);
        if (nodes > MAX_NODES)
        {
            m_lowerer.Refuse(
                m_lowerer.GetContext().at,
                Concat("a register action with a result of more than ", MAX_NODES, " operations"));
        }
        return expr;
    }

    void Assign(const Expr& target, Expr value, Values& values)
    {
        const Expr& whole = target.op == Op::SLICE ? target.args[0] : target;
        if (target.op == Op::SLICE)
        {
            const Expr old = Substitute(whole, values);
            const uint32_t end = target.index + target.type.width;
            value = Resize(CombineAll(Op::CONCAT,
                                      {TakeBits(old, end, old.type.width - end),
                                       value,
                                       TakeBits(old, 0, target.index)}),
                           whole.type);
        }
        values[whole.id] = Bounded(std::move(value));
    }

    void Merge(const Expr& condition, Values& values, Values& other)
    {
        for (const auto& [id, value] : other)
        {
            values.emplace(id, Constant(0, value.type));
        }
        for (auto& [id, value] : values)
        {
            const Expr& second = other.emplace(id, Constant(0, value.type)).first->second;
            value = SameExpr(value, second) ? value : Bounded(Choose(condition, value, second));
        }
    }

    void WriteAtOnce(const std::vector<Expr>& targets, std::vector<Expr> values)
    {
        const auto needs = [&](size_t reader, size_t written) {
            return Mentions(values[reader], targets[written]) &&
                   !SameExpr(targets[written], values[written]) &&
                   !SameExpr(targets[reader], values[reader]);
        };
        const bool highFirst = targets.size() == 2 && needs(1, 0);
        if (highFirst && needs(0, 1)) // Each half needs the other's old value.
        {
            const Expr spare{Op::OUTPUT,
                             values[0].type,
                             static_cast<Id>(m_action.outputs.size()),
                             0,
                             {},
                             {}};
            m_action.outputs.push_back(spare.type);
            m_lowerer.EmitAssign(spare, std::exchange(values[0], spare));
        }
        for (size_t i = 0; i < targets.size(); ++i)
        {
            const size_t next = highFirst ? 1 - i : i;
            const bool isIdle = targets[next].op == Op::OUTPUT
                                    ? SameExpr(values[next], Constant(0, values[next].type))
                                    : SameExpr(targets[next], values[next]);
            isIdle ? void() : m_lowerer.EmitAssign(targets[next], values[next]);
        }
    }

    Lowerer& m_lowerer;
    Id m_firstLocal;
    RegisterAction& m_action;
    Values m_cells;
};

/// @return whether @p body has no variables but @p places, assigns those whole, and gives none to
///         a math unit afterwards
bool
CheckRegisterActionBody(Lowerer& lowerer,
                        const Block& body,
                        Id firstLocal,
                        const RegisterActionMaker::Values& places)
{
    bool isPlain = true;
    std::set<Id> assigned;
    const auto isKnown = [&](const Expr& expr) {
        isPlain = isPlain && !(expr.op == Op::MATH && expr.args[0].op == Op::FIELD &&
                               assigned.count(expr.args[0].id) != 0);
        isPlain =
            isPlain && (expr.op != Op::FIELD || expr.id < firstLocal || places.count(expr.id) != 0);
    };
    ForEachStatement(body, [&](const Statement& s) {
        const bool assigns = s.kind == StatementKind::ASSIGN;
        if (assigns ? (s.targets[0].op == Op::SLICE ? s.targets[0].args[0] : s.targets[0]).id <
                          firstLocal
                    : s.kind != StatementKind::IF)
        {
            lowerer.Fail(
                lowerer.GetContext().at,
                Concat("a register action can change only its value and its results, unlike ",
                       ToString(s.source)));
        }
        isPlain = isPlain && (!assigns ||
                              (s.targets[0].op == Op::FIELD && places.count(s.targets[0].id) != 0));
        ForEachExpr(s.args[0], isKnown);
        assigned.insert(assigns ? s.targets[0].id : NONE);
    });
    return isPlain;
}

} // namespace

RegisterAction
MakeRegisterAction(Lowerer& lowerer,
                   Block body,
                   const Register& reg,
                   Id firstLocal,
                   const std::vector<Expr>& halves,
                   const std::vector<Expr>& outputs)
{
    const Position at = lowerer.GetContext().at;
    if (halves.size() != (reg.paired ? 2U : 1U) || halves[0].type.width != reg.type.width ||
        halves.back().type.width != reg.type.width)
    {
        lowerer.Fail(at,
                     Concat("a register action's value must be laid out as a cell of ",
                            Quote(reg.name),
                            ", which is ",
                            reg.paired ? "a pair of " : "a ",
                            ToString(reg.type)));
    }
    RegisterAction action{"", NONE, {}, {}, lowerer.Locate(at)};
    RegisterActionMaker maker(lowerer, firstLocal, action);
    RegisterActionMaker::Values values;
    std::vector<Expr> cells;
    bool hasOneSign = true;
    for (const Expr& half : halves)
    {
        cells.push_back({Op::CELL, reg.type, static_cast<Id>(cells.size()), 0, {}, {}});
        values[half.id] = Resize(cells.back(), half.type);
        hasOneSign = hasOneSign && SameType(half.type, reg.type);
    }
    maker.SetCells(values);
    RegisterActionMaker::Values places = values;
    for (const Expr& output : outputs)
    {
        places[output.id] =
            {Op::OUTPUT, output.type, static_cast<Id>(action.outputs.size()), 0, {}, {}};
        action.outputs.push_back(output.type);
    }
    if (CheckRegisterActionBody(lowerer, body, firstLocal, places) && hasOneSign)
    {
        maker.Rename(body, places);
        action.body = std::move(body);
        return action;
    }
    maker.Execute(body, values);
    const Lowerer::Nested nested(lowerer, at, &action.body);
    for (const Expr& output : outputs)
    {
        maker.Write({places[output.id]}, {maker.Substitute(output, values)});
    }
    std::vector<Expr> results;
    results.reserve(halves.size());
    for (const Expr& half : halves)
    {
        results.push_back(Resize(values[half.id], reg.type));
    }
    maker.Write(cells, results);
    return action;
}

} // namespace ns3::innet::pisa::source
