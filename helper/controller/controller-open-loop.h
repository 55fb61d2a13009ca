// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CONTROLLER_OPEN_LOOP_H
#define INNET_CONTROLLER_OPEN_LOOP_H

#include "controller-draws.h"
#include "controller-options.h"

#include "ns3/controller-flow-file.h"

namespace ns3::innet
{

/// The controller alone, fed with the paper's workload or a flow file: no packets are sent.
class OpenLoopExperiment
{
  public:
    /// Reads the flows and makes the controller. @param options after Resolve()
    OpenLoopExperiment(RunRecord& run, const ControllerOptions& options);

    /// @return the problem, for exporters
    ControllerDesign GetDesign() const;

    /// Simulates, and writes placements.csv, the traces and the metrics.
    void Run();

  private:
    /// @return flow number @p index
    FlowDemand GetFlow(uint64_t index) const;

    /// Submits the next flow.
    void Submit();

    /// Submits a whole batch, to a device that is to be kept busy.
    void SubmitBatch();

    /// Submits the next flow at its arrival time, and so on.
    void ScheduleArrival();

    /// Submits a flow that has arrived.
    void Arrive();

    /// Records an answer, and lets the flow end.
    void OnAnswer(const FlowAnswer& answer);

    /// Sets the metrics.
    void Report();

    RunRecord& m_run;                 ///< where results go
    ControllerOptions m_options;      ///< the settings
    WorkloadDraws m_draws;            ///< of capacities, flows and times
    CapacityScale m_scale;            ///< of capacities and demands
    ControllerDesign m_design;        ///< the links, without the flows
    std::vector<ListedFlow> m_listed; ///< the flow file, or empty
    uint64_t m_flows;                 ///< how many there are
    bool m_timed;                     ///< whether they arrive at their own times
    Ptr<FlowController> m_controller; ///< what is measured
    CsvWriter* m_placements{};        ///< placements.csv
    uint64_t m_submitted = 0;         ///< flows so far
    Picoseconds m_firstArrival = 0;   ///< of any flow
    Picoseconds m_lastAnswer = 0;     ///< to any flow
    double m_waiting = 0;             ///< picoseconds before their batches, over all flows
};

} // namespace ns3::innet

#endif
