// SPDX-License-Identifier: GPL-2.0-only

#ifndef LAYER_LANGUAGE_MODEL_H
#define LAYER_LANGUAGE_MODEL_H

#include "layer-workload.h"

#include <string>
#include <vector>

namespace ns3::innet
{

/// @return The names of the built-in language models.
std::vector<std::string> ListLanguageModels();

/**
 * Splits a transformer as Megatron-LM does, by the sizes in @p options or else the model's usual
 * ones. A micro-batch is one sequence, and times are its operations at --gpu-tflops.
 * @param name One of ListLanguageModels.
 */
LayerWorkload MakeLanguageModel(const std::string& name, const WorkloadOptions& options);

} // namespace ns3::innet

#endif // LAYER_LANGUAGE_MODEL_H
