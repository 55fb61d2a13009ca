// SPDX-License-Identifier: GPL-2.0-only

// Clones and resubmission. A deparser puts the kept fields before the packet, and a parser takes
// them off again.

#include "pisa-tna-passes.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-expressions.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

constexpr size_t MOST_COPY_TYPES = 7;      ///< three bits, of which 0 is left alone
constexpr uint32_t MOST_MIRROR_BITS = 256; ///< TNA, section 7.10

std::string
TypeFieldOf(StatementKind kind, bool egress)
{
    return Concat(egress ? "eg" : "ig",
                  kind == StatementKind::CLONE ? "_dprsr_md.mirror_type"
                                               : "_dprsr_md.resubmit_type");
}

/// @return the number, from 1, of the list of fields that @p statement keeps
size_t
FindCopyType(TnaMapping& mapping, TnaCopies& copies, const Statement& statement)
{
    std::set<Id> kept;
    for (size_t i = statement.kind == StatementKind::CLONE ? 1 : 0; i < statement.args.size(); ++i)
    {
        for (uint32_t lane = 0; lane < statement.args[i].type.lanes; ++lane)
        {
            kept.insert(statement.args[i].id + lane);
        }
    }
    const size_t index =
        std::find(copies.kept.begin(), copies.kept.end(), kept) - copies.kept.begin();
    if (index == MOST_COPY_TYPES)
    {
        mapping.Lack(Concat("more than ", MOST_COPY_TYPES, " lists of kept fields"),
                     statement.source);
        return MOST_COPY_TYPES;
    }
    if (index == copies.kept.size())
    {
        copies.kept.push_back(std::move(kept));
    }
    copies.source = statement.source;
    return index + 1;
}

/// The entries are checked for what they pass as a parameter.
Expr
NarrowSession(TnaMapping& mapping, const Statement& clone, uint32_t bits)
{
    const Expr& given = clone.args[0];
    const bool widened = given.op == Op::CAST && !given.args[0].type.isSigned &&
                         given.args[0].type.width < given.type.width;
    const Expr& session = widened ? given.args[0] : given;
    const bool isConstant = session.op == Op::CONSTANT;
    if (isConstant ? session.value == Value(0) || session.value.BitLength() > bits
                   : session.op != Op::PARAMETER && session.type.width > bits)
    {
        mapping.Lack(Concat("a clone's session that may lie outside 1 to ", LowMask(bits)),
                     clone.source);
    }
    return isConstant ? MakeConstant(session.value.Slice(0, bits), bits) : Cast(session, bits);
}

void
TakeClone(TnaMapping& mapping, bool egress, const Statement& clone, Block& out)
{
    TnaCopies& copies = egress ? mapping.egressClones : mapping.ingressClones;
    const uint32_t bits =
        Value(TraitsOf(mapping.program.architecture).mirrorSessions - 1).BitLength();
    if (copies.kept.empty())
    {
        copies.kind = mapping.AddMetadata("mirror_kind", 8);
        copies.session = mapping.AddMetadata("mirror_session", bits);
        mapping.notes.sessions.push_back(copies.session.id);
    }
    const size_t type = FindCopyType(mapping, copies, clone);
    const auto set = [&](const Expr& field, uint64_t value) {
        out.push_back(MakeAssign(field, MakeConstant(value, field.type), clone.source));
    };
    set(mapping.Intrinsic(TypeFieldOf(clone.kind, egress)), type);
    set(copies.kind, MirrorKind(egress, type - 1));
    out.push_back(MakeAssign(copies.session, NarrowSession(mapping, clone, bits), clone.source));
    if (egress && mapping.program.architecture == Architecture::T2NA)
    {
        set(mapping.Intrinsic("eg_dprsr_md.mirror_io_select"), 1); // the packet as egress left it
    }
}

void
TakeResubmit(TnaMapping& mapping, const Statement& resubmit, Block& out)
{
    TnaCopies& copies = mapping.resubmits;
    if (copies.kept.empty())
    {
        copies.kind = mapping.AddMetadata("resubmit_kind", 8);
    }
    const size_t type = FindCopyType(mapping, copies, resubmit);
    for (const Expr& field : {mapping.Intrinsic(TypeFieldOf(resubmit.kind, false)), copies.kind})
    {
        out.push_back(MakeAssign(field, MakeConstant(type, field.type), resubmit.source));
    }
}

