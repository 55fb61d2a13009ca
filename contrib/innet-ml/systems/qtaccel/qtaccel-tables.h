// SPDX-License-Identifier: GPL-2.0-only

#ifndef QTACCEL_TABLES_H
#define QTACCEL_TABLES_H

#include "qtaccel-arithmetic.h"

#include <vector>

namespace ns3::innet
{

/// A Q table and its Qmax table, with no notion of time.
class QtaccelTables
{
  public:
    /// Tables of zeros.
    QtaccelTables(uint32_t states, uint32_t actions);

    uint32_t GetStates() const;  ///< @return The number of rows.
    uint32_t GetActions() const; ///< @return The length of a row.

    /// @return The Q values of a state.
    int32_t* GetRow(uint32_t state)
    {
        return &m_q[std::size_t{state} * m_actions];
    }

    /// @return The Q values of a state.
    const int32_t* GetRow(uint32_t state) const
    {
        return &m_q[std::size_t{state} * m_actions];
    }

    /// @return A state's word of Qmax.
    QtaccelBest& GetBest(uint32_t state)
    {
        return m_best[state];
    }

    /// @return A state's word of Qmax.
    const QtaccelBest& GetBest(uint32_t state) const
    {
        return m_best[state];
    }

    /// Stores a Q value. Qmax follows it up and, if @p exactMax, also down.
    void Store(uint32_t state, uint32_t action, int32_t q, bool exactMax);

    /// @return The words of both tables that differ from those of @p other, which is as large.
    uint64_t CountDifferences(const QtaccelTables& other) const;

    /// @return The states whose Qmax is above all of their Q values.
    uint64_t CountStale() const;

  private:
    uint32_t m_actions;              ///< In a row.
    std::vector<int32_t> m_q;        ///< Row after row.
    std::vector<QtaccelBest> m_best; ///< By state.
};

} // namespace ns3::innet

#endif // QTACCEL_TABLES_H
