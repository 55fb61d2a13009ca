// SPDX-License-Identifier: GPL-2.0-only
// Brings the graphs that converters write to the few forms that the readers follow.

#include "onnx-graph.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::ml::onnx
{
namespace
{

/// Appends the operators that give the label and the scores of @p linear.
void
ExpandLinear(const Node& linear, Graph& graph)
{
    Tensor labels = linear.GetList("classlabels_strings").texts.empty()
                        ? linear.GetList("classlabels_ints")
                        : linear.GetList("classlabels_strings");
    std::vector<double> weights = linear.GetList("coefficients").values;
    std::vector<double> bias = linear.GetList("intercepts").values;
    const size_t classes = labels.values.size() + labels.texts.size();
    if (classes == 2 && bias.size() == 1)
    {
        // The one score is the second class's.
        weights.insert(weights.begin(), weights.size(), 0.0);
        bias.insert(bias.begin(), 0.0);
    }
    bias.resize(bias.empty() ? classes : bias.size());
    if (classes < 2 || bias.size() != classes || weights.empty() || weights.size() % classes != 0 ||
        linear.inputs.size() != 1 || linear.outputs.size() != 2)
    {
        throw InputError("expected a row of coefficients and an intercept for each of its classes");
    }
    const std::string own = linear.outputs[0] + "/";
    const auto rows = static_cast<int64_t>(classes);
    graph.constants[own + "weights"] = {{rows, static_cast<int64_t>(weights.size()) / rows},
                                        weights};
    graph.constants[own + "bias"] = {{rows}, bias};
    graph.constants[own + "labels"] = std::move(labels);
    const auto add = [&](const char* op,
                         std::vector<std::string> inputs,
                         const std::string& output,
                         std::map<std::string, Tensor> attributes) {
        graph.nodes.push_back(
            {linear.name, linear.index, op, std::move(inputs), {output}, std::move(attributes)});
    };
    const Tensor one{{}, {1}, {}, INT64};
    add("Gemm", {linear.inputs[0], own + "weights", own + "bias"}, own + "sums", {{"transB", one}});
    add("ArgMax", {own + "sums"}, own + "class", {{"axis", one}});
    add("ArrayFeatureExtractor", {own + "labels", own + "class"}, linear.outputs[0], {});
    const std::vector<std::string>& transform = linear.GetList("post_transform").texts;
    const std::string name = transform.empty() ? "NONE" : transform[0];
    const std::map<std::string, const char*> known{{"NONE", "Identity"},
                                                   {"LOGISTIC", "Sigmoid"},
                                                   {"SOFTMAX", "Softmax"}};
    add(known.count(name) != 0 ? known.at(name) : name.c_str(),
        {own + "sums"},
        linear.outputs[1],
        {});
}

} // namespace

std::vector<std::string>
JoinInputs(Graph& graph)
{
    const auto isColumn = [&](const std::string& name) {
        const Shape& shape = graph.shapes.at(name);
        return shape.size() == 2 && shape[1] == 1;
    };
    if (graph.inputs.size() < 2 || !std::all_of(graph.inputs.begin(), graph.inputs.end(), isColumn))
    {
        return {};
    }
    std::vector<std::string> names = graph.inputs;
    const std::string all = names[0] + "/all";
    std::vector<Node> picks;
    for (const std::string& name : names)
    {
        graph.constants[name + "/place"] = {{1}, {static_cast<double>(picks.size())}, {}, INT64};
        picks.push_back({name, 0, "ArrayFeatureExtractor", {all, name + "/place"}, {name}, {}});
    }
    graph.nodes.insert(graph.nodes.begin(), picks.begin(), picks.end());
    graph.inputs = {all};
    graph.shapes[all] = {0, static_cast<int64_t>(names.size())};
    return names;
}

void
ExpandLinearClassifiers(Graph& graph, const std::string& path)
{
    std::vector<Node> nodes;
    nodes.swap(graph.nodes);
    for (Node& node : nodes)
    {
        if (node.op == "LinearClassifier")
        {
            WithContext(node.Where(path), [&] { ExpandLinear(node, graph); });
        }
        else
        {
            graph.nodes.push_back(std::move(node));
        }
    }
}

} // namespace ns3::innet::ml::onnx
