// SPDX-License-Identifier: GPL-2.0-only

#include "workload-loader.h"

#include "training-workload-file.h"

#include "ns3/innet-text.h"

#include <numeric>

namespace ns3::innet
{

LoadedWorkload
LoadWorkload(const std::string& nameOrPath, const WorkloadOptions& options)
{
    const TrainingModel model = LoadTrainingModel(nameOrPath, options.timeUnit);
    const TrainingSchedule schedule(model, options.bucketBytes);
    const uint32_t ranks = model.workers.value_or(options.ranks.value_or(options.defaultRanks));
    Workload workload;
    workload.name = model.name;
    workload.description = Concat(model.layers.size(), " layers, data parallel");
    workload.notices = model.notices;
    workload.names = {"compute", "gradients", "update"};
    workload.groups = {{"data group 0", GroupKind::DATA, std::vector<uint32_t>(ranks)}};
    std::iota(workload.groups[0].ranks.begin(), workload.groups[0].ranks.end(), 0);
    workload.ranks.assign(ranks, {0, {0}});
    WorkloadGraph& graph = workload.graphs.emplace_back();
    std::vector<uint32_t> computed;
    std::vector<uint32_t> reduced;
    Picoseconds time = 0;
    WorkloadNode compute;
    WorkloadNode reduce = {NodeKind::COLLECTIVE};
    WorkloadNode update = {NodeKind::COMPUTE, ComputeUnit::NONE};
    reduce.name = 1;
    update.name = 2;
    for (const GradientBucket& bucket : schedule.buckets)
    {
        compute.duration = bucket.ready - time;
        time = bucket.ready;
        computed = {graph.Add(compute, computed)};
        reduce.bytes = 4 * bucket.elements;
        reduced.push_back(computed[0]);
        reduced = {graph.Add(reduce, reduced)};
        ++reduce.sequence;
        update.duration = bucket.update;
        graph.Add(update, reduced);
    }
    compute.duration = schedule.passes - time;
    graph.Add(compute, computed);
    return {workload, model};
}

} // namespace ns3::innet
