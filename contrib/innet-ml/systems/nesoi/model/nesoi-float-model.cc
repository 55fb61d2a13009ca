// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-float-model.h"

#include "nesoi-program.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace ns3::innet::nesoi
{
namespace
{

struct DenseLayer
{
    Eigen::MatrixXd weights;
    Eigen::VectorXd bias;
    Aggregation kind;

    DenseLayer(const LayerWeights& source, const Aggregator& aggregator)
        : weights(source.rows.size(), source.rows.front().size()),
          bias(source.rows.size()),
          kind(aggregator.kind)
    {
        for (Eigen::Index j = 0; j < weights.rows(); ++j)
        {
            bias(j) = source.bias[j];
            for (Eigen::Index i = 0; i < weights.cols(); ++i)
            {
                weights(j, i) = source.rows[j][i] * aggregator.factor;
            }
        }
    }

    Eigen::VectorXd Aggregate(const Eigen::VectorXd& inputs) const
    {
        if (kind == Aggregation::SUM)
        {
            return weights * inputs + bias;
        }
        const double sign = kind == Aggregation::MAXIMUM ? 1 : -1;
        const Eigen::MatrixXd terms = weights * (sign * inputs).asDiagonal();
        return sign * terms.rowwise().maxCoeff() + bias;
    }
};

} // namespace

Aggregator
ClassifyAggregation(const Hlir& program, const NeuralNetwork& network, size_t index)
{
    const std::string& name = network.layers[index].aggregation;
    if (name.empty())
    {
        return {};
    }
    const auto count = static_cast<double>(network.layers[index - 1].size);
    const auto join = [&](double total, double x) {
        return CallFunction(program, name, {total, x, count});
    };
    const auto behavesAs = [&](const std::function<double(double, double)>& expected) {
        const auto probes =
            {-3.1e9, -4321.5, -17.0, -1.0, -0.3, -1e-6, 0.0, 1e-6, 0.7, 1.0, 23.0, 9876.5, 2.7e9};
        return std::all_of(probes.begin(), probes.end(), [&](double total) {
            return std::all_of(probes.begin(), probes.end(), [&](double x) {
                return std::abs(join(total, x) - expected(total, x)) <=
                       1e-12 * (std::abs(total) + std::abs(x));
            });
        });
    };
    const double factor = join(0, 1);
    if (behavesAs([&](double total, double x) { return total + factor * x; }))
    {
        return {Aggregation::SUM, factor};
    }
    if (behavesAs([](double total, double x) { return std::max(total, x); }))
    {
        return {Aggregation::MAXIMUM, 1};
    }
    if (behavesAs([](double total, double x) { return std::min(total, x); }))
    {
        return {Aggregation::MINIMUM, 1};
    }
    FailAt(program,
           program.functions.at(name).at,
           Quote(name) + " cannot run on a switch: an aggregation must add a multiple of each "
                         "term, or keep the larger or the smaller");
}

double
Activate(const Hlir& program, const Layer& layer, double aggregate)
{
    const double normal = layer.normalization.empty()
                              ? aggregate
                              : CallFunction(program, layer.normalization, {aggregate});
    return layer.activation.empty() ? normal : CallFunction(program, layer.activation, {normal});
}

FloatRun
RunFloat(const Hlir& program,
         const NeuralNetwork& network,
         const Weights& weights,
         const Samples& samples)
{
    constexpr double LARGEST = 1e100; // ranges are widened later, and must stay finite
    FloatRun run;
    std::vector<DenseLayer> dense;
    for (size_t index = 0; index < network.layers.size(); ++index)
    {
        run.ranges.emplace_back(network.layers[index].size);
        if (index > 0)
        {
            dense.emplace_back(weights.layers[index - 1],
                               ClassifyAggregation(program, network, index));
        }
    }
    for (size_t sample = 0; sample < samples.rows.size(); ++sample)
    {
        const std::vector<double>& row = samples.rows[sample];
        Eigen::VectorXd values =
            Eigen::Map<const Eigen::VectorXd>(row.data(), static_cast<Eigen::Index>(row.size()));
        for (size_t index = 0; index < network.layers.size(); ++index)
        {
            values = index == 0 ? values : dense[index - 1].Aggregate(values);
            for (Eigen::Index j = 0; j < values.size(); ++j)
            {
                const double aggregate = values(j);
                values(j) = Activate(program, network.layers[index], aggregate);
                if (!(std::abs(aggregate) < LARGEST && std::abs(values(j)) < LARGEST))
                {
                    throw InputError(samples.source,
                                     samples.lines[sample],
                                     Concat("overflow: neuron ",
                                            j,
                                            " of layer ",
                                            index,
                                            " turns ",
                                            aggregate,
                                            " into ",
                                            values(j)));
                }
                NeuronRange& range = run.ranges[index][j];
                range.least = std::min(range.least, aggregate);
                range.most = std::max(range.most, aggregate);
                range.meanOutput += values(j) / static_cast<double>(samples.rows.size());
            }
        }
        run.outputs.emplace_back(values.data(), values.data() + values.size());
    }
    return run;
}

size_t
Classify(const std::vector<double>& outputs, double threshold)
{
    if (outputs.size() == 1)
    {
        return outputs.front() > threshold ? 1 : 0;
    }
    return std::max_element(outputs.begin(), outputs.end()) - outputs.begin();
}

} // namespace ns3::innet::nesoi
