// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_COLUMNS_H
#define INNET_COLUMNS_H

#include "innet-csv.h"

#include "ns3/innet-quantity.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ns3::innet
{

/// @return What counts in a column's name: "Dst Port", "dst_port" and "dstPort" give "dstport".
std::string GetNameKey(std::string_view name);

/// @return A cell of the current row as true or false; an empty one is false.
bool ReadTruth(const CsvReader& csv, std::size_t column);

/// A column of times, whose name ends in its unit.
struct TimeColumn
{
    std::size_t position = 0; ///< In the table.
    Picoseconds unit = 0;     ///< What 1 means in it.

    /// @return The cell of the current row, in microseconds.
    double GetMicroseconds(const CsvReader& csv) const;
};

/**
 * Accounts for each column of a user's table, so that none that may bear on the result is ignored.
 * A reader takes the columns that it knows, and then has the rest judged.
 *
 * @code
 * TableColumns columns(csv);
 * const std::size_t demand = columns.Require("demand");
 * const auto start = columns.TakeTime("start");
 * columns.RefuseRest();
 * @endcode
 */
class TableColumns
{
  public:
    /// @param csv A table that is still at its header, and outlives this object.
    explicit TableColumns(const CsvReader& csv);

    /// @return The column with the first of these names that the table has, or with its plural.
    std::optional<std::size_t> Take(const std::vector<std::string>& names);

    /// @return A column that the table must have.
    std::size_t Require(const std::string& name);

    /// @return The column STEM_ps, STEM_ns, STEM_us, STEM_ms or STEM_s, if there is one.
    std::optional<TimeColumn> TakeTime(const std::string& stem);

    /// Takes the columns that only number the rows, such as pandas' index.
    void TakeIndexes();

    /// Takes the columns that are empty, or remarks by their name or by holding prose.
    void TakeRemarks();

    /// @return The columns that have not been taken, in order.
    std::vector<std::size_t> GetRest() const;

    /// Takes indexes and remarks, and throws an InputError for any other column that is left.
    void RefuseRest();

    /// Throws an InputError for a column that is left and looks like a known one misspelt.
    void RefuseNearMisses() const;

    /// Throws an InputError that says of @p column: "the column 'NAME' @p problem".
    [[noreturn]] void Refuse(std::size_t column, const std::string& problem) const;

  private:
    /// @return The cells of a column that are not empty.
    std::vector<std::string> ReadCells(std::size_t column) const;

    const CsvReader& m_csv;           ///< The table.
    std::vector<bool> m_taken;        ///< For each column.
    std::vector<std::string> m_known; ///< The names that the reader has asked for.
};

} // namespace ns3::innet

#endif // INNET_COLUMNS_H
