// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_SAMPLES_H
#define NESOI_SAMPLES_H

#include "ns3/nesoi-hlir.h"

#include <random>

namespace ns3::innet::nesoi
{

/// Inputs of a network, with their true classes if those are known.
struct Samples
{
    std::string source;                    ///< The file, for messages
    std::vector<std::vector<double>> rows; ///< A value for each feature
    std::vector<size_t> lines;             ///< The line of each row, or 0
    std::vector<size_t> labels;            ///< The class of each row, or none at all
    std::vector<std::string> classNames;   ///< Of each class, if the labels are not 0, 1, 2...
    std::string notice;                    ///< How columns were taken, if their names did not say
};

/// @return the number of classes: the outputs, or two if there is a single output
size_t CountClasses(const NeuralNetwork& network);

/**
 * Reads a CSV file: the features, then an optional label. The header row is optional; with it, an
 * index and remarks are ignored, and fields and the label may stand anywhere.
 * Labels are those of @p classes, the model's own list. With no list they are the classes' numbers
 * from 0, or any others, which are then numbered in sorted order, as scikit-learn does.
 */
Samples ReadSamples(const std::string& path,
                    const NeuralNetwork& network,
                    const std::vector<std::string>& classes = {});

/// @return @p count rows of whole numbers from 0 to 255, or less where a field is narrower
Samples MakeRandomSamples(const NeuralNetwork& network, size_t count, std::mt19937_64& random);

} // namespace ns3::innet::nesoi

#endif // NESOI_SAMPLES_H
