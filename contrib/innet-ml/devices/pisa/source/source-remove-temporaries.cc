// SPDX-License-Identifier: GPL-2.0-only

#include "source-passes.h"

#include "ns3/pisa-architecture.h"
#include "ns3/source-fold.h"

#include <algorithm>

namespace ns3::innet::pisa::source
{
namespace
{

class TemporaryRemover
{
  public:
    TemporaryRemover(Program& program, const std::set<Id>& locals)
        : m_program(program),
          m_isVariable(FindVariables(program, locals))
    {
    }

    /// @return whether anything has changed
    bool Run()
    {
        m_changed = false;
        m_reads.assign(m_program.fields.size(), 0);
        EditExpressions(m_program, [this](const Expr& whole, bool isTarget) {
            ForEachExpr(whole, [&](const Expr& expr) {
                expr.op == Op::FIELD && !isTarget ? void(++m_reads[expr.id]) : void();
            });
        });
        for (Action& action : m_program.actions)
        {
            Clean(action.body, true);
        }
        // On a Tofino, each statement outside an action may take a stage of its own.
        ForEachBlock(m_program, [this](Block& block) { Clean(block, !IsTofino(m_program)); });
        return m_changed;
    }

  private:
    static constexpr size_t MAX_MERGED_NODES = 64;

    bool IsRead(const Expr& target, uint32_t times) const
    {
        const Expr& whole = target.op == Op::SLICE ? target.args[0] : target;
        return whole.op == Op::FIELD && m_isVariable[whole.id] && m_reads[whole.id] == times;
    }

    /// In v1model, looking ahead is also a test of the packet's length.
    bool IsIdle(const Statement& s) const
    {
        bool looksAhead = false;
        for (const Expr& arg : s.args)
        {
            ForEachExpr(arg, [&](const Expr& expr) {
                looksAhead = looksAhead || expr.op == Op::LOOKAHEAD;
            });
        }
        const bool isEmpty = s.kind == StatementKind::IF && s.body.empty() && s.otherwise.empty();
        return (isEmpty || (s.kind == StatementKind::ASSIGN && IsRead(s.targets[0], 0))) &&
               (!looksAhead || IsTofino(m_program));
    }

    /// Puts @p value for the variable @p field in @p expr, but not in what a hash takes.
    static bool Insert(Expr& expr, Id field, const Expr& value)
    {
        if (expr.op == Op::FIELD && expr.id == field)
        {
            expr = value;
            return true;
        }
        const auto insert = [&](Expr& arg) { return Insert(arg, field, value); };
        const bool found =
            expr.op != Op::HASH && std::any_of(expr.args.begin(), expr.args.end(), insert);
        expr = found ? Simplify(std::move(expr)) : std::move(expr);
        return found;
    }

    /// @return whether @p second now does the work of both
    bool Merge(Statement& first, Statement& second, bool mayGrow) const
    {
        if (first.targets.size() != 1 || first.targets[0].op != Op::FIELD ||
            !IsRead(first.targets[0], 1))
        {
            return false;
        }
        const bool assigns = first.kind == StatementKind::ASSIGN;
        if (second.kind == StatementKind::ASSIGN && SameExpr(second.args[0], first.targets[0]) &&
            (assigns || IsTofino(m_program)))
        {
            first.targets = std::move(second.targets);
            second = std::move(first);
            return true;
        }
        const bool keeps =
            second.kind >= StatementKind::CLONE && second.kind <= StatementKind::RECIRCULATE;
        const auto insert = [&](Expr& arg) {
            return CountNodes(arg) <= MAX_MERGED_NODES &&
                   Insert(arg, first.targets[0].id, first.args[0]);
        };
        return assigns && mayGrow && !keeps && CountNodes(first.args[0]) <= MAX_MERGED_NODES &&
               std::any_of(second.args.begin(), second.args.end(), insert);
    }

    void Clean(Block& block, bool mayGrow)
    {
        Block kept;
        for (Statement& s : block)
        {
            Clean(s.body, mayGrow);
            Clean(s.otherwise, mayGrow);
            for (Case& branch : s.cases)
            {
                Clean(branch.body, mayGrow);
            }
            while (s.kind == StatementKind::EXECUTE && !s.targets.empty() &&
                   IsRead(s.targets.back(), 0))
            {
                s.targets.pop_back();
            }
            const bool isDecided = s.kind == StatementKind::IF && s.args[0].op == Op::CONSTANT;
            if (isDecided || IsIdle(s))
            {
                Block& taken = s.args[0].value != 0 ? s.body : s.otherwise;
                std::move(taken.begin(), taken.end(), std::back_inserter(kept));
                m_changed = true;
                continue;
            }
            for (; !kept.empty() && Merge(kept.back(), s, mayGrow); kept.pop_back())
            {
                m_changed = true;
            }
            kept.push_back(std::move(s));
        }
        block = std::move(kept);
    }

    Program& m_program;
    std::vector<bool> m_isVariable;
    std::vector<uint32_t> m_reads; ///< by field, at the start of a round
    bool m_changed = false;
};

} // namespace

void
RemoveTemporaries(Program& program, const std::set<Id>& locals)
{
    TemporaryRemover remover(program, locals);
    for (int round = 0; round < 8 && remover.Run(); ++round)
    {
    }
}

} // namespace ns3::innet::pisa::source
