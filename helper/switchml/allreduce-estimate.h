// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_ESTIMATE_H
#define ALLREDUCE_ESTIMATE_H

#include "allreduce-algorithm.h"

namespace ns3::innet
{

/**
 * The closed form of an AllReduce with no faults. It sizes the default window and timeout, and
 * says what limits a run. No result is taken from it.
 */
struct AllReduceEstimate
{
    /// @param passLatency Of one pass through a switch.
    AllReduceEstimate(const AllReducePlan& plan,
                      const AllReduceTraits& traits,
                      Picoseconds passLatency);

    uint32_t frameBytes = 0; ///< Of a data frame, from destination address to FCS.
    double linkTime = 0;     ///< Picoseconds of the slowest link's time that a chunk takes.
    double hostTime = 0;     ///< Likewise of a host's.
    double loopbackTime = 0; ///< Likewise, at most, of a port by which packets recirculate.
    double roundTrip = 0;    ///< Of a packet in an idle network.
    double jitter = 0;       ///< The most that jitter can add to that.
    double firstHopTrip = 0; ///< To a worker's own switch and back, jitter included.
    double queueInSlots = 0; ///< The wait of an answer, for each slot of the window.

    /// @return A power of two of slots that keeps the link or the host busy.
    uint32_t ChooseSlots() const;

    /// @return A timeout that a window of @p slots does not cause by itself.
    Picoseconds ChooseTimeout(uint32_t slots) const;
};

} // namespace ns3::innet

#endif // ALLREDUCE_ESTIMATE_H
