// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-compiler.h"
#include "pisa-native.h"

#include "ns3/pisa-architecture.h"

namespace ns3::innet::pisa
{
namespace
{

template <typename Word>
Word
Swap(Word word)
{
    return static_cast<Word>(__builtin_bswap64(word) >> (64 - 8 * sizeof word));
}

Quad
SwapLanes(Quad quad)
{
    using Halves = uint16_t __attribute__((vector_size(16)));
    const auto halves = reinterpret_cast<Halves>(quad << 16 | quad >> 16);
    return reinterpret_cast<Quad>(halves << 8 | halves >> 8);
}

/// A field is reached through the smallest window of bytes that covers it.
template <typename Word>
struct Window
{
    static void Load(const Instruction& i, uint8_t* memory)
    {
        Put(memory + i.to, uint64_t{Swap(Get<Word>(memory + i.a))} >> i.c & i.bits);
    }

    /// Turns the window left by `c`, and puts what then lies under `bits` into the word at `to`.
    static void Deposit(const Instruction& i, uint8_t* memory)
    {
        const uint64_t window = Swap(Get<Word>(memory + i.a));
        const uint64_t turned = window << (i.c & 63) | window >> (-i.c & 63);
        const uint64_t word = Get(memory + i.to);
        Put(memory + i.to, word ^ ((word ^ turned) & i.bits));
    }

    static void Merge(const Instruction& i, uint8_t* memory)
    {
        const uint64_t others = Swap(Get<Word>(memory + i.to)) & ~(i.bits << i.c);
        Put(memory + i.to, Swap(static_cast<Word>(others | Get(memory + i.a) << i.c)));
    }

    static void Fill(const Instruction& i, uint8_t* memory)
    {
        Put(memory + i.to, Swap(static_cast<Word>(Get(memory + i.a))));
    }

    /// Compares the window, under the mask `b`, with `c`; both are in network order.
    template <bool WANTED>
    static bool Test(const Instruction& i, uint8_t* memory, Machine& /* machine */)
    {
        return ((Get<Word>(memory + i.a) & i.b) == i.c) == WANTED;
    }

    /// @return that test for @p value under @p mask, of a field that ends at bit @p end
    static Instruction MakeTest(Offset at, uint32_t end, uint64_t value, uint64_t mask, bool wanted)
    {
        const uint32_t shift = 8 * sizeof(Word) - end;
        return {wanted ? Branch<Test<true>> : Branch<Test<false>>,
                0,
                at,
                Swap(static_cast<Word>(mask << shift)),
                Swap(static_cast<Word>((value & mask) << shift))};
    }