/// @return the fields that now stand for @p kept, in a control with these @p standIns
std::vector<Id>
TranslateKept(TnaMapping& mapping,
              const TnaCopies& copies,
              size_t index,
              const std::map<Id, Expr>& standIns)
{
    const Program& program = mapping.program;
    std::vector<Id> fields;
    for (const Id field : copies.kept[index])
    {
        const auto standIn = standIns.find(field);
        const Id now = standIn == standIns.end() ? field : Unwrap(standIn->second).id;
        // The copy gets an instance_type of its own, and a standard field that is unused is no
        // loss.
        if (field == INSTANCE_TYPE || now < STANDARD_FIELD_COUNT)
        {
            continue;
        }
        if (mapping.IsMetadata(now))
        {
            fields.push_back(now);
        }
        else if (field != EGRESS_PORT && field != EGRESS_RID)
        {
            mapping.Lack("keeping " + FieldName(program, field) + "; copy it to metadata",
                         copies.source);
        }
    }
    return fields;
}

/// A header for what a copy keeps.
struct KeptHeader
{
    Id header;
    std::vector<Expr> values; ///< what the deparser puts there
    Block restore;            ///< what the parser then does
};

KeptHeader
MakeKeptHeader(TnaMapping& mapping,
               const std::string& name,
               const std::optional<Expr>& kind,
               const std::vector<Id>& fields)
{
    KeptHeader kept{mapping.AddHeader(name), {}, {}};
    kept.restore = {MakeOperation(StatementKind::EXTRACT, kept.header)};
    if (kind)
    {
        mapping.AddField(kept.header, "kind", 8);
        kept.values = {*kind};
    }
    for (const Id id : fields)
    {
        const Field field = mapping.program.fields[id];
        mapping.Pad(kept.header, field.type.width);
        if (field.type.width % 8 != 0)
        {
            kept.values.push_back(MakeConstant(0, 8 - field.type.width % 8));
        }
        kept.values.push_back(FieldExpr(mapping.program, id));
        kept.restore.push_back(MakeAssign(kept.values.back(),
                                          mapping.AddField(kept.header, field.name, field.type),
                                          {}));
    }
    return kept;
}

void
EmitCopy(TnaMapping& mapping, StatementKind kind, bool egress, size_t index, std::vector<Expr> args)
{
    Program& program = mapping.program;
    (egress ? program.egressDeparser : program.ingressDeparser)
        .push_back(MakeIf(mapping.Intrinsic(TypeFieldOf(kind, egress)) == index + 1,
                          {MakeOperation(kind, 0, std::move(args))},
                          {},
                          {}));
}

/// @return what the parser does with a packet resubmitted with type @p index + 1
Block
AddResubmit(TnaMapping& mapping, size_t index)
{
    const TnaCopies& copies = mapping.resubmits;
    const ArchitectureTraits& traits = TraitsOf(mapping.program.architecture);
    std::vector<Id> fields = TranslateKept(mapping, copies, index, mapping.inIngress);
    const bool tagged = copies.kept.size() > 1 || fields.empty();
    uint32_t bytes = tagged ? 1 : 0;
    for (const Id field : fields)
    {
        bytes += (mapping.program.fields[field].type.width + 7) / 8;
    }
    if (bytes > traits.resubmitBytes)
    {
        mapping.Lack(Concat("a resubmit that keeps ",
                            bytes,
                            " bytes; the chip keeps ",
                            traits.resubmitBytes),
                     copies.source);
        fields.clear();
    }
    KeptHeader kept =
        MakeKeptHeader(mapping,
                       "resubmitted",
                       tagged || fields.empty() ? std::optional(copies.kind) : std::nullopt,
                       fields);
    EmitCopy(mapping, StatementKind::RESUBMIT, false, index, kept.values);
    const uint32_t rest = 8 * traits.portMetadataBytes - HeaderWidth(mapping.program, kept.header);
    if (rest != 0)
    {
        kept.restore.push_back(MakeOperation(StatementKind::ADVANCE, 0, {MakeConstant(rest, 32)}));
    }
    kept.restore.insert(kept.restore.end(), mapping.secondPass.begin(), mapping.secondPass.end());
    return kept.restore;
}

