// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_X86_H
#define INNET_PISA_X86_H

/**
 * @file
 * The few instructions of x86-64 that native code is made of. Internal to the engine. The encodings
 * are those of Intel's Software Developer's Manual, volume 2.
 */

#include <cstdint>
#include <initializer_list>
#include <vector>

namespace ns3::innet::pisa::x86
{

/// A general register, by its number.
enum Gpr : uint8_t
{
    RAX = 0,
    RCX = 1,
    RDX = 2,
    RSI = 6,
    RDI = 7,
    R8 = 8,
    R9 = 9 ///< the assembler's own, for copies and wide constants
};

/// A place in memory.
struct Address
{
    Gpr base;        ///< holds an address
    uint64_t offset; ///< from there; below 2^31
};

/// An operation on two words, by its number in the opcode.
enum Arithmetic : uint8_t
{
    ADD = 0,
    OR = 1,
    AND = 4,
    SUB = 5,
    XOR = 6,
    CMP = 7
};

/// A movement of a word's bits, likewise.
enum Movement : uint8_t
{
    ROL = 0,
    SHL = 4,
    SHR = 5
};

/// When to jump, after a CMP of unsigned words. Each differs from its opposite in the lowest bit.
enum Condition : uint8_t
{
    BELOW = 2,
    NOT_BELOW = 3,
    EQUAL = 4,
    NOT_EQUAL = 5,
    ALWAYS = 16
};

/// Appends instructions, which work on all 64 bits unless they take a number of bytes.
class Assembler
{
  public:
    /// @return the code so far
    const std::vector<uint8_t>& GetCode() const
    {
        return m_code;
    }

    /// Reads 1, 2, 4 or 8 @p bytes, and fills up with zeros.
    void Load(Gpr to, Address from, uint32_t bytes = 8);
    /// Writes as many of the lowest bytes of @p from, which for a single one is not RSI or RDI.
    void Store(Address to, Gpr from, uint32_t bytes = 8);
    /// Copies any number of bytes between places that do not overlap, through R9 or XMM0.
    void Copy(Address to, Address from, uint32_t bytes);
    /// Puts a constant into a register.
    void Set(Gpr to, uint64_t value);
    /// Reverses the lowest 1, 2, 4 or 8 @p bytes of a word whose other bytes are zero.
    void Swap(Gpr word, uint32_t bytes);
    /// Combines @p to with a register.
    void Compute(Arithmetic op, Gpr to, Gpr from);
    /// Combines @p to with a word in memory.
    void Compute(Arithmetic op, Gpr to, Address from);
    /// Combines @p to with a constant.
    void ComputeWith(Arithmetic op, Gpr to, uint64_t value);
    /// Sets @p to to the product of @p from and a constant.
    void Multiply(Gpr to, Gpr from, uint64_t factor);
    /// Moves the bits of @p word by a @p count below 64.
    void Move(Movement how, Gpr word, uint32_t count);
    /// Moves them by the count in RCX.
    void MoveByRcx(Movement how, Gpr word);
    /// Adds a jump that still leads nowhere. @return its name for Aim()
    std::size_t Jump(Condition when);
    /// Lets a @p jump lead to a @p position in the code.
    void Aim(std::size_t jump, std::size_t position);
    /// Goes to the address in a register.
    void JumpTo(Gpr address);
    /// Returns RAX to the caller.
    void Return();

  private:
    /// Appends the lowest @p bytes of @p value.
    void Append(uint64_t value, uint32_t bytes = 1);
    /// Appends the prefix for the operands, if they need one, and @p opcode.
    void Begin(bool isWide, uint8_t reg, uint8_t other, std::initializer_list<uint8_t> opcode);
    /// Appends an instruction on @p reg, which may be more of its opcode, and a register.
    void Encode(bool isWide, std::initializer_list<uint8_t> opcode, uint8_t reg, Gpr other);
    /// Likewise with a place in memory.
    void Encode(bool isWide, std::initializer_list<uint8_t> opcode, uint8_t reg, Address other);

    std::vector<uint8_t> m_code; ///< so far
};

} // namespace ns3::innet::pisa::x86

#endif // INNET_PISA_X86_H
