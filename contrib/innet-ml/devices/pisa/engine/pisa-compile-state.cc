// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-compiler.h"
#include "pisa-store.h"

#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

/// Copies cell `a` of register `c`, which has `b`, to `to`. @return whether there is no such cell
template <uint32_t BYTES>
bool
OpenCell(const Instruction& i, uint8_t* memory, Machine& machine)
{
    const uint64_t index = Get(memory + i.a);
    if (index >= i.b)
    {
        return true;
    }
    const RegisterStore& store = machine.registers[i.c];
    const uint32_t bytes = BYTES != 0 ? BYTES : store.cellBytes;
    machine.cell = store.cells.get() + machine.pipe * i.bits + index * bytes;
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

bool
ReadsOutputs(const Block& block)
{
    bool reads = false;
    ForEachStatement(block, [&reads](const Statement& statement) {
        ForEachExpr(statement.args[0],
                    [&reads](const Expr& expr) { reads = reads || expr.op == Op::OUTPUT; });
    });
    return reads;
}

} // namespace

void
Compiler::LowerRegisterAccess(const Statement& statement)
{
    const bool execute = statement.kind == StatementKind::EXECUTE;
    const Id id = execute ? m_program.registerActions[statement.id].reg : statement.id;
    const Register& reg = m_program.registers[id];
    const RegisterStore& store = m_store.registers[id];
    const CellHandlers handlers = HandlersFor(store.cellBytes);
    const Operand index = LowerIndex(statement.args[0], reg.size);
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
    Emit({handlers.open, cell, index.at, store.size, id, store.pipeBytes}, done);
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

void
Compiler::LowerRegisterAction(const Statement& statement)
{
    const RegisterAction& action = m_program.registerActions[statement.id];
    m_outputs.clear();
    for (const Type& type : action.outputs)
    {
        const Operand output = Temporary(type);
        if (!AlwaysAssigns(action.body, m_outputs.size()) || ReadsOutputs(action.body))
        {
            Move(output.at, Temporary(type)); // fresh memory is zero
        }
        m_outputs.push_back(output);
    }
    // An action that ends by giving out its cell needs no copy of it.
    Block body = action.body;
    if (!body.empty() && body.back().kind == StatementKind::ASSIGN &&
        body.back().targets[0].op == Op::OUTPUT && body.back().args[0].op == Op::CELL &&
        action.outputs.size() == 1 && SameType(action.outputs[0], body.back().args[0].type))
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
