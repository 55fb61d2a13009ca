// SPDX-License-Identifier: GPL-2.0-only
// Reads the JSON of XGBoost's save_model(), from version 1.0 on.

#include "ml-readers.h"

#include "ns3/innet-document.h"
#include "ns3/innet-error.h"
#include "ns3/innet-quantity.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

namespace ns3::innet::ml
{
namespace
{

/// XGBoost writes its parameters as text.
size_t
ReadParameter(const Document& parameters, const char* key, size_t fallback)
{
    const Document* value = parameters.Find(key);
    return value == nullptr ? fallback : WithContext(value->Where(), [&] {
        return ParseUnsigned(value->ToText(), UINT32_MAX);
    });
}

/// Its numbers are single, in the fewest digits that say which.
double
ReadSingle(const Document& number)
{
    return Column().Compute(number.AsReal());
}

std::vector<double>
ReadBaseScores(const Document& learner, size_t classes)
{
    const Document& objective = learner.At("objective").At("name");
    const std::string& name = objective.AsText();
    const bool many = name == "multi:softprob" || name == "multi:softmax";
    if (!many && name != "binary:logistic" && name != "binary:hinge")
    {
        objective.Fail(Quote(name) + " gives no class; train with binary:logistic, binary:hinge, "
                                     "multi:softprob or multi:softmax");
    }
    // One number, or from version 3.1 on a list.
    const Document& text = learner.At("learner_model_param").At("base_score");
    std::vector<double> base;
    for (const std::string& piece : Split(Trim(text.AsText()), ','))
    {
        const size_t first = std::min(piece.find_first_not_of('['), piece.size());
        const std::string number = piece.substr(first, piece.find(']') - first);
        base.push_back(ReadSingle(WithContext(text.Where(), [&] { return ParseReal(number); })));
    }
    if (base.empty() || (base.size() != 1 && (!many || base.size() != classes)) ||
        (!many && classes != 2))
    {
        text.Fail("expected one number, or one for each class");
    }
    if (!many)
    {
        return {0, name == "binary:logistic" ? std::log(base[0] / (1 - base[0])) : base[0]};
    }
    base.resize(classes, base[0]);
    return base;
}

Tree
ReadBoostedTree(const Document& tree,
                size_t output,
                double weight,
                const Model& model,
                TreeCopier& copier)
{
    if (ReadParameter(tree.At("tree_param"), "size_leaf_vector", 1) > 1)
    {
        tree.Fail("a leaf has several scores; train with multi_strategy=\"one_output_per_tree\"");
    }
    const Document& left = tree.At("left_children");
    const Document& right = tree.At("right_children");
    const Document& conditions = tree.At("split_conditions");
    const Document& features = tree.At("split_indices");
    const Document& defaults = tree.At("default_left");
    for (const Document& type : tree.GetItems("split_type"))
    {
        if (type.AsInteger() != 0)
        {
            type.Fail("this split is on categories, whose codes a packet does not have; give the "
                      "feature to XGBoost as a number");
        }
    }
    const auto read = [&](size_t id) {
        TreeNode node;
        if (left.At(id).AsInteger(-1) == -1)
        {
            node.scores.resize(model.classes);
            node.scores[output] = weight * ReadSingle(conditions.At(id));
            return node;
        }
        const Document& way = defaults.At(id);
        node.question = {features.At(id).AsUnsigned(model.features - 1),
                         Question::BELOW,
                         ReadSingle(conditions.At(id)),
                         way.IsBool() ? way.AsBool() : way.AsInteger() != 0};
        node.yes = left.At(id).AsUnsigned();
        node.no = right.At(id).AsUnsigned();
        return node;
    };
    return WithContext(tree.Where(), [&] { return copier.Copy(0, read); });
}

/// @return how many trees predict: after early stopping, XGBClassifier leaves out the last rounds
size_t
CountUsedTrees(const Document& learner, const Document& booster, size_t outputs, Model& model)
{
    const size_t all = booster.GetItems("trees").size();
    const Document attributes = learner.Get("attributes", Document::Map());
    if (!attributes.Has("best_iteration"))
    {
        return all;
    }
    const size_t rounds = ReadParameter(attributes, "best_iteration", 0) + 1;
    const size_t perRound =
        outputs * ReadParameter(booster.At("gbtree_model_param"), "num_parallel_tree", 1);
    const size_t best = std::min(all, std::min(rounds, all) * std::min(perRound, all));
    const bool stops = attributes.Has("scikit_learn");
    if (best < all)
    {
        model.notices.push_back(
            stops ? Concat("training stopped early: as in XGBClassifier.predict(), the first ",
                           best,
                           " of ",
                           all,
                           " trees count")
                  : Concat("training stopped early, but as in Booster.predict(), all ",
                           all,
                           " trees count"));
    }
    return stops ? best : all;
}

void
ReadBoostedTrees(const Document& learner, size_t outputs, Model& model)
{
    const Document& outer = learner.At("gradient_booster");
    const Document& booster = (outer.Has("gbtree") ? outer.At("gbtree") : outer).At("model");
    const Document* drops =
        outer.Has("weight_drop") ? outer.Find("weight_drop") : booster.Find("weight_drop");
    const size_t count = CountUsedTrees(learner, booster, outputs, model);
    if (count == 0)
    {
        booster.Fail("the model has no trees");
    }
    TreeCopier copier;
    for (size_t i = 0; i < count; ++i)
    {
        const size_t output = booster.At("tree_info").At(i).AsUnsigned(outputs - 1);
        model.trees.push_back(ReadBoostedTree(
            booster.At("trees").At(i),
            outputs == 1 ? 1 : output,
            drops == nullptr || drops->GetItems().empty() ? 1 : ReadSingle(drops->At(i)),
            model,
            copier));
    }
    while (model.columns.size() < model.features)
    {
        model.columns.push_back({model.columns.size()});
    }
    model.missing = JudgeXgboostDefaults(model);
}

/// Up to version 1.7, XGBClassifier kept its parameters in the file.
void
ReadOldMissing(const Document& learner, Model& model)
{
    constexpr std::string_view KEY = "\"missing\": ";
    const Document attributes = learner.Get("attributes", Document::Map());
    const Document* found = attributes.Find("scikit_learn");
    const std::string text = found == nullptr ? "" : found->AsText();
    if (const size_t key = text.find(KEY); key != std::string::npos)
    {
        const size_t start = key + KEY.size();
        const auto value =
            TryParseReal(text.substr(start, text.find_first_of(",}", start) - start));
        // NaN is also there after training on a sparse matrix, whose zeros were missing.
        if (value && !std::isnan(*value))
        {
            model.SetMissing(*value);
        }
    }
}

/// The weights lie by feature and then by output, with the biases last.
void
ReadBoostedLine(const Document& weights, size_t outputs, Model& model)
{
    LayerWeights& layer = model.layers.emplace_back();
    layer.rows.assign(model.classes, std::vector<double>(model.features));
    // Of several base scores, XGBoost adds the first to every output of this booster.
    layer.bias = outputs == 1 ? model.base : std::vector<double>(outputs, model.base[0]);
    model.base.clear();
    for (size_t output = 0; output < outputs; ++output)
    {
        const size_t row = outputs == 1 ? 1 : output;
        for (size_t i = 0; i < model.features; ++i)
        {
            layer.rows[row][i] = ReadSingle(weights.At(i * outputs + output));
        }
        layer.bias[row] += ReadSingle(weights.At(model.features * outputs + output));
    }
}

/// Up to version 1.5, XGBClassifier took any labels, and kept them in the file.
std::vector<std::string>
ReadOldClasses(const Document& learner, size_t classes)
{
    const Document attributes = learner.Get("attributes", Document::Map());
    const Document* text = attributes.Find("scikit_learn");
    const size_t key = text == nullptr ? std::string::npos : text->AsText().find("\"classes_\": [");
    if (key == std::string::npos)
    {
        return {};
    }
    // The rest of that text may hold Python's NaN, which is no JSON.
    const size_t open = text->AsText().find('[', key);
    const std::string list = text->AsText().substr(open, text->AsText().find(']', open) - open + 1);
    const Document labels = ParseJson(list, text->Where());
    std::vector<std::string> names;
    bool numbered = true;
    for (const Document& label : labels.GetItems())
    {
        numbered =
            numbered && label.IsNumber() && label.AsReal() == static_cast<double>(names.size());
        names.push_back(label.ToText());
    }
    if (names.size() != classes)
    {
        text->Fail("classes_ must have a label for each class");
    }
    return numbered ? std::vector<std::string>() : names;
}

} // namespace

Model::Missing
JudgeXgboostDefaults(const Model& model)
{
    std::set<bool> ways;
    for (const Tree& tree : model.trees)
    {
        for (const TreeNode& node : tree)
        {
            if (node.scores.empty())
            {
                ways.insert(node.question.ifMissing);
            }
        }
    }
    return ways.size() > 1 ? Model::MISSING_WAS_SEEN : Model::MISSING_IS_NAN;
}

Model
ReadXgboost(const Document& file)
{
    if (!file.IsMap() || !file.Has("learner"))
    {
        file.Fail(
            "expected a model from XGBoost's save_model(), with the key \"learner\"; LightGBM's "
            "come as the text of its save_model(), others as ONNX, and NESOI's weights go to "
            "--weights");
    }
    const Document& learner = file.At("learner");
    const Document& parameters = learner.At("learner_model_param");
    if (ReadParameter(parameters, "num_target", 1) > 1)
    {
        parameters.Fail("the model gives a sample several labels; a switch gives it one class");
    }
    const size_t outputs = std::max<size_t>(ReadParameter(parameters, "num_class", 0), 1);
    Model model;
    model.classes = std::max<size_t>(outputs, 2);
    model.features = ReadParameter(parameters, "num_feature", 0);
    WithContext(parameters.Where(), [&] { CheckCounts(model.classes, model.features); });
    model.featureNames = learner.GetTexts("feature_names");
    if (!model.featureNames.empty() && model.featureNames.size() != model.features)
    {
        learner.At("feature_names").Fail("expected a name for each feature");
    }
    model.classNames = ReadOldClasses(learner, model.classes);
    model.base = ReadBaseScores(learner, model.classes);
    const Document& booster = learner.At("gradient_booster");
    if (booster.At("name").AsText() == "gblinear")
    {
        ReadBoostedLine(booster.At("model").At("weights"), outputs, model);
    }
    else
    {
        ReadBoostedTrees(learner, outputs, model);
        ReadOldMissing(learner, model);
    }
    return model;
}

} // namespace ns3::innet::ml
