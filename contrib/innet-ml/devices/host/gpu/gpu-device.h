// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_GPU_DEVICE_H
#define INNET_GPU_DEVICE_H

#include "ns3/host-pcie.h"

#include <cstdint>

namespace ns3::innet
{

class Document;

/// The work of one kernel launch, as counted from its source.
struct GpuKernel
{
    uint32_t blocks = 1;              ///< in the grid
    uint32_t threadsPerBlock = 1;     ///< a part-filled warp costs as much as a full one
    double instructionsPerThread = 0; ///< issued
    double memoryBytes = 0;           ///< moved to and from device memory by the whole grid
    double dependentAccesses = 0;     ///< of a thread: each must return before the next can start
    uint32_t reductionSteps = 0;      ///< of a block: rounds in which threads exchange values
    bool loneWarps = false; ///< a block is one warp, which issues at most an instruction a cycle
};

/// @return the rounds in which @p threads threads reduce their values to one
uint32_t ReductionSteps(uint32_t threads);

/**
 * The costs of a GPU behind PCIe. It knows no application, and runs one thing at a time.
 *
 * @code
 * const GpuDevice gpu(LoadProfile("gt640", GpuDevice::KIND));
 * Picoseconds time = gpu.CopyTime(4096) + gpu.KernelTime({16, 256, 40, 65536, 2, 0});
 * @endcode
 */
class GpuDevice
{
  public:
    /// The `kind` of its profiles.
    static constexpr const char* KIND = "gpu";

    /// Throws InputError, naming the file and key, for a figure that is missing or out of range.
    explicit GpuDevice(const Document& profile);

    /**
     * Blocks are dealt out over the multiprocessors. Issuing instructions overlaps with moving
     * bytes, so the slower of the two counts; the launch, the wait for dependent accesses and the
     * reduction steps of each wave of resident blocks come on top.
     */
    Picoseconds KernelTime(const GpuKernel& kernel) const;

    /// @return the time of one blocking copy between host and device, either way
    Picoseconds CopyTime(uint64_t bytes) const;

  private:
    uint32_t m_multiprocessors; ///< how many
    uint32_t m_cores;           ///< of each: threads' instructions issued in a cycle
    uint32_t m_residentThreads; ///< that one holds at a time
    double m_cycle;             ///< picoseconds
    double m_launch;            ///< picoseconds
    double m_memoryByte;        ///< picoseconds, at the sustained bandwidth
    double m_accessCycles;      ///< latency of device memory
    double m_stepCycles;        ///< of a reduction step
    PcieLink m_pcie;            ///< to the host
};

} // namespace ns3::innet

#endif
