// SPDX-License-Identifier: GPL-2.0-only

#include "innet-encoding.h"

#include "innet-read-log.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <uniconv.h>

namespace ns3::innet
{

std::string
DecodeText(std::string bytes, const std::string& path)
{
    const bool wide = StartsWith(bytes, "\xFF\xFE") || StartsWith(bytes, "\xFE\xFF");
    bytes.erase(0, StartsWith(bytes, "\xEF\xBB\xBF") ? 3 : 0);
    bytes.append(wide ? 0 : 1, '\n'); // Or a last byte of Latin-1 would pass for UTF-8 cut short.
    std::size_t size = 0;
    uint8_t* decoded = u8_conv_from_encoding(wide ? "UTF-16" : "autodetect_utf8",
                                             iconveh_question_mark,
                                             bytes.data(),
                                             bytes.size(),
                                             nullptr,
                                             nullptr,
                                             &size);
    if (decoded == nullptr)
    {
        throw InputError(path, 0, Concat("cannot be read: ", std::strerror(errno)));
    }
    std::string text =
        std::move(bytes.assign(reinterpret_cast<const char*>(decoded), size - (wide ? 0 : 1)));
    std::free(decoded);
    if (StartsWith(text, "PK\x03\x04") || StartsWith(text, "\x1F\x8B"))
    {
        throw InputError(path,
                         0,
                         (text[0] == 'P' ? "this is a workbook or a zip archive; save it as CSV"
                                         : "the file is compressed: gunzip it first") +
                             GetInputDescription(path));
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
    return text;
}

void
UnifyLineEnds(std::string& text)
{
    boost::replace_all(text, "\r\n", "\n");
    std::replace(text.begin(), text.end(), '\r', '\n');
}

} // namespace ns3::innet
