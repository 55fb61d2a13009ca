// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-midend.h"
#include "pisa-symbols.h"

#include "ns3/pisa-architecture.h"
#include "ns3/pisa-blocks.h"

#include <algorithm>
#include <set>
#include <utility>

namespace ns3::innet::pisa
{
namespace
{

bool
IsBare(const Statement& statement)
{
    return statement.kind != StatementKind::IF && statement.kind != StatementKind::CALL &&
           !AppliesTable(statement);
}

bool
AssignsHash(const Statement& statement)
{
    return statement.kind == StatementKind::ASSIGN && statement.args[0].op == Op::HASH;
}

/**
 * p4c joins statements until one names a field that another wrote, or a second uses an extern. It
 * goes by whole fields, and overlooks hashes;
 * backends/tofino/bf-p4c/midend/action_synthesis_policy.h.
 */
Block::const_iterator
EndOfSynthesis(const Program& program, Block::const_iterator first, Block::const_iterator end)
{
    std::set<Id> written;
    bool hasExtern = false;
    uint32_t block = NONE;
    for (; first != end && IsBare(*first); ++first)
    {
        block = block == NONE ? BlockOf(*first) : block;
        if (BlockOf(*first) != block && BlockOf(*first) != NONE)
        {
            break;
        }
        const Touches touches = TouchesOf(program, *first);
        const bool isExtern = UsesExtern(*first) && (first->kind != StatementKind::ASSIGN ||
                                                     Contains(first->args[0], Op::RANDOM));
        const auto depends = [&](const Touch& touch) {
            return touch.use != Touch::IMPLIED && written.count(touch.field) > 0;
        };
        if ((hasExtern && isExtern) || std::any_of(touches.begin(), touches.end(), depends))
        {
            break;
        }
        hasExtern = hasExtern || isExtern;
        const bool passesOn =
            AssignsHash(*first) || (first + 1 != end && IsOperandOf(program, *first, first[1]));
        for (const Touch& touch : touches)
        {
            if (touch.use == Touch::WRITE && touch.field != NONE && !passesOn)
            {
                written.insert(touch.field);
            }
        }
    }
    return first;
}

/// A hash is ready before its action runs, so what follows in the action takes it at first hand.
void
ForwardHashes(const Program& program, Block& body)
{
    std::map<Id, Expr> hashes;
    for (Statement& statement : body)
    {
        for (size_t i = 0; !hashes.empty() && i < statement.args.size(); ++i)
        {
            RewriteExpr(statement.args[i], [&](Expr& expr) {
                if (const auto hash = hashes.find(expr.id);
                    expr.op == Op::FIELD && hash != hashes.end())
                {
                    expr = hash->second;
                }
            });
        }
        for (const Touch& touch : hashes.empty() ? Touches() : TouchesOf(program, statement))
        {
            hashes.erase(touch.use == Touch::WRITE ? touch.field : NONE);
        }
        if (statement.kind == StatementKind::ASSIGN && statement.targets[0].op == Op::FIELD &&
            Unwrap(statement.args[0]).op == Op::HASH && CountNodes(statement.args[0]) < 256)
        {
            hashes[statement.targets[0].id] = statement.args[0];
        }
    }
}

/**
 * An ALU has one input for arguments, constants, hashes and the results of registers. For each
 * operation of @p body that needs it twice, appends to @p rest a write that stands for a second
 * step.
 */
void
AddSecondSteps(const Block& body, Block& rest)
{
    std::set<Id> results;
    for (const Statement& statement : body)
    {
        const auto takesInput = [&](const Expr& operand) {
            const Expr& inner = Unwrap(operand);
            return inner.op == Op::FIELD ? results.count(inner.id) > 0 : inner.op != Op::CONCAT;
        };
        if (statement.kind != StatementKind::ASSIGN)
        {
            for (const Expr& target : statement.targets)
            {
                results.insert(Unwrap(target).id);
            }
        }
        else if (const Expr& value = Unwrap(statement.args[0]);
                 value.op >= Op::ADD && value.op <= Op::BIT_XOR &&
                 (!results.empty() || UsesExtern(statement)) && takesInput(value.args[0]) &&
                 takesInput(value.args[1]))
        {
            rest.push_back(
                MakeAssign(statement.targets[0], statement.targets[0], statement.source));
        }
    }
}

/// Builds a new list of actions, in which each has one user.
class ActionFormer
{
  public:
    explicit ActionFormer(Program& program)
        : m_program(program),
          m_copies(program.tables.size())
    {
    }

