// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_SCALAR_CPU_H
#define INNET_SCALAR_CPU_H

#include "ns3/innet-quantity.h"

namespace ns3::innet
{

class Document;

/// The cost of plain sequential code on one processor core: what a GPU is compared with.
class ScalarCpu
{
  public:
    /// The `kind` of its profiles.
    static constexpr const char* KIND = "scalar-cpu";

    /// Throws InputError, naming the file and key, for a figure that is missing or out of range.
    explicit ScalarCpu(const Document& profile);

    /// @return the time of one call that does so many loads, stores and arithmetic operations
    Picoseconds ComputeTime(double operations) const;

  private:
    double m_cycle;           ///< picoseconds
    double m_callCycles;      ///< once a call: dispatch, and the first misses of a cold cache
    double m_operationCycles; ///< on average
};

} // namespace ns3::innet

#endif
