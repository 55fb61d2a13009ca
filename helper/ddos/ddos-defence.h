// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_DDOS_DEFENCE_H
#define INNET_DDOS_DEFENCE_H

#include "ddos-tree.h"

#include "ns3/pisa-helper.h"

namespace ns3::innet
{

class AgentFleet;
class OutsideControllers;
class RunRecord;

/// Programs every switch of a DdosTree, and gives each guard its agent.
class DdosDefence
{
  public:
    /// The arguments must outlive it, as it must the simulation. @p observer gets each decision.
    DdosDefence(const Network& network,
                const DdosTree& tree,
                const DdosOptions& options,
                AgentDesign design,
                const DdosGuard::Observer& observer);
    ~DdosDefence();

    /// Offers the topology, the switches, the agents and the guards' task as design.json.
    void Describe(RunRecord& run) const;

    /// Starts any --controller, once the run has started.
    void Start(RunRecord& run);

    /// Sets the metrics of guards, agents and fleet, and saves the policies.
    void Report(RunRecord& run) const;

  private:
    /// @return what a controller of the exported guards needs to know
    Document DescribeGuards() const;

    const DdosTree& m_tree;                        ///< Who is where.
    const DdosOptions& m_options;                  ///< The flags.
    AgentDesign m_design;                          ///< Of the agents.
    PisaHelper::SharedProgram m_program;           ///< Of the guards.
    PisaHelper m_switches;                         ///< Guards and routers.
    AgentFactory m_factory;                        ///< Makes the agents.
    SiteAgents m_agents;                           ///< By guard; none with --policy=none.
    std::deque<DdosGuard> m_guards;                ///< Likewise.
    std::unique_ptr<AgentFleet> m_fleet;           ///< With --fleet.
    std::unique_ptr<OutsideControllers> m_outside; ///< With --controller.
};

} // namespace ns3::innet

#endif // INNET_DDOS_DEFENCE_H
