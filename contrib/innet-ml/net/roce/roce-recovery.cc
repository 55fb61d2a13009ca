// SPDX-License-Identifier: GPL-2.0-only

#include "roce-recovery.h"

#include <algorithm>
#include <deque>

namespace ns3::innet
{

namespace
{

/// The most packets from the oldest unacknowledged on, so that 24 bits name each beyond doubt.
constexpr int64_t MOST_OUTSTANDING = 1 << 22;

/// A packet's departure.
struct Transmission
{
    int64_t packet;
    Picoseconds time;
};

int64_t
CountWindow(const RoceSettings& settings)
{
    const uint64_t bytes = settings.window.value_or(0);
    return bytes == 0 ? MOST_OUTSTANDING
                      : std::clamp<int64_t>(bytes / settings.mtu, 1, MOST_OUTSTANDING);
}

/// @return the first packet that @p ack does not cover: a NAK names it, an ACK the one before
int64_t
FindExpected(const RoceHeaders& ack, int64_t near)
{
    return UnwrapPsn(ack.psn, near) + (ack.isNak ? 0 : 1);
}

class GoBackN : public LossRecovery
{
  public:
    GoBackN(const RoceSettings& settings, Picoseconds roundTrip)
        : m_window(CountWindow(settings)),
          m_ackEvery(std::clamp<int64_t>(m_window / 4, 1, std::max(settings.ackEvery, 1U))),
          m_lastTrip(roundTrip)
    {
        m_longestTrip = roundTrip;
    }

    std::optional<int64_t> Choose(int64_t end) override
    {
        return m_next < std::min(end, m_acked + m_window) ? std::optional(m_next) : std::nullopt;
    }

    bool NoteSent(int64_t packet, bool endsMessage, Picoseconds now) override
    {
        m_next = packet + 1;
        m_sent = std::max(m_sent, m_next);
        const bool asks = endsMessage || m_next % m_ackEvery == 0;
        if (asks)
        {
            m_requests.push_back({packet, now});
        }
        return asks;
    }

    News NoteAck(const RoceHeaders& ack, Picoseconds now) override
    {
        const int64_t expected = FindExpected(ack, m_acked);
        if (expected < m_acked || expected > m_sent)
        {
            return {};
        }
        News news{expected > m_acked, false, std::nullopt};
        m_acked = expected;
        m_next = std::max(m_next, m_acked);
        for (; !m_requests.empty() && m_requests.front().packet < m_acked; m_requests.pop_front())
        {
            // What has been sent twice cannot be timed.
            if (!ack.isNak && m_requests.front().packet == m_acked - 1 && m_acked > m_repeatedUntil)
            {
                news.roundTrip = m_lastTrip = now - m_requests.front().time;
                m_longestTrip = std::max(m_longestTrip, m_lastTrip);
            }
        }
        // For a round trip, a NAK of the same packet is about those that were already on their way.
        const bool isEcho = m_rewind.packet == m_acked && now - m_rewind.time < m_lastTrip;
        if (ack.isNak && !isEcho && m_next > m_acked)
        {
            NoteTimeout(now);
            news.isLoss = true;
        }
        return news;
    }

    void NoteTimeout(Picoseconds now) override
    {
        m_next = m_acked;
        m_rewind = {m_acked, now};
        m_repeatedUntil = m_sent;
        m_requests.clear();
    }

    bool IsWaiting() const override
    {
        return !m_requests.empty();
    }

  private:
    int64_t m_window;
    int64_t m_ackEvery;
    Picoseconds m_lastTrip;
    int64_t m_next = 0;
    int64_t m_repeatedUntil = 0;
    Transmission m_rewind{-1, 0};        ///< the last
    std::deque<Transmission> m_requests; ///< for acknowledgements that have yet to come
};

/// A packet is lost once one that left later has arrived; under spraying, much later.
class SelectiveRepeat : public LossRecovery
{
  public:
    SelectiveRepeat(const RoceSettings& settings, Picoseconds roundTrip)
        : m_window(CountWindow(settings)),
          m_reorders(settings.spray)
    {
        m_longestTrip = roundTrip;
    }

