// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-deparser.h"

#include "ns3/innet-footprint.h"

namespace ns3::innet::pisa
{

Deparser::Deparser(const Layout& layout, const std::vector<Id>& headers)
{
    m_headers.reserve(headers.size());
    m_validities.reserve(headers.size());
    for (const Id header : headers)
    {
        m_headers.push_back(layout.headers[header]);
        m_validities.push_back(m_headers.back().valid);
    }
    m_isSteady = headers.size() <= 64;
}

template <typename Visitor>
void
Deparser::ForEachRun(const uint8_t* memory, Visitor visit) const
{
    for (const Layout::HeaderPlace& header : m_headers)
    {
        if (Get(memory + header.valid) == 0)
        {
            continue;
        }
        if (header.varbitMax == 0)
        {
            visit(header.image, header.bytes);
            continue;
        }
        m_isSteady = false;
        visit(header.image, header.varbitStart + Get<uint32_t>(memory + header.valid + 8));
        visit(header.image + header.varbitStart + header.varbitMax,
              header.bytes - header.varbitStart);
    }
}

uint32_t
Deparser::Plan(const uint8_t* memory, uint64_t valid) const
{
    constexpr uint32_t BLOCK = sizeof(Quad);
    m_blocks.clear();
    m_pairs.clear();
    m_valid = valid;
    m_length = 0;
    m_isSteady = m_headers.size() <= 64;
    ForEachRun(memory, [this](Offset from, uint32_t bytes) {
        const uint32_t step = bytes < 2 * BLOCK ? BLOCK : 2 * BLOCK;
        for (uint32_t done = 0; done < bytes; done += step)
        {
            const uint32_t at = bytes < step ? 0 : std::min(done, bytes - step);
            (step == BLOCK ? m_blocks : m_pairs).push_back({from + at, m_length + at});
        }
        m_length += bytes;
    });
    m_reach = m_blocks.empty() ? 0 : m_blocks.back().to + BLOCK;
    return m_length;
}

void
Deparser::WriteExactly(const uint8_t* memory, uint8_t* out) const
{
    ForEachRun(memory, [&](Offset from, uint32_t bytes) {
        CopyBytes(out, memory + from, bytes);
        out += bytes;
    });
}

void
Deparser::NoteFootprint() const
{
    Footprint::NoteElements(m_validities);
    Footprint::NoteElements(m_blocks);
    Footprint::NoteElements(m_pairs);
}

} // namespace ns3::innet::pisa
