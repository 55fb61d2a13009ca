// SPDX-License-Identifier: GPL-2.0-only
// The export command, policies on their way to it, and the NFP's and the switches' own tests.

#include "ns3/test-exported.h"

#include <regex>
#include <set>

namespace ns3::innet
{

namespace
{

using testing::HasSubstr;
using testing::Not;

constexpr const char* QUEUE_AGENT = "scratch/queue-agent.cc";

ScenarioRun
RunQueue(const std::string& flags)
{
    return {"scratch-queue-agent", SplitWords("--duration=200ms " + flags)};
}

std::string
GetPolicy(const ScenarioRun& run)
{
    return run.GetPath("policy.json");
}

/// @return The values of the first policy in a file of either layout.
Document
ReadValues(const std::string& path)
{
    const Document file = ReadJsonFile(path);
    return file.Has("policies") ? file.At("policies").At(size_t{0})
                                : file.At("Quantised").At("data").At("Dense");
}

TEST(Policy, GoesFromAnAgentThroughOpalAndAnExportBackToTheAgent)
{
    const ScenarioRun trained = RunQueue("");
    const ScenarioRun opal("opal",
                           {"--online=false", "--requests=10", "--policy=" + GetPolicy(trained)});
    const Exported exported("opal --target=nfp --policy=" + GetPolicy(opal));
    ASSERT_THAT(exported.GetResult(), Succeeded());
    const ScenarioRun back =
        RunQueue("--site=host --policy=frozen --policy-file=" + exported.GetPath("policy.json"));
    EXPECT_EQ(ReadValues(GetPolicy(back)), ReadValues(GetPolicy(trained)));
}

TEST(Policy, OneFileServesTilesAndTheTable)
{
    const ScenarioRun tiles = RunQueue("");
    const ScenarioRun table = RunQueue("--site=fpga");
    Document both = ReadJsonFile(GetPolicy(tiles));
    const Document other = ReadJsonFile(GetPolicy(table));
    for (const char* key : {"kind", "shape", "policies"})
    {
        Document part = both.Get("other", Document::Map());
        part.Set(key, other.At(key));
        both.Set("other", part);
    }
    const TemporaryFolder folder;
    const std::string flag = " --policy-file=" + folder.Write("both.json", both.ToJson());
    for (const auto& [target, run] : {std::pair{"nfp", &tiles}, std::pair{"fpga", &table}})
    {
        const Exported exported(Concat(QUEUE_AGENT, " --target=", target, flag));
        EXPECT_THAT(exported.GetResult().err + exported.Read("README.md"),
                    Not(HasSubstr("untrained")));
        EXPECT_EQ(ReadValues(exported.GetPath("policy.json")), ReadValues(GetPolicy(*run)));
    }
}

TEST(Policy, OfAnotherShapeIsRefusedThoughItIsAsLong)
{
    const TemporaryFolder folder;
    for (const std::string site : {"--site=nic", "--site=fpga"})
    {
        const std::string text =
            ReplaceFirst(ReadTextFile(GetPolicy(RunQueue(site))), "\"maxes\":[1,", "\"maxes\":[3,");
        const ScenarioRun run = RunQueue(site + " --policy-file=" + folder.Write("p.json", text));
        EXPECT_EQ(run.GetResult().status, 2);
        EXPECT_THAT(run.GetResult().err, HasSubstr("p.json:1: shape.maxes[0]"));
    }
}

/// @return How many different actions the NFP's tests in @p exported expect.
size_t
CountExpectedActions(const Exported& exported)
{
    const std::vector<std::string> all =
        SplitWords(exported.Run("find test -name actions.txt -exec cat {} +").out);
    return std::set<std::string>(all.begin(), all.end()).size();
}

TEST(Nfp, ItsTestsExpectEveryActionAndPassAsTheReadmeSays)
{
    // A bias alone has one tile, so it takes a policy for each action.
    for (const auto& [design, actions] : {std::pair{QUEUE_AGENT, 4U},
                                          {"opal --bits=8 --design=ind --work-dims=12", 10U},
                                          {"opal --work-dims=1", 10U}})
    {
        const Exported exported(Concat(design, " --target=nfp"));
        EXPECT_THAT(exported.GetResult().err, HasSubstr("untrained"));
        EXPECT_THAT(exported.Read("README.md"), HasSubstr("**The agent is untrained**"));
        EXPECT_EQ(CountExpectedActions(exported), actions) << design;
        const std::string commands = exported.FindCommands("innet run opal");
        EXPECT_THAT(exported.Run(commands), Succeeded()) << design;

        // A card whose weights stay zero always answers 0.
        exported.Run("find test -name policy.json -exec cp policy.json {} ';'");
        EXPECT_EQ(exported.Run(commands).status, 1) << design;
    }
}

TEST(Nfp, ATrainedPolicyThatShunsAnActionIsTestedBesideAFullOne)
{
    std::vector<std::string> values(size_t{8} * 36 * 4, "0");
    for (size_t tile = 0; tile < values.size(); tile += 4)
    {
        values[tile + 2] = "1000";
    }
    const TemporaryFolder folder;
    const std::string policy = folder.Write(
        "policy.json",
        Concat(R"({"format": 1, "kind": "tiles", "policies": [[)", Join(values, ","), "]]}"));
    const Exported exported(Concat(QUEUE_AGENT, " --target=nfp --policy-file=", policy));
    EXPECT_THAT(SplitWords(exported.Read("test/trained/actions.txt")), testing::Each("2"));
    EXPECT_EQ(CountExpectedActions(exported), 4U);
    EXPECT_THAT(exported.Run(exported.FindCommands("test/trained")), Succeeded());
}

TEST(Nfp, ItsScriptSetsEverySizeOrNone)
{
    const std::string published = Exported("opal --target=nfp --work-dims=2").Read("opal-build.h");
    const Exported exported(Concat(QUEUE_AGENT, " --target=nfp"));
    const std::string renamed = ReplaceFirst(published, "T3_MAX_DIMS", "OTHER");
    exported.Write("source/rl.h", renamed);
    const ProcessResult refused = exported.Run("sh configure.sh source");
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.err, HasSubstr("no #define T3_MAX_DIMS 4"));
    EXPECT_EQ(exported.Read("source/rl.h"), renamed);

