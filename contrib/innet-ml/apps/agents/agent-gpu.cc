// SPDX-License-Identifier: GPL-2.0-only

#include "agent-gpu.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-integer.h"
#include "ns3/net-schedule.h"

#include <map>

namespace ns3::innet
{

namespace
{

// Counted in the machine code that nvcc 13.0 makes of the kernels for sm_90. Their loops are
// unrolled, so a state runs each instruction at most once.
constexpr double STATE_INSTRUCTIONS = 17;
constexpr double TILING_INSTRUCTIONS = 20; ///< And one more for each action.
constexpr double TERM_INSTRUCTIONS = 35;   ///< A dimension of a tiling, with its division.
constexpr double ACTION_INSTRUCTIONS = 15; ///< To sum it over the warp.
constexpr double LEARN_INSTRUCTIONS = 60;
constexpr double LEARN_TILING_INSTRUCTIONS = 15;
constexpr double LEARN_ACTION_INSTRUCTIONS = 12;

constexpr uint32_t WARP_THREADS = 32;
constexpr uint32_t WORD_BYTES = 4;
constexpr uint32_t REQUEST_WORDS = 5; ///< Besides the state.

/// Adds @p states of @p model to @p kernel, whose time is that of its slowest block.
void
AddBlocks(GpuKernel& kernel, const OpalModel& model, uint32_t states)
{
    const OpalSetup& setup = model.GetConfig().setup;
    const bool learns = setup.sarsa.learn;
    const uint32_t inTurn = learns ? states : 1;
    const auto weights = static_cast<double>(model.GetTasks().size() * setup.actions);
    kernel.blocks += states / inTurn;
    kernel.instructionsPerThread =
        std::max(kernel.instructionsPerThread, inTurn * CountGpuInstructions(model.GetConfig()));
    kernel.memoryBytes += states * weights * WORD_BYTES;
    // The tiling, the state's values and the weights; to learn, the last step too.
    kernel.dependentAccesses = std::max(kernel.dependentAccesses, inTurn * (learns ? 4.0 : 3.0));
    kernel.reductionSteps = std::max(kernel.reductionSteps, inTurn * ReductionSteps(WARP_THREADS));
}

} // namespace

double
CountGpuInstructions(const OpalConfig& config)
{
    double terms = 1;
    uint32_t tilings = 0;
    for (const OpalSet& set : config.tiling)
    {
        terms = std::max(terms, static_cast<double>(set.dims.size()));
        tilings += set.dims.empty() ? 1 : config.setup.tilingsPerSet;
    }
    const auto rounds = static_cast<double>(DivideUp(tilings, WARP_THREADS));
    const double actions = config.setup.actions;
    const double acting = STATE_INSTRUCTIONS + actions * ACTION_INSTRUCTIONS +
                          rounds * (TILING_INSTRUCTIONS + actions + terms * TERM_INSTRUCTIONS);
    const double learning = LEARN_INSTRUCTIONS + actions * LEARN_ACTION_INSTRUCTIONS +
                            rounds * LEARN_TILING_INSTRUCTIONS;
    return acting + (config.setup.sarsa.learn ? learning : 0);
}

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
    std::map<const OpalModel*, uint32_t> states;
    for (auto& [request, arrived] : batch)
    {
        request.agent->Decide(request);
        words += request.state.size() + REQUEST_WORDS;
        ++states[&request.agent->GetModel()];
    }
    GpuKernel act;
    act.blocks = 0;
    act.threadsPerBlock = WARP_THREADS;
    act.loneWarps = true;
    GpuKernel learn = act;
    for (const auto& [model, count] : states)
    {
        AddBlocks(model->GetConfig().setup.sarsa.learn ? learn : act, *model, count);
    }
    return m_gpu.CopyTime(words * WORD_BYTES) + (act.blocks > 0 ? m_gpu.KernelTime(act) : 0) +
           (learn.blocks > 0 ? m_gpu.KernelTime(learn) : 0) +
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
