// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-compiler.h"
#include "pisa-native.h"
#include "pisa-store.h"

#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

/// Copies cell `a` of the `b` that the RegisterPlace at `c` has, to `to`. A pipe's take `bits`
/// bytes.
/// @return whether there is no such cell
template <uint32_t BYTES>
bool
OpenCell(const Instruction& i, uint8_t* memory, Machine& machine)
{
    const uint64_t index = Get(memory + i.a);
    if (__builtin_expect(index >= i.b, 0))
    {
        return true;
    }
    const auto place = Get<RegisterPlace>(memory + i.c);
    const size_t bytes = BYTES != 0 ? BYTES : place.cellBytes;
    machine.cell = place.cells + machine.pipe * i.bits + index * bytes;
    if constexpr (BYTES == 4)
    {
        Put<uint64_t>(memory + i.to, Get<uint32_t>(machine.cell));
    }
    else
    {
        std::memcpy(memory + i.to, machine.cell, bytes);
    }
    return false;
}

template <uint32_t BYTES>
bool
CloseCell(const Instruction& i, uint8_t* memory, Machine& machine)
{
    std::memcpy(machine.cell, memory + i.a, BYTES != 0 ? BYTES : i.c);
    return false;
}

/// The handlers that open and close a cell.
struct CellHandlers
{
    Handler open;
    Handler close;
};

template <uint32_t BYTES>
constexpr CellHandlers HANDLERS{Branch<OpenCell<BYTES>>, Branch<CloseCell<BYTES>>};

/// The common sizes have handlers of their own, whose copies the compiler unrolls.
CellHandlers
HandlersFor(uint32_t cellBytes)
{
    switch (cellBytes)
    {
    case 4:
        return HANDLERS<4>;
    case 8:
        return HANDLERS<8>;
    case 128:
        return HANDLERS<128>;
    default:
        return HANDLERS<0>;
    }
}

/// What a register action does to a row of lanes, before it gives the cell out.
enum class RowUpdate : uint8_t
{
    NOTHING,
    OVERWRITE,
    ADD
};

/// A whole register action on the header's lanes at `to`, which are its input and take its output.
/// They are `jump` bytes, or @p BYTES unless that is 0. The rest is as for OpenCell.
template <RowUpdate UPDATE, size_t BYTES>
INNET_PISA_WIDE const Instruction*
UpdateRow(const Instruction* instruction, uint8_t* memory, Machine& machine)
{
    const uint64_t index = Get(memory + instruction->a);
    if (__builtin_expect(index < instruction->b, 1))
    {
        const size_t bytes = BYTES != 0 ? BYTES : instruction->jump;
        uint8_t* cell = Get<RegisterPlace>(memory + instruction->c).cells +
                        machine.pipe * instruction->bits + index * bytes;
        uint8_t* field = memory + instruction->to;
#pragma GCC unroll 4
        for (size_t k = 0; k < bytes; k += sizeof(Octet))
        {
            Octet held;
            Octet given;
            std::memcpy(&held, cell + k, sizeof held);
            std::memcpy(&given, field + k, sizeof given);
            if constexpr (UPDATE != RowUpdate::NOTHING)
            {
                held = UPDATE == RowUpdate::ADD ? held + SwapOctet(given) : SwapOctet(given);
                std::memcpy(cell + k, &held, sizeof held);
            }
            if constexpr (UPDATE != RowUpdate::OVERWRITE)
            {
                given = SwapOctet(held);
                std::memcpy(field + k, &given, sizeof given);
            }
        }
    }
    return Continue(instruction + 1, memory, machine);
}

template <RowUpdate UPDATE>
Handler
RowUpdaterFor(uint32_t bytes)
{
    return bytes == 128 ? UpdateRow<UPDATE, 128> : UpdateRow<UPDATE, 0>;
}

/// @return whether @p block ends by assigning its cell, or a half, to an output
bool
EndsWithCell(const Block& block)
{
    return !block.empty() && block.back().kind == StatementKind::ASSIGN &&
           block.back().targets[0].op == Op::OUTPUT && block.back().args[0].op == Op::CELL;
}