/// Renames what the parser computes for its own use, and drops the rest of its metadata.
class CloneParserMaker
{
  public:
    explicit CloneParserMaker(TnaMapping& mapping)
        : m_mapping(mapping),
          m_states(mapping.packetParser)
    {
    }

    std::vector<ParserState> Make()
    {
        for (size_t known = NONE; known != m_twins.size();)
        {
            known = m_twins.size();
            for (const ParserState& state : m_states)
            {
                NoteReads(state.keys);
                ForEachStatement(state.body, [&](const Statement& statement) {
                    NoteReads(IsLost(statement) ? std::vector<Expr>() : statement.args);
                });
            }
        }
        for (ParserState& state : m_states)
        {
            Convert(state);
        }
        return std::move(m_states);
    }

  private:
    /// A clone's metadata is zero, whatever the parser wrote.
    bool IsLost(const Statement& statement) const
    {
        const Id field = statement.targets.empty() ? NONE : Unwrap(statement.targets[0]).id;
        return field != NONE && m_mapping.IsMetadata(field) && m_twins.count(field) == 0;
    }

    void NoteReads(const std::vector<Expr>& roots)
    {
        const std::vector<Id>& ports = m_mapping.notes.ports;
        for (const Expr& root : roots)
        {
            ForEachExpr(root, [&](const Expr& expr) {
                if (expr.op != Op::FIELD || m_twins.count(expr.id) != 0)
                {
                    return;
                }
                const bool isPort = std::count(ports.begin(), ports.end(), expr.id) != 0;
                if (isPort)
                {
                    Refuse("depends on the port");
                }
                if (isPort || m_mapping.IsMetadata(expr.id))
                {
                    const std::string name = m_mapping.program.fields[expr.id].name;
                    m_twins[expr.id] = m_mapping.AddMetadata(name + "_of_clone", expr.type).id;
                }
            });
        }
    }

    void Convert(ParserState& state)
    {
        const auto rename = [&](Expr& root) {
            RewriteExpr(root, [&](Expr& expr) {
                const auto twin = m_twins.find(expr.id);
                expr.id = expr.op == Op::FIELD && twin != m_twins.end() ? twin->second : expr.id;
            });
        };
        state.name = "clone_" + state.name;
        ExpandStatements(state.body, [&](Statement& statement, Block& out) {
            if (!IsLost(statement))
            {
                out.push_back(std::move(statement));
            }
        });
        ForEachRoot(state.body, rename);
        std::for_each(state.keys.begin(), state.keys.end(), rename);
        for (const Transition& way : state.transitions)
        {
            if (way.valueSet != NONE)
            {
                Refuse("has a value set");
            }
        }
    }

    void Refuse(const std::string& cause)
    {
        m_mapping.Lack("a clone from ingress, with a parser that " + cause,
                       m_mapping.ingressClones.source);
    }

    TnaMapping& m_mapping;             ///< takes fields and gaps
    std::vector<ParserState> m_states; ///< being converted
    std::map<Id, Id> m_twins;          ///< of the metadata that the parser reads
};

} // namespace

uint8_t
MirrorKind(bool egress, size_t index)
{
    return (egress ? MOST_COPY_TYPES + 1 : 0) + index + 1;
}

void
TakeCopies(TnaMapping& mapping)
{
    for (const bool egress : {false, true})
    {
        mapping.Expand(egress, [&](Statement& statement, Block& out) {
            switch (statement.kind)
            {
            case StatementKind::CLONE:
                return TakeClone(mapping, egress, statement, out);
            case StatementKind::RESUBMIT:
                return egress ? mapping.Lack("resubmit in egress", statement.source)
                              : TakeResubmit(mapping, statement, out);
            case StatementKind::RECIRCULATE:
                return mapping.Lack("recirculate; send the packet to a loopback port",
                                    statement.source);
            case StatementKind::TRUNCATE:
                return mapping.Lack("truncate", statement.source);
            default:
                return out.push_back(std::move(statement));
            }
        });
    }
}

