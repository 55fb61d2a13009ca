// SPDX-License-Identifier: GPL-2.0-only

#include "roce-sender.h"

#include "roce-nic.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-footprint.h"
#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"
#include "ns3/net-framing.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

/// Rewinds to one packet, after which the path is taken never to carry it.
constexpr uint32_t MOST_REWINDS = 1000;
/// Bits a second: a control that asks for less gets this.
constexpr double SLOWEST_PACE = 1000;
/// RoCEv2's source ports have their two upper bits set.
constexpr uint16_t SOURCE_PORT_BITS = 0xc000;

/// @return the next of a sequence whose top bits look random (Knuth's MMIX generator, twice)
uint64_t
Stir(uint64_t state)
{
    constexpr uint64_t FACTOR = 6364136223846793005;
    state = state * FACTOR + 1;
    return (state ^ state >> 32) * FACTOR + 1;
}

} // namespace

RoceSender::RoceSender(RoceNic& nic,
                       uint32_t port,
                       const RocePath& path,
                       const RoceSettings& settings,
                       Picoseconds roundTrip)
    : m_nic(nic),
      m_port(port),
      m_path(path),
      m_settings(settings),
      m_lineRate(static_cast<double>(nic.GetRate(port))),
      m_recovery(LossRecovery::Make(settings, roundTrip)),
      m_control(settings.congestion ? settings.congestion(nic.GetRate(port)) : nullptr),
      m_luck(Stir(uint64_t{path.source.ip} << 16 | path.source.port))
{
    m_settings.congestion = nullptr;
}

void
RoceSender::Send(uint64_t bytes, Picoseconds readyAt)
{
    Post(bytes, {}, readyAt);
}

void
RoceSender::Send(std::vector<uint8_t> data, Picoseconds readyAt)
{
    const uint64_t bytes = data.size();
    Post(bytes, std::move(data), readyAt);
}

void
RoceSender::Post(uint64_t bytes, std::vector<uint8_t> data, Picoseconds readyAt)
{
    if (bytes > MOST_MESSAGE_BYTES)
    {
        throw InputError(Concat("a RoCE message has at most 2 GiB, not ", bytes, " bytes"));
    }
    m_end += CountPackets(bytes);
    m_messages.push_back({m_end, bytes, readyAt, std::move(data)});
    m_nic.Offer(*this, std::min(readyAt, NowPicoseconds()));
}

void
RoceSender::NoteFootprint() const
{
    constexpr std::size_t STATE_BYTES = 192; // about what the built-in subclasses have
    Footprint::Note(*this);
    Footprint::Note(m_recovery.get(), STATE_BYTES);
    Footprint::Note(m_control.get(), m_control ? STATE_BYTES : 0);
    if (!m_messages.empty())
    {
        Footprint::Note(m_messages.front());
    }
}

int64_t
RoceSender::CountPackets(uint64_t bytes) const
{
    return std::max<int64_t>(DivideUp(bytes, uint64_t{m_settings.mtu}), 1);
}

const RoceSender::Message&
RoceSender::FindMessage(int64_t packet) const
{
    return *std::partition_point(m_messages.begin(),
                                 m_messages.end(),
                                 [packet](const Message& each) { return each.end <= packet; });
}

std::optional<Picoseconds>
RoceSender::GetDue()
{
    const auto packet = m_isOver ? std::nullopt : m_recovery->Choose(m_end);
    return packet ? std::optional(std::max(m_pacedUntil, FindMessage(*packet).readyAt))
                  : std::nullopt;
}

