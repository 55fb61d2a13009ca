// SPDX-License-Identifier: GPL-2.0-only

// Exports against the real tools. Each test skips, and says so, if its tool is not installed.

#include "p4-export-support.h"

#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/p4-printer.h"
#include "ns3/pisa-entries-file.h"
#include "ns3/pisa-import.h"
#include "ns3/test-exported.h"

#include <algorithm>
#include <gtest/gtest.h>

namespace ns3::innet
{
namespace
{

using Words = std::vector<std::string>;

/// Our engine, BMv2 on the export, and our engine on p4c's JSON of the export must all agree.
void
ExpectSameBytes(const ExportCase& test, bool ordered = true)
{
    const TemporaryFolder folder;
    const P4Printer printer(test.program,
                            P4Architecture::V1MODEL,
                            {test.pipes, test.entries.loopbackPorts});
    const std::string json = CompileForBmv2(folder.Write("program.p4", printer.PrintProgram()));
    const std::string commands = folder.Write("commands.txt", printer.PrintCommands(test.entries));
    const auto arrange = [&](const PacketsByPort& packets) {
        return ordered ? packets : Sorted(packets);
    };
    const PacketsByPort expected = arrange(RunEngine(test));
    ASSERT_FALSE(expected.empty());
    EXPECT_EQ(Compare(expected, arrange(RunBmv2(json, commands, test.packets, expected))), "")
        << "BMv2";

    ExportCase imported{pisa::LoadP4Program(json), {}, test.packets};
    imported.entries = pisa::ReadEntriesFile(commands, imported.program);
    EXPECT_EQ(Compare(expected, arrange(RunEngine(imported))), "") << "round trip";
}

/// Exports SwitchML into @p folder. @return The path of its program.
std::string
ExportSwitchMl(const TemporaryFolder& folder, const std::string& target, Words flags)
{
    flags.insert(flags.begin(),
                 {"export", "switchml", "--target=" + target, "--out=" + folder.GetPath()});
    const ProcessResult result = RunTool(flags);
    EXPECT_EQ(result.status, 0) << result.err;
    return folder.GetPath("switchml.p4");
}

class Bmv2 : public testing::Test
{
    void SetUp() override
    {
        if (const std::optional<std::string> reason = WhyNoBmv2())
        {
            GTEST_SKIP() << *reason;
        }
    }
};

TEST_F(Bmv2, ComputesEveryOperationAlike)
{
    for (uint32_t seed = 1; seed <= 3; ++seed)
    {
        SCOPED_TRACE(seed);
        ExpectSameBytes(MakeArithmeticCase(seed));
    }
}

TEST_F(Bmv2, KeepsTablesAndRegistersAlike)
{
    ExpectSameBytes(MakeStatefulCase());
}

TEST_F(Bmv2, LeavesAbsentHeadersOutOfHashes)
{
    ExpectSameBytes(MakeAbsentHeadersCase());
}

TEST_F(Bmv2, ReplicatesAlike)
{
    ExpectSameBytes(MakeReplicatingCase(), false);
}

TEST_F(Bmv2, TakesEveryExternAndItsEntries)
{
    const ExportCase test = MakeChipCase();
    const TemporaryFolder folder;
    const P4Printer printer(test.program, P4Architecture::V1MODEL);
    const std::string json = CompileForBmv2(folder.Write("chip.p4", printer.PrintProgram()));
    const std::string commands = folder.Write("commands.txt", printer.PrintCommands(test.entries));
    EXPECT_TRUE(RunBmv2(json, commands, {{0, Bytes(60)}}, {}).empty());
}

/// Splits the captures of switch s0 into what it received, in order, and what it sent.
void
ReadSwitchCaptures(const ScenarioRun& run, uint32_t ports, Packets& received, PacketsByPort& sent)
{
    const Bytes switchMac = {0x02, 0x00, 0x00, 0xbe, 0xe0, 0x00};
    std::multimap<uint64_t, pisa::Departure> arrivals;
    for (uint32_t port = 0; port < ports; ++port)
    {
        for (const auto& [time, frame] : ReadPcap(run.GetPath(Concat("s0-", port, ".pcap"))))
        {
            if (std::equal(switchMac.begin(), switchMac.end(), frame.begin() + 6))
            {
                sent[port].push_back(frame);
            }
            else
            {
                arrivals.emplace(time, pisa::Departure{port, frame});
            }
        }
    }
    for (const auto& [time, packet] : arrivals)
    {
        received.push_back(packet);
    }
}

TEST_F(Bmv2, SendsWhatOurSwitchSentInALossyRun)
{
    for (const char* variant : {"--transport=udp",
                                "--transport=ethernet --chunk=4",
                                "--dtype=float32 --chunk=4",
                                "--slot-logic=bitmap --chunk=4"})
    {
        SCOPED_TRACE(variant);
        // The jitter keeps arrivals on different ports apart, so that their order is known.
        const Words flags =
            SplitWords(Concat(variant,
                              " --workers=4 --elements=3000 --slots=4 --iterations=1 --loss=0.05 "
                              "--duplicate=0.05 --jitter=900ns"));
        Words recorded = flags;
        recorded.emplace_back("--pcap");
        const ScenarioRun run("switchml", recorded);
        ASSERT_GT(run.GetMetric("retransmissions"), 20);
        Packets received;
        PacketsByPort sent;
        ReadSwitchCaptures(run, 4, received, sent);
        ASSERT_GT(received.size(), 400);

        const TemporaryFolder folder;
        const std::string json = CompileForBmv2(ExportSwitchMl(folder, "bmv2", flags));
        const std::string commands = folder.GetPath("s0-commands.txt");
        EXPECT_EQ(Compare(sent, RunBmv2(json, commands, received, sent)), "");
    }
}

class P4c : public testing::Test
{
    void SetUp() override
    {
        if (!FindOracle("p4c-bm2-ss"))
        {
            GTEST_SKIP() << "p4c-bm2-ss is not on PATH or in INNET_ORACLES";
        }
    }
};

TEST_F(P4c, CompilesEverySwitchMlVariant)
{
    for (const char* variant :
         {"--transport=socket --dtype=int32",
          "--chunk=64",
          "--chunk=256 --pipes=4",
          "--chunk=64 --slot-logic=bitmap",
          "--chunk=4 --topology=leaf-spine:2x1x4 --jobs=2 --workers=4 --dtype=float32"})
    {
        const TemporaryFolder folder;
        EXPECT_NO_THROW(CompileForBmv2(ExportSwitchMl(folder, "bmv2", SplitWords(variant))))
            << variant;
    }
}

class Tofino : public testing::TestWithParam<const char*>
{
    void SetUp() override
    {
        if (!FindOracle("p4c-barefoot") || !FindOracle("bfas"))
        {
            GTEST_SKIP() << "p4c-barefoot and bfas are not on PATH or in INNET_ORACLES";
        }
    }

