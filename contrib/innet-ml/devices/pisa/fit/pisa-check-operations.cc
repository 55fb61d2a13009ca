// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-fit-passes.h"
#include "pisa-midend.h"
#include "pisa-symbols.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-blocks.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

/// @return whether an action's ALU can take @p expr as it is
bool
IsOperand(const Expr& expr)
{
    const Expr& inner = Unwrap(expr);
    if (inner.op == Op::HASH || inner.op == Op::RANDOM)
    {
        // A hash is a matrix over its inputs' bits, so an exclusive or of them is free.
        return std::all_of(inner.args.begin(), inner.args.end(), [](const Expr& arg) {
            return arg.op == Op::BIT_XOR ? IsWiring(arg.args[0]) && IsWiring(arg.args[1])
                                         : IsWiring(arg);
        });
    }
    return IsWiring(expr);
}

/// @return whether @p expr is at most one instruction
bool
IsOneOperation(const Expr& expr)
{
    const Expr* inner = &Unwrap(expr);
    if (IsOperand(expr))
    {
        return true;
    }
    // An ALU has all Boolean functions of two operands, so it inverts them and the result for free.
    const auto uninverted = [](const Expr& value) -> const Expr& {
        return value.op == Op::BIT_NOT ? value.args[0] : value;
    };
    const auto isBitwise = [](Op op) { return op >= Op::BIT_AND && op <= Op::BIT_XOR; };
    inner = isBitwise(uninverted(*inner).op) ? &uninverted(*inner) : inner;
    return std::all_of(inner->args.begin(), inner->args.end(), [&](const Expr& arg) {
        return IsOperand(isBitwise(inner->op) ? uninverted(arg) : arg);
    });
}

uint64_t
SignificantBits(const Expr& expr)
{
    if (expr.op == Op::CONSTANT)
    {
        return 0;
    }
    const bool narrows = expr.op == Op::CAST || expr.op == Op::BIT_AND;
    uint64_t bits = expr.type.width;
    for (size_t i = 0; narrows && i < expr.args.size(); ++i)
    {
        const Expr& arg = expr.args[i];
        bits =
            std::min(bits, arg.op == Op::CONSTANT ? arg.value.BitLength() : SignificantBits(arg));
    }
    return bits;
}

/// Checks what the stages compute outside the stateful ALUs.
class OperationChecker
{
  public:
    OperationChecker(const Program& program, Fit& fit)
        : m_program(program),
          m_fit(fit)
    {
    }

    void CheckControl(const Block& control)
    {
        ForEachStatement(control, [this](const Statement& statement) {
            if (statement.kind == StatementKind::IF)
            {
                CheckCondition(statement);
            }
            for (const Id action : ActionsOf(m_program, statement))
            {
                CheckAction(m_program.actions[action]);
            }
        });
    }

  private:
    std::string Show(const Expr& expr) const
    {
        return ToString(m_program, expr);
    }

    void RefuseSteps(const SourceLocation& source, const std::string& message)
    {
        if (m_fit.target.rules.oneOperation)
        {
            Refuse(m_fit, "rules.one_operation", source, message);
        }
    }

    /// A hash is computed beside the match, before the entry is known.
    void CheckHash(const Expr& hash, const SourceLocation& source, const std::string& owner)
    {
        if (Contains(hash, Op::PARAMETER))
        {
            RefuseSteps(source,
                        owner + "a hash cannot take a parameter; store it in an earlier stage");
        }
    }

    void CheckStatement(const Statement& statement, const std::string& owner)
    {
        for (const Expr& arg : statement.args)
        {
            ForEachExpr(arg, [&](const Expr& expr) {
                if (expr.op == Op::HASH)
                {
                    CheckHash(expr, statement.source, owner);
                }
            });
        }
        if (statement.kind == StatementKind::EXTERN && !m_program.externs[statement.id].isDigest)
        {
            RefuseSteps(statement.source,
                        Concat(owner,
                               "extern ",
                               m_program.externs[statement.id].name,
                               " is not an operation of a stage"));
        }
        else if (statement.kind == StatementKind::EXECUTE && !IsOperand(statement.args[0]))
        {
            RefuseSteps(statement.source,
                        Concat(owner,
                               "the index ",
                               Show(statement.args[0]),
                               " must be computed in an earlier stage"));
        }
        else if (statement.kind == StatementKind::ASSIGN)
        {
            CheckValue(statement.args[0], statement, owner);
        }
    }

