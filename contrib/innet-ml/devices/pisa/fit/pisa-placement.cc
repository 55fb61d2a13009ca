// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-fit-passes.h"

#include "ns3/innet-text.h"

#include <algorithm>
#include <numeric>

namespace ns3::innet::pisa
{
namespace
{

/// @return the units, those with the longest chain of stages behind them first
std::vector<size_t>
OrderByUrgency(const std::vector<Unit>& units)
{
    std::vector<uint32_t> tail(units.size());
    // A second sweep carries a chain through the rings of units that share a memory.
    for (int sweep = 0; sweep < 2; ++sweep)
    {
        for (size_t id = units.size(); id-- > 0;)
        {
            for (const Precedence& earlier : units[id].after)
            {
                tail[earlier.unit] = std::max(tail[earlier.unit], tail[id] + earlier.gap);
            }
        }
    }
    std::vector<size_t> order(units.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](size_t a, size_t b) {
        return tail[a] != tail[b] ? tail[a] > tail[b] : a < b;
    });
    return order;
}

/// Fills one stage after another with the most urgent units that are ready and have room.
class Placer
{
  public:
    Placer(std::vector<Unit>& units, Fit& fit)
        : m_units(units),
          m_fit(fit),
          m_failedIn(units.size(), NONE),
          m_shortIn(units.size(), NONE),
          m_shortOf(units.size(), RESOURCE_COUNT)
    {
    }

    void Run()
    {
        std::vector<size_t> waiting = OrderByUrgency(m_units);
        while (!waiting.empty())
        {
            m_stage = static_cast<uint32_t>(m_fit.stages.size());
            m_fit.stages.emplace_back();
            bool progress = false;
            for (const size_t id : waiting)
            {
                progress = (m_units[id].stage == NONE && TryPlace(id)) || progress;
            }
            if (!progress)
            {
                Force(*std::min_element(waiting.begin(), waiting.end()));
            }
            const auto placed = [this](size_t id) { return m_units[id].stage != NONE; };
            waiting.erase(std::remove_if(waiting.begin(), waiting.end(), placed), waiting.end());
        }
        ListContents();
        CheckLength();
    }

  private:
    /// Collects @p id and all that must be placed no later. @return Whether none must be earlier.
    bool Gather(size_t id, std::vector<size_t>& group, bool quickly) const
    {
        group = {id};
        for (size_t i = 0; i < group.size(); ++i)
        {
            for (const auto [other, gap] : m_units[group[i]].after)
            {
                const uint32_t stage = m_units[other].stage;
                if (stage == NONE ? gap > 0 || (quickly && m_failedIn[other] == m_stage)
                                  : stage + gap > m_stage)
                {
                    return false;
                }
                if (stage == NONE && std::find(group.begin(), group.end(), other) == group.end())
                {
                    group.push_back(other);
                }
            }
        }
        return true;
    }

    Resources UseWith(const std::vector<size_t>& group) const
    {
        Resources used = m_fit.stages.back().used;
        for (const size_t member : group)
        {
            AddResources(used, m_units[member].cost);
        }
        return used;
    }

    void Place(const std::vector<size_t>& group)
    {
        m_fit.stages.back().used = UseWith(group);
        for (const size_t member : group)
        {
            m_units[member].stage = m_stage;
        }
    }

    bool TryPlace(size_t id)
    {
        std::vector<size_t> group;
        if (Gather(id, group, true))
        {
            const Resource shortage = FindShortage(UseWith(group), m_fit.target);
            if (shortage == RESOURCE_COUNT)
            {
                Place(group);
                return true;
            }
            m_shortOf[id] = shortage;
            m_shortIn[id] = m_stage;
        }
        m_failedIn[id] = m_stage;
        return false;
    }

