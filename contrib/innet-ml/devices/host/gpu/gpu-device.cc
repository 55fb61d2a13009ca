// SPDX-License-Identifier: GPL-2.0-only

#include "gpu-device.h"

#include "ns3/innet-document.h"
#include "ns3/innet-integer.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{
namespace
{

constexpr double WARP = 32;

} // namespace

uint32_t
ReductionSteps(uint32_t threads)
{
    return CeilLog2(threads);
}

GpuDevice::GpuDevice(const Document& profile)
    : m_multiprocessors(profile.At("multiprocessors").AsInteger(1, 65536)),
      m_cores(profile.At("cores_per_multiprocessor").AsInteger(1, 65536)),
      m_residentThreads(profile.At("threads_per_multiprocessor").AsInteger(1, 1 << 20)),
      m_cycle(MICROSECOND / profile.At("clock_mhz").AsReal(1, 1e6)),
      m_launch(MICROSECOND * profile.At("launch_us").AsReal(0, 1e5)),
      m_memoryByte(NANOSECOND / profile.At("memory_gb_per_s").AsReal(1e-3, 1e9)),
      m_accessCycles(profile.At("memory_latency_cycles").AsReal(0, 1e5)),
      m_stepCycles(profile.At("reduction_step_cycles").AsReal(0, 1e5)),
      m_pcie(std::llround(MICROSECOND * profile.At("copy_us").AsReal(0, 1e5)),
             std::llround(8e9 * profile.At("pcie_gb_per_s").AsReal(1e-3, 1e6)))
{
}

Picoseconds
GpuDevice::KernelTime(const GpuKernel& kernel) const
{
    const double threads = WARP * std::ceil(std::max(kernel.threadsPerBlock, 1U) / WARP);
    const double blocksEach = std::ceil(static_cast<double>(kernel.blocks) / m_multiprocessors);
    const double waves =
        std::ceil(blocksEach / std::max(1.0, std::floor(m_residentThreads / threads)));

    const double passes = std::max(blocksEach * threads / m_cores, kernel.loneWarps ? 1.0 : 0.0);
    const double issuing = passes * kernel.instructionsPerThread * m_cycle;
    const double moving = kernel.memoryBytes * m_memoryByte;
    const double waitCycles =
        kernel.dependentAccesses * m_accessCycles + waves * kernel.reductionSteps * m_stepCycles;
    return std::llround(m_launch + std::max(issuing, moving) + waitCycles * m_cycle);
}

Picoseconds
GpuDevice::CopyTime(uint64_t bytes) const
{
    return m_pcie.GetTransferTime(bytes);
}

} // namespace ns3::innet
