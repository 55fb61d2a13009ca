// SPDX-License-Identifier: GPL-2.0-only

// What can be checked of the exports with no P4 tool at hand.

#include "p4-export-support.h"

#include "ns3/innet-output-file.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/p4-export.h"
#include "ns3/p4-printer.h"
#include "ns3/pisa-builder.h"
#include "ns3/pisa-json.h"
#include "ns3/test-support.h"

#include <filesystem>
#include <gtest/gtest.h>
#include <set>

namespace ns3::innet
{
namespace
{

using namespace pisa;

void
ExpectLines(const std::string& text, const std::vector<std::string>& lines)
{
    for (const std::string& line : lines)
    {
        EXPECT_NE(text.find(line), std::string::npos) << line << "\nis not in\n" << text;
    }
}

TEST(P4Printer, KeepsNamesUnlessP4ReservesThem)
{
    const P4Printer printer(MakeStatefulCase().program, P4Architecture::V1MODEL);
    EXPECT_EQ(printer.GetName(), "state____ful");
    ExpectLines(printer.PrintProgram(),
                {"table masks {",
                 "table table_1 {",
                 "action x2_skip_(",
                 "hdr.header_1.bit_1: ternary;",
                 "register<bit<16>>(4) register_3;",
                 "register<bit<16>>(4) span;",
                 "labels_h[3] labels;"});
}

TEST(P4Printer, CommandsRankEntriesAndCountHandles)
{
    const ExportCase test = MakeStatefulCase();
    // In BMv2 the lowest priority wins, and handles count from 0 in the order of creation.
    ExpectLines(P4Printer(test.program, P4Architecture::V1MODEL).PrintCommands(test.entries),
                {"table_add SwitchIngress.masks SwitchIngress.hash_1 15&&&15 0&&&0 => 8 1 1\n",
                 "table_add SwitchIngress.masks SwitchIngress.hash_1 0&&&0 1&&&511 => 4 0 2\n",
                 "table_add SwitchIngress.ranges SwitchIngress.hash_1 30->35 1 => 32 9 1\n",
                 "table_indirect_add SwitchIngress.chosen 0 => 2\n",
                 "table_indirect_add_with_group SwitchIngress.chosen 2 => 0\n",
                 "register_write register_2 1 4660\n",
                 "register_write span 2 4485\n"});
}

TEST(P4Printer, RuntimeJsonRanksTheOtherWayAndOmitsWildcards)
{
    ExportCase test = MakeStatefulCase();
    const P4Printer printer(test.program, P4Architecture::V1MODEL);
    EXPECT_FALSE(P4Printer::SuitsRuntimeJson(test.entries));
    Entries entries;
    entries.tables = {test.entries.tables[2], test.entries.tables[3]};
    entries.multicastGroups = {{3, {{1, 9}}}};
    const Document json = ParseJson(printer.PrintRuntimeJson(entries, "a \"b\""), "runtime");
    EXPECT_EQ(json.At("bmv2_json").AsText(), "build/a \"b\".json");
    const std::vector<Document>& items = json.GetItems("table_entries");
    EXPECT_EQ(items.at(0).At("match"),
              ParseJson(R"({"standard_metadata.ingress_port": [1, 511]})", ""));
    EXPECT_GT(items.at(1).At("priority").AsInteger(), items.at(0).At("priority").AsInteger());
    EXPECT_EQ(json.GetItems("multicast_group_entries")
                  .at(0)
                  .GetItems("replicas")
                  .at(0)
                  .At("instance")
                  .AsInteger(),
              9);
}

TEST(P4Printer, TnaCarriesWhatEgressNeedsAcross)
{
    ExpectLines(P4Printer(MakeChipCase().program, P4Architecture::TNA).PrintProgram(),
                {"RegisterAction<span_pair, bit<10>, int<16>>(span) widen = {",
                 "hdr.tag.count = packets_access.execute(hdr.bridge.bucket);",
                 "hdr.bridge.ingress_port = ig_intr_md.ingress_port;",
                 "hdr.tag.setValid();\n        hdr.present.tag = 1;",
                 "sent.count((bit<32>)hdr.bridge.bucket, 32w9);"});
}

TEST(P4Printer, RefusesByNameWhatAnArchitectureLacks)
{
    const auto refusal = [](const Statement& statement, P4Architecture architecture) {
        ProgramBuilder p("p");
        p.AddState("start");
        p.Ingress({statement});
        return GetInputError([&] { P4Printer(p.Build(), architecture).PrintProgram(); });
    };
    const SourceLocation line = {"mine.p4", 3};
    EXPECT_EQ(refusal(Truncate(64, line), P4Architecture::TNA),
              "mine.p4:3: the TNA export cannot express truncate");
    ExpectLines(refusal(If(Standard(EGRESS_RID) == 0, {Drop()}), P4Architecture::T2NA),
                {"egress_rid in ingress"});
    const Expr hash = HashOf(HashAlgorithm::CRC_CCITT, 9, {Standard(MCAST_GRP)});
    ExpectLines(refusal(Assign(Standard(EGRESS_SPEC), hash), P4Architecture::V1MODEL),
                {"crc_ccitt"});

    Entries entries;
    entries.tables = {{"gaurd", {}, "drop", {}, 0, std::nullopt, std::nullopt, "mine.txt:4"}};
    const P4Printer printer(MakeChipCase().program, P4Architecture::V1MODEL);
    ExpectLines(GetInputError([&] { printer.PrintCommands(entries); }), {"mine.txt:4", "guard"});
}

TEST(P4Printer, RefusesInTheParserWhatOnlyAControlHas)
{
    ProgramBuilder p("p");
    p.AddState("start");
    const Expr t = p.AddMetadata("t", 32);
    const RegisterRef reg = p.AddRegister("seen", 32, 16);
    const auto refusal = [&](const Statement& statement, P4Architecture architecture) {
        Program program = p.Build();
        program.parser[0].body = {statement};
        return GetInputError([&] { P4Printer(program, architecture).PrintProgram(); });
    };
    const std::vector<std::pair<Statement, std::string>> memories = {
        {Execute(reg.AddAction("bump", {Assign(reg.Cell(), reg.Cell() + 1)}), t), "register seen"},
        {ReadRegister(t, reg, t), "register seen"},
        {Count(p.AddCounter("packets", 16), t), "counter packets"},
        {ExecuteMeter(p.AddMeter("rate", 16), t, t), "meter rate"}};
    for (const auto& [statement, memory] : memories)
    {
        for (const P4Architecture architecture : {P4Architecture::V1MODEL, P4Architecture::TNA})
        {
            ExpectLines(refusal(statement, architecture), {memory + " in the parser"});
        }
    }
    ExpectLines(refusal(Drop(), P4Architecture::TNA), {"drop in the parser"});
    ExpectLines(refusal(Assign(Standard(EGRESS_SPEC), 1), P4Architecture::TNA),
                {"egress_spec in the parser"});
    EXPECT_EQ(refusal(Assign(t, Cast(Standard(INGRESS_PORT), 32)), P4Architecture::TNA),
              "no error");
}

TEST(P4Printer, AValueSetHoldsTheMembersOfItsFullestSwitch)
{
    ProgramBuilder p("p");
    const HeaderRef h = p.AddHeader("h", {{"kind", 16}});
    p.AddState("start").Extract(h).Select({h["kind"]});
    Program built = p.Build();
    built.valueSets = {{"few", 16}, {"many", 16}};
    built.parser[0].transitions = {{{}, {}, ACCEPT, 0}, {{}, {}, ACCEPT, 1}};
    const auto program = std::make_shared<const Program>(built);
    std::vector<SwitchDesign> switches;
    for (const uint64_t members : {9, 20, 3})
    {
        Entries entries;
        for (uint64_t member = 0; member < members; ++member)
        {
            entries.valueSets.push_back({"many", member});
        }
        switches.push_back({Concat("s", members), program, entries, 1, "bmv2"});
    }
    for (const char* target : {"bmv2", "tofino"})
    {
        const TemporaryFolder folder;
        OutputFolder out(folder.GetPath("out"), "", false);
        ExportP4(Document::Map({{"switches", DescribeSwitches(switches)}}), target, out);
        out.Commit("README.md");
        ExpectLines(ReadTextFile(folder.GetPath("out/p.p4")),
                    {"value_set<bit<16>>(8) few;", "value_set<bit<16>>(20) many;"});
    }
    const P4Printer printer(*program, P4Architecture::V1MODEL);
    ExpectLines(GetInputError([&] { printer.PrintCommands(switches[0].entries); }),
                {"9 members in value set many"});
}

// There is no open BF Runtime to try, so this shows only that the script is Python, and its calls.
TEST(P4Printer, BfRuntimeScriptRunsAgainstAStandIn)
{
    if (!FindOracle("python3"))
    {
        GTEST_SKIP() << "python3 is not on PATH";
    }
    ExportCase test = MakeChipCase();
    const P4Printer printer(test.program, P4Architecture::TNA);
    ExpectLines(GetInputError([&] { printer.PrintBfRuntime(test.entries); }),
                {"group 4 of selector hops"});
    test.entries.groups[0].members = {2};
    ProcessOptions options;
    options.input = printer.PrintBfRuntime(test.entries);
    options.input = ReplaceFirst(options.input, "    3: 3,", "    3: 40,");
    const ProcessResult result =
        RunProcess({*FindOracle("python3"),
                    "-c",
                    "import sys, unittest.mock as m; b = m.Mock(); exec(sys.stdin.read(), {'bfrt': "
                    "b}); print(*b.mock_calls, sep='\\n')"},
                   options);
    ExpectLines(result.out + result.err,
                {"chip.pipe.SwitchIngress.hops.add_with_forward(2, 40)",
                 "guard.add_with_drop(0, 255, 40, 511, 1)",
                 "DEV_PORT=[2, 40]",
                 "span.mod(3, 100, 0)",
                 "rates.mod(1023, METER_SPEC_CIR_KBPS=8000"});
}

TEST(ExportCommand, WritesEachTargetAndOverwritesOnlyByLeave)
{
    const TemporaryFolder folder;
    for (const char* target : {"bmv2", "tofino", "tofino2"})
    {
        const std::string out = folder.GetPath(target);
        std::vector<std::string> words = {"export",
                                          "switchml",
                                          "--workers=3",
                                          Concat("--target=", target),
                                          "--out=" + out};
        ASSERT_EQ(RunTool(words).status, 0);
        EXPECT_EQ(ReadJsonFile(out + "/topology.json").At("hosts").GetMembers().size(), 3);
        ExpectLines(ReadTextFile(out + "/README.md"), {"switchml.p4"});
        EXPECT_EQ(RunTool(words).status, 2);
        words.emplace_back("--force");
        EXPECT_EQ(RunTool(words).status, 0);
    }
    ExpectLines(ReadTextFile(folder.GetPath("bmv2/s0-commands.txt")), {"mc_node_create 0 0 1 2\n"});
    ExpectLines(ReadTextFile(folder.GetPath("tofino2/switchml.p4")), {"#include <t2na.p4>"});
}

TEST(ExportCommand, ReplacesAnEarlierExportWholeAndKeepsOtherFiles)
{
    const TemporaryFolder folder;
    const std::string out = "--out=" + folder.GetPath();
    ASSERT_EQ(
        RunTool({"export", "switchml", "--target=bmv2", "--topology=leaf-spine:2x1x2", out}).status,
        0);
    ASSERT_TRUE(std::filesystem::exists(folder.GetPath("leaf1-commands.txt")));
    WriteFileAtomically(folder.GetPath("notes.txt"), "mine");

    ASSERT_EQ(RunTool({"export", "switchml", "--target=bmv2", "--force", out}).status, 0);
    EXPECT_FALSE(std::filesystem::exists(folder.GetPath("leaf1-commands.txt")));
    std::set<std::string> expected = {".innet-files.json", "export.json", "notes.txt"};
    const Document manifest = ReadJsonFile(folder.GetPath("export.json"));
    for (const Document& name : manifest.GetItems("files"))
    {
        expected.insert(Split(name.AsText(), '/')[0]);
    }
    std::set<std::string> found;
    for (const auto& entry : std::filesystem::directory_iterator(folder.GetPath()))
    {
        found.insert(entry.path().filename());
    }
    EXPECT_EQ(found, expected);
}

TEST(ExportCommand, LeavesNothingBehindAfterARefusal)
{
    const TemporaryFolder folder;
    const auto refuse = [&](const std::string& flags, const std::string& cause) {
        std::vector<std::string> words = SplitWords("export switchml " + flags);
        words.push_back("--out=" + folder.GetPath("out"));
        const ProcessResult result = RunTool(words);
        EXPECT_EQ(result.status, 2);
        ExpectLines(result.err, {cause});
        EXPECT_FALSE(std::filesystem::exists(folder.GetPath("out")));
    };
    refuse("", "needs --target");
    refuse("--target=tofino3", "tofino2");
    refuse("--target=fpga", "has nothing for fpga");
    refuse("--target=bmv2 --wrokers=3", "--workers");
    refuse("--target=tofino --slots=16384 --workers=64", "does not fit");
}

} // namespace
} // namespace ns3::innet
