// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-fit-passes.h"
#include "pisa-symbols.h"

#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

/// @return whether @p expr comes in through the crossbar, with or without a hash
bool
IsAluInput(const Expr& expr)
{
    const bool joined = expr.op == Op::CONCAT && IsWiring(expr) && !Contains(expr, Op::CELL);
    const bool sliced = expr.op == Op::SLICE && Unwrap(expr).op == Op::FIELD;
    return joined || sliced || expr.op == Op::FIELD || expr.op == Op::PARAMETER ||
           expr.op == Op::IS_VALID || expr.op == Op::HASH;
}

/// @return whether @p expr is a half of the cell, an input, a constant, or the math unit's result
bool
IsAluOperand(const Expr& expr)
{
    const Expr& inner = Unwrap(expr);
    return inner.op <= Op::CELL || inner.op == Op::REGISTER_PARAM || IsAluInput(inner) ||
           (inner.op == Op::MATH && IsAluOperand(inner.args[0]));
}

/// @return whether an arithmetic unit computes @p expr
bool
IsAluOperation(const Expr& expr)
{
    const bool bitwise = expr.op >= Op::BIT_AND && expr.op <= Op::BIT_NOT;
    if (expr.op == Op::BIT_NOT && !IsAluOperand(expr.args[0]))
    {
        const Expr& inner = expr.args[0];
        return inner.op >= Op::BIT_AND && inner.op <= Op::BIT_XOR && IsAluOperation(inner);
    }
    const bool known = bitwise || expr.op == Op::ADD || expr.op == Op::SUBTRACT ||
                       (expr.op >= Op::SATURATING_ADD && expr.op <= Op::MAXIMUM);
    return IsAluOperand(expr) ||
           (known && std::all_of(expr.args.begin(), expr.args.end(), [&](const Expr& arg) {
                return IsAluOperand(bitwise && arg.op == Op::BIT_NOT ? arg.args[0] : arg);
            }));
}

/// @return why an arithmetic unit cannot get at the operands of @p update, or null
const char*
ExplainOperands(const Expr& update)
{
    const Expr& inner = Unwrap(update);
    const auto isInput = [](const Expr& operand) { return IsAluInput(Unwrap(operand)); };
    if (!IsAluOperand(inner) && std::count_if(inner.args.begin(), inner.args.end(), isInput) > 1)
    {
        return "; an operation of its ALU takes only one field";
    }
    bool sliced = false;
    ForEachExpr(update, [&](const Expr& part) {
        sliced = sliced || (part.op == Op::SLICE && part.index > 0 && Unwrap(part).op == Op::CELL);
    });
    return sliced ? "; its ALU takes a cell whole" : nullptr;
}

/// The terms of a comparison, which may hold one half of the cell and one input.
struct Terms
{
    uint32_t cells = 0;  ///< halves of the cell
    uint32_t inputs = 0; ///< packet fields
    bool masked = false; ///< whether a term has a constant mask
    bool linear = true;  ///< whether there are only sums and differences besides
};

void
CountTerms(const Expr& expr, Terms& terms)
{
    const Expr& inner = Unwrap(expr);
    const bool mask = inner.op == Op::BIT_AND && inner.args[1].op == Op::CONSTANT;
    if (inner.op == Op::ADD || inner.op == Op::SUBTRACT || mask)
    {
        terms.masked = terms.masked || mask;
        CountTerms(inner.args[0], terms);
        CountTerms(inner.args[1], terms);
        return;
    }
    terms.cells += inner.op == Op::CELL ? 1 : 0;
    terms.inputs += IsAluInput(inner) ? 1 : 0;
    terms.linear = terms.linear && IsAluOperand(inner);
}

/// Adds the comparisons of @p condition; one and its opposite share a comparator.
void
GatherComparisons(const Expr& condition, std::vector<Expr>& comparisons)
{
    if (condition.op >= Op::LOGICAL_AND && condition.op <= Op::LOGICAL_NOT)
    {
        for (const Expr& arg : condition.args)
        {
            GatherComparisons(arg, comparisons);
        }
        return;
    }
    Expr plain = condition;
    plain.op = plain.op == Op::NOT_EQUAL ? Op::EQUAL : plain.op;
    plain.op = plain.op == Op::GREATER_EQUAL ? Op::LESS : plain.op;
    plain.op = plain.op == Op::LESS_EQUAL ? Op::GREATER : plain.op;
    AddDistinct(comparisons, plain);
}

