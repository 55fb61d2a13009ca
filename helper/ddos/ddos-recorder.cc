// SPDX-License-Identifier: GPL-2.0-only

#include "ddos-recorder.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-text.h"
#include "ns3/net-headers.h"
#include "ns3/net-schedule.h"

namespace ns3::innet
{

namespace
{

constexpr Picoseconds STEPS_PER_ROW = 16; ///< Of learning.csv: the default pulse and its pause.
constexpr uint32_t CALM_STEPS = 4;        ///< In a row, after which an attack counts as mitigated.

} // namespace

DdosRecorder::DdosRecorder(RunRecord& run, const DdosOptions& options, const DdosTraffic& traffic)
    : m_run(run),
      m_options(options),
      m_traffic(traffic)
{
}

void
DdosRecorder::Start()
{
    m_run.GetLatency({"decision_us", "source", "level"});
    m_run.GetThroughput().SetUnit("decisions");
    m_trafficTable = &m_run.AddTable(
        "traffic.csv",
        {"time_ms", "offered_mbps", "goodput_mbps", "attack_sent_mbps", "attack_at_victim_mbps"});
    m_learning = &m_run.AddTable("learning.csv",
                                 {"time_ms", "goodput_fraction", "mean_reward", "age_mean_us"});
    ScheduleAt(m_options.guard.step, [this] { Sample(); });
}

void
DdosRecorder::Add(const DdosDecision& decision)
{
    const Picoseconds taken = decision.answered - decision.asked;
    m_run.GetLatency().Add(m_decisionTimes.GetCount(),
                           decision.asked,
                           decision.effective,
                           ToMicroseconds(static_cast<double>(taken)),
                           FormatIpv4(decision.source),
                           decision.level);
    m_run.GetThroughput().Add(decision.effective);
    m_decisionTimes.Add(taken);
    ++m_stretch.decisions;
    m_stretch.reward += decision.reward;
    m_stretch.age += static_cast<double>(decision.effective - decision.asked);
}

void
DdosRecorder::Sample()
{
    const Picoseconds now = NowPicoseconds();
    const Picoseconds step = m_options.guard.step;
    const DdosTotals& totals = m_traffic.GetTotals();
    const DdosTotals bytes = totals - std::exchange(m_lastStep, totals);
    const auto toMbps = [step](uint64_t count) {
        return 8 * static_cast<double>(count) / ToMicroseconds(static_cast<double>(step));
    };
    m_trafficTable->AddRow(ToMilliseconds(static_cast<double>(now)),
                           toMbps(bytes.offered),
                           toMbps(bytes.delivered),
                           toMbps(bytes.attackSent),
                           toMbps(bytes.junk));
    m_atAttack = now <= m_options.schedule.start ? totals : m_atAttack;
    m_atHalf = now <= m_options.duration / 2 ? totals : m_atHalf;
    TrackMitigation(now - step,
                    1e6 * toMbps(bytes.junk) / static_cast<double>(m_options.GetCapacity()));
    if (now / step % STEPS_PER_ROW == 0)
    {
        AddLearningRow();
    }
    m_run.SetProgress(static_cast<double>(now) / static_cast<double>(m_options.duration));
    if (now + step > m_options.duration)
    {
        Simulator::Stop();
    }
    ScheduleAt(now + step, [this] { Sample(); });
}

void
DdosRecorder::TrackMitigation(Picoseconds start, double junk)
{
    const Picoseconds end = start + m_options.guard.step;
    const DdosBurst burst = m_options.schedule.GetBurst(start);
    if (start <= burst.start || end > burst.end)
    {
        ClosePulse();
    }
    if (start < burst.start || end > burst.end)
    {
        return;
    }
    if (!m_onset)
    {
        m_onset = Onset{start};
    }
    if (m_onset->calm < CALM_STEPS && junk > 1 - m_options.load)
    {
        m_onset->needed = end - m_onset->start;
        m_onset->calm = 0;
    }
    else
    {
        ++m_onset->calm;
    }
}

void
DdosRecorder::ClosePulse()
{
    if (m_onset)
    {
        m_mitigations.Add(m_onset->needed);
        m_onset.reset();
    }
}

void
DdosRecorder::AddLearningRow()
{
    const DdosTotals& totals = m_traffic.GetTotals();
    const Stretch done = std::exchange(m_stretch, {totals});
    const auto mean = [&done](double sum) {
        return done.decisions > 0 ? FormatReal(sum / done.decisions) : "";
    };
    m_learning->AddRow(ToMilliseconds(static_cast<double>(NowPicoseconds())),
                       (totals - done.start).GetGoodput(),
                       mean(done.reward),
                       mean(ToMicroseconds(done.age)));
}

void
DdosRecorder::Report()
{
    ClosePulse();
    const DdosTotals attack = m_lastStep - m_atAttack;
    m_run.SetHeadline("goodput_fraction", attack.GetGoodput(), "Users' goodput under attack");
    m_run.SetHeadline("late_goodput_fraction",
                      (m_lastStep - m_atHalf).GetGoodput(),
                      "Goodput in the second half");
    if (attack.attackSent > 0 && m_mitigations.GetCount() > 0)
    {
        m_run.SetHeadline("time_to_mitigate_ms",
                          ToMilliseconds(m_mitigations.GetMean()),
                          "Time until the junk fits beside the users");
    }
    m_run.SetMetric("attack_delivered_fraction",
                    static_cast<double>(attack.junk) / static_cast<double>(attack.attackSent));
    m_run.SetMetric("decisions", m_decisionTimes.GetCount());
    m_run.AddPlot({"Users' goodput", "traffic.csv", "time_ms", {"goodput_mbps", "offered_mbps"}});
    m_run.AddPlot({"Attack traffic",
                   "traffic.csv",
                   "time_ms",
                   {"attack_at_victim_mbps", "attack_sent_mbps"}});
    m_run.AddPlot({"Learning curve", "learning.csv", "time_ms", {"goodput_fraction"}});
    if (m_decisionTimes.GetCount() == 0)
    {
        if (m_options.agent.policy != AgentOptions::Policy::NONE)
        {
            m_run.Notice("no decision took effect within --duration");
        }
        return;
    }
    const auto percentile = [this](double percent) {
        return ToMicroseconds(m_decisionTimes.GetPercentile(percent));
    };
    const LatencyTrace& ages = m_run.GetLatency();
    m_run.SetMetric("decision_min_us",
                    ToMicroseconds(static_cast<double>(m_decisionTimes.GetMin())));
    m_run.SetMetric("decision_p50_us", percentile(50));
    m_run.SetHeadline("decision_p99_us", percentile(99), "From state to action, 99th percentile");
    m_run.SetHeadline("age_p50_us", ages.GetPercentileUs(50), "Median age of a decision in force");
    m_run.SetMetric("age_p99_us", ages.GetPercentileUs(99));
    m_run.AddPlot({"Reward", "learning.csv", "time_ms", {"mean_reward"}});
    m_run.AddPlot(
        {"Age of a decision when it takes effect", "learning.csv", "time_ms", {"age_mean_us"}});
}

} // namespace ns3::innet
