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

/// Writes a program for BMv2's simple_switch.
class V1ModelWriter : public P4Writer
{
  public:
    explicit V1ModelWriter(const P4Layout& layout)
        : P4Writer(layout)
    {
        for (const Block* control : {&m_program.ingress, &m_program.egress})
        {
            ForEachReachable(m_program, *control, [this](const Statement& s) {
                NoteKeptFields(s);
            });
        }
    }

    P4Sections Write()
    {
        P4Sections text;
        Line("// " + m_names.program + " for v1model, written by innet-ml.");
        Line("#include <core.p4>");
        Line("#include <v1model.p4>");
        WriteTypes();
        WriteSharedObjects();
        text.headers = Take() + "\n";
        OpenBlock("parser PacketParser",
                  {"packet_in packet",
                   "out headers_t hdr",
                   "inout metadata_t meta",
                   "inout standard_metadata_t standard_metadata"});
        WriteValueSets();
        WriteStates(0, m_program.parser.size());
        Close();
        WriteChecksums("VerifyChecksums", "verify_checksum", m_program.verifiedChecksums);
        text.parser = Take() + "\n";
        WriteControl(m_layout.ingress, m_program.ingress);
        text.ingress = Take() + "\n";
        WriteControl(m_layout.egress, m_program.egress);
        text.egress = Take() + "\n";
        WriteChecksums("UpdateChecksums", "update_checksum", m_program.updatedChecksums);
        OpenBlock("control PacketDeparser", {"packet_out packet, in headers_t hdr"});
        Open("apply");
        WriteEmits(m_program.deparser);
        Close();
        Close();
        Gap();
        Line("V1Switch(PacketParser(), VerifyChecksums(), SwitchIngress(), SwitchEgress(),");
        Line("         UpdateChecksums(), PacketDeparser()) main;");
        text.deparser = Take();
        return text;
    }

  private:
    /// @return the user's metadata that a CLONE, RESUBMIT or RECIRCULATE keeps
    std::set<Id> KeptBy(const Statement& statement) const
    {
        std::set<Id> kept;
        for (size_t i = statement.kind == StatementKind::CLONE ? 1 : 0; i < statement.args.size();
             ++i)
        {
            const Id field = statement.args[i].id;
            if (field < STANDARD_FIELD_COUNT ||
                !m_program.headers[m_program.fields[field].header].isMetadata)
            {
                RefuseFeature(m_layout,
                              "keeping " + FieldName(m_program, field) + "; copy it to metadata",
                              statement.source);
            }
            kept.insert(field);
        }
        return kept;
    }

    void NoteKeptFields(const Statement& statement)
    {
        if (statement.kind >= StatementKind::CLONE &&
            statement.kind <= StatementKind::RECIRCULATE &&
            FieldListOf(statement) > m_fieldLists.size())
        {
            m_fieldLists.push_back(KeptBy(statement));
        }
    }

    /// @return the number of the field list that @p statement keeps; 0 for none
    size_t FieldListOf(const Statement& statement) const
    {
        const std::set<Id> kept = KeptBy(statement);
        const auto list = std::find(m_fieldLists.begin(), m_fieldLists.end(), kept);
        return kept.empty() ? 0 : list - m_fieldLists.begin() + 1;
    }

    std::string AnnotationOf(Id field) const override
    {
        std::vector<std::string> lists;
        for (size_t list = 0; list < m_fieldLists.size(); ++list)
        {
            if (m_fieldLists[list].count(field) > 0)
            {
                lists.push_back(std::to_string(list + 1));
            }
        }
        return lists.empty() ? "" : "@field_list(" + Join(lists, ", ") + ") ";
    }

    const std::string& ImplementationOf(Id profile) const override
    {
        return m_names.profiles[profile];
    }

    std::string AlgorithmName(HashAlgorithm algorithm) const
    {
        if (algorithm == HashAlgorithm::CRC_CCITT)
        {
            RefuseFeature(m_layout, "the hash crc_ccitt", m_source);
        }
        return Concat("HashAlgorithm.", ToString(algorithm));
    }

