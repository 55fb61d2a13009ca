// SPDX-License-Identifier: GPL-2.0-only

#include "p4-layout.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-expressions.h"
#include "ns3/pisa-lowering.h"
#include "ns3/pisa-rewrite.h"
#include "ns3/pisa-touches.h"

#include <algorithm>

namespace ns3::innet
{

using namespace pisa;

namespace
{

/// Runs @p epilogue at the end of ingress, wherever that is.
void
RequireEpilogue(P4Layout& layout, const Block& epilogue)
{
    if (!epilogue.empty() && !AppendToIngress(layout.program, epilogue))
    {
        RefuseFeature(layout, "exit in a table's action, with a header stack or union for egress");
    }
}

/// Tofino's parser verifies a checksum into a field of ours.
void
PrepareVerification(P4Layout& layout)
{
    Program& program = layout.program;
    if (!Reads(TouchesOf(program, program.ingress), CHECKSUM_ERROR) &&
        !Reads(TouchesOf(program, program.egress), CHECKSUM_ERROR))
    {
        program.verifiedChecksums.clear();
        return;
    }
    const Expr error = AddTemporary(program, "checksum_error", 1);
    layout.checksumError = error.id;
    ForEachRoot(program, [&](Expr& root) {
        RewriteExpr(root, [&](Expr& expr) {
            expr.id = expr.op == Op::FIELD && expr.id == CHECKSUM_ERROR ? error.id : expr.id;
        });
    });
}

/// Builds the headers that carry metadata, and which headers follow, from ingress to egress.
class BridgeBuilder
{
  public:
    BridgeBuilder(P4Layout& layout, EgressInput input)
        : m_layout(layout),
          m_program(layout.program),
          m_input(std::move(input)),
          m_flags(m_program.headers.size(), NONE)
    {
    }

    void Run()
    {
        m_layout.firstBridge = static_cast<Id>(m_program.headers.size());
        Block extracts;
        Id mask = NONE;
        if (!m_input.headers.empty())
        {
            const auto count = static_cast<uint32_t>(m_input.headers.size());
            Send(AddHeader("present"));
            Pad(count);
            for (const Id header : m_input.headers)
            {
                m_flags[header] = AddField(m_program.headers[header].name, 1);
                Initialize(m_flags[header], MakeConstant(0, 1));
            }
            // The parser has few registers to keep keys in, so egress reads the flags as one.
            extracts.push_back(OnHeader(StatementKind::EXTRACT, AddHeader("present_mask")));
            mask = AddField("bits", (count + 7) / 8 * 8);
        }
        if (!m_input.fields.empty())
        {
            Send(AddHeader("bridge"));
            extracts.push_back(OnHeader(StatementKind::EXTRACT, m_bridge));
            for (const Id field : m_input.fields)
            {
                Carry(field);
            }
        }
        TrackValidity();
        Block& start = m_program.parser[0].body;
        start.insert(start.begin(), m_start.begin(), m_start.end());
        BuildEgressParser(extracts, mask);
    }

  private:
    static Statement OnHeader(StatementKind kind, Id header)
    {
        Statement statement;
        statement.kind = kind;
        statement.id = header;
        return statement;
    }

    /// Starts the header that AddField adds to.
    Id AddHeader(const std::string& name)
    {
        m_bridge = static_cast<Id>(m_program.headers.size());
        m_program.headers.push_back({name, name, {}, false});
        return m_bridge;
    }

    /// Makes ingress send @p header before the packet, and after those that it was told of so far.
    void Send(Id header)
    {
        m_start.push_back(OnHeader(StatementKind::SET_VALID, header));
        m_program.deparser.insert(m_program.deparser.begin() + m_sent++, header);
    }

    Id AddField(const std::string& name, Type type)
    {
        const auto id = static_cast<Id>(m_program.fields.size());
        m_program.fields.push_back({name, type, m_bridge});
        m_program.headers[m_bridge].fields.push_back(id);
        return id;
    }

    /// Makes @p bits more end on a byte.
    void Pad(uint32_t bits)
    {
        if (bits % 8 != 0)
        {
            AddField("_pad", 8 - bits % 8);
        }
    }

