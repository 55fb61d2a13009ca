// SPDX-License-Identifier: GPL-2.0-only

// How a table is laid out in memory. The figures are p4c's, in backends/tofino/bf-p4c/mau:
// table_layout.cpp, table_format.h and resource_estimate.cpp.

#include "pisa-ranges.h"
#include "pisa-rewrite.h"
#include "pisa-sides.h"
#include "pisa-stage-room.h"

#include "ns3/innet-integer.h"

#include <algorithm>
#include <map>

namespace ns3::innet::pisa
{
namespace
{

constexpr uint64_t IMMEDIATE_BITS = 32;     ///< of arguments that can lie in the entry itself
constexpr uint64_t VERSION_BITS = 4;        ///< of each entry
constexpr uint64_t MOST_OVERHEAD_BITS = 64; ///< of a word, for all that is not key or version
constexpr uint64_t MOST_IN_BLOCK_WORD = 5;  ///< entries
constexpr uint64_t MOST_IN_WIDE_WORD = 9;   ///< entries, over several blocks side by side
constexpr uint64_t MOST_WIDTH = 8;          ///< blocks side by side
constexpr uint64_t HASH_WAYS_AT_ONCE = 4;   ///< more ways than these use the same indices again
constexpr uint64_t HASHED_BYTES = 8; ///< of the crossbar, that feed one part of a hash function
constexpr uint64_t MOST_IDENTITY_BITS = 18; ///< of a key that is its own hash
constexpr uint64_t MAPPED_ACTIONS = 8;      ///< with more, an entry holds a whole address
constexpr uint64_t INSTRUCTION_BITS = 6;    ///< of that address
constexpr uint64_t POINTER_BITS = 10;       ///< the least that address a memory
constexpr uint64_t COLOURS_IN_BLOCK = 4096; ///< of map RAM
constexpr uint64_t AGES_IN_BLOCK = 2048;    ///< likewise
constexpr uint32_t METER_CELL_BITS = 128;

/// One way to lay out some entries.
struct EntryLayout
{
    uint64_t blocks = UNLIMITED; ///< of SRAM, for the entries and their arguments
    uint64_t capacity = 0;       ///< the entries that it holds
    uint64_t ways = 0;           ///< blocks, or rows of them, that are searched at once
    uint64_t reads = 0;          ///< blocks that a packet reads
};

bool
Addresses(const Statement& statement)
{
    return statement.kind >= StatementKind::EXECUTE && statement.kind <= StatementKind::METER;
}

/// @return the bits of the arguments of @p action that its instructions use, each in whole bytes
uint64_t
DataBitsOf(const Action& action)
{
    std::vector<bool> used(action.parameters.size());
    ForEachStatement(action.body, [&](const Statement& statement) {
        for (size_t i = Addresses(statement) ? 1 : 0; i < statement.args.size(); ++i)
        {
            ForEachExpr(statement.args[i], [&](const Expr& expr) {
                if (expr.op == Op::PARAMETER)
                {
                    used[expr.id] = true;
                }
            });
        }
    });
    uint64_t bits = 0;
    uint64_t last = 0;
    for (size_t i = 0; i < used.size(); ++i)
    {
        bits += used[i] ? DivideUp(last, 8) * 8 : 0;
        last = used[i] ? action.parameters[i].type.width : last;
    }
    return bits + last;
}

uint64_t
DataBitsOf(const Program& program, const Table& table)
{
    uint64_t bits = 0;
    for (const Id action : table.actions)
    {
        bits = std::max(bits, DataBitsOf(program.actions[action]));
    }
    return bits;
}

/// @return the nibbles that @p bytes take in TCAM, where one in every eleven stands alone
uint32_t
TcamWidth(const std::vector<VectorByte>& bytes, uint64_t rangeNibbles, const MemoryShape& shape)
{
    const auto isHalf = [](const VectorByte& byte) {
        return byte.mask < 16 || byte.mask % 16 == 0;
    };
    const auto halves = static_cast<uint64_t>(std::count_if(bytes.begin(), bytes.end(), isHalf));
    const uint64_t nibbles = 2 * (bytes.size() + rangeNibbles) + 1; // one is the version
    uint32_t width = 1;
    while (nibbles - std::min<uint64_t>(halves, width - 1) > DivideUp(shape.tcamBits, 4) * width)
    {
        ++width;
    }
    return width;
}

void
ShapeKey(const Program& program, const Table& table, const Target& target, TableShape& shape)
{
    Touches compared;
    uint64_t rangeNibbles = 0;
    uint32_t ranges = 0;
    bool ternary = NumberOf(table.annotations, "ternary", 0) == 1;
    for (const Key& key : table.keys)
    {
        ternary = ternary || key.kind != MatchKind::EXACT;
        if (key.kind == MatchKind::RANGE && target.rules.rangeKeyBits != UNLIMITED)
        {
            // Each nibble of a range takes a byte, and no two ranges share a block.
            rangeNibbles += DivideUp(key.value.type.width, 4);
            ++ranges;
            continue;
        }
        AddTouches(program, key.value, Touch::MATCH, compared);
    }
    const std::vector<VectorByte> bytes = BytesOf(program, compared, Touch::MATCH);
    std::vector<uint64_t> sizes;
    for (const VectorByte& byte : bytes)
    {
        shape.keyBits += sizes.emplace_back(__builtin_popcount(byte.mask));
    }
    shape.keyBytes = bytes.size();
    shape.entries = std::max<uint64_t>({table.size, table.constEntries.size(), 1});
    if (ternary)
    {
        shape.tcamWidth = std::max(TcamWidth(bytes, rangeNibbles, target.memory), ranges);
        shape.entries = BudgetRows(table, shape.entries, target);
        return;
    }
    // An entry's place in its block implies some bits, which are taken from the emptiest bytes.
    std::sort(sizes.begin(), sizes.end());
    uint64_t implied = 0;
    for (const uint64_t size : sizes)
    {
        implied += size;
        shape.storedBytes += implied > CeilLog2(target.memory.sramWords) ? 1 : 0;
    }
    shape.entries = std::min(shape.entries, uint64_t{1} << std::min<uint64_t>(shape.keyBits, 32));
}

uint64_t
CellsOf(const Program& program, const Statement& statement)
{
    if (const Id reg = RegisterOf(program, statement); reg != NONE)
    {
        return program.registers[reg].size;
    }
    return statement.kind == StatementKind::COUNT ? program.counters[statement.id].size
                                                  : program.meters[statement.id].size;
}

void
ShapeActions(const Program& program, const Table& table, TableShape& shape)
{
    std::map<bool, uint64_t> pointers; // one for a counter, and one for any other memory
    uint64_t computed = 0;
    for (const Id action : table.actions)
    {
        const bool canBeDefault = !table.defaultIsConst || action == table.defaultAction;
        ForEachStatement(program.actions[action].body, [&](const Statement& statement) {
            if (Addresses(statement))
            {
                const Op index = Unwrap(statement.args[0]).op;
                uint64_t& bits = pointers[statement.kind == StatementKind::COUNT];
                const uint64_t address =
                    std::max<uint64_t>(POINTER_BITS, CeilLog2(CellsOf(program, statement)));
                bits =
                    std::max(bits, index == Op::PARAMETER || index == Op::CONSTANT ? address : 0);
                shape.defaultNeedsEntry = shape.defaultNeedsEntry || canBeDefault;
            }
            else if (UsesExtern(statement))
            {
                computed = IMMEDIATE_BITS; // a hash or a random number takes the same path
            }
        });
    }
    const uint64_t onHit = std::max<size_t>(table.actions.size() - table.defaultOnly.size(), 1);
    shape.overheadBits = onHit <= MAPPED_ACTIONS ? CeilLog2(onHit) : INSTRUCTION_BITS;
    for (const auto& [counts, bits] : pointers)
    {
        shape.overheadBits += bits + (onHit == 1 ? 0 : (counts ? 1 : 4)); // enabled, and how
    }
    if (table.profile != NONE)
    {
        const ActionProfile& profile = program.profiles[table.profile];
        shape.overheadBits += std::max<uint64_t>(POINTER_BITS, CeilLog2(profile.size)) + 1 +
                              (profile.inputs.empty() ? 0 : POINTER_BITS + 1);
        return;
    }
    const uint64_t bits = DataBitsOf(program, table);
    shape.dataBytes = DivideUp(bits, 8);
    shape.immediateBits = NumberOf(table.annotations, "immediate", 1) == 0
                              ? 0
                              : std::min(bits, IMMEDIATE_BITS - computed);
}

/// @return the ways of a hash table of @p depth rows of blocks; each has a power of two of them
uint64_t
CountWays(uint64_t depth)
{
    const uint64_t largest = std::max<uint64_t>((uint64_t{1} << CeilLog2(depth + 1)) / 8, 1);
    return depth < 8 ? std::min(depth, HASH_WAYS_AT_ONCE)
                     : depth / largest + __builtin_popcountll(depth % largest);
}

/// Chooses the depth of a hash table that has @p pack entries in each word of @p width blocks.
EntryLayout
LayOutWays(const TableShape& shape,
           uint64_t entries,
           uint64_t pack,
           uint64_t width,
           bool identity,
           const MemoryShape& memory)
{
    const uint64_t inRow = pack * memory.sramWords;
    uint64_t depth = DivideUp(entries, inRow);
    uint64_t ways = shape.ways;
    if (ways > 0)
    {
        uint64_t left = depth;
        depth = 0;
        for (uint64_t way = 0; way < ways; ++way)
        {
            const uint64_t rows = uint64_t{1} << CeilLog2(DivideUp(left, ways - way));
            left -= std::min(left, rows);
            depth += rows;
        }
    }
    else if (depth > 1 || (uint64_t{2} << std::min<uint64_t>(shape.keyBits, 32)) > memory.sramWords)
    {
        depth = std::max(depth, HASH_WAYS_AT_ONCE);
        ways = CountWays(depth);
        if (identity && shape.keyBits <= MOST_IDENTITY_BITS)
        {
            const uint64_t all = uint64_t{1} << CeilLog2(DivideUp(1U << shape.keyBits, inRow));
            ways = all <= depth ? 1 : ways;
            depth = std::min(all, depth);
        }
    }
    ways = std::max<uint64_t>(ways, 1);
    return {depth * width, depth * inRow, ways, ways * width};
}

/// Tries each number of entries in a word, with @p immediate bits of arguments in each entry.
void
ListHashLayouts(const TableShape& shape,
                uint64_t entries,
                uint64_t immediate,
                const MemoryShape& memory,
                std::vector<EntryLayout>& layouts)
{
    const uint64_t overhead = shape.overheadBits + immediate;
    const uint64_t implied = std::min<uint64_t>(shape.keyBits, CeilLog2(memory.sramWords));
    const uint64_t bits = overhead + VERSION_BITS + shape.keyBits - implied;
    const bool identity = !shape.ages && !shape.defaultNeedsEntry;
    for (uint64_t pack = 1; pack <= MOST_IN_WIDE_WORD; ++pack)
    {
        const uint64_t width = std::max({DivideUp(pack * bits, memory.sramBits),
                                         DivideUp(pack * shape.storedBytes * 8, memory.sramBits),
                                         DivideUp(pack * overhead, MOST_OVERHEAD_BITS),
                                         DivideUp(pack, MOST_IN_BLOCK_WORD)});
        if (pack == 1 ? shape.pack <= 1 : (width <= MOST_WIDTH && shape.pack % pack == 0))
        {
            layouts.push_back(LayOutWays(shape, entries, pack, width, identity, memory));
        }
    }
}

/// @return the layouts in which @p immediate bits of the arguments lie in the entry
std::vector<EntryLayout>
ListLayouts(const TableShape& shape,
            uint64_t entries,
            uint64_t immediate,
            const MemoryShape& memory)
{
    std::vector<EntryLayout> layouts;
    const uint64_t overhead = shape.overheadBits + immediate;
    if (shape.tcamWidth > 0)
    {
        const uint64_t rows = DivideUp(entries, memory.tcamWords) * memory.tcamWords;
        const uint64_t reads = overhead > 0 ? 1 : 0;
        layouts.push_back(
            {reads * ArrayBlocks(rows, std::max<uint64_t>(overhead, 8), memory), rows, 0, reads});
    }
    else
    {
        if (shape.indexable && entries == shape.entries && immediate == 0)
        {
            layouts.push_back({0, entries, 0, 0});
        }
        ListHashLayouts(shape, entries, immediate, memory, layouts);
    }
    const uint64_t apart = (shape.dataBytes - DivideUp(immediate, 8)) * 8;
    for (size_t i = 0; apart > 0 && i < layouts.size(); ++i)
    {
        layouts[i].blocks += ArrayBlocks(layouts[i].capacity, apart, memory);
        layouts[i].reads += DivideUp(apart, memory.sramBits);
    }
    return layouts;
}

EntryLayout
ChooseLayout(const TableShape& shape, uint64_t entries, const MemoryShape& memory)
{
    EntryLayout best;
    uint64_t least = ~uint64_t{0};
    for (uint64_t bytes = 0; bytes <= DivideUp(shape.immediateBits, 8); ++bytes)
    {
        for (const EntryLayout& layout :
             ListLayouts(shape, entries, std::min(bytes * 8, shape.immediateBits), memory))
        {
            uint64_t blocks = layout.blocks;
            for (const DirectArray& array : shape.directs)
            {
                blocks += ArrayBlocks(layout.capacity, array.bits, memory);
            }
            if (blocks < least)
            {
                least = blocks;
                best = layout;
            }
        }
    }
    return best;
}

} // namespace

uint64_t
ArrayBlocks(uint64_t cells, uint64_t bits, const MemoryShape& shape)
{
    const uint64_t rounded = uint64_t{1} << CeilLog2(bits);
    return bits > shape.sramBits
               ? DivideUp(rounded, shape.sramBits) * DivideUp(cells, shape.sramWords)
               : DivideUp(cells * rounded, uint64_t{shape.sramWords} * shape.sramBits);
}

uint32_t
CounterBits(const Counter& counter)
{
    if (counter.countsPackets && counter.countsBytes)
    {
        return counter.width <= 36 ? 64 : 128;
    }
    return counter.width <= 32 ? 32 : 64;
}

uint64_t
ActionDataBytes(const Program& program, const Table& table)
{
    return DivideUp(DataBitsOf(program, table), 8);
}

TableShape
ShapeTable(const Program& program, Id id, const Target& target)
{
    const Table& table = program.tables[id];
    TableShape shape;
    ShapeKey(program, table, target, shape);
    ShapeActions(program, table, shape);
    shape.ways = std::min<uint64_t>(NumberOf(table.annotations, "ways", 0), MOST_WIDTH);
    shape.pack = NumberOf(table.annotations, "pack", 0);
    shape.pack = shape.pack > MOST_IN_WIDE_WORD ? 0 : shape.pack;
    shape.ages = table.idleTimeout;
    shape.indexable = shape.keyBits < 32 && table.size == uint64_t{1} << shape.keyBits &&
                      table.actions.size() == 1 && shape.overheadBits == 0 && !shape.ages &&
                      NumberOf(table.annotations, "use_hash_action", 1) != 0;
    for (const Counter& counter : program.counters)
    {
        if (counter.table == id)
        {
            shape.directs.push_back({CounterBits(counter), COUNTER_ALUS});
        }
    }
    for (const Meter& meter : program.meters)
    {
        if (meter.table == id)
        {
            shape.directs.push_back({METER_CELL_BITS, STATEFUL_ALUS, true});
        }
    }
    for (const Register& reg : program.registers)
    {
        if (reg.table == id)
        {
            shape.directs.push_back({CellBits(reg)});
        }
    }
    return shape;
}

Demand
DemandOfArray(const DirectArray& array, uint64_t cells, uint64_t shared, const Target& on)
{
    // One block is a spare, which lets the ALU read and write in the same cycle.
    const uint64_t blocks = ArrayBlocks(cells, array.bits, on.memory) + 1;
    const uint64_t colours = array.coloured ? DivideUp(cells, COLOURS_IN_BLOCK) : 0;
    const PowerLimits power = on.power.value_or(PowerLimits());
    return {{{array.alu, 1, shared},
             {SRAM_BLOCKS, blocks, shared},
             {MAP_RAMS, blocks + colours, shared}},
            power.sramRead + power.sramWrite + (blocks + 1) * power.mapRamRead};
}

Demand
DemandOfEntries(const TableShape& shape, uint64_t entries, const Target& target)
{
    const EntryLayout layout = ChooseLayout(shape, entries, target.memory);
    const PowerLimits power = target.power.value_or(PowerLimits());
    Demand demand{{{SRAM_BLOCKS, layout.blocks}}, layout.reads * power.sramRead};
    if (shape.tcamWidth > 0)
    {
        const uint64_t blocks = layout.capacity / target.memory.tcamWords * shape.tcamWidth;
        demand.Add({{{TCAM_BLOCKS, blocks, 0, shape.tcamWidth}}, blocks * power.tcamSearch});
    }
    else if (layout.ways == 0)
    {
        demand.Add({{{HASH_SLICES, DivideUp(shape.keyBits, 16)}}});
    }
    else
    {
        // A function has two parts of the crossbar to itself on average; a long key takes more.
        const uint64_t parts = std::max<uint64_t>(DivideUp(shape.keyBytes, HASHED_BYTES), 2);
        demand.Add({{{HASH_WAYS, DivideUp(std::min(layout.ways, HASH_WAYS_AT_ONCE) * parts, 2)}}});
    }
    if (shape.ages)
    {
        demand.Add({{{MAP_RAMS, DivideUp(layout.capacity, AGES_IN_BLOCK)}}});
    }
    for (const DirectArray& array : shape.directs)
    {
        demand.Add(DemandOfArray(array, layout.capacity, 0, target));
    }
    return demand;
}

} // namespace ns3::innet::pisa
