// SPDX-License-Identifier: GPL-2.0-only

#ifndef RL_KEYED_TABLE_H
#define RL_KEYED_TABLE_H

#include <cstddef>
#include <cstdint>
#include <deque>
#include <unordered_map>

namespace ns3::innet
{

/// A map of bounded size. When it is full, a new key takes the place of the oldest.
template <typename Value>
class KeyedTable
{
  public:
    /// Hold up to @p capacity keys, and at least one.
    explicit KeyedTable(size_t capacity = 1)
        : m_capacity(capacity)
    {
    }

    /// @return the value under @p key, or null
    const Value* Find(int32_t key) const
    {
        const auto found = m_values.find(key);
        return found == m_values.end() ? nullptr : &found->second;
    }

    /// @return the value under @p key, new if there was none
    Value& Insert(int32_t key)
    {
        const auto [entry, added] = m_values.try_emplace(key);
        if (added)
        {
            if (!m_order.empty() && m_order.size() >= m_capacity)
            {
                m_values.erase(m_order.front());
                m_order.pop_front();
            }
            m_order.push_back(key);
        }
        return entry->second;
    }

    /// Forget every key.
    void Clear()
    {
        m_values.clear();
        m_order.clear();
    }

  private:
    size_t m_capacity;                           ///< In keys.
    std::unordered_map<int32_t, Value> m_values; ///< The entries.
    std::deque<int32_t> m_order;                 ///< Their keys, oldest first.
};

} // namespace ns3::innet

#endif // RL_KEYED_TABLE_H
