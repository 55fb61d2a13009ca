// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_DOCUMENT_H
#define INNET_DOCUMENT_H

#include "ns3/innet-quantity.h"

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace ns3::innet
{

/// The deepest nesting that the JSON and TOML readers take.
constexpr std::size_t MAX_DOCUMENT_DEPTH = 256;

/**
 * A JSON or TOML value that remembers where it was read. An accessor that does not find what it
 * is asked for throws an InputError such as "nic.toml:12: memory[2].bytes: expected a number".
 * Maps keep their keys in order, so equal documents print equal bytes.
 *
 * @code
 * const Document setup = ReadJsonFile(path);
 * const int64_t tiles = setup.At("tiles").AsInteger(1, 64);
 * Document out = Document::Map({{"format", 1}, {"names", Document::ListOf(names)}});
 * @endcode
 */
class Document
{
  public:
    /// A key of a map, and its value.
    using Member = std::pair<std::string, Document>;

    /// What a value is.
    enum class Kind : uint8_t
    {
        NONE,
        BOOLEAN,
        INTEGER,
        REAL,
        TEXT,
        LIST,
        MAP
    };

    /// JSON's null.
    Document();
    /// Text.
    Document(std::string text);
    /// Text.
    Document(const char* text);

    /// A Boolean, a whole number or a real one.
    template <typename T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
    Document(T value)
        : Document()
    {
        if constexpr (std::is_floating_point_v<T>)
        {
            SetReal(value);
        }
        else if constexpr (std::is_signed_v<T>)
        {
            SetWhole(Kind::INTEGER, static_cast<uint64_t>(int64_t{value}), value < 0);
        }
        else
        {
            SetWhole(std::is_same_v<T, bool> ? Kind::BOOLEAN : Kind::INTEGER, value, false);
        }
    }

    // Out of line, since inlining them at each use doubles the time to compile a writer.
    ~Document();
    Document(const Document& other);
    Document(Document&& other) noexcept;
    Document& operator=(const Document& other);
    Document& operator=(Document&& other) noexcept;

    /// @return A list of the items.
    static Document List(std::initializer_list<Document> items = {});

    /// @return A map of the members.
    static Document Map(std::initializer_list<Member> members = {});

    /// @return A list of a container's numbers, texts or documents.
    template <typename Container>
    static Document ListOf(const Container& items)
    {
        Document list = List();
        for (const auto& item : items)
        {
            list.Append(item);
        }
        return list;
    }

    /// Adds to a list; null becomes a list. @return The item in its place.
    Document& Append(Document item);

    /// Adds or replaces a member of a map; null becomes a map. @return The value in its place.
    Document& Set(const std::string& key, Document value);

    Kind GetKind() const;  ///< @return What this value is.
    bool IsNull() const;   ///< @return Whether it is null.
    bool IsBool() const;   ///< @return Whether it is true or false.
    bool IsNumber() const; ///< @return Whether it is a whole or a real number.
    bool IsText() const;   ///< @return Whether it is text.
    bool IsList() const;   ///< @return Whether it is a list.
    bool IsMap() const;    ///< @return Whether it is a map.

    /// @return A map's value for @p key; null if it has none, or JSON's null.
    const Document* Find(std::string_view key) const;

    /// @return Whether Find gives a value.
    bool Has(std::string_view key) const;

    /// @return The value for a key that the map must have.
    const Document& At(std::string_view key) const;

    /// @return An item that the list must have.
    const Document& At(std::size_t index) const;

    /// @return A map's value for @p key, or @p fallback.
    Document Get(std::string_view key, const Document& fallback) const;

    /// @return The items of a list.
    const std::vector<Document>& GetItems() const;

    /// @return The items of a map's list under @p key; none if the key is absent.
    const std::vector<Document>& GetItems(std::string_view key) const;

    /// @return Those items as text.
    std::vector<std::string> GetTexts(std::string_view key) const;

    /// @return The members of a map.
    const std::vector<Member>& GetMembers() const;

    /// @return True or false.
    bool AsBool() const;

    /// @return A whole number within the bounds.
    int64_t AsInteger(int64_t least = std::numeric_limits<int64_t>::min(),
                      int64_t most = std::numeric_limits<int64_t>::max()) const;

    /// @return A whole number that is not negative.
    uint64_t AsUnsigned(uint64_t most = std::numeric_limits<uint64_t>::max()) const;

    /// @return A finite number within the bounds.
    double AsReal(double least = std::numeric_limits<double>::lowest(),
                  double most = std::numeric_limits<double>::max()) const;

    const std::string& AsText() const; ///< @return Text.
    uint64_t AsBytes() const;          ///< @return A size: 1500 or "64KiB".
    uint64_t AsRate() const;           ///< @return Bits per second: "100Gbps".
    Picoseconds AsDuration() const;    ///< @return A time: "1us".

    /// @return Text as it is, and any other value as JSON.
    std::string ToText() const;

    /// Refuses a map with any other key, and suggests the nearest.
    void AllowOnly(const std::vector<std::string>& keys) const;

    /// Refuses a map whose "format" is missing or above @p newest. @return The format.
    int RequireFormat(int newest) const;

    /// @return The line that this value was read from, or 0.
    std::size_t GetLineNumber() const;

    /// @return "file:line: key.path", for WithContext.
    std::string Where() const;

    /// Throws an InputError at this value.
    [[noreturn]] void Fail(const std::string& message) const;

    /// @return JSON: indented and with a final newline, or on one line. NaN becomes null.
    std::string ToJson(bool indented = true) const;

    /// @return Whether the values are equal, wherever they came from.
    bool operator==(const Document& other) const;

  private:
    friend class DocumentAssembler;
    struct Place;

    void SetWhole(Kind kind, uint64_t bits, bool negative);
    void SetReal(double value);
    void Require(Kind kind) const;

    Kind m_kind = Kind::NONE;             ///< What this is.
    bool m_negative = false;              ///< Whether m_bits holds a negative number.
    uint32_t m_line = 0;                  ///< Where it was read.
    int64_t m_index = -1;                 ///< Its position in the list m_place, if so placed.
    uint64_t m_bits = 0;                  ///< A Boolean, an integer, or the bits of a double.
    std::string m_text;                   ///< Text.
    std::vector<Document> m_items;        ///< A list's items.
    std::vector<Member> m_members;        ///< A map's members.
    std::shared_ptr<const Place> m_place; ///< The file and key path, if it was read.
};

/// Parses JSON, which may hold comments. @param name What errors call the text.
Document ParseJson(std::string_view text, const std::string& name);

/// Reads a JSON file of at most MAX_FILE_BYTES.
Document ReadJsonFile(const std::string& path);

/// Parses TOML. @param name What errors call the text.
Document ParseToml(std::string_view text, const std::string& name);

/// Reads a TOML file of at most 16 MiB.
Document ReadTomlFile(const std::string& path);

} // namespace ns3::innet

#endif // INNET_DOCUMENT_H
