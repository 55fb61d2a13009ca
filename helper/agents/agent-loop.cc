// SPDX-License-Identifier: GPL-2.0-only

#include "agent-loop.h"

#include "ns3/agent-python.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-unused-flags.h"
#include "ns3/net-schedule.h"

#include <numeric>

namespace ns3::innet
{

namespace
{

constexpr size_t REWARDS_PER_ROW = 50;

} // namespace

AgentLoop::AgentLoop(RunRecord& run, Picoseconds period, Picoseconds duration)
    : m_run(run),
      m_period(period),
      m_duration(duration)
{
    Flags& flags = run.GetFlags();
    m_options.AddFlags(flags);
    flags.AddDuration("period", "Time between states", m_period).Range(MICROSECOND, SECOND);
    flags.AddDuration("duration", "Simulated time", m_duration).Range(MICROSECOND, 3600 * SECOND);
}

void
AgentLoop::Run(ControlledSystem& system)
{
    const AgentDesign design = m_options.Apply(m_run, system.GetDesign());
    if (m_options.site.site != Site::GPU)
    {
        NoticeUnused(m_run, {"control-delay"}, "without --site=gpu");
    }
    if (m_options.policy != AgentOptions::Policy::NONE)
    {
        m_factory = std::make_unique<AgentFactory>(m_options.site);
        m_agents.push_back(m_factory->Create(design));
        m_agents[0]->SetActionCallback([this, &system](uint32_t action, uint64_t asked) {
            m_waiting = false;
            const uint64_t id = m_agents[0]->GetActions() - 1;
            m_run.GetLatency().Add(id, static_cast<Picoseconds>(asked), NowPicoseconds(), action);
            m_run.GetThroughput().Add(NowPicoseconds());
            system.Apply(action);
        });
    }
    m_options.Load(m_agents);
    DescribeAgents(m_run, m_agents, m_options.site.site);
    m_run.Start();
    const LatencyTrace& latency = m_run.GetLatency({"action"});
    m_run.GetThroughput().SetUnit("decisions");
    m_curve = &m_run.AddTable("learning.csv", {"time_ms", "mean_reward"});
    ScheduleAt(m_period, [this, &system] { Tick(system); });
    Simulator::Stop(FromPicoseconds(m_duration));
    m_run.Simulate();
    if (IsDrivenByPython() && m_duration > m_period) // or else the first state was the last
    {
        const std::vector<double> state = system.Observe();
        SendFinalState(state, system.TakeReward());
    }

    m_run.SetHeadline("late_mean_reward",
                      m_finalSum / m_finalCount,
                      "Mean reward in the second half");
    if (latency.GetHistogram().GetCount() > 0)
    {
        m_run.SetHeadline("decision_p50_us", latency.GetPercentileUs(50), "Median decision");
        m_run.SetMetric("decision_p99_us", latency.GetPercentileUs(99));
    }
    m_run.SetMetric("decisions", latency.GetHistogram().GetCount());
    m_run.SetMetric("skipped_periods", m_skipped);
    m_run.AddPlot({"Learning curve", "learning.csv", "time_ms", {"mean_reward"}});
    m_options.Save(m_run, m_agents, design);
}

void
AgentLoop::Tick(ControlledSystem& system)
{
    const Picoseconds now = NowPicoseconds();
    ScheduleAt(now + m_period, [this, &system] { Tick(system); });
    m_run.SetProgress(static_cast<double>(now) / static_cast<double>(m_duration));
    if (m_waiting)
    {
        ++m_skipped;
        return;
    }
    const std::vector<double> state = system.Observe();
    const double reward = system.TakeReward();
    Record(reward);
    m_waiting = !m_agents.empty() && m_agents[0]->Ask(state, reward, 0, now);
}

void
AgentLoop::Record(double reward)
{
    const Picoseconds now = NowPicoseconds();
    if (now >= m_duration / 2)
    {
        m_finalSum += reward;
        ++m_finalCount;
    }
    m_rewards.push_back(reward);
    if (m_rewards.size() == REWARDS_PER_ROW)
    {
        const double sum = std::accumulate(m_rewards.begin(), m_rewards.end(), 0.0);
        m_curve->AddRow(static_cast<double>(now) / MILLISECOND, sum / REWARDS_PER_ROW);
        m_rewards.clear();
    }
}

} // namespace ns3::innet
