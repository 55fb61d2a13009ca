// SPDX-License-Identifier: GPL-2.0-only
//
// What a compiled agent costs on this machine, for the [cycles] of a host's profile: the learning
// kernel from a state's payload to the action's, for a small and a large policy.
// Each figure is the best of several rounds, since other work on the machine slows even CPU time.

#include "ns3/innet-error.h"
#include "ns3/innet-process.h"
#include "ns3/innet-text.h"
#include "ns3/opal-presets.h"
#include "ns3/rl-random-states.h"
#include "ns3/rl-sarsa.h"

#include <cmath>
#include <iostream>

using namespace ns3::innet;

namespace
{

constexpr int ROUNDS = 30;
constexpr int STATES = 4000;
constexpr int32_t FLOWS = 64;

struct Timing
{
    double tilings;
    double seconds; ///< For a state, and if it learns for the reward before it.
};

/// Times the first @p sets sets of the paper's policy, with a trace and a reward for each flow.
Timing
TimeAgent(size_t sets, bool learns)
{
    OpalConfig config = MakePaperConfig(32);
    config.tiling.resize(std::min(sets, config.tiling.size()));
    SarsaSettings& sarsa = config.setup.sarsa;
    sarsa.learn = learns;
    sarsa.stateKey = sarsa.rewardKey = {KeySource::FIELD, 0};
    RandomStates source(GetSpace(config.setup), 0, 1);
    std::vector<AgentPayload> states;
    for (int i = 0; i < STATES; ++i)
    {
        StateVector state = Quantise(source.Observe(), sarsa.format);
        state[0] = i % FLOWS;
        states.push_back(EncodeState(state, sarsa.format));
    }
    const TileCoding coding = MakeTileCoding(config.setup, config.tiling);
    SarsaAgent agent(coding, sarsa, 0);
    double best = HUGE_VAL;
    size_t sent = 0;
    for (int round = 0; round < ROUNDS; ++round)
    {
        const double start = GetCpuSeconds();
        for (const AgentPayload& payload : states)
        {
            AgentAction answer{DecodeState(payload, sarsa.format).value()};
            if (learns)
            {
                agent.Reward(-static_cast<int32_t>(sent % 1024), answer.state[0]);
            }
            answer.action = agent.Act(answer.state);
            sent += EncodeAction(answer, sarsa.format).size();
        }
        best = std::min(best, GetCpuSeconds() - start);
    }
    return {static_cast<double>(TileCoder(coding).GetTasks().size()), best / STATES};
}

void
PrintLine(const char* name, const Timing& small, const Timing& large)
{
    const double each = (large.seconds - small.seconds) / (large.tilings - small.tilings);
    std::cout << name << ": " << FormatRounded(1e9 * (small.seconds - each * small.tilings), 3)
              << " ns, and " << FormatRounded(1e9 * each, 3) << " for each tiling\n";
}

} // namespace

int
main()
{
    return RunMain([] {
        const Timing small = TimeAgent(2, false);
        const Timing large = TimeAgent(SIZE_MAX, false);
        PrintLine("a decision", small, large);
        PrintLine("its update",
                  {small.tilings, TimeAgent(2, true).seconds - small.seconds},
                  {large.tilings, TimeAgent(SIZE_MAX, true).seconds - large.seconds});
        return EXIT_DONE;
    });
}
