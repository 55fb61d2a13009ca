// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-clock.h"
#include "ns3/innet-text.h"
#include "ns3/net-ethernet-helper.h"
#include "ns3/net-headers.h"
#include "ns3/qtaccel-accelerator.h"
#include "ns3/qtaccel-endpoint.h"
#include "ns3/rl-frame.h"
#include "ns3/simulator.h"
#include "ns3/test-support.h"
#include "ns3/uinteger.h"

#include <gmock/gmock.h>

namespace ns3::innet
{

namespace
{

constexpr FixedFormat PACKETS{32, 16};
constexpr int32_t ONE = 1 << 16;

/// Four states, numbered by dimension 0; dimension 1 names a flow.
QtaccelAgentSettings
MakeSettings()
{
    QtaccelAgentSettings settings;
    settings.space = {{0, 0}, {4, 0}, 2};
    settings.bins = {4, 1};
    settings.packetFormat = PACKETS;
    settings.learning.format = {18, 12};
    return settings;
}

/// A device with round figures: 10 ns a cycle, 16 bytes a beat, 100 ns through the MAC.
Ptr<QtaccelEndpoint>
MakeEndpoint()
{
    FpgaProfile profile = LoadFpgaProfile("xcvu13p");
    profile.clock = {{0, 100}};
    profile.busBytes = 16;
    return CreateObject<QtaccelEndpoint>(MakeSettings(), profile);
}

// Told of the first step, the agent draws the same numbers as the pipeline from then on.
TEST(Agent, LearnsWhatThePipelineLearns)
{
    std::vector<QtaccelMove> moves;
    moves.reserve(8);
    for (uint32_t move = 0; move < 8; ++move)
    {
        moves.push_back({(move * 3 + 1) % 4, false, move / 4.0 - 0.75});
    }
    QtaccelAgentSettings settings = MakeSettings();
    settings.learning.algorithm = QtaccelAlgorithm::SARSA;
    settings.learning.epsilon = 0.4;
    settings.learning.episodeSteps = QtaccelSettings::MAX_EPISODE_STEPS;
    const QtaccelWorld world(moves, 2);
    QtaccelAccelerator accelerator({settings.learning, LoadFpgaProfile("xcvu13p"), {world}});
    accelerator.Request(2000);
    accelerator.Finish();

    QtaccelAgent agent(settings);
    uint32_t state = settings.learning.GetLfsrSeed(0) % 4;
    uint32_t action = 0;
    agent.Resume({static_cast<int32_t>(state) * ONE, 0}, action);
    for (int step = 0; step < 2000; ++step)
    {
        const QtaccelMove move = world.GetMove(state, action);
        state = move.next;
        agent.Reward(PACKETS.FromDouble(move.reward), 0);
        action = agent.Act({static_cast<int32_t>(state) * ONE, 0});
    }
    EXPECT_EQ(agent.GetTables().CountDifferences(accelerator.GetLearner(0).ReadTables()), 0U);
}

TEST(Agent, KeepsFlowsApartAndCanBeFrozen)
{
    QtaccelAgentSettings settings = MakeSettings();
    settings.stateKey = settings.rewardKey = {KeySource::FIELD, 1};
    settings.learning.epsilon = settings.learning.gamma = 0;
    QtaccelAgent agent(settings);
    agent.Act({0, 7});
    agent.Act({ONE, 8});
    agent.Reward(ONE, 7);
    agent.Reward(-ONE, 8);
    agent.Act({2 * ONE, 7});
    agent.Act({99 * ONE, 8});
    EXPECT_EQ(agent.GetTables().GetRow(0)[0], 2048);
    EXPECT_EQ(agent.GetTables().GetRow(1)[0], -2048);
    EXPECT_EQ(agent.GetRow({99 * ONE, 0}), 3U);
    EXPECT_EQ(agent.GetRow({-ONE, 0}), 0U);

    agent.SetLearning(false);
    agent.Act({0, 7});
    EXPECT_EQ(agent.GetTables().GetRow(2)[0], 0);
}

TEST(Agent, AFlowThatLostItsPlaceLearnsNothingFromAnothersStep)
{
    QtaccelAgentSettings settings = MakeSettings();
    settings.stateKey = {KeySource::FIELD, 1};
    settings.traces = 4;
    QtaccelAgent agent(settings);
    agent.Reward(ONE, 0);
    const auto updates = [&](int32_t key) {
        agent.Act({0, key});
        return agent.HasUpdated();
    };
    // 0b0101 folds to 0, and 0b0011 to 3.
    EXPECT_THAT(
        (std::vector{updates(0), updates(3), updates(0), updates(5), updates(0), updates(3)}),
        testing::ElementsAre(false, false, true, false, false, true));
}

TEST(Endpoint, AnswersOnItsClockAndDropsWhenFull)
{
    const auto endpoint = MakeEndpoint();
    endpoint->SetAttribute("QueueFrames", UintegerValue(2));
    std::vector<std::pair<uint64_t, Picoseconds>> answers;
    int done = 0;
    endpoint->SetActionCallback(
        [&](const AgentAction& action) { answers.emplace_back(action.tag, NowPicoseconds()); });
    endpoint->SetDoneCallback([&] { ++done; });
    EXPECT_TRUE(endpoint->Submit(EncodeState({0, 0}, PACKETS), 1));
    EXPECT_TRUE(endpoint->Submit(EncodeState({0}, PACKETS), 2));
    EXPECT_TRUE(endpoint->Submit(EncodeState({0, 0}, PACKETS), 3));
    EXPECT_FALSE(endpoint->Submit(EncodeState({0, 0}, PACKETS), 4));
    Simulator::Run();
    Simulator::Destroy();

    // The MAC twice, four beats each way and three cycles; the third waits for two frames.
    using testing::Pair;
    EXPECT_THAT(answers, testing::ElementsAre(Pair(1, 310'000), Pair(3, 390'000)));
    EXPECT_EQ(done, 3);
    EXPECT_EQ(endpoint->GetCounters().malformed, 1U);
    EXPECT_EQ(endpoint->GetCounters().dropped, 1U);
}

/// Keeps the frames that reach a port.
struct Inbox : FrameReceiver
{
    void ReceiveFrame(Frame frame, uint32_t /* port */, Picoseconds /* now */) override
    {
        frames.push_back(std::move(frame));
    }

