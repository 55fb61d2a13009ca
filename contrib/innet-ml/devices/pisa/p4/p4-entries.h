// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_P4_ENTRIES_H
#define INNET_P4_ENTRIES_H

/**
 * @file
 * Entries in the terms of a printed program, and the formats that they are printed in.
 */

#include "p4-layout.h"

namespace ns3::innet
{

/// An entry or a default, checked against its table.
struct P4Entry
{
    const pisa::TableEntry* entry = nullptr; ///< as given
    pisa::Id table = pisa::NONE;             ///< its table
    pisa::Id action = pisa::NONE;            ///< its action; NONE if it names a member or a group
    size_t rank = 0;     ///< 1 for the entry that wins over all others; 0 if the table needs none
    size_t siblings = 0; ///< the entries of its table
};

/// The value of one cell of a printed register.
struct P4Cell
{
    pisa::Id reg = pisa::NONE;    ///< the register
    uint32_t index = 0;           ///< the cell
    pisa::Value low;              ///< its value, or that of its low half
    pisa::Value high;             ///< that of its high half
    std::optional<uint32_t> pipe; ///< whose cell; else every pipe's
};

/// A member of an action profile, with the action that it runs.
struct P4Member
{
    const pisa::ProfileMember* member = nullptr; ///< as given
    pisa::Id profile = pisa::NONE;               ///< its profile
    pisa::Id action = pisa::NONE;                ///< its action
};

/// @return those of @p entries whose table is printed, in their order. @param defaults They have no
/// keys.
std::vector<P4Entry> ResolveEntries(const P4Layout& layout,
                                    const std::vector<pisa::TableEntry>& entries,
                                    bool defaults);

/// @return the cells that @p entries give a value
std::vector<P4Cell> ResolveCells(const P4Layout& layout, const pisa::Entries& entries);

/// @return the members of the profiles that are printed, by profile and then by id
std::vector<P4Member> ResolveMembers(const P4Layout& layout, const pisa::Entries& entries);

/// @return the replicas of @p group, in runs of rising ports that share a replication id
std::vector<std::vector<pisa::Replica>> SplitIntoNodes(const pisa::MulticastGroup& group);

/// Puts first the entries of @p table that win where several match.
void SortByPrecedence(const pisa::Table& table, std::vector<const pisa::TableEntry*>& entries);

/// @return the bits of @p value that are set in @p mask
pisa::Value MaskValue(const pisa::Value& value, const pisa::Value& mask);

/// A match in the form that its key's kind takes.
struct P4Match
{
    pisa::Value first;  ///< the value, or the lower bound
    pisa::Value second; ///< the prefix length, the mask or the upper bound; unused if exact
    bool any = false;   ///< whether it matches everything
};

/// @return @p match in the form that @p key takes
P4Match ResolveMatch(const pisa::Key& key, const pisa::Match& match);

/// @return the name of the control that holds @p id among its @p objects; null if
/// neither
const char* FindControl(const P4Layout& layout,
                        std::set<pisa::Id> P4Control::*objects,
                        pisa::Id id);

/// @return @p entries as commands of simple_switch_CLI
std::string PrintCliCommands(const P4Layout& layout, const pisa::Entries& entries);

/// @return @p entries as the P4 tutorials' runtime JSON, for the program in @p stem.p4
std::string PrintTutorialsJson(const P4Layout& layout,
                               const pisa::Entries& entries,
                               const std::string& stem);

/// @return @p entries as a script for bfrt_python, for the program in @p stem.p4
std::string PrintBfrtPython(const P4Layout& layout,
                            const pisa::Entries& entries,
                            const std::string& stem,
                            const std::vector<uint32_t>& ports);

} // namespace ns3::innet

#endif // INNET_P4_ENTRIES_H
