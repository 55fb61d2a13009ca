// SPDX-License-Identifier: GPL-2.0-only

#include "innet-encoding.h"

#include "innet-read-log.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

void
AppendUtf8(std::string& out, uint32_t code)
{
    const int tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    const uint32_t lead = tail == 0 ? 0 : 0xFF80U >> tail;
    out += static_cast<char>(lead | code >> (6 * tail));
    for (int i = tail - 1; i >= 0; --i)
    {
        out += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
    }
}

std::string
DecodeUtf16(std::string_view bytes, bool bigEndian)
{
    const auto unitAt = [&](std::size_t at) -> uint32_t {
        const auto first = static_cast<uint8_t>(bytes[at]);
        const auto second = static_cast<uint8_t>(bytes[at + 1]);
        return bigEndian ? first << 8 | second : second << 8 | first;
    };
    std::string out;
    for (std::size_t at = 0; at + 1 < bytes.size(); at += 2)
    {
        uint32_t code = unitAt(at);
        if ((code & 0xFC00) == 0xD800 && at + 3 < bytes.size())
        {
            at += 2;
            code = 0x10000 + ((code & 0x3FF) << 10) + (unitAt(at) & 0x3FF);
        }
        AppendUtf8(out, code);
    }
    return out;
}

bool
IsAscii(char c)
{
    return static_cast<uint8_t>(c) < 0x80;
}

/// Spreadsheets on Windows save a "µ" as one byte. Any byte that is not UTF-8 is taken so.
std::string
DecodeLatin1(std::string_view text)
{
    std::string out;
    out.reserve(text.size());
    while (!text.empty())
    {
        const std::size_t length = IsAscii(text[0]) ? 1 : MeasureUtf8Sequence(text);
        if (length == 0)
        {
            AppendUtf8(out, static_cast<uint8_t>(text[0]));
        }
        out += text.substr(0, length);
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return out;
}

} // namespace

std::string
DecodeText(std::string bytes, const std::string& path)
{
    const bool wide = StartsWith(bytes, "\xFF\xFE") || StartsWith(bytes, "\xFE\xFF");
    std::string text = wide ? DecodeUtf16(bytes, bytes[0] == '\xFE') : std::move(bytes);
    if (StartsWith(text, "PK\x03\x04") || StartsWith(text, "\x1F\x8B"))
    {
        throw InputError(path,
                         0,
                         (text[0] == 'P' ? "this is a workbook or a zip archive; save it as CSV"
                                         : "the file is compressed: gunzip it first") +
                             GetInputDescription(path));
    }
    if (StartsWith(text, "\xEF\xBB\xBF"))
    {
        text.erase(0, 3);
    }
    if (EndsWith(text, "\x1A")) // DOS tools end a file so.
    {
        text.pop_back();
    }
    UnifyLineEnds(text);
    // Protocol buffers, such as ONNX and Chakra, may hold no zero byte, but begin with another.
    const auto binary = std::find_if(text.begin(), text.end(), [](uint8_t c) { return c < '\t'; });
    if (binary != text.end())
    {
        throw InputError(path,
                         1 + std::count(text.begin(), binary, '\n'),
                         "this is not text but a binary file" + GetInputDescription(path));
    }
    if (!std::all_of(text.begin(), text.end(), IsAscii))
    {
        return DecodeLatin1(text);
    }
    return text;
}

void
UnifyLineEnds(std::string& text)
{
    if (text.find('\r') == std::string::npos)
    {
        return;
    }
    std::size_t length = 0;
    for (std::size_t at = 0; at < text.size(); ++at)
    {
        if (text[at] != '\r' || text[at + 1] != '\n')
        {
            text[length++] = text[at] == '\r' ? '\n' : text[at];
        }
    }
    text.resize(length);
}

std::size_t
MeasureUtf8Sequence(std::string_view text)
{
    const auto lead = static_cast<uint8_t>(text[0]);
    const std::size_t length = lead < 0xC2 || lead > 0xF4 ? 0 : lead < 0xE0 ? 2 : 3 + lead / 0xF0;
    uint32_t code = lead & (0x7FU >> length);
    for (std::size_t i = 1; i < length; ++i)
    {
        if (i >= text.size() || (static_cast<uint8_t>(text[i]) & 0xC0) != 0x80)
        {
            return 0;
        }
        code = code << 6 | (static_cast<uint8_t>(text[i]) & 0x3F);
    }
    const bool overlong = code < (length == 4 ? 0x10000U : length == 3 ? 0x800U : 0x80U);
    return overlong || (code >= 0xD800 && code < 0xE000) || code > 0x10FFFF ? 0 : length;
}

} // namespace ns3::innet
