// SPDX-License-Identifier: GPL-2.0-only

#include "innet-columns.h"

#include "ns3/innet-error.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <set>

namespace ns3::innet
{

namespace
{

constexpr std::array<std::pair<const char*, Picoseconds>, 5> TIME_UNITS = {
    {{"us", MICROSECOND}, {"ms", MILLISECOND}, {"ns", NANOSECOND}, {"ps", 1}, {"s", SECOND}}};

bool
IsOneOf(std::string_view key, std::initializer_list<std::string_view> keys)
{
    return std::find(keys.begin(), keys.end(), key) != keys.end();
}

bool
IsRemarkName(const std::string& key)
{
    const auto isWordOfKey = [&key](const std::string& word) {
        return StartsWith(key, word) || EndsWith(key, word) || EndsWith(key, word + "s");
    };
    const std::array<std::string, 5> words = {"note", "remark", "comment", "description", "name"};
    return std::any_of(words.begin(), words.end(), isWordOfKey);
}

/// Prose has three words or more, and does not repeat as a category such as "game over" would.
bool
IsProse(const std::vector<std::string>& cells)
{
    return std::set(cells.begin(), cells.end()).size() == cells.size() &&
           std::any_of(cells.begin(), cells.end(), [](const std::string& cell) {
               return SplitWords(cell).size() >= 3;
           });
}

} // namespace

std::string
GetNameKey(std::string_view name)
{
    std::string key(name);
    boost::replace_all(key, "\xC2\xB5", "u"); // The two micro signs
    boost::replace_all(key, "\xCE\xBC", "u");
    boost::replace_all(key, "\xC2\xA0", ""); // A no-break space
    const auto isMark = [](uint8_t byte) { return byte < 0x80 && std::isalnum(byte) == 0; };
    key.erase(std::remove_if(key.begin(), key.end(), isMark), key.end());
    return ToLower(key);
}

bool
ReadTruth(const CsvReader& csv, std::size_t column)
{
    try
    {
        return !csv.GetText(column).empty() && ParseBool(csv.GetText(column));
    }
    catch (const InputError& error)
    {
        csv.Fail(csv.GetHeader().at(column) + ": " + error.what());
    }
}

double
TimeColumn::GetMicroseconds(const CsvReader& csv) const
{
    return csv.GetReal(position) * ToMicroseconds(static_cast<double>(unit));
}

TableColumns::TableColumns(const CsvReader& csv)
    : m_csv(csv),
      m_taken(csv.GetHeader().size())
{
}

std::optional<std::size_t>
TableColumns::Take(const std::vector<std::string>& names)
{
    m_known.push_back(names.front());
    for (const std::string& name : names)
    {
        if (const auto column = m_csv.FindColumn(name); column && !m_taken[*column])
        {
            m_taken[*column] = true;
            return column;
        }
    }
    return std::nullopt;
}

std::size_t
TableColumns::Require(const std::string& name)
{
    Take({name});
    return m_csv.GetColumn(name);
}

std::optional<TimeColumn>
TableColumns::TakeTime(const std::string& stem)
{
    m_known.push_back(stem + "_us");
    for (const auto& [suffix, unit] : TIME_UNITS)
    {
        const auto column = m_csv.FindColumn(stem + "_" + suffix);
        // "durations" is a plural, and says nothing of seconds.
        if (column && ToLower(m_csv.GetHeader()[*column]) != stem + "s")
        {
            m_taken[*column] = true;
            return TimeColumn{*column, unit};
        }
    }
    return std::nullopt;
}

void
TableColumns::TakeIndexes()
{
    for (const std::size_t column : GetRest())
    {
        const std::string key = GetNameKey(m_csv.GetHeader()[column]);
        if ((key.empty() && column == 0) || StartsWith(key, "unnamed0"))
        {
            m_taken[column] = true;
        }
        else if (IsOneOf(key, {"id", "index", "idx"}))
        {
            std::vector<std::string> cells = ReadCells(column);
            std::sort(cells.begin(), cells.end());
            m_taken[column] = std::adjacent_find(cells.begin(), cells.end()) == cells.end();
        }
    }
}

void
TableColumns::TakeRemarks()
{
    for (const std::size_t column : GetRest())
    {
        const std::string key = GetNameKey(m_csv.GetHeader()[column]);
        if (StartsWith(key, "note") || StartsWith(key, "remark"))
        {
            m_taken[column] = true;
            continue;
        }
        const std::vector<std::string> cells = ReadCells(column);
        const std::size_t numbers =
            std::count_if(cells.begin(), cells.end(), [](const std::string& cell) {
                return TryParseReal(cell).has_value();
            });
        const bool prose = numbers == 0 && IsProse(cells);
        m_taken[column] = cells.empty() || prose || (IsRemarkName(key) && numbers < cells.size());
    }
}

std::vector<std::size_t>
TableColumns::GetRest() const
{
    std::vector<std::size_t> rest;
    for (std::size_t column = 0; column < m_taken.size(); ++column)
    {
        if (!m_taken[column])
        {
            rest.push_back(column);
        }
    }
    return rest;
}

void
TableColumns::RefuseRest()
{
    TakeIndexes();
    TakeRemarks();
    RefuseNearMisses();
    for (const std::size_t column : GetRest())
    {
        Refuse(column,
               "may bear on the result, but only " + Join(m_known, ", ") +
                   " are read; remove it, or begin its name with 'note' if it is a remark");
    }
}

void
TableColumns::RefuseNearMisses() const
{
    for (const std::size_t column : GetRest())
    {
        const std::string hint = Suggest(m_csv.GetHeader()[column], m_known);
        if (!hint.empty())
        {
            Refuse(column, "is not one that is read" + hint + " If not, remove or rename it");
        }
    }
}

void
TableColumns::Refuse(std::size_t column, const std::string& problem) const
{
    const std::string& name = m_csv.GetHeader().at(column);
    m_csv.Fail(name.empty() ? Concat("column ", column + 1, ", which has no name, ", problem)
                            : Concat("the column ", Quote(name), " ", problem));
}

std::vector<std::string>
TableColumns::ReadCells(std::size_t column) const
{
    std::vector<std::string> cells;
    for (CsvReader rows = m_csv; rows.Next();)
    {
        if (!rows.GetText(column).empty())
        {
            cells.push_back(rows.GetText(column));
        }
    }
    return cells;
}

} // namespace ns3::innet
