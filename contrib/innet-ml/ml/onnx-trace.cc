// SPDX-License-Identifier: GPL-2.0-only
#include "onnx-trace.h"

#include "onnx-shapes.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace ns3::innet::ml::onnx
{
namespace
{

constexpr size_t MAX_WORK = 1 << 25; // elements; many nodes may share one large tensor
constexpr size_t MAX_TERMS = 1 << 16;

bool
Compares(const Node& node)
{
    return node.IsOneOf({"Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Binarizer", "Round"});
}

bool
Ranks(const Node& node)
{
    return node.IsOneOf({"ArgMax", "ArgMin", "ZipMap"});
}

/// @return 0, 1, 2...
Tensor
NumberClasses(size_t count)
{
    Tensor labels{{}, {}, {}, INT64};
    while (labels.values.size() < count)
    {
        labels.values.push_back(static_cast<double>(labels.values.size()));
    }
    return labels;
}

class Tracer
{
  public:
    Tracer(Graph& graph, const Shape& input)
        : m_graph(graph)
    {
        m_signals[graph.inputs.front()] = AddStep(Step::INPUT, {}, input);
    }

    void Read(const Node& node, const std::string& origin)
    {
        m_origin = origin;
        const auto flows =
            std::find_if(node.inputs.begin(), node.inputs.end(), [&](const auto& name) {
                return m_signals.count(name) != 0;
            });
        const bool castsConstant = node.op == "CastLike" && flows != node.inputs.begin();
        if (m_signals.count(node.outputs.front()) + m_graph.constants.count(node.outputs.front()) !=
            0)
        {
            throw InputError("its output has the name of another tensor");
        }
        if (flows == node.inputs.end() || node.op == "Shape" || castsConstant)
        {
            m_graph.constants.emplace(node.outputs.front(), Fold(node));
            return;
        }
        const Signal& in = m_signals.at(*flows);
        const size_t place = flows - node.inputs.begin();
        Spend(4 * in.terms.size() + in.labels.values.size() + in.labels.texts.size());
        const Step::Kind kind = m_steps[in.step].kind;
        m_signals.emplace(node.outputs.front(),
                          kind == Step::ABOVE || kind == Step::LARGEST
                              ? ReadOnLabel(node, in, place)
                              : ReadOnValues(node, in, place));
    }

    Trace Take(const std::string& output)
    {
        if (m_signals.count(output) == 0)
        {
            throw InputError("its output does not depend on its input");
        }
        return {std::move(m_steps), m_signals.at(output)};
    }

  private:
    [[noreturn]] static void Refuse()
    {
        throw InputError("this operator is not supported here; a model is a chain of dense layers, "
                         "or one ensemble of trees");
    }

    void Spend(size_t elements)
    {
        m_work += elements;
        if (m_work > MAX_WORK)
        {
            throw InputError(Concat("the graph computes more than ", MAX_WORK, " values"));
        }
    }

    Signal AddStep(Step::Kind kind,
                   const Signal& input,
                   const Shape& shape,
                   LayerWeights layer = {})
    {
        Signal out{m_steps.size(), shape, {}};
        if (CountElements(shape) > MAX_TERMS)
        {
            throw InputError(Concat("a layer has more than ", MAX_TERMS, " values"));
        }
        out.terms.resize(CountElements(shape));
        for (size_t i = 0; i < out.terms.size(); ++i)
        {
            out.terms[i].source = i;
        }
        layer.origin = m_origin;
        m_steps.push_back({kind, input, out.terms.size(), std::move(layer)});
        return out;
    }

    const Signal& GetSignal(const Node& node, size_t index) const
    {
        if (!node.Has(index) || m_signals.count(node.inputs[index]) == 0)
        {
            Refuse();
        }
        return m_signals.at(node.inputs[index]);
    }

    const Tensor& GetReals(const Node& node, size_t index) const
    {
        const Tensor& tensor = GetConstant(m_graph, node, index);
        if (!IsReal(tensor.type) || tensor.values.empty())
        {
            throw InputError(
                Concat("input ", index, " must be a constant of floating-point numbers"));
        }
        return tensor;
    }

    /// An operator on constants and shapes.
    Tensor Fold(const Node& node)
    {
        if (node.op == "Constant" && !node.attributes.empty())
        {
            return node.attributes.begin()->second;
        }
        if (node.op == "Shape" && node.Has(0))
        {
            const Shape& shape = m_signals.count(node.inputs[0]) != 0
                                     ? GetSignal(node, 0).shape
                                     : GetConstant(m_graph, node, 0).shape;
            const auto rank = static_cast<double>(shape.size());
            const auto clamp = [&](double at) {
                return static_cast<size_t>(std::fmin(std::fmax(at < 0 ? at + rank : at, 0), rank));
            };
            const size_t end = clamp(node.Get("end", rank));
            const size_t start = std::min(clamp(node.Get("start", 0)), end);
            Spend(shape.size());
            return {{static_cast<int64_t>(end - start)},
                    {shape.begin() + start, shape.begin() + end},
                    {},
                    INT64};
        }
        if (!OnlyMoves(node) && !node.IsOneOf({"Cast", "CastLike"}))
        {
            Refuse();
        }
        Tensor all{{}, {}, {}, GetConstant(m_graph, node, 0).type};
        std::vector<Shape> shapes;
        for (size_t i = 0; i < (node.op == "Concat" ? node.inputs.size() : 1); ++i)
        {
            const Tensor& part = GetConstant(m_graph, node, i);
            if (part.type != all.type)
            {
                Refuse();
            }
            Spend(CountElements(shapes.emplace_back(part.shape)));
            all.values.insert(all.values.end(), part.values.begin(), part.values.end());
            all.texts.insert(all.texts.end(), part.texts.begin(), part.texts.end());
        }
        if (!OnlyMoves(node))
        {
            all.shape = shapes[0];
            const bool likeConstant = node.Has(1) && m_signals.count(node.inputs[1]) == 0;
            return Cast(std::move(all),
                        node.op == "Cast"
                            ? node.Get("to", FLOAT)
                            : static_cast<double>(likeConstant ? GetConstant(m_graph, node, 1).type
                                                               : int64_t{FLOAT}));
        }
        const Layout layout = Move(m_graph, node, shapes);
        Spend(layout.picks.size());
        return {layout.shape, layout.Pick(all.values), layout.Pick(all.texts), all.type};
    }

    static Tensor Cast(Tensor tensor, double to)
    {
        const auto types = {FLOAT, FLOAT16, DOUBLE, INT32, INT64, STRING, BOOL};
        const auto* type = std::find_if(types.begin(), types.end(), [&](DataType t) {
            return static_cast<double>(t) == to;
        });
        if (type == types.end() || (*type == STRING) != (tensor.type == STRING))
        {
            throw InputError(Concat("a cast to ONNX's type ", to, " is not supported"));
        }
        tensor.type = *type;
        for (double& value : tensor.values)
        {
            value = IsReal(*type)
                        ? value
                        : (*type == BOOL ? static_cast<double>(value != 0) : std::trunc(value));
        }
        return tensor;
    }

    Signal MoveSignal(const Node& node)
    {
        Signal out = GetSignal(node, 0);
        std::vector<Shape> shapes{out.shape};
        for (size_t i = 1; node.op == "Concat" && i < node.inputs.size(); ++i)
        {
            const Signal& part = GetSignal(node, i);
            if (part.step != out.step || out.terms.size() > MAX_TERMS)
            {
                throw InputError(
                    "the graph branches here; only a chain of dense layers is supported");
            }
            shapes.push_back(part.shape);
            out.terms.insert(out.terms.end(), part.terms.begin(), part.terms.end());
        }
        const Layout layout = Move(m_graph, node, shapes);
        Spend(4 * layout.picks.size());
        return {out.step, layout.shape, layout.Pick(out.terms), out.labels};
    }

    /// Calls @p change for each term of @p signal, with its element of @p operand.
    template <typename Change>
    static void Combine(Signal& signal, const Tensor& operand, Change change)
    {
        const Layout layout = Broadcast(operand.shape, signal.shape);
        signal.shape = layout.shape;
        for (size_t i = 0; i < signal.terms.size(); ++i)
        {
            change(signal.terms[i], operand.values[layout.picks[i]]);
        }
    }

    static void Add(Signal& signal, const Tensor& operand, double factor = 1)
    {
        Combine(signal, operand, [=](Term& term, double x) { term.shift += factor * x; });
    }

    static void Multiply(Signal& signal, const Tensor& operand)
    {
        Combine(signal, operand, [](Term& term, double x) {
            term = {term.source, term.scale * x, term.shift * x};
        });
    }

    static Signal Negate(Signal signal)
    {
        Multiply(signal, {{}, {-1}});
        return signal;
    }

    static Signal Scale(const Node& node, Signal out, Tensor operand, bool swapped)
    {
        if (node.op == "Div" && swapped)
        {
            throw InputError("a division by the samples is not supported");
        }
        if (node.IsOneOf({"Add", "Sub"}))
        {
            Add(out, operand, node.op == "Add" ? 1 : -1);
            return node.op == "Sub" && swapped ? Negate(out) : out;
        }
        for (double& value : operand.values)
        {
            value = node.op == "Div" ? 1 / value : value;
        }
        Multiply(out, operand);
        return out;
    }

    /// Scaler and BatchNormalization.
    Signal Normalise(const Node& node, Signal out) const
    {
        if (node.op == "Scaler")
        {
            const auto listed = [&](const char* key, double fallback) {
                const auto found = node.attributes.find(key);
                return found == node.attributes.end() || found->second.values.empty()
                           ? Tensor{{}, {fallback}}
                           : found->second;
            };
            Add(out, listed("offset", 0), -1);
            Multiply(out, listed("scale", 1));
            return out;
        }
        if (node.Get("training_mode", 0) != 0)
        {
            throw InputError("it uses each batch's own mean; export the model for inference");
        }
        const auto byChannel = [&](size_t index) {
            Tensor tensor = GetReals(node, index);
            tensor.shape.assign(std::max<size_t>(out.shape.size(), 2) - 1, 1);
            tensor.shape[0] = static_cast<int64_t>(tensor.values.size());
            return tensor;
        };
        Tensor spread = byChannel(4);
        for (double& variance : spread.values)
        {
            variance = 1 / std::sqrt(variance + node.Get("epsilon", 1e-5));
        }
        Add(out, byChannel(3), -1);
        Multiply(out, spread);
        Multiply(out, byChannel(1));
        Add(out, byChannel(2));
        return out;
    }

    Signal ReadDense(const Node& node, const Signal& in)
    {
        const Tensor& matrix = GetReals(node, 1);
        const bool rowPerNeuron = node.Get("transB", 0) != 0;
        const bool isVector = matrix.shape.size() == 1;
        const size_t inputs = in.terms.size();
        Shape shape = in.shape;
        if (node.Get("transA", 0) != 0)
        {
            std::reverse(shape.begin(), shape.end());
        }
        if ((matrix.shape.size() != 2 && !isVector) || shape.empty() ||
            shape.back() != static_cast<int64_t>(inputs))
        {
            throw InputError("expected a sample's values, in one row, times a matrix");
        }
        if (const int64_t wanted = rowPerNeuron ? matrix.shape.back() : matrix.shape[0];
            wanted != shape.back())
        {
            throw InputError(Concat("its matrix takes ", wanted, " values, but gets ", inputs));
        }
        Spend(matrix.values.size());
        const size_t neurons = matrix.values.size() / inputs;
        const double alpha = node.Get("alpha", 1);
        LayerWeights layer;
        for (size_t j = 0; j < neurons; ++j)
        {
            std::vector<double>& row = layer.rows.emplace_back();
            for (size_t i = 0; i < inputs; ++i)
            {
                row.push_back(alpha *
                              matrix.values[rowPerNeuron ? j * inputs + i : i * neurons + j]);
            }
        }
        shape.back() = static_cast<int64_t>(neurons);
        shape.resize(shape.size() - (isVector ? 1 : 0));
        Signal out = AddStep(Step::DENSE, in, shape, std::move(layer));
        if (node.Has(2))
        {
            Add(out, GetReals(node, 2), node.Get("beta", 1));
        }
        return out;
    }

    Signal ReadCurve(const Node& node, const Signal& in)
    {
        const double alpha = node.Get("alpha", node.op == "Elu" ? 1 : 0.01);
        const bool clips = node.op == "Clip";
        const double low =
            clips && node.Has(1) ? GetReals(node, 1).values[0] : node.Get("min", -HUGE_VAL);
        const double high =
            clips && node.Has(2) ? GetReals(node, 2).values[0] : node.Get("max", HUGE_VAL);
        const std::map<std::string, std::function<double(double)>> known{
            {"Relu", [](double x) { return std::max(x, 0.0); }},
            {"Clip", [=](double x) { return std::min(std::max(x, low), high); }},
            {"LeakyRelu", [=](double x) { return x < 0 ? alpha * x : x; }},
            {"Elu", [=](double x) { return x < 0 ? alpha * std::expm1(x) : x; }},
            {"Sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); }},
            {"Tanh", [](double x) { return std::tanh(x); }},
            {"Softplus",
             [](double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }}};
        if (known.count(node.op) == 0)
        {
            Refuse();
        }
        if (m_steps[in.step].kind != Step::DENSE)
        {
            throw InputError("an activation must follow a dense layer");
        }
        return AddStep(
            Step::CURVE,
            in,
            in.shape,
            {{}, {}, {}, node.op, known.at(node.op), alpha > 0 && !node.IsOneOf({"Relu", "Clip"})});
    }

    Signal ReadComparison(const Node& node, Signal in, size_t place)
    {
        if (node.op == "Round")
        {
            const auto isPlain = [](const Term& t) {
                return std::min(t.shift, t.shift + t.scale) == 0 && std::abs(t.scale) == 1;
            };
            if (m_steps[in.step].layer.activationName != "Sigmoid" ||
                !std::all_of(in.terms.begin(), in.terms.end(), isPlain))
            {
                Refuse();
            }
        }
        Add(in,
            node.IsOneOf({"Round", "Binarizer"})
                ? Tensor{{}, {node.op == "Round" ? 0.5 : node.Get("threshold", 0)}}
                : GetReals(node, 1 - place),
            -1);
        Signal out = AddStep(Step::ABOVE,
                             StartsWith(node.op, "Less") == (place == 0) ? Negate(in) : in,
                             in.shape);
        out.labels = NumberClasses(2);
        return out;
    }

    /// Softmax, and what picks the largest value.
    Signal ReadAcross(const Node& node, const Signal& in)
    {
        // Up to version 12, a softmax spans all axes from its own on.
        const bool spans = !Ranks(node) && m_graph.opset < 13;
        const size_t axis =
            FindAxis(in.shape, node.Get("axis", StartsWith(node.op, "Arg") ? 0 : (spans ? 1 : -1)));
        const size_t length =
            spans ? CountElements({in.shape.begin() + axis, in.shape.end()}) : in.shape[axis];
        if (length != in.terms.size() || length == 1 || node.Get("select_last_index", 0) != 0)
        {
            throw InputError("it must run over all of a sample's outputs, two or more, from the "
                             "first; check its axis");
        }
        if (!Ranks(node))
        {
            return AddStep(Step::SOFTMAX, in, in.shape);
        }
        Shape shape(in.shape.size() - (node.Get("keepdims", 1) == 0 ? 1 : 0), 1);
        Signal out = AddStep(Step::LARGEST, node.op == "ArgMin" ? Negate(in) : in, shape);
        out.labels = NumberClasses(length);
        for (const auto& [key, list] : node.attributes)
        {
            if (StartsWith(key, "classlabels_"))
            {
                out.labels = LookUp(list, out.labels);
            }
        }
        return out;
    }

    Signal ReadOnValues(const Node& node, const Signal& in, size_t place)
    {
        if (node.IsOneOf({"Add", "Sub", "Mul", "Div"}))
        {
            return Scale(node, in, GetReals(node, 1 - place), place != 0);
        }
        if (Compares(node))
        {
            return ReadComparison(node, in, place);
        }
        if (place != 0)
        {
            Refuse();
        }
        if (node.op == "Cast")
        {
            if (!IsReal(Cast({}, node.Get("to", FLOAT)).type))
            {
                throw InputError("it rounds values to whole numbers, which the switches do not do; "
                                 "export the model without it");
            }
            return in;
        }
        if (node.op == "Imputer" && std::isnan(node.Get("replaced_value_float", 0)))
        {
            return in; // dense layers are given no missing values
        }
        if (node.op == "Neg")
        {
            return Negate(in);
        }
        if (OnlyMoves(node))
        {
            return MoveSignal(node);
        }
        if (node.IsOneOf({"Scaler", "BatchNormalization"}))
        {
            return Normalise(node, in);
        }
        if (Ranks(node) || node.IsOneOf({"Softmax", "LogSoftmax"}))
        {
            return ReadAcross(node, in);
        }
        return node.IsOneOf({"Gemm", "MatMul"}) ? ReadDense(node, in) : ReadCurve(node, in);
    }

    /// @return the elements of @p list at the places @p labels
    Tensor LookUp(const Tensor& list, const Tensor& labels)
    {
        const size_t count = list.values.size() + list.texts.size();
        Layout layout;
        for (const double place : labels.values)
        {
            layout.picks.push_back(place >= 0 && place < static_cast<double>(count)
                                       ? static_cast<size_t>(place)
                                       : count);
        }
        if (list.shape.size() != 1 || layout.picks.empty() ||
            std::count(layout.picks.begin(), layout.picks.end(), count) != 0)
        {
            throw InputError("expected a list with a label for each class");
        }
        Tensor found{{}, layout.Pick(list.values), layout.Pick(list.texts), list.type};
        for (const std::string& text : found.texts)
        {
            Spend(text.size());
        }
        return found;
    }

    /// PyTorch writes softplus as Where(x > 20, x, Softplus(x)). From 15 on, floats cannot tell
    /// the two apart.
    Signal ReadGuardedSoftplus(const Node& node, const Step& guard) const
    {
        const Signal& line = GetSignal(node, 1);
        const Signal& out = GetSignal(node, 2);
        const Step& curve = m_steps[out.step];
        const Signal& test = GetSignal(node, 0);
        const auto near = [](double a, double b) {
            return std::abs(a - b) <= 1e-6 * std::max(std::abs(a), 1.0);
        };
        bool same = guard.kind == Step::ABOVE && curve.layer.activationName == "Softplus" &&
                    guard.input.step == line.step && curve.input.step == line.step &&
                    test.shape == out.shape && line.shape == out.shape &&
                    test.labels.values == NumberClasses(2).values;
        for (size_t i = 0; same && i < out.terms.size(); ++i)
        {
            const Term& x = line.terms[i];
            const Term& y = out.terms[i];
            const Term& inner = curve.input.terms[y.source];
            const Term& above = guard.input.terms[test.terms[i].source];
            same = above.source == x.source && inner.source == x.source &&
                   above.scale == inner.scale && inner.shift - above.shift >= 15 &&
                   near(x.scale, y.scale * inner.scale) &&
                   near(x.shift, y.scale * inner.shift + y.shift);
        }
        if (!same)
        {
            Refuse();
        }
        return out;
    }

    Signal ReadOnLabel(const Node& node, Signal label, size_t place)
    {
        if (node.op == "Where" && node.Has(1) && m_signals.count(node.inputs[1]) != 0)
        {
            return ReadGuardedSoftplus(node, m_steps[label.step]);
        }
        if (node.op == "Cast")
        {
            label.labels = Cast(label.labels, node.Get("to", FLOAT));
        }
        else if (node.IsOneOf({"Gather", "ArrayFeatureExtractor"}) && place == 1)
        {
            label.labels = LookUp(GetConstant(m_graph, node, 0), label.labels);
        }
        else if (node.op == "Add" && GetConstant(m_graph, node, 1 - place).values.size() == 1)
        {
            for (double& value : label.labels.values)
            {
                value += GetConstant(m_graph, node, 1 - place).values[0];
            }
        }
        else if (OnlyMoves(node) && node.op != "Concat")
        {
            return MoveSignal(node);
        }
        else
        {
            Refuse();
        }
        return label;
    }

    Graph& m_graph;
    std::map<std::string, Signal> m_signals;
    std::vector<Step> m_steps;
    std::string m_origin; // of the node being read
    size_t m_work = 0;
};

/// @return of the outputs that the most layers lead to, the first that is a label, or the first
std::string
ChooseOutput(const Graph& graph)
{
    std::map<std::string, std::pair<size_t, bool>> depths;
    for (const Node& node : graph.nodes)
    {
        std::pair<size_t, bool> depth;
        for (const std::string& input : node.inputs)
        {
            depth = std::max(depth, depths[input]);
        }
        depth.second = node.op != "Where" && (depth.second || Compares(node) || Ranks(node));
        for (const std::string& output : node.outputs)
        {
            depths[output] =
                node.IsOneOf({"Gemm", "MatMul"}) ? std::pair(depth.first + 1, false) : depth;
        }
    }
    return *std::max_element(graph.outputs.begin(),
                             graph.outputs.end(),
                             [&](const auto& a, const auto& b) { return depths[a] < depths[b]; });
}

/// @return the shape of the input for one sample
Shape
FindInputShape(const Graph& graph, size_t inputs)
{
    Shape shape = graph.shapes.at(graph.inputs.front());
    if (shape.size() > 1)
    {
        shape[0] = 1;
    }
    // An open length is a sequence of one, unless it is that of the features.
    for (int64_t& length : shape)
    {
        length = length > 0 ? length : static_cast<int64_t>(&length == &shape.back() ? inputs : 1);
    }
    return shape.empty() ? Shape{1, static_cast<int64_t>(inputs)} : shape;
}

} // namespace

Trace
TraceGraph(Graph& graph, const std::string& path, size_t inputs)
{
    if (graph.inputs.size() != 1 || graph.outputs.empty())
    {
        throw InputError(path,
                         0,
                         Concat("expected a model with one input and an output, found ",
                                graph.inputs.size(),
                                " and ",
                                graph.outputs.size()));
    }
    const std::string output = ChooseOutput(graph);
    std::set<std::string> needed{output};
    const auto isNeeded = [&](const Node& node) {
        return std::any_of(node.outputs.begin(), node.outputs.end(), [&](const auto& name) {
            return !name.empty() && needed.count(name) != 0;
        });
    };
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node)
    {
        if (isNeeded(*node))
        {
            needed.insert(node->inputs.begin(), node->inputs.end());
        }
    }
    Tracer tracer = WithContext(path, [&] { return Tracer(graph, FindInputShape(graph, inputs)); });
    for (const Node& node : graph.nodes)
    {
        const std::string origin = node.Where(path);
        if (isNeeded(node))
        {
            WithContext(origin, [&] { tracer.Read(node, origin); });
        }
        else if (node.IsOneOf({"Gemm", "MatMul"}))
        {
            throw InputError(
                origin + ": the graph branches here; only a chain of dense layers is supported");
        }
    }
    return WithContext(path, [&] { return tracer.Take(output); });
}

} // namespace ns3::innet::ml::onnx
