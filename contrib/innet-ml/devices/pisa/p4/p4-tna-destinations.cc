// SPDX-License-Identifier: GPL-2.0-only

// A Tofino drops a packet that ingress gives no port, and v1model sends it to port 0.

#include "p4-layout.h"

#include "ns3/pisa-rewrite.h"

#include <algorithm>

namespace ns3::innet
{

using namespace pisa;

namespace
{

/// Follows the paths through ingress that one switch's entries allow.
class DestinationFinder
{
  public:
    DestinationFinder(const Program& program, const Entries& entries)
        : m_program(program),
          m_entries(entries)
    {
    }

    bool CanEndWithNone()
    {
        return Follow(m_program.ingress) || m_exits;
    }

  private:
    /// @return whether a packet with no destination can still have none after @p block
    bool Follow(const Block& block)
    {
        return std::all_of(block.begin(), block.end(), [this](const Statement& statement) {
            return Follow(statement);
        });
    }

    bool Follow(const Statement& statement)
    {
        switch (statement.kind)
        {
        case StatementKind::EXIT:
            m_exits = true;
            return false;
        case StatementKind::DROP:
            return false;
        case StatementKind::CALL:
            return Follow(m_program.actions[statement.id].body);
        case StatementKind::IF: {
            const bool taken = Follow(statement.body);
            return Follow(statement.otherwise) || taken;
        }
        case StatementKind::APPLY:
        case StatementKind::SWITCH:
            return FollowTable(statement);
        default:
            return std::none_of(statement.targets.begin(),
                                statement.targets.end(),
                                [](const Expr& target) {
                                    const Expr& whole = Unwrap(target);
                                    return whole.op == Op::FIELD &&
                                           (whole.id == EGRESS_SPEC || whole.id == MCAST_GRP);
                                });
        }
    }

    bool FollowTable(const Statement& statement)
    {
        const Table& table = m_program.tables[statement.id];
        std::set<std::string> onHit;
        std::set<std::string> onMiss = {
            table.defaultAction == NONE ? "" : m_program.actions[table.defaultAction].name};
        std::set<std::string> members;
        for (const ProfileMember& member : m_entries.members)
        {
            if (table.profile != NONE && member.profile == m_program.profiles[table.profile].name)
            {
                members.insert(member.action);
            }
        }
        for (const TableEntry& entry : table.constEntries)
        {
            onHit.insert(entry.action);
        }
        for (const TableEntry& entry : m_entries.tables)
        {
            if (entry.table == table.name && !entry.action.empty())
            {
                onHit.insert(entry.action);
            }
        }
        onHit.insert(members.begin(), members.end());
        for (const TableEntry& entry : m_entries.defaults)
        {
            if (entry.table == table.name)
            {
                onMiss = entry.action.empty() ? members : std::set{entry.action};
            }
        }
        bool open = false;
        for (const std::set<std::string>* names : {&onHit, &onMiss})
        {
            for (const std::string& name : *names)
            {
                open = FollowAction(statement, name, names == &onHit) || open;
            }
        }
        return open;
    }

    /// Follows the action called @p name, if there is one, and the branch that comes after it.
    bool FollowAction(const Statement& apply, const std::string& name, bool hit)
    {
        const Block* next =
            hit && apply.kind == StatementKind::APPLY ? &apply.body : &apply.otherwise;
        for (const Id id : m_program.tables[apply.id].actions)
        {
            if (m_program.actions[id].name != name)
            {
                continue;
            }
            if (!Follow(m_program.actions[id].body))
            {
                return false;
            }
            for (const Case& branch : apply.cases)
            {
                const auto& ids = branch.actions;
                next = std::find(ids.begin(), ids.end(), id) != ids.end() ? &branch.body : next;
            }
        }
        return Follow(*next);
    }

    const Program& m_program; ///< followed
    const Entries& m_entries; ///< say which actions can run
    bool m_exits = false;     ///< whether a packet can leave ingress early with no destination
};

} // namespace

bool
CanLackDestination(const Program& program, const Entries& entries)
{
    return DestinationFinder(program, entries).CanEndWithNone();
}

} // namespace ns3::innet
