// SPDX-License-Identifier: GPL-2.0-only

#include "source-tofino.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-expressions.h"

#include <algorithm>
#include <utility>

namespace ns3::innet::pisa::source
{
namespace
{

/// @return the bits that precede @p expr in its header, if it is in one
std::optional<uint32_t>
FindOffset(const Program& program, const Expr& expr)
{
    const Expr& whole = expr.op == Op::SLICE ? expr.args[0] : expr;
    if (whole.op != Op::FIELD || program.headers[program.fields[whole.id].header].isMetadata)
    {
        return std::nullopt;
    }
    uint32_t offset = expr.op == Op::SLICE ? whole.type.width - expr.index - expr.type.width : 0;
    for (Id id = program.headers[program.fields[whole.id].header].fields[0]; id < whole.id; ++id)
    {
        offset += program.fields[id].type.width;
    }
    return offset;
}

/// @return what a statement of the parser has just extracted
std::vector<Expr>
ListExtracted(const Program& program, const Statement& s)
{
    const bool isNext = s.kind == StatementKind::EXTRACT_NEXT && !program.stacks[s.id].ofUnions;
    std::vector<Expr> fields;
    if (isNext || s.kind == StatementKind::EXTRACT)
    {
        for (const Id id : program.headers[isNext ? program.stacks[s.id].elements[0] : s.id].fields)
        {
            const auto position = static_cast<uint32_t>(fields.size());
            fields.push_back(
                isNext ? Expr{Op::LAST_FIELD, program.fields[id].type, s.id, position, {}, {}}
                       : FieldExpr(program, id));
        }
    }
    return fields;
}

} // namespace

Item
TofinoModel::UnpackPortMetadata(const Call& call)
{
    const ArchitectureTraits& traits = TraitsOf(m_program.architecture);
    if (m_lowerer.GetContext().place != Lowerer::IN_PARSER || m_half != "ingress")
    {
        m_lowerer.Fail(call.at, "port_metadata_unpack belongs in the ingress parser");
    }
    if (m_lowerer.SizeOf(call.result, call.at) > 8 * traits.resubmitBytes)
    {
        m_lowerer.Fail(call.at,
                       Concat("a port's metadata has ", 8 * traits.resubmitBytes, " bits"));
    }
    const Item ahead = m_lowerer.LookAhead(call.result, call.at);
    std::vector<Parameter> fields;
    ForEachScalar(ahead, [&](const std::string& name, const Expr& expr) {
        fields.push_back({name.empty() ? "value" : name, expr.type});
    });
    if (m_program.portMetadata == NONE)
    {
        AddPortMetadata(m_program, m_parserName + ".$PORT_METADATA", std::move(fields));
    }
    // The chip's compiler pads a struct to all that precedes the packet, but not a header.
    return m_lowerer.Consume(call,
                             ahead,
                             call.result->kind == P4Type::HEADER
                                 ? m_lowerer.SizeOf(call.result, call.at)
                                 : 8 * traits.portMetadataBytes);
}

/// The counter is a signed byte.
Item
TofinoModel::RunParserCounter(const Call& call)
{
    Item& state = call.object->state;
    state = state.role == Item::VALUE
                ? state
                : m_lowerer.AllocateLocal(m_lowerer.Bits(8), "parser_counter");
    const Expr& counter = state.expr;
    const std::string& method = call.node->name;
    if (method == "is_zero" || method == "is_negative")
    {
        return MakeScalar(call.result,
                          method == "is_zero" ? counter == 0 : TakeBits(counter, 7, 1));
    }
    if (call.Find("value") != nullptr)
    {
        const Expr value = Resize(ScalarOf(call, "value"), 8);
        m_lowerer.EmitAssign(
            counter,
            method == "set"
                ? value
                : Combine(method == "increment" ? Op::ADD : Op::SUBTRACT, counter, value));
        return {};
    }
    const auto number = [&](const char* name) {
        return m_lowerer.CountOf(ArgumentOf(call, name), call.at, 255);
    };
    const Expr field = Resize(ScalarOf(call, "field"), 8);
    const uint64_t rotation = number("rotate") % 8;
    const uint64_t mask = m_program.architecture == Architecture::TNA
                              ? LowMask(number("mask") % 8 + 1)
                              : number("mask");
    if (number("max") < 255)
    {
        m_lowerer.Emit(StatementKind::VERIFY,
                       0,
                       {field <= number("max"), Constant(PARSER_ERROR_COUNTER_RANGE, 32)});
    }
    const Expr rotated =
        Combine(Op::CONCAT, TakeBits(field, 0, rotation), TakeBits(field, rotation, 8 - rotation));
    m_lowerer.EmitAssign(counter,
                         Combine(Op::ADD,
                                 Combine(Op::BIT_AND, rotated, Constant(mask, 8)),
                                 Constant(number("add"), 8)));
    return {};
}

/// In a parser, an instance keeps the ones' complement sum of all that it has been given.
Item
TofinoModel::RunChecksum(const Call& call)
{
    const std::string& method = call.node->name;
    if (method == "update" ? !m_inDeparser : m_lowerer.GetContext().place != Lowerer::IN_PARSER)
    {
        m_lowerer.Fail(call.at,
                       Concat("a Checksum's ",
                              Quote(method),
                              " belongs in a ",
                              method == "update" ? "deparser" : "parser"));
    }
    if (method == "update")
    {
        const Expr sum = HashOf(HashAlgorithm::CSUM16, 16, DataOf(call, "data"));
        const Item* asOnes = call.Find("zeros_as_ones");
        return MakeScalar(call.result,
                          asOnes == nullptr
                              ? sum
                              : Choose(Combine(Op::LOGICAL_AND, asOnes->expr, sum == 0),
                                       Constant(0xffff, 16),
                                       sum));
    }
    Item& state = call.object->state;
    state =
        state.role == Item::VALUE ? state : m_lowerer.AllocateLocal(m_lowerer.Bits(16), "checksum");
    if (method == "verify") // The chip's answer is true for a sum that is wrong.
    {
        return MakeScalar(call.result, state.expr != 0xffff);
    }
    if (method == "add" || method == "subtract")
    {
        if (std::exchange(state.text, method) == (method == "add" ? "subtract" : "add"))
        {
            m_lowerer.Refuse(call.at, "a Checksum that both adds and subtracts");
        }
        AddToSum(state.expr, DataOf(call, "data"));
        return {};
    }
    const Expr residual = m_lowerer.AllocateLocal(m_lowerer.Bits(16), "residual").expr;
    m_lowerer.EmitAssign(residual, ~state.expr);
    m_deposits.push_back({m_lowerer.GetState(), state.expr, residual});
    if (method == "get")
    {
        return MakeScalar(m_lowerer.Bits(16), residual);
    }
    m_lowerer.EmitAssign(ScalarOf(call, "residual"),
                         Resize(residual, ScalarOf(call, "residual").type));
    return {};
}

/// A parser sums the packet's own words, so each field keeps its place in one.
void
TofinoModel::AddToSum(const Expr& sum, const std::vector<Expr>& data)
{
    std::vector<Expr> inputs = {sum};
    uint32_t bits = 0;
    for (const Expr& expr : data)
    {
        m_lowerer.Spend(1 + data.size() / 64);
        const uint32_t gap = (FindOffset(m_program, expr).value_or(bits) - bits) % 16;
        inputs.insert(inputs.end(), gap != 0 ? 1 : 0, Constant(0, gap));
        inputs.push_back(expr);
        bits += gap + expr.type.width;
    }
    m_lowerer.EmitAssign(sum, ~HashOf(HashAlgorithm::CSUM16, 16, std::move(inputs)));
}

/// A residual takes in all that its state subtracts, and every header that is extracted after it.
void
TofinoModel::PlaceDeposit(const Deposit& deposit)
{
    Block& body = m_program.parser[deposit.state].body;
    const auto found = std::find_if(body.begin(), body.end(), [&](const Statement& s) {
        return s.kind == StatementKind::ASSIGN && SameExpr(s.args[0], deposit.value);
    });
    if (found == body.end())
    {
        return;
    }
    std::rotate(found, found + 1, body.end());
    body.back().args[0] = ~deposit.sum;
    const Statement assignment = body.back();
    std::optional<Expr> isMade;
    std::vector<Id> later = {deposit.state};
    std::set<Id> seen = {deposit.state};
    for (size_t i = 0; i < later.size(); ++i)
    {
        ParserState& state = m_program.parser[later[i]];
        m_lowerer.Spend(1 + state.transitions.size() + state.body.size());
        for (const Transition& transition : state.transitions)
        {
            later.insert(later.end(),
                         transition.next < m_program.parser.size() &&
                                 seen.insert(transition.next).second
                             ? 1
                             : 0,
                         transition.next);
        }
        for (Statement& statement : i == 0 ? Block() : std::exchange(state.body, {}))
        {
            const std::vector<Expr> fields =
                ListExtracted(m_program, state.body.emplace_back(std::move(statement)));
            if (!fields.empty())
            {
                isMade =
                    isMade ? isMade : m_lowerer.AllocateLocal(m_lowerer.Bits(1), "deposited").expr;
                state.body.push_back(
                    {StatementKind::IF, 0, 0, {}, {*isMade}, {}, {}, {}, assignment.source});
                const Lowerer::Nested nested(m_lowerer, 0, &state.body.back().body);
                AddToSum(deposit.sum, fields);
                state.body.back().body.push_back(assignment);
            }
        }
    }
    if (isMade)
    {
        const Lowerer::Nested nested(m_lowerer, 0, &body);
        m_lowerer.EmitAssign(*isMade, Constant(1, 1));
    }
}

} // namespace ns3::innet::pisa::source
