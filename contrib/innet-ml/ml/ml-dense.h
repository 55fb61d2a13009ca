// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_ML_DENSE_H
#define INNET_ML_DENSE_H

#include <functional>
#include <string>
#include <vector>

namespace ns3::innet::ml
{

/// The name of the activation of a layer that has none in its file.
constexpr const char* NO_ACTIVATION = "no activation";

/// The trained values of one dense layer.
struct LayerWeights
{
    std::vector<std::vector<double>> rows; ///< A row for each neuron, a weight for each input
    std::vector<double> bias;              ///< One for each neuron
    std::string origin;                    ///< Where it was read, for messages
    std::string activationName; ///< What follows the layer in its file, if the format says
    std::function<double(double)> activation; ///< The same, to compare with the program's
    bool keepsApart = true; ///< Whether it rises throughout, or falls, and so makes no ties
};

/// The trained values of a network.
struct Weights
{
    std::vector<LayerWeights> layers; ///< The input layer has none
    std::vector<std::string>
        classes;         ///< The label of each class, if the file has other than 0, 1...
    bool trained = true; ///< Else they are random
    std::vector<std::string> notices; ///< What the user should hear
};

/**
 * Reads a chain of dense layers from ONNX. Scaling, reordering and a final threshold are folded
 * into the layers, and what cannot change a sample's class is left out.
 * @param bytes the model
 * @param path its file, for messages and for tensors that are stored beside it
 * @param inputs the number of features, if the model does not declare it
 */
Weights ParseOnnx(const std::string& bytes, const std::string& path, size_t inputs);

} // namespace ns3::innet::ml

#endif // INNET_ML_DENSE_H
