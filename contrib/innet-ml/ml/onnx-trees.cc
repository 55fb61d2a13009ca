// SPDX-License-Identifier: GPL-2.0-only
// Reads a TreeEnsembleClassifier, with what a pipeline does to the features before it.

#include "ml-readers.h"
#include "onnx-shapes.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace ns3::innet::ml
{
namespace
{

/// Follows the features of one sample to the trees.
class ColumnTracer
{
  public:
    ColumnTracer(const onnx::Graph& graph, size_t features)
        : m_graph(graph)
    {
        Flow& input = m_flows[graph.inputs[0]];
        input.shape = {1, static_cast<int64_t>(features)};
        while (input.columns.size() < features)
        {
            input.columns.push_back({input.columns.size()});
        }
    }

    void Read(const onnx::Node& node)
    {
        const bool swapped =
            node.IsOneOf({"Add", "Mul"}) && node.Has(0) && m_flows.count(node.inputs[0]) == 0;
        Flow flow = GetFlow(node, swapped ? 1 : 0);
        if (onnx::OnlyMoves(node))
        {
            flow = Move(node, flow);
        }
        else if (node.op == "Scaler")
        {
            Append(flow, Preparation::ADD, node.GetList("offset"), -1);
            Append(flow, Preparation::MULTIPLY, node.GetList("scale"));
        }
        else if (node.IsOneOf({"Add", "Sub", "Mul", "Div"}))
        {
            const auto product = node.op == "Mul" ? Preparation::MULTIPLY : Preparation::DIVIDE;
            Append(flow,
                   node.IsOneOf({"Add", "Sub"}) ? Preparation::ADD : product,
                   onnx::GetConstant(m_graph, node, swapped ? 0 : 1),
                   node.op == "Sub" ? -1 : 1);
        }
        else if (node.op == "Imputer" && std::isnan(node.Get("replaced_value_float", 0)))
        {
            Append(flow, Preparation::FILL, node.GetList("imputed_value_floats"));
        }
        else if (const double type = node.Get("to", 0);
                 node.op != "Cast" || (type != double{onnx::FLOAT} && type != double{onnx::DOUBLE}))
        {
            Refuse();
        }
        Spend(flow);
        m_flows[node.outputs[0]] = std::move(flow);
    }

    const std::vector<Column>& GetColumns(const onnx::Node& trees) const
    {
        return GetFlow(trees, 0).columns;
    }

  private:
    struct Flow
    {
        onnx::Shape shape;
        std::vector<Column> columns;
    };

    [[noreturn]] static void Refuse()
    {
        throw InputError("before trees, features can only be picked, scaled one by one, and "
                         "filled in where they are NaN");
    }

    void Spend(const Flow& flow)
    {
        constexpr size_t MAX_STEPS = 1 << 21;
        for (const Column& column : flow.columns)
        {
            m_steps += 1 + column.steps.size();
        }
        if (m_steps > MAX_STEPS)
        {
            throw InputError(Concat("the features take more than ", MAX_STEPS, " steps"));
        }
    }

    const Flow& GetFlow(const onnx::Node& node, size_t index) const
    {
        if (!node.Has(index) || m_flows.count(node.inputs[index]) == 0)
        {
            Refuse();
        }
        return m_flows.at(node.inputs[index]);
    }

    Flow Move(const onnx::Node& node, Flow flow)
    {
        std::vector<onnx::Shape> shapes{flow.shape};
        for (size_t i = 1; node.op == "Concat" && i < node.inputs.size(); ++i)
        {
            const Flow& part = GetFlow(node, i);
            Spend(part);
            shapes.push_back(part.shape);
            flow.columns.insert(flow.columns.end(), part.columns.begin(), part.columns.end());
        }
        const onnx::Layout layout = onnx::Move(m_graph, node, shapes);
        CheckCounts(2, layout.picks.size());
        return {layout.shape, layout.Pick(flow.columns)};
    }

    static void Append(Flow& flow,
                       Preparation::Kind kind,
                       const onnx::Tensor& operand,
                       double sign = 1)
    {
        if (operand.values.empty())
        {
            return;
        }
        const onnx::Layout layout = onnx::Broadcast(operand.shape, flow.shape);
        for (size_t i = 0; i < flow.columns.size(); ++i)
        {
            const double value = sign * operand.values[layout.picks[i]];
            if (!std::isfinite(value) || (kind == Preparation::DIVIDE && value == 0))
            {
                throw InputError("it makes a feature infinite");
            }
            flow.columns[i].steps.push_back({kind, value, operand.type != onnx::DOUBLE});
        }
    }

    const onnx::Graph& m_graph;
    std::map<std::string, Flow> m_flows;
    size_t m_steps = 0;
};

const onnx::Node&
FindEnsemble(const onnx::Graph& graph, const std::string& path)
{
    const onnx::Node* found = nullptr;
    for (const onnx::Node& node : graph.nodes)
    {
        if (!StartsWith(node.op, "TreeEnsemble"))
        {
            continue;
        }
        if (node.op != "TreeEnsembleClassifier" || node.outputs.size() != 2)
        {
            throw InputError(node.Where(path) +
                             ": only a TreeEnsembleClassifier has classes; export "
                             "a classifier, for version 3 of ai.onnx.ml or an older one");
        }
        if (found != nullptr)
        {
            throw InputError(node.Where(path) +
                             ": this is a second ensemble, as of AdaBoost, bagging "
                             "or voting; use a forest or gradient boosting");
        }
        found = &node;
    }
    if (graph.inputs.size() != 1 || graph.outputs.empty())
    {
        throw InputError(path, 0, "expected one input, or one for each feature, and an output");
    }
    return *found;
}

/// @return the nodes that the tensor @p name is computed by, in order
std::vector<const onnx::Node*>
ListAncestors(const onnx::Graph& graph, const std::string& name, const onnx::Node* stop)
{
    std::set<std::string> needed{name};
    std::vector<const onnx::Node*> nodes;
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node)
    {
        if (&*node != stop && !node->outputs.empty() && needed.count(node->outputs[0]) != 0)
        {
            needed.insert(node->inputs.begin(), node->inputs.end());
            nodes.push_back(&*node);
        }
    }
    return {nodes.rbegin(), nodes.rend()};
}

/// Refuses a graph whose first output is not the ensemble's label or scores.
void
RequirePlainAnswer(const onnx::Graph& graph, const onnx::Node& ensemble, const std::string& path)
{
    const auto nodes = ListAncestors(graph, graph.outputs[0], &ensemble);
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node)
    {
        if (!(*node)->IsOneOf({"Identity", "Cast", "Reshape", "ZipMap"}))
        {
            throw InputError((*node)->Where(path) +
                             ": the class must be the one that the trees give");
        }
    }
}

