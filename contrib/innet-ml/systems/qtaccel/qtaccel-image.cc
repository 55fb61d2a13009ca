// SPDX-License-Identifier: GPL-2.0-only

#include "qtaccel-image.h"

#include "qtaccel-arithmetic.h"

namespace ns3::innet
{

QtaccelImage::QtaccelImage(const QtaccelWorld& world, FixedFormat format)
    : m_actionBits(world.GetActionBits()),
      m_moves(std::size_t{world.GetAddresses()} << m_actionBits)
{
    for (uint32_t state = 0; state < world.GetAddresses(); ++state)
    {
        for (uint32_t action = 0; action < world.GetActions(); ++action)
        {
            const QtaccelMove move = world.GetMove(state, action);
            m_moves[GetAddress(state, action)] = {move.next,
                                                  move.terminal ? 1U : 0U,
                                                  ToQtaccelValue(move.reward, format)};
        }
    }
}

} // namespace ns3::innet
