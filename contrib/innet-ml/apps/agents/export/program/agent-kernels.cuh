// SPDX-License-Identifier: GPL-2.0-only

/**
 * @file
 * Tile-coded Sarsa on a GPU, in 32-bit fixed point. A block is one warp, whose threads share a
 * state's tilings. The shape comes from agent-shape.h, so that every loop over it is unrolled.
 */

#ifndef INNET_AGENT_KERNELS_CUH
#define INNET_AGENT_KERNELS_CUH

#include "agent-shape.h"

#include <cstdint>
#include <cuda_runtime.h>

constexpr int32_t WARP = 32;
constexpr int32_t ROUNDS = (TILINGS + WARP - 1) / WARP; ///< tilings of a thread
constexpr int32_t GREEDY = -1;

/// A dimension's part in the index of a tile. One that only fills up a tiling has a stride of 0.
struct Term
{
    int32_t dim;
    int32_t stride;
    int64_t start; ///< the least value of the first tile
    uint32_t span; ///< from there to the end of the last
    uint32_t width;
};

struct Tiling
{
    int32_t first; ///< index of its first weight
    Term terms[TERMS];
};

/// A state, with what the host has looked up and drawn for it.
struct Request
{
    int32_t agent;
    int32_t trace;   ///< where the last step of its flow is kept
    int32_t follows; ///< whether there is such a step
    int32_t reward;  ///< of that step
    int32_t action;  ///< a random one, or GREEDY
    int32_t state[DIMS];
};

/// The last step of a flow.
struct Trace
{
    int32_t action;
    int32_t value;
    int32_t hits[TILINGS];
};

/// What the kernels work on, all in device memory.
struct DeviceAgents
{
    const Tiling* tilings;
    int32_t* weights;        ///< WEIGHTS for each agent
    Trace* traces;           ///< of all agents
    const Request* requests; ///< a batch, agent by agent
    int32_t* actions;        ///< the answers, by request
};

struct Choice
{
    int32_t action;
    int32_t value;
};

__device__ inline int32_t
Multiply(int32_t a, int32_t b)
{
    return static_cast<int32_t>((int64_t{a} * b + (1 << (FRACTION_BITS - 1))) >> FRACTION_BITS);
}

/// @return the index of the first weight of the tile that @p state hits
__device__ inline int32_t
FindTile(const Tiling& tiling, const int32_t* state)
{
    int32_t hit = tiling.first;
#pragma unroll
    for (int32_t i = 0; i < TERMS; ++i)
    {
        const Term term = tiling.terms[i];
        const int64_t offset = state[term.dim] - term.start;
        const bool beyond = offset >= term.span;
        const uint32_t inside = beyond ? term.span : offset < 0 ? 0 : static_cast<uint32_t>(offset);
        hit += term.stride * static_cast<int32_t>(inside / term.width - (beyond ? 1 : 0));
    }
    return hit < WEIGHTS - ACTIONS ? hit : WEIGHTS - ACTIONS;
}

/// Gives each thread its @p hits. @return the choice, in the first thread
__device__ inline Choice
Choose(const DeviceAgents& agents, const Request& request, int32_t (&hits)[ROUNDS])
{
    const int32_t* weights = agents.weights + int64_t{request.agent} * WEIGHTS;
    uint32_t sums[ACTIONS] = {};
#pragma unroll
    for (int32_t round = 0; round < ROUNDS; ++round)
    {
        const int32_t tiling = round * WARP + threadIdx.x;
        if (tiling < TILINGS)
        {
            hits[round] = FindTile(agents.tilings[tiling], request.state);
#pragma unroll
            for (int32_t action = 0; action < ACTIONS; ++action)
            {
                sums[action] += weights[hits[round] + action];
            }
        }
    }
    const int32_t drawn = request.action;
    Choice choice = {0, 0};
#pragma unroll
    for (int32_t action = 0; action < ACTIONS; ++action)
    {
#pragma unroll
        for (int32_t distance = WARP / 2; distance > 0; distance /= 2)
        {
            sums[action] += __shfl_down_sync(~0U, static_cast<int32_t>(sums[action]), distance);
        }
        const auto value = static_cast<int32_t>(sums[action]);
        if (drawn == GREEDY ? action == 0 || value > choice.value : action == drawn)
        {
            choice = {action, value};
        }
    }
    return choice;
}

/// For agents that do not learn: a block for each request.
extern "C" __global__ void
Act(DeviceAgents agents)
{
    int32_t hits[ROUNDS];
    const Choice choice = Choose(agents, agents.requests[blockIdx.x], hits);
    if (threadIdx.x == 0)
    {
        agents.actions[blockIdx.x] = choice.action;
    }
}

/// Answers a request, and then learns from the step that led to it.
__device__ inline void
Step(const DeviceAgents& agents, int32_t index, int32_t alpha, int32_t gamma)
{
    __shared__ Choice change; // the last action, and what its weights gain
    const Request& request = agents.requests[index];
    Trace& trace = agents.traces[request.trace];
    int32_t hits[ROUNDS];
    const Choice choice = Choose(agents, request, hits);
    if (threadIdx.x == 0)
    {
        const int64_t error = int64_t{request.reward} + Multiply(gamma, choice.value) - trace.value;
        change = {trace.action, Multiply(alpha, static_cast<int32_t>(error))};
        agents.actions[index] = trace.action = choice.action;
        trace.value = choice.value;
    }
    __syncthreads();
    int32_t* weights = agents.weights + int64_t{request.agent} * WEIGHTS + change.action;
#pragma unroll
    for (int32_t round = 0; round < ROUNDS; ++round)
    {
        const int32_t tiling = round * WARP + threadIdx.x;
        if (tiling < TILINGS)
        {
            if (request.follows != 0)
            {
                // The top of a range can spill into the next tiling's first tile.
                atomicAdd(&weights[trace.hits[tiling]], change.value);
            }
            trace.hits[tiling] = hits[round];
        }
    }
    __syncthreads();
}

/// A block for each agent, since each of its states must see what the last has taught.
/// Block b serves the requests from @p starts[b] to before @p starts[b + 1].
extern "C" __global__ void
Learn(DeviceAgents agents, const int32_t* starts, int32_t alpha, int32_t gamma)
{
    const int32_t end = starts[blockIdx.x + 1];
#pragma unroll 1
    for (int32_t index = starts[blockIdx.x]; index < end; ++index)
    {
        Step(agents, index, alpha, gamma);
    }
}

#endif
