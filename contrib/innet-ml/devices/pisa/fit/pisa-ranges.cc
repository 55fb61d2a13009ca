// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-ranges.h"

#include "pisa-fit-passes.h"

#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

// p4c, backends/tofino/bf-p4c/mau/resource_estimate.h and .cpp.
constexpr uint64_t NIBBLE_BITS = 4;
constexpr uint64_t MOST_BUDGETED_ROWS = 8; ///< for an entry
constexpr uint64_t ONE_EXPANDS_IN = 4;     ///< entries; the others are given one row

constexpr uint32_t MOST_COUNTED_BITS = 32; ///< keeps the arithmetic on bounds within a word

/// @return the rows for @p low to @p high: each fixes some nibbles, bounds one and ignores the rest
uint64_t
RowsOfRange(uint64_t low, uint64_t high)
{
    uint64_t rows = 0;
    for (; low <= high; ++rows)
    {
        uint64_t step = 1;
        while (low % (16 * step) == 0 && high - low >= 16 * step - 1)
        {
            step *= 16;
        }
        low += step * std::min(16 - low / step % 16, (high - low + 1) / step);
    }
    return rows;
}

uint64_t
RowsOfEntry(const Table& table, const TableEntry& entry)
{
    uint64_t rows = 1;
    for (size_t i = 0; i < std::min(table.keys.size(), entry.keys.size()); ++i)
    {
        const Match& match = entry.keys[i];
        if (match.form == Match::BETWEEN && match.second.BitLength() <= MOST_COUNTED_BITS)
        {
            rows = std::min<uint64_t>(rows * RowsOfRange(match.value.Word(), match.second.Word()),
                                      UNLIMITED);
        }
    }
    return rows;
}

bool
Expands(const Key& key, const Target& target)
{
    return key.kind == MatchKind::RANGE && target.rules.rangeKeyBits != UNLIMITED;
}

} // namespace

uint64_t
BudgetRows(const Table& table, uint64_t entries, const Target& target)
{
    uint64_t most = 1;
    for (const Key& key : table.keys)
    {
        if (Expands(key, target))
        {
            const uint64_t nibbles = DivideUp(key.value.type.width, NIBBLE_BITS);
            most = std::max(most, std::min(2 * nibbles - 1, MOST_BUDGETED_ROWS));
        }
    }
    return entries + entries / ONE_EXPANDS_IN * (most - 1);
}

void
CheckRangeKeys(const Program& program, Fit& fit)
{
    const uint32_t most = fit.target.rules.rangeKeyBits;
    const auto check = [&](const Statement& statement) {
        if (!AppliesTable(statement))
        {
            return;
        }
        const Table& table = program.tables[statement.id];
        for (const Key& key : table.keys)
        {
            if (key.kind == MatchKind::RANGE && key.value.type.width > most)
            {
                Refuse(fit,
                       "rules.range_key_bits",
                       table.source,
                       Concat("table ", table.name, " has the range key ", key.name, " of ") +
                           Concat(key.value.type.width, " bits, and ", fit.target.name) +
                           Concat(" takes ", most, "; match on a slice of it, or use ternary"));
            }
        }
    };
    ForEachReachable(program, program.ingress, check);
    ForEachReachable(program, program.egress, check);
}

void
CheckRangeEntries(const Program& program, const Entries& entries, Fit& fit)
{
    const Target& target = fit.target;
    for (const Table& table : program.tables)
    {
        const auto expands = [&](const Key& key) { return Expands(key, target); };
        if (std::none_of(table.keys.begin(), table.keys.end(), expands))
        {
            continue;
        }
        uint64_t rows = 0;
        for (const auto* list : {&table.constEntries, &entries.tables})
        {
            for (const TableEntry& entry : *list)
            {
                const bool isOwn = list == &table.constEntries || entry.table == table.name;
                rows += isOwn ? RowsOfEntry(table, entry) : 0;
            }
        }
        const uint64_t size = std::max<uint64_t>({table.size, table.constEntries.size(), 1});
        const uint64_t block = target.memory.tcamWords;
        const uint64_t room = DivideUp(BudgetRows(table, size, target), block) * block;
        if (rows > room)
        {
            Refuse(fit,
                   "stage.tcam_blocks",
                   table.source,
                   Concat("the ranges of table ", table.name, " take ", rows, " rows of TCAM, ") +
                       Concat("and its size of ", size, " gives it ", room, "; raise the size"));
        }
    }
}

void
RequireFit(Fit fit, const Program& program, const Entries& entries)
{
    CheckRangeEntries(program, entries, fit);
    RequireFit(fit);
}

} // namespace ns3::innet::pisa
