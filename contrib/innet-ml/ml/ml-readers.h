// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_ML_READERS_H
#define INNET_ML_READERS_H

#include "ml-model.h"
#include "onnx-graph.h"

/// @file
/// The readers behind ReadModel(). All throw InputError.

namespace ns3::innet
{
class Document;
} // namespace ns3::innet

namespace ns3::innet::ml
{

/// Copies trees out of a file, in which nodes have any numbers, and may be shared or form a loop.
class TreeCopier
{
  public:
    /// @return a node of the file, with the file's numbers for its children
    using Source = std::function<TreeNode(size_t)>;

    /// @return the tree below @p root
    Tree Copy(size_t root, const Source& source);

  private:
    /// Appends node @p id and all below it. @return its place
    size_t Append(size_t id, const Source& source, size_t depth, Tree& tree);

    size_t m_numbers = 0; ///< In all trees so far
};

/// Refuses a model with too few or too many classes or features.
void CheckCounts(size_t classes, size_t features);

/// @return the model in a graph that has one input and a TreeEnsembleClassifier
Model ReadOnnxTrees(const onnx::Graph& graph, const std::string& path);

/// @return the model that XGBoost's save_model() wrote
Model ReadXgboost(const Document& file);

/// @return the model that LightGBM's save_model() wrote
Model ReadLightgbm(std::string text, const std::string& path);

/// @return what XGBoost's trees show: with no missing value in training, all send one the same way
Model::Missing JudgeXgboostDefaults(const Model& model);

} // namespace ns3::innet::ml

#endif // INNET_ML_READERS_H
