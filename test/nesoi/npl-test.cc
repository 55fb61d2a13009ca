// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-fixtures.h"
#include "npl-machine.h"

#include "ns3/npl-printer.h"
#include "ns3/pisa-builder.h"
#include "ns3/pisa-engine.h"
#include "ns3/test-exported.h"

#include <fmt/format.h>
#include <regex>

namespace ns3::innet::nesoi
{
namespace
{

using testing::HasSubstr;

NplMachine
Load(const pisa::Program& program, const pisa::Entries& entries)
{
    const NplPrinter printer(program);
    return {printer.PrintProgram(), printer.PrintEntries(entries)};
}

/// Passes samples from one switch's NPL text to the next, and expects the reference's outputs.
void
ExpectNplToClassify(const TrainedModel& model, const Deployment& deployment)
{
    std::map<NodeId, NplMachine> machines;
    for (const Site& site : deployment.switches)
    {
        machines.emplace(site.node, Load(*site.design.program, site.design.entries));
    }
    const PacketFormat format(model, deployment);
    for (size_t sample = 0; sample < 5; ++sample)
    {
        Bytes bytes = format.Pack(sample, 1)[0];
        for (NodeId node = deployment.switches[0].node; node != deployment.host;)
        {
            const NplMachine::Output output = machines.at(node).Process(bytes).value();
            bytes = output.bytes;
            node = output.port == LOOP_PORT
                       ? node
                       : deployment.topology.GetNode(node).FindPort(output.port)->peer;
        }
        EXPECT_EQ(format.Unpack(bytes.data(), bytes.size()).value().values, model.expected[sample]);
    }
}

TEST(Npl, PrintedNetworksKeepTheRulesAndClassify)
{
    Options options;
    options.target = "npl";
    options.precision.tableBits = 5;
    std::mt19937_64 random(2);
    for (options.seed = 0; options.seed < 8; ++options.seed)
    {
        options.neuronsPerSwitch = 1 + options.seed;
        // The first has fields called `index` and `packet`.
        const TrainedModel model = LoadModel(
            options.seed == 0
                ? ReadProgram({GetSourcePath("test/nesoi/programs/every-construct.nesoi")})
                : Check(WriteRandomNetwork(random)),
            options);
        ExpectNplToClassify(model, Deploy(model, options));
    }
}

pisa::Program
MakeCalculator()
{
    using namespace pisa;
    ProgramBuilder p("program");
    const HeaderRef in =
        p.AddHeader("bus", {{"a", 16}, {"b", 16}, {"int", Signed(16)}, {"mask", Signed(16)}});
    const Expr a = in["a"];
    const Expr b = in["b"];
    const Expr c = in["int"];
    const Expr d = in["mask"];
    const std::vector<Expr> results{a + b,
                                    a - b,
                                    a * b,
                                    a & ~b,
                                    (a | b) ^ 0x5a5a,
                                    a << 3,
                                    a >> 5,
                                    c >> 5,
                                    c >> 16,
                                    c * d,
                                    Minimum(c, d),
                                    Maximum(a, b),
                                    Cast(c, Signed(32)),
                                    Cast(a, 8),
                                    Slice(c, 15, 8),
                                    Concatenate(a, b),
                                    Select(c <= d && !(a > b), a, 7),
                                    Cast(c >= d || a == b, 8)};
    std::vector<pisa::Parameter> fields;
    fields.reserve(results.size());
    for (const Expr& result : results)
    {
        fields.push_back({Concat("r", fields.size()), result.type});
    }
    const HeaderRef out = p.AddHeader("out", fields);
    p.AddState("start").Extract(in);
    p.Ingress({SetValid(out)});
    for (size_t i = 0; i < results.size(); ++i)
    {
        p.Ingress({Assign(out[fields[i].name], results[i])});
    }
    const ActionRef send = p.AddAction("send", {{"index", 9}});
    send.Body({Assign(Standard(EGRESS_SPEC), send["index"])});
    const TableRef table = p.AddTable("hash", {Exact(Slice(a, 1, 0), "keys")}, {send})
                               .Default(send, {9})
                               .ConstEntry({1}, send, {4})
                               .ConstEntry({2}, send, {DROP_PORT});
    p.Ingress({Apply(table, {SetInvalid(in)}, {Assign(Slice(b, 11, 4), 3)})});
    return p.Build();
}

TEST(Npl, UnsignedNplComputesWhatTheEngineDoes)
{
    const pisa::Program program = MakeCalculator();
    pisa::Engine engine(program);
    NplMachine machine = Load(program, {});
    std::mt19937_64 random(4);
    for (int trial = 0; trial < 300; ++trial)
    {
        Bytes packet(10);
        std::generate(packet.begin(), packet.end(), [&] { return static_cast<uint8_t>(random()); });
        const auto expected = engine.Process(packet, 1);
        const auto output = machine.Process(packet);
        ASSERT_EQ(output.has_value(), !expected.empty());
        if (output)
        {
            EXPECT_EQ(output->bytes, expected[0].bytes);
            EXPECT_EQ(output->port, expected[0].port);
        }
    }
}

TEST(Npl, TheCheckerNoticesEachBrokenRule)
{
    const std::string whole = NplPrinter(MakeCalculator()).PrintProgram();
    const std::vector<std::vector<std::string>> faults{
        {"bit[16] a;", "bit[16] mask;", "reserved"},
        {"function egress() {", "function egress() { phv.drop = phv.egress_spec;", "narrows"},
        {"function egress() {",
         "function egress() { ing_pkt.headers.bus_1.a = 1;",
         "ingress packet"},
        {"function egress() {", "function egress() { phv.nothing = 1;", "undeclared"},
        {"    load_headers();", "    phv.drop = 1;", "in the program"},
        {"root_node : 1;", "", "one root"}};
    for (const auto& fault : faults)
    {
        const std::string source = ReplaceFirst(whole, fault[0], fault[1]);
        EXPECT_THAT([&] { NplMachine(source, ""); },
                    testing::ThrowsMessage<std::runtime_error>(HasSubstr(fault[2])));
    }
}

TEST(Npl, EntriesAreCheckedAsTheEngineChecksThem)
{
    const NplPrinter printer(MakeCalculator());
    const auto errorOf = [&](pisa::TableEntry entry) {
        entry.origin = "mine.txt:4";
        pisa::Entries entries;
        entries.tables = {entry};
        return GetInputError([&] { printer.PrintEntries(entries); });
    };
    EXPECT_EQ(errorOf({"hash", {3}, "send", {511}}), "no error");
    EXPECT_THAT(errorOf({"hsah", {3}, "send", {1}}), HasSubstr("mine.txt:4: there is no table"));
    EXPECT_THAT(errorOf({"hash", {4}, "send", {1}}), HasSubstr("4 is too wide"));
    EXPECT_THAT(errorOf({"hash", {3}, "send", {512}}), HasSubstr("512 is too wide"));
    EXPECT_THAT(errorOf({"hash", {pisa::Match::Any()}, "send", {1}}), HasSubstr("kind of match"));
    pisa::Entries limited;
    limited.queues.emplace_back().rate = 100;
    EXPECT_THAT(GetInputError([&] { printer.PrintEntries(limited); }), HasSubstr("queues"));
}

/// @return how many packets of an export's test do not come out of @p machine as it expects
size_t
CountFailures(NplMachine machine, const std::string& stf)
{
    size_t failures = 0;
    std::string expected;
    for (const std::string& line : Split(stf, '\n'))
    {
        const std::vector<std::string> words = SplitWords(line);
        if (words.empty() || words[0] != "packet")
        {
            expected += StartsWith(line, "expect") ? line + "\n" : "";
            continue;
        }
        Bytes bytes;
        for (size_t at = 0; at < words[2].size(); at += 2)
        {
            bytes.push_back(std::stoi(words[2].substr(at, 2), nullptr, 16));
        }
        const auto output = machine.Process(bytes);
        const std::string sent =
            output ? fmt::format("expect {} {:02x} $\n", output->port, fmt::join(output->bytes, ""))
                   : "";
        failures += sent == expected ? 0 : 1;
        expected.clear();
    }
    return failures;
}

TEST(Npl, AnExportPassesItsOwnTestUntilItIsBroken)
{
    const Exported exported("inference --target=npl");
    ASSERT_THAT(exported.GetResult(), Succeeded());
    EXPECT_THAT(exported.Read("README.md"), HasSubstr("No NPL compiler is public"));
    EXPECT_THAT(exported.Read("classify.py"), HasSubstr("socket"));
    EXPECT_TRUE(ReadJsonFile(exported.GetPath("model.json")).Has("layers"));
    size_t tests = 0;
    size_t brokenFailures = 0;
    for (const auto& file : std::filesystem::directory_iterator(exported.GetPath("test")))
    {
        const std::string stem = file.path().stem();
        const std::string stf = ReadTextFile(file.path());
        const std::string source = exported.Read(stem + ".npl");
        const std::string entries = exported.Read(stem + "-entries.txt");
        EXPECT_EQ(CountFailures({source, entries}, stf), 0U) << stem;
        const std::string broken = std::regex_replace(source, std::regex(" \\+ "), " - ");
        brokenFailures += CountFailures({broken, entries}, stf);
        ++tests;
    }
    EXPECT_GT(tests, 1U);
    EXPECT_GT(brokenFailures, 0U);
}

TEST(Npl, WhatOnlyATofinoHasIsRefused)
{
    const pisa::Program tna = pisa::NewProgram("mine", pisa::Architecture::TNA);
    EXPECT_THAT(GetInputError([&] { Load(tna, {}); }), HasSubstr("Tofino's own architecture"));
    pisa::ProgramBuilder p("timed");
    const pisa::HeaderRef stamp = p.AddHeader("stamp", {{"time", 48}});
    p.AddState("start").Extract(stamp);
    p.Ingress({pisa::Assign(stamp["time"], p.IngressNanoseconds())});
    EXPECT_THAT(GetInputError([&] { Load(p.Build(), {}); }), HasSubstr("clock.ingress_ns"));
}

TEST(Npl, StateIsRefused)
{
    const TrainedModel model = LoadModel(Check(WriteNetwork({2, 1})), {});
    EXPECT_THAT(GetInputError([&] { Load(*Deploy(model, {}).switches[2].design.program, {}); }),
                HasSubstr("NPL keeps no state"));
}

} // namespace

} // namespace ns3::innet::nesoi
