// SPDX-License-Identifier: GPL-2.0-only
#include "npl-printer.h"

#include "npl-layout.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-entry-rules.h"

#include <algorithm>
#include <utility>

namespace ns3::innet
{

using namespace pisa;

namespace
{

/// Writes what surrounds the controls. They work on a copy of the headers on the bus, since the
/// ingress packet is read-only; the differences are made in the egress packet at the end.
class FrameWriter
{
  public:
    explicit FrameWriter(const NplLayout& layout)
        : m_layout(layout),
          m_program(layout.program),
          m_globals(layout.globals),
          m_code(layout)
    {
    }

    NplSections Write()
    {
        NplSections sections;
        for (Id table = 0; table < m_program.tables.size(); ++table)
        {
            m_code.WriteTable(table);
        }
        for (Id action = 0; action < m_program.actions.size(); ++action)
        {
            m_code.WriteAction(action);
        }
        WriteFunction("ingress", m_program.ingress);
        sections.ingress = m_code.Take();
        WriteFunction("egress", m_program.egress);
        sections.egress = m_code.Take();
        WriteParser();
        WriteLoad();
        sections.parser = m_code.Take();
        WriteEdits();
        WriteProgram();
        sections.deparser = m_code.Take();
        WriteDeclarations(); // last, when all of the bus is known
        sections.headers = m_code.Take();
        return sections;
    }

  private:
    void WriteFunction(const std::string& name, const Block& body)
    {
        m_code.Open("function " + name + "()");
        m_code.WriteBlock(body);
        m_code.Close();
    }

    std::string Packet(const char* packet, Id header) const
    {
        return Concat(packet, ".headers.", m_layout.headers[header]);
    }

    void WriteParser()
    {
        for (const ParserState& state : m_program.parser)
        {
            m_nodes.push_back(m_globals.Claim(state.name));
        }
        for (Id id = 0; id < m_program.parser.size(); ++id)
        {
            const ParserState& state = m_program.parser[id];
            m_code.Open("parser_node " + m_nodes[id]);
            if (id == 0)
            {
                m_code.Line("root_node : 1;");
            }
            bool extracted = false;
            for (const Statement& statement : state.body)
            {
                if (statement.kind == StatementKind::EXTRACT && std::exchange(extracted, true))
                {
                    const std::string next = m_globals.Claim(state.name); // a header a node
                    m_code.Line("next_node " + next + ";");
                    m_code.Close();
                    m_code.Open("parser_node " + next);
                }
                WriteInParser(statement);
            }
            WriteTransitions(state);
            m_code.Close();
        }
        m_code.Open("parser_node done");
        m_code.Line("end_node : 1;");
        m_code.Close();
    }

    void WriteInParser(const Statement& statement)
    {
        const bool setsMetadata =
            statement.kind == StatementKind::ASSIGN && statement.args[0].op == Op::CONSTANT &&
            statement.targets[0].op == Op::FIELD &&
            m_program.headers[m_program.fields[statement.targets[0].id].header].isMetadata;
        if (statement.kind == StatementKind::EXTRACT)
        {
            m_code.Line("extract_fields(" + Packet("ing_pkt", statement.id) + ");");
        }
        else if (setsMetadata)
        {
            m_code.WriteBlock({statement});
        }
        else
        {
            m_layout.Refuse(
                "a parser that does more than extract headers and set metadata to constants");
        }
    }

    void WriteTransitions(const ParserState& state)
    {
        const auto next = [&](Id target) {
            return "next_node " + (target == ACCEPT ? "done" : m_nodes[target]) + ";";
        };
        const auto fallback = std::find_if(state.transitions.begin(),
                                           state.transitions.end(),
                                           [](const Transition& t) { return t.values.empty(); });
        const std::string otherwise =
            next(fallback == state.transitions.end() ? ACCEPT : fallback->next);
        if (fallback == state.transitions.begin())
        {
            m_code.Line(otherwise);
            return;
        }
        const Expr& key = state.keys.front();
        if (state.keys.size() > 1 || key.op != Op::FIELD ||
            m_program.headers[m_program.fields[key.id].header].isMetadata)
        {
            m_layout.Refuse("a parser that tests more than one field of a header");
        }
        m_code.Open("switch (" + m_layout.InPacket("ing_pkt", key.id) + ")");
        for (auto transition = state.transitions.begin(); transition != fallback; ++transition)
        {
            const Value& mask = transition->masks[0];
            m_code.Line(Concat(transition->values[0].ToHex(),
                               mask == Value::Ones(key.type.width) ? "" : " mask " + mask.ToHex(),
                               " : ",
                               next(transition->next)));
        }
        m_code.Line("default : " + otherwise);
        m_code.Close();
    }

