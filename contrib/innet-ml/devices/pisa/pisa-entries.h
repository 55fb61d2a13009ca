// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_ENTRIES_H
#define INNET_PISA_ENTRIES_H

/**
 * @file
 * What a control plane loads into one switch, as plain data beside the program. It refers to
 * tables, actions and registers by name.
 */

#include "pisa-value.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ns3::innet::pisa
{

/// What one key of an entry matches. Exact and Any suit every kind of key that can express them.
struct Match
{
    /// The forms of a match.
    enum Form : uint8_t
    {
        EXACT,   ///< `value`
        PREFIX,  ///< the top `prefixLength` bits of `value`
        MASKED,  ///< the bits of `value` that are set in `second`
        BETWEEN, ///< `value` to `second` inclusive
        ANY      ///< everything
    };

    /// A bare number is an exact match.
    Match(uint64_t exact = 0); // NOLINT(google-explicit-constructor)
    /// So is a bare Value.
    Match(Value exact); // NOLINT(google-explicit-constructor)

    /// @return a match for an lpm or ternary key
    static Match Prefix(Value value, uint32_t length);
    /// @return a match for a ternary key
    static Match Masked(Value value, Value mask);
    /// @return a match for a range key
    static Match Between(Value low, Value high);
    /// @return a match for any key but an exact one
    static Match Any();

    /// @return the bits that are compared in a key of @p width bits; not for BETWEEN
    Value Mask(uint32_t width) const;

    Form form = EXACT;         ///< gives the other members their meaning
    Value value;               ///< the value, or the lower bound
    Value second;              ///< the mask, or the upper bound
    uint32_t prefixLength = 0; ///< bits
};

/// One entry: `{"routes", {Match::Prefix(0x0a000000, 8)}, "forward", {3}}`.
struct TableEntry
{
    std::string table;         ///< the table
    std::vector<Match> keys;   ///< in the table's order
    std::string action{};      ///< empty in a table with an action profile
    std::vector<Value> args{}; ///< in the action's order
    int64_t priority = 0;      ///< where masks or ranges overlap: the highest, then the oldest
    std::optional<uint32_t> member{}; ///< with an action profile: the member to run,
    std::optional<uint32_t> group{};  ///< or the group to choose one from
    std::string origin{};             ///< "file:line", for messages
};

/// An action with its arguments in an action profile.
struct ProfileMember
{
    std::string profile;       ///< the action profile
    uint32_t id = 0;           ///< unique in it
    std::string action;        ///< the action
    std::vector<Value> args{}; ///< its arguments
    std::string origin{};      ///< "file:line", for messages
};

/// Members among which a selector chooses.
struct ProfileGroup
{
    std::string profile;           ///< the selector
    uint32_t id = 0;               ///< unique in it
    std::vector<uint32_t> members; ///< the hash counts them in ascending order
    std::string origin{};          ///< "file:line", for messages
};

/// One copy of a multicast packet.
struct Replica
{
    uint32_t port = 0; ///< where it goes
    uint16_t rid = 0;  ///< its egress_rid
};

/// The copies made of a packet whose mcast_grp is `id`.
struct MulticastGroup
{
    uint16_t id = 1;               ///< not 0
    std::vector<Replica> replicas; ///< in the order sent
};

/// Where clones go.
struct MirrorSession
{
    uint32_t id = 0;                ///< what CLONE names
    std::optional<uint32_t> port{}; ///< a port,
    uint16_t multicastGroup = 0;    ///< a group, or both
};

/// A register cell that does not start at zero, in every pipe.
struct RegisterValue
{
    std::string reg;      ///< the register
    uint32_t index = 0;   ///< the cell
    Value value;          ///< its bits
    uint32_t lane = 0;    ///< the lane
    bool high = false;    ///< the high half of a pair
    std::string origin{}; ///< "file:line", for messages
};

/// The rates of a meter, in its unit: bytes or packets.
struct MeterRates
{
    std::string meter;             ///< the meter
    std::optional<uint32_t> index; ///< the cell (of a direct meter, the entry's handle), or all
    double committedRate = 0;      ///< units a second
    uint64_t committedBurst = 0;   ///< units
    double peakRate = 0;           ///< units a second
    uint64_t peakBurst = 0;        ///< units
    std::string origin{};          ///< "file:line", for messages
};

/// A member of a parser value set.
struct ValueSetMember
{
    std::string set;      ///< the value set
    Value value;          ///< the keys laid end to end
    std::string origin{}; ///< "file:line", for messages
};

/// Limits on the queues before egress, as BMv2 has them. A later one overrules an earlier one.
struct QueueLimit
{
    std::optional<uint32_t> port{};     ///< whose queues; else every port's
    std::optional<uint32_t> priority{}; ///< which of them; else each
    std::optional<uint32_t> rate{};     ///< packets a second; 0 for no limit
    std::optional<uint32_t> depth{};    ///< the most packets that wait
    std::string origin{};               ///< "file:line", for messages
};

/// All that is loaded into a switch besides its program.
struct Entries
{
    std::vector<TableEntry> tables;              ///< entries of all tables
    std::vector<TableEntry> defaults;            ///< with no keys: what a table does on a miss
    std::vector<ProfileMember> members;          ///< of action profiles
    std::vector<ProfileGroup> groups;            ///< of selectors
    std::vector<MulticastGroup> multicastGroups; ///< for mcast_grp
    std::vector<MirrorSession> mirrorSessions;   ///< for CLONE
    std::vector<RegisterValue> registers;        ///< initial values
    std::vector<MeterRates> meters;              ///< rates
    std::vector<ValueSetMember> valueSets;       ///< for the parser
    std::vector<uint32_t> loopbackPorts;         ///< what is sent to one comes back in by it
    std::vector<QueueLimit> queues{};            ///< for the switch around the engine
};

/// The queues of a port, of which the highest that has a packet due is served.
constexpr uint32_t QUEUE_PRIORITIES = 8;

/// As on Tofino, bits 7 and 8 of a port's number are its pipe (modulo the pipes that there are).
constexpr uint32_t PORTS_PER_PIPE = 128;

/// @return Tofino's recirculation port of @p pipe; list it in Entries::loopbackPorts to use it
constexpr uint32_t
RecirculationPort(uint32_t pipe)
{
    return pipe * PORTS_PER_PIPE + 68;
}

} // namespace ns3::innet::pisa

#endif // INNET_PISA_ENTRIES_H
