// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_FIXTURES_H
#define NESOI_FIXTURES_H

#include "ns3/innet-text.h"
#include "ns3/nesoi-packets.h"
#include "ns3/nesoi-program.h"
#include "ns3/test-support.h"

#include <gmock/gmock.h>

namespace ns3::innet::nesoi
{

/// @return the checked program in @p source, which errors call "a.nesoi"
inline Hlir
Check(const std::string& source)
{
    return CheckProgram({{"a.nesoi", source}});
}

/// @return the source of a network with layers of these sizes, the inputs first
inline std::string
WriteNetwork(const std::vector<size_t>& sizes, const std::string& activation = "relu")
{
    std::string source =
        Concat("NeuralNetwork nn = NeuralNetwork(", activation, ")\nnn.input(", sizes[0], ")\n");
    for (size_t i = 1; i < sizes.size(); ++i)
    {
        source += Concat("nn.add(Dense(", sizes[i], "))\n");
    }
    return source;
}

/// @return the source of a small network with random sizes, functions and inputs
inline std::string
WriteRandomNetwork(std::mt19937_64& random)
{
    const auto pick = [&](const std::vector<std::string>& choices) {
        return choices[random() % choices.size()];
    };
    std::string source = "normalization squash(x) { return log(1 + abs(x)); }\nNeuralNetwork nn = "
                         "NeuralNetwork(relu)\n";
    source += pick({"nn.input(1)\n",
                    "nn.input(3)\n",
                    "nn.input(18)\n",
                    "nn.input(2)\nnn.parse(udp)\n",
                    "nn.input(hdr.ipv4.ttl)\nnn.input(hdr.ipv4.flags)\nnn.input(hdr.tcp.seqNo)\n"});
    source += pick({"", "", "nn.normalize(squash)\n"});
    for (size_t layers = 1 + random() % 3; layers > 0; --layers)
    {
        source += Concat("nn.add(Dense(", 1 + random() % 4, ", ");
        source += pick({"relu", "relu6", "linear", "tanh", "leaky_relu"}) + ", ";
        source += pick({"sum", "sum", "mean", "maximum", "minimum"}) + "))\n";
        source += pick({"", "", "", "nn.parse(ipv4)\n"});
    }
    return source;
}

/// @return an assignment file that scatters the neurons of @p network over some switches
inline std::string
WriteRandomAssignment(const NeuralNetwork& network,
                      const std::vector<std::string>& switches,
                      std::mt19937_64& random)
{
    Document list = Document::List();
    for (size_t layer = 0; layer < network.layers.size(); ++layer)
    {
        for (size_t neuron = 0; neuron < network.layers[layer].size; ++neuron)
        {
            list.Append(Document::Map({{"layer", layer},
                                       {"neuron", neuron},
                                       {"switch", switches[random() % switches.size()]}}));
        }
    }
    return Document::Map({{network.name, list}}).ToJson();
}

} // namespace ns3::innet::nesoi

#endif // NESOI_FIXTURES_H
