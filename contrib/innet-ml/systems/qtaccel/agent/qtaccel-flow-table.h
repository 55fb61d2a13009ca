// SPDX-License-Identifier: GPL-2.0-only

#ifndef QTACCEL_FLOW_TABLE_H
#define QTACCEL_FLOW_TABLE_H

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace ns3::innet
{

/**
 * A value for each key, as one block RAM can hold them: a key has one place, found by folding it
 * with XOR, and takes that place from any other key. Keys below the number of places never meet.
 */
template <typename Value>
class QtaccelFlowTable
{
  public:
    /// Has 2^@p indexBits places, and at least two.
    explicit QtaccelFlowTable(unsigned indexBits)
        : m_indexBits(indexBits),
          m_places(std::size_t{1} << indexBits)
    {
    }

    /// @return The value under @p key, or null.
    const Value* Find(int32_t key) const
    {
        const auto& place = m_places[Fold(key)];
        return place && place->first == key ? &place->second : nullptr;
    }

    /// Puts @p value under @p key.
    void Put(int32_t key, Value value)
    {
        m_places[Fold(key)] = {key, value};
    }

  private:
    std::size_t Fold(int32_t key) const
    {
        uint64_t index = 0;
        for (uint64_t rest = static_cast<uint32_t>(key); rest != 0; rest >>= m_indexBits)
        {
            index ^= rest;
        }
        return index & (m_places.size() - 1);
    }

    unsigned m_indexBits;                                           ///< Of a place's number.
    std::vector<std::optional<std::pair<int32_t, Value>>> m_places; ///< Each with its key.
};

} // namespace ns3::innet

#endif // QTACCEL_FLOW_TABLE_H
