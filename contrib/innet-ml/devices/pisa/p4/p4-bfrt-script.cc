// SPDX-License-Identifier: GPL-2.0-only

#include "p4-bfrt-script.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-entry-rules.h"
#include "ns3/pisa-rewrite.h"

#include <algorithm>
#include <cctype>

namespace ns3::innet
{

using namespace pisa;

namespace
{

/// @return the size of the array that @p statement indexes; NONE if it has none
uint32_t
CountCells(const Program& program, const Statement& statement)
{
    const Id reg = RegisterOf(program, statement);
    return reg != NONE                              ? program.registers[reg].size
           : statement.kind == StatementKind::COUNT ? program.counters[statement.id].size
           : statement.kind == StatementKind::METER ? program.meters[statement.id].size
                                                    : NONE;
}

} // namespace

BfrtScript::BfrtScript(const P4Layout& layout, const std::vector<uint32_t>& ports)
    : m_layout(layout),
      m_program(layout.program),
      m_portFields(layout.tna.ports.begin(), layout.tna.ports.end()),
      m_ports(ports.begin(), ports.end())
{
    for (size_t known = 0; known != m_portFields.size();)
    {
        known = m_portFields.size();
        for (const Block* control : {&m_program.ingress, &m_program.egress})
        {
            ForEachReachable(m_program, *control, [this](const Statement& s) { FollowPorts(s); });
        }
    }
    for (const Table& table : m_program.tables)
    {
        NoteOwnPorts(table);
    }
    m_ports.insert(m_ownPorts.begin(), m_ownPorts.lower_bound(DROP_PORT));
}

bool
BfrtScript::IsPort(const Expr& expr) const
{
    const Expr& inner = expr.op == Op::CAST ? expr.args[0] : expr;
    return inner.op == Op::FIELD && m_portFields.count(inner.id) != 0;
}

/// Finds the metadata through which ports pass, and the ports that are constants or computed.
void
BfrtScript::FollowPorts(const Statement& statement)
{
    const auto link = [&](const Expr& port, const Expr& other, bool isSource) {
        const Expr& inner = other.op == Op::CAST ? other.args[0] : other;
        if (!IsPort(port) || IsPort(other) || inner.op == Op::PARAMETER)
        {
            return;
        }
        if (inner.op == Op::CONSTANT)
        {
            m_ownPorts.insert(inner.value.Word());
        }
        else if (inner.op == Op::FIELD &&
                 m_program.headers[m_program.fields[inner.id].header].isMetadata)
        {
            m_portFields.insert(inner.id);
        }
        else
        {
            m_computesPorts = m_computesPorts || isSource;
        }
    };
    if (statement.kind == StatementKind::ASSIGN)
    {
        link(statement.targets[0], statement.args[0], true);
        link(statement.args[0], statement.targets[0], false);
    }
    else if (statement.kind == StatementKind::CALL)
    {
        std::vector<Value> args;
        args.reserve(statement.args.size());
        for (const Expr& arg : statement.args)
        {
            args.push_back(arg.value);
        }
        NoteOwnPorts(statement.id, args);
    }
    else if (!statement.args.empty() && IsPort(statement.args[0]))
    {
        m_computesPorts = m_computesPorts || CountCells(m_program, statement) < DROP_PORT;
    }
    for (const Expr& arg : statement.args)
    {
        ForEachExpr(arg, [&](const Expr& expr) {
            const bool tests = expr.op == Op::EQUAL || expr.op == Op::NOT_EQUAL;
            for (size_t i = 0; i < expr.args.size() && expr.op != Op::CAST; ++i)
            {
                m_computesPorts = m_computesPorts || (!tests && IsPort(expr.args[i]));
                if (tests)
                {
                    link(expr.args[i], expr.args[1 - i], true);
                }
            }
        });
    }
}

void
BfrtScript::NoteOwnPorts(const Table& table)
{
    if (table.defaultAction != NONE)
    {
        NoteOwnPorts(table.defaultAction, table.defaultArgs);
    }
    for (const TableEntry& entry : table.constEntries)
    {
        NoteOwnPorts(table.actions[CheckActionCall(m_program, table, entry.action, entry.args)],
                     entry.args);
        for (size_t i = 0; i < table.keys.size(); ++i)
        {
            if (IsPort(table.keys[i].value) && entry.keys[i].form != pisa::Match::ANY)
            {
                m_ownPorts.insert(entry.keys[i].value.Word());
                m_computesPorts = m_computesPorts || entry.keys[i].form != pisa::Match::EXACT;
            }
        }
    }
}

void
BfrtScript::NoteOwnPorts(Id action, const std::vector<Value>& args)
{
    for (Id parameter = 0; parameter < args.size(); ++parameter)
    {
        if (IsAssignedTo(m_portFields, action, parameter))
        {
            m_ownPorts.insert(args[parameter].Word());
        }
    }
}

bool
BfrtScript::IsAssignedTo(const std::set<Id>& fields, Id action, Id parameter) const
{
    bool assigned = false;
    ForEachStatement(m_program.actions[action].body, [&](const Statement& s) {
        assigned = assigned ||
                   (s.kind == StatementKind::ASSIGN && s.targets[0].op == Op::FIELD &&
                    fields.count(s.targets[0].id) != 0 && Unwrap(s.args[0]).op == Op::PARAMETER &&
                    Unwrap(s.args[0]).id == parameter);
    });
    return assigned;
}

void
BfrtScript::Line(const std::string& text)
{
    m_text += text + "\n";
}

void
BfrtScript::Call(const std::string& function, const Arguments& arguments)
{
    Line(function + "(" + Join(arguments, ", ") + ")");
}

std::string
BfrtScript::Port(uint64_t port)
{
    if (port >= DROP_PORT)
    {
        return std::to_string(port);
    }
    m_ports.insert(port);
    return m_layout.isSource ? std::to_string(port) : Concat("PORT[", port, "]");
}

std::string
BfrtScript::Ports(const std::vector<uint32_t>& ports)
{
    Arguments items;
    for (const uint32_t port : ports)
    {
        items.push_back(Port(port));
    }
    return "[" + Join(items, ", ") + "]";
}

BfrtScript::Arguments
BfrtScript::Match(const Key& key, const pisa::Match& match)
{
    const P4Match resolved = ResolveMatch(key, match);
    const uint32_t width = key.value.type.width;
    const bool isPort = IsPort(key.value) && !resolved.any;
    const bool isOne = match.form == pisa::Match::BETWEEN ? match.value == match.second
                                                          : match.Mask(width) == Value::Ones(width);
    m_computesPorts = m_computesPorts || (isPort && !isOne);
    const std::string first =
        isPort && isOne ? Port(resolved.first.Word()) : resolved.first.ToString();
    if (key.kind == MatchKind::EXACT)
    {
        return {first};
    }
    return {first, key.kind == MatchKind::RANGE && isOne ? first : resolved.second.ToString()};
}

BfrtScript::Arguments
BfrtScript::ActionData(Id action, const std::vector<Value>& args)
{
    const std::set<Id> sessions(m_layout.tna.sessions.begin(), m_layout.tna.sessions.end());
    Arguments out;
    for (Id parameter = 0; parameter < args.size(); ++parameter)
    {
        const Value& arg = args[parameter];
        if (!(arg < TraitsOf(m_program.architecture).mirrorSessions) &&
            IsAssignedTo(sessions, action, parameter))
        {
            RefuseFeature(m_layout,
                          "a clone to session " + arg.ToString() + ", which the chip lacks");
        }
        out.push_back(IsAssignedTo(m_portFields, action, parameter) ? Port(arg.Word())
                                                                    : arg.ToString());
    }
    return out;
}

const std::set<uint64_t>&
BfrtScript::GetPorts() const
{
    return m_ports;
}

/// @return the lines that refuse a PORT with which the chip would not do what was simulated
std::string
BfrtScript::PrintPortChecks()
{
    const auto check = [](const std::string& test, const std::string& problem) {
        return Concat("if ", test, ":\n    raise ValueError(\"PORT: ", problem, "\")\n");
    };
    std::string text =
        check("len(set(PORT.values())) < len(PORT)", "two ports have one device port");
    for (const uint64_t port : m_ownPorts)
    {
        text += port >= DROP_PORT ? ""
                                  : check(Concat(Port(port), " != ", port),
                                          Concat("the program itself names port ", port));
    }
    if (m_computesPorts)
    {
        text += check("list(PORT) != list(PORT.values())",
                      "the program or its entries compute with the numbers of ports");
    }
    if (!m_program.registers.empty() || !m_program.meters.empty())
    {
        text +=
            "# Each pipe has its own registers and meters. A port's pipe is its number over 128.\n"
            "PIPES = {(port // 128, device // 128) for port, device in PORT.items()}\n" +
            check("not len(PIPES) == len(dict(PIPES)) == len(set(dict(PIPES).values()))",
                  "ports must share a pipe just where they did in the simulation");
    }
    return text;
}

std::string
BfrtScript::Print(const std::string& stem)
{
    const std::string name = P4Scope(P4Scope::GLOBALS).Claim(stem);
    std::string text =
        "# Entries of " + name + ", written by innet-ml. Run with: bfshell -b FILE\n\n";
    if (!m_layout.isSource)
    {
        const std::string checks = PrintPortChecks();
        text += "# Each simulated port, and the device port (D_P) that it is cabled to. Edit the "
                "right side.\nPORT = {\n";
        for (const uint64_t port : m_ports)
        {
            text += Concat("    ", port, ": ", port, ",\n");
        }
        text += "}\n" + checks + "\n";
    }
    const std::string pipeline = m_program.pipeline.empty() ? "pipe" : m_program.pipeline;
    return text + "pipe = " + FormatBfrtPath(m_layout, "bfrt." + name, pipeline) + "\n\n" + m_text +
           "\nbfrt.complete_operations()\n";
}

std::string
FormatBfrtPath(const P4Layout& layout, std::string root, const std::string& name)
{
    static const std::vector<std::string> KEYWORDS =
        SplitWords("and as assert async await class def del elif except finally from global import "
                   "is lambda nonlocal not or pass raise try while with yield None True False");
    for (std::string part : Split(name, '.'))
    {
        part.erase(std::remove(part.begin(), part.end(), '$'), part.end());
        const auto isPlain = [](unsigned char c) {
            return c < 0x80 && (std::isalnum(c) != 0 || c == '_');
        };
        if (part.empty() || !std::all_of(part.begin(), part.end(), isPlain))
        {
            RefuseFeature(layout, "the name " + Quote(name) + " in a BF Runtime script");
        }
        const bool quoted = std::isdigit(static_cast<unsigned char>(part[0])) != 0 ||
                            std::count(KEYWORDS.begin(), KEYWORDS.end(), part) != 0;
        root = quoted ? "getattr(" + root + ", \"" + part + "\")" : root + "." + part;
    }
    return root;
}

} // namespace ns3::innet
