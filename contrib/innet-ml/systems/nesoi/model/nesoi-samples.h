// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_SAMPLES_H
#define NESOI_SAMPLES_H

#include "ns3/ml-samples.h"
#include "ns3/nesoi-hlir.h"

#include <random>

namespace ns3::innet::nesoi
{

using ml::Samples;

/// @return the number of classes: the outputs, or two if there is a single output
size_t CountClasses(const NeuralNetwork& network);

/// Reads the features of @p network, and labels among @p classes; see ml::ReadSamples().
Samples ReadSamples(const std::string& path,
                    const NeuralNetwork& network,
                    const std::vector<std::string>& classes = {});

/// @return @p count rows of whole numbers from 0 to 255, or less where a field is narrower
Samples MakeRandomSamples(const NeuralNetwork& network, size_t count, std::mt19937_64& random);

} // namespace ns3::innet::nesoi

#endif // NESOI_SAMPLES_H
