// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWEEP_LOCAL_H
#define SWEEP_LOCAL_H

#include "sweep-store.h"

#include <vector>

namespace ns3::innet::sweep
{

/// @return How many cores this process may use.
unsigned CountCores();

/**
 * Makes runs on this machine, a process each, and records how they end. No process outlives the
 * call, or the caller if that is killed.
 * @param pending Positions in the grid.
 * @param parallel How many run at once.
 * @return The signal that interrupted it (SIGINT, SIGTERM or SIGHUP), or 0.
 */
int RunLocally(const Grid& grid,
               const std::vector<std::size_t>& pending,
               Store& store,
               unsigned parallel);

} // namespace ns3::innet::sweep

#endif // SWEEP_LOCAL_H
