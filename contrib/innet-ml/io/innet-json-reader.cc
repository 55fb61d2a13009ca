// SPDX-License-Identifier: GPL-2.0-only

#include "innet-document-assembler.h"
#include "innet-text-file.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <iterator>
#include <nlohmann/json.hpp>

namespace ns3::innet
{

namespace
{

/// A value takes some hundred bytes of memory, and as few as two of the file.
constexpr std::size_t MAX_VALUES = std::size_t{1} << 25;

/// Counts the commas outside strings, which is far quicker than parsing up to the limit.
void
CheckValueCount(std::string_view text, const std::string& name)
{
    if (text.size() < 2 * MAX_VALUES)
    {
        return;
    }
    std::size_t commas = 0;
    bool quoted = false;
    for (std::size_t at = 0; at < text.size(); ++at)
    {
        quoted = quoted != (text[at] == '"');
        commas += text[at] == ',' && !quoted ? 1 : 0;
        at += text[at] == '\\' ? 1 : 0;
    }
    if (commas >= MAX_VALUES)
    {
        throw InputError(name, 0, Concat("holds more than the limit of ", MAX_VALUES, " values"));
    }
}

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

    const char* at;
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

/// Hands the parser's events to a DocumentAssembler.
class JsonListener : public nlohmann::json::json_sax_t
{
  public:
    JsonListener(const std::string& name, const Lines& lines)
        : m_name(name),
          m_lines(lines),
          m_assembler(name)
    {
    }

    Document Take()
    {
        return m_assembler.Take();
    }

    bool null() override
    {
        return Add(Document());
    }

    bool boolean(bool value) override
    {
        return Add(value);
    }

    bool number_integer(number_integer_t value) override
    {
        return Add(value);
    }

    bool number_unsigned(number_unsigned_t value) override
    {
        return Add(value);
    }

    bool number_float(number_float_t value, const string_t& /* text */) override
    {
        return Add(value);
    }

    bool string(string_t& value) override
    {
        return Add(std::move(value));
    }

    bool binary(binary_t& /* value */) override
    {
        return false;
    }

    bool start_object(std::size_t /* size */) override
    {
        return Add(Document::Map());
    }

    bool key(string_t& value) override
    {
        m_assembler.SetKey(value, m_lines.token);
        return true;
    }

    bool end_object() override
    {
        m_assembler.Close();
        return true;
    }

    bool start_array(std::size_t /* size */) override
    {
        return Add(Document::List());
    }

    bool end_array() override
    {
        return end_object();
    }

    bool parse_error(std::size_t /* offset */,
                     const std::string& /* token */,
                     const nlohmann::json::exception& error) override
    {
        // The library's text begins with its own error code and position.
        constexpr std::size_t LONGEST = 200;
        const std::string text = error.what();
        const std::size_t dash = text.find(" - ");
        const std::size_t begin = dash != std::string::npos ? dash + 3 : text.find("] ") + 2;
        throw InputError(m_name, m_lines.token, "not valid JSON: " + text.substr(begin, LONGEST));
    }

  private:
    bool Add(Document value)
    {
        m_assembler.Add(std::move(value), m_lines.token);
        return true;
    }

    const std::string& m_name;
    const Lines& m_lines;
    DocumentAssembler m_assembler;
};

} // namespace

Document
ParseJson(std::string_view text, const std::string& name)
{
    CheckValueCount(text, name);
    Lines lines;
    JsonListener listener(name, lines);
    // The parser is used directly: json::sax_parse would compile five binary formats too.
    using Input = nlohmann::detail::iterator_input_adapter<CountingIterator>;
    const char* first = text.data();
    const CountingIterator begin = {first, &lines};
    const CountingIterator end = {first + text.size(), &lines};
    nlohmann::detail::parser<nlohmann::json, Input>(Input(begin, end), nullptr, true, true)
        .sax_parse(&listener);
    return listener.Take();
}

Document
ReadJsonFile(const std::string& path)
{
    return ParseJson(ReadTextFile(path), path);
}

} // namespace ns3::innet