Block
AddMirror(TnaMapping& mapping,
          bool egress,
          size_t index,
          const std::vector<Id>& read,
          const std::vector<Expr>& after)
{
    const TnaCopies& copies = egress ? mapping.egressClones : mapping.ingressClones;
    std::vector<Id> fields;
    for (const Id field : TranslateKept(mapping, copies, index, mapping.inEgress))
    {
        if (std::count(read.begin(), read.end(), field) != 0)
        {
            fields.push_back(field);
        }
    }
    KeptHeader kept =
        MakeKeptHeader(mapping, egress ? "egress_clone" : "ingress_clone", copies.kind, fields);
    kept.values.insert(kept.values.end(), after.begin(), after.end());
    uint32_t bits = 0;
    for (const Expr& value : kept.values)
    {
        bits += value.type.width;
    }
    if (bits > MOST_MIRROR_BITS)
    {
        mapping.Lack(Concat("a clone that keeps ",
                            bits / 8,
                            " bytes; the chip keeps ",
                            MOST_MIRROR_BITS / 8),
                     copies.source);
    }
    kept.values.insert(kept.values.begin(), copies.session);
    EmitCopy(mapping, StatementKind::CLONE, egress, index, kept.values);

    const auto type = mapping.inEgress.find(INSTANCE_TYPE);
    if (type != mapping.inEgress.end())
    {
        const InstanceType own = egress ? INSTANCE_EGRESS_CLONE : INSTANCE_INGRESS_CLONE;
        kept.restore.push_back(MakeAssign(type->second, MakeConstant(own, 32), {}));
        fields.push_back(type->second.id);
    }
    for (const Id field : mapping.bridged)
    {
        if (std::count(fields.begin(), fields.end(), field) == 0)
        {
            const Expr lost = FieldExpr(mapping.program, field);
            kept.restore.push_back(MakeAssign(lost, MakeConstant(0, lost.type), {}));
        }
    }
    return kept.restore;
}

std::vector<ParserState>
CopyParserForClones(TnaMapping& mapping)
{
    return CloneParserMaker(mapping).Make();
}

void
StartIngressParser(TnaMapping& mapping)
{
    Program& program = mapping.program;
    const size_t types = mapping.resubmits.kept.size();
    const Expr flag = mapping.Intrinsic("ig_intr_md.resubmit_flag");
    Block first = {
        MakeOperation(StatementKind::ADVANCE,
                      0,
                      {MakeConstant(8 * TraitsOf(program.architecture).portMetadataBytes, 32)})};
    first.insert(first.end(), mapping.firstPass.begin(), mapping.firstPass.end());
    Block start = {MakeOperation(StatementKind::EXTRACT, program.fields[flag.id].header)};
    start.insert(start.end(), mapping.everyPass.begin(), mapping.everyPass.end());
    std::vector<ParserState> states;
    if (types == 0)
    {
        start.insert(start.end(), first.begin(), first.end());
        states = {MakeStep("start", start, 1)};
    }
    else
    {
        const Id packet = 3 + types;
        states = {{"start", start, {flag}, {MakeWay(1, 1, 2), {{}, {}, 1}}, {}},
                  MakeStep("first_pass", first, packet),
                  MakeStep("second_pass", {}, packet - 1)};
        for (size_t index = 0; index < types; ++index)
        {
            if (index + 1 < types)
            {
                states[2].keys = {Lookahead(8)};
                states[2].transitions.insert(states[2].transitions.end() - 1,
                                             MakeWay(index + 1, 8, states.size()));
            }
            states.push_back(
                MakeStep(Concat("resubmitted_", index + 1), AddResubmit(mapping, index), packet));
        }
    }
    if (program.parser[0].name == "start")
    {
        program.parser[0].name = "parse_packet";
    }
    AppendStates(states, std::move(program.parser));
    program.parser = std::move(states);
}

} // namespace ns3::innet::pisa
