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
    int64_t ttl = 0; ///< picoseconds without a hit after which a controller is told; 0 for never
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

/// TNA: a level-1 node of the replication engine.
struct MulticastNode
{
    uint16_t rid = 0;                          ///< the egress_rid of its copies
    std::vector<uint32_t> ports{};             ///< a copy for each
    std::vector<std::vector<uint32_t>> lags{}; ///< and for one port of each, by level2_mcast_hash
};

/// TNA: one node of a multicast group, or several of which level1_mcast_hash chooses one.
struct MulticastBranch
{
    std::vector<MulticastNode> nodes;      ///< at least one
    std::optional<uint32_t> exclusionId{}; ///< a packet with this level1_exclusion_id skips it
};

/// TNA: ports that get no copy of a packet with this level2_exclusion_id from a node of its rid.
struct PortExclusion
{
    uint32_t id = 0;             ///< the level2_exclusion_id
    std::vector<uint32_t> ports; ///< the ports
};

/// The copies made of a packet whose mcast_grp is `id`.
struct MulticastGroup
{
    uint16_t id = 1;                         ///< not 0
    std::vector<Replica> replicas;           ///< in the order sent
    std::vector<MulticastBranch> branches{}; ///< TNA: after those
};

/// Where clones go.
struct MirrorSession
{
    uint32_t id = 0;                ///< what CLONE names
    std::optional<uint32_t> port{}; ///< a port,
    uint16_t multicastGroup = 0;    ///< a group, or both
    uint32_t maxBytes = 0;          ///< TNA, as is the rest: if not 0, copies are cut to this
    bool fromIngress = true;        ///< whether it takes what ingress mirrors
    bool fromEgress = true;         ///< whether it takes what egress mirrors
    uint32_t queue = 0;             ///< the qid of the copies
    uint16_t secondGroup = 0;       ///< as mcast_grp_b
    uint16_t rid = 0;               ///< as the intrinsic metadata of these names
    uint16_t level1Exclusion = 0;   ///< likewise
    uint16_t level2Exclusion = 0;   ///< likewise
    uint16_t level1Hash = 0;        ///< likewise
    uint16_t level2Hash = 0;        ///< likewise
};

/// A value for a register cell.
struct RegisterValue
{
    std::string reg;                ///< the register
    uint32_t index = 0;             ///< the cell; of a direct register, the entry's handle
    Value value;                    ///< its bits
    uint32_t lane = 0;              ///< the lane
    bool high = false;              ///< the high half of a pair
    std::string origin{};           ///< "file:line", for messages
    std::optional<uint32_t> pipe{}; ///< whose cell; else every pipe's
};

/// A value for a RegisterParam.
struct ParamValue
{
    std::string param;    ///< the parameter
    Value value;          ///< its bits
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
    std::string set;             ///< the value set
    Value value;                 ///< the keys laid end to end
    std::string origin{};        ///< "file:line", for messages
    std::optional<Value> mask{}; ///< the bits that are compared; else all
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

/// TNA: how a queue is served. Queues of one priority share their port's rate equally.
struct QueuePriority
{
    std::optional<uint32_t> port{}; ///< whose queue; else every port's
    uint32_t queue = 0;             ///< its qid
    uint32_t priority = 0;          ///< below QUEUE_PRIORITIES; the highest is served first
};

/// Gives a port of the topology another number in the program: a Tofino's device port.
struct PortMapping
{
    uint32_t link = 0;   ///< the number in the topology
    uint32_t device = 0; ///< the number in the program and in all other entries
};

/// All that is loaded into a switch besides its program.
struct Entries
{
    std::vector<TableEntry> tables;               ///< entries of all tables
    std::vector<TableEntry> defaults;             ///< with no keys: what a table does on a miss
    std::vector<ProfileMember> members;           ///< of action profiles
    std::vector<ProfileGroup> groups;             ///< of selectors
    std::vector<MulticastGroup> multicastGroups;  ///< for mcast_grp
    std::vector<MirrorSession> mirrorSessions;    ///< for CLONE
    std::vector<RegisterValue> registers;         ///< initial values
    std::vector<MeterRates> meters;               ///< rates
    std::vector<ValueSetMember> valueSets;        ///< for the parser
    std::vector<uint32_t> loopbackPorts;          ///< what is sent to one comes back in by it
    std::vector<QueueLimit> queues{};             ///< for the switch around the engine
    std::vector<PortMapping> portMap{};           ///< likewise; other ports keep their numbers
    std::vector<QueuePriority> queuePriorities{}; ///< likewise; other queues have priority 0
    std::vector<PortExclusion> exclusions{};      ///< TNA: for multicast
    std::vector<ParamValue> registerParams{};     ///< TNA: values
    std::optional<uint32_t> cpuPort{};            ///< TNA: where copy_to_cpu sends
};

/// The queues of a port, of which the highest that has a packet due is served.
constexpr uint32_t QUEUE_PRIORITIES = 8;

/// As on Tofino, bits 7 and 8 of a port's number are its pipe (modulo the pipes that there are).
constexpr uint32_t PORTS_PER_PIPE = 128;

/// @return Tofino's recirculation port of @p pipe; v1model lists it in Entries::loopbackPorts
constexpr uint32_t
RecirculationPort(uint32_t pipe)
{
    return pipe * PORTS_PER_PIPE + 68;
}

} // namespace ns3::innet::pisa

#endif // INNET_PISA_ENTRIES_H
