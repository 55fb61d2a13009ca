// SPDX-License-Identifier: GPL-2.0-only

#include "innet-text-file.h"

#include "innet-encoding.h"
#include "innet-read-log.h"

#include "ns3/innet-error.h"
#include "ns3/innet-log.h"
#include "ns3/innet-quantity.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <sys/stat.h>
#include <utility>

namespace ns3::innet
{

std::string
ReadBinaryFile(const std::string& path, uint64_t maxBytes)
{
    const auto close = [](std::FILE* file) { std::fclose(file); };
    const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"), close);
    struct stat status = {};
    if (!file || fstat(fileno(file.get()), &status) != 0)
    {
        throw InputError(path, 0, Concat("cannot be read: ", std::strerror(errno)));
    }
    NoteRead(path);
    LogDetail("reading " + path);
    // A pipe has no size, so the limit is checked again while reading.
    constexpr std::size_t PIECE = 1 << 16;
    auto size = static_cast<uint64_t>(S_ISREG(status.st_mode) ? status.st_size : 0);
    std::string bytes;
    bytes.reserve(size <= maxBytes ? size + PIECE : 0);
    while (size <= maxBytes && std::feof(file.get()) == 0)
    {
        const std::size_t before = bytes.size();
        bytes.resize(before + PIECE);
        bytes.resize(before + std::fread(&bytes[before], 1, PIECE, file.get()));
        if (std::ferror(file.get()) != 0)
        {
            throw InputError(path, 0, Concat("cannot be read: ", std::strerror(errno)));
        }
        size = bytes.size();
    }
    if (size > maxBytes)
    {
        throw InputError(path, 0, "is larger than the limit of " + FormatBytes(maxBytes));
    }
    return bytes;
}

std::string
ReadTextFile(const std::string& path, uint64_t maxBytes)
{
    return DecodeText(ReadBinaryFile(path, maxBytes), path);
}

LineReader::LineReader(const std::string& path, char comment, uint64_t maxBytes)
    : m_path(path),
      m_text(ReadTextFile(path, maxBytes)),
      m_comment(comment)
{
}

LineReader
LineReader::FromText(std::string name, std::string text, char comment)
{
    LineReader reader;
    reader.m_path = std::move(name);
    reader.m_text = std::move(text);
    reader.m_comment = comment;
    UnifyLineEnds(reader.m_text);
    return reader;
}

bool
LineReader::Next()
{
    while (m_next < m_text.size())
    {
        const std::size_t end = std::min(m_text.find('\n', m_next), m_text.size());
        std::string_view line(m_text.data() + m_next, end - m_next);
        line = Trim(m_comment == 0 ? line : line.substr(0, line.find(m_comment)));
        m_next = end + 1;
        ++m_number;
        if (!line.empty())
        {
            m_begin = line.data() - m_text.data();
            m_length = line.size();
            return true;
        }
    }
    m_length = 0;
    return false;
}

std::string_view
LineReader::GetLine() const
{
    return {m_text.data() + m_begin, m_length};
}

std::vector<std::string>
LineReader::GetWords() const
{
    return SplitWords(GetLine());
}

std::size_t
LineReader::GetLineNumber() const
{
    return m_number;
}

const std::string&
LineReader::GetPath() const
{
    return m_path;
}

std::string
LineReader::Where() const
{
    return Concat(m_path, ':', m_number);
}

void
LineReader::Fail(const std::string& message) const
{
    throw InputError(m_path, m_number, message);
}

} // namespace ns3::innet
