// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_CLASSIFIER_SCENARIO_H
#define INNET_CLASSIFIER_SCENARIO_H

#include "ns3/classifier-design.h"
#include "ns3/net-ethernet-helper.h"

namespace ns3::innet
{

class RunRecord;

/**
 * The scenario `inference` on one switch: describes @p design, sends it the capture or the samples
 * of
 * @p task, and records the results.
 * @param interval the least time between two samples
 */
void RunClassifier(RunRecord& run,
                   classifier::Task& task,
                   const classifier::Design& design,
                   const EthernetHelper& links,
                   Picoseconds interval);

} // namespace ns3::innet

#endif // INNET_CLASSIFIER_SCENARIO_H
