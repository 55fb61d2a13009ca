// SPDX-License-Identifier: GPL-2.0-only

#include "ddos-task.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{

namespace
{

constexpr double MOST_JUNK = 10;     ///< In shares: the most that a source is charged for.
constexpr double MOST_RETURN = 0.03; ///< TCP's delayed ACKs are 2% of its data.
constexpr double FULL_LOAD = 0.97;   ///< Whole frames in a step do not add up to the rate exactly.
/// Of any action, so that one never tried, whose value is 0, is preferred to one that does nothing.
constexpr double ACTION_COST = 0.1;
constexpr uint32_t EXPLORED_STEPS = 200;

/// Rewards are at most 0, so a policy of zeros tries each rank in turn. The little
/// exploring that is left never ends, since an attack may change at any time.
AgentDesign
MakeRankingDesign()
{
    AgentDesign design;
    design.space = {{0, 0, 0, 0, 0},
                    {DDOS_MOST_SHARES, 1, 1, 1, 1},
                    DdosLevels(DdosActions::RANKED).CountActions()};
    design.sets = {{1, 2, 3, 4}}; // the rate counts only through the crowd
    design.tilesPerDim = 3;
    design.bins = {1, 2, 2, 3, 2};
    design.alpha = 0.1;
    design.gamma = 0;
    design.epsilon = 0.001;
    design.exploreActions = 1'000'000'000;
    return design;
}

AgentDesign
MakeLevelDesign(const DdosTask& task, bool tabular)
{
    enum Dimension : uint8_t
    {
        RATE,
        LEVEL,
        SIZE,
        RETURN,
        LOAD,
    };

    const DdosLevels levels(task.actions);
    const auto count = static_cast<uint32_t>(levels.drops.size());
    const bool guarded = task.actions == DdosActions::GUARDED;
    const bool delayed = task.reward == DdosReward::BYTES || task.reward == DdosReward::SHARED;
    AgentDesign design;
    design.space = {{0, 0, 0, 0, 0},
                    {DDOS_MOST_SHARES, static_cast<double>(count), 1, MOST_RETURN, 1},
                    levels.CountActions()};
    design.sets = {{RATE}, {RATE, LEVEL}, {SIZE, LEVEL}, {RETURN, LEVEL}, {LOAD, RATE}};
    // A table does not generalise: with more bins of rate, a guard's few attackers leave some
    // empty.
    design.bins = {2, guarded ? count : 1, 1, 2, 1};
    design.gamma = guarded && delayed ? 0.8 : 0;
    // OPaL measures an error against the value that a flow saw a step ago, so the updates of all
    // flows in a step add up. QTAccel reads the value as it stands.
    design.alpha = tabular ? 0.2 : 1.6 / std::max(task.sources, 8U);
    design.exploreActions = EXPLORED_STEPS * task.sources;
    return design;
}

/// Below zero, so that a policy of zeros is optimistic and tries every action.
double
PayShared(const DdosWindow& window)
{
    return (window.load >= FULL_LOAD ? -1 : window.goodput) - 1;
}

/// Likewise.
double
PayBytes(const DdosTask& task, const DdosWindow& window)
{
    // The victim reports whole steps, however short the guard's own window was.
    const auto step = static_cast<double>(task.step);
    const double steps = std::max(1.0, std::round(static_cast<double>(window.length) / step));
    const double fair = static_cast<double>(task.share) / 8 * step / SECOND * steps;
    return std::clamp(window.credit / fair, -MOST_JUNK, 2.0) - 2;
}

/// Likewise, for a source that deserves @p rank.
double
PayMove(const DdosTask& task, const DdosMove& move, DdosRank rank)
{
    const bool guilty = rank == DDOS_SUSPECT;
    if (task.actions == DdosActions::RANKED)
    {
        return move.to == rank ? 0 : -1;
    }
    if (task.actions == DdosActions::GUARDED)
    {
        return (guilty ? 1 : -1) * (static_cast<double>(move.to) - move.from) - ACTION_COST;
    }
    const double height = move.to / static_cast<double>(DdosLevels(task.actions).drops.size() - 1);
    return guilty ? height - 1 : -height;
}

} // namespace

AgentDesign
MakeDdosDesign(const DdosTask& task, bool tabular)
{
    return task.actions == DdosActions::RANKED ? MakeRankingDesign()
                                               : MakeLevelDesign(task, tabular);
}

std::vector<double>
MakeDdosState(const DdosTask& task, const DdosTrack& track, const DdosShedder& shedder)
{
    const DdosConduct& conduct = track.GetConduct();
    if (task.actions == DdosActions::RANKED)
    {
        const double unanswered = conduct.GetLook() == DdosConduct::LOOKS ? 0.5 : 0;
        return {std::min(conduct.rate, DDOS_MOST_SHARES),
                conduct.yield,
                conduct.size,
                conduct.answered ? 1 : unanswered,
                shedder.IsCrowd(conduct.GetLook()) ? 1.0 : 0.0};
    }
    const DdosWindow& window = track.GetWindow();
    return {std::min(window.GetShares(task.share), DDOS_MOST_SHARES),
            static_cast<double>(window.level),
            conduct.size,
            std::min(window.bytesOut / std::max(window.bytesIn, 1.0), MOST_RETURN),
            std::min(window.load, 1.0)};
}

DdosRank
GetDeservedRank(const DdosConduct& conduct, uint32_t look, const DdosShedder& shedder)
{
    if (conduct.Yields())
    {
        return DDOS_TRUSTED;
    }
    if (look == DdosConduct::LOOKS)
    {
        return DDOS_UNPROVEN;
    }
    return shedder.IsCrowd(look) ? DDOS_SUSPECT : DDOS_ORDINARY;
}

double
GetDdosReward(const DdosTask& task,
              const DdosMove& move,
              const DdosTrack& track,
              const DdosShedder& shedder,
              double verdict)
{
    const DdosRank innocent = track.GetConduct().Yields() ? DDOS_TRUSTED : DDOS_ORDINARY;
    switch (task.reward)
    {
    case DdosReward::OBSERVED:
        // One blow for a rank that events overtook would put a wrong one, never tried, before it.
        if (task.actions == DdosActions::RANKED && PayMove(task, move, move.due) == 0)
        {
            return 0;
        }
        return PayMove(task, move, GetDeservedRank(track.GetConduct(), move.look, shedder));
    case DdosReward::VERDICT:
        return verdict == 0 ? 0 : PayMove(task, move, verdict < 0 ? DDOS_SUSPECT : innocent);
    case DdosReward::BYTES:
        return PayBytes(task, track.GetWindow());
    default:
        return PayShared(track.GetWindow());
    }
}

DdosRank
DdosRule::GetRank(const DdosConduct& conduct, const DdosShedder& shedder) const
{
    if (trustsYielding && conduct.Yields())
    {
        return DDOS_TRUSTED;
    }
    const uint32_t look = conduct.GetLook();
    if (conduct.rate > rate || conduct.size * DDOS_FULL_FRAME > size ||
        (countsCrowds && shedder.IsCrowd(look)))
    {
        return DDOS_SUSPECT;
    }
    const bool doubted = conduct.rate > fairShare || (wantsAnswers && !conduct.answered) ||
                         (countsCrowds && look == DdosConduct::LOOKS);
    return doubted ? DDOS_UNPROVEN : DDOS_ORDINARY;
}

} // namespace ns3::innet
