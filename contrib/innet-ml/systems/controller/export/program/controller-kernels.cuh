// SPDX-License-Identifier: GPL-2.0-only

/**
 * @file
 * Worst-fit flow scheduling on a GPU: the two kernels of Imran and Baig, and a fused one.
 * What each thread does is in controller-paths.h.
 */

#ifndef INNET_CONTROLLER_KERNELS_CUH
#define INNET_CONTROLLER_KERNELS_CUH

#include "controller-paths.h"

#include <cuda_runtime.h>

namespace ns3
{
namespace innet
{

/// What the kernels work on, all in device memory.
struct DeviceProblem
{
    Capacity* matrices;      ///< residual capacity of every link
    Capacity* pathResiduals; ///< of one flow's paths, from the first kernel to the second
    FlowDemand* flows;       ///< the requests
    int32_t* paths;          ///< the answers, by flow
    int32_t ports;           ///< of each switch
};

/// @return the best of the warp's choices, in its first thread
__device__ inline PathChoice
BestOfWarp(PathChoice mine)
{
    for (int32_t distance = WARP_THREADS / 2; distance > 0; distance /= 2)
    {
        const PathChoice other = {__shfl_down_sync(~0U, mine.residual, distance),
                                  __shfl_down_sync(~0U, mine.path, distance)};
        mine = Roomier(mine, other);
    }
    return mine;
}

/// Reduces the block's choices to one, takes the flow's demand from it and records it.
__device__ inline void
PlaceBestOfBlock(const DeviceProblem& problem, int32_t flow, PathChoice mine)
{
    __shared__ PathChoice bestOfWarps[MAX_BLOCK_THREADS / WARP_THREADS];
    const int32_t thread = threadIdx.x;
    mine = BestOfWarp(mine);
    if (thread % WARP_THREADS == 0)
    {
        bestOfWarps[thread / WARP_THREADS] = mine;
    }
    __syncthreads();
    if (thread < WARP_THREADS)
    {
        const int32_t warps = blockDim.x / WARP_THREADS;
        const PathChoice best = BestOfWarp(bestOfWarps[thread < warps ? thread : 0]);
        if (thread == 0)
        {
            const FlowDemand request = problem.flows[flow];
            problem.paths[flow] = best.path;
            if (best.path != NO_PATH)
            {
                const FlowLinks links = LinksOf(problem.matrices, problem.ports, request);
                AddAlongPath(links, best.path, -request.demand);
            }
        }
    }
}

/// The paper's first kernel: a thread finds the residual capacity of one path.
__global__ void
ComputePathResiduals(DeviceProblem problem, int32_t flow)
{
    const FlowLinks links = LinksOf(problem.matrices, problem.ports, problem.flows[flow]);
    const int32_t index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < PathCount(links.half, links.hops))
    {
        problem.pathResiduals[index] = PathResidual(links, NthPath(links, index));
    }
}

/// The paper's second kernel: one block finds the roomiest path and places the flow on it.
__global__ void
__launch_bounds__(MAX_BLOCK_THREADS) SelectWorstFit(DeviceProblem problem, int32_t flow)
{
    const FlowDemand request = problem.flows[flow];
    const FlowLinks links = LinksOf(problem.matrices, problem.ports, request);
    const PathChoice mine =
        BestOfStored(links, problem.pathResiduals, request.demand, threadIdx.x, blockDim.x);
    PlaceBestOfBlock(problem, flow, mine);
}

/// A whole batch in one launch. It is one block, since each flow must see the last one's links.
__global__ void
__launch_bounds__(MAX_BLOCK_THREADS)
    ScheduleBatch(DeviceProblem problem, int32_t first, int32_t count)
{
    for (int32_t flow = first; flow < first + count; ++flow)
    {
        const FlowDemand request = problem.flows[flow];
        const FlowLinks links = LinksOf(problem.matrices, problem.ports, request);
        const PathChoice mine = BestOfShare(links, request.demand, threadIdx.x, blockDim.x);
        PlaceBestOfBlock(problem, flow, mine);
        __syncthreads();
    }
}

} // namespace innet
} // namespace ns3

#endif