    std::string SpecialValue(const Expr& expr) override
    {
        if (expr.op == Op::HASH || expr.op == Op::RANDOM)
        {
            RefuseFeature(m_layout,
                          Concat(ToString(expr.op), " in a checksum or a selector"),
                          m_source);
        }
        const std::string left = Operand(expr.args[0]);
        const Expr& count = expr.args[1];
        if (expr.op == Op::MINIMUM || expr.op == Op::MAXIMUM)
        {
            const std::string right = Operand(count);
            return Concat("(",
                          left,
                          expr.op == Op::MINIMUM ? " <= " : " >= ",
                          right,
                          ") ? ",
                          left,
                          " : ",
                          right);
        }
        // BMv2 shifts by 8 bits at most, and a count past the width is as good as the width.
        const std::string shift = left + (expr.op == Op::SHIFT_LEFT ? " << " : " >> ");
        if (count.op == Op::CONSTANT)
        {
            return Concat(shift, std::min<uint64_t>(count.value.Word(), expr.type.width));
        }
        const std::string amount = Operand(count);
        if (count.type.width > 8 && expr.type.width > 255)
        {
            RefuseFeature(m_layout, "a shift of over 255 bits by a count of over 8", m_source);
        }
        return count.type.width <= 8
                   ? shift + amount
                   : Concat(shift, "(", amount, " > 255 ? 8w255 : (bit<8>)", amount, ")");
    }

    bool WriteExternValue(const Expr& target, const Expr& value)
    {
        if (value.op == Op::HASH)
        {
            const uint32_t width = value.type.width;
            const uint64_t range = width == 64 ? LowMask(64) : uint64_t{1} << width;
            Line(Concat("hash(",
                        Value(target),
                        ", ",
                        AlgorithmName(static_cast<HashAlgorithm>(value.id)),
                        ", ",
                        width,
                        "w0, ",
                        List(value.args),
                        ", 64w",
                        pisa::Value(range).ToHex(),
                        ");"));
        }
        else if (value.op == Op::RANDOM)
        {
            Line("random(" + Value(target) + ", " + Typed(value.args[0]) + ", " +
                 Typed(value.args[1]) + ");");
        }
        return value.op == Op::HASH || value.op == Op::RANDOM;
    }

    /// The parser's error is a number in the program, and a name in P4.
    bool WriteError(const Expr& target, const Expr& number)
    {
        if (target.op != Op::FIELD || target.id != PARSER_ERROR)
        {
            return false;
        }
        for (size_t error = 0; error < m_names.errors.size(); ++error)
        {
            const bool isConstant = number.op == Op::CONSTANT;
            if (!SameExpr(target, number) && (!isConstant || number.value.Word() == error))
            {
                Line(Concat(isConstant ? "" : "if (" + Condition(number == error) + ") ",
                            FieldPath(PARSER_ERROR),
                            " = error.",
                            m_names.errors[error],
                            ";"));
            }
        }
        return true;
    }

    void WriteExecute(const Statement& statement)
    {
        std::string call = m_names.registerActions[statement.id] + "(" + As(statement.args[0], 32);
        for (size_t i = 0; i < m_program.registerActions[statement.id].outputs.size(); ++i)
        {
            call += ", " + (i < statement.targets.size() ? Value(statement.targets[i]) : "_");
        }
        Line(call + ");");
    }

    void WriteExternCall(const Statement& statement)
    {
        if (m_program.externs[statement.id].isDigest)
        {
            return Line(Concat("digest<",
                               m_names.digestTypes[statement.id],
                               ">(1, ",
                               List(statement.args),
                               ");"));
        }
        std::vector<std::string> args;
        args.reserve(statement.args.size());
        for (const Expr& arg : statement.args)
        {
            args.push_back(Value(arg));
        }
        for (size_t i = 0; i < m_program.externs[statement.id].outputs.size(); ++i)
        {
            args.push_back(i < statement.targets.size() ? Value(statement.targets[i]) : "_");
        }
        Line(m_names.externs[statement.id] + "(" + Join(args, ", ") + ");");
    }

    void WriteClone(const Statement& statement)
    {
        const size_t list = FieldListOf(statement);
        Line(Concat(list == 0 ? "clone" : "clone_preserving_field_list",
                    "(CloneType.",
                    m_control->isEgress ? "E2E, " : "I2E, ",
                    As(statement.args[0], 32),
                    list == 0 ? "" : Concat(", ", list),
                    ");"));
    }

    void WriteVerify(const Statement& statement)
    {
        const Expr& error = statement.args[1];
        if (error.op != Op::CONSTANT || error.value.Word() >= m_names.errors.size())
        {
            RefuseFeature(m_layout, "verify with an error that is computed", statement.source);
        }
        Line("verify(" + Condition(statement.args[0]) + ", error." +
             m_names.errors[error.value.Word()] + ");");
    }

