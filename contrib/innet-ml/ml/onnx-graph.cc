// SPDX-License-Identifier: GPL-2.0-only
#include "onnx-graph.h"

#include "ns3/innet-error.h"
#include "ns3/innet-quantity.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <protozero/pbf_reader.hpp>

namespace ns3::innet::ml::onnx
{
namespace
{

using protozero::pbf_reader;
using protozero::pbf_wire_type;

constexpr uint64_t MAX_VALUES = 1 << 25; // in all tensors together
constexpr size_t MAX_NODES = 1 << 16;
constexpr size_t MAX_STRINGS = 1 << 21; // in a tensor; each node of a tree has one

/// The case label of a field. One of another wire type matches no label, and is skipped.
constexpr uint32_t
Tag(uint32_t field, pbf_wire_type type = pbf_wire_type::length_delimited)
{
    return protozero::tag_and_type(field, type);
}

/// A DataType to bytes; 0 for what is no number that we read.
size_t
SizeOf(int64_t type)
{
    static const std::map<int64_t, size_t> sizes{{FLOAT, 4},
                                                 {INT32, 4},
                                                 {INT64, 8},
                                                 {BOOL, 1},
                                                 {FLOAT16, 2},
                                                 {DOUBLE, 8}};
    return sizes.count(type) != 0 ? sizes.at(type) : 0;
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

/// Appends little-endian numbers of @p type: raw data, or a packed field.
void
AppendRaw(std::string_view bytes, int64_t type, std::vector<double>& values)
{
    const size_t size = SizeOf(type);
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
        const int64_t whole = size == 4 ? static_cast<int32_t>(narrow) : static_cast<int64_t>(bits);
        const double real = size == 2 ? FromHalf(bits) : (size == 4 ? single : wide);
        values.push_back(IsReal(type) ? real : static_cast<double>(whole));
    }
}

/// Appends the integer at which @p in stands, or all of a packed field.
void
AppendIntegers(pbf_reader& in, std::vector<double>& values)
{
    if (in.wire_type() == pbf_wire_type::varint)
    {
        values.push_back(static_cast<double>(in.get_int64()));
        return;
    }
    for (const int64_t value : in.get_packed_int64())
    {
        values.push_back(static_cast<double>(value));
        if (values.size() > MAX_VALUES)
        {
            throw InputError(Concat("a tensor has more than ", MAX_VALUES, " values"));
        }
    }
}

void
AppendString(pbf_reader& in, std::vector<std::string>& texts)
{
    if (texts.size() == MAX_STRINGS)
    {
        throw InputError(Concat("a tensor has more than ", MAX_STRINGS, " strings"));
    }
    texts.push_back(in.get_string());
}

/// @return the lengths in a ValueInfoProto: its type, tensor_type, shape, and each dim's dim_value
Shape
DecodeShape(pbf_reader in)
{
    for (const uint32_t field : {2, 1, 2})
    {
        in = in.next(field, pbf_wire_type::length_delimited) ? in.get_message() : pbf_reader();
    }
    Shape shape;
    while (in.next(1, pbf_wire_type::length_delimited))
    {
        pbf_reader length = in.get_message();
        shape.push_back(length.next(1, pbf_wire_type::varint) ? length.get_int64() : 0);
    }
    return shape;
}

std::string
Text(pbf_reader in, uint32_t field)
{
    return in.next(field, pbf_wire_type::length_delimited) ? in.get_string() : "";
}

int64_t
FindOpset(pbf_reader model)
{
    while (model.next(8, pbf_wire_type::length_delimited))
    {
        pbf_reader set = model.get_message();
        const std::string domain = Text(set, 1);
        if ((domain.empty() || domain == "ai.onnx") && set.next(2, pbf_wire_type::varint))
        {
            return set.get_int64();
        }
    }
    return INT64_MAX;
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
                graph.nodes.back().index = graph.nodes.size() - 1;
                break;
            case Tag(5):
                graph.constants.insert(DecodeTensor(in.get_message()));
                break;
            case Tag(11): {
                const pbf_reader input = in.get_message();
                graph.shapes[graph.inputs.emplace_back(Text(input, 1))] = DecodeShape(input);
                break;
            }
            case Tag(12):
                graph.outputs.push_back(Text(in.get_message(), 1));
                break;
            default:
                in.skip();
            }
            if (graph.nodes.size() + graph.constants.size() + graph.inputs.size() +
                    graph.outputs.size() >
                MAX_NODES)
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
    Node DecodeNode(pbf_reader in)
    {
        Node node;
        const std::string domain = Text(in, 7);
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
        if (!domain.empty() && domain != "ai.onnx" && domain != "ai.onnx.ml")
        {
            node.op = domain + "." + node.op;
        }
        return node;
    }

