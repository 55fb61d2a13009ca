// SPDX-License-Identifier: GPL-2.0-only

/**
 * @file
 * The paths of a flow through a fat tree, and what one thread does with them. The reference
 * scheduler and the exported CUDA kernels both compile this file, so it needs nothing else.
 */

#ifndef INNET_CONTROLLER_PATHS_H
#define INNET_CONTROLLER_PATHS_H

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define INNET_HOST_DEVICE __host__ __device__ inline
#else
#define INNET_HOST_DEVICE inline
#endif

namespace ns3
{
namespace innet
{

/// A capacity or a demand in whole units, so that taking and returning it is exact.
using Capacity = int32_t;

/// The path of a flow that fits nowhere.
constexpr int32_t NO_PATH = -1;

constexpr int32_t WARP_THREADS = 32;        ///< threads that a GPU runs in step
constexpr int32_t PATH_BLOCK_THREADS = 256; ///< in a block of the paper's first kernel
constexpr int32_t MAX_BLOCK_THREADS = 1024; ///< in the one block that chooses a path

/// What the scheduler knows of a flow.
struct FlowDemand
{
    uint16_t srcPod;  ///< 0 to ports - 1
    uint16_t srcEdge; ///< 0 to ports / 2 - 1
    uint16_t dstPod;  ///< 0 to ports - 1
    uint16_t dstEdge; ///< 0 to ports / 2 - 1
    Capacity demand;  ///< not negative
};

/**
 * A flow's rows in the four matrices of residual capacity. The matrices lie one after the other,
 * each indexed [pod][i][j], as in table 2 of Imran and Baig.
 *
 * A path's id is that of its core switch, whose aggregation switch is id / half. A flow within a
 * pod has one path per aggregation switch, named by the first core above that switch. A flow
 * within an edge switch has only path 0, which has no links.
 */
struct FlowLinks
{
    Capacity* edgeUp;   ///< source edge to aggregation, by aggregation switch
    Capacity* coreUp;   ///< aggregation to core in the source pod, by path
    Capacity* coreDown; ///< core to aggregation in the destination pod, by path
    Capacity* edgeDown; ///< aggregation to destination edge, by aggregation switch
    int32_t half;       ///< half the ports of a switch
    int32_t hops;       ///< links on a path: 4, 2 within a pod, 0 within an edge switch
};

/// A path and its residual capacity.
struct PathChoice
{
    Capacity residual; ///< the least along the path
    int32_t path;      ///< its id, or NO_PATH
};

/// @return the number of one-way links between the switches of a fat tree
INNET_HOST_DEVICE size_t
FatTreeLinkCount(int32_t ports)
{
    return size_t(ports) * ports * ports;
}

/// @return the links on each path of a flow
INNET_HOST_DEVICE int32_t
HopsOf(const FlowDemand& flow)
{
    if (flow.srcPod != flow.dstPod)
    {
        return 4;
    }
    return flow.srcEdge != flow.dstEdge ? 2 : 0;
}

/// @return the rows of @p matrices that @p flow can use
INNET_HOST_DEVICE FlowLinks
LinksOf(Capacity* matrices, int32_t ports, const FlowDemand& flow)
{
    const size_t half = ports / 2;
    const size_t pod = half * half;
    const size_t matrix = pod * ports;
    return {matrices + flow.srcPod * pod + flow.srcEdge * half,
            matrices + matrix + flow.srcPod * pod,
            matrices + 2 * matrix + flow.dstPod * pod,
            matrices + 3 * matrix + flow.dstPod * pod + flow.dstEdge * half,
            ports / 2,
            HopsOf(flow)};
}

/// @return the number of equal paths of @p hops links
INNET_HOST_DEVICE int32_t
PathCount(int32_t half, int32_t hops)
{
    if (hops == 4)
    {
        return half * half;
    }
    return hops == 2 ? half : 1;
}

/// @return the id of a flow's path number @p index, counted from 0 to PathCount() - 1
INNET_HOST_DEVICE int32_t
NthPath(const FlowLinks& links, int32_t index)
{
    return links.hops == 4 ? index : index * links.half;
}

/// @return the smaller value; std::min is not device code
INNET_HOST_DEVICE Capacity
Least(Capacity a, Capacity b)
{
    return a < b ? a : b;
}

/// @return what the two edge links allow, which bounds every path through @p aggregation
INNET_HOST_DEVICE Capacity
EdgeResidual(const FlowLinks& links, int32_t aggregation)
{
    return Least(links.edgeUp[aggregation], links.edgeDown[aggregation]);
}

/// @return the least residual capacity along @p path: one thread of the paper's first kernel
INNET_HOST_DEVICE Capacity
PathResidual(const FlowLinks& links, int32_t path)
{
    if (links.hops == 0)
    {
        return INT32_MAX;
    }
    const Capacity edges = EdgeResidual(links, path / links.half);
    return links.hops == 2 ? edges : Least(edges, Least(links.coreUp[path], links.coreDown[path]));
}

/// Adds @p amount to every link of @p path: a flow's demand when it ends, minus that to place it.
INNET_HOST_DEVICE void
AddAlongPath(const FlowLinks& links, int32_t path, Capacity amount)
{
    if (links.hops >= 2)
    {
        links.edgeUp[path / links.half] += amount;
        links.edgeDown[path / links.half] += amount;
    }
    if (links.hops == 4)
    {
        links.coreUp[path] += amount;
        links.coreDown[path] += amount;
    }
}

/**
 * @return the choice with more room, and the lower id of two equals. A search that starts from
 * {demand, NO_PATH} therefore finds only paths with more room than the demand.
 */
INNET_HOST_DEVICE PathChoice
Roomier(PathChoice a, PathChoice b)
{
    return a.residual > b.residual || (a.residual == b.residual && a.path < b.path) ? a : b;
}

/// @return the threads of the block that chooses among @p paths: whole warps, a thread a path
INNET_HOST_DEVICE int32_t
ChoosingThreads(int32_t paths)
{
    return Least((paths + WARP_THREADS - 1) / WARP_THREADS * WARP_THREADS, MAX_BLOCK_THREADS);
}

/// @return the best of one thread's share of the paths, in the paper's second kernel
INNET_HOST_DEVICE PathChoice
BestOfStored(const FlowLinks& links,
             const Capacity* residuals,
             Capacity demand,
             int32_t thread,
             int32_t threads)
{
    PathChoice best = {demand, NO_PATH};
    for (int32_t i = thread; i < PathCount(links.half, links.hops); i += threads)
    {
        best = Roomier(best, {residuals[i], NthPath(links, i)});
    }
    return best;
}

/// @return the best of one thread's share of the paths, in the fused kernel
INNET_HOST_DEVICE PathChoice
BestOfShare(const FlowLinks& links, Capacity demand, int32_t thread, int32_t threads)
{
    PathChoice best = {demand, NO_PATH};
    for (int32_t i = thread; i < PathCount(links.half, links.hops); i += threads)
    {
        const int32_t path = NthPath(links, i);
        // The edge links stay in cache; when they rule a path out, its core links are not read.
        if (links.hops == 0 || EdgeResidual(links, path / links.half) > best.residual)
        {
            best = Roomier(best, {PathResidual(links, path), path});
        }
    }
    return best;
}

/// @return the worst-fit path or NO_PATH, by looking at every path in turn: the reference
INNET_HOST_DEVICE int32_t
PlainWorstFit(const FlowLinks& links, Capacity demand)
{
    PathChoice best = {demand, NO_PATH};
    const int32_t paths = PathCount(links.half, links.hops);
    for (int32_t i = 0; i < paths; ++i)
    {
        const int32_t path = NthPath(links, i);
        const Capacity residual = PathResidual(links, path);
        if (residual > best.residual)
        {
            best = {residual, path};
        }
    }
    return best.path;
}

/**
 * @return draw @p index of the sequence @p seed, uniform from 0 to @p bound - 1. This is
 * SplitMix64 (Steele, Lea and Flood), which gives the same capacities here and on a GPU's host.
 */
INNET_HOST_DEVICE uint32_t
SeededDraw(uint64_t seed, uint64_t index, uint32_t bound)
{
    uint64_t z = seed + (index + 1) * 0x9e3779b97f4a7c15ULL;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ULL;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebULL;
    return uint32_t((((z ^ (z >> 31)) >> 32) * bound) >> 32);
}

/// @return flow @p index of the paper's workload: from the first half of the pods to the second
INNET_HOST_DEVICE FlowDemand
RandomFlow(uint64_t seed, uint64_t index, int32_t ports, Capacity maxDemand)
{
    const uint32_t half = ports / 2;
    const uint64_t first = 5 * index;
    return {uint16_t(SeededDraw(~seed, first, half)),
            uint16_t(SeededDraw(~seed, first + 1, half)),
            uint16_t(half + SeededDraw(~seed, first + 2, half)),
            uint16_t(SeededDraw(~seed, first + 3, half)),
            Capacity(SeededDraw(~seed, first + 4, maxDemand))};
}

} // namespace innet
} // namespace ns3

#endif
