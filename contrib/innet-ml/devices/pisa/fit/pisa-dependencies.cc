// SPDX-License-Identifier: GPL-2.0-only

// Which unit must follow which; p4c, backends/tofino/bf-p4c/mau/table_dependency_graph.cpp.

#include "pisa-units.h"

#include "ns3/innet-text.h"

#include <algorithm>
#include <map>

namespace ns3::innet::pisa
{
namespace
{

/// @return the units around @p a and @p b, or those themselves, that have one parent; equal if one
///         of the two is in a branch of the other
std::pair<Id, Id>
FindSiblings(const std::vector<Unit>& units, Id a, Id b)
{
    const auto climb = [&](Id from, Id other) {
        const auto holds = [&](Id unit) { return unit <= other && other < units[unit].end; };
        while (!holds(from) && units[from].parent != NONE && !holds(units[from].parent))
        {
            from = units[from].parent;
        }
        return from;
    };
    const Id first = std::min(a, b);
    return std::max(a, b) < units[first].end ? std::pair(first, first)
                                             : std::pair(climb(a, b), climb(b, a));
}

class DependencyFinder
{
  public:
    DependencyFinder(const Program& program, const Target& target, std::vector<Unit>& units)
        : m_program(program),
          m_target(target),
          m_units(units),
          m_gaps(units.size())
    {
    }

    void Run()
    {
        for (Id id = 0; id < m_units.size(); ++id)
        {
            if (id > 0 && m_units[id].inEgress != m_units[id - 1].inEgress)
            {
                m_history.clear();
                m_exits.clear();
            }
            m_units[id].opensBranch = m_units[id].parent != NONE;
            FollowFields(id);
            FollowExits(id);
        }
        for (Id id = 0; m_target.rules.oneNextTable && id < m_units.size(); ++id)
        {
            if (m_units[id].original != NONE)
            {
                FollowPath(id, m_units[id].original);
                FollowPath(m_units[id].original, id);
            }
        }
        for (const auto& [earlier, later] : m_ordered)
        {
            m_units[later].opensBranch = false;
            // A table names only its one successor, so a branch that is entered must be finished.
            for (Id inner = earlier; m_target.rules.oneNextTable && inner < m_units[earlier].end;
                 ++inner)
            {
                m_gaps[later].emplace(inner, 0);
            }
        }
        for (Id id = 0; id < m_units.size(); ++id)
        {
            if (m_units[id].parent != NONE)
            {
                m_gaps[id].emplace(m_units[id].parent, 0);
            }
            for (const auto& [other, gap] : m_gaps[id])
            {
                m_units[id].after.push_back({other, gap});
            }
        }
    }

  private:
    using Earlier = std::pair<Id, Touch>; ///< a unit, and a touch of it

    void Order(Id earlier, Id later, uint32_t gap)
    {
        if (earlier == later || AreExclusive(m_units, earlier, later) ||
            AreIndependent(m_program, m_units[earlier], m_units[later]))
        {
            return;
        }
        for (const Id unit : {earlier, m_units[earlier].original})
        {
            if (unit != NONE)
            {
                m_gaps[later][unit] = std::max(m_gaps[later][unit], gap);
            }
        }
        if (const auto [a, b] = FindSiblings(m_units, earlier, later); a != b)
        {
            m_ordered.emplace(a, b);
        }
    }

    /// @return whether @p touch of unit @p earlier can happen on the way to unit @p later
    bool Precedes(Id earlier, const Touch& touch, Id later) const
    {
        const Unit& unit = m_units[earlier];
        if (unit.leads.empty() || later >= unit.end || later == earlier)
        {
            return true;
        }
        while (m_units[later].parent != earlier)
        {
            later = m_units[later].parent;
        }
        const auto lead = unit.leads.find(m_units[later].branch);
        return lead == unit.leads.end() ||
               std::any_of(lead->second.begin(), lead->second.end(), [&](const Touch& own) {
                   return own.use == touch.use && own.Overlaps(touch);
               });
    }

    void FollowFields(Id id)
    {
        for (const Touch& touch : m_units[id].touches)
        {
            if (touch.use == Touch::IMPLIED)
            {
                continue;
            }
            std::vector<Earlier>& history = m_history[{touch.header, touch.field}];
            for (const auto& [other, earlier] : history)
            {
                if ((touch.Writes() || earlier.Writes()) && touch.Overlaps(earlier) &&
                    Precedes(other, earlier, id))
                {
                    Order(other, id, earlier.Writes() ? 1 : 0);
                }
            }
            history.emplace_back(id, touch);
        }
    }

    /// A table that is applied at @p id and at @p other has one successor, so it ends both paths
    /// from where they part; p4c's PredicationBasedControlEdges.
    void FollowPath(Id id, Id other)
    {
        for (; m_units[id].parent != NONE && (other < id || other >= m_units[id].end);
             id = m_units[id].parent)
        {
            for (Id before = m_units[id].parent + 1; before < id; before = m_units[before].end)
            {
                Order(before, id, 0);
            }
        }
    }

    /// Nothing moves past a unit that can leave the control, in either direction.
    void FollowExits(Id id)
    {
        const bool flagged = m_target.rules.exitTakesStage;
        for (const Id exit : m_exits)
        {
            if (!flagged || id >= m_units[exit].end || m_units[exit].table != NONE)
            {
                Order(exit, id, flagged ? 1 : 0);
            }
        }
        const Id table = m_units[id].table;
        const bool isLast = table != NONE && FindAnnotation(m_program.tables[table].annotations,
                                                            "run_before_exit") != nullptr;
        if (m_units[id].exits)
        {
            m_exits.push_back(id);
        }
        const bool follows = isLast || (m_units[id].exits && m_target.rules.oneNextTable);
        for (Id other = 0; follows && other < id; ++other)
        {
            if (m_units[other].inEgress == m_units[id].inEgress)
            {
                Order(other, id, 0);
            }
        }
    }

    const Program& m_program;                                    ///< has the fields and tables
    const Target& m_target;                                      ///< has the rules
    std::vector<Unit>& m_units;                                  ///< take the result
    std::vector<std::map<Id, uint32_t>> m_gaps;                  ///< by unit: Unit::after, so far
    std::set<std::pair<Id, Id>> m_ordered;                       ///< units of one branch, in order
    std::map<std::pair<Id, Id>, std::vector<Earlier>> m_history; ///< by header and field
    std::vector<Id> m_exits;                                     ///< of the control in hand
};

} // namespace

bool
AreIndependent(const Program& program, const Unit& a, const Unit& b)
{
    const auto ignores = [&](Id table, Id other) {
        const Annotations& all = program.tables[table].annotations;
        return std::any_of(all.begin(), all.end(), [&](const Annotation& pragma) {
            return pragma.name == "ignore_table_dependency" && !pragma.args.empty() &&
                   EndsWith(program.tables[other].name, pragma.args[0]);
        });
    };
    return a.table != NONE && b.table != NONE &&
           (ignores(a.table, b.table) || ignores(b.table, a.table));
}

bool
AreExclusive(const std::vector<Unit>& units, Id a, Id b)
{
    const auto [x, y] = FindSiblings(units, a, b);
    return units[x].branch != units[y].branch;
}

void
FindDependencies(const Program& program, const Target& target, std::vector<Unit>& units)
{
    DependencyFinder(program, target, units).Run();
}

} // namespace ns3::innet::pisa
