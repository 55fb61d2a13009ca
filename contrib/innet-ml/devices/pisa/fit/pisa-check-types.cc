// SPDX-License-Identifier: GPL-2.0-only

// P4 that is right, and that p4c refuses for a Tofino before it places anything.
// backends/tofino/bf-p4c/midend: check_header_alignment.cpp and elim_cast.cpp.

#include "pisa-fit-passes.h"

#include "ns3/innet-text.h"

namespace ns3::innet::pisa
{
namespace
{

/// The compiler turns such a cast into a slice, which is unsigned, and fails its own type check.
void
CheckSignedCuts(const Program& program, const Expr& expr, const SourceLocation& source, Fit& fit)
{
    if (expr.op == Op::CAST && expr.type.isSigned && expr.args[0].type.isSigned &&
        expr.type.width < expr.args[0].type.width)
    {
        Refuse(fit,
               "phv",
               source,
               Concat("the compiler cannot cut a signed value by a cast, as in ",
                      ToString(program, expr),
                      "; cast its slice [",
                      expr.type.width - 1,
                      ":0]"));
    }
    for (size_t i = 0; expr.op <= Op::SELECT && i < expr.args.size(); ++i)
    {
        CheckSignedCuts(program, expr.args[i], source, fit);
    }
}

bool
IsWidenedHash(const Expr& index)
{
    return index.op == Op::CAST && index.args[0].op == Op::HASH &&
           index.args[0].type.width < index.type.width;
}

} // namespace

void
CheckTypes(const Program& program, Fit& fit)
{
    for (const Field& field : program.fields)
    {
        if (FindAnnotation(field.annotations, "ragged") != nullptr)
        {
            Refuse(fit,
                   "phv",
                   {},
                   Concat("the header type ",
                          program.headers[field.header].typeName,
                          " is not whole bytes; add ",
                          field.type.width,
                          " bits of padding"));
        }
    }
    const auto check = [&](const Statement& statement) {
        if (statement.kind == StatementKind::ASSIGN || statement.kind == StatementKind::IF)
        {
            CheckSignedCuts(program, statement.args[0], statement.source, fit);
        }
        else if (UsesExtern(statement) && IsWidenedHash(statement.args[0]))
        {
            Refuse(
                fit,
                "stage.hash_slices",
                statement.source,
                "the compiler cannot widen a hash into an index; give the Hash the index's type");
        }
    };
    ForEachReachable(program, program.ingress, check);
    ForEachReachable(program, program.egress, check);
}

} // namespace ns3::innet::pisa
