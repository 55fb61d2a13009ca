// SPDX-License-Identifier: GPL-2.0-only
#include "ml-model.h"

#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace ns3::innet::ml
{
namespace
{

double
ToSingle(double value)
{
    return std::abs(value) > std::numeric_limits<float>::max() ? std::copysign(HUGE_VAL, value)
                                                               : static_cast<float>(value);
}

bool
IsAmong(double value, const std::vector<double>& members)
{
    return !std::isnan(value) && std::binary_search(members.begin(), members.end(), value);
}

} // namespace

double
Column::Compute(double value) const
{
    for (const auto& [kind, operand, rounds, members] : steps)
    {
        value = rounds ? ToSingle(value) : value;
        switch (kind)
        {
        case Preparation::ADD:
            value += operand;
            break;
        case Preparation::MULTIPLY:
            value *= operand;
            break;
        case Preparation::DIVIDE:
            value /= operand;
            break;
        case Preparation::FILL:
            value = std::isnan(value) ? operand : value;
            break;
        case Preparation::TRUNCATE:
            value = std::trunc(value);
            break;
        case Preparation::BLANK:
            value = IsAmong(value, members) ? NAN : value;
            break;
        case Preparation::AMONG:
            value = IsAmong(value, members) ? 1 : 0;
        }
        value = rounds ? ToSingle(value) : value;
    }
    return isSingle ? ToSingle(value) : value;
}

bool
Question::Holds(double value) const
{
    if (std::isnan(value))
    {
        return ifMissing || mode == UNEQUAL;
    }
    switch (mode)
    {
    case AT_MOST:
        return value <= threshold;
    case BELOW:
        return value < threshold;
    case AT_LEAST:
        return value >= threshold;
    case ABOVE:
        return value > threshold;
    default:
        return (value == threshold) == (mode == EQUAL);
    }
}

std::vector<double>
SumLayer(const LayerWeights& layer, const std::vector<double>& inputs)
{
    std::vector<double> sums = layer.bias;
    for (size_t i = 0; i < sums.size(); ++i)
    {
        sums[i] = std::inner_product(inputs.begin(), inputs.end(), layer.rows[i].begin(), sums[i]);
    }
    return sums;
}

bool
Model::TakesMissing(size_t feature) const
{
    const auto takes = [&](const Column& column) {
        return column.feature != feature || !std::isnan(column.Compute(NAN));
    };
    return layers.empty() &&
           (missing != MISSING_IS_UNKNOWN || std::all_of(columns.begin(), columns.end(), takes));
}

void
Model::SetMissing(double value)
{
    missing = MISSING_IS_NAN;
    for (size_t i = 0; i < columns.size() && !std::isnan(value); ++i)
    {
        columns[i].steps.push_back({Preparation::BLANK, 0, true, {ToSingle(value)}});
    }
}

std::vector<double>
Model::Score(const std::vector<double>& sample) const
{
    std::vector<double> values = layers.empty() ? base : sample;
    for (const LayerWeights& layer : layers)
    {
        values = SumLayer(layer, values);
        if (layer.activation)
        {
            std::transform(values.begin(), values.end(), values.begin(), layer.activation);
        }
    }
    std::vector<double> seen;
    seen.reserve(columns.size());
    for (const Column& column : columns)
    {
        seen.push_back(column.Compute(sample[column.feature]));
    }
    for (const Tree& tree : trees)
    {
        const TreeNode* node = tree.data();
        while (node->scores.empty())
        {
            node = &tree[node->question.Holds(seen[node->question.column]) ? node->yes : node->no];
        }
        std::transform(values.begin(),
                       values.end(),
                       node->scores.begin(),
                       values.begin(),
                       std::plus());
    }
    return values;
}

size_t
Model::Classify(const std::vector<double>& sample) const
{
    const std::vector<double> scores = Score(sample);
    return std::max_element(scores.begin(), scores.end()) - scores.begin();
}

size_t
FindDepth(const Model& model)
{
    size_t deepest = 0;
    for (const Tree& tree : model.trees)
    {
        std::vector<size_t> depths(tree.size());
        for (size_t i = 0; i < tree.size(); ++i)
        {
            if (tree[i].scores.empty())
            {
                depths[tree[i].yes] = depths[tree[i].no] = depths[i] + 1;
            }
            deepest = std::max(deepest, depths[i]);
        }
    }
    return deepest;
}

std::string
Model::Describe() const
{
    if (layers.empty())
    {
        return Concat(trees.size() == 1 ? "a tree" : Concat(trees.size(), " trees"),
                      " of depth ",
                      FindDepth(*this));
    }
    std::string sizes = Concat(features);
    for (const LayerWeights& layer : layers)
    {
        sizes += Concat("-", layer.rows.size());
    }
    return layers.size() == 1 ? Concat("a linear model of ", features, " features")
                              : Concat("a network of ", sizes, " neurons");
}

} // namespace ns3::innet::ml
