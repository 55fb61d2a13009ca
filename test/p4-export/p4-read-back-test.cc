// SPDX-License-Identifier: GPL-2.0-only

// Each export is read back with its entries, and must treat random packets as its origin does.

#include "p4-export-support.h"

#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/net-topology-document.h"
#include "ns3/p4-control-plane.h"
#include "ns3/p4-printer.h"
#include "ns3/pisa-builder.h"
#include "ns3/pisa-entries-file.h"
#include "ns3/pisa-import.h"
#include "ns3/pisa-json.h"
#include "ns3/test-exported.h"

#include <algorithm>
#include <gtest/gtest.h>

namespace ns3::innet
{
namespace
{

using namespace pisa;
using Words = std::vector<std::string>;

/// An engine that tells all that a packet causes.
class WatchedEngine
{
  public:
    WatchedEngine(const Program& program, const Entries& entries, uint32_t pipes)
        : m_engine(program, pipes)
    {
        m_engine.DropShortPackets();
        m_engine.Load(entries);
        for (const Extern& digest : program.externs)
        {
            m_engine.BindExtern(digest.name, [this, digest](const ExternCall& call) {
                std::string& line = m_events.emplace_back(Split(digest.name, '.').back());
                for (size_t i = 0; i < digest.inputs.size(); ++i)
                {
                    line += Concat(" ", digest.inputs[i].name, "=", call.args[i]);
                }
            });
        }
    }

    /// As in a run, a link takes the place of a recirculation port.
    void Connect(const std::vector<uint32_t>& ports)
    {
        for (const uint32_t port : ports)
        {
            m_engine.RemoveLoopbackPort(port);
        }
    }

    /// @return the digests, and what leaves by one of @p ports, sorted
    Words Process(const Departure& packet, Picoseconds now, const std::vector<uint32_t>& ports)
    {
        m_events.clear();
        for (const auto& [port, bytes] : m_engine.Process(packet.bytes, packet.port, now))
        {
            if (std::count(ports.begin(), ports.end(), port) != 0)
            {
                m_events.push_back(Concat("port ", port, ": ", ToHex(bytes)));
            }
        }
        std::sort(m_events.begin(), m_events.end());
        return m_events;
    }

  private:
    Engine m_engine;
    Words m_events;
};

/// @return how many packets and digests came out alike
size_t
CompareEngines(const ExportCase& test, WatchedEngine& copy, const std::vector<uint32_t>& ports)
{
    WatchedEngine origin(test.program, test.entries, test.pipes);
    origin.Connect(ports);
    copy.Connect(ports);
    size_t events = 0;
    Picoseconds now = 0;
    for (const Departure& packet : test.packets)
    {
        now += 123456789;
        const Words expected = origin.Process(packet, now, ports);
        const Words actual = copy.Process(packet, now, ports);
        EXPECT_EQ(actual, expected) << "from port " << packet.port << ": " << ToHex(packet.bytes);
        if (actual != expected)
        {
            break;
        }
        events += expected.size();
    }
    return events;
}

/// Gives seven in eight of the packets a right IPv4 checksum, whether or not they are IPv4.
void
SealIpv4(Bytes& frame)
{
    if (frame.size() < 34 || frame.back() % 8 == 0)
    {
        return;
    }
    uint32_t sum = 0;
    for (size_t at = 14; at < 34; at += 2)
    {
        sum += at == 24 ? 0 : frame[at] << 8 | frame[at + 1];
    }
    sum = ~((sum - 1) % 0xffff + 1);
    frame[24] = sum >> 8;
    frame[25] = sum;
}

class ReadBack : public testing::TestWithParam<const char*>
{
  protected:
    static Architecture GetArchitecture()
    {
        return GetParam() == std::string("tofino") ? Architecture::TNA : Architecture::T2NA;
    }

    static size_t CompareFiles(const ExportCase& test,
                               const std::string& source,
                               const std::string& script,
                               const std::vector<uint32_t>& ports)
    {
        const auto program = std::make_shared<const Program>(
            LoadP4Program(source, {"", "", GetArchitecture() == Architecture::T2NA}));
        EXPECT_EQ(program->architecture, GetArchitecture());
        WatchedEngine copy(*program, RunSetUpScript(script, program), 4);
        return CompareEngines(test, copy, ports);
    }

    size_t ComparePrinted(const ExportCase& test) const
    {
        const std::vector<uint32_t> ports = {0, 1, 2, 3, 4};
        const P4Printer printer(test.program, GetArchitecture());
        return CompareFiles(
            test,
            folder.Write(printer.GetName() + ".p4", printer.PrintProgram()),
            folder.Write("setup.py", printer.PrintBfRuntime(test.entries, "", ports)),
            ports);
    }

