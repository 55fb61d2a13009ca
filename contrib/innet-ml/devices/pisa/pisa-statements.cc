// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-builder.h"
#include "pisa-draft.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

namespace ns3::innet::pisa
{
namespace
{

using Kind = StatementKind;

std::vector<Expr>
Arguments(const std::vector<Term>& args,
          const std::vector<Parameter>& parameters,
          const SourceLocation& at)
{
    if (args.size() != parameters.size())
    {
        throw InputError(
            at.file,
            at.line,
            Concat("the call needs ", parameters.size(), " argument(s), not ", args.size()));
    }
    std::vector<Expr> typed;
    typed.reserve(args.size());
    for (size_t i = 0; i < args.size(); ++i)
    {
        typed.push_back(args[i].As(parameters[i].type, ToString(at)));
    }
    return typed;
}

Statement
WithIndex(Statement statement, uint32_t index)
{
    statement.index = index;
    return statement;
}

Statement
WithBranches(Statement statement, Block body, Block otherwise)
{
    statement.body = std::move(body);
    statement.otherwise = std::move(otherwise);
    return statement;
}

} // namespace

Statement
MakeStatement(StatementKind kind,
              Id id,
              SourceLocation at,
              std::vector<Expr> args,
              std::vector<Expr> targets)
{
    return {kind, id, 0, std::move(targets), std::move(args), {}, {}, {}, std::move(at)};
}

Key
Exact(Expr value, std::string name)
{
    return {std::move(name), std::move(value), MatchKind::EXACT};
}

Key
Lpm(Expr value, std::string name)
{
    return {std::move(name), std::move(value), MatchKind::LPM};
}

Key
Ternary(Expr value, std::string name)
{
    return {std::move(name), std::move(value), MatchKind::TERNARY};
}

Key
Range(Expr value, std::string name)
{
    return {std::move(name), std::move(value), MatchKind::RANGE};
}

Key
Optional(Expr value, std::string name)
{
    return {std::move(name), std::move(value), MatchKind::OPTIONAL};
}

Statement
Assign(const Expr& target, const Term& value, SourceLocation at)
{
    Expr typed = value.As(target.type, ToString(at));
    return MakeStatement(Kind::ASSIGN, 0, std::move(at), {std::move(typed)}, {target});
}

Statement
Output(const Expr& value, uint32_t number, SourceLocation at)
{
    return Assign({Op::OUTPUT, value.type, number, 0, {}, {}}, value, std::move(at));
}

Statement
If(const Expr& condition, Block then, Block otherwise, SourceLocation at)
{
    return WithBranches(MakeStatement(Kind::IF, 0, std::move(at), {condition}),
                        std::move(then),
                        std::move(otherwise));
}

Statement
Group(Block statements)
{
    return WithIndex(If(Constant(1, 1), std::move(statements)), GROUP_MARK);
}

Statement
Apply(const TableRef& table, Block onHit, Block onMiss, SourceLocation at)
{
    return WithBranches(MakeStatement(Kind::APPLY, table.id, std::move(at)),
                        std::move(onHit),
                        std::move(onMiss));
}

Case
On(const std::vector<ActionRef>& actions, Block body)
{
    Case branch{{}, std::move(body)};
    for (const ActionRef& action : actions)
    {
        branch.actions.push_back(action.id);
    }
    return branch;
}

Statement
Switch(const TableRef& table, std::vector<Case> cases, Block otherwise, SourceLocation at)
{
    Statement statement = MakeStatement(Kind::SWITCH, table.id, std::move(at));
    statement.cases = std::move(cases);
    statement.otherwise = std::move(otherwise);
    return statement;
}

Statement
Call(const ActionRef& action, const std::vector<Term>& args, SourceLocation at)
{
    auto typed = Arguments(args, action.draft->program.actions[action.id].parameters, at);
    return MakeStatement(Kind::CALL, action.id, std::move(at), std::move(typed));
}

Statement
Execute(const RegisterActionRef& action,
        const Term& index,
        std::vector<Expr> targets,
        SourceLocation at)
{
    return MakeStatement(Kind::EXECUTE,
                         action.id,
                         std::move(at),
                         {index.Get()},
                         std::move(targets));
}

Statement
CallExtern(const ExternRef& function,
           const std::vector<Term>& args,
           std::vector<Expr> targets,
           SourceLocation at)
{
    auto typed = Arguments(args, function.draft->program.externs[function.id].inputs, at);
    return MakeStatement(Kind::EXTERN,
                         function.id,
                         std::move(at),
                         std::move(typed),
                         std::move(targets));
}

Statement
Exit(SourceLocation at)
{
    return MakeStatement(Kind::EXIT, 0, std::move(at));
}

Statement
Drop(SourceLocation at)
{
    return MakeStatement(Kind::DROP, 0, std::move(at));
}

Statement
SetValid(const HeaderRef& header, SourceLocation at)
{
    return MakeStatement(Kind::SET_VALID, header.id, std::move(at));
}

Statement
SetInvalid(const HeaderRef& header, SourceLocation at)
{
    return MakeStatement(Kind::SET_INVALID, header.id, std::move(at));
}

Statement
CopyHeader(const HeaderRef& to, const HeaderRef& from, SourceLocation at)
{
    return WithIndex(MakeStatement(Kind::COPY_HEADER, to.id, std::move(at)), from.id);
}

Statement
PushFront(const StackRef& stack, uint32_t count, SourceLocation at)
{
    return WithIndex(MakeStatement(Kind::PUSH_FRONT, stack.id, std::move(at)), count);
}

Statement
PopFront(const StackRef& stack, uint32_t count, SourceLocation at)
{
    return WithIndex(MakeStatement(Kind::POP_FRONT, stack.id, std::move(at)), count);
}

Statement
ReadRegister(const Expr& target, const RegisterRef& reg, const Term& index, SourceLocation at)
{
    return MakeStatement(Kind::REGISTER_READ, reg.id, std::move(at), {index.Get()}, {target});
}

Statement
WriteRegister(const RegisterRef& reg, const Term& index, const Term& value, SourceLocation at)
{
    Expr typed = value.As(reg.draft->program.registers[reg.id].type, ToString(at));
    return MakeStatement(Kind::REGISTER_WRITE,
                         reg.id,
                         std::move(at),
                         {index.Get(), std::move(typed)});
}

Statement
Count(const CounterRef& counter, const Term& index, SourceLocation at)
{
    return MakeStatement(Kind::COUNT, counter.id, std::move(at), {index.Get()});
}

Statement
ExecuteMeter(const MeterRef& meter, const Term& index, const Expr& colour, SourceLocation at)
{
    return MakeStatement(Kind::METER, meter.id, std::move(at), {index.Get()}, {colour});
}

Statement
Clone(const Term& session, std::vector<Expr> keep, SourceLocation at)
{
    keep.insert(keep.begin(), session.Get());
    return MakeStatement(Kind::CLONE, 0, std::move(at), std::move(keep));
}

Statement
Resubmit(std::vector<Expr> keep, SourceLocation at)
{
    return MakeStatement(Kind::RESUBMIT, 0, std::move(at), std::move(keep));
}

Statement
Recirculate(std::vector<Expr> keep, SourceLocation at)
{
    return MakeStatement(Kind::RECIRCULATE, 0, std::move(at), std::move(keep));
}

Statement
Truncate(const Term& bytes, SourceLocation at)
{
    return MakeStatement(Kind::TRUNCATE, 0, std::move(at), {bytes.Get()});
}

Statement
Advance(const Term& bits, SourceLocation at)
{
    return MakeStatement(Kind::ADVANCE, 0, std::move(at), {bits.Get()});
}

Statement
Verify(const Expr& condition, const Expr& error, SourceLocation at)
{
    return MakeStatement(Kind::VERIFY, 0, std::move(at), {condition, error});
}

} // namespace ns3::innet::pisa
