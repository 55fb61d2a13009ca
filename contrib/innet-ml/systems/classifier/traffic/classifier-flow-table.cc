// SPDX-License-Identifier: GPL-2.0-only
#include "classifier-flow-table.h"

namespace ns3::innet::classifier
{

FlowTable::FlowTable(const FlowSettings& settings, std::function<void(const Flow&)> onEnd)
    : m_deciding(settings.packets),
      m_timeoutTicks(settings.GetTimeoutTicks()),
      m_onEnd(onEnd ? std::move(onEnd) : [](const Flow& /* flow */) {})
{
}

bool
FlowTable::HasEnded(const Flow& flow, uint64_t nanoseconds) const
{
    return (nanoseconds >> AGE_TICK_BITS) - (flow.lastNanoseconds >> AGE_TICK_BITS) >=
           m_timeoutTicks;
}

void
FlowTable::Sweep(uint64_t nanoseconds)
{
    for (auto entry = m_flows.begin(); entry != m_flows.end();)
    {
        if (HasEnded(entry->second, nanoseconds))
        {
            m_onEnd(entry->second);
            entry = m_flows.erase(entry);
        }
        else
        {
            ++entry;
        }
    }
    m_sweepAt = m_flows.size() + m_flows.size() / 2 + 1024;
}

FlowTable::Flow&
FlowTable::Add(const PacketHeaders& packet, Picoseconds now)
{
    const uint64_t nanoseconds = now / NANOSECOND;
    if (m_flows.size() >= m_sweepAt)
    {
        Sweep(nanoseconds);
    }
    Flow& flow = m_flows[packet.GetFlow()];
    if (flow.packets > 0 && HasEnded(flow, nanoseconds))
    {
        m_onEnd(flow);
        flow = {};
    }
    if (flow.packets == 0)
    {
        flow.values = std::make_unique<FlowValues>();
        flow.start = now;
    }
    if (flow.packets < m_deciding)
    {
        packet.AddTo(*flow.values,
                     (nanoseconds >> GAP_TICK_BITS) - (flow.lastNanoseconds >> GAP_TICK_BITS));
        ++flow.packets;
    }
    else
    {
        flow.values.reset();
        flow.packets = m_deciding + 1;
    }
    flow.lastNanoseconds = nanoseconds;
    return flow;
}

void
FlowTable::Finish()
{
    Sweep(UINT64_MAX);
}

std::vector<double>
ReadFeatures(const Features& features, const PacketHeaders& packet, const FlowValues* flow)
{
    std::vector<double> values;
    values.reserve(features.size());
    for (const Feature* feature : features)
    {
        values.push_back(feature->source == Feature::FLOW ? (*flow)[feature->place]
                                                          : packet.Get(*feature));
    }
    return values;
}

} // namespace ns3::innet::classifier
