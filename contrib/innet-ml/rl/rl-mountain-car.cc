// SPDX-License-Identifier: GPL-2.0-only

#include "rl-mountain-car.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr double LEFT_WALL = -1.2;
constexpr double GOAL = 0.5;
constexpr double TOP_SPEED = 0.07;
constexpr double THRUST = 0.001;
constexpr double GRAVITY = 0.0025;
constexpr double STEP_REWARD = -0.1;
constexpr double GOAL_REWARD = 10;

} // namespace

MountainCar::MountainCar(uint64_t seed)
    : m_random(seed)
{
    Restart();
}

EnvironmentSpace
MountainCar::GetSpace() const
{
    return {{-1, -1}, {1, 1}, 3};
}

std::vector<double>
MountainCar::Observe()
{
    return {2 * (m_position - LEFT_WALL) / (GOAL - LEFT_WALL) - 1, m_velocity / TOP_SPEED};
}

StepResult
MountainCar::Step(uint32_t action)
{
    m_velocity += THRUST * (std::min(action, 2U) - 1.0) - GRAVITY * std::cos(3 * m_position);
    m_velocity = std::clamp(m_velocity, -TOP_SPEED, TOP_SPEED);
    m_position += m_velocity;
    if (m_position >= GOAL)
    {
        Restart();
        return {GOAL_REWARD, true};
    }
    if (m_position <= LEFT_WALL)
    {
        m_position = LEFT_WALL;
        m_velocity = 0;
    }
    return {STEP_REWARD, false};
}

void
MountainCar::Restart()
{
    m_position = m_random.Uniform(-0.6, -0.4);
    m_velocity = 0;
}

} // namespace ns3::innet