/// Checks one register and its actions against one stateful ALU.
class AluChecker
{
  public:
    AluChecker(const Program& program, Id reg, const StatefulLimits& limits, Fit& fit)
        : m_program(program),
          m_register(program.registers[reg]),
          m_limits(limits),
          m_fit(fit),
          m_source(m_register.source)
    {
    }

    void Check(const std::vector<Id>& actions)
    {
        for (const Id action : actions)
        {
            CheckAction(m_program.registerActions[action]);
        }
        m_source = m_register.source.line == 0 ? m_source : m_register.source;
        const uint32_t width = m_register.type.width;
        if ((width & (width - 1)) != 0 || (width < 8 && (width != 1 || m_register.paired)))
        {
            Fail("rules.cell_bits",
                 Concat("has cells of ", width, " bits; they must have 1, 8, 16, 32 or 64"));
        }
        const uint32_t cellBits = CellBits(m_register);
        const MemoryShape& shape = m_fit.target.memory;
        const uint64_t most =
            uint64_t{m_limits.blocks} * shape.sramWords * shape.sramBits / cellBits;
        if (m_register.size > most && m_register.table == NONE)
        {
            Fail("stateful_alu.blocks",
                 Concat("has ",
                        m_register.size,
                        " cells of ",
                        cellBits,
                        " bits; one stage holds ",
                        most));
        }
        Limit("stateful_alu.actions", actions.size(), m_limits.actions, "actions");
        Limit("stateful_alu.constants", m_constants.size(), m_limits.constants, "large constants");
        Limit("stateful_alu.inputs",
              m_inputs.size(),
              m_limits.inputs,
              "packet fields as inputs (" + Show(m_inputs) + ")");
    }

  private:
    std::string Show(const std::vector<Expr>& list) const
    {
        std::vector<std::string> texts;
        texts.reserve(list.size());
        for (const Expr& expr : list)
        {
            texts.push_back(ToString(m_program, expr));
        }
        return Join(texts, ", ");
    }

    void Fail(const char* limit, const std::string& message)
    {
        Refuse(m_fit, limit, m_source, Concat("register ", m_register.name, " ", message));
    }

    void Limit(const char* limit, uint64_t used, uint32_t most, const std::string& what)
    {
        if (used > most)
        {
            Fail(limit, Concat("needs ", used, " ", what, "; its ALU has ", most));
        }
    }

    Expr Half(Id half) const
    {
        return MakeExpr(Op::CELL, m_register.type, {}, half);
    }

    void CheckAction(const RegisterAction& action)
    {
        m_source = action.source;
        m_conditions.clear();
        m_spare.clear();
        if (const Statement* again = FindSecondWrite(action.body))
        {
            Fail("stateful_alu.updates",
                 "assigns " + Show(again->targets) +
                     " twice on one path; its ALU does all at once, so use if and else");
        }
        Symbols symbols(m_program);
        symbols.KeepBranches();
        symbols.Run(action.body);
        std::vector<Expr> sources; // what an output can be taken from
        for (Id half = 0; half < (m_register.paired ? 2 : 1); ++half)
        {
            sources.push_back(Half(half));
            sources.push_back(symbols.Evaluate(Half(half)));
            std::vector<Expr> values;
            SplitChoices(sources.back(), values, m_conditions);
            const auto kept = [&](const Expr& value) { return SameExpr(value, Half(half)); };
            values.erase(std::remove_if(values.begin(), values.end(), kept), values.end());
            // The results of a half's two units are joined by an or.
            if (values.size() == 1 && values[0].op == Op::BIT_OR && !IsAluOperation(values[0]))
            {
                values = std::vector(values[0].args);
            }
            CheckUpdates(values);
        }
        uint64_t words = 0;
        for (Id output = 0; output < action.outputs.size(); ++output)
        {
            const Type type = action.outputs[output];
            words += DivideUp(type.width, m_limits.outputBits);
            CheckOutput(symbols.Evaluate(MakeExpr(Op::OUTPUT, type, {}, output)), sources);
        }
        Limit("stateful_alu.outputs",
              words,
              m_limits.outputs,
              Concat("outputs of ", m_limits.outputBits, " bits"));
        CheckUpdates(m_spare);
        CheckComparisons();
    }

