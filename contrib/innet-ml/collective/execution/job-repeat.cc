// SPDX-License-Identifier: GPL-2.0-only

#include "job-repeat.h"

#include "ns3/innet-error.h"

#include <algorithm>

namespace ns3::innet
{

/// A rank computes and sends the same in each iteration. The rest of its time keeps its shares.
void
RepeatLastIteration(JobOutcome& outcome, uint32_t iterations)
{
    const auto simulated = static_cast<uint32_t>(outcome.iterations.size());
    if (simulated >= iterations)
    {
        return;
    }
    const JobOutcome::Iteration last = outcome.iterations.back();
    const Picoseconds before = outcome.time;
    outcome.repeated = iterations - simulated;
    if (static_cast<double>(before) + static_cast<double>(last.time) * outcome.repeated > 4e18)
    {
        throw InputError("the jobs take more than 46 days, the longest that can be simulated");
    }
    outcome.iterations.resize(iterations, last);
    outcome.time += last.time * outcome.repeated;
    const auto scale = [](Picoseconds time, Picoseconds to, Picoseconds from) {
        return static_cast<Picoseconds>(static_cast<long double>(time) * to /
                                        std::max<Picoseconds>(from, 1));
    };
    for (RankAccount& rank : outcome.ranks)
    {
        const Picoseconds idle = before - rank.computing;
        rank.computing = std::min(scale(rank.computing, iterations, simulated), outcome.time);
        for (Picoseconds& exposed : rank.exposed)
        {
            exposed = scale(exposed, outcome.time - rank.computing, idle);
        }
        rank.gathering = scale(rank.gathering, outcome.time - rank.computing, idle);
        rank.communicating = scale(rank.communicating, outcome.time, before);
        rank.collectiveBytes = rank.collectiveBytes / simulated * iterations;
        rank.sentBytes = rank.sentBytes / simulated * iterations;
    }
}

} // namespace ns3::innet
