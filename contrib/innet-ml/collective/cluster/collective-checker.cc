// SPDX-License-Identifier: GPL-2.0-only

#include "collective-checker.h"

#include "ns3/innet-error.h"
#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{

namespace
{

/// Some bytes of the full buffer.
struct ByteRange
{
    uint64_t begin;
    uint64_t end;

    bool Holds(uint64_t offset, uint64_t bytes, DataType type) const
    {
        return offset >= begin && offset <= end && bytes <= end - offset &&
               (offset | bytes) % GetElementBytes(type) == 0;
    }

    uint64_t Hash() const
    {
        return SplitMix(0, end) - SplitMix(0, begin);
    }
};

ByteRange
GetShard(const CollectiveCall& call, uint32_t position)
{
    const uint64_t shard = call.collective.bytes / call.group->GetSize();
    return {position * shard, (position + uint64_t{1}) * shard};
}

bool
HasOneSource(CollectiveKind kind)
{
    return kind == CollectiveKind::BROADCAST || kind == CollectiveKind::SEND;
}

ByteRange
GetInputRange(const CollectiveCall& call, uint32_t position)
{
    const Collective& collective = call.collective;
    if (collective.kind == CollectiveKind::ALL_GATHER)
    {
        return GetShard(call, position);
    }
    return {0, HasOneSource(collective.kind) && position != collective.root ? 0 : collective.bytes};
}

ByteRange
GetResultRange(const CollectiveCall& call)
{
    const Collective& collective = call.collective;
    if (collective.kind == CollectiveKind::REDUCE_SCATTER)
    {
        return GetShard(call, call.position);
    }
    const bool isLeftOut =
        collective.kind == CollectiveKind::REDUCE && call.position != collective.root;
    return {0, isLeftOut ? 0 : collective.bytes};
}

std::string
NameCall(const CollectiveCall& call, uint32_t position)
{
    return Concat("rank ", call.group->ranks[position], ", in ", ToString(call.collective.kind)) +
           Concat(' ', call.operation & UINT32_MAX, " of group ", call.group->id, ", ");
}

} // namespace

CollectiveChecker::CollectiveChecker(uint64_t seed)
    : m_values(seed)
{
}

Elements
CollectiveChecker::Read(const CollectiveCall& call,
                        uint32_t position,
                        uint64_t offset,
                        uint64_t bytes)
{
    if (bytes > 0 && !GetInputRange(call, position).Holds(offset, bytes, call.collective.type))
    {
        throw CheckError(NameCall(call, position) + Concat("read ", bytes, " bytes at ", offset) +
                         ", which are not whole elements of its input");
    }
    return m_values.Read(call, position, offset, bytes);
}

uint64_t
CollectiveChecker::Check(const CollectiveCall& call,
                         const SumTolerance& tolerance,
                         uint64_t offset,
                         const Elements& data)
{
    const DataType type = call.collective.type;
    const uint32_t size = GetElementBytes(type);
    if (!data.empty() && !GetResultRange(call).Holds(offset, data.size(), type))
    {
        throw CheckError(NameCall(call, call.position) +
                         Concat("wrote ", data.size(), " bytes at ", offset) +
                         ", which are not whole elements of its result");
    }
    found.checked += data.size() / size;
    const Elements right = m_values.Expect(call, offset, data.size());
    const double bound = type == DataType::INT32
                             ? 0
                             : tolerance.absolute + tolerance.ofLargest * CollectiveValues::LARGEST;
    const double rounding = bound == 0 ? 0 : std::ldexp(1.0, type == DataType::FLOAT32 ? -23 : -7);
    for (std::size_t at = data == right ? data.size() : 0; at < data.size(); at += size)
    {
        const double got = LoadElement(type, &data[at]);
        const double wanted = LoadElement(type, &right[at]);
        if (!(std::abs(got - wanted) <= bound + (std::abs(wanted) + bound) * rounding))
        {
            CountFault(call,
                       1,
                       found.wrong > 0 ? ""
                                       : Concat("has ", got, " for ", wanted, " in element ") +
                                             Concat((offset + at) / size));
        }
    }
    return ByteRange{offset, offset + data.size()}.Hash();
}

void
CollectiveChecker::CheckWhole(const CollectiveCall& call, uint64_t bytes, uint64_t hashes)
{
    const ByteRange range = GetResultRange(call);
    const uint64_t due = range.end - range.begin;
    const bool isSource =
        HasOneSource(call.collective.kind) && call.position == call.collective.root;
    if ((bytes != due || hashes != range.Hash()) && !(isSource && bytes == 0))
    {
        const uint64_t off = std::max(bytes, due) - std::min(bytes, due);
        CountFault(call,
                   std::max<uint64_t>(off / GetElementBytes(call.collective.type), 1),
                   bytes == due ? "wrote some of its result twice, and left some out"
                                : Concat("wrote ", bytes, " bytes of a result of ", due));
    }
}

void
CollectiveChecker::CountFault(const CollectiveCall& call,
                              uint64_t elements,
                              const std::string& what)
{
    if (found.wrong == 0)
    {
        found.firstFault = NameCall(call, call.position) + what;
    }
    found.wrong += elements;
}

} // namespace ns3::innet
