// SPDX-License-Identifier: GPL-2.0-only

#include "layer-workload.h"

#include "layer-schedule.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <array>

namespace ns3::innet
{

namespace
{

/// @return At least the number of nodes in the graphs of all stages.
uint64_t
BoundNodes(const LayerWorkload& layers)
{
    uint64_t nodes = 0;
    for (const LayerStage& stage : layers.stages)
    {
        nodes += 4 * uint64_t{layers.microBatches};
        for (const LayerRow& row : stage.rows)
        {
            nodes += 1 + 2 * row.recomputed;
            for (const LayerPass* pass : {&row.forward, &row.input, &row.weight})
            {
                nodes += pass->bytes > 0 ? 3 : 0;
            }
        }
    }
    return nodes * (layers.stageCount / layers.stages.size());
}

/// Adds the groups of one shape, and gives each of the ranks from @p first to the last its own.
void
AddGroups(Workload& workload,
          const GroupShape& shape,
          uint32_t first,
          std::array<uint32_t, GROUP_KINDS>& counts)
{
    const uint32_t span = shape.size * shape.stride;
    for (uint32_t block = first; block < workload.ranks.size(); block += span)
    {
        for (uint32_t lowest = block; lowest < block + shape.stride; ++lowest)
        {
            const uint32_t number = counts.at(static_cast<std::size_t>(shape.kind))++;
            WorkloadGroup group = {Concat(GetName(shape.kind), " group ", number), shape.kind, {}};
            group.ranks.reserve(shape.size);
            for (uint32_t rank = lowest; rank < block + span; rank += shape.stride)
            {
                group.ranks.push_back(rank);
                workload.ranks[rank].groups.push_back(
                    static_cast<uint32_t>(workload.groups.size()));
            }
            workload.groups.push_back(std::move(group));
        }
    }
}

/// @return Such as "tensor groups of 8, data groups of 16".
std::string
DescribeShapes(std::vector<GroupShape> shapes)
{
    std::sort(shapes.begin(), shapes.end(), [](const GroupShape& a, const GroupShape& b) {
        return std::pair(a.kind, b.size) < std::pair(b.kind, a.size);
    });
    std::vector<std::string> pieces;
    pieces.reserve(shapes.size());
    for (const GroupShape& shape : shapes)
    {
        pieces.push_back(Concat(", ", GetName(shape.kind), " groups of ", shape.size));
    }
    pieces.erase(std::unique(pieces.begin(), pieces.end()), pieces.end());
    return Join(pieces, "");
}

} // namespace

Workload
MakeWorkload(const LayerWorkload& layers, const WorkloadOptions& options)
{
    const LayerLayout layout(layers, options);
    RequireNodesWithinLimit(BoundNodes(layers));
    Workload workload;
    NameTable names;
    GraphTable graphs;
    std::array<uint32_t, GROUP_KINDS> counts = {};
    std::vector<GroupShape> shapes;
    uint64_t aloneBytes = 0;
    for (uint32_t stage = 0; stage < layers.stageCount; ++stage)
    {
        StageGraph made = ScheduleStage(layers, layout, stage, options.bucketBytes, names);
        const uint32_t first = stage * layout.GetStageRanks();
        workload.ranks.resize(first + layout.GetStageRanks(),
                              {graphs.Add(std::move(made.graph)), {}});
        for (const GroupShape& shape : made.shapes)
        {
            AddGroups(workload, shape, first, counts);
        }
        shapes.insert(shapes.end(), made.shapes.begin(), made.shapes.end());
        aloneBytes = std::max(aloneBytes, made.aloneBytes);
    }
    workload.name = layers.name;
    workload.names = names.Get();
    workload.graphs = graphs.Take();
    workload.stages = layers.stageCount;
    workload.description =
        Concat(layers.description, "; ", workload.ranks.size(), " ranks", DescribeShapes(shapes));
    if (layers.stageCount > 1 || layers.microBatches > 1)
    {
        workload.description +=
            (layers.stageCount > 1 ? Concat(", ", layers.stageCount, " stages") : "") +
            Concat(", ", layers.microBatches, " micro-batches");
    }
    workload.notices = layers.notices;
    if (layout.IsFolded())
    {
        workload.notices.push_back(
            Concat(layers.name, ": expert groups of ", layers.expert, " do not divide a data ") +
            "group, so each has consecutive ranks, across tensor groups");
    }
    if (aloneBytes > 0)
    {
        workload.notices.push_back(
            Concat(layers.name, ": on ", workload.ranks.size(), " GPUs, collectives of ") +
            Concat(aloneBytes, " bytes have groups of one rank, and move nothing"));
    }
    return workload;
}

void
RequireFlagAgrees(const std::string& flag, std::optional<uint32_t> value, uint32_t fixed)
{
    if (value.value_or(fixed) != fixed)
    {
        throw InputError(Concat("its times and sizes are for --", flag, "=", fixed, ", not ") +
                         Concat(*value, "; the built-in language models take any"));
    }
}

} // namespace ns3::innet
