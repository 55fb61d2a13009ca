// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_BACK_END_H
#define NESOI_BACK_END_H

#include "nesoi-deployment.h"
#include "nesoi-resources.h"

/// @file
/// The passes from a quantised network to switch programs, a file each. Deploy() has their order.

namespace ns3::innet::nesoi
{

/// A neuron: its layer, and its place there.
using NeuronId = std::pair<size_t, size_t>;

/// The neurons that each switch gets, in the order of Deployment::switches.
using Placement = std::vector<std::vector<NeuronId>>;

/// Lists the topology's switches, nearest to the host first, and settles the form.
void ListSwitches(Deployment& deployment, SwitchKinds& kinds);

/// Joins the switches and a host: a tree for sums in registers, a ring for sums in the packet.
void MakeTopology(Deployment& deployment, const LinkSpec& link);

/// Reads an assignment file. With no topology yet, it adds a switch of kind @p kind for each name.
Placement ReadAssignment(const std::string& path,
                         const NeuralNetwork& network,
                         const SwitchKind& kind,
                         Deployment& deployment);

/// Fills the switches with neurons in order. With no topology yet, it adds switches of kind @p
/// kind.
Placement PlaceInOrder(const TrainedModel& model,
                       const Options& options,
                       const SwitchKind& kind,
                       ResourceFolder& resources,
                       Deployment& deployment);

/// Sorts the neurons of each switch into groups, and settles the groups' parsers.
void FormGroups(const TrainedModel& model,
                const Placement& placement,
                ResourceFolder& resources,
                Deployment& deployment);

/// Gives each group its ports and each switch its routes, over shortest paths.
void RouteActivations(const NeuralNetwork& network, Deployment& deployment);

/// @return the program and entries of @p site
pisa::SwitchDesign Lower(const TrainedModel& model, const Deployment& deployment, const Site& site);

/// @return "l1n0"
std::string NameNeuron(size_t layer, size_t neuron);

} // namespace ns3::innet::nesoi

#endif // NESOI_BACK_END_H
