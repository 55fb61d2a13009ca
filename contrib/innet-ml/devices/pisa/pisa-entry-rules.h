// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_ENTRY_RULES_H
#define INNET_PISA_ENTRY_RULES_H

/**
 * @file
 * Whether entries suit their program. Each function throws InputError if not.
 */

#include "pisa-program.h"

namespace ns3::innet::pisa
{

/// Throws "there is no NOUN 'name'", with the nearest of @p names.
[[noreturn]] void FailUnknownName(const std::string& noun,
                                  const std::string& name,
                                  const std::vector<std::string>& names);

/// @return the names of @p objects
template <typename T>
std::vector<std::string>
NamesOf(const std::vector<T>& objects)
{
    std::vector<std::string> names;
    names.reserve(objects.size());
    for (const T& object : objects)
    {
        names.push_back(object.name);
    }
    return names;
}

/// @return the index of the one of @p objects, a @p noun each, that is called @p name
template <typename T>
Id
RequireName(const std::vector<T>& objects, const std::string& name, const std::string& noun)
{
    const Id id = FindByName(objects, name);
    if (id == NONE)
    {
        FailUnknownName(noun, name, NamesOf(objects));
    }
    return id;
}

/// @return the names of the actions of @p table, in its order
std::vector<std::string> ActionNames(const Program& program, const Table& table);

/// Checks that @p value fits the @p width bits of the thing called @p name.
void CheckFits(const Value& value, uint32_t width, const std::string& name);

/// Checks an action and its arguments. @return its position among the actions of @p table
uint32_t CheckActionCall(const Program& program,
                         const Table& table,
                         const std::string& action,
                         const std::vector<Value>& args);

/// Checks the number, forms and widths of an entry's @p matches.
void CheckMatches(const Table& table, const std::vector<Match>& matches);

/// Checks an entry's matches, and its action unless it names a member or group.
void CheckEntry(const Program& program, const Table& table, const TableEntry& entry);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_ENTRY_RULES_H
