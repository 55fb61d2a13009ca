// SPDX-License-Identifier: GPL-2.0-only

#include "scalar-cpu.h"

#include "ns3/innet-document.h"

#include <cmath>

namespace ns3::innet
{

ScalarCpu::ScalarCpu(const Document& profile)
    : m_cycle(MICROSECOND / profile.At("clock_mhz").AsReal(1, 1e6)),
      m_callCycles(profile.At("call_cycles").AsReal(0, 1e9)),
      m_operationCycles(profile.At("cycles_per_operation").AsReal(0.01, 1e5))
{
}

Picoseconds
ScalarCpu::ComputeTime(double operations) const
{
    return std::llround((m_callCycles + operations * m_operationCycles) * m_cycle);
}

} // namespace ns3::innet
