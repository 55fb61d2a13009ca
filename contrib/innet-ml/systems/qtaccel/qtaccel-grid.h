// SPDX-License-Identifier: GPL-2.0-only

#ifndef QTACCEL_GRID_H
#define QTACCEL_GRID_H

#include <cstdint>
#include <string>
#include <vector>

namespace ns3::innet
{

class LineReader;

/// A map: rows of equal length, the top one first.
struct QtaccelGrid
{
    static constexpr char FREE = '.';          ///< A cell that can be entered.
    static constexpr char BLOCKED = '#';       ///< One that cannot.
    static constexpr char GOAL = 'G';          ///< One that ends the episode.
    static constexpr uint32_t MAX_SIDE = 4096; ///< The most rows, and the most columns.

    std::vector<std::string> rows; ///< At least one.

    uint32_t GetWidth() const;  ///< @return The number of columns.
    uint32_t GetHeight() const; ///< @return The number of rows.

    /// @return The cell in column @p x of row @p y; BLOCKED outside the map.
    char GetCell(int64_t x, int64_t y) const;
};

/// One move on a map.
struct QtaccelHeading
{
    int dx;            ///< Columns to the right.
    int dy;            ///< Rows down.
    const char* arrow; ///< In UTF-8.
};

/// @return The move of an action out of 4 or 8. They are numbered clockwise from left.
QtaccelHeading GetQtaccelHeading(uint32_t action, uint32_t actions);

/// Reads a map. Throws an InputError at a ragged row or an unknown cell, or if it has no goal.
QtaccelGrid ParseQtaccelGrid(LineReader lines);

/// Reads a map from a file of at most 64 MiB.
QtaccelGrid ReadQtaccelGrid(const std::string& path);

/**
 * Makes a map whose goal is at the bottom right.
 * @param cells A square or a power of two.
 * @param obstacles The share of blocked cells. The last row and column stay free.
 * @param layout Equal numbers give equal maps.
 */
QtaccelGrid MakeQtaccelGrid(uint32_t cells, double obstacles, uint64_t layout);

} // namespace ns3::innet

#endif // QTACCEL_GRID_H
