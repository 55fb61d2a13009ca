// SPDX-License-Identifier: GPL-2.0-only

#ifndef LAYER_LAYOUT_H
#define LAYER_LAYOUT_H

#include "layer-workload.h"

namespace ns3::innet
{

/// Groups of one shape, which together hold each rank of a stage once.
struct GroupShape
{
    GroupKind kind;  ///< What they are for.
    uint32_t size;   ///< Ranks in each.
    uint32_t stride; ///< From one member to the next.
};

/// Which ranks form which groups. A stage's ranks are consecutive, as in Megatron-LM.
class LayerLayout
{
  public:
    /// Chooses the number of ranks. Throws InputError unless the groups fill them.
    LayerLayout(const LayerWorkload& layers, const WorkloadOptions& options);

    /// @return The ranks of one stage.
    uint32_t GetStageRanks() const;

    /// @return The shape of the groups of that role.
    GroupShape GetShape(LayerGroup group) const;

    /// @return Whether an expert group takes in several ranks of a tensor group.
    bool IsFolded() const;

  private:
    uint32_t m_stageRanks; ///< Of one stage.
    uint32_t m_tensor;     ///< Ranks of a tensor group.
    uint32_t m_expert;     ///< Ranks of an expert group.
    uint32_t m_inner;      ///< Ranks of a SWAPPED_DATA group.
};

} // namespace ns3::innet

#endif // LAYER_LAYOUT_H
