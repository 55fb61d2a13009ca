// SPDX-License-Identifier: GPL-2.0-only

#include "p4-writer.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-rewrite.h"

#include <algorithm>

namespace ns3::innet
{

using namespace pisa;

namespace
{

/// Where a field of v1model's standard metadata is on the chip; null if a side lacks it.
struct Intrinsic
{
    StandardField field; ///< ours
    const char* ingress; ///< the chip's, in ingress
    const char* egress;  ///< and in egress
};

const std::vector<Intrinsic> INTRINSICS = {{INGRESS_PORT, "ig_intr_md.ingress_port", nullptr},
                                           {EGRESS_SPEC, "ig_tm_md.ucast_egress_port", nullptr},
                                           {MCAST_GRP, "ig_tm_md.mcast_grp_a", nullptr},
                                           {EGRESS_PORT, nullptr, "eg_intr_md.egress_port"},
                                           {EGRESS_RID, nullptr, "eg_intr_md.egress_rid"}};

/// Writes a program for Tofino 1 or 2.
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
        WriteIngressParser();
        text.parser = Take() + "\n";
        text.ingress = PrintControl(m_layout.ingress) + "\n";
        WriteIngressDeparser();
        m_control = &m_layout.egress;
        OpenBlock("parser EgressParser",
                  {"packet_in packet",
                   "out headers_t hdr",
                   "out metadata_t meta",
                   "out egress_intrinsic_metadata_t eg_intr_md"});
        WriteStates(m_layout.egressParser, m_names.egressStates, {"packet.extract(eg_intr_md);"});
        Close();
        text.egress = Take() + "\n";
        text.egress += PrintControl(m_layout.egress) + "\n";
        OpenBlock("control EgressDeparser",
                  {"packet_out packet",
                   "inout headers_t hdr",
                   "in metadata_t meta",
                   "in egress_intrinsic_metadata_for_deparser_t eg_dprsr_md"});
        WriteDeparserBody(m_layout.checksumsInEgress, m_layout.egressDeparser);
        Gap();
        Line("Pipeline(IngressParser(), SwitchIngress(), IngressDeparser(),");
        Line("         EgressParser(), SwitchEgress(), EgressDeparser()) pipe;");
        Line("Switch(pipe) main;");
        text.deparser = Take();
        return text;
    }

  private:
    /// A digest, which only the deparser can send.
    struct Digest
    {
        Id function;            ///< the extern
        std::vector<Expr> args; ///< fields
    };

    std::string AnnotationOf(Id field) const override
    {
        const Field& own = m_program.fields[field];
        return own.header >= m_layout.firstBridge && own.name == "_pad" ? "@padding " : "";
    }

    /// Of the chip's metadata, the parser is given only the port.
    void RefuseInParser(const std::string& feature) const
    {
        if (m_inParser)
        {
            RefuseFeature(m_layout, feature + " in the parser", m_source);
        }
    }

    std::string StandardName(StandardField field) override
    {
        for (const auto& [standard, copy] : m_layout.bridgedStandard)
        {
            if (standard == field && m_control->isEgress)
            {
                return FieldPath(copy);
            }
        }
        for (const Intrinsic& intrinsic : INTRINSICS)
        {
            const char* name = m_control->isEgress ? intrinsic.egress : intrinsic.ingress;
            if (intrinsic.field == field && name != nullptr)
            {
                if (field != INGRESS_PORT)
                {
                    RefuseInParser(FieldName(m_program, field));
                }
                return name;
            }
        }
        RefuseFeature(m_layout,
                      Concat(FieldName(m_program, field), " in ", m_control->GetSide()),
                      m_source);
    }

    const std::string& ImplementationOf(Id profile) const override
    {
        return (m_program.profiles[profile].inputs.empty() ? m_names.profiles
                                                           : m_names.selectors)[profile];
    }

    /// Declares an instance of an extern at the top of the control in hand. @return Its name.
    std::string Instantiate(const std::string& constructor, const std::string& stem)
    {
        std::string name = m_scope.Claim(stem);
        m_instances.push_back(constructor + " " + name + ";");
        return name;
    }

