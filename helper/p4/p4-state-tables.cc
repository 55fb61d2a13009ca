// SPDX-License-Identifier: GPL-2.0-only

#include "p4-state-tables.h"

#include "ns3/innet-run-record.h"

namespace ns3::innet
{

namespace
{

/// Ends a row with @p value: in decimal, with its sign, or in hexadecimal above 64 bits.
void
EndRowWith(CsvWriter& table, const pisa::Value& value, const pisa::Type& type)
{
    if (type.width > 64)
    {
        table.AddRow(value.ToHex());
    }
    else if (type.isSigned && value.BitLength() == type.width)
    {
        table.AddRow(static_cast<int64_t>(value.Word() | ~pisa::LowMask(type.width)));
    }
    else
    {
        table.AddRow(value.Word());
    }
}

} // namespace

P4StateTables::P4StateTables(RunRecord& run)
    : m_counters(run.AddTable("counters.csv", {"switch", "counter", "index", "packets", "bytes"})),
      m_registers(run.AddTable("registers.csv", {"switch", "register", "pipe", "index", "value"}))
{
}

void
P4StateTables::Add(const std::string& name, const pisa::Engine& engine)
{
    const pisa::Program& program = *engine.GetProgram();
    for (const pisa::Counter& counter : program.counters)
    {
        // After a controller's deletions, the entries' handles have gaps. The default's cell is
        // last.
        const uint32_t cells =
            counter.table == pisa::NONE ? counter.size : program.tables[counter.table].size + 1;
        for (uint32_t index = 0; index < cells; ++index)
        {
            if (const auto count = engine.ReadCounter(counter.name, index); count.packets > 0)
            {
                m_counters.AddRow(name, counter.name, index, count.packets, count.bytes);
            }
        }
    }
    for (const pisa::Register& reg : program.registers)
    {
        AddRegister(name, engine, reg);
    }
}

void
P4StateTables::AddRegister(const std::string& name,
                           const pisa::Engine& engine,
                           const pisa::Register& reg)
{
    const uint32_t halves = reg.paired ? 2 : 1;
    for (uint32_t i = 0; i < engine.GetPipes() * reg.type.lanes * halves; ++i)
    {
        const pisa::RegisterPart part{i / halves / reg.type.lanes,
                                      i / halves % reg.type.lanes,
                                      i % halves == 1};
        std::string label = reg.name + (reg.type.lanes > 1 ? Concat('[', part.lane, ']') : "");
        if (reg.paired)
        {
            label += part.high ? ".high" : ".low";
        }
        for (uint32_t index = 0; index < reg.size; ++index)
        {
            if (const pisa::Value value = engine.ReadRegister(reg.name, index, part); value != 0)
            {
                m_registers.AddCell(name);
                m_registers.AddCell(label);
                m_registers.AddCell(part.pipe);
                m_registers.AddCell(index);
                EndRowWith(m_registers, value, reg.type);
            }
        }
    }
}

} // namespace ns3::innet
