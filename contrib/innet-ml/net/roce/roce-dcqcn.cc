// SPDX-License-Identifier: GPL-2.0-only

#include "roce-dcqcn.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ns3::innet
{

namespace
{

constexpr Picoseconds NOT_DUE = INT64_MAX;

/// The rates, and the steps that both forms take.
class Dcqcn : public CongestionControl
{
  public:
    Dcqcn(const DcqcnSettings& settings, uint64_t lineRate)
        : m_settings(settings),
          m_line(static_cast<double>(lineRate)),
          m_increase(static_cast<double>(settings.increase.value_or(lineRate / 5000))),
          m_hyperIncrease(static_cast<double>(settings.hyperIncrease.value_or(lineRate / 500))),
          m_least(static_cast<double>(settings.leastRate.value_or(lineRate / 100)))
    {
    }

  protected:
    /// Cuts the rate at @p instant, and restarts the timer of increases.
    void Cut(Picoseconds instant)
    {
        m_rate = std::min(std::max(m_rate * (1 - m_alpha / 2), m_least), m_line);
        m_timerSteps = 0;
        m_increaseAt = instant + m_settings.increasePeriod;
    }

    /// Adds @p step to the target, and goes half the way there.
    void Raise(double step)
    {
        m_target = std::min(m_target + step, m_line);
        m_rate = (m_rate + m_target) / 2;
    }

    /// Counts an expiry of the timer, which stops once it could change nothing.
    void CountTimer()
    {
        ++m_timerSteps;
        m_increaseAt = m_line - m_rate < 1 ? NOT_DUE : m_increaseAt + m_settings.increasePeriod;
    }

    /// Lets @p periods of alpha pass with no notification.
    void Decay(int64_t periods)
    {
        m_alpha *= std::pow(1 - m_settings.gain, periods);
    }

    DcqcnSettings m_settings;
    double m_line;
    double m_increase;
    double m_hyperIncrease;
    double m_least;
    double m_rate = m_line;
    double m_target = m_line;
    double m_alpha = 1;
    uint64_t m_timerSteps = 0;          ///< since the last cut
    Picoseconds m_increaseAt = NOT_DUE; ///< the timer
};

class NicDcqcn : public Dcqcn
{
  public:
    using Dcqcn::Dcqcn;

    double GetRate(Picoseconds now) override
    {
        CatchUp(now);
        return m_rate;
    }

    void OnNotification(Picoseconds now) override
    {
        CatchUp(now);
        if (m_first)
        {
            UpdateAlpha(now);
            m_notified = true;
        }
        else
        {
            m_first = now;
            m_alphaAt = now + m_settings.alphaPeriod;
        }
        const Picoseconds period = m_settings.decreasePeriod;
        m_cutAt = now + period - (now - *m_first) % period;
    }

  private:
    void CatchUp(Picoseconds now)
    {
        while (std::min(m_cutAt, m_increaseAt) <= now)
        {
            if (m_cutAt < m_increaseAt)
            {
                UpdateAlpha(m_cutAt);
                m_target = m_timerSteps > 0 ? m_rate : m_target;
                Cut(std::exchange(m_cutAt, NOT_DUE));
                continue;
            }
            Raise(m_timerSteps < m_settings.fastSteps    ? 0
                  : m_timerSteps == m_settings.fastSteps ? m_increase
                                                         : m_hyperIncrease);
            CountTimer();
        }
    }

    void UpdateAlpha(Picoseconds now)
    {
        if (m_alphaAt <= now)
        {
            const int64_t quiet = (now - m_alphaAt) / m_settings.alphaPeriod;
            m_alpha += m_settings.gain * ((std::exchange(m_notified, false) ? 1 : 0) - m_alpha);
            Decay(quiet);
            m_alphaAt += (quiet + 1) * m_settings.alphaPeriod;
        }
    }

    std::optional<Picoseconds> m_first; ///< the first notification, from which the periods count
    Picoseconds m_alphaAt = NOT_DUE;    ///< the end of alpha's period
    Picoseconds m_cutAt = NOT_DUE;      ///< the end of a period of decrease that had a notification
    bool m_notified = false;            ///< in alpha's period
};

class PaperDcqcn : public Dcqcn
{
  public:
    using Dcqcn::Dcqcn;

    double GetRate(Picoseconds now) override
    {
        CatchUp(now);
        return m_rate;
    }

    void OnSend(uint32_t wireBytes, Picoseconds now) override
    {
        CatchUp(now);
        for (m_bytes += wireBytes; m_bytes >= m_settings.increaseBytes; ++m_byteSteps)
        {
            m_bytes -= m_settings.increaseBytes;
            Step();
        }
    }

    void OnNotification(Picoseconds now) override
    {
        CatchUp(now);
        Decay((now - m_last.value_or(now)) / m_settings.alphaPeriod);
        m_last = now;
        m_target = m_rate;
        Cut(now);
        m_alpha += m_settings.gain * (1 - m_alpha);
        m_bytes = m_byteSteps = 0;
    }

  private:
    void CatchUp(Picoseconds now)
    {
        while (m_increaseAt <= now)
        {
            Step();
            CountTimer();
        }
    }

    void Step()
    {
        const auto [fewer, more] = std::minmax(m_timerSteps, m_byteSteps);
        const uint32_t fast = m_settings.fastSteps;
        Raise(more < fast    ? 0
              : fewer < fast ? m_increase
                             : m_hyperIncrease * static_cast<double>(fewer - fast + 1));
    }

    std::optional<Picoseconds> m_last; ///< the last notification
    uint64_t m_bytes = 0;              ///< towards the next of m_byteSteps
    uint64_t m_byteSteps = 0;          ///< since the last cut
};

} // namespace

DcqcnSettings
DcqcnSettings::OfPaper()
{
    DcqcnSettings settings;
    settings.form = Form::PAPER;
    settings.alphaPeriod = 55 * MICROSECOND;
    settings.fastSteps = 5;
    settings.increase = 40'000'000;
    settings.hyperIncrease = 200'000'000;
    settings.leastRate = 100'000'000;
    return settings;
}

CongestionFactory
MakeDcqcn(const DcqcnSettings& settings)
{
    return [settings](uint64_t lineRate) -> std::shared_ptr<CongestionControl> {
        if (settings.form == DcqcnSettings::Form::PAPER)
        {
            return std::make_shared<PaperDcqcn>(settings, lineRate);
        }
        return std::make_shared<NicDcqcn>(settings, lineRate);
    };
}

} // namespace ns3::innet
