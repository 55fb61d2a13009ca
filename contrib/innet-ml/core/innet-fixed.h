// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_FIXED_H
#define INNET_FIXED_H

#include <cmath>
#include <cstdint>

namespace ns3::innet
{

/**
 * A signed Qm.n fixed-point format of 2 to 32 bits, and its arithmetic.
 *
 * Values travel as plain, sign-extended int32_t, so that one program serves every width.
 * As in hardware, sums and products wrap; only conversions from real numbers saturate.
 *
 * @code
 *   FixedFormat q{16, 8};
 *   int32_t y = q.Multiply(q.FromDouble(0.8), x);
 * @endcode
 */
struct FixedFormat
{
    unsigned bits{32};         ///< Width, sign included.
    unsigned fractionBits{20}; ///< n of Qm.n; less than the width.

    /// @return the bytes that hold one value
    constexpr unsigned Bytes() const
    {
        return (bits + 7) / 8;
    }

    /// @return the largest value
    constexpr int32_t Max() const
    {
        return static_cast<int32_t>((int64_t{1} << (bits - 1)) - 1);
    }

    /// @return the smallest value
    constexpr int32_t Min() const
    {
        return -Max() - 1;
    }

    /// @return 1.0, which does not fit the width when the format has no integer bit
    constexpr int64_t One() const
    {
        return int64_t{1} << fractionBits;
    }

    /// @return whether the width holds @p raw
    constexpr bool Fits(int64_t raw) const
    {
        return raw >= Min() && raw <= Max();
    }

    /// @return the low bits of @p raw, sign-extended
    constexpr int32_t Wrap(int64_t raw) const
    {
        const unsigned spare = 32 - bits;
        return static_cast<int32_t>(static_cast<uint32_t>(raw) << spare) >> spare;
    }

    /// @return the value nearest to @p raw that the width holds
    constexpr int32_t Saturate(int64_t raw) const
    {
        if (Fits(raw))
        {
            return static_cast<int32_t>(raw);
        }
        return raw < 0 ? Min() : Max();
    }

    /// @return a + b, wrapped
    constexpr int32_t Add(int32_t a, int32_t b) const
    {
        return Wrap(int64_t{a} + b);
    }

    /// @return a * b, rounded to nearest with ties upward, then wrapped
    constexpr int32_t Multiply(int32_t a, int32_t b) const
    {
        return Wrap((int64_t{a} * b + One() / 2) >> fractionBits);
    }

    /// @return @p real in this format, truncated toward zero and saturated; NaN gives 0
    int32_t FromDouble(double real) const
    {
        const double scaled = real * static_cast<double>(One());
        if (std::isnan(scaled))
        {
            return 0;
        }
        return static_cast<int32_t>(std::fmin(std::fmax(scaled, Min()), Max()));
    }

    /// @return the real number that @p raw stands for
    constexpr double ToDouble(int64_t raw) const
    {
        return static_cast<double>(raw) / static_cast<double>(One());
    }
};

} // namespace ns3::innet

#endif // INNET_FIXED_H
