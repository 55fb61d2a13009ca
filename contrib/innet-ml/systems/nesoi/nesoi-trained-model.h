// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_TRAINED_MODEL_H
#define NESOI_TRAINED_MODEL_H

#include "nesoi-options.h"

namespace ns3::innet::nesoi
{

/// A network with its weights, in floating point and in whole numbers.
struct TrainedModel
{
    Hlir program;                                ///< The checked source
    NeuralNetwork network;                       ///< The one chosen from it
    Weights weights;                             ///< As trained
    Samples samples;                             ///< To run
    FloatRun floatRun;                           ///< On the samples
    QuantisedNetwork quantised;                  ///< What the switches compute
    std::vector<std::vector<uint32_t>> fields;   ///< By sample: its features as they are sent
    std::vector<std::vector<uint16_t>> expected; ///< By sample: the quantised reference's outputs
    std::vector<uint64_t> overflows;  ///< By layer: values that were clamped, over all samples
    std::vector<std::string> notices; ///< What the user should hear

    /// @return the class that floating point gives @p sample
    size_t GetFloatClass(size_t sample) const;

    /// @return the class that the last layer's activations @p outputs stand for
    size_t GetClass(const std::vector<uint16_t>& outputs) const;
};

/// Reads or makes the weights and samples that @p options ask for, and quantises the network.
TrainedModel LoadModel(Hlir program, const Options& options);

} // namespace ns3::innet::nesoi

#endif // NESOI_TRAINED_MODEL_H