/// @return an item of a list of the file as an index
size_t
AsIndex(double value, size_t count, const char* what)
{
    if (!(value >= 0 && value < static_cast<double>(count)))
    {
        throw InputError(Concat("there is no ", what, " ", value));
    }
    return static_cast<size_t>(value);
}

/// The parallel lists of a TreeEnsembleClassifier.
class EnsembleReader
{
  public:
    EnsembleReader(const onnx::Node& node, Model& model)
        : m_node(node),
          m_model(model),
          m_modes(node.GetList("nodes_modes").texts),
          m_weights(node.GetList("class_weights").values)
    {
    }

    void Read()
    {
        ReadClasses();
        ReadNodes();
        ReadLeaves();
        TreeCopier copier;
        for (const size_t root : m_roots)
        {
            m_model.trees.push_back(copier.Copy(root, [&](size_t id) { return GetNode(id); }));
        }
        ReadBase();
    }

  private:
    const std::vector<double>& GetList(const char* key, size_t count) const
    {
        const std::vector<double>& values = m_node.GetList(key).values;
        if (values.size() != count || count == 0 ||
            std::any_of(values.begin(), values.end(), [](double x) { return std::isnan(x); }))
        {
            throw InputError(Concat(key, " must have ", std::max<size_t>(count, 1), " numbers"));
        }
        return values;
    }

    void ReadClasses()
    {
        std::vector<std::string> names = m_node.GetList("classlabels_strings").texts;
        bool numbered = names.empty();
        for (const double label : m_node.GetList("classlabels_int64s").values)
        {
            numbered = numbered && label == static_cast<double>(names.size());
            names.push_back(FormatReal(label));
        }
        CheckCounts(names.size(), m_model.features);
        if (std::set(names.begin(), names.end()).size() != names.size())
        {
            throw InputError("two of its classes get the same label");
        }
        m_model.classes = names.size();
        m_model.classNames = numbered ? std::vector<std::string>() : names;
    }

    size_t Find(double tree, double id) const
    {
        const auto found = m_places.find({tree, id});
        if (found == m_places.end())
        {
            throw InputError(Concat("tree ", tree, " has no node ", id));
        }
        return found->second;
    }

