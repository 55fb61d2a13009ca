// SPDX-License-Identifier: GPL-2.0-only

#include "p4-writer.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-rewrite.h"

#include <algorithm>

namespace ns3::innet
{

using namespace pisa;

namespace
{

bool
IsChecksum(const Expr& expr)
{
    return expr.op == Op::HASH && expr.id == static_cast<Id>(HashAlgorithm::CSUM16);
}

/// @return the further argument of a Register that does not start at zero
std::string
FormatInitial(const Register& reg)
{
    const auto format = [&](const Value& value) {
        return (reg.type.isSigned ? "(" + ToString(reg.type) + ")" : "") +
               Concat(reg.type.width, "w", value.ToHex());
    };
    if (reg.initial == Value(0) && reg.initialHigh == Value(0))
    {
        return "";
    }
    return reg.paired ? ", { " + format(reg.initial) + ", " + format(reg.initialHigh) + " }"
                      : ", " + format(reg.initial);
}

/// Writes what pisa::MapOntoTna made, for Tofino 1 or 2.
class TnaWriter : public P4Writer
{
  public:
    explicit TnaWriter(const P4Layout& layout)
        : P4Writer(layout),
          m_scope(P4Scope::GLOBALS, &layout.names.globals),
          m_indexWidths(m_program.registers.size(), 1)
    {
        for (const Block* control : {&m_program.ingress, &m_program.egress})
        {
            ForEachReachable(m_program, *control, [this](const Statement& statement) {
                if (const Id reg = RegisterOf(m_program, statement); reg != NONE)
                {
                    m_indexWidths[reg] =
                        std::clamp(statement.args[0].type.width, m_indexWidths[reg], 32U);
                }
            });
        }
        for (const Register& reg : m_program.registers)
        {
            m_cellTypes.push_back(reg.paired ? m_scope.Claim(reg.name + "_pair")
                                             : ToString(reg.type));
        }
    }

    P4Sections Write()
    {
        P4Sections text;
        WriteHeaders();
        text.headers = Take() + "\n";
        text.parser = PrintParser() + "\n";
        text.ingress = PrintControl() + "\n";
        text.egress = PrintDeparser() + "\n";
        m_control = &m_layout.egress;
        text.egress += PrintParser() + "\n";
        text.egress += PrintControl() + "\n";
        text.deparser = PrintDeparser() + "\n";
        Line("Pipeline(IngressParser(), SwitchIngress(), IngressDeparser(),");
        Line("         EgressParser(), SwitchEgress(), EgressDeparser()) pipe;");
        Line("Switch(pipe) main;");
        text.deparser += Take();
        return text;
    }

  private:
    std::string AnnotationOf(Id field) const override
    {
        return FindByName(m_program.fields[field].annotations, "padding") == NONE ? ""
                                                                                  : "@padding ";
    }

    const std::string& ImplementationOf(Id profile) const override
    {
        return (m_program.profiles[profile].inputs.empty() ? m_names.profiles
                                                           : m_names.selectors)[profile];
    }

    /// Declares an instance of an extern at the top of the block in hand. @return Its name.
    std::string Instantiate(const std::string& constructor, const std::string& stem)
    {
        std::string name = m_scope.Claim(stem);
        m_instances.push_back(constructor + " " + name + ";");
        return name;
    }

    std::string InstantiateHash(const HashUnit& unit, uint32_t width)
    {
        std::string arguments = unit.kind == HashKind::IDENTITY ? "IDENTITY"
                                : unit.kind == HashKind::XOR    ? Concat("XOR", unit.width)
                                                                : Concat("CRC", unit.width);
        if (StandardHash(arguments, "")->polynomial != unit.polynomial)
        {
            arguments = "CUSTOM, " + Instantiate(Concat("CRCPolynomial<bit<",
                                                        unit.width,
                                                        ">>(",
                                                        unit.polynomial.ToHex(),
                                                        unit.reversed ? ", true" : ", false",
                                                        ", false, false, ",
                                                        unit.init.ToHex(),
                                                        ", ",
                                                        unit.finalXor.ToHex(),
                                                        ")"),
                                                 "polynomial");
        }
        return Instantiate(Concat("Hash<bit<", width, ">>(HashAlgorithm_t.", arguments, ")"),
                           "hasher");
    }

