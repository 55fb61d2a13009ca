// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-lowering.h"
#include "pisa-symbols.h"
#include "pisa-touches.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

/// How many statements after the write may still copy the result to where it is wanted.
constexpr size_t MOST_TRAILING = 3;

/// How many later statements a read may be moved past, to get the other operand of its write.
constexpr size_t MOST_MOVES = 64;

/// How many conditions in a row may choose between register actions.
constexpr int MOST_CHOICES = 3;

/// @return @p expr where @p condition is known to be @p holds
Expr
Assume(Expr expr, const Expr& condition, bool holds)
{
    RewriteExpr(expr, [&](Expr& inner) {
        if (inner.op == Op::SELECT && SameExpr(inner.args[0], condition))
        {
            Expr chosen = std::move(inner.args[holds ? 1 : 2]);
            inner = std::move(chosen);
        }
        SimplifyNode(inner);
    });
    return expr;
}

/// @return @p expr with its first few choices outermost, as an ALU makes them
Expr
LiftChoices(const Expr& expr, int depth = MOST_CHOICES)
{
    const Expr* condition = nullptr;
    ForEachExpr(expr, [&](const Expr& inner) {
        if (condition == nullptr && inner.op == Op::SELECT && !Contains(inner.args[0], Op::SELECT))
        {
            condition = inner.args.data();
        }
    });
    if (condition == nullptr || depth == 0)
    {
        return expr;
    }
    Expr lifted = MakeExpr(Op::SELECT,
                           expr.type,
                           {*condition,
                            LiftChoices(Assume(expr, *condition, true), depth - 1),
                            LiftChoices(Assume(expr, *condition, false), depth - 1)});
    SimplifyNode(lifted);
    return lifted;
}

/// @return the statements that give a cell the value @p next
Block
UpdateCell(const Expr& next, const SourceLocation& source)
{
    if (next.op == Op::SELECT)
    {
        return {MakeIf(next.args[0],
                       UpdateCell(next.args[1], source),
                       UpdateCell(next.args[2], source),
                       source)};
    }
    return next.op == Op::CELL ? Block()
                               : Block{MakeAssign(MakeExpr(Op::CELL, next.type), next, source)};
}

bool
SameBlock(const Block& a, const Block& b)
{
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const auto& x, const auto& y) {
        return x.kind == y.kind && SameExpr(x.args[0], y.args[0]) &&
               (x.targets.empty() || SameExpr(x.targets[0], y.targets[0])) &&
               SameBlock(x.body, y.body) && SameBlock(x.otherwise, y.otherwise);
    });
}

/// One atomic access, over the values that the fields have before it.
struct Fused
{
    Expr next;                  ///< the cell afterwards
    std::optional<Expr> target; ///< the field that takes a result, if any
    Expr result;                ///< that result
};

/// @return whether a branch outside the ALU can make the first choice of @p next
bool
ChoosesOutside(const Expr& next)
{
    return next.op == Op::SELECT && !Contains(next.args[0], Op::CELL);
}

Fused
Assume(const Fused& access, bool holds)
{
    const Expr& condition = access.next.args[0];
    return {access.next.args[holds ? 1 : 2],
            access.target,
            Assume(access.result, condition, holds)};
}

/// @return whether the result only tells, by one of two constants, how the old cell compares
bool
ReturnsFlag(const Fused& access)
{
    if (!access.target || access.next.op == Op::CELL || access.result.op != Op::SELECT)
    {
        return false;
    }
    const std::vector<Expr>& choice = access.result.args;
    const std::vector<Expr>& compared = choice[0].args;
    return choice[1].op == Op::CONSTANT && choice[2].op == Op::CONSTANT &&
           IsComparison(choice[0].op) && IsWiring(compared[0]) && IsWiring(compared[1]) &&
           (compared[0].op == Op::CELL || compared[1].op == Op::CELL);
}

