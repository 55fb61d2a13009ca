// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_ONNX_SHAPES_H
#define INNET_ONNX_SHAPES_H

#include "onnx-graph.h"

/// @file
/// ONNX's operators that only move elements, whatever those are. All throw InputError.

namespace ns3::innet::ml::onnx
{

/// The result of such an operator.
struct Layout
{
    Shape shape;               ///< Its lengths
    std::vector<size_t> picks; ///< For each element, its place in the inputs, one after another

    /// @return the picked ones of @p elements; none if there are none
    template <typename T>
    std::vector<T> Pick(const std::vector<T>& elements) const
    {
        std::vector<T> picked;
        for (size_t i = 0; i < picks.size() && !elements.empty(); ++i)
        {
            picked.push_back(elements[picks[i]]);
        }
        return picked;
    }
};

/// @return the number of elements, of which there must be 1 to 2^25, on at most 8 axes
size_t CountElements(const Shape& shape);

/// @return the place in @p shape of @p axis, which counts from the end if it is negative
size_t FindAxis(const Shape& shape, double axis);

/// @return input @p index of @p node, which must be a constant of @p graph
const Tensor& GetConstant(const Graph& graph, const Node& node, size_t index);

/// @return whether @p node only moves the elements of its first input, or of all for Concat
bool OnlyMoves(const Node& node);

/// @return where @p node, which only moves them, puts the elements of inputs of these @p shapes
Layout Move(const Graph& graph, const Node& node, const std::vector<Shape>& shapes);

/// @return how a tensor of shape @p from is broadcast to one of shape @p to, which may gain axes
Layout Broadcast(Shape from, Shape to);

} // namespace ns3::innet::ml::onnx

#endif // INNET_ONNX_SHAPES_H
