// SPDX-License-Identifier: GPL-2.0-only

#include "controller-options.h"

#include "ns3/innet-profile.h"
#include "ns3/uinteger.h"

namespace ns3::innet
{
namespace
{

constexpr double SHORT_FLOWS_PER_SECOND = 20'000;

uint32_t
GetCount(const Object& object, const std::string& attribute)
{
    UintegerValue value;
    object.GetAttribute(attribute, value);
    return value.Get();
}

} // namespace

void
ControllerOptions::AddFlags(Flags& flags)
{
    flags.Add("ports", "Ports of each switch, even; auto is 64, or 8 with packets", ports)
        .Range(2, FlowScheduler::MAX_PORTS);
    flags.Add("flows", "Random flows; auto is 10000, or 100 short ones with packets", flows)
        .Range(0, 1e9);
    flags.AddChoice("device", "What the scheduler runs on", device, {"cpu", "gpu"});
    flags.AddInput("profile",
                   "Device profile, a name or a file; auto is core-i5 or gt640",
                   profile);
    flags.Add("batch", "Flows whose paths a GPU copies back together; auto is 64", batch)
        .Range(1, ControllerDesign::MAX_BATCH);
    flags.AddDuration("batch-wait", "Longest wait for a batch to fill; auto is 100us", batchWait)
        .Range(0, 3600.0 * SECOND);
    flags.Add("queue", "Requests that may wait, at least a batch; auto is 4096", queue)
        .Range(1, FlowController::MAX_QUEUE);
    flags.AddChoice("kernels",
                    "GPU code: two launches a flow, or one a batch",
                    kernels,
                    {{"paper", SchedulerKernels::PAPER}, {"fused", SchedulerKernels::FUSED}});
    flags.AddChoice("scheduler",
                    "How a path is chosen",
                    scheduler,
                    {{"worst-fit", PlacementPolicy::WORST_FIT},
                     {"first-fit", PlacementPolicy::FIRST_FIT},
                     {"ecmp", PlacementPolicy::ECMP}});
    flags
        .Add("arrival-rate",
             "Flows a second, Poisson, or 0 for no gaps; auto is 0, or 20000 short ones with "
             "packets",
             arrivalRate)
        .Range(0, 1e12);
    flags
        .AddDuration("flow-duration",
                     "Mean time that a flow holds its path; 0 is for ever",
                     flowDuration)
        .Range(0, 86400 * SECOND);
    flags.AddInput("flow-file", "CSV of src_pod,src_edge,dst_pod,dst_edge,demand", flowFile);
    flags.Add("capacity", "Of every link, in the demands' unit; auto is random up to 1", capacity)
        .Range(1e-18, 1e18);
    flags.Add("packets", "Close the loop: send the flows through switches", packets);
}

void
ControllerOptions::Resolve(RunRecord& run)
{
    ports = ports.value_or(packets ? 8 : 64);
    if (*ports % 2 != 0)
    {
        throw InputError(Concat("--ports: a fat tree needs an even number, not ", *ports));
    }
    if (!flowFile.empty())
    {
        NoticeUnused(run, {"flows"}, "with --flow-file");
    }
    else
    {
        flows = flows.value_or(packets ? 100 : 10000);
    }
    arrivalRate = arrivalRate.value_or(packets && flowFile.empty() ? SHORT_FLOWS_PER_SECOND : 0);
    if (packets && !flowFile.empty())
    {
        capacity = capacity.value_or(1);
    }
    if (flows == 0U && !packets)
    {
        throw InputError("--flows: there must be at least 1");
    }
    if (profile == "auto")
    {
        profile = device == "gpu" ? "gt640" : "core-i5";
    }
    if (device == "cpu")
    {
        NoticeUnused(run,
                     {"batch", "batch-wait", "kernels"},
                     "on a CPU, which answers flow by flow");
    }
    const auto defaults = CreateObject<FlowController>();
    batch = device == "cpu" ? 1 : batch.value_or(GetCount(*defaults, "Batch"));
    // Without arrivals, requests come a batch at a time and never wait.
    if (queue && queue < batch && (packets || arrivalRate > 0 || !flowFile.empty()))
    {
        throw InputError(
            Concat("--queue: ", *queue, " cannot hold a batch of ", *batch, "; lower --batch"));
    }
    queue = std::max(queue.value_or(GetCount(*defaults, "QueueLimit")), *batch);
    batchWait = batchWait.value_or(GetTime(*defaults, "BatchWait"));
}

Ptr<FlowController>
ControllerOptions::MakeController(FlowScheduler links) const
{
    auto controller = CreateObject<FlowController>();
    controller->SetAttribute("Batch", UintegerValue(batch.value()));
    controller->SetAttribute("QueueLimit", UintegerValue(queue.value()));
    controller->SetAttribute("BatchWait", TimeValue(FromPicoseconds(batchWait.value())));
    const char* kind = device == "gpu" ? GpuDevice::KIND : ScalarCpu::KIND;
    const Document costs = WithContext("--profile, for --device=" + device,
                                       [&] { return LoadProfile(profile, kind); });
    controller->Configure(std::move(links), ControllerDevice(costs, kernels));
    return controller;
}

Picoseconds
GetTime(const Object& object, const std::string& attribute)
{
    TimeValue value;
    object.GetAttribute(attribute, value);
    return ToPicoseconds(value.Get());
}

} // namespace ns3::innet
