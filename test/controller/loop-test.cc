// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/fabric-network.h"
#include "ns3/innet-csv.h"
#include "ns3/innet-profile.h"
#include "ns3/pisa-engine.h"
#include "ns3/pisa-json.h"
#include "ns3/test-support.h"

#include <gtest/gtest.h>
#include <set>

namespace ns3::innet
{
namespace
{

const std::string HEADER = "src_pod,src_edge,dst_pod,dst_edge,demand";

/// @return one column of a run's table
std::vector<double>
Column(const ScenarioRun& run, const std::string& table, const std::string& name)
{
    CsvReader csv(run.GetPath(table), {name});
    std::vector<double> values;
    while (csv.Next())
    {
        values.push_back(csv.GetReal(csv.GetColumn(name)));
    }
    return values;
}

TEST(ClosedLoop, WorstFitBeatsEcmpOnCollidingLargeFlows)
{
    const ScenarioRun run("controller",
                          {"--packets", "--ports=8", "--device=cpu", "--large-bytes=2MiB"});
    ASSERT_EQ(run.GetResult().status, 0) << run.GetResult().err;
    EXPECT_EQ(run.GetMetric("wrong_path_packets"), 0);
    EXPECT_GT(run.GetMetric("large_speedup"), 1.2);
    EXPECT_LT(run.GetMetric("link_max_bytes"), run.GetMetric("ecmp_link_max_bytes"));
    EXPECT_LE(run.GetMetric("ecmp_link_use_max_fraction"), 1);
    const auto hashed = Column(run, "flows.csv", "ecmp_last_core");
    EXPECT_EQ(std::set<double>(hashed.begin(), hashed.end()).size(), 16U) << "ECMP uses all cores";
}

TEST(ClosedLoop, TheControllersDelayIsAddedToShortFlows)
{
    const auto completion = [](std::vector<std::string> flags) {
        flags.insert(
            flags.end(),
            {"--packets", "--ports=8", "--large-flows=0", "--flows=20", "--arrival-rate=100"});
        const ScenarioRun run("controller", flags);
        return run.GetMetric("short_fct_p50_us") - run.GetMetric("ecmp_short_fct_p50_us") -
               run.GetMetric("latency_p50_us");
    };
    // Beyond the scheduler's own latency: four crossings of the control link, the installation,
    // and two small frames at 1 Gb/s and a second pass through the edge switch.
    EXPECT_NEAR(completion({"--device=cpu"}), 4 * 10 + 50 + 2, 1);
    EXPECT_NEAR(completion({"--device=gpu", "--batch-wait=400us"}), 4 * 10 + 50 + 2, 1.5);
    EXPECT_NEAR(completion({"--device=cpu", "--control-delay=100us", "--install-delay=7us"}),
                4 * 100 + 7 + 2,
                1.5);
}

TEST(ClosedLoop, LinksCarryTheFlowsThatWerePlacedOnThem)
{
    const TemporaryFolder folder;
    const std::string file = folder.Write(
        "flows.csv",
        HEADER + ",start_us,bytes\n0,0,5,1,0.6,0,1e6\n0,0,5,1,0.6,10,1e6\n0,1,5,2,0.6,20,1e6\n"
                 "2,0,2,3,0.6,30,1e6\n2,0,2,3,0.6,40,1e6\n3,1,3,1,0.6,50,1e6\n");
    const ScenarioRun run("controller", {"--packets", "--ports=8", "--flow-file=" + file});
    EXPECT_EQ(Column(run, "placements.csv", "core"), (std::vector<double>{0, 4, 1, 0, 4, 0}));

    std::set<std::string> busy;
    for (CsvReader links(run.GetPath("links.csv"), {"switch"}); links.Next();)
    {
        if (links.GetInteger(2) > 1'000'000)
        {
            busy.insert(links.GetText(0) + ":" + links.GetText(1));
        }
    }
    EXPECT_EQ(busy,
              (std::set<std::string>{"edge_0_0:4",
                                     "aggregation_0_0:4",
                                     "core_0:5",
                                     "aggregation_5_0:1",
                                     "edge_0_0:5",
                                     "aggregation_0_1:4",
                                     "core_4:5",
                                     "aggregation_5_1:1",
                                     "edge_0_1:4",
                                     "aggregation_0_0:5",
                                     "core_1:5",
                                     "aggregation_5_0:2",
                                     "edge_2_0:4",
                                     "aggregation_2_0:3",
                                     "edge_2_0:5",
                                     "aggregation_2_1:3"}));
    // Alone on its path, a flow goes at its demand: 244 packets of 4,174 bytes before the last.
    const double sending =
        Column(run, "flows.csv", "fct_us")[0] - Column(run, "flows.csv", "setup_us")[0];
    EXPECT_NEAR(sending, 244 * 4174 * 8 / 6e3, 40);
}

TEST(ClosedLoop, AFlowWithNoRoomMovesOnceAnotherHasEnded)
{
    // Two uplinks for three flows. Whichever the third shares, one comes free in one of the runs.
    const TemporaryFolder folder;
    double moves = 0;
    for (const char* sizes :
         {"0,0,2,0,0.7,0,1e5\n0,0,2,1,0.7,1,4e6\n", "0,0,2,0,0.7,0,4e6\n0,0,2,1,0.7,1,1e5\n"})
    {
        const std::string file =
            folder.Write("flows.csv", HEADER + ",start_us,bytes\n" + sizes + "0,0,3,0,0.7,2,4e6\n");
        const ScenarioRun run("controller", {"--packets", "--ports=4", "--flow-file=" + file});
        EXPECT_EQ(run.GetMetric("rejected"), 1);
        EXPECT_EQ(run.GetMetric("wrong_path_packets"), 0);
        moves += run.GetMetric("moves");
    }
    EXPECT_GE(moves, 1);
}

/// @return a run of the closed loop on a file with @p columns beyond the usual ones
ScenarioRun
RunFile(const std::string& columns, const std::string& rows, const std::string& flag = "--RngRun=1")
{
    const TemporaryFolder folder;
    const std::string file = folder.Write("flows.csv", HEADER + columns + "\n" + rows);
    return {"controller", {"--packets", "--ports=4", "--flow-file=" + file, flag}};
}

/// @return how long the first flow took after its set-up
double
GetSendingUs(const ScenarioRun& run)
{
    return Column(run, "flows.csv", "fct_us").at(0) - Column(run, "flows.csv", "setup_us").at(0);
}

TEST(ClosedLoop, ADemandThatNoHostCanSendIsRefused)
{
    for (const char* row : {"0,0,2,0,5,10\n", "0,0,2,0,0,10\n"})
    {
        const ProcessResult result = RunFile(",bytes", row).GetResult();
        EXPECT_EQ(result.status, 2) << row;
        EXPECT_NE(result.err.find("--capacity"), std::string::npos) << result.err;
    }
    EXPECT_EQ(RunFile(",bytes", "0,0,2,0,5,10\n", "--capacity=10").GetMetric("placed"), 1);
}

TEST(ClosedLoop, ASmallDemandIsSentAtItsOwnRate)
{
    // The opening packet and two full ones, with their framing, go before the last.
    for (const double demand : {5e-5, 1.4e-4})
    {
        const ScenarioRun run =
            RunFile(",bytes", Concat("0,0,2,0,", demand, ",12288\n"), "--period=10ms");
        EXPECT_NEAR(run.GetMetric("ecmp_short_fct_p50_us") * demand * 1e4 / 8, 84 + 2 * 4174, 100);
    }
}

TEST(ClosedLoop, AFlowWithADurationAndNoSizeSendsForThatLong)
{
    EXPECT_NEAR(GetSendingUs(RunFile(",duration_us", "0,0,2,0,0.5,2000\n")), 2000, 60);
}

TEST(ClosedLoop, TheWindowCoversTheSwitchesLatency)
{
    const TemporaryFolder folder;
    const std::string file = folder.Write("flows.csv", HEADER + ",bytes\n0,0,2,0,1,8192000\n");
    const ScenarioRun run("controller",
                          {"--packets",
                           "--ports=4",
                           "--flow-file=" + file,
                           "--rate=400Gbps",
                           "--delay=0",
                           "--host-delay=0"});
    // 2,000 packets at the link's rate, and a round trip through ten switches.
    EXPECT_NEAR(GetSendingUs(run), 2000 * 4174 * 8 / 400e3 + 7, 3);
}

TEST(ClosedLoop, StartTimesInTheFileOverruleAnyArrivalRate)
{
    const auto run =
        RunFile(",start_us,bytes", "0,0,2,0,0.5,5,10\n1,0,3,0,0.5,70,10\n", "--arrival-rate=1e-9");
    ASSERT_EQ(run.GetResult().status, 0) << run.GetResult().err;
    EXPECT_EQ(Column(run, "flows.csv", "start_us"), (std::vector<double>{5, 70}));
}

TEST(ClosedLoop, ItsParametersAreTheValuesUsedAndRepeatIt)
{
    const std::vector<std::string> small = {"--packets",
                                            "--ports=4",
                                            "--flows=5",
                                            "--large-bytes=20KB"};
    const ScenarioRun run("controller", small);
    const Document parameters = run.GetSummary().At("parameters");
    EXPECT_EQ(parameters.At("arrival-rate").AsReal(), 20000);
    EXPECT_EQ(parameters.At("large-flows").AsInteger(), 8);
    EXPECT_EQ(parameters.At("profile").AsText(), "gt640");
    const ScenarioRun again("controller", {"--config=" + run.GetPath("summary.json")});
    EXPECT_EQ(again.GetSummary().At("metrics"), run.GetSummary().At("metrics"));
    const ScenarioRun atOnce("controller",
                             {"--config=" + run.GetPath("summary.json"), "--arrival-rate=0"});
    EXPECT_EQ(Column(atOnce, "flows.csv", "start_us"), std::vector<double>(8 + 5, 0));
}

TEST(ClosedLoop, SurvivesDroppedRequestsAndRulesThatExpireTooSoon)
{
    const ScenarioRun run("controller",
                          {"--packets",
                           "--ports=4",
                           "--flows=40",
                           "--large-bytes=100KB",
                           "--batch=1",
                           "--queue=1",
                           "--period=10us",
                           "--control-delay=30us",
                           "--ns3::innet::FabricController::IdleTimeout=1us"});
    ASSERT_EQ(run.GetResult().status, 0) << run.GetResult().err;
    EXPECT_GT(run.GetMetric("dropped"), 0);
    EXPECT_GT(run.GetMetric("retransmissions"), 0);
}

TEST(ClosedLoop, AControllerThatNeverAnswersFailsTheRun)
{
    const ScenarioRun run("controller",
                          {"--packets", "--ports=4", "--flows=1", "--batch-wait=1000s"});
    EXPECT_EQ(run.GetResult().status, 1);
    EXPECT_NE(run.GetResult().err.find("never answered"), std::string::npos) << run.GetResult().err;
}

void
NotePath(std::map<uint32_t, int32_t>* paths, const FabricHeader& header, const Frame& /* frame */)
{
    (*paths)[header.flow] = header.GetPath(2);
}

TEST(FabricController, LinkCountersMoveAFlowAwayFromTrafficThatItDidNotSchedule)
{
    std::set<int32_t> hashedUplinks;
    for (uint16_t port = 20000; port < 20008; ++port)
    {
        FlowScheduler links(4, PlacementPolicy::WORST_FIT);
        links.Fill(FABRIC_LINK_UNITS);
        const auto untouched = links.GetResiduals();
        const auto scheduler = CreateObject<FlowController>();
        scheduler->Configure(std::move(links),
                             ControllerDevice(LoadProfile("core-i5", ScalarCpu::KIND)));
        FabricNetwork fabric(FabricPlan(4), {});
        fabric.Control(scheduler);
        std::map<uint32_t, int32_t> paths;
        fabric.TraceHosts("Rx", MakeBoundCallback(&NotePath, &paths));
        const auto ip = [](uint32_t pod, uint32_t index) {
            return FabricHostId{pod, 0, index}.GetIp();
        };
        fabric.AddFlow({0, {ip(0, 0), ip(2, 0), port}, 8000, 1'000'000, 0, true});
        fabric.AddFlow({1, {ip(0, 1), ip(3, 0), port}, 8000, 1'000'000, 0, false});
        Simulator::Run();
        EXPECT_NE(paths.at(0) / 2, paths.at(1) / 2) << "they end on one uplink, port " << port;
        hashedUplinks.insert(paths.at(1) / 2);
        EXPECT_EQ(scheduler->GetScheduler().GetResiduals(), untouched);
        Simulator::Destroy();
    }
    EXPECT_EQ(hashedUplinks.size(), 2U) << "the first choice, uplink 0, must have collided";
}

TEST(FabricDescription, ItsEntriesSendAPacketOverThePlacedCore)
{
    const std::vector<std::string> flags = {"--ports=6", "--flows=12"};
    const auto cores = Column(ScenarioRun("controller", flags), "placements.csv", "core");
    const ScenarioRun described("controller", {flags[0], flags[1], "--describe"});
    const auto switches =
        pisa::ReadSwitches(ReadJsonFile(described.GetPath("design.json")).At("switches"));
    const FabricPlan plan(6);
    ASSERT_EQ(switches.size(), plan.GetSwitchCount());

    const auto uplink = [&](uint32_t number, const std::vector<uint8_t>& packet) {
        pisa::Engine engine(switches[number].program);
        engine.Load(switches[number].entries);
        return engine.Process(packet, 0).at(0).port - 3;
    };
    std::multiset<double> reached;
    for (uint32_t edge = 0; edge < 18; ++edge)
    {
        for (const auto& entry : switches[edge].entries.tables)
        {
            if (entry.table == FABRIC_FLOW_TABLE)
            {
                const auto key = [&](int i) { return uint32_t(entry.keys[i].value.Word()); };
                std::vector<uint8_t> packet(64);
                WriteUdpHeaders(packet.data(),
                                {1, key(0), uint16_t(key(2))},
                                {2, key(1), SCHEDULED_UDP_PORT},
                                22);
                const uint32_t up = uplink(edge, packet);
                reached.insert(
                    3 * up +
                    uplink(plan.GetNumber(FabricSwitch{FabricSwitch::AGGREGATION, edge / 3, up}),
                           packet));
            }
        }
    }
    std::multiset<double> placed(cores.begin(), cores.end());
    placed.erase(NO_PATH);
    EXPECT_FALSE(placed.empty());
    EXPECT_EQ(reached, placed);
}

} // namespace
} // namespace ns3::innet
