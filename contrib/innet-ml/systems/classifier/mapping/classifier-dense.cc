// SPDX-License-Identifier: GPL-2.0-only
// Maps dense layers to sums of look-ups, after Planter (Zheng et al., 2024).

#include "classifier-sums.h"

#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>
#include <queue>

namespace ns3::innet::classifier
{
namespace
{

using Fields = std::vector<uint32_t>; // a value for each signal
using Curve = std::function<double(uint32_t)>;

uint32_t
ReadKey(const Lookup& lookup, const Fields& fields)
{
    const Lookup::Key& key = lookup.keys[0];
    return fields[key.signal] >> key.low & MaskOfBlock(1, key.width);
}

/// The rows of a dense layer's table lie apart, and rise.
const Lookup::Row&
FindRow(const Lookup& lookup, const Fields& fields)
{
    const auto before = [](uint32_t key, const Lookup::Row& row) {
        return key < row.patterns[0].value;
    };
    return *(
        std::upper_bound(lookup.rows.begin(), lookup.rows.end(), ReadKey(lookup, fields), before) -
        1);
}

void
RunLayer(const Mapping& mapping, const Layer& layer, Fields& fields)
{
    fields.resize(mapping.signals.size());
    for (const Lookup& lookup : layer)
    {
        const Lookup::Row& row = FindRow(lookup, fields);
        for (size_t i = 0; i < lookup.outputs.size(); ++i)
        {
            fields[lookup.outputs[i]] += static_cast<uint32_t>(static_cast<int64_t>(row.values[i]));
        }
    }
}

/// Cuts a key's values into blocks, halving the one with the largest squared error over the
/// samples.
class Staircase
{
  public:
    /// @param unit errors count in proportion to the curve's value, where that is above this
    Staircase(Curve curve, Fields seen, double unit)
        : m_curve(std::move(curve)),
          m_seen(std::move(seen)),
          m_unit(unit)
    {
        std::sort(m_seen.begin(), m_seen.end());
    }

    /// @return at most @p count rows, each with the curve's value in its block
    std::vector<Lookup::Row> Cut(unsigned width, size_t count)
    {
        Add(0, uint64_t{1} << width);
        while (m_blocks.size() < count && std::get<0>(m_blocks.top()) > 0)
        {
            const auto [error, start, size] = m_blocks.top();
            m_blocks.pop();
            Add(start, size / 2);
            Add(start + size / 2, size / 2);
        }
        std::vector<Lookup::Row> rows;
        for (; !m_blocks.empty(); m_blocks.pop())
        {
            const auto [error, start, size] = m_blocks.top();
            rows.push_back({{{static_cast<uint32_t>(start), MaskOfBlock(size, width)}},
                            {(m_curve(start) + m_curve(start + size - 1)) / 2}});
        }
        std::sort(rows.begin(), rows.end(), [](const Lookup::Row& a, const Lookup::Row& b) {
            return a.patterns[0].value < b.patterns[0].value;
        });
        return rows;
    }

  private:
    void Add(uint64_t start, uint64_t size)
    {
        const uint64_t last = start + size - 1;
        const double middle = m_curve(start + size / 2);
        const double rise =
            (std::abs(middle - m_curve(start)) + std::abs(m_curve(last) - middle)) /
            std::max({std::abs(m_curve(start)) / m_unit, std::abs(m_curve(last)) / m_unit, 1.0});
        const auto inside =
            static_cast<double>(std::upper_bound(m_seen.begin(), m_seen.end(), last) -
                                std::lower_bound(m_seen.begin(), m_seen.end(), start));
        // Values that no sample has count too: evenly between the samples, and ever less beyond.
        const double span = m_seen.back() - m_seen.front() + 1.0;
        const double away = std::max({0.0,
                                      static_cast<double>(start) - m_seen.back(),
                                      m_seen.front() - static_cast<double>(last)});
        const double unseen =
            0.2 * static_cast<double>(size) / span * std::pow(span / (span + away), 4);
        m_blocks.emplace(rise * rise * (inside / static_cast<double>(m_seen.size()) + unseen),
                         start,
                         size);
    }

