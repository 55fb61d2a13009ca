// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_RAIL_OPERATION_H
#define INNET_RAIL_OPERATION_H

#include "rail-run.h"

#include "ns3/collective-algorithm.h"
#include "ns3/collective-fast-carrier.h"

namespace ns3::innet
{

/// One AllReduce on rails on the simulator's clock. The tasks of its members share it.
class RailOperation : public std::enable_shared_from_this<RailOperation>
{
  public:
    /// @param carrier Has the NVLinks and, if the layout's rails have no workers, their links too.
    RailOperation(const RailRecipe& recipe, FastCarrier& carrier);

    /// @return The task of one member.
    std::unique_ptr<CollectiveTask> MakeTask(const CollectiveCall& call);

  private:
    class Task;
    class PacketRun;

    /// Ends the tasks of a node.
    void Finish(uint32_t node);

    const RailLayout& m_layout;                        ///< Of the group.
    FastCarrier& m_carrier;                            ///< As given.
    std::vector<std::vector<CollectiveTask*>> m_tasks; ///< By node: those that have started.
    std::unique_ptr<RailRun> m_run;                    ///< With packets, or without.
};

} // namespace ns3::innet

#endif // INNET_RAIL_OPERATION_H
