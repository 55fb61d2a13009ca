// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_QUANTISE_H
#define NESOI_QUANTISE_H

#include "nesoi-float-model.h"
#include "nesoi-transfer.h"

namespace ns3::innet::nesoi
{

constexpr unsigned DEFAULT_FEATURE_BITS = 16; ///< Of a feature in the default header

/// How fine the whole numbers are.
struct Precision
{
    unsigned bits = 16;      ///< Of an activation: 2 to 16
    unsigned tableBits = 10; ///< Of the index of an activation table: 2 to 16
};

/// What one input adds to a neuron's sum: weight * activation + offset.
struct Synapse
{
    int32_t weight = 0; ///< The weight
    int32_t offset = 0; ///< Holds the bias, the inputs' bases and the rounding
};

/// A layer in whole numbers. No activations of the layer before can take a sum out of 32 bits.
struct QuantisedLayer
{
    size_t size = 0;                            ///< Neurons
    Aggregation aggregation = Aggregation::SUM; ///< How terms are joined
    std::vector<std::vector<Synapse>> synapses; ///< By neuron and input; none in the input layer
    std::vector<Transfer> transfers; ///< One for each input neuron, or one for a dense layer

    /// @return the transfer of @p neuron
    const Transfer& GetTransfer(size_t neuron) const
    {
        return transfers[synapses.empty() ? neuron : 0];
    }
};

/// A network in the whole numbers that the switches compute with.
struct QuantisedNetwork
{
    Precision precision;                ///< As asked for
    std::vector<Scale> features;        ///< What the number in each feature's field stands for
    bool defaultHeader = true;          ///< Whether the sender scales features into 16-bit fields
    std::vector<QuantisedLayer> layers; ///< The input layer first
    double threshold = 0;               ///< Above which a single output means class 1

    /// @return the fields' values for one sample; counts those that do not fit in @p overflows
    std::vector<uint32_t> Encode(const std::vector<double>& sample, uint64_t& overflows) const;

    /**
     * The plain reference, in 64-bit arithmetic, which the switches must match bit for bit.
     * @param fields what Encode() gave
     * @param overflows a count for each layer, of values that its clamp changed
     * @return the last layer's activations
     */
    std::vector<uint16_t> Run(const std::vector<uint32_t>& fields,
                              std::vector<uint64_t>& overflows) const;

    /// @return what the last layer's activations stand for
    std::vector<double> Decode(const std::vector<uint16_t>& outputs) const;
};

/// Chooses scales for the ranges of @p calibration, with a quarter of each to spare on both sides.
QuantisedNetwork Quantise(const Hlir& program,
                          const NeuralNetwork& network,
                          const Weights& weights,
                          const FloatRun& calibration,
                          const Precision& precision);

} // namespace ns3::innet::nesoi

#endif // NESOI_QUANTISE_H
