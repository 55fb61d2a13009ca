// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-compiler.h"

#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

void
MakeValid(const Instruction& i, uint8_t* memory)
{
    if (Get(memory + i.to) == 0)
    {
        std::memset(memory + i.to, 0, i.c);
        Put<uint64_t>(memory + i.to, 1);
    }
}

/// A whole header, with its validity and length, as one value.
Operand
Record(const Layout::HeaderPlace& place)
{
    return {place.valid, 8 * place.recordBytes};
}

} // namespace

void
Compiler::LowerSetValid(Id header)
{
    const Layout::HeaderPlace& place = m_layout.headers[header];
    Trace("    validate " + m_program.headers[header].name);
    m_isTofino ? SetSlot(place.valid, 1)
               : Emit({Step<MakeValid>, place.valid, 0, 0, place.recordBytes});
    InvalidateSiblings(header);
}

void
Compiler::LowerCopyHeader(Id to, Id from)
{
    const Label done = NewLabel();
    const Offset valid = m_layout.headers[to].valid;
    Trace(Concat("    ", m_program.headers[to].name, " = ", m_program.headers[from].name));
    Move(valid,
         m_isTofino ? Record(m_layout.headers[from]) : Operand{m_layout.headers[from].valid, 1});
    JumpIfEqual(valid, 0, true, done);
    if (!m_isTofino)
    {
        Move(valid, Record(m_layout.headers[from]));
    }
    InvalidateSiblings(to);
    Place(done);
}

void
Compiler::LowerShift(const Statement& statement)
{
    const HeaderStack& stack = m_program.stacks[statement.id];
    const bool push = statement.kind == StatementKind::PUSH_FRONT;
    const size_t size = stack.elements.size();
    const size_t count = std::min<size_t>(statement.index, size);
    Trace(Concat("    ", stack.name, ".", ToString(statement.kind), "(", count, ")"));
    for (size_t k = 0; k < size; ++k)
    {
        const size_t element = push ? size - 1 - k : k;
        const std::vector<Id> to = HeadersOf(stack, element);
        for (size_t member = 0; member < to.size(); ++member)
        {
            const Offset record = m_layout.headers[to[member]].valid;
            if (k + count >= size)
            {
                SetSlot(record, 0);
                continue;
            }
            const Id from = HeadersOf(stack, push ? element - count : element + count)[member];
            Move(record, Record(m_layout.headers[from]));
        }
    }
    const Operand next{m_layout.nextIndex[statement.id], 32};
    Compute(push ? Op::ADD : Op::SATURATING_SUBTRACT, 32, next, Literal(count, 32), next.at);
    Compute(Op::MINIMUM, 32, next, Literal(size, 32), next.at);
}

void
Compiler::InvalidateSiblings(Id header)
{
    for (const HeaderUnion& group : m_program.unions)
    {
        if (std::find(group.members.begin(), group.members.end(), header) == group.members.end())
        {
            continue;
        }
        for (const Id sibling : group.members)
        {
            if (sibling != header)
            {
                SetSlot(m_layout.headers[sibling].valid, 0);
            }
        }
    }
}

/// @return the header at one position of @p stack, or the members of the union there
std::vector<Id>
Compiler::HeadersOf(const HeaderStack& stack, size_t element) const
{
    const Id id = stack.elements[element];
    return stack.ofUnions ? m_program.unions[id].members : std::vector<Id>{id};
}

} // namespace ns3::innet::pisa
