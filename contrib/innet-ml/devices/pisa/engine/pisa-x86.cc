// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-x86.h"

#include <algorithm>
#include <cstring>

namespace ns3::innet::pisa::x86
{
namespace
{

constexpr uint8_t TWO_BYTES = 0x66; ///< the prefix for operands of 16 bits

/// @return whether an instruction can hold @p value in 32 bits, whose sign it extends
bool
IsShort(uint64_t value)
{
    return static_cast<int64_t>(value) == static_cast<int32_t>(value);
}

} // namespace

void
Assembler::Append(uint64_t value, uint32_t bytes)
{
    for (; bytes > 0; --bytes, value >>= 8)
    {
        m_code.push_back(static_cast<uint8_t>(value));
    }
}

void
Assembler::Begin(bool isWide, uint8_t reg, uint8_t other, std::initializer_list<uint8_t> opcode)
{
    if (const uint32_t rex = (isWide ? 8 : 0) | reg / 8 << 2 | other / 8; rex != 0)
    {
        Append(0x40 | rex);
    }
    for (const uint8_t byte : opcode)
    {
        Append(byte);
    }
}

void
Assembler::Encode(bool isWide, std::initializer_list<uint8_t> opcode, uint8_t reg, Gpr other)
{
    Begin(isWide, reg, other, opcode);
    Append(0xc0 | reg % 8 << 3 | other % 8);
}

void
Assembler::Encode(bool isWide, std::initializer_list<uint8_t> opcode, uint8_t reg, Address other)
{
    const bool isNear = other.offset < 0x80;
    Begin(isWide, reg, other.base, opcode);
    Append((isNear ? 0x40 : 0x80) | reg % 8 << 3 | other.base % 8);
    Append(other.offset, isNear ? 1 : 4);
}

void
Assembler::Load(Gpr to, Address from, uint32_t bytes)
{
    bytes == 1   ? Encode(false, {0x0f, 0xb6}, to, from)
    : bytes == 2 ? Encode(false, {0x0f, 0xb7}, to, from)
                 : Encode(bytes == 8, {0x8b}, to, from);
}

void
Assembler::Store(Address to, Gpr from, uint32_t bytes)
{
    Append(TWO_BYTES, bytes == 2 ? 1 : 0);
    bytes == 1 ? Encode(false, {0x88}, from, to) : Encode(bytes == 8, {0x89}, from, to);
}

void
Assembler::Copy(Address to, Address from, uint32_t bytes)
{
    uint32_t piece = 16;
    while (piece > bytes)
    {
        piece /= 2;
    }
    for (uint32_t done = 0; done < bytes; done += piece)
    {
        const uint32_t at = std::min(done, bytes - piece); // the last overlaps the one before
        const Address source{from.base, from.offset + at};
        const Address target{to.base, to.offset + at};
        if (piece == 16)
        {
            Encode(false, {0x0f, 0x10}, 0, source);
            Encode(false, {0x0f, 0x11}, 0, target);
        }
        else
        {
            Load(R9, source, piece);
            Store(target, R9, piece);
        }
    }
}

void
Assembler::Set(Gpr to, uint64_t value)
{
    const bool isWide = value > UINT32_MAX;
    Begin(isWide, 0, to, {static_cast<uint8_t>(0xb8 + to % 8)});
    Append(value, isWide ? 8 : 4);
}

void
Assembler::Swap(Gpr word, uint32_t bytes)
{
    if (bytes == 2)
    {
        Append(TWO_BYTES);
        Encode(false, {0xc1}, ROL, word);
        Append(8);
    }
    else if (bytes > 2)
    {
        Begin(bytes == 8, 0, word, {0x0f, static_cast<uint8_t>(0xc8 + word % 8)});
    }
}

void
Assembler::Compute(Arithmetic op, Gpr to, Gpr from)
{
    Encode(true, {static_cast<uint8_t>(op << 3 | 3)}, to, from);
}

void
Assembler::Compute(Arithmetic op, Gpr to, Address from)
{
    Encode(true, {static_cast<uint8_t>(op << 3 | 3)}, to, from);
}

void
Assembler::ComputeWith(Arithmetic op, Gpr to, uint64_t value)
{
    if (!IsShort(value))
    {
        Set(R9, value);
        return Compute(op, to, R9);
    }
    Encode(true, {0x81}, op, to);
    Append(value, 4);
}

void
Assembler::Multiply(Gpr to, Gpr from, uint64_t factor)
{
    if (factor != 0 && (factor & (factor - 1)) == 0 && to == from)
    {
        return Move(SHL, to, __builtin_ctzll(factor));
    }
    if (IsShort(factor))
    {
        Encode(true, {0x69}, to, from);
        return Append(factor, 4);
    }
    Set(to == from ? R9 : to, factor);
    Encode(true, {0x0f, 0xaf}, to, to == from ? R9 : from);
}

void
Assembler::Move(Movement how, Gpr word, uint32_t count)
{
    if (count != 0)
    {
        Encode(true, {0xc1}, how, word);
        Append(count);
    }
}

void
Assembler::MoveByRcx(Movement how, Gpr word)
{
    Encode(true, {0xd3}, how, word);
}

std::size_t
Assembler::Jump(Condition when)
{
    when == ALWAYS ? Append(0xe9) : Append(0x800f | when << 8, 2);
    Append(0, 4);
    return m_code.size();
}

void
Assembler::Aim(std::size_t jump, std::size_t position)
{
    const auto distance = static_cast<uint32_t>(position - jump);
    std::memcpy(&m_code[jump - sizeof distance], &distance, sizeof distance);
}

void
Assembler::JumpTo(Gpr address)
{
    Encode(false, {0xff}, 4, address);
}

void
Assembler::Return()
{
    Append(0xc3);
}

} // namespace ns3::innet::pisa::x86
