// SPDX-License-Identifier: GPL-2.0-only
#include "ml-readers.h"

#include "onnx-trace.h"

#include "ns3/innet-document.h"
#include "ns3/innet-encoding.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet::ml
{
namespace
{

/// Refuses the files that frameworks save by default, with the way to one that we read.
void
RefuseOtherFormats(const std::string& bytes, const std::string& path)
{
    const char* const convert = "; convert it to ONNX, as with skl2onnx or onnxmltools";
    const std::vector<std::pair<std::string_view, std::string>> formats{
        {"{L", "is XGBoost's binary JSON; give save_model() a name that ends in .json"},
        {"\x80", Concat("is a Python pickle", convert)},
        {"PK\x03\x04", "is a zip archive, as PyTorch and Keras save; export the model to ONNX"}};
    for (const auto& [start, problem] : formats)
    {
        if (StartsWith(bytes, start))
        {
            throw InputError(path, 0, problem);
        }
    }
}

/// @return the inputs of a dense graph: as it declares them, or as its first matrix takes them
size_t
CountDenseInputs(const onnx::Graph& graph)
{
    const onnx::Shape shape =
        graph.inputs.empty() ? onnx::Shape() : graph.shapes.at(graph.inputs[0]);
    if (!shape.empty() && shape.back() > 0)
    {
        return shape.back();
    }
    for (const onnx::Node& node : graph.nodes)
    {
        if (node.IsOneOf({"Gemm", "MatMul"}) && node.Has(1) &&
            graph.constants.count(node.inputs[1]) != 0)
        {
            const onnx::Shape& matrix = graph.constants.at(node.inputs[1]).shape;
            return matrix.empty() ? 1 : (node.Get("transB", 0) != 0 ? matrix.back() : matrix[0]);
        }
    }
    return 1;
}

/// @return one layer for @p first, which has no activation, and @p second
LayerWeights
Compose(const LayerWeights& first, LayerWeights second)
{
    constexpr size_t MAX_PRODUCTS = 1 << 27;
    if (second.rows.size() * first.rows.size() * first.rows[0].size() > MAX_PRODUCTS)
    {
        throw InputError(second.origin + ": the layer is too large");
    }
    second.bias = SumLayer(second, first.bias);
    for (std::vector<double>& row : second.rows)
    {
        std::vector<double> product(first.rows[0].size());
        for (size_t j = 0; j < row.size(); ++j)
        {
            for (size_t i = 0; i < product.size(); ++i)
            {
                product[i] += row[j] * first.rows[j][i];
            }
        }
        row = std::move(product);
    }
    return second;
}

/// @return a layer that multiplies each of @p count inputs by @p factor, and adds @p shift
LayerWeights
MakeDiagonal(size_t count, double factor, double shift)
{
    LayerWeights layer;
    layer.rows.assign(count, std::vector<double>(count));
    layer.bias.assign(count, shift);
    for (size_t i = 0; i < count; ++i)
    {
        layer.rows[i][i] = factor;
    }
    return layer;
}

/// Ends @p layers with one that has no activation, and a row for each class.
void
EndWithScores(std::vector<LayerWeights>& layers)
{
    LayerWeights& last = layers.back();
    const size_t count = last.rows.size();
    if (const auto curve = last.activation; curve && last.keepsApart)
    {
        last = Compose(last, MakeDiagonal(count, curve(8) < curve(-8) ? -1 : 1, 0));
    }
    else if (curve)
    {
        layers.push_back(MakeDiagonal(count, 1, count == 1 ? -curve(0) : 0));
    }
    if (LayerWeights& scores = layers.back(); count == 1)
    {
        scores.rows.emplace(scores.rows.begin(), scores.rows[0].size());
        scores.bias.insert(scores.bias.begin(), 0);
    }
}

/// @return what the first dense layer of @p trace takes for each feature's 0 and 1, if it says so
std::vector<Scale>
FindScales(const onnx::Trace& trace)
{
    std::vector<Scale> scales(trace.steps[0].size);
    bool isScaled = false;
    for (const auto& [feature, factor, shift] : trace.steps[1].input.terms)
    {
        const Scale scale{-shift / factor, 1 / std::abs(factor)};
        if (std::abs(scale.zero) + scale.unit < 1e30 && (factor != 1 || shift != 0))
        {
            scales[feature] = scale;
            isScaled = true;
        }
    }
    return isScaled ? scales : std::vector<Scale>();
}

/// Refuses what scikit-learn's converter makes of a model that has no classes.
void
RefuseRegressor(const onnx::Graph& graph, const std::string& path)
{
    const bool hasRegressor =
        std::any_of(graph.nodes.begin(), graph.nodes.end(), [](const onnx::Node& node) {
            return EndsWith(node.op, "Regressor");
        });
    const bool hasLabel = std::any_of(graph.nodes.begin(), graph.nodes.end(), [](const auto& node) {
        return EndsWith(node.op, "Classifier") || StartsWith(node.op, "Arg") ||
               node.op == "TreeEnsemble";
    });
    if ((hasRegressor || graph.producer == "skl2onnx") && !hasLabel)
    {
        throw InputError(path,
                         0,
                         "gives numbers but no class, as a regressor does; train a classifier");
    }
}

/// SGDClassifier's class is that of its scores, but skl2onnx takes it from shares made of them.
void
SkipNormalising(onnx::Graph& graph, const std::vector<std::string>& operators)
{
    for (const char* curve : {"Mul Exp Add Reciprocal", "Clip Add Div"})
    {
        const std::vector<std::string> steps =
            SplitWords(Concat(curve, " ReduceSum Cast Not Cast Add Mul Add Div ArgMax"));
        const size_t place =
            std::search(operators.begin(), operators.end(), steps.begin(), steps.end()) -
            operators.begin();
        if (graph.producer == "skl2onnx" && place < operators.size() && graph.nodes[place].Has(0))
        {
            graph.nodes[place + steps.size() - 1].inputs = {graph.nodes[place].inputs[0]};
        }
    }
}

Model
ReadOnnxDense(onnx::Graph graph, const std::string& path)
{
    std::vector<std::string> operators;
    operators.reserve(graph.nodes.size());
    for (const onnx::Node& node : graph.nodes)
    {
        operators.push_back(node.op);
    }
    if (std::count(operators.begin(), operators.end(), "LinearClassifier") > 1)
    {
        throw InputError(path,
                         0,
                         "has several classifiers, as of one-vs-rest, bagging or voting; train "
                         "one for all classes");
    }
    if (std::count(operators.begin(), operators.end(), "OneHotEncoder") > 0)
    {
        throw InputError(path,
                         0,
                         "only trees may follow a OneHotEncoder; encode the samples instead");
    }
    SkipNormalising(graph, operators);
    onnx::ExpandLinearClassifiers(graph, path);
    if (std::none_of(graph.nodes.begin(), graph.nodes.end(), [](const onnx::Node& node) {
            return node.IsOneOf({"Gemm", "MatMul"});
        }))
    {
        throw InputError(path,
                         0,
                         "has neither trees nor a dense layer, but " + Quote(Join(operators, " ")));
    }
    const onnx::Trace trace = onnx::TraceGraph(graph, path, CountDenseInputs(graph));
    Weights weights = onnx::FoldDense(trace);
    if (weights.layers.empty())
    {
        throw InputError(path, 0, "its output does not come from a dense layer");
    }
    Model model;
    model.features = weights.layers[0].rows[0].size();
    model.classes = std::max<size_t>(weights.layers.back().rows.size(), 2);
    WithContext(path, [&] { CheckCounts(model.classes, model.features); });
    model.classNames = weights.classes;
    model.scales = FindScales(trace);
    for (LayerWeights& layer : weights.layers)
    {
        layer.activation = layer.activationName == NO_ACTIVATION ? nullptr : layer.activation;
        if (!model.layers.empty() && !model.layers.back().activation)
        {
            layer = Compose(model.layers.back(), layer);
            model.layers.pop_back();
        }
        model.layers.push_back(std::move(layer));
    }
    EndWithScores(model.layers);
    return model;
}

void
CheckFinite(const Model& model)
{
    const auto check = [&](const std::vector<double>& values) {
        if (!std::all_of(values.begin(), values.end(), [](double x) { return std::abs(x) < 1e39; }))
        {
            throw InputError(model.source, 0, "has a weight or a score that is not finite");
        }
    };
    check(model.base);
    for (const Tree& tree : model.trees)
    {
        for (const TreeNode& node : tree)
        {
            check(node.scores);
        }
    }
    for (const LayerWeights& layer : model.layers)
    {
        check(layer.bias);
        std::for_each(layer.rows.begin(), layer.rows.end(), check);
    }
}

Model
ReadOnnx(const std::string& bytes, const std::string& path)
{
    onnx::Graph graph = onnx::DecodeModel(bytes, path);
    RefuseRegressor(graph, path);
    const std::vector<std::string> names = onnx::JoinInputs(graph);
    const bool hasTrees = std::any_of(graph.nodes.begin(), graph.nodes.end(), [](const auto& node) {
        return StartsWith(node.op, "TreeEnsemble");
    });
    Model model = hasTrees ? ReadOnnxTrees(graph, path) : ReadOnnxDense(std::move(graph), path);
    model.featureNames = names;
    return model;
}

} // namespace

Tree
TreeCopier::Copy(size_t root, const Source& source)
{
    Tree tree;
    Append(root, source, 0, tree);
    return tree;
}

size_t
TreeCopier::Append(size_t id, const Source& source, size_t depth, Tree& tree)
{
    constexpr size_t MAX_DEPTH = 512;
    constexpr size_t MAX_NUMBERS = 1 << 25;
    constexpr size_t NUMBERS_PER_NODE = 12;
    const size_t place = tree.size();
    tree.push_back(source(id));
    m_numbers += NUMBERS_PER_NODE + tree[place].scores.size();
    if (depth > MAX_DEPTH)
    {
        throw InputError(Concat("a tree has a loop, or is deeper than ", MAX_DEPTH));
    }
    if (m_numbers > MAX_NUMBERS)
    {
        throw InputError("the trees have millions of nodes, far more than a switch holds");
    }
    if (tree[place].scores.empty())
    {
        const size_t yes = Append(tree[place].yes, source, depth + 1, tree);
        const size_t no = Append(tree[place].no, source, depth + 1, tree);
        tree[place].yes = yes;
        tree[place].no = no;
    }
    return place;
}

void
CheckCounts(size_t classes, size_t features)
{
    if (classes < 2 || classes > MAX_CLASSES || features == 0 || features > MAX_FEATURES)
    {
        throw InputError(
            Concat("a model has 2 to ", MAX_CLASSES, " classes and 1 to ", MAX_FEATURES) +
            Concat(" features, not ", classes, " and ", features));
    }
}

bool
IsLightgbmText(const std::string& bytes)
{
    std::string start = bytes.substr(0, 256);
    const auto isPadding = [](uint8_t byte) { return byte <= ' ' || byte >= 0x80; };
    start.erase(std::remove_if(start.begin(), start.end(), isPadding), start.end());
    return start.find("treeversion=v") != std::string::npos;
}

bool
IsJson(const std::string& bytes, const std::string& path)
{
    // No ONNX model starts with a brace or a comment, after any byte-order mark and blanks.
    const size_t first =
        bytes.find_first_not_of(std::string_view(" \t\r\n\xef\xbb\xbf\xff\xfe\0", 10));
    return EndsWith(ToLower(path), ".json") ||
           (first != std::string::npos &&
            std::string_view("{[/").find(bytes[first]) != std::string_view::npos);
}

Model
ParseModel(const std::string& bytes, const std::string& path)
{
    RefuseOtherFormats(bytes, path);
    Model model;
    if (IsLightgbmText(bytes))
    {
        model = ReadLightgbm(DecodeText(bytes, path), path);
    }
    else
    {
        model = IsJson(bytes, path) ? ReadXgboost(ParseJson(DecodeText(bytes, path), path))
                                    : ReadOnnx(bytes, path);
    }
    model.source = path;
    CheckFinite(model);
    return model;
}

Model
ReadModel(const std::string& path)
{
    return ParseModel(ReadBinaryFile(path), path);
}

} // namespace ns3::innet::ml
