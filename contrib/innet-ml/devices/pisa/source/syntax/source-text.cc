// SPDX-License-Identifier: GPL-2.0-only

#include "source-text.h"

#include "ns3/innet-text.h"

#include <algorithm>
#include <charconv>

namespace ns3::innet::pisa::source
{
namespace
{

/// @return the offsets of the characters of @p line that are neither blank nor in a comment
std::vector<size_t>
FindInk(std::string_view line)
{
    std::vector<size_t> ink;
    for (size_t i = 0; i < line.size() && line.substr(i, 2) != "//"; ++i)
    {
        if (line.substr(i, 2) == "/*")
        {
            i = std::min(line.find("*/", i + 2), line.size()) + 1;
        }
        else if (line[i] != ' ' && line[i] != '\t')
        {
            ink.push_back(i);
        }
    }
    return ink;
}

/**
 * The preprocessor squeezes blanks and expands macros. So a character is found again by counting
 * from whichever end of the line is unchanged; one that a macro made is placed at that macro.
 */
size_t
FindOriginalOffset(std::string_view made, size_t offset, std::string_view original)
{
    const std::vector<size_t> ours = FindInk(made);
    const std::vector<size_t> theirs = FindInk(original);
    const size_t wanted = std::lower_bound(ours.begin(), ours.end(), offset) - ours.begin();
    const auto same = [&](size_t a, size_t b) { return made[a] == original[b]; };
    const size_t head =
        std::mismatch(ours.begin(), ours.end(), theirs.begin(), theirs.end(), same).first -
        ours.begin();
    const size_t tail =
        std::mismatch(ours.rbegin(), ours.rend(), theirs.rbegin(), theirs.rend(), same).first -
        ours.rbegin();
    const size_t found = wanted < head                  ? wanted
                         : ours.size() - wanted <= tail ? theirs.size() - (ours.size() - wanted)
                                                        : head;
    return found < theirs.size() ? theirs[found] : offset;
}

std::string_view
LineAt(std::string_view text, size_t start)
{
    return text.substr(start, text.find('\n', start) - start);
}

} // namespace

SourceText::SourceText(std::string text,
                       const std::string& name,
                       std::map<std::string, OriginalFile> files)
    : m_text(std::move(text)),
      m_lines{{0, 0, 1}},
      m_names{name},
      m_originals(1)
{
    if (m_text.size() > MAX_SOURCE_BYTES)
    {
        throw InputError(name, 0, "it is larger than the limit of 16 MiB");
    }
    std::map<std::string, uint32_t> ids;
    Line next = m_lines[0];
    while (next.start < m_text.size())
    {
        const std::string_view line = LineAt(m_text, next.start);
        const size_t open = line.find('"');
        uint32_t following = next.number + 1;
        if (StartsWith(line, "# ") && line.rfind('"') > open &&
            std::from_chars(line.data() + 2, line.data() + open, following).ec == std::errc())
        {
            const std::string file(line.substr(open + 1, line.rfind('"') - open - 1));
            const auto [found, isNew] = ids.emplace(file, m_names.size());
            next.file = found->second;
            if (isNew)
            {
                OriginalFile& original = files.emplace(file, OriginalFile{file, ""}).first->second;
                m_names.push_back(original.name);
                m_originals.push_back(std::move(original.text));
            }
        }
        if (StartsWith(Trim(line), "#")) // p4c too passes over what the preprocessor leaves.
        {
            std::fill_n(m_text.begin() + next.start, line.size(), ' ');
        }
        else if (!line.empty())
        {
            m_lines.push_back(next);
        }
        next.start += line.size() + 1;
        next.number = following;
    }
}

const std::string&
SourceText::GetText() const
{
    return m_text;
}

std::string
SourceText::GetUsersText() const
{
    std::string text;
    for (size_t i = 1; i < m_lines.size(); ++i)
    {
        if (!StartsWith(m_names[m_lines[i].file], "<"))
        {
            text += m_lines[i].number == m_lines[i - 1].number + 1 ? "" : "\n";
            text.append(LineAt(m_text, m_lines[i].start)).push_back('\n');
        }
    }
    return text;
}

const std::vector<std::string>&
SourceText::GetFiles() const
{
    return m_names;
}

SourceLocation
SourceText::Locate(Position at) const
{
    const Line& line = LineOf(at);
    return {m_names[line.file], line.number};
}

void
SourceText::Fail(Position at, const std::string& message) const
{
    throw InputError(Concat(Where(at), ": ", message));
}

void
SourceText::Refuse(Position at, const std::string& feature) const
{
    throw Unsupported(Concat(Where(at), ": ", feature, " is not supported"));
}

const SourceText::Line&
SourceText::LineOf(Position at) const
{
    const auto before = [](Position wanted, const Line& line) { return wanted < line.start; };
    return *(std::upper_bound(m_lines.begin(), m_lines.end(), at, before) - 1);
}

std::string
SourceText::Where(Position at) const
{
    const Line& line = LineOf(at);
    const std::string_view made = LineAt(m_text, line.start);
    const std::string& original = m_originals[line.file];
    size_t start = 0;
    for (uint32_t number = 1; number < line.number && start < original.size(); ++number)
    {
        start += LineAt(original, start).size() + 1;
    }
    size_t offset = std::min<size_t>(at - line.start, made.size());
    if (start < original.size())
    {
        offset = FindOriginalOffset(made, offset, LineAt(original, start));
    }
    return Concat(m_names[line.file], ":", line.number, ":", offset + 1);
}

} // namespace ns3::innet::pisa::source
