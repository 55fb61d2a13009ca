// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CONTROLLER_OPTIONS_H
#define INNET_CONTROLLER_OPTIONS_H

#include "ns3/controller-design.h"
#include "ns3/flow-controller.h"
#include "ns3/innet-run-record.h"
#include "ns3/innet-unused-flags.h"

namespace ns3::innet
{

/// The flags of the controller and its workload. What is left empty is chosen by Resolve().
struct ControllerOptions
{
    std::optional<uint32_t> ports;                          ///< --ports
    std::optional<uint32_t> flows;                          ///< --flows
    std::string device = "gpu";                             ///< --device
    std::string profile = "auto";                           ///< --profile
    std::optional<uint32_t> batch;                          ///< --batch
    std::optional<Picoseconds> batchWait;                   ///< --batch-wait
    std::optional<uint32_t> queue;                          ///< --queue
    SchedulerKernels kernels = SchedulerKernels::PAPER;     ///< --kernels
    PlacementPolicy scheduler = PlacementPolicy::WORST_FIT; ///< --scheduler
    std::optional<double> arrivalRate;                      ///< --arrival-rate; 0 for none
    Picoseconds flowDuration = 0;                           ///< --flow-duration; 0 for ever
    std::string flowFile;                                   ///< --flow-file
    std::optional<double> capacity;                         ///< --capacity
    bool packets = false;                                   ///< --packets

    /// Declares the flags.
    void AddFlags(Flags& flags);

    /// After parsing: fills in the defaults that depend on other flags, and refuses bad values.
    void Resolve(RunRecord& run);

    /// @return a controller with these settings, for the links in @p links
    Ptr<FlowController> MakeController(FlowScheduler links) const;
};

/// @return a time attribute, which is the default of a flag that was left at auto
Picoseconds GetTime(const Object& object, const std::string& attribute);

} // namespace ns3::innet

#endif
