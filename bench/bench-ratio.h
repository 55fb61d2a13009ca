// SPDX-License-Identifier: GPL-2.0-only

#ifndef BENCH_RATIO_H
#define BENCH_RATIO_H

#include "ns3/innet-text.h"

#include <iostream>

namespace ns3::innet
{

/// Prints a row of the one table that `./innet bench` gathers: @p ours beside @p peer, in @p unit.
inline void
PrintRatio(const std::string& what,
           const std::string& unit,
           double ours,
           const std::string& peer,
           double theirs)
{
    std::cout << Concat("| ", what, " | ", unit, " | ", FormatRounded(ours, 3), " | ", peer, " | ")
              << Concat(FormatRounded(theirs, 3), " | ", FormatRounded(ours / theirs, 3), " |")
              << std::endl; // NOLINT(performance-avoid-endl): others may print next
}

} // namespace ns3::innet

#endif // BENCH_RATIO_H
