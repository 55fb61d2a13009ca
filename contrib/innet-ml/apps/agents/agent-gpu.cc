// SPDX-License-Identifier: GPL-2.0-only

#include "agent-gpu.h"

#include "ns3/innet-clock.h"
#include "ns3/net-schedule.h"

namespace ns3::innet
{

namespace
{

// Estimates: no such kernel has been written or timed. Copies and launches outweigh them.
constexpr double TILE_INSTRUCTIONS = 40;  ///< To find a tile of up to four dimensions.
constexpr double WEIGHT_INSTRUCTIONS = 4; ///< To load a weight and add to it.
constexpr uint32_t WORD_BYTES = 4;

/// A block for each of @p states, whose threads each touch @p weights weights of one tile.
GpuKernel
MakeTileKernel(uint32_t states, uint32_t tilings, uint32_t weights)
{
    GpuKernel kernel;
    kernel.blocks = states;
    kernel.threadsPerBlock = tilings;
    kernel.instructionsPerThread = TILE_INSTRUCTIONS + weights * WEIGHT_INSTRUCTIONS;
    kernel.memoryBytes = static_cast<double>(states) * tilings * weights * WORD_BYTES;
    kernel.dependentAccesses = 2; // the state, and then its tile
    return kernel;
}

} // namespace

GpuAgentServer::GpuAgentServer(const GpuDevice& gpu, const BatchLimits& limits, Picoseconds delay)
    : m_gpu(gpu),
      m_delay(delay),
      m_server(
          limits,
          [this](Batch& batch) { return Serve(batch); },
          [](Batch& batch, Picoseconds) {
              for (const auto& entry : batch)
              {
                  entry.request.agent->Answer(entry.request);
              }
          })
{
}

Picoseconds
GpuAgentServer::GetBusyTime() const
{
    return m_server.GetBusyTime();
}

Picoseconds
GpuAgentServer::Serve(Batch& batch) const
{
    uint64_t words = 0;
    uint32_t updates = 0;
    uint32_t tilings = 0;
    uint32_t actions = 0;
    for (auto& [request, arrived] : batch)
    {
        const OpalModel& model = request.agent->GetModel();
        request.agent->Decide(request);
        words += request.state.size() + 1; // with its reward
        updates += request.record.updated ? 1 : 0;
        tilings = std::max<uint32_t>(tilings, model.GetTasks().size());
        actions = std::max(actions, model.GetConfig().setup.actions);
    }
    GpuKernel choose = MakeTileKernel(batch.size(), tilings, actions);
    choose.reductionSteps = ReductionSteps(tilings);
    return m_gpu.CopyTime(words * WORD_BYTES) + m_gpu.KernelTime(choose) +
           (updates > 0 ? m_gpu.KernelTime(MakeTileKernel(updates, tilings, 1)) : 0) +
           m_gpu.CopyTime(batch.size() * WORD_BYTES);
}

NS_OBJECT_ENSURE_REGISTERED(GpuAgent);

TypeId
GpuAgent::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::innet::GpuAgent").SetParent<OpalAgent>().SetGroupName("InnetMl");
    return tid;
}

GpuAgent::GpuAgent(GpuAgentServer& server, const OpalBuild& build)
    : OpalAgent(build),
      m_server(server)
{
}

bool
GpuAgent::Submit(const AgentPayload& payload, uint64_t tag)
{
    OpalRecord record;
    record.tag = tag;
    record.submitted = NowPicoseconds();
    ScheduleAt(record.submitted + m_server.m_delay,
               [self = Ptr<GpuAgent>(this), payload, record] { self->Arrive(payload, record); });
    return Count(payload, tag, true);
}

void
GpuAgent::Arrive(const AgentPayload& payload, OpalRecord record)
{
    auto state = m_model.ReadState(payload);
    if (state && m_server.m_server.Submit({Ptr<GpuAgent>(this), std::move(*state), record}))
    {
        return;
    }
    if (state)
    {
        --m_counters.pending;
        Count(payload, record.tag, false);
        NotifyDone();
        return;
    }
    record.kind = m_model.Control(payload);
    record.started = record.finished = NowPicoseconds();
    Finish(record);
}

void
GpuAgent::Decide(GpuAgentServer::Request& request)
{
    const OpalDecision decision = m_model.Decide(request.state);
    request.record.kind = OpalMessage::STATE;
    request.record.started = NowPicoseconds();
    request.record.action = decision.action;
    request.record.updated = decision.updated;
}

void
GpuAgent::Answer(const GpuAgentServer::Request& request)
{
    OpalRecord record = request.record;
    record.acted = record.finished = NowPicoseconds();
    record.answered = record.acted + m_server.m_delay;
    ScheduleAt(record.answered, [self = Ptr<GpuAgent>(this), record, state = request.state] {
        self->NotifyAction({state, record.action, record.tag});
        self->Finish(record);
    });
}

} // namespace ns3::innet
