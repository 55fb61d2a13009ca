// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_WEIGHTS_H
#define NESOI_WEIGHTS_H

#include "nesoi-samples.h"

#include "ns3/ml-dense.h"

namespace ns3::innet::nesoi
{

using ml::LayerWeights;
using ml::ParseOnnx;
using ml::Weights;

/// Reads ONNX or JSON, told apart by content, and checks it against @p network.
Weights ReadWeights(const std::string& path, const Hlir& program, const NeuralNetwork& network);

/// @return weights that keep each layer's values near 1 for inputs like @p samples
Weights MakeRandomWeights(const NeuralNetwork& network,
                          const Samples& samples,
                          std::mt19937_64& random);

} // namespace ns3::innet::nesoi

#endif // NESOI_WEIGHTS_H
