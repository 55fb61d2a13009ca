// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-profile.h"
#include "ns3/net-ethernet-helper.h"
#include "ns3/net-headers.h"
#include "ns3/opal-helper.h"
#include "ns3/opal-testbed.h"
#include "ns3/opal-trials.h"
#include "ns3/pisa-builder.h"
#include "ns3/rl-frame.h"
#include "ns3/rl-mountain-car.h"
#include "ns3/rl-random-states.h"
#include "ns3/simulator.h"
#include "ns3/test-support.h"

#include <gmock/gmock.h>

using namespace ns3;
using namespace ns3::innet;

namespace
{

class Opal : public testing::Test
{
  protected:
    ~Opal() override
    {
        Simulator::Destroy();
    }
};

OpalExperiment
MakeExperiment(OpalDesign design, uint32_t workers, OpalLoad load)
{
    OpalExperiment experiment;
    experiment.build.design = design;
    experiment.build.workers = workers;
    experiment.load = load;
    return experiment;
}

TEST_F(Opal, EverySiteChoosesAndLearnsAsSerialSarsa)
{
    constexpr uint64_t REQUESTS = 120;
    RandomBits random(1);
    for (int trial = 0; trial < 36; ++trial)
    {
        OpalExperiment experiment =
            MakeExperiment(trial % 4 == 1 ? OpalDesign::IND : OpalDesign::COOP,
                           1 + random.Next() % 31,
                           {REQUESTS});
        experiment.site = trial % 4 == 3 ? OpalSite::VNF : OpalSite::NIC;
        experiment.build.bits = 8 << trial % 3;
        experiment.build.scheduler = static_cast<OpalScheduler>(random.Next() % 3);
        OpalConfig config =
            MakePaperConfig(experiment.build.bits, trial < 4 ? 28 : 1 + random.Next() % 28);
        const FixedFormat format = config.setup.sarsa.format;
        config.setup.sarsa.epsilon = format.FromDouble(0.3);

        SarsaAgent serial(MakeTileCoding(config.setup, config.tiling), config.setup.sarsa, trial);
        RandomStates serialStates(GetSpace(config.setup), 4, trial);
        std::vector<uint32_t> expected;
        while (expected.size() < REQUESTS)
        {
            expected.push_back(serial.Act(Quantise(serialStates.Observe(), format)));
            serial.Reward(format.FromDouble(serialStates.Step(expected.back()).reward), 0);
        }

        RandomStates states(GetSpace(config.setup), 4, trial);
        OpalTestbed testbed(experiment, states);
        std::vector<uint32_t> actions;
        testbed.GetAgent()->Seed(trial);
        testbed.GetAgent()->SetActionCallback(
            [&](const AgentAction& action) { actions.push_back(action.action); });
        testbed.GetDriver().SendAfter(0, EncodeConfig(config));
        testbed.Start();
        Simulator::Run();
        ASSERT_EQ(actions, expected) << "trial " << trial;
        ASSERT_TRUE(testbed.GetAgent()->GetModel().GetConfig().policy == serial.GetPolicy())
            << "trial " << trial;
        ASSERT_THAT(serial.GetPolicy(), testing::Contains(testing::Ne(0)));
        Simulator::Destroy();
    }
}

TEST_F(Opal, AScriptSubmitsStatesAndRewardsWithNoNetwork)
{
    const OpalConfig config = MakePaperConfig(32, 4);
    const FixedFormat format = config.setup.sarsa.format;
    const auto agent = CreateObject<OpalNicAgent>(CreateObject<SmartNic>(), OpalBuild());
    agent->Seed(1);
    agent->Load(config);
    SarsaAgent serial(MakeTileCoding(config.setup, config.tiling), config.setup.sarsa, 1);
    RandomStates states(GetSpace(config.setup), 4, 1);
    for (int step = 0; step < 20; ++step)
    {
        const StateVector state = Quantise(states.Observe(), format);
        const int32_t reward = format.FromDouble(states.Step(serial.Act(state)).reward);
        serial.Reward(reward, 0);
        ASSERT_TRUE(agent->SubmitState(state));
        ASSERT_TRUE(agent->Submit(EncodeReward({reward, 0}, agent->GetFormat()), 0));
        Simulator::Run();
    }
    EXPECT_TRUE(agent->GetModel().GetConfig().policy == serial.GetPolicy());
    EXPECT_THAT(serial.GetPolicy(), testing::Contains(testing::Ne(0)));
}

TEST_F(Opal, IndStaysConsistentUnderLoadAndReshaping)
{
    const OpalConfig config = MakePaperConfig(32, 12);
    RandomStates states(GetSpace(config.setup), 4, 1);
    OpalTestbed testbed(MakeExperiment(OpalDesign::IND, 32, {3000, 60000}), states);
    testbed.GetAgent()->EnableCheck();
    testbed.GetDriver().SendAfter(0, EncodeConfig(config));
    testbed.GetDriver().SendAfter(1000, EncodeConfig(MakePaperConfig(32, 10)));
    testbed.Start();
    Simulator::Run();
    const OpalAgent& agent = *testbed.GetAgent();
    EXPECT_TRUE(testbed.GetDriver().IsFinished());
    EXPECT_EQ(agent.GetModel().GetTasks().size(), 65);
    EXPECT_EQ(agent.GetModel().GetWrongActions(), 0);
    EXPECT_EQ(agent.GetModel().CountWrongWeights(), 0);
    EXPECT_GT(agent.GetCounters().stateDrops, 0);
    EXPECT_GT(agent.GetCounters().updates, 500);
    EXPECT_EQ(agent.GetCounters().actions + agent.GetCounters().stateDrops, 3000);
}

TEST_F(Opal, TheDriverFilesEachRewardUnderItsStatesKey)
{
    OpalConfig config = MakePaperConfig(32, 2);
    config.setup.sarsa.rewardKey = {KeySource::FIELD, 1};
    RandomStates states(GetSpace(config.setup), 4, 1);
    OpalTestbed testbed(MakeExperiment(OpalDesign::COOP, 2, {50}), states);
    testbed.GetAgent()->Load(config);
    testbed.Start();
    Simulator::Run();
    EXPECT_EQ(testbed.GetAgent()->GetCounters().updates, 49);
}

TEST_F(Opal, WaitingInTheRingFollowsPollaczekAndKhinchine)
{
    OpalConfig config = MakePaperConfig(32, 8);
    config.setup = MakeGreedy(config.setup);
    constexpr double RATE = 40000;
    OpalExperiment experiment = MakeExperiment(OpalDesign::COOP, 31, {12000, RATE});
    experiment.build.limits.ringSlots = 1000;
    RandomStates states(GetSpace(config.setup), 4, 1);
    OpalTestbed testbed(experiment, states);
    testbed.GetAgent()->Load(config);
    testbed.Start();
    Simulator::Run();
    const OpalStatistics& times = testbed.GetStatistics();
    const double service = times.stateAction.GetMean();
    const double load = RATE * service / SECOND;
    const double wait = times.endToEnd.GetMean() - service - 280 * NANOSECOND;
    EXPECT_NEAR(wait / (load * service / (2 * (1 - load))), 1, 0.15);
}

TEST_F(Opal, SolvesMountainCarOnTenSeeds)
{
    for (uint64_t seed = 1; seed <= 10; ++seed)
    {
        // The serial agent stands for all, as the first test shows.
        MountainCar car(seed);
        const OpalConfig config = MakeOpalConfig(car.GetSpace());
        SarsaAgent agent(MakeTileCoding(config.setup, config.tiling), config.setup.sarsa, seed);
        int lateEpisodes = 0;
        for (int step = 0; step < 60000; ++step)
        {
            lateEpisodes +=
                Interact(agent, car, config.setup.sarsa.format).episodeEnd && step >= 50000 ? 1 : 0;
        }
        EXPECT_GT(lateEpisodes, 10000 / 200) << "seed " << seed;
    }
}

TEST_F(Opal, ReadingAllTilesCostsIndMore)
{
    const Document nfp = LoadProfile("nfp-6480", "nic");
    OpalMeasurement point;
    point.build.design = OpalDesign::IND;
    point.build.readAllTiles = false;
    const OpalTiming first = TimeOpal(nfp, point, 1);
    point.build.readAllTiles = true;
    const OpalTiming all = TimeOpal(nfp, point, 1);
    // At the least, 128 more tiles of ten values, each value with two accesses to CLS.
    EXPECT_GT(all.actionUs - first.actionUs, 128 * 10 * 2 * 20 / 1200.0);
    EXPECT_NEAR(all.updateUs - all.actionUs, first.updateUs - first.actionUs, 0.01);
}

/// A NIC between two ports, and the frames that leave by the second.
struct Wire : FrameReceiver
{
    Wire()
    {
        nodes.Create(3);
        in = &GetFramePort(EthernetHelper().Install(nodes.Get(0), nodes.Get(1)).Get(0));
        GetFramePort(EthernetHelper().Install(nodes.Get(1), nodes.Get(2)).Get(1))
            .SetReceiver(this, 0);
    }

