// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_DEPLOYMENT_H
#define NESOI_DEPLOYMENT_H

#include "nesoi-switch-kinds.h"
#include "nesoi-trained-model.h"

#include "ns3/net-topology.h"
#include "ns3/pisa-fit.h"
#include "ns3/pisa-json.h"

namespace ns3::innet::nesoi
{

constexpr uint16_t ETHER_TYPE = 0x88b5;    ///< IEEE 802's first for local experiments
constexpr size_t FEATURES_PER_PACKET = 16; ///< In the default header, with sums in registers
constexpr uint32_t LOOP_PORT = pisa::RecirculationPort(0); ///< From a switch to itself

/// The neurons of one layer on one switch that the same packets feed.
struct NeuronGroup
{
    size_t layer = 0;                  ///< From 0, the inputs
    std::vector<size_t> neurons;       ///< Their places in the layer, rising
    size_t site = 0;                   ///< Index into Deployment::switches
    std::vector<size_t> parsers;       ///< The deepest of the program's parsers that it runs
    std::vector<std::string> stripped; ///< Headers that it takes off what it sends
    std::vector<uint32_t> ports;       ///< Where it sends
};

/// What a switch does with packets whose `source` lies in a range.
struct Route
{
    uint16_t first = 0;          ///< The lowest source
    uint16_t last = 0;           ///< The highest
    std::vector<uint32_t> ports; ///< Where they go on to
    std::optional<size_t> group; ///< The group that they feed, if it is here
};

/// One switch.
struct Site
{
    std::string name;           ///< In the topology
    NodeId node = 0;            ///< Likewise
    SwitchKind kind;            ///< Its language and limits
    std::vector<size_t> groups; ///< Indices into Deployment::groups
    std::vector<Route> routes;  ///< By rising source
    pisa::SwitchDesign design;  ///< Its program and entries
    pisa::Fit fit;              ///< How the program uses it
};

/// A network compiled for a set of switches.
struct Deployment
{
    Topology topology;               ///< As given, or as made
    NodeId host = 0;                 ///< Sends the samples and collects the outputs
    SumsIn sums = SumsIn::REGISTERS; ///< Never AUTO
    uint32_t slots = 1;              ///< Samples that may be in flight
    size_t unfilteredLinks = 0; ///< The most links in a row with no switch that drops duplicates
    std::vector<NeuronGroup>
        groups;                 ///< By layer; a packet that carries the sums visits them in turn
    std::vector<Site> switches; ///< All that the host can reach
    std::vector<std::string> notices; ///< What the user should hear
};

/**
 * Places the neurons, routes between them, and writes each switch's program.
 * @param model the network
 * @param options the topology, the assignment, the target and the form
 * @param link for links of which the topology says nothing
 * @return programs that may not all fit: see RequireFit()
 */
Deployment Deploy(const TrainedModel& model, const Options& options, const LinkSpec& link = {});

/// Throws a FitError that names the first switch whose program does not fit.
void RequireFit(const Deployment& deployment);

/// @return the neurons of @p site, as "l1n0 l1n1": layer 1, neurons 0 and 1
std::string ListNeurons(const Deployment& deployment, const Site& site);

/// @return the `source` of a neuron's activations; one layer past the last gives that of the
/// samples
uint16_t GetSource(const NeuralNetwork& network, size_t layer, size_t neuron);

/// @return the neurons of @p layer in the order in which a packet carries their sums
std::vector<size_t> GetVisitingOrder(const Deployment& deployment, size_t layer);

} // namespace ns3::innet::nesoi

#endif // NESOI_DEPLOYMENT_H
