// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-engine.h"
#include "pisa-pipeline.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-entry-rules.h"

#include <algorithm>

/// @file
/// What the control plane does with registers, counters and meters.

namespace ns3::innet::pisa
{
namespace
{

/// @return where one value of register @p id is kept
uint8_t*
Locate(const Pipeline& pipeline, Id id, uint32_t index, const RegisterPart& part)
{
    const Register& reg = pipeline.program->registers[id];
    const RegisterStore& store = pipeline.store.registers[id];
    const std::string owner = "register " + Quote(reg.name);
    CheckBelow(index, store.size, "cell", owner);
    CheckBelow(part.lane, reg.type.lanes, "lane", owner);
    CheckBelow(part.high ? 1 : 0, reg.paired ? 2 : 1, "half", owner);
    CheckBelow(part.pipe, pipeline.store.pipes, "pipe", "the switch");
    return store.cells.get() + part.pipe * store.pipeBytes + size_t{index} * store.cellBytes +
           (part.high ? store.cellBytes / 2 : 0) + size_t{4} * part.lane;
}

/// @return the bytes of one value of a register of @p type
size_t
ValueBytes(const Type& type)
{
    return type.width <= 32 ? 4 : BytesOf(type);
}

} // namespace

void
Engine::SetMeterRates(const MeterRates& rates)
{
    const Program& program = *GetProgram();
    const Id id = RequireName(program.meters, rates.meter, "meter");
    const Meter& meter = program.meters[id];
    const uint32_t size = meter.table == NONE
                              ? meter.size
                              : m_pipeline->store.tables[meter.table].entries.GetHandles();
    if (rates.index &&
        !(IsTofino(program) && *rates.index + uint64_t{1} == CellsOf(program, meter)))
    {
        CheckBelow(*rates.index, size, "cell", "meter " + Quote(meter.name));
    }
    if (!(rates.committedRate >= 0 && rates.committedRate <= rates.peakRate))
    {
        throw InputError("meter " + Quote(meter.name) +
                         ": the committed rate must lie between 0 and the peak rate");
    }
    const size_t copies = IsTofino(program) ? GetPipes() : 1;
    const size_t end = copies * (rates.index ? *rates.index + 1 : size);
    std::vector<MeterCell>& cells = m_pipeline->store.meters[id];
    cells.resize(std::max<size_t>(cells.size(), end));
    for (size_t i = copies * rates.index.value_or(0); i < end; ++i)
    {
        cells[i].Configure(rates);
    }
}

Value
Engine::ReadRegister(const std::string& name, uint32_t index, RegisterPart part) const
{
    const Id id = RequireName(GetProgram()->registers, name, "register");
    const Type& type = GetProgram()->registers[id].type;
    std::vector<uint64_t> words(WordsOf(type.width));
    std::memcpy(words.data(), Locate(*m_pipeline, id, index, part), ValueBytes(type));
    return Value::FromWords(words);
}

void
Engine::WriteRegister(const RegisterValue& value)
{
    const Id id = RequireName(GetProgram()->registers, value.reg, "register");
    const Type& type = GetProgram()->registers[id].type;
    CheckFits(value.value, type.width, value.reg);
    std::vector<uint64_t> words(WordsOf(type.width));
    for (size_t i = 0; i < words.size(); ++i)
    {
        words[i] = value.value.Word(i);
    }
    for (uint32_t pipe = 0; pipe < (value.pipe ? 1 : GetPipes()); ++pipe)
    {
        std::memcpy(Locate(*m_pipeline,
                           id,
                           value.index,
                           {value.pipe.value_or(pipe), value.lane, value.high}),
                    words.data(),
                    ValueBytes(type));
    }
}

void
Engine::ResetRegister(const std::string& name)
{
    const Id id = RequireName(GetProgram()->registers, name, "register");
    const RegisterStore& store = m_pipeline->store.registers[id];
    ResetCells(GetProgram()->registers[id], store, GetPipes(), 0, store.size);
}

CounterValue
Engine::ReadCounter(const std::string& name, uint32_t index) const
{
    const Id id = RequireName(GetProgram()->counters, name, "counter");
    if (const Counter& counter = GetProgram()->counters[id]; counter.table == NONE)
    {
        CheckBelow(index, counter.size, "cell", "counter " + Quote(name));
    }
    const std::vector<CounterValue>& counts = m_pipeline->store.counters[id];
    return index < counts.size() ? counts[index] : CounterValue{};
}

void
Engine::WriteCounter(const std::string& name, uint32_t index, const CounterValue& value)
{
    const Id id = RequireName(GetProgram()->counters, name, "counter");
    CheckBelow(index,
               CellsOf(*GetProgram(), GetProgram()->counters[id]),
               "cell",
               "counter " + Quote(name));
    std::vector<CounterValue>& counts = m_pipeline->store.counters[id];
    counts.resize(std::max<size_t>(counts.size(), size_t{index} + 1));
    counts[index] = value;
}

void
Engine::SetRegisterParam(const ParamValue& value)
{
    const Id id = RequireName(GetProgram()->registerParams, value.param, "register parameter");
    CheckFits(value.value, GetProgram()->registerParams[id].type.width, value.param);
    m_pipeline->store.registerParams[id] = value.value.Word();
}

Value
Engine::ReadRegisterParam(const std::string& name) const
{
    const Id id = RequireName(GetProgram()->registerParams, name, "register parameter");
    return m_pipeline->store.registerParams[id];
}

} // namespace ns3::innet::pisa