    bool WriteSpecial(const Statement& s) override
    {
        const auto index = [&] { return As(s.args[0], 32); };
        switch (s.kind)
        {
        case StatementKind::ASSIGN:
            return WriteExternValue(s.targets[0], s.args[0]) || WriteError(s.targets[0], s.args[0]);
        case StatementKind::DROP:
            Line("mark_to_drop(standard_metadata);");
            break;
        case StatementKind::EXECUTE:
            WriteExecute(s);
            break;
        case StatementKind::REGISTER_READ:
            WriteRead(s, index());
            break;
        case StatementKind::REGISTER_WRITE:
            Line(m_names.registers[s.id] + ".write(" + index() + ", " +
                 As(s.args[1], s.args[1].type.width) + ");");
            break;
        case StatementKind::COUNT:
            Line(m_names.counters[s.id] + ".count(" + index() + ");");
            break;
        case StatementKind::METER:
            Line(m_names.meters[s.id] + ".execute_meter(" + index() + ", " + Value(s.targets[0]) +
                 ");");
            break;
        case StatementKind::CLONE:
            WriteClone(s);
            break;
        case StatementKind::RESUBMIT:
        case StatementKind::RECIRCULATE:
            Line(Concat(ToString(s.kind), "_preserving_field_list(", FieldListOf(s), ");"));
            break;
        case StatementKind::TRUNCATE:
            Line("truncate(" + index() + ");");
            break;
        case StatementKind::EXTERN:
            WriteExternCall(s);
            break;
        case StatementKind::VERIFY:
            WriteVerify(s);
            break;
        default:
            return false;
        }
        return true;
    }

    void WriteDirectCalls(Id table) override
    {
        for (const Id id : m_control->meters)
        {
            const Meter& meter = m_program.meters[id];
            if (meter.table == table)
            {
                Line(m_names.meters[id] + ".read(" + FieldPath(meter.result) + ");");
            }
        }
    }

    void WriteRead(const Statement& s, const std::string& index)
    {
        const Expr& target = s.targets[0];
        const std::string& array = m_names.registers[s.id];
        if (!target.type.isSigned)
        {
            Line(Concat(array, ".read(", Value(target), ", ", index, ");"));
            return;
        }
        Line(Concat("{ ",
                    ToString(Type(target.type.width)),
                    " cell = ",
                    As(target, target.type.width),
                    "; ",
                    array,
                    ".read(cell, ",
                    index,
                    "); ",
                    Value(target),
                    " = (",
                    ToString(target.type),
                    ")cell; }"));
    }

    /// A pair is one cell of twice the width, so that it takes one read and one write. Cells are
    /// unsigned, since BMv2 reads a negative one back as a large positive number.
    static std::string CellType(const Register& reg)
    {
        return ToString(Type(CellBits(reg)));
    }

    static const char* MeterType(const Meter& meter)
    {
        return meter.countsBytes ? "MeterType.bytes" : "MeterType.packets";
    }

    void WriteExternDeclaration(Id id)
    {
        P4Scope scope(P4Scope::GLOBALS);
        std::vector<std::string> parameters;
        for (const Parameter& input : m_program.externs[id].inputs)
        {
            parameters.push_back("in " + ToString(input.type) + " " + scope.Claim(input.name));
        }
        for (const Parameter& output : m_program.externs[id].outputs)
        {
            parameters.push_back("out " + ToString(output.type) + " " + scope.Claim(output.name));
        }
        Line("extern void " + m_names.externs[id] + "(" + Join(parameters, ", ") + ");");
    }

    /// Declared outside the controls, since both may use them.
    void WriteSharedObjects()
    {
        Gap();
        for (Id id = 0; id < m_program.registers.size(); ++id)
        {
            const Register& reg = m_program.registers[id];
            Line(Concat("register<",
                        CellType(reg),
                        ">(",
                        uint64_t{reg.size} * m_layout.pipes,
                        ") ",
                        m_names.registers[id],
                        ";"));
        }
        for (Id id = 0; id < m_program.counters.size(); ++id)
        {
            if (m_program.counters[id].table == NONE)
            {
                Line(Concat("counter(",
                            m_program.counters[id].size,
                            ", CounterType.packets_and_bytes) ",
                            m_names.counters[id],
                            ";"));
            }
        }
        for (Id id = 0; id < m_program.meters.size(); ++id)
        {
            if (const Meter& meter = m_program.meters[id]; meter.table == NONE)
            {
                Line(Concat("meter(",
                            meter.size,
                            ", ",
                            MeterType(meter),
                            ") ",
                            m_names.meters[id],
                            ";"));
            }
        }
        for (Id id = 0; id < m_program.externs.size(); ++id)
        {
            if (!m_program.externs[id].isDigest)
            {
                WriteExternDeclaration(id);
            }
        }
    }

