// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-quantise.h"

#include "nesoi-program.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet::nesoi
{
namespace
{

constexpr uint32_t FEATURE_TOP = (1U << DEFAULT_FEATURE_BITS) - 1;
constexpr int MAX_SHIFT = 24;

/// @return a range with room for values that the calibration samples did not have
std::pair<double, double>
Widen(double least, double most)
{
    const double magnitude = std::max(std::abs(least), std::abs(most));
    const bool constant = most - least <= magnitude * 1e-9;
    const double margin = constant ? std::max(magnitude, 1.0) / 4 : (most - least) / 4;
    return {least - margin, most + margin};
}

uint32_t
TopLevel(const Precision& precision, bool straight)
{
    return (1U << (straight ? precision.bits : precision.tableBits)) - 1;
}

/// @param field what the field's number stands for @param most the largest number to provide for
Transfer
QuantiseInput(const Curve* curve,
              const Scale& field,
              double most,
              double fieldTop,
              const Precision& precision)
{
    bool straight = true;
    if (curve != nullptr)
    {
        // Rounding the levels up to a power of two may double the range.
        const Window window =
            FindWindow(*curve,
                       field.base,
                       field.ToReal(std::min(std::max(2 * most, 65535.0), fieldTop)));
        straight = window.straight && !window.flatBelow && !window.flatAbove;
    }
    Transfer transfer;
    while (std::ldexp(most, -static_cast<int>(transfer.shift)) >=
           TopLevel(precision, straight) + 1.0)
    {
        ++transfer.shift;
    }
    transfer.top =
        std::min(TopLevel(precision, straight), static_cast<uint32_t>(fieldTop) >> transfer.shift);
    const double group = std::ldexp(1, static_cast<int>(transfer.shift));
    const Scale levels{field.ToReal((group - 1) / 2), field.step * group};
    transfer.output = levels;
    if (curve != nullptr)
    {
        Tabulate(*curve, levels, straight, precision.bits, transfer);
    }
    return transfer;
}

void
QuantiseInputs(const NeuralNetwork& network,
               const Curve* curve,
               const std::vector<NeuronRange>& ranges,
               QuantisedNetwork& result)
{
    QuantisedLayer& layer = result.layers.emplace_back();
    layer.size = ranges.size();
    for (size_t i = 0; i < ranges.size(); ++i)
    {
        const auto [from, to] = Widen(ranges[i].least, ranges[i].most);
        const double fieldTop =
            result.defaultHeader ? FEATURE_TOP
                                 : std::ldexp(1, static_cast<int>(network.features[i].width)) - 1;
        result.features.push_back(result.defaultHeader ? Scale{from, (to - from) / FEATURE_TOP}
                                                       : Scale{});
        const double most = result.defaultHeader ? fieldTop : std::min(to, fieldTop);
        layer.transfers.push_back(
            QuantiseInput(curve, result.features.back(), most, fieldTop, result.precision));
    }
}

/// Rounds a dense layer's weights for a given unit of its sums.
class LayerRounder
{
  public:
    LayerRounder(const LayerWeights& weights,
                 const Aggregator& aggregator,
                 const QuantisedLayer& before,
                 const std::vector<NeuronRange>& ranges)
        : m_weights(weights),
          m_aggregator(aggregator)
    {
        for (size_t i = 0; i < before.size; ++i)
        {
            const Transfer& transfer = before.GetTransfer(i);
            const Scale& scale = transfer.output;
            const double mean =
                scale.step == 0 ? 0 : (ranges[i].meanOutput - scale.base) / scale.step;
            m_inputs.push_back({scale, static_cast<double>(transfer.Most()), mean});
        }
    }

    /// @param sum what a sum stands for @return false if some inputs could overflow 32 bits
    bool Round(const Scale& sum, std::vector<std::vector<Synapse>>& synapses) const
    {
        synapses.resize(m_weights.rows.size());
        for (size_t j = 0; j < synapses.size(); ++j)
        {
            if (!RoundNeuron(m_weights.rows[j],
                             (m_weights.bias[j] - sum.base) / sum.step,
                             sum.step,
                             synapses[j]))
            {
                return false;
            }
        }
        return true;
    }

  private:
    struct Input
    {
        Scale scale;
        double most; // activation
        double mean;
    };

    bool RoundNeuron(const std::vector<double>& row,
                     double bias,
                     double unit,
                     std::vector<Synapse>& synapses) const
    {
        const auto fits = [](double value) { return std::abs(value) < 0x1p31 - 2; };
        const bool adds = m_aggregator.kind == Aggregation::SUM;
        synapses.assign(row.size(), {});
        double offset = bias;
        double below = 0;
        double above = 0;
        for (size_t i = 0; i < row.size(); ++i)
        {
            const Input& input = m_inputs[i];
            const double weight = row[i] * m_aggregator.factor / unit;
            const double rounded = std::round(weight * input.scale.step);
            // The offset takes up the weight's rounding error at the input's mean.
            offset = (adds ? offset : bias) + weight * input.scale.ToReal(input.mean) -
                     rounded * input.mean;
            below = (adds ? below : 0) + std::min(rounded, 0.0) * input.most;
            above = (adds ? above : 0) + std::max(rounded, 0.0) * input.most;
            const bool closes = !adds || i + 1 == row.size();
            if (!fits(rounded) || (closes && !(fits(offset + below) && fits(offset + above))))
            {
                return false;
            }
            synapses[i] = {static_cast<int32_t>(rounded),
                           closes ? static_cast<int32_t>(std::floor(offset)) : 0};
        }
        return true;
    }

    const LayerWeights& m_weights;
    Aggregator m_aggregator;
    std::vector<Input> m_inputs;
};

/// Gives the sums the finest unit at which they cannot overflow. @return false if there is none
bool
QuantiseDense(const LayerRounder& rounder,
              const Curve& curve,
              const std::vector<NeuronRange>& ranges,
              const Precision& precision,
              QuantisedLayer& layer)
{
    NeuronRange all;
    for (const NeuronRange& range : ranges)
    {
        all.least = std::min(all.least, range.least);
        all.most = std::max(all.most, range.most);
    }
    const auto [from, to] = Widen(all.least, all.most);
    const Window window = FindWindow(curve, from, to);
    const Curve pinned = PinFloor(curve, from, window);
    for (uint32_t top = TopLevel(precision, window.straight); top > 0; top /= 2)
    {
        const Scale levels{window.from, (window.to - window.from) / top};
        for (int shift = MAX_SHIFT; shift >= 0; --shift)
        {
            // Half a level lower, so that the shift rounds to the nearest.
            if (rounder.Round({levels.ToReal(-0.5), std::ldexp(levels.step, -shift)},
                              layer.synapses))
            {
                layer.transfers = {{static_cast<unsigned>(shift),
                                    top,
                                    {},
                                    {},
                                    window.flatBelow,
                                    window.flatAbove}};
                Tabulate(pinned, levels, window.straight, precision.bits, layer.transfers.front());
                return true;
            }
        }
    }
    return false;
}

int64_t
Aggregate(Aggregation kind,
          const std::vector<Synapse>& synapses,
          const std::vector<uint16_t>& inputs)
{
    int64_t total = 0;
    for (size_t i = 0; i < inputs.size(); ++i)
    {
        const int64_t term = int64_t{synapses[i].weight} * inputs[i] + synapses[i].offset;
        if (kind == Aggregation::SUM || i == 0)
        {
            total += term;
        }
        else
        {
            total = kind == Aggregation::MAXIMUM ? std::max(total, term) : std::min(total, term);
        }
    }
    return total;
}

} // namespace

QuantisedNetwork
Quantise(const Hlir& program,
         const NeuralNetwork& network,
         const Weights& weights,
         const FloatRun& calibration,
         const Precision& precision)
{
    QuantisedNetwork result;
    result.precision = precision;
    result.defaultHeader = network.features.empty();
    result.threshold = Activate(program, network.layers.back(), 0);
    for (size_t index = 0; index < network.layers.size(); ++index)
    {
        const Layer& source = network.layers[index];
        const Curve curve = [&](double x) { return Activate(program, source, x); };
        if (index == 0)
        {
            QuantiseInputs(network,
                           source.normalization.empty() ? nullptr : &curve,
                           calibration.ranges[0],
                           result);
            continue;
        }
        const Aggregator aggregator = ClassifyAggregation(program, network, index);
        const LayerRounder rounder(weights.layers[index - 1],
                                   aggregator,
                                   result.layers.back(),
                                   calibration.ranges[index - 1]);
        QuantisedLayer layer{source.size, aggregator.kind, {}, {}};
        if (!QuantiseDense(rounder, curve, calibration.ranges[index], precision, layer))
        {
            FailAt(program, source.at, "overflow: no scale keeps this layer's sums within 32 bits");
        }
        result.layers.push_back(std::move(layer));
    }
    return result;
}

std::vector<uint32_t>
QuantisedNetwork::Encode(const std::vector<double>& sample, uint64_t& overflows) const
{
    std::vector<uint32_t> fields;
    for (size_t i = 0; i < sample.size(); ++i)
    {
        const double number = std::round((sample[i] - features[i].base) / features[i].step);
        const double clamped = defaultHeader ? std::clamp<double>(number, 0, FEATURE_TOP) : number;
        overflows += static_cast<uint64_t>(clamped != number);
        fields.push_back(static_cast<uint32_t>(clamped));
    }
    return fields;
}

std::vector<uint16_t>
QuantisedNetwork::Run(const std::vector<uint32_t>& fields, std::vector<uint64_t>& overflows) const
{
    overflows.resize(layers.size());
    std::vector<uint16_t> values;
    for (size_t index = 0; index < layers.size(); ++index)
    {
        const QuantisedLayer& layer = layers[index];
        std::vector<uint16_t> next;
        for (size_t j = 0; j < layer.size; ++j)
        {
            const int64_t sum =
                index == 0 ? fields[j] : Aggregate(layer.aggregation, layer.synapses[j], values);
            next.push_back(layer.GetTransfer(j).Apply(sum, overflows[index]));
        }
        values = std::move(next);
    }
    return values;
}

std::vector<double>
QuantisedNetwork::Decode(const std::vector<uint16_t>& outputs) const
{
    std::vector<double> reals(outputs.size());
    const Scale& scale = layers.back().GetTransfer(0).output;
    std::transform(outputs.begin(), outputs.end(), reals.begin(), [&](uint16_t value) {
        return scale.ToReal(value);
    });
    return reals;
}

} // namespace ns3::innet::nesoi
