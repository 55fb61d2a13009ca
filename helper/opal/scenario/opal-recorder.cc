// SPDX-License-Identifier: GPL-2.0-only

#include "opal-recorder.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-integer.h"
#include "ns3/innet-run-record.h"
#include "ns3/net-scenario.h"
#include "ns3/opal-files.h"
#include "ns3/opal-helper.h"
#include "ns3/pisa-json.h"
#include "ns3/rl-frame.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace ns3::innet
{

namespace
{

constexpr uint64_t CURVE_POINTS = 100;
constexpr size_t LAST_EPISODES = 20;
constexpr uint64_t MANY_UPDATES = 100;

/// @return NaN, which sets no metric, if @p histogram is empty
double
GetUs(const Histogram& histogram, double percent)
{
    return histogram.GetCount() > 0 ? ToMicroseconds(histogram.GetPercentile(percent))
                                    : std::numeric_limits<double>::quiet_NaN();
}

} // namespace

void
DescribeOpalPlan(RunRecord& run, const OpalPlan& plan)
{
    if (plan.experiment.site == OpalSite::NIC)
    {
        run.Describe("opal", [&] { return DescribeOpal(plan.experiment.build, plan.config); });
        run.Describe("switches", [] {
            return pisa::DescribeSwitches({{"nic",
                                            std::make_shared<pisa::Program>(MakeOpalProgram()),
                                            MakeOpalEntries(),
                                            1,
                                            "bmv2"}});
        });
    }
}

OpalRecorder::OpalRecorder(RunRecord& run, const OpalPlan& plan, OpalTestbed& testbed)
    : m_run(run),
      m_plan(plan),
      m_testbed(testbed)
{
    RecordLinks(run, testbed.GetDevices(), {{0, "generator"}, {1, "nic"}, {2, "sink"}});

    m_latency = &run.GetLatency({"state_action_us", "state_update_us", "action"});
    m_learning = &run.AddTable("learning.csv", {"requests", "time_ms", "mean_reward"});
    run.GetThroughput().SetUnit("actions");
    testbed.onRecord = [this](const OpalRecord& record) { AddRecord(record); };
    testbed.GetDriver().onStep = [this](const StepResult& step) { AddStep(step); };
    if (run.WantsPcap())
    {
        CaptureWriter& capture = m_capture.emplace(run.GetPath("requests.pcap"), UINT16_MAX);
        testbed.onSend = [&capture](const AgentPayload& payload) {
            capture.Add(NowPicoseconds() / NANOSECOND, BuildAgentFrame(payload));
        };
    }
    testbed.GetAgent()->SetTimeline(run.GetTimeline());
}

void
OpalRecorder::AddRecord(const OpalRecord& record)
{
    if (record.kind != OpalMessage::STATE)
    {
        return;
    }
    const uint64_t requests = m_plan.experiment.load.requests;
    // A state among replayed packets is not one of the numbered requests.
    m_latency->Add(std::min(record.tag, requests),
                   record.submitted,
                   record.answered,
                   ToMicroseconds(record.acted - record.started),
                   ToMicroseconds(record.finished - record.started),
                   record.action);
    // By its number, since with requests that overlap the environment steps with an older action.
    if (m_plan.table && record.tag < requests)
    {
        const auto expected = m_plan.table->GetExpectedAction(record.tag);
        m_wrongTableActions += expected && *expected != record.action ? 1 : 0;
    }
    m_waiting += static_cast<double>(record.started - record.submitted);
    m_run.GetThroughput().Add(record.answered);
    m_run.SetProgress(static_cast<double>(m_testbed.GetDriver().GetSent()) /
                      static_cast<double>(requests));
}

void
OpalRecorder::AddStep(const StepResult& step)
{
    const uint64_t block = DivideUp(m_plan.experiment.load.requests, CURVE_POINTS);
    m_reward += step.reward;
    m_blockReward += step.reward;
    if (++m_steps % block == 0)
    {
        m_learning->AddRow(m_steps,
                           static_cast<double>(NowPicoseconds()) / MILLISECOND,
                           m_blockReward / static_cast<double>(block));
        m_blockReward = 0;
    }
    if (step.episodeEnd)
    {
        m_episodeTable =
            m_episodeTable ? m_episodeTable : &m_run.AddTable("episodes.csv", {"episode", "steps"});
        m_episodeTable->AddRow(m_episodes++, m_steps - m_episodeStart);
        m_lastEpisodes.push_back(m_steps - m_episodeStart);
        m_episodeStart = m_steps;
        if (m_lastEpisodes.size() > LAST_EPISODES)
        {
            m_lastEpisodes.pop_front();
        }
    }
}

void
OpalRecorder::Report()
{
    ReportLatency();
    ReportLearning();
    ReportDevice();
    Judge();
    if (m_capture)
    {
        m_capture->Close();
    }
}

void
OpalRecorder::ReportLatency()
{
    const OpalStatistics& all = m_testbed.GetStatistics();
    m_run.SetHeadline("state_action_p50_us", GetUs(all.stateAction, 50), "State to action, median");
    m_run.SetMetric("state_action_p99_us", GetUs(all.stateAction, 99));
    m_run.SetMetric("state_action_p9999_us", GetUs(all.stateAction, 99.99));
    m_run.SetHeadline("state_update_p50_us", GetUs(all.stateUpdate, 50), "State to update, median");
    m_run.SetMetric("state_update_p99_us", GetUs(all.stateUpdate, 99));
    m_run.SetHeadline("end_to_end_p50_us", GetUs(all.endToEnd, 50), "End to end, median");
    m_run.SetHeadline("end_to_end_p99_us", GetUs(all.endToEnd, 99), "End to end, 99th percentile");
    m_run.SetMetric("end_to_end_p9999_us", GetUs(all.endToEnd, 99.99));
    m_run.SetHeadline("actions_per_s", all.GetActionRate(), "Actions a second");
    for (const auto& [name, times] : {std::pair{"setup", &all.setup},
                                      std::pair{"tiling", &all.tiling},
                                      std::pair{"policy", &all.policy}})
    {
        m_run.SetMetric(Concat(name, "_packets"), times->GetCount());
        if (times->GetCount() > 0)
        {
            m_run.SetMetric(Concat(name, "_packet_mean_us"), ToMicroseconds(times->GetMean()));
        }
    }
    if (all.endToEnd.GetCount() == 0)
    {
        return;
    }
    const double inward = m_waiting / static_cast<double>(all.endToEnd.GetCount());
    const double compute = all.stateAction.GetMean();
    m_run.SetBreakdown("a decision",
                       {{"way in and queueing", ToMicroseconds(inward)},
                        {"compute", ToMicroseconds(compute)},
                        {"way back", ToMicroseconds(all.endToEnd.GetMean() - inward - compute)}});
}

void
OpalRecorder::ReportLearning()
{
    m_run.SetHeadline("mean_reward", m_reward / static_cast<double>(m_steps), "Mean reward");
    m_run.AddPlot({"Learning curve", "learning.csv", "requests", {"mean_reward"}});
    if (m_episodeTable)
    {
        const double steps = std::accumulate(m_lastEpisodes.begin(), m_lastEpisodes.end(), 0.0);
        m_run.SetMetric("episodes", m_episodes);
        m_run.SetHeadline("last_episodes_mean_steps",
                          steps / static_cast<double>(m_lastEpisodes.size()),
                          Concat("Steps in the last ", m_lastEpisodes.size(), " episodes"));
        m_run.AddPlot({"Steps in an episode",
                       "episodes.csv",
                       "episode",
                       {"steps"},
                       Plot::Style::LINES,
                       false,
                       true});
    }
    const OpalConfig& config = m_testbed.GetAgent()->GetModel().GetConfig();
    WriteFileAtomically(m_run.GetPath("setup.json"), DescribeSetup(config.setup).ToJson());
    WriteFileAtomically(m_run.GetPath("tiling.json"), DescribeTiling(config.tiling).ToJson());
    WriteFileAtomically(m_run.GetPath("policy.json"), FormatPolicy(config));
}

void
OpalRecorder::ReportDevice()
{
    const auto agent = DynamicCast<OpalNicAgent>(m_testbed.GetAgent());
    if (!agent)
    {
        return;
    }
    const NicChip& chip = agent->GetNic()->GetChip();
    const OpalConfig& config = agent->GetModel().GetConfig();
    const auto values = CountTierValues(config.setup, config.tiling);
    for (size_t tier = 0; tier < OPAL_TIERS; ++tier)
    {
        m_run.SetMetric(Concat("policy_", ToString(OPAL_TIER_MEMORY[tier]), "_bytes"),
                        values[tier] * agent->GetFormat().Bytes());
    }
    std::vector<std::string> sizes;
    for (const NicMemory memory :
         {NicMemory::CLS, NicMemory::CTM, NicMemory::IMEM, NicMemory::EMEM})
    {
        const uint64_t bytes = chip.GetReserved(memory, 0);
        m_run.SetMetric(Concat("reserved_", ToString(memory), "_bytes"), bytes);
        m_run.AddUse(ToString(memory) + " (bytes)",
                     bytes,
                     chip.GetProfile().bytes[static_cast<size_t>(memory)]);
        sizes.push_back(Concat(ToString(memory),
                               " ",
                               FormatRounded(static_cast<double>(bytes) / 1024),
                               " KiB"));
    }
    m_run.AddFinding("Memory reserved", Join(sizes, ", "));
    const auto cycles = static_cast<double>(chip.GetProfile().ToCycles(NowPicoseconds()));
    for (uint32_t core = 0; core < chip.GetProfile().spareIslands.front(); ++core)
    {
        m_run.AddUse(Concat("core ", core, " (% busy)"),
                     100 * static_cast<double>(chip.GetBusyCycles(core)) / cycles,
                     100);
    }
    if (m_plan.experiment.crossRate > 0)
    {
        const Histogram& latency = m_testbed.GetStatistics().crossLatency;
        const uint64_t sent = m_testbed.GetStatistics().crossSent;
        m_run.SetMetric("cross_frames", sent);
        m_run.SetHeadline("cross_frames_lost", sent - latency.GetCount(), "Cross traffic lost");
        m_run.SetMetric("cross_latency_p50_us", GetUs(latency, 50));
        m_run.SetHeadline("cross_latency_p99_us",
                          GetUs(latency, 99),
                          "Cross traffic, 99th percentile");
    }
}

void
OpalRecorder::Judge()
{
    const OpalAgent& agent = *m_testbed.GetAgent();
    const OpalCounters& counters = agent.GetCounters();
    const uint64_t wrongActions = agent.GetModel().GetWrongActions();
    const uint64_t wrongWeights = agent.GetModel().CountWrongWeights();
    m_run.SetMetric("actions", counters.actions);
    m_run.SetMetric("updates", counters.updates);
    m_run.SetMetric("malformed_packets", counters.malformed);
    m_run.SetHeadline("ring_drops",
                      counters.stateDrops + counters.outDrops,
                      "Requests dropped by full rings");
    m_run.SetMetric("control_drops", counters.otherDrops);
    m_run.SetHeadline("wrong_actions", wrongActions, "Actions unlike serial Sarsa's");
    m_run.SetMetric("wrong_weights", wrongWeights);
    if (counters.malformed > 0)
    {
        m_run.Notice(Concat(counters.malformed, " malformed packets were dropped"));
    }
    const bool learnsThroughout =
        m_plan.config.setup.sarsa.learn && agent.GetModel().GetConfig().setup.sarsa.learn;
    if (learnsThroughout && counters.updates < counters.actions / 2)
    {
        m_run.Notice(
            Concat("only ",
                   counters.updates,
                   " of ",
                   counters.actions,
                   " requests updated the policy, so state_update is mostly not an update's time; "
                   "see the setup's state_key, reward_key and force_update_to_happen"));
    }
    // In any environment but the benchmark's, the driver has ended the run at the first.
    const uint64_t overflows = agent.GetModel().GetOverflows();
    m_run.SetMetric("overflows", overflows);
    if (overflows > 0)
    {
        m_run.Notice("values wrapped, as they would on the device: the times hold, but "
                     "mean_reward is not that of a working learner");
    }
    const std::vector<int32_t>& policy = agent.GetModel().GetConfig().policy;
    if (counters.updates >= MANY_UPDATES && m_reward != 0 &&
        std::all_of(policy.begin(), policy.end(), [](int32_t weight) { return weight == 0; }))
    {
        const std::string cause =
            Concat("every weight is still 0 after ",
                   counters.updates,
                   " updates: alpha times a reward rounds to 0 with ",
                   agent.GetFormat().fractionBits,
                   " fraction bits; see --alpha, --bits and the setup's quantiser_shift");
        m_plan.environment->IsBenchmark() ? m_run.Notice(cause) : m_run.Fail(cause);
    }
    if (wrongActions + wrongWeights > 0)
    {
        m_run.Fail(Concat(wrongActions,
                          " actions and ",
                          wrongWeights,
                          " weights differ from serial Sarsa's"));
    }
    if (m_plan.table && m_plan.table->ExpectsActions())
    {
        m_run.SetHeadline("wrong_table_actions", m_wrongTableActions, "Actions unlike the table's");
        if (m_wrongTableActions > 0)
        {
            m_run.Fail(
                Concat(m_wrongTableActions, " actions differ from the column expected_action"));
        }
    }
    if (!m_testbed.GetDriver().IsFinished())
    {
        m_run.Fail("packets for the agent were lost before they reached its ring: a link or the "
                   "packet path is overloaded");
    }
}

} // namespace ns3::innet
