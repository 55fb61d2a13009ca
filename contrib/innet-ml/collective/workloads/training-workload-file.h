// SPDX-License-Identifier: GPL-2.0-only

#ifndef TRAINING_WORKLOAD_FILE_H
#define TRAINING_WORKLOAD_FILE_H

#include "training-model.h"

#include <string>

namespace ns3::innet
{

/**
 * Reads a layer workload of ASTRA-sim 1.0 or SimAI, of at most 64 MiB and a million layers.
 *
 * It must be data parallel: a weight gradient's ALLREDUCE is simulated, and every other collective
 * or grouping of the workers is refused.
 * @param timeUnit What a 1 in the file's time columns stands for.
 */
TrainingModel ReadWorkloadFile(const std::string& path, Picoseconds timeUnit);

/// @return Whether @p name is that of a built-in model; in another spelling, unless a file has it.
bool IsBuiltInModel(const std::string& name);

/// @return The built-in model of that name, or else the model in that file.
TrainingModel LoadTrainingModel(const std::string& nameOrPath, Picoseconds timeUnit);

} // namespace ns3::innet

#endif // TRAINING_WORKLOAD_FILE_H