Frame
RoceSender::TakePacket(Picoseconds now)
{
    const int64_t packet = m_recovery->Choose(m_end).value();
    const Message& message = FindMessage(packet);
    const uint64_t offset = (packet - message.end + CountPackets(message.bytes)) * m_settings.mtu;
    const bool isLast = packet + 1 == message.end;
    ++m_nic.m_counters.dataPackets;
    m_nic.m_counters.retransmissions += packet < m_recovery->GetSent() ? 1 : 0;
    m_waitingSince = m_recovery->IsWaiting() ? m_waitingSince : now;

    RoceHeaders headers;
    headers.opcode = offset == 0 ? (isLast ? RoceOpcode::SEND_ONLY : RoceOpcode::SEND_FIRST)
                                 : (isLast ? RoceOpcode::SEND_LAST : RoceOpcode::SEND_MIDDLE);
    headers.psn = static_cast<uint32_t>(packet);
    headers.wantsAck = m_recovery->NoteSent(packet, isLast, now);
    headers.payloadBytes = isLast ? static_cast<uint32_t>(message.bytes - offset) : m_settings.mtu;
    Frame frame =
        MakeRoceFrame(m_path, headers, message.data.empty() ? nullptr : &message.data[offset]);
    if (m_settings.spray)
    {
        m_path.source.port = (m_path.source.port + 1) | SOURCE_PORT_BITS;
    }

    const uint32_t wireBytes = WireBytes(frame.Size());
    double rate = m_lineRate;
    if (m_control)
    {
        rate = std::min(rate, std::max(SLOWEST_PACE, m_control->GetRate(now)));
        m_control->OnSend(wireBytes, now);
    }
    // A packet that other traffic has held up costs the next no time, but a long wait earns none.
    const auto gap = static_cast<Picoseconds>(8.0 * wireBytes * SECOND / rate);
    m_pacedUntil = std::max(std::max(m_pacedUntil, message.readyAt) + gap, now);
    return frame;
}

void
RoceSender::Receive(const RoceHeaders& headers, Picoseconds now)
{
    if (m_isOver)
    {
        return;
    }
    if (headers.opcode == RoceOpcode::CNP)
    {
        if (m_control)
        {
            m_control->OnNotification(now);
        }
        return;
    }
    const int64_t before = m_recovery->GetAcked();
    const LossRecovery::News news = m_recovery->NoteAck(headers, now);
    if (news.isProgress)
    {
        m_waitingSince = now;
        m_timeouts = m_rewinds = 0;
    }
    if (m_control && news.isProgress)
    {
        m_control->OnAck(m_recovery->GetAcked() - before, news.roundTrip, now);
    }
    if (m_control && news.isLoss)
    {
        m_control->OnLoss(now);
    }
    if (news.isLoss && ++m_rewinds > MOST_REWINDS)
    {
        return Fail(now);
    }
    while (!m_isOver && !m_messages.empty() && m_messages.front().end <= m_recovery->GetAcked())
    {
        m_messages.pop_front();
        if (onCompletion)
        {
            onCompletion(now);
        }
    }
    m_nic.Offer(*this, now);
}

std::optional<Picoseconds>
RoceSender::GetDeadline() const
{
    if (m_isOver || !m_recovery->IsWaiting())
    {
        return std::nullopt;
    }
    // A timeout shorter than a NIC's doubles up to that, so that a passing jam fails no connection.
    const Picoseconds doubled = std::min(std::min(m_settings.timeout, RoceSettings::NIC_TIMEOUT)
                                             << std::min(m_timeouts, 20U),
                                         RoceSettings::NIC_TIMEOUT);
    const Picoseconds least =
        std::max({m_settings.timeout, doubled, 3 * m_recovery->GetLongestTrip()});
    // InfiniBand lets a timer run up to four times as long as it is set to. This runs up to twice.
    return m_waitingSince + least + (least >> 16) * static_cast<Picoseconds>(m_luck >> 48);
}

void
RoceSender::Expire(Picoseconds now)
{
    ++m_nic.m_counters.timeouts;
    m_luck = Stir(m_luck);
    if (++m_timeouts > m_settings.retries)
    {
        return Fail(now);
    }
    m_recovery->NoteTimeout(now);
    if (m_control)
    {
        m_control->OnLoss(now);
    }
    m_nic.Offer(*this, now);
}

void
RoceSender::Fail(Picoseconds now)
{
    m_isOver = true;
    ++m_nic.m_counters.failures;
    if (onFailure)
    {
        onFailure(now);
    }
}

} // namespace ns3::innet
