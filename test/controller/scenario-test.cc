// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-csv.h"
#include "ns3/innet-text-file.h"
#include "ns3/test-support.h"

#include <gtest/gtest.h>

namespace ns3::innet
{
namespace
{

const std::string HEADER = "src_pod,src_edge,dst_pod,dst_edge,demand";

ScenarioRun
Controller(const std::vector<std::string>& flags)
{
    return {"controller", flags};
}

std::vector<int64_t>
Cores(const ScenarioRun& run)
{
    CsvReader csv(run.GetPath("placements.csv"), {"flow", "core"});
    std::vector<int64_t> cores;
    while (csv.Next())
    {
        cores.push_back(csv.GetInteger(1));
    }
    return cores;
}

class FlowFile : public testing::Test
{
  protected:
    ScenarioRun RunOn(const std::string& text, std::vector<std::string> flags)
    {
        flags.push_back("--flow-file=" + m_folder.Write("flows.csv", text));
        return Controller(flags);
    }

    TemporaryFolder m_folder;
};

TEST_F(FlowFile, IsPlacedAsWorkedOutByHand)
{
    const auto run = RunOn(HEADER + "\n0,0,2,0,6\n0,0,2,0,6\n0,0,2,0,4\n0,1,2,1,3\n1,0,1,1,9\n"
                                    "1,0,1,1,9\n3,1,3,1,50\n",
                           {"--ports=4", "--capacity=10"});
    EXPECT_EQ(Cores(run), (std::vector<int64_t>{0, 2, -1, 1, 0, 2, 0}));
    EXPECT_EQ(run.GetMetric("placed"), 6);
    EXPECT_EQ(run.GetMetric("rejected"), 1);
}

TEST_F(FlowFile, AFlowThatEndsMakesRoom)
{
    const auto run = RunOn(HEADER + ",start_us,duration_us\n0,0,1,0,0.6,0,100\n0,0,1,0,0.6,50,100\n"
                                    "0,0,1,0,0.6,150,100\n",
                           {"--ports=2", "--capacity=1", "--device=cpu"});
    EXPECT_EQ(Cores(run), (std::vector<int64_t>{0, -1, 0}));
}

TEST_F(FlowFile, ABadRowIsRefusedWithItsLine)
{
    for (const char* row : {"4,0,1,0,1",
                            "0,2,1,0,1",
                            "0,0,-1,0,1",
                            "0,0,1,0,-0.5",
                            "0,0,1,0,much",
                            "0,0,1,0,nan",
                            "0,0,1,0",
                            "0,0.5,1,0,1"})
    {
        const auto run = RunOn(HEADER + "\n0,0,1,0,1\n" + row + "\n", {"--ports=4"});
        EXPECT_EQ(run.GetResult().status, 2) << row;
        EXPECT_NE(run.GetResult().err.find("flows.csv:3"), std::string::npos)
            << run.GetResult().err;
    }
}

TEST(ControllerScenario, BadFlagsAreNamed)
{
    for (const char* flag : {"--ports=7",
                             "--ports=258",
                             "--batch=0",
                             "--flows=0",
                             "--capacity=-1",
                             "--profile=core-i5",
                             "--arrival-rate=1e-9"})
    {
        const auto run = Controller({flag});
        EXPECT_EQ(run.GetResult().status, 2) << flag;
        EXPECT_NE(run.GetResult().err.find(Split(flag, '=')[0]), std::string::npos) << flag;
    }
}

TEST(ControllerScenario, PlacementsDependOnTheSeedButNotOnDeviceOrBatch)
{
    const auto cores = Cores(Controller({"--ports=16", "--flows=500"}));
    EXPECT_EQ(cores.size(), 500U);
    EXPECT_EQ(cores, Cores(Controller({"--ports=16", "--flows=500", "--device=cpu"})));
    EXPECT_EQ(cores, Cores(Controller({"--ports=16", "--flows=500", "--arrival-rate=1e4"})));
    EXPECT_NE(cores, Cores(Controller({"--ports=16", "--flows=500", "--RngRun=2"})));
}

TEST(ControllerScenario, GivesThePapersRateAndABatchsLatency)
{
    const auto run = Controller({"--ports=128", "--batch=64", "--flows=6400"});
    EXPECT_NEAR(run.GetMetric("flows_per_s"), 91000, 9100);
    EXPECT_NEAR(run.GetMetric("latency_p50_us") * run.GetMetric("flows_per_s") / 1e6, 64, 0.1);
}

TEST(ControllerScenario, ACpuUnderPoissonArrivalsIsAnMD1Queue)
{
    const double service = 1e6 / Controller({"--device=cpu"}).GetMetric("flows_per_s");
    const double load = 0.6;
    const auto run = Controller(
        {"--device=cpu", "--flows=100000", Concat("--arrival-rate=", load / service * 1e6)});
    const double expected = service * (1 + load / (2 * (1 - load)));
    EXPECT_NEAR(run.GetMetric("latency_mean_us"), expected, 0.03 * expected);
    EXPECT_NEAR(run.GetMetric("device_busy_fraction"), load, 0.01);
}

TEST(ControllerScenario, OverloadGivesABoundedQueueAndCountedDrops)
{
    const auto run = Controller({"--arrival-rate=1e6", "--queue=256", "--flows=20000"});
    EXPECT_EQ(run.GetResult().status, 0);
    EXPECT_EQ(run.GetMetric("queue_max_requests"), 256);
    EXPECT_GT(run.GetMetric("dropped"), 15000);
    EXPECT_EQ(run.GetMetric("placed") + run.GetMetric("rejected") + run.GetMetric("dropped"),
              20000);
}

TEST(ControllerScenario, AQueueShorterThanABatchIsRefusedIfRequestsWouldWaitInIt)
{
    const auto run = Controller({"--arrival-rate=1e7", "--queue=8", "--batch=16", "--flows=100"});
    EXPECT_EQ(run.GetResult().status, 2);
    EXPECT_NE(run.GetResult().err.find("--queue"), std::string::npos);
    EXPECT_EQ(Controller({"--queue=8", "--batch=16", "--flows=100"}).GetMetric("dropped"), 0);
}

TEST_F(FlowFile, DemandsAboveTheRandomCapacitiesAreRefused)
{
    const auto run = RunOn("0,0,1,0,10\n", {});
    EXPECT_EQ(run.GetResult().status, 2);
    EXPECT_NE(run.GetResult().err.find("--capacity"), std::string::npos);
}

TEST_F(FlowFile, RulesBeyondASwitchsTableAreNotExported)
{
    const std::string rows = Join(std::vector<std::string>(16385, "0,0,1,0,1e-6\n"), "");
    const auto run = RunOn(rows, {"--ports=2", "--capacity=1", "--describe"});
    const Document design = ReadJsonFile(run.GetPath("design.json"));
    EXPECT_TRUE(design.Has("controller"));
    EXPECT_FALSE(design.Has("switches"));
    EXPECT_NE(ReadTextFile(run.GetPath("design.json")).find("first 16384 flows"),
              std::string::npos);
}

TEST(ControllerScenario, ALoneRequestWaitsForTheFlushTimer)
{
    const auto latency = [](const char* wait) {
        return Controller({"--flows=20", "--arrival-rate=1", wait}).GetMetric("latency_p50_us");
    };
    EXPECT_NEAR(latency("--batch-wait=300us") - latency("--batch-wait=0"), 300, 1);
}

TEST(ControllerScenario, FlowsThatEndLetMoreIn)
{
    const auto placed = [](const char* duration) {
        return Controller({"--ports=8", "--capacity=1", "--flows=2000", duration})
            .GetMetric("placed");
    };
    EXPECT_GT(placed("--flow-duration=100us"), 4 * placed("--flow-duration=0"));
}

} // namespace
} // namespace ns3::innet
