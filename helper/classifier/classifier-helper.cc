// SPDX-License-Identifier: GPL-2.0-only
#include "classifier-helper.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/net-headers.h"
#include "ns3/net-schedule.h"

namespace ns3::innet
{

ClassifierHelper::ClassifierHelper(classifier::Task& task,
                                   const classifier::Design& design,
                                   const Network& network)
    : m_task(task),
      m_design(design),
      m_network(network),
      m_pisa(design.site.target)
{
    m_pisa.Install(network,
                   design.topology.GetSwitches()[0],
                   design.site.program,
                   design.site.entries);
}

Ptr<PisaSwitch>
ClassifierHelper::GetSwitch() const
{
    return m_pisa.GetSwitches()[0];
}

const PisaHelper&
ClassifierHelper::GetPisaHelper() const
{
    return m_pisa;
}

void
ClassifierHelper::Send(Picoseconds interval, FrameReceiver* receiver)
{
    for (const NodeId host : m_design.topology.GetHosts())
    {
        const auto endpoint = CreateObject<BypassEndpoint>();
        endpoint->Open(m_network.GetDevice(host), receiver);
        endpoint->AcceptAll();
        m_sender = m_sender ? m_sender : endpoint;
    }
    m_wire = Serializer(m_sender->GetPort().GetRate());
    m_interval = interval;
    ScheduleAt(0, [this] { SendBatch(); });
}

Frame
ClassifierHelper::MakeSampleFrame(size_t index) const
{
    const ml::Samples& samples = m_task.samples;
    if (!m_task.features.empty())
    {
        const auto bytes = classifier::PacketHeaders::Write(m_task.features, samples.rows[index]);
        if (!bytes)
        {
            throw InputError(samples.source,
                             samples.lines[index],
                             "no packet has these features, as they need different protocols; try "
                             "a capture, with --replay");
        }
        return Frame::Copy(bytes->data(), bytes->size());
    }
    const std::vector<uint8_t> payload = PackSample(m_task, *m_design.mapping, samples.rows[index]);
    const TopologyNode& from = m_design.topology.GetNode(m_design.topology.GetHosts()[0]);
    const TopologyNode& to = m_design.topology.GetNode(m_design.topology.GetHosts()[1]);
    Frame frame = Frame::Allocate(UDP_PAYLOAD_OFFSET + payload.size());
    WriteUdpHeaders(frame.Data(),
                    {from.mac, from.ip, classifier::SAMPLE_PORT},
                    {from.ports[0].peerMac, to.ip, classifier::SAMPLE_PORT},
                    payload.size());
    std::copy(payload.begin(), payload.end(), frame.Data() + UDP_PAYLOAD_OFFSET);
    return frame;
}

CaptureStream::Packet
ClassifierHelper::TakePacket()
{
    if (m_task.capture)
    {
        return m_task.capture->Next();
    }
    if (m_samplesSent == m_task.samples.rows.size())
    {
        return {};
    }
    const size_t index = m_samplesSent++;
    return {static_cast<Picoseconds>(index) * m_interval, index + 1, MakeSampleFrame(index)};
}

void
ClassifierHelper::SendBatch()
{
    constexpr int BATCH = 16;
    for (int i = 0; i < BATCH; ++i)
    {
        auto [time, number, frame] = TakePacket();
        if (!frame)
        {
            return;
        }
        const Picoseconds start = std::max(time, m_freeAt);
        m_freeAt = start + m_wire.Take(WireBytes(frame.Size()));
        frame.SetLabel(number);
        m_sender->Send(std::move(frame), start);
    }
    ScheduleAt(m_freeAt, [this] { SendBatch(); });
}

} // namespace ns3::innet
