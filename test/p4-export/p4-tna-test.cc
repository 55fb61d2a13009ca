// SPDX-License-Identifier: GPL-2.0-only

// An export for Tofino computes what was simulated, or is refused.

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
using testing::Not;

class TnaExport : public testing::Test
{
  protected:
    /// @return the P4 of the program of `p`, `ingress` and `egress`, or else the refusal
    std::string Export(const std::string& commands = "", const std::string& target = "tofino") const
    {
        Program program = p.Build();
        program.ingress = ingress;
        program.egress = egress;
        program.parser[0].transitions.resize(1); // without the default that the builder adds
        const ProcessResult result =
            RunTool({"export",
                     "p4",
                     "--force",
                     "--target=" + target,
                     "--program=" + folder.Write("p.json", ToDocument(program).ToJson()),
                     "--entries=" + folder.Write("commands.txt", "table_dump t\n" + commands),
                     "--out=" + folder.GetPath("out")});
        return result.status == 0 ? ReadTextFile(folder.GetPath("out/mine.p4"))
                                  : Concat("status ", result.status, ": ", result.err);
    }

    /// @return what the exported script raises after @p change to its ports, if anything
    std::string RunScript(const std::string& change) const
    {
        ProcessOptions options;
        options.input = ReplaceFirst(ReadTextFile(folder.GetPath("out/s0-bfrt.py")),
                                     ",\n}\n",
                                     ",\n}\nPORT.update(" + change + ")\n");
        return RunProcess({*FindOracle("python3"),
                           "-c",
                           "import sys, unittest.mock as m; "
                           "exec(sys.stdin.read(), {'bfrt': m.Mock()})"},
                          options)
            .err;
    }

    const TemporaryFolder folder;
    ProgramBuilder p{"mine"};
    const HeaderRef h = p.AddHeader("h", {{"a", 16}, {"b", 16}, {"wide", 64}});
    const StateRef start = p.AddState("start").Extract(h);
    const Expr out = Standard(EGRESS_SPEC);
    Block ingress;
    Block egress;
};

TEST_F(TnaExport, RefusesAHashOfAHeaderThatMayBeAbsent)
{
    const HeaderRef more = p.AddHeader("more", {{"c", 16}});
    start.Select({h["a"]}).When({6}, "more");
    p.AddState("more").Extract(more);
    const Statement hash = Assign(h["b"], HashOf(HashAlgorithm::CRC16, 16, {h["wide"], more["c"]}));
    for (const Expr& guard : {more.IsValid(), h["a"] == 6})
    {
        ingress = {If(guard, {hash}), Assign(out, 1)};
        EXPECT_THAT(Export(), HasSubstr("HashAlgorithm_t.CRC16"));
    }
    ingress = {If(h["a"] != 5, {hash}), Assign(out, 1)};
    EXPECT_THAT(Export(), HasSubstr("a hash of more.c where more may be invalid"));
}

TEST_F(TnaExport, KeepsNeighbouringHashesInTablesOfTheirOwn)
{
    const HeaderRef sums = p.AddHeader("sums", {{"first", 32}, {"second", 32}});
    start.Extract(sums);
    ingress = {Assign(sums["first"], HashOf(HashAlgorithm::CRC32, 32, {h["a"]})),
               Assign(sums["second"], HashOf(HashAlgorithm::CRC32, 32, {h["b"]})),
               Assign(out, 1)};
    EXPECT_THAT(Export(), HasSubstr("action compute_first()"));
}

TEST_F(TnaExport, KeepsAKeyZeroWhoseHeaderIsAbsent)
{
    const HeaderRef more = p.AddHeader("more", {{"c", 16}});
    start.Select({h["a"]}).When({6}, "more");
    p.AddState("more").Extract(more);
    const Statement apply = Apply(p.AddTable("t", {Exact(more["c"])}, {p.AddAction("nothing")}));
    ingress = {Assign(out, 1), If(more.IsValid(), {apply})};
    EXPECT_THAT(Export(), Not(HasSubstr("@pa_no_overlay")));
    ingress = {Assign(out, 1), apply, SetInvalid(more)};
    EXPECT_THAT(Export(), HasSubstr(R"(@pa_no_overlay("ingress", "hdr.more.c"))"));
    ingress = {Assign(out, 1), SetInvalid(more), apply};
    EXPECT_THAT(Export(), HasSubstr("the key more.c where its header was filled"));
}

TEST_F(TnaExport, RefusesMoreThanTheChipDoesInAPass)
{
    const Expr passes = p.AddMetadata("passes", 8);
    const Block again = {Assign(passes, passes + 1), Resubmit({passes})};
    const Statement notify = CallExtern(p.AddDigest("seen", {{"a", 16}}), {h["a"]});
    const auto with = [&](const Block& block) {
        ingress = block;
        ingress.push_back(Assign(out, 1));
        return Export();
    };
    EXPECT_THAT(with({If(passes < 1, again)}), HasSubstr("Resubmit()"));
    EXPECT_THAT(with({If(passes < 2, again)}), HasSubstr("a second resubmit"));
    EXPECT_THAT(with({If(passes == 0, again, {Clone(1)})}), HasSubstr("Mirror()"));
    EXPECT_THAT(with({Clone(1), If(passes == 0, again)}), HasSubstr("a clone and a resubmit"));
    EXPECT_THAT(with({If(h["b"] == 1, {notify}), If(h["b"] == 2, {notify})}), HasSubstr(".pack("));
    EXPECT_THAT(with({If(h["b"] == 1, {notify}), notify}), HasSubstr("a second digest"));
    EXPECT_THAT(with({Clone(1024)}), HasSubstr("outside 1 to 1023"));
    EXPECT_THAT(with({If(passes == 0,
                         {Assign(passes, 1), Resubmit({passes, p.AddMetadata("large", 64)})})}),
                HasSubstr("keeps 9 bytes"));
}

