// SPDX-License-Identifier: GPL-2.0-only

#ifndef RL_MOUNTAIN_CAR_H
#define RL_MOUNTAIN_CAR_H

#include "rl-environment.h"
#include "rl-random.h"

namespace ns3::innet
{

/**
 * Mountain Car, with the dynamics of Sutton and Barto's example 10.1.
 *
 * The state is position and velocity, each scaled to [-1, 1]; the actions are reverse, coast
 * and forward. Each step costs 0.1. An agent on the network is never told that an episode has
 * ended, so the goal pays 10 and the car restarts in the valley.
 */
class MountainCar : public Environment
{
  public:
    /// @p seed picks the starting positions.
    explicit MountainCar(uint64_t seed);

    EnvironmentSpace GetSpace() const override;
    std::vector<double> Observe() override;
    StepResult Step(uint32_t action) override;

  private:
    /// Put the car at rest near the bottom.
    void Restart();

    RandomBits m_random;  ///< For restarts.
    double m_position{0}; ///< From -1.2 to 0.5.
    double m_velocity{0}; ///< From -0.07 to 0.07.
};

} // namespace ns3::innet

#endif // RL_MOUNTAIN_CAR_H
