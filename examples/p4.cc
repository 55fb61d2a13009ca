// SPDX-License-Identifier: GPL-2.0-only

// Scenario: Any P4 program on any topology, under captured, listed or drawn traffic
//
//   ./innet run p4 --topology=fat-tree:4 --flow-cdf=websearch.txt --load=0.5 --transport=tcp
//   ./innet run p4 --topology=fat-tree:4 --flow-cdf=websearch.txt --load=0.5 --transport=roce
//   ./innet run p4 --program=mine.json --entries=commands.txt --replay=packets.pcap
//   ./innet run p4 --program=mine.json --controller=mine.py --control-delay=1ms
//   ./innet run p4 --program=mine.json --stf=mine.stf

#include "ns3/innet-processes.h"
#include "ns3/innet-run-record.h"
#include "ns3/p4-monitor.h"
#include "ns3/p4-switches.h"
#include "ns3/p4-traffic.h"
#include "ns3/pisa-recording.h"

using namespace ns3::innet;

namespace
{

void
Scenario(RunRecord& run)
{
    P4Switches switches;
    NetworkOptions options;
    FabricOptions queues;
    P4Traffic traffic;
    switches.AddFlags(run.GetFlags());
    options.AddFlags(run.GetFlags());
    queues.AddFlags(run.GetFlags());
    traffic.AddFlags(run.GetFlags());
    Processes::AddFlag(run.GetFlags());
    run.Parse();

    if (switches.HasPacketTest())
    {
        switches.RunPacketTest(run);
        return;
    }

    Topology topology = traffic.Prepare(run, options);
    Network network(std::move(topology), options.MakeLinks());
    switches.Install(run, network);
    traffic.Install(run, network, queues);
    Fabric fabric(network, switches.GetHelper(), traffic.GetClasses(), queues.buffer);
    RecordNetwork(run, network);
    RecordPipes(run, network);
    P4Monitor monitor(run, network, switches.GetHelper(), !traffic.HasFlows());
    switches.StartControl(run, network, traffic.GetLastStart());

    network.RunByNode();
    run.Simulate();

    monitor.Report();
    traffic.Report(run, network.GetTopology());
    fabric.Report(run);
    switches.Report(run, network);
}

} // namespace

int
main(int argc, char** argv)
{
    return RunScenario("p4", argc, argv, Scenario);
}
