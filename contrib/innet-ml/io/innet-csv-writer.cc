// SPDX-License-Identifier: GPL-2.0-only

#include "innet-csv.h"

#include "ns3/innet-quantity.h"

namespace ns3::innet
{

std::string
EscapeCsvCell(std::string_view text)
{
    // A spreadsheet runs a cell that begins so; an apostrophe before it makes it text.
    const bool formula = text.find_first_of("=+-@\t\r") == 0 && !TryParseReal(text);
    std::string cell = Concat(formula ? "'" : "", text);
    if (cell.find_first_of(",;\"\n\r\t") == std::string::npos && !StartsWith(cell, "#"))
    {
        return cell;
    }
    return '"' + Join(Split(cell, '"'), "\"\"") + '"';
}

CsvWriter::CsvWriter(const std::string& path, const std::vector<std::string>& columns)
    : m_file(path)
{
    for (const std::string& column : columns)
    {
        AddCell(column);
    }
    EndRow();
}

void
CsvWriter::EndRow()
{
    if (!m_row.empty())
    {
        m_row.back() = '\n';
        m_file.Write(m_row);
        m_row.clear();
    }
}

void
CsvWriter::Close()
{
    m_file.Close();
}

} // namespace ns3::innet