    void Initialize(Id field, const Expr& value)
    {
        m_start.push_back(MakeAssign(FieldExpr(m_program, field), value, {}));
    }

    /// A field of ours lives in the bridge from the start, so that no stage is spent on a copy.
    void Carry(Id field)
    {
        const Field old = m_program.fields[field];
        Pad(old.type.width);
        if (old.header != 0)
        {
            std::vector<Id>& former = m_program.headers[old.header].fields;
            former.erase(std::find(former.begin(), former.end(), field));
            m_program.fields[field].header = m_bridge;
            m_program.headers[m_bridge].fields.push_back(field);
            Initialize(field, MakeConstant(0, old.type));
            return;
        }
        const Expr copy = FieldExpr(m_program, AddField(old.name, old.type));
        Block& early = field == INGRESS_PORT ? m_start : m_program.ingress;
        early.insert(field == INGRESS_PORT ? early.end() : early.begin(),
                     MakeAssign(copy, FieldExpr(m_program, field), {}));
        m_layout.bridgedStandard.emplace_back(field, copy.id);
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

    /// Sets each flag together with its header's validity, which again costs no stage.
    void TrackValidity()
    {
        Block epilogue;
        std::vector<Id> flags = m_flags;
        for (const Id header : m_input.headers)
        {
            if (IsIrregular(header))
            {
                epilogue.push_back(MakeAssign(FieldExpr(m_program, flags[header]),
                                              MakeExpr(Op::IS_VALID, 1, {}, header),
                                              {}));
                flags[header] = NONE;
            }
        }
        const Expansion track = [&](Statement& statement, Block& out) {
            const StatementKind kind = statement.kind;
            out.push_back(statement);
            if ((kind == StatementKind::EXTRACT ||
                 (kind >= StatementKind::SET_VALID && kind <= StatementKind::COPY_HEADER)) &&
                flags[statement.id] != NONE)
            {
                const Expr valid =
                    kind == StatementKind::COPY_HEADER
                        ? MakeExpr(Op::IS_VALID, 1, {}, statement.index)
                        : MakeConstant(kind == StatementKind::SET_INVALID ? 0 : 1, 1);
                out.push_back(MakeAssign(FieldExpr(m_program, flags[statement.id]), valid, {}));
            }
        };
        for (ParserState& state : m_program.parser)
        {
            ExpandStatements(state.body, track);
        }
        ExpandIngress(m_program, track);
        RequireEpilogue(m_layout, epilogue);
    }

    /// Egress goes by the flags, so it finds the same headers whatever ingress wrote into them.
    void BuildEgressParser(const Block& extracts, Id mask)
    {
        std::vector<ParserState>& states = m_layout.egressParser;
        const auto next = [&](size_t ahead) { return static_cast<Id>(states.size() + ahead); };
        states.push_back({"start", extracts, {}, {{{}, {}, 1}}, {}});
        size_t position = m_input.headers.size();
        for (const Id id : m_input.headers)
        {
            const Header& header = m_program.headers[id];
            const auto isVarbit = [this](Id field) { return m_program.fields[field].isVarbit; };
            if (std::any_of(header.fields.begin(), header.fields.end(), isVarbit) ||
                position > MOST_FLAGS)
            {
                RefuseFeature(m_layout,
                              Concat("egress parsing header ",
                                     header.name,
                                     ": it takes no varbit, and ",
                                     MOST_FLAGS,
                                     " headers"));
            }
            const Value flag = uint64_t{1} << --position;
            states.push_back({"check_" + header.name,
                              {},
                              {FieldExpr(m_program, mask)},
                              {{{flag}, {flag}, next(1)}, {{}, {}, next(2)}},
                              {}});
            states.push_back({"parse_" + header.name,
                              {OnHeader(StatementKind::EXTRACT, id)},
                              {},
                              {{{}, {}, next(1)}},
                              {}});
        }
        for (ParserState& state : states)
        {
            Id& last = state.transitions.back().next;
            last = last == states.size() ? ACCEPT : last;
        }
    }

    static constexpr size_t MOST_FLAGS = 32; ///< what the parser can select on

    P4Layout& m_layout;      ///< takes the result
    Program& m_program;      ///< its program
    EgressInput m_input;     ///< what must cross
    Id m_bridge = NONE;      ///< the header being built
    ptrdiff_t m_sent = 0;    ///< how many of ours ingress sends
    std::vector<Id> m_flags; ///< by header: its flag in the bridge, or NONE
    Block m_start;           ///< what the parser does first
};

void
AddBridge(P4Layout& layout)
{
    const Program& program = layout.program;
    EgressInput input = FindEgressInput(program);
    const Touches touches = TouchesOf(program, program.egress);
    for (const Touch& touch : touches)
    {
        const Header& header = program.headers[touch.header];
        if (!header.isMetadata &&
            std::find(input.headers.begin(), input.headers.end(), touch.header) ==
                input.headers.end())
        {
            RefuseFeature(layout,
                          "an egress that uses header " + header.name + ", which is not sent");
        }
    }
    if (layout.checksumError != NONE && Reads(touches, layout.checksumError))
    {
        input.fields.push_back(layout.checksumError);
    }
    layout.egressDeparser = input.headers;
    layout.checksumsInEgress = input.updatesChecksums;
    BridgeBuilder(layout, std::move(input)).Run();
}

/**
 * p4c copies a computed value into each later use of its field, and then refuses the longer
 * expression. It does not look into an action, so such statements are put in one.
 * @param touches Those of the whole control.
 */
void
ShieldResults(Program& program, Block& block, const Touches& touches)
{
    const auto isResult = [&](const Statement& statement) {
        return statement.kind == StatementKind::ASSIGN && !IsWiring(statement.args[0]) &&
               !UsesExtern(statement) && Reads(touches, Unwrap(statement.targets[0]).id);
    };
    Block out;
    for (auto first = block.cbegin(); first != block.cend();)
    {
        const auto next = std::max(EndOfGroup(program, first, block.cend()), first + 1);
        if (const auto result = std::find_if(first, next, isResult); result != next)
        {
            const std::string& field = program.fields[Unwrap(result->targets[0]).id].name;
            Statement& call = out.emplace_back();
            call.kind = StatementKind::CALL;
            call.id = static_cast<Id>(program.actions.size());
            program.actions.push_back({"compute_" + field, {}, Block(first, next), result->source});
        }
        else
        {
            out.insert(out.end(), first, next);
        }
        first = next;
    }
    for (Statement& statement : out)
    {
        ShieldResults(program, statement.body, touches);
        ShieldResults(program, statement.otherwise, touches);
        for (Case& branch : statement.cases)
        {
            ShieldResults(program, branch.body, touches);
        }
    }
    block = std::move(out);
}

/// A RegisterAction with several outputs must be given a place for each.
void
CompleteOutputs(Program& program)
{
    ExpandControls(program, [&](Statement& statement, Block& out) {
        if (statement.kind == StatementKind::EXECUTE)
        {
            const std::vector<Type>& outputs = program.registerActions[statement.id].outputs;
            while (outputs.size() > 1 && statement.targets.size() < outputs.size())
            {
                statement.targets.push_back(
                    AddTemporary(program, "unused", outputs[statement.targets.size()]));
            }
        }
        out.push_back(std::move(statement));
    });
}

} // namespace

void
PrepareForTna(P4Layout& layout)
{
    Program& program = layout.program;
    MatchEngineOnTna(layout);
    LowerForChip(program);
    CompleteOutputs(program);
    PrepareVerification(layout);
    const ChipDestinations destinations = SeparateDestinations(program);
    if (!destinations.complete)
    {
        RefuseFeature(layout,
                      "exit in a table's action, where a packet can have a port and a group");
    }
    layout.dropCanBeUndone = destinations.dropCanBeUndone;
    if (!program.egress.empty())
    {
        AddBridge(layout);
    }
    for (Block* control : {&program.ingress, &program.egress})
    {
        ShieldResults(program, *control, TouchesOf(program, *control));
    }
}

} // namespace ns3::innet
