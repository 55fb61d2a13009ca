// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWEEP_VALUES_H
#define SWEEP_VALUES_H

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace ns3::innet::sweep
{

/// The most runs that one sweep may have.
constexpr std::size_t MAX_RUNS = 100000;

/// What a scenario's --list-flags says that a flag takes.
struct ValueType
{
    std::string kind;                 ///< "integer", "rate", "choice" and so on.
    std::vector<std::string> choices; ///< For a choice.
};

/**
 * Reads values and ranges, separated by commas. A range is FIRST:LAST:STEP or FIRST:LAST:xFACTOR;
 * whole numbers need no step. A backslash before a comma or a colon makes it part of the value.
 * @return The distinct values in order, spelled so that equal values are equal text.
 */
std::vector<std::string> ExpandValues(const ValueType& type, const std::string& text);

/// @return One value, spelled as ExpandValues does. Throws InputError if the type has no such
/// value.
std::string Respell(const ValueType& type, const std::string& value);

/// @return A value in its base unit (bytes, bits a second, picoseconds), if it is a number.
std::optional<double> ToNumber(const ValueType& type, const std::string& value);

} // namespace ns3::innet::sweep

#endif // SWEEP_VALUES_H
