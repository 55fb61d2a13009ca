// SPDX-License-Identifier: GPL-2.0-only
//
// Scenario: AllReduce inside programmable switches (SwitchML), or by a ring or parameter servers
//
//   ./innet run switchml --workers=8 --loss=0.01
//   ./innet run switchml --chunk=256 --pipes=4 --dtype=float32 --topology=leaf-spine:4x2x8
//
// Workers stream their vectors to the switch in chunks. The switch program, checked against the
// target before the run, adds them in its registers and multicasts each sum. Every worker's result
// is compared with a plain sum. docs/scenarios/switchml.md has the protocol.

#include "ns3/allreduce-experiment.h"
#include "ns3/allreduce-repeated.h"
#include "ns3/innet-processes.h"
#include "ns3/innet-run-record.h"

using namespace ns3::innet;

int
main(int argc, char** argv)
{
    return RunScenario("switchml", argc, argv, [](RunRecord& run) {
        RepeatedAllReduce workload;
        workload.AddFlags(run.GetFlags());
        AllReduceExperiment experiment(run);
        Processes::AddFlag(run.GetFlags());
        run.Parse();

        experiment.Build(workload);
        experiment.Run();
    });
}
