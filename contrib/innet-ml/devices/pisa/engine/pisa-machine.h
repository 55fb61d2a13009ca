// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_MACHINE_H
#define INNET_PISA_MACHINE_H

/**
 * @file
 * The flat form of a program: instructions that each point at the function that runs them, and
 * name their operands by offsets into one block of memory. Internal to the engine.
 */

#include "ns3/innet-quantity.h"
#include "ns3/pisa-program.h"

#include <cstring>
#include <deque>
#include <memory>
#include <optional>

namespace ns3::innet::pisa
{

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the engine assumes a little-endian host");

using Offset = uint32_t; ///< Bytes from the start of the memory.

/// The engine's own words of a packet's state, which follow the standard metadata.
enum ControlSlot : Id
{
    CLONE_SESSION = STANDARD_FIELD_COUNT, ///< the mirror session
    CLONE_KEEPS,                          ///< 0 for none; v1model: Code::keepLists index plus one
    RESUBMIT_KEEPS,                       ///< likewise
    RECIRCULATE_KEEPS,                    ///< likewise
    TRUNCATION,                           ///< the most bytes to send plus one, or 0
    ENDS_SHORT,                           ///< v1model: whether the parser ran out of bytes or stack
    CONTROL_SLOT_END
};

/// @return where a StandardField or ControlSlot is kept
constexpr Offset
SlotOf(Id slot)
{
    return slot * 8;
}

/// What the memory says of a register, since the code may serve many engines.
struct RegisterPlace
{
    uint8_t* cells;     ///< of all pipes
    uint64_t cellBytes; ///< of one
};

struct TableStore;

/// What instructions reach besides the memory.
struct Machine
{
    const uint8_t* packet = nullptr;    ///< as it arrived
    uint32_t size = 0;                  ///< its length
    uint32_t cursor = 0;                ///< bytes parsed
    uint32_t pipe = 0;                  ///< whose registers are used
    uint32_t parserLoops = 0;           ///< backward transitions so far
    Picoseconds now = 0;                ///< the time of the pass
    uint8_t* cell = nullptr;            ///< the register cell that is open
    const TableStore* tables = nullptr; ///< the engine's, by id
    std::vector<uint8_t> scratch;       ///< input of a hash, kept for its capacity
    std::vector<uint8_t> mirrored;      ///< TNA: the header of a mirror
    std::vector<uint8_t> resubmitted;   ///< TNA: what a resubmit keeps

    std::function<uint32_t(uint32_t, uint32_t)> random; ///< uniform(low, high)
    std::function<void(const std::string&)> trace;      ///< told each step, if set
};

struct Instruction;

/// Runs an instruction. @return the one that is still to be run, or null at the end
using Handler = const Instruction* (*)(const Instruction*, uint8_t* memory, Machine&);

/// A step too rare to deserve a Handler of its own. @return whether to take the jump
using Closure = std::function<bool(uint8_t* memory, Machine&)>;

/// One step. Its handler gives the other members their meaning.
struct Instruction
{
    Handler run = nullptr;        ///< what to do
    Offset to = 0;                ///< the result
    Offset a = 0;                 ///< an operand
    Offset b = 0;                 ///< an operand, or a count
    uint32_t c = 0;               ///< a count or a flag
    uint64_t bits = 0;            ///< a mask or a constant
    const void* object = nullptr; ///< a table, a register or a Closure
    int64_t jump = 0;             ///< bytes to the instruction that a jump leads to
};

/// A lowered program. A section that has nothing to do starts at null.
struct Code
{
    Code() = default;
    Code(Code&&) noexcept = default; ///< A copy would point into its original.

