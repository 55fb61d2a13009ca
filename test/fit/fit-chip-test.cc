// SPDX-License-Identifier: GPL-2.0-only

// What the tool says of a real chip: its latency, its ports and its range keys.

#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-builder.h"
#include "ns3/pisa-json.h"
#include "ns3/test-support.h"

#include <gmock/gmock.h>

namespace ns3::innet::pisa
{
namespace
{

using testing::HasSubstr;

class Chip : public testing::Test
{
  protected:
    static ProcessResult Tool(const std::string& line)
    {
        return RunTool(SplitWords(line));
    }

    static Document Placement(const std::string& file, const std::string& target = "tofino")
    {
        const ProcessResult result = RunTool({"check", file, "--json", "--target=" + target});
        return ParseJson(result.out, result.err).At("programs").At(size_t{0});
    }

    /// Expects that check and export both refuse @p scenario, for @p limit.
    void ExpectRefused(const std::string& scenario, const std::string& limit) const
    {
        for (const std::string& command :
             {"check " + scenario, Concat("export ", scenario, " --out=", folder.GetPath("out"))})
        {
            const ProcessResult result = Tool(command + " --target=tofino");
            EXPECT_EQ(result.status, 2) << command;
            EXPECT_THAT(result.err, HasSubstr(limit)) << command;
        }
    }

    /// @return a program of one table, with @p keys range keys of @p bits bits
    std::string WriteRanges(uint32_t keys, uint32_t bits, uint32_t size) const
    {
        ProgramBuilder p("ranges");
        const HeaderRef h = p.AddHeader("h", {{"a", 32}, {"b", 32}});
        p.AddState("start").Extract(h);
        std::vector<Key> list = {Range(Slice(h["a"], bits - 1, 0), "a"),
                                 Range(Slice(h["b"], bits - 1, 0), "b")};
        list.resize(keys);
        const ActionRef drop = p.AddAction("discard").Body({Drop()});
        p.Ingress({Apply(p.AddTable("sizes", list, {drop}, size).Default(drop))});
        return folder.Write("ranges.json", ToDocument(p.Build()).ToJson());
    }

    const TemporaryFolder folder;
};

TEST_F(Chip, ARouterTakesWhatWasMeasuredAndAStoredProfileWhatItSays)
{
    const auto nanoseconds = [](const std::string& target) {
        const Document fit = Placement(GetSourcePath("test/import/programs/router.json"), target);
        return fit.At("ingress_ns").AsReal() + fit.At("egress_ns").AsReal();
    };
    EXPECT_NEAR(nanoseconds("tofino"), 700, 100);
    EXPECT_GT(nanoseconds("tofino2"), 450);
    // 56 and 168 cycles at 1.22 GHz.
    EXPECT_NEAR(nanoseconds(GetSourcePath("test/stored/0.1.0/profiles/tofino.toml")), 183.6, 0.1);
}

TEST_F(Chip, StagesOnlyTakesTheFixedTimesOutOfARun)
{
    const ScenarioRun real("switchml", {"--elements=1"});
    const ScenarioRun ideal("switchml",
                            {"--elements=1", "--ns3::innet::PisaHelper::StagesOnly=true"});
    EXPECT_NEAR(real.GetMetric("completion_us") - ideal.GetMetric("completion_us"),
                (27 + 103 + 131 + 203) / 1000.0,
                0.002);
}

TEST_F(Chip, WorkersInTwoPipesShareNoRegisters)
{
    const auto topology = [&](const char* first) {
        return "--topology=" +
               folder.Write("t.json",
                            Concat(R"({"hosts": {"a": {}, "b": {}}, "switches": {"s": {}}, )",
                                   R"("links": [["a", "s-p)",
                                   first,
                                   R"("], ["b", "s-p264"]]})"));
    };
    ExpectRefused("switchml " + topology("8"), "[chip.pipes]");
    EXPECT_EQ(ScenarioRun("switchml", {topology("8"), "--elements=9"}).GetResult().status, 2);
    EXPECT_EQ(Tool("check switchml --algorithm=ring " + topology("8")).status, 0);
    EXPECT_EQ(Tool("check switchml --target=bmv2 " + topology("8")).status, 0);
    EXPECT_EQ(Tool("check switchml " + topology("260")).status, 0);
}

