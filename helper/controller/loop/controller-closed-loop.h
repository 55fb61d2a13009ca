// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CONTROLLER_CLOSED_LOOP_H
#define INNET_CONTROLLER_CLOSED_LOOP_H

#include "fabric-workload.h"

namespace ns3::innet
{

/// The same flows through two fat trees side by side: one with the controller, one with ECMP.
class ClosedLoopExperiment
{
  public:
    /// Makes the flows and the controller. Both sets of options must have been resolved.
    ClosedLoopExperiment(RunRecord& run, const ControllerOptions& options, ClosedLoopOptions loop);

    /// @return the problem of placing all flows at once, for exporters
    ControllerDesign GetDesign() const;

    /// Builds the networks, simulates, and writes the tables and the metrics.
    void Run();

  private:
    /// What became of one flow in one network.
    struct Outcome
    {
        FabricFlowResult result;     ///< from its sender
        int32_t lastPath = NO_PATH;  ///< of its last packet
        bool rejected = false;       ///< whether no path had room when it first asked
        bool expired = false;        ///< whether it has ever lost its rules
        std::vector<int32_t> chosen; ///< the paths that it was given, in order
    };

    /// One network and its flows.
    struct Side
    {
        std::unique_ptr<FabricNetwork> network; ///< the tree
        std::vector<Outcome> outcomes;          ///< by flow
        Picoseconds end = 0;                    ///< of its last flow
    };

    /// Builds one network and adds the flows to it.
    void Build(Side& side, bool scheduled);

    /// Notes a packet's path and, in the scheduled network, checks it.
    static void OnPacket(ClosedLoopExperiment* self,
                         Side* side,
                         const FabricHeader& header,
                         const Frame& frame);

    /// Notes a flow's end.
    static void OnFlowEnd(ClosedLoopExperiment* self, Side* side, const FabricFlowResult& result);

    /// Notes what the controller did.
    void OnDecision(uint32_t flow, FabricEvent event, int32_t path);

    /// Records the controller's own latency.
    void OnAnswer(const FlowAnswer& answer);

    /// Writes flows.csv and placements.csv, and counts the decisions.
    void ReportFlows();

    /// Sets one side's metrics of time, with @p prefix. @return the large flows' mean, or 0
    double ReportTimes(const Side& side, const std::string& prefix);

    /// Writes links.csv and sets the metrics of link use.
    void ReportLinkUse();

    RunRecord& m_run;                 ///< where results go
    ClosedLoopOptions m_options;      ///< the settings
    FabricPlan m_plan;                ///< the tree
    std::vector<FabricFlow> m_flows;  ///< by id
    ControllerDesign m_design;        ///< the links, without the flows
    Ptr<FlowController> m_controller; ///< schedules for m_scheduled
    Side m_scheduled;                 ///< with the controller
    Side m_hashed;                    ///< with ECMP
    uint64_t m_moves = 0;             ///< of flows to another path
    uint64_t m_strays = 0;            ///< packets on a path that was not chosen for them
    uint64_t m_ended = 0;             ///< flows, on both sides
    Picoseconds m_lastAnswer = 0;     ///< of the controller
};

} // namespace ns3::innet

#endif
