// SPDX-License-Identifier: GPL-2.0-only

#ifndef QTACCEL_IMAGE_H
#define QTACCEL_IMAGE_H

#include "qtaccel-world.h"

#include "ns3/innet-fixed.h"

namespace ns3::innet
{

/// An environment as the hardware holds it: in fixed point, at the address {state, action}.
class QtaccelImage
{
  public:
    /// What an action does.
    struct Move
    {
        uint32_t next : 31;    ///< The state that it leads to.
        uint32_t terminal : 1; ///< Whether it ends the episode.
        int32_t reward;        ///< What it pays, on average.
    };

    /// Rounds each reward to the nearest value of @p format.
    QtaccelImage(const QtaccelWorld& world, FixedFormat format);

    /// @return The address of a state and action, here and in the Q table.
    uint32_t GetAddress(uint32_t state, uint32_t action) const
    {
        return state << m_actionBits | action;
    }

    /// @return What @p action does in @p state.
    Move GetMove(uint32_t state, uint32_t action) const
    {
        return m_moves[GetAddress(state, action)];
    }

  private:
    unsigned m_actionBits;     ///< The width of an action.
    std::vector<Move> m_moves; ///< By address; zeros where there is no such action.
};

} // namespace ns3::innet

#endif // QTACCEL_IMAGE_H
