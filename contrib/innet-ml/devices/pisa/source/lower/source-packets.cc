// SPDX-License-Identifier: GPL-2.0-only

#include "source-lowerer.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-expressions.h"

#include <utility>

namespace ns3::innet::pisa::source
{

/// @return the result, if @p call is of an extern that means the same in every architecture
std::optional<Item>
Lowerer::CallCore(const Call& call)
{
    const std::string name =
        (call.object != nullptr ? call.object->type->name + "." : "") + call.node->name;
    Item nothing = MakeScalar(Basic(P4Type::VOID), {});
    const Item* first =
        call.args.empty() || call.args[0].role != Item::VALUE ? nullptr : &call.args[0];
    if ((StartsWith(name, "packet_in.") || name == "verify") && m_context.place != IN_PARSER)
    {
        Fail(call.at, Quote(call.node->name) + " has a meaning only in a parser");
    }
    if (name == "packet_in.lookahead")
    {
        return LookAhead(call.result, call.at);
    }
    if (first == nullptr)
    {
        return std::nullopt;
    }
    if (name == "packet_in.extract")
    {
        Extract(call);
        return nothing;
    }
    if (name == "packet_in.advance")
    {
        Emit(StatementKind::ADVANCE, 0, {IndexOf(*first, call.at)});
        return nothing;
    }
    if (name == "packet_out.emit")
    {
        EmitHeaders(*first, call.at);
        return nothing;
    }
    if (name == "sizeInBits" || name == "sizeInBytes")
    {
        const uint64_t bits = SizeOf(first->type, call.at);
        return Convert(MakeInteger(name == "sizeInBits" ? bits : (bits + 7) / 8),
                       call.result,
                       call.at);
    }
    if (name == "static_assert" && (!first->IsConstant() || first->expr.value == 0))
    {
        Fail(call.at,
             "static_assert failed" +
                 (call.args.size() > 1 ? ": " + Quote(call.args[1].text) : ""));
    }
    return name == "static_assert" ? std::optional(*first) : std::nullopt;
}

void
Lowerer::Extract(const Call& call)
{
    const Item& target = call.args[0];
    if (target.type->kind != P4Type::HEADER)
    {
        Fail(call.at, "only a header can be extracted, but this is " + Spell(target.type));
    }
    const uint64_t least = SizeOf(target.type, call.at);
    const bool isFixed = least == SizeOf(target.type, call.at, true);
    if (isFixed != (call.args.size() == 1))
    {
        Fail(call.at, "extract takes a length if the header has a varbit, and only then");
    }
    std::vector<Expr> length;
    if (!isFixed)
    {
        length.push_back(IndexOf(RequireValue(call.args[1], call.at), call.at));
    }
    if (target.isChoice && target.id != NONE)
    {
        RequireWholeBytes(target.Part(0), call.at);
        Emit(StatementKind::EXTRACT_NEXT, target.id, length).index =
            m_program.stacks[target.id].ofUnions ? target.member : 0;
        return;
    }
    ForEachChoice(target, [&](const Item& header) {
        RequireWholeBytes(header, call.at);
        if (isFixed && call.phrases[0] != nullptr && call.phrases[0]->form == Phrase::DONT_CARE)
        {
            Emit(StatementKind::ADVANCE, 0, {Constant(HeaderWidth(m_program, header.id), 32)});
            return;
        }
        Emit(StatementKind::EXTRACT, header.id, length);
    });
}

Item
Lowerer::LookAhead(TypeRef type, Position at)
{
    const uint64_t size = SizeOf(type, at);
    if (size != SizeOf(type, at, true) || size > MAX_WIDTH || type->kind == P4Type::UNION)
    {
        Fail(at,
             Concat("a parser can look ahead at a type of fixed size, up to ", MAX_WIDTH, " bits"));
    }
    if (type->IsComposite() && size > 0 && m_program.architecture == Architecture::V1MODEL)
    {
        // The packet is too short unless it has all of the bits, whichever of them are used.
        EmitAssign(AllocateLocal(Bits(1)).expr, Lookahead(1, size - 1));
    }
    uint32_t offset = 0;
    return Assemble(type, [&](const Type& bits) {
        return Lookahead(bits.width, std::exchange(offset, offset + bits.width));
    });
}

Item
Lowerer::Consume(const Call& call, const Item& ahead, uint32_t bits)
{
    if (m_assigned != nullptr && m_assigned->form == Phrase::CALL && m_assigned->at == call.at)
    {
        m_advance = bits; // So the bits go straight to their place.
        return ahead;
    }
    Item saved = Snapshot(ahead);
    Emit(StatementKind::ADVANCE, 0, {Constant(bits, 32)});
    return saved;
}

void
Lowerer::EmitHeaders(const Item& item, Position at)
{
    Spend(1);
    if (!item.type->IsComposite())
    {
        Fail(at, "only headers can be emitted, but this holds a " + Spell(item.type));
    }
    if (item.type->kind != P4Type::HEADER)
    {
        for (size_t i = 0; i < item.Count(); ++i)
        {
            EmitHeaders((*item.parts)[i], at);
        }
        return;
    }
    if (m_context.isBranch || m_context.place != IN_CONTROL)
    {
        Refuse(at, "'emit' under a condition or in an action");
    }
    Item header = item;
    if (!item.isStored)
    {
        Copy(header = AllocateLocal(item.type), item);
    }
    RequireWholeBytes(header, at);
    m_emitted.push_back(header.id);
}

std::vector<Id>
Lowerer::TakeEmitted()
{
    return std::exchange(m_emitted, {});
}

} // namespace ns3::innet::pisa::source