/// @return the statement that makes the flag @p result the output, which is 0 unless it is set
Statement
OutputFlag(const Expr& result, const SourceLocation& source)
{
    const auto output = [&](const Expr& value) {
        return value.value == 0
                   ? Block()
                   : Block{MakeAssign(MakeExpr(Op::OUTPUT, result.type), value, source)};
    };
    return MakeIf(result.args[0], output(result.args[1]), output(result.args[2]), source);
}

/// @return whether the result is always the old cell, the new cell, a flag or the target unchanged
bool
ReturnsPlainly(const Fused& access)
{
    if (ChoosesOutside(access.next))
    {
        return ReturnsPlainly(Assume(access, true)) && ReturnsPlainly(Assume(access, false));
    }
    return !access.target || access.result.op == Op::CELL || SameExpr(access.result, access.next) ||
           SameExpr(access.result, *access.target) || ReturnsFlag(access);
}

/// Joins reads and writes, block by block.
class Fuser
{
  public:
    explicit Fuser(Program& program)
        : m_program(program)
    {
    }

    /// Fuses a control or an action. @param after What can run after it.
    void FuseRoot(Block& block, const std::vector<const Block*>& after)
    {
        m_readAfter.assign(m_program.fields.size(), false);
        Touches touches = TouchesOfUpdates(m_program);
        for (const Block* later : after)
        {
            const Touches more = TouchesOf(m_program, *later);
            touches.insert(touches.end(), more.begin(), more.end());
        }
        for (const Touch& touch : touches)
        {
            if (touch.field != NONE && !touch.Writes())
            {
                m_readAfter[touch.field] = true;
            }
        }
        FuseBlock(block);
    }

  private:
    void FuseBlock(Block& block)
    {
        size_t moves = 0;
        for (size_t at = 0; at < block.size();)
        {
            ForwardIndex(block, at);
            Statement& statement = block[at];
            if (statement.kind == StatementKind::REGISTER_READ)
            {
                if (!FuseRead(block, at))
                {
                    if (++moves <= MOST_MOVES && Sink(block, at))
                    {
                        continue;
                    }
                    const Expr cell = MakeExpr(Op::CELL, statement.targets[0].type);
                    Replace(block, at, at + 1, {cell, statement.targets[0], cell});
                }
                moves = 0;
                continue;
            }
            if (statement.kind == StatementKind::REGISTER_WRITE)
            {
                Replace(block, at, at + 1, {LiftChoices(statement.args[1]), std::nullopt, {}});
                continue;
            }
            m_rest.emplace_back(&block, ++at);
            FuseBlock(statement.body);
            FuseBlock(statement.otherwise);
            for (Case& branch : statement.cases)
            {
                FuseBlock(branch.body);
            }
            m_rest.pop_back();
        }
    }

    /// Drops a copy at @p at that only serves the next access as its index. p4c makes one for each
    /// cast, and left in, each would tie its access to the stage after the one before.
    void ForwardIndex(Block& block, size_t at) const
    {
        if (at + 1 == block.size() || block[at].kind != StatementKind::ASSIGN)
        {
            return;
        }
        const Expr& copy = block[at].targets[0];
        const StatementKind kind = block[at + 1].kind;
        if ((kind != StatementKind::REGISTER_READ && kind != StatementKind::REGISTER_WRITE) ||
            copy.op != Op::FIELD || !SameExpr(copy, block[at + 1].args[0]) ||
            !IsWiring(block[at].args[0]))
        {
            return;
        }
        Statement access = block[at + 1];
        access.args[0] = block[at].args[0];
        if (!Reads(TouchesOf(m_program, access), copy.id) && !IsLive(copy.id, block, at + 2))
        {
            block[at + 1] = std::move(access);
            block.erase(block.begin() + static_cast<ptrdiff_t>(at));
        }
    }

