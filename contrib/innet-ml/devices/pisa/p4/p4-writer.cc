// SPDX-License-Identifier: GPL-2.0-only

#include "p4-writer.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-rewrite.h"

#include <algorithm>
#include <utility>

namespace ns3::innet
{

using namespace pisa;

P4Writer::P4Writer(const P4Layout& layout)
    : m_layout(layout),
      m_program(layout.program),
      m_names(layout.names),
      m_control(&layout.ingress)
{
}

void
P4Writer::Line(const std::string& text)
{
    m_text.append(4 * m_depth, ' ').append(text).push_back('\n');
}

void
P4Writer::Open(const std::string& text)
{
    Line(text + " {");
    ++m_depth;
}

void
P4Writer::Close(const char* after)
{
    if (EndsWith(m_text, "\n\n"))
    {
        m_text.pop_back();
    }
    --m_depth;
    if (EndsWith(m_text, "{\n"))
    {
        m_text.back() = ' ';
        m_text.append("}").append(after).push_back('\n');
        return;
    }
    Line(std::string("}") + after);
}

void
P4Writer::Gap()
{
    if (!m_text.empty() && !EndsWith(m_text, "\n\n") && !EndsWith(m_text, "{\n"))
    {
        m_text.push_back('\n');
    }
}

void
P4Writer::OpenBlock(const std::string& head, const std::vector<std::string>& parameters)
{
    Gap();
    Open(head + "(" + Join(parameters, ",\n" + std::string(head.size() + 1, ' ')) + ")");
}

std::string
P4Writer::Take()
{
    return std::exchange(m_text, {});
}

void
P4Writer::WriteBlock(const Block& block)
{
    for (const Statement& statement : block)
    {
        WriteStatement(statement);
    }
}

void
P4Writer::WriteStatement(const Statement& statement)
{
    m_source = statement.source;
    if (WriteSpecial(statement))
    {
        return;
    }
    switch (statement.kind)
    {
    case StatementKind::ASSIGN:
        return Line(Value(statement.targets[0]) + " = " + Value(statement.args[0]) + ";");
    case StatementKind::IF:
        return WriteBranches(Condition(statement.args[0]), statement);
    case StatementKind::APPLY:
        if (statement.body.empty() && statement.otherwise.empty())
        {
            return Line(m_names.tables[statement.id] + ".apply();");
        }
        return WriteBranches(m_names.tables[statement.id] + ".apply().hit", statement);
    case StatementKind::SWITCH:
        return WriteSwitch(statement);
    case StatementKind::CALL: {
        std::vector<std::string> args;
        args.reserve(statement.args.size());
        for (const Expr& arg : statement.args)
        {
            args.push_back(As(arg, arg.type.width));
        }
        return Line(m_names.actions[statement.id] + "(" + Join(args, ", ") + ");");
    }
    case StatementKind::EXIT:
        return Line("exit;");
    default:
        return WriteHeaderStatement(statement);
    }
}

void
P4Writer::WriteBranches(const std::string& condition, const Statement& statement)
{
    if (statement.body.empty() && !statement.otherwise.empty())
    {
        Open(statement.kind == StatementKind::APPLY
                 ? "if (" + m_names.tables[statement.id] + ".apply().miss)"
                 : "if (!(" + condition + "))");
        WriteBlock(statement.otherwise);
        return Close();
    }
    Open("if (" + condition + ")");
    WriteBlock(statement.body);
    const Block* rest = &statement.otherwise;
    for (; rest->size() == 1 && rest->front().kind == StatementKind::IF;
         rest = &rest->front().otherwise)
    {
        --m_depth;
        Open("} else if (" + Condition(rest->front().args[0]) + ")");
        WriteBlock(rest->front().body);
    }
    if (!rest->empty())
    {
        --m_depth;
        Open("} else");
        WriteBlock(*rest);
    }
    Close();
}

void
P4Writer::WriteSwitch(const Statement& statement)
{
    Open("switch (" + m_names.tables[statement.id] + ".apply().action_run)");
    for (const Case& branch : statement.cases)
    {
        if (branch.actions.empty())
        {
            continue;
        }
        for (size_t i = 0; i + 1 < branch.actions.size(); ++i)
        {
            Line(m_names.actions[branch.actions[i]] + ":");
        }
        Open(m_names.actions[branch.actions.back()] + ":");
        WriteBlock(branch.body);
        Close();
    }
    if (!statement.otherwise.empty())
    {
        Open("default:");
        WriteBlock(statement.otherwise);
        Close();
    }
    Close();
}

void
P4Writer::WriteHeaderStatement(const Statement& statement)
{
    const Id id = statement.id;
    const std::string length = statement.args.empty() ? "" : As(statement.args[0], 32);
    const std::string varbit = length.empty() ? "" : ", " + length;
    switch (statement.kind)
    {
    case StatementKind::SET_VALID:
        return Line(m_names.headers[id] + ".setValid();");
    case StatementKind::SET_INVALID:
        return Line(m_names.headers[id] + ".setInvalid();");
    case StatementKind::COPY_HEADER:
        return Line(m_names.headers[id] + " = " + m_names.headers[statement.index] + ";");
    case StatementKind::PUSH_FRONT:
    case StatementKind::POP_FRONT:
        return Line(Concat("hdr.",
                           m_names.stacks[id],
                           ".",
                           ToString(statement.kind),
                           "(",
                           statement.index,
                           ");"));
    case StatementKind::EXTRACT:
        return Line("packet.extract(" + m_names.headers[id] + varbit + ");");
    case StatementKind::EXTRACT_NEXT: {
        const HeaderStack& stack = m_program.stacks[id];
        const std::string member =
            stack.ofUnions ? "." + m_names.headerMembers[m_program.unions[stack.elements[0]]
                                                             .members[statement.index]]
                           : "";
        return Line("packet.extract(hdr." + m_names.stacks[id] + ".next" + member + varbit + ");");
    }
    case StatementKind::ADVANCE:
        return Line("packet.advance(" + length + ");");
    default:
        RefuseFeature(m_layout, ToString(statement.kind), statement.source);
    }
}

void
P4Writer::WriteRegisterBody(const RegisterAction& action, const char* low, const char* high)
{
    m_halves[0] = low;
    m_halves[1] = high;
    for (Id output = 0; output < action.outputs.size(); ++output)
    {
        const auto assigns = [output](const Statement& statement) {
            return !statement.targets.empty() && statement.targets[0].op == Op::OUTPUT &&
                   statement.targets[0].id == output;
        };
        if (std::none_of(action.body.begin(), action.body.end(), assigns))
        {
            Line(OutputName(output) + " = 0;");
        }
    }
    WriteBlock(action.body);
}

void
P4Writer::WriteEmits(const std::vector<Id>& headers)
{
    for (const Id header : headers)
    {
        Line("packet.emit(" + m_names.headers[header] + ");");
    }
}

} // namespace ns3::innet
