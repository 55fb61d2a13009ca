// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_MATCH_TABLE_H
#define INNET_PISA_MATCH_TABLE_H

#include "ns3/pisa-program.h"

namespace ns3::innet::pisa
{

/**
 * The entries of one table, for every kind of match. Internal to the engine.
 *
 * This is tuple space search (Srinivasan, Suri and Varghese, 1999): entries with the same mask
 * share a hash table, and masks are tried in order of their best priority. An exact table has one
 * mask, and a prefix's length is its priority. Ranges are masked out, and compared along a hash
 * chain.
 *
 * An entry is a row of words: link, priority, age, key, range bounds, then the owner's data.
 */
class MatchTable
{
  public:
    /// Where one key lies among the words of a packed key.
    struct Part
    {
        uint32_t word = 0;    ///< its lowest word
        uint32_t shift = 0;   ///< its lowest bit there; 0 if it is wider than a word
        uint32_t width = 0;   ///< its bits
        bool isRange = false; ///< whether it is matched by range
    };

    /// Stirs a word into the top bits of their product (Fibonacci hashing).
    static constexpr uint64_t MIXER = 0x9e3779b97f4a7c15;

    /// All that it takes to find an entry of one word that is the first of its hash chain.
    struct Probe
    {
        const Id* heads = nullptr;     ///< of the chains
        const uint8_t* keys = nullptr; ///< that of the first row; a row's data follows its key
        uint32_t shift = 0;            ///< takes a hash to an index of `heads`
        uint32_t rowBytes = 0;         ///< the same for good

        /// @return the data of the entry @p handle, or null if the try fails
        const uint64_t* Try(uint64_t key, Id& handle) const
        {
            handle = heads[key * MIXER >> shift];
            if (handle == NONE)
            {
                return nullptr;
            }
            const auto* row = reinterpret_cast<const uint64_t*>(keys + size_t{handle} * rowBytes);
            return *row == key ? row + 1 : nullptr;
        }
    };

    /// An empty table with the keys of @p table, and @p dataWords words of data an entry.
    MatchTable(const Table& table, uint32_t dataWords);

    /// @return the handle of the entry with the matches and priority of @p entry, or NONE
    Id Find(const TableEntry& entry) const;
    /// Adds a row for @p entry, which must be valid and new. @return its handle
    Id Insert(const TableEntry& entry);
    /// Removes the entry that Find() gives. @return whether there was one
    bool Erase(const TableEntry& entry);

    /// @return the handle of the best entry for a packed key, or NONE
    Id Lookup(const uint64_t* key) const;

    /// Lookup() for a table with IsSimple().
    Id LookupWord(uint64_t key) const
    {
        for (const Tuple& tuple : m_tuples)
        {
            const uint64_t masked = key & tuple.firstMask;
            for (Id id = tuple.heads[Mix(0, masked) >> tuple.shift]; id != NONE; id = Row(id)[LINK])
            {
                if (Row(id)[KEY] == masked)
                {
                    return id;
                }
            }
        }
        return NONE;
    }

    /// @return the first try of LookupWord(), for an exact table; it is kept up to date
    const Probe& GetProbe() const
    {
        return m_probe;
    }

    /// Adds what lookups read to the Footprint.
    void NoteFootprint() const;

    /// @return whether the key is one word, and the first mask that matches wins
    bool IsSimple() const
    {
        return m_keyWords == 1 && !m_prioritised;
    }

    /// @return the data of an entry, valid until the next Insert()
    const uint64_t* GetData(Id handle) const
    {
        return Row(handle) + m_dataStart;
    }

    /// Sets the data of an entry.
    void SetData(Id handle, const std::vector<uint64_t>& data);

    /// @return how keys are packed, a part for each
    const std::vector<Part>& GetParts() const
    {
        return m_parts;
    }

    /// @return the words of a packed key
    uint32_t GetKeyWords() const
    {
        return m_keyWords;
    }

    /// @return the number of entries
    uint32_t GetCount() const
    {
        return m_count;
    }

    /// @return one more than the highest handle ever given
    uint32_t GetHandles() const
    {
        return m_count + m_free.size();
    }

  private:
    /// The words of a row.
    enum Column : uint8_t
    {
        LINK,
        RANK,
        AGE,
        KEY
    };

    /// The entries that have one mask.
    struct Tuple
    {
        uint64_t firstMask = 0;     ///< mask[0], at hand
        uint32_t shift = 0;         ///< takes a hash to an index of `heads`
        uint32_t count = 0;         ///< entries
        std::vector<Id> heads;      ///< hash chains, best entry first
        std::vector<uint64_t> mask; ///< packed
        int64_t bestRank = 0;       ///< no entry has a higher priority
    };

    /// An entry's matches, packed.
    struct Pattern
    {
        std::vector<uint64_t> mask;  ///< of its tuple
        std::vector<uint64_t> words; ///< its key and bounds, as in a row
        int64_t rank = 0;            ///< its priority
    };

    /// @return @p hash with @p word stirred into its top bits
    static uint64_t Mix(uint64_t hash, uint64_t word)
    {
        return ((hash << 32 | hash >> 32) ^ word) * MIXER;
    }

    /// @return the words of an entry
    const uint64_t* Row(Id handle) const
    {
        return m_rows.data() + size_t{handle} * m_stride;
    }

    /// @return the words of an entry
    uint64_t* Row(Id handle)
    {
        return m_rows.data() + size_t{handle} * m_stride;
    }

    /// @return the matches of @p entry, packed
    Pattern Pack(const TableEntry& entry) const;
    /// @return the position of the tuple with @p mask, or their number
    size_t FindTuple(const std::vector<uint64_t>& mask) const;
    /// @return the chain of @p tuple that @p key belongs to
    size_t ChainOf(const Tuple& tuple, const uint64_t* key) const;
    /// @return whether @p key matches an entry of @p tuple
    bool Matches(const Tuple& tuple, Id handle, const uint64_t* key) const;
    /// @return whether entry @p a wins over entry @p b
    bool Outranks(Id a, Id b) const;
    /// Puts an entry into its chain.
    void Link(Tuple& tuple, Id handle);
    /// Doubles the chains of @p tuple.
    void Grow(Tuple& tuple);
    /// Points m_probe at the present chains and rows.
    void AimProbe();

    Probe m_probe;                   ///< into the next two
    std::vector<Tuple> m_tuples;     ///< best first
    std::vector<uint64_t> m_rows;    ///< by handle, and a word to spare
    uint32_t m_stride = 0;           ///< words of a row
    uint32_t m_dataStart = 0;        ///< where its data starts
    uint32_t m_keyWords = 0;         ///< words of a packed key
    bool m_prioritised = false;      ///< whether entries bring their own priority
    bool m_hasRanges = false;        ///< whether rows hold bounds
    uint32_t m_count = 0;            ///< entries
    uint64_t m_inserted = 0;         ///< entries ever, which gives each its age
    std::vector<Part> m_parts;       ///< by key
    std::vector<uint64_t> m_keyMask; ///< the bits that a packed key can have
    std::vector<Id> m_free;          ///< rows to use again
};

} // namespace ns3::innet::pisa

#endif // INNET_PISA_MATCH_TABLE_H
