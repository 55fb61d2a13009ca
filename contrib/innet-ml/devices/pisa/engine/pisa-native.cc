// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-native.h"

#include "pisa-store.h"
#include "pisa-x86.h"

#include <sys/mman.h>

namespace ns3::innet::pisa
{
namespace x86
{
namespace
{

#if defined(__x86_64__) && defined(__LP64__) && !defined(__SANITIZE_ADDRESS__)
constexpr bool IS_HOST = true;
#else
constexpr bool IS_HOST = false;
#endif

// A Handler's arguments, by the System V convention. RAX, RCX, R8 and also RDI are free for use.
constexpr Gpr INSTRUCTION = RDI;
constexpr Gpr MEMORY = RSI;
constexpr Gpr MACHINE = RDX;

/// A table's first few actions are reached by comparisons, and the others through its handler.
constexpr size_t NEAR_ACTIONS = 4;

Address
At(uint64_t offset)
{
    return {MEMORY, offset};
}

/// @return where @p part lies, if @p base points at @p whole
template <typename Part>
Address
Within(Gpr base, const void* whole, const Part* part)
{
    return {base, reinterpret_cast<uintptr_t>(part) - reinterpret_cast<uintptr_t>(whole)};
}

const Meaning*
FindMeaning(const Instruction& instruction)
{
    static const Meanings known = ListMeanings();
    const auto found = known.find(instruction.run);
    return found != known.end() ? &found->second : nullptr;
}

/// Writes the machine code for all instructions of a program, in their order.
class Translator : public Assembler
{
  public:
    Translator(const std::vector<Instruction>& instructions, const pisa::Store& store)
        : m_instructions(instructions),
          m_store(store)
    {
        m_starts.reserve(instructions.size());
        for (const Instruction& instruction : instructions)
        {
            m_starts.push_back(GetCode().size());
            const Meaning* meaning = FindMeaning(instruction);
            meaning ? Translate(instruction, *meaning) : HandOver(instruction);
        }
        for (const auto& [jump, target] : m_jumps)
        {
            Aim(jump, StartOf(*target));
        }
    }

    size_t StartOf(const Instruction& instruction) const
    {
        return m_starts[&instruction - m_instructions.data()];
    }

  private:
    template <typename Member>
    Address Of(Member Machine::*member) const
    {
        return Within(MACHINE, &m_machine, &(m_machine.*member));
    }

    void JumpIf(Condition when, const Instruction* target)
    {
        m_jumps.emplace_back(Jump(when), target);
    }

    /// Lets the handler of @p instruction run it, and go on by itself.
    void HandOver(const Instruction& instruction)
    {
        Set(INSTRUCTION, reinterpret_cast<uintptr_t>(&instruction));
        Set(RAX, reinterpret_cast<uintptr_t>(instruction.run));
        JumpTo(RAX);
    }

    void SetWord(Offset to, uint64_t value)
    {
        Set(RAX, value);
        Store(At(to), RAX);
    }

    /// Reads @p bytes in network order.
    void LoadSwapped(Gpr to, uint64_t from, uint32_t bytes)
    {
        Load(to, At(from), bytes);
        Swap(to, bytes);
    }

    /// Writes the lowest @p bytes of @p from in network order.
    void StoreSwapped(uint64_t to, Gpr from, uint32_t bytes)
    {
        Swap(from, bytes);
        Store(At(to), from, bytes);
    }

    /// Replaces all but the @p kept bits of the word at @p to with RAX, which has none of those.
    void Blend(Offset to, uint64_t kept)
    {
        Load(RCX, At(to));
        ComputeWith(AND, RCX, kept);
        Compute(OR, RAX, RCX);
        Store(At(to), RAX);
    }