    std::optional<int64_t> Choose(int64_t end) override
    {
        while (!m_lost.empty() && !Is(m_lost.front(), State::LOST))
        {
            m_lost.pop_front();
        }
        const int64_t packet = m_lost.empty() ? m_sent : m_lost.front();
        return m_flying < m_window && packet < std::min(end, m_acked + MOST_OUTSTANDING)
                   ? std::optional(packet)
                   : std::nullopt;
    }

    bool NoteSent(int64_t packet, bool /* endsMessage */, Picoseconds now) override
    {
        if (packet == m_sent)
        {
            m_slots.push_back({now, State::FLYING, false});
            ++m_sent;
        }
        else
        {
            m_slots[packet - m_acked] = {now, State::FLYING, true};
        }
        ++m_flying;
        m_departures.push_back({packet, now});
        return true;
    }

    News NoteAck(const RoceHeaders& ack, Picoseconds now) override
    {
        const int64_t expected = FindExpected(ack, m_acked);
        const int64_t named = ack.isNak ? UnwrapPsn(ack.msn, m_acked) : expected - 1;
        News news;
        if (expected > m_sent || named >= m_sent)
        {
            return news;
        }
        if (Is(named, State::FLYING) && !m_slots[named - m_acked].isRepeat)
        {
            news.roundTrip = now - m_slots[named - m_acked].sentAt;
            m_longestTrip = std::max(m_longestTrip, *news.roundTrip);
        }
        news.isProgress = named >= m_acked && NoteArrival(m_slots[named - m_acked]);
        for (; m_acked < expected; ++m_acked, m_slots.pop_front())
        {
            NoteArrival(m_slots.front());
            news.isProgress = true;
        }
        const Picoseconds allowance =
            m_reorders ? std::max(RoceSettings::IRN_TIMEOUT, m_longestTrip) : 0;
        news.isLoss = GiveUpBefore(news.roundTrip ? now - *news.roundTrip - allowance : 0);
        return news;
    }

    void NoteTimeout(Picoseconds /* now */) override
    {
        GiveUpBefore(INT64_MAX);
    }

    bool IsWaiting() const override
    {
        return m_flying > 0;
    }

  private:
    enum class State : uint8_t
    {
        FLYING,
        LOST,
        ARRIVED,
    };

    struct Slot
    {
        Picoseconds sentAt;
        State state;
        bool isRepeat;
    };

    bool Is(int64_t packet, State state) const
    {
        return packet >= m_acked && m_slots[packet - m_acked].state == state;
    }

    /// @return whether that is news
    bool NoteArrival(Slot& slot)
    {
        m_flying -= slot.state == State::FLYING ? 1 : 0;
        return std::exchange(slot.state, State::ARRIVED) != State::ARRIVED;
    }

    /// Takes what left before @p instant and still flies as lost. @return whether there is any
    bool GiveUpBefore(Picoseconds instant)
    {
        const int64_t before = m_flying;
        for (; !m_departures.empty(); m_departures.pop_front())
        {
            const auto [packet, time] = m_departures.front();
            if (!Is(packet, State::FLYING))
            {
                continue;
            }
            if (time >= instant)
            {
                break;
            }
            m_slots[packet - m_acked].state = State::LOST;
            m_lost.push_back(packet);
            --m_flying;
        }
        return m_flying < before;
    }

    int64_t m_window;
    bool m_reorders;
    int64_t m_flying = 0;
    std::deque<Slot> m_slots;              ///< from m_acked to m_sent
    std::deque<Transmission> m_departures; ///< in order; all that fly are here
    std::deque<int64_t> m_lost;            ///< to be sent again, unless they have arrived after all
};

} // namespace

std::unique_ptr<LossRecovery>
LossRecovery::Make(const RoceSettings& settings, Picoseconds roundTrip)
{
    if (settings.recovery == RoceRecovery::SELECTIVE)
    {
        return std::make_unique<SelectiveRepeat>(settings, roundTrip);
    }
    return std::make_unique<GoBackN>(settings, roundTrip);
}

} // namespace ns3::innet
