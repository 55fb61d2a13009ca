// SPDX-License-Identifier: GPL-2.0-only
#include "npl-layout.h"

#include "ns3/innet-text.h"

#include <algorithm>
#include <utility>

namespace ns3::innet
{

using namespace pisa;

NplCode::NplCode(const NplLayout& layout)
    : m_layout(layout)
{
}

void
NplCode::Line(const std::string& text)
{
    m_text.append(text.empty() ? 0 : 4 * m_depth, ' ').append(text) += '\n';
}

void
NplCode::Open(const std::string& text)
{
    Line(text + " {");
    ++m_depth;
}

void
NplCode::Close()
{
    --m_depth;
    Line(m_depth == 0 ? "}\n" : "}");
}

std::string
NplCode::Take()
{
    return std::exchange(m_text, "");
}

void
NplCode::WriteBlock(const Block& block, Id action)
{
    m_action = action;
    for (const Statement& statement : block)
    {
        m_temporaries.clear();
        WriteStatement(statement);
    }
}

void
NplCode::WriteBranches(const std::string& condition, const Block& then, const Block& otherwise)
{
    Open("if (" + condition + ")");
    WriteBlock(then, m_action);
    if (!otherwise.empty())
    {
        --m_depth;
        Open("} else");
        WriteBlock(otherwise, m_action);
    }
    Close();
}

void
NplCode::WriteStatement(const Statement& statement)
{
    switch (statement.kind)
    {
    case StatementKind::ASSIGN: {
        const Expr& target = statement.targets[0];
        const Id field = target.op == Op::SLICE ? target.args[0].id : target.id;
        const std::string bits =
            target.op == Op::SLICE
                ? Concat("[", target.index + target.type.width - 1, ":", target.index, "]")
                : "";
        const std::string value = Compute(statement.args[0]);
        m_written.insert(field);
        Line(Field(field) + bits + " = " + value + ";");
        break;
    }
    case StatementKind::IF:
        WriteBranches(Test(statement.args[0]), statement.body, statement.otherwise);
        break;
    case StatementKind::APPLY:
    case StatementKind::SWITCH:
        WriteLookup(statement);
        break;
    case StatementKind::CALL:
        for (size_t i = 0; i < statement.args.size(); ++i)
        {
            const std::string value = Compute(statement.args[i]);
            Line(Parameter(statement.id, i) + " = " + value + ";");
        }
        Line(m_layout.actions[statement.id] + "();");
        break;
    case StatementKind::DROP:
        Line(Concat(Field(EGRESS_SPEC), " = ", DROP_PORT, ";"));
        break;
    case StatementKind::SET_INVALID:
        Line(Valid(statement.id) + " = 0;");
        break;
    case StatementKind::SET_VALID:
        Open("if (" + Valid(statement.id) + " == 0)");
        for (const Id field : m_layout.program.headers[statement.id].fields)
        {
            m_written.insert(field);
            Line(Field(field) + " = 0;");
        }
        Line(Valid(statement.id) + " = 1;");
        Close();
        break;
    default:
        m_layout.Refuse(Concat("the statement ", ToString(statement.kind)));
    }
}

void
NplCode::WriteLookup(const Statement& statement)
{
    const Table& table = m_layout.program.tables[statement.id];
    const std::string& name = m_layout.tables[statement.id];
    if (!m_lookedUp.insert(statement.id).second)
    {
        m_layout.Refuse("table " + Quote(table.name) + " twice");
    }
    for (size_t i = 0; i < table.keys.size(); ++i)
    {
        const std::string value = Compute(table.keys[i].value);
        Line(Variable(Concat(name, "/key", i), table.keys[i].value.type.width) + " = " + value +
             ";");
    }
    // Actions are numbered from 1 in each table, so that 0 is a miss.
    const std::string chosen = Variable(name + "/action", 16);
    Line(chosen + " = 0;");
    Line(name + ".lookup(0);");
    const auto conditionFor = [&](const std::vector<Id>& actions) {
        std::vector<std::string> tests;
        for (const Id action : actions)
        {
            tests.push_back(Concat(chosen,
                                   " == ",
                                   std::find(table.actions.begin(), table.actions.end(), action) -
                                       table.actions.begin() + 1));
            if (action == table.defaultAction)
            {
                tests.push_back(chosen + " == 0");
            }
        }
        return Join(tests, " || ");
    };
    for (size_t i = 0; i < table.defaultArgs.size(); ++i)
    {
        Line(Concat("if (",
                    chosen,
                    " == 0) { ",
                    Parameter(table.defaultAction, i),
                    " = ",
                    table.defaultArgs[i].ToString(),
                    "; }"));
    }
    for (const Id action : table.actions)
    {
        Line(Concat("if (", conditionFor({action}), ") { ", m_layout.actions[action], "(); }"));
    }
    std::vector<Id> covered;
    for (const Case& branch : statement.cases)
    {
        WriteBranches(conditionFor(branch.actions), branch.body, {});
        covered.insert(covered.end(), branch.actions.begin(), branch.actions.end());
    }
    if (statement.kind == StatementKind::SWITCH && !statement.otherwise.empty())
    {
        WriteBranches(covered.empty() ? "1 == 1" : "!(" + conditionFor(covered) + ")",
                      statement.otherwise,
                      {});
    }
    else if (!statement.body.empty() || !statement.otherwise.empty())
    {
        WriteBranches(chosen + " != 0", statement.body, statement.otherwise);
    }
}

void
NplCode::WriteAction(Id action)
{
    if (m_actions.insert(action).second)
    {
        Open("function " + m_layout.actions[action] + "()");
        WriteBlock(m_layout.program.actions[action].body, action);
        Close();
    }
}

void
NplCode::WriteTable(Id table)
{
    const Table& source = m_layout.program.tables[table];
    const std::string& name = m_layout.tables[table];
    for (const Id action : source.actions)
    {
        WriteAction(action);
    }
    Open("logical_table " + name);
    Line("table_type : hash;");
    Line(Concat("minsize : ", source.size, ";"));
    Line(Concat("maxsize : ", source.size, ";"));
    Open("keys");
    for (size_t i = 0; i < source.keys.size(); ++i)
    {
        Line(Concat("bit[", source.keys[i].value.type.width, "] ", m_layout.keys[table][i], ";"));
    }
    Close();
    std::vector<std::string> assignments{Variable(name + "/action", 16) + " = action;"};
    Open("fields");
    Line("bit[16] action;");
    for (const auto& [action, names] : m_layout.parameters[table])
    {
        for (size_t i = 0; i < names.size(); ++i)
        {
            Line(Concat("bit[",
                        m_layout.program.actions[action].parameters[i].type.width,
                        "] ",
                        names[i],
                        ";"));
            assignments.push_back(Parameter(action, i) + " = " + names[i] + ";");
        }
    }
    Close();
    Open("key_construct()");
    for (size_t i = 0; i < source.keys.size(); ++i)
    {
        Line(m_layout.keys[table][i] + " = " +
             Variable(Concat(name, "/key", i), source.keys[i].value.type.width) + ";");
    }
    Close();
    Open("fields_assign()");
    Open("if (_LOOKUP0 == 1 && _VALID == 1)");
    for (const std::string& assignment : assignments)
    {
        Line(assignment);
    }
    Close();
    Close();
    Close();
}

} // namespace ns3::innet
