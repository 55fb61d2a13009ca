// SPDX-License-Identifier: GPL-2.0-only

// Fills one stage after another, as p4c does: backends/tofino/bf-p4c/mau/table_placement.cpp.

#include "pisa-placement.h"

#include <algorithm>
#include <map>

namespace ns3::innet::pisa
{
namespace
{

/// All that placing changes, so that a stage can be begun again.
struct PlacerState
{
    std::vector<Progress> progress;                ///< by unit
    std::vector<bool> done;                        ///< by unit: whether it is wholly placed
    std::map<std::pair<Id, uint32_t>, Id> entered; ///< by branch: its unit that is not finished
    std::vector<std::pair<Id, uint64_t>> placed;   ///< in this stage: units, with their power
    StageRoom room;                                ///< of this stage
};

class Placer
{
  public:
    Placer(const std::vector<Unit>& units, const Urgency& urgency, const Target& target)
        : m_units(units),
          m_target(target),
          m_urgency(urgency),
          m_state{{}, std::vector<bool>(units.size()), {}, {}, StageRoom(target)}
    {
        for (Id id = 0; id < units.size(); ++id)
        {
            const Unit& unit = units[id];
            m_state.progress.push_back({static_cast<uint32_t>(unit.after.size()),
                                        0,
                                        unit.end - id,
                                        unit.shape ? unit.shape->entries : 0});
            for (const Tie& tie : unit.ties)
            {
                m_tied[tie.id].push_back(id);
            }
        }
    }

    Placement Run()
    {
        while (std::find(m_state.done.begin(), m_state.done.end(), false) != m_state.done.end())
        {
            FillStage();
            if (m_state.placed.empty() && !IsWaitingForWish())
            {
                Untie();
                continue;
            }
            CloseStage();
        }
        m_result.progress = std::move(m_state.progress);
        return std::move(m_result);
    }

  private:
    std::pair<Id, uint32_t> BranchOf(Id id) const
    {
        const Unit& unit = m_units[id];
        return {unit.parent, unit.parent == NONE && unit.inEgress ? 1 : unit.branch};
    }

    bool IsInStage(Id id) const
    {
        return m_state.progress[id].last == m_stage;
    }

    /// @return whether nothing that is placed, or must be in an earlier stage, keeps @p id out
    bool MayEnter(Id id) const
    {
        const Unit& unit = m_units[id];
        const auto present = [this](Id other) { return IsInStage(other); };
        return m_state.progress[id].earliest <= m_stage && !IsInStage(id) &&
               (unit.firstStage == NONE || unit.firstStage <= m_stage) &&
               std::none_of(unit.conflicts.begin(), unit.conflicts.end(), present);
    }

    /// @return whether @p id, and the units that lead to it, need no result that is still to come
    bool CanFollow(Id id) const
    {
        for (; id != NONE && !m_state.done[id]; id = m_units[id].parent)
        {
            const auto pending = [this](const Precedence& earlier) {
                return earlier.gap > 0 && !m_state.done[earlier.unit];
            };
            if (!MayEnter(id) ||
                std::any_of(m_units[id].after.begin(), m_units[id].after.end(), pending))
            {
                return false;
            }
        }
        return true;
    }

    /// @return whether all that is tied to @p candidate could join it in this stage
    bool CheckTies(Candidate& candidate) const
    {
        for (const Tie& tie : m_units[candidate.unit].ties)
        {
            if (m_banned.count(tie.id) > 0)
            {
                return false;
            }
            for (const Id other : m_tied.at(tie.id))
            {
                candidate.joins = candidate.joins || IsInStage(other);
                if (other != candidate.unit && m_state.progress[other].first == NONE &&
                    !CanFollow(other))
                {
                    return false;
                }
            }
        }
        return true;
    }

    void Consider(Candidate candidate, Candidate& best)
    {
        Progress& progress = m_state.progress[candidate.unit];
        if (progress.fullIn == m_stage || !MayEnter(candidate.unit) || !CheckTies(candidate))
        {
            return;
        }
        const Id head = std::min(candidate.unit, candidate.gateway);
        candidate.entries = progress.entries;
        candidate.closes = m_urgency.GetSpan(head) == 0;
        for (Id inner = head; candidate.closes && inner < m_units[head].end; ++inner)
        {
            candidate.closes = m_state.progress[inner].earliest <= m_stage;
        }
        progress.offeredIn = std::min(progress.offeredIn, m_stage);
        m_state.progress[head].offeredIn = std::min(m_state.progress[head].offeredIn, m_stage);
        const auto wins = [&] {
            return best.unit == NONE || m_urgency.Prefers(candidate, best, m_state.done);
        };
        if (!wins())
        {
            return;
        }
        if (const Resource shortage = Shrink(m_units, candidate, m_state.room, m_target);
            shortage != RESOURCE_COUNT)
        {
            progress.fullIn = m_stage;
            progress.lacked = shortage;
        }
        else if (candidate.whole || wins())
        {
            best = candidate;
        }
    }

