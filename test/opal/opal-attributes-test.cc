// SPDX-License-Identifier: GPL-2.0-only
// OPaL as a plain ns-3 script meets it: attributes, and trace sources by Config path.

#include "ns3/config.h"
#include "ns3/double.h"
#include "ns3/innet-clock.h"
#include "ns3/opal-driver.h"
#include "ns3/opal-helper.h"
#include "ns3/rl-mountain-car.h"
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

const std::string TYPE = "ns3::innet::OpalAgent::";
const std::string PATH = "/NodeList/*/$ns3::innet::OpalAgent/";

class OpalAttributes : public testing::Test
{
  protected:
    ~OpalAttributes() override
    {
        Simulator::Destroy();
        Config::Reset();
    }
};

/// @return each action of a short game and when its work ended, and then the weights
std::vector<int64_t>
Play(const OpalBuild& build, const OpalConfig& config)
{
    MountainCar car(1);
    const auto agent = OpalHelper(build).Install(CreateObject<Node>(), config);
    agent->Seed(1);
    OpalDriver driver(agent, car, {50});
    std::vector<int64_t> story;
    driver.onRecord = [&](const OpalRecord& r) {
        story.insert(story.end(), {r.action, r.finished});
    };
    driver.Start();
    Simulator::Run();
    const std::vector<int32_t>& policy = agent->GetModel().GetConfig().policy;
    story.insert(story.end(), policy.begin(), policy.end());
    Simulator::Destroy();
    return story;
}

TEST_F(OpalAttributes, DoWhatTheFieldsDoAndWinOverThem)
{
    const EnvironmentSpace space = MountainCar(1).GetSpace();
    OpalBuild build;
    build.design = OpalDesign::IND;
    build.bits = 16;
    build.workers = 3;
    OpalConfig config = MakeOpalConfig(space, build);
    // With 8 fraction bits.
    config.setup.sarsa.alpha = 32;
    config.setup.sarsa.gamma = 128;
    config.setup.sarsa.epsilon = 192;
    const auto byFields = Play(build, config);
    ASSERT_NE(byFields, Play({}, MakeOpalConfig(space)));

    Config::SetDefault(TYPE + "Design", StringValue("ind"));
    Config::SetDefault(TYPE + "Bits", UintegerValue(16));
    Config::SetDefault(TYPE + "Workers", UintegerValue(3));
    Config::SetDefault(TYPE + "Alpha", DoubleValue(0.125));
    Config::SetDefault(TYPE + "Gamma", DoubleValue(0.5));
    Config::SetDefault(TYPE + "Epsilon", DoubleValue(0.75));
    OpalBuild other;
    other.workers = 20;
    EXPECT_EQ(Play(other, MakeOpalConfig(space)), byFields);
}

TEST_F(OpalAttributes, ReadWhatRunsAndLeaveAFrozenPolicyAlone)
{
    OpalBuild build;
    build.workers = 5;
    OpalConfig config = MakePaperConfig(32, 1);
    Config::SetDefault(TYPE + "Epsilon", DoubleValue(0.25));
    const auto agent = OpalHelper(build).Install(CreateObject<Node>(), config);
    Config::SetDefault(TYPE + "Epsilon", DoubleValue(0.5)); // for agents to come
    agent->Load(config);
    UintegerValue workers;
    DoubleValue epsilon;
    StringValue design;
    agent->GetAttribute("Workers", workers);
    agent->GetAttribute("Epsilon", epsilon);
    agent->GetAttribute("Design", design);
    EXPECT_EQ(workers.Get(), 5);
    EXPECT_EQ(epsilon.Get(), 0.25);
    EXPECT_EQ(design.Get(), "coop");
    EXPECT_FALSE(agent->SetAttributeFailSafe("Workers", UintegerValue(6)));

    config.setup = MakeGreedy(config.setup);
    agent->Load(config);
    EXPECT_EQ(agent->GetModel().GetConfig().setup.sarsa.epsilon, config.setup.sarsa.epsilon);
}

using Events = std::vector<std::pair<uint64_t, Picoseconds>>;

void
NoteTag(Events* events, uint64_t tag)
{
    events->emplace_back(tag, NowPicoseconds());
}

