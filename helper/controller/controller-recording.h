// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CONTROLLER_RECORDING_H
#define INNET_CONTROLLER_RECORDING_H

#include "ns3/flow-controller.h"
#include "ns3/innet-run-record.h"

namespace ns3::innet
{

/// Sets the metrics of a controller that worked for @p elapsed, and fails a run with a wrong path.
void ReportController(RunRecord& run, const FlowController& controller, Picoseconds elapsed);

/// Honours --timeline with a track of the controller's batches. Call it after RunRecord::Start.
void RecordBatches(RunRecord& run, const Ptr<FlowController>& controller);

} // namespace ns3::innet

#endif
