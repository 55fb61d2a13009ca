// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-samples.h"

#include <algorithm>

namespace ns3::innet::nesoi
{

size_t
CountClasses(const NeuralNetwork& network)
{
    return std::max<size_t>(network.layers.back().size, 2);
}

Samples
ReadSamples(const std::string& path,
            const NeuralNetwork& network,
            const std::vector<std::string>& classes)
{
    ml::SampleShape shape{network.layers.front().size, CountClasses(network), {}, classes};
    for (const FieldRef& field : network.features)
    {
        const std::string full = field.header + "." + field.field;
        shape.named.push_back({{full, "hdr." + full, field.field}, field.width});
    }
    return ml::ReadSamples(path, shape);
}

Samples
MakeRandomSamples(const NeuralNetwork& network, size_t count, std::mt19937_64& random)
{
    Samples samples;
    samples.source = "random samples";
    samples.lines.resize(count);
    samples.rows.resize(count);
    for (std::vector<double>& row : samples.rows)
    {
        for (size_t i = 0; i < network.layers.front().size; ++i)
        {
            const unsigned bits =
                network.features.empty() ? 8 : std::min(network.features[i].width, 8U);
            row.push_back(static_cast<double>(random() >> (64 - bits)));
        }
    }
    return samples;
}

} // namespace ns3::innet::nesoi
