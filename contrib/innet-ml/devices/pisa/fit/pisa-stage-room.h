// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_STAGE_ROOM_H
#define INNET_PISA_STAGE_ROOM_H

/// @file
/// What tables and memories take of a stage, and whether a stage has that left.

#include "pisa-target.h"

#include "ns3/pisa-program.h"

#include <set>

namespace ns3::innet::pisa
{

/// An amount of one resource.
struct Claim
{
    Resource resource = TABLES; ///< of what
    uint64_t amount = 0;        ///< how much
    uint64_t shared = 0;        ///< unless 0, claims with this number in one stage are one claim
    uint32_t width = 1;         ///< of TCAM blocks, how many hold one key
};

/// All that something takes of a stage.
struct Demand
{
    std::vector<Claim> claims; ///< resources
    uint64_t microwatts = 0;   ///< power, when a packet uses it

    /// Adds @p more.
    void Add(const Demand& more);
};

/// What has been taken of one stage.
class StageRoom
{
  public:
    /// Starts with an empty stage of @p target.
    explicit StageRoom(const Target& target);

    /// @return the first resource that @p demand finds too little of, or RESOURCE_COUNT
    Resource FindShortage(const Demand& demand) const;

    /// @return what would be in use with @p demand
    Resources GetUseWith(const Demand& demand) const;

    /// Takes @p demand, whether or not there is room.
    void Take(const Demand& demand);

  private:
    /// @return a bit for each number of blocks that one column of TCAM could hold with @p demand
    uint64_t ColumnHeightsWith(const Demand& demand) const;

    const Target* m_target;                           ///< has the limits
    Resources m_used{};                               ///< so far
    std::set<std::pair<Resource, uint64_t>> m_shared; ///< claims that are paid for
    uint64_t m_heights = 1;                           ///< as ColumnHeightsWith() gives them
};

/// An array with a cell for each entry of a table.
struct DirectArray
{
    uint32_t bits = 0;            ///< of a cell
    Resource alu = STATEFUL_ALUS; ///< what works on it
    bool coloured = false;        ///< whether it is a meter, which keeps its colours apart
};

/// What the memory of a table with a key depends on, besides the number of its entries.
struct TableShape
{
    uint64_t entries = 0;             ///< that it needs; in TCAM, rows
    uint32_t tcamWidth = 0;           ///< blocks for one key; 0 for a table in SRAM
    uint64_t keyBits = 0;             ///< compared
    uint64_t keyBytes = 0;            ///< that hold them
    uint64_t storedBytes = 0;         ///< of those, the bytes that an entry in SRAM holds
    uint64_t overheadBits = 0;        ///< of an entry, that choose its action and address memories
    uint64_t dataBytes = 0;           ///< of an entry's arguments
    uint64_t immediateBits = 0;       ///< how many bits of them may lie in the entry itself
    uint64_t ways = 0;                ///< of its hash table, if the program says
    uint64_t pack = 0;                ///< entries of a word, if the program says
    bool indexable = false;           ///< whether the key can be the address of the arguments
    bool defaultNeedsEntry = false;   ///< whether a default action can use a memory of the entry
    bool ages = false;                ///< whether it notes the time of each hit
    std::vector<DirectArray> directs; ///< counters, meters and registers
};

/// @return the shape of table @p id, which has a key
TableShape ShapeTable(const Program& program, Id id, const Target& target);

/// @return what @p entries entries of a table take in one stage, at the fewest SRAM blocks
Demand DemandOfEntries(const TableShape& shape, uint64_t entries, const Target& target);

/// @return what an array of @p cells cells takes with its ALU. @param shared As in Claim.
Demand DemandOfArray(const DirectArray& array, uint64_t cells, uint64_t shared, const Target& on);

/// @return the SRAM blocks of @p cells directly addressed cells of @p bits bits
uint64_t ArrayBlocks(uint64_t cells, uint64_t bits, const MemoryShape& shape);

/// @return the bits of a cell of @p counter
uint32_t CounterBits(const Counter& counter);

/// @return the bytes of arguments that the actions of @p table take from memory
uint64_t ActionDataBytes(const Program& program, const Table& table);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_STAGE_ROOM_H