    /// A condition waits for a table of its branches to share a logical table with, if it has any.
    void ConsiderGateway(Id id, Candidate& best)
    {
        bool alone = true;
        for (Id inner = id + 1; inner < m_units[id].end; inner = m_units[inner].end)
        {
            const Unit& unit = m_units[inner];
            if (m_merges && m_target.gateway && unit.opensBranch && !unit.isGateway &&
                (unit.table == NONE || m_tied.at(unit.ties.back().id).size() <= 1))
            {
                alone = false;
                if (m_state.progress[inner].waitsFor == 1)
                {
                    Consider({inner, id}, best);
                }
            }
        }
        if (alone)
        {
            Consider({id}, best);
        }
    }

    bool IsReady(Id id) const
    {
        return !m_state.done[id] && m_state.progress[id].waitsFor == 0;
    }

    /// @param late Whether to choose among those that can go in ahead of a branch that was entered.
    Candidate Choose(bool late)
    {
        // Of equals, p4c takes the last.
        Candidate best;
        for (auto id = static_cast<Id>(m_units.size()); id-- > 0;)
        {
            if (!IsReady(id) || !MayEnter(id))
            {
                continue;
            }
            const auto entered = m_state.entered.find(BranchOf(id));
            if (late ? m_state.progress[id].passedIn != m_stage
                     : entered != m_state.entered.end() && entered->second != id)
            {
                continue;
            }
            Candidate own = late ? Candidate() : best;
            m_units[id].isGateway ? ConsiderGateway(id, own) : Consider({id}, own);
            best = !late || (own.unit != NONE && own.whole) ? own : best;
        }
        return best;
    }

    void Enter(Id id)
    {
        if (!m_target.rules.oneNextTable || !m_state.entered.emplace(BranchOf(id), id).second)
        {
            return;
        }
        for (Id other = 0; m_units[id].end > id + 1 && other < m_units.size(); ++other)
        {
            if (m_units[other].end == other + 1 && IsReady(other) &&
                BranchOf(other) == BranchOf(id))
            {
                m_state.progress[other].passedIn = m_stage;
            }
        }
    }

    void Finish(Id id)
    {
        m_state.done[id] = true;
        for (const auto [follower, gap] : m_urgency.GetFollowers(id))
        {
            Progress& later = m_state.progress[follower];
            --later.waitsFor;
            later.earliest = std::max(later.earliest, m_stage + gap);
        }
        for (; id != NONE; id = m_units[id].parent)
        {
            const auto entered = m_state.entered.find(BranchOf(id));
            if (--m_state.progress[id].unfinished == 0 && entered != m_state.entered.end() &&
                entered->second == id)
            {
                m_state.entered.erase(entered);
            }
        }
    }

    void Place(const Candidate& candidate)
    {
        const Demand demand = DemandOf(m_units, candidate, m_target);
        m_state.room.Take(demand);
        for (const Id id : {candidate.gateway, candidate.unit})
        {
            if (id == NONE)
            {
                continue;
            }
            Progress& progress = m_state.progress[id];
            Enter(id);
            progress.first = std::min(progress.first, m_stage);
            progress.last = m_stage;
            m_state.placed.emplace_back(id, id == candidate.unit ? demand.microwatts : 0);
            if (id == candidate.gateway || candidate.whole)
            {
                Finish(id);
                continue;
            }
            progress.entries -= candidate.entries;
        }
    }

    /// @return a tie of which some users are in this stage and others are not placed
    const Tie* FindBrokenTie() const
    {
        const auto absent = [this](Id id) { return m_state.progress[id].first == NONE; };
        for (const auto& [id, microwatts] : m_state.placed)
        {
            for (const Tie& tie : m_units[id].ties)
            {
                if (std::any_of(m_tied.at(tie.id).begin(), m_tied.at(tie.id).end(), absent))
                {
                    return &tie;
                }
            }
        }
        return nullptr;
    }

