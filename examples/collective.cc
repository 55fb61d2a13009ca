// SPDX-License-Identifier: GPL-2.0-only
//
// Scenario: A collective on a cluster of GPUs, timed as nccl-tests does
//
//   ./innet run collective --op=all_gather --bytes=64MiB --nodes=4
//   ./innet run collective --bytes=16GiB --min-bytes=8 --nodes=32
//
// Servers of GPUs hang on a rail fabric. They run NCCL's algorithms over RoCE and NVLink, or add
// in the switches. Packets carry the ranks' values, and every result is checked.
// docs/scenarios/collective.md has the model.

#include "ns3/cluster-benchmark.h"
#include "ns3/innet-processes.h"
#include "ns3/innet-run-record.h"

using namespace ns3::innet;

int
main(int argc, char** argv)
{
    return RunScenario("collective", argc, argv, [](RunRecord& run) {
        CollectiveBenchmark benchmark;
        ClusterOptions options;
        benchmark.AddFlags(run.GetFlags());
        options.AddFlags(run.GetFlags());
        Processes::AddFlag(run.GetFlags());
        run.Parse();

        const auto cluster = options.MakeCluster(&run);
        benchmark.ChooseFidelity(run, options, *cluster);
        ClusterHelper helper(options, cluster, &run);
        benchmark.Install(run, helper);
        run.Simulate();

        benchmark.Report(run);
        helper.Report();
    });
}
