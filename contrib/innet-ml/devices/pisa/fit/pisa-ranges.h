// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_RANGES_H
#define INNET_PISA_RANGES_H

/// @file
/// Range keys in TCAM, which compares four bits at a time, so that one entry takes several rows.

#include "pisa-fit.h"

namespace ns3::innet::pisa
{

/// @return the rows of TCAM that the compiler sets aside for @p entries entries of @p table
uint64_t BudgetRows(const Table& table, uint64_t entries, const Target& target);

/// Refuses the range keys of applied tables that are too wide.
void CheckRangeKeys(const Program& program, Fit& fit);

/// Refuses each table whose @p entries, with its constant ones, take more rows than it has.
void CheckRangeEntries(const Program& program, const Entries& entries, Fit& fit);

/// Throws FitError unless @p fit, which is that of @p program, has room for @p entries too.
void RequireFit(Fit fit, const Program& program, const Entries& entries);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_RANGES_H
