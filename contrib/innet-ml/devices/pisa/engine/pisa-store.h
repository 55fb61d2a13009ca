// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_STORE_H
#define INNET_PISA_STORE_H

#include "pisa-engine.h"
#include "pisa-match-table.h"

#include <bitset>
#include <map>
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
    MatchTable entries;                                 ///< with ActionData
    ActionData onMiss;                                  ///< the default
    ActionData nothing;                                 ///< runs no action
    std::unordered_map<uint32_t, ActionData> members;   ///< of its profile, with its actions
    std::vector<std::optional<Picoseconds>> lastHits{}; ///< by handle; grown as hit
};

/// A register's cells, for all pipes.
struct RegisterStore
{
    /// Gives back what MakeRegister() has taken.
    struct Release
    {
        size_t bytes; ///< how much

        /// Frees @p cells.
        void operator()(uint8_t* cells) const;
    };

    std::unique_ptr<uint8_t, Release> cells; ///< those that are never touched take no memory
    uint32_t size = 0;                       ///< the cells of one pipe
    uint32_t cellBytes = 0; ///< as BytesOf() says for each half, or 4 for one short scalar
    uint64_t pipeBytes = 0; ///< all cells of one pipe
};

/// The members of a parser value set.
struct ValueSet
{
    std::map<uint64_t, std::unordered_set<uint64_t>> byMask; ///< each with no other bit set

    /// @return whether a member matches @p key
    bool Contains(uint64_t key) const;
};

/// A two-rate three-colour marker (RFC 2698).
class MeterCell
{
  public:
    /// Sets the rates and fills the buckets.
    void Configure(const MeterRates& rates);
    /// @return the colour of @p units that arrive at @p now with the colour @p given
    uint64_t Mark(uint32_t units, Picoseconds now, uint64_t given = 0);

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
    bool m_configured = false; ///< else no colour changes
};

/// All that outlives a packet. Lowered code may point into it, so its outer vectors never grow.
struct Store
{
    /// Empty tables and zeroed registers for a valid @p program.
    Store(const Program& program, uint32_t pipeCount);

    /// The groups of one selector, each with its members in ascending order.
    using Groups = std::unordered_map<uint32_t, std::vector<uint32_t>>;

    uint32_t pipes;                                  ///< 1 to 4
    std::vector<TableStore> tables;                  ///< by table
    std::vector<Groups> groups;                      ///< by action profile
    std::vector<RegisterStore> registers;            ///< by register
    std::vector<std::vector<CounterValue>> counters; ///< by counter; grown as used
    std::vector<std::vector<MeterCell>> meters;      ///< by meter; in TNA by cell, then pipe
    std::vector<ValueSet> valueSets;                 ///< by value set
    std::vector<std::function<void(const ExternCall&)>> externs; ///< by extern
    std::vector<std::vector<Replica>> multicast;                 ///< by group id
    std::unordered_map<uint32_t, MirrorSession> mirrors;         ///< by session id
    std::bitset<DROP_PORT + 1> loopback;                         ///< by port

    /// @name TNA's alone
    /// @{
    std::vector<std::shared_ptr<const std::vector<MulticastBranch>>> branches; ///< by group id
    std::unordered_map<uint32_t, std::bitset<DROP_PORT + 1>> exclusions; ///< ports, by their id
    std::vector<uint64_t> registerParams;                                ///< by parameter
    std::optional<uint32_t> cpuPort;                                     ///< for copy_to_cpu
    /// @}
};

/// @return the cells of a register, counter or meter; a direct one's last is the default entry's
template <typename Array>
uint64_t
CellsOf(const Program& program, const Array& array)
{
    return array.table == NONE ? array.size : uint64_t{program.tables[array.table].size} + 1;
}

/// Throws InputError unless @p number is below the @p count things, a @p noun each, of @p owner.
void CheckBelow(uint64_t number, uint64_t count, const char* noun, const std::string& owner);

/// Sets @p count cells of @p reg from @p first on to their initial value, in each of @p pipes.
void ResetCells(const Register& reg,
                const RegisterStore& store,
                uint32_t pipes,
                uint32_t first,
                uint32_t count);

/// @return what @p entry tells @p table to do, after checking it
ActionData EncodeAction(const Program& program, const Table& table, const TableEntry& entry);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_STORE_H