    void CheckValue(const Expr& value, const Statement& statement, const std::string& owner)
    {
        const Expr& inner = Unwrap(value);
        const auto refuse = [&](const char* why) {
            RefuseSteps(statement.source,
                        Concat(owner, Show(statement.targets[0]), " = ", Show(value), why));
        };
        if (IsInHash(m_program, statement) && IsLinear(value))
        {
            return;
        }
        if (inner.op == Op::SELECT && Unwrap(inner.args[0]).op == Op::PARAMETER)
        {
            CheckValue(inner.args[1], statement, owner);
            if (!SameExpr(inner.args[2], statement.targets[0]))
            {
                refuse(" chooses between two values; an action can only write or keep a field");
            }
        }
        else if (inner.op == Op::SELECT)
        {
            refuse(" chooses inside an action, which may test only a parameter");
        }
        else if (IsComparison(inner.op) && !m_fit.target.rules.compareIntoField)
        {
            Refuse(m_fit,
                   "rules.compare_into_field",
                   statement.source,
                   Concat(owner, "an action cannot store the comparison ", Show(inner)));
        }
        else if (!IsOneOperation(value))
        {
            refuse(" is more than the one operation that a stage does on a field; split it");
        }
        else if (inner.op >= Op::ADD && inner.op <= Op::BIT_XOR && !Contains(inner, Op::FIELD) &&
                 Contains(inner, Op::PARAMETER))
        {
            refuse(" has no field as an operand; at most one may be a parameter or a constant");
        }
        else if ((inner.op == Op::SUBTRACT || inner.op == Op::SATURATING_SUBTRACT) &&
                 Unwrap(inner.args[1]).op == Op::PARAMETER)
        {
            refuse(" subtracts a parameter, which an ALU cannot; add its negative");
        }
    }

    /// All statements of an action run at once, on the old values.
    void CheckAction(const Action& action)
    {
        const std::string owner = action.name.empty() ? "" : "action " + action.name + ": ";
        Symbols symbols(m_program);
        Touches earlier;
        for (const Statement& statement : action.body)
        {
            CheckBranchInAction(statement, owner);
            Touches reads = TouchesOf(m_program, statement);
            const Touches touches = reads;
            reads.erase(std::remove_if(reads.begin(), reads.end(), std::mem_fn(&Touch::Writes)),
                        reads.end());
            if (!DependsOn(reads, earlier))
            {
                CheckStatement(statement, owner);
            }
            else if (statement.kind != StatementKind::ASSIGN ||
                     !Forwards(symbols.Evaluate(statement.args[0]), statement))
            {
                RefuseSteps(statement.source,
                            owner + "a statement needs the result of an earlier one, but a table's "
                                    "action runs in one stage");
            }
            symbols.Run(statement);
            earlier.insert(earlier.end(), touches.begin(), touches.end());
        }
    }

    /// @return whether a statement is still one operation with earlier results put in their place
    static bool Forwards(const Expr& value, const Statement& statement)
    {
        // A register's result, which is unknown here, reaches the ALUs as an argument does.
        return IsOneOperation(value) && IsOneOperation(statement.args[0]);
    }

    void CheckBranchInAction(const Statement& statement, const std::string& owner)
    {
        if (statement.kind != StatementKind::IF)
        {
            return;
        }
        const Expr& condition = statement.args[0];
        if (Contains(condition, Op::FIELD) || Contains(condition, Op::IS_VALID))
        {
            RefuseSteps(statement.source,
                        Concat(owner,
                               "it tests ",
                               Show(condition),
                               ", but a table's action may test only a parameter"));
        }
        if (DependsOn(TouchesOf(m_program, statement.otherwise),
                      TouchesOf(m_program, statement.body)))
        {
            RefuseSteps(
                statement.source,
                owner + "it chooses between two values; an action can only write or keep a field");
        }
        for (const Block* branch : {&statement.body, &statement.otherwise})
        {
            ForEachStatement(*branch,
                             [&](const Statement& inner) { CheckStatement(inner, owner); });
        }
    }

