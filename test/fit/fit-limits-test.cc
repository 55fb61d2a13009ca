// SPDX-License-Identifier: GPL-2.0-only

// Limits that the probes do not reach, with figures worked out from the profiles.

#include "ns3/innet-error.h"
#include "ns3/innet-profile.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-builder.h"
#include "ns3/pisa-fit.h"
#include "ns3/pisa-json.h"
#include "ns3/test-support.h"

#include <gtest/gtest.h>

namespace ns3::innet::pisa
{
namespace
{

class Limits : public testing::Test
{
  protected:
    Limits()
    {
        start = p.AddState("start").Extract(h);
    }

    Fit Place(const Block& ingress, const std::string& target = "tofino") const
    {
        Program program = p.Build();
        program.ingress = ingress;
        Validate(program);
        return FitProgram(program, LoadTarget(target));
    }

    /// @return the first limit that is broken, or "fits"
    std::string Verdict(const Block& ingress, const std::string& target = "tofino") const
    {
        const Fit fit = Place(ingress, target);
        return fit.violations.empty() ? "fits" : fit.violations[0].limit;
    }

    RegisterActionRef Counter(const std::string& name, uint32_t size = 16)
    {
        const RegisterRef reg = p.AddRegister(name, 32, size);
        return reg.AddAction("bump_" + name,
                             {Assign(reg.Cell(), reg.Cell() + 1), Output(reg.Cell())});
    }

    Statement Table(const std::string& name, const Key& key, uint32_t size)
    {
        return Apply(p.AddTable(name, {key}, {p.AddAction("in_" + name)}, size));
    }

