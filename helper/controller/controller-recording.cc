// SPDX-License-Identifier: GPL-2.0-only

#include "controller-recording.h"

namespace ns3::innet
{
namespace
{

void
AddBatchSpan(Timeline* timeline, Timeline::Track track, const FlowAnswer& answer)
{
    if (answer.position == 0)
    {
        timeline->AddSpan(track, "batch", answer.started, answer.answered);
    }
}

} // namespace

void
ReportController(RunRecord& run, const FlowController& controller, Picoseconds elapsed)
{
    const ControllerCounters counters = controller.GetCounters();
    const auto answered = static_cast<double>(counters.placed + counters.rejected);
    const double busy = static_cast<double>(counters.busyTime) / static_cast<double>(elapsed);
    run.SetMetric("dropped", counters.dropped);
    run.SetMetric("wrong_paths", counters.wrongPaths);
    run.SetMetric("batches", counters.batches);
    run.SetMetric("mean_batch", answered / static_cast<double>(counters.batches));
    run.SetMetric("queue_max_requests", counters.longestQueue);
    run.SetMetric("device_busy_fraction", busy);
    run.AddUse("Device time", busy, 1);
    if (counters.dropped > 0)
    {
        run.AddFinding("Overloaded",
                       Concat(counters.dropped, " requests found the controller's queue full"));
    }
    if (counters.wrongPaths > 0)
    {
        run.Fail(Concat(counters.wrongPaths, " paths differ from the plain scheduler's"));
    }
}

void
RecordBatches(RunRecord& run, const Ptr<FlowController>& controller)
{
    if (Timeline* timeline = run.GetTimeline())
    {
        controller->TraceConnectWithoutContext(
            "Answer",
            MakeBoundCallback(&AddBatchSpan, timeline, timeline->AddTrack("controller", "device")));
    }
}

} // namespace ns3::innet
