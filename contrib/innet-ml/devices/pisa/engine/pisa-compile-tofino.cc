// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-compiler.h"
#include "pisa-intrinsics.h"
#include "pisa-store.h"
#include "pisa-tofino-units.h"

#include "ns3/innet-text.h"

namespace ns3::innet::pisa
{

void
Compiler::LowerTofino()
{
    for (const bool inEgress : {false, true})
    {
        m_inEgress = inEgress;
        m_prefixBytes = PrefixBytes(m_program, inEgress);
        BeginSection(inEgress ? m_code.egressParser : m_code.parser);
        LowerClock();
        LowerParser(inEgress ? m_program.egressStart : 0);
        EndSection();

        BeginSection(inEgress ? m_code.egress : m_code.ingress);
        LowerBlock(inEgress ? m_program.egress : m_program.ingress);
        Place(m_exit);
        m_exit = NewLabel();
        LowerBlock(inEgress ? m_program.egressDeparser : m_program.ingressDeparser);
        EndSection();
    }
}

void
Compiler::LowerClock()
{
    if (const Id field = FindField(m_program, INGRESS_NANOSECONDS); field != NONE && !m_inEgress)
    {
        Emit([at = m_layout.fields[field].bit / 8](uint8_t* memory, Machine& machine) {
            Put(memory + at, static_cast<uint64_t>(machine.now) / 1000 & LowMask(48));
            return false;
        });
    }
}

void
Compiler::LowerDeparserCall(const Statement& statement)
{
    const bool mirrors = statement.kind == StatementKind::CLONE;
    const bool isDigest = statement.kind == StatementKind::EXTERN;
    const std::string type = Concat(m_inEgress ? "eg" : "ig",
                                    "_dprsr_md.",
                                    isDigest  ? "digest"
                                    : mirrors ? "mirror"
                                              : "resubmit",
                                    "_type");
    const Label done = NewLabel();
    JumpIf(FieldExpr(m_program, ValidityOf(m_program, FindField(m_program, type))), false, done);
    if (isDigest)
    {
        LowerExtern(statement);
        return Place(done);
    }
    if (mirrors)
    {
        Move(SlotOf(CLONE_SESSION), Evaluate(statement.args[0]));
    }
    std::vector<Operand> kept;
    uint32_t bits = 0;
    for (size_t i = mirrors ? 1 : 0; i < statement.args.size(); ++i)
    {
        kept.push_back(Evaluate(statement.args[i]));
        bits += kept.back().type.width;
    }
    Emit([=](uint8_t* memory, Machine& machine) {
        std::vector<uint8_t>& header = mirrors ? machine.mirrored : machine.resubmitted;
        header.assign((bits + 7) / 8, 0);
        uint64_t end = 0;
        for (const Operand& value : kept)
        {
            WriteWideBits(header.data(), end, value.type.width, memory + value.at);
            end += value.type.width;
        }
        return false;
    });
    SetSlot(SlotOf(mirrors ? CLONE_KEEPS : RESUBMIT_KEEPS), 1);
    Trace(mirrors ? "    mirror" : "    resubmit", kept);
    Place(done);
}

Operand
Compiler::LowerMath(const Expr& expr)
{
    const Operand value = Evaluate(expr.args[0]);
    const Operand to = Temporary(expr.type);
    Emit([=, unit = &m_program.mathUnits[expr.id]](uint8_t* memory, Machine& /* machine */) {
        Put(memory + to.at, RunMathUnit(*unit, Get(memory + value.at)) & LowMask(to.type.width));
        return false;
    });
    return to;
}

Operand
Compiler::LowerRegisterParam(const Expr& expr)
{
    const Operand to = Temporary(expr.type);
    Emit([to, value = &BindStore().registerParams[expr.id]](uint8_t* memory,
                                                            Machine& /* machine */) {
        Put(memory + to.at, *value);
        return false;
    });
    return to;
}

Offset
Compiler::EntrySlot(Id table)
{
    const auto known = m_entries.find(table);
    return known != m_entries.end() ? known->second : m_entries[table] = Allocate(8);
}

/// The chip takes as many bits of an index as the array's addresses have, and ignores the rest.
Operand
Compiler::LowerIndex(const Expr& index, uint32_t cells)
{
    const Operand value = Evaluate(index);
    const uint32_t bits = Value(cells - 1).BitLength();
    if (!m_isTofino || index.op == Op::ENTRY || index.type.width <= bits)
    {
        return value;
    }
    return Compute(Op::BIT_AND, 64, {value.at, 64}, Literal(LowMask(bits), 64));
}

/// @return a packet's length for counters and meters, less argument @p position if there is one
Operand
Compiler::LowerLength(const Statement& statement, size_t position)
{
    const Operand to = Temporary(64);
    const Operand less =
        position < statement.args.size() ? Evaluate(statement.args[position]) : Literal(0, 32);
    Emit([=, prefix = m_prefixBytes](uint8_t* memory, Machine& machine) {
        const uint64_t length = machine.size - prefix + TOFINO_FCS_BYTES;
        const auto adjusted = static_cast<int32_t>(length - Get(memory + less.at));
        Put<uint64_t>(memory + to.at, std::max(adjusted, 0));
        return false;
    });
    return to;
}

void
Compiler::LowerTofinoCount(const Statement& statement)
{
    const Counter& counter = m_program.counters[statement.id];
    const uint64_t cells = CellsOf(m_program, counter);
    const Operand index = LowerIndex(statement.args[0], counter.size);
    const Operand length = LowerLength(statement, 1);
    Trace(Concat("    count ", counter.name, " at"), {index});
    Emit(
        [=, counts = &BindStore().counters[statement.id]](uint8_t* memory, Machine& /* machine */) {
            if (const uint64_t cell = Get(memory + index.at); cell < cells)
            {
                counts->resize(std::max<size_t>(counts->size(), cell + 1));
                ++(*counts)[cell].packets;
                (*counts)[cell].bytes += Get(memory + length.at);
            }
            return false;
        });
}

void
Compiler::LowerTofinoMeter(const Statement& statement)
{
    const Meter& meter = m_program.meters[statement.id];
    const Operand index = LowerIndex(statement.args[0], meter.size);
    const Operand before = statement.args.size() > 1 ? Evaluate(statement.args[1]) : Literal(0, 8);
    const Operand units = meter.countsBytes ? LowerLength(statement, 2) : Literal(1, 32);
    const Operand colour = Temporary(64);
    const auto colours = meter.colours.empty() ? std::vector<uint32_t>{0, 1, 3} : meter.colours;
    Emit([=,
          pipes = BindStore().pipes,
          cells = &BindStore().meters[statement.id]](uint8_t* memory, Machine& machine) {
        const uint64_t cell = Get(memory + index.at) * pipes + machine.pipe;
        const uint64_t given = ((Get(memory + before.at) & 3) + 1) / 2; // 1 and 2 are both yellow
        const uint64_t marked =
            cell < cells->size() ? (*cells)[cell].Mark(Get(memory + units.at), machine.now, given)
                                 : given;
        Put<uint64_t>(memory + colour.at, colours[marked]);
        return false;
    });
    StoreTo(statement.targets[0], Convert(colour, statement.targets[0].type));
}

} // namespace ns3::innet::pisa
