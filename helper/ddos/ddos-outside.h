// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_DDOS_OUTSIDE_H
#define INNET_DDOS_OUTSIDE_H

#include "ddos-options.h"

#include "ns3/p4-controller.h"
#include "ns3/pisa-helper.h"

namespace ns3::innet
{

/// Runs --controller in place of agents: a Python process for each guard, over a control link.
class OutsideControllers
{
  public:
    /// Starts them for the guards, which are the first switches of @p helper.
    OutsideControllers(RunRecord& run, const DdosOptions& options, const PisaHelper& helper);

    /// Ends them, and sets the metrics of their links.
    void Report(RunRecord& run);

  private:
    ControlCounts m_counts;                               ///< Of all links.
    ControlClock m_clock;                                 ///< Their events.
    std::vector<std::unique_ptr<P4Controller>> m_scripts; ///< By guard.
};

} // namespace ns3::innet

#endif // INNET_DDOS_OUTSIDE_H
