// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_DDOS_TASK_H
#define INNET_DDOS_TASK_H

#include "ddos-shedder.h"

#include "ns3/agent-design.h"

/// @file
/// What a guard's agent sees and earns, and the fixed rule that it is compared with.

namespace ns3::innet
{

/// What an action on a source earns. All but the first rest on the true labels.
enum class DdosReward : uint8_t
{
    OBSERVED, ///< Whether it suited what the guard saw, then or next: see GetDeservedRank.
    VERDICT,  ///< Whether it suited what the victim's link has shown that source to be.
    BYTES,    ///< The useful bytes of that source on the victim's link, less its junk.
    SHARED,   ///< For all sources alike: -1 if that link is full, and else the users' goodput.
};

/// The task of a guard's agent.
struct DdosTask
{
    DdosActions actions = DdosActions::RANKED; ///< What it can do.
    DdosReward reward = DdosReward::OBSERVED;  ///< What it is paid.
    uint64_t share = 32'000'000;               ///< The victim's bits per second for each source.
    uint32_t sources = 8;                      ///< The guard's shares of the victim's link.
    Picoseconds step = MILLISECOND;            ///< A source is judged at most once in this.
};

/// A decision on a source, as its reward needs it.
struct DdosMove
{
    uint32_t from = 0;         ///< The level that it found.
    uint32_t to = 0;           ///< The level that it set.
    uint32_t look = 0;         ///< Of the source at the time.
    DdosRank due = DDOS_RANKS; ///< What it deserved at the time.
};

/// @return the agent for @p task, with rates of learning for a table if @p tabular, or for tiles
AgentDesign MakeDdosDesign(const DdosTask& task, bool tabular = false);

/// @return for ranks: rate, yield, size, answered (a half until it is tried), crowd. Else: rate,
/// level, size, return share, load.
std::vector<double> MakeDdosState(const DdosTask& task,
                                  const DdosTrack& track,
                                  const DdosShedder& shedder);

/// @return trusted if a source yields, unproven if it has no @p look yet, suspect if that crowds
/// the link, or else ordinary
DdosRank GetDeservedRank(const DdosConduct& conduct, uint32_t look, const DdosShedder& shedder);

/**
 * @param verdict the last credit reported for the source, however long ago; 0 if none
 * @return what @p move has earned by the last window of @p track
 */
double GetDdosReward(const DdosTask& task,
                     const DdosMove& move,
                     const DdosTrack& track,
                     const DdosShedder& shedder,
                     double verdict);

/// Ranks by fixed thresholds: the first that applies decides, and else a source is ordinary.
struct DdosRule
{
    bool trustsYielding = true; ///< One that yields is trusted.
    double rate = 2.5;          ///< One above so many shares is suspect,
    uint32_t size = 1000;       ///< as is one whose frames are longer than this.
    bool countsCrowds = false;  ///< The crowd is too, and the untried unproven, as for the reward.
    double fairShare = 2;       ///< One above so many shares is unproven,
    bool wantsAnswers = true;   ///< as is one that gets no answers.

    /// @return the rank for @p conduct
    DdosRank GetRank(const DdosConduct& conduct, const DdosShedder& shedder) const;
};

} // namespace ns3::innet

#endif // INNET_DDOS_TASK_H
