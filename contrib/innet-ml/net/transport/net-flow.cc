// SPDX-License-Identifier: GPL-2.0-only

#include "net-flow.h"

#include "ns3/innet-footprint.h"

namespace ns3::innet
{

uint32_t
FlowLog::Add(const Flow& flow)
{
    m_records.push_back({flow, 0, std::nullopt});
    return static_cast<uint32_t>(m_records.size() - 1);
}

void
FlowLog::SetStart(uint32_t id, Picoseconds start)
{
    m_records[id].flow.start = start;
}

void
FlowLog::Deliver(uint32_t id, uint64_t bytes, Picoseconds now)
{
    Footprint::Note(m_records[id]);
    Record& record = m_records[id];
    if (record.flow.bytes == Flow::ENDLESS && now > record.flow.stop)
    {
        return; // what drains from the queues would add to the rate that the flow seems to have had
    }
    record.received += bytes;
    if (record.received == record.flow.bytes)
    {
        record.finish = now;
    }
    if (m_observer)
    {
        m_observer(id, bytes, now);
    }
}

void
FlowLog::SetObserver(Observer observer)
{
    m_observer = std::move(observer);
}

const std::vector<FlowLog::Record>&
FlowLog::GetRecords() const
{
    return m_records;
}

} // namespace ns3::innet
