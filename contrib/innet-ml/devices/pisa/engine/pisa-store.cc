// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-store.h"

#include "pisa-machine.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-entry-rules.h"

#include <algorithm>
#include <cstdlib>
#include <sys/mman.h>

namespace ns3::innet::pisa
{
namespace
{

constexpr uint64_t MAX_REGISTER_BYTES = uint64_t{2} << 30;
constexpr size_t MAPPED_BYTES = 16384; ///< a smaller register would waste much of a page
constexpr uint32_t MAX_COUNTER_CELLS = 1U << 24;

/// @return the words of the longest ActionData of @p table
uint32_t
DataWords(const Program& program, const Table& table)
{
    uint32_t most = table.profile == NONE ? 0 : 1;
    for (const Id action : table.actions)
    {
        uint32_t words = 0;
        for (const Parameter& parameter : program.actions[action].parameters)
        {
            words += WordsOf(parameter.type.width);
        }
        most = std::max(most, words);
    }
    return 1 + most;
}

TableStore
MakeTable(const Program& program, const Table& table)
{
    ActionData nothing(DataWords(program, table));
    nothing[0] = table.actions.size();
    TableStore store{MatchTable(table, nothing.size()), nothing, nothing, {}};
    if (table.defaultAction != NONE)
    {
        const std::string& action = program.actions[table.defaultAction].name;
        store.onMiss = EncodeAction(program, table, {table.name, {}, action, table.defaultArgs});
    }
    for (const TableEntry& entry : table.constEntries)
    {
        if (store.entries.Find(entry) == NONE)
        {
            store.entries.SetData(store.entries.Insert(entry), EncodeAction(program, table, entry));
        }
    }
    return store;
}

/// @return @p bytes zeros, or null. calloc would write to them, once the heap has freed as many.
uint8_t*
AllocateZeros(size_t bytes)
{
    void* zeros =
        bytes < MAPPED_BYTES
            ? std::calloc(1, bytes)
            : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return zeros == MAP_FAILED ? nullptr : static_cast<uint8_t*>(zeros);
}

RegisterStore
MakeRegister(const Program& program, const Register& reg, uint32_t pipes)
{
    RegisterStore store;
    store.size = CellsOf(program, reg);
    const bool isNarrow = !reg.paired && reg.type.lanes == 1 && reg.type.width <= 32;
    store.cellBytes = isNarrow ? 4 : BytesOf(reg.type) * (reg.paired ? 2 : 1);
    store.pipeBytes = store.cellBytes * CellsOf(program, reg);
    if (const size_t bytes = store.pipeBytes * pipes; bytes <= MAX_REGISTER_BYTES)
    {
        store.cells = {AllocateZeros(bytes), {bytes}};
    }
    if (!store.cells)
    {
        throw InputError(Concat("register ",
                                Quote(reg.name),
                                " is too large to simulate: ",
                                store.pipeBytes * pipes,
                                " bytes"));
    }
    if (reg.initial != 0 || reg.initialHigh != 0)
    {
        ResetCells(reg, store, pipes, 0, store.size);
    }
    return store;
}

template <typename Array>
void
CheckCells(const std::vector<Array>& arrays)
{
    for (const Array& array : arrays)
    {
        if (array.table == NONE && array.size > MAX_COUNTER_CELLS)
        {
            throw InputError(
                Concat(Quote(array.name), " has more than ", MAX_COUNTER_CELLS, " cells"));
        }
    }
}

} // namespace

void
RegisterStore::Release::operator()(uint8_t* cells) const
{
    bytes < MAPPED_BYTES ? std::free(cells) : static_cast<void>(munmap(cells, bytes));
}

ActionData
EncodeAction(const Program& program, const Table& table, const TableEntry& entry)
{
    ActionData data(DataWords(program, table));
    if (table.profile != NONE && (entry.member || entry.group))
    {
        data[0] = entry.member ? CHOOSE_MEMBER : CHOOSE_GROUP;
        data[1] = entry.member.value_or(entry.group.value_or(0));
        return data;
    }
    data[0] = CheckActionCall(program, table, entry.action, entry.args);
    const auto& parameters = program.actions[table.actions[data[0]]].parameters;
    size_t next = 1;
    for (size_t i = 0; i < parameters.size(); ++i)
    {
        for (uint32_t word = 0; word < WordsOf(parameters[i].type.width); ++word)
        {
            data[next++] = entry.args[i].Word(word);
        }
    }
    return data;
}

void
CheckBelow(uint64_t number, uint64_t count, const char* noun, const std::string& owner)
{
    if (number >= count)
    {
        throw InputError(Concat(owner, " has no ", noun, " ", number, ": it has ", count));
    }
}

void
ResetCells(const Register& reg,
           const RegisterStore& store,
           uint32_t pipes,
           uint32_t first,
           uint32_t count)
{
    std::vector<uint8_t> cell(store.cellBytes);
    const uint32_t half = BytesOf(reg.type);
    const uint32_t step = reg.type.lanes > 1 || store.cellBytes == 4 ? 4 : 8;
    for (uint32_t at = 0; at < cell.size(); at += step)
    {
        const Value& value = at < half ? reg.initial : reg.initialHigh;
        const uint64_t word = value.Word(step == 8 ? at % half / 8 : 0);
        std::memcpy(&cell[at], &word, step);
    }
    for (uint32_t pipe = 0; pipe < pipes; ++pipe)
    {
        uint8_t* cells = store.cells.get() + pipe * store.pipeBytes;
        for (size_t index = first; index < size_t{first} + count; ++index)
        {
            CopyBytes(cells + index * cell.size(), cell.data(), cell.size());
        }
    }
}

bool
ValueSet::Contains(uint64_t key) const
{
    return std::any_of(byMask.begin(), byMask.end(), [key](const auto& members) {
        return members.second.count(key & members.first) != 0;
    });
}

void
MeterCell::Configure(const MeterRates& rates)
{
    const auto full = [](double perSecond, uint64_t burst) {
        return Bucket{perSecond * 1e-12, static_cast<double>(burst), static_cast<double>(burst)};
    };
    m_committed = full(rates.committedRate, rates.committedBurst);
    m_peak = full(rates.peakRate, rates.peakBurst);
    m_configured = true;
}

uint64_t
MeterCell::Mark(uint32_t units, Picoseconds now, uint64_t given)
{
    if (!m_configured)
    {
        return given;
    }
    const auto elapsed = static_cast<double>(std::max<Picoseconds>(now - m_updated, 0));
    m_updated = std::max(m_updated, now);
    for (Bucket* bucket : {&m_committed, &m_peak})
    {
        bucket->tokens = std::min(bucket->burst, bucket->tokens + elapsed * bucket->rate);
    }
    const double needed = units - 1e-9; // a token that is due now must not be lost to rounding
    uint64_t colour = 2;
    for (Bucket* bucket : {&m_peak, &m_committed})
    {
        if (colour == given || bucket->tokens < needed)
        {
            break;
        }
        bucket->tokens -= units;
        --colour;
    }
    return colour;
}

Store::Store(const Program& program, uint32_t pipeCount)
    : pipes(pipeCount),
      groups(program.profiles.size()),
      counters(program.counters.size()),
      meters(program.meters.size()),
      valueSets(program.valueSets.size()),
      externs(program.externs.size())
{
    if (pipes < 1 || pipes > 4)
    {
        throw InputError(Concat("a switch has 1 to 4 pipes, not ", pipes));
    }
    CheckCells(program.counters);
    CheckCells(program.meters);
    for (const Table& table : program.tables)
    {
        tables.push_back(MakeTable(program, table));
    }
    for (const Register& reg : program.registers)
    {
        registers.push_back(MakeRegister(program, reg, pipes));
    }
    for (const RegisterParam& param : program.registerParams)
    {
        registerParams.push_back(param.initial.Word());
    }
}

} // namespace ns3::innet::pisa
