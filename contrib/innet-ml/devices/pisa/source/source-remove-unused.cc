// SPDX-License-Identifier: GPL-2.0-only

#include "source-passes.h"

namespace ns3::innet::pisa::source
{
namespace
{

void
Renumber(std::vector<Id>& ids, const std::vector<Id>& numbers)
{
    std::vector<Id> kept;
    for (const Id id : ids)
    {
        kept.insert(kept.end(), numbers[id] != NONE ? 1 : 0, numbers[id]);
    }
    ids = std::move(kept);
}

void
Renumber(Expr& expr, const std::vector<Id>& fields, const std::vector<Id>& headers)
{
    expr.id = expr.op == Op::FIELD      ? fields[expr.id]
              : expr.op == Op::IS_VALID ? headers[expr.id]
                                        : expr.id;
    for (Expr& arg : expr.args)
    {
        Renumber(arg, fields, headers);
    }
}

/// Keeps those of @p objects of which @p isUsed holds. @return their new numbers, or NONE
template <typename T, typename Predicate>
std::vector<Id>
KeepUsed(std::vector<T>& objects, Predicate isUsed)
{
    std::vector<Id> numbers;
    std::vector<T> kept;
    for (Id id = 0; id < objects.size(); ++id)
    {
        numbers.push_back(isUsed(id) ? kept.size() : NONE);
        if (numbers.back() != NONE)
        {
            kept.push_back(std::move(objects[id]));
        }
    }
    objects = std::move(kept);
    return numbers;
}

void
RenumberHeaders(Program& program, const std::vector<Id>& headers)
{
    using Kind = StatementKind;
    for (Field& field : program.fields)
    {
        field.header = headers[field.header];
    }
    for (HeaderUnion& group : program.unions)
    {
        Renumber(group.members, headers);
    }
    for (HeaderStack& stack : program.stacks)
    {
        stack.ofUnions ? void() : Renumber(stack.elements, headers);
    }
    Renumber(program.deparser, headers);
    Renumber(program.ingressEmits, headers);
    ForEachBlock(program, [&](Block& block) {
        EditStatements(block, [&](Statement& s) {
            const bool namesHeader = (s.kind >= Kind::SET_VALID && s.kind <= Kind::COPY_HEADER) ||
                                     s.kind == Kind::EXTRACT;
            s.id = namesHeader ? headers[s.id] : s.id;
            s.index = s.kind == Kind::COPY_HEADER ? headers[s.index] : s.index;
        });
    });
}

} // namespace

void
RemoveUnusedVariables(Program& program, const std::set<Id>& locals)
{
    std::vector<bool> isIdle = FindVariables(program, locals);
    EditExpressions(program, [&](const Expr& whole, bool) {
        ForEachExpr(whole, [&](const Expr& expr) {
            expr.op == Op::FIELD ? void(isIdle[expr.id] = false) : void();
        });
    });
    const std::vector<Id> fields = KeepUsed(program.fields, [&](Id id) { return !isIdle[id]; });
    for (Header& header : program.headers)
    {
        Renumber(header.fields, fields);
    }
    const std::vector<Id> headers = KeepUsed(program.headers, [&](Id id) {
        return locals.count(id) == 0 || !program.headers[id].fields.empty();
    });
    RenumberHeaders(program, headers);
    EditExpressions(program, [&](Expr& expr, bool) { Renumber(expr, fields, headers); });
    for (Meter& meter : program.meters)
    {
        meter.result = meter.result == NONE ? NONE : fields[meter.result];
    }
    for (auto* list : {&program.verifiedChecksums, &program.updatedChecksums})
    {
        for (Checksum& checksum : *list)
        {
            checksum.field = fields[checksum.field];
        }
    }
}

} // namespace ns3::innet::pisa::source
