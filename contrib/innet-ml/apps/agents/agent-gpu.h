// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_AGENT_GPU_H
#define INNET_AGENT_GPU_H

#include "ns3/batch-server.h"
#include "ns3/gpu-device.h"
#include "ns3/opal-agent.h"

namespace ns3::innet
{

class GpuAgent;

/// @return the instructions that a thread of the kernel for @p config runs for one state
double CountGpuInstructions(const OpalConfig& config);

/**
 * A controller whose one GPU decides for many agents, in batches.
 *
 * A batch costs a copy in, a kernel of export/program/agent-kernels.cuh, and a copy out. An agent
 * that learns gets a block, which serves its states in order; any other state gets one of its own.
 */
class GpuAgentServer
{
  public:
    /// @param delay between an agent's place in the network and the controller, one way
    GpuAgentServer(const GpuDevice& gpu, const BatchLimits& limits, Picoseconds delay);

    /// @return the time that the GPU has spent on batches
    Picoseconds GetBusyTime() const;

  private:
    friend class GpuAgent;

    /// A state on its way through.
    struct Request
    {
        Ptr<GpuAgent> agent; ///< Whose.
        StateVector state;   ///< What it asks about.
        OpalRecord record;   ///< Filled in on the way.
    };

    using Batch = BatchServer<Request>::Batch; ///< Requests of any agents.

    /// Decides and learns. @return the time that the GPU takes over it
    Picoseconds Serve(Batch& batch) const;

    GpuDevice m_gpu;               ///< The costs.
    Picoseconds m_delay;           ///< One way.
    BatchServer<Request> m_server; ///< The queue.
};

/// Tile-coded Sarsa with a policy of its own, at a GpuAgentServer.
class GpuAgent : public OpalAgent
{
  public:
    /// @return the TypeId
    static TypeId GetTypeId();

    /// Runs at @p server, which must outlive the simulation.
    GpuAgent(GpuAgentServer& server, const OpalBuild& build);

    /// A state that finds the controller's queue full is done without an answer.
    bool Submit(const AgentPayload& payload, uint64_t tag) override;

  private:
    friend class GpuAgentServer;

    /// Queues a state that has reached the controller, or acts on any other payload.
    void Arrive(const AgentPayload& payload, OpalRecord record);

    /// Chooses the action for @p request, and learns from the step before it.
    void Decide(GpuAgentServer::Request& request);

    /// Sends the action of @p request back.
    void Answer(const GpuAgentServer::Request& request);

    GpuAgentServer& m_server; ///< Where it runs.
};

} // namespace ns3::innet

#endif // INNET_AGENT_GPU_H
