// SPDX-License-Identifier: GPL-2.0-only

#include "atp-server.h"

#include "ns3/allreduce-words.h"

#include <algorithm>

namespace ns3::innet
{

AtpServer::AtpServer(const AtpJob& job, uint32_t chunk)
    : m_job(job),
      m_chunk(chunk)
{
}

bool
AtpServer::Add(Sum::Part& part, const AtpHeader& header, const uint32_t* values)
{
    const AtpGroup& group = m_job.groups[header.group];
    part.index = header.index;
    if (header.kind == ATP_SUM)
    {
        // It has the workers that came by themselves too.
        part.values.assign(values, values + m_chunk);
        part.bitmap = group.GetBitmap();
        counters.inSwitch += group.ranks.size();
        return true;
    }
    if (part.bitmap == 0)
    {
        part.values.assign(values, values + m_chunk);
    }
    else if ((part.bitmap & header.bitmap) == 0)
    {
        AddIntegers(values, m_chunk, part.values.data());
    }
    part.bitmap |= header.bitmap;
    const bool complete = part.bitmap == group.GetBitmap();
    counters.inServer += complete ? group.ranks.size() : 0;
    return complete;
}

AtpServer::Reply
AtpServer::Receive(const AtpHeader& header, const uint32_t* values)
{
    Sum& sum = m_slots[m_job.GetSlot(header.tag)][header.round & 1];
    const auto ahead = static_cast<int16_t>(header.round - sum.round);
    if (ahead < 0)
    {
        return {};
    }
    if (ahead > 0)
    {
        sum.round = header.round;
        sum.lacking = static_cast<uint32_t>(m_job.groups.size());
        sum.exponent = INT8_MIN;
        sum.nextIndex = ATP_SAME_INDEX;
        sum.parts.resize(sum.lacking);
        for (Sum::Part& part : sum.parts)
        {
            part.bitmap = 0;
        }
    }
    if (sum.lacking == 0)
    {
        return {&sum};
    }
    if (header.kind == ATP_GRADIENT)
    {
        ++counters.collisions;
        sum.nextIndex = static_cast<uint32_t>(Routes::Hash(header.tag, header.round) % m_job.pool);
    }
    sum.exponent = std::max(sum.exponent, header.exponent);
    Sum::Part& part = sum.parts[header.group];
    if (part.bitmap == m_job.groups[header.group].GetBitmap() || !Add(part, header, values) ||
        --sum.lacking > 0)
    {
        return {};
    }
    sum.values.assign(m_chunk, 0);
    for (const Sum::Part& each : sum.parts)
    {
        AddIntegers(each.values.data(), m_chunk, sum.values.data());
    }
    return {&sum, true};
}

} // namespace ns3::innet
