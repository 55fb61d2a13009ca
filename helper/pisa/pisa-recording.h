// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_RECORDING_H
#define INNET_PISA_RECORDING_H

/// @file
/// What switches add to a run's timeline and report.

#include "ns3/ptr.h"

#include <vector>

namespace ns3::innet
{

namespace pisa
{
struct Fit;
}

class Network;
class PisaSwitch;
class RunRecord;
class RunResults;

/// Honours --timeline, with a track for each pipe of each switch that is installed in @p network.
void RecordPipes(RunRecord& run, const Network& network);

/// Adds to the report how much a program takes of one pipe's stages, memories and ALUs.
void ReportPipeUse(RunResults& results, const pisa::Fit& fit);

/// Sets the metrics recirculations and switch_drops_CAUSE, summed over @p switches.
void ReportSwitchCounts(RunResults& results, const std::vector<Ptr<PisaSwitch>>& switches);

} // namespace ns3::innet

#endif // INNET_PISA_RECORDING_H
