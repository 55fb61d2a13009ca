// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_STORE_H
#define INNET_PISA_STORE_H

#include "pisa-engine.h"
#include "pisa-match-table.h"

#include <bitset>
#include <cstdlib>
#include <unordered_map>
#include <unordered_set>

namespace ns3::innet::pisa
{

/// What a table does, as words: a position among its actions or a Choice, then the arguments.
using ActionData = std::vector<uint64_t>;

/// The first word of ActionData that refers to an action profile; the second is the id.
enum Choice : uint64_t
{
    CHOOSE_MEMBER = uint64_t{1} << 32,
    CHOOSE_GROUP
};

/// A table's contents.
struct TableStore
{
    MatchTable entries;                               ///< with ActionData
    ActionData onMiss;                                ///< the default
    ActionData nothing;                               ///< runs no action
    std::unordered_map<uint32_t, ActionData> members; ///< of its profile, with its actions
};

/// A register's cells, for all pipes.
struct RegisterStore
{
    /// From calloc, so that cells that are never touched take no memory.
    std::unique_ptr<uint8_t, void (*)(void*)> cells{nullptr, std::free};
    uint32_t cellBytes = 0; ///< both halves of a pair, each as BytesOf() says
    uint64_t pipeBytes = 0; ///< all cells of one pipe
};

/// A two-rate three-colour marker (RFC 2698), colour-blind.
class MeterCell
{
  public:
    /// Sets the rates and fills the buckets.
    void Configure(const MeterRates& rates);
    /// @return the colour of @p units that arrive at @p now
    uint64_t Mark(uint32_t units, Picoseconds now);

  private:
    /// A token bucket.
    struct Bucket
    {
        double rate = 0;   ///< units a picosecond
        double burst = 0;  ///< the most tokens
        double tokens = 0; ///< at m_updated
    };

    Bucket m_committed;        ///< below it, green
    Bucket m_peak;             ///< beyond it, red
    Picoseconds m_updated = 0; ///< when tokens were last added
    bool m_configured = false; ///< else all is green
};

/// All that outlives a packet. Lowered code points into it, so its outer vectors never grow.
struct Store
{
    /// Empty tables and zeroed registers for a valid @p program.
    Store(const Program& program, uint32_t pipeCount);

    /// The groups of one selector, each with its members in ascending order.
    using Groups = std::unordered_map<uint32_t, std::vector<uint32_t>>;

    uint32_t pipes;                                              ///< 1 to 4
    std::vector<TableStore> tables;                              ///< by table
    std::vector<Groups> groups;                                  ///< by action profile
    std::vector<RegisterStore> registers;                        ///< by register
    std::vector<std::vector<CounterValue>> counters;             ///< by counter; grown as used
    std::vector<std::vector<MeterCell>> meters;                  ///< by meter; grown as set
    std::vector<std::unordered_set<uint64_t>> valueSets;         ///< by value set
    std::vector<std::function<void(const ExternCall&)>> externs; ///< by extern
    std::vector<std::vector<Replica>> multicast;                 ///< by group id
    std::unordered_map<uint32_t, MirrorSession> mirrors;         ///< by session id
    std::bitset<DROP_PORT + 1> loopback;                         ///< by port
};

/// @return what @p entry tells @p table to do, after checking it
ActionData EncodeAction(const Program& program, const Table& table, const TableEntry& entry);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_STORE_H
