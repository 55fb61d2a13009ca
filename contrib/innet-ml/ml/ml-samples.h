// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_ML_SAMPLES_H
#define INNET_ML_SAMPLES_H

#include <cstdint>
#include <string>
#include <vector>

namespace ns3::innet::ml
{

/// Inputs of a model, with their true classes if those are known.
struct Samples
{
    std::string source;                    ///< The file, for messages
    std::vector<std::vector<double>> rows; ///< A value for each feature
    std::vector<size_t> lines;             ///< The line of each row, or 0
    std::vector<size_t> labels;            ///< The class of each row, or none at all
    std::vector<std::string> classNames;   ///< Of each class, if the labels are not 0, 1, 2...
    std::string notice;                    ///< How columns were taken, if their names did not say
};

/// A feature that a file's header may name.
struct NamedFeature
{
    std::vector<std::string> names; ///< What its column may be called; the first is for messages
    unsigned width = 0;             ///< If not 0, it is a whole number of so many bits
};

/// What a model wants of its samples.
struct SampleShape
{
    size_t features = 0;                   ///< In each
    size_t classes = 2;                    ///< That labels may name
    std::vector<NamedFeature> named{};     ///< One for each feature, or none
    std::vector<std::string> classNames{}; ///< The model's own list, if it has one
    bool takesMissing = false;             ///< Whether an empty cell or "nan" is a missing value
};

/**
 * Reads a CSV file: the features, then an optional label. The header row is optional; with it, an
 * index and remarks are ignored, and named features and the label may stand anywhere.
 */
Samples ReadSamples(const std::string& path, const SampleShape& shape);

/**
 * Sets the labels and class names of @p samples, which has its source and a line for each of @p
 * labels. They must be among the model's class names. With no such list they are the classes'
 * numbers from 0, or any others, which are then numbered in sorted order, as scikit-learn does.
 */
void ResolveLabels(std::vector<std::string> labels, const SampleShape& shape, Samples& samples);

} // namespace ns3::innet::ml

#endif // INNET_ML_SAMPLES_H
