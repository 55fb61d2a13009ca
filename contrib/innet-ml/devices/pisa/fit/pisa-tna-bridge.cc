// SPDX-License-Identifier: GPL-2.0-only

// Ingress and egress share nothing but the packet. So ingress sends headers of ours ahead of it:
// `origin`, a zero byte that tells it from a clone; `bridge`, the metadata that egress reads; and
// `present`, a flag for each header that egress must parse.

#include "pisa-tna-passes.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-expressions.h"

#include <algorithm>
#include <utility>

namespace ns3::innet::pisa
{
namespace
{

class BridgeBuilder
{
  public:
    explicit BridgeBuilder(TnaMapping& mapping)
        : m_mapping(mapping),
          m_program(mapping.program),
          m_fromIngress(!mapping.ingressClones.kept.empty()),
          m_fromEgress(!mapping.egressClones.kept.empty())
    {
    }

    void Run()
    {
        Touches egress = TouchesOf(m_program, m_program.egress);
        const Touches updates = TouchesOfUpdates(m_program);
        const bool late = m_fromIngress || DependsOn(updates, egress) || DependsOn(egress, updates);
        if (late)
        {
            egress.insert(egress.end(), updates.begin(), updates.end());
        }
        CheckSumsOfClones();
        FindNeeds(egress);
        if (m_program.egress.empty() && !m_fromIngress)
        {
            m_program.ingress.insert(
                m_program.ingress.begin(),
                MakeAssign(m_mapping.Intrinsic("ig_tm_md.bypass_egress"), MakeConstant(1, 1), {}));
        }
        SendAhead();
        BuildEgressParser();
        std::vector<Id>& emits = m_program.ingressEmits;
        uint32_t ahead = 0;
        for (const Id header : emits)
        {
            ahead += HeaderWidth(m_program, header) / 8;
        }
        AdjustByteCounts(m_mapping, ahead);
        emits.insert(emits.end(), m_program.deparser.begin(), m_program.deparser.end());
        m_program.deparser = m_fromIngress ? m_program.deparser : m_flagged;
        UpdateChecksums(late ? m_program.egressDeparser : m_program.ingressDeparser);
    }

  private:
    static constexpr size_t MOST_FLAGS = 32; ///< what the parser can select on

    /// v1model clones in egress before it updates the checksums, and the chip after.
    void CheckSumsOfClones()
    {
        const Touches touches = TouchesOf(m_program, m_program.egress);
        for (const Checksum& checksum : m_program.updatedChecksums)
        {
            if (m_fromEgress && Reads(touches, checksum.field))
            {
                m_mapping.Lack("a clone from an egress that reads the checksum " +
                                   FieldName(m_program, checksum.field),
                               m_mapping.egressClones.source);
            }
        }
    }

    void FindNeeds(const Touches& egress)
    {
        Touches early = TouchesOf(m_program, m_program.ingress);
        Block parsing = m_mapping.firstPass;
        for (const ParserState& state : m_program.parser)
        {
            parsing.insert(parsing.end(), state.body.begin(), state.body.end());
        }
        const Touches parser = TouchesOf(m_program, parsing);
        early.insert(early.end(), parser.begin(), parser.end());

        const std::vector<Id>& sent = m_program.deparser;
        size_t parsed = m_fromIngress && m_fromEgress ? sent.size() : 0;
        for (const Touch& touch : egress)
        {
            const Header& header = m_program.headers[touch.header];
            const size_t place = std::find(sent.begin(), sent.end(), touch.header) - sent.begin();
            if (place < sent.size())
            {
                parsed = std::max(parsed, place + 1);
            }
            else if (touch.field != NONE && m_mapping.IsMetadata(touch.field))
            {
                NoteMetadata(touch, early);
            }
            else if (!header.isMetadata && !m_mapping.IsIntrinsic(header.fields[0]))
            {
                m_mapping.Lack("an egress that uses header " + header.name + ", which is not sent");
            }
        }
        m_flagged.assign(sent.begin(), sent.begin() + parsed);
    }

    void NoteMetadata(const Touch& touch, const Touches& early)
    {
        if (touch.Writes() || std::count(m_read.begin(), m_read.end(), touch.field) != 0)
        {
            return;
        }
        m_read.push_back(touch.field);
        if (IsWritten(early, touch.field))
        {
            m_mapping.bridged.push_back(touch.field);
        }
    }

    Id Send(const std::string& name)
    {
        const Id header = m_mapping.AddHeader(name);
        m_mapping.everyPass.push_back(MakeOperation(StatementKind::SET_VALID, header));
        m_program.ingressEmits.push_back(header);
        return header;
    }

    void Clear(const Expr& field)
    {
        m_mapping.everyPass.push_back(MakeAssign(field, MakeConstant(0, field.type), {}));
    }

