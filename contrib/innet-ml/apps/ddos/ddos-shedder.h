// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_DDOS_SHEDDER_H
#define INNET_DDOS_SHEDDER_H

#include "ddos-track.h"

#include <map>
#include <vector>

namespace ns3::innet
{

/**
 * Decides how much of each rank a guard drops, whoever gave the ranks. It is the fall-back that
 * keeps a bad policy from doing harm: nothing is dropped until the victim's link is overloaded, and
 * then only what exceeds the guard's budget, from the last rank up. The budget follows the load,
 * but ordinary sources may always have what the guard carried while the link was calm.
 */
class DdosShedder
{
  public:
    /// @param shares the guard's part of the victim's link
    explicit DdosShedder(double shares);

    /// Takes the @p load that the victim has reported.
    void SetLoad(double load);

    /// Counts the source of @p track, which is at @p level and has just sent a digest.
    void Hear(const DdosTrack& track, uint32_t level, Picoseconds now);

    /// Moves @p source to @p level, if it is counted.
    void Move(uint32_t source, uint32_t level);

    /// Adapts the budget, or without one notes what is usual; once a step.
    void EndStep();

    /// Forgets the sources that have fallen silent, once all have had their turn.
    /// @return those of them that were suspect
    std::vector<uint32_t> EndRound(Picoseconds now);

    /// @return the chance that a packet at @p rank must be dropped
    double GetChance(uint32_t rank) const;

    /// @return whether the budget is exceeded, and @p look has grown, since the link was last calm,
    /// by over half as much as any; or has doubled, and leaves no room beside those that grew less
    bool IsCrowd(uint32_t look) const;

  private:
    /// What a source asks of the link.
    struct Claim
    {
        uint32_t source = 0;   ///< Whose.
        uint32_t rank = 0;     ///< Its level, if that is a rank.
        uint32_t look = 0;     ///< DdosConduct::LOOKS if it has yet to show one.
        bool yields = false;   ///< As its conduct says.
        int64_t demand = 0;    ///< In whole parts of a share, so that sums do not drift.
        Picoseconds until = 0; ///< When its next digest is overdue.
        bool heard = true;     ///< In this round.
    };

    /// Adds @p claim to the sums, @p times over.
    void Count(const Claim& claim, int64_t times);

    /// @return the load that the budget steers for
    double GetTarget() const;

    /// @return the budget less the demand of the ranks before @p rank
    double GetRoom(uint32_t rank) const;

    double m_shares;                    ///< As given.
    double m_load = 0;                  ///< As last reported.
    double m_scale = 0;                 ///< The budget over m_shares; 0 while there is none.
    uint32_t m_calmSteps = 0;           ///< Since there was last anything to drop.
    double m_newcomer = 1;              ///< Shares that new sources have lately turned out to send.
    std::map<uint32_t, Claim> m_claims; ///< By slot.
    std::array<int64_t, DDOS_RANKS> m_byRank{};             ///< Demand.
    std::array<int64_t, DdosConduct::LOOKS + 1> m_byLook{}; ///< Likewise.
    int64_t m_yielding = 0;                               ///< Likewise, of the sources that yield.
    std::array<double, DdosConduct::LOOKS + 1> m_usual{}; ///< m_byLook while the link is calm.
};

} // namespace ns3::innet

#endif // INNET_DDOS_SHEDDER_H
