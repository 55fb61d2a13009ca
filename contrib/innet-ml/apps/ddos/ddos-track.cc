// SPDX-License-Identifier: GPL-2.0-only

#include "ddos-track.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr double LARGE_SIZE = 0.5;   ///< Of a full frame.
constexpr double RATE_MEMORY = 0.75; ///< The weight of earlier windows.
constexpr double SLOWED = 0.4;       ///< Of the usual rate. An even sender's windows stay above.
constexpr double FELT_LOSS = 0.02;   ///< From which slowing down counts as an answer.
constexpr double CLEAR_LOSS = 0.25;  ///< From which not slowing down counts against a source.
constexpr double FADING = 0.1;       ///< Slow, since TCP sends a window more after a loss.
constexpr double UNANSWERED = 16;    ///< Packets with no return, after which none is expected.
constexpr double TRIAL = 3;          ///< Likewise, for a source that has never had one.

} // namespace

double
GetDdosLoad(const DdosDigest& digest)
{
    return static_cast<double>(digest[DDOS_STATUS] >> 16) / DDOS_UNIT;
}

double
DdosWindow::GetShares(uint64_t share) const
{
    return 8 * bytesIn * SECOND / static_cast<double>(length) / static_cast<double>(share);
}

uint32_t
DdosConduct::GetLook() const
{
    const bool heavy = rate >= DDOS_MOST_SHARES / 2;
    if (!tried && !heavy)
    {
        return LOOKS;
    }
    return (heavy ? 4 : 0) + (size >= LARGE_SIZE ? 2 : 0) + (answered ? 1 : 0);
}

bool
DdosConduct::Yields() const
{
    return yield >= 0.5;
}

DdosTrack::DdosTrack(const DdosDigest& digest, Picoseconds now)
    : m_last(digest),
      m_at(now)
{
}

void
DdosTrack::Add(const DdosDigest& digest, Picoseconds now, double dropChance, uint64_t share)
{
    const auto since = [&](DdosField field) {
        return static_cast<uint32_t>(digest[field] - m_last[field]);
    };
    m_window.level = digest[DDOS_LEVEL];
    m_window.length = std::max<Picoseconds>(now - m_at, 1);
    m_window.packetsIn = since(DDOS_PACKETS_IN);
    m_window.bytesIn = since(DDOS_BYTES_IN);
    m_window.bytesOut = since(DDOS_BYTES_OUT);
    m_window.load = GetDdosLoad(digest);
    m_window.credit = static_cast<int32_t>(since(DDOS_CREDIT));
    m_window.goodput = static_cast<double>(digest[DDOS_STATUS] & 0xffff) / DDOS_UNIT;
    m_last = digest;
    m_at = now;
    ++m_windows;
    Weigh(1 - (1 - dropChance) / std::max(m_window.load, 1.0), share);
}

void
DdosTrack::Weigh(double loss, uint64_t share)
{
    const double shares = m_window.GetShares(share);
    m_pain = std::max(loss, m_pain / 2); // a timeout shows a window or two after its loss
    if (m_pain >= FELT_LOSS && shares < SLOWED * m_conduct.rate)
    {
        m_conduct.yield = 1;
    }
    else
    {
        m_conduct.yield *= loss >= CLEAR_LOSS ? 1 - FADING * loss : 1;
        m_sent = RATE_MEMORY * m_sent + shares * static_cast<double>(m_window.length);
        m_time = RATE_MEMORY * m_time + static_cast<double>(m_window.length);
        m_conduct.rate = m_sent / m_time;
    }
    m_conduct.size =
        std::min(m_window.bytesIn / std::max(m_window.packetsIn, 1.0) / DDOS_FULL_FRAME, 1.0);
    const bool heard = m_window.bytesOut > 0;
    m_unheard = heard ? 0 : m_unheard + (1 - loss) * m_window.packetsIn;
    m_conduct.answered = heard || (m_conduct.answered && m_unheard < UNANSWERED);
    m_conduct.tried = m_conduct.tried || heard || m_unheard >= TRIAL;
}

uint32_t
DdosTrack::GetSource() const
{
    return m_last[DDOS_SOURCE];
}

uint64_t
DdosTrack::CountWindows() const
{
    return m_windows;
}

const DdosWindow&
DdosTrack::GetWindow() const
{
    return m_window;
}

const DdosConduct&
DdosTrack::GetConduct() const
{
    return m_conduct;
}

} // namespace ns3::innet