    void FillStage()
    {
        // Where nothing can run out the order does not matter, and programs can be very large.
        const auto unlimited = [](uint64_t amount) { return amount == UNLIMITED; };
        if (!m_target.stateful && !m_target.rules.oneNextTable &&
            std::all_of(m_target.perStage.begin(), m_target.perStage.end(), unlimited))
        {
            for (Id id = 0; id < m_units.size(); ++id)
            {
                if (IsReady(id) && MayEnter(id))
                {
                    Place({id, NONE, m_state.progress[id].entries});
                }
            }
            return;
        }
        const PlacerState start = m_state;
        m_banned.clear();
        while (true)
        {
            for (bool late = false;;)
            {
                const Candidate next = Choose(late);
                if (next.unit != NONE)
                {
                    Place(next);
                }
                else if (late)
                {
                    break;
                }
                late = next.unit == NONE;
            }
            const Tie* broken = FindBrokenTie();
            if (broken == nullptr)
            {
                return;
            }
            m_banned.insert(broken->id);
            m_state = start;
        }
    }

    bool IsWaitingForWish() const
    {
        return std::any_of(m_units.begin(), m_units.end(), [this](const Unit& unit) {
            return unit.firstStage != NONE && unit.firstStage > m_stage;
        });
    }

    /// An empty stage took nothing. Cuts the first tie that is still to be placed.
    void Untie()
    {
        for (Id id = 0; id < m_units.size(); ++id)
        {
            for (const Tie& tie : m_units[id].ties)
            {
                if (std::vector<Id>& users = m_tied[tie.id]; users.size() > 1 && !m_state.done[id])
                {
                    m_result.untied.emplace_back(id, tie.name);
                    users.clear();
                    return;
                }
            }
        }
        // What is left is a condition and its table that are too large together.
        m_merges = false;
        m_state.entered.clear();
        for (Progress& progress : m_state.progress)
        {
            progress.fullIn = NONE;
        }
    }

    void CloseStage()
    {
        m_result.stages.push_back({m_state.room.GetUseWith({}), std::move(m_state.placed)});
        m_state.placed.clear();
        m_state.room = StageRoom(m_target);
        ++m_stage;
    }

    const std::vector<Unit>& m_units;           ///< being placed
    const Target& m_target;                     ///< has the limits
    const Urgency& m_urgency;                   ///< orders the candidates
    Placement m_result;                         ///< the stages that are full
    bool m_merges = true;                       ///< whether conditions share logical tables
    PlacerState m_state;                        ///< so far
    uint32_t m_stage = 0;                       ///< being filled
    std::map<uint64_t, std::vector<Id>> m_tied; ///< the users of each tie
    std::set<uint64_t> m_banned;                ///< ties whose users this stage cannot all take
};

} // namespace

bool
CanSpread(const Unit& unit)
{
    // A register or a meter lies in one stage, and so must the table that uses it.
    return unit.shape && unit.ties.size() == 1;
}

Demand
DemandOf(const std::vector<Unit>& units, const Candidate& candidate, const Target& target)
{
    const Unit& unit = units[candidate.unit];
    Demand demand = unit.demand;
    demand.claims.push_back({TABLES, unit.original == NONE ? 1U : 0U});
    if (unit.shape)
    {
        demand.Add(DemandOfEntries(*unit.shape, candidate.entries, target));
    }
    if (candidate.gateway != NONE)
    {
        demand.Add(units[candidate.gateway].demand);
    }
    return demand;
}

Resource
Shrink(const std::vector<Unit>& units,
       Candidate& candidate,
       const StageRoom& room,
       const Target& target)
{
    const Resource shortage = room.FindShortage(DemandOf(units, candidate, target));
    if (shortage == RESOURCE_COUNT || !CanSpread(units[candidate.unit]))
    {
        return shortage;
    }
    Candidate part = candidate;
    uint64_t fitting = 0;
    for (uint64_t failing = candidate.entries; failing - fitting > 1;)
    {
        part.entries = fitting == 0 ? 1 : (fitting + failing) / 2;
        const bool fits = room.FindShortage(DemandOf(units, part, target)) == RESOURCE_COUNT;
        (fits ? fitting : failing) = part.entries;
    }
    candidate.entries = fitting == 0 ? candidate.entries : fitting;
    candidate.whole = fitting == 0;
    return fitting == 0 ? shortage : RESOURCE_COUNT;
}

Placement
FillStages(const std::vector<Unit>& units, const Urgency& urgency, const Target& target)
{
    return Placer(units, urgency, target).Run();
}

} // namespace ns3::innet::pisa