    /// @return whether @p statement is, or has a branch with, an access of that kind to @p reg
    static bool Has(const Statement& statement, StatementKind kind, Id reg)
    {
        const auto has = [=](const Statement& inner) { return Has(inner, kind, reg); };
        return (statement.kind == kind && statement.id == reg) ||
               std::any_of(statement.body.begin(), statement.body.end(), has) ||
               std::any_of(statement.otherwise.begin(), statement.otherwise.end(), has);
    }

    static bool Writes(const Statement& statement, Id reg)
    {
        return Has(statement, StatementKind::REGISTER_WRITE, reg);
    }

    /// @return whether @p statement does nothing but compute and write @p reg
    static bool IsPure(const Statement& statement, Id reg)
    {
        const auto pure = [reg](const Statement& inner) { return IsPure(inner, reg); };
        if (statement.kind == StatementKind::IF)
        {
            return std::all_of(statement.body.begin(), statement.body.end(), pure) &&
                   std::all_of(statement.otherwise.begin(), statement.otherwise.end(), pure);
        }
        return statement.kind == StatementKind::ASSIGN ||
               (statement.kind == StatementKind::REGISTER_WRITE && statement.id == reg);
    }

    /// Moves the read at @p at past the next statement, if it is to be written and may move.
    bool Sink(Block& block, size_t at) const
    {
        if (at + 1 == block.size())
        {
            return false;
        }
        const Block next = {block[at + 1]};
        bool blocks = false;
        ForEachReachable(m_program, next, [&](const Statement& inner) {
            blocks = blocks || inner.kind == StatementKind::EXIT ||
                     RegisterOf(m_program, inner) == block[at].id;
        });
        const Touches read = TouchesOf(m_program, block[at]);
        const Touches other = TouchesOf(m_program, next);
        if (blocks || DependsOn(other, read) || DependsOn(read, other))
        {
            return false;
        }
        std::swap(block[at], block[at + 1]);
        return true;
    }

    /// @return whether each write of the register in @p statement is to the cell that was read
    bool KeepsIndex(const Statement& read, const Statement& statement, Symbols symbols) const
    {
        if (statement.kind == StatementKind::REGISTER_WRITE && statement.id == read.id)
        {
            return SameExpr(m_before.Evaluate(symbols.Evaluate(statement.args[0])),
                            m_before.Evaluate(read.args[0]));
        }
        for (const Block* branch : {&statement.body, &statement.otherwise})
        {
            Symbols inner = symbols;
            for (const Statement& next : *branch)
            {
                if (Writes(next, read.id) && !KeepsIndex(read, next, inner))
                {
                    return false;
                }
                inner.Run(next);
            }
        }
        return true;
    }

    /// Joins the read at @p at with its writes. @return Whether it could.
    bool FuseRead(Block& block, size_t at)
    {
        const Statement read = block[at];
        size_t end = block.size();
        while (end > at && !Writes(block[end - 1], read.id))
        {
            --end;
        }
        const Expr cell = MakeExpr(Op::CELL, read.targets[0].type);
        if (end == at)
        {
            end = at + 1;
        }
        RecallIndex(block, at);
        Symbols symbols(m_program);
        symbols.Follow(read.id);
        bool pure = true;
        for (size_t i = at; i < end; ++i)
        {
            if ((i > at && Has(block[i], StatementKind::REGISTER_READ, read.id)) ||
                (Writes(block[i], read.id) && !KeepsIndex(read, block[i], symbols)))
            {
                return false;
            }
            symbols.Run(block[i]);
            pure = pure && (i == at || IsPure(block[i], read.id));
            if (Symbols::IsUnknown(symbols.Evaluate(cell)))
            {
                return false;
            }
        }
        const Expr next = LiftChoices(symbols.Evaluate(cell));
        if (!pure || !FuseWhole(block, at, end, symbols, next))
        {
            // The ALU returns the old cell, from which later stages repeat the computation.
            DropWrites(block, at + 1, end, read.id);
            Replace(block, at, at + 1, {next, read.targets[0], cell});
        }
        return true;
    }

