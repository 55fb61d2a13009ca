// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-back-end.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/nesoi-program.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace ns3::innet::nesoi
{
namespace
{

/// @return the headers that @p parsers extract, in the order of the wire
std::vector<std::string>
ListHeaders(const Hlir& program, const std::vector<size_t>& parsers)
{
    std::vector<std::string> headers;
    for (const ParserState& state : GetParserStates(program, parsers))
    {
        if (!state.extract.empty())
        {
            headers.push_back(state.extract);
        }
    }
    return headers;
}

void
ApplyResources(const Hlir& program, const LayerResources& resources, NeuronGroup& group)
{
    if (!resources.parser.text.empty())
    {
        const auto& parsers = program.parsers;
        const auto found = std::find_if(parsers.begin(), parsers.end(), [&](const Parser& p) {
            return p.name == resources.parser.text;
        });
        if (found == parsers.end())
        {
            throw InputError(resources.parser.origin +
                             ": the program neither declares nor uses a parser " +
                             Quote(resources.parser.text));
        }
        group.parsers.push_back(found - parsers.begin());
    }
    if (!resources.deparser.text.empty())
    {
        const std::vector<std::string> headers = ListHeaders(program, group.parsers);
        const auto last = std::find(headers.begin(), headers.end(), resources.deparser.text);
        if (last == headers.end())
        {
            throw InputError(resources.deparser.origin +
                             ": this layer's parsers extract no header " +
                             Quote(resources.deparser.text));
        }
        group.stripped.assign(last + 1, headers.end());
    }
}

/// A header that one layer takes off cannot be parsed by a later one.
void
CheckStripped(const TrainedModel& model, const Deployment& deployment)
{
    std::map<std::string, size_t> strippedBy;
    for (const NeuronGroup& group : deployment.groups)
    {
        for (const std::string& header : strippedBy.empty()
                                             ? std::vector<std::string>()
                                             : ListHeaders(model.program, group.parsers))
        {
            if (strippedBy.count(header) != 0 && strippedBy[header] < group.layer)
            {
                FailAt(model.program,
                       model.network.layers[group.layer].at,
                       Concat("this layer parses header ",
                              Quote(header),
                              ", which the deparser of layer ",
                              strippedBy[header],
                              " leaves out"));
            }
        }
        for (const std::string& header : group.stripped)
        {
            strippedBy.emplace(header, group.layer);
        }
    }
}

} // namespace

void
FormGroups(const TrainedModel& model,
           const Placement& placement,
           ResourceFolder& resources,
           Deployment& deployment)
{
    const bool inParts = deployment.sums == SumsIn::REGISTERS && model.quantised.defaultHeader;
    std::map<std::tuple<size_t, size_t, size_t>, std::vector<size_t>> sorted; // layer, site, packet
    for (size_t site = 0; site < placement.size(); ++site)
    {
        for (const auto& [layer, neuron] : placement[site])
        {
            sorted[{layer, site, layer == 0 && inParts ? neuron / FEATURES_PER_PACKET : 0}]
                .push_back(neuron);
        }
    }
    for (auto& [key, neurons] : sorted)
    {
        const size_t layer = std::get<0>(key);
        NeuronGroup group{layer,
                          std::move(neurons),
                          std::get<1>(key),
                          model.network.layers[layer].parsers,
                          {},
                          {}};
        Site& site = deployment.switches[group.site];
        ApplyResources(
            model.program,
            resources.Get(site.kind.language, site.kind.arch, GetLayerKind(model.network, layer)),
            group);
        site.groups.push_back(deployment.groups.size());
        deployment.groups.push_back(std::move(group));
    }
    CheckStripped(model, deployment);
}

} // namespace ns3::innet::nesoi