    void CheckUpdates(const std::vector<Expr>& values)
    {
        Limit("stateful_alu.updates",
              values.size(),
              m_limits.updates,
              "different updates of one word (" + Show(values) + ")");
        for (const Expr& value : values)
        {
            NoteOperands(value);
            const Expr& inner = Unwrap(value);
            if (Symbols::IsUnknown(value) || !IsAluOperation(inner))
            {
                Fail("stateful_alu",
                     Concat("computes ",
                            Symbols::IsUnknown(value) ? "too much" : Show({value}),
                            "; its ALU does one add, subtract, min, max or bitwise operation"));
            }
            else if (const char* problem = ExplainOperands(value))
            {
                Fail("stateful_alu", "computes " + Show({value}) + problem);
            }
            else if (m_register.type.width == 1 && value.op != Op::CONSTANT && &values != &m_spare)
            {
                Fail("stateful_alu", "has 1-bit cells, which can only be set, cleared and read");
            }
            else if (inner.op >= Op::ADD && inner.op <= Op::MAXIMUM && Contains(inner, Op::CELL) &&
                     std::min(inner.type.width, value.type.width) >
                         std::max(m_register.type.width, 8U))
            {
                Fail("stateful_alu",
                     "computes " + Show({value}) +
                         " in more bits than its cells have; return the cell, and go on outside");
            }
            else if (inner.op >= Op::ADD && inner.op <= Op::MAXIMUM)
            {
                CheckWidth(inner);
            }
        }
    }

    void CheckWidth(const Expr& operation)
    {
        const uint32_t width = operation.args[0].type.width;
        // For Tofino 2 the compiler accepts up to an input's width, but the high bits are not
        // computed.
        if (width > m_limits.arithmeticBits)
        {
            Fail("stateful_alu.arithmetic_bits",
                 Concat("computes on ", width, " bits; its ALU has ", m_limits.arithmeticBits));
        }
    }

    /// An output is one source, or nothing, under one predicate; or else it uses the spare half.
    void CheckOutput(const Expr& output, const std::vector<Expr>& sources)
    {
        const auto isSource = [&](const Expr& value) {
            return std::any_of(sources.begin(), sources.end(), [&](const Expr& source) {
                return SameExpr(Unwrap(value), Unwrap(source));
            });
        };
        if (isSource(output))
        {
            return;
        }
        if (IsCondition(Unwrap(output).op))
        {
            AddDistinct(m_conditions, Unwrap(output));
            return;
        }
        std::vector<Expr> values;
        SplitChoices(output, values, m_conditions);
        // The predicate has a bit for each outcome of the comparisons.
        const auto outcome = [](const Expr& value) { return ExactLog2(value).has_value(); };
        if (values.size() > 2 && std::all_of(values.begin(), values.end(), outcome))
        {
            return;
        }
        const auto zero = [](const Expr& value) {
            return value.op == Op::CONSTANT && value.value == Value(0);
        };
        values.erase(std::remove_if(values.begin(), values.end(), zero), values.end());
        if (values.size() == 1 && IsAluOperand(values[0]))
        {
            NoteOperands(values[0]);
        }
        else if (!AreUpdatesOfOneHalf(values, sources))
        {
            // p4c routes a later choice through the spare half, unless it can be returned as it is.
            const auto isDirect = [&](const Expr& value) {
                return IsAluInput(Unwrap(value)) ||
                       (value.op == Op::CELL && IsAluInput(Unwrap(values[0])));
            };
            if (values.size() > 1 && std::any_of(values.begin() + 1, values.end(), isDirect))
            {
                Fail("stateful_alu.outputs",
                     "returns a choice of " + Show(values) +
                         "; its ALU has one source for a result");
                return;
            }
            if (m_register.paired)
            {
                Fail("stateful_alu.outputs",
                     "returns " + Show({output}) + ", which is no old half, new half or input");
                return;
            }
            m_spare.insert(m_spare.end(), values.begin(), values.end());
        }
    }

    /// @return whether each of @p values is a new value of the same half
    static bool AreUpdatesOfOneHalf(const std::vector<Expr>& values,
                                    const std::vector<Expr>& sources)
    {
        for (size_t next = 1; next < sources.size(); next += 2)
        {
            std::vector<Expr> updates;
            std::vector<Expr> conditions;
            SplitChoices(sources[next], updates, conditions);
            const size_t before = updates.size();
            for (const Expr& value : values)
            {
                AddDistinct(updates, value);
            }
            if (updates.size() == before)
            {
                return true;
            }
        }
        return false;
    }

