// SPDX-License-Identifier: GPL-2.0-only
// Scenario: A trained model classifies samples or a capture, on one switch or by NESOI across many

#include "ns3/classifier-scenario.h"
#include "ns3/inference-plan.h"
#include "ns3/innet-run-record.h"
#include "ns3/innet-unused-flags.h"
#include "ns3/nesoi-scenario.h"
#include "ns3/net-scenario.h"
#include "ns3/net-topology-document.h"
#include "ns3/pisa-recording.h"
#include "ns3/rng-seed-manager.h"

using namespace ns3;
using namespace ns3::innet;

namespace
{

void
Notice(RunRecord& run, const std::vector<std::string>& notices)
{
    for (const std::string& notice : notices)
    {
        run.Notice(notice);
    }
}

void
RunNesoi(RunRecord& run,
         const nesoi::TrainedModel& model,
         nesoi::Options& options,
         NetworkOptions& links,
         Picoseconds interval)
{
    const EthernetHelper ethernet = links.MakeLinks();
    const nesoi::Deployment deployment =
        nesoi::Deploy(model, options, {links.rate, links.delay, 0});
    options.sums = deployment.sums; // for summary.json
    Notice(run, model.notices);
    Notice(run, deployment.notices);
    NesoiHelper helper(model, deployment);
    run.Describe("topology", [&] { return DescribeTopology(deployment.topology); });
    run.Describe("switches", [&] { return helper.Describe(); });
    run.Describe(model.weights.trained ? "nesoi" : "not_for_export", [&] {
        return model.weights.trained
                   ? DescribeModel(model, deployment)
                   : Document("--weights: random weights would pass for a trained model; give "
                              "trained ones, or get the programs alone from `innet compile`");
    });
    run.Start();

    Network network(deployment.topology, ethernet);
    const Ptr<InferenceClient> client = helper.Install(network, links.jitter);
    if (run.GetFlags().IsChanged("interval"))
    {
        client->SetAttribute("Interval", TimeValue(PicoSeconds(interval)));
    }
    RecordNetwork(run, network);
    RecordPipes(run, network);
    InferenceRecorder recorder(run, model, client);
    run.Simulate();

    recorder.ReportSamples();
    const uint64_t drops =
        ReportSwitches(run, deployment, helper.GetSwitches()) + network.GetCounters().TotalDrops();
    ReportLinks(run, network.GetCounters());
    run.SetMetric("timeout_us", static_cast<double>(client->GetTimeout()) / MICROSECOND);
    if (recorder.GetLost() > 0 && drops == 0)
    {
        run.Fail(Concat(recorder.GetLost(),
                        " samples were not answered in time, though no packet was lost"));
    }
}

void
Scenario(RunRecord& run)
{
    std::string program;
    InferenceOptions options;
    NetworkOptions links;
    Picoseconds interval = 0;
    Flags& flags = run.GetFlags();
    options.AddFlags(flags);
    flags.AddInput("program",
                   "A NESOI source; with no model either, a trained classifier of flows",
                   program);
    flags.AddDuration("interval", "The least time between two samples", interval).Range(0, SECOND);
    links.AddLinkFlags(flags);
    run.Parse();

    options.network.seed = RngSeedManager::GetRun();
    options.oneSwitch.willRun = !run.IsDescribing();
    options.Settle(flags, !program.empty());
    if (!options.NeedsPlan())
    {
        RunNesoi(run,
                 LoadModelOrExample(program, options.network),
                 options.network,
                 links,
                 interval);
        return;
    }
    const EthernetHelper ethernet = links.MakeLinks();
    InferencePlan plan = PlanInference(options, flags, {links.rate, links.delay, 0});
    if (plan.network)
    {
        RunNesoi(run, *plan.network, options.network, links, interval);
        return;
    }
    Notice(run, plan.task.notices);
    if (plan.task.flows.packets == 0)
    {
        NoticeUnused(run, {"flow-slots", "flow-timeout"}, "no feature is a flow's");
    }
    if (plan.task.capture)
    {
        NoticeUnused(run, {"interval"}, "a capture has its own times");
    }
    RunClassifier(run, plan.task, *plan.design, ethernet, interval);
}

} // namespace

int
main(int argc, char** argv)
{
    return RunScenario("inference", argc, argv, Scenario);
}