TEST_F(OpalAttributes, TraceEachEventAtItsTime)
{
    OpalBuild build;
    build.limits.ringSlots = 3;
    const OpalConfig config = MakePaperConfig(32, 2);
    const auto agent = OpalHelper(build).Install(CreateObject<Node>(), config);
    Events states;
    Events actions;
    Events updates;
    Events drops;
    const auto onState = +[](Events* to, const StateVector& state, uint64_t tag) {
        EXPECT_EQ(state, StateVector(20, 7));
        NoteTag(to, tag);
    };
    const auto onAction = +[](Events* to, const AgentAction& action) { NoteTag(to, action.tag); };
    Config::ConnectWithoutContext(PATH + "State", MakeBoundCallback(onState, &states));
    Config::ConnectWithoutContext(PATH + "Action", MakeBoundCallback(onAction, &actions));
    Config::ConnectWithoutContext(PATH + "Update", MakeBoundCallback(&NoteTag, &updates));
    Config::ConnectWithoutContext(PATH + "Drop", MakeBoundCallback(&NoteTag, &drops));
    std::map<uint64_t, OpalRecord> records;
    agent->SetRecordCallback([&](const OpalRecord& record) { records[record.tag] = record; });

    // Three buffers: the third state is lost, and only the second has a step to learn from.
    agent->Submit(EncodeReward({1, 0}, agent->GetFormat()), 0);
    for (const uint64_t tag : {1, 2, 3})
    {
        agent->SubmitState(StateVector(20, 7), tag);
    }
    Simulator::Run();
    EXPECT_EQ(states, (Events{{1, 0}, {2, 0}}));
    EXPECT_EQ(drops, (Events{{3, 0}}));
    ASSERT_EQ(actions.size(), 2);
    ASSERT_EQ(updates.size(), 1);
    EXPECT_EQ(actions[1].first, 2);
    EXPECT_EQ(updates[0].first, 2);
    // The clock may count in nanoseconds.
    EXPECT_NEAR(actions[1].second, records[2].answered, NANOSECOND);
    EXPECT_NEAR(updates[0].second, records[2].finished, NANOSECOND);
}

TEST(OpalScript, TakesAttributesFromItsCommandLine)
{
    const auto run = [](const std::string& word) {
        return RunProcess({GetProgram("innet-learning-nic"), word});
    };
    const std::string listed = run("--PrintAttributes=ns3::innet::OpalAgent").out;
    for (const char* name : {"Design", "Bits", "Workers", "Alpha", "Gamma", "Epsilon"})
    {
        EXPECT_THAT(listed, HasSubstr("--" + TYPE + name + "=["));
    }
    for (const auto& [setting, message] : {std::pair{"Design=both", "not one of coop, ind"},
                                           {"Bits=12", "8, 16 or 32 bits, not 12"},
                                           {"Workers=32", "32 minions and a controller"},
                                           {"Workers=0", "OpalAgent::Workers"},
                                           {"Gamma=1.5", "OpalAgent::Gamma"},
                                           {"Alpha=1e-9", "OpalAgent::Alpha: 1e-09 rounds to 0"}})
    {
        const ProcessResult result = run("--" + TYPE + setting);
        EXPECT_NE(result.status, 0) << setting;
        EXPECT_THAT(result.err, HasSubstr(message));
    }
}

TEST(OpalScenario, TakesAttributesAsItsFlags)
{
    const ScenarioRun flags("opal", {"--requests=20", "--bits=16", "--workers=7", "--gamma=0.5"});
    const ScenarioRun attributes("opal",
                                 {"--requests=20",
                                  "--" + TYPE + "Bits=16",
                                  "--" + TYPE + "Workers=7",
                                  "--" + TYPE + "Gamma=0.5"});
    const ScenarioRun again("opal", {"--config=" + attributes.GetPath("summary.json")});
    for (const ScenarioRun* run : {&attributes, &again})
    {
        const Document summary = run->GetSummary();
        for (const char* name : {"bits", "workers", "gamma"})
        {
            EXPECT_EQ(summary.At("parameters").At(name).ToText(),
                      flags.GetSummary().At("parameters").At(name).ToText());
        }
        EXPECT_EQ(run->GetMetric("state_update_p50_us"), flags.GetMetric("state_update_p50_us"));
    }
    const ScenarioRun both("opal", {"--bits=32", "--" + TYPE + "Bits=16"});
    EXPECT_EQ(both.GetResult().status, 2);
    EXPECT_THAT(both.GetResult().err, HasSubstr("Bits: disagrees with --bits=32"));
    const ScenarioRun factory("ddos", {"--" + TYPE + "Alpha=0.5"});
    EXPECT_EQ(factory.GetResult().status, 2);
    EXPECT_THAT(factory.GetResult().err, HasSubstr("Alpha: would have no effect here"));
}

} // namespace
