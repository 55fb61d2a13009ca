// SPDX-License-Identifier: GPL-2.0-only

#include "chakra-file.h"

#include "ns3/innet-error.h"
#include "ns3/innet-quantity.h"
#include "ns3/innet-text.h"

#include <cmath>
#include <protozero/pbf_reader.hpp>
#include <unistr.h>
#include <utility>

namespace ns3::innet
{

namespace
{

using protozero::pbf_reader;
using protozero::pbf_wire_type;

constexpr std::size_t MAX_NAME_BYTES = 120; ///< A kernel's name can run to thousands.

constexpr uint32_t
Field(uint32_t number, pbf_wire_type type = pbf_wire_type::length_delimited)
{
    return protozero::tag_and_type(number, type);
}

std::string_view
GetText(pbf_reader& message)
{
    const protozero::data_view view = message.get_view();
    return {view.data(), view.size()};
}

/// @return The start of @p text, up to the first byte that is not UTF-8.
std::string
MakeName(std::string_view text)
{
    text = text.substr(0, MAX_NAME_BYTES);
    const auto* first = reinterpret_cast<const uint8_t*>(text.data());
    const uint8_t* invalid = u8_check(first, text.size());
    return std::string(invalid != nullptr ? text.substr(0, invalid - first) : text);
}

/// An AttributeProto.
struct Attribute
{
    explicit Attribute(pbf_reader message)
    {
        while (message.next())
        {
            switch (message.tag_and_type())
            {
            case Field(1):
                name = GetText(message);
                break;
            case Field(3, pbf_wire_type::fixed64):
                number = message.get_double();
                break;
            case Field(5, pbf_wire_type::fixed32):
                number = message.get_float();
                break;
            case Field(7, pbf_wire_type::varint):
            case Field(9, pbf_wire_type::varint):
                number = static_cast<double>(message.get_int64());
                break;
            case Field(11, pbf_wire_type::varint):
            case Field(13, pbf_wire_type::varint):
            case Field(27, pbf_wire_type::varint):
                number = static_cast<double>(message.get_uint64());
                break;
            case Field(15, pbf_wire_type::varint):
            case Field(17, pbf_wire_type::varint):
                number = static_cast<double>(message.get_sint64());
                break;
            case Field(19, pbf_wire_type::fixed32):
                number = message.get_fixed32();
                break;
            case Field(21, pbf_wire_type::fixed64):
                number = static_cast<double>(message.get_fixed64());
                break;
            case Field(23, pbf_wire_type::fixed32):
                number = message.get_sfixed32();
                break;
            case Field(25, pbf_wire_type::fixed64):
                number = static_cast<double>(message.get_sfixed64());
                break;
            case Field(28):
                booleans = message.get_message();
                break;
            case Field(29):
            case Field(31):
                text = GetText(message);
                break;
            default:
                message.skip();
            }
        }
    }

    double GetNumber() const
    {
        if (!number || !std::isfinite(*number))
        {
            throw InputError(Concat(name, " is not a number"));
        }
        return *number;
    }

    uint64_t GetCount() const
    {
        const double value = GetNumber();
        if (value < 0 || value > 1e19 || value != std::floor(value))
        {
            throw InputError(Concat(name, " is ", value, ", not a whole number from 0"));
        }
        return static_cast<uint64_t>(value);
    }