    void Send(const std::vector<uint8_t>& bytes)
    {
        in->Send(Frame::Copy(bytes.data(), bytes.size()), ++sent * MILLISECOND);
    }

    void ReceiveFrame(Frame frame, uint32_t /* port */, Picoseconds /* now */) override
    {
        out.emplace_back(frame.Data(), frame.Data() + frame.Size());
    }

    NodeContainer nodes;
    FramePort* in;
    int sent{0};
    std::vector<std::vector<uint8_t>> out;
};

TEST_F(Opal, TakesItsPacketsOffTheWireAndPassesTheRest)
{
    Wire wire;
    const auto agent = OpalHelper().Install(wire.nodes.Get(1));
    OpalConfig config = MakePaperConfig(32, 1);
    config.setup = MakeGreedy(config.setup);
    config.policy = {0, 0, 0, 0, 0, 0, 9, 0, 0, 0};
    const std::vector<uint8_t> state = BuildAgentFrame(EncodeState(config.setup.mins, {}));
    wire.Send(state); // too early
    for (const AgentPayload& payload : EncodeConfig(config))
    {
        wire.Send(BuildAgentFrame(payload));
    }
    wire.Send(BuildAgentFrame({0, 0, 1}));
    wire.Send({state.begin(), state.begin() + 70});
    wire.Send(state);
    std::vector<uint8_t> other = state;
    other[15] = 0;
    wire.Send(other);
    std::vector<uint32_t> actions;
    agent->SetActionCallback([&](const AgentAction& action) { actions.push_back(action.action); });
    Simulator::Run();
    EXPECT_THAT(actions, testing::ElementsAre(6));
    EXPECT_EQ(agent->GetCounters().malformed, 3);
    EXPECT_THAT(wire.out, testing::ElementsAre(other));
}

TEST_F(Opal, AnExternBoundToARingPutsPacketsInWhileItHasRoom)
{
    using namespace pisa;
    ProgramBuilder p("tap");
    const auto ethernet = AddEthernetHeader(p);
    const auto mark = p.AddHeader("mark", {{"number", 8}, {"taken", 8}});
    p.AddState("start").Extract(ethernet).Extract(mark);
    p.Ingress({CallExtern(p.AddExtern("to_firmware", {}, {{"taken", 8}}), {}, {mark["taken"]}),
               Assign(Standard(EGRESS_SPEC), 1)});
    Wire wire;
    const auto nic = CreateObject<SmartNic>();
    NicRing& ring = nic->GetChip().AddRing(1, 100);
    const auto path = CreateObject<NicPacketPath>(nic, p.Build());
    path->AddPort(wire.nodes.Get(1)->GetDevice(0));
    path->AddPort(wire.nodes.Get(1)->GetDevice(1));
    path->BindRing("to_firmware", ring);
    std::vector<uint8_t> first(60);
    first[14] = 1;
    wire.Send(first);
    wire.Send(std::vector<uint8_t>(60));
    Simulator::Run();
    ASSERT_EQ(wire.out.size(), 2);
    EXPECT_EQ(wire.out[0][15], 1);
    EXPECT_EQ(wire.out[1][15], 0);
    EXPECT_EQ(ring.GetDrops(), 1);
    EXPECT_EQ(nic->Take(ring).value().bytes, first);
}

TEST_F(Opal, AProgramReachesBothRingsThroughExterns)
{
    using namespace pisa;
    ProgramBuilder p("marker");
    const auto ethernet = AddEthernetHeader(p);
    const auto mark =
        p.AddHeader("mark", {{"state", 16}, {"found", 8}, {"action", 8}, {"answered", 16}});
    p.AddState("start").Extract(ethernet).Extract(mark);
    p.Ingress({CallExtern(p.AddExtern("opal_state", {{"x", 16}}), {mark["state"]}),
               CallExtern(p.AddExtern("opal_poll", {}, {{"found", 8}, {"action", 8}, {"x", 16}}),
                          {},
                          {mark["found"], mark["action"], mark["answered"]}),
               Assign(Standard(EGRESS_SPEC), 1)});
    OpalConfig config;
    config.setup = MakeGreedy({{}, true, 0, 2, 1, 2, {0}, {100}});
    config.tiling = {{{0}, 0}};
    config.policy = {1, 0, 0, 1};
    Wire wire;
    OpalHelper helper;
    helper.SetProgram(p.Build());
    helper.Install(wire.nodes.Get(1), config);
    for (const uint8_t state : {80, 10, 0})
    {
        std::vector<uint8_t> frame(60);
        frame[15] = state;
        wire.Send(frame);
    }
    Simulator::Run();
    std::vector<std::vector<uint8_t>> marks;
    marks.reserve(wire.out.size());
    for (const auto& frame : wire.out)
    {
        marks.push_back({frame[16], frame[17], frame[19]});
    }
    // Each packet picks up the answer to the one before.
    EXPECT_EQ(marks, (std::vector<std::vector<uint8_t>>{{0, 0, 0}, {1, 1, 80}, {1, 0, 10}}));
}

} // namespace
