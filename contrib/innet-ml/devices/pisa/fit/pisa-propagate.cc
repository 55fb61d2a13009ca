// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-midend.h"
#include "pisa-symbols.h"

#include <algorithm>
#include <memory>
#include <utility>

namespace ns3::innet::pisa
{
namespace
{

/// Far more than a stage computes. Without a bound, a chain of sums would double a tree each time.
constexpr size_t MOST_PROPAGATED_NODES = 64;

/// @return the result of @p expr, whose operands are unsigned constants of at most 64 bits
std::optional<uint64_t>
Compute(const Expr& expr)
{
    const uint64_t a = expr.args.front().value.Word();
    const uint64_t b = expr.args.back().value.Word();
    switch (expr.op)
    {
    case Op::ADD:
        return a + b;
    case Op::SUBTRACT:
        return a - b;
    case Op::MULTIPLY:
        return a * b;
    case Op::BIT_AND:
        return a & b;
    case Op::BIT_OR:
        return a | b;
    case Op::BIT_XOR:
        return a ^ b;
    case Op::BIT_NOT:
    case Op::LOGICAL_NOT:
        return ~a;
    case Op::SHIFT_LEFT:
        return b < 64 ? a << b : 0;
    case Op::SHIFT_RIGHT:
        return b < 64 ? a >> b : 0;
    case Op::SLICE:
        return a >> expr.index;
    case Op::EQUAL:
    case Op::NOT_EQUAL:
        return (a == b) == (expr.op == Op::EQUAL);
    case Op::LESS:
    case Op::GREATER_EQUAL:
        return (a < b) == (expr.op == Op::LESS);
    case Op::GREATER:
    case Op::LESS_EQUAL:
        return (a > b) == (expr.op == Op::GREATER);
    default:
        return std::nullopt;
    }
}

/// @return whether @p expr adds or subtracts a constant
bool
IsOffset(const Expr& expr)
{
    return (expr.op == Op::ADD || expr.op == Op::SUBTRACT) && expr.args[1].op == Op::CONSTANT;
}

/// @return whether @p expr is the low bits of a sum or difference that no container holds
bool
CutsWideSum(const Expr& expr)
{
    const Expr& sum = expr.args[0];
    const auto isPlain = [](const Expr& operand) {
        return operand.op == Op::FIELD || operand.op == Op::CONSTANT;
    };
    return (expr.op == Op::CAST || (expr.op == Op::SLICE && expr.index == 0)) &&
           (sum.op == Op::ADD || sum.op == Op::SUBTRACT) && !expr.type.isSigned &&
           expr.type.width <= 32 && sum.type.width > 32 &&
           std::all_of(sum.args.begin(), sum.args.end(), isPlain);
}

/// Simplifies @p expr, whose operands are simple already.
void
Fold(Expr& expr)
{
    const auto known = [](const Expr& arg) {
        return arg.op == Op::CONSTANT && !arg.type.isSigned && arg.type.width <= 64;
    };
    if (expr.args.empty())
    {
        return;
    }
    if (expr.op == Op::LOGICAL_AND || expr.op == Op::LOGICAL_OR)
    {
        if (const size_t i = known(expr.args[0]) ? 0 : 1; known(expr.args[i]))
        {
            const bool decides = (expr.args[i].value == Value(0)) == (expr.op == Op::LOGICAL_AND);
            BecomeOperand(expr, decides ? i : 1 - i);
        }
    }
    else if (expr.op == Op::SELECT && known(expr.args[0]))
    {
        BecomeOperand(expr, expr.args[0].value == Value(0) ? 2 : 1);
    }
    else if (expr.op == Op::SLICE && expr.args[0].op == Op::SLICE)
    {
        expr.index += expr.args[0].index;
        BecomeOperand(expr.args[0], 0);
    }
    else if (const auto result = std::all_of(expr.args.begin(), expr.args.end(), known)
                                     ? Compute(expr)
                                     : std::nullopt)
    {
        expr = MakeConstant(*result & LowMask(expr.type.width), expr.type);
    }
    else if (CutsWideSum(expr))
    {
        const uint32_t width = expr.type.width;
        BecomeOperand(expr, 0);
        expr.type = width;
        for (Expr& operand : expr.args)
        {
            operand = MakeExpr(Op::SLICE, width, {std::move(operand)});
            Fold(operand);
        }
    }
    else if (IsOffset(expr) && IsOffset(expr.args[0]) && expr.type.width <= 64)
    {
        const auto signedOffset = [](const Expr& sum) {
            return sum.op == Op::ADD ? sum.args[1].value.Word() : -sum.args[1].value.Word();
        };
        const uint64_t offset = signedOffset(expr) + signedOffset(expr.args[0]);
        BecomeOperand(expr, 0);
        expr.op = Op::ADD;
        expr.args[1].value = offset & LowMask(expr.type.width);
        SimplifyNode(expr);
    }
    else
    {
        SimplifyNode(expr);
    }
}

/// Follows one control or action; p4c, midend/local_copyprop.cpp.
class Propagator
{
  public:
    Propagator(Program& program, const std::vector<uint32_t>& applies)
        : m_program(program),
          m_applies(applies)
    {
    }

