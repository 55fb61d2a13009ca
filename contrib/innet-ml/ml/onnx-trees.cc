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
        else if (node.op == "Cast" && node.Get("to", 0) == double{onnx::INT64})
        {
            for (Column& column : flow.columns)
            {
                column.steps.push_back({Preparation::TRUNCATE, 0, false});
            }
        }
        else if (node.op == "OneHotEncoder")
        {
            flow = Indicate(flow, node.GetList("cats_int64s").values);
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
        throw InputError("before trees, features can only be picked, scaled one by one, "
                         "filled in where they are NaN, and one-hot encoded if they are numbers");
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

    /// @return for each column of @p flow, one for each of its @p categories
    static Flow Indicate(const Flow& flow, const std::vector<double>& categories)
    {
        if (categories.empty())
        {
            Refuse();
        }
        CheckCounts(2, flow.columns.size() * categories.size());
        Flow hot{flow.shape, {}};
        hot.shape.push_back(static_cast<int64_t>(categories.size()));
        for (const Column& column : flow.columns)
        {
            constexpr size_t MOST_STEPS = 64;
            if (column.steps.size() > MOST_STEPS)
            {
                Refuse();
            }
            for (const double category : categories)
            {
                hot.columns.emplace_back(column).steps.push_back(
                    {Preparation::AMONG, 0, false, {category}});
            }
        }
        return hot;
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

/// @return whether @p test holds for a question of @p model
template <typename Test>
bool
Asks(const Model& model, Test test)
{
    return std::any_of(model.trees.begin(), model.trees.end(), [&](const Tree& tree) {
        return std::any_of(tree.begin(), tree.end(), [&](const TreeNode& node) {
            return node.scores.empty() && test(node.question);
        });
    });
}

/// @return whether trees that are not XGBoost's are LightGBM's
bool
IsLightgbm(const onnx::Graph& graph, const onnx::Node& ensemble)
{
    return graph.producer == "OnnxMLTools" || StartsWith(ensemble.name, "LightGbm");
}

Model::Missing
JudgeMissing(const onnx::Graph& graph, const onnx::Node& ensemble, const Model& model)
{
    // Of the frameworks, XGBoost alone asks whether a value is below a threshold.
    if (Asks(model, [](const Question& asked) { return asked.mode == Question::BELOW; }))
    {
        return JudgeXgboostDefaults(model);
    }
    // LightGBM takes NaN for 0, unless it has seen missing values.
    if (IsLightgbm(graph, ensemble))
    {
        const auto differs = [](const Question& asked) {
            return asked.mode == Question::AT_MOST && asked.Holds(0) != asked.ifMissing;
        };
        return Asks(model, differs) ? Model::MISSING_WAS_SEEN : Model::MISSING_IS_NAN;
    }
    // skl2onnx leaves out the way for scikit-learn's trees, but for those of histograms.
    const bool says = graph.producer != "skl2onnx" ||
                      Asks(model, [](const Question& asked) { return asked.ifMissing; });
    return says ? Model::MISSING_IS_NAN : Model::MISSING_IS_UNKNOWN;
}

/// @return by how much the rounding of a scaler's constants and results can move @p result
double
BoundRounding(const Column& column, double result)
{
    double unit = 1;  // what a difference of 1 in the feature becomes
    double shift = 0; // the size of all that was added
    double roundings = 0;
    for (const auto& [kind, operand, isSingle, members] : column.steps)
    {
        if (kind == Preparation::AMONG || kind == Preparation::TRUNCATE)
        {
            return 0;
        }
        const double factor = kind == Preparation::MULTIPLY
                                  ? std::abs(operand)
                                  : (kind == Preparation::DIVIDE ? 1 / std::abs(operand) : 1);
        const double added = kind == Preparation::ADD ? std::abs(operand) : 0;
        unit *= factor;
        shift = shift * factor + added;
        roundings += factor != 1 || added != 0 ? 2 : 0;
    }
    // Beside a large mean, small values lie closer than that, and each keeps its own side.
    const double apart = std::max(unit / 2, 0x1p-20 * std::abs(result - column.Compute(0)));
    const double bound = 0x1p-24 * (2 * shift + (2 + roundings) * std::abs(result));
    return roundings == 0 ? 0 : std::min(bound, apart);
}

/**
 * Makes a value that only the file's scaler moves off a threshold count as on it. XGBoost's
 * thresholds are values of its samples, and LightGBM's lie just above the middle of two. In
 * scikit-learn's own trees rounding decides the middle, and the file's is the best guess at that.
 */
void
AllowForScaling(bool isLightgbm, Model& model)
{
    for (Tree& tree : model.trees)
    {
        for (auto& [question, yes, no, scores] : tree)
        {
            const bool rises = isLightgbm && question.mode == Question::AT_MOST;
            if (scores.empty() && (rises || question.mode == Question::BELOW) &&
                std::isfinite(question.threshold))
            {
                const double slack =
                    BoundRounding(model.columns[question.column], question.threshold);
                question.threshold += rises ? slack : -slack;
            }
        }
    }
}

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
    ColumnTracer tracer(graph, model.features);
    for (const onnx::Node* node : ListAncestors(graph, ensemble.inputs[0], nullptr))
    {
        WithContext(node->Where(path), [&] { tracer.Read(*node); });
    }
    WithContext(ensemble.Where(path), [&] {
        model.columns = tracer.GetColumns(ensemble);
        EnsembleReader(ensemble, model).Read();
    });
    model.missing = JudgeMissing(graph, ensemble, model);
    AllowForScaling(IsLightgbm(graph, ensemble), model);
    return model;
}

} // namespace ns3::innet::ml
