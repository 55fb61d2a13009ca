// SPDX-License-Identifier: GPL-2.0-only

#include "training-own-algorithm.h"

#include "training-workload.h"

#include "ns3/allreduce-experiment.h"
#include "ns3/allreduce-repeated.h"
#include "ns3/innet-run-record.h"

namespace ns3::innet
{

int
RunAllReduceAlgorithm(const std::string& name,
                      std::shared_ptr<const AllReduceAlgorithm> algorithm,
                      int argc,
                      char** argv)
{
    return RunScenario(name, argc, argv, [&](RunRecord& run) {
        RegisterAllReduceAlgorithm(name, algorithm);
        Flags& flags = run.GetFlags();
        RepeatedAllReduce repeated;
        repeated.AddFlags(flags);
        TrainingWorkload training("");
        training.AddFlags(flags);
        AllReduceOptions defaults;
        defaults.algorithm = name;
        AllReduceExperiment experiment(run, defaults);
        run.Parse();

        const bool trains = flags.IsChanged("workload");
        if (trains && (flags.IsChanged("elements") || flags.IsChanged("input")))
        {
            throw InputError("--workload sets the vectors, so leave out --elements and --input");
        }
        experiment.Build(trains ? static_cast<AllReduceWorkload&>(training) : repeated);
        experiment.Run();
    });
}

} // namespace ns3::innet