    void Run()
    {
        for (Block* control : {&m_program.ingress, &m_program.egress})
        {
            Form(*control);
            if (!m_constants.empty())
            {
                control->insert(control->begin(), MakeCall(std::exchange(m_constants, {})));
            }
        }
        for (Id id = 0; id < m_program.tables.size(); ++id)
        {
            Table& table = m_program.tables[id];
            table.defaultAction = CopyOf(id, table.defaultAction);
            for (std::vector<Id>* list : {&table.actions, &table.defaultOnly, &table.tableOnly})
            {
                Rename(id, *list);
            }
        }
        m_program.actions = std::move(m_actions);
    }

  private:
    Id Add(Action action)
    {
        ForwardHashes(m_program, action.body);
        for (size_t i = 0; IsTofino(m_program) && i < action.body.size(); ++i)
        {
            HoldSubtrahend(action.body[i]);
        }
        m_actions.push_back(std::move(action));
        return static_cast<Id>(m_actions.size() - 1);
    }

    /// An ALU subtracts only a field, and no sum saturates as an unsigned difference does.
    void HoldSubtrahend(Statement& statement)
    {
        if (statement.kind != StatementKind::ASSIGN)
        {
            return;
        }
        Expr& value = statement.args[0];
        if (value.op == Op::SATURATING_SUBTRACT && !value.type.isSigned &&
            value.args[1].op == Op::CONSTANT)
        {
            const Expr held = AddTemporary(m_program, "constant", value.type);
            m_constants.push_back(
                MakeAssign(held, std::exchange(value.args[1], held), statement.source));
        }
    }

    Statement MakeCall(Block body)
    {
        Statement call;
        call.kind = StatementKind::CALL;
        call.source = body.back().source;
        Annotations wishes = WishesOf(m_program, body.back());
        call.id = Add({"", {}, std::move(body), call.source, std::move(wishes)});
        return call;
    }

    /// Appends a table for what the last statement of @p out leaves to the next stage.
    void Continue(Block& out)
    {
        Block rest;
        const Statement& last = out.back();
        for (const Id id : ActionsOf(m_program, last))
        {
            AddSecondSteps(
                m_actions[last.kind == StatementKind::CALL ? id : CopyOf(last.id, id)].body,
                rest);
        }
        if (!rest.empty() && IsTofino(m_program))
        {
            out.push_back(MakeCall(std::move(rest)));
        }
    }

    Id CopyOf(Id table, Id action)
    {
        if (action != NONE && m_copies[table].count(action) == 0)
        {
            m_copies[table][action] = Add(m_program.actions[action]);
        }
        return action == NONE ? NONE : m_copies[table][action];
    }

    void Rename(Id table, std::vector<Id>& actions)
    {
        for (Id& action : actions)
        {
            action = CopyOf(table, action);
        }
    }

    void Bind(Statement& call)
    {
        Action action = m_program.actions[call.id];
        ForEachRoot(action.body, [&](Expr& root) {
            RewriteExpr(root, [&](Expr& expr) {
                if (expr.op == Op::PARAMETER)
                {
                    expr = call.args[expr.id];
                }
                SimplifyNode(expr);
            });
        });
        const Annotations wishes = WishesOf(m_program, call);
        action.annotations.insert(action.annotations.end(), wishes.begin(), wishes.end());
        action.parameters.clear();
        call.args.clear();
        call.id = Add(std::move(action));
    }

    void FormBranches(Statement& statement)
    {
        Form(statement.body);
        Form(statement.otherwise);
        for (Case& branch : statement.cases)
        {
            Rename(statement.id, branch.actions);
            Form(branch.body);
        }
    }

    void Form(Block& block)
    {
        const auto endOfGroup = IsTofino(m_program) ? EndOfSynthesis : EndOfGroup;
        Block out;
        for (auto first = block.begin(); first != block.end();)
        {
            if (const ptrdiff_t count = endOfGroup(m_program, first, block.end()) - first)
            {
                out.push_back(MakeCall(Block(first, first + count)));
                Continue(out);
                first += count;
                continue;
            }
            Statement& statement = out.emplace_back(std::move(*first++));
            if (statement.kind == StatementKind::CALL)
            {
                Bind(statement);
            }
            FormBranches(statement);
            Continue(out);
        }
        block = std::move(out);
    }

    Program& m_program;                     ///< has the old actions until the end
    std::vector<Action> m_actions;          ///< the new ones
    Block m_constants;                      ///< that the control in hand must first put in fields
    std::vector<std::map<Id, Id>> m_copies; ///< by table: the new action for each old one
};

} // namespace

void
FormActions(Program& program)
{
    ActionFormer(program).Run();
}

} // namespace ns3::innet::pisa
