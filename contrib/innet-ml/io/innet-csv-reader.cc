// SPDX-License-Identifier: GPL-2.0-only

#include "innet-columns.h"
#include "innet-csv.h"
#include "innet-fields.h"
#include "innet-text-file.h"

#include "ns3/innet-error.h"
#include "ns3/innet-quantity.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

namespace ns3::innet
{

namespace
{

/// How many rows are searched for the header, and looked at to find the separator.
constexpr std::size_t LEADING_ROWS = 20;

/// Column names match whatever their letter case and separators, and in the plural.
bool
IsCalled(std::string_view written, std::string_view name)
{
    // The "s" of "start_s" is a unit.
    const bool plural =
        written.size() > 1 && std::isalpha(static_cast<uint8_t>(written[written.size() - 2])) != 0;
    const std::string key = GetNameKey(written);
    return key == GetNameKey(name) || (plural && key == GetNameKey(name) + "s");
}

bool
IsNumber(std::string cell)
{
    std::replace(cell.begin(), cell.end(), ',', '.');
    return TryParseReal(cell).has_value();
}

/// @return Whether a row is data: it has a number, or half of its cells say that one is missing.
bool
IsData(const std::vector<std::string>& cells)
{
    const auto isMissing = [](const std::string& cell) {
        const std::string key = GetNameKey(cell);
        return (key.empty() && !cell.empty()) || key == "na" || key == "null" || key == "none";
    };
    const std::size_t missing = std::count_if(cells.begin(), cells.end(), isMissing);
    return std::any_of(cells.begin(), cells.end(), IsNumber) ||
           (cells.size() > 1 && 2 * missing >= cells.size());
}

/// @return Whether a row can only be pandas' names for columns: 0, 1, 2 after an index, or to 4.
bool
IsNumbering(const std::vector<std::string>& cells)
{
    const std::size_t first = !cells.empty() && cells[0].empty() ? 1 : 0;
    bool counts = cells.size() >= (first == 1 ? 3 : 5);
    for (std::size_t i = first; counts && i < cells.size(); ++i)
    {
        counts = cells[i] == std::to_string(i - first);
    }
    return counts;
}

/// A spreadsheet's error, such as #N/A or #DIV/0!, is a cell: its row must not vanish unseen.
bool
IsComment(std::string_view row)
{
    if (!StartsWith(row, "#"))
    {
        return false;
    }
    const std::string_view cell = Trim(row.substr(0, row.find_first_of(",;\t\n")));
    const bool shouts = cell.find_first_of(" abcdefghijklmnopqrstuvwxyz") == std::string_view::npos;
    return !shouts || !(cell == "#N/A" || EndsWith(cell, "!") || EndsWith(cell, "?"));
}

/// @return Whether @p line is two or more numbers between @p separator.
bool
IsRowOfNumbers(std::string_view line, char separator)
{
    const std::vector<std::string> cells = Split(line, separator);
    return cells.size() > 1 && std::all_of(cells.begin(), cells.end(), IsNumber);
}

/// @return Whether the first cells of @p text show that its decimal mark is a point.
bool
HasDecimalPoints(std::string_view text)
{
    text = text.substr(0, 4096);
    while (text.find_first_of(";\"\n") != std::string_view::npos)
    {
        const std::size_t end = text.find_first_of(";\"\n");
        const std::string_view cell = Trim(text.substr(0, end));
        if (cell.find('.') != std::string_view::npos && !MayHaveThousandsPoint(cell) &&
            TryParseReal(cell))
        {
            return true;
        }
        text.remove_prefix(end + 1);
    }
    return false;
}

/**
 * Picks the separator of a row of numbers, or else the one that the most leading lines hold. A
 * comma loses a tie, since beside another separator it is a decimal comma; but "1,<tab>2" is
 * separated by commas.
 */
char
FindSeparator(std::string_view text)
{
    constexpr std::array<char, 3> CANDIDATES = {';', '\t', ','};
    std::array<int, 3> lines{};
    LineReader reader = LineReader::FromText("", std::string(text.substr(0, 1 << 20)), '#');
    for (std::size_t row = 0; row < LEADING_ROWS && reader.Next(); ++row)
    {
        std::string bare;
        bool quoted = false;
        for (const char c : reader.GetLine())
        {
            quoted = quoted != (c == '"');
            const bool padding = c == '\t' && !bare.empty() && bare.back() == ',';
            bare.append(quoted || padding ? 0 : 1, c);
        }
        for (std::size_t i = 0; i < CANDIDATES.size(); ++i)
        {
            if (CANDIDATES[i] != ',' && IsRowOfNumbers(bare, CANDIDATES[i]))
            {
                return CANDIDATES[i];
            }
            lines[i] += bare.find(CANDIDATES[i]) != std::string::npos ? 1 : 0;
        }
    }
    const auto* best = std::max_element(lines.begin(), lines.end());
    return *best == 0 ? ',' : CANDIDATES[best - lines.begin()];
}

} // namespace

CsvReader::CsvReader(const std::string& path,
                     const std::vector<std::string>& expected,
                     CsvHeader header)
    : m_path(path),
      m_text(ReadTextFile(path))
{
    if (ToLower(m_text.substr(0, 4)) == "sep=" && m_text.size() > 5 && m_text[5] == '\n')
    {
        m_separator = m_text[4]; // Excel's own hint.
        m_position = {6, 2};
    }
    else
    {
        m_separator = FindSeparator(m_text);
    }
    if (header != CsvHeader::NONE)
    {
        FindHeader(expected, header);
    }
}

void
CsvReader::FindHeader(const std::vector<std::string>& expected, CsvHeader header)
{
    const Position start = m_position;
    for (std::size_t row = 0; !expected.empty() && row < LEADING_ROWS && ReadRow(); ++row)
    {
        if (IsHeader(expected))
        {
            m_header = m_cells;
            return;
        }
    }

    // Rows of text stand above the first row with a number in it. The header is the widest of them.
    m_position = start;
    Position data = start;
    Position afterHeader;
    std::vector<std::string> widest;
    std::size_t widestLine = 0;
    for (std::size_t row = 0; row < LEADING_ROWS && ReadRow(); ++row)
    {
        // Where there must be a header, its names may be numbers, as pandas gives them.
        const bool numbered = expected.empty() &&
                              (header == CsvHeader::REQUIRED || IsNumbering(m_cells)) &&
                              (widest.empty() || (widest.size() == 1 && m_cells.size() > 2));
        if (IsData(m_cells) && !numbered)
        {
            break;
        }
        data = m_position;
        if (m_cells.size() > widest.size())
        {
            widest = m_cells;
            widestLine = m_rowLine;
            afterHeader = m_position;
        }
    }
    const bool onlyTitle = widest.size() == 1 && m_cells.size() > 2;
    if (expected.empty() && !widest.empty() && !onlyTitle)
    {
        m_header = widest;
        m_position = afterHeader;
        m_rowLine = widestLine;
        return;
    }
    const bool named = !expected.empty() && widest.size() >= std::max<size_t>(expected.size(), 2);
    if (header == CsvHeader::OPTIONAL && !named)
    {
        m_header = expected;
        m_position = data;
        return;
    }
    m_header = widest;
    m_rowLine = widestLine;
    const auto missing = std::find_if(expected.begin(), expected.end(), [this](const auto& name) {
        return !FindColumn(name);
    });
    Fail(
        missing == expected.end()
            ? "expected a header row"
            : Concat("no column ", Quote(*missing), "; expected the header ", Join(expected, ",")));
}

bool
CsvReader::IsHeader(const std::vector<std::string>& expected) const
{
    return std::all_of(expected.begin(), expected.end(), [this](const std::string& name) {
        return std::any_of(m_cells.begin(), m_cells.end(), [&name](const std::string& cell) {
            return IsCalled(cell, name);
        });
    });
}

std::string
CsvReader::ReadCell()
{
    auto& [at, line] = m_position;
    const std::array<char, 3> stops = {m_separator, '\n', 0};
    while (m_text[at] == ' ' || (m_text[at] == '\t' && m_separator != '\t'))
    {
        ++at;
    }
    std::string cell;
    // Each turn reads one quoted run; a doubled quote joins two of them.
    for (bool first = true; m_text[at] == '"'; first = false)
    {
        const std::size_t close = m_text.find('"', at + 1);
        if (close == std::string::npos)
        {
            Fail("a quotation mark is never closed");
        }
        const std::string_view run(m_text.data() + at + 1, close - at - 1);
        cell.append(first ? 0 : 1, '"').append(run);
        line += std::count(run.begin(), run.end(), '\n');
        at = close + 1;
    }
    const std::size_t end = std::min(m_text.find_first_of(stops.data(), at), m_text.size());
    cell.append(m_text, at, end - at);
    at = end;
    return std::string(Trim(cell));
}

bool
CsvReader::ReadRow()
{
    auto& [at, line] = m_position;
    m_cells.clear();
    while (m_cells.empty() && at < m_text.size())
    {
        m_rowLine = line;
        if (IsComment(std::string_view(m_text).substr(at)))
        {
            at = std::min(m_text.find('\n', at), m_text.size());
        }
        else
        {
            m_cells.push_back(ReadCell());
        }
        while (m_text[at] == m_separator)
        {
            ++at;
            m_cells.push_back(ReadCell());
        }
        ++at;
        ++line;
        while (!m_cells.empty() && m_cells.back().empty())
        {
            m_cells.pop_back();
        }
    }
    return !m_cells.empty();
}

bool
CsvReader::Next()
{
    const bool found = ReadRow();
    if (!m_header.empty() && m_cells.size() > m_header.size())
    {
        Fail(Concat("this row has ", m_cells.size(), " cells, for ", m_header.size(), " columns"));
    }
    return found;
}

const std::vector<std::string>&
CsvReader::GetHeader() const
{
    return m_header;
}

std::optional<std::size_t>
CsvReader::FindColumn(std::string_view name) const
{
    const bool exact = std::find(m_header.begin(), m_header.end(), name) != m_header.end();
    std::optional<std::size_t> found;
    for (std::size_t i = 0; i < m_header.size(); ++i)
    {
        if (exact ? m_header[i] == name : IsCalled(m_header[i], name))
        {
            if (found)
            {
                throw InputError(m_path, 0, "two columns are called " + Quote(name));
            }
            found = i;
        }
    }
    return found;
}

std::size_t
CsvReader::GetColumn(std::string_view name) const
{
    const auto column = FindColumn(name);
    if (!column)
    {
        throw InputError(m_path, 0, "has no column " + Quote(name));
    }
    return *column;
}

std::size_t
CsvReader::GetSize() const
{
    return m_cells.size();
}

const std::string&
CsvReader::GetText(std::size_t column) const
{
    static const std::string empty;
    return column < m_cells.size() ? m_cells[column] : empty;
}

std::string
CsvReader::GetNumberText(std::size_t column) const
{
    const std::string& text = GetText(column);
    if (text.empty())
    {
        FailCell(column, "a number is missing");
    }
    try
    {
        if (m_separator == ';' && MayHaveThousandsPoint(text) && !HasDecimalPoints(m_text))
        {
            RefuseThousandsPoint(text);
        }
        return ReplaceDecimalComma(text, m_separator);
    }
    catch (const InputError& error)
    {
        FailCell(column, error.what());
    }
}

double
CsvReader::GetAnyReal(std::size_t column) const
{
    const auto value = TryParseReal(GetNumberText(column));
    if (!value)
    {
        FailCell(column, Quote(GetText(column)) + " is not a number");
    }
    return *value;
}

double
CsvReader::GetReal(std::size_t column) const
{
    const double value = GetAnyReal(column);
    if (!std::isfinite(value))
    {
        FailCell(column, Quote(GetText(column)) + " is not a finite number");
    }
    return value;
}

int64_t
CsvReader::GetInteger(std::size_t column, int64_t least, int64_t most) const
{
    const std::string text = GetNumberText(column);
    try
    {
        return ParseInteger(text, least, most);
    }
    catch (const InputError& error)
    {
        FailCell(column, error.what());
    }
}

std::size_t
CsvReader::GetLineNumber() const
{
    return m_rowLine;
}

void
CsvReader::Fail(const std::string& message) const
{
    throw InputError(m_path, m_rowLine, message);
}

void
CsvReader::FailCell(std::size_t column, const std::string& message) const
{
    Fail((column < m_header.size() ? m_header[column] : Concat("cell ", column + 1)) + ": " +
         message);
}

} // namespace ns3::innet
