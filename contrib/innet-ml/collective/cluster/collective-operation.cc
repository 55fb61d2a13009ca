// SPDX-License-Identifier: GPL-2.0-only

#include "collective-operation.h"

#include <array>
#include <cmath>
#include <cstring>
#include <stdexcept>

namespace ns3::innet
{

namespace
{

template <typename T>
T
LoadAs(const void* bytes)
{
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

template <typename T>
void
StoreAs(T value, uint8_t* bytes)
{
    std::memcpy(bytes, &value, sizeof value);
}

float
WidenBfloat(uint16_t half)
{
    const uint32_t bits = uint32_t{half} << 16;
    return LoadAs<float>(&bits);
}

uint16_t
RoundToBfloat(float value)
{
    const auto bits = LoadAs<uint32_t>(&value);
    return static_cast<uint16_t>(std::isnan(value) ? 0x7fff
                                                   : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

/// Goes by blocks of a fixed length, which the compiler makes vector operations.
template <typename T, typename Add>
void
AddEach(const uint8_t* values, uint64_t bytes, uint8_t* sums, Add add)
{
    using Block = std::array<T, 16>;
    uint64_t at = 0;
    for (; at + sizeof(Block) <= bytes; at += sizeof(Block))
    {
        const auto some = LoadAs<Block>(values + at);
        auto block = LoadAs<Block>(sums + at);
        for (std::size_t i = 0; i < block.size(); ++i)
        {
            block[i] = add(block[i], some[i]);
        }
        StoreAs(block, sums + at);
    }
    for (; at + sizeof(T) <= bytes; at += sizeof(T))
    {
        StoreAs<T>(add(LoadAs<T>(sums + at), LoadAs<T>(values + at)), sums + at);
    }
}

} // namespace

bool
Collective::IsSharded() const
{
    return kind == CollectiveKind::ALL_GATHER || kind == CollectiveKind::REDUCE_SCATTER ||
           kind == CollectiveKind::ALL_TO_ALL;
}

Collective
Collective::Pad(uint32_t members) const
{
    const uint64_t unit = uint64_t{GetElementBytes(type)} * (IsSharded() ? members : 1);
    return {kind, (bytes + unit - 1) / unit * unit, type, root};
}

double
Collective::GetBusFactor(uint32_t members) const
{
    const double others = (members - 1.0) / members;
    if (kind == CollectiveKind::ALL_REDUCE)
    {
        return 2 * others;
    }
    return IsSharded() ? others : 1;
}

bool
Collective::operator==(const Collective& other) const
{
    return kind == other.kind && bytes == other.bytes && type == other.type && root == other.root;
}

std::string
ToString(CollectiveKind kind)
{
    constexpr std::array NAMES{"all_reduce",
                               "all_gather",
                               "reduce_scatter",
                               "alltoall",
                               "broadcast",
                               "reduce",
                               "sendrecv"};
    return NAMES.at(static_cast<std::size_t>(kind));
}

std::string
ToString(DataType type)
{
    constexpr std::array NAMES{"float32", "bfloat16", "int32"};
    return NAMES.at(static_cast<std::size_t>(type));
}

void
AddElements(DataType type, const uint8_t* values, uint64_t bytes, uint8_t* sums)
{
    switch (type)
    {
    case DataType::FLOAT32:
        AddEach<float>(values, bytes, sums, [](float a, float b) { return a + b; });
        break;
    case DataType::BFLOAT16:
        AddEach<uint16_t>(values, bytes, sums, [](uint16_t a, uint16_t b) {
            return RoundToBfloat(WidenBfloat(a) + WidenBfloat(b));
        });
        break;
    case DataType::INT32:
        AddEach<uint32_t>(values, bytes, sums, [](uint32_t a, uint32_t b) { return a + b; });
        break;
    }
}

void
AddElements(DataType type, const Elements& values, Elements& sums)
{
    if (sums.empty())
    {
        sums = values;
        return;
    }
    if (values.size() != sums.size())
    {
        throw std::logic_error("pieces of different lengths cannot be added");
    }
    AddElements(type, values.data(), values.size(), sums.data());
}

double
LoadElement(DataType type, const uint8_t* bytes)
{
    if (type == DataType::INT32)
    {
        return LoadAs<int32_t>(bytes);
    }
    return type == DataType::FLOAT32 ? LoadAs<float>(bytes) : WidenBfloat(LoadAs<uint16_t>(bytes));
}

void
StoreElement(DataType type, double value, uint8_t* bytes)
{
    switch (type)
    {
    case DataType::FLOAT32:
        StoreAs(static_cast<float>(value), bytes);
        break;
    case DataType::BFLOAT16:
        StoreAs(RoundToBfloat(static_cast<float>(value)), bytes);
        break;
    case DataType::INT32:
        StoreAs(static_cast<int32_t>(std::llround(value)), bytes);
        break;
    }
}

} // namespace ns3::innet