    Curve m_curve;
    Fields m_seen;
    double m_unit;
    std::priority_queue<std::tuple<double, uint64_t, uint64_t>> m_blocks; // error, start and size
};

class DenseMapper
{
  public:
    DenseMapper(const ml::Model& model,
                const std::vector<Encoding>& features,
                const Rows& samples,
                const DensePlan& plan)
        : m_model(model),
          m_features(features),
          m_plan(plan),
          m_mapping(StartMapping(features, model.classes))
    {
        for (const std::vector<double>& sample : samples)
        {
            Fields& fields = m_samples.emplace_back();
            for (size_t i = 0; i < features.size(); ++i)
            {
                fields.push_back(features[i].Encode(sample[i]));
            }
        }
    }

    std::optional<Mapping> Map()
    {
        for (size_t index = 0; index < m_model.layers.size(); ++index)
        {
            if (!AddLayer(index))
            {
                return {};
            }
            for (Fields& fields : m_samples)
            {
                RunLayer(m_mapping, m_mapping.layers.back(), fields);
            }
        }
        m_mapping.form = Concat("by sums of look-ups, of ", m_plan.sumBits, " bits");
        return std::move(m_mapping);
    }

  private:
    /// A table whose rows hold the input itself, and the weights that it has in each sum.
    struct Term
    {
        Lookup lookup;
        std::vector<double> weights;
        double largest = 0; // of the weights
    };

    Lookup MakeSteps(const std::string& name, size_t signal, double unit, const Curve& curve) const
    {
        const unsigned width = m_mapping.signals[signal].width;
        Fields seen;
        for (const Fields& fields : m_samples)
        {
            seen.push_back(fields[signal]);
        }
        return {name,
                Lookup::PREFIX,
                {{signal, 0, width}},
                {},
                Staircase(curve, seen, unit).Cut(width, m_plan.steps)};
    }

    /// @return tables whose values add up to input @p i of layer @p index
    Layer TabulateInput(size_t index, size_t i) const
    {
        if (index > 0)
        {
            const double half = std::ldexp(1, static_cast<int>(m_plan.sumBits) - 1);
            const auto& activation = m_model.layers[index - 1].activation;
            return {
                MakeSteps(Concat("neuron", index, "_", i), m_firstSum + i, 1, [&](uint32_t sum) {
                    return activation((sum - half) / m_scale);
                })};
        }
        const Encoding& feature = m_features[i];
        if (!m_plan.byBytes && feature.width > 8)
        {
            return {MakeSteps(Concat("weigh", i), i, HUGE_VAL, [&](uint32_t field) {
                return feature.Decode(field);
            })};
        }
        Layer bytes;
        for (unsigned low = 0; low < feature.width; low += 8)
        {
            const unsigned width = std::min(feature.width - low, 8U);
            Lookup& byte = bytes.emplace_back(
                Lookup{Concat("weigh", i, "_", low / 8), Lookup::EXACT, {{i, low, width}}});
            for (uint32_t value = 0; value < 1U << width; ++value)
            {
                byte.rows.push_back(
                    {{{value, MaskOfBlock(1, width)}},
                     {feature.Decode(value << low) - (low == 0 ? 0 : feature.base)}});
            }
        }
        return bytes;
    }

    /// Moves the middle of what the samples get from @p term into @p bias. @return the most that is
    /// left
    double Centre(Term& term, std::vector<double>& bias) const
    {
        double least = HUGE_VAL;
        double most = -HUGE_VAL;
        for (const Fields& fields : m_samples)
        {
            const double value = FindRow(term.lookup, fields).values[0];
            least = std::min(least, value);
            most = std::max(most, value);
        }
        const double middle = (least + most) / 2;
        for (Lookup::Row& row : term.lookup.rows)
        {
            row.values[0] -= middle;
        }
        for (size_t j = 0; j < bias.size(); ++j)
        {
            bias[j] += middle * term.weights[j];
            term.largest = std::max(term.largest, std::abs(term.weights[j]));
        }
        return (most - middle) * term.largest;
    }

