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

TEST_F(TnaExport, RefusesAHashThatTheChipComputesOtherwise)
{
    const auto identity = [&](const std::vector<Expr>& inputs) {
        ingress = {Assign(h["a"], HashOf(HashAlgorithm::IDENTITY, 16, inputs)), Assign(out, 1)};
        return Export();
    };
    EXPECT_THAT(identity({h["b"]}), HasSubstr("HashAlgorithm_t.IDENTITY"));
    EXPECT_THAT(identity({Standard(INGRESS_PORT)}), HasSubstr("the hash identity of 9 bits"));
    EXPECT_THAT(identity({h["wide"], h["b"]}), HasSubstr("the hash identity of 80 bits"));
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

TEST_F(TnaExport, LeavesQueuesToBmv2)
{
    ingress = {Assign(out, 1)};
    EXPECT_THAT(Export("set_queue_rate 500 1"), HasSubstr("limits on queues"));
    ingress = {Assign(out, 1), Assign(Standard(PRIORITY), 3)};
    EXPECT_THAT(Export(), HasSubstr("cannot express a priority"));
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
    EXPECT_THAT(RunScript("{1: 4}"), HasSubstr("names port 1"));
}

} // namespace
} // namespace ns3::innet::pisa