    exported.Write("source/rl.h", published);
    EXPECT_THAT(exported.Run("sh configure.sh source; sh configure.sh source"), Succeeded());
    EXPECT_EQ(exported.Read("source/rl.h"), exported.Read("opal-build.h"));
    EXPECT_NE(published, exported.Read("opal-build.h"));
}

TEST(Switches, PassTheirPacketTestAsTheReadmeSaysUntilTheyAreBroken)
{
    for (const std::string target : {"bmv2", "tofino", "tofino2"})
    {
        const Exported exported("p4 --hosts=4 --target=" + target);
        ASSERT_THAT(exported.GetResult(), Succeeded());
        const std::string commands = exported.FindCommands("--stf");
        EXPECT_THAT(exported.Run(commands), Succeeded()) << target;
        exported.Write("router.p4", ReplaceFirst(exported.Read("router.p4"), "ttl - ", "ttl + "));
        EXPECT_EQ(exported.Run(commands).status, 1) << target;
    }
}

TEST(Switches, SwitchMlsPacketTestNoticesOneDeadAdderAndStaysInItsSlots)
{
    for (const std::string target : {"bmv2", "tofino2"})
    {
        const Exported exported("switchml --slots=16 --target=" + target);
        const std::string commands = exported.FindCommands("--stf");
        EXPECT_THAT(exported.Run(commands), Succeeded()) << target;
        const std::string program = exported.Read("switchml.p4");
        exported.Write("switchml.p4", ReplaceFirst(program, "+ hdr.values.v_17;", "+ 0;"));
        EXPECT_NE(exported.Read("switchml.p4"), program);
        EXPECT_EQ(exported.Run(commands).status, 1) << target;

        // Over Ethernet and for job 0, the slot is in the 21st and 22nd byte.
        const std::regex frame("packet \\d+ .{24}88b5..00.{8}(....).*");
        size_t frames = 0;
        for (const std::string& line : Split(exported.Read("test/s0.stf"), '\n'))
        {
            if (std::smatch match; std::regex_match(line, match, frame))
            {
                EXPECT_LT(std::stoi(match[1], nullptr, 16) & 0x3fff, 16) << line;
                ++frames;
            }
        }
        EXPECT_GT(frames, 0U);
    }
}

TEST(Switches, ThePacketTestOfANeuronThatSumsInRegistersNoticesADeadAdder)
{
    const Exported chip("inference --sums=registers --neurons-per-switch=auto --target=tofino");
    EXPECT_THAT(chip.Run(chip.FindCommands("--stf")), Succeeded());
    const Exported exported("inference --sums=registers --target=bmv2");
    EXPECT_THAT(exported.Read("README.md") + chip.Read("README.md"), Not(HasSubstr("none, since")));
    const std::string command =
        "innet run p4 --program=s5.p4 --entries=s5-commands.txt --stf=test/s5.stf";
    EXPECT_THAT(exported.Run(command), Succeeded());
    exported.Write("s5.p4", ReplaceFirst(exported.Read("s5.p4"), "low = low + ", "low = "));
    EXPECT_EQ(exported.Run(command).status, 1);
}

TEST(Switches, OnAChipTheirPacketTestExpectsNothingAtAPortWithNoLink)
{
    // As in the P4 tutorials, there is no port 0, where v1model sends what is given no port.
    const TemporaryFolder folder;
    const std::string topology = folder.Write("topology.json", R"({"hosts": {
        "h1": {"ip": "10.0.1.1/24", "mac": "08:00:00:00:01:11"},
        "h2": {"ip": "10.0.2.2/24", "mac": "08:00:00:00:02:22"}},
        "switches": {"s1": {}}, "links": [["h1", "s1-p1"], ["h2", "s1-p2"]]})");
    const std::string program = folder.Write("steer.p4", R"(#include <v1model.p4>
header E { bit<8> port; bit<104> rest; } struct H { E e; } struct M {}
parser P(packet_in p, out H h, inout M m, inout standard_metadata_t s) {
    state start { p.extract(h.e); transition accept; } }
control C(inout H h, inout M m) { apply {} }
control I(inout H h, inout M m, inout standard_metadata_t s) {
    apply { if (h.e.port < 128) { s.egress_spec = (bit<9>)h.e.port; } } }
control O(inout H h, inout M m, inout standard_metadata_t s) { apply {} }
control D(packet_out p, in H h) { apply { p.emit(h); } }
V1Switch(P(), C(), I(), O(), C(), D()) main;)");
    const Exported exported(Concat(program, " --target=tofino --topology=", topology));
    EXPECT_THAT(exported.Run(exported.FindCommands("--stf")), Succeeded());
}