    std::string_view name;
    std::optional<double> number;
    std::optional<std::string_view> text;
    pbf_reader booleans;
};

/// Appends a repeated field of varints, which may be packed or not.
template <typename T>
void
AppendVarints(pbf_reader& message, std::vector<T>& values)
{
    if (message.wire_type() == pbf_wire_type::varint)
    {
        values.push_back(static_cast<T>(message.get_uint64()));
        return;
    }
    if (message.wire_type() != pbf_wire_type::length_delimited)
    {
        throw InputError(Concat("its field ", message.tag(), " is no list of numbers"));
    }
    for (const uint64_t value : message.get_packed_uint64())
    {
        values.push_back(static_cast<T>(value));
    }
}

void
ReadAttribute(Attribute attribute, ChakraRecord& record)
{
    const std::string_view name = attribute.name;
    if (name == "is_cpu_op")
    {
        record.onCpu = attribute.GetNumber() != 0;
    }
    else if (name == "num_ops")
    {
        record.operations = attribute.GetNumber();
    }
    else if (name == "comm_type" || name == "comm_size")
    {
        (name == "comm_type" ? record.collective : record.bytes) = attribute.GetCount();
    }
    else if ((name == "comm_src" || name == "comm_dst") && attribute.GetNumber() != -1)
    {
        (name == "comm_src" ? record.source : record.destination) = attribute.GetCount();
    }
    else if (name == "comm_tag")
    {
        record.tag = attribute.GetNumber();
    }
    else if (name == "pg_name" || name == "comm_group")
    {
        record.group = attribute.text ? MakeName(*attribute.text) : Concat(attribute.GetCount());
        if (attribute.text && record.group != *attribute.text)
        {
            throw InputError(Concat(name, " must be UTF-8 of at most ", MAX_NAME_BYTES, " bytes"));
        }
    }
    else if (name == "involved_dim")
    {
        while (attribute.booleans.next(1))
        {
            AppendVarints(attribute.booleans, record.dimensions);
        }
    }
}

ChakraRecord
ReadNode(pbf_reader message)
{
    ChakraRecord record;
    std::vector<uint64_t> controls;
    pbf_reader inputs;
    uint64_t type = 0;
    bool fromPyTorch = false;
    while (message.next())
    {
        switch (message.tag_and_type())
        {
        case Field(1, pbf_wire_type::varint):
            record.id = message.get_uint64();
            break;
        case Field(2):
            record.name = MakeName(GetText(message));
            break;
        case Field(3, pbf_wire_type::varint):
            type = message.get_uint64();
            break;
        case Field(4):
        case Field(4, pbf_wire_type::varint):
            AppendVarints(message, controls);
            break;
        case Field(5):
        case Field(5, pbf_wire_type::varint):
            AppendVarints(message, record.parents);
            break;
        case Field(7, pbf_wire_type::varint):
            record.microseconds = message.get_uint64();
            break;
        case Field(8):
            inputs = message.get_message();
            break;
        case Field(10): {
            const Attribute attribute(message.get_message());
            fromPyTorch = fromPyTorch || attribute.name == "rf_id" || attribute.name == "tid";
            ReadAttribute(attribute, record);
            break;
        }
        default:
            if (message.tag() <= 10 && message.tag() != 6 && message.tag() != 9)
            {
                throw InputError(Concat("its field ", message.tag(), " is not as in a Node"));
            }
            message.skip();
        }
    }
    if (type > ChakraRecord::COLLECTIVE)
    {
        throw InputError(Concat("Chakra has no node type ", type));
    }
    record.type = static_cast<ChakraRecord::Type>(type);
    // In PyTorch's traces a control dependency is the calling function, which need not have ended.
    if (!fromPyTorch)
    {
        record.parents.insert(record.parents.end(), controls.begin(), controls.end());
    }
    if (record.name.find("process_group:init") != std::string::npos &&
        inputs.next(1, pbf_wire_type::length_delimited))
    {
        record.processGroups = GetText(inputs);
    }
    return record;
}

/// @return Whether the GlobalMetadata @p message is symbolic_tensor_graph's.
bool
ReadMetadata(pbf_reader message)
{
    bool symbolic = false;
    while (message.next())
    {
        if (message.wire_type() != pbf_wire_type::length_delimited)
        {
            throw InputError("a Chakra trace begins with its metadata, and this is not that");
        }
        const bool isAttribute = message.tag() == 2;
        const pbf_reader field = message.get_message();
        symbolic = symbolic || (isAttribute && Attribute(field).text == "symbolic_tensor_network");
    }
    return symbolic;
}

/// @return What @p read makes of @p record, the last of @p file.
template <typename Read>
auto
Decode(const ChakraFile& file, const std::string& record, const Read& read)
{
    try
    {
        return read(pbf_reader(record));
    }
    catch (const protozero::exception&)
    {
        file.Fail("it is no protocol buffer; the file is damaged, or no Chakra trace");
    }
    catch (const InputError& error)
    {
        file.Fail(error.what());
    }
}

} // namespace

ChakraFile::ChakraFile(std::string path)
    : m_file(std::move(path))
{
    if (!ReadRecord())
    {
        throw InputError(m_file.GetPath(), 0, "is empty");
    }
    m_symbolic = Decode(*this, m_record, ReadMetadata);
}

std::optional<ChakraRecord>
ChakraFile::Next()
{
    return ReadRecord() ? std::optional(Decode(*this, m_record, ReadNode)) : std::nullopt;
}

bool
ChakraFile::IsSymbolic() const
{
    return m_symbolic;
}

void
ChakraFile::Fail(const std::string& message) const
{
    throw InputError(m_file.GetPath(), 0, Concat("record ", m_number, ": ", message));
}

/// A record is its length, as a varint, and then a message.
bool
ChakraFile::ReadRecord()
{
    constexpr const char* CUT = "the file ends within it; it is cut short, or no Chakra trace";
    ++m_number;
    uint64_t length = 0;
    for (int shift = 0, byte = 0x80; (byte & 0x80) != 0; shift += 7, ++m_bytes)
    {
        char next = 0;
        if (m_file.Read(&next, 1) == 0)
        {
            if (shift == 0)
            {
                return false;
            }
            Fail(CUT);
        }
        byte = static_cast<uint8_t>(next);
        length |= static_cast<uint64_t>(byte & 0x7F) << shift;
        if (length > MAX_RECORD_BYTES || shift > 28)
        {
            Fail("it is longer than the limit of " + FormatBytes(MAX_RECORD_BYTES));
        }
    }
    m_record.resize(length);
    if (m_file.Read(m_record.data(), length) != length)
    {
        Fail(CUT);
    }
    const uint64_t before = std::exchange(m_bytes, m_bytes + length);
    if (m_bytes > MAX_BYTES)
    {
        Fail("the file holds more than the limit of " + FormatBytes(MAX_BYTES));
    }
    // Asking for the offset is a system call, so it is not done for each small record.
    if (m_bytes > MAX_RECORD_BYTES && (m_bytes >> 20 != before >> 20 || m_number % 1024 == 0) &&
        m_bytes / MAX_EXPANSION > m_file.GetOffset())
    {
        Fail(Concat("the file unpacks to more than the limit of ", MAX_EXPANSION, " times its ") +
             "size; if it is a trace, unpack it first");
    }
    return true;
}

} // namespace ns3::innet