    void Translate(const Instruction& i, const Meaning& meaning)
    {
        const uint32_t size = meaning.size;
        const auto branch = [&](Condition holds) {
            JumpIf(static_cast<Condition>(holds ^ (meaning.wanted ? 0 : 1)), JumpTarget(&i));
        };
        switch (meaning.form)
        {
        case Form::STOP:
            Set(RAX, 0);
            return Return();
        case Form::ALWAYS:
            return JumpTarget(&i) != &i + 1 ? JumpIf(ALWAYS, JumpTarget(&i)) : void();
        case Form::SET_WORD:
            return SetWord(i.to, i.bits);
        case Form::SET_TWO_WORDS:
            SetWord(i.to, i.bits);
            return SetWord(i.a, i.b);
        case Form::MOVE_WORD:
            return Copy(At(i.to), At(i.a), 8);
        case Form::MOVE_TWO_WORDS:
            Copy(At(i.to), At(i.a), 8);
            return Copy(At(i.b), At(i.c), 8);
        case Form::IS_CONSTANT:
            Load(RAX, At(i.a));
            ComputeWith(CMP, RAX, i.bits);
            return branch(EQUAL);
        case Form::IS_EQUAL:
        case Form::IS_LESS:
            Load(RAX, At(i.a));
            Compute(CMP, RAX, At(i.b));
            return branch(meaning.form == Form::IS_LESS ? BELOW : EQUAL);
        case Form::TEST_WINDOW:
            Load(RAX, At(i.a), size);
            Mask(RAX, i.b, 8 * size);
            ComputeWith(CMP, RAX, i.c);
            return branch(EQUAL);
        case Form::LOAD_WINDOW:
            LoadSwapped(RAX, i.a, size);
            Move(SHR, RAX, i.c);
            Mask(RAX, i.bits, 8 * size - i.c);
            return Store(At(i.to), RAX);
        case Form::DEPOSIT_WINDOW:
            LoadSwapped(RAX, i.a, size);
            Move(ROL, RAX, i.c);
            ComputeWith(AND, RAX, i.bits);
            return Blend(i.to, ~i.bits);
        case Form::MERGE_WINDOW:
            LoadSwapped(RCX, i.to, size);
            ComputeWith(AND, RCX, ~(i.bits << i.c));
            Load(RAX, At(i.a));
            Move(SHL, RAX, i.c);
            Compute(OR, RAX, RCX);
            return StoreSwapped(i.to, RAX, size);
        case Form::FILL_WINDOW:
            Load(RAX, At(i.a));
            return StoreSwapped(i.to, RAX, size);
        case Form::LOAD_ADDRESS:
            LoadSwapped(RAX, i.a, 2);
            LoadSwapped(RCX, i.a + 2, 4);
            Move(SHL, RAX, 32);
            Compute(OR, RAX, RCX);
            return Store(At(i.to), RAX);
        case Form::FILL_ADDRESS:
            Load(RAX, At(i.a + 4), 2);
            Load(RCX, At(i.a), 4);
            StoreSwapped(i.to, RAX, 2);
            return StoreSwapped(i.to + 2, RCX, 4);
        case Form::DEPOSIT:
            Load(RAX, At(i.a));
            Multiply(RAX, RAX, i.jump);
            return Blend(i.to, i.bits);
        case Form::ON_SCALARS:
            return OnScalars(i, meaning.op);
        case Form::EXTRACT:
            return Extract(i);
        case Form::OPEN_CELL:
            return OpenCell(i, size);
        case Form::CLOSE_CELL:
            Load(RAX, Of(&Machine::cell));
            return Copy({RAX, 0}, At(i.a), size);
        case Form::ZERO_UNLESS_VALID:
            return ZeroUnlessValid(i);
        case Form::LOOKUP_EXACT:
            return LookupExact(i, size);
        }
    }

    /// Keeps the @p bits of a @p word that has @p width.
    void Mask(Gpr word, uint64_t bits, uint32_t width)
    {
        if (bits != LowMask(width))
        {
            ComputeWith(AND, word, bits);
        }
    }

    void OnScalars(const Instruction& i, Op op)
    {
        const bool wraps = op == Op::ADD || op == Op::SUBTRACT;
        Load(RAX, At(i.a));
        Compute(wraps               ? (op == Op::ADD ? ADD : SUB)
                : op == Op::BIT_AND ? AND
                : op == Op::BIT_OR  ? OR
                                    : XOR,
                RAX,
                At(i.b));
        Mask(RAX, wraps ? i.bits : UINT64_MAX, 64);
        Store(At(i.to), RAX);
    }

    void Extract(const Instruction& i)
    {
        Load(RAX, Of(&Machine::cursor), 4);
        Load(RCX, Of(&Machine::size), 4);
        Load(R8, Of(&Machine::packet));
        Compute(ADD, R8, RAX);
        ComputeWith(ADD, RAX, i.c);
        Compute(CMP, RCX, RAX);
        JumpIf(BELOW, JumpTarget(&i));
        Store(Of(&Machine::cursor), RAX, 4);
        SetWord(i.to - 8, 1);
        Copy(At(i.to), {R8, 0}, i.c);
    }