TEST(Switches, TheirTopologyHasThePortsOfTheirEntries)
{
    const TemporaryFolder folder;
    const Exported exported(Concat(GetSourcePath("test/import/programs/router.p4"),
                                   " --hosts=2 --target=bmv2 --entries=",
                                   folder.Write("commands.txt", "port_map 1 7\n")));
    EXPECT_THAT(exported.Read("topology.json"),
                testing::AllOf(HasSubstr("s0-p0"), HasSubstr("s0-p7"), Not(HasSubstr("s0-p1"))));
}

TEST(Export, TakesThePoliciesOfTheFirstRelease)
{
    const std::string stored = GetSourcePath("test/stored/0.1.0/");
    const Exported agent(
        Concat(QUEUE_AGENT, " --target=nfp --policy-file=", stored, "agents/policy.json"));
    EXPECT_EQ(ReadValues(agent.GetPath("policy.json")), ReadValues(stored + "agents/policy.json"));
    const Exported car(Concat("opal --target=nfp --environment=mountain-car --setup=", stored) +
                       Concat("opal/setup.json --tiling=", stored, "opal/tiling.json --policy=") +
                       Concat(stored, "opal/policy.json"));
    EXPECT_EQ(ReadValues(car.GetPath("policy.json")), ReadValues(stored + "opal/policy.json"));
    for (const Exported* exported : {&agent, &car})
    {
        EXPECT_THAT(exported->Read("README.md"), Not(HasSubstr("untrained")));
        EXPECT_THAT(exported->Run(exported->FindCommands("innet run opal")), Succeeded());
    }
}