    void Run(Block& block)
    {
        Block out;
        for (Statement& statement : block)
        {
            Step(statement, out);
        }
        block = std::move(out);
    }

  private:
    /// The last write of a field or of a header's validity.
    struct Write
    {
        uint32_t time = 0;                 ///< counted in writes
        std::shared_ptr<const Expr> value; ///< null if it cannot stand for the field
    };

    Id PlaceOf(const Touch& touch) const
    {
        return touch.field == NONE ? NONE - 1 - touch.header : touch.field;
    }

    /// @return what @p field holds, unless that or its operands have changed since
    const Expr* Recall(Id field) const
    {
        const auto write = m_writes.find(field);
        if (write == m_writes.end() || !write->second.value)
        {
            return nullptr;
        }
        Touches operands;
        AddTouches(m_program, *write->second.value, Touch::OPERAND, operands);
        const bool stale = std::any_of(operands.begin(), operands.end(), [&](const Touch& read) {
            const auto other = m_writes.find(PlaceOf(read));
            return other != m_writes.end() && other->second.time >= write->second.time;
        });
        return stale ? nullptr : write->second.value.get();
    }

    void Substitute(Expr& root) const
    {
        RewriteExpr(root, [this](Expr& expr) {
            if (const Expr* value = expr.op == Op::FIELD ? Recall(expr.id) : nullptr)
            {
                expr = *value;
            }
            Fold(expr);
        });
    }

    void Forget(const Touches& touches)
    {
        ++m_clock;
        for (const Touch& touch : touches)
        {
            if (touch.Writes())
            {
                m_writes[PlaceOf(touch)] = {m_clock, nullptr};
            }
        }
    }

    static bool Travels(const Expr& value)
    {
        // To p4c, min and max are externs, which might have effects.
        return !Contains(value, Op::MINIMUM) && !Contains(value, Op::MAXIMUM) &&
               !Contains(value, Op::HASH) && !Contains(value, Op::RANDOM) &&
               CountNodes(value) <= MOST_PROPAGATED_NODES;
    }

    void PrepareKeys(const Statement& apply, Block& out)
    {
        for (size_t i = 0; i < m_program.tables[apply.id].keys.size(); ++i)
        {
            Expr& key = m_program.tables[apply.id].keys[i].value;
            const Expr& inner = Unwrap(key);
            const bool masked = inner.op == Op::BIT_AND && IsWiring(inner.args[0]) &&
                                inner.args[1].op == Op::CONSTANT;
            if (!IsWiring(key) && !masked)
            {
                Statement copy =
                    MakeAssign(AddTemporary(m_program, "key", key.type), key, apply.source);
                key = copy.targets[0];
                Step(copy, out);
            }
            RewriteExpr(key, [&](Expr& expr) {
                const Expr* value = expr.op == Op::FIELD ? Recall(expr.id) : nullptr;
                if (value != nullptr && m_applies[apply.id] == 1 &&
                    (value->op == Op::SLICE ? value->args[0] : *value).op == Op::FIELD)
                {
                    expr = *value;
                }
                Fold(expr);
            });
        }
    }