    std::string InstantiateHash(HashAlgorithm algorithm, uint32_t width)
    {
        if (algorithm == HashAlgorithm::CSUM16)
        {
            RefuseFeature(m_layout, "csum16 as a hash", m_source);
        }
        std::string arguments = "CUSTOM, ";
        if (algorithm == HashAlgorithm::CRC_CCITT)
        {
            arguments +=
                Instantiate("CRCPolynomial<bit<16>>(0x1021, false, false, false, 0xffff, 0)",
                            "ccitt");
        }
        else
        {
            arguments = ToString(algorithm);
            std::transform(arguments.begin(), arguments.end(), arguments.begin(), ::toupper);
        }
        return Instantiate(Concat("Hash<bit<", width, ">>(HashAlgorithm_t.", arguments, ")"),
                           "hasher");
    }

    std::string SpecialValue(const Expr& expr) override
    {
        if (expr.op == Op::HASH)
        {
            return InstantiateHash(static_cast<HashAlgorithm>(expr.id), expr.type.width) + ".get(" +
                   List(expr.args) + ")";
        }
        if (expr.op == Op::RANDOM)
        {
            const uint32_t bits = expr.args[1].value.BitLength();
            if (expr.args[0].op != Op::CONSTANT || expr.args[1].op != Op::CONSTANT || bits == 0 ||
                expr.args[0].value != pisa::Value(0) ||
                expr.args[1].value != pisa::Value::Ones(bits))
            {
                RefuseFeature(m_layout,
                              "a random number but from 0 to a power of two less one",
                              m_source);
            }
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

    void WriteDrop()
    {
        RefuseInParser("drop");
        Line(m_control->isEgress ? "eg_dprsr_md.drop_ctl = 1;" : "ig_dprsr_md.drop_ctl = 1;");
    }

    /// Writes what must go with a write to the standard metadata.
    void WriteBeforeAssignment(const Statement& statement)
    {
        for (const Expr& target : statement.targets)
        {
            const Expr& whole = Unwrap(target);
            if (whole.op != Op::FIELD || whole.id >= STANDARD_FIELD_COUNT)
            {
                continue;
            }
            if (whole.id != EGRESS_SPEC && whole.id != MCAST_GRP)
            {
                RefuseFeature(m_layout, "a write to " + FieldName(m_program, whole.id), m_source);
            }
            const bool clears =
                statement.kind == StatementKind::ASSIGN && statement.args[0].op == Op::CONSTANT &&
                statement.args[0].value == pisa::Value(whole.id == EGRESS_SPEC ? DROP_PORT : 0);
            if (m_layout.dropCanBeUndone && !clears)
            {
                Line("ig_dprsr_md.drop_ctl = 0;");
            }
        }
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

    void WriteMeter(const Statement& statement)
    {
        const Expr& colour = statement.targets[0];
        Line(Concat(Value(colour),
                    " = (",
                    ToString(colour.type),
                    ")",
                    m_names.meters[statement.id],
                    ".execute(",
                    As(statement.args[0], 32),
                    ");"));
    }

    void WriteDigest(const Statement& statement)
    {
        const auto isField = [](const Expr& arg) { return arg.op == Op::FIELD; };
        const Extern& function = m_program.externs[statement.id];
        RefuseInParser("extern " + function.name);
        if (!function.isDigest || m_control->isEgress ||
            !std::all_of(statement.args.begin(), statement.args.end(), isField))
        {
            RefuseFeature(m_layout,
                          "extern " + function.name + ", only a digest of fields in ingress",
                          m_source);
        }
        m_digests.push_back({statement.id, statement.args});
        Line(Concat("ig_dprsr_md.digest_type = ", m_digests.size(), ";"));
    }

    /// Verifies the checksums of a header as soon as it is extracted.
    void WriteExtract(const Statement& statement)
    {
        const std::string& header = m_names.headers[statement.id];
        Line("packet.extract(" + header +
             (statement.args.empty() ? "" : ", " + As(statement.args[0], 32)) + ");");
        for (size_t i = 0; !m_control->isEgress && i < m_verifiers.size(); ++i)
        {
            if (m_program.fields[m_program.verifiedChecksums[i].field].header == statement.id)
            {
                Line(m_verifiers[i] + ".add(" + header + ");");
                Line(FieldPath(m_layout.checksumError) + " = (bit<1>)" + m_verifiers[i] +
                     ".verify();");
            }
        }
    }

    bool WriteSpecial(const Statement& statement) override
    {
        WriteBeforeAssignment(statement);
        switch (statement.kind)
        {
        case StatementKind::DROP:
            WriteDrop();
            break;
        case StatementKind::EXECUTE:
            WriteExecute(statement);
            break;
        case StatementKind::COUNT:
            Line(m_names.counters[statement.id] + ".count(" + As(statement.args[0], 32) + ");");
            break;
        case StatementKind::METER:
            WriteMeter(statement);
            break;
        case StatementKind::EXTERN:
            WriteDigest(statement);
            break;
        case StatementKind::EXTRACT:
            WriteExtract(statement);
            break;
        case StatementKind::RECIRCULATE:
            RefuseFeature(m_layout, "recirculate; send the packet to a loopback port", m_source);
        default:
            return false;
        }
        return true;
    }

    void WriteDirectCalls(Id table) override
    {
        for (const Id id : m_control->counters)
        {
            if (m_program.counters[id].table == table)
            {
                Line(m_names.counters[id] + ".count();");
            }
        }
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
        Line("// Metadata starts at zero.");
        Line("@pa_auto_init_metadata");
        WriteTypes();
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

    /// The chip sums a whole header, its checksum included.
    void RequireWholeHeader(const Checksum& checksum) const
    {
        const Id header = m_program.fields[checksum.field].header;
        std::vector<Id> covered = {checksum.field};
        for (const Expr& input : checksum.inputs)
        {
            covered.push_back(input.op == Op::FIELD ? input.id : NONE);
        }
        const std::vector<Id>& fields = m_program.headers[header].fields;
        if (!std::is_permutation(covered.begin(), covered.end(), fields.begin(), fields.end()) ||
            checksum.condition.op != Op::IS_VALID || m_program.verifiedChecksums.size() > 1)
        {
            RefuseFeature(
                m_layout,
                "verifying " + FieldName(m_program, checksum.field) +
                    ", but as the one checksum, over all of its header whenever that is valid");
        }
    }

    std::string DeclareChecksum(const Checksum& checksum)
    {
        if (checksum.algorithm != HashAlgorithm::CSUM16 || checksum.withPayload)
        {
            RefuseFeature(m_layout,
                          "the checksum " + FieldName(m_program, checksum.field) +
                              ", which is not csum16 over headers alone");
        }
        std::string name = m_scope.Claim(
            m_program.headers[m_program.fields[checksum.field].header].name + "_checksum");
        Line("Checksum() " + name + ";");
        return name;
    }

    void WriteIngressParser()
    {
        OpenBlock("parser IngressParser",
                  {"packet_in packet",
                   "out headers_t hdr",
                   "out metadata_t meta",
                   "out ingress_intrinsic_metadata_t ig_intr_md"});
        for (const Checksum& checksum : m_program.verifiedChecksums)
        {
            RequireWholeHeader(checksum);
            m_verifiers.push_back(DeclareChecksum(checksum));
        }
        WriteValueSets();
        m_inParser = true;
        WriteStates(m_program.parser,
                    m_names.states,
                    {"packet.extract(ig_intr_md);", "packet.advance(PORT_METADATA_SIZE);"});
        m_inParser = false;
        Close();
    }

    void WriteRegister(Id reg)
    {
        const std::string types = Concat(m_cellTypes[reg], ", bit<", m_indexWidths[reg], ">");
        Gap();
        Line(Concat("Register<",
                    types,
                    ">(",
                    m_program.registers[reg].size,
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
            if (meter.table != NONE)
            {
                RefuseFeature(m_layout, "the direct meter " + meter.name);
            }
            // Red, yellow and green as v1model numbers them.
            m_instances.push_back(Concat("Meter<bit<32>>(",
                                         meter.size,
                                         ", MeterType_t.",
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
                const std::string hash = InstantiateHash(profile.algorithm, 16);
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

    std::string PrintControl(const P4Control& control)
    {
        m_control = &control;
        const std::string side = control.GetSide();
        const std::string prefix = control.isEgress ? " eg_" : " ig_";
        OpenBlock(Concat("control ", control.GetName()),
                  {"inout headers_t hdr",
                   "inout metadata_t meta",
                   "in " + side + "_intrinsic_metadata_t" + prefix + "intr_md",
                   "in " + side + "_intrinsic_metadata_from_parser_t" + prefix + "prsr_md",
                   "inout " + side + "_intrinsic_metadata_for_deparser_t" + prefix + "dprsr_md",
                   control.isEgress
                       ? "inout egress_intrinsic_metadata_for_output_port_t eg_oport_md"
                       : "inout ingress_intrinsic_metadata_for_tm_t ig_tm_md"});
        std::string text = Take();
        m_instances.clear();
        DeclareMemories();
        for (const Id reg : control.registers)
        {
            WriteRegister(reg);
        }
        WriteActionsAndTables();
        Gap();
        Open("apply");
        if (!control.isEgress && m_program.egress.empty())
        {
            Line("ig_tm_md.bypass_egress = 1;");
        }
        WriteBlock(control.isEgress ? m_program.egress : m_program.ingress);
        Close();
        Close();
        for (const std::string& instance : m_instances)
        {
            text += "    " + instance + "\n";
        }
        return text + (m_instances.empty() ? "" : "\n") + Take();
    }

    void WriteIngressDeparser()
    {
        OpenBlock("control IngressDeparser",
                  {"packet_out packet",
                   "inout headers_t hdr",
                   "in metadata_t meta",
                   "in ingress_intrinsic_metadata_for_deparser_t ig_dprsr_md"});
        WriteDeparserBody(!m_layout.checksumsInEgress, m_program.deparser);
    }

    void WriteDeparserBody(bool checksums, const std::vector<Id>& headers)
    {
        std::vector<std::string> units;
        for (size_t i = 0; checksums && i < m_program.updatedChecksums.size(); ++i)
        {
            units.push_back(DeclareChecksum(m_program.updatedChecksums[i]));
        }
        std::vector<std::string> senders;
        for (const Digest& digest : m_digests)
        {
            senders.push_back(m_scope.Claim(m_names.externs[digest.function] + "_sender"));
            Line("Digest<" + m_names.digestTypes[digest.function] + ">() " + senders.back() + ";");
        }
        Gap();
        Open("apply");
        for (size_t i = 0; i < m_digests.size(); ++i)
        {
            Open(Concat("if (ig_dprsr_md.digest_type == ", i + 1, ")"));
            Line(senders[i] + ".pack(" + List(m_digests[i].args) + ");");
            Close();
        }
        m_digests.clear();
        for (size_t i = 0; i < units.size(); ++i)
        {
            const Checksum& checksum = m_program.updatedChecksums[i];
            Open("if (" + Condition(checksum.condition) + ")");
            Line(FieldPath(checksum.field) + " = " + units[i] + ".update(" + List(checksum.inputs) +
                 ");");
            Close();
        }
        WriteEmits(headers);
        Close();
        Close();
    }

    P4Scope m_scope;                      ///< of the names that only this writer needs
    std::vector<uint32_t> m_indexWidths;  ///< by register
    std::vector<std::string> m_cellTypes; ///< by register
    std::vector<std::string> m_instances; ///< declarations for the control in hand
    std::vector<std::string> m_verifiers; ///< the parser's checksum units
    std::vector<Digest> m_digests;        ///< by digest type, from 1
    bool m_inParser = false;              ///< whether the ingress parser is in hand
};

} // namespace

P4Sections
PrintTna(const P4Layout& layout)
{
    return TnaWriter(layout).Write();
}

} // namespace ns3::innet
