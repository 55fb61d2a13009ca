// SPDX-License-Identifier: GPL-2.0-only
// Folds the trace of an ONNX graph into dense layers whose largest output is the graph's class.

#include "onnx-trace.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace ns3::innet::ml
{
namespace
{

using onnx::Signal;
using onnx::Step;
using onnx::Term;
using Terms = std::vector<Term>;

[[noreturn]] void
Fail(const LayerWeights& layer, const std::string& message)
{
    throw InputError(layer.origin + ": " + message);
}

void
LimitWeights(const LayerWeights& layer, size_t count)
{
    constexpr size_t MAX_WEIGHTS = 1 << 23; // twice what a program may have
    if (count > MAX_WEIGHTS)
    {
        Fail(layer, Concat("a model has at most ", MAX_WEIGHTS, " weights"));
    }
}

/// Replaces the neurons of @p layer by one for each of @p terms of their sums.
void
FoldBackward(LayerWeights& layer, const Terms& terms)
{
    LimitWeights(layer, terms.size() * layer.rows.front().size());
    std::vector<std::vector<double>> rows;
    std::vector<double> bias;
    for (const Term& term : terms)
    {
        for (double& weight : rows.emplace_back(layer.rows[term.source]))
        {
            weight *= term.scale;
        }
        bias.push_back(layer.bias[term.source] * term.scale + term.shift);
    }
    layer.rows = std::move(rows);
    layer.bias = std::move(bias);
}

/// @return the layer of @p dense, over the @p inputs results of the step before it
LayerWeights
FoldForward(const Step& dense, size_t inputs)
{
    LayerWeights layer{{}, {}, dense.layer.origin, NO_ACTIVATION, [](double x) { return x; }};
    for (const std::vector<double>& weights : dense.layer.rows)
    {
        std::vector<double>& row = layer.rows.emplace_back(inputs);
        double& bias = layer.bias.emplace_back();
        for (size_t i = 0; i < weights.size(); ++i)
        {
            const Term& term = dense.input.terms[i];
            row[term.source] += weights[i] * term.scale;
            bias += weights[i] * term.shift;
        }
    }
    return layer;
}

/// @return the layers that end in step @p last
std::vector<LayerWeights>
FoldLayers(const std::vector<Step>& steps, size_t last)
{
    std::vector<const Step*> chain;
    for (size_t index = last; index != 0; index = steps[index].input.step)
    {
        chain.push_back(&steps[index]);
    }
    std::reverse(chain.begin(), chain.end());
    std::vector<LayerWeights> layers;
    size_t weights = 0;
    for (const Step* step : chain)
    {
        if (step->kind == Step::DENSE)
        {
            const size_t inputs = steps[step->input.step].size;
            LimitWeights(step->layer, weights += step->size * inputs);
            layers.push_back(FoldForward(*step, inputs));
            continue;
        }
        if (step->kind != Step::CURVE)
        {
            Fail(step->layer, "this operator is supported only after the last layer");
        }
        LayerWeights& layer = layers.back();
        LimitWeights(step->layer,
                     weights += (step->size - layer.rows.size()) * layer.rows.front().size());
        FoldBackward(layer, step->input.terms);
        layer.activation = step->layer.activation;
        layer.activationName = step->layer.activationName;
        layer.keepsApart = step->layer.keepsApart;
    }
    return layers;
}

void
RequireAlike(const Step& step, const Terms& terms)
{
    for (const Term& term : terms)
    {
        if (term.scale != terms[0].scale || term.shift != terms[0].shift ||
            !std::isnormal(term.scale) || !std::isfinite(term.shift))
        {
            Fail(step.layer,
                 "its results are scaled unequally, or to nothing, which changes the class; no "
                 "layer can hold that");
        }
    }
}

/// @return the values before @p softmax that are in the same order as @p terms of its results
Signal
UndoSoftmax(const Step& softmax, Terms terms)
{
    RequireAlike(softmax, terms);
    if (terms.size() == 1)
    {
        if (softmax.size != 2)
        {
            Fail(softmax.layer, "the output is one of its results, which does not tell the class");
        }
        terms.insert(terms.begin(), {1 - terms[0].source, terms[0].scale, 0});
    }
    const double sign = terms[0].scale < 0 ? -1 : 1;
    for (Term& term : terms)
    {
        const Term& before = softmax.input.terms[term.source];
        term = {before.source, sign * before.scale, sign * before.shift};
    }
    return {softmax.input.step, {}, terms};
}

/// Leaves the last layer one neuron, whose sum is above 0 where @p margin of its outputs is.
void
FoldThreshold(Weights& weights, const Term& margin)
{
    LayerWeights& layer = weights.layers.back();
    const double sign = margin.scale < 0 ? -1 : 1;
    const auto above = [&](double sum) {
        return margin.scale * layer.activation(sign * sum) + margin.shift > 0;
    };
    double low = -0x1p100;
    double high = 0x1p100;
    if (!layer.keepsApart || above(low) || !above(high))
    {
        Fail(
            layer,
            "its class comes from a threshold, which must cut an activation that rises throughout");
    }
    while (high - low > 1e-12 * std::max(1.0, std::abs(low)))
    {
        const double middle = (low + high) / 2;
        (above(middle) ? high : low) = middle;
    }
    FoldBackward(layer, {{margin.source, sign, -low}});
    if (low != 0)
    {
        weights.notices.push_back(Concat(layer.origin,
                                         ": its bias takes up the threshold, and so moves by ",
                                         FormatRounded(-low),
                                         "; the classes stay the file's"));
    }
}

/// @return none if they are 0, 1, 2...
std::vector<std::string>
ListClasses(const onnx::Tensor& labels, const Step& decision)
{
    std::vector<std::string> classes = labels.texts;
    bool numbered = classes.empty();
    for (const double value : labels.values)
    {
        numbered = numbered && value == static_cast<double>(classes.size());
        classes.push_back(FormatReal(value));
    }
    if (std::set<std::string>(classes.begin(), classes.end()).size() != classes.size())
    {
        Fail(decision.layer, "two of its classes get the same label");
    }
    return numbered ? std::vector<std::string>() : classes;
}

} // namespace

Weights
ParseOnnx(const std::string& bytes, const std::string& path, size_t inputs)
{
    onnx::Graph graph = onnx::DecodeModel(bytes, path);
    onnx::JoinInputs(graph);
    onnx::ExpandLinearClassifiers(graph, path);
    return onnx::FoldDense(onnx::TraceGraph(graph, path, inputs));
}

Weights
onnx::FoldDense(const Trace& trace)
{
    const auto& [steps, output] = trace;
    Weights weights;
    Signal scores = output;
    const Step& last = steps[output.step];
    if (last.kind == Step::ABOVE || last.kind == Step::LARGEST)
    {
        weights.classes = ListClasses(output.labels, last);
        scores = last.input;
    }
    if (last.kind == Step::ABOVE && (last.size != 1 || steps[scores.step].kind == Step::SOFTMAX))
    {
        Fail(last.layer,
             "a threshold must be on a layer's single output, since a sample has one class");
    }
    while (steps[scores.step].kind == Step::SOFTMAX)
    {
        scores = UndoSoftmax(steps[scores.step], scores.terms);
    }
    weights.layers = FoldLayers(steps, scores.step);
    if (weights.layers.empty())
    {
        return weights;
    }
    Terms& terms = scores.terms;
    if (last.kind == Step::ABOVE)
    {
        FoldThreshold(weights, terms[0]);
        return weights;
    }
    // scikit-learn gives two classes the scores 1 - p and p.
    if (terms.size() == 2 && terms[0].source == terms[1].source)
    {
        FoldThreshold(
            weights,
            {terms[0].source, terms[1].scale - terms[0].scale, terms[1].shift - terms[0].shift});
        return weights;
    }
    LayerWeights& layer = weights.layers.back();
    if (steps[scores.step].kind == Step::CURVE)
    {
        RequireAlike(steps[scores.step], terms);
        if (const Term outer = terms[0]; outer.scale != 1 || outer.shift != 0)
        {
            layer.activation = [outer, inner = layer.activation](double x) {
                return outer.scale * inner(x) + outer.shift;
            };
            layer.activationName =
                Concat(outer.scale, " * ", layer.activationName, " + ", outer.shift);
        }
        for (Term& term : terms)
        {
            term = {term.source};
        }
    }
    FoldBackward(layer, terms);
    return weights;
}

} // namespace ns3::innet::ml