    std::string SpecialValue(const Expr& expr) override
    {
        if (expr.op == Op::HASH)
        {
            if (expr.id != static_cast<Id>(HashAlgorithm::UNIT))
            {
                RefuseFeature(m_layout, "a hash in the parser or in a checksum", m_source);
            }
            return InstantiateHash(m_program.hashes[expr.index], expr.type.width) + ".get(" +
                   List(expr.args) + ")";
        }
        if (expr.op == Op::RANDOM)
        {
            const uint32_t bits = expr.args[1].value.BitLength();
            return (bits == expr.type.width ? "" : "(" + ToString(expr.type) + ")") +
                   Instantiate(Concat("Random<bit<", bits, ">>()"), "generator") + ".get()";
        }
        if (expr.op == Op::MINIMUM || expr.op == Op::MAXIMUM)
        {
            return Concat(expr.op == Op::MINIMUM ? "min(" : "max(",
                          Typed(expr.args[0]),
                          ", ",
                          Typed(expr.args[1]),
                          ")");
        }
        return Operand(expr.args[0]) + (expr.op == Op::SHIFT_LEFT ? " << " : " >> ") +
               Operand(expr.args[1], false);
    }

    void WriteExecute(const Statement& statement)
    {
        const Id reg = m_program.registerActions[statement.id].reg;
        std::string call = m_names.registerActions[statement.id] + ".execute(" +
                           As(statement.args[0], m_indexWidths[reg]);
        for (size_t i = 1; i < statement.targets.size(); ++i)
        {
            call += ", " + Value(statement.targets[i]);
        }
        Line((statement.targets.empty() ? "" : Value(statement.targets[0]) + " = ") + call + ");");
    }

    /// @return the index of a counter or a meter, unless it is direct, and the bytes to leave out
    std::string ArgumentsOf(const Statement& statement)
    {
        const std::vector<Expr>& args = statement.args;
        std::vector<std::string> texts;
        if (args[0].op != Op::ENTRY)
        {
            texts.push_back(As(args[0], 32));
        }
        if (args.size() > 1)
        {
            // A meter could take a bare number for a colour, and P4 names all arguments or none.
            texts.push_back(Typed(args.back()));
            if (statement.kind == StatementKind::METER)
            {
                texts.front().insert(0, texts.size() > 1 ? "index = " : "");
                texts.back().insert(0, "adjust_byte_count = ");
            }
        }
        return Join(texts, ", ");
    }

    /// Writes an assignment if it takes a checksum unit. @return Whether it does.
    bool WriteChecksum(const Expr& target, const Expr& value)
    {
        const bool verifies = value.op == Op::NOT_EQUAL && IsChecksum(value.args[0]);
        if (!verifies && !IsChecksum(value))
        {
            return false;
        }
        const Id header = m_program.fields[verifies ? value.args[0].args[0].id : target.id].header;
        const std::string unit =
            Instantiate("Checksum()", m_program.headers[header].name + "_checksum");
        if (verifies)
        {
            Line(unit + ".add(" + m_names.headers[header] + ");");
        }
        Line(Value(target) + " = " +
             (verifies ? "(bit<1>)" + unit + ".verify();"
                       : unit + ".update(" + List(value.args) + ");"));
        return true;
    }

    void WriteCopy(const Statement& statement)
    {
        const bool mirrors = statement.kind == StatementKind::CLONE;
        const std::vector<Expr> kept(statement.args.begin() + (mirrors ? 1 : 0),
                                     statement.args.end());
        std::string& unit = m_copiers[{m_control, statement.kind}];
        if (unit.empty())
        {
            unit = Instantiate(mirrors ? "Mirror()" : "Resubmit()",
                               mirrors ? "mirror" : "resubmitter");
        }
        Line(Concat(unit,
                    ".emit<",
                    m_keptTypes.at(&statement),
                    ">(",
                    mirrors ? Value(statement.args[0]) + ", " : "",
                    List(kept),
                    ");"));
    }

    bool WriteSpecial(const Statement& s) override
    {
        switch (s.kind)
        {
        case StatementKind::ASSIGN:
            return WriteChecksum(s.targets[0], s.args[0]);
        case StatementKind::EXECUTE:
            WriteExecute(s);
            break;
        case StatementKind::COUNT:
            Line(m_names.counters[s.id] + ".count(" + ArgumentsOf(s) + ");");
            break;
        case StatementKind::METER:
            Line(Concat(Value(s.targets[0]),
                        " = (",
                        ToString(s.targets[0].type),
                        ")",
                        m_names.meters[s.id],
                        ".execute(" + ArgumentsOf(s) + ");"));
            break;
        case StatementKind::EXTERN:
            m_instances.push_back("Digest<" + m_names.digestTypes[s.id] + ">() " +
                                  m_names.externs[s.id] + ";");
            Line(m_names.externs[s.id] + ".pack(" + List(s.args) + ");");
            break;
        case StatementKind::CLONE:
        case StatementKind::RESUBMIT:
            WriteCopy(s);
            break;
        default:
            return false;
        }
        return true;
    }