    /// Says why even an empty stage cannot take @p id, and places it anyway to go on.
    void Force(size_t id)
    {
        const Unit& unit = m_units[id];
        std::vector<size_t> group;
        if (!Gather(id, group, false))
        {
            Refuse(m_fit,
                   "rules.one_access",
                   unit.source,
                   Concat(unit.shared.empty() ? unit.label : unit.shared,
                          " would have to be in two stages: one path uses it before, and another "
                          "after, something that takes a stage"));
            Place({id});
            return;
        }
        const Resources need = UseWith(group);
        const Resource shortage = FindShortage(need, m_fit.target);
        const auto reported = [&](const Violation& violation) {
            return violation.limit == "stateful_alu.blocks" &&
                   StartsWith(violation.message, unit.shared + " ");
        };
        if (shortage != RESOURCE_COUNT &&
            std::none_of(m_fit.violations.begin(), m_fit.violations.end(), reported))
        {
            Refuse(
                m_fit,
                Concat("stage.", ToString(shortage)).c_str(),
                unit.source,
                Concat(unit.label,
                       " needs ",
                       need[shortage],
                       " ",
                       ToString(shortage),
                       "; a stage of ",
                       m_fit.target.name,
                       " has ",
                       m_fit.target.perStage[shortage],
                       unit.shared.empty() ? ", and spreading it over stages does not help" : ""));
        }
        Place(group);
    }

    void ListContents()
    {
        // Conditions come last: they say least about a stage.
        for (const bool gateways : {false, true})
        {
            for (const Unit& unit : m_units)
            {
                StageUse& stage = m_fit.stages[unit.stage];
                auto& contents = (unit.inEgress ? stage.egress : stage.ingress).contents;
                if ((unit.cost[GATEWAYS] > 0) == gateways &&
                    std::find(contents.begin(), contents.end(), unit.label) == contents.end())
                {
                    contents.push_back(unit.label);
                }
            }
        }
    }

    /// @return what kept @p id out of the stage before its own
    std::string ExplainLateness(size_t id) const
    {
        // Whatever holds back a unit that must not be later holds back this one too.
        std::vector<size_t> group = {id};
        const uint32_t stage = m_units[id].stage;
        for (size_t i = 0; i < group.size(); ++i)
        {
            if (m_shortIn[group[i]] + 1 == stage)
            {
                const Resource shortage = m_shortOf[group[i]];
                return Concat("the stages before have too few ",
                              ToString(shortage),
                              " left (",
                              m_fit.target.perStage[shortage],
                              " each)");
            }
            for (const auto [other, gap] : m_units[group[i]].after)
            {
                if (gap > 0 && m_units[other].stage + gap == stage)
                {
                    return Concat("it depends on ", m_units[other].label, " in stage ", stage - 1);
                }
                if (m_units[other].stage == stage &&
                    std::find(group.begin(), group.end(), other) == group.end())
                {
                    group.push_back(other);
                }
            }
        }
        return "the stages before are full";
    }

    void CheckLength()
    {
        const Target& target = m_fit.target;
        for (size_t id = 0; m_fit.stages.size() > target.stages && id < m_units.size(); ++id)
        {
            const Unit& unit = m_units[id];
            if (unit.stage == target.stages)
            {
                Refuse(m_fit,
                       "chip.stages",
                       unit.source,
                       Concat("the program needs ",
                              m_fit.stages.size(),
                              " stages and ",
                              target.name,
                              " has ",
                              target.stages,
                              ": ",
                              unit.label,
                              " is left over, because ",
                              ExplainLateness(id)));
                return;
            }
        }
    }

    std::vector<Unit>& m_units;       ///< being placed
    Fit& m_fit;                       ///< takes the stages
    uint32_t m_stage = 0;             ///< being filled
    std::vector<uint32_t> m_failedIn; ///< by unit: the last stage that did not take it
    std::vector<uint32_t> m_shortIn;  ///< by unit: the last stage that had no room for it
    std::vector<Resource> m_shortOf;  ///< by unit: what that stage lacked
};

} // namespace

void
PlaceUnits(std::vector<Unit>& units, Fit& fit)
{
    Placer(units, fit).Run();
}

} // namespace ns3::innet::pisa