    /// Exports a scenario, and tries its first and its last switch.
    void CompareScenario(const std::string& command, const Words& indices = {}) const
    {
        SCOPED_TRACE(command);
        const auto run = [&](const std::string& verb, const std::string& out) {
            Words words = SplitWords(Concat(verb, " ", command, " --force"));
            if (verb == "export" || command != "ddos") // whose runs have no choice of chip
            {
                words.push_back(Concat("--target=", GetParam()));
            }
            words.push_back("--out=" + folder.GetPath(out));
            words.insert(words.end(), verb == "run" ? 1 : 0, "--describe");
            const ProcessResult result = RunTool(words);
            ASSERT_EQ(result.status, 0) << result.err;
        };
        ASSERT_NO_FATAL_FAILURE(run("run", "design"));
        ASSERT_NO_FATAL_FAILURE(run("export", "out"));
        const Document design = ReadJsonFile(folder.GetPath("design/design.json"));
        const Topology topology = ReadTopologyDocument(design.At("topology"));
        const Document files = ReadJsonFile(folder.GetPath("out/topology.json")).At("switches");
        std::vector<SwitchDesign> switches = ReadSwitches(design.At("switches"));
        switches.erase(switches.begin() + 1, switches.end() - (switches.size() > 1 ? 1 : 0));
        size_t events = 0;
        for (const SwitchDesign& one : switches)
        {
            std::vector<uint32_t> ports;
            for (const TopologyPort& port : topology.GetNode(*topology.Find(one.name)).ports)
            {
                ports.push_back(port.number);
            }
            const Packets packets = MakeTraffic(*one.program, one.entries, ports, 1500, indices);
            events +=
                CompareFiles({*one.program, one.entries, packets, one.pipes},
                             folder.GetPath("out/" + files.At(one.name).At("program").AsText()),
                             folder.GetPath("out/" + one.name + "-bfrt.py"),
                             ports);
        }
        EXPECT_GT(events, 50);
    }

