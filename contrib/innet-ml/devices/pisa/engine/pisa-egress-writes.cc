// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-egress-writes.h"

#include "ns3/pisa-reachable.h"

#include <set>

namespace ns3::innet::pisa
{
namespace
{

/// More words than these are put back sooner by one copy of the whole state.
constexpr size_t MOST_EGRESS_WRITES = 16;

/// @return whether a statement of @p kind changes no part of a packet's state but its targets
bool
WritesOnlyTargets(StatementKind kind)
{
    switch (kind)
    {
    case StatementKind::ASSIGN:
    case StatementKind::IF:
    case StatementKind::APPLY:
    case StatementKind::SWITCH:
    case StatementKind::CALL:
    case StatementKind::EXIT:
    case StatementKind::EXECUTE:
    case StatementKind::REGISTER_READ:
    case StatementKind::REGISTER_WRITE:
    case StatementKind::COUNT:
    case StatementKind::METER:
    case StatementKind::EXTERN:
        return true;
    default:
        return false;
    }
}

} // namespace

std::optional<std::vector<uint32_t>>
FindEgressWrites(const Program& program, const Layout& layout)
{
    std::set<Id> fields;
    bool isPlain = true;
    ForEachReachable(program, program.egress, [&](const Statement& statement) {
        if (statement.kind == StatementKind::DROP)
        {
            fields.insert({EGRESS_SPEC, MCAST_GRP});
            return;
        }
        isPlain = isPlain && WritesOnlyTargets(statement.kind);
        for (const Expr& target : statement.targets)
        {
            fields.insert(target.op == Op::SLICE ? target.args[0].id : target.id);
        }
    });
    for (const Meter& meter : program.meters)
    {
        if (meter.table != NONE)
        {
            fields.insert(meter.result);
        }
    }
    for (const Checksum& checksum : program.updatedChecksums)
    {
        fields.insert(checksum.field);
    }

    std::set<uint32_t> words;
    for (const Id id : fields)
    {
        const Field& field = program.fields[id];
        const uint64_t first = layout.fields[id].bit;
        const uint64_t end = first + uint64_t{field.type.width} * field.type.lanes;
        for (uint64_t word = first / 64; 64 * word < end; ++word)
        {
            words.insert(word);
        }
        if (field.isVarbit || words.size() > MOST_EGRESS_WRITES)
        {
            return std::nullopt;
        }
    }
    return isPlain ? std::optional(std::vector(words.begin(), words.end())) : std::nullopt;
}

} // namespace ns3::innet::pisa
