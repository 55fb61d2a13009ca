// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-blocks.h"

namespace ns3::innet::pisa
{
namespace
{

/// The arguments of a block's annotation. Each is empty if the block does not ask for it.
enum BlockArgument : uint8_t
{
    BLOCK_STAGE,
    BLOCK_IN_HASH,
    BLOCK_ARGUMENTS
};

/// @return that argument of @p block; a stored program may name any block, or none
std::string
ArgumentOfBlock(const Program& program, uint32_t block, BlockArgument which)
{
    const Annotation* note = block == 0 || block > program.annotations.size()
                                 ? nullptr
                                 : &program.annotations[block - 1];
    return note != nullptr && note->name == "block" && note->args.size() == BLOCK_ARGUMENTS
               ? note->args[which]
               : "";
}

} // namespace

uint32_t
AddBlockNote(Program& program, const std::string& stage, bool inHash)
{
    program.annotations.push_back({"block", {stage, inHash ? "in_hash" : ""}});
    return program.annotations.size();
}

uint64_t
PutInBlock(Program& program, Statement& statement, uint32_t block)
{
    const std::string stage = ArgumentOfBlock(program, block, BLOCK_STAGE);
    if (statement.kind == StatementKind::APPLY || statement.kind == StatementKind::SWITCH)
    {
        Annotations& own = program.tables[statement.id].annotations;
        if (!stage.empty() && FindByName(own, "stage") == NONE)
        {
            own.push_back({"stage", {stage}});
        }
    }
    else if (const uint32_t inner = BlockOf(statement); inner == 0)
    {
        statement.index = block;
    }
    else if (inner != NONE && ArgumentOfBlock(program, inner, BLOCK_STAGE).empty())
    {
        program.annotations[inner - 1].args[BLOCK_STAGE] = stage;
    }
    std::vector<Block*> branches = {&statement.body, &statement.otherwise};
    for (Case& branch : statement.cases)
    {
        branches.push_back(&branch.body);
    }
    uint64_t count = 1;
    for (Block* branch : branches)
    {
        for (Statement& inner : *branch)
        {
            count += PutInBlock(program, inner, block);
        }
    }
    return count;
}

uint32_t
BlockOf(const Statement& statement)
{
    using Kind = StatementKind;
    const Kind kind = statement.kind;
    const bool isFree = kind == Kind::ASSIGN || kind == Kind::CALL || kind == Kind::SET_VALID ||
                        kind == Kind::SET_INVALID || (kind >= Kind::EXECUTE && kind <= Kind::METER);
    return isFree ? statement.index : NONE;
}

bool
IsInHash(const Program& program, const Statement& statement)
{
    return statement.kind == StatementKind::ASSIGN &&
           !ArgumentOfBlock(program, statement.index, BLOCK_IN_HASH).empty();
}

Annotations
WishesOf(const Program& program, const Statement& statement)
{
    const std::string stage = ArgumentOfBlock(program, BlockOf(statement), BLOCK_STAGE);
    return stage.empty() ? Annotations() : Annotations{{"stage", {stage}}};
}

} // namespace ns3::innet::pisa
