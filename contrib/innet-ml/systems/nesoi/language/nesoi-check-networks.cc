// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-passes.h"

#include <algorithm>
#include <set>

namespace ns3::innet::nesoi
{
namespace
{

void
CheckSize(Context& context, const NeuralNetwork& network)
{
    if (network.layers.size() < 2)
    {
        context.diagnostics.Error(network.at,
                                  "network " + Quoted(network.name) +
                                      " needs an input() and at least one add()");
    }
    size_t neurons = 0;
    size_t weights = 0;
    for (size_t i = 0; i < network.layers.size(); ++i)
    {
        neurons += network.layers[i].size;
        weights += i == 0 ? 0 : network.layers[i].size * network.layers[i - 1].size;
        if (neurons > MAX_NEURONS || weights > MAX_WEIGHTS)
        {
            context.diagnostics.Error(network.layers[i].at,
                                      "a network has at most " + std::to_string(MAX_NEURONS) +
                                          " neurons and " + std::to_string(MAX_WEIGHTS) +
                                          " weights");
            return;
        }
    }
}

/// Makes the input layer parse as deep as its features lie.
void
ReachFeatures(Context& context, NeuralNetwork& network)
{
    const std::vector<Parser>& parsers = context.program.parsers;
    Layer& input = network.layers.front();
    std::set<std::string> headers;
    for (const FieldRef& feature : network.features)
    {
        headers.insert(feature.header);
    }
    for (const std::string& header : headers)
    {
        const auto parser = std::find_if(parsers.begin(), parsers.end(), [&](const Parser& p) {
            return std::any_of(p.states.begin(), p.states.end(), [&](const ParserState& s) {
                return s.extract == header;
            });
        });
        if (parser == parsers.end())
        {
            context.diagnostics.Error(input.at,
                                      "no parser extracts header " + Quoted(header) +
                                          ", which holds a feature");
        }
        else
        {
            input.parsers.push_back(parser - parsers.begin());
        }
    }
}

} // namespace

void
CheckNetworks(Context& context)
{
    for (NeuralNetwork& network : context.program.networks)
    {
        CheckSize(context, network);
        if (!context.diagnostics.Ok())
        {
            return;
        }
        ReachFeatures(context, network);
        std::set<std::vector<size_t>> merged;
        for (Layer& layer : network.layers)
        {
            std::sort(layer.parsers.begin(), layer.parsers.end());
            layer.parsers.erase(std::unique(layer.parsers.begin(), layer.parsers.end()),
                                layer.parsers.end());
            if (merged.insert(layer.parsers).second)
            {
                MergeParsers(context.program, layer.parsers, context.diagnostics);
            }
        }
    }
}

} // namespace ns3::innet::nesoi
