// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_ONNX_GRAPH_H
#define INNET_ONNX_GRAPH_H

#include <cstdint>
#include <map>
#include <string>
#include <vector>

/// @file
/// The part of an ONNX file that classifiers use. Field numbers are those of onnx.proto.

namespace ns3::innet::ml::onnx
{

using Shape = std::vector<int64_t>; ///< Rows come first

/// The values of TensorProto.DataType that we read.
enum DataType : int64_t
{
    FLOAT = 1,
    INT32 = 6,
    INT64 = 7,
    STRING = 8,
    BOOL = 9,
    FLOAT16 = 10,
    DOUBLE = 11
};

/// @return whether @p type is one of the three kinds of floating-point number
bool IsReal(int64_t type);

/// A constant. One of a type that we do not read has neither values nor texts.
struct Tensor
{
    Shape shape;                      ///< Empty for a scalar
    std::vector<double> values;       ///< All of them, if they are numbers
    std::vector<std::string> texts{}; ///< Likewise, if they are strings
    int64_t type = FLOAT;             ///< A DataType
};

/// An operator.
struct Node
{
    std::string name; ///< May be empty
    size_t index = 0; ///< Its place in the file
    std::string op;   ///< Such as "Gemm"; after its domain, unless that is ONNX's own
    std::vector<std::string> inputs;  ///< Names of tensors; "" for an optional one that is left out
    std::vector<std::string> outputs; ///< Names of tensors
    std::map<std::string, Tensor> attributes; ///< Those that are numbers, texts, lists or tensors

    /// @return whether the operator is one of @p ops
    bool IsOneOf(std::initializer_list<const char*> ops) const;

    /// @return whether input @p index is given
    bool Has(size_t index) const;

    /// @return the number in attribute @p key, or else @p fallback
    double Get(const std::string& key, double fallback) const;

    /// @return attribute @p key, or its other form KEY_as_tensor; an empty one if it has neither
    const Tensor& GetList(const std::string& key) const;

    /// @return "FILE: node NAME (OP)", for messages
    std::string Where(const std::string& path) const;
};

/// A model.
struct Graph
{
    std::vector<Node> nodes;                 ///< Each after those that it reads
    std::map<std::string, Tensor> constants; ///< The initialisers
    std::vector<std::string> inputs;         ///< Those that are no initialisers
    std::map<std::string, Shape> shapes;     ///< Of the inputs, as declared; 0 for an open length
    std::vector<std::string> outputs;        ///< Names of tensors
    std::string producer;                    ///< The program that wrote it
    int64_t opset = INT64_MAX;               ///< The version of ONNX's own operators
};

/// Decodes a ModelProto. Graphs within graphs are skipped, so nothing nests. Throws InputError.
Graph DecodeModel(const std::string& bytes, const std::string& path);

/// Gives a graph with an input for each column of a table one input. @return the columns' names
std::vector<std::string> JoinInputs(Graph& graph);

/// Replaces each LinearClassifier and linear SVMClassifier by plain operators that give the same
/// class.
void ExpandLinearClassifiers(Graph& graph, const std::string& path);

} // namespace ns3::innet::ml::onnx

#endif // INNET_ONNX_GRAPH_H
