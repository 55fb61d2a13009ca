// SPDX-License-Identifier: GPL-2.0-only
// Scenario: A learning DDoS defence in closed loop, with its agents on any of five devices
//
// Users and attackers share a tree that narrows at the victim's link. At each edge, a switch
// program measures every source and an agent ranks it; what the link cannot carry is dropped by
// rank.

#include "ns3/ddos-defence.h"
#include "ns3/ddos-recorder.h"
#include "ns3/net-scenario.h"
#include "ns3/pisa-recording.h"

using namespace ns3::innet;

namespace
{

constexpr int64_t TREE_STREAM = 400'000;
constexpr int64_t TRAFFIC_STREAM = 400'001;

void
Scenario(RunRecord& run)
{
    DdosOptions options;
    options.AddFlags(run.GetFlags());
    run.Parse();
    const AgentDesign design = options.Settle(run);

    const DdosTree tree(options, TREE_STREAM);
    Network network(tree.topology);
    for (const NodeId host : tree.topology.GetHosts())
    {
        SetHostDelay(network, host, options.hostDelay);
    }
    DdosTraffic traffic(network, tree, options, TRAFFIC_STREAM);
    DdosRecorder recorder(run, options, traffic);
    DdosDefence defence(network, tree, options, design, [&](const DdosDecision& decision) {
        recorder.Add(decision);
    });
    defence.Describe(run);

    RecordNetwork(run, network);
    RecordPipes(run, network);
    recorder.Start();
    defence.Start(run);
    run.Simulate();
    recorder.Report();
    defence.Report(run);
    ReportLinks(run, network.GetCounters());
}

} // namespace

int
main(int argc, char** argv)
{
    return RunScenario("ddos", argc, argv, Scenario);
}
