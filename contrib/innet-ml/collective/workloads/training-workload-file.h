// SPDX-License-Identifier: GPL-2.0-only

#ifndef TRAINING_WORKLOAD_FILE_H
#define TRAINING_WORKLOAD_FILE_H

#include "workload-loader.h"

#include <string>

namespace ns3::innet
{

/**
 * @param timeUnit What a 1 in a file's time columns stands for.
 * @return The built-in model of that name, or else the model in that file. Throws InputError
 *         unless it is only data parallel.
 */
TrainingModel LoadTrainingModel(const std::string& nameOrPath, Picoseconds timeUnit);

} // namespace ns3::innet

#endif // TRAINING_WORKLOAD_FILE_H
