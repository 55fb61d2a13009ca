// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-compiler.h"
#include "pisa-native.h"
#include "pisa-store.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

/// Backward transitions in one packet, after which the parser stops with ParserTimeout.
constexpr uint32_t MAX_PARSER_LOOPS = 4096;

/// The longest header that is copied in two pieces.
constexpr uint32_t SHORT_HEADER = 32;

/// Copies a header of `c` bytes to `to`, and sets the word before, its validity. The header is one
/// to two @p Piece, or of any length if that is void. @return whether the packet is too short
template <typename Piece>
bool
Extract(const Instruction& i, uint8_t* memory, Machine& machine)
{
    const uint32_t start = machine.cursor;
    const uint32_t bytes = i.c;
    if (machine.size - start < bytes)
    {
        return true;
    }
    uint8_t* to = memory + i.to;
    const uint8_t* from = machine.packet + start;
    machine.cursor = start + bytes;
    Put<uint64_t>(to - 8, 1);
    if constexpr (std::is_void_v<Piece>)
    {
        CopyBytes(to, from, bytes);
    }
    else
    {
        Put(to + bytes - sizeof(Piece), Get<Piece>(from + bytes - sizeof(Piece)));
        Put(to, Get<Piece>(from));
    }
    return false;
}

/// Extract, for whole Octets.
template <uint32_t BYTES>
INNET_PISA_WIDE const Instruction*
ExtractWide(const Instruction* instruction, uint8_t* memory, Machine& machine)
{
    const uint64_t start = machine.cursor;
    const uint64_t bytes = BYTES != 0 ? BYTES : instruction->c;
    if (__builtin_expect(start + bytes > machine.size, 0))
    {
        return Continue(JumpTarget(instruction), memory, machine);
    }
    uint8_t* to = memory + instruction->to;
    const uint8_t* from = machine.packet + start;
    machine.cursor = start + bytes;
    Put<uint64_t>(to - 8, 1);
#pragma GCC unroll 4
    for (uint64_t k = 0; k < bytes; k += sizeof(Octet))
    {
        Octet lanes;
        std::memcpy(&lanes, from + k, sizeof lanes);
        asm("" ::: "memory"); // or GCC would make a call of memcpy of this loop
        std::memcpy(to + k, &lanes, sizeof lanes);
    }
    return Continue(instruction + 1, memory, machine);
}

Handler
ExtractorFor(uint32_t bytes)
{
    if (bytes > SHORT_HEADER && bytes % sizeof(Octet) == 0 && HasWideVectors())
    {
        return bytes == 128 ? ExtractWide<128> : ExtractWide<0>;
    }
    return bytes < 4 || bytes > SHORT_HEADER ? Branch<Extract<void>>
           : bytes < 8                       ? Branch<Extract<uint32_t>>
           : bytes <= 16                     ? Branch<Extract<uint64_t>>
                                             : Branch<Extract<Quad>>;
}

/// Reads `c` bytes, eight at most, that lie `a` bytes ahead. @return whether the packet is too
/// short
bool
LookAhead(const Instruction& i, uint8_t* memory, Machine& machine)
{
    if (machine.size - machine.cursor < uint64_t{i.a} + i.c)
    {
        return true;
    }
    const uint8_t* from = machine.packet + machine.cursor + i.a;
    uint64_t value = 0;
    for (const uint8_t* end = from + i.c; from < end; ++from)
    {
        value = value << 8 | *from;
    }
    Put(memory + i.to, value);
    return false;
}

template <bool WANTED>
bool
MatchesMasked(const Instruction& i, uint8_t* memory, Machine& /* machine */)
{
    return ((Get(memory + i.a) & i.bits) == Get(memory + i.b)) == WANTED;
}

/// @return for each state, whether a packet can get there from @p start
std::vector<bool>
ReachedStates(const Program& program, Id start)
{
    std::vector<bool> reached(program.parser.size());
    for (std::vector<Id> open{start}; !open.empty();)
    {
        const Id id = open.back();
        open.pop_back();
        if (id < reached.size() && !reached[id])
        {
            reached[id] = true;
            for (const Transition& transition : program.parser[id].transitions)
            {
                open.push_back(transition.next);
            }
        }
    }
    return reached;
}

/// @return the field that takes a parser's error
Expr
ErrorField(const Program& program, bool inEgress)
{
    const char* name = inEgress ? "eg_prsr_md.parser_err" : "ig_prsr_md.parser_err";
    return FieldExpr(program, IsTofino(program) ? FindField(program, name) : PARSER_ERROR);
}

} // namespace

void
DescribeParser(Meanings& meanings)
{
    meanings.insert({{Branch<Extract<uint32_t>>, {Form::EXTRACT}},
                     {Branch<Extract<uint64_t>>, {Form::EXTRACT}},
                     {Branch<Extract<Quad>>, {Form::EXTRACT}}});
}

