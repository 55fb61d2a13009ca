// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-sides.h"

#include "pisa-rewrite.h"

#include "ns3/innet-text.h"

#include <algorithm>
#include <map>

namespace ns3::innet::pisa
{
namespace
{

/// @return the states that can follow @p start, each before its successors, loops apart
std::vector<Id>
OrderStates(const Program& program, Id start)
{
    // A depth-first walk with a stack of its own, since a parser may be a long chain.
    std::vector<Id> order;
    std::vector<bool> seen(program.parser.size());
    std::vector<std::pair<Id, size_t>> path;
    const auto enter = [&](Id state) {
        if (state < seen.size() && !seen[state])
        {
            seen[state] = true;
            path.emplace_back(state, 0);
        }
    };
    enter(start);
    while (!path.empty())
    {
        const std::vector<Transition>& ways = program.parser[path.back().first].transitions;
        if (const size_t way = path.back().second++; way < ways.size())
        {
            enter(ways[way].next);
            continue;
        }
        order.push_back(path.back().first);
        path.pop_back();
    }
    std::reverse(order.begin(), order.end());
    return order;
}

void
MarkFields(const Touches& touches, bool writes, std::vector<bool>& marks)
{
    for (const Touch& touch : touches)
    {
        if (touch.field != NONE && touch.Writes() == writes)
        {
            marks[touch.field] = true;
        }
    }
}

void
MarkHeader(const Program& program, Id header, std::vector<bool>& marks)
{
    for (size_t i = 0; header != NONE && i < program.headers[header].fields.size(); ++i)
    {
        marks[program.headers[header].fields[i]] = true;
    }
}

Side
StartSide(const Program& program, bool egress, Id start)
{
    const std::vector<bool> none(program.fields.size());
    Side side{egress, OrderStates(program, start), {}, {}, none, none, none};
    for (const Id state : side.states)
    {
        ForEachStatement(program.parser[state].body, [&](const Statement& statement) {
            const bool clears = statement.kind == StatementKind::ASSIGN &&
                                statement.args[0].op == Op::CONSTANT &&
                                statement.args[0].value == Value(0);
            MarkFields(OwnTouches(program, statement), true, clears ? side.given : side.filled);
            const std::vector<Id> headers = HeadersMadeValid(program, statement);
            side.parsed.insert(side.parsed.end(), headers.begin(), headers.end());
        });
    }
    return side;
}

void
FinishSide(const Program& program, const std::vector<Id>& emits, Side& side)
{
    std::sort(side.parsed.begin(), side.parsed.end());
    side.parsed.erase(std::unique(side.parsed.begin(), side.parsed.end()), side.parsed.end());
    std::vector<bool> valid(program.headers.size());
    for (const Id header : side.parsed)
    {
        valid[header] = true;
        MarkHeader(program, header, side.filled);
    }
    for (Id field = 0; field < program.fields.size(); ++field)
    {
        side.given[field] = side.given[field] || side.filled[field];
    }
    ForEachReachable(program, ControlOf(program, side), [&](const Statement& statement) {
        for (const Id header : HeadersMadeValid(program, statement))
        {
            valid[header] = true;
        }
    });
    std::copy_if(emits.begin(), emits.end(), std::back_inserter(side.emitted), [&](Id header) {
        return valid[header];
    });
}

Side
FindSide(const Program& program, bool egress)
{
    Side side = StartSide(program, egress, egress ? program.egressStart : 0);
    const std::string prefix = egress ? "eg_" : "ig_";
    MarkHeader(program, FindByName(program.headers, prefix + "prsr_md"), side.filled);
    for (const std::string& name :
         {prefix + "dprsr_md", prefix + (egress ? "oport_md" : "tm_md"), std::string("validity")})
    {
        MarkHeader(program, FindByName(program.headers, name), side.kept);
    }
    const Block& deparser = egress ? program.egressDeparser : program.ingressDeparser;
    MarkFields(TouchesOf(program, deparser), false, side.kept);
    FinishSide(program, egress ? program.deparser : program.ingressEmits, side);
    return side;
}

/// @return the bits that lie after @p field in its header
uint32_t
BitsAfter(const Program& program, Id field)
{
    const std::vector<Id>& fields = program.headers[program.fields[field].header].fields;
    uint32_t bits = 0;
    for (auto other = fields.rbegin(); *other != field; ++other)
    {
        bits += program.fields[*other].type.width;
    }
    return bits;
}

} // namespace

const Block&
ControlOf(const Program& program, const Side& side)
{
    return side.isEgress ? program.egress : program.ingress;
}

Sides
FindSides(const Program& program)
{
    return {FindSide(program, false), FindSide(program, true)};
}

std::vector<Id>
HeadersMadeValid(const Program& program, const Statement& statement)
{
    const StatementKind kind = statement.kind;
    if (kind == StatementKind::EXTRACT || kind == StatementKind::SET_VALID ||
        kind == StatementKind::COPY_HEADER)
    {
        return {statement.id};
    }
    std::vector<Id> headers;
    if (kind == StatementKind::EXTRACT_NEXT || kind == StatementKind::PUSH_FRONT)
    {
        const HeaderStack& stack = program.stacks[statement.id];
        for (const Id element : stack.elements)
        {
            const std::vector<Id> own =
                stack.ofUnions ? program.unions[element].members : std::vector<Id>{element};
            headers.insert(headers.end(), own.begin(), own.end());
        }
    }
    return headers;
}

const Annotation*
FindAnnotation(const Annotations& annotations, const std::string& name)
{
    const Id found = FindByName(annotations, name);
    return found == NONE ? nullptr : &annotations[found];
}

uint64_t
NumberOf(const Annotations& annotations, const std::string& name, uint64_t absent)
{
    const Annotation* annotation = FindAnnotation(annotations, name);
    if (annotation == nullptr || annotation->args.empty())
    {
        return absent;
    }
    return Value::Parse(annotation->args[0]).value_or(absent).Word();
}

std::vector<std::pair<Id, const Annotation*>>
FindPragmas(const Program& program, const Side& side, const std::string& name)
{
    std::vector<std::pair<Id, const Annotation*>> found;
    for (const Annotation& pragma : program.annotations)
    {
        if (pragma.name != name || pragma.args.size() < 2 ||
            pragma.args[0] != (side.isEgress ? "egress" : "ingress"))
        {
            continue;
        }
        // A pragma starts from the control's parameter, which the field's own name may leave out.
        const std::string& path = pragma.args[1];
        const std::string tail = "." + path.substr(path.find('.') + 1);
        for (Id field = 0; field < program.fields.size(); ++field)
        {
            if (EndsWith("." + FieldName(program, field), tail))
            {
                found.emplace_back(field, &pragma);
            }
        }
    }
    return found;
}

bool
IsOnWire(const Program& program, Id field)
{
    const Field& own = program.fields[field];
    return !program.headers[own.header].isMetadata &&
           FindAnnotation(own.annotations, "flexible") == nullptr;
}

std::vector<VectorByte>
BytesOf(const Program& program, const Touch& touch)
{
    // The high word of an id is a header or a field, told apart by its lowest bit.
    if (touch.field == NONE)
    {
        // Validity bits lie side by side.
        return {{uint64_t{touch.header / 8} << 33 | NONE,
                 static_cast<uint8_t>(1U << touch.header % 8)}};
    }
    const bool fixed = IsOnWire(program, touch.field);
    const uint64_t owner = fixed ? uint64_t{touch.header} * 2 : uint64_t{touch.field} * 2 + 1;
    const uint32_t offset = fixed ? BitsAfter(program, touch.field) : 0;
    const uint32_t end = offset + std::min(touch.high, program.fields[touch.field].type.width);
    std::vector<VectorByte> bytes;
    for (uint32_t bit = offset + touch.low; bit < end; bit += 8 - bit % 8)
    {
        const uint64_t mask = LowMask(std::min(8 - bit % 8, end - bit)) << bit % 8;
        bytes.push_back({owner << 32 | bit / 8, static_cast<uint8_t>(mask)});
    }
    return bytes;
}

std::vector<VectorByte>
BytesOf(const Program& program, const Touches& touches, Touch::Use use)
{
    std::map<uint64_t, VectorByte> found;
    for (const Touch& touch : touches)
    {
        for (const VectorByte& byte :
             touch.use == use ? BytesOf(program, touch) : std::vector<VectorByte>())
        {
            found.emplace(byte.id, byte).first->second.mask |= byte.mask;
        }
    }
    std::vector<VectorByte> bytes;
    bytes.reserve(found.size());
    for (const auto& [id, byte] : found)
    {
        bytes.push_back(byte);
    }
    return bytes;
}

} // namespace ns3::innet::pisa