    /// @return the tables of @p terms, with each one's shares of the sums
    Layer Weigh(std::vector<Term>& terms, std::vector<double>& bias) const
    {
        double usual = 0;
        for (Term& term : terms)
        {
            usual = std::max(usual, Centre(term, bias));
        }
        for (const double constant : bias)
        {
            usual = std::max(usual, std::abs(constant));
        }
        // A sum keeps some bits for inputs far beyond the samples. Past that, a term keeps only
        // its direction, and all its shares shrink alike.
        const double limit = usual * (m_plan.sumBits > 16 ? 256 : 1.5);
        Layer layer;
        for (Term& term : terms)
        {
            const double most = term.largest > 0 && limit > 0 ? limit / term.largest : HUGE_VAL;
            for (Lookup::Row& row : term.lookup.rows)
            {
                const double input = std::clamp(row.values[0], -most, most);
                row.values = term.weights;
                for (double& value : row.values)
                {
                    value *= input;
                }
            }
            layer.push_back(std::move(term.lookup));
        }
        return layer;
    }

    /// @return false if the tables grow too large
    bool AddLayer(size_t index)
    {
        const ml::LayerWeights& source = m_model.layers[index];
        const bool isLast = index + 1 == m_model.layers.size();
        std::vector<double> bias = isLast ? Contrast(m_mapping, source.bias) : source.bias;
        std::vector<Term> terms;
        for (size_t i = 0; i < source.rows[0].size(); ++i)
        {
            std::vector<double> weights;
            weights.reserve(source.rows.size());
            for (const std::vector<double>& row : source.rows)
            {
                weights.push_back(row[i]);
            }
            for (Lookup& lookup : TabulateInput(index, i))
            {
                m_numbers += lookup.rows.size() * bias.size();
                terms.push_back(
                    {std::move(lookup), isLast ? Contrast(m_mapping, weights) : weights});
            }
            if (m_numbers > MAX_TABLE_VALUES)
            {
                return false;
            }
        }
        Layer layer = Weigh(terms, bias);
        m_firstSum = m_mapping.signals.size();
        m_scale = AddSums(m_mapping, std::move(layer), bias, {m_plan.sumBits, isLast});
        return true;
    }

    const ml::Model& m_model;
    const std::vector<Encoding>& m_features;
    const DensePlan& m_plan;
    Mapping m_mapping;
    std::vector<Fields> m_samples; // through the layers so far
    size_t m_firstSum = 0;         // the signal of the last layer so far
    double m_scale = 1;            // of its sums
    size_t m_numbers = 0;          // in all tables
};

} // namespace

std::optional<Mapping>
MapDense(const ml::Model& model,
         const std::vector<Encoding>& features,
         const Rows& samples,
         const DensePlan& plan)
{
    return DenseMapper(model, features, samples, plan).Map();
}

size_t
RunDense(const Mapping& mapping, std::vector<uint32_t> fields)
{
    for (const Layer& layer : mapping.layers)
    {
        RunLayer(mapping, layer, fields);
    }
    uint32_t signs = 0;
    uint32_t largest = 0;
    for (auto score = mapping.scores.rbegin(); score != mapping.scores.rend(); ++score)
    {
        const unsigned width = mapping.signals[*score].width;
        const uint32_t sum = fields[*score] & MaskOfBlock(1, width);
        signs = signs << 1 | sum >> (width - 1);
        largest = std::max(largest, sum);
    }
    const bool bySigns = mapping.decision == Decision::SIGNS;
    return mapping.Decide(bySigns ? signs : largest & MaskOfBlock(1, CeilLog2(mapping.classes)));
}

} // namespace ns3::innet::classifier