    ProgramBuilder p{"limits"};
    HeaderRef h =
        p.AddHeader("h", {{"a", 32}, {"b", 32}, {"c", 32}, {"s", 8}, {"v", Lanes(33, 32)}});
    StateRef start;
    Expr t = p.AddMetadata("t", 32);
    Expr u = p.AddMetadata("u", 32);
};

TEST_F(Limits, OnlyAWriteDelaysWhatFollows)
{
    const Statement write = Assign(h["a"], h["b"] + 1);
    EXPECT_EQ(Place({write, Assign(h["c"], h["a"])}).stages.size(), 2);
    EXPECT_EQ(Place({write, If(h["s"] == 0, {Assign(h["a"], 0)})}).stages.size(), 2);
    EXPECT_EQ(Place({write, Assign(h["a"], 0)}).stages.size(), 1) << "the first write is dead";
    EXPECT_EQ(Place({write, Assign(h["b"], 0)}).stages.size(), 1);
    EXPECT_EQ(Place({If(h["s"] == 0, {write}, {Assign(h["a"], 0)})}).stages.size(), 1);
    EXPECT_EQ(Place({write, Assign(h["c"], h["a"])}).stages[1].ingress.dependency,
              Dependency::ACTION);
    EXPECT_EQ(Place({write, If(h["a"] == 0, {Drop()})}).stages[1].ingress.dependency,
              Dependency::MATCH);
}

TEST_F(Limits, AnEmptyPipeTakesItsFixedCycles)
{
    // Stages 0 and 6 match, ten take a cycle each, and stage 6 is four cycles away. The table
    // that sends to port 0, as v1model does by default, is timed as a ternary one.
    const Fit fit = Place({});
    EXPECT_EQ(fit.ingressCycles, 22 + 20 + 10 + 4);
    EXPECT_EQ(fit.ingressLatency, 45902 + (27 + 103 + 131) * NANOSECOND); // 56 cycles at 1.22 GHz
    EXPECT_GE(fit.egressCycles, 160);
    EXPECT_LT(fit.egressCycles, 160 + 20);
}

TEST_F(Limits, TheLongestChainGoesFirst)
{
    const RegisterRef lanes = p.AddRegister("lanes", Lanes(32, 32), 16);
    Block ingress = {Execute(
        lanes.AddAction("add", {Assign(lanes.Cell(), lanes.Cell() + LaneRange(h["v"], 0, 32))}),
        h["s"])};
    for (int i = 0; i < 8; ++i)
    {
        ingress.push_back(Execute(Counter(Concat("r", i)), t, {t}));
    }
    EXPECT_EQ(Place(ingress).stages.size(), 10); // 40 ALUs; in the order written it would be 16
}

TEST_F(Limits, RegistersShareTheMapRams)
{
    // 48 map RAMs hold four registers of 11 blocks and a spare each.
    for (const uint32_t extra : {0, 1})
    {
        Block ingress;
        for (int i = 0; i < 4; ++i)
        {
            ingress.push_back(Execute(Counter(Concat("r", extra, i), 45056 + extra), h["a"]));
        }
        EXPECT_EQ(Place(ingress).stages.size(), 1 + extra);
    }
}

TEST_F(Limits, ARegisterIsInOneStageOnAllPaths)
{
    const RegisterActionRef first = Counter("first");
    const RegisterActionRef second = Counter("second");
    const Block forward = {Execute(first, h["a"], {t}), Execute(second, t)};
    const Block backward = {Execute(second, h["a"], {t}), Execute(first, t)};
    EXPECT_EQ(Verdict({If(h["s"] == 0, forward, backward)}), "rules.one_access");
    EXPECT_EQ(Verdict({If(h["s"] == 0, forward, backward)}, "lab"), "fits");
    const Fit late =
        Place({If(h["s"] == 0, forward, {Execute(second, h["b"], {u}), Assign(h["c"], u)})});
    EXPECT_EQ(late.stages.size(), 3);
    EXPECT_EQ(Verdict({If(h["s"] == 0, {Execute(first, 0), Exit()}), Execute(first, 1)}), "fits");
}

TEST_F(Limits, LargeTablesSpreadOverStages)
{
    // A stage has 24 blocks of 512 entries of 44 bits.
    EXPECT_EQ(Place({Table("one", Ternary(h["a"]), 24 * 512)}).stages.size(), 1);
    EXPECT_EQ(Place({Table("two", Ternary(h["a"]), 24 * 512 + 1)}).stages.size(), 2);
    EXPECT_EQ(Verdict({Table("all", Lpm(h["a"]), 12 * 24 * 512)}), "fits");
    EXPECT_EQ(Verdict({Table("more", Lpm(h["a"]), 12 * 24 * 512 + 1)}), "stage.tcam_blocks");
    const Fit huge = Place({Table("huge", Exact(h["a"]), 50'000'000)});
    EXPECT_EQ(huge.violations.at(0).limit, "stage.sram_blocks");
    EXPECT_NE(huge.violations.at(0).message.find("table huge"), std::string::npos);
}

// The compiler refuses the first three; its source says why it takes the others.
TEST_F(Limits, Gateways)
{
    EXPECT_EQ(Verdict({If(h["a"] == 1 && h["b"] == 2, {Drop()})}), "gateway.equality_bits");
    EXPECT_EQ(Verdict({If(h["a"] < 1000, {Drop()})}), "gateway.range_bits");
    EXPECT_EQ(Verdict({If(h["a"] > 123456789, {Drop()})}), "gateway.range_bits");
    EXPECT_EQ(Verdict({If(h["a"] < 1024 || h["s"] > 77, {Drop()})}), "fits");
    EXPECT_EQ(Verdict({If(h["a"] > 1023 && h.IsValid(), {Drop()})}), "fits");
    EXPECT_EQ(Verdict({If(h["a"] == h["b"], {Drop()})}), "fits");
    EXPECT_EQ(Verdict({If(h["a"] + 1 == h["b"], {Drop()})}), "gateway");
}

TEST_F(Limits, ATablesActionRunsAtOnce)
{
    const auto verdict = [&](const std::string& name, const Block& body) {
        return Verdict({Apply(p.AddTable(name, {Exact(h["s"])}, {p.AddAction(name).Body(body)}))});
    };
    EXPECT_EQ(verdict("swap", {Assign(t, h["a"]), Assign(h["a"], h["b"]), Assign(h["b"], t)}),
              "fits");
    EXPECT_EQ(verdict("chain", {Assign(t, h["a"] + 1), Assign(h["b"], t + h["c"])}),
              "rules.one_operation");
    EXPECT_EQ(verdict("branch", {If(h["a"] == 0, {Drop()})}), "rules.one_operation");
    EXPECT_EQ(verdict("both", {Execute(Counter("x"), 0), Execute(Counter("y"), 0)}),
              "stage.tables");
    EXPECT_EQ(verdict("compare", {Assign(h["s"], h["a"] == h["b"])}), "rules.compare_into_field");
}

TEST_F(Limits, WhatAStatefulAluComputes)
{
    const RegisterRef r = p.AddRegister("r", 32, 16);
    const Expr cell = r.Cell();
    int count = 0;
    const auto run = [&](const Block& body) {
        return Execute(r.AddAction(Concat("a", ++count), body), 0);
    };
    EXPECT_EQ(Verdict({run({Assign(cell, cell << 1)})}), "stateful_alu");
    EXPECT_EQ(Verdict({run({Assign(cell, cell + h["a"]), Assign(cell, cell ^ h["b"])})}),
              "stateful_alu");
    EXPECT_EQ(
        Verdict({run({If(cell == 0,
                         {Assign(cell, 9)},
                         {If(cell == 1, {Assign(cell, h["a"])}, {Assign(cell, cell - 1)})})})}),
        "stateful_alu.updates");
    EXPECT_EQ(Verdict({run({If(h["a"] == h["b"], {Assign(cell, 1)})})}),
              "stateful_alu.comparators");
    EXPECT_EQ(Verdict({run({If(cell + 1 == h["a"], {Assign(cell, 0)}, {Assign(cell, cell + 1)}),
                            Output(cell)})}),
              "fits");
    EXPECT_EQ(Verdict({run({Assign(cell, cell + 1), If(h["a"] == 0, {Assign(cell, 0)})})}), "fits")
        << "the export writes this with if and else";
    Block five;
    for (int i = 0; i < 5; ++i)
    {
        five = {If(h["s"] == i, {run({Assign(cell, i)})}, five)};
    }
    EXPECT_EQ(Verdict(five), "stateful_alu.actions");
    const RegisterRef odd = p.AddRegister("odd", 12, 16);
    EXPECT_EQ(Verdict({WriteRegister(odd, 0, 1)}), "rules.cell_bits");
}

TEST_F(Limits, Parser)
{
    p.Egress({Assign(h["a"], 1)});
    EXPECT_EQ(Verdict({}), "parser.egress_bytes"); // 28 + 1 + 145 bytes
    EXPECT_EQ(Verdict({}, "tofino2"), "fits");
    start.Select({h["a"], h["b"]}).When({1, 2}, "accept");
    EXPECT_EQ(Verdict({}, "tofino2"), "parser.key_bits");
}

TEST_F(Limits, AReadAndAWriteOfOneCellAreOneAccess)
{
    const RegisterRef r = p.AddRegister("r", 32, 16);
    const Statement read = ReadRegister(t, r, h["s"]);
    const Statement write = WriteRegister(r, h["s"], t + h["a"]);
    for (const char* target : {"lab", "tofino"})
    {
        EXPECT_EQ(Verdict({read, write}, target), "fits");
        EXPECT_EQ(Verdict({read, If(t == 0, {write}, {WriteRegister(r, h["s"], 0)})}, target),
                  "fits");
        EXPECT_EQ(Verdict({write, read}, target), "rules.one_access");
        EXPECT_EQ(Verdict({read, write, write}, target), "rules.one_access");
        EXPECT_EQ(Verdict({read, If(h["b"] == 0, {read})}, target), "rules.one_access");
        EXPECT_EQ(Verdict({read, Assign(h["s"], h["s"] + 1), write}, target), "rules.one_access");
    }
    // As p4c writes it: an index of its own for each, and the result copied afterwards.
    const Expr again = p.AddMetadata("again", 32);
    const Fit fit = Place({Assign(u, h["b"]),
                           ReadRegister(t, r, u),
                           Assign(t, t + h["a"]),
                           Assign(again, h["b"]),
                           WriteRegister(r, again, t),
                           Assign(h["a"], t)});
    EXPECT_TRUE(fit.violations.empty());
    EXPECT_EQ(fit.stages.size(), 1) << "a copy that only serves as an index takes no stage";
    // The lab allows a lookup between the two; one ALU does not.
    const ActionRef set = p.AddAction("set").Body({Assign(t, 5)});
    const Block apart = {read, Apply(p.AddTable("between", {Exact(t)}, {set})), write};
    EXPECT_EQ(Verdict(apart, "lab"), "fits");
    EXPECT_EQ(Verdict(apart), "rules.one_access");
}

TEST_F(Limits, TheLabHasItsOwnRulesAndNoOthers)
{
    const auto sum = [&](uint32_t lanes) {
        const RegisterRef r = p.AddRegister(Concat("sums", lanes), Lanes(lanes, 32), 1'000'000);
        const Expr held = p.AddMetadata(Concat("held", lanes), Lanes(lanes, 32));
        return Block{Execute(Counter(Concat("count", lanes)), 0),
                     ReadRegister(held, r, 0),
                     WriteRegister(r, 0, held + LaneRange(h["v"], 0, lanes))};
    };
    EXPECT_EQ(Verdict(sum(32), "lab"), "fits");
    EXPECT_EQ(Verdict(sum(33), "lab"), "rules.aggregations");
    EXPECT_EQ(Verdict({Assign(t, h["a"] % 10)}, "lab"), "rules.multiply");
    EXPECT_EQ(Verdict({Assign(t, h["a"] / h["b"])}, "lab"), "rules.multiply");
    EXPECT_EQ(Verdict({Assign(t, h["a"] << h["b"])}, "lab"), "rules.shift_bits");
    EXPECT_EQ(Verdict({If(h["a"] < h["b"], {Assign(t, (h["a"] << h["s"]) + h["b"] * 4 + h["c"])})},
                      "lab"),
              "fits");
}

TEST_F(Limits, ARefusalNamesTheLineAndTheLimit)
{
    const Fit fit = Place({Assign(t, h["a"] * h["b"], {"mine.p4", 41})});
    EXPECT_THROW(RequireFit(fit), FitError);
    EXPECT_EQ(ToString(fit.violations.at(0)),
              "mine.p4:41: h.a * h.b: tofino has no multiply, except by a constant power of two "
              "[rules.multiply]");
}

TEST_F(Limits, OnlyTheStagesHaveMemories)
{
    const RegisterRef plain = p.AddRegister("plain", 32, 16);
    const std::vector<std::pair<Statement, std::string>> cases = {
        {Execute(Counter("seen"), h["s"], {t}), "register seen"},
        {ReadRegister(t, plain, h["s"]), "register plain"},
        {WriteRegister(plain, h["s"], h["a"]), "register plain"},
        {Count(p.AddCounter("packets", 16), h["s"]), "counter packets"},
        {ExecuteMeter(p.AddMeter("rate", 16), h["s"], t), "meter rate"}};
    for (const auto& [statement, memory] : cases)
    {
        Program program = p.Build();
        program.parser[0].body.push_back(statement);
        Validate(program);
        const Fit chip = FitProgram(program, LoadTarget("tofino"));
        ASSERT_EQ(chip.violations.size(), 1) << memory;
        EXPECT_EQ(chip.violations[0].message,
                  "the parser uses " + memory + "; on tofino only ingress and egress can");
        EXPECT_EQ(FitProgram(program, LoadTarget("lab")).violations.size(),
                  StartsWith(memory, "register") ? 1 : 0);
        EXPECT_TRUE(FitProgram(program, LoadTarget("bmv2")).violations.empty());
    }
}

TEST_F(Limits, AProfileOfOnesOwn)
{
    const TemporaryFolder folder;
    const auto edited = [&](const std::string& from, const std::string& to) {
        return folder.Write("mine.toml", ReplaceFirst(ReadProfileText("tofino2"), from, to));
    };
    const Block three = {Assign(t, h["a"] + 1), Assign(t, t + 1), Assign(h["a"], t)};
    EXPECT_EQ(Verdict(three, edited("stages = 20", "stages = 3")), "fits");
    EXPECT_EQ(Verdict(three, edited("stages = 20", "stages = 2")), "chip.stages");
    EXPECT_EQ(Verdict(three, edited("tables = 16", "tables = 0")), "stage.tables");
    for (const char* bad : {"stages = 0", "stagse = 20", "stages = \"many\""})
    {
        EXPECT_NE(
            GetInputError([&] { LoadTarget(edited("stages = 20", bad)); }).find("mine.toml:8"),
            std::string::npos)
            << bad;
    }
}

TEST(FullChip, EveryCommandSaysThatNoStageIsLeft)
{
    for (const auto& [dtype, full] : {std::pair("uint32", false), std::pair("float32", true)})
    {
        for (const std::string command : {"check", "run", "export"})
        {
            const TemporaryFolder folder;
            std::vector<std::string> words = {command,
                                              "switchml",
                                              "--target=tofino",
                                              "--elements=1024",
                                              Concat("--dtype=", dtype)};
            if (command != "check")
            {
                words.push_back("--out=" + folder.GetPath("out"));
            }
            const ProcessResult result = RunTool(words);
            ASSERT_EQ(result.status, 0) << result.err;
            EXPECT_EQ((result.out + result.err).find("every stage") != std::string::npos, full)
                << command << ' ' << dtype;
        }
    }
}

TEST_F(Limits, TheCheckCommandTakesAFile)
{
    p.Ingress({Assign(t, h["a"] + h["b"] + h["c"], {"mine.p4", 7})});
    const TemporaryFolder folder;
    const std::string file = folder.Write("mine.json", ToDocument(p.Build()).ToJson());
    EXPECT_EQ(RunTool({"check", file, "--target=lab"}).status, 0);
    const ProcessResult refused = RunTool({"check", file, "--json"});
    EXPECT_EQ(refused.status, 2);
    EXPECT_NE(refused.err.find("mine.p4:7"), std::string::npos) << refused.err;
    EXPECT_FALSE(ParseJson(refused.out, "output").At("fits").AsBool());
    EXPECT_NE(RunTool({"check", file, "--target=tofnio"}).err.find("--target"), std::string::npos);
    EXPECT_NE(RunTool({"check", file, "--traget=lab"}).err.find("did you mean"), std::string::npos);
    EXPECT_EQ(RunTool({"check", folder.GetPath("missing.json")}).status, 2);
    EXPECT_EQ(RunTool({"check"}).status, 2);
}

TEST(Check, TakesAScenarioAndItsFlags)
{
    const ProcessResult fits = RunTool({"check", "switchml", "--target=tofino"});
    EXPECT_EQ(fits.status, 0) << fits.err;
    EXPECT_NE(fits.out.find("sums_31"), std::string::npos) << fits.out;
    const ScenarioRun described("switchml", {"--describe"});
    const TemporaryFolder folder;
    const std::string renamed =
        folder.Write("d.json", ReadTextFile(described.GetPath("design.json")));
    EXPECT_EQ(RunTool({"check", renamed}).out, fits.out);
    const ProcessResult refused = RunTool({"check", "switchml", "--slots=16384", "--workers=64"});
    EXPECT_EQ(refused.status, 2);
    EXPECT_NE(refused.err.find("register last_round"), std::string::npos) << refused.err;
}

} // namespace
} // namespace ns3::innet::pisa
