// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-fit-passes.h"
#include "pisa-symbols.h"

#include "ns3/innet-text.h"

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
        return std::all_of(inner.args.begin(), inner.args.end(), IsWiring);
    }
    return IsWiring(expr);
}

/// @return whether @p expr is wiring, with or without a constant mask
bool
IsMaskedWiring(const Expr& expr)
{
    const Expr& inner = Unwrap(expr);
    if (inner.op == Op::BIT_AND)
    {
        return IsWiring(inner.args[0]) && IsWiring(inner.args[1]) &&
               (inner.args[0].op == Op::CONSTANT || inner.args[1].op == Op::CONSTANT);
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

/// The bits that a condition feeds to its gateway.
struct GatewayInput
{
    std::vector<Expr> equal; ///< compared for equality
    uint64_t pairedBits = 0; ///< of those, the ones compared with another field
    uint64_t rangedBits = 0; ///< compared by size
};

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

/// @return the bits of a field that @p comparison with a constant must order; 0 if a mask will do
uint64_t
RangedBits(const Expr& comparison)
{
    const bool mirrored = comparison.args[0].op == Op::CONSTANT;
    const bool strict = comparison.op == Op::LESS || comparison.op == Op::GREATER_EQUAL;
    // As "field < bound" or its opposite, which the bound's trailing zeros do not affect.
    const uint64_t bound =
        comparison.args[mirrored ? 0 : 1].value.Word() + (strict == mirrored ? 1 : 0);
    if (comparison.op <= Op::NOT_EQUAL || (bound & (bound - 1)) == 0)
    {
        return 0;
    }
    const uint64_t bits = SignificantBits(comparison.args[mirrored ? 1 : 0]);
    return bits - std::min<uint64_t>(bits, Value(bound & (0 - bound)).BitLength() - 1);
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
            else if (AppliesTable(statement))
            {
                CheckKeys(m_program.tables[statement.id]);
            }
            else
            {
                CheckStatement(statement, "");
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

    void CheckKeys(const Table& table)
    {
        for (const Key& key : table.keys)
        {
            if (!IsMaskedWiring(key.value))
            {
                RefuseSteps(table.source,
                            Concat("table ",
                                   table.name,
                                   " computes its key ",
                                   Show(key.value),
                                   "; assign it to a field first"));
            }
        }
    }

    void CheckStatement(const Statement& statement, const std::string& owner)
    {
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
        if (inner.op == Op::SELECT && Unwrap(inner.args[0]).op == Op::PARAMETER)
        {
            CheckValue(inner.args[1], statement, owner);
            CheckValue(inner.args[2], statement, owner);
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
    }

    /// All statements of an action run at once, on the old values.
    void CheckAction(const Action& action)
    {
        const std::string owner = "action " + action.name + ": ";
        Symbols symbols(m_program);
        Touches earlier;
        std::vector<Id> registers;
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
            if (const Id reg = RegisterOf(m_program, statement); reg != NONE)
            {
                registers.push_back(reg);
            }
        }
        if (std::adjacent_find(registers.begin(), registers.end(), std::not_equal_to<>()) !=
            registers.end())
        {
            RefuseSteps(action.source,
                        Concat(owner,
                               "a table drives one register, not ",
                               m_program.registers[registers.front()].name,
                               " and ",
                               m_program.registers[registers.back()].name));
        }
    }

    /// @return whether a statement is still one operation with earlier results put in their place
    static bool Forwards(const Expr& value, const Statement& statement)
    {
        // A plain copy of a register's result or of a hash is written straight to its target.
        return Symbols::IsUnknown(value) ? IsWiring(statement.args[0]) : IsOneOperation(value);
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
        for (const Block* branch : {&statement.body, &statement.otherwise})
        {
            ForEachStatement(*branch,
                             [&](const Statement& inner) { CheckStatement(inner, owner); });
        }
    }

    /// @return whether @p condition compares only wiring
    static bool Gather(const Expr& condition, GatewayInput& input)
    {
        if (condition.op >= Op::LOGICAL_AND && condition.op <= Op::LOGICAL_NOT)
        {
            return Gather(condition.args.front(), input) &&
                   (condition.args.size() == 1 || Gather(condition.args.back(), input));
        }
        if (!IsComparison(condition.op))
        {
            AddDistinct(input.equal, condition);
            return IsWiring(condition);
        }
        const Expr& a = condition.args[0];
        const Expr& b = condition.args[1];
        const bool twoFields = a.op != Op::CONSTANT && b.op != Op::CONSTANT;
        const Expr& field = a.op == Op::CONSTANT ? b : a;
        if (condition.op > Op::NOT_EQUAL && twoFields)
        {
            input.rangedBits += SignificantBits(a) + SignificantBits(b);
        }
        else if (const uint64_t ranged = twoFields ? 0 : RangedBits(condition); ranged > 0)
        {
            input.rangedBits = std::max(input.rangedBits, ranged);
        }
        else if (twoFields)
        {
            input.pairedBits += std::max(SignificantBits(a), SignificantBits(b));
        }
        else
        {
            AddDistinct(input.equal, field);
        }
        return IsMaskedWiring(a) && IsMaskedWiring(b);
    }

    void CheckCondition(const Statement& branch)
    {
        if (!m_fit.target.gateway)
        {
            return;
        }
        const GatewayLimits& limits = *m_fit.target.gateway;
        const std::string name = "the condition " + Show(branch.args[0]);
        GatewayInput input;
        if (!Gather(branch.args[0], input))
        {
            Refuse(m_fit,
                   "gateway",
                   branch.source,
                   name + " computes a value; a gateway only compares, so assign it first");
            return;
        }
        const auto sum = [](const std::vector<Expr>& fields) {
            uint64_t bits = 0;
            for (const Expr& field : fields)
            {
                bits += SignificantBits(field);
            }
            return bits;
        };
        const uint64_t ranged = input.rangedBits;
        const uint64_t all = ranged + sum(input.equal) + input.pairedBits;
        if (ranged > limits.rangeBits)
        {
            Refuse(m_fit,
                   "gateway.range_bits",
                   branch.source,
                   Concat(name,
                          " orders ",
                          ranged,
                          " bits of fields; a gateway orders ",
                          limits.rangeBits,
                          ": subtract first, and test the result"));
        }
        else if (all > uint64_t{limits.equalityBits} + limits.rangeBits)
        {
            Refuse(m_fit,
                   "gateway.equality_bits",
                   branch.source,
                   Concat(name,
                          " tests ",
                          all,
                          " bits; a gateway tests ",
                          limits.equalityBits,
                          " + ",
                          limits.rangeBits,
                          ": nest two conditions, or use a table"));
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