TEST(Export, TakesAProgramADesignOrASummaryForItsScenario)
{
    const Exported source(GetSourcePath("test/import/programs/router.p4") + " --target=tofino");
    EXPECT_THAT(source.Read("router.p4"), HasSubstr("<tna.p4>"));
    const std::string stored = GetSourcePath("test/stored/0.1.0/");
    EXPECT_THAT(Exported(stored + "design/design.json --target=tofino").Read("router.p4"),
                HasSubstr("<tna.p4>"));
    EXPECT_THAT(Exported(stored + "run/summary.json --target=bmv2").Read("README.md"),
                HasSubstr("for 2 workers"));
    const TemporaryFolder folder;
    const std::string foreign = folder.Write("design.json", R"({"scenario": "./mine"})");
    EXPECT_THAT(Exported(foreign + " --target=bmv2").GetResult().err, HasSubstr("--config="));
}

TEST(Export, WritesEachAgentOfDdosThatDiffers)
{
    const ScenarioRun trained("ddos", {"--agents=2", "--duration=40ms"});
    const Exported exported("ddos --target=nfp --agents=2 --policy-file=" + GetPolicy(trained));
    ASSERT_THAT(exported.GetResult(), Succeeded());
    const Document policies = ReadJsonFile(GetPolicy(trained)).At("policies");
    EXPECT_EQ(ReadValues(exported.GetPath("policy.json")), policies.At(size_t{0}));
    EXPECT_EQ(ReadValues(exported.GetPath("agent-1/policy.json")), policies.At(1));
    EXPECT_THAT(exported.Run(exported.FindCommands("innet run opal")), Succeeded());
    EXPECT_THAT(Exported("ddos --target=fpga --agents=1").GetResult(), Succeeded());
}

TEST(Export, ARefusalSuggestsOnlyWhatWorks)
{
    // OPaL's packet path is a switch program too, but it fits no Tofino and NPL has no externs.
    EXPECT_THAT(Exported("opal --target=fpga --work-dims=2").GetResult().err,
                HasSubstr("nothing for fpga; it exports to bmv2, nfp\n"));
    EXPECT_THAT(Exported(Concat(QUEUE_AGENT, " --target=nfp --site=host")).GetResult().err,
                HasSubstr("takes agents at --site=nic"));
}

TEST(Export, PrintsOnlyItsOwnNotices)
{
    const std::string words = "controller --ports=18 --flows=10 --target=";
    EXPECT_THAT(Exported(words + "cuda").GetResult().err, Not(HasSubstr("P4")));
    const Exported switches(words + "bmv2");
    EXPECT_THAT(switches.GetResult().err, HasSubstr("only the first edge"));
    EXPECT_THAT(switches.Read("export.json"), HasSubstr("only the first edge"));
    EXPECT_THAT(Exported("opal --target=nfp --design=ind --work-dims=2").GetResult().err,
                Not(HasSubstr("is timed")));
}

} // namespace

} // namespace ns3::innet
