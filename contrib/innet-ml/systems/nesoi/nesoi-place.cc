// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-back-end.h"

#include "ns3/innet-error.h"
#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::nesoi
{
namespace
{

std::vector<NeuronId>
ListAll(const NeuralNetwork& network)
{
    std::vector<NeuronId> neurons;
    for (size_t layer = 0; layer < network.layers.size(); ++layer)
    {
        for (size_t neuron = 0; neuron < network.layers[layer].size; ++neuron)
        {
            neurons.emplace_back(layer, neuron);
        }
    }
    return neurons;
}

void
AddSwitch(Deployment& deployment, const std::string& name, const SwitchKind& kind)
{
    if (deployment.switches.size() == Topology::MAX_SWITCHES)
    {
        throw InputError(Concat("too few switches: a topology has at most ",
                                Topology::MAX_SWITCHES,
                                "; raise --neurons-per-switch"));
    }
    Site& site = deployment.switches.emplace_back();
    site.name = name;
    site.kind = kind;
}

/// Asks the allocator how many neurons, from a given one on, a switch can hold.
class Packer
{
  public:
    Packer(const TrainedModel& model, const Deployment& deployment, ResourceFolder& resources)
        : m_model(model),
          m_deployment(deployment),
          m_resources(resources),
          m_neurons(ListAll(model.network))
    {
    }

    /// @return at least 1: the fit of the whole says why a single neuron is too much
    size_t CountThatFit(const SwitchKind& kind, size_t first, size_t most)
    {
        if (most == 1 || Fits(kind, first, most))
        {
            return most;
        }
        size_t fits = 1;
        for (size_t tooMany = most; tooMany - fits > 1;)
        {
            const size_t count = std::min(2 * fits, (fits + tooMany) / 2);
            (Fits(kind, first, count) ? fits : tooMany) = count;
        }
        return fits;
    }

  private:
    /// Lowers the switch as if one other held the neurons before, and one those after.
    bool Fits(const SwitchKind& kind, size_t first, size_t count)
    {
        Deployment trial;
        trial.sums = m_deployment.sums;
        trial.slots = m_deployment.slots;
        for (const char* name : {"before", "trial", "after"})
        {
            AddSwitch(trial, name, kind);
        }
        const auto from = m_neurons.begin() + first;
        const auto to = from + count;
        MakeTopology(trial, {});
        FormGroups(m_model,
                   {{m_neurons.begin(), from}, {from, to}, {to, m_neurons.end()}},
                   m_resources,
                   trial);
        RouteActivations(m_model.network, trial);
        const pisa::Fit fit =
            pisa::FitProgram(*Lower(m_model, trial, trial.switches[1]).program, *kind.target);
        // A stage stays free, since p4c can need one more than the allocator.
        return fit.violations.empty() && fit.stages.size() < kind.target->stages;
    }

    const TrainedModel& m_model;
    const Deployment& m_deployment;
    ResourceFolder& m_resources;
    std::vector<NeuronId> m_neurons;
};

} // namespace

Placement
PlaceInOrder(const TrainedModel& model,
             const Options& options,
             const SwitchKind& kind,
             ResourceFolder& resources,
             Deployment& deployment)
{
    const std::vector<NeuronId> neurons = ListAll(model.network);
    const size_t given = deployment.switches.size();
    Packer packer(model, deployment, resources);
    Placement placement;
    for (size_t placed = 0; placed < neurons.size();)
    {
        const size_t index = placement.size();
        if (given == 0)
        {
            AddSwitch(deployment, Concat("s", index + 1), kind);
        }
        else if (index == given)
        {
            throw InputError(
                deployment.topology.GetSource(),
                0,
                Concat("too few switches: its ",
                       given,
                       " hold ",
                       placed,
                       " of the ",
                       neurons.size(),
                       " neurons",
                       options.neuronsPerSwitch
                           ? "; --neurons-per-switch=auto puts several on a switch where they fit"
                           : ""));
        }
        const SwitchKind& here = deployment.switches[index].kind;
        size_t most = std::min<size_t>(neurons.size() - placed,
                                       options.neuronsPerSwitch.value_or(UINT32_MAX));
        const auto unlimited = [](const Site& site) {
            return site.kind.target->stages == pisa::UNLIMITED;
        };
        if (given > 0 && !options.neuronsPerSwitch &&
            std::all_of(deployment.switches.begin() + index, deployment.switches.end(), unlimited))
        {
            most = DivideUp(most, given - index); // any number fits, so share them out
        }
        const size_t count = packer.CountThatFit(here, placed, most);
        placement.emplace_back(neurons.begin() + placed, neurons.begin() + placed + count);
        placed += count;
    }
    return placement;
}

Placement
ReadAssignment(const std::string& path,
               const NeuralNetwork& network,
               const SwitchKind& kind,
               Deployment& deployment)
{
    const Document document = ReadJsonFile(path);
    if (document.IsMap() && document.Has("format") && network.name != "format")
    {
        document.RequireFormat(1);
    }
    const Document& list = document.IsList() ? document : document.At(network.name);
    const bool given = !deployment.switches.empty();
    std::map<std::string, size_t> sites;
    for (const Site& site : deployment.switches)
    {
        sites.emplace(site.name, sites.size());
    }
    std::map<NeuronId, size_t> assigned;
    for (const Document& item : list.GetItems())
    {
        item.AllowOnly({"layer", "neuron", "switch"});
        const size_t layer = item.At("layer").AsUnsigned(network.layers.size() - 1);
        const size_t neuron = item.At("neuron").AsUnsigned(network.layers[layer].size - 1);
        const std::string name = item.At("switch").ToText();
        if (sites.count(name) == 0)
        {
            if (given || name == "h1")
            {
                item.At("switch").Fail("the topology has no switch " + Quote(name));
            }
            sites.emplace(name, sites.size());
            AddSwitch(deployment, name, kind);
        }
        if (!assigned.emplace(NeuronId{layer, neuron}, sites[name]).second)
        {
            item.Fail(Concat("neuron ", neuron, " of layer ", layer, " is assigned twice"));
        }
    }
    Placement placement(sites.size());
    for (const NeuronId& id : ListAll(network))
    {
        if (assigned.count(id) == 0)
        {
            list.Fail(Concat("neuron ", id.second, " of layer ", id.first, " has no switch"));
        }
        placement[assigned[id]].push_back(id);
    }
    return placement;
}

} // namespace ns3::innet::nesoi
