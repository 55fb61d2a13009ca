// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CSV_H
#define INNET_CSV_H

#include "innet-output-file.h"

#include "ns3/innet-text.h"

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ns3::innet
{

/// Whether a table begins with the names of its columns.
enum class CsvHeader
{
    REQUIRED, ///< It does.
    OPTIONAL, ///< It may; if not, the expected columns come in order.
    NONE,     ///< It does not, and rows may differ in length.
};

/**
 * Reads a table as people and spreadsheets save it: separated by commas, tabs or semicolons (then
 * with decimal commas), with quotes, empty rows, "#" comments, a title above the header, and
 * column names in any order and letter case. Errors name the file, the line and the column.
 *
 * @code
 * CsvReader csv(path, {"source", "demand"});
 * const auto demand = csv.GetColumn("demand");
 * while (csv.Next()) { total += csv.GetReal(demand); }
 * @endcode
 */
class CsvReader
{
  public:
    /// @param expected The columns that the table must have; it may have more.
    explicit CsvReader(const std::string& path,
                       const std::vector<std::string>& expected = {},
                       CsvHeader header = CsvHeader::REQUIRED);

    /// @return The column names as written; empty if there are none.
    const std::vector<std::string>& GetHeader() const;

    /// @return The position of a column, if the table has it.
    std::optional<std::size_t> FindColumn(std::string_view name) const;

    /// @return The position of a column that the table must have.
    std::size_t GetColumn(std::string_view name) const;

    /// Moves to the next row. @return False at the end.
    bool Next();

    /// @return The number of cells in the current row.
    std::size_t GetSize() const;

    /// @return A cell of the current row, without quotes and outer blanks.
    const std::string& GetText(std::size_t column) const;

    /// @return A cell as a finite number.
    double GetReal(std::size_t column) const;

    /// @return A cell as a number that may be "nan" or "inf".
    double GetAnyReal(std::size_t column) const;

    /// @return A cell as a whole number within the bounds.
    int64_t GetInteger(std::size_t column,
                       int64_t least = std::numeric_limits<int64_t>::min(),
                       int64_t most = std::numeric_limits<int64_t>::max()) const;

    /// @return The line on which the current row begins, from 1.
    std::size_t GetLineNumber() const;

    /// Throws an InputError at the current row.
    [[noreturn]] void Fail(const std::string& message) const;

  private:
    /// Where the reader is in the text.
    struct Position
    {
        std::size_t offset = 0; ///< Of the next byte.
        std::size_t line = 1;   ///< Of that byte.
    };

    bool ReadRow();
    std::string ReadCell();
    void FindHeader(const std::vector<std::string>& expected, CsvHeader header);
    bool IsHeader(const std::vector<std::string>& expected) const;
    std::string GetNumberText(std::size_t column) const;
    [[noreturn]] void FailCell(std::size_t column, const std::string& message) const;

    std::string m_path;                ///< The name in errors.
    std::string m_text;                ///< The whole file.
    char m_separator = ',';            ///< Between cells.
    Position m_position;               ///< After the current row.
    std::size_t m_rowLine = 0;         ///< Where the current row begins.
    std::vector<std::string> m_header; ///< Column names.
    std::vector<std::string> m_cells;  ///< The current row.
};

/// @return @p text as one cell: quoted if need be, and never a formula to a spreadsheet.
std::string EscapeCsvCell(std::string_view text);

/// Streams a table with one header row to disk.
class CsvWriter
{
  public:
    /// Creates the file. With no @p columns it has no header row.
    CsvWriter(const std::string& path, const std::vector<std::string>& columns);

    /// Writes a row of numbers and text.
    template <typename... Cells>
    void AddRow(const Cells&... cells)
    {
        (AddCell(cells), ...);
        EndRow();
    }

    /// Adds a number or text to the row under way.
    template <typename T>
    void AddCell(const T& cell)
    {
        if constexpr (std::is_arithmetic_v<T>)
        {
            AppendText(m_row, cell);
        }
        else
        {
            m_row += EscapeCsvCell(cell);
        }
        m_row += ',';
    }

    /// Writes the row under way.
    void EndRow();

    /// Finishes the file. Throws InputError if any of it could not be written.
    void Close();

  private:
    OutputFile m_file; ///< The table on disk.
    std::string m_row; ///< The row under way, with a comma after each cell.
};

} // namespace ns3::innet

#endif // INNET_CSV_H
