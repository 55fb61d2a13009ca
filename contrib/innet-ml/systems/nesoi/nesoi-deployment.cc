// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-back-end.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/nesoi-program.h"
#include "ns3/pisa-ports.h"

#include <algorithm>
#include <set>

namespace ns3::innet::nesoi
{

namespace
{

/// All entries are held in memory, at up to 300 bytes each.
void
LimitEntries(const TrainedModel& model, const Deployment& deployment, const SwitchKind& fallback)
{
    constexpr size_t MAX_ENTRIES = 1 << 23;
    const bool byDigits =
        deployment.switches.empty()
            ? fallback.MultipliesByTables()
            : std::any_of(deployment.switches.begin(),
                          deployment.switches.end(),
                          [](const Site& site) { return site.kind.MultipliesByTables(); });
    const size_t perWeight = byDigits ? 16 * ((model.quantised.precision.bits + 3) / 4) : 1;
    size_t entries = 0;
    for (const QuantisedLayer& layer : model.quantised.layers)
    {
        const size_t inputs = layer.synapses.empty() ? 0 : layer.synapses.front().size();
        entries += layer.size * (inputs * perWeight + layer.GetTransfer(0).table.size());
    }
    if (entries > MAX_ENTRIES)
    {
        FailAt(model.program,
               model.network.at,
               Concat("this network needs ",
                      entries,
                      " table entries, and the limit is ",
                      MAX_ENTRIES,
                      "; lower --bits or --table-bits"));
    }
}

void
NoticePorts(Deployment& deployment)
{
    for (const Site& site : deployment.switches)
    {
        const auto missing = pisa::CheckPorts(site.design,
                                              *site.kind.target,
                                              pisa::PortsOf(deployment.topology, site.name));
        if (!missing.empty())
        {
            deployment.notices.push_back("this run is a what-if: " + ToString(missing.front()));
            return;
        }
    }
}

/// Passes on each of the allocator's notices once, for the first switch that has it.
void
NoticeFits(Deployment& deployment)
{
    std::set<std::string> seen;
    for (const Site& site : deployment.switches)
    {
        for (const std::string& notice : site.fit.notices)
        {
            if (seen.insert(notice).second)
            {
                deployment.notices.push_back(Concat("switch ", Quote(site.name), ": ", notice));
            }
        }
    }
}

} // namespace

Deployment
Deploy(const TrainedModel& model, const Options& options, const LinkSpec& link)
{
    if (options.slots == 0 || (options.slots & (options.slots - 1)) != 0)
    {
        throw InputError(Concat("--slots: ", options.slots, " is not a power of two"));
    }
    SwitchKinds kinds(options.target);
    ResourceFolder resources(options.resources, model.network.name);
    Deployment deployment;
    deployment.sums = options.sums;
    deployment.slots = options.slots;
    const bool makesTopology = options.topology.empty() || options.topology == "auto";
    if (!makesTopology)
    {
        deployment.topology = LoadTopology(options.topology, 1, link);
    }
    ListSwitches(deployment, kinds);
    LimitEntries(model, deployment, kinds.GetDefault());
    const Placement placement =
        options.assignment.empty()
            ? PlaceInOrder(model, options, kinds.GetDefault(), resources, deployment)
            : ReadAssignment(options.assignment, model.network, kinds.GetDefault(), deployment);
    if (makesTopology)
    {
        MakeTopology(deployment, link);
    }
    FormGroups(model, placement, resources, deployment);
    RouteActivations(model.network, deployment);
    for (Site& site : deployment.switches)
    {
        site.design = Lower(model, deployment, site);
        site.fit = pisa::FitProgram(*site.design.program, *site.kind.target);
    }
    NoticePorts(deployment);
    NoticeFits(deployment);
    return deployment;
}

void
RequireFit(const Deployment& deployment)
{
    for (const Site& site : deployment.switches)
    {
        if (!site.fit.violations.empty())
        {
            const pisa::Violation& first = site.fit.violations.front();
            throw FitError(Concat("switch ",
                                  Quote(site.name),
                                  " (",
                                  site.kind.target->name,
                                  ") with the neurons ",
                                  Quote(ListNeurons(deployment, site)),
                                  ": ",
                                  first.message,
                                  " [",
                                  first.limit,
                                  "]"));
        }
    }
}

std::string
NameNeuron(size_t layer, size_t neuron)
{
    return Concat("l", layer, "n", neuron);
}

std::string
ListNeurons(const Deployment& deployment, const Site& site)
{
    std::vector<std::string> names;
    for (const size_t index : site.groups)
    {
        const NeuronGroup& group = deployment.groups[index];
        for (const size_t neuron : group.neurons)
        {
            names.push_back(NameNeuron(group.layer, neuron));
        }
    }
    return Join(names, " ");
}

uint16_t
GetSource(const NeuralNetwork& network, size_t layer, size_t neuron)
{
    size_t source = neuron;
    for (size_t before = 0; before < layer; ++before)
    {
        source += network.layers[before].size;
    }
    return static_cast<uint16_t>(source);
}

std::vector<size_t>
GetVisitingOrder(const Deployment& deployment, size_t layer)
{
    std::vector<size_t> order;
    for (const NeuronGroup& group : deployment.groups)
    {
        if (group.layer == layer)
        {
            order.insert(order.end(), group.neurons.begin(), group.neurons.end());
        }
    }
    return order;
}

} // namespace ns3::innet::nesoi
