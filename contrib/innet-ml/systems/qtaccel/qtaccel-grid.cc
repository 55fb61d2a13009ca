// SPDX-License-Identifier: GPL-2.0-only

#include "qtaccel-grid.h"

#include "ns3/fpga-lfsr.h"
#include "ns3/innet-error.h"
#include "ns3/innet-fields.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ns3::innet
{

namespace
{

constexpr uint64_t MAX_MAP_BYTES = uint64_t{64} << 20;

/// @return The cells of the current row, which a spreadsheet saves with separators between them.
std::string
ReadCells(const LineReader& lines)
{
    std::string row(lines.GetLine());
    if (row.find_first_of(",;\t") != std::string::npos && row.find("\t\t") == std::string::npos &&
        row.find(' ') == std::string::npos)
    {
        row = Join(GetFields(lines), "");
    }
    std::replace(row.begin(), row.end(), 'g', 'G');
    return row;
}

/// Refuses a row that does not belong below those of @p grid.
void
CheckRow(const LineReader& lines, std::string_view row, const QtaccelGrid& grid)
{
    if (const auto bad = row.find_first_not_of(".#G"); bad != std::string_view::npos)
    {
        const std::string_view text = row.substr(bad, row.find_first_of(".#G", bad) - bad);
        lines.Fail(Concat("column ",
                          bad + 1,
                          " holds ",
                          Quote(text),
                          "; a cell is '.' (free), '#' (blocked) or 'G' (goal)"));
    }
    if (!grid.rows.empty() && row.size() != grid.GetWidth())
    {
        lines.Fail(Concat("the map is ragged: this row has ",
                          row.size(),
                          " cells and the first has ",
                          grid.GetWidth()));
    }
    if (row.size() > QtaccelGrid::MAX_SIDE || grid.rows.size() == QtaccelGrid::MAX_SIDE)
    {
        lines.Fail(Concat("a map has at most ", QtaccelGrid::MAX_SIDE, " rows and columns"));
    }
}

/// @return The height of a square map, or of one twice as wide as high.
uint32_t
ChooseHeight(uint32_t cells)
{
    const auto side = static_cast<uint32_t>(std::lround(std::sqrt(cells)));
    if (side > 0 && uint64_t{side} * side == cells)
    {
        return side;
    }
    if (cells == 0 || (cells & (cells - 1)) != 0)
    {
        throw InputError(Concat("a grid needs a square or a power of two, not ", cells));
    }
    return static_cast<uint32_t>(std::lround(std::sqrt(cells / 2)));
}

} // namespace

uint32_t
QtaccelGrid::GetWidth() const
{
    return rows.front().size();
}

uint32_t
QtaccelGrid::GetHeight() const
{
    return rows.size();
}

char
QtaccelGrid::GetCell(int64_t x, int64_t y) const
{
    return x < 0 || y < 0 || x >= GetWidth() || y >= GetHeight() ? BLOCKED : rows[y][x];
}

QtaccelHeading
GetQtaccelHeading(uint32_t action, uint32_t actions)
{
    static constexpr QtaccelHeading HEADINGS[] = {{-1, 0, "←"},
                                                  {-1, -1, "↖"},
                                                  {0, -1, "↑"},
                                                  {1, -1, "↗"},
                                                  {1, 0, "→"},
                                                  {1, 1, "↘"},
                                                  {0, 1, "↓"},
                                                  {-1, 1, "↙"}};
    return HEADINGS[actions == 4 ? 2 * action : action];
}

QtaccelGrid
ParseQtaccelGrid(LineReader lines)
{
    QtaccelGrid grid;
    bool hasGoal = false;
    while (NextRow(lines))
    {
        std::string row = ReadCells(lines);
        CheckRow(lines, row, grid);
        grid.rows.push_back(std::move(row));
        hasGoal = hasGoal || grid.rows.back().find(QtaccelGrid::GOAL) != std::string::npos;
    }
    if (!hasGoal)
    {
        throw InputError(lines.GetPath(), 0, "the map has no goal; mark a cell with 'G'");
    }
    return grid;
}

QtaccelGrid
ReadQtaccelGrid(const std::string& path)
{
    return ParseQtaccelGrid(LineReader(path, 0, MAX_MAP_BYTES));
}

QtaccelGrid
MakeQtaccelGrid(uint32_t cells, double obstacles, uint64_t layout)
{
    const uint32_t height = ChooseHeight(cells);
    const uint32_t width = cells / height;
    QtaccelGrid grid;
    grid.rows.assign(height, std::string(width, QtaccelGrid::FREE));
    for (uint32_t y = 0; y + 1 < height; ++y)
    {
        for (uint32_t x = 0; x + 1 < width; ++x)
        {
            const uint64_t draw = FpgaLfsr::Spread(layout << 32, y * width + x) >> 32;
            if (std::ldexp(static_cast<double>(draw), -32) < obstacles)
            {
                grid.rows[y][x] = QtaccelGrid::BLOCKED;
            }
        }
    }
    grid.rows.back().back() = QtaccelGrid::GOAL;
    return grid;
}

} // namespace ns3::innet