    void WriteLoad()
    {
        m_code.Open("function load_headers()");
        for (Id header = 0; header < m_program.headers.size(); ++header)
        {
            if (m_program.headers[header].isMetadata)
            {
                continue;
            }
            m_code.Line(m_code.Valid(header) + " = " + Packet("ing_pkt", header) + "._PRESENT;");
            for (const Id field : m_program.headers[header].fields)
            {
                if (m_code.GetUsed().count(field) != 0)
                {
                    m_code.Line(Concat("if (",
                                       m_code.Valid(header),
                                       " == 1) { ",
                                       m_code.Field(field),
                                       " = ",
                                       m_layout.InPacket("ing_pkt", field),
                                       "; }"));
                }
            }
        }
        m_code.Close();
    }

    void WriteEdit(Id header)
    {
        const bool sent =
            std::count(m_program.deparser.begin(), m_program.deparser.end(), header) != 0;
        const std::string present = Packet("ing_pkt", header) + "._PRESENT";
        const std::string valid = m_code.Valid(header);
        m_code.Line(Concat("if (",
                           present,
                           " == 1",
                           sent ? " && " + valid + " == 0" : "",
                           ") { delete_header(",
                           Packet("egr_pkt", header),
                           "); }"));
        std::vector<Id> written;
        const std::vector<Id>& fields = m_program.headers[header].fields;
        std::copy_if(fields.begin(), fields.end(), std::back_inserter(written), [&](Id field) {
            return m_code.GetWritten().count(field) != 0;
        });
        if (!sent || written.empty())
        {
            return;
        }
        m_code.Open(Concat("if (", present, " == 1 && ", valid, " == 1)"));
        for (const Id field : written)
        {
            m_code.Line("replace_header_field(" + m_layout.InPacket("egr_pkt", field) + ", " +
                        m_code.Field(field) + ");");
        }
        m_code.Close();
        if (written.size() == fields.size()) // as it is for any header that is made valid
        {
            m_code.Open(Concat("if (", present, " == 0 && ", valid, " == 1)"));
            for (const Id field : fields)
            {
                m_code.Line(m_layout.InPacket("egr_pkt", field) + " = " + m_code.Field(field) +
                            ";");
            }
            m_code.Line("add_header(" + Packet("egr_pkt", header) + ");");
            m_code.Close();
        }
    }

    void WriteEdits()
    {
        m_code.Open("function edit_packet()");
        for (Id header = 0; header < m_program.headers.size(); ++header)
        {
            if (!m_program.headers[header].isMetadata)
            {
                WriteEdit(header);
            }
        }
        m_code.Close();
    }

    void WriteProgram()
    {
        const std::string port = m_code.Field(EGRESS_PORT);
        const std::string spec = m_code.Field(EGRESS_SPEC);
        const std::string drop = m_code.Variable("drop", 1);
        m_code.Open("function clear_bus()");
        for (const Id field : m_code.GetUsed())
        {
            if (field != INGRESS_PORT)
            {
                m_code.Line(m_code.Field(field) + " = 0;");
            }
        }
        m_code.Line(drop + " = 0;");
        m_code.Close();
        m_code.Open("function send()");
        m_code.Line(port + " = " + spec + ";");
        m_code.Line(Concat("if (", spec, " != ", DROP_PORT, ") { egress(); }"));
        m_code.Line(Concat("if (", spec, " == ", DROP_PORT, ") { ", drop, " = 1; }"));
        m_code.Line("edit_packet();");
        m_code.Line("packet_drop(" + drop + ", 1, 1);");
        m_code.Line("packet_forward(" + port + ");");
        m_code.Close();
        m_code.Open("program " + m_globals.Claim(m_program.name));
        for (const std::string& call : {std::string("clear_bus();"),
                                        "parse_begin(" + m_nodes.front() + ");",
                                        std::string("load_headers();"),
                                        std::string("ingress();"),
                                        std::string("send();")})
        {
            m_code.Line(call);
        }
        m_code.Close();
    }

