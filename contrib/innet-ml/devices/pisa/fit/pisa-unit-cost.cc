// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-fit-passes.h"
#include "pisa-ranges.h"

#include "ns3/innet-integer.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

// The layout of an exact-match entry; p4c, backends/tofino/bf-p4c/mau/resource_estimate.h.
constexpr uint64_t IMMEDIATE_BITS = 32; ///< of action data that sit in the entry itself
constexpr uint64_t OVERHEAD_BITS = 4;   ///< for its version
constexpr uint64_t ADDRESSED_BITS = 10; ///< of the key that its place in a block implies
constexpr uint64_t MOST_PER_WORD = 5;   ///< entries
constexpr uint64_t FEWEST_WAYS = 3;     ///< of a hash table
constexpr uint64_t PROFILE_POINTER_BITS = 16;

/// @return the SRAM blocks of a directly addressed array
uint64_t
ArrayBlocks(uint64_t cells, uint64_t bits, const MemoryShape& shape)
{
    if (bits > shape.sramBits)
    {
        return DivideUp(bits, shape.sramBits) * DivideUp(cells, shape.sramWords);
    }
    return DivideUp(cells << CeilLog2(bits), uint64_t{shape.sramWords} * shape.sramBits);
}

uint64_t
HashTableBlocks(uint64_t entries, uint64_t keyBits, uint64_t dataBits, const MemoryShape& shape)
{
    const uint64_t entryBits =
        keyBits - std::min(keyBits, ADDRESSED_BITS) + OVERHEAD_BITS + dataBits;
    const uint64_t words = DivideUp(entryBits, shape.sramBits);
    const uint64_t perWord = std::clamp<uint64_t>(shape.sramBits / entryBits, 1, MOST_PER_WORD);
    const uint64_t ways = keyBits <= ADDRESSED_BITS ? 1 : FEWEST_WAYS;
    return words * std::max(ways, DivideUp(entries, perWord * shape.sramWords));
}

} // namespace

Resources
TableCost(const Program& program, const Table& table, uint64_t entries, const Target& on)
{
    uint64_t keyBits = 0;
    uint64_t keyBytes = 0;
    uint64_t ranges = 0;
    bool ternary = false;
    for (const Key& key : table.keys)
    {
        // A range is matched four bits at a time, each with twice that many bits of TCAM.
        keyBits += uint64_t{key.value.type.width} * (key.kind == MatchKind::RANGE ? 2 : 1);
        keyBytes += DivideUp(key.value.type.width, 8);
        ranges += key.kind == MatchKind::RANGE && on.rules.rangeKeyBits != UNLIMITED ? 1 : 0;
        ternary = ternary || key.kind != MatchKind::EXACT;
    }
    uint64_t dataBits = 0;
    for (const Id action : table.actions)
    {
        uint64_t bits = 0;
        for (const Parameter& parameter : program.actions[action].parameters)
        {
            bits += parameter.type.width;
        }
        dataBits = std::max(dataBits, bits);
    }

    Resources cost{};
    cost[TABLES] = 1;
    cost[INSTRUCTIONS] = table.actions.size();
    cost[ACTION_DATA_BYTES] = DivideUp(dataBits, 8);
    if (table.keys.empty())
    {
        return cost;
    }
    const MemoryShape& shape = on.memory;
    const bool indirect = table.profile != NONE;
    const uint64_t inEntry = indirect ? PROFILE_POINTER_BITS : std::min(dataBits, IMMEDIATE_BITS);
    if (ternary)
    {
        cost[TERNARY_TABLES] = 1;
        cost[TERNARY_KEY_BYTES] = keyBytes;
        const uint64_t rows = BudgetRows(table, entries, on);
        // No two range keys share a block; p4c, backends/tofino/bf-p4c/mau/tofino/input_xbar.cpp.
        cost[TCAM_BLOCKS] =
            std::max(DivideUp(keyBits, shape.tcamBits), ranges) * DivideUp(rows, shape.tcamWords);
        cost[SRAM_BLOCKS] = ArrayBlocks(rows, inEntry + OVERHEAD_BITS, shape);
    }
    else
    {
        cost[EXACT_KEY_BYTES] = keyBytes;
        cost[SRAM_BLOCKS] = HashTableBlocks(entries, keyBits, inEntry, shape);
    }
    if (indirect)
    {
        const ActionProfile& profile = program.profiles[table.profile];
        cost[SRAM_BLOCKS] += ArrayBlocks(profile.size, dataBits, shape);
        if (!profile.inputs.empty())
        {
            AddResources(cost, ArrayCost(profile.size, 1, STATEFUL_ALUS, on));
        }
    }
    else if (dataBits > inEntry)
    {
        cost[SRAM_BLOCKS] += ArrayBlocks(entries, dataBits - inEntry, shape);
    }
    return cost;
}

Resources
ArrayCost(uint64_t cells, uint32_t bits, Resource alu, const Target& target)
{
    Resources cost{};
    cost[alu] = 1;
    // One block is a spare, which lets the ALU read and write in the same cycle.
    cost[SRAM_BLOCKS] = cost[MAP_RAMS] = ArrayBlocks(cells, bits, target.memory) + 1;
    return cost;
}

uint64_t
MatchedBytes(const Touches& touches)
{
    uint64_t bytes = 0;
    for (auto touch = touches.begin(); touch != touches.end(); ++touch)
    {
        const auto same = [&](const Touch& other) {
            return other.use == Touch::MATCH && other.Overlaps(*touch);
        };
        if (touch->use == Touch::MATCH && std::none_of(touches.begin(), touch, same))
        {
            bytes += touch->field == NONE ? 1 : DivideUp(touch->high - touch->low, 8);
        }
    }
    return bytes;
}

void
AddResources(Resources& total, const Resources& more)
{
    for (size_t resource = 0; resource < RESOURCE_COUNT; ++resource)
    {
        total[resource] += more[resource];
    }
}

Resource
FindShortage(const Resources& need, const Target& target)
{
    uint8_t resource = 0;
    while (resource < RESOURCE_COUNT &&
           (target.perStage[resource] == UNLIMITED || need[resource] <= target.perStage[resource]))
    {
        ++resource;
    }
    return static_cast<Resource>(resource);
}

} // namespace ns3::innet::pisa
