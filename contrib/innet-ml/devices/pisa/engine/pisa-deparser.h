// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_DEPARSER_H
#define INNET_PISA_DEPARSER_H

#include "pisa-layout.h"

namespace ns3::innet::pisa
{

/// Writes the valid ones of some headers end to end. Internal to the engine.
class Deparser
{
  public:
    /// For @p headers, which lie as @p layout says.
    Deparser(const Layout& layout, const std::vector<Id>& headers);

    /// Looks at which headers are valid in @p memory. @return their length
    uint32_t Measure(const uint8_t* memory) const
    {
        uint64_t valid = 0;
        for (const Offset at : m_validities)
        {
            valid = 2 * valid + Get(memory + at);
        }
        return valid == m_valid && m_isSteady ? m_length : Plan(memory, valid);
    }

    /// Writes the headers that Measure() last found to @p out, which has @p room bytes.
    void Write(const uint8_t* memory, uint8_t* out, uint32_t room) const
    {
        if (room < m_reach)
        {
            return WriteExactly(memory, out);
        }
        for (const Block& block : m_blocks)
        {
            Put(out + block.to, Get<Quad>(memory + block.from));
        }
        for (const Block& block : m_pairs)
        {
            std::memcpy(out + block.to, memory + block.from, 2 * sizeof(Quad));
        }
    }

    /// Adds what those two read to the Footprint.
    void NoteFootprint() const;

  private:
    /// A Quad to copy. What goes beyond its header is overwritten by the next, or by the payload.
    struct Block
    {
        Offset from; ///< in the memory
        uint32_t to; ///< in the packet
    };

    /// Works out the blocks for the headers that @p memory has, which are @p valid. @return their
    /// length
    uint32_t Plan(const uint8_t* memory, uint64_t valid) const;
    /// Write(), where the blocks would reach too far.
    void WriteExactly(const uint8_t* memory, uint8_t* out) const;
    /// Calls @p visit with the place and the length of each run of bytes that is to be written.
    template <typename Visitor>
    void ForEachRun(const uint8_t* memory, Visitor visit) const;

    std::vector<Offset> m_validities;    ///< of the headers
    mutable std::vector<Block> m_blocks; ///< for the last packet, which the next is mostly like
    mutable std::vector<Block> m_pairs;  ///< likewise, of two Quads, within its longer headers
    mutable uint64_t m_valid = 0;        ///< a bit for each header that it had
    mutable uint32_t m_length = 0;       ///< of those
    mutable uint32_t m_reach = 0;        ///< the end of the furthest block
    mutable bool m_isSteady = true;      ///< whether the same bits mean the same blocks
    std::vector<Layout::HeaderPlace> m_headers; ///< in order
};

} // namespace ns3::innet::pisa

#endif // INNET_PISA_DEPARSER_H
