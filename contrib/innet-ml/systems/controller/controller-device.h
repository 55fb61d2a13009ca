// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CONTROLLER_DEVICE_H
#define INNET_CONTROLLER_DEVICE_H

#include "ns3/gpu-device.h"
#include "ns3/scalar-cpu.h"

#include <variant>
#include <vector>

namespace ns3::innet
{

/// Which GPU code schedules flows; both are in the CUDA export.
enum class SchedulerKernels
{
    PAPER, ///< two launches a flow: residuals of all paths, then their maximum
    FUSED, ///< one launch a batch
};

/// What a device is asked to do for one batch.
struct SchedulingWork
{
    /// The size of one flow's search.
    struct Search
    {
        int32_t paths;    ///< the candidates, all of which a GPU looks at
        int32_t examined; ///< those that sequential code looks at before it stops
    };

    std::vector<Search> searches; ///< one a flow
    uint64_t linkUpdates = 0;     ///< capacities changed since the last batch, other than by it
    bool preloaded = false;       ///< whether the requests are on the device already
};

/// The scheduler as a program for a CPU or a GPU: it counts the work, and the device prices it.
class ControllerDevice
{
  public:
    /// @param profile of kind "gpu" or "scalar-cpu"
    /// @param kernels for a GPU
    explicit ControllerDevice(const Document& profile,
                              SchedulerKernels kernels = SchedulerKernels::PAPER);

    /// @return whether it is a GPU. A CPU has no copy to save, so it answers flow by flow.
    bool IsGpu() const;

    /// @return the time from the start of a batch until the host has its paths
    Picoseconds BatchTime(const SchedulingWork& work) const;

  private:
    std::variant<ScalarCpu, GpuDevice> m_device; ///< the costs
    SchedulerKernels m_kernels;                  ///< the GPU's code
};

/// @return the flows a second on the paper's workload, in full batches of @p batch
double SaturatedFlowRate(const ControllerDevice& device, int32_t ports, uint32_t batch);

} // namespace ns3::innet

#endif
