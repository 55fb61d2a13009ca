// SPDX-License-Identifier: GPL-2.0-only

#include "p4-state-tables.h"

#include "ns3/innet-processes.h"
#include "ns3/innet-run-record.h"

namespace ns3::innet
{

namespace
{

/// @return @p value in decimal, with its sign, or in hexadecimal above 64 bits
std::string
FormatCell(const pisa::Value& value, const pisa::Type& type)
{
    if (type.width > 64)
    {
        return value.ToHex();
    }
    if (type.isSigned && value.BitLength() == type.width)
    {
        return Concat(static_cast<int64_t>(value.Word() | ~pisa::LowMask(type.width)));
    }
    return Concat(value.Word());
}

/// Appends a row: each cell after its length.
template <typename... Cells>
void
PackRow(std::string& rows, const Cells&... cells)
{
    for (const std::string& cell : {Concat(cells)...})
    {
        const auto size = static_cast<uint32_t>(cell.size());
        Pack(rows, &size);
        rows += cell;
    }
}

/// Writes the rows of four cells that any process has for the switch @p name.
void
WriteRows(CsvWriter& table, const std::string& name, const std::string& own)
{
    for (std::string_view rows : Processes::Gather(own))
    {
        while (!rows.empty())
        {
            table.AddCell(name);
            for (int cell = 0; cell < 4; ++cell)
            {
                const auto size = Unpack<uint32_t>(rows);
                table.AddCell(rows.substr(0, size));
                rows.remove_prefix(size);
            }
            table.EndRow();
        }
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
    std::string rows;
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
                PackRow(rows, counter.name, index, count.packets, count.bytes);
            }
        }
    }
    WriteRows(m_counters, name, std::exchange(rows, {}));
    for (const pisa::Register& reg : program.registers)
    {
        AddRegister(rows, engine, reg);
    }
    WriteRows(m_registers, name, rows);
}

void
P4StateTables::AddRegister(std::string& rows, const pisa::Engine& engine, const pisa::Register& reg)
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
                PackRow(rows, label, part.pipe, index, FormatCell(value, reg.type));
            }
        }
    }
}

} // namespace ns3::innet
