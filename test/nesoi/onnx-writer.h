// SPDX-License-Identifier: GPL-2.0-only
#ifndef ONNX_WRITER_H
#define ONNX_WRITER_H

#include "ns3/innet-text.h"

#include <map>
#include <protozero/pbf_writer.hpp>

namespace ns3::innet::nesoi
{

/// Writes an ONNX model whose input is "x", and whose output is that of its last node.
class Onnx
{
  public:
    using Integers = std::vector<int64_t>; ///< A shape, or an attribute

    /// Adds a tensor of floats.
    Onnx& Constant(const std::string& name, const Integers& shape, const std::vector<float>& values)
    {
        // Raw, as PyTorch writes, for matrices; a packed list, as scikit-learn does, for the rest.
        return Tensor(name, shape, 1, [&](protozero::pbf_writer& tensor) {
            tensor.add_packed_float(shape.size() == 2 ? 9 : 4, values.begin(), values.end());
        });
    }

    /// Adds a list of whole numbers.
    Onnx& List(const std::string& name, const Integers& values)
    {
        return Tensor(name,
                      {static_cast<int64_t>(values.size())},
                      7,
                      [&](protozero::pbf_writer& tensor) {
                          tensor.add_packed_int64(7, values.begin(), values.end());
                      });
    }

    /// Adds a list of strings.
    Onnx& Texts(const std::string& name, const std::vector<std::string>& texts)
    {
        return Tensor(name,
                      {static_cast<int64_t>(texts.size())},
                      8,
                      [&](protozero::pbf_writer& tensor) {
                          for (const std::string& text : texts)
                          {
                              tensor.add_string(6, text);
                          }
                      });
    }

    /// Adds a node. Among its inputs, "_" stands for the last node's output.
    Onnx& Node(const std::string& op,
               const std::vector<std::string>& inputs = {"_"},
               const std::map<std::string, Integers>& attributes = {})
    {
        protozero::pbf_writer graph(m_graph);
        protozero::pbf_writer node(graph, 1);
        for (const std::string& input : inputs)
        {
            node.add_string(1,
                            input == "_" ? m_last
                                         : (m_marks.count(input) != 0 ? m_marks.at(input) : input));
        }
        m_last = Concat(op, m_nodes++);
        node.add_string(2, m_last);
        node.add_string(4, op);
        for (const auto& [name, values] : attributes)
        {
            protozero::pbf_writer attribute(node, 5);
            attribute.add_string(1, name);
            for (const int64_t value : values)
            {
                attribute.add_int64(values.size() == 1 ? 3 : 8, value);
            }
        }
        return *this;
    }

    /// Lets later nodes call the last node's output @p name.
    Onnx& As(const std::string& name)
    {
        m_marks[name] = m_last;
        return *this;
    }

    /// @return the file
    std::string Bytes() const
    {
        std::string whole = m_graph;
        protozero::pbf_writer graph(whole);
        protozero::pbf_writer(graph, 11).add_string(1, "x");
        protozero::pbf_writer(graph, 12).add_string(1, m_last);
        std::string bytes;
        protozero::pbf_writer model(bytes);
        model.add_int64(1, 8);
        model.add_message(7, whole);
        return bytes;
    }

  private:
    template <typename AddValues>
    Onnx& Tensor(const std::string& name, const Integers& shape, int type, AddValues addValues)
    {
        protozero::pbf_writer graph(m_graph);
        protozero::pbf_writer tensor(graph, 5);
        for (const int64_t length : shape)
        {
            tensor.add_int64(1, length);
        }
        tensor.add_int32(2, type);
        tensor.add_string(8, name);
        addValues(tensor);
        return *this;
    }

    std::string m_graph;
    std::string m_last = "x";
    std::map<std::string, std::string> m_marks;
    int m_nodes = 0;
};

} // namespace ns3::innet::nesoi

#endif // ONNX_WRITER_H
