// SPDX-License-Identifier: GPL-2.0-only

#include "source-jumps.h"

#include "ns3/pisa-expressions.h"
#include "ns3/source-text.h"

#include <algorithm>

namespace ns3::innet::pisa::source
{
namespace
{

bool
IsJump(const Statement& statement, Jump jump)
{
    return statement.kind == StatementKind::EXIT && statement.id == jump;
}

/// @return the blocks of which one runs, or none if @p statement does not branch
template <typename S>
auto
BranchesOf(S& statement)
{
    std::vector<decltype(&statement.body)> branches;
    branches.reserve(statement.cases.size());
    for (auto& branch : statement.cases)
    {
        branches.push_back(&branch.body);
    }
    if (statement.kind == StatementKind::IF || statement.kind == StatementKind::APPLY)
    {
        branches.push_back(&statement.body);
    }
    if (!branches.empty() || statement.kind == StatementKind::SWITCH)
    {
        branches.push_back(&statement.otherwise);
    }
    return branches;
}

bool
MayJump(const Statement& statement, Jump jump)
{
    const auto branches = BranchesOf(statement);
    return IsJump(statement, jump) ||
           std::any_of(branches.begin(), branches.end(), [&](const Block* branch) {
               return HasJump(*branch, jump);
           });
}

/// One run of RemoveJumps.
struct JumpRemover
{
    Statement Set(const Expr& flag, uint64_t value, const SourceLocation& source) const
    {
        return {StatementKind::ASSIGN, 0, 0, {flag}, {Constant(value, 1)}, {}, {}, {}, source};
    }

    /// With a @p flag, each jump must set it, since something outside @p block looks at it.
    bool Run(Block& block, std::optional<Expr> flag, uint32_t depth) const
    {
        const auto jumps = [this](const Statement& each) { return MayJump(each, jump); };
        const auto first = std::find_if(block.begin(), block.end(), jumps);
        if (first == block.end() || depth > MAX_NESTING)
        {
            return first == block.end();
        }
        Statement statement = std::move(*first);
        Block rest(std::make_move_iterator(first + 1), std::make_move_iterator(block.end()));
        block.erase(first, block.end());
        if (IsJump(statement, jump))
        {
            block.insert(block.end(),
                         flag ? 1 : 0,
                         Set(flag.value_or(Expr()), 1, statement.source));
            return true;
        }
        const std::vector<Block*> branches = BranchesOf(statement);
        std::vector<Block*> open;
        std::copy_if(branches.begin(),
                     branches.end(),
                     std::back_inserter(open),
                     [this](Block* each) { return !AlwaysJumps(*each, jump); });
        const bool needsGuard = open.size() > 1 && !rest.empty();
        bool good = !needsGuard || Run(rest, flag, depth + 1);
        if (open.size() == 1)
        {
            std::move(rest.begin(), rest.end(), std::back_inserter(*open[0]));
        }
        else if (needsGuard && !flag)
        {
            flag = makeFlag();
            block.push_back(Set(*flag, 0, statement.source));
        }
        for (Block* branch : branches)
        {
            good = good && Run(*branch, flag, depth + 1);
        }
        block.push_back(std::move(statement));
        if (needsGuard)
        {
            block.push_back({StatementKind::IF,
                             0,
                             0,
                             {},
                             {*flag == 0},
                             std::move(rest),
                             {},
                             {},
                             block.back().source});
        }
        return good;
    }

    Jump jump;
    const std::function<Expr()>& makeFlag;
};

uint32_t
MeasureDepth(const Block& block)
{
    uint32_t depth = 0;
    for (const Statement& statement : block)
    {
        for (const Block* branch : BranchesOf(statement))
        {
            depth = std::max(depth, MeasureDepth(*branch) + 1);
        }
    }
    return depth;
}

} // namespace

bool
HasJump(const Block& block, Jump jump)
{
    return std::any_of(block.begin(), block.end(), [&](const Statement& each) {
        return MayJump(each, jump);
    });
}

bool
AlwaysJumps(const Block& block, Jump jump)
{
    return std::any_of(block.begin(), block.end(), [&](const Statement& statement) {
        const auto branches = BranchesOf(statement);
        const auto always = [&](const Block* branch) { return AlwaysJumps(*branch, jump); };
        return branches.empty() ? IsJump(statement, jump)
                                : std::all_of(branches.begin(), branches.end(), always);
    });
}

size_t
InsertBeforeJumps(Block& block, Jump jump, const Block& statements)
{
    size_t count = 0;
    for (auto at = block.begin(); at != block.end(); ++at)
    {
        if (IsJump(*at, jump))
        {
            block.insert(block.erase(at + 1, block.end()) - 1,
                         statements.begin(),
                         statements.end());
            return count + 1;
        }
        for (Block* branch : BranchesOf(*at))
        {
            count += InsertBeforeJumps(*branch, jump, statements);
        }
    }
    return count;
}

bool
RemoveJumps(Block& block, Jump jump, const std::function<Expr()>& makeFlag)
{
    return !HasJump(block, jump) || (JumpRemover{jump, makeFlag}.Run(block, std::nullopt, 0) &&
                                     MeasureDepth(block) <= MAX_NESTING);
}

} // namespace ns3::innet::pisa::source