/// @return whether every way through @p block assigns output @p id in all lanes
bool
AlwaysAssigns(const Block& block, Id id)
{
    return std::any_of(block.begin(), block.end(), [id](const Statement& statement) {
        return statement.kind == StatementKind::ASSIGN
                   ? statement.targets[0].op == Op::OUTPUT && statement.targets[0].id == id
                   : AlwaysAssigns(statement.body, id) && AlwaysAssigns(statement.otherwise, id);
    });
}

/// @return whether any expression that a register action's @p block reads satisfies @p test
template <typename Test>
bool
ReadsAny(const Block& block, Test test)
{
    bool reads = false;
    ForEachStatement(block, [&](const Statement& statement) {
        ForEachExpr(statement.args[0], [&](const Expr& expr) { reads = reads || test(expr); });
    });
    return reads;
}

} // namespace

void
DescribeCells(Meanings& meanings)
{
    for (const uint32_t bytes : {4, 8})
    {
        meanings.insert({{HandlersFor(bytes).open, {Form::OPEN_CELL, bytes}},
                         {HandlersFor(bytes).close, {Form::CLOSE_CELL, bytes}}});
    }
}

void
Compiler::LowerRegisterAccess(const Statement& statement)
{
    const bool execute = statement.kind == StatementKind::EXECUTE;
    const Id id = execute ? m_program.registerActions[statement.id].reg : statement.id;
    const Register& reg = m_program.registers[id];
    const RegisterStore& store = m_store.registers[id];
    const Offset place = m_code.registers + id * sizeof(RegisterPlace);
    const CellHandlers handlers = HandlersFor(store.cellBytes);
    const Operand index = LowerIndex(statement.args[0], reg.size);
    if (const Handler update = execute && !m_tracing ? FindRowUpdater(statement) : nullptr)
    {
        const Offset field = *FindWords(statement.targets[0]);
        return Emit({update,
                     field,
                     index.at,
                     store.size,
                     place,
                     store.pipeBytes,
                     nullptr,
                     store.cellBytes});
    }
    const Offset cell = Allocate(store.cellBytes);
    m_cell = {{cell, reg.type}};
    if (reg.paired)
    {
        m_cell.push_back({cell + store.cellBytes / 2, reg.type});
    }

    const Label done = NewLabel();
    Trace(Concat("  register ",
                 reg.name,
                 ", ",
                 execute ? m_program.registerActions[statement.id].name : ToString(statement.kind),
                 ", at"),
          {index});
    Emit({handlers.open, cell, index.at, store.size, place, store.pipeBytes}, done);
    Trace("    held", m_cell);
    if (statement.kind == StatementKind::REGISTER_READ)
    {
        StoreTo(statement.targets[0], m_cell[0]);
    }
    else
    {
        if (execute)
        {
            LowerRegisterAction(statement);
        }
        else
        {
            LowerAssign({Op::CELL, reg.type, 0, 0, {}, {}}, statement.args[1]);
        }
        Emit({handlers.close, 0, cell, 0, store.cellBytes});
        Trace("    holds", m_cell);
        for (size_t i = 0; i < statement.targets.size(); ++i)
        {
            StoreTo(statement.targets[i], m_outputs[i]);
        }
    }
    Place(done);
}

