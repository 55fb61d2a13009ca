// SPDX-License-Identifier: GPL-2.0-only

#include "workload-loader.h"

#include "ns3/innet-flags.h"

namespace ns3::innet
{

void
AddWorkloadFlags(Flags& flags, WorkloadOptions& options)
{
    flags.AddInput("groups", "A JSON file with the ranks of a trace's groups", options.groups);
    flags.AddChoice("all-gather-bytes",
                    "What the size of an AllGather in the workload counts",
                    options.allGather,
                    {{"auto", AllGatherBytes::AUTO},
                     {"full", AllGatherBytes::FULL},
                     {"shard", AllGatherBytes::SHARD}});
    flags.Add("tensor-parallel", "GPUs that share each layer", options.tensor).Range(1, 1024);
    flags.Add("pipeline-parallel", "Stages of the pipeline", options.stages).Range(1, 1024);
    flags.Add("expert-parallel", "GPUs that share a layer's experts", options.expert)
        .Range(1, 1024);
    flags.Add("micro-batches", "What a pipeline takes in an iteration", options.microBatches)
        .Range(1, 4096);
    flags
        .Add("gpu-tflops",
             "What a GPU sustains, if the workload has no times; auto is the host's",
             options.askedTflops)
        .Range(1e-3, 1e6);
}

} // namespace ns3::innet
