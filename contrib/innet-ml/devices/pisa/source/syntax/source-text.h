// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_SOURCE_TEXT_H
#define INNET_SOURCE_TEXT_H

#include "ns3/innet-error.h"
#include "ns3/pisa-program.h"

#include <map>

namespace ns3::innet::pisa::source
{

using Position = uint32_t; ///< An offset into the preprocessed text, so also the order of things.

constexpr uint64_t MAX_SOURCE_BYTES = 16 << 20; ///< of all files, and after preprocessing
constexpr size_t MAX_TOKENS = 2'000'000;        ///< after preprocessing
constexpr size_t MAX_PARAMETERS = 1024;         ///< of one declaration
constexpr uint32_t MAX_NESTING = 500;           ///< of statements and expressions together

/// Valid P4, for all we know, that we cannot run.
class Unsupported : public InputError
{
  public:
    using InputError::InputError;
};

/// A file as its author wrote it.
struct OriginalFile
{
    std::string name; ///< for messages
    std::string text; ///< in which columns are counted
};

/// A preprocessed program, which knows where each part of it was written.
class SourceText
{
  public:
    /**
     * @param text the preprocessor's output, with its line markers
     * @param name what the text before the first marker is called
     * @param files by the names that the markers use
     */
    SourceText(std::string text,
               const std::string& name,
               std::map<std::string, OriginalFile> files = {});

    /// @return the text, with blanks for the markers
    const std::string& GetText() const;
    /// @return the lines that are not an architecture's, whose files have names such as "<core.p4>"
    std::string GetUsersText() const;
    /// @return the names of the files that the text came from
    const std::vector<std::string>& GetFiles() const;
    /// @return the file and line of @p at
    SourceLocation Locate(Position at) const;
    /// Throws an InputError that begins with the file, line and column of @p at.
    [[noreturn]] void Fail(Position at, const std::string& message) const;
    /// Likewise throws Unsupported, which names @p feature.
    [[noreturn]] void Refuse(Position at, const std::string& feature) const;

  private:
    struct Line
    {
        Position start;
        uint32_t file;
        uint32_t number;
    };

    const Line& LineOf(Position at) const;
    std::string Where(Position at) const;

    std::string m_text;                   ///< see GetText()
    std::vector<Line> m_lines;            ///< those that hold something, in order
    std::vector<std::string> m_names;     ///< of the files
    std::vector<std::string> m_originals; ///< their text, where it is known
};

} // namespace ns3::innet::pisa::source

#endif // INNET_SOURCE_TEXT_H