/// @return the handler that does all of an EXECUTE @p statement, or null if there is none
Handler
Compiler::FindRowUpdater(const Statement& statement) const
{
    const RegisterAction& action = m_program.registerActions[statement.id];
    const Register& reg = m_program.registers[action.reg];
    const Block& body = action.body;
    if (!HasWideVectors() || reg.paired || reg.type.lanes % 8 != 0 || reg.type.width != 32 ||
        statement.targets.size() != 1 || action.outputs.size() != 1 || !EndsWithCell(body) ||
        body.size() > 2)
    {
        return nullptr;
    }
    const auto isTarget = [&](const Expr& expr) {
        return expr.type.lanes == reg.type.lanes && FindWords(expr) &&
               FindWords(expr) == FindWords(statement.targets[0]);
    };
    const uint32_t bytes = BytesOf(reg.type);
    if (!isTarget(statement.targets[0]))
    {
        return nullptr;
    }
    if (body.size() == 1)
    {
        return RowUpdaterFor<RowUpdate::NOTHING>(bytes);
    }
    if (body[0].kind != StatementKind::ASSIGN || body[0].targets[0].op != Op::CELL)
    {
        return nullptr;
    }
    const Expr& value = body[0].args[0];
    const auto adds = [&](size_t first) {
        return value.op == Op::ADD && value.args[first].op == Op::CELL &&
               isTarget(value.args[1 - first]);
    };
    return isTarget(value)      ? RowUpdaterFor<RowUpdate::OVERWRITE>(bytes)
           : adds(0) || adds(1) ? RowUpdaterFor<RowUpdate::ADD>(bytes)
                                : nullptr;
}

/// @return the place of target @p position, if the action may write that output straight there
Compiler::Hint
Compiler::FindOutputHome(const Statement& statement, size_t position) const
{
    if (m_tracing || statement.targets.size() != 1 || position != 0)
    {
        return {};
    }
    const Expr& target = statement.targets[0];
    const bool isRead =
        ReadsAny(m_program.registerActions[statement.id].body,
                 [&](const Expr& each) { return each.op == Op::FIELD && each.id == target.id; });
    return isRead ? Hint() : HomeOf(target);
}

void
Compiler::LowerRegisterAction(const Statement& statement)
{
    const RegisterAction& action = m_program.registerActions[statement.id];
    m_outputs.clear();
    for (const Type& type : action.outputs)
    {
        const Operand output = Temporary(type, FindOutputHome(statement, m_outputs.size()));
        if (!AlwaysAssigns(action.body, m_outputs.size()) ||
            ReadsAny(action.body, [](const Expr& each) { return each.op == Op::OUTPUT; }))
        {
            Move(output.at, Temporary(type)); // fresh memory is zero
        }
        m_outputs.push_back(output);
    }
    // An action that ends by giving out its cell needs no copy of it.
    Block body = action.body;
    if (EndsWithCell(body) && action.outputs.size() == 1 &&
        SameType(action.outputs[0], body.back().args[0].type))
    {
        const Id half = body.back().args[0].id;
        body.pop_back();
        LowerBlock(body);
        m_outputs[0] = m_cell[half];
        return;
    }
    LowerBlock(body);
}

void
Compiler::LowerCount(Id counter, Offset index, uint64_t cells)
{
    Trace(Concat("    count ", m_program.counters[counter].name, " at"), {{index, 64}});
    Emit([=, counts = &BindStore().counters[counter]](uint8_t* memory, Machine& machine) {
        if (const uint64_t cell = Get(memory + index); cell < cells)
        {
            counts->resize(std::max<size_t>(counts->size(), cell + 1));
            ++(*counts)[cell].packets;
            (*counts)[cell].bytes += machine.size;
        }
        return false;
    });
}

void
Compiler::LowerMeter(Id meter, Offset index, uint64_t cells, const Expr& target)
{
    const Operand colour = Temporary(64);
    const Label done = NewLabel();
    const bool countsBytes = m_program.meters[meter].countsBytes;
    const auto mark = [=, meters = &BindStore().meters[meter]](uint8_t* memory, Machine& machine) {
        const uint64_t cell = Get(memory + index);
        const uint32_t units = countsBytes ? machine.size : 1;
        Put(memory + colour.at,
            cell < meters->size() ? (*meters)[cell].Mark(units, machine.now) : 0);
        return cell >= cells;
    };
    Emit(mark, done);
    StoreTo(target, Convert(colour, target.type));
    Place(done);
}

} // namespace ns3::innet::pisa