    /// All is written in place, so that no stage is spent on a copy.
    void SendAhead()
    {
        if (m_fromIngress || m_fromEgress)
        {
            m_origin = Send("origin");
            Clear(m_mapping.AddField(m_origin, "kind", 8));
        }
        m_bridge = m_mapping.bridged.empty() ? NONE : Send("bridge");
        for (const Id id : m_mapping.bridged)
        {
            const Field field = m_program.fields[id];
            std::vector<Id>& former = m_program.headers[field.header].fields;
            former.erase(std::find(former.begin(), former.end(), id));
            m_mapping.Pad(m_bridge, field.type.width);
            // It keeps its id, and takes the place and name of a new field.
            m_mapping.AddField(m_bridge, field.name, field.type);
            m_program.fields[id] = m_program.fields.back();
            m_program.fields.pop_back();
            m_program.headers[m_bridge].fields.back() = id;
            Clear(FieldExpr(m_program, id));
        }
        if (m_flagged.empty())
        {
            return;
        }
        m_present = Send("present");
        m_mapping.Pad(m_present, m_flagged.size());
        for (const Id header : m_flagged)
        {
            const std::string name = m_program.headers[header].name;
            m_flags[header] = m_mapping.AddField(m_present, name, 1);
            Clear(m_flags[header]);
        }
        TrackInIngress();
        if (m_fromEgress)
        {
            TrackInEgress();
        }
    }

    /// @return whether statements other than EXTRACT and SET_* change the validity of @p header
    bool IsIrregular(Id header) const
    {
        const auto holds = [header](const std::vector<Id>& ids) {
            return std::find(ids.begin(), ids.end(), header) != ids.end();
        };
        bool irregular = false;
        for (const HeaderUnion& alternatives : m_program.unions)
        {
            irregular = irregular || holds(alternatives.members);
        }
        for (const HeaderStack& stack : m_program.stacks)
        {
            irregular = irregular || (!stack.ofUnions && holds(stack.elements));
        }
        return irregular;
    }

    Statement CopyValidity(Id flagged, Id header) const
    {
        return MakeAssign(m_flags.at(flagged), MakeExpr(Op::IS_VALID, 1, {}, header), {});
    }

    /// Sets a flag together with its header's validity.
    void Track(const Statement& statement, Block& out) const
    {
        const StatementKind kind = statement.kind;
        const bool sets = kind == StatementKind::EXTRACT || kind == StatementKind::SET_VALID;
        out.push_back(statement);
        if ((sets || kind == StatementKind::SET_INVALID || kind == StatementKind::COPY_HEADER) &&
            m_flags.count(statement.id) != 0 && !IsIrregular(statement.id))
        {
            out.push_back(kind == StatementKind::COPY_HEADER
                              ? CopyValidity(statement.id, statement.index)
                              : MakeAssign(m_flags.at(statement.id), MakeConstant(sets, 1), {}));
        }
    }

    void TrackInIngress()
    {
        const Expansion track = [this](Statement& statement, Block& out) { Track(statement, out); };
        for (ParserState& state : m_program.parser)
        {
            ExpandStatements(state.body, track);
        }
        m_mapping.Expand(false, track);
        Block epilogue;
        for (const Id header : m_flagged)
        {
            if (IsIrregular(header))
            {
                epilogue.push_back(CopyValidity(header, header));
            }
        }
        m_mapping.EndIngress(epilogue, "a header stack or union for egress");
    }

    /// A clone from egress has the headers that are valid when egress ends.
    void TrackInEgress()
    {
        m_mapping.Expand(true, [this](Statement& statement, Block& out) { Track(statement, out); });
        Block flags;
        for (const Id header : m_flagged)
        {
            if (IsIrregular(header))
            {
                flags.push_back(CopyValidity(header, header));
            }
        }
        const Touches touches = TouchesOf(m_program, m_program.egress);
        const auto changesOddly = [this](const Touch& touch) {
            return touch.field == NONE && touch.Writes() && IsIrregular(touch.header);
        };
        if (std::none_of(touches.begin(), touches.end(), changesOddly))
        {
            m_program.egress.insert(m_program.egress.begin(), flags.begin(), flags.end());
            return;
        }
        ForEachReachable(m_program, m_program.egress, [this](const Statement& statement) {
            if (statement.kind == StatementKind::EXIT)
            {
                m_mapping.Lack("exit in an egress that clones, and changes a header stack or union",
                               statement.source);
            }
        });
        m_program.egress.insert(m_program.egress.end(), flags.begin(), flags.end());
    }

    /// Egress goes by the flags, so it finds the same headers whatever ingress wrote into them.
    std::vector<ParserState> ParseByFlags()
    {
        // The parser has few registers to keep keys in, so it reads the flags as one.
        const Id header = m_mapping.AddHeader("present_mask");
        const Expr mask = m_mapping.AddField(header, "bits", (m_flagged.size() + 7) / 8 * 8);
        std::vector<ParserState> states = {
            MakeStep("parse_present", {MakeOperation(StatementKind::EXTRACT, header)}, 1)};
        size_t position = m_flagged.size();
        for (const Id id : m_flagged)
        {
            const Header& own = m_program.headers[id];
            const auto isVarbit = [this](Id field) { return m_program.fields[field].isVarbit; };
            if (std::any_of(own.fields.begin(), own.fields.end(), isVarbit) ||
                position > MOST_FLAGS)
            {
                m_mapping.Lack(Concat("egress parsing header ",
                                      own.name,
                                      ": it takes no varbit, and ",
                                      MOST_FLAGS,
                                      " headers"));
            }
            const Value flag = uint64_t{1} << (--position % 64);
            const Id parse = states.size() + 1;
            const Id next = position == 0 ? ACCEPT : parse + 1;
            states.push_back(
                {"check_" + own.name, {}, {mask}, {{{flag}, {flag}, parse}, {{}, {}, next}}, {}});
            states.push_back(
                MakeStep("parse_" + own.name, {MakeOperation(StatementKind::EXTRACT, id)}, next));
        }
        return states;
    }

