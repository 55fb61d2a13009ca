// SPDX-License-Identifier: GPL-2.0-only

#include "roce-receiver.h"

#include "roce-nic.h"

namespace ns3::innet
{

RoceReceiver::RoceReceiver(RoceNic& nic,
                           uint32_t port,
                           const RocePath& path,
                           const RoceSettings& settings)
    : m_nic(nic),
      m_port(port),
      m_path(path),
      m_isSelective(settings.recovery == RoceRecovery::SELECTIVE),
      m_cnpPriority(settings.cnpPriority),
      m_cnpInterval(settings.cnpInterval)
{
}

void
RoceReceiver::Receive(const RocePacket& packet, Frame frame, Picoseconds now)
{
    if (m_isOver)
    {
        return;
    }
    if (packet.isMarked)
    {
        Notify(now);
    }
    const int64_t number = UnwrapPsn(packet.headers.psn, m_expected);
    if (number > m_expected)
    {
        return ReceiveEarly(number, packet, std::move(frame), now);
    }
    if (number == m_expected)
    {
        m_lastEarly = INT64_MAX;
        Deliver(packet, frame, now);
        while (!m_isOver && !m_early.empty() && m_early.begin()->first == m_expected)
        {
            const auto next = m_early.extract(m_early.begin());
            Deliver(next.mapped().packet, next.mapped().frame, now);
        }
    }
    if (packet.headers.wantsAck)
    {
        SendAck(now);
    }
}

void
RoceReceiver::ReceiveEarly(int64_t number, const RocePacket& packet, Frame frame, Picoseconds now)
{
    RoceHeaders nak{RoceOpcode::ACKNOWLEDGE, static_cast<uint32_t>(m_expected)};
    nak.isNak = true;
    nak.msn = m_isSelective ? static_cast<uint32_t>(number) : m_messages;
    if (m_isSelective)
    {
        m_early.try_emplace(number, Early{packet, onData ? std::move(frame) : Frame()});
    }
    else if (std::exchange(m_lastEarly, number) < number && !packet.headers.wantsAck)
    {
        return; // the gap is not new, and the sender has not yet gone back
    }
    ++m_nic.m_counters.naks;
    m_nic.Send(m_port, MakeRoceFrame(m_path, nak), now);
}

void
RoceReceiver::Deliver(const RocePacket& packet, const Frame& frame, Picoseconds now)
{
    const RoceHeaders& headers = packet.headers;
    ++m_expected;
    m_bytes += headers.payloadBytes;
    if (onData && frame)
    {
        const uint8_t* payload = frame.View() + packet.payloadOffset;
        m_data.insert(m_data.end(), payload, payload + headers.payloadBytes);
    }
    if (onProgress)
    {
        onProgress(headers.payloadBytes, now);
    }
    if (headers.opcode != RoceOpcode::SEND_LAST && headers.opcode != RoceOpcode::SEND_ONLY)
    {
        return;
    }
    ++m_messages;
    const uint64_t bytes = std::exchange(m_bytes, 0);
    if (onData)
    {
        onData(std::exchange(m_data, {}), now);
    }
    if (onCompletion)
    {
        onCompletion(bytes, now);
    }
}

void
RoceReceiver::SendAck(Picoseconds now)
{
    RoceHeaders ack{RoceOpcode::ACKNOWLEDGE, static_cast<uint32_t>(m_expected - 1)};
    ack.msn = m_messages;
    m_nic.Send(m_port, MakeRoceFrame(m_path, ack), now);
}

void
RoceReceiver::Notify(Picoseconds now)
{
    if (now < m_nextCnp)
    {
        return;
    }
    m_nextCnp = now + m_cnpInterval;
    RocePath path = m_path;
    path.priority = m_cnpPriority;
    ++m_nic.m_counters.cnps;
    m_nic.Send(m_port, MakeRoceFrame(path, {RoceOpcode::CNP}), now);
}

} // namespace ns3::innet
