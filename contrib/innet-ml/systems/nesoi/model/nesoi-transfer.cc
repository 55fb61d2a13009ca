// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-transfer.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet::nesoi
{
namespace
{

/// @return the curve at 0 to @p top; where it is not finite (log of 0), the nearest value that is
std::vector<double>
Sample(const Curve& curve, const Scale& scale, size_t top)
{
    std::vector<double> values;
    for (size_t i = 0; i <= top; ++i)
    {
        const double value = curve(scale.ToReal(static_cast<double>(i)));
        if (std::abs(value) < 1e150)
        {
            values.resize(i + 1, value);
        }
    }
    values.resize(top + 1, values.empty() ? 0 : values.back());
    return values;
}

} // namespace

uint16_t
Transfer::Apply(int64_t sum, uint64_t& overflows) const
{
    const int64_t level = std::max<int64_t>(sum, 0) >> shift;
    overflows += static_cast<uint64_t>((sum < 0 && !flatBelow) || (level > top && !flatAbove));
    const auto clamped = static_cast<uint16_t>(std::min<int64_t>(level, top));
    return table.empty() ? clamped : table[clamped];
}

uint32_t
Transfer::Most() const
{
    return table.empty() ? top : *std::max_element(table.begin(), table.end());
}

Window
FindWindow(const Curve& curve, double from, double to)
{
    constexpr size_t STEPS = 4093; // a prime, so that steps in the curve do not line up with it
    const Scale grid{from, (to - from) / STEPS};
    const std::vector<double> values = Sample(curve, grid, STEPS);
    const double low = *std::min_element(values.begin(), values.end());
    const double high = *std::max_element(values.begin(), values.end());
    if (low == high)
    {
        return {from, to, true, false, false};
    }

    // Tails that change by less than this are left to the clamp.
    const double level = (high - low) / 4096;
    size_t first = 0;
    size_t last = STEPS;
    while (std::abs(values[first + 1] - values.front()) <= level)
    {
        ++first;
    }
    while (last > first + 1 && std::abs(values[last - 1] - values.back()) <= level)
    {
        --last;
    }
    Window window{grid.ToReal(first), grid.ToReal(last), false, first > 1, last + 1 < STEPS};
    if (last - first < 4)
    {
        return window;
    }

    // Is it a line between two clamps, as ReLU is? Then its kinks are the window's ends.
    const double slope =
        (values[last - 1] - values[first + 1]) / static_cast<double>(last - first - 2);
    const auto line = [&](double i) { return values[first + 1] + slope * (i - first - 1); };
    for (size_t i = 0; i <= STEPS; ++i)
    {
        if (!(std::abs(std::clamp(line(i), low, high) - values[i]) <= level * 1e-3))
        {
            return window;
        }
    }
    const auto reach = [&](double value) {
        return static_cast<double>(first + 1) + (value - values[first + 1]) / slope;
    };
    const double start = reach(values.front());
    const double end = reach(values.back());
    return {grid.ToReal(start), grid.ToReal(end), true, start > 0.5, end < STEPS - 0.5};
}

Curve
PinFloor(const Curve& curve, double from, const Window& window)
{
    const double floor = curve(from);
    if (!window.flatBelow || floor != curve((from + window.from) / 2))
    {
        return curve;
    }
    return [curve, floor, start = window.from](double x) { return x <= start ? floor : curve(x); };
}

void
Tabulate(const Curve& curve, const Scale& levels, bool straight, unsigned bits, Transfer& transfer)
{
    if (straight)
    {
        const std::vector<double> ends =
            Sample(curve, {levels.base, levels.step * transfer.top}, 1);
        transfer.output = {ends[0], (ends[1] - ends[0]) / transfer.top};
        return;
    }
    const std::vector<double> values = Sample(curve, levels, transfer.top);
    const auto [low, high] = std::minmax_element(values.begin(), values.end());
    transfer.output = {*low, (*high - *low) / ((1U << bits) - 1)};
    for (const double value : values)
    {
        transfer.table.push_back(
            transfer.output.step == 0 ? 0 : std::lround((value - *low) / transfer.output.step));
    }
}

} // namespace ns3::innet::nesoi