    std::vector<Instruction> instructions;             ///< all of them
    const Instruction* parser = nullptr;               ///< where parser and verification start
    const Instruction* ingress = nullptr;              ///< where ingress starts
    const Instruction* egressParser = nullptr;         ///< TNA: where egress's parser starts
    const Instruction* egress = nullptr;               ///< where egress starts
    const Instruction* checksums = nullptr;            ///< where the checksum update starts
    std::vector<uint64_t> memory;                      ///< at first: state, constants, temporaries
    std::deque<Closure> closures;                      ///< at stable addresses
    std::vector<std::shared_ptr<const void>> objects;  ///< whatever else instructions point at
    std::optional<std::vector<uint32_t>> egressWrites; ///< see FindEgressWrites()
    std::vector<std::vector<Id>> keepLists;            ///< fields that survive a clone or a return
    Offset registers = 0;                              ///< in the memory: a RegisterPlace for each
    uint32_t standardFieldsRead = 0;                   ///< a bit for each StandardField
    bool isBound = false;                              ///< whether it points into one Store
};

/// @return the @p Word at @p bytes, in the host's order
template <typename Word = uint64_t>
inline Word
Get(const uint8_t* bytes)
{
    Word word;
    std::memcpy(&word, bytes, sizeof word);
    return word;
}

/// Stores @p word at @p bytes, in the host's order.
template <typename Word>
inline void
Put(uint8_t* bytes, Word word)
{
    std::memcpy(bytes, &word, sizeof word);
}

/// Four lanes, which the compiler keeps in one vector register.
using Quad = uint32_t __attribute__((vector_size(16)));

/// Eight lanes, for the handlers that are compiled for AVX2.
using Octet = uint32_t __attribute__((vector_size(32)));

/// Bytes after a packet's state that may be read, so that a short header can be copied as a Quad.
constexpr uint32_t STATE_SLACK = sizeof(Quad);

/// Copies between ranges that do not overlap. For headers this beats a call of memcpy.
inline void
CopyBytes(uint8_t* to, const uint8_t* from, uint32_t size)
{
    if (size > 32)
    {
        std::memcpy(to, from, size);
    }
    else if (size >= 16)
    {
        Put(to + size - 16, Get<Quad>(from + size - 16));
        Put(to, Get<Quad>(from));
    }
    else if (size >= 8)
    {
        Put(to + size - 8, Get(from + size - 8));
        Put(to, Get(from));
    }
    else
    {
        for (uint32_t i = 0; i < size; ++i)
        {
            to[i] = from[i];
        }
    }
}

/// @return up to 64 bits that start at bit @p position of @p bytes, in network order
uint64_t ReadBits(const uint8_t* bytes, uint64_t position, uint32_t width);
/// Writes the low @p width bits (up to 64) of @p value likewise.
void WriteBits(uint8_t* bytes, uint64_t position, uint32_t width, uint64_t value);
/// Reads any number of bits into @p words, least significant first.
void ReadWideBits(const uint8_t* bytes, uint64_t position, uint32_t width, uint8_t* words);
/// Writes any number of bits from such @p words.
void WriteWideBits(uint8_t* bytes, uint64_t position, uint32_t width, const uint8_t* words);

/// @return the memory that a value takes: words for a scalar, and 32 bits a lane in whole Quads
inline uint32_t
BytesOf(const Type& type)
{
    return type.lanes == 1 ? 8 * WordsOf(type.width) : (type.lanes + 3) / 4 * 16;
}

/// Goes on at @p next: in an optimised build by a tail call, which each handler predicts apart.
inline const Instruction*
Continue(const Instruction* next,
         [[maybe_unused]] uint8_t* memory,
         [[maybe_unused]] Machine& machine)
{
#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__)
    asm("" : "+r"(next)); // or GCC keeps the old address too, and moves both about
    return next->run(next, memory, machine);
#else
    return next;
#endif
}

/// @return where the jump of @p instruction leads
inline const Instruction*
JumpTarget(const Instruction* instruction)
{
    return reinterpret_cast<const Instruction*>(reinterpret_cast<const char*>(instruction) +
                                                instruction->jump);
}

/// The Handler that runs @p BODY and goes on.
template <void (*BODY)(const Instruction&, uint8_t*)>
const Instruction*
Step(const Instruction* instruction, uint8_t* memory, Machine& machine)
{
    BODY(*instruction, memory);
    return Continue(instruction + 1, memory, machine);
}

/// The Handler that jumps if @p TEST says so.
template <bool (*TEST)(const Instruction&, uint8_t*, Machine&)>
const Instruction*
Branch(const Instruction* instruction, uint8_t* memory, Machine& machine)
{
    if (TEST(*instruction, memory, machine))
    {
        return Continue(JumpTarget(instruction), memory, machine);
    }
    return Continue(instruction + 1, memory, machine);
}

#ifdef __x86_64__
/// Marks a handler that may be emitted only if HasWideVectors().
#define INNET_PISA_WIDE __attribute__((target("avx2")))
#else
#define INNET_PISA_WIDE
#endif

/// @return @p lanes with the bytes of each in reverse
INNET_PISA_WIDE inline Octet
SwapOctet(Octet lanes)
{
    using Bytes = char __attribute__((vector_size(sizeof(Octet))));
#ifdef __x86_64__
    constexpr Bytes ORDER = {3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12,
                             3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12};
    return reinterpret_cast<Octet>(__builtin_ia32_pshufb256(reinterpret_cast<Bytes>(lanes), ORDER));
#else
    for (size_t k = 0; k < sizeof(Bytes) / 4; ++k)
    {
        lanes[k] = __builtin_bswap32(lanes[k]);
    }
    return lanes;
#endif
}

/// @return whether this processor has AVX2
inline bool
HasWideVectors()
{
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2");
#else
    return false;
#endif
}

} // namespace ns3::innet::pisa

#endif // INNET_PISA_MACHINE_H
