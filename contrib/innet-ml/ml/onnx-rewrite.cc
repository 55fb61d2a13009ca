// SPDX-License-Identifier: GPL-2.0-only
// Brings the graphs that converters write to the few forms that the readers follow.

#include "ml-readers.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::ml::onnx
{
namespace
{

/// Appends operators to a graph in place of a classifier.
struct Expansion
{
    const Node& classifier;
    Graph& graph;

    Tensor GetLabels() const
    {
        const Tensor& words = classifier.GetList("classlabels_strings");
        return words.texts.empty() ? classifier.GetList("classlabels_ints") : words;
    }

    std::string Name(const std::string& part) const
    {
        return classifier.outputs[0] + "/" + part;
    }

    std::string Store(const std::string& part, Tensor tensor) const
    {
        graph.constants[Name(part)] = std::move(tensor);
        return Name(part);
    }

    std::string Add(const std::string& op,
                    std::vector<std::string> inputs,
                    const std::string& output,
                    std::map<std::string, Tensor> attributes = {}) const
    {
        graph.nodes.push_back({classifier.name,
                               classifier.index,
                               op,
                               std::move(inputs),
                               {output},
                               std::move(attributes)});
        return output;
    }

    /// @param weights a row for each number of @p bias
    std::string AddDense(const std::string& part,
                         const std::string& input,
                         const std::vector<double>& weights,
                         const std::vector<double>& bias) const
    {
        const auto rows = static_cast<int64_t>(bias.size());
        const Shape shape{rows, static_cast<int64_t>(weights.size()) / rows};
        return Add("Gemm",
                   {input,
                    Store(part + "/weights", {shape, weights}),
                    Store(part + "/bias", {{rows}, bias})},
                   Name(part),
                   {{"transB", {{}, {1}, {}, INT64}}});
    }

    /// Gives the classifier's first output the label of the largest of @p scores.
    void AddLabel(const std::string& scores) const
    {
        Add("ArgMax", {scores}, Name("class"), {{"axis", {{}, {1}, {}, INT64}}});
        Add("ArrayFeatureExtractor",
            {Store("labels", GetLabels()), Name("class")},
            classifier.outputs[0]);
    }
};

/// Appends the operators that give the label and the scores of @p linear.
void
ExpandLinear(const Node& linear, Graph& graph)
{
    const Expansion out{linear, graph};
    const Tensor labels = out.GetLabels();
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
    const std::string sums = out.AddDense("sums", linear.inputs[0], weights, bias);
    out.AddLabel(sums);
    const std::vector<std::string>& transform = linear.GetList("post_transform").texts;
    const std::string name = transform.empty() ? "NONE" : transform[0];
    const std::map<std::string, const char*> known{{"NONE", "Identity"},
                                                   {"LOGISTIC", "Sigmoid"},
                                                   {"SOFTMAX", "Softmax"}};
    out.Add(known.count(name) != 0 ? known.at(name) : name, {sums}, linear.outputs[1]);
}

/// @return for each two classes of @p svm, the weights of the plane between them
std::vector<double>
SumSupportVectors(const Node& svm, size_t classes)
{
    const std::vector<double>& counts = svm.GetList("vectors_per_class").values;
    const std::vector<double>& vectors = svm.GetList("support_vectors").values;
    const std::vector<double>& factors = svm.GetList("coefficients").values;
    std::vector<size_t> starts{0};
    for (const double count : counts)
    {
        const bool isCount = count > 0 && count <= static_cast<double>(factors.size());
        starts.push_back(starts.back() + (isCount ? static_cast<size_t>(count) : 0));
    }
    const size_t all = starts.back();
    const size_t features = all == 0 ? 0 : vectors.size() / all;
    if (counts.size() != classes || features == 0 || vectors.size() != all * features ||
        factors.size() != all * (classes - 1))
    {
        throw InputError("expected support vectors for each class, and their coefficients");
    }
    CheckCounts(classes, features);
    std::vector<double> weights;
    const auto add = [&](size_t own, size_t row) {
        for (size_t i = starts[own] * features; i < starts[own + 1] * features; ++i)
        {
            weights[weights.size() - features + i % features] +=
                factors[row * all + i / features] * vectors[i];
        }
    };
    for (size_t a = 0; a < classes; ++a)
    {
        for (size_t b = a + 1; b < classes; ++b)
        {
            weights.resize(weights.size() + features);
            add(a, b - 1);
            add(b, a);
        }
    }
    return weights;
}

/// Appends the operators that give the label of @p svm, in which each two classes have a vote.
void
ExpandSvm(const Node& svm, Graph& graph)
{
    constexpr size_t MOST_CLASSES = 32;
    constexpr double STEEP = 1e6; // makes a step of a clipped line
    const std::vector<std::string>& kernel = svm.GetList("kernel_type").texts;
    if (!kernel.empty() && kernel[0] != "LINEAR")
    {
        throw InputError("its kernel is " + Quote(kernel[0]) + "; train with a linear one");
    }
    const Expansion out{svm, graph};
    const size_t classes = out.GetLabels().values.size() + out.GetLabels().texts.size();
    std::vector<double> bias = svm.GetList("rho").values;
    if (classes < 2 || classes > MOST_CLASSES || bias.size() != classes * (classes - 1) / 2 ||
        svm.inputs.size() != 1 || svm.outputs.size() != 2)
    {
        throw InputError(Concat("expected 2 to ", MOST_CLASSES, " classes, and rho for each two"));
    }
    std::vector<double> weights = SumSupportVectors(svm, classes);
    if (classes == 2)
    {
        weights.resize(2 * weights.size());
        bias.push_back(0);
    }
    std::string scores = out.AddDense("sums", svm.inputs[0], weights, bias);
    out.Add("Identity", {scores}, svm.outputs[1]);
    if (classes > 2)
    {
        std::vector<double> ballots(classes * bias.size());
        std::vector<double> start;
        for (size_t a = 0, pair = 0; a < classes; ++a)
        {
            // A class has won against all before it, until they take that vote. The first wins
            // ties.
            start.push_back(static_cast<double>(a) * (1 - 0.5 / static_cast<double>(classes)));
            for (size_t b = a + 1; b < classes; ++b, ++pair)
            {
                ballots[a * bias.size() + pair] = 1;
                ballots[b * bias.size() + pair] = -1;
            }
        }
        out.Add("Mul", {scores, out.Store("steep", {{}, {STEEP}})}, out.Name("raised"));
        out.Add("Clip",
                {out.Name("raised")},
                out.Name("wins"),
                {{"min", {{}, {0}}}, {"max", {{}, {1}}}});
        scores = out.AddDense("votes", out.Name("wins"), ballots, start);
    }
    out.AddLabel(scores);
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
        if (node.IsOneOf({"LinearClassifier", "SVMClassifier"}))
        {
            const auto expand = node.op == "SVMClassifier" ? ExpandSvm : ExpandLinear;
            WithContext(node.Where(path), [&] { expand(node, graph); });
        }
        else
        {
            graph.nodes.push_back(std::move(node));
        }
    }
}

} // namespace ns3::innet::ml::onnx
