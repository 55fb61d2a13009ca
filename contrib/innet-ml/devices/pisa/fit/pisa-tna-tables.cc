// SPDX-License-Identifier: GPL-2.0-only

// Shapes the statements of a control into tables that p4c places well.

#include "pisa-tna-passes.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

constexpr size_t STATEFUL_ALUS_OF_STAGE = 4; ///< on both chips
constexpr size_t MOST_BRANCH_ROWS = 64;

/// A path through a tree of branches: what it takes, and what it then does. The first that fits
/// wins.
struct BranchRow
{
    std::map<size_t, Value> tests;       ///< by key
    std::vector<const Statement*> steps; ///< in the tree
};

using BranchRows = std::vector<BranchRow>;

/// The paths through an IF, if its conditions only compare fields with constants for equality.
class BranchFlattener
{
  public:
    BranchFlattener(const Program& program, const Statement& branch)
        : m_program(program)
    {
        rows = Flatten(branch);
        Touches reads;
        for (const Expr& key : keys)
        {
            AddTouches(program, key, Touch::MATCH, reads);
        }
        if (m_failed || DependsOn(reads, TouchesOf(program, Block{branch})))
        {
            rows.clear();
        }
    }

    std::vector<Expr> keys; ///< what the conditions test
    BranchRows rows;        ///< none if it cannot be a table

  private:
    BranchRows Flatten(const Statement& statement)
    {
        if (statement.kind == StatementKind::IF)
        {
            return Choose(statement.args[0], Flatten(statement.body), Flatten(statement.otherwise));
        }
        m_failed = m_failed || statement.kind == StatementKind::EXIT ||
                   !ActionsOf(m_program, statement).empty() || AppliesTable(statement);
        return {{{}, {&statement}}};
    }

    BranchRows Flatten(const Block& block)
    {
        BranchRows all(1);
        for (size_t i = 0; i < block.size() && !m_failed; ++i)
        {
            all = Combine(all, Flatten(block[i]));
        }
        return all;
    }

    /// @return each path of @p first followed by each of @p second
    BranchRows Combine(const BranchRows& first, const BranchRows& second)
    {
        BranchRows all;
        for (const BranchRow& before : first)
        {
            for (const BranchRow& after : second)
            {
                BranchRow row = before;
                bool possible = true;
                for (const auto& test : after.tests)
                {
                    possible = possible && row.tests.insert(test).first->second == test.second;
                }
                row.steps.insert(row.steps.end(), after.steps.begin(), after.steps.end());
                if (possible)
                {
                    Append(all, row);
                }
            }
        }
        return all;
    }

    /// Leaves out a row that an earlier one always takes the packets of.
    void Append(BranchRows& all, const BranchRow& row)
    {
        const auto hides = [&](const BranchRow& earlier) {
            return std::includes(row.tests.begin(),
                                 row.tests.end(),
                                 earlier.tests.begin(),
                                 earlier.tests.end());
        };
        m_failed = m_failed || all.size() >= MOST_BRANCH_ROWS;
        if (!m_failed && std::none_of(all.begin(), all.end(), hides))
        {
            all.push_back(row);
        }
    }

    BranchRows Choose(const Expr& condition, const BranchRows& yes, const BranchRows& no)
    {
        const std::vector<Expr>& args = condition.args;
        switch (condition.op)
        {
        case Op::LOGICAL_NOT:
            return Choose(args[0], no, yes);
        case Op::LOGICAL_AND:
            return Choose(args[0], Choose(args[1], yes, no), no);
        case Op::LOGICAL_OR:
            return Choose(args[0], yes, Choose(args[1], yes, no));
        case Op::EQUAL:
            return Test(args[0], args[1], yes, no);
        case Op::NOT_EQUAL:
            return Test(args[0], args[1], no, yes);
        default:
            return Test(condition, MakeConstant(1, 1), yes, no);
        }
    }

