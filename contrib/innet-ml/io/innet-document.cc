// SPDX-License-Identifier: GPL-2.0-only

#include "innet-document.h"

#include "innet-document-assembler.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace ns3::innet
{

namespace
{

const char*
NameKind(Document::Kind kind)
{
    constexpr std::array<const char*, 7> NAMES =
        {"null", "true or false", "a whole number", "a number", "text", "a list", "a map"};
    return NAMES[static_cast<std::size_t>(kind)];
}

double
ToDouble(uint64_t bits)
{
    double value = 0;
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

/// Parses a value's text; the place, which is costly to spell out, is added only to an error.
template <typename Parse>
auto
ParseAt(const Document& value, const Parse& parse)
{
    try
    {
        return parse(value.ToText());
    }
    catch (const InputError& error)
    {
        value.Fail(error.what());
    }
}

} // namespace

Document::Document() = default;
Document::~Document() = default;
Document::Document(const Document& other) = default;
Document::Document(Document&& other) noexcept = default;
Document& Document::operator=(const Document& other) = default;
Document& Document::operator=(Document&& other) noexcept = default;

Document::Document(std::string text)
    : m_kind(Kind::TEXT),
      m_text(std::move(text))
{
}

Document::Document(const char* text)
    : Document(std::string(text))
{
}

void
Document::SetWhole(Kind kind, uint64_t bits, bool negative)
{
    m_kind = kind;
    m_bits = bits;
    m_negative = negative;
}

void
Document::SetReal(double value)
{
    m_kind = Kind::REAL;
    std::memcpy(&m_bits, &value, sizeof value);
}

Document
Document::List(std::initializer_list<Document> items)
{
    Document list;
    list.m_kind = Kind::LIST;
    list.m_items = items;
    return list;
}

Document
Document::Map(std::initializer_list<Member> members)
{
    Document map;
    map.m_kind = Kind::MAP;
    map.m_members = members;
    return map;
}

Document&
Document::Append(Document item)
{
    m_kind = IsNull() ? Kind::LIST : m_kind;
    Require(Kind::LIST);
    return m_items.emplace_back(std::move(item));
}

Document&
Document::Set(const std::string& key, Document value)
{
    m_kind = IsNull() ? Kind::MAP : m_kind;
    Require(Kind::MAP);
    for (auto& [name, old] : m_members)
    {
        if (name == key)
        {
            return old = std::move(value);
        }
    }
    return m_members.emplace_back(key, std::move(value)).second;
}

Document::Kind
Document::GetKind() const
{
    return m_kind;
}

bool
Document::IsNull() const
{
    return m_kind == Kind::NONE;
}

bool
Document::IsBool() const
{
    return m_kind == Kind::BOOLEAN;
}

bool
Document::IsNumber() const
{
    return m_kind == Kind::INTEGER || m_kind == Kind::REAL;
}

bool
Document::IsText() const
{
    return m_kind == Kind::TEXT;
}

bool
Document::IsList() const
{
    return m_kind == Kind::LIST;
}

bool
Document::IsMap() const
{
    return m_kind == Kind::MAP;
}

void
Document::Require(Kind kind) const
{
    if (m_kind != kind)
    {
        const std::string found = IsList() || IsMap() ? NameKind(m_kind) : Quote(ToText());
        Fail(Concat("expected ", NameKind(kind), ", found ", IsText() ? "the text " : "", found));
    }
}

const Document*
Document::Find(std::string_view key) const
{
    for (const auto& [name, value] : GetMembers())
    {
        if (name == key)
        {
            return value.IsNull() ? nullptr : &value;
        }
    }
    return nullptr;
}

bool
Document::Has(std::string_view key) const
{
    return Find(key) != nullptr;
}

const Document&
Document::At(std::string_view key) const
{
    for (const auto& [name, value] : GetMembers())
    {
        if (name == key)
        {
            return value;
        }
    }
    for (const auto& [name, value] : m_members)
    {
        if (ToLower(name) == ToLower(key))
        {
            value.Fail("letter case counts in a key; write " + Quote(key));
        }
    }
    Fail("the key " + Quote(key) + " is missing");
}

const Document&
Document::At(std::size_t index) const
{
    if (index >= GetItems().size())
    {
        Fail(Concat("expected at least ", index + 1, " items, found ", m_items.size()));
    }
    return m_items[index];
}

Document
Document::Get(std::string_view key, const Document& fallback) const
{
    const Document* value = Find(key);
    return value != nullptr ? *value : fallback;
}

const std::vector<Document>&
Document::GetItems() const
{
    Require(Kind::LIST);
    return m_items;
}

const std::vector<Document>&
Document::GetItems(std::string_view key) const
{
    static const std::vector<Document> none;
    const Document* list = Find(key);
    return list != nullptr ? list->GetItems() : none;
}

std::vector<std::string>
Document::GetTexts(std::string_view key) const
{
    std::vector<std::string> texts;
    for (const Document& item : GetItems(key))
    {
        texts.push_back(item.AsText());
    }
    return texts;
}

const std::vector<Document::Member>&
Document::GetMembers() const
{
    Require(Kind::MAP);
    return m_members;
}

bool
Document::AsBool() const
{
    Require(Kind::BOOLEAN);
    return m_bits != 0;
}

int64_t
Document::AsInteger(int64_t least, int64_t most) const
{
    const auto value = static_cast<int64_t>(m_bits);
    if (m_kind == Kind::INTEGER && (value < 0) == m_negative && value >= least && value <= most)
    {
        return value;
    }
    Require(IsNumber() ? m_kind : Kind::INTEGER);
    return ParseAt(*this, [=](const std::string& text) { return ParseInteger(text, least, most); });
}

uint64_t
Document::AsUnsigned(uint64_t most) const
{
    if (m_kind == Kind::INTEGER && !m_negative && m_bits <= most)
    {
        return m_bits;
    }
    Require(IsNumber() ? m_kind : Kind::INTEGER);
    return ParseAt(*this, [=](const std::string& text) { return ParseUnsigned(text, most); });
}

double
Document::AsReal(double least, double most) const
{
    Require(IsNumber() ? m_kind : Kind::REAL);
    double value = ToDouble(m_bits);
    if (m_kind == Kind::INTEGER)
    {
        value = m_negative ? static_cast<double>(static_cast<int64_t>(m_bits))
                           : static_cast<double>(m_bits);
    }
    if (!std::isfinite(value))
    {
        Fail("expected a finite number");
    }
    if (value < least || value > most)
    {
        Fail(value < least ? Concat(value, " is below ", least)
                           : Concat(value, " is above ", most));
    }
    return value;
}

const std::string&
Document::AsText() const
{
    Require(Kind::TEXT);
    return m_text;
}

uint64_t
Document::AsBytes() const
{
    return ParseAt(*this, ParseBytes);
}

uint64_t
Document::AsRate() const
{
    return ParseAt(*this, ParseRate);
}

Picoseconds
Document::AsDuration() const
{
    return ParseAt(*this, ParseDuration);
}

std::string
Document::ToText() const
{
    switch (m_kind)
    {
    case Kind::NONE:
        return "null";
    case Kind::BOOLEAN:
        return Concat(m_bits != 0);
    case Kind::INTEGER:
        return m_negative ? Concat(static_cast<int64_t>(m_bits)) : Concat(m_bits);
    case Kind::REAL:
        return FormatReal(ToDouble(m_bits));
    case Kind::TEXT:
        return m_text;
    default:
        return ToJson(false);
    }
}

void
Document::AllowOnly(const std::vector<std::string>& keys) const
{
    for (const auto& [key, value] : GetMembers())
    {
        if (std::find(keys.begin(), keys.end(), key) == keys.end())
        {
            const std::string hint = Suggest(key, keys);
            value.Fail("unknown key" + (hint.empty() ? "; expected " + Join(keys, ", ") : hint));
        }
    }
}

int
Document::RequireFormat(int newest) const
{
    const Document& format = At("format");
    const auto version = static_cast<int>(format.AsInteger(1, std::numeric_limits<int>::max()));
    if (version > newest)
    {
        format.Fail(Concat("written by a later release; this one reads up to format ", newest));
    }
    return version;
}

std::size_t
Document::GetLineNumber() const
{
    return m_line;
}

std::string
Document::Where() const
{
    if (!m_place)
    {
        return "";
    }
    std::string path = m_index < 0 ? "" : Concat('[', m_index, ']');
    const Place* place = m_place.get();
    for (; place->parent; place = place->parent.get())
    {
        path.insert(0, place->name);
    }
    path.erase(0, StartsWith(path, ".") ? 1 : 0);
    return Concat(place->name, ':', m_line, path.empty() ? "" : ": ", path);
}

void
Document::Fail(const std::string& message) const
{
    throw InputError(m_place ? Where() + ": " + message : message);
}

bool
Document::operator==(const Document& other) const
{
    if (IsNumber() && other.IsNumber())
    {
        return ToText() == other.ToText();
    }
    return m_kind == other.m_kind && m_bits == other.m_bits && m_text == other.m_text &&
           m_items == other.m_items && m_members == other.m_members;
}

} // namespace ns3::innet
