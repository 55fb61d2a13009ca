// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_ESTIMATE_H
#define ALLREDUCE_ESTIMATE_H

#include "allreduce-algorithm.h"

namespace ns3::innet
{

/**
 * The closed form of an AllReduce with no faults. It sizes the default window and timeout, and
 * says what limits a run. Only a GPU cluster's fast mode takes anything from it: the round trips.
 */
struct AllReduceEstimate
{
    AllReduceEstimate() = default;

    /// @param passLatency Of one pass through a switch.
    AllReduceEstimate(const AllReducePlan& plan,
                      const AllReduceTraits& traits,
                      Picoseconds passLatency);

    uint32_t frameBytes = 0; ///< Of a data frame, from destination address to FCS.
    double linkTime = 0;     ///< Picoseconds of the slowest link's time that a chunk takes.
    double hostTime = 0;     ///< Likewise of a host's.
    double loopbackTime = 0; ///< Likewise, at most, of a port by which packets recirculate.
    double roundTrip = 0;    ///< Of a packet in an idle network.
    double bursts = 0;       ///< What its own bursts and others' frames add to that.
    double jitter = 0;       ///< The most that jitter can add.
    double firstHopTrip = 0; ///< To a worker's own switch and back, jitter included.
    double losses = 0;       ///< Packets that the links lose or corrupt, for each chunk of a job.
    double leastTimeout = 0; ///< Below which acknowledgements take a share of the link.
    double queueInSlots = 0; ///< The wait of an answer, for each slot of the window.

    std::vector<double> roundTrips; ///< By job; `roundTrip` is the longest.

    /// @return A power of two of slots that keeps the link or the host busy, or else @p most.
    uint32_t ChooseSlots(uint32_t most) const;

    /// @return A timeout that a window of @p slots does not cause by itself.
    Picoseconds ChooseTimeout(uint32_t slots) const;
};

} // namespace ns3::innet

#endif // ALLREDUCE_ESTIMATE_H
