// SPDX-License-Identifier: GPL-2.0-only

#include "qtaccel-world.h"

#include "ns3/fpga-lfsr.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{

namespace
{

constexpr double WORST_MEAN = 0.2;
constexpr double BEST_MEAN = 0.8;
constexpr uint32_t MAX_BANDIT_MOVES = 1U << 22; ///< Of all states together.

std::vector<double>
ShuffleMeans(uint32_t arms, uint64_t layout)
{
    std::vector<double> means;
    for (uint32_t arm = 0; arm < arms; ++arm)
    {
        means.push_back(WORST_MEAN + (BEST_MEAN - WORST_MEAN) * arm / std::max(arms - 1, 1U));
        std::swap(means[arm], means[FpgaLfsr::Spread(layout, arm) % (arm + 1)]);
    }
    // An agent that has learned nothing pulls arm 0, which must not pass for success.
    if (std::max_element(means.begin(), means.end()) == means.begin())
    {
        std::reverse(means.begin(), means.end());
    }
    return means;
}

QtaccelMove
Pull(uint32_t state, uint32_t pulled, const std::vector<double>& means, uint32_t armStates)
{
    const uint32_t full = armStates - 1;
    QtaccelMove move;
    uint32_t place = 1;
    for (uint32_t arm = 0; arm < means.size(); ++arm, place *= armStates)
    {
        const uint32_t level = state / place % armStates;
        if (arm == pulled)
        {
            move.reward = full == 0 ? means[arm] : means[arm] * level / full;
        }
        else
        {
            move.next += std::min(level + 1, full) * place;
        }
    }
    return move;
}

} // namespace

QtaccelWorld
MakeQtaccelBandit(uint32_t arms, uint32_t armStates, uint64_t layout)
{
    const double states = std::pow(armStates, arms);
    if (states * arms > MAX_BANDIT_MOVES)
    {
        throw InputError(Concat(arms,
                                " arms of ",
                                armStates,
                                " states each make more than ",
                                MAX_BANDIT_MOVES,
                                " pairs of a state and an action"));
    }
    const std::vector<double> means = ShuffleMeans(arms, layout);
    std::vector<QtaccelMove> moves;
    for (uint32_t state = 0; state < std::lround(states); ++state)
    {
        for (uint32_t arm = 0; arm < arms; ++arm)
        {
            moves.push_back(Pull(state, arm, means, armStates));
        }
    }
    return {std::move(moves), arms};
}

} // namespace ns3::innet
