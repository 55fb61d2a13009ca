// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-onnx-graph.h"
#include "nesoi-weights.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace ns3::innet::nesoi
{
namespace
{

using onnx::Node;
using onnx::Tensor;
using Activation = std::function<double(double)>;

bool
IsOneOf(const Node& node, std::initializer_list<const char*> ops)
{
    return std::find(ops.begin(), ops.end(), node.op) != ops.end();
}

double
Attribute(const Node& node, const std::string& name, double fallback)
{
    const auto found = node.attributes.find(name);
    return found == node.attributes.end() || found->second.values.empty()
               ? fallback
               : found->second.values.front();
}

/// @return element @p i of @p values, of which one stands for all, as ONNX broadcasts
double
Element(const std::vector<double>& values, size_t i, size_t count)
{
    if (values.size() != 1 && values.size() != count)
    {
        throw InputError(Concat("expected 1 or ", count, " values, found ", values.size()));
    }
    return values[values.size() == 1 ? 0 : i];
}

/// x * scale + shift, for each element.
struct Scaling
{
    std::vector<double> scale{1};
    std::vector<double> shift{0};
};

/// Follows the one tensor that holds a sample's values from the input to the last dense layer.
class ChainReader
{
  public:
    explicit ChainReader(onnx::Graph& graph)
        : m_constants(graph.constants),
          m_current(graph.inputs.front())
    {
    }

    void Read(const Node& node, const std::string& origin)
    {
        if (node.outputs.empty())
        {
            throw InputError("has no output");
        }
        const auto flows = std::count(node.inputs.begin(), node.inputs.end(), m_current);
        const bool branches =
            std::any_of(node.inputs.begin(), node.inputs.end(), [&](const std::string& name) {
                return m_passed.count(name) != 0;
            });
        if (m_finished || node.op == "Shape" || (flows == 0 && !branches))
        {
            ReadAside(node);
            return;
        }
        if (IsOneOf(node, {"Gemm", "MatMul"}))
        {
            ReadDense(node, origin);
        }
        else if (IsOneOf(node, {"Add", "Sub", "Mul", "Div", "Scaler", "BatchNormalization"}))
        {
            ReadScaling(node);
        }
        else if (IsOneOf(node, {"Softmax", "LogSoftmax", "ArgMax"}))
        {
            m_finished = true;
        }
        else if (!IsOneOf(
                     node,
                     {"Identity", "Cast", "Flatten", "Reshape", "Squeeze", "Unsqueeze", "Dropout"}))
        {
            ReadActivation(node);
        }
        if (flows != 1 || branches)
        {
            throw InputError("the graph branches here; only a chain of dense layers is supported");
        }
        m_passed.insert(m_current);
        m_current = node.outputs.front();
    }

    /// Tells that no dense layer follows, so that the next activation ends the model.
    void PassLastLayer()
    {
        m_pastLastLayer = true;
    }

    Weights Take()
    {
        return std::move(m_weights);
    }

  private:
    /// An operator on constants or shapes, or one that turns the last layer's outputs into a label.
    void ReadAside(const Node& node)
    {
        const std::string& output = node.outputs.front();
        const bool constant = !node.inputs.empty() && m_constants.count(node.inputs.front()) != 0;
        if (node.op == "Constant" && !node.attributes.empty())
        {
            m_constants[output] = node.attributes.begin()->second;
        }
        else if (constant && IsOneOf(node, {"Identity", "Cast", "Transpose"}))
        {
            m_aliases[output] = {node.inputs.front(), node.op == "Transpose"};
        }
        else if (!IsOneOf(node,
                          {"Shape",
                           "Gather",
                           "Unsqueeze",
                           "Squeeze",
                           "Concat",
                           "Cast",
                           "Slice",
                           "Identity",
                           "Reshape"}) &&
                 !(m_finished && IsOneOf(node,
                                         {"Sub",
                                          "ArgMax",
                                          "Softmax",
                                          "LogSoftmax",
                                          "ZipMap",
                                          "ArrayFeatureExtractor"})))
        {
            throw InputError(m_finished ? "this operator is not supported after the last layer"
                                        : "this operator is not supported");
        }
    }

    /// @return input @p index, which must be constant, and whether it is transposed
    std::pair<const Tensor&, bool> Constant(const Node& node, size_t index) const
    {
        const std::string name = index < node.inputs.size() ? node.inputs[index] : "";
        const auto alias = m_aliases.find(name);
        const auto found = m_constants.find(alias == m_aliases.end() ? name : alias->second.first);
        if (found == m_constants.end() || found->second.values.empty())
        {
            throw InputError(
                Concat("input ", index, " must be a constant of floating-point numbers"));
        }
        return {found->second, alias != m_aliases.end() && alias->second.second};
    }

    static bool Has(const Node& node, size_t index)
    {
        return index < node.inputs.size() && !node.inputs[index].empty();
    }

    void ReadDense(const Node& node, const std::string& origin)
    {
        constexpr size_t MAX_VALUES = 1 << 25; // many nodes may share one large tensor
        const auto [matrix, transposed] = Constant(node, 1);
        m_values += matrix.values.size();
        if (matrix.shape.size() != 2 || Attribute(node, "transA", 0) != 0 || m_values > MAX_VALUES)
        {
            throw InputError(Concat("expected the samples times a matrix, and at most ",
                                    MAX_VALUES,
                                    " weights in all"));
        }
        const bool rowPerNeuron = transposed != (Attribute(node, "transB", 0) != 0);
        const size_t neurons = matrix.shape[rowPerNeuron ? 0 : 1];
        const size_t inputs = matrix.shape[rowPerNeuron ? 1 : 0];
        const double alpha = Attribute(node, "alpha", 1);
        LayerWeights layer{{}, {}, origin, "no activation", [](double x) { return x; }};
        for (size_t j = 0; j < neurons; ++j)
        {
            double bias = Has(node, 2) ? Attribute(node, "beta", 1) *
                                             Element(Constant(node, 2).first.values, j, neurons)
                                       : 0;
            std::vector<double>& row = layer.rows.emplace_back();
            for (size_t i = 0; i < inputs; ++i)
            {
                double weight =
                    alpha * matrix.values[rowPerNeuron ? j * inputs + i : i * neurons + j];
                for (auto scaling = m_pending.rbegin(); scaling != m_pending.rend(); ++scaling)
                {
                    bias += weight * Element(scaling->shift, i, inputs);
                    weight *= Element(scaling->scale, i, inputs);
                }
                row.push_back(weight);
            }
            layer.bias.push_back(bias);
        }
        m_weights.layers.push_back(std::move(layer));
        m_pending.clear();
        m_scalings = 0;
        m_open = true;
    }

    void ReadScaling(const Node& node)
    {
        const auto mapped = [](std::vector<double> values, const Activation& f) {
            std::transform(values.begin(), values.end(), values.begin(), f);
            return values;
        };
        const auto subtract = [&](const std::vector<double>& values) {
            Scale({{1}, mapped(values, std::negate<>())});
        };
        const auto listed = [&](const char* name, double fallback) {
            return node.attributes.count(name) != 0 ? node.attributes.at(name).values
                                                    : std::vector<double>{fallback};
        };
        if (node.op == "Scaler")
        {
            subtract(listed("offset", 0));
            Scale({listed("scale", 1), {0}});
            return;
        }
        if (node.op == "BatchNormalization")
        {
            const double epsilon = Attribute(node, "epsilon", 1e-5);
            subtract(Constant(node, 3).first.values);
            Scale({mapped(Constant(node, 4).first.values,
                          [&](double variance) { return 1 / std::sqrt(variance + epsilon); }),
                   {0}});
            Scale({Constant(node, 1).first.values, Constant(node, 2).first.values});
            return;
        }
        const bool swapped = node.inputs.front() != m_current;
        const std::vector<double>& operand = Constant(node, swapped ? 0 : 1).first.values;
        if (node.op == "Add" || (node.op == "Sub" && swapped))
        {
            Scale({{node.op == "Add" ? 1.0 : -1.0}, operand});
        }
        else if (node.op == "Sub")
        {
            subtract(operand);
        }
        else if (node.op == "Div" && swapped)
        {
            throw InputError("a division by the samples is not supported");
        }
        else
        {
            Scale({node.op == "Mul" ? operand : mapped(operand, [](double x) { return 1 / x; }),
                   {0}});
        }
    }

    /// Folds @p scaling into the layer before it or, across an activation, into the next.
    void Scale(Scaling scaling)
    {
        constexpr size_t MAX_SCALINGS = 32;
        if (++m_scalings > MAX_SCALINGS)
        {
            throw InputError(Concat("more than ", MAX_SCALINGS, " scalings between two layers"));
        }
        if (!m_open)
        {
            m_pending.push_back(std::move(scaling));
            return;
        }
        LayerWeights& layer = m_weights.layers.back();
        for (size_t j = 0; j < layer.rows.size(); ++j)
        {
            const double scale = Element(scaling.scale, j, layer.rows.size());
            for (double& weight : layer.rows[j])
            {
                weight *= scale;
            }
            layer.bias[j] = layer.bias[j] * scale + Element(scaling.shift, j, layer.rows.size());
        }
    }

    Activation FindActivation(const Node& node) const
    {
        const double alpha = Attribute(node, "alpha", node.op == "Elu" ? 1 : 0.01);
        if (node.op == "Clip")
        {
            const double low = Has(node, 1) ? Constant(node, 1).first.values[0]
                                            : Attribute(node, "min", -HUGE_VAL);
            const double high =
                Has(node, 2) ? Constant(node, 2).first.values[0] : Attribute(node, "max", HUGE_VAL);
            return [=](double x) { return std::min(std::max(x, low), high); };
        }
        const std::map<std::string, Activation> known{
            {"Relu", [](double x) { return std::max(x, 0.0); }},
            {"LeakyRelu", [=](double x) { return x < 0 ? alpha * x : x; }},
            {"Elu", [=](double x) { return x < 0 ? alpha * std::expm1(x) : x; }},
            {"Sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); }},
            {"Tanh", [](double x) { return std::tanh(x); }},
            {"Softplus", [](double x) { return std::log1p(std::exp(x)); }}};
        if (known.count(node.op) == 0)
        {
            throw InputError("this operator is not supported; a model is a chain of dense layers");
        }
        return known.at(node.op);
    }

    void ReadActivation(const Node& node)
    {
        Activation activation = FindActivation(node);
        if (!m_open)
        {
            throw InputError("an activation must follow a dense layer");
        }
        m_weights.layers.back().activation = std::move(activation);
        m_weights.layers.back().activationName = node.op;
        m_open = false;
        m_finished = m_pastLastLayer;
    }

    std::map<std::string, Tensor>& m_constants;
    std::map<std::string, std::pair<std::string, bool>> m_aliases; // to a constant, and transposed
    std::string m_current;
    std::set<std::string> m_passed; // what m_current has been
    std::vector<Scaling> m_pending;
    size_t m_scalings = 0;
    size_t m_values = 0;
    bool m_open = false; // the last layer has no activation yet
    bool m_pastLastLayer = false;
    bool m_finished = false;
    Weights m_weights;
};

} // namespace

Weights
ParseOnnx(const std::string& bytes, const std::string& path)
{
    onnx::Graph graph = onnx::DecodeModel(bytes, path);
    if (graph.inputs.size() != 1)
    {
        throw InputError(path,
                         0,
                         Concat("expected a model with one input, found ", graph.inputs.size()));
    }
    const auto isDense = [](const Node& node) { return IsOneOf(node, {"Gemm", "MatMul"}); };
    auto layersLeft = std::count_if(graph.nodes.begin(), graph.nodes.end(), isDense);
    ChainReader reader(graph);
    for (size_t i = 0; i < graph.nodes.size(); ++i)
    {
        const Node& node = graph.nodes[i];
        const std::string origin = Concat(path,
                                          ": node ",
                                          node.name.empty() ? Concat(i) : Quote(node.name),
                                          " (",
                                          Quote(node.op),
                                          ")");
        WithContext(origin, [&] { reader.Read(node, origin); });
        if (isDense(node) && --layersLeft == 0)
        {
            reader.PassLastLayer();
        }
    }
    return reader.Take();
}

} // namespace ns3::innet::nesoi
