// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CONTROLLER_DRAWS_H
#define INNET_CONTROLLER_DRAWS_H

#include "ns3/innet-quantity.h"

namespace ns3::innet
{

/**
 * The random choices of a workload. Each depends on --RngRun and the flow's number alone, so runs
 * that differ in device or batch see the same flows, and none need be stored.
 */
class WorkloadDraws
{
  public:
    /// What is drawn; each has a sequence of its own.
    enum Purpose : uint8_t
    {
        ARRIVAL = 1,
        DURATION,
        HASH,
        PERMUTATION,
        UDP_PORT
    };

    /// Takes the seed from one of ns-3's random streams.
    WorkloadDraws();

    /// @return the seed for capacities and for RandomFlow()
    uint64_t GetSeed() const;

    /// @return a number from 0 to @p bound - 1
    uint32_t Uniform(Purpose purpose, uint64_t flow, uint32_t bound = UINT32_MAX) const;

    /// @return an exponential time with a @p mean in picoseconds
    Picoseconds Exponential(Purpose purpose, uint64_t flow, double mean) const;

    /// @return the time from the flow before to @p flow, of @p flows arriving at @p rate a second
    Picoseconds ArrivalGap(uint64_t flow, uint64_t flows, double rate) const;

  private:
    uint64_t m_seed; ///< of all sequences
};

} // namespace ns3::innet

#endif
