// SPDX-License-Identifier: GPL-2.0-only

#include "job-waits.h"

#include <algorithm>
#include <numeric>

namespace ns3::innet
{

namespace
{

Picoseconds
SumExposed(const RankAccount& rank)
{
    return std::accumulate(rank.exposed.begin(), rank.exposed.end(), Picoseconds{0});
}

} // namespace

void
ExposeWaits(JobOutcome& outcome, const JobOutcome& free)
{
    constexpr auto SENDS = static_cast<std::size_t>(GroupKind::PIPELINE);
    const bool hasSends = std::any_of(free.ranks.begin(), free.ranks.end(), [](const auto& rank) {
        return rank.sentBytes > 0;
    });
    // A pipeline's waits for other stages stay its bubble, however slow those are.
    const auto getWaits = [hasSends](const JobOutcome& job, const RankAccount& rank) {
        return hasSends ? rank.gathering : job.time - rank.computing - SumExposed(rank);
    };
    for (std::size_t number = 0; number < outcome.ranks.size(); ++number)
    {
        RankAccount& rank = outcome.ranks[number];
        Picoseconds waits = getWaits(outcome, rank) - getWaits(free, free.ranks[number]);
        Picoseconds whole = SumExposed(rank) - rank.exposed[SENDS];
        for (std::size_t kind = 0; kind < GROUP_KINDS && waits > 0 && whole > 0; ++kind)
        {
            const Picoseconds own = kind == SENDS ? 0 : rank.exposed[kind];
            const Picoseconds share =
                own == whole
                    ? waits
                    : static_cast<Picoseconds>(static_cast<long double>(waits) * own / whole);
            rank.exposed[kind] += share;
            waits -= share;
            whole -= own;
        }
    }
}

} // namespace ns3::innet