    std::pair<std::string, Tensor> DecodeAttribute(pbf_reader in)
    {
        std::pair<std::string, Tensor> attribute;
        std::vector<double>& values = attribute.second.values;
        bool isList = false;
        while (in.next())
        {
            isList = isList || (in.tag() >= 7 && in.tag() <= 9);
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
            case Tag(8, pbf_wire_type::varint):
            case Tag(8):
                AppendIntegers(in, values);
                attribute.second.type = INT64;
                break;
            case Tag(4):
            case Tag(9):
                AppendString(in, attribute.second.texts);
                attribute.second.type = STRING;
                break;
            case Tag(5):
                attribute.second = DecodeTensor(in.get_message()).second;
                m_values -= values.size(); // counted again below
                break;
            case Tag(7):
                AppendRaw(in.get_string(), FLOAT, values);
                break;
            default:
                in.skip();
            }
        }
        if (isList)
        {
            attribute.second.shape = {
                static_cast<int64_t>(values.size() + attribute.second.texts.size())};
        }
        CheckShape(attribute.first, attribute.second);
        return attribute;
    }

    std::pair<std::string, Tensor> DecodeTensor(pbf_reader in)
    {
        std::string name;
        Tensor tensor;
        std::vector<double> integers;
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
                tensor.type = in.get_int64();
                break;
            case Tag(4, pbf_wire_type::fixed32):
                tensor.values.push_back(in.get_float());
                break;
            case Tag(4):
                AppendRaw(in.get_string(), FLOAT, tensor.values);
                break;
            case Tag(5, pbf_wire_type::varint):
            case Tag(5):
            case Tag(7, pbf_wire_type::varint):
            case Tag(7):
                AppendIntegers(in, integers);
                break;
            case Tag(6):
                AppendString(in, tensor.texts);
                break;
            case Tag(8):
                name = in.get_string();
                break;
            case Tag(9):
                raw = in.get_string();
                break;
            case Tag(10):
                AppendRaw(in.get_string(), DOUBLE, tensor.values);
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
        if (SizeOf(tensor.type) != 0)
        {
            for (const double value : integers)
            {
                // A half is stored as its bits.
                tensor.values.push_back(
                    tensor.type == FLOAT16 ? FromHalf(std::clamp(value, 0.0, 65535.0)) : value);
            }
            AppendRaw(external.empty() ? raw : ReadExternal(external), tensor.type, tensor.values);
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
        const size_t found = tensor.values.size() + tensor.texts.size();
        if (found != 0 &&
            (count != static_cast<double>(found) ||
             (tensor.type == STRING ? tensor.texts.size() : tensor.values.size()) != found))
        {
            throw InputError(Concat("tensor ",
                                    Quote(name),
                                    " has ",
                                    found,
                                    " values, but its shape has room for ",
                                    count));
        }
        m_values += found;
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

bool
IsReal(int64_t type)
{
    return type == FLOAT || type == FLOAT16 || type == DOUBLE;
}

bool
Node::IsOneOf(std::initializer_list<const char*> ops) const
{
    return std::find(ops.begin(), ops.end(), op) != ops.end();
}

bool
Node::Has(size_t index) const
{
    return index < inputs.size() && !inputs[index].empty();
}

double
Node::Get(const std::string& key, double fallback) const
{
    const auto found = attributes.find(key);
    return found == attributes.end() || found->second.values.empty() ? fallback
                                                                     : found->second.values.front();
}

const Tensor&
Node::GetList(const std::string& key) const
{
    static const Tensor none;
    const auto found = attributes.find(attributes.count(key) != 0 ? key : key + "_as_tensor");
    return found == attributes.end() ? none : found->second;
}

std::string
Node::Where(const std::string& path) const
{
    return Concat(path,
                  ": node ",
                  name.empty() ? Concat(index) : Quote(name),
                  " (",
                  Quote(op),
                  ")");
}

Graph
DecodeModel(const std::string& bytes, const std::string& path)
{
    try
    {
        pbf_reader model(bytes);
        if (model.next(7, pbf_wire_type::length_delimited))
        {
            Graph graph =
                WithContext(path, [&] { return Decoder(path).DecodeGraph(model.get_message()); });
            graph.opset = FindOpset(pbf_reader(bytes));
            graph.producer = Text(pbf_reader(bytes), 2);
            return graph;
        }
    }
    catch (const protozero::exception&)
    {
        throw InputError(path, 0, "is neither JSON nor a whole ONNX model");
    }
    throw InputError(path, 0, "is neither JSON nor an ONNX model with a graph");
}

} // namespace ns3::innet::ml::onnx
