// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_FLOAT_MODEL_H
#define NESOI_FLOAT_MODEL_H

#include "nesoi-weights.h"

#include <limits>

namespace ns3::innet::nesoi
{

/// How a neuron joins its terms: what a switch can do whatever their order of arrival.
enum class Aggregation
{
    SUM,
    MAXIMUM,
    MINIMUM
};

/// What a layer's aggregation function comes down to.
struct Aggregator
{
    Aggregation kind = Aggregation::SUM; ///< The operation
    double factor = 1;                   ///< On each term: 1 / count for a mean
};

/// Finds what the aggregation function of layer @p index does by trying it, or refuses it.
Aggregator ClassifyAggregation(const Hlir& program, const NeuralNetwork& network, size_t index);

/// @return the layer's activation of its normalisation of @p aggregate
double Activate(const Hlir& program, const Layer& layer, double aggregate);

/// What one neuron saw over all samples.
struct NeuronRange
{
    double least = std::numeric_limits<double>::infinity(); ///< Of its aggregate, or its feature
    double most = -std::numeric_limits<double>::infinity(); ///< Likewise
    double meanOutput = 0;                                  ///< Of its activation
};

/// The network on some samples, in double precision.
struct FloatRun
{
    std::vector<std::vector<double>> outputs;     ///< By sample
    std::vector<std::vector<NeuronRange>> ranges; ///< By layer and neuron
};

/// Runs the network with Eigen. A value that is not finite is an InputError at its sample.
FloatRun RunFloat(const Hlir& program,
                  const NeuralNetwork& network,
                  const Weights& weights,
                  const Samples& samples);

/// @return the first largest of @p outputs; for a single one, whether it is above @p threshold
size_t Classify(const std::vector<double>& outputs, double threshold);

} // namespace ns3::innet::nesoi

#endif // NESOI_FLOAT_MODEL_H
