// SPDX-License-Identifier: GPL-2.0-only

#include "layer-layout.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

/// @return The default, raised until the groups fit and each has a second rank; or, if it may not
/// grow, the most of it that they fill.
uint64_t
ChooseRanks(const LayerWorkload& layers, uint64_t tensor, const WorkloadOptions& options)
{
    uint64_t least = options.defaultRanks;
    const uint64_t unit = tensor * layers.expert * layers.stageCount;
    if (!options.mayGrow)
    {
        return std::max<uint64_t>(least / unit, 1) * unit;
    }
    for (const LayerStage& stage : layers.stages)
    {
        for (const LayerRow& row : stage.rows)
        {
            for (const LayerPass* pass : {&row.forward, &row.input, &row.weight})
            {
                if (pass->bytes > 0 && pass->group != LayerGroup::TENSOR &&
                    pass->group != LayerGroup::EXPERT)
                {
                    const bool ofExperts = pass->group == LayerGroup::EXPERT_DATA;
                    least = std::max(least, 2 * (ofExperts ? unit : unit / layers.expert));
                }
            }
        }
    }
    return (least + unit - 1) / unit * unit;
}

} // namespace

LayerLayout::LayerLayout(const LayerWorkload& layers, const WorkloadOptions& options)
    : m_expert(layers.expert)
{
    if (layers.ranks && options.ranks.value_or(*layers.ranks) != *layers.ranks)
    {
        throw InputError(Concat("it has all_gpus: ", *layers.ranks, ", but the flags ask for ") +
                         Concat(*options.ranks, " GPUs; leave one of them out"));
    }
    const std::optional<uint32_t> given = layers.ranks ? layers.ranks : options.ranks;
    m_tensor = layers.tensor.value_or(std::min(options.gpusPerNode, given.value_or(UINT32_MAX)));
    const uint64_t ranks = given ? *given : ChooseRanks(layers, m_tensor, options);
    if (ranks == 0 || ranks > Workload::MAX_RANKS)
    {
        throw InputError(Concat("it needs ", ranks, " GPUs; the limit is ", Workload::MAX_RANKS));
    }
    m_stageRanks = static_cast<uint32_t>(ranks / layers.stageCount);
    if (ranks % layers.stageCount != 0 || m_stageRanks % m_tensor != 0 ||
        m_stageRanks % m_expert != 0)
    {
        throw InputError(
            Concat(ranks, " GPUs do not divide into ") +
            (layers.stageCount > 1 ? Concat(layers.stageCount, " stages with ") : "") +
            Concat("tensor groups of ", m_tensor) +
            (m_expert > 1 ? Concat(" and expert groups of ", m_expert) : "") +
            Concat("; give a multiple of ", uint64_t{m_tensor} * m_expert * layers.stageCount));
    }
    m_inner = layers.tensor ? m_stageRanks / m_tensor : m_tensor;
}

uint32_t
LayerLayout::GetStageRanks() const
{
    return m_stageRanks;
}

bool
LayerLayout::IsFolded() const
{
    return m_stageRanks / m_tensor % m_expert != 0;
}

GroupShape
LayerLayout::GetShape(LayerGroup group) const
{
    const uint32_t expertStride = IsFolded() ? 1 : m_tensor;
    switch (group)
    {
    case LayerGroup::TENSOR:
        return {GroupKind::TENSOR, m_tensor, 1};
    case LayerGroup::DATA:
        return {GroupKind::DATA, m_stageRanks / m_tensor, m_tensor};
    case LayerGroup::EXPERT:
        return {GroupKind::EXPERT, m_expert, expertStride};
    case LayerGroup::EXPERT_DATA:
        return {GroupKind::DATA, m_stageRanks / expertStride / m_expert, expertStride * m_expert};
    case LayerGroup::ALL_TENSOR:
        return {GroupKind::TENSOR, m_stageRanks, 1};
    case LayerGroup::ALL_DATA:
        return {GroupKind::DATA, m_stageRanks, 1};
    case LayerGroup::SWAPPED_TENSOR:
        return {GroupKind::TENSOR, m_stageRanks / m_inner, m_inner};
    default:
        return {GroupKind::DATA, m_inner, 1};
    }
}

} // namespace ns3::innet