    void ReadNodes()
    {
        static const std::vector<std::string> modes =
            SplitWords("BRANCH_LEQ BRANCH_LT BRANCH_GTE BRANCH_GT BRANCH_EQ BRANCH_NEQ");
        const size_t count = m_modes.size();
        const auto& trees = GetList("nodes_treeids", count);
        const auto& ids = GetList("nodes_nodeids", count);
        const auto& columns = GetList("nodes_featureids", count);
        const auto& thresholds = GetList("nodes_values", count);
        const auto& yes = GetList("nodes_truenodeids", count);
        const auto& no = GetList("nodes_falsenodeids", count);
        const auto& missing = m_node.GetList("nodes_missing_value_tracks_true").values;
        std::set<double> seen;
        for (size_t i = 0; i < count; ++i)
        {
            if (!m_places.emplace(std::pair(trees[i], ids[i]), i).second)
            {
                throw InputError(Concat("tree ", trees[i], " has node ", ids[i], " twice"));
            }
            m_roots.insert(m_roots.end(), seen.insert(trees[i]).second ? 1 : 0, i);
        }
        m_nodes.resize(count);
        for (size_t i = 0; i < count; ++i)
        {
            const auto mode = std::find(modes.begin(), modes.end(), m_modes[i]);
            if (mode != modes.end())
            {
                m_nodes[i] = {{AsIndex(columns[i], m_model.columns.size(), "feature"),
                               static_cast<Question::Mode>(mode - modes.begin()),
                               thresholds[i],
                               i < missing.size() && missing[i] != 0},
                              Find(trees[i], yes[i]),
                              Find(trees[i], no[i]),
                              {}};
                m_model.takesMissing = m_model.takesMissing || m_nodes[i].question.ifMissing;
            }
            else if (m_modes[i] != "LEAF")
            {
                throw InputError("unknown kind of node " + Quote(m_modes[i]));
            }
        }
    }

    void ReadLeaves()
    {
        const auto& trees = GetList("class_treeids", m_weights.size());
        const auto& ids = GetList("class_nodeids", m_weights.size());
        const auto& classes = GetList("class_ids", m_weights.size());
        // With two classes, converters write the second one's score alone, under either number.
        m_hasOneScore =
            m_model.classes == 2 && std::set(classes.begin(), classes.end()).size() == 1;
        for (size_t i = 0; i < m_weights.size(); ++i)
        {
            const size_t place = AsIndex(classes[i], m_model.classes, "class");
            m_shares.emplace(Find(trees[i], ids[i]),
                             std::pair(m_hasOneScore ? 1 : place, m_weights[i]));
        }
    }

    TreeNode GetNode(size_t place) const
    {
        TreeNode node = m_nodes[place];
        if (m_modes[place] == "LEAF")
        {
            node.scores.resize(m_model.classes);
            for (auto [share, end] = m_shares.equal_range(place); share != end; ++share)
            {
                node.scores[share->second.first] += share->second.second;
            }
        }
        return node;
    }

    void ReadBase()
    {
        // A forest's shares are rounded to single precision, which can part scores that tie.
        constexpr double TIE = 0x1p-23;
        std::vector<double> base = m_node.GetList("base_values").values;
        const std::vector<std::string>& transform = m_node.GetList("post_transform").texts;
        const bool averages = (transform.empty() || transform[0] == "NONE") && base.empty() &&
                              *std::min_element(m_weights.begin(), m_weights.end()) >= 0;
        if (m_hasOneScore && base.size() <= 2)
        {
            base = {averages ? 0.5 : 0, base.empty() ? 0 : base.back()};
        }
        base.resize(base.empty() ? m_model.classes : base.size());
        if (base.size() != m_model.classes)
        {
            throw InputError("base_values must have a number for each class");
        }
        for (size_t i = 0; averages && i < base.size(); ++i)
        {
            base[i] -= TIE * static_cast<double>(i);
        }
        m_model.base = base;
    }

    const onnx::Node& m_node;
    Model& m_model;
    const std::vector<std::string>& m_modes;
    const std::vector<double>& m_weights;
    std::map<std::pair<double, double>, size_t> m_places; // by tree and node
    std::vector<TreeNode> m_nodes;
    std::vector<size_t> m_roots;
    std::multimap<size_t, std::pair<size_t, double>> m_shares; // by leaf: a class and its weight
    bool m_hasOneScore = false;
};

} // namespace

Model
ReadOnnxTrees(const onnx::Graph& graph, const std::string& path)
{
    const onnx::Node& ensemble = FindEnsemble(graph, path);
    RequirePlainAnswer(graph, ensemble, path);
    const onnx::Shape& shape = graph.shapes.at(graph.inputs[0]);
    if (shape.empty() || shape.size() > 2 || shape.back() <= 0 || !ensemble.Has(0))
    {
        throw InputError(path,
                         0,
                         "its input must declare its features, with a shape such as [None, 8]");
    }
    Model model;
    model.features = shape.back();
    WithContext(path, [&] { CheckCounts(2, model.features); });
    // skl2onnx leaves out which way scikit-learn's trees send a missing value.
    model.takesMissing = graph.producer != "skl2onnx";
    ColumnTracer tracer(graph, model.features);
    for (const onnx::Node* node : ListAncestors(graph, ensemble.inputs[0], nullptr))
    {
        WithContext(node->Where(path), [&] { tracer.Read(*node); });
        model.takesMissing = model.takesMissing || node->op == "Imputer";
    }
    WithContext(ensemble.Where(path), [&] {
        model.columns = tracer.GetColumns(ensemble);
        EnsembleReader(ensemble, model).Read();
    });
    return model;
}

} // namespace ns3::innet::ml
