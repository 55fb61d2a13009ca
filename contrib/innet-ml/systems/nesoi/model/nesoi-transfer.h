// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_TRANSFER_H
#define NESOI_TRANSFER_H

#include <cstdint>
#include <functional>
#include <vector>

namespace ns3::innet::nesoi
{

/// What a whole number stands for: base + number * step.
struct Scale
{
    double base = 0; ///< What 0 stands for
    double step = 1; ///< What each further unit adds

    /// @return what @p number stands for
    double ToReal(double number) const
    {
        return base + number * step;
    }
};

/// How a switch turns a sum, or a feature, into an activation: shift, clamp, and perhaps a table.
struct Transfer
{
    unsigned shift = 0;          ///< The level is the sum shifted right by this, clamped to 0..top
    uint32_t top = 0;            ///< The highest level
    std::vector<uint16_t> table; ///< The activation of each level; if empty, the level itself
    Scale output;                ///< What an activation stands for
    bool flatBelow = false; ///< Whether clamping at 0 is the function's own doing, not overflow
    bool flatAbove = false; ///< Likewise at the top

    /// @return the activation for @p sum; adds 1 to @p overflows if the clamp changes the result
    uint16_t Apply(int64_t sum, uint64_t& overflows) const;

    /// @return the largest activation
    uint32_t Most() const;
};

/// A layer's normalisation and activation together.
using Curve = std::function<double(double)>;

/// The stretch of a curve that a Transfer has to cover.
struct Window
{
    double from = 0;        ///< Its lower end
    double to = 1;          ///< Its upper end
    bool straight = false;  ///< Whether the curve is a line there, and so needs no table
    bool flatBelow = false; ///< Whether the curve stays level before it
    bool flatAbove = false; ///< Whether the curve stays level after it
};

/// @return the part of @p from to @p to in which @p curve is finite and changes
Window FindWindow(const Curve& curve, double from, double to);

/**
 * A window begins only near the place where a curve leaves a constant floor. Level 0 must stand for
 * the floor exactly, since that can be the threshold of a class, as a ReLU's 0 is.
 * @return @p curve, but equal to its floor at the window's start if it has one from @p from on
 */
Curve PinFloor(const Curve& curve, double from, const Window& window);

/**
 * Fills in the output scale of @p transfer and, unless the curve is straight, its table.
 * @param curve the function
 * @param levels what the levels 0 to `transfer.top` stand for
 * @param straight whether the curve is a line over them
 * @param bits the width of an activation
 * @param transfer has its top set
 */
void Tabulate(const Curve& curve,
              const Scale& levels,
              bool straight,
              unsigned bits,
              Transfer& transfer);

} // namespace ns3::innet::nesoi

#endif // NESOI_TRANSFER_H
