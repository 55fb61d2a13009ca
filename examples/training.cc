// SPDX-License-Identifier: GPL-2.0-only
//
// Scenario: Training jobs, with data, tensor, pipeline and expert parallelism, on a shared fabric
//
//   ./innet run training --workload=resnet50 --rate=10Gbps
//   ./innet sweep training --workload=bert --fidelity=fast --algorithm=switchml,ring,ps
//   ./innet run training --workload=gpt3-13b --host=dgx-h100 --nodes=16 --fidelity=fast
//
// docs/scenarios/training.md says what is modelled.

#include "ns3/allreduce-experiment.h"
#include "ns3/innet-processes.h"
#include "ns3/innet-run-record.h"
#include "ns3/training-cluster.h"
#include "ns3/training-workload.h"

using namespace ns3::innet;

int
main(int argc, char** argv)
{
    return RunScenario("training", argc, argv, [](RunRecord& run) {
        TrainingWorkload workload("googlenet");
        workload.AddFlags(run.GetFlags());
        AllReduceExperiment experiment(run);
        ClusterTraining cluster(run);
        Processes::AddFlag(run.GetFlags());
        run.Parse();

        if (cluster.IsAskedFor())
        {
            cluster.Run();
            return;
        }
        workload.SetModel(cluster.GetModel());
        experiment.Build(workload);
        experiment.Run();
    });
}
