// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-midend.h"
#include "pisa-rewrite.h"

#include "ns3/pisa-architecture.h"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>

namespace ns3::innet::pisa
{
namespace
{

using FieldSet = boost::dynamic_bitset<>; ///< by field

std::vector<Block*>
BranchesOf(Statement& statement)
{
    std::vector<Block*> branches = {&statement.body, &statement.otherwise};
    for (Case& branch : statement.cases)
    {
        branches.push_back(&branch.body);
    }
    return branches;
}

/// p4c, backends/tofino/bf-p4c: common/elim_unused.cpp and phv/auto_init_metadata.cpp.
class DeadCodeRemover
{
  public:
    DeadCodeRemover(Program& program, const Side& side)
        : m_program(program),
          m_side(side),
          m_control(side.isEgress ? program.egress : program.ingress),
          m_atEnd(program.fields.size()),
          m_users(program.actions.size())
    {
        for (Id field = 0; field < program.fields.size(); ++field)
        {
            m_atEnd[field] = side.kept[field];
        }
        for (const Id header : side.emitted)
        {
            for (const Id field : program.headers[header].fields)
            {
                m_atEnd.set(field);
            }
        }
        ForEachStatement(m_control, [this](const Statement& statement) {
            for (const Id action : ActionsOf(m_program, statement))
            {
                ++m_users[action];
            }
        });
    }

    void Run()
    {
        FieldSet live = m_atEnd;
        Sweep(m_control, live, true);
        FieldSet unknown = FindUnknown(live);
        DropZeros(m_control, unknown, true);
        live = m_atEnd;
        Sweep(m_control, live, true);
    }

  private:
    /// @return the fields that are not surely zero at the start, given those that are @p live there
    FieldSet FindUnknown(const FieldSet& live) const
    {
        // Unless asked to, the compiler does not clear what a path may read before it is written.
        const bool cleared =
            FindAnnotation(m_program.annotations, "pa_auto_init_metadata") != nullptr;
        FieldSet unknown(live.size());
        for (Id field = 0; field < live.size(); ++field)
        {
            const Field& own = m_program.fields[field];
            const bool byChip = own.name == "drop_ctl" && m_side.kept[field];
            unknown[field] = m_side.given[field] || !m_program.headers[own.header].isMetadata ||
                             (m_side.kept[field] && ValidityOf(m_program, field) != NONE) ||
                             m_program.headers[own.header].name == "validity" ||
                             (live[field] && !cleared && !byChip);
        }
        for (const auto& [field, pragma] : FindPragmas(m_program, m_side, "pa_no_init"))
        {
            unknown.set(field);
        }
        return unknown;
    }

    /// Goes backwards through @p block. @param removes False in an action with several users.
    void Sweep(Block& block, FieldSet& live, bool removes)
    {
        Block out;
        for (auto statement = block.rbegin(); statement != block.rend(); ++statement)
        {
            if (SweepStatement(*statement, live, removes) || !removes)
            {
                out.push_back(std::move(*statement));
            }
        }
        block.assign(std::make_move_iterator(out.rbegin()), std::make_move_iterator(out.rend()));
    }

    /// @return whether @p statement is needed
    bool SweepStatement(Statement& statement, FieldSet& live, bool removes)
    {
        if (statement.kind == StatementKind::EXIT)
        {
            live = m_atEnd;
        }
        else if (statement.kind == StatementKind::IF || AppliesTable(statement))
        {
            SweepChoices(BranchesOf(statement), live, removes);
        }
        SweepActions(statement, live);
        const auto dead = [&](const Expr& target) { return !live[Unwrap(target).id]; };
        if (removes && std::all_of(statement.targets.begin(), statement.targets.end(), dead))
        {
            statement.targets.clear();
        }
        if (IsEmpty(statement))
        {
            return false;
        }
        for (const Expr& target : statement.targets)
        {
            const bool whole = target.op == Op::FIELD || (statement.kind == StatementKind::ASSIGN &&
                                                          statement.id == FIRST_PART);
            live[Unwrap(target).id] = live[Unwrap(target).id] && !whole;
        }
        for (const Touch& touch : OwnTouches(m_program, statement))
        {
            if (!touch.Writes() && touch.field != NONE)
            {
                live.set(touch.field);
            }
        }
        return true;
    }

    bool IsEmpty(const Statement& statement) const
    {
        switch (statement.kind)
        {
        case StatementKind::ASSIGN:
            return statement.targets.empty();
        case StatementKind::CALL:
            return m_program.actions[statement.id].body.empty();
        default:
            return false;
        }
    }

    void SweepChoices(const std::vector<Block*>& choices, FieldSet& live, bool removes)
    {
        FieldSet any(live.size());
        for (Block* choice : choices)
        {
            FieldSet own = live;
            Sweep(*choice, own, removes);
            any |= own;
        }
        live = any;
    }

    /// @return the bodies of which @p statement runs one
    std::vector<Block*> BodiesOf(const Statement& statement)
    {
        std::vector<Block*> bodies;
        for (const Id action : ActionsOf(m_program, statement))
        {
            bodies.push_back(&m_program.actions[action].body);
        }
        if (AppliesTable(statement) && m_program.tables[statement.id].defaultAction == NONE)
        {
            bodies.push_back(&m_nothing);
        }
        return bodies;
    }

    bool OwnsActions(const Statement& statement) const
    {
        const std::vector<Id> actions = ActionsOf(m_program, statement);
        return actions.empty() || m_users[actions[0]] == 1;
    }

    void SweepActions(const Statement& statement, FieldSet& live)
    {
        if (const std::vector<Block*> bodies = BodiesOf(statement); !bodies.empty())
        {
            SweepChoices(bodies, live, OwnsActions(statement));
        }
    }

    void DropZeros(Block& block, FieldSet& unknown, bool removes)
    {
        Block out;
        for (Statement& statement : block)
        {
            const bool idle = removes && statement.kind == StatementKind::ASSIGN &&
                              statement.args[0].op == Op::CONSTANT &&
                              statement.args[0].value == Value(0) &&
                              !unknown[Unwrap(statement.targets[0]).id];
            for (const Expr& target : statement.targets)
            {
                unknown.set(Unwrap(target).id);
            }
            DropZerosInChoices(BodiesOf(statement), unknown, OwnsActions(statement));
            DropZerosInChoices(BranchesOf(statement), unknown, removes);
            if (!idle)
            {
                out.push_back(std::move(statement));
            }
        }
        block = std::move(out);
    }

    void DropZerosInChoices(const std::vector<Block*>& choices, FieldSet& unknown, bool removes)
    {
        const FieldSet before = unknown;
        for (Block* choice : choices)
        {
            FieldSet own = before;
            DropZeros(*choice, own, removes);
            unknown |= own;
        }
    }

    Program& m_program;            ///< whose actions are changed
    const Side& m_side;            ///< the one in hand
    Block& m_control;              ///< its control
    FieldSet m_atEnd;              ///< what is read after that
    std::vector<uint32_t> m_users; ///< by action: the statements that can run it
    Block m_nothing;               ///< what a table without a default does on a miss
};

} // namespace

void
RemoveDeadCode(Program& program, const Side& side)
{
    DeadCodeRemover(program, side).Run();
}

} // namespace ns3::innet::pisa
