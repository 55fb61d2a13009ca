// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <algorithm>
#include <gmock/gmock.h>
#include <random>

namespace ns3::innet
{
namespace
{

using testing::HasSubstr;

/// Flow lists with htsim's triggers.
class RoceTriggers : public testing::Test
{
  protected:
    /// A flow's times in microseconds.
    struct Times
    {
        double start = 0;
        double received = 0;
        double acknowledged = 0;
    };

    std::vector<std::string> MakeFlags(const std::vector<std::string>& flows,
                                       const std::vector<std::string>& triggers,
                                       const std::string& flags) const
    {
        const std::string text =
            Concat("Nodes 4\nConnections ", flows.size(), "\nTriggers ", triggers.size(), "\n") +
            Join(flows, "\n") + "\n" + Join(triggers, "\n");
        std::vector<std::string> words = SplitWords(flags);
        words.push_back("--flow-file=" + m_folder.Write("flows", text));
        return words;
    }

    static std::vector<Times> ReadTimes(const ScenarioRun& run)
    {
        const auto flows = SplitWords(ReadTextFile(run.GetPath("flows.csv")));
        const auto acks = SplitWords(ReadTextFile(run.GetPath("slowdown.csv")));
        std::vector<Times> times;
        for (std::size_t row = 1; row < flows.size(); ++row)
        {
            const auto cells = Split(flows[row], ',');
            const double start = std::stod(cells.at(5));
            times.push_back({start,
                             start + std::stod(cells.at(6)),
                             start + std::stod(Split(acks.at(row), ',').at(3))});
        }
        return times;
    }

    TemporaryFolder m_folder;
};

TEST_F(RoceTriggers, AChainTakesTheSumOfItsFlowsAlone)
{
    const ScenarioRun alone("p4", MakeFlags({"0->1 start 0 size 90000"}, {}, "--transport=roce"));
    const ScenarioRun chain("p4",
                            MakeFlags({"0->1 start 0 size 90000 send_done_trigger 1",
                                       "1->2 trigger 1 size 90000 recv_done_trigger 2",
                                       "3->0 trigger 2 size 90000"},
                                      {"trigger id 1 oneshot", "trigger id 2 oneshot"},
                                      "--transport=roce"));
    const Times one = ReadTimes(alone).at(0);
    EXPECT_NEAR(chain.GetMetric("last_flow_end_us"), one.acknowledged + 2 * one.received, 1e-5);
}

TEST_F(RoceTriggers, FlowsStartJustWhenTheirTriggersFire)
{
    constexpr std::size_t WIDTH = 3;
    constexpr std::size_t STEPS = 4;
    for (uint32_t seed = 1; seed <= 6; ++seed)
    {
        // Each step's flows wait for those of the step before: all for the Nth, or one for each.
        std::mt19937 random(seed);
        std::vector<std::string> flows;
        std::vector<std::string> triggers;
        std::vector<std::size_t> counts;
        std::vector<bool> onReceipt;
        for (std::size_t step = 0; step < STEPS; ++step)
        {
            counts.push_back(random() % (WIDTH + 1));
            triggers.push_back(
                Concat("trigger id ", step + 1) +
                (counts.back() == 0 ? " multishot" : Concat(" barrier count ", counts.back())));
            for (std::size_t i = 0; i < WIDTH; ++i)
            {
                const auto from = random() % 4;
                const auto to = (from + 1 + random() % 3) % 4;
                onReceipt.push_back(random() % 2 == 0);
                flows.push_back(Concat(from, "->", to, " size ", 1 + random() % 200'000) +
                                (step == 0 ? " start 0" : Concat(" trigger ", step)) +
                                (onReceipt.back() ? " recv" : " send") +
                                Concat("_done_trigger ", step + 1));
            }
        }
        const std::vector<Times> times = ReadTimes(
            ScenarioRun("p4", MakeFlags(flows, triggers, "--transport=roce --loss=0.01")));
        ASSERT_EQ(times.size(), flows.size());
        for (std::size_t step = 0; step + 1 < STEPS; ++step)
        {
            std::vector<double> ends;
            for (std::size_t i = step * WIDTH; i < (step + 1) * WIDTH; ++i)
            {
                ends.push_back(onReceipt[i] ? times[i].received : times[i].acknowledged);
            }
            std::sort(ends.begin(), ends.end());
            for (std::size_t i = 0; i < WIDTH; ++i)
            {
                EXPECT_NEAR(times[(step + 1) * WIDTH + i].start,
                            ends[counts[step] == 0 ? i : counts[step] - 1],
                            1e-5)
                    << "seed " << seed;
            }
        }
    }
}

TEST_F(RoceTriggers, AFlowBehindAFailedOneHasNoStart)
{
    const std::vector<std::string> flows = {"0->1 start 0 size 9 send_done_trigger 1",
                                            "1->0 trigger 1 size 9"};
    const ScenarioRun run("p4",
                          MakeFlags(flows, {"trigger id 1 oneshot"}, "--transport=roce --loss=1"));
    EXPECT_THAT(ReadTextFile(run.GetPath("flows.csv")), HasSubstr("\n1,h1,h0,9,0,,\n"));
}

} // namespace
} // namespace ns3::innet
