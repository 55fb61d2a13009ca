// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_ONNX_TRACE_H
#define INNET_ONNX_TRACE_H

#include "ml-dense.h"
#include "onnx-graph.h"

/// @file
/// Runs an ONNX graph on one sample of unknown values, to learn what it does with them.

namespace ns3::innet::ml::onnx
{

/// scale * x + shift, where x is one result of a step.
struct Term
{
    size_t source = 0; ///< Which result
    double scale = 1;  ///< Its factor
    double shift = 0;  ///< What is added
};

/// A tensor that depends on the sample. Scaling and moving values change only its terms.
struct Signal
{
    size_t step = 0;         ///< Index into Trace::steps
    Shape shape;             ///< For one sample
    std::vector<Term> terms; ///< One for each element
    Tensor labels{};         ///< If the step decides: what the tensor holds for each class
};

/// An operation that is more than scaling and moving.
struct Step
{
    /// What it does with its input.
    enum Kind
    {
        INPUT,   ///< It has none: its results are the features
        DENSE,   ///< Multiplies it by `layer.rows`
        CURVE,   ///< Applies `layer.activation` to each element
        SOFTMAX, ///< Keeps the order of the elements
        ABOVE,   ///< Decides for each element whether it is above 0
        LARGEST  ///< Decides which element is the largest
    };

    Kind kind = INPUT;  ///< What it does
    Signal input;       ///< What it works on
    size_t size = 0;    ///< Its results
    LayerWeights layer; ///< Its origin, and what its kind needs
};

/// How a graph comes to its answer.
struct Trace
{
    std::vector<Step> steps; ///< The input first
    Signal output;           ///< The graph's first output that is a label, or else its first
};

/// Throws InputError for any operator on the way to the output whose effect it cannot follow.
/// @param graph gains the constants that it computes @param path its file, for messages
/// @param inputs the number of features, if the graph does not declare it
Trace TraceGraph(Graph& graph, const std::string& path, size_t inputs);

/// As ParseOnnx(), from the @p trace of a graph whose classifiers are expanded.
Weights FoldDense(const Trace& trace);

} // namespace ns3::innet::ml::onnx

#endif // INNET_ONNX_TRACE_H
