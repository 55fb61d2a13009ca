// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-onnx-graph.h"

#include "ns3/innet-error.h"
#include "ns3/innet-quantity.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <protozero/pbf_reader.hpp>

namespace ns3::innet::nesoi::onnx
{
namespace
{

using protozero::pbf_reader;
using protozero::pbf_wire_type;

constexpr uint64_t MAX_VALUES = 1 << 25; // in all tensors together
constexpr size_t MAX_NODES = 1 << 16;

/// The case label of a field. One of another wire type matches no label, and is skipped.
constexpr uint32_t
Tag(uint32_t field, pbf_wire_type type = pbf_wire_type::length_delimited)
{
    return protozero::tag_and_type(field, type);
}

/// TensorProto.DataType to bytes; 0 for what is no floating-point type that we read.
size_t
SizeOf(int64_t type)
{
    constexpr int FLOAT = 1;
    constexpr int FLOAT16 = 10;
    constexpr int DOUBLE = 11;
    return type == FLOAT ? 4 : (type == DOUBLE ? 8 : (type == FLOAT16 ? 2 : 0));
}

double
FromHalf(uint64_t bits)
{
    const int exponent = static_cast<int>(bits >> 10 & 31);
    const double fraction = static_cast<double>(bits & 1023) + (exponent == 0 ? 0 : 1024);
    const double magnitude =
        exponent == 31 ? HUGE_VAL : std::ldexp(fraction, std::max(exponent, 1) - 25);
    return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

/// Appends little-endian numbers of @p size bytes each: raw data, or a packed field.
void
AppendRaw(std::string_view bytes, size_t size, std::vector<double>& values)
{
    if (bytes.size() / size + values.size() > MAX_VALUES)
    {
        throw InputError(Concat("a tensor has more than ", MAX_VALUES, " values"));
    }
    for (; bytes.size() >= size; bytes.remove_prefix(size))
    {
        uint64_t bits = 0;
        for (size_t i = size; i-- > 0;)
        {
            bits = bits << 8 | static_cast<uint8_t>(bytes[i]);
        }
        const auto narrow = static_cast<uint32_t>(bits);
        float single = 0;
        double wide = 0;
        std::memcpy(&single, &narrow, sizeof single);
        std::memcpy(&wide, &bits, sizeof wide);
        values.push_back(size == 2 ? FromHalf(bits) : (size == 4 ? single : wide));
    }
}

class Decoder
{
  public:
    explicit Decoder(const std::string& path)
        : m_folder(path.substr(0, path.rfind('/') + 1))
    {
    }

    Graph DecodeGraph(pbf_reader in)
    {
        Graph graph;
        while (in.next())
        {
            switch (in.tag_and_type())
            {
            case Tag(1):
                graph.nodes.push_back(DecodeNode(in.get_message()));
                break;
            case Tag(5):
                graph.constants.insert(DecodeTensor(in.get_message()));
                break;
            case Tag(11):
                graph.inputs.push_back(Text(in.get_message(), 1));
                break;
            default:
                in.skip();
            }
            if (graph.nodes.size() + graph.constants.size() + graph.inputs.size() > MAX_NODES)
            {
                throw InputError(Concat("has more than ", MAX_NODES, " nodes and tensors"));
            }
        }
        // Older files list their initialisers among the inputs.
        const auto isConstant = [&](const std::string& name) {
            return graph.constants.count(name) != 0;
        };
        graph.inputs.erase(std::remove_if(graph.inputs.begin(), graph.inputs.end(), isConstant),
                           graph.inputs.end());
        return graph;
    }

  private:
    static std::string Text(pbf_reader in, uint32_t field)
    {
        return in.next(field, pbf_wire_type::length_delimited) ? in.get_string() : "";
    }

    Node DecodeNode(pbf_reader in)
    {
        Node node;
        while (in.next())
        {
            switch (in.tag_and_type())
            {
            case Tag(1):
                node.inputs.push_back(in.get_string());
                break;
            case Tag(2):
                node.outputs.push_back(in.get_string());
                break;
            case Tag(3):
                node.name = in.get_string();
                break;
            case Tag(4):
                node.op = in.get_string();
                break;
            case Tag(5):
                node.attributes.insert(DecodeAttribute(in.get_message()));
                break;
            default:
                in.skip();
            }
        }
        return node;
    }

    std::pair<std::string, Tensor> DecodeAttribute(pbf_reader in)
    {
        std::pair<std::string, Tensor> attribute;
        std::vector<double>& values = attribute.second.values;
        while (in.next())
        {
            switch (in.tag_and_type())
            {
            case Tag(1):
                attribute.first = in.get_string();
                break;
            case Tag(2, pbf_wire_type::fixed32):
            case Tag(7, pbf_wire_type::fixed32):
                values.push_back(in.get_float());
                break;
            case Tag(3, pbf_wire_type::varint):
                values.push_back(static_cast<double>(in.get_int64()));
                break;
            case Tag(5):
                attribute.second = DecodeTensor(in.get_message()).second;
                break;
            case Tag(7):
                AppendRaw(in.get_string(), 4, values);
                break;
            default:
                in.skip();
            }
        }
        return attribute;
    }

    std::pair<std::string, Tensor> DecodeTensor(pbf_reader in)
    {
        std::string name;
        Tensor tensor;
        size_t size = 0;
        std::string raw;
        std::map<std::string, std::string> external;
        while (in.next())
        {
            switch (in.tag_and_type())
            {
            case Tag(1, pbf_wire_type::varint):
                tensor.shape.push_back(in.get_int64());
                break;
            case Tag(1):
                for (const int64_t length : in.get_packed_int64())
                {
                    tensor.shape.push_back(length);
                }
                break;
            case Tag(2, pbf_wire_type::varint):
                size = SizeOf(in.get_int64());
                break;
            case Tag(4, pbf_wire_type::fixed32):
                tensor.values.push_back(in.get_float());
                break;
            case Tag(4):
                AppendRaw(in.get_string(), 4, tensor.values);
                break;
            case Tag(8):
                name = in.get_string();
                break;
            case Tag(9):
                raw = in.get_string();
                break;
            case Tag(10):
                AppendRaw(in.get_string(), 8, tensor.values);
                break;
            case Tag(13): {
                const pbf_reader entry = in.get_message();
                external[Text(entry, 1)] = Text(entry, 2);
                break;
            }
            default:
                in.skip();
            }
        }
        if (size != 0)
        {
            AppendRaw(external.empty() ? raw : ReadExternal(external), size, tensor.values);
        }
        CheckShape(name, tensor);
        return {name, std::move(tensor)};
    }

    /// PyTorch's exporter keeps the weights in MODEL.onnx.data.
    std::string_view ReadExternal(std::map<std::string, std::string>& keys)
    {
        const std::string& location = keys["location"];
        if (location.empty() || location.find('/') != std::string::npos)
        {
            throw InputError("external data must lie beside the model, not at " + Quote(location));
        }
        if (location != m_externalName)
        {
            m_external = ReadBinaryFile(m_folder + location);
            m_externalName = location;
        }
        const auto size = static_cast<int64_t>(m_external.size());
        const int64_t offset =
            keys.count("offset") != 0 ? ParseInteger(keys["offset"], 0, size) : 0;
        const int64_t length =
            keys.count("length") != 0 ? ParseInteger(keys["length"], 0, size - offset) : size;
        return std::string_view(m_external).substr(offset, length);
    }

    void CheckShape(const std::string& name, const Tensor& tensor)
    {
        double count = 1;
        for (const int64_t length : tensor.shape)
        {
            count *= static_cast<double>(std::max<int64_t>(length, 0));
        }
        if (!tensor.values.empty() && count != static_cast<double>(tensor.values.size()))
        {
            throw InputError(Concat("tensor ",
                                    Quote(name),
                                    " has ",
                                    tensor.values.size(),
                                    " values, but its shape has room for ",
                                    count));
        }
        m_values += tensor.values.size();
        if (m_values > MAX_VALUES)
        {
            throw InputError(Concat("has more than ", MAX_VALUES, " values"));
        }
    }

    std::string m_folder;
    std::string m_externalName;
    std::string m_external;
    uint64_t m_values = 0;
};

} // namespace

Graph
DecodeModel(const std::string& bytes, const std::string& path)
{
    try
    {
        pbf_reader model(bytes);
        if (model.next(7, pbf_wire_type::length_delimited))
        {
            return WithContext(path,
                               [&] { return Decoder(path).DecodeGraph(model.get_message()); });
        }
    }
    catch (const protozero::exception&)
    {
        throw InputError(path, 0, "is neither JSON nor a whole ONNX model");
    }
    throw InputError(path, 0, "is neither JSON nor an ONNX model with a graph");
}

} // namespace ns3::innet::nesoi::onnx
