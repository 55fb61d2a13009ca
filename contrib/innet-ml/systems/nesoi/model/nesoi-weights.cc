// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-weights.h"

#include "nesoi-float-model.h"
#include "nesoi-program.h"

#include "ns3/innet-document.h"
#include "ns3/innet-encoding.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/ml-model.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet::nesoi
{
namespace
{

std::vector<double>
ReadNumbers(const Document& list)
{
    std::vector<double> numbers;
    for (const Document& item : list.GetItems())
    {
        numbers.push_back(item.AsReal());
    }
    return numbers;
}

Weights
ReadJsonWeights(const Document& document)
{
    if (document.Has("format"))
    {
        document.RequireFormat(1);
    }
    Weights weights;
    for (const Document& source : document.At("layers").GetItems())
    {
        source.AllowOnly({"weights", "bias", "name"});
        LayerWeights& layer = weights.layers.emplace_back();
        layer.origin = source.Where();
        for (const Document& row : source.At("weights").GetItems())
        {
            layer.rows.push_back(ReadNumbers(row));
            if (layer.rows.back().size() != layer.rows.front().size())
            {
                row.Fail(Concat("this row has ",
                                layer.rows.back().size(),
                                " weights, but the first has ",
                                layer.rows.front().size()));
            }
        }
        layer.bias = source.Has("bias") ? ReadNumbers(source.At("bias"))
                                        : std::vector<double>(layer.rows.size());
    }
    return weights;
}

void
CheckValues(const LayerWeights& layer, size_t neurons, size_t inputs)
{
    const size_t rows = layer.rows.size();
    const size_t columns = rows == 0 ? 0 : layer.rows.front().size();
    if (rows != neurons || columns != inputs)
    {
        throw InputError(Concat(
            layer.origin,
            ": the program's layer has ",
            neurons,
            " neurons of ",
            inputs,
            " inputs, but these are ",
            rows,
            " rows of ",
            columns,
            " weights",
            rows == inputs && columns == neurons ? "; transpose them, to one row per neuron" : ""));
    }
    if (layer.bias.size() != neurons)
    {
        throw InputError(Concat(layer.origin,
                                ": expected a bias for each of ",
                                neurons,
                                " neurons, found ",
                                layer.bias.size()));
    }
    for (size_t neuron = 0; neuron < neurons; ++neuron)
    {
        const auto finite = [](double value) { return std::isfinite(value); };
        if (!finite(layer.bias[neuron]) ||
            !std::all_of(layer.rows[neuron].begin(), layer.rows[neuron].end(), finite))
        {
            throw InputError(Concat(layer.origin,
                                    ": neuron ",
                                    neuron,
                                    " has a weight or a bias that is not finite"));
        }
    }
}

using Curve = std::function<double(double)>;

/// @return whether @p holds for each tenth from -8 to 8
bool
HoldsNearZero(const std::function<bool(double)>& holds)
{
    for (int tenth = -80; tenth <= 80; ++tenth)
    {
        if (!holds(tenth / 10.0))
        {
            return false;
        }
    }
    return true;
}

bool
SameCurve(const Curve& ours, const Curve& theirs)
{
    const auto same = [&](double x) {
        return std::abs(ours(x) - theirs(x)) < 1e-5 * std::max(1.0, std::abs(theirs(x)));
    };
    // Far out, only a clamp shows. Where the program's function overflows, so would a run.
    return HoldsNearZero([&](double x) {
        const double far = std::sinh(3 * x);
        return same(x) && (same(far) || !std::isfinite(ours(far)));
    });
}

/// Gives a last layer with the activation @p ours the classes that it has in its file, if it can.
bool
KeepClasses(const Curve& ours, LayerWeights& trained)
{
    const Curve& theirs = trained.activation;
    const double sign = theirs(8) < theirs(-8) ? -1 : 1;
    const bool kept = HoldsNearZero([&](double x) {
        return trained.rows.size() == 1 ? (ours(sign * x) > ours(0)) == (theirs(x) > theirs(0))
                                        : trained.keepsApart && ours(x + 0.1) > ours(x);
    });
    for (size_t neuron = 0; neuron < trained.rows.size(); ++neuron)
    {
        trained.bias[neuron] *= sign;
        for (double& weight : trained.rows[neuron])
        {
            weight *= sign;
        }
    }
    return kept;
}

/// Refuses a layer of the program that computes something else than its file says.
void
MatchFunctions(const Hlir& program, const NeuralNetwork& network, size_t index, Weights& weights)
{
    const Layer& layer = network.layers[index];
    LayerWeights& trained = weights.layers[index - 1];
    const Aggregator aggregator = ClassifyAggregation(program, network, index);
    if (aggregator.kind != Aggregation::SUM || aggregator.factor != 1)
    {
        FailAt(program,
               layer.at,
               Concat(trained.origin,
                      " has a plain sum where the program has ",
                      Quote(layer.aggregation)));
    }
    const Curve ours = [&](double x) { return Activate(program, layer, x); };
    if (SameCurve(ours, trained.activation))
    {
        return;
    }
    const std::string conflict =
        Concat(trained.origin,
               " has ",
               trained.activationName,
               " where the program has ",
               layer.activation.empty() ? "no activation" : Quote(layer.activation),
               layer.normalization.empty() ? "" : " after " + Quote(layer.normalization));
    if (index < weights.layers.size() || !KeepClasses(ours, trained))
    {
        FailAt(program, layer.at, conflict + "; give this layer the file's function");
    }
    weights.notices.push_back(conflict +
                              "; the classes are the file's, and the outputs the program's");
}

} // namespace

Weights
ReadWeights(const std::string& path, const Hlir& program, const NeuralNetwork& network)
{
    const std::string bytes = ReadBinaryFile(path);
    const bool isJson = ml::IsJson(bytes, path);
    Weights weights = isJson ? ReadJsonWeights(ParseJson(DecodeText(bytes, path), path))
                             : ParseOnnx(bytes, path, network.layers.front().size);
    if (weights.layers.size() + 1 != network.layers.size())
    {
        throw InputError(path,
                         0,
                         Concat("has ",
                                weights.layers.size(),
                                " dense layers, but network ",
                                Quote(network.name),
                                " has ",
                                network.layers.size() - 1));
    }
    for (size_t i = 0; i < weights.layers.size(); ++i)
    {
        CheckValues(weights.layers[i], network.layers[i + 1].size, network.layers[i].size);
        if (weights.layers[i].activation)
        {
            MatchFunctions(program, network, i + 1, weights);
        }
    }
    return weights;
}

Weights
MakeRandomWeights(const NeuralNetwork& network, const Samples& samples, std::mt19937_64& random)
{
    // Not std::uniform_real_distribution, whose values differ between standard libraries.
    const auto draw = [&] { return std::ldexp(static_cast<double>(random() >> 11), -52) - 1; };
    std::vector<double> magnitudes(network.layers.front().size, 1);
    for (const std::vector<double>& row : samples.rows)
    {
        std::transform(row.begin(),
                       row.end(),
                       magnitudes.begin(),
                       magnitudes.begin(),
                       [](double x, double most) { return std::max(std::abs(x), most); });
    }
    Weights weights;
    weights.trained = false;
    for (size_t i = 1; i < network.layers.size(); ++i)
    {
        LayerWeights& layer = weights.layers.emplace_back();
        layer.origin = "random weights";
        const double bound =
            std::sqrt(6.0 / static_cast<double>(magnitudes.size())); // He et al., 2015
        for (size_t neuron = 0; neuron < network.layers[i].size; ++neuron)
        {
            std::vector<double>& row = layer.rows.emplace_back();
            for (const double magnitude : magnitudes)
            {
                row.push_back(draw() * bound / magnitude);
            }
            layer.bias.push_back((draw() + 0.5) /
                                 2); // mostly above 0, so that few neurons are dead
        }
        magnitudes.assign(network.layers[i].size, 1);
    }
    return weights;
}

} // namespace ns3::innet::nesoi