    void OpenCell(const Instruction& i, uint32_t bytes)
    {
        Load(RAX, At(i.a));
        ComputeWith(CMP, RAX, i.b);
        JumpIf(NOT_BELOW, JumpTarget(&i));
        Load(RCX, Of(&Machine::pipe), 4);
        Multiply(RCX, RCX, i.bits);
        Compute(ADD, RCX, At(i.c));
        Multiply(RAX, RAX, bytes);
        Compute(ADD, RAX, RCX);
        Store(Of(&Machine::cell), RAX);
        Load(RAX, {RAX, 0}, bytes);
        Store(At(i.to), RAX);
    }

    void ZeroUnlessValid(const Instruction& i)
    {
        Load(RAX, At(i.a));
        ComputeWith(CMP, RAX, 0);
        JumpIf(NOT_EQUAL, &i + 1);
        HandOver(i);
    }

    void LookupExact(const Instruction& i, uint32_t keys)
    {
        const MatchTable& entries = m_store.tables[i.b].entries;
        const MatchTable::Probe& probe = entries.GetProbe();
        const auto ofProbe = [&](const auto* part) {
            return Within(R8, m_store.tables.data(), part);
        };
        const auto places = static_cast<uint64_t>(i.jump);
        Load(RAX, At(places >> 32));
        if (keys == 2)
        {
            Multiply(RAX, RAX, i.bits);
            Compute(ADD, RAX, At(static_cast<Offset>(places)));
        }
        Load(R8, Of(&Machine::tables));
        Load(RCX, ofProbe(&probe.shift), 4);
        Multiply(RDI, RAX, MatchTable::MIXER);
        MoveByRcx(SHR, RDI);
        Multiply(RDI, RDI, sizeof(Id));
        Compute(ADD, RDI, ofProbe(&probe.heads));
        Load(RCX, {RDI, 0}, sizeof(Id));
        ComputeWith(CMP, RCX, NONE);
        const size_t isEmpty = Jump(EQUAL);
        Store(At(i.a), RCX);
        Multiply(RCX, RCX, probe.rowBytes);
        Compute(ADD, RCX, ofProbe(&probe.keys));
        Compute(CMP, RAX, {RCX, 0});
        const size_t isOther = Jump(NOT_EQUAL);
        Copy(At(i.to), {RCX, 8}, (i.c + 1) / 2 * 16);
        Load(RAX, {RCX, 8});
        // The jumps to the actions follow. No entry has the position of whatever comes after them.
        const Instruction* next = &i + 1;
        for (size_t position = 0; position < NEAR_ACTIONS && next < &m_instructions.back();
             ++position, ++next)
        {
            const Meaning* meaning = FindMeaning(*next);
            ComputeWith(CMP, RAX, position);
            JumpIf(EQUAL, meaning && meaning->form == Form::ALWAYS ? JumpTarget(next) : next);
        }
        Aim(isEmpty, GetCode().size());
        Aim(isOther, GetCode().size());
        HandOver(i);
    }

    const std::vector<Instruction>& m_instructions;
    const pisa::Store& m_store;
    Machine m_machine;            ///< only to find where its members lie
    std::vector<size_t> m_starts; ///< in the code, by instruction
    std::vector<std::pair<size_t, const Instruction*>> m_jumps; ///< and where they are to lead
};

} // namespace
} // namespace x86

Meanings
ListMeanings()
{
    Meanings meanings;
    DescribeMoves(meanings);
    DescribeTests(meanings);
    DescribeArithmetic(meanings);
    DescribeFields(meanings);
    DescribeParser(meanings);
    DescribeTables(meanings);
    DescribeCells(meanings);
    return meanings;
}

void
MakeNative(Code& code, const Store& store)
{
    if (!x86::IS_HOST)
    {
        return;
    }
    const x86::Translator translator(code.instructions, store);
    const size_t bytes = translator.GetCode().size();
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
    {
        return;
    }
    code.objects.emplace_back(pages, [bytes](void* start) { munmap(start, bytes); });
    std::memcpy(pages, translator.GetCode().data(), bytes);
    if (mprotect(pages, bytes, PROT_READ | PROT_EXEC) != 0)
    {
        return;
    }
    for (Instruction& instruction : code.instructions)
    {
        if (x86::FindMeaning(instruction) != nullptr)
        {
            instruction.run = reinterpret_cast<Handler>(static_cast<uint8_t*>(pages) +
                                                        translator.StartOf(instruction));
        }
    }
}

} // namespace ns3::innet::pisa