    /// Declares the header that a mirror or a resubmit puts before the packet.
    void WriteKeptType(const Statement& statement)
    {
        const bool mirrors = statement.kind == StatementKind::CLONE;
        if (!mirrors && statement.kind != StatementKind::RESUBMIT)
        {
            return;
        }
        Gap();
        Open("header " + (m_keptTypes[&statement] = m_scope.Claim("kept_h")));
        P4Scope members(P4Scope::MEMBERS);
        for (size_t i = mirrors ? 1 : 0; i < statement.args.size(); ++i)
        {
            const Expr& value = statement.args[i];
            const bool pads = value.op == Op::CONSTANT;
            Line(Concat(pads ? "@padding " : "",
                        ToString(value.type),
                        " ",
                        members.Claim(pads ? "_pad" : m_names.fields[value.id]),
                        ";"));
        }
        Close();
    }

    void WriteHeaders()
    {
        const bool second = m_layout.architecture == P4Architecture::T2NA;
        Line(Concat("// ",
                    m_names.program,
                    " for Tofino ",
                    second ? 2 : 1,
                    ", written by innet-ml."));
        Line("#include <core.p4>");
        Line(second ? "#include <t2na.p4>" : "#include <tna.p4>");
        Gap();
        Line(m_layout.zeroKeys.empty()
                 ? "// Metadata starts at zero."
                 : "// Metadata starts at zero, and so do keys whose header is absent.");
        for (const auto& [egress, name] : m_layout.zeroKeys)
        {
            Line(Concat("@pa_no_overlay(\"",
                        egress ? "egress" : "ingress",
                        "\", \"",
                        FieldPath(FindField(m_program, name)),
                        "\")"));
        }
        for (Id id = 0; id < m_program.fields.size(); ++id)
        {
            const Annotations& notes = m_program.fields[id].annotations;
            if (const Id own = FindByName(notes, "solitary_in_ingress"); own != NONE)
            {
                const std::string field = Concat("(\"ingress\", \"", FieldPath(id), "\"");
                Line(Concat("@pa_solitary", field, ")"));
                for (const std::string& bits : notes[own].args)
                {
                    Line(Concat("@pa_container_size",
                                field,
                                ", ",
                                Value::Parse(bits).value_or(0).Word(),
                                ")"));
                }
            }
        }
        Line("@pa_auto_init_metadata");
        WriteTypes();
        for (const Block* deparser : {&m_program.ingressDeparser, &m_program.egressDeparser})
        {
            ForEachStatement(*deparser, [this](const Statement& s) { WriteKeptType(s); });
        }
        for (Id id = 0; id < m_program.registers.size(); ++id)
        {
            if (const Register& reg = m_program.registers[id]; reg.paired)
            {
                Gap();
                Open("struct " + m_cellTypes[id]);
                Line(ToString(reg.type) + " low;");
                Line(ToString(reg.type) + " high;");
                Close();
            }
        }
    }

    void WriteRegister(Id reg)
    {
        const std::string types = Concat(m_cellTypes[reg], ", bit<", m_indexWidths[reg], ">");
        Gap();
        Line(Concat("Register<",
                    types,
                    ">(",
                    m_program.registers[reg].size,
                    FormatInitial(m_program.registers[reg]),
                    ") ",
                    m_names.registers[reg],
                    ";"));
        for (const Id id : m_control->registerActions)
        {
            const RegisterAction& action = m_program.registerActions[id];
            if (action.reg != reg)
            {
                continue;
            }
            const size_t count = action.outputs.size();
            std::string outputs = count == 0 ? ", " + ToString(m_program.registers[reg].type) : "";
            std::string parameters = "inout " + m_cellTypes[reg] + " cell";
            for (size_t i = 0; i < count; ++i)
            {
                outputs += ", " + ToString(action.outputs[i]);
                parameters += ", out " + ToString(action.outputs[i]) + " " + OutputName(i);
            }
            Open(Concat("RegisterAction",
                        count > 1 ? std::to_string(count) : "",
                        "<",
                        types,
                        outputs,
                        ">(",
                        m_names.registers[reg],
                        ") ",
                        m_names.registerActions[id],
                        " ="));
            Open("void apply(" + parameters + ")");
            WriteRegisterBody(action,
                              m_program.registers[reg].paired ? "cell.low" : "cell",
                              "cell.high");
            Close();
            Close(";");
        }
    }

