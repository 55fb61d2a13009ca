// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_FIELDS_H
#define INNET_FIELDS_H

#include "innet-text-file.h"

#include <string>
#include <string_view>
#include <vector>

/**
 * @file
 * Rows of fields between blanks, as other simulators write their link lists, flow lists and
 * workloads. Such a file may have passed through a spreadsheet, and then has commas, quotes, or
 * semicolons and decimal commas. Tables with named columns are for CsvReader.
 */

namespace ns3::innet
{

/// Moves to the next line that holds more than separators. @return False at the end.
bool NextRow(LineReader& lines);

/// Moves on from a title or column names, if the current row is such: mostly words, not numbers.
void SkipTitle(LineReader& lines);

/// @return The current row's fields, with decimal points. Refuses what could mean two things.
std::vector<std::string> GetFields(const LineReader& lines);

/**
 * @return @p cell with a point for its decimal comma, if it is a number that has one.
 * Throws InputError if the comma may as well mark thousands, as it may unless @p separator is ';'.
 */
std::string ReplaceDecimalComma(std::string cell, char separator);

/// @return Whether @p cell is like "1.234": a whole number where the decimal mark is a comma.
bool MayHaveThousandsPoint(std::string_view cell);

/// Throws the InputError for such a cell between semicolons.
[[noreturn]] void RefuseThousandsPoint(std::string_view cell);

} // namespace ns3::innet

#endif // INNET_FIELDS_H
