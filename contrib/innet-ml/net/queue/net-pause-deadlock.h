// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_PAUSE_DEADLOCK_H
#define INNET_NET_PAUSE_DEADLOCK_H

#include <array>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

namespace ns3::innet
{

class ClassQueue;

/// A port, by its index, and a class that it may not send.
using PausedClass = std::pair<uint32_t, uint32_t>;

/// Paused classes, each with one for which it waits: two ports and their classes.
using PauseWaits = std::vector<std::array<uint32_t, 4>>;
/// Adds to what this process has found that of the others, which have the remaining ports.
using JoinPauseWaits = std::function<PauseWaits(const PauseWaits&)>;

/**
 * Finds pauses that can never end: each would last even if every frame left that is not itself
 * behind one of them. So a pause that is only long is never taken for a deadlock.
 * @param ports the two ends of each link, one after the other
 * @param join for a network that is split
 * @return a cycle, in which the frames that each has sent wait at the next; empty if there is none
 */
std::vector<PausedClass> FindPauseDeadlock(const std::vector<ClassQueue*>& ports,
                                           const JoinPauseWaits& join = {});

} // namespace ns3::innet

#endif // INNET_NET_PAUSE_DEADLOCK_H
