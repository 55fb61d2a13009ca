// SPDX-License-Identifier: GPL-2.0-only
#include "classifier-sums.h"

#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace ns3::innet::classifier
{
namespace
{

constexpr size_t MOST_PAIRED_CLASSES = 4; // six sums; from there on, one a class is far fewer

/// @return the most that @p lookup adds to sum @p index, or takes from it
double
FindReach(const Lookup& lookup, size_t index)
{
    double reach = 0;
    for (const Lookup::Row& row : lookup.rows)
    {
        reach = std::max(reach, std::abs(row.values[index]));
    }
    return reach;
}

/// Leaves @p lookup the outputs that it changes, which are the signals from @p first on.
void
KeepChangedSums(Lookup& lookup, size_t first)
{
    for (size_t i = 0; i < lookup.rows[0].values.size(); ++i)
    {
        if (FindReach(lookup, i) > 0)
        {
            lookup.outputs.push_back(first + i);
        }
    }
    for (Lookup::Row& row : lookup.rows)
    {
        for (size_t i = 0; i < lookup.outputs.size(); ++i)
        {
            row.values[i] = row.values[lookup.outputs[i] - first];
        }
        row.values.resize(lookup.outputs.size());
    }
}

/// Adds @p amount to sum @p index, in a table that changes it anyway if there is one.
void
AddConstant(Layer& layer, size_t index, double amount)
{
    const auto changes = [&](const Lookup& lookup) { return FindReach(lookup, index) > 0; };
    const auto found = std::find_if(layer.begin(), layer.end(), changes);
    for (Lookup::Row& row : (found == layer.end() ? layer[0] : *found).rows)
    {
        row.values[index] += amount;
    }
}

} // namespace

uint32_t
Encoding::GetTop() const
{
    return static_cast<uint32_t>((uint64_t{1} << width) - 1);
}

uint32_t
Encoding::Encode(double value) const
{
    if (!isFloat)
    {
        return static_cast<uint32_t>(
            std::fmin(std::fmax(std::round((value - base) / step), 0), GetTop()));
    }
    const auto single = static_cast<float>(value);
    uint32_t field = 0;
    std::memcpy(&field, &single, sizeof field);
    return field;
}

double
Encoding::Decode(uint32_t field) const
{
    float single = 0;
    std::memcpy(&single, &field, sizeof single);
    return isFloat ? single : base + field * step;
}

bool
Mapping::Reads(size_t signal) const
{
    for (const Layer& layer : layers)
    {
        for (const Lookup& lookup : layer)
        {
            if (std::any_of(lookup.keys.begin(), lookup.keys.end(), [&](const Lookup::Key& key) {
                    return key.signal == signal;
                }))
            {
                return true;
            }
        }
    }
    return false;
}

size_t
Mapping::CountOutcomes() const
{
    return decision == Decision::SIGNS ? size_t{1} << scores.size() : classes;
}

size_t
Mapping::Decide(uint32_t key) const
{
    if (decision != Decision::SIGNS)
    {
        return decision == Decision::DIRECT ? key : classes - 1 - key;
    }
    // Rounding can leave no class ahead of all others, so the most wins decide.
    std::vector<size_t> wins(classes);
    for (size_t a = 0; a < classes; ++a)
    {
        for (size_t b = a + 1; b < classes; ++b, key >>= 1)
        {
            ++wins[(key & 1) != 0 ? a : b];
        }
    }
    return std::max_element(wins.begin(), wins.end()) - wins.begin();
}

Mapping
StartMapping(const std::vector<Encoding>& features, size_t classes)
{
    Mapping mapping;
    mapping.classes = classes;
    mapping.decision = classes <= MOST_PAIRED_CLASSES ? Decision::SIGNS : Decision::MAXIMUM;
    for (const Encoding& feature : features)
    {
        mapping.signals.push_back({Concat("feature", mapping.signals.size()), feature.width});
    }
    return mapping;
}

uint32_t
MaskOfBlock(uint64_t size, unsigned width)
{
    return static_cast<uint32_t>((uint64_t{1} << width) - size);
}

std::vector<double>
Contrast(const Mapping& mapping, const std::vector<double>& scores)
{
    if (mapping.decision != Decision::SIGNS)
    {
        return scores;
    }
    std::vector<double> margins;
    for (size_t a = 0; a < scores.size(); ++a)
    {
        for (size_t b = a + 1; b < scores.size(); ++b)
        {
            margins.push_back(scores[a] - scores[b]);
        }
    }
    return margins;
}

double
AddSums(Mapping& mapping, Layer layer, const std::vector<double>& bias, const SumFormat& format)
{
    const bool isRanked = format.isLast && mapping.decision == Decision::MAXIMUM;
    const double unit = isRanked ? 1 << CeilLog2(mapping.classes) : 1;
    const double half = std::ldexp(1, static_cast<int>(format.width) - 1);
    double reach = 1e-100;
    for (size_t i = 0; i < bias.size(); ++i)
    {
        double sum = std::abs(bias[i]);
        for (const Lookup& lookup : layer)
        {
            sum += FindReach(lookup, i);
        }
        reach = std::max(reach, sum);
    }
    // Each term may be rounded up by a half.
    double scale = std::max(half / unit - static_cast<double>(layer.size()) / 2 - 2, 0.5) / reach;
    scale -= scale > 4 * format.multiple ? std::fmod(scale, format.multiple) : 0;
    for (Lookup& lookup : layer)
    {
        for (Lookup::Row& row : lookup.rows)
        {
            for (double& value : row.values)
            {
                value = std::round(value * scale) * unit;
            }
        }
    }
    const size_t first = mapping.signals.size();
    for (size_t i = 0; i < bias.size(); ++i)
    {
        const size_t rank = isRanked ? mapping.classes - 1 - i : 0;
        AddConstant(layer,
                    i,
                    half + std::round(bias[i] * scale) * unit + static_cast<double>(rank));
        const std::string stem =
            format.isLast ? "score" : Concat("sum", mapping.layers.size(), "_");
        mapping.signals.push_back({Concat(stem, i), format.width, true});
        mapping.scores.insert(mapping.scores.end(), format.isLast ? 1 : 0, first + i);
    }
    Layer& kept = mapping.layers.emplace_back();
    for (Lookup& lookup : layer)
    {
        KeepChangedSums(lookup, first);
        if (!lookup.outputs.empty())
        {
            kept.push_back(std::move(lookup));
        }
    }
    return scale;
}

} // namespace ns3::innet::classifier
