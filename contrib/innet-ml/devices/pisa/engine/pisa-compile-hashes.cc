// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-compiler.h"
#include "pisa-hash.h"
#include "pisa-tofino-units.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

/// Part of a hash's input: neighbouring fields of one header, or a computed value.
struct Piece
{
    bool isValue = false; ///< an Operand at `bit`; else bits in network order
    uint64_t bit = 0;     ///< where it starts
    uint32_t width = 0;   ///< its bits; of a varbit, the most
    Offset valid = 0;     ///< if not 0, it is left out unless this word is set, as BMv2 does
    Offset length = 0;    ///< if not 0, the word that holds a varbit's bytes
};

using Pieces = std::vector<Piece>;

/// The Internet checksum straight from the headers, for pieces of whole 16-bit words.
void
SumHeaders(const Instruction& i, uint8_t* memory)
{
    uint64_t sum = 0;
    for (const Piece& piece : *static_cast<const Pieces*>(i.object))
    {
        if (Get(memory + piece.valid) == 0)
        {
            continue;
        }
        // Narrow loads, which the processor can serve from the narrow stores just made.
        const uint8_t* word = memory + piece.bit / 8;
        for (const uint8_t* end = word + piece.width / 8; word < end; word += 2)
        {
            sum += Get<uint16_t>(word);
        }
    }
    Put(memory + i.to, FinishChecksum(sum) & i.bits);
}

/// @return the checksum of the 20 bytes at `a`, less those of IPv4's own. `b` is their validity.
[[gnu::always_inline]] inline uint16_t
FindIpv4Checksum(const Instruction& i, const uint8_t* memory)
{
    const uint8_t* header = memory + i.a;
    uint64_t sum = uint64_t{Get<uint8_t>(header + 9)} << 8;
    sum += uint64_t{Get<uint32_t>(header)} + Get<uint32_t>(header + 4) + Get<uint8_t>(header + 8) +
           Get<uint32_t>(header + 12) + Get<uint32_t>(header + 16);
    return FinishChecksum(Get(memory + i.b) != 0 ? sum : 0);
}

void
SumIpv4(const Instruction& i, uint8_t* memory)
{
    Put(memory + i.to, FindIpv4Checksum(i, memory) & i.bits);
}

/// SumIpv4, into the two bytes of a header at `to`.
void
UpdateIpv4(const Instruction& i, uint8_t* memory)
{
    Put(memory + i.to, __builtin_bswap16(FindIpv4Checksum(i, memory)));
}

/// @return whether @p pieces are what SumIpv4 takes
bool
IsLikeIpv4(const Pieces& pieces)
{
    return pieces.size() == 2 && pieces[0].width == 80 && pieces[1].width == 64 &&
           pieces[1].bit == pieces[0].bit + 96 && pieces[0].valid == pieces[1].valid;
}

/// Lays @p pieces end to end at @p out, which has room. @return the bytes, the last one padded
size_t
Gather(const Pieces& pieces, const uint8_t* memory, uint8_t* out)
{
    uint64_t end = 0;
    for (const Piece& piece : pieces)
    {
        if (piece.valid != 0 && Get(memory + piece.valid) == 0)
        {
            continue;
        }
        const uint32_t width = piece.length != 0 ? 8 * Get(memory + piece.length) : piece.width;
        if (piece.isValue && (end | width) % 8 == 0)
        {
            const uint8_t* value = memory + piece.bit / 8;
            std::reverse_copy(value, value + width / 8, out + end / 8);
        }
        else if (piece.isValue)
        {
            WriteWideBits(out, end, width, memory + piece.bit / 8);
        }
        else if ((end | piece.bit | width) % 8 == 0)
        {
            CopyBytes(out + end / 8, memory + piece.bit / 8, width / 8);
        }
        else
        {
            for (uint32_t done = 0; done < width; done += 64)
            {
                const uint32_t take = std::min(64U, width - done);
                WriteBits(out, end + done, take, ReadBits(memory, piece.bit + done, take));
            }
        }
        end += width;
    }
    if (end % 8 != 0)
    {
        WriteBits(out, end, 8 - end % 8, 0);
    }
    return (end + 7) / 8;
}

} // namespace