    void WriteTableObjects()
    {
        for (const Id id : m_control->counters)
        {
            if (m_program.counters[id].table != NONE)
            {
                Line("direct_counter(CounterType.packets_and_bytes) " + m_names.counters[id] + ";");
            }
        }
        for (const Id id : m_control->meters)
        {
            if (const Meter& meter = m_program.meters[id]; meter.table != NONE)
            {
                const Type colour = m_program.fields[meter.result].type;
                Line(Concat("direct_meter<",
                            ToString(colour),
                            ">(",
                            MeterType(meter),
                            ") ",
                            m_names.meters[id],
                            ";"));
            }
        }
        for (const Id id : m_control->profiles)
        {
            const ActionProfile& profile = m_program.profiles[id];
            Line(profile.inputs.empty()
                     ? Concat("action_profile(", profile.size, ") ", m_names.profiles[id], ";")
                     : Concat("action_selector(",
                              AlgorithmName(profile.algorithm),
                              ", ",
                              profile.size,
                              ", 32) ",
                              m_names.profiles[id],
                              ";"));
        }
    }

    void WriteRegisterAction(Id id)
    {
        const RegisterAction& action = m_program.registerActions[id];
        const Register& reg = m_program.registers[action.reg];
        const std::string& array = m_names.registers[action.reg];
        std::string parameters = "in bit<32> cell_index";
        for (size_t i = 0; i < action.outputs.size(); ++i)
        {
            parameters += ", out " + ToString(action.outputs[i]) + " " + OutputName(i);
        }
        Gap();
        Open("action " + m_names.registerActions[id] + "(" + parameters + ")");
        Open("@atomic");
        Line(CellType(reg) + " cell;");
        Line(array + ".read(cell, cell_index);");
        const uint32_t width = reg.type.width;
        if (reg.paired)
        {
            const std::string type = ToString(reg.type);
            const std::string cast = reg.type.isSigned ? "(" + type + ")" : "";
            Line(Concat(type, " low = ", cast, "cell[", width - 1, ":0];"));
            Line(Concat(type, " high = ", cast, "cell[", 2 * width - 1, ":", width, "];"));
        }
        else if (reg.type.isSigned)
        {
            Line(Concat(ToString(reg.type), " low = (", ToString(reg.type), ")cell;"));
        }
        const char* low = reg.paired || reg.type.isSigned ? "low" : "cell";
        WriteRegisterBody(action, low, "high");
        bool writes = false;
        ForEachStatement(action.body, [&](const Statement& statement) {
            writes = writes ||
                     (!statement.targets.empty() && Unwrap(statement.targets[0]).op == Op::CELL);
        });
        if (writes)
        {
            const std::string cast = reg.type.isSigned ? "(" + ToString(Type(width)) + ")" : "";
            Line(Concat(array,
                        ".write(cell_index, ",
                        reg.paired ? cast + "high ++ " + cast + low : cast + low,
                        ");"));
        }
        Close();
        Close();
    }

    void WriteControl(const P4Control& control, const Block& body)
    {
        m_control = &control;
        OpenBlock(Concat("control ", control.GetName()),
                  {"inout headers_t hdr",
                   "inout metadata_t meta",
                   "inout standard_metadata_t standard_metadata"});
        WriteTableObjects();
        for (const Id action : control.registerActions)
        {
            WriteRegisterAction(action);
        }
        WriteActionsAndTables();
        Gap();
        Open("apply");
        WriteBlock(body);
        Close();
        Close();
    }

    void WriteChecksums(const char* control,
                        const char* function,
                        const std::vector<Checksum>& checksums)
    {
        OpenBlock(Concat("control ", control), {"inout headers_t hdr, inout metadata_t meta"});
        Open("apply");
        for (const Checksum& checksum : checksums)
        {
            Line(Concat(function,
                        checksum.withPayload ? "_with_payload(" : "(",
                        Condition(checksum.condition),
                        ", ",
                        List(checksum.inputs),
                        ", ",
                        FieldPath(checksum.field),
                        ", ",
                        AlgorithmName(checksum.algorithm),
                        ");"));
        }
        Close();
        Close();
    }

    std::vector<std::set<Id>> m_fieldLists; ///< the sets of fields that are kept; numbered from 1
};

} // namespace

P4Sections
PrintV1Model(const P4Layout& layout)
{
    return V1ModelWriter(layout).Write();
}

} // namespace ns3::innet
