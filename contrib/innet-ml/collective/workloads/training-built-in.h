// SPDX-License-Identifier: GPL-2.0-only

#ifndef TRAINING_BUILT_IN_H
#define TRAINING_BUILT_IN_H

#include "training-model.h"

#include <optional>
#include <string>
#include <vector>

namespace ns3::innet
{

/// @return The names of the built-in models.
std::vector<std::string> ListBuiltInModels();

/**
 * Builds a model from its architecture, with 4 bytes of gradient for each parameter. The measured
 * times of its two passes on a V100 are shared among the layers by their multiplications.
 * @param name Letter case and dashes do not matter: "ResNet-50" is "resnet50".
 */
std::optional<TrainingModel> MakeBuiltInModel(const std::string& name);

} // namespace ns3::innet

#endif // TRAINING_BUILT_IN_H