  protected:
    static bool IsSecond()
    {
        return GetParam() == std::string("tofino2");
    }

    /// Compiles and assembles @p name.p4 in @p folder. @return The stages that it takes.
    static int64_t Build(const TemporaryFolder& folder, const std::string& name)
    {
        const ProcessResult compiled = RunProcess({*FindOracle("p4c-barefoot"),
                                                   "--target",
                                                   GetParam(),
                                                   "--arch",
                                                   IsSecond() ? "t2na" : "tna",
                                                   "-o",
                                                   folder.GetPath("build"),
                                                   folder.GetPath(name + ".p4")});
        EXPECT_EQ(compiled.status, 0) << compiled.err;
        const std::string assembly = folder.GetPath("build/pipe/" + name + ".bfa");
        const ProcessResult assembled =
            RunProcess({*FindOracle("bfas"), "-o", folder.GetPath("build/pipe"), assembly});
        EXPECT_EQ(assembled.status, 0) << assembled.err;
        int64_t stages = 0;
        for (const std::string& line : Split(ReadTextFile(assembly), '\n'))
        {
            stages = StartsWith(line, "stage ")
                         ? std::max<int64_t>(stages, std::stoi(line.substr(6)) + 1)
                         : stages;
        }
        return stages;
    }
};

TEST_P(Tofino, TakesEachCase)
{
    for (const ExportCase& test : {MakeChipCase(), MakeMirroringCase(), MakeOddsAndEndsCase()})
    {
        if (IsSecond() && test.program.name == "odds")
        {
            continue; // p4c 34b86e9 loses a state with its selects, and bfas then lacks its header.
        }
        const P4Printer printer(test.program,
                                IsSecond() ? P4Architecture::T2NA : P4Architecture::TNA);
        const TemporaryFolder folder;
        folder.Write("case.p4", printer.PrintProgram());
        EXPECT_GT(Build(folder, "case"), 0) << test.program.name;
    }
}

TEST_P(Tofino, TakesTheBuiltInProgramsAsTheirReadmesSay)
{
    const std::string fullest = "switchml --chunk=256 --pipes=4 --dtype=float32 --jobs=2 "
                                "--topology=leaf-spine:2x1x4 --slot-logic=";
    for (const std::string& design : Words{"p4 --topology=leaf-spine:2x2x2",
                                           "controller --packets --ports=4",
                                           "scratch/cache.cc",
                                           "inference",
                                           "switchml",
                                           fullest + "sequence",
                                           fullest + "bitmap"})
    {
        const Exported exported(Concat(design, " --target=", GetParam()));
        EXPECT_THAT(exported.Run(exported.FindCommands("bfas")), Succeeded()) << design;
    }
}

INSTANTIATE_TEST_SUITE_P(Chips, Tofino, testing::Values("tofino", "tofino2"));

} // namespace
} // namespace ns3::innet
