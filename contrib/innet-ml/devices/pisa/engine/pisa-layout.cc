// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-layout.h"

#include "ns3/innet-error.h"

#include <algorithm>

namespace ns3::innet::pisa
{

uint64_t
ReadBits(const uint8_t* bytes, uint64_t position, uint32_t width)
{
    uint64_t value = 0;
    while (width > 0)
    {
        const uint32_t room = 8 - position % 8;
        const uint32_t take = std::min(room, width);
        value = value << take | (bytes[position / 8] >> (room - take) & LowMask(take));
        position += take;
        width -= take;
    }
    return value;
}

void
WriteBits(uint8_t* bytes, uint64_t position, uint32_t width, uint64_t value)
{
    while (width > 0)
    {
        const uint32_t room = 8 - position % 8;
        const uint32_t take = std::min(room, width);
        width -= take;
        const uint64_t mask = LowMask(take) << (room - take);
        uint8_t& byte = bytes[position / 8];
        byte = static_cast<uint8_t>((byte & ~mask) | (value >> width << (room - take) & mask));
        position += take;
    }
}

void
ReadWideBits(const uint8_t* bytes, uint64_t position, uint32_t width, uint8_t* words)
{
    for (; width > 0; words += 8)
    {
        const uint32_t take = std::min(width, 64U);
        width -= take;
        Put(words, ReadBits(bytes, position + width, take));
    }
}

void
WriteWideBits(uint8_t* bytes, uint64_t position, uint32_t width, const uint8_t* words)
{
    for (; width > 0; words += 8)
    {
        const uint32_t take = std::min(width, 64U);
        width -= take;
        WriteBits(bytes, position + width, take, Get(words));
    }
}

Layout::Layout(const Program& program)
    : fields(program.fields.size()),
      headers(program.headers.size())
{
    constexpr uint32_t MAX_STATE_BYTES = 16U << 20;
    Offset end = SlotOf(CONTROL_SLOT_END);
    const auto take = [&](uint32_t bits) {
        const Offset start = end;
        end += 8 * WordsOf(bits);
        if (end > MAX_STATE_BYTES)
        {
            throw InputError(program.name + ": its headers and metadata take more than 16 MiB");
        }
        return start;
    };
    for (Id id = 0; id < fields.size(); ++id)
    {
        const Field& field = program.fields[id];
        if (program.headers[field.header].isMetadata)
        {
            const uint32_t bits = field.type.width * field.type.lanes;
            fields[id].inSlot = field.type.lanes == 1 && bits <= 64 && !field.isVarbit;
            fields[id].length = field.isVarbit ? take(64) : 0;
            fields[id].bit = uint64_t{8} * (id < STANDARD_FIELD_COUNT ? SlotOf(id) : take(bits));
        }
    }
    metadataBytes = end;
    for (Id id = 0; id < headers.size(); ++id)
    {
        const Header& header = program.headers[id];
        if (header.isMetadata)
        {
            continue;
        }
        HeaderPlace& place = headers[id];
        place.valid = take(64);
        uint32_t bits = 0;
        for (const Id fieldId : header.fields)
        {
            const Field& field = program.fields[fieldId];
            fields[fieldId] = {false, bits, field.isVarbit ? take(64) : 0, place.valid};
            place.varbitStart = field.isVarbit ? bits / 8 : place.varbitStart;
            place.varbitMax = field.isVarbit ? field.type.width / 8 : place.varbitMax;
            bits += field.type.width * field.type.lanes;
        }
        place.image = take(bits);
        place.bytes = bits / 8 - place.varbitMax;
        place.recordBytes = end - place.valid;
        for (const Id fieldId : header.fields)
        {
            fields[fieldId].bit += uint64_t{8} * place.image;
        }
    }
    for (size_t i = 0; i < program.stacks.size(); ++i)
    {
        nextIndex.push_back(take(64));
    }
    stateBytes = end;
}

} // namespace ns3::innet::pisa
