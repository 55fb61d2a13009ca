// SPDX-License-Identifier: GPL-2.0-only

#ifndef LAYER_WORKLOAD_H
#define LAYER_WORKLOAD_H

#include "ns3/workload-graph.h"
#include "ns3/workload-options.h"

#include <optional>
#include <string>
#include <vector>

namespace ns3::innet
{

/// With which ranks of its stage a rank runs a collective. A tensor group has T ranks.
enum class LayerGroup : uint8_t
{
    TENSOR,         ///< T neighbours.
    DATA,           ///< Every T-th.
    EXPERT,         ///< E of the data group, which are neighbours in it.
    EXPERT_DATA,    ///< Every E-th of the data group.
    ALL_TENSOR,     ///< All, for activations.
    ALL_DATA,       ///< All, for gradients.
    SWAPPED_TENSOR, ///< One of each SWAPPED_DATA group.
    SWAPPED_DATA,   ///< Neighbours.
};

/// One of a layer's three passes: a computation, and then a collective if it has bytes.
struct LayerPass
{
    Picoseconds time = 0;                             ///< Of the computation.
    uint64_t bytes = 0;                               ///< Of the collective.
    CollectiveKind kind = CollectiveKind::ALL_REDUCE; ///< Of the collective.
    LayerGroup group = LayerGroup::TENSOR;            ///< Of the collective.
};

/// A layer, as one rank has it.
struct LayerRow
{
    std::string name;           ///< Need not be unique.
    LayerPass forward{};        ///< The next layer waits for its collective.
    LayerPass input{};          ///< The gradient for the layer before.
    LayerPass weight{};         ///< The weights' gradient. Its collective runs beside other work.
    Picoseconds update = 0;     ///< After each of its collectives.
    std::size_t recomputed = 0; ///< So many rows before it run forward again before its gradients.
};

/// How the backward pass goes through a layer.
enum class LayerOrder : uint8_t
{
    WEIGHT_FIRST, ///< The weight gradient, then the input gradient.
    INPUT_FIRST,  ///< The input gradient, whose collective runs beside the weight gradient.
    INPUT_BLOCKS, ///< The input gradient and its collective, then the weight gradient.
    FORWARD_ONLY, ///< There is no backward pass.
};

/// The rows of a stage: a head, those of each micro-batch in turn, and a tail.
struct LayerStage
{
    std::vector<LayerRow> rows; ///< In the order of the forward pass.
    std::size_t head = 0;       ///< Rows before the first micro-batch.
    std::size_t tail = 0;       ///< Rows after the last.
};

/// A workload by layers, before it is laid over ranks.
struct LayerWorkload
{
    std::string name;                            ///< A built-in model's, or the file's.
    std::string description;                     ///< Of its source.
    std::vector<std::string> notices;            ///< Which readings were taken.
    LayerOrder order = LayerOrder::WEIGHT_FIRST; ///< Of every layer.
    std::vector<LayerStage> stages;              ///< One stands for all.
    uint32_t stageCount = 1;                     ///< Of the pipeline.
    uint32_t microBatches = 1;                   ///< That the schedule tells apart.
    uint64_t stageBytes = 0;                     ///< From a rank to the next stage, or back.
    std::optional<uint32_t> tensor = 1;          ///< T; if none, the GPUs of a node.
    uint32_t expert = 1;                         ///< E.
    std::optional<uint32_t> ranks{};             ///< If its source says.
    bool gathersShards = false;                  ///< Whether an AllGather's bytes are a shard's.
    bool isBenchmark = false; ///< Whether it is a series of collectives, and no model.

    /// In a DLRM, the first row's collectives run beside the rows after it, up to this one.
    std::optional<std::size_t> lastBottom{};
};

/// Lays @p layers over ranks, with the 1F1B schedule if it has a pipeline.
Workload MakeWorkload(const LayerWorkload& layers, const WorkloadOptions& options);

/// Throws InputError if @p flag has a value, and it is not the @p fixed one of the workload.
void RequireFlagAgrees(const std::string& flag, std::optional<uint32_t> value, uint32_t fixed);

} // namespace ns3::innet

#endif // LAYER_WORKLOAD_H
