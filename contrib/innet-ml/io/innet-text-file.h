// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_TEXT_FILE_H
#define INNET_TEXT_FILE_H

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ns3::innet
{

/// The most that a reader takes from one file, unless it states a limit of its own.
constexpr uint64_t MAX_FILE_BYTES = uint64_t{256} << 20;

/// @return The bytes of a file. Throws InputError if it is missing, unreadable or too large.
std::string ReadBinaryFile(const std::string& path, uint64_t maxBytes = MAX_FILE_BYTES);

/**
 * Reads text however it was saved: UTF-8 or UTF-16, with or without a byte-order mark, with any
 * kind of line end.
 * @return UTF-8 with "\n" line ends. Throws InputError for a file that is not text.
 */
std::string ReadTextFile(const std::string& path, uint64_t maxBytes = MAX_FILE_BYTES);

/// Walks the lines of a text file that hold something, and knows where it is for errors.
class LineReader
{
  public:
    /// @param comment A character that comments out the rest of a line, or 0 for none.
    explicit LineReader(const std::string& path,
                        char comment = 0,
                        uint64_t maxBytes = MAX_FILE_BYTES);

    /// @return A reader of text in memory, called @p name in errors.
    static LineReader FromText(std::string name, std::string text, char comment = 0);

    /// Moves to the next line that is not blank. @return False at the end.
    bool Next();

    /// @return The current line, without its comment and outer blanks.
    std::string_view GetLine() const;

    /// @return The current line split at blanks.
    std::vector<std::string> GetWords() const;

    /// @return The current line's number, from 1.
    std::size_t GetLineNumber() const;

    /// @return The file's name.
    const std::string& GetPath() const;

    /// @return "file:line", for WithContext.
    std::string Where() const;

    /// Throws an InputError at the current line.
    [[noreturn]] void Fail(const std::string& message) const;

  private:
    LineReader() = default;

    std::string m_path;       ///< The name in errors.
    std::string m_text;       ///< The whole file.
    char m_comment = 0;       ///< Starts a comment, or 0.
    std::size_t m_next = 0;   ///< Offset of the line after the current one.
    std::size_t m_begin = 0;  ///< Offset of the current line's content.
    std::size_t m_length = 0; ///< Length of that content.
    std::size_t m_number = 0; ///< The current line's number.
};

} // namespace ns3::innet

#endif // INNET_TEXT_FILE_H