    BranchRows Test(const Expr& key, const Expr& value, const BranchRows& yes, const BranchRows& no)
    {
        m_failed = m_failed || value.op != Op::CONSTANT || key.type.isSigned ||
                   (key.op != Op::FIELD && key.op != Op::IS_VALID);
        AddDistinct(keys, key);
        const auto same = [&](const Expr& known) { return SameExpr(known, key); };
        const size_t index = std::find_if(keys.begin(), keys.end(), same) - keys.begin();
        BranchRows all = Combine({{{{index, value.value}}, {}}}, yes);
        for (const BranchRow& row : no)
        {
            Append(all, row);
        }
        return all;
    }

    const Program& m_program; ///< has the branch
    bool m_failed = false;    ///< whether it met what a table cannot do
};

Block
CopySteps(const BranchRow& row)
{
    Block block;
    for (const Statement* step : row.steps)
    {
        block.push_back(*step);
    }
    return block;
}

/// @return the rows of each register, if @p rows only execute registers that ignore each other
std::map<Id, BranchRows>
SplitByRegister(const Program& program, const BranchRows& rows)
{
    std::map<Id, BranchRows> split;
    std::map<Id, const Expr*> indices;
    for (size_t i = 0; i < rows.size(); ++i)
    {
        Touches earlier;
        for (const Statement* step : rows[i].steps)
        {
            const Id reg = RegisterOf(program, *step);
            const Touches touches = TouchesOf(program, *step);
            if (step->kind != StatementKind::EXECUTE || DependsOn(touches, earlier) ||
                DependsOn(earlier, touches) ||
                !SameExpr(*indices.try_emplace(reg, &step->args[0]).first->second, step->args[0]))
            {
                return {};
            }
            earlier.insert(earlier.end(), touches.begin(), touches.end());
            for (BranchRows& own = split[reg]; own.size() < rows.size();)
            {
                own.push_back({rows[own.size()].tests, {}});
            }
            split[reg][i].steps.push_back(step);
        }
    }
    return split;
}

/// @return whether each row is one action, and there are more of them than a gateway could choose
bool
SuitsOneTable(const Program& program, const BranchRows& rows)
{
    std::set<std::vector<const Statement*>> distinct;
    for (const BranchRow& row : rows)
    {
        const Block steps = CopySteps(row);
        if (EndOfGroup(program, steps.begin(), steps.end()) != steps.end() ||
            std::any_of(steps.begin(), steps.end(), UsesExtern))
        {
            return false;
        }
        distinct.insert(row.steps);
    }
    distinct.erase(std::vector<const Statement*>());
    return distinct.size() > 1;
}

/// @return the statement that applies a new table. No row is its default, which cannot use an
/// index.
Statement
AddBranchTable(Program& program,
               const std::string& stem,
               const std::vector<Expr>& keys,
               const BranchRows& rows,
               const SourceLocation& source)
{
    Table table;
    table.name = UnusedName(program.tables, stem);
    table.source = source;
    for (const Expr& key : keys)
    {
        const std::string name = key.op == Op::FIELD ? FieldName(program, key.id)
                                                     : program.headers[key.id].name + "_is_valid";
        table.keys.push_back({name, key, MatchKind::TERNARY});
    }
    std::map<std::vector<const Statement*>, std::string> names;
    for (const BranchRow& row : rows)
    {
        std::string& name = names[row.steps];
        if (name.empty())
        {
            const bool executes =
                !row.steps.empty() && row.steps[0]->kind == StatementKind::EXECUTE;
            name = executes ? "run_" + program.registerActions[row.steps[0]->id].name
                            : table.name + (row.steps.empty() ? "_nothing" : "_way");
            name = UnusedName(program.actions, name);
            table.actions.push_back(program.actions.size());
            program.actions.push_back({name, {}, CopySteps(row), source});
        }
        TableEntry entry{table.name, std::vector<Match>(keys.size(), Match::Any()), name};
        entry.priority = static_cast<int64_t>(rows.size() - table.constEntries.size());
        for (const auto& [key, value] : row.tests)
        {
            entry.keys[key] = value;
        }
        table.constEntries.push_back(std::move(entry));
    }
    table.size = rows.size();
    program.tables.push_back(std::move(table));
    Statement apply = MakeOperation(StatementKind::APPLY, program.tables.size() - 1);
    apply.source = source;
    return apply;
}