Operand
Compiler::Hash(HashAlgorithm algorithm,
               const std::vector<Expr>& inputs,
               uint32_t width,
               bool withPayload)
{
    const auto pieces = std::make_shared<Pieces>();
    size_t bits = 0;
    for (const Expr& input : inputs)
    {
        bits += input.type.width;
        if (input.op != Op::FIELD || HomeOf(input))
        {
            pieces->push_back({true, uint64_t{8} * Evaluate(input).at, input.type.width});
            continue;
        }
        const Layout::FieldPlace& place = m_layout.fields[input.id];
        const uint64_t bit = place.bit + uint64_t{input.index} * input.type.width;
        Piece* last = pieces->empty() ? nullptr : &pieces->back();
        if (last && !last->isValue && last->bit + last->width == bit &&
            last->valid == place.valid && last->length == 0 && place.length == 0)
        {
            last->width += input.type.width;
        }
        else
        {
            pieces->push_back({false, bit, input.type.width, place.valid, place.length});
        }
    }
    const Operand to = Temporary(width);
    const auto isWords = [](const Piece& piece) {
        return piece.valid != 0 && piece.length == 0 && piece.bit % 8 == 0 && piece.width % 16 == 0;
    };
    if (algorithm == HashAlgorithm::CSUM16 && !withPayload &&
        std::all_of(pieces->begin(), pieces->end(), isWords))
    {
        m_code.objects.push_back(pieces);
        const Piece first = pieces->empty() ? Piece() : pieces->front();
        Emit({IsLikeIpv4(*pieces) ? Step<SumIpv4> : Step<SumHeaders>,
              to.at,
              static_cast<Offset>(first.bit / 8),
              first.valid,
              0,
              LowMask(width),
              pieces.get()});
        return to;
    }
    Emit([=](uint8_t* memory, Machine& machine) {
        const uint32_t payload = withPayload ? machine.size - machine.cursor : 0;
        machine.scratch.resize(std::max(machine.scratch.size(), bits / 8 + 1 + payload));
        uint8_t* input = machine.scratch.data();
        const size_t size = Gather(*pieces, memory, input);
        CopyBytes(input + size, machine.packet + machine.cursor, payload);
        Put(memory + to.at, HashBytes(algorithm, input, size + payload) & LowMask(width));
        return false;
    });
    return to;
}

Operand
Compiler::HashByUnit(Id unit, const std::vector<Expr>& inputs, uint32_t width)
{
    Pieces pieces;
    uint32_t bits = 0;
    for (const Expr& input : inputs)
    {
        const bool inHeader = input.op == Op::FIELD && input.index == 0 && !HomeOf(input);
        const uint64_t bit =
            inHeader ? m_layout.fields[input.id].bit : uint64_t{8} * Evaluate(input).at;
        pieces.push_back({!inHeader, bit, input.type.width});
        bits += input.type.width;
    }
    const auto hasher = std::make_shared<const UnitHasher>(m_program.hashes[unit], bits, width);
    pieces.insert(pieces.begin(), {true, uint64_t{8} * Literal(0, 8).at, hasher->GetPadding()});
    const Operand to = Temporary(width);
    Emit([=](uint8_t* memory, Machine& machine) {
        machine.scratch.resize(std::max<size_t>(machine.scratch.size(), bits / 8 + 1));
        Gather(pieces, memory, machine.scratch.data());
        hasher->Run(machine.scratch.data(), memory + to.at);
        return false;
    });
    return to;
}

void
Compiler::LowerChecksums(const std::vector<Checksum>& checksums, bool verify)
{
    for (const Checksum& checksum : checksums)
    {
        const Label done = NewLabel();
        const Expr field = FieldExpr(m_program, checksum.field);
        const Layout::FieldPlace& place = m_layout.fields[field.id];
        if (verify && place.valid != 0)
        {
            JumpIfEqual(place.valid, 0, true, done);
        }
        JumpIf(checksum.condition, false, done);
        const Operand sum =
            Hash(checksum.algorithm, checksum.inputs, field.type.width, checksum.withPayload);
        if (verify)
        {
            JumpIfEqual(Compute(Op::BIT_XOR, sum.type, sum, LoadField(field)).at, 0, true, done);
            StoreTo(FieldExpr(m_program, CHECKSUM_ERROR), Literal(1, 1));
        }
        else if (Instruction* last = FindFusable(Step<SumIpv4>);
                 last && place.valid != 0 && place.bit % 8 == 0 && field.type.width == 16 &&
                 !m_tracing)
        {
            last->run = Step<UpdateIpv4>;
            last->to = place.bit / 8;
        }
        else
        {
            StoreTo(field, sum);
        }
        Place(done);
    }
}

} // namespace ns3::innet::pisa
