// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_FABRIC_DESCRIPTION_H
#define INNET_FABRIC_DESCRIPTION_H

#include "fabric-workload.h"

namespace ns3::innet
{

/// Offers design.json's sections: the problem, and the switches with its paths as their entries.
void DescribeController(RunRecord& run,
                        const ControllerDesign& design,
                        const FabricSettings& settings);

} // namespace ns3::innet

#endif
