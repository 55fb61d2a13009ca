// SPDX-License-Identifier: GPL-2.0-only

#include "opal-testbed.h"

#include "opal-helper.h"

#include "ns3/data-rate.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-profile.h"
#include "ns3/net-ethernet-helper.h"
#include "ns3/net-framing.h"
#include "ns3/net-headers.h"
#include "ns3/net-schedule.h"
#include "ns3/opal-host-agent.h"
#include "ns3/rl-frame.h"

namespace ns3::innet
{

namespace
{

/// With no payload in the agent, and none sent for this long, the rest were lost on the way.
constexpr Picoseconds PATIENCE = MILLISECOND;
constexpr Picoseconds CABLE_DELAY = 10 * NANOSECOND;

} // namespace

void
OpalStatistics::Add(const OpalRecord& record)
{
    const Picoseconds handling = record.finished - record.started;
    switch (record.kind)
    {
    case OpalMessage::STATE:
        stateAction.Add(record.acted - record.started);
        stateUpdate.Add(handling);
        endToEnd.Add(record.answered - record.submitted);
        first = first < 0 ? record.submitted : std::min(first, record.submitted);
        last = std::max({last, record.finished, record.answered});
        break;
    case OpalMessage::SETUP:
        setup.Add(handling);
        break;
    case OpalMessage::TILING:
        tiling.Add(handling);
        break;
    case OpalMessage::POLICY:
        policy.Add(handling);
        break;
    default:
        break;
    }
}

double
OpalStatistics::GetActionRate() const
{
    return static_cast<double>(endToEnd.GetCount()) * SECOND / static_cast<double>(last - first);
}

OpalTestbed::OpalTestbed(const OpalExperiment& experiment, Environment& environment)
    : m_experiment(experiment),
      m_agent(Build()),
      m_driver(m_agent, environment, experiment.load)
{
    m_driver.AssignStreams(m_agent->AssignStreams(0));
    m_driver.SetTransport(
        [this](const AgentPayload& payload, uint64_t tag) { Carry(payload, tag); });
    m_driver.onRecord = [this](const OpalRecord& record) {
        m_statistics.Add(record);
        if (onRecord)
        {
            onRecord(record);
        }
    };
}

Ptr<OpalAgent>
OpalTestbed::Build()
{
    if (m_experiment.site != OpalSite::NIC)
    {
        const auto cpu = CreateObject<HostCpu>();
        if (!m_experiment.profile.empty())
        {
            cpu->SetProfile(LoadProfile(m_experiment.profile, "host"));
        }
        return CreateObject<OpalHostAgent>(cpu,
                                           m_experiment.build,
                                           m_experiment.site == OpalSite::VNF);
    }
    NodeContainer nodes;
    nodes.Create(3);
    if (m_experiment.crossRate > 0)
    {
        EthernetHelper links;
        links.SetChannelAttribute("DataRate", DataRateValue(m_experiment.linkRate));
        links.SetChannelAttribute("Delay", TimeValue(FromPicoseconds(CABLE_DELAY)));
        m_devices.Add(links.Install(nodes.Get(0), nodes.Get(1)));
        m_devices.Add(links.Install(nodes.Get(1), nodes.Get(2)));
        m_generator = &GetFramePort(m_devices.Get(0));
        FramePort& sink = GetFramePort(m_devices.Get(3));
        sink.SetReceiver(this, 0);
        m_crossFrame = Frame::Zeroed(m_experiment.frameBytes - FCS_BYTES);
        WriteUdpHeaders(m_crossFrame.Data(),
                        {m_generator->GetMac(), 0x0a000001, 9},
                        {sink.GetMac(), 0x0a000002, 9},
                        m_crossFrame.Size() - UDP_PAYLOAD_OFFSET);
    }
    OpalHelper helper(m_experiment.build);
    helper.SetProfile(m_experiment.profile);
    return helper.Install(nodes.Get(1));
}

void
OpalTestbed::Start(Picoseconds atLeast)
{
    m_driver.Start();
    if (m_generator)
    {
        m_busyUntil = NowPicoseconds() + atLeast;
        m_nextFrame = static_cast<double>(NowPicoseconds());
        Simulator::ScheduleNow(&OpalTestbed::Generate, this);
    }
}

void
OpalTestbed::Carry(const AgentPayload& payload, uint64_t tag)
{
    if (onSend)
    {
        onSend(payload);
    }
    if (!m_generator)
    {
        m_agent->Submit(payload, tag);
        return;
    }
    const std::vector<uint8_t> bytes = BuildAgentFrame(payload);
    Frame frame = Frame::Copy(bytes.data(), bytes.size());
    frame.SetLabel(tag);
    m_generator->Send(std::move(frame), NowPicoseconds());
    m_lastActive = NowPicoseconds();
}

void
OpalTestbed::Generate()
{
    const Picoseconds now = NowPicoseconds();
    if (m_driver.IsWaitingForArrival() || m_agent->GetCounters().pending > 0)
    {
        m_lastActive = now;
    }
    if (now >= m_busyUntil && (m_driver.IsFinished() || now > m_lastActive + PATIENCE))
    {
        return;
    }
    // The generator yields the wire to requests, and times a frame from its first bit.
    const Picoseconds start = now + m_generator->GetQueueDepth(now).wait;
    Frame frame = m_crossFrame.Clone();
    frame.SetLabel(start);
    m_generator->Send(std::move(frame), now);
    ++m_statistics.crossSent;
    const double gap =
        8.0 * WireBytes(m_crossFrame.Size()) * SECOND / static_cast<double>(m_experiment.crossRate);
    m_nextFrame = std::max(m_nextFrame + gap, static_cast<double>(start));
    Simulator::Schedule(DelayUntil(std::llround(m_nextFrame)), &OpalTestbed::Generate, this);
}

void
OpalTestbed::ReceiveFrame(Frame frame, uint32_t /* port */, Picoseconds now)
{
    m_statistics.crossLatency.Add(now - frame.Label());
}

Ptr<OpalAgent>
OpalTestbed::GetAgent() const
{
    return m_agent;
}

OpalDriver&
OpalTestbed::GetDriver()
{
    return m_driver;
}

const OpalStatistics&
OpalTestbed::GetStatistics() const
{
    return m_statistics;
}

const NetDeviceContainer&
OpalTestbed::GetDevices() const
{
    return m_devices;
}

} // namespace ns3::innet