void
Compiler::LowerParser(Id start)
{
    const std::vector<bool> reached = ReachedStates(m_program, start);
    m_errors.clear();
    std::vector<Label> states(m_program.parser.size());
    std::generate(states.begin(), states.end(), [this] { return NewLabel(); });
    if (start != 0)
    {
        Jump(states[start]);
    }
    for (Id id = 0; id < states.size(); ++id)
    {
        if (!reached[id])
        {
            continue;
        }
        Place(states[id]);
        Trace("  parser state " + m_program.parser[id].name);
        LowerBlock(m_program.parser[id].body);
        LowerTransitions(id, states);
    }
    for (const auto& [name, label] : m_errors)
    {
        Place(label);
        LowerError(name);
    }
}

void
Compiler::LowerError(const std::string& name)
{
    const auto& errors = m_program.errors;
    const bool isCutOff = name == "PacketTooShort";
    Trace("  parser error " + name);
    uint64_t code = std::find(errors.begin(), errors.end(), name) - errors.begin();
    if (m_isTofino)
    {
        // The chip has a transition for each length and element that fits, so others match none.
        code = isCutOff                  ? PARSER_ERROR_PARTIAL_HEADER
               : name == "ParserTimeout" ? PARSER_ERROR_TIMEOUT
                                         : PARSER_ERROR_NO_MATCH;
    }
    SetSlot(*HomeOf(ErrorField(m_program, m_inEgress)), code);
    if (isCutOff || name == "StackOutOfBounds")
    {
        SetSlot(SlotOf(ENDS_SHORT), 1);
    }
    Jump(m_exit);
}

void
Compiler::LowerTransitions(Id id, const std::vector<Label>& states)
{
    const ParserState& state = m_program.parser[id];
    const bool usesSets = std::any_of(state.transitions.begin(),
                                      state.transitions.end(),
                                      [](const Transition& each) { return each.valueSet != NONE; });
    const auto isInPlace = [&](const Expr& key) { return !usesSets && IsTestable(key); };
    std::vector<Operand> keys;
    keys.reserve(state.keys.size());
    for (const Expr& key : state.keys)
    {
        keys.push_back(isInPlace(key) ? Operand{0, key.type} : Evaluate(key));
    }
    for (const Transition& transition : state.transitions)
    {
        const Label mismatch = NewLabel();
        const Label next = transition.next >= REJECT ? m_exit : states[transition.next];
        const bool backward = transition.next <= id;
        // The last comparison of a forward transition jumps by itself.
        const size_t last =
            backward || transition.valueSet != NONE ? SIZE_MAX : transition.values.size() - 1;
        for (size_t k = 0; k < transition.values.size(); ++k)
        {
            const uint32_t words = WordsOf(keys[k].type.width);
            for (uint32_t word = 0; word < words; ++word)
            {
                const uint64_t mask = transition.masks[k].Word(word);
                const bool decides = k == last && word == words - 1;
                if (mask == 0 && !decides)
                {
                    continue;
                }
                if (isInPlace(state.keys[k]))
                {
                    JumpIfField(state.keys[k],
                                transition.values[k].Word(),
                                mask,
                                decides,
                                decides ? next : mismatch);
                    continue;
                }
                const Operand value = Literal(transition.values[k].Word(word) & mask, 64);
                Emit({decides ? Branch<MatchesMasked<true>> : Branch<MatchesMasked<false>>,
                      0,
                      keys[k].at + 8 * word,
                      value.at,
                      0,
                      mask},
                     decides ? next : mismatch);
            }
        }
        if (transition.valueSet != NONE)
        {
            const auto* set = &BindStore().valueSets[transition.valueSet];
            const auto isAbsent = [keys, set](uint8_t* memory, Machine& /* machine */) {
                uint64_t joined = 0;
                for (const Operand& key : keys)
                {
                    joined = joined << (key.type.width % 64) | Get(memory + key.at);
                }
                return !set->Contains(joined);
            };
            Emit(isAbsent, mismatch);
        }
        if (backward)
        {
            Emit([](uint8_t* /* memory */,
                    Machine& machine) { return ++machine.parserLoops > MAX_PARSER_LOOPS; },
                 ErrorLabel("ParserTimeout"));
        }
        if (last == SIZE_MAX)
        {
            Jump(next);
        }
        Place(mismatch);
    }
    Jump(ErrorLabel("NoMatch"));
}