bool
SpansStages(const Program& program, const Statement& statement)
{
    return statement.kind == StatementKind::IF &&
           SplitByRegister(program, BranchFlattener(program, statement).rows).size() >
               STATEFUL_ALUS_OF_STAGE;
}

/// Appends @p branch to @p out, as tables if it can be.
void
Tabulate(Program& program, const Statement& branch, Block& out)
{
    const BranchFlattener flat(program, branch);
    const std::map<Id, BranchRows> split = SplitByRegister(program, flat.rows);
    for (const auto& [reg, rows] : split)
    {
        const std::string name = "access_" + program.registers[reg].name;
        out.push_back(AddBranchTable(program, name, flat.keys, rows, branch.source));
    }
    if (split.empty())
    {
        out.push_back(SuitsOneTable(program, flat.rows)
                          ? AddBranchTable(program, "branch", flat.keys, flat.rows, branch.source)
                          : branch);
    }
}

template <typename Change>
void
ForEachBranch(Statement& statement, const Change& change)
{
    change(statement.body);
    change(statement.otherwise);
    for (Case& branch : statement.cases)
    {
        change(branch.body);
    }
}

/**
 * Tofino 1 has one next table, so it finishes all that lies under a branch before it starts on what
 * is beside it. Plain tables can be placed in any order, and p4c finds one far sooner.
 */
void
TabulateIn(Program& program, Block& block)
{
    const auto spans = [&](const Statement& statement) { return SpansStages(program, statement); };
    const bool crowded = std::any_of(block.begin(), block.end(), spans);
    Block out;
    for (Statement& statement : block)
    {
        if (crowded && statement.kind == StatementKind::IF)
        {
            Tabulate(program, statement, out);
            continue;
        }
        ForEachBranch(statement, [&](Block& inner) { TabulateIn(program, inner); });
        out.push_back(std::move(statement));
    }
    block = std::move(out);
}

/**
 * p4c copies a computed value into each later use of its field, and then refuses the longer
 * expression. It also joins neighbouring hashes into one table, which has room for 32 bits of them.
 * It does not look into an action, so such statements are put in one.
 * @param touches Those of the whole control.
 */
void
ShieldIn(Program& program, Block& block, const Touches& touches)
{
    const auto isResult = [&](const Statement& statement) {
        return statement.kind == StatementKind::ASSIGN && !IsWiring(statement.args[0]) &&
               !UsesExtern(statement) && Reads(touches, Unwrap(statement.targets[0]).id);
    };
    const auto isHash = [](const Statement& statement) {
        return statement.kind == StatementKind::ASSIGN && UsesExtern(statement);
    };
    Block out;
    for (auto first = block.cbegin(); first != block.cend();)
    {
        const auto next = std::max(EndOfGroup(program, first, block.cend()), first + 1);
        auto result = std::find_if(first, next, isResult);
        if (result == next && next != block.cend() && isHash(*next))
        {
            result = std::find_if(first, next, isHash);
        }
        if (result != next)
        {
            const std::string& field = program.fields[Unwrap(result->targets[0]).id].name;
            out.push_back(MakeOperation(StatementKind::CALL, program.actions.size()));
            out.back().source = result->source;
            program.actions.push_back({"compute_" + field, {}, Block(first, next), result->source});
        }
        else
        {
            out.insert(out.end(), first, next);
        }
        first = next;
    }
    for (Statement& statement : out)
    {
        ForEachBranch(statement, [&](Block& inner) { ShieldIn(program, inner, touches); });
    }
    block = std::move(out);
}

} // namespace

void
TabulateBranches(Program& program)
{
    TabulateIn(program, program.ingress);
    TabulateIn(program, program.egress);
}

void
ShieldResults(Program& program)
{
    for (Block* control : {&program.ingress, &program.egress})
    {
        ShieldIn(program, *control, TouchesOf(program, *control));
    }
}

} // namespace ns3::innet::pisa
