// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_ONNX_GRAPH_H
#define NESOI_ONNX_GRAPH_H

#include <cstdint>
#include <map>
#include <string>
#include <vector>

/// @file
/// The part of an ONNX file that dense networks use. Field numbers are those of onnx.proto.

namespace ns3::innet::nesoi::onnx
{

/// A constant.
struct Tensor
{
    std::vector<int64_t> shape; ///< Rows come first
    std::vector<double> values; ///< All of them; none unless they are floating-point numbers
};

/// An operator.
struct Node
{
    std::string name;                 ///< May be empty
    std::string op;                   ///< Such as "Gemm"
    std::vector<std::string> inputs;  ///< Names of tensors; "" for an optional one that is left out
    std::vector<std::string> outputs; ///< Names of tensors
    std::map<std::string, Tensor> attributes; ///< Those that are numbers, lists or tensors
};

/// A model.
struct Graph
{
    std::vector<Node> nodes;                 ///< Each after those that it reads
    std::map<std::string, Tensor> constants; ///< The initialisers
    std::vector<std::string> inputs;         ///< Those that are no initialisers
};

/// Decodes a ModelProto. Graphs within graphs are skipped, so nothing nests. Throws InputError.
Graph DecodeModel(const std::string& bytes, const std::string& path);

} // namespace ns3::innet::nesoi::onnx

#endif // NESOI_ONNX_GRAPH_H
