// SPDX-License-Identifier: GPL-2.0-only

#include "flow-controller.h"

#include "controller-design.h"

#include "ns3/log.h"
#include "ns3/uinteger.h"

namespace ns3::innet
{

NS_LOG_COMPONENT_DEFINE("InnetFlowController");
NS_OBJECT_ENSURE_REGISTERED(FlowController);

TypeId
FlowController::GetTypeId()
{
    static TypeId type =
        TypeId("ns3::innet::FlowController")
            .SetParent<Application>()
            .SetGroupName("InnetMl")
            .AddConstructor<FlowController>()
            .AddAttribute("Batch",
                          "Flows whose paths a GPU copies back together",
                          UintegerValue(64),
                          MakeUintegerAccessor(&FlowController::m_batch),
                          MakeUintegerChecker<uint32_t>(1, ControllerDesign::MAX_BATCH))
            .AddAttribute("BatchWait",
                          "How long a request waits for its batch to fill",
                          TimeValue(MicroSeconds(100)),
                          MakeTimeAccessor(&FlowController::m_batchWait),
                          MakeTimeChecker(Seconds(0), Seconds(3600)))
            .AddAttribute("QueueLimit",
                          "Requests that may wait, raised to one batch if it is less",
                          UintegerValue(4096),
                          MakeUintegerAccessor(&FlowController::m_queueLimit),
                          MakeUintegerChecker<uint32_t>(1, MAX_QUEUE))
            .AddAttribute("CheckEvery",
                          "One worst-fit path in so many is compared with the plain reference",
                          UintegerValue(8),
                          MakeUintegerAccessor(&FlowController::m_checkEvery),
                          MakeUintegerChecker<uint32_t>(1))
            .AddTraceSource("Answer",
                            "A request was answered",
                            MakeTraceSourceAccessor(&FlowController::m_answers),
                            "ns3::innet::FlowController::AnswerTracedCallback")
            .AddTraceSource("Drop",
                            "A request found the queue full",
                            MakeTraceSourceAccessor(&FlowController::m_drops),
                            "ns3::innet::FlowController::DropTracedCallback");
    return type;
}

FlowController::FlowController() = default;

FlowController::~FlowController() = default;

void
FlowController::Configure(FlowScheduler scheduler, const ControllerDevice& device)
{
    m_scheduler = std::make_unique<FlowScheduler>(std::move(scheduler));
    m_device = std::make_unique<ControllerDevice>(device);
    m_server = std::make_unique<Server>(
        BatchLimits{GetBatch(), ToPicoseconds(m_batchWait), std::max(m_queueLimit, GetBatch())},
        [this](Server::Batch& batch) { return Serve(batch); },
        [this](Server::Batch& batch, Picoseconds started) { Answer(batch, started); });
}

void
FlowController::SetPreloaded(bool preloaded)
{
    m_work.preloaded = preloaded;
}

bool
FlowController::Request(const FlowRequest& request)
{
    if (m_server->Submit({request, NO_PATH}))
    {
        return true;
    }
    NS_LOG_INFO("flow " << request.id << " dropped");
    m_drops(request);
    return false;
}

void
FlowController::Flush()
{
    m_server->Flush();
}

void
FlowController::Release(const FlowDemand& flow, int32_t path)
{
    m_scheduler->Release(flow, path);
    ChargeUpdates(HopsOf(flow));
}

void
FlowController::ChargeUpdates(uint64_t links)
{
    // However often a link changes between two batches, the device needs only its last value.
    m_work.linkUpdates =
        std::min<uint64_t>(m_work.linkUpdates + links, FatTreeLinkCount(m_scheduler->GetPorts()));
}

FlowScheduler&
FlowController::GetScheduler()
{
    return *m_scheduler;
}

uint32_t
FlowController::GetBatch() const
{
    return m_device->IsGpu() ? m_batch : 1;
}

ControllerCounters
FlowController::GetCounters() const
{
    ControllerCounters counters = m_counters;
    counters.dropped = m_server->GetDrops();
    counters.batches = m_server->GetBatches();
    counters.longestQueue = m_server->GetLongestQueue();
    counters.busyTime = m_server->GetBusyTime();
    return counters;
}

void
FlowController::DoDispose()
{
    m_server.reset();
    m_scheduler.reset();
    Application::DoDispose();
}

Picoseconds
FlowController::Serve(Server::Batch& batch)
{
    for (auto& entry : batch)
    {
        entry.request.path = Schedule(entry.request.request);
    }
    const Picoseconds time = m_device->BatchTime(m_work);
    m_work.searches.clear();
    m_work.linkUpdates = 0;
    return time;
}

int32_t
FlowController::Schedule(const FlowRequest& request)
{
    const FlowDemand& flow = request.flow;
    const FlowLinks links = m_scheduler->GetLinks(flow);
    if (request.current != NO_PATH)
    {
        Release(flow, request.current);
    }

    const PlacementPolicy policy = m_scheduler->GetPolicy();
    const bool check = policy == PlacementPolicy::WORST_FIT && m_scheduled++ % m_checkEvery == 0;
    const int32_t expected = check ? PlainWorstFit(links, flow.demand) : NO_PATH;
    const Placement placement = m_scheduler->Place(flow, request.hash);
    m_counters.wrongPaths += check && placement.path != expected ? 1 : 0;

    if (placement.path == NO_PATH && request.current != NO_PATH)
    {
        m_scheduler->Occupy(flow, request.current);
    }
    const int32_t paths = policy == PlacementPolicy::ECMP ? 1 : PathCount(links.half, links.hops);
    m_work.searches.push_back({paths, placement.pathsExamined});
    return placement.path;
}

void
FlowController::Answer(const Server::Batch& batch, Picoseconds started)
{
    const Picoseconds now = NowPicoseconds();
    uint32_t position = 0;
    for (const auto& [job, arrived] : batch)
    {
        NS_LOG_INFO("flow " << job.request.id << " gets path " << job.path);
        ++(job.path == NO_PATH ? m_counters.rejected : m_counters.placed);
        m_answers({job.request, job.path, position++, arrived, started, now});
    }
}

} // namespace ns3::innet