    void BuildEgressParser()
    {
        std::vector<ParserState>& states = m_mapping.egressParser;
        const Id intrinsic =
            m_program.fields[m_mapping.Intrinsic("eg_intr_md.egress_port").id].header;
        states = {MakeStep("egress_start", {MakeOperation(StatementKind::EXTRACT, intrinsic)}, 1),
                  MakeStep("parse_bridge", {}, ACCEPT)};
        for (const Id header : {m_origin, m_bridge})
        {
            if (header != NONE)
            {
                states[1].body.push_back(MakeOperation(StatementKind::EXTRACT, header));
            }
        }
        const Id byFlags = m_flagged.empty() ? ACCEPT : AppendStates(states, ParseByFlags());
        states[1].transitions[0].next = byFlags;
        if (m_fromIngress)
        {
            ParseClones(false, {}, AppendStates(states, CopyParserForClones(m_mapping)));
        }
        if (!m_fromEgress)
        {
            return;
        }
        std::vector<Expr> flags;
        if (m_present != NONE)
        {
            states[0].body.push_back(MakeOperation(StatementKind::SET_VALID, m_present));
            for (const Id field : m_program.headers[m_present].fields)
            {
                const Field& own = m_program.fields[field];
                flags.push_back(own.annotations.empty() ? FieldExpr(m_program, field)
                                                        : MakeConstant(0, own.type));
            }
            TrackInEgressParser();
        }
        ParseClones(true, flags, byFlags);
    }

    /// No action could copy the flags: it takes at most two sources for their one container.
    void TrackInEgressParser()
    {
        std::vector<ParserState>& states = m_mapping.egressParser;
        for (const auto& [header, flag] : m_flags)
        {
            states[0].body.push_back(MakeAssign(flag, MakeConstant(0, 1), {}));
        }
        for (ParserState& state : states)
        {
            ExpandStatements(state.body, [this](Statement& s, Block& out) { Track(s, out); });
        }
    }

    void ParseClones(bool egress, const std::vector<Expr>& flags, Id next)
    {
        std::vector<ParserState>& states = m_mapping.egressParser;
        const TnaCopies& clones = egress ? m_mapping.egressClones : m_mapping.ingressClones;
        for (size_t index = 0; index < clones.kept.size(); ++index)
        {
            Block body = AddMirror(m_mapping, egress, index, m_read, flags);
            if (m_bridge != NONE)
            {
                body.insert(body.begin(), MakeOperation(StatementKind::SET_VALID, m_bridge));
            }
            states[0].keys = {Lookahead(8)};
            states[0].transitions.insert(states[0].transitions.end() - 1,
                                         MakeWay(MirrorKind(egress, index), 8, states.size()));
            const std::string name = "parse_" + m_program.headers.back().name;
            states.push_back(MakeStep(name, std::move(body), next));
        }
    }

    void UpdateChecksums(Block& deparser)
    {
        for (const Checksum& checksum : std::exchange(m_program.updatedChecksums, {}))
        {
            if (checksum.algorithm != HashAlgorithm::CSUM16 || checksum.withPayload)
            {
                m_mapping.Lack("the checksum " + FieldName(m_program, checksum.field) +
                               ", which is not csum16 over headers alone");
            }
            const Expr field = FieldExpr(m_program, checksum.field);
            const Expr sum = MakeExpr(Op::HASH,
                                      field.type,
                                      checksum.inputs,
                                      static_cast<Id>(HashAlgorithm::CSUM16));
            deparser.push_back(MakeIf(checksum.condition, {MakeAssign(field, sum, {})}, {}, {}));
        }
    }

    TnaMapping& m_mapping;      ///< takes the result
    Program& m_program;         ///< its program
    bool m_fromIngress;         ///< whether ingress clones
    bool m_fromEgress;          ///< whether egress does
    std::vector<Id> m_read;     ///< the metadata that egress reads
    std::vector<Id> m_flagged;  ///< the headers sent, up to the last that egress uses
    std::map<Id, Expr> m_flags; ///< of those
    Id m_origin = NONE;         ///< a header of ours, if it is needed
    Id m_bridge = NONE;         ///< likewise
    Id m_present = NONE;        ///< likewise
};

} // namespace

void
BuildBridge(TnaMapping& mapping)
{
    BridgeBuilder(mapping).Run();
}

} // namespace ns3::innet::pisa