TEST_F(TnaExport, RefusesWhatTheChipCountsInOtherUnits)
{
    ingress = {Assign(out, 1)};
    for (const StandardField field : {EGRESS_GLOBAL_TIMESTAMP, DEQ_TIMEDELTA, ENQ_QDEPTH})
    {
        egress = {Assign(h["a"], Cast(Standard(field), 16))};
        EXPECT_THAT(Export(), HasSubstr("the chip counts"));
    }
}

TEST_F(TnaExport, GivesQueuesTheirPrioritiesButNoLimits)
{
    ingress = {Assign(out, 1)};
    EXPECT_THAT(Export("set_queue_rate 500 1"), HasSubstr("limits on queues"));
    ingress = {Assign(out, 1), Assign(Standard(PRIORITY), 3)};
    EXPECT_THAT(Export(), HasSubstr("ig_tm_md.qid[2:0] = 3;"));
    EXPECT_THAT(ReadTextFile(folder.GetPath("out/s0-bfrt.py")), HasSubstr("PORT[7]], 3, 3)"));
    EXPECT_THAT(Export("set_queue_rate 500 1", "bmv2"), HasSubstr("V1Switch"));
    EXPECT_EQ(ReadTextFile(folder.GetPath("out/s0-commands.txt")), "set_queue_rate 500 1\n");
    EXPECT_THAT(ReadTextFile(folder.GetPath("out/README.md")), HasSubstr("--priority-queues 8"));
}

TEST_F(TnaExport, SpellsOutWhatTheEngineDoesUnasked)
{
    const HeaderRef added = p.AddHeader("added", {{"used", 8}, {"reserved", 8}});
    start.Select({h["a"]}).When({1}, "more");
    p.AddState("more");
    const ActionRef forward = p.AddAction("forward", {{"port", 9}});
    forward.Body({Assign(out, forward["port"])});
    ingress = {SetValid(added),
               Assign(added["used"], 1),
               Apply(p.AddTable("t", {Exact(h["b"])}, {forward}))};
    EXPECT_THAT(Export(), HasSubstr("ig_tm_md.ucast_egress_port = 0;"));
    const std::string text = Export("table_set_default t forward 1");
    EXPECT_THAT(text, Not(HasSubstr("ig_tm_md.ucast_egress_port = 0;")));
    EXPECT_THAT(text, HasSubstr("hdr.added.reserved = 0;"));
    EXPECT_THAT(text, HasSubstr("default: accept;"));
}

TEST_F(TnaExport, TheScriptChecksItsPortMap)
{
    if (!FindOracle("python3"))
    {
        GTEST_SKIP() << "python3 is not on PATH";
    }
    ASSERT_EQ(RunTool({"export",
                       "switchml",
                       "--workers=2",
                       "--target=tofino",
                       "--out=" + folder.GetPath("out")})
                  .status,
              0);
    EXPECT_EQ(RunScript("{0: 4, 1: 60}"), "");
    EXPECT_THAT(RunScript("{0: 4, 1: 132}"), HasSubstr("must share a pipe"));
    EXPECT_THAT(RunScript("{0: 4, 1: 4}"), HasSubstr("one device port"));
    ingress = {Assign(out, 1)};
    Export();
    EXPECT_EQ(RunScript("{}"), "");
    EXPECT_THAT(RunScript("{1: 40}"), HasSubstr("names port 1"));

    // A port may pass through metadata, but not come from the packet.
    const Expr next = p.AddMetadata("next", 9);
    const ActionRef choose = p.AddAction("choose", {{"port", 9}});
    choose.Body({Assign(next, choose["port"])});
    ingress = {Apply(p.AddTable("t", {Exact(h["b"])}, {choose})), Assign(out, next)};
    Export("table_add t choose 7 => 1");
    EXPECT_THAT(ReadTextFile(folder.GetPath("out/s0-bfrt.py")), HasSubstr("(7, PORT[1])"));
    ingress = {Assign(out, Slice(h["a"], 8, 0))};
    Export();
    EXPECT_THAT(RunScript("{1: 40}"), HasSubstr("compute with the numbers of ports"));

    // An array with a cell for each simulated port has none for a higher device port.
    ingress = {Count(p.AddCounter("frames", 8), Standard(INGRESS_PORT)),
               Assign(out, Standard(INGRESS_PORT))};
    Export();
    EXPECT_THAT(RunScript("{1: 40}"), HasSubstr("compute with the numbers of ports"));
}

} // namespace
} // namespace ns3::innet::pisa
