// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_QUANTITY_H
#define INNET_QUANTITY_H

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

/**
 * @file
 * Numbers and quantities with units, to and from text. Each Parse function reads all of its text
 * or throws an InputError that quotes it; the caller adds the flag, or the file and line.
 */

namespace ns3::innet
{

/// Simulated time as a plain number, for hot paths and for logic that needs no simulator.
using Picoseconds = int64_t;

constexpr Picoseconds NANOSECOND = 1000;                ///< One nanosecond.
constexpr Picoseconds MICROSECOND = 1000 * NANOSECOND;  ///< One microsecond.
constexpr Picoseconds MILLISECOND = 1000 * MICROSECOND; ///< One millisecond.
constexpr Picoseconds SECOND = 1000 * MILLISECOND;      ///< One second.

/// @return @p time in microseconds, the unit of most metrics.
constexpr double
ToMicroseconds(double time)
{
    return time / MICROSECOND;
}

/// @return @p time in milliseconds.
constexpr double
ToMilliseconds(double time)
{
    return time / MILLISECOND;
}

/// Reads a whole number exactly: 12, -3, 0x1F, 1e6, 8.0, 1_000.
int64_t ParseInteger(std::string_view text,
                     int64_t least = std::numeric_limits<int64_t>::min(),
                     int64_t most = std::numeric_limits<int64_t>::max());

/// As ParseInteger, over the whole unsigned range.
uint64_t ParseUnsigned(std::string_view text, uint64_t most = std::numeric_limits<uint64_t>::max());

/// Reads a finite number.
double ParseReal(std::string_view text);

/// @return The number that @p text spells, "nan" and "inf" included, or nothing.
std::optional<double> TryParseReal(std::string_view text);

/// Reads true/false, yes/no, on/off, t/f or 1/0, in any letter case.
bool ParseBool(std::string_view text);

/// Reads a size in bytes: 1500, 10MB (powers of 1000), 64MiB (powers of 1024).
uint64_t ParseBytes(std::string_view text);

/// Reads a rate in bits per second: 100Gbps, 2.5Gb/s, 10MB/s. The unit is required.
uint64_t ParseRate(std::string_view text);

/// Reads a time that is not negative: 1us, 0.5ms, 2s. Only 0 needs no unit.
Picoseconds ParseDuration(std::string_view text);

/// @return Short text that ParseBytes reads back exactly.
std::string FormatBytes(uint64_t bytes);

/// @return Short text that ParseRate reads back exactly.
std::string FormatRate(uint64_t bitsPerSecond);

/// @return Short text that ParseDuration reads back exactly.
std::string FormatDuration(Picoseconds time);

} // namespace ns3::innet

#endif // INNET_QUANTITY_H