    /// p4c computes an index into a new temporary just before each access.
    void RecallIndex(const Block& block, size_t at)
    {
        m_before = Symbols(m_program);
        if (at > 0 && block[at - 1].kind == StatementKind::ASSIGN &&
            block[at - 1].targets[0].op == Op::FIELD)
        {
            Touches reads;
            AddTouches(m_program, block[at - 1].args[0], Touch::OPERAND, reads);
            if (!DependsOn(reads, TouchesOf(m_program, block[at - 1])))
            {
                m_before.Run(block[at - 1]);
            }
        }
    }

    /// Replaces statements @p at to @p end, and perhaps a few more, by one access, if they leave
    /// behind just one value that an ALU can return.
    bool FuseWhole(Block& block, size_t at, size_t end, Symbols symbols, const Expr& next)
    {
        const Id reg = block[at].id;
        std::optional<Fused> best;
        size_t bestEnd = end;
        for (size_t stop = end;; symbols.Run(block[stop++]))
        {
            std::vector<Id> live = symbols.GetWrittenFields();
            const auto dead = [&](Id field) { return !IsLive(field, block, stop); };
            live.erase(std::remove_if(live.begin(), live.end(), dead), live.end());
            Fused access{next, std::nullopt, {}};
            if (live.size() == 1)
            {
                access.target = FieldExpr(m_program, live[0]);
                access.result = LiftChoices(symbols.Evaluate(*access.target));
            }
            if (live.size() <= 1 && ReturnsPlainly(access))
            {
                best = access;
                bestEnd = stop;
            }
            if (stop == std::min(block.size(), end + MOST_TRAILING) || !IsPure(block[stop], reg))
            {
                break;
            }
        }
        if (best)
        {
            Replace(block, at, bestEnd, *best);
        }
        return best.has_value();
    }

    /// @return whether anything from statement @p from of @p block on can see @p field as it is
    bool IsLive(Id field, const Block& block, size_t from) const
    {
        const Id header = m_program.fields[field].header;
        if (header == 0 || !m_program.headers[header].isMetadata)
        {
            return true;
        }
        std::vector<std::pair<const Block*, size_t>> rest = m_rest;
        rest.emplace_back(&block, from);
        for (; !rest.empty(); rest.pop_back())
        {
            const auto [later, first] = rest.back();
            for (size_t i = first; i < later->size(); ++i)
            {
                const Statement& statement = (*later)[i];
                if (Reads(TouchesOf(m_program, Block{statement}), field))
                {
                    return true;
                }
                if (!statement.targets.empty() && statement.targets[0].op == Op::FIELD &&
                    statement.targets[0].id == field)
                {
                    return m_readAfter[field];
                }
            }
        }
        return m_readAfter[field];
    }

    static void DropWrites(Block& block, size_t from, size_t to, Id reg)
    {
        const auto first = block.begin() + static_cast<ptrdiff_t>(from);
        const auto last = block.begin() + static_cast<ptrdiff_t>(to);
        Block rest(first, last);
        ExpandStatements(rest, [reg](Statement& statement, Block& out) {
            const bool hollow = statement.kind == StatementKind::IF && statement.body.empty() &&
                                statement.otherwise.empty();
            if (!hollow &&
                !(statement.kind == StatementKind::REGISTER_WRITE && statement.id == reg))
            {
                out.push_back(std::move(statement));
            }
        });
        block.insert(block.erase(first, last), rest.begin(), rest.end());
    }

    /// Puts @p access in place of statements @p from to @p to, of which the first is an access.
    void Replace(Block& block, size_t from, size_t to, const Fused& access)
    {
        const Block made = Perform(block[from], access);
        const auto first = block.begin() + static_cast<ptrdiff_t>(from);
        block.insert(block.erase(first, first + static_cast<ptrdiff_t>(to - from)),
                     made.begin(),
                     made.end());
    }

