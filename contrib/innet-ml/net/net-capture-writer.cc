// SPDX-License-Identifier: GPL-2.0-only

#include "net-capture-writer.h"

namespace ns3::innet
{

CaptureWriter::CaptureWriter(const std::string& path, uint32_t snapLength)
    : m_file(path)
{
    constexpr uint32_t MAGIC = 0xa1b2'3c4d;
    constexpr uint32_t VERSION_2_4 = 4 << 16 | 2;
    constexpr uint32_t LINK_TYPE_ETHERNET = 1;
    WriteWords({MAGIC, VERSION_2_4, 0, 0, snapLength, LINK_TYPE_ETHERNET});
}

void
CaptureWriter::Add(int64_t nanoseconds, const std::vector<uint8_t>& frame)
{
    constexpr int64_t SECOND_NS = 1'000'000'000;
    const auto size = static_cast<uint32_t>(frame.size());
    WriteWords({static_cast<uint32_t>(nanoseconds / SECOND_NS),
                static_cast<uint32_t>(nanoseconds % SECOND_NS),
                size,
                size});
    m_file.Write({reinterpret_cast<const char*>(frame.data()), size});
}

void
CaptureWriter::Close()
{
    m_file.Close();
}

void
CaptureWriter::WriteWords(std::initializer_list<uint32_t> words)
{
    m_words.clear();
    for (const uint32_t word : words)
    {
        for (int shift = 0; shift < 32; shift += 8)
        {
            m_words += static_cast<char>(word >> shift);
        }
    }
    m_file.Write(m_words);
}

} // namespace ns3::innet
