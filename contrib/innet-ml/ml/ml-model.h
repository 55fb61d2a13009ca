// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_ML_MODEL_H
#define INNET_ML_MODEL_H

#include "ml-dense.h"
#include "ml-samples.h"

/// @file
/// A trained classifier as its framework computes it, whatever file it came from.

namespace ns3::innet::ml
{

constexpr size_t MAX_CLASSES = 255;   ///< Of a model
constexpr size_t MAX_FEATURES = 4096; ///< Likewise

/// One step that a pipeline takes with a feature before its trees see it.
struct Preparation
{
    /// What is done with the operand.
    enum Kind : uint8_t
    {
        ADD,
        MULTIPLY,
        DIVIDE,
        FILL,     ///< It stands in for a missing value
        TRUNCATE, ///< Nothing: the value loses its fraction
        BLANK,    ///< Nothing: a value among the members is missing
        AMONG     ///< Nothing: a value among the members becomes 1, and any other 0
    };

    Kind kind = ADD;               ///< The operation
    double operand = 0;            ///< Its constant
    bool isSingle = true;          ///< Whether it rounds to single precision
    std::vector<double> members{}; ///< In rising order
};

/// What the trees compare. Between the members of its steps, it rises or falls with its feature.
struct Column
{
    size_t feature = 0;               ///< The model's input
    std::vector<Preparation> steps{}; ///< In order
    bool isSingle = true;             ///< Whether the trees see it in single precision

    /// @return the column for the feature's @p value
    double Compute(double value) const;
};

/// The question that a node of a tree asks.
struct Question
{
    /// How the column is compared with the threshold.
    enum Mode : uint8_t
    {
        AT_MOST,
        BELOW,
        AT_LEAST,
        ABOVE,
        EQUAL,
        UNEQUAL
    };

    size_t column = 0;      ///< Index into Model::columns
    Mode mode = AT_MOST;    ///< The comparison
    double threshold = 0;   ///< Its other side
    bool ifMissing = false; ///< The answer for NaN

    /// @return the answer for the column's @p value
    bool Holds(double value) const;
};

/// A node of a tree.
struct TreeNode
{
    Question question;          ///< Unless it is a leaf
    size_t yes = 0;             ///< The node for an answer of yes
    size_t no = 0;              ///< The other
    std::vector<double> scores; ///< A leaf, and only that, has one for each class
};

using Tree = std::vector<TreeNode>; ///< The root first, and each node before its children

/// How a pipeline scales a feature, which tells where its values lie.
struct Scale
{
    double zero = 0; ///< The value that becomes 0
    double unit = 0; ///< The difference that becomes 1; or 0, if the feature is not scaled
};

/// Trees whose scores are summed, or dense layers. The class is the first with the highest score.
struct Model
{
    /// What the file says of missing values.
    enum Missing : uint8_t
    {
        MISSING_IS_UNKNOWN, ///< Not where its trees send them
        MISSING_IS_NAN,     ///< Where they go, and it shows no sign of another value for them
        MISSING_WAS_SEEN    ///< That training saw some, but not which value stood for them
    };

    std::string source;                    ///< The file, for messages
    size_t features = 0;                   ///< Its inputs
    size_t classes = 0;                    ///< At least two
    std::vector<std::string> featureNames; ///< If the file has them
    std::vector<std::string> classNames;   ///< If the file has other than 0, 1, 2...
    Missing missing = MISSING_IS_UNKNOWN;  ///< Of trees
    std::vector<Column> columns;           ///< Of trees
    std::vector<Tree> trees;               ///< None in a dense model
    std::vector<double> base;              ///< Of trees: the scores to which theirs are added
    std::vector<LayerWeights> layers;      ///< Each but the last has an activation
    std::vector<Scale> scales;             ///< Of those, by feature; none if no feature is scaled
    std::vector<std::string> notices;      ///< What the user should hear

    /// @return whether the model has an answer where @p feature is NaN
    bool TakesMissing(size_t feature) const;

    /// Makes the trees take @p value, as well as NaN, for a missing one.
    void SetMissing(double value);

    /// @return a score for each class
    std::vector<double> Score(const std::vector<double>& sample) const;

    /// @return the class of @p sample
    size_t Classify(const std::vector<double>& sample) const;

    /// @return what it is, in words: "7 trees of depth 5", "a network of 4-4-3 neurons"
    std::string Describe() const;
};

/// @return the sums of @p layer for @p inputs, before its activation
std::vector<double> SumLayer(const LayerWeights& layer, const std::vector<double>& inputs);

/// @return the most questions on a way from the root of a tree of @p model to a leaf
size_t FindDepth(const Model& model);

/// @return whether the file @p path, which holds @p bytes, is JSON and not ONNX
bool IsJson(const std::string& bytes, const std::string& path);

/// @return whether a file that begins with @p bytes is LightGBM's text
bool IsLightgbmText(const std::string& bytes);

/// Reads ONNX, XGBoost's JSON or LightGBM's text, told apart by content. Throws InputError.
Model ReadModel(const std::string& path);

/// As ReadModel(), from the file's @p bytes.
Model ParseModel(const std::string& bytes, const std::string& path);

} // namespace ns3::innet::ml

#endif // INNET_ML_MODEL_H