    std::vector<Frame> frames;
};

TEST(Endpoint, AnswersTheSenderAndPassesOtherFramesOn)
{
    NodeContainer nodes;
    nodes.Create(2);
    const NetDeviceContainer devices = EthernetHelper().Install(nodes);
    Inbox host;
    Inbox behind;
    FramePort& port = GetFramePort(devices.Get(0));
    port.SetReceiver(&host, 0);
    GetFramePort(devices.Get(1)).SetReceiver(&behind, 0);
    MakeEndpoint()->Attach(devices.Get(1));

    const std::vector<uint8_t> request = BuildAgentFrame(EncodeState({ONE, 5}, PACKETS));
    port.Send(Frame::Copy(request.data(), request.size()), 0);
    port.Send(Frame::Zeroed(100), 0);
    Simulator::Run();
    Simulator::Destroy();

    ASSERT_EQ(host.frames.size(), 1U);
    EXPECT_EQ(behind.frames.size(), 1U);
    const Frame& reply = host.frames[0];
    EXPECT_EQ(ReadUdp(reply).value().destination.port, AGENT_SENDER.port);
    EXPECT_EQ(ReadUdp(reply).value().destination.ip, AGENT_SENDER.ip);
    const auto answer = DecodeAction(ParseAgentFrame(reply.Data(), reply.Size()).value(), PACKETS);
    EXPECT_THAT(answer.value().state, testing::ElementsAre(ONE, 5));
}

TEST(Endpoint, TheExampleLearnsOverALink)
{
    const ProcessResult result = RunProcess({GetProgram("innet-qtaccel-network")});
    const std::vector<std::string> lines = Split(std::string(Trim(result.out)), '\n');
    ASSERT_EQ(lines.size(), 5U) << result.err;
    const int first = std::stoi(SplitWords(lines.front()).at(3));
    const int last = std::stoi(SplitWords(lines.back()).at(3));
    EXPECT_GT(last, 150);
    EXPECT_GT(last, 2 * first);
}

} // namespace

} // namespace ns3::innet