    void RunBranches(Statement& statement)
    {
        std::vector<Block*> branches = {&statement.body, &statement.otherwise};
        for (Case& branch : statement.cases)
        {
            branches.push_back(&branch.body);
        }
        Touches written;
        for (Block* branch : branches)
        {
            if (!branch->empty())
            {
                const std::map<Id, Write> before = m_writes;
                Run(*branch);
                m_writes = before;
                const Touches touches = TouchesOf(m_program, *branch);
                written.insert(written.end(), touches.begin(), touches.end());
            }
        }
        Forget(written);
    }

    void Step(Statement& statement, Block& out)
    {
        if (AppliesTable(statement))
        {
            PrepareKeys(statement, out);
        }
        // The arguments of a call are copied inside its action, where nothing reaches.
        for (size_t i = 0; statement.kind != StatementKind::CALL && i < statement.args.size(); ++i)
        {
            Substitute(statement.args[i]);
        }
        if (statement.kind == StatementKind::IF && statement.args[0].op == Op::CONSTANT)
        {
            const bool holds = statement.args[0].value != Value(0);
            for (Statement& inner : holds ? statement.body : statement.otherwise)
            {
                Step(inner, out);
            }
            return;
        }
        const bool assigns = statement.kind == StatementKind::ASSIGN;
        if (assigns && SameExpr(statement.targets[0], statement.args[0]))
        {
            return;
        }
        Forget(TouchesOf(m_program, statement));
        if (assigns && statement.targets[0].op == Op::FIELD && Travels(statement.args[0]))
        {
            m_writes[statement.targets[0].id].value = std::make_shared<Expr>(statement.args[0]);
        }
        RunBranches(statement);
        out.push_back(std::move(statement));
    }

    Program& m_program;                     ///< takes the fields for keys
    const std::vector<uint32_t>& m_applies; ///< by table: in how many places it is applied
    std::map<Id, Write> m_writes;           ///< by PlaceOf()
    uint32_t m_clock = 0;                   ///< counts writes
};

} // namespace

void
SeparateHashes(Program& program)
{
    const Expansion expand = [&](Statement& statement, Block& out) {
        const auto hold = [&](Expr& value) {
            const Expr held = AddTemporary(program, "hashed", value.type);
            out.push_back(MakeAssign(held, std::exchange(value, held), statement.source));
        };
        for (Expr& arg : statement.args)
        {
            RewriteExpr(arg, [&](Expr& expr) {
                for (size_t i = 0; expr.op == Op::HASH && i < expr.args.size(); ++i)
                {
                    if (!IsWiring(expr.args[i]) && expr.args[i].op != Op::BIT_XOR)
                    {
                        hold(expr.args[i]);
                    }
                }
                if (expr.op == Op::HASH && statement.kind == StatementKind::IF)
                {
                    hold(expr);
                }
            });
        }
        out.push_back(std::move(statement));
    };
    ExpandStatements(program.ingress, expand);
    ExpandStatements(program.egress, expand);
}

void
PropagateCopies(Program& program)
{
    std::vector<uint32_t> applies(program.tables.size());
    for (const Block* control : {&program.ingress, &program.egress})
    {
        ForEachStatement(*control, [&](const Statement& statement) {
            if (AppliesTable(statement))
            {
                ++applies[statement.id];
            }
        });
    }
    for (Action& action : program.actions)
    {
        Propagator(program, applies).Run(action.body);
    }
    Propagator(program, applies).Run(program.ingress);
    Propagator(program, applies).Run(program.egress);
}

} // namespace ns3::innet::pisa