    void CheckComparisons()
    {
        std::vector<Expr> comparisons;
        for (const Expr& condition : m_conditions)
        {
            GatherComparisons(condition, comparisons);
        }
        Limit("stateful_alu.comparators",
              comparisons.size(),
              m_register.type.width == 1 ? 0 : m_limits.comparators,
              "comparisons");
        for (const Expr& comparison : comparisons)
        {
            NoteOperands(comparison);
            ForEachExpr(comparison, [&](const Expr& part) {
                if (part.op == Op::SLICE && Unwrap(part).op == Op::CELL)
                {
                    Fail("stateful_alu.comparators",
                         "tests " + Show({part}) + ", a part of a cell");
                }
            });
            Terms terms;
            for (const Expr& side :
                 IsComparison(comparison.op) ? comparison.args : std::vector{comparison})
            {
                CountTerms(side, terms);
            }
            if (!terms.linear || terms.cells > 1 || terms.inputs > 1 ||
                (terms.masked && !m_limits.maskedCompare))
            {
                Fail("stateful_alu.comparators",
                     "tests " + Show({comparison}) +
                         "; a comparator takes the sum or difference of one word of the cell, one "
                         "field and a constant");
            }
            else if (IsComparison(comparison.op))
            {
                CheckWidth(comparison);
            }
        }
    }

    void NoteOperands(const Expr& expr)
    {
        if (expr.op == Op::PARAMETER)
        {
            Fail("stateful_alu.inputs",
                 "takes an action's parameter; store that in an earlier stage");
        }
        if (IsAluInput(expr) ||
            (expr.op == Op::CAST && IsAluInput(expr.args[0]) && expr.args[0].op != Op::PARAMETER &&
             expr.type.width < expr.args[0].type.width))
        {
            AddDistinct(m_inputs, expr);
            Limit("stateful_alu.input_bits",
                  expr.type.width,
                  std::clamp(m_register.type.width, 8U, std::max(m_limits.inputBits, 8U)),
                  "bits of " + Show({expr}));
            return;
        }
        if (expr.op == Op::REGISTER_PARAM || (expr.op == Op::CONSTANT && !IsSmallConstant(expr)))
        {
            AddDistinct(m_constants, expr);
        }
        for (const Expr& arg : expr.args)
        {
            NoteOperands(arg);
        }
    }

    const Program& m_program;       ///< being checked
    const Register& m_register;     ///< the one in hand
    const StatefulLimits& m_limits; ///< of its ALU
    Fit& m_fit;                     ///< takes the violations
    SourceLocation m_source;        ///< of what is being checked
    std::vector<Expr> m_inputs;     ///< of all its actions
    std::vector<Expr> m_constants;  ///< likewise
    std::vector<Expr> m_conditions; ///< of the action in hand
    std::vector<Expr> m_spare; ///< what that computes in the high half, which it does not store
};

} // namespace

void
CheckRegisters(const Program& program, Fit& fit)
{
    std::vector<std::vector<Id>> actions(program.registers.size());
    std::vector<const Block*> sides(program.registers.size());
    for (const Block* control : {&program.ingress, &program.egress})
    {
        ForEachReachable(program, *control, [&](const Statement& statement) {
            const Id reg = RegisterOf(program, statement);
            if (reg == NONE)
            {
                return;
            }
            if (std::find(actions[reg].begin(), actions[reg].end(), statement.id) ==
                actions[reg].end())
            {
                actions[reg].push_back(statement.id);
            }
            if (fit.target.stateful && sides[reg] != nullptr && sides[reg] != control)
            {
                Refuse(fit,
                       "stateful_alu",
                       statement.source,
                       Concat("register ",
                              program.registers[reg].name,
                              " is used by both ingress and egress; it can belong to one"));
            }
            sides[reg] = control;
        });
    }
    for (Id id = 0; id < program.registers.size(); ++id)
    {
        const Register& reg = program.registers[id];
        const uint32_t bits = CellBits(reg);
        if (!actions[id].empty() && bits > fit.target.rules.cellBits)
        {
            Refuse(fit,
                   "rules.cell_bits",
                   reg.source.line == 0 ? program.registerActions[actions[id][0]].source
                                        : reg.source,
                   Concat("register ",
                          reg.name,
                          " has cells of ",
                          bits,
                          " bits; ",
                          fit.target.name,
                          " allows ",
                          fit.target.rules.cellBits));
        }
        else if (!actions[id].empty() && fit.target.stateful)
        {
            AluChecker(program, id, *fit.target.stateful, fit).Check(actions[id]);
        }
    }
}

} // namespace ns3::innet::pisa
