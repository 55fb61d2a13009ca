// SPDX-License-Identifier: GPL-2.0-only
//
// Scenario: Data-parallel training, with each gradient's AllReduce overlapping the backward pass
//
//   ./innet run training --workload=resnet50 --rate=10Gbps
//   ./innet sweep training --workload=bert --fidelity=fast --algorithm=switchml,ring,ps
//
// docs/scenarios/training.md says what is modelled.

#include "ns3/allreduce-experiment.h"
#include "ns3/innet-run-record.h"
#include "ns3/training-workload.h"

using namespace ns3::innet;

int
main(int argc, char** argv)
{
    return RunScenario("training", argc, argv, [](RunRecord& run) {
        TrainingWorkload workload("googlenet");
        workload.AddFlags(run.GetFlags());
        AllReduceExperiment experiment(run);
        run.Parse();

        experiment.Build(workload);
        experiment.Run();
    });
}
