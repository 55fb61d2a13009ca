// SPDX-License-Identifier: GPL-2.0-only

#include "controller-device.h"

#include "controller-paths.h"

#include "ns3/innet-document.h"
#include "ns3/innet-integer.h"

#include <algorithm>

namespace ns3::innet
{
namespace
{

// Counted from controller-paths.h. A path: a division, four loads, three minima, a comparison with
// the best, and the loop's step, test and branch. A flow: finding its four rows and updating them.
constexpr double PATH_OPERATIONS = 12;
constexpr double FLOW_OPERATIONS = 32;
constexpr double UPDATE_OPERATIONS = 3;
constexpr double COMPARE_OPERATIONS = 5;

// A flow's edge links are shared by many paths and stay in cache; a path's core links do not.
constexpr double PATH_BYTES = 2 * sizeof(Capacity);
constexpr uint64_t UPDATE_BYTES = sizeof(uint32_t) + sizeof(Capacity);

/// ComputePathResiduals: reads the flow, then its links, and stores each path's residual.
GpuKernel
PathResidualKernel(int32_t paths)
{
    GpuKernel kernel;
    kernel.blocks = DivideUp(paths, PATH_BLOCK_THREADS);
    kernel.threadsPerBlock = PATH_BLOCK_THREADS;
    kernel.instructionsPerThread = FLOW_OPERATIONS + PATH_OPERATIONS;
    kernel.memoryBytes = paths * (PATH_BYTES + sizeof(Capacity));
    kernel.dependentAccesses = 2;
    return kernel;
}

/// SelectWorstFit: reads the flow, then the stored residuals, then the links that it updates.
GpuKernel
SelectionKernel(int32_t paths)
{
    GpuKernel kernel;
    kernel.threadsPerBlock = ChoosingThreads(paths);
    kernel.instructionsPerThread =
        FLOW_OPERATIONS + COMPARE_OPERATIONS * DivideUp(paths, kernel.threadsPerBlock);
    kernel.memoryBytes = static_cast<double>(paths) * sizeof(Capacity);
    kernel.dependentAccesses = 3;
    kernel.reductionSteps = ReductionSteps(kernel.threadsPerBlock);
    return kernel;
}

/// ScheduleBatch, at its worst: no credit is taken for the paths that it prunes.
GpuKernel
FusedKernel(const SchedulingWork& work)
{
    GpuKernel kernel;
    for (const auto& search : work.searches)
    {
        kernel.threadsPerBlock =
            std::max<uint32_t>(kernel.threadsPerBlock, ChoosingThreads(search.paths));
    }
    for (const auto& search : work.searches)
    {
        const uint32_t share = DivideUp(search.paths, kernel.threadsPerBlock);
        kernel.instructionsPerThread += FLOW_OPERATIONS + share * PATH_OPERATIONS;
        kernel.memoryBytes += search.paths * PATH_BYTES;
        // Whether a thread reads a path depends on what it found in the one before.
        kernel.dependentAccesses += 2 + share;
        kernel.reductionSteps += ReductionSteps(kernel.threadsPerBlock);
    }
    return kernel;
}

/// A thread for each link whose capacity the host has changed.
GpuKernel
UpdateKernel(uint64_t updates)
{
    GpuKernel kernel;
    kernel.blocks = DivideUp(updates, PATH_BLOCK_THREADS);
    kernel.threadsPerBlock = PATH_BLOCK_THREADS;
    kernel.instructionsPerThread = UPDATE_OPERATIONS;
    kernel.memoryBytes = static_cast<double>(updates * (UPDATE_BYTES + 2 * sizeof(Capacity)));
    kernel.dependentAccesses = 2;
    return kernel;
}

Picoseconds
GpuBatchTime(const GpuDevice& gpu, SchedulerKernels kernels, const SchedulingWork& work)
{
    const uint64_t flows = work.searches.size();
    const uint64_t upload =
        (work.preloaded ? 0 : flows * sizeof(FlowDemand)) + work.linkUpdates * UPDATE_BYTES;
    Picoseconds time = upload > 0 ? gpu.CopyTime(upload) : 0;
    if (work.linkUpdates > 0)
    {
        time += gpu.KernelTime(UpdateKernel(work.linkUpdates));
    }
    if (kernels == SchedulerKernels::FUSED)
    {
        time += gpu.KernelTime(FusedKernel(work));
    }
    else
    {
        for (const auto& search : work.searches)
        {
            time += gpu.KernelTime(PathResidualKernel(search.paths)) +
                    gpu.KernelTime(SelectionKernel(search.paths));
        }
    }
    return time + gpu.CopyTime(flows * sizeof(int32_t));
}

Picoseconds
CpuBatchTime(const ScalarCpu& cpu, const SchedulingWork& work)
{
    double operations = static_cast<double>(work.linkUpdates) * UPDATE_OPERATIONS;
    for (const auto& search : work.searches)
    {
        operations += FLOW_OPERATIONS + search.examined * PATH_OPERATIONS;
    }
    return cpu.ComputeTime(operations);
}

std::variant<ScalarCpu, GpuDevice>
ReadDevice(const Document& profile)
{
    if (profile.At("kind").AsText() == GpuDevice::KIND)
    {
        return GpuDevice(profile);
    }
    return ScalarCpu(profile);
}

} // namespace

ControllerDevice::ControllerDevice(const Document& profile, SchedulerKernels kernels)
    : m_device(ReadDevice(profile)),
      m_kernels(kernels)
{
}

bool
ControllerDevice::IsGpu() const
{
    return std::holds_alternative<GpuDevice>(m_device);
}

Picoseconds
ControllerDevice::BatchTime(const SchedulingWork& work) const
{
    return IsGpu() ? GpuBatchTime(std::get<GpuDevice>(m_device), m_kernels, work)
                   : CpuBatchTime(std::get<ScalarCpu>(m_device), work);
}

double
SaturatedFlowRate(const ControllerDevice& device, int32_t ports, uint32_t batch)
{
    const int32_t paths = PathCount(ports / 2, 4);
    SchedulingWork work;
    work.searches.assign(batch, {paths, paths});
    work.preloaded = true;
    return static_cast<double>(batch) * SECOND / static_cast<double>(device.BatchTime(work));
}

} // namespace ns3::innet