    const TemporaryFolder folder;
};

TEST_P(ReadBack, ClonesAndResubmits)
{
    EXPECT_GT(ComparePrinted(MakeMirroringCase()), 800);
}

TEST_P(ReadBack, ParserErrorsHashesDigestsAndTime)
{
    EXPECT_GT(ComparePrinted(MakeOddsAndEndsCase()), 400);
}

TEST_P(ReadBack, EveryExtern)
{
    ExportCase test = MakeChipCase();
    test.entries.groups[0].members = {2};
    test.entries.meters = {{"rates", std::nullopt, 125, 125, 250, 250}};
    test.packets = MakeTraffic(test.program, test.entries, {0, 1, 2, 3}, 600);
    for (Departure& packet : test.packets)
    {
        SealIpv4(packet.bytes);
    }
    EXPECT_GT(ComparePrinted(test), 200);
}

TEST_P(ReadBack, SwitchMl)
{
    for (const char* variant :
         {"--workers=2",
          "--workers=1 --dtype=float32 --slot-logic=bitmap --transport=ethernet",
          "--workers=2 --chunk=64 --dtype=float32",
          "--workers=2 --chunk=80 --pipes=2 --slot-logic=bitmap",
          "--topology=leaf-spine:2x1x2 --workers=4 --chunk=8 --jobs=2"})
    {
        CompareScenario(Concat("switchml ", variant), {"switchml.slot"});
    }
}

TEST_P(ReadBack, OtherScenarios)
{
    CompareScenario("p4 --topology=leaf-spine:2x2x2");
    CompareScenario("controller --packets --ports=4");
    CompareScenario("inference --sums=packet");
    CompareScenario("inference --sums=registers");
    CompareScenario(GetSourcePath("scratch/cache.cc") + " --clients=3");
}

TEST_P(ReadBack, ClassifiersAndTheGuard)
{
    for (const char* model : {"forest", "linear", "mlp"})
    {
        CompareScenario(
            Concat("inference --model=", GetSourcePath("test/classifier/data/"), model, ".onnx"));
    }
    CompareScenario("inference --model=" + GetSourcePath("examples/classifier/forest.onnx"));
    CompareScenario("ddos");
}

TEST_P(ReadBack, AnImportedV1ModelProgram)
{
    CompareScenario("p4 --program=" + GetSourcePath("examples/python/learning-switch.p4"));
}

TEST_P(ReadBack, AProgramFromSourceWithAllKindsOfEntries)
{
    const std::string source = GetSourcePath("test/p4-export/programs/labels");
    const std::string flags =
        Concat("p4 --hosts=4 --program=", source, ".p4 --entries=", source, ".txt --define=STEP=3");
    CompareScenario(flags, {"label.slot"});
    EXPECT_THAT(ReadTextFile(folder.GetPath("out/labels.p4")), testing::HasSubstr("@stage(2)"));
    for (const char* target : {"bmv2", "npl"})
    {
        const Exported refused(Concat(flags, " --target=", target));
        EXPECT_EQ(refused.GetResult().status, 2);
        EXPECT_THAT(refused.GetResult().err, testing::ContainsRegex("[Tt]ofino"));
    }
}

INSTANTIATE_TEST_SUITE_P(Chips, ReadBack, testing::Values("tofino", "tofino2"));

void
ExpectSameFromV1Model(const ExportCase& test)
{
    const TemporaryFolder folder;
    const P4Printer printer(test.program,
                            Architecture::V1MODEL,
                            {test.pipes, test.entries.loopbackPorts});
    const PacketsByPort expected = Sorted(RunEngine(test));
    ASSERT_FALSE(expected.empty());
    Words files = {folder.Write("commands.txt", printer.PrintCommands(test.entries))};
    if (P4Printer::SuitsRuntimeJson(test.entries))
    {
        files.push_back(folder.Write("runtime.json", printer.PrintRuntimeJson(test.entries)));
    }
    ExportCase copy{LoadP4Program(folder.Write("program.p4", printer.PrintProgram())),
                    {},
                    test.packets};
    for (const std::string& file : files)
    {
        copy.entries = ReadEntriesFile(file, copy.program);
        EXPECT_EQ(Compare(expected, Sorted(RunEngine(copy))), "") << file;
    }
}

TEST(V1ModelReadBack, GivesTheSamePackets)
{
    for (const ExportCase& test : {MakeArithmeticCase(1),
                                   MakeArithmeticCase(2),
                                   MakeStatefulCase(),
                                   MakeReplicatingCase(),
                                   MakeAbsentHeadersCase()})
    {
        SCOPED_TRACE(test.program.name);
        ExpectSameFromV1Model(test);
    }
}

TEST(V1ModelReadBack, BranchesOnlyOnHeadersThatAHashMayLack)
{
    const std::string text =
        P4Printer(MakeAbsentHeadersCase().program, Architecture::V1MODEL).PrintProgram();
    EXPECT_THAT(text, testing::HasSubstr("crc32, 32w0, { hdr.h.flow, hdr.udp.ports }"));
    EXPECT_THAT(text, testing::HasSubstr("crc16, 16w0, { hdr.h.kind }"));
    const std::string router = Exported("p4 --target=bmv2").Read("router.p4");
    EXPECT_EQ(router.find(" hash("), router.rfind(" hash("));
}

TEST(V1ModelExport, RefusesCopiesThatItHasNoWordsFor)
{
    const std::string source = R"(#include <v1model.p4>
header A { bit<8> x; } header V { varbit<32> v; }
struct H { A[2] a; A[2] b; V v; V w; } struct M {}
parser P(packet_in p, out H h, inout M m, inout standard_metadata_t s) { state start {
    p.extract(h.a.next); p.extract(h.v, 8); p.extract(h.w, 8); PARSE transition accept; } }
control C(inout H h, inout M m) { apply {} }
control I(inout H h, inout M m, inout standard_metadata_t s) { apply { APPLY } }
control D(packet_out p, in H h) { apply { p.emit(h); } }
V1Switch(P(), C(), I(), I(), C(), D()) main;)";
    const auto refusal = [&](const char* parse, const char* apply) {
        const TemporaryFolder folder;
        const std::string text = ReplaceFirst(ReplaceFirst(source, "PARSE", parse), "APPLY", apply);
        const Program program = LoadP4Program(folder.Write("copies.p4", text));
        return GetInputError([&] { P4Printer(program, Architecture::V1MODEL).PrintProgram(); });
    };
    EXPECT_THAT(refusal("h.b = h.a;", ""), testing::ContainsRegex("copies.p4:5.*whole stack"));
    EXPECT_THAT(refusal("", "varbit<32> t = h.v.v; h.v.v = h.w.v; h.w.v = t;"),
                testing::ContainsRegex("copies.p4:7.*varbit outside"));
    EXPECT_EQ(refusal("", "h.v.v = h.w.v; h.b = h.a;"), "no error");
}

TEST(V1ModelReadBack, KeepsTheErrorOfASelectThatMatchesNothing)
{
    ProgramBuilder p("strict");
    const HeaderRef h = p.AddHeader("h", {{"kind", 8}, {"error", 32}});
    p.AddState("start").Extract(h).Select({h["kind"]}).When({1}, "accept");
    p.Ingress({Assign(h["error"], Standard(PARSER_ERROR))});
    ExportCase test{p.Build(), {}, {{0, Bytes(60, 1)}, {0, Bytes(60, 2)}}};
    test.program.parser[0].transitions.pop_back();
    ExpectSameFromV1Model(test);
}

TEST(V1ModelReadBack, SwitchMlSumsRightlyAndFits)
{
    const std::string flags = "--workers=4 --elements=20000 --loss=0.05 --duplicate=0.05";
    const Exported exported("switchml --target=bmv2 " + flags);
    const auto run = [&] {
        return std::make_unique<ScenarioRun>(
            "switchml",
            SplitWords(Concat(flags,
                              " --program=",
                              exported.GetPath("switchml.p4"),
                              " --entries=",
                              exported.GetPath("s0-commands.txt"))));
    };
    const auto right = run();
    ASSERT_THAT(right->GetResult(), Succeeded());
    EXPECT_EQ(right->GetMetric("wrong_elements"), 0);
    EXPECT_THAT(RunTool({"check", exported.GetPath("switchml.p4"), "--target=lab"}), Succeeded());

    // Taking the same round again for a new one counts a duplicate twice.
    exported.Write("switchml.p4",
                   ReplaceFirst(exported.Read("switchml.p4"), "round > cell", "round >= cell"));
    EXPECT_EQ(run()->GetResult().status, 1);
}

} // namespace
} // namespace ns3::innet
