// SPDX-License-Identifier: GPL-2.0-only
// QTAccel as a plain ns-3 script meets it: attributes, and trace sources by Config path.

#include "ns3/config.h"
#include "ns3/double.h"
#include "ns3/innet-clock.h"
#include "ns3/net-ethernet-helper.h"
#include "ns3/qtaccel-accelerator.h"
#include "ns3/qtaccel-endpoint.h"
#include "ns3/rl-frame.h"
#include "ns3/simulator.h"
#include "ns3/string.h"
#include "ns3/test-support.h"
#include "ns3/uinteger.h"

#include <gmock/gmock.h>

using namespace ns3;
using namespace ns3::innet;
using testing::HasSubstr;

namespace
{

const std::string TYPE = "ns3::innet::Qtaccel::";
const std::string PATH = "/NodeList/*/DeviceList/*/$ns3::innet::QtaccelEndpoint/";
constexpr FixedFormat WHOLE{32, 0};

class QtaccelAttributes : public testing::Test
{
  protected:
    ~QtaccelAttributes() override
    {
        Simulator::Destroy();
        Config::Reset();
    }
};

/// @return an agent with two states, whose FPGA takes 10 ns a cycle
Ptr<QtaccelEndpoint>
MakeTwoStates()
{
    QtaccelAgentSettings settings;
    settings.space = {{0}, {2}, 2};
    settings.bins = {2};
    settings.packetFormat = WHOLE;
    settings.learning.alpha = 0.9;
    FpgaProfile profile = LoadFpgaProfile("xcvu13p");
    profile.clock = {{0, 100}};
    return CreateObject<QtaccelEndpoint>(settings, profile);
}

TEST_F(QtaccelAttributes, WinOverTheScriptsSettings)
{
    Config::SetDefault(TYPE + "Algorithm", StringValue("sarsa"));
    Config::SetDefault(TYPE + "Bits", UintegerValue(12));
    Config::SetDefault(TYPE + "FractionBits", UintegerValue(8));
    Config::SetDefault(TYPE + "Alpha", DoubleValue(0.25));
    Config::SetDefault(TYPE + "Gamma", DoubleValue(0.5));
    Config::SetDefault(TYPE + "Epsilon", DoubleValue(0));
    const auto endpoint = MakeTwoStates();
    QtaccelAgent& agent = endpoint->GetAgent();
    agent.Reward(4, 0);
    for (int step = 0; step < 3; ++step)
    {
        agent.Act({0});
    }
    // A quarter of 4, and then 3/4 * 1 + 1/4 * (4 + 1/2 * 1).
    EXPECT_EQ(agent.GetTables().GetRow(0)[0], 1.875 * 256);
    StringValue algorithm;
    UintegerValue bits;
    endpoint->GetAttribute("Algorithm", algorithm);
    endpoint->GetAttribute("Bits", bits);
    EXPECT_EQ(algorithm.Get(), "sarsa");
    EXPECT_EQ(bits.Get(), 12);
}

TEST_F(QtaccelAttributes, GiveAnAcceleratorItsPipelines)
{
    Config::SetDefault(TYPE + "Pipelines", UintegerValue(3));
    Config::SetDefault(TYPE + "Gamma", DoubleValue(0.123456789));
    QtaccelAccelerator accelerator(
        {{}, LoadFpgaProfile("xcvu13p"), {{MakeQtaccelGrid(16, 0, 0), 4}}});
    accelerator.Request(100);
    accelerator.Finish();
    EXPECT_EQ(accelerator.GetCounters().updates, 300);
    EXPECT_EQ(accelerator.GetDesign().settings.gamma, 0.123456789);
    EXPECT_THAT(GetInputError([] { MakeTwoStates(); }), HasSubstr("an agent is one pipeline"));
}

using Events = std::vector<std::pair<uint64_t, Picoseconds>>;

void
NoteTag(Events* events, uint64_t tag)
{
    events->emplace_back(tag, NowPicoseconds());
}

TEST_F(QtaccelAttributes, TraceFramesFromALink)
{
    const NetDeviceContainer devices = EthernetHelper().Install(NodeContainer(2));
    const auto endpoint = MakeTwoStates();
    endpoint->Attach(devices.Get(1));
    Events states;
    Events actions;
    Events updates;
    Events drops;
    const auto onState = +[](Events* to, const StateVector& state, uint64_t tag) {
        EXPECT_EQ(state, StateVector{1});
        NoteTag(to, tag);
    };
    const auto onAction = +[](Events* to, const AgentAction& action) { NoteTag(to, action.tag); };
    Config::ConnectWithoutContext(PATH + "State", MakeBoundCallback(onState, &states));
    Config::ConnectWithoutContext(PATH + "Action", MakeBoundCallback(onAction, &actions));
    Config::ConnectWithoutContext(PATH + "Update", MakeBoundCallback(&NoteTag, &updates));
    Config::ConnectWithoutContext(PATH + "Drop", MakeBoundCallback(&NoteTag, &drops));
    uint64_t tag = 0;
    for (const AgentPayload& payload :
         {EncodeState({1}, WHOLE), EncodeReward({1, 0}, WHOLE), EncodeState({1}, WHOLE)})
    {
        const std::vector<uint8_t> bytes = BuildAgentFrame(payload);
        Frame frame = Frame::Copy(bytes.data(), bytes.size());
        frame.SetLabel(++tag);
        GetFramePort(devices.Get(0)).Send(std::move(frame), tag * MICROSECOND);
    }
    Simulator::Run();
    ASSERT_EQ(states.size(), 2);
    ASSERT_EQ(actions.size(), 2);
    ASSERT_EQ(updates.size(), 1);
    EXPECT_EQ(states[1].first, 3);
    EXPECT_EQ(actions[1].first, 3);
    EXPECT_EQ(updates[0].first, 3);
    // The MAC's 100 ns; the wait for an edge; a beat in; then five cycles, or three and the way
    // out.
    EXPECT_NEAR(updates[0].second - states[1].second, 165 * NANOSECOND, 5 * NANOSECOND);
    EXPECT_NEAR(actions[1].second - states[1].second, 255 * NANOSECOND, 5 * NANOSECOND);

    endpoint->SetAttribute("QueueFrames", UintegerValue(1));
    for (const uint64_t next : {4, 5, 6})
    {
        endpoint->Submit(EncodeState({1}, WHOLE), next);
    }
    EXPECT_EQ(drops, (Events{{6, NowPicoseconds()}}));
    Simulator::Run();
    EXPECT_EQ(actions.size(), 4);
}

TEST(QtaccelScript, TakesAttributesFromItsCommandLine)
{
    const auto run = [](const std::string& word) {
        return RunProcess({GetProgram("innet-qtaccel-network"), word});
    };
    EXPECT_THAT(run("--PrintGroup=InnetMl").out, HasSubstr("ns3::innet::Qtaccel\n"));
    EXPECT_THAT(run("--PrintAttributes=ns3::innet::Qtaccel").out, HasSubstr("Bits=[18]"));
    for (const auto& [setting, message] : {std::pair{"Algorithm=sarza", "did you mean sarsa"},
                                           {"Bits=33", "Qtaccel::Bits"},
                                           {"Bits=8", "must be from 0 to 7, not 12"},
                                           {"Alpha=1e-9", "Qtaccel::Alpha"}})
    {
        const ProcessResult result = run("--" + TYPE + setting);
        EXPECT_NE(result.status, 0) << setting;
        EXPECT_THAT(result.err, HasSubstr(message));
    }
}

TEST(QtaccelScenario, TakesAttributesAsItsFlags)
{
    const ScenarioRun flags("qtaccel", {"--samples=9000", "--algorithm=sarsa", "--pipelines=3"});
    const ScenarioRun attributes(
        "qtaccel",
        {"--samples=9000", "--" + TYPE + "Algorithm=sarsa", "--" + TYPE + "Pipelines=3"});
    for (const char* name : {"algorithm", "pipelines", "alpha"})
    {
        EXPECT_EQ(attributes.GetSummary().At("parameters").At(name).ToText(),
                  flags.GetSummary().At("parameters").At(name).ToText());
    }
    for (const char* name : {"mean_reward", "clock_mhz", "dsp"})
    {
        EXPECT_EQ(attributes.GetMetric(name), flags.GetMetric(name));
    }
    const ScenarioRun both("qtaccel", {"--fraction-bits=9", "--" + TYPE + "FractionBits=8"});
    EXPECT_EQ(both.GetResult().status, 2);
    EXPECT_THAT(both.GetResult().err, HasSubstr("disagrees with --fraction-bits=9"));
}

} // namespace
