// SPDX-License-Identifier: GPL-2.0-only

#include "collective-values.h"

#include "ns3/innet-integer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace ns3::innet
{

namespace
{

constexpr uint32_t BLOCK = 256;          ///< Elements.
constexpr uint32_t MOST_MULTIPLE = 1023; ///< Of a float's unit, in one input.
constexpr int COARSEST_UNIT = -13;       ///< As a power of two.

bool
Reduces(CollectiveKind kind)
{
    return kind == CollectiveKind::ALL_REDUCE || kind == CollectiveKind::REDUCE_SCATTER ||
           kind == CollectiveKind::REDUCE;
}

/// @return Element @p index of a member's row, as a whole number.
uint32_t
DrawMultiple(uint64_t seed, DataType type, uint32_t addends, uint32_t position, uint32_t index)
{
    const uint64_t random = SplitMix(seed, uint64_t{position} * BLOCK + index);
    if (type == DataType::INT32)
    {
        return static_cast<uint32_t>(random);
    }
    // A type holds every whole number up to this. With more addends, each gives only some elements.
    const uint32_t exact = type == DataType::FLOAT32 ? 1 << 24 : 1 << 8;
    if ((position + index) % DivideUp(addends, exact) != 0)
    {
        return 0;
    }
    const uint32_t size =
        1 + static_cast<uint32_t>(random) % std::clamp<uint32_t>(exact / addends, 1, MOST_MULTIPLE);
    return random >> 63 != 0 ? size : 0 - size;
}

/// Writes @p count elements of a block, from @p first on. All are made, as vector operations.
template <typename T, typename Scale>
void
ScaleBlock(const uint32_t* row, uint64_t first, uint64_t count, uint8_t* out, Scale scale)
{
    std::array<T, BLOCK> block;
    for (uint32_t i = 0; i < BLOCK; ++i)
    {
        block[i] = scale(row[i]);
    }
    std::memcpy(out, block.data() + first, count * sizeof(T));
}

} // namespace

CollectiveValues::CollectiveValues(uint64_t seed)
    : m_seed(seed)
{
}

const CollectiveValues::Row&
CollectiveValues::GetRow(const CollectiveCall& call, uint32_t position)
{
    const DataType type = call.collective.type;
    const uint32_t members = call.group->GetSize();
    const uint32_t addends = Reduces(call.collective.kind) ? members : 1;
    Row& row = m_rows[{type, addends, position}];
    if (row.empty())
    {
        row.resize(std::size_t{2} * BLOCK);
        const uint32_t first = position == members ? 0 : position;
        for (uint32_t each = first; each < std::min(position + 1, members); ++each)
        {
            for (uint32_t i = 0; i < BLOCK; ++i)
            {
                row[BLOCK + i] = row[i] += DrawMultiple(m_seed, type, addends, each, i);
            }
        }
    }
    return row;
}

void
CollectiveValues::Fill(const CollectiveCall& call,
                       uint32_t position,
                       uint64_t offset,
                       uint64_t bytes,
                       uint8_t* out)
{
    const Row& row = GetRow(call, position);
    const DataType type = call.collective.type;
    const uint32_t size = GetElementBytes(type);
    const uint64_t seed = SplitMix(m_seed, call.operation);
    const uint64_t end = (offset + bytes) / size;
    for (uint64_t at = offset / size; at < end;)
    {
        const uint64_t first = at % BLOCK;
        const uint64_t count = std::min(BLOCK - first, end - at);
        const uint64_t hash = SplitMix(seed, at / BLOCK);
        const uint32_t* rotated = row.data() + hash % BLOCK;
        const auto factor = static_cast<uint32_t>(hash >> 32) | 1;
        const float unit = std::ldexp((factor & 2) != 0 ? 1.0F : -1.0F,
                                      COARSEST_UNIT - static_cast<int>(factor >> 30));
        const auto toFloat = [unit](uint32_t multiple) {
            return static_cast<float>(static_cast<int32_t>(multiple)) * unit;
        };
        switch (type)
        {
        case DataType::INT32:
            ScaleBlock<uint32_t>(rotated, first, count, out, [=](uint32_t x) {
                return x * factor;
            });
            break;
        case DataType::FLOAT32:
            ScaleBlock<float>(rotated, first, count, out, toFloat);
            break;
        case DataType::BFLOAT16:
            ScaleBlock<uint16_t>(rotated, first, count, out, [&](uint32_t multiple) {
                const float value = toFloat(multiple);
                uint32_t bits = 0;
                std::memcpy(&bits, &value, sizeof bits);
                return static_cast<uint16_t>(bits >> 16);
            });
            break;
        }
        at += count;
        out += count * size;
    }
}

Elements
CollectiveValues::Read(const CollectiveCall& call,
                       uint32_t position,
                       uint64_t offset,
                       uint64_t bytes)
{
    Elements data(bytes);
    Fill(call, position, offset, bytes, data.data());
    return data;
}

Elements
CollectiveValues::Expect(const CollectiveCall& call, uint64_t offset, uint64_t bytes)
{
    const Collective& collective = call.collective;
    const uint32_t members = call.group->GetSize();
    if (Reduces(collective.kind) || !collective.IsSharded())
    {
        return Read(call, Reduces(collective.kind) ? members : collective.root, offset, bytes);
    }
    Elements data(bytes);
    const uint64_t shard = collective.bytes / members;
    for (uint64_t at = offset; at < offset + bytes;)
    {
        const auto source = static_cast<uint32_t>(at / shard);
        const uint64_t length = std::min(shard - at % shard, offset + bytes - at);
        const uint32_t there =
            collective.kind == CollectiveKind::ALL_GATHER ? source : call.position;
        Fill(call, source, there * shard + at % shard, length, data.data() + (at - offset));
        at += length;
    }
    return data;
}

} // namespace ns3::innet