    void WriteStruct(const std::string& name, const std::vector<std::string>& members)
    {
        m_code.Open("struct " + name);
        m_code.Open("fields");
        for (const std::string& member : members)
        {
            m_code.Line(member + ";");
        }
        m_code.Close();
        m_code.Close();
    }

    void WriteDeclarations()
    {
        m_code.Line("// Written by innet-ml to the NPL 1.5.1 specification; no NPL compiler has "
                    "checked it.");
        m_code.Line("// Dropping and the choice of a port are each vendor's own: map these two to "
                    "your chip's.");
        m_code.Line("extern packet_drop(in bit[1] trigger, in const value, in const drop_code);");
        m_code.Line("extern packet_forward(in bit[9] port);\n");
        std::vector<Id> order = m_program.deparser; // the group's order is the wire's
        for (Id header = 0; header < m_program.headers.size(); ++header)
        {
            if (!m_program.headers[header].isMetadata &&
                std::count(order.begin(), order.end(), header) == 0)
            {
                order.push_back(header);
            }
        }
        std::vector<std::string> group;
        for (const Id header : order)
        {
            std::vector<std::string> members;
            for (const Id field : m_program.headers[header].fields)
            {
                members.push_back(Concat("bit[",
                                         m_program.fields[field].type.width,
                                         "] ",
                                         m_layout.fields[field]));
            }
            const std::string type = m_globals.Claim(m_layout.headers[header] + "_t");
            WriteStruct(type, members);
            group.push_back(type + " " + m_layout.headers[header]);
        }
        WriteStruct("headers_t", group);
        WriteStruct("packet_t", {"headers_t headers"});
        m_code.Line("packet packet_t ing_pkt;\npacket packet_t egr_pkt;\n");
        std::vector<std::string> bus;
        for (const auto& [name, width] : m_code.GetBus())
        {
            bus.push_back(Concat("bit[", width, "] ", name));
        }
        WriteStruct("phv_t", bus);
        m_code.Line("bus phv_t phv;\n");
    }

    const NplLayout& m_layout;
    const Program& m_program;
    NplScope m_globals;
    NplCode m_code;
    std::vector<std::string> m_nodes; // by state
};

std::string
PrintEntry(const NplLayout& layout, Id table, const TableEntry& entry)
{
    const Table& source = layout.program.tables[table];
    CheckMatches(source, entry.keys);
    const uint32_t position = CheckActionCall(layout.program, source, entry.action, entry.args);
    const auto& parameters = layout.parameters[table].at(source.actions[position]);
    std::string line = "lt " + layout.tables[table] + " insert";
    for (size_t i = 0; i < entry.keys.size(); ++i)
    {
        line += " " + layout.keys[table][i] + "=" + entry.keys[i].value.ToString();
    }
    line += Concat(" action=", position + 1);
    for (size_t i = 0; i < entry.args.size(); ++i)
    {
        line += " " + parameters[i] + "=" + entry.args[i].ToString();
    }
    return line + "\n";
}

} // namespace

NplPrinter::NplPrinter(const Program& program)
    : m_layout(std::make_shared<NplLayout>(program))
{
}

NplSections
NplPrinter::PrintSections() const
{
    return FrameWriter(*m_layout).Write();
}

std::string
NplPrinter::PrintProgram() const
{
    const NplSections s = PrintSections();
    return s.headers + s.parser + s.ingress + s.egress + s.deparser;
}

std::string
NplPrinter::PrintEntries(const Entries& entries) const
{
    if (!entries.defaults.empty() || !entries.multicastGroups.empty() ||
        !entries.mirrorSessions.empty() || !entries.queues.empty() ||
        !entries.queuePriorities.empty() || !entries.portMap.empty())
    {
        m_layout->Refuse("default actions set at run time, multicast, mirroring, a map of ports or "
                         "settings of queues");
    }
    const std::vector<Table>& tables = m_layout->program.tables;
    std::string text;
    for (Id table = 0; table < tables.size(); ++table)
    {
        for (const TableEntry& entry : tables[table].constEntries)
        {
            text += PrintEntry(*m_layout, table, entry);
        }
    }
    for (const TableEntry& entry : entries.tables)
    {
        WithContext(entry.origin.empty() ? m_layout->program.name : entry.origin, [&] {
            text += PrintEntry(*m_layout, RequireName(tables, entry.table, "table"), entry);
        });
    }
    return text;
}

} // namespace ns3::innet
