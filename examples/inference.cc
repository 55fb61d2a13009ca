// SPDX-License-Identifier: GPL-2.0-only
// Scenario: A trained neural network, compiled by NESOI, classifies samples across switches

#include "ns3/innet-run-record.h"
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
Scenario(RunRecord& run)
{
    std::string program;
    nesoi::Options options;
    NetworkOptions links;
    Picoseconds interval = 0;
    Flags& flags = run.GetFlags();
    flags.AddInput("program", "The NESOI source; if none, a trained classifier of flows", program);
    options.AddFlags(flags);
    flags.AddDuration("interval", "The least time between two samples", interval).Range(0, SECOND);
    links.AddLinkFlags(flags);
    run.Parse();

    options.seed = RngSeedManager::GetRun();
    const EthernetHelper ethernet = links.MakeLinks();
    const nesoi::TrainedModel model = LoadModelOrExample(program, options);
    const nesoi::Deployment deployment =
        nesoi::Deploy(model, options, {links.rate, links.delay, 0});
    options.sums = deployment.sums; // for summary.json
    for (const auto* notices : {&model.notices, &deployment.notices})
    {
        for (const std::string& notice : *notices)
        {
            run.Notice(notice);
        }
    }
    NesoiHelper helper(model, deployment);
    run.Describe("topology", [&] { return DescribeTopology(deployment.topology); });
    run.Describe("switches", [&] { return helper.Describe(); });
    if (!model.weights.trained)
    {
        run.Describe("not_for_export", [] {
            return Document("--weights: random weights would pass for a trained model; give "
                            "trained ones, or get the programs alone from `innet compile`");
        });
    }
    run.Start();

    Network network(deployment.topology, ethernet);
    const Ptr<InferenceClient> client = helper.Install(network, links.jitter);
    if (flags.IsChanged("interval"))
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

} // namespace

int
main(int argc, char** argv)
{
    return RunScenario("inference", argc, argv, Scenario);
}