    void DeclareMemories()
    {
        for (const Id id : m_control->counters)
        {
            const Counter& counter = m_program.counters[id];
            m_instances.push_back(Concat(
                counter.table == NONE ? Concat("Counter<bit<64>, bit<32>>(", counter.size, ", ")
                                      : "DirectCounter<bit<64>>(",
                "CounterType_t.PACKETS_AND_BYTES) ",
                m_names.counters[id],
                ";"));
        }
        for (const Id id : m_control->meters)
        {
            const Meter& meter = m_program.meters[id];
            // Red, yellow and green as v1model numbers them.
            m_instances.push_back(Concat(
                meter.table == NONE ? Concat("Meter<bit<32>>(", meter.size, ", ") : "DirectMeter(",
                "MeterType_t.",
                meter.countsBytes ? "BYTES" : "PACKETS",
                ", 2, 1, 0) ",
                m_names.meters[id],
                ";"));
        }
        for (const Id id : m_control->profiles)
        {
            const ActionProfile& profile = m_program.profiles[id];
            m_instances.push_back(
                Concat("ActionProfile(", profile.size, ") ", m_names.profiles[id], ";"));
            if (!profile.inputs.empty())
            {
                const std::string hash = InstantiateHash(m_program.hashes[profile.hash], 16);
                m_instances.push_back(Concat("ActionSelector(",
                                             m_names.profiles[id],
                                             ", ",
                                             hash,
                                             ", SelectorMode_t.FAIR, ",
                                             std::min(profile.size, TNA_GROUP_SIZE),
                                             ", ",
                                             profile.size,
                                             ") ",
                                             m_names.selectors[id],
                                             ";"));
            }
        }
    }

    /// @return a parser or control, with the instances that @p writeBody finds that it needs
    std::string PrintBlock(const std::string& head,
                           const std::vector<std::string>& parameters,
                           const std::function<void()>& writeBody)
    {
        OpenBlock(head, parameters);
        std::string text = Take();
        m_instances.clear();
        writeBody();
        Close();
        for (const std::string& instance : m_instances)
        {
            text += "    " + instance + "\n";
        }
        return text + (m_instances.empty() ? "" : "\n") + Take();
    }

    /// @return a parameter of the side in hand: "in ingress_intrinsic_metadata_t ig_intr_md"
    std::string Intrinsic(const char* direction, const char* type, const char* name) const
    {
        return Concat(direction,
                      " ",
                      m_control->GetSide(),
                      "_intrinsic_metadata_",
                      type,
                      m_control->isEgress ? " eg_" : " ig_",
                      name);
    }

    std::string PrintParser()
    {
        const bool egress = m_control->isEgress;
        return PrintBlock(egress ? "parser EgressParser" : "parser IngressParser",
                          {"packet_in packet",
                           "out headers_t hdr",
                           "out metadata_t meta",
                           Intrinsic("out", "t", "intr_md")},
                          [&] {
                              if (egress)
                              {
                                  return WriteStates(m_program.egressStart,
                                                     m_program.parser.size());
                              }
                              WriteValueSets();
                              WriteStates(0, m_program.egressStart);
                          });
    }

    std::string PrintControl()
    {
        const bool egress = m_control->isEgress;
        return PrintBlock(Concat("control ", m_control->GetName()),
                          {"inout headers_t hdr",
                           "inout metadata_t meta",
                           Intrinsic("in", "t", "intr_md"),
                           Intrinsic("in", "from_parser_t", "prsr_md"),
                           Intrinsic("inout", "for_deparser_t", "dprsr_md"),
                           egress ? Intrinsic("inout", "for_output_port_t", "oport_md")
                                  : Intrinsic("inout", "for_tm_t", "tm_md")},
                          [&] {
                              DeclareMemories();
                              for (const Id reg : m_control->registers)
                              {
                                  WriteRegister(reg);
                              }
                              WriteActionsAndTables();
                              Gap();
                              Open("apply");
                              WriteBlock(egress ? m_program.egress : m_program.ingress);
                              Close();
                          });
    }

    std::string PrintDeparser()
    {
        const bool egress = m_control->isEgress;
        return PrintBlock(egress ? "control EgressDeparser" : "control IngressDeparser",
                          {"packet_out packet",
                           "inout headers_t hdr",
                           "in metadata_t meta",
                           Intrinsic("in", "for_deparser_t", "dprsr_md")},
                          [&] {
                              Open("apply");
                              WriteBlock(egress ? m_program.egressDeparser
                                                : m_program.ingressDeparser);
                              WriteEmits(egress ? m_program.deparser : m_program.ingressEmits);
                              Close();
                          });
    }

    P4Scope m_scope;                      ///< of the names that only this writer needs
    std::vector<uint32_t> m_indexWidths;  ///< by register
    std::vector<std::string> m_cellTypes; ///< by register
    std::vector<std::string> m_instances; ///< declarations for the block in hand
    std::map<const Statement*, std::string> m_keptTypes; ///< of each mirror and resubmit
    std::map<std::pair<const P4Control*, StatementKind>, std::string> m_copiers; ///< their units
};

} // namespace

P4Sections
PrintTna(const P4Layout& layout)
{
    return TnaWriter(layout).Write();
}

} // namespace ns3::innet
