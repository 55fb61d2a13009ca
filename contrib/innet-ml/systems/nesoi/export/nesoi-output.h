// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_OUTPUT_H
#define NESOI_OUTPUT_H

#include "ns3/innet-output-folder.h"
#include "ns3/nesoi-deployment.h"

namespace ns3::innet::nesoi
{

/**
 * Stages all that a compilation gives: each switch's program and entries, topology.json,
 * assignment.json, and model.json, which tells a host how to send samples and read the outputs.
 * Random weights get neither entries nor model.json, which could pass for a trained model.
 * @param model the network
 * @param deployment its switches, which must fit
 * @param resources the folder of the user's templates, or empty
 * @param folder takes the files
 * @return notices for the user
 */
std::vector<std::string> WriteDeployment(const TrainedModel& model,
                                         const Deployment& deployment,
                                         const std::string& resources,
                                         OutputFolder& folder);

} // namespace ns3::innet::nesoi

#endif // NESOI_OUTPUT_H