void
Compiler::LowerExtract(Id header, const std::vector<Expr>& varbitBits)
{
    const Layout::HeaderPlace place = m_layout.headers[header];
    if (varbitBits.empty())
    {
        Emit({ExtractorFor(place.bytes), place.image, 0, 0, place.bytes},
             ErrorLabel("PacketTooShort"));
    }
    else
    {
        const Operand bits = Evaluate(varbitBits[0]);
        JumpIfEqual(Compute(Op::BIT_AND, 64, bits, Literal(7, 64)).at,
                    0,
                    false,
                    ErrorLabel("ParserInvalidArgument"));
        const Offset length = Compute(Op::SHIFT_RIGHT, 64, {bits.at, 64}, Literal(3, 32)).at;
        const auto isCutOff = [=](uint8_t* memory, Machine& machine) {
            return machine.size - machine.cursor < place.bytes + Get(memory + length);
        };
        const auto extract = [=](uint8_t* memory, Machine& machine) {
            const uint64_t bytes = Get(memory + length);
            if (bytes > place.varbitMax)
            {
                return true;
            }
            const uint8_t* from = machine.packet + machine.cursor;
            const uint32_t head = place.varbitStart + bytes;
            std::memset(memory + place.valid, 0, place.recordBytes);
            Put<uint64_t>(memory + place.valid, 1);
            Put(memory + place.valid + 8, bytes);
            CopyBytes(memory + place.image, from, head);
            CopyBytes(memory + place.image + place.varbitStart + place.varbitMax,
                      from + head,
                      place.bytes - place.varbitStart);
            machine.cursor += place.bytes + bytes;
            return false;
        };
        Emit(isCutOff, ErrorLabel("PacketTooShort"));
        Emit(extract, ErrorLabel("HeaderTooShort"));
    }
    InvalidateSiblings(header);
    Trace("    extract " + m_program.headers[header].name);
}

void
Compiler::LowerExtractNext(const Statement& statement)
{
    const HeaderStack& stack = m_program.stacks[statement.id];
    const Offset next = m_layout.nextIndex[statement.id];
    const Label done = NewLabel();
    for (size_t element = 0; element < stack.elements.size(); ++element)
    {
        const Label other = NewLabel();
        JumpIfEqual(next, element, false, other);
        LowerExtract(HeadersOf(stack, element)[stack.ofUnions ? statement.index : 0],
                     statement.args);
        SetSlot(next, element + 1);
        Jump(done);
        Place(other);
    }
    Jump(ErrorLabel("StackOutOfBounds"));
    Place(done);
}

void
Compiler::LowerAdvance(const Expr& bits)
{
    const Operand count = Evaluate(bits);
    JumpIfEqual(Compute(Op::BIT_AND, 64, count, Literal(7, 64)).at,
                0,
                false,
                ErrorLabel("ParserInvalidArgument"));
    const auto advance = [count](uint8_t* memory, Machine& machine) {
        const uint64_t bytes = Get(memory + count.at) / 8;
        const bool tooShort = machine.size - machine.cursor < bytes;
        machine.cursor += tooShort ? 0 : bytes;
        return tooShort;
    };
    Emit(advance, ErrorLabel("PacketTooShort"));
}

void
Compiler::LowerVerify(const Statement& statement)
{
    const Label holds = NewLabel();
    JumpIf(statement.args[0], true, holds);
    const Expr error = ErrorField(m_program, m_inEgress);
    StoreTo(error, Convert(Evaluate(statement.args[1]), error.type));
    Jump(m_exit);
    Place(holds);
}

Operand
Compiler::LowerLookahead(const Expr& expr)
{
    const Operand to = Temporary(expr.type);
    if ((expr.index | to.type.width) % 8 == 0 && to.type.width <= 64)
    {
        Emit({Branch<LookAhead>, to.at, expr.index / 8, 0, to.type.width / 8},
             ErrorLabel("PacketTooShort"));
        return to;
    }
    const auto read = [to, offset = expr.index](uint8_t* memory, Machine& machine) {
        if (uint64_t{8} * (machine.size - machine.cursor) < offset + to.type.width)
        {
            return true;
        }
        ReadWideBits(machine.packet + machine.cursor, offset, to.type.width, memory + to.at);
        return false;
    };
    Emit(read, ErrorLabel("PacketTooShort"));
    return to;
}

Operand
Compiler::LowerLastField(const Expr& expr)
{
    const auto& elements = m_program.stacks[expr.id].elements;
    const Operand to = Temporary(expr.type);
    const Label done = NewLabel();
    for (size_t element = 0; element < elements.size(); ++element)
    {
        const Label other = NewLabel();
        const Id field = m_program.headers[elements[element]].fields[expr.index];
        JumpIfEqual(m_layout.nextIndex[expr.id], element + 1, false, other);
        LoadBits(m_layout.fields[field].bit, expr.type, to.at);
        Jump(done);
        Place(other);
    }
    Jump(ErrorLabel("StackOutOfBounds"));
    Place(done);
    return to;
}

Compiler::Label
Compiler::ErrorLabel(const std::string& error)
{
    const auto known = m_errors.find(error);
    return known != m_errors.end() ? known->second : m_errors[error] = NewLabel();
}

} // namespace ns3::innet::pisa
