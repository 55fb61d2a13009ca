// SPDX-License-Identifier: GPL-2.0-only

// A deparser tests no condition: it sends the old checksum under one validity bit, and the new one
// under another. p4c, backends/tofino/bf-p4c/parde/deparser_checksum_update.cpp.

#include "pisa-midend.h"
#include "pisa-rewrite.h"

#include <map>

namespace ns3::innet::pisa
{
namespace
{

using Choices = std::map<Id, std::vector<Expr>>; ///< By checksum: the bits that decide on it.

void
ListTested(const Expr& condition, std::vector<Expr>& bits)
{
    if (condition.op == Op::FIELD || condition.op == Op::IS_VALID ||
        (condition.op == Op::SLICE && condition.args[0].op == Op::FIELD))
    {
        return AddDistinct(bits, condition);
    }
    for (const Expr& arg : condition.args)
    {
        ListTested(arg, bits);
    }
}

void
FindChoices(const Program& program,
            const Block& block,
            const std::vector<Expr>& tested,
            Choices& out)
{
    for (const Statement& statement : block)
    {
        if (statement.kind == StatementKind::IF)
        {
            std::vector<Expr> more = tested;
            ListTested(statement.args[0], more);
            FindChoices(program, statement.body, more, out);
            FindChoices(program, statement.otherwise, more, out);
        }
        else if (statement.kind == StatementKind::ASSIGN && Contains(statement.args[0], Op::HASH))
        {
            const Id field = Unwrap(statement.targets[0]).id;
            std::vector<Expr>& bits = out[field];
            AddDistinct(bits, MakeExpr(Op::IS_VALID, 1, {}, program.fields[field].header));
            for (const Expr& bit : tested)
            {
                AddDistinct(bits, bit);
            }
        }
    }
}

} // namespace

void
AddChecksumChoices(Program& program, const Side& side)
{
    Choices choices;
    FindChoices(program,
                side.isEgress ? program.egressDeparser : program.ingressDeparser,
                {},
                choices);
    for (const auto& [field, bits] : choices)
    {
        if (bits.size() == 1)
        {
            continue;
        }
        Table table;
        table.name = FieldName(program, field) + (side.isEgress ? ".egress_choice" : ".choice");
        table.actions = {static_cast<Id>(program.actions.size())};
        table.size = 2;
        table.annotations = {{"run_before_exit"}};
        for (const Expr& bit : bits)
        {
            table.keys.push_back({ToString(program, bit), bit});
        }
        Statement choose;
        choose.kind = StatementKind::SET_VALID;
        choose.id = static_cast<Id>(program.headers.size());
        program.headers.push_back({table.name, table.name, {}, false});
        program.actions.push_back({table.name, {}, {choose}, {}});

        Statement& apply = (side.isEgress ? program.egress : program.ingress).emplace_back();
        apply.kind = StatementKind::APPLY;
        apply.id = static_cast<Id>(program.tables.size());
        program.tables.push_back(std::move(table));
    }
}

} // namespace ns3::innet::pisa
