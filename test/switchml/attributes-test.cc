// SPDX-License-Identifier: GPL-2.0-only
//
// AllReduce as a plain ns-3 script uses it: by attributes and trace sources, with no run record.

#include "switchml-fixture.h"

#include "ns3/allreduce-helper.h"
#include "ns3/command-line.h"
#include "ns3/config.h"
#include "ns3/double.h"
#include "ns3/net-schedule.h"
#include "ns3/string.h"
#include "ns3/uinteger.h"

#include <set>

using namespace ns3;
using namespace ns3::innet;
using testing::HasSubstr;

namespace
{

const std::string OPTIONS = "ns3::innet::AllReduceOptions::";
const std::string WORKERS = "/NodeList/*/ApplicationList/*/$ns3::innet::AllReduceWorker/";
constexpr uint32_t HOSTS = 3;
constexpr uint64_t ELEMENTS = 1600;

/// What one trace source of chunks has told, over all workers.
struct Chunks
{
    void Add(int64_t chunk, Time at)
    {
        numbers.insert(chunk);
        times.push_back(at);
    }

    std::multiset<int64_t> numbers;
    std::vector<Time> times;
};

class Script : public testing::Test
{
  protected:
    void TearDown() override
    {
        Simulator::Destroy();
        Config::Reset();
    }

    /// Reduces one vector on a star.
    void Reduce(const AllReduceOptions& options = {})
    {
        const Network network(MakeStar(HOSTS));
        AllReduceHelper helper(network, options);
        helper.Install();
        Config::ConnectWithoutContext(WORKERS + "Started", MakeCallback(&Script::Start, this));
        Config::ConnectWithoutContext(WORKERS + "Completed", MakeCallback(&Script::End, this));
        Config::ConnectWithoutContext(WORKERS + "Failure", MakeCallback(&Script::Fail, this));
        Config::ConnectWithoutContext(WORKERS + "Tx", MakeCallback(&Chunks::Add, &sent));
        Config::ConnectWithoutContext(WORKERS + "Resend", MakeCallback(&Chunks::Add, &resent));
        Config::ConnectWithoutContext(WORKERS + "Result", MakeCallback(&Chunks::Add, &results));
        ScheduleAt(helper.GetReadyTime(), [&helper] {
            for (uint32_t rank = 0; rank < HOSTS; ++rank)
            {
                helper.GetJob(0).GetWorker(rank).Submit(ELEMENTS);
            }
        });
        Simulator::Run();
        EXPECT_EQ(helper.GetJob(0).GetFindings().wrong, 0U);
        EXPECT_EQ(resent.numbers.size(), helper.GetJob(0).GetCounters().retransmissions);
    }

    void Start(uint64_t /* operation */, uint64_t /* elements */, Time at)
    {
        starts.push_back(at);
    }

    void End(uint64_t operation, uint64_t elements, Time at)
    {
        EXPECT_EQ(operation, 0U);
        EXPECT_EQ(elements, ELEMENTS);
        ends.push_back(at);
    }

    void Fail(const std::string& reason)
    {
        failures.push_back(reason);
    }

    Chunks sent;
    Chunks resent;
    Chunks results;
    std::vector<Time> starts;
    std::vector<Time> ends;
    std::vector<std::string> failures;
};

} // namespace

TEST_F(Script, AttributesShapeSwitchMlAndEveryChunkIsTraced)
{
    Config::SetDefault(OPTIONS + "Chunk", UintegerValue(16));
    CommandLine().Parse({"script", "--" + OPTIONS + "Slots=4"});
    Reduce();
    ASSERT_EQ(starts.size(), HOSTS);
    ASSERT_EQ(ends.size(), HOSTS);
    for (int64_t chunk = 0; chunk < 100; ++chunk)
    {
        EXPECT_EQ(sent.numbers.count(chunk), HOSTS);
    }
    EXPECT_EQ(sent.numbers.size(), 100 * HOSTS);
    EXPECT_EQ(results.numbers, sent.numbers);
    EXPECT_EQ(std::count(sent.times.begin(), sent.times.end(), starts[0]), 4 * HOSTS);
    EXPECT_EQ(ends.back(), results.times.back());
    EXPECT_TRUE(resent.numbers.empty());
    EXPECT_TRUE(failures.empty());
}