    Block Perform(const Statement& original, Fused access)
    {
        const SourceLocation& source = original.source;
        if (ChoosesOutside(access.next))
        {
            return {MakeIf(access.next.args[0],
                           Perform(original, Assume(access, true)),
                           Perform(original, Assume(access, false)),
                           source)};
        }
        const bool returnsOld = access.target && access.result.op == Op::CELL;
        const bool returns = returnsOld || (access.target && SameExpr(access.result, access.next));
        if (!returns && access.next.op == Op::CELL)
        {
            return {};
        }
        Block out;
        ComputeInputs(access.next, source, out);
        RegisterAction action{"", original.id, UpdateCell(access.next, source), {}, source};
        Statement& execute = out.emplace_back();
        if (returns)
        {
            const Type type = access.next.type;
            action.outputs.push_back(type);
            action.body.insert(
                returnsOld ? action.body.begin() : action.body.end(),
                MakeAssign(MakeExpr(Op::OUTPUT, type), MakeExpr(Op::CELL, type), source));
            execute.targets.push_back(*access.target);
        }
        else if (ReturnsFlag(access))
        {
            action.outputs.push_back(access.result.type);
            action.body.insert(action.body.begin(), OutputFlag(access.result, source));
            execute.targets.push_back(*access.target);
        }
        execute.kind = StatementKind::EXECUTE;
        execute.id = Declare(std::move(action));
        execute.args.push_back(original.args[0]);
        execute.source = source;
        return out;
    }

    /// Moves to an earlier stage each operation of @p expr that does not need the cell.
    void ComputeInputs(Expr& expr, const SourceLocation& source, Block& out)
    {
        if (!IsWiring(expr) && !IsCondition(expr.op) && !Contains(expr, Op::CELL))
        {
            const Expr input = AddTemporary(m_program, "input", expr.type);
            m_readAfter.push_back(false);
            out.push_back(MakeAssign(input, expr, source));
            expr = input;
        }
        for (Expr& arg : expr.args)
        {
            ComputeInputs(arg, source, out);
        }
    }

    /// @return the id of @p action, or of an equal one
    Id Declare(RegisterAction action)
    {
        std::vector<RegisterAction>& actions = m_program.registerActions;
        size_t siblings = 0;
        for (Id id = 0; id < actions.size(); ++id)
        {
            if (actions[id].reg == action.reg && SameBlock(actions[id].body, action.body))
            {
                return id;
            }
            siblings += actions[id].reg == action.reg ? 1 : 0;
        }
        action.name = m_program.registers[action.reg].name + "_access" +
                      (siblings == 0 ? "" : std::to_string(siblings + 1));
        actions.push_back(std::move(action));
        return static_cast<Id>(actions.size() - 1);
    }

    Program& m_program;            ///< being fused
    Symbols m_before{m_program};   ///< what the statement before the read assigned
    std::vector<bool> m_readAfter; ///< by field: whether it is read after the outermost block
    std::vector<std::pair<const Block*, size_t>> m_rest; ///< where each enclosing block goes on
};

} // namespace

void
FuseRegisterAccesses(Program& program)
{
    if (program.registers.empty())
    {
        return;
    }
    Fuser fuser(program);
    fuser.FuseRoot(program.ingress, {&program.egress});
    fuser.FuseRoot(program.egress, {});
    std::vector<bool> used(program.actions.size());
    for (const Block* control : {&program.ingress, &program.egress})
    {
        ForEachStatement(*control, [&](const Statement& statement) {
            for (const Id action : ActionsOf(program, statement))
            {
                used[action] = true;
            }
        });
    }
    for (Id id = 0; id < program.actions.size(); ++id)
    {
        if (used[id])
        {
            // Taken out meanwhile, so that its own reads do not count as later ones.
            Block body = std::move(program.actions[id].body);
            program.actions[id].body.clear();
            fuser.FuseRoot(body, {&program.ingress, &program.egress});
            program.actions[id].body = std::move(body);
        }
    }
}

} // namespace ns3::innet::pisa