    static void Describe(Meanings& meanings)
    {
        meanings.insert({{Step<Load>, {Form::LOAD_WINDOW, sizeof(Word)}},
                         {Step<Deposit>, {Form::DEPOSIT_WINDOW, sizeof(Word)}},
                         {Step<Merge>, {Form::MERGE_WINDOW, sizeof(Word)}},
                         {Step<Fill>, {Form::FILL_WINDOW, sizeof(Word)}}});
        if constexpr (sizeof(Word) <= sizeof(Offset))
        {
            meanings.insert({{Branch<Test<true>>, {Form::TEST_WINDOW, sizeof(Word)}},
                             {Branch<Test<false>>, {Form::TEST_WINDOW, sizeof(Word), false}}});
        }
    }
};

void
LoadAddress(const Instruction& i, uint8_t* memory)
{
    const uint64_t high = Swap(Get<uint16_t>(memory + i.a));
    Put(memory + i.to, high << 32 | Swap(Get<uint32_t>(memory + i.a + 2)));
}

void
FillAddress(const Instruction& i, uint8_t* memory)
{
    const uint64_t address = Get(memory + i.a);
    uint8_t* to = memory + i.to;
    Put(to, Swap(static_cast<uint16_t>(address >> 32)));
    Put(to + 2, Swap(static_cast<uint32_t>(address)));
}

/// Replaces all but `bits` of a native word. `jump` is the weight of the lowest that it replaces.
void
Deposit(const Instruction& i, uint8_t* memory)
{
    Put(memory + i.to, (Get(memory + i.to) & i.bits) | Get(memory + i.a) * i.jump);
}

/// Copies 32-bit lanes between network and host order, either way.
void
CopySwapped(const Instruction& i, uint8_t* memory)
{
    uint8_t* to = memory + i.to;
    const uint8_t* from = memory + i.a;
    const uint32_t bytes = i.c;
    uint32_t k = 0;
    for (; k + sizeof(Quad) <= bytes; k += sizeof(Quad))
    {
        Put(to + k, SwapLanes(Get<Quad>(from + k)));
    }
    for (; k < bytes; k += 4)
    {
        Put(to + k, Swap(Get<uint32_t>(from + k)));
    }
}

/// CopySwapped, for whole Octets: @p BYTES of them, unless that is 0.
template <size_t BYTES>
INNET_PISA_WIDE const Instruction*
CopySwappedWide(const Instruction* instruction, uint8_t* memory, Machine& machine)
{
    uint8_t* to = memory + instruction->to;
    const uint8_t* from = memory + instruction->a;
    const size_t bytes = BYTES != 0 ? BYTES : instruction->c;
#pragma GCC unroll 4
    for (size_t k = 0; k < bytes; k += sizeof(Octet))
    {
        Octet lanes;
        std::memcpy(&lanes, from + k, sizeof lanes);
        lanes = SwapOctet(lanes);
        std::memcpy(to + k, &lanes, sizeof lanes);
    }
    return Continue(instruction + 1, memory, machine);
}

/// How a field is read and written; no handlers if only ReadBits and WriteBits will do.
struct Access
{
    Handler load = nullptr;
    Handler store = nullptr;
    uint32_t count = 0; ///< the bits below the field in its window, or the bytes of its lanes
    Handler deposit = nullptr; ///< loads it into a slice of a native word
};

template <typename Word>
Access
ThroughWindow(uint32_t end, uint32_t width)
{
    constexpr uint32_t BITS = 8 * sizeof(Word);
    return {Step<Window<Word>::Load>,
            width == BITS ? Step<Window<Word>::Fill> : Step<Window<Word>::Merge>,
            BITS - end,
            Step<Window<Word>::Deposit>};
}

Access
AccessFor(uint64_t bit, const Type& type)
{
    const uint32_t end = bit % 8 + type.width;
    if (type.lanes > 1)
    {
        const bool words = end == 32 && type.width == 32;
        const Handler copy = type.lanes % 8 != 0 || !HasWideVectors() ? Step<CopySwapped>
                             : type.lanes == 32                       ? CopySwappedWide<128>
                                                                      : CopySwappedWide<0>;
        return words ? Access{copy, copy, 4 * type.lanes} : Access{};
    }
    if (end == 48 && type.width == 48)
    {
        return {Step<LoadAddress>, Step<FillAddress>};
    }
    if (end <= 16)
    {
        return end <= 8 ? ThroughWindow<uint8_t>(end, type.width)
                        : ThroughWindow<uint16_t>(end, type.width);
    }
    if (end <= 64)
    {
        return end <= 32 ? ThroughWindow<uint32_t>(end, type.width)
                         : ThroughWindow<uint64_t>(end, type.width);
    }
    return {};
}

/// @return where a field, or a slice of a scalar one, starts
uint64_t
FirstBit(const Layout& layout, const Expr& place)
{
    if (place.op == Op::SLICE)
    {
        const Expr& field = place.args[0];
        return FirstBit(layout, field) + field.type.width - place.index - place.type.width;
    }
    return layout.fields[place.id].bit + uint64_t{place.index} * place.type.width;
}

} // namespace

void
DescribeFields(Meanings& meanings)
{
    Window<uint8_t>::Describe(meanings);
    Window<uint16_t>::Describe(meanings);
    Window<uint32_t>::Describe(meanings);
    Window<uint64_t>::Describe(meanings);
    meanings.insert({{Step<LoadAddress>, {Form::LOAD_ADDRESS}},
                     {Step<FillAddress>, {Form::FILL_ADDRESS}},
                     {Step<Deposit>, {Form::DEPOSIT}}});
}

Operand
Compiler::LoadField(const Expr& field, Hint hint)
{
    if (field.id < STANDARD_FIELD_COUNT)
    {
        m_code.standardFieldsRead |= 1U << field.id;
    }
    const Hint home = HomeOf(field);
    return home ? Operand{*home, field.type}
                : LoadBits(FirstBit(m_layout, field), field.type, hint);
}

Operand
Compiler::LoadSlice(const Expr& slice, Hint hint)
{
    const Expr& whole = slice.args[0];
    if (whole.op == Op::FIELD && whole.type.lanes == 1 && !HomeOf(whole))
    {
        return LoadBits(FirstBit(m_layout, slice), slice.type, hint);
    }
    const Operand bits{Evaluate(whole).at, {whole.type.width, false, whole.type.lanes}};
    return Compute(Op::SHIFT_RIGHT, slice.type, bits, Literal(slice.index, 32), hint);
}

Operand
Compiler::LoadBits(uint64_t bit, const Type& type, Hint hint)
{
    const Operand to = Temporary(type, hint);
    if (const Access access = AccessFor(bit, type); access.load)
    {
        Emit({access.load,
              to.at,
              static_cast<Offset>(bit / 8),
              0,
              access.count,
              LowMask(type.width)});
        return to;
    }
    Emit([=](uint8_t* memory, Machine& /* machine */) {
        if (type.lanes == 1)
        {
            ReadWideBits(memory, bit, type.width, memory + to.at);
            return false;
        }
        for (size_t lane = 0; lane < type.lanes; ++lane)
        {
            Put<uint32_t>(memory + to.at + 4 * lane,
                          ReadBits(memory, bit + lane * type.width, type.width));
        }
        return false;
    });
    return to;
}

void
Compiler::StoreBits(uint64_t bit, const Operand& value)
{
    const Type type = value.type;
    if (const Access access = AccessFor(bit, type); access.store)
    {
        Emit({access.store,
              static_cast<Offset>(bit / 8),
              value.at,
              0,
              access.count,
              LowMask(type.width)});
        return;
    }
    Emit([=](uint8_t* memory, Machine& /* machine */) {
        if (type.lanes == 1)
        {
            WriteWideBits(memory, bit, type.width, memory + value.at);
            return false;
        }
        for (size_t lane = 0; lane < type.lanes; ++lane)
        {
            WriteBits(memory,
                      bit + lane * type.width,
                      type.width,
                      Get<uint32_t>(memory + value.at + 4 * lane));
        }
        return false;
    });
}

void
Compiler::StoreTo(const Expr& target, const Operand& value)
{
    const Operand spread = Spread(value, target.type.lanes);
    if (const Hint home = HomeOf(target))
    {
        Move(*home, m_activeLanes ? Choose(*m_activeLanes, spread, {*home, target.type}) : spread);
    }
    else if (const Hint slot = target.op == Op::SLICE ? HomeOf(target.args[0]) : Hint())
    {
        const uint64_t weight = uint64_t{1} << target.index;
        Emit({Step<Deposit>,
              *slot,
              value.at,
              0,
              0,
              ~(LowMask(target.type.width) * weight),
              nullptr,
              static_cast<int64_t>(weight)});
    }
    else
    {
        StoreBits(FirstBit(m_layout, target), spread);
    }
    const Expr& whole = target.op == Op::SLICE ? target.args[0] : target;
    if (const Id valid = whole.op == Op::FIELD ? ValidityOf(m_program, whole.id) : NONE;
        valid != NONE)
    {
        SetSlot(m_layout.fields[valid].bit / 8, 1);
    }
    if (m_tracing && target.op != Op::CELL && target.op != Op::OUTPUT)
    {
        Trace("    " + ToString(m_program, target) + " =", {spread});
    }
}

void
Compiler::LowerAssign(const Expr& target, const Expr& value)
{
    if (!m_tracing && LowerDeposit(target, value))
    {
        return;
    }
    const bool direct = !m_activeLanes && value.type.lanes == target.type.lanes;
    StoreTo(target, Evaluate(value, direct ? HomeOf(target) : Hint()));
    if (target.op == Op::FIELD && m_program.fields[target.id].isVarbit)
    {
        const Offset length = value.op == Op::FIELD ? m_layout.fields[value.id].length : 0;
        Move(m_layout.fields[target.id].length,
             length != 0 ? Operand{length, 32} : Literal(target.type.width / 8, 32));
    }
}

/// Lowers `metadata[high:low] = header bits` to one step. @return false for any other assignment
bool
Compiler::LowerDeposit(const Expr& target, const Expr& value)
{
    const Expr& source = value.op == Op::SLICE ? value.args[0] : value;
    if (target.op != Op::SLICE || !HomeOf(target.args[0]) || source.op != Op::FIELD ||
        source.type.lanes > 1 || HomeOf(source) || ValidityOf(m_program, target.args[0].id) != NONE)
    {
        return false;
    }
    const uint64_t bit = FirstBit(m_layout, value);
    const Access access = AccessFor(bit, value.type);
    if (access.deposit)
    {
        Emit({access.deposit,
              *HomeOf(target.args[0]),
              static_cast<Offset>(bit / 8),
              0,
              (target.index - access.count) % 64,
              LowMask(target.type.width) << target.index});
    }
    return access.deposit != nullptr;
}

/// @return where @p expr lies, if it is a field of 32-bit lanes that start at a byte
Compiler::Hint
Compiler::FindWords(const Expr& expr) const
{
    const bool isWords = expr.op == Op::FIELD && expr.type.lanes > 1 && expr.type.width == 32 &&
                         FirstBit(m_layout, expr) % 8 == 0;
    return isWords ? Hint(FirstBit(m_layout, expr) / 8) : Hint();
}

/// @return whether JumpIfField() can compare @p expr where it lies, with no load
bool
Compiler::IsTestable(const Expr& expr) const
{
    return expr.op == Op::FIELD && expr.type.lanes == 1 && !HomeOf(expr) &&
           !m_program.fields[expr.id].isVarbit &&
           FirstBit(m_layout, expr) % 8 + expr.type.width <= 32;
}

void
Compiler::JumpIfField(const Expr& field, uint64_t value, uint64_t mask, bool wanted, Label target)
{
    const uint64_t bit = FirstBit(m_layout, field);
    const uint32_t end = bit % 8 + field.type.width;
    const auto make = end <= 8    ? Window<uint8_t>::MakeTest
                      : end <= 16 ? Window<uint16_t>::MakeTest
                                  : Window<uint32_t>::MakeTest;
    Emit(make(bit / 8, end, value, mask & LowMask(field.type.width), wanted), target);
}

/// @return where @p target lives as an Operand, if it does
Compiler::Hint
Compiler::HomeOf(const Expr& target) const
{
    if (target.op == Op::CELL || target.op == Op::OUTPUT)
    {
        return (target.op == Op::CELL ? m_cell : m_outputs)[target.id].at;
    }
    if (target.op == Op::FIELD && m_layout.fields[target.id].inSlot)
    {
        return m_layout.fields[target.id].bit / 8;
    }
    return {};
}

} // namespace ns3::innet::pisa