TEST_F(Script, ARingSendsEachChunkTwiceRoundLessTwoHops)
{
    Config::SetDefault(OPTIONS + "Algorithm", StringValue("ring"));
    Config::SetDefault("ns3::innet::EthernetChannel::Loss", DoubleValue(0.1));
    Reduce();
    EXPECT_EQ(sent.numbers.size(), ELEMENTS / 32 * 2 * (HOSTS - 1));
    EXPECT_EQ(results.numbers.size(), ELEMENTS / 32 * HOSTS);
    EXPECT_FALSE(resent.numbers.empty());
}

TEST_F(Script, TimeoutAndPatienceAreTimes)
{
    Config::SetDefault("ns3::innet::EthernetChannel::Loss", DoubleValue(1));
    Config::SetDefault(OPTIONS + "Timeout", TimeValue(MicroSeconds(70)));
    Config::SetDefault(OPTIONS + "Patience", TimeValue(MicroSeconds(200)));
    Reduce();
    EXPECT_EQ(resent.times.at(0) - starts.at(0), MicroSeconds(70));
    ASSERT_EQ(failures.size(), HOSTS);
    EXPECT_THAT(failures[0], HasSubstr("after 210 us and 1 resends"));
    EXPECT_TRUE(ends.empty());
}

TEST_F(Script, BadOrContradictoryAttributesAreRefused)
{
    EXPECT_FALSE(Config::SetDefaultFailSafe(OPTIONS + "Chunk", UintegerValue(MAX_CHUNK + 1)));
    Config::SetDefault(OPTIONS + "Chunk", UintegerValue(16));
    AllReduceOptions options;
    options.chunk = 8;
    EXPECT_THAT(GetInputError([&] { Reduce(options); }),
                HasSubstr("Chunk: disagrees with --chunk=8"));
    Config::SetDefault("ns3::innet::SwitchMlOptions::SlotLogic", StringValue("bitmop"));
    EXPECT_THAT(GetInputError([&] { Reduce(); }), HasSubstr("SlotLogic"));
}

TEST(Attributes, TheirDefaultsAreThoseOfTheFlags)
{
    std::string flags = "--elements=999";
    for (const char* name : {"ns3::innet::AllReduceOptions", "ns3::innet::SwitchMlOptions"})
    {
        const TypeId type = TypeId::LookupByName(name);
        for (std::size_t i = 0; i < type.GetAttributeN(); ++i)
        {
            const auto info = type.GetAttribute(i);
            const std::string text = info.initialValue->SerializeToString(info.checker);
            flags += text.empty() ? "" : Concat(" --", type.GetAttributeFullName(i), '=', text);
        }
    }
    EXPECT_EQ(SwitchMlRun(flags).GetRate(), SwitchMlRun("--elements=999").GetRate());
}

TEST(Attributes, AScenarioRecordsThemAsTheFlagsThatTheyStandFor)
{
    const SwitchMlRun byFlags("--elements=9999 --slots=4 --host-cost=90ns --slot-logic=bitmap");
    const SwitchMlRun run(Concat("--elements=9999 --", OPTIONS, "Slots=4 --", OPTIONS) +
                          "HostCost=90ns --ns3::innet::SwitchMlOptions::SlotLogic=bitmap");
    const Document expected = byFlags.GetSummary().At("parameters");
    for (const auto& [name, value] : expected.GetMembers())
    {
        EXPECT_EQ(run.GetSummary().At("parameters").At(name).ToText(), value.ToText()) << name;
    }
    EXPECT_EQ(run.GetRate(), byFlags.GetRate());
    EXPECT_EQ(SwitchMlRun("--config=" + run.GetPath("summary.json")).GetRate(), run.GetRate());
}

TEST(Attributes, AScenarioNeverLetsThemDisagreeWithAFlag)
{
    const std::string attribute = "--elements=9 --" + OPTIONS + "Chunk=16";
    EXPECT_TRUE(SwitchMlRun(attribute + " --chunk=32").EndsWith(2, "disagrees with --chunk=32"));
    EXPECT_TRUE(SwitchMlRun(attribute + " --chunk=16").IsExact(9));
    EXPECT_TRUE(SwitchMlRun("--host-cost=9ns --ns3::innet::BypassEndpoint::SendCost=1ns")
                    .EndsWith(2, "--host-cost sets"));
    EXPECT_TRUE(SwitchMlRun("--elements=9 --algorithm=ring --" + OPTIONS + "Pipes=2")
                    .EndsWith(0, "--pipes has no effect"));
}
