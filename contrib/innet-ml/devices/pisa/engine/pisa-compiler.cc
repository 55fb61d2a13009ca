// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-compiler.h"

#include "pisa-egress-writes.h"
#include "pisa-native.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"

namespace ns3::innet::pisa
{
namespace
{

constexpr size_t MAX_INSTRUCTIONS = size_t{1} << 22;
constexpr uint64_t MAX_MEMORY_BYTES = uint64_t{256} << 20;

const Instruction*
Stop(const Instruction* /* instruction */, uint8_t* /* memory */, Machine& /* machine */)
{
    return nullptr;
}

/// Returns to the dispatch loop, which bounds the stack where tail calls are not compiled to jumps.
const Instruction*
CallClosure(const Instruction* instruction, uint8_t* memory, Machine& machine)
{
    const bool jump = (*static_cast<const Closure*>(instruction->object))(memory, machine);
    return jump ? JumpTarget(instruction) : instruction + 1;
}

bool
Always(const Instruction& /* i */, uint8_t* /* memory */, Machine& /* machine */)
{
    return true;
}

void
SetWord(const Instruction& i, uint8_t* memory)
{
    Put(memory + i.to, i.bits);
}

/// Sets the word at `to` to `bits`, and that at `a` to `b`.
void
SetTwoWords(const Instruction& i, uint8_t* memory)
{
    Put(memory + i.to, i.bits);
    Put<uint64_t>(memory + i.a, i.b);
}

/// Moves a word from `a` to `to`, and then one from `c` to `b`.
void
MoveTwoWords(const Instruction& i, uint8_t* memory)
{
    Put(memory + i.to, Get(memory + i.a));
    Put(memory + i.b, Get(memory + i.c));
}

void
MoveWord(const Instruction& i, uint8_t* memory)
{
    Put(memory + i.to, Get(memory + i.a));
}

void
MoveWords(const Instruction& i, uint8_t* memory)
{
    CopyBytes(memory + i.to, memory + i.a, i.c);
}

} // namespace

void
DescribeMoves(Meanings& meanings)
{
    meanings.insert({{Stop, {Form::STOP}},
                     {Branch<Always>, {Form::ALWAYS}},
                     {Step<SetWord>, {Form::SET_WORD}},
                     {Step<SetTwoWords>, {Form::SET_TWO_WORDS}},
                     {Step<MoveWord>, {Form::MOVE_WORD}},
                     {Step<MoveTwoWords>, {Form::MOVE_TWO_WORDS}}});
}

std::string
Format(const Operand& operand, const uint8_t* memory)
{
    const uint8_t* bytes = memory + operand.at;
    if (operand.type.lanes == 1)
    {
        std::vector<uint64_t> words(WordsOf(operand.type.width));
        std::memcpy(words.data(), bytes, 8 * words.size());
        return Value::FromWords(words).ToString();
    }
    constexpr size_t SHOWN = 4;
    std::vector<std::string> lanes;
    for (size_t i = 0; i < operand.type.lanes && i <= SHOWN; ++i)
    {
        lanes.push_back(i < SHOWN ? Value(Get<uint32_t>(bytes + 4 * i)).ToString() : "...");
    }
    return "[" + Join(lanes, " ") + "]";
}

Compiler::Compiler(const Program& program, const Layout& layout, Store& store, bool tracing)
    : m_program(program),
      m_layout(layout),
      m_store(store),
      m_tracing(tracing),
      m_isTofino(IsTofino(program))
{
}

Code
Compiler::Run()
{
    Allocate(m_layout.stateBytes + STATE_SLACK);
    m_code.registers = Allocate(m_program.registers.size() * sizeof(RegisterPlace));

    if (m_isTofino)
    {
        LowerTofino();
        ResolveJumps();
        return std::move(m_code);
    }
    BeginSection(m_code.parser);
    LowerClock();
    LowerParser(0);
    Place(m_exit);
    m_exit = NewLabel();
    LowerChecksums(m_program.verifiedChecksums, true);
    EndSection();

    BeginSection(m_code.ingress);
    LowerBlock(m_program.ingress);
    EndSection();

    BeginSection(m_code.egress);
    LowerBlock(m_program.egress);
    EndSection();

    BeginSection(m_code.checksums);
    LowerChecksums(m_program.updatedChecksums, false);
    EndSection();
    if (!m_tracing)
    {
        m_code.egressWrites = FindEgressWrites(m_program, m_layout);
    }

    ResolveJumps();
    return std::move(m_code);
}

void
Compiler::Emit(const Instruction& instruction, Label target)
{
    if (m_code.instructions.size() >= MAX_INSTRUCTIONS)
    {
        throw InputError(Concat(m_program.name, " has more than ", MAX_INSTRUCTIONS, " steps"));
    }
    if (target != NONE)
    {
        m_jumps.emplace_back(m_code.instructions.size(), target);
    }
    m_code.instructions.push_back(instruction);
}

void
Compiler::Emit(Closure closure, Label target)
{
    m_code.closures.push_back(std::move(closure));
    Emit({CallClosure, 0, 0, 0, 0, 0, &m_code.closures.back()}, target);
}

/// @param start is set by ResolveJumps(), when instructions no longer move
void
Compiler::BeginSection(const Instruction*& start)
{
    m_exit = NewLabel();
    m_entered = m_code.instructions.size();
    m_sections.emplace_back(m_entered, &start);
}

void
Compiler::EndSection()
{
    Place(m_exit);
    Emit(Instruction{Stop});
}

Compiler::Label
Compiler::NewLabel()
{
    m_labels.push_back(0);
    return m_labels.size() - 1;
}

void
Compiler::Place(Label label)
{
    m_labels[label] = m_entered = m_code.instructions.size();
}

/// @return the last instruction, if it is run by @p handler and alone leads to the next
Instruction*
Compiler::FindFusable(Handler handler)
{
    auto& instructions = m_code.instructions;
    return instructions.size() > m_entered && instructions.back().run == handler
               ? &instructions.back()
               : nullptr;
}

void
Compiler::Jump(Label target)
{
    Emit(Instruction{Branch<Always>}, target);
}

void
Compiler::ResolveJumps()
{
    auto& instructions = m_code.instructions;
    // From the end, so that a jump to a forward jump can go straight to where that one leads.
    for (auto jump = m_jumps.rbegin(); jump != m_jumps.rend(); ++jump)
    {
        Instruction& from = instructions[jump->first];
        const Instruction* to = &instructions[m_labels[jump->second]];
        if (to > &from && to->run == Branch<Always>)
        {
            to = JumpTarget(to);
        }
        from.jump = (to - &from) * static_cast<int64_t>(sizeof(Instruction));
        if (from.run == Branch<Always> && to->run == Stop)
        {
            from.run = Stop;
        }
    }
    for (const auto& [first, start] : m_sections)
    {
        *start = instructions[first].run == Stop ? nullptr : &instructions[first];
    }
}

Offset
Compiler::Allocate(uint64_t bytes)
{
    const uint64_t start = 8 * m_code.memory.size();
    if (start + bytes > MAX_MEMORY_BYTES)
    {
        throw InputError(m_program.name + " needs more than 256 MiB for its temporary values");
    }
    m_code.memory.resize((start + bytes + 7) / 8);
    return start;
}

Operand
Compiler::Temporary(const Type& type, Hint hint)
{
    return {hint ? *hint : Allocate(BytesOf(type)), type};
}

Operand
Compiler::Literal(const Value& value, uint32_t width)
{
    const auto known = width <= 64 ? m_literals.find(value.Word()) : m_literals.end();
    if (known != m_literals.end())
    {
        return {known->second, width};
    }
    const Operand literal = Temporary(width);
    for (uint32_t i = 0; i < WordsOf(width); ++i)
    {
        m_code.memory[literal.at / 8 + i] = value.Word(i);
    }
    m_literals.emplace(value.Word(), literal.at);
    return literal;
}

void
Compiler::SetSlot(Offset slot, uint64_t value)
{
    if (Instruction* last = value <= UINT32_MAX ? FindFusable(Step<SetWord>) : nullptr)
    {
        *last = {Step<SetTwoWords>, last->to, slot, static_cast<Offset>(value), 0, last->bits};
        return;
    }
    Emit({Step<SetWord>, slot, 0, 0, 0, value});
}

void
Compiler::Move(Offset to, const Operand& from)
{
    const uint32_t bytes = BytesOf(from.type);
    if (to == from.at)
    {
        return;
    }
    if (Instruction* last = bytes == 8 ? FindFusable(Step<MoveWord>) : nullptr)
    {
        *last = {Step<MoveTwoWords>, last->to, last->a, to, from.at};
        return;
    }
    Emit({bytes == 8 ? Step<MoveWord> : Step<MoveWords>, to, from.at, 0, bytes});
}

void
Compiler::Trace(Describer describe)
{
    if (m_tracing)
    {
        Emit([describe = std::move(describe)](uint8_t* memory, Machine& machine) {
            machine.trace(describe(memory, machine));
            return false;
        });
    }
}

void
Compiler::Trace(const std::string& text, const std::vector<Operand>& values)
{
    if (!m_tracing)
    {
        return;
    }
    Trace([text, values](const uint8_t* memory, const Machine& /* machine */) {
        std::string line = text;
        for (size_t i = 0; i < values.size(); ++i)
        {
            line += (i == 0 ? " " : ", ") + Format(values[i], memory);
        }
        return line;
    });
}

} // namespace ns3::innet::pisa