TEST_F(Chip, HasOnlyItsOwnPorts)
{
    ExpectRefused("switchml --workers=17", "[chip.ports_per_pipe]");
    ExpectRefused("switchml --workers=2 --rate=400Gbps", "[chip.port_rate]");
    // Sixteen ports of four lanes a pipe; a router can use all four pipes.
    for (const auto& [flags, most] : {std::pair("--rate=100Gbps", 16),
                                      std::pair("--rate=50Gbps", 32),
                                      std::pair("--rate=40Gbps", 16),
                                      std::pair("--rate=25Gbps", 64),
                                      std::pair("--algorithm=ring", 64)})
    {
        EXPECT_EQ(Tool(Concat("check switchml ", flags, " --workers=", most)).status, 0) << flags;
        EXPECT_EQ(Tool(Concat("check switchml ", flags, " --workers=", most + 1)).status, 2)
            << flags;
    }
    const ScenarioRun run("switchml", {"--workers=17", "--elements=9"});
    EXPECT_EQ(run.GetResult().status, 0);
    EXPECT_THAT(run.GetResult().out, HasSubstr("what-if"));
    EXPECT_THAT(run.GetResult().out, testing::Not(HasSubstr("fits tofino")));
}

TEST_F(Chip, ARangeKeyHasAtMostTwentyBits)
{
    EXPECT_TRUE(Placement(WriteRanges(1, 20, 64)).At("fits").AsBool());
    EXPECT_TRUE(Placement(WriteRanges(1, 21, 64), "bmv2").At("fits").AsBool());
    EXPECT_FALSE(Placement(WriteRanges(1, 21, 64), "tofino2").At("fits").AsBool());
    ExpectRefused("p4 --entries=none --program=" + WriteRanges(1, 21, 64), "rules.range_key_bits");
}

TEST_F(Chip, RangesExpandInTcam)
{
    const auto blocks = [&](uint32_t keys, uint32_t bits) {
        const Document fit = Placement(WriteRanges(keys, bits, 2048));
        return fit.At("stages").At(size_t{0}).At("tcam_blocks").AsInteger();
    };
    // Four blocks of 512 rows, with a quarter of the entries at 2 * nibbles - 1 rows, at most 8.
    EXPECT_EQ(blocks(1, 4), 4);
    EXPECT_EQ(blocks(1, 16), 10);
    EXPECT_EQ(blocks(1, 20), 11);
    EXPECT_EQ(blocks(2, 8), 2 * 6);

    // 1 to 65534 takes seven rows, so a block holds 73 such entries.
    const auto scenario = [&](int entries) {
        std::string commands;
        for (int i = 0; i < entries; ++i)
        {
            commands += Concat("table_add sizes discard 1->65534 => ", i, "\n");
        }
        return Concat("p4 --program=",
                      WriteRanges(1, 16, 100),
                      " --entries=",
                      folder.Write("entries.txt", commands));
    };
    EXPECT_EQ(Tool("check " + scenario(73) + " --target=tofino").status, 0);
    ExpectRefused(scenario(74), "518 rows");
}

TEST(Validate, JudgesEachRowOrSaysWhyNotAndCountsBoth)
{
    const ProcessResult result = RunTool({"validate", "tofino", "hosts", "opal", "--json"});
    ASSERT_EQ(result.status, 0) << result.out << result.err;
    const Document report = ParseJson(result.out, "validate");
    size_t judged = 0;
    size_t unjudged = 0;
    for (const auto& [system, tables] : report.At("systems").GetMembers())
    {
        for (const Document& table : tables.GetItems())
        {
            judged += table.At("claims").GetMembers().size();
            for (const Document& row : table.GetItems("rows"))
            {
                ++(row.Has("tolerance") ? judged : unjudged);
                EXPECT_NE(row.Has("tolerance"), row.Has("unjudged")) << row.ToJson();
            }
        }
    }
    EXPECT_EQ(report.At("judged").AsUnsigned(), judged);
    EXPECT_EQ(report.At("unjudged").AsUnsigned(), unjudged);
    const Document& rows = report.At("systems").At("tofino").At(size_t{0}).At("rows");
    EXPECT_NEAR(rows.At(size_t{0}).At("simulated").AsReal(), 700, 100);
    EXPECT_THAT(RunTool({"validate", "tofino", "hosts"}).out,
                testing::EndsWith("Judged: 5, and all hold. Unjudged: 2.\n"));
}

} // namespace
} // namespace ns3::innet::pisa
