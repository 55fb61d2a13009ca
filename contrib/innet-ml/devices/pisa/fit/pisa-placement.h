// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_PLACEMENT_H
#define INNET_PISA_PLACEMENT_H

/// @file
/// One attempt at giving each unit its stages.

#include "pisa-urgency.h"

namespace ns3::innet::pisa
{

/// How far one unit has come.
struct Progress
{
    uint32_t waitsFor = 0;            ///< units before it that are not done
    uint32_t earliest = 0;            ///< the first stage that those that are done allow
    uint32_t unfinished = 0;          ///< units that are not done, of itself and its branches
    uint64_t entries = 0;             ///< that are still to be placed
    uint32_t first = NONE;            ///< its first stage
    uint32_t last = NONE;             ///< its last so far
    uint32_t offeredIn = NONE;        ///< the first stage in which it was a candidate
    uint32_t passedIn = NONE;         ///< a stage in which it was ready when a branch was entered
    uint32_t fullIn = NONE;           ///< a stage that had no room for it
    Resource lacked = RESOURCE_COUNT; ///< what that stage lacked
};

/// One stage of a placement.
struct FilledStage
{
    Resources used{};                            ///< by its units
    std::vector<std::pair<Id, uint64_t>> placed; ///< those, each with the power that it draws here
};

/// What an attempt gave. It goes on past the target's last stage.
struct Placement
{
    std::vector<FilledStage> stages;                ///< all that it took
    std::vector<Progress> progress;                 ///< by unit
    std::vector<std::pair<Id, std::string>> untied; ///< ties that it had to cut, each with a user
};

/// @return whether the entries of @p unit can lie in several stages
bool CanSpread(const Unit& unit);

/// @return what @p candidate takes of a stage
Demand DemandOf(const std::vector<Unit>& units, const Candidate& candidate, const Target& target);

/// Cuts @p candidate down to the entries that @p room holds. @return What stops even one, if
/// anything.
Resource Shrink(const std::vector<Unit>& units,
                Candidate& candidate,
                const StageRoom& room,
                const Target& target);

/// Fills one stage after another. An empty stage must have room for a part of each unit.
Placement FillStages(const std::vector<Unit>& units, const Urgency& urgency, const Target& target);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_PLACEMENT_H