    void CheckCondition(const Statement& branch)
    {
        const std::optional<GatewayLimits>& limits = m_fit.target.gateway;
        if (const GatewayPlan plan =
                limits ? PlanGateway(m_program, branch.args[0], *limits) : GatewayPlan();
            plan.limit != nullptr)
        {
            Refuse(m_fit,
                   plan.limit,
                   branch.source,
                   "the condition " + Show(branch.args[0]) + " " + plan.problem);
        }
    }

    const Program& m_program; ///< being checked
    Fit& m_fit;               ///< takes the violations
};

void
CheckOperators(const Program& program, const Expr& root, const SourceLocation& source, Fit& fit)
{
    const ProgramRules& rules = fit.target.rules;
    ForEachExpr(root, [&](const Expr& expr) {
        // v1model's hash() takes a modulus, which is no operator of the program's.
        const bool hashRange =
            expr.op == Op::MODULO && !rules.oneOperation && Unwrap(expr.args[0]).op == Op::HASH;
        if (!rules.multiply && expr.op >= Op::MULTIPLY && expr.op <= Op::MODULO && !hashRange)
        {
            Refuse(fit,
                   "rules.multiply",
                   source,
                   Concat(ToString(program, expr),
                          ": ",
                          fit.target.name,
                          " has no ",
                          ToString(expr.op),
                          ", except by a constant power of two"));
        }
        if ((expr.op == Op::SHIFT_LEFT || expr.op == Op::SHIFT_RIGHT) &&
            SignificantBits(expr.args[1]) > rules.shiftBits)
        {
            Refuse(fit,
                   "rules.shift_bits",
                   source,
                   Concat(ToString(program, expr),
                          ": ",
                          fit.target.name,
                          " shifts only by ",
                          rules.shiftBits == 0 ? "a constant"
                                               : Concat("a value of ", rules.shiftBits, " bits")));
        }
    });
}

} // namespace

bool
IsLinear(const Expr& expr)
{
    const Expr& inner = Unwrap(expr);
    const bool constant = inner.args.size() == 2 && inner.args[1].op == Op::CONSTANT;
    const bool known = inner.op == Op::BIT_XOR || inner.op == Op::BIT_NOT ||
                       inner.op == Op::CONCAT ||
                       (constant && inner.op >= Op::BIT_AND && inner.op <= Op::SHIFT_RIGHT);
    return IsOperand(inner) ||
           (known && std::all_of(inner.args.begin(), inner.args.end(), IsLinear));
}

void
CheckArithmetic(const Program& program, Fit& fit)
{
    const auto checkArguments = [&](const Statement& statement) {
        for (const Expr& arg : statement.args)
        {
            CheckOperators(program, arg, statement.source, fit);
        }
    };
    const auto check = [&](const Statement& statement) {
        checkArguments(statement);
        if (statement.kind == StatementKind::EXECUTE)
        {
            ForEachStatement(program.registerActions[statement.id].body, checkArguments);
        }
        for (size_t i = 0; AppliesTable(statement) && i < program.tables[statement.id].keys.size();
             ++i)
        {
            const Table& table = program.tables[statement.id];
            CheckOperators(program, table.keys[i].value, table.source, fit);
        }
    };
    ForEachReachable(program, program.ingress, check);
    ForEachReachable(program, program.egress, check);
    for (const ParserState& state : program.parser)
    {
        ForEachStatement(state.body, checkArguments);
    }
}

void
CheckOperations(const Program& program, Fit& fit)
{
    if (fit.target.rules.oneOperation || !fit.target.rules.compareIntoField || fit.target.gateway)
    {
        OperationChecker checker(program, fit);
        checker.CheckControl(program.ingress);
        checker.CheckControl(program.egress);
    }
}

} // namespace ns3::innet::pisa
