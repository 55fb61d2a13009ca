// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-steady-rate.h"

namespace ns3::innet
{

namespace
{

constexpr uint32_t FEWEST_EPOCHS = 8;
constexpr uint32_t MOST_EPOCHS = 128; ///< A rate this noisy is taken as it is.
constexpr double PRECISION = 0.003;

} // namespace

SteadyRate::SteadyRate(uint64_t epoch)
    : m_epoch(epoch),
      m_left(epoch)
{
}

void
SteadyRate::Restart()
{
    m_left = m_epoch;
    m_began = -1;
}

void
SteadyRate::Continue()
{
    m_left = m_epoch;
}

bool
SteadyRate::EndEpoch(Picoseconds now)
{
    if (m_began >= 0)
    {
        const auto duration = static_cast<double>(now - m_began);
        m_sum += duration;
        m_squares += duration * duration;
        ++m_timed;
    }
    m_began = now;
    m_left = m_epoch;
    if (m_timed < FEWEST_EPOCHS)
    {
        return false;
    }
    const double mean = m_sum / m_timed;
    const double squaredError = (m_squares / m_timed - mean * mean) / (m_timed - 1);
    if (squaredError > PRECISION * PRECISION * mean * mean && m_timed < MOST_EPOCHS)
    {
        return false;
    }
    m_left = UINT64_MAX;
    return true;
}

double
SteadyRate::GetInterval() const
{
    return m_sum / m_timed / static_cast<double>(m_epoch);
}

} // namespace ns3::innet
