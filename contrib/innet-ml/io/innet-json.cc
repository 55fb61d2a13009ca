// SPDX-License-Identifier: GPL-2.0-only

#include "innet-document-assembler.h"
#include "innet-text-file.h"

#include "ns3/innet-error.h"

#include <cmath>
#include <cstring>
#include <iterator>
#include <nlohmann/json.hpp>
#include <tuple>

namespace ns3::innet
{

namespace
{

/// How far the parser has read.
struct Lines
{
    std::size_t current = 1; ///< Of the next character.
    std::size_t token = 1;   ///< Of the last one that was not blank.
};

/// The parser tells no positions, so the iterator that feeds it counts the lines.
struct CountingIterator
{
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;
    using reference = const char&;

    std::string_view::const_iterator at;
    Lines* lines;

    reference operator*() const
    {
        return *at;
    }

    CountingIterator& operator++()
    {
        lines->current += *at == '\n' ? 1 : 0;
        lines->token = static_cast<unsigned char>(*at) > ' ' ? lines->current : lines->token;
        ++at;
        return *this;
    }

    bool operator!=(const CountingIterator& other) const
    {
        return at != other.at;
    }
};

Document
ToDocument(const nlohmann::json& scalar)
{
    return scalar.is_string()            ? Document(scalar.get<std::string>())
           : scalar.is_number_unsigned() ? Document(scalar.get<uint64_t>())
           : scalar.is_number_integer()  ? Document(scalar.get<int64_t>())
           : scalar.is_number_float()    ? Document(scalar.get<double>())
           : scalar.is_boolean()         ? Document(scalar.get<bool>())
                                         : Document();
}

} // namespace

std::string
Document::ToJson(bool indented) const
{
    using Json = nlohmann::ordered_json;
    const auto convert = [](const auto& self, const Document& value) -> Json {
        switch (value.m_kind)
        {
        case Kind::NONE:
            return nullptr;
        case Kind::BOOLEAN:
            return value.AsBool();
        case Kind::INTEGER:
            return value.m_negative ? Json(value.AsInteger()) : Json(value.m_bits);
        case Kind::REAL: {
            double real = 0;
            std::memcpy(&real, &value.m_bits, sizeof real);
            // A count that was kept in a double is written as one: 5, not 5.0.
            const bool whole = real == std::trunc(real) && std::fabs(real) < 1e15;
            return whole ? Json(static_cast<int64_t>(real)) : Json(real);
        }
        case Kind::TEXT:
            return value.m_text;
        case Kind::LIST: {
            Json::array_t list;
            for (const Document& item : value.m_items)
            {
                list.push_back(self(self, item));
            }
            return list;
        }
        default:
            Json::object_t map; // A vector: adding to it searches no keys.
            map.reserve(value.m_members.size());
            for (const auto& [key, member] : value.m_members)
            {
                map.emplace_back(key, self(self, member));
            }
            return map;
        }
    };
    return convert(convert, *this)
               .dump(indented ? 2 : -1, ' ', false, Json::error_handler_t::replace) +
           (indented ? "\n" : "");
}

Document
ParseJson(std::string_view text, const std::string& name)
{
    using Event = nlohmann::json::parse_event_t;
    Lines lines;
    DocumentAssembler assembler(name);
    // It answers false to each finished value, so that the library keeps no second copy.
    const auto take = [&](int /* depth */, Event event, const nlohmann::json& value) {
        switch (event)
        {
        case Event::key:
            assembler.SetKey(value.get<std::string>(), lines.token);
            return true;
        case Event::object_start:
        case Event::array_start:
            assembler.Add(event == Event::array_start ? Document::List() : Document::Map(),
                          lines.token);
            return true;
        case Event::value:
            assembler.Add(ToDocument(value), lines.token);
            return false;
        default:
            assembler.Close();
            return false;
        }
    };
    try
    {
        const CountingIterator begin = {text.begin(), &lines};
        const CountingIterator end = {text.end(), &lines};
        std::ignore =
            nlohmann::json::parse(begin, end, take, /* exceptions */ true, /* comments */ true);
        return assembler.Take();
    }
    catch (const nlohmann::json::exception& error)
    {
        // The library's text begins with its own error code and position.
        constexpr std::size_t LONGEST = 200;
        const std::string what = error.what();
        const std::size_t dash = what.find(" - ");
        const std::size_t begin = dash != std::string::npos ? dash + 3 : what.find("] ") + 2;
        throw InputError(name, lines.token, "not valid JSON: " + what.substr(begin, LONGEST));
    }
}

Document
ReadJsonFile(const std::string& path)
{
    return ParseJson(ReadTextFile(path), path);
}

} // namespace ns3::innet
