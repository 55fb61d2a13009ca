// SPDX-License-Identifier: GPL-2.0-only

#include "innet-fields.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr std::size_t MAX_TITLE_ROWS = 20;
constexpr std::string_view DIGITS = "0123456789";

/// A line, taken apart.
struct Row
{
    char separator;
    std::vector<std::string> fields;
};

std::string_view
RemoveSign(std::string_view text)
{
    return text.substr(StartsWith(text, "-") || StartsWith(text, "+") ? 1 : 0);
}

std::size_t
CountLeadingDigits(std::string_view text)
{
    return std::min(text.find_first_not_of(DIGITS), text.size());
}

bool
BeginsWithNumber(std::string_view field)
{
    field = RemoveSign(field);
    return CountLeadingDigits(field.substr(StartsWith(field, ".") ? 1 : 0)) > 0;
}

/// @return The words of a row between @p separator; none if a cell holds several.
std::vector<std::string>
SplitCells(std::string_view line, char separator)
{
    std::vector<std::string> cells(1);
    bool quoted = false;
    for (const char c : line)
    {
        if (c == '"')
        {
            quoted = !quoted;
        }
        else if (c == separator && !quoted)
        {
            cells.emplace_back();
        }
        else
        {
            cells.back() += c;
        }
    }
    for (std::string& cell : cells)
    {
        cell = std::string(Trim(cell));
        if (cell.find_first_of(" \t") != std::string::npos)
        {
            return {};
        }
    }
    return cells;
}

Row
SplitRow(const LineReader& lines)
{
    Row row{' ', lines.GetWords()};
    std::string_view line = lines.GetLine();
    if (line.find_first_of(";,\"") == std::string_view::npos)
    {
        return row;
    }
    const char separator = line.find(';') != std::string_view::npos ? ';' : ',';
    line = line.substr(0, line.find_last_not_of(";, \t") + 1); // A spreadsheet pads short rows.
    if (auto cells = SplitCells(line, separator); !cells.empty())
    {
        return {separator, std::move(cells)};
    }
    std::string bare(line);
    bare.erase(std::remove(bare.begin(), bare.end(), '"'), bare.end());
    row.fields = SplitWords(bare);
    return row;
}

} // namespace

bool
NextRow(LineReader& lines)
{
    while (lines.Next())
    {
        const std::string_view line = lines.GetLine();
        if (line.find_first_not_of(";,\" \t") != std::string_view::npos)
        {
            return true;
        }
    }
    return false;
}

void
SkipTitle(LineReader& lines)
{
    for (std::size_t row = 0; row < MAX_TITLE_ROWS; ++row)
    {
        const std::vector<std::string> fields = SplitRow(lines).fields;
        const std::size_t numbers = std::count_if(fields.begin(), fields.end(), BeginsWithNumber);
        if (2 * numbers >= fields.size() || !NextRow(lines))
        {
            return;
        }
    }
}

std::vector<std::string>
GetFields(const LineReader& lines)
{
    Row row = SplitRow(lines);
    try
    {
        for (std::size_t i = 0; i < row.fields.size(); ++i)
        {
            std::string& field = row.fields[i];
            if (field.empty())
            {
                throw InputError(Concat("cell ", i + 1, " is empty"));
            }
            if (row.separator == ';' && MayHaveThousandsPoint(field))
            {
                RefuseThousandsPoint(field);
            }
            field = ReplaceDecimalComma(std::move(field), row.separator);
        }
    }
    catch (const InputError& error)
    {
        lines.Fail(error.what());
    }
    return std::move(row.fields);
}

std::string
ReplaceDecimalComma(std::string cell, char separator)
{
    const std::size_t comma = cell.find(',');
    if (comma == std::string::npos || comma != cell.find_last_of(",.") ||
        cell.find('.') != std::string::npos)
    {
        return cell;
    }
    const std::string_view whole = RemoveSign(std::string_view(cell).substr(0, comma));
    if (CountLeadingDigits(whole) != whole.size())
    {
        return cell;
    }
    const std::size_t decimals = CountLeadingDigits(std::string_view(cell).substr(comma + 1));
    if (separator != ';' && decimals == 3 && whole != "0")
    {
        throw InputError(Quote(cell) + " may mean thousands or decimals; write it with no comma");
    }
    cell[comma] = '.';
    return cell;
}

bool
MayHaveThousandsPoint(std::string_view cell)
{
    cell = RemoveSign(cell);
    const std::size_t whole = CountLeadingDigits(cell);
    return whole >= 1 && whole <= 3 && cell[0] != '0' && cell.size() == whole + 4 &&
           cell[whole] == '.' && CountLeadingDigits(cell.substr(whole + 1)) == 3;
}

void
RefuseThousandsPoint(std::string_view cell)
{
    throw InputError(Quote(cell) + " may mean thousands or decimals between semicolons; write it " +
                     "with a decimal comma, or with no point");
}

} // namespace ns3::innet
