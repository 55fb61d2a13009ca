// SPDX-License-Identifier: GPL-2.0-only

#include "source-passes.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-expressions.h"

namespace ns3::innet::pisa::source
{
namespace
{

/// @return the intrinsic field that usually chooses what @p statement sends, or NONE
Id
FindUsualSelector(const Program& program, const Statement& statement, const std::string& side)
{
    const char* kind = statement.kind == StatementKind::CLONE      ? "mirror"
                       : statement.kind == StatementKind::RESUBMIT ? "resubmit"
                       : statement.kind == StatementKind::EXTERN   ? "digest"
                                                                   : nullptr;
    return kind == nullptr ? NONE : FindField(program, Concat(side, "_dprsr_md.", kind, "_type"));
}

/// @param tested The fields that the conditions around @p block read.
void
EnableSends(const Program& program,
            Block& block,
            const std::string& side,
            const std::set<Id>& tested)
{
    Block out;
    for (Statement& statement : block)
    {
        if (statement.kind == StatementKind::IF)
        {
            std::set<Id> more = tested;
            ForEachExpr(statement.args[0], [&](const Expr& expr) {
                more.insert(expr.op == Op::FIELD ? expr.id : NONE);
            });
            EnableSends(program, statement.body, side, more);
            EnableSends(program, statement.otherwise, side, more);
        }
        else if (const Id usual = FindUsualSelector(program, statement, side);
                 usual != NONE && !tested.empty() && tested.count(usual) == 0)
        {
            Statement& enable = out.emplace_back();
            enable.kind = StatementKind::ASSIGN;
            enable.targets = {FieldExpr(program, ValidityOf(program, usual))};
            enable.args = {Constant(1, 1)};
            enable.source = statement.source;
        }
        out.push_back(std::move(statement));
    }
    block = std::move(out);
}

} // namespace

void
HonourOwnSelectors(Program& program)
{
    EnableSends(program, program.ingressDeparser, "ig", {});
    EnableSends(program, program.egressDeparser, "eg", {});
}

} // namespace ns3::innet::pisa::source
