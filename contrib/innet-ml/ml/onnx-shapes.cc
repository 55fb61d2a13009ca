// SPDX-License-Identifier: GPL-2.0-only
#include "onnx-shapes.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ns3::innet::ml::onnx
{
namespace
{

constexpr int64_t MAX_ELEMENTS = 1 << 25;
constexpr size_t MAX_AXES = 8;

void
Require(bool fits)
{
    if (!fits)
    {
        throw InputError("its arguments do not suit the shape of one sample's values");
    }
}

/// @return how many elements one step along @p axis passes
size_t
Stride(const Shape& shape, size_t axis)
{
    return CountElements({shape.begin() + axis + 1, shape.end()});
}

/// @return the whole numbers in input @p index, or in older files in attribute @p key
Shape
GetIntegers(const Graph& graph,
            const Node& node,
            size_t index,
            const char* key,
            Shape fallback = {})
{
    if (!node.Has(index) && node.attributes.count(key) == 0)
    {
        return fallback;
    }
    Shape integers;
    for (const double value :
         (node.Has(index) ? GetConstant(graph, node, index) : node.attributes.at(key)).values)
    {
        Require(value == std::floor(value));
        integers.push_back(static_cast<int64_t>(std::clamp(value, -0x1p40, 0x1p40)));
    }
    return integers;
}

/// @return the elements that lie @p strides apart along the axes of @p shape
Layout
Walk(const Shape& shape, const std::vector<size_t>& strides)
{
    Layout layout{shape, std::vector<size_t>(CountElements(shape))};
    for (size_t i = 0; i < layout.picks.size(); ++i)
    {
        for (size_t axis = shape.size(), rest = i; axis-- > 0; rest /= shape[axis])
        {
            layout.picks[i] += rest % shape[axis] * strides[axis];
        }
    }
    return layout;
}

Layout
Take(const Layout& from, size_t axis, const Shape& indices)
{
    const int64_t length = from.shape[axis];
    const size_t stride = Stride(from.shape, axis);
    Layout layout{from.shape, {}};
    layout.shape[axis] = static_cast<int64_t>(indices.size());
    layout.picks.reserve(CountElements(layout.shape));
    for (size_t start = 0; start < from.picks.size(); start += length * stride)
    {
        for (const int64_t index : indices)
        {
            Require(index >= -length && index < length);
            const auto first = from.picks.begin() + start + (index + length) % length * stride;
            layout.picks.insert(layout.picks.end(), first, first + stride);
        }
    }
    return layout;
}

Layout
Slice(const Graph& graph, const Node& node, Layout layout)
{
    const Shape starts = GetIntegers(graph, node, 1, "starts");
    const Shape ends = GetIntegers(graph, node, 2, "ends");
    const Shape axes = GetIntegers(graph, node, 3, "axes", {0, 1, 2, 3, 4, 5, 6, 7});
    const Shape steps = GetIntegers(graph, node, 4, "steps", Shape(MAX_AXES, 1));
    Require(starts.size() <= std::min({ends.size(), axes.size(), steps.size(), MAX_AXES}));
    for (size_t i = 0; i < starts.size(); ++i)
    {
        const size_t axis = FindAxis(layout.shape, axes[i]);
        const int64_t length = layout.shape[axis];
        const int64_t back = steps[i] < 0 ? 1 : 0;
        const auto clamp = [&](int64_t place, int64_t least) {
            return std::clamp(place < 0 ? place + length : place, least, length - back);
        };
        Require(steps[i] != 0);
        const int64_t end = clamp(ends[i], -back);
        Shape indices;
        for (int64_t at = clamp(starts[i], 0); back != 0 ? at > end : at < end; at += steps[i])
        {
            indices.push_back(at);
        }
        layout = Take(layout, axis, indices);
    }
    return layout;
}

Layout
Transpose(const Graph& graph, const Node& node, const Shape& shape)
{
    Shape reversed(shape.size());
    std::iota(reversed.rbegin(), reversed.rend(), 0);
    const Shape order = GetIntegers(graph, node, 1, "perm", reversed);
    Require(std::is_permutation(order.begin(), order.end(), reversed.begin(), reversed.end()));
    Shape lengths;
    std::vector<size_t> strides;
    for (const int64_t axis : order)
    {
        lengths.push_back(shape[axis]);
        strides.push_back(Stride(shape, axis));
    }
    return Walk(lengths, strides);
}

Layout
Concatenate(const Node& node, const std::vector<Shape>& shapes)
{
    const size_t axis = FindAxis(shapes[0], node.Get("axis", 1));
    const size_t rows = CountElements({shapes[0].begin(), shapes[0].begin() + axis});
    Layout layout{shapes[0], {}};
    layout.shape[axis] = 0;
    for (Shape shape : shapes)
    {
        Require(shape.size() == layout.shape.size());
        shape[axis] = layout.shape[axis] += shape[axis];
        Require(shape == layout.shape);
    }
    layout.picks.reserve(CountElements(layout.shape));
    for (size_t row = 0; row < rows; ++row)
    {
        size_t start = 0;
        for (const Shape& shape : shapes)
        {
            const size_t width = CountElements(shape) / rows;
            for (size_t i = 0; i < width; ++i)
            {
                layout.picks.push_back(start + row * width + i);
            }
            start += rows * width;
        }
    }
    return layout;
}

Shape
Reshape(const Graph& graph, const Node& node, const Shape& from)
{
    Shape shape = GetIntegers(graph, node, 1, "shape");
    // A file for batches of a fixed size spells that size out.
    const Shape& declared = graph.shapes.at(graph.inputs.front());
    if (graph.constants.count(node.inputs[0]) == 0 && declared.size() > 1 && shape.size() > 1 &&
        declared[0] > 1 && shape[0] == declared[0])
    {
        shape[0] = 1;
    }
    for (size_t i = 0; i < std::min(shape.size(), from.size()); ++i)
    {
        shape[i] = shape[i] == 0 ? from[i] : shape[i];
    }
    if (const auto open = std::find(shape.begin(), shape.end(), -1); open != shape.end())
    {
        *open = 1;
        *open = static_cast<int64_t>(CountElements(from) / CountElements(shape));
    }
    return shape;
}

/// Squeeze and Unsqueeze. Their axes count in the longer of the two shapes.
Shape
ChangeRank(const Graph& graph, const Node& node, const Shape& from)
{
    const bool adds = node.op == "Unsqueeze";
    const Shape axes = GetIntegers(graph, node, 1, "axes");
    Shape named(from.size() + (adds ? axes.size() : 0));
    for (const int64_t axis : axes)
    {
        Require(++named[FindAxis(named, axis)] == 1);
    }
    Shape shape;
    for (size_t axis = 0, next = 0; axis < named.size(); ++axis)
    {
        if (adds)
        {
            shape.push_back(named[axis] != 0 ? 1 : from[next++]);
        }
        else if (axes.empty() ? from[axis] != 1 : named[axis] == 0)
        {
            shape.push_back(from[axis]);
        }
    }
    return shape;
}

} // namespace

size_t
CountElements(const Shape& shape)
{
    int64_t count = 1;
    for (const int64_t length : shape)
    {
        if (length < 1 || length > MAX_ELEMENTS / count || shape.size() > MAX_AXES)
        {
            throw InputError(Concat("a tensor must have 1 to ",
                                    MAX_ELEMENTS,
                                    " values, on at most ",
                                    MAX_AXES,
                                    " axes"));
        }
        count *= length;
    }
    return count;
}

size_t
FindAxis(const Shape& shape, double axis)
{
    const auto rank = static_cast<double>(shape.size());
    Require(axis >= -rank && axis < rank);
    return static_cast<size_t>(axis < 0 ? axis + rank : axis);
}

const Tensor&
GetConstant(const Graph& graph, const Node& node, size_t index)
{
    const auto found = graph.constants.find(node.Has(index) ? node.inputs[index] : "");
    if (found == graph.constants.end() ||
        (found->second.values.empty() && found->second.texts.empty() &&
         found->second.shape != Shape{0}))
    {
        throw InputError(Concat(
            "input ",
            index,
            " must be a constant of a common type; only a chain of dense layers is supported"));
    }
    return found->second;
}

bool
OnlyMoves(const Node& node)
{
    return node.IsOneOf({"Identity",
                         "Dropout",
                         "Reshape",
                         "Flatten",
                         "Squeeze",
                         "Unsqueeze",
                         "Transpose",
                         "Gather",
                         "ArrayFeatureExtractor",
                         "Slice",
                         "Concat"});
}

Layout
Move(const Graph& graph, const Node& node, const std::vector<Shape>& shapes)
{
    const Shape& from = shapes.front();
    Layout layout{from, std::vector<size_t>(CountElements(from))};
    std::iota(layout.picks.begin(), layout.picks.end(), 0);
    if (node.op == "Concat")
    {
        layout = Concatenate(node, shapes);
    }
    else if (node.op == "Transpose")
    {
        layout = Transpose(graph, node, from);
    }
    else if (node.op == "Slice")
    {
        layout = Slice(graph, node, layout);
    }
    else if (node.IsOneOf({"Gather", "ArrayFeatureExtractor"}))
    {
        const size_t axis = FindAxis(from, node.op == "Gather" ? node.Get("axis", 0) : -1);
        const Shape& lengths = GetConstant(graph, node, 1).shape;
        layout = Take(layout, axis, GetIntegers(graph, node, 1, ""));
        if (node.op == "Gather")
        {
            layout.shape.insert(layout.shape.erase(layout.shape.begin() + axis),
                                lengths.begin(),
                                lengths.end());
        }
    }
    else if (node.op == "Reshape")
    {
        layout.shape = Reshape(graph, node, from);
    }
    else if (node.op == "Flatten")
    {
        const double axis = node.Get("axis", 1);
        const size_t cut =
            axis == static_cast<double>(from.size()) ? from.size() : FindAxis(from, axis);
        const auto rows = static_cast<int64_t>(CountElements({from.begin(), from.begin() + cut}));
        layout.shape = {rows, static_cast<int64_t>(layout.picks.size()) / rows};
    }
    else if (node.IsOneOf({"Squeeze", "Unsqueeze"}))
    {
        layout.shape = ChangeRank(graph, node, from);
    }
    else if (node.op == "Dropout" && GetIntegers(graph, node, 2, "", {0}) != Shape{0})
    {
        throw InputError("it drops values at random; export the model for inference");
    }
    Require(CountElements(layout.shape) == layout.picks.size());
    return layout;
}

Layout
Broadcast(Shape from, Shape to)
{
    const size_t rank = std::max(from.size(), to.size());
    from.insert(from.begin(), rank - from.size(), 1);
    to.insert(to.begin(), rank - to.size(), 1);
    std::vector<size_t> strides;
    for (size_t axis = 0; axis < rank; ++axis)
    {
        if (from[axis] != 1 && from[axis] != to[axis])
        {
            throw InputError(Concat("expected 1 or ", to[axis], " values, found ", from[axis]));
        }
        strides.push_back(from[axis] == 1 ? 0 : Stride(from, axis));
    }
    return Walk(to, strides);
}

} // namespace ns3::innet::ml::onnx
