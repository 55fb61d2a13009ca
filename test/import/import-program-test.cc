// SPDX-License-Identifier: GPL-2.0-only

// Programs of our own, compiled by p4c and imported. The real BMv2 is the reference: its output for
// seeded random packets is pinned here as a checksum, and compared in full where it is installed.

#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-entries-file.h"
#include "ns3/pisa-fit.h"
#include "ns3/pisa-hash.h"
#include "ns3/pisa-import.h"
#include "ns3/pisa-json.h"
#include "ns3/pisa-lowering.h"
#include "ns3/test-bmv2-run.h"
#include "ns3/test-support.h"

#include <algorithm>
#include <gtest/gtest.h>
#include <random>

namespace ns3::innet::pisa
{
namespace
{

std::string
PathOf(const std::string& name)
{
    return GetSourcePath("test/import/programs/" + name);
}

std::vector<std::vector<uint8_t>>
RandomPackets()
{
    std::mt19937 random(5);
    std::vector<std::vector<uint8_t>> packets(1000);
    for (auto& packet : packets)
    {
        packet.resize(1 + random() % 64);
        // Runs of all zeros and all ones reach the edges of the arithmetic.
        const uint32_t flavour = random() % 8;
        for (uint8_t& byte : packet)
        {
            byte = flavour < 2 && random() % 4 != 0 ? 255 * flavour : random();
        }
    }
    return packets;
}

/// Sorted, since BMv2's threads may send the packets of different passes in any order.
std::vector<std::string>
Describe(const std::vector<Departure>& departures)
{
    std::vector<std::string> lines;
    lines.reserve(departures.size());
    for (const Departure& out : departures)
    {
        lines.push_back(Concat(out.port,
                               " ",
                               out.bytes.size(),
                               " ",
                               Value::FromBytes(out.bytes.data(), out.bytes.size()).ToHex()));
    }
    std::sort(lines.begin(), lines.end());
    return lines;
}

uint64_t
Fingerprint(const std::vector<std::string>& lines)
{
    const std::string text = Join(lines, "\n");
    return HashBytes(HashAlgorithm::CRC32,
                     reinterpret_cast<const uint8_t*>(text.data()),
                     text.size());
}

struct Subject
{
    const char* name;
    const char* commands;
    uint64_t fingerprint; ///< of what BMv2 1.15.5 sent
};

class RandomPacketTest : public testing::TestWithParam<Subject>
{
  protected:
    std::string Commands() const
    {
        return *GetParam().commands != 0 ? PathOf(GetParam().commands)
                                         : m_folder.Write("none.txt", "");
    }

    std::vector<std::string> RunHere(const Program& program) const
    {
        Engine engine(program);
        engine.Load(ReadEntriesFile(Commands(), program));
        std::vector<Departure> all;
        for (const auto& packet : RandomPackets())
        {
            const auto departures = engine.Process(packet, BMV2_INPUT_PORT);
            all.insert(all.end(), departures.begin(), departures.end());
        }
        return Describe(all);
    }

    const std::string m_json = PathOf(Concat(GetParam().name, ".json"));
    const TemporaryFolder m_folder;
};

TEST_P(RandomPacketTest, GivesTheRecordedBytesAlsoFromTheStoredForm)
{
    const Program program = LoadP4Program(m_json);
    EXPECT_EQ(Fingerprint(RunHere(program)), GetParam().fingerprint);
    const Program stored = LoadP4Program(m_folder.Write("ours.json", ToDocument(program).ToJson()));
    EXPECT_EQ(Fingerprint(RunHere(stored)), GetParam().fingerprint);
}

TEST_P(RandomPacketTest, GivesTheRecordedBytesFromSource)
{
    const Program program = LoadP4Program(PathOf(Concat(GetParam().name, ".p4")));
    EXPECT_EQ(Fingerprint(RunHere(program)), GetParam().fingerprint);
}

TEST_P(RandomPacketTest, GivesTheBytesOfTheRealBmv2)
{
    const auto run = RunOnBmv2(m_json, Commands(), RandomPackets());
    if (!run)
    {
        GTEST_SKIP() << "this needs simple_switch, simple_switch_CLI and a network namespace";
    }
    const auto theirs = Describe(run->departures);
    const auto ours = RunHere(LoadP4Program(m_json));
    std::vector<std::string> different;
    std::set_symmetric_difference(ours.begin(),
                                  ours.end(),
                                  theirs.begin(),
                                  theirs.end(),
                                  std::back_inserter(different));
    EXPECT_GT(theirs.size(), 800U);
    EXPECT_EQ(different, std::vector<std::string>{}) << different.size() << " differ";
    EXPECT_EQ(Fingerprint(theirs), GetParam().fingerprint);
}

INSTANTIATE_TEST_SUITE_P(Import,
                         RandomPacketTest,
                         testing::Values(Subject{"services", "services.txt", 296182614},
                                         Subject{"shapes", "", 2952905142}),
                         [](const auto& each) { return each.param.name; });

TEST(Import, KeepsTheSourcesWidthsStructureAndLines)
{
    const Program program = LoadP4Program(PathOf("router.json"));
    const Action& forward = program.actions[FindByName(program.actions, "DoIngress.forward")];
    const Statement& decrement = forward.body.back();
    EXPECT_EQ(ToString(program, decrement.args[0]), "ipv4.ttl + 255");
    EXPECT_EQ(decrement.args[0].type.width, 8U);
    const auto lines = Split(ReadTextFile(PathOf(decrement.source.file)), '\n');
    EXPECT_EQ(Trim(lines.at(decrement.source.line - 1)), "hdr.ipv4.ttl = hdr.ipv4.ttl - 1;");

    ASSERT_EQ(program.tables.size(), 1U);
    ASSERT_EQ(program.ingress.size(), 1U);
    EXPECT_EQ(program.ingress[0].body.at(0).kind, StatementKind::APPLY);
    EXPECT_EQ(program.ingress[0].otherwise.at(0).kind, StatementKind::CALL);
}

TEST(Import, WhatP4cSpellsOutCostsNoStage)
{
    const Program program = LoadP4Program(PathOf("slots.json"));
    const Fit fit = FitProgram(program, LoadTarget("tofino"));
    EXPECT_TRUE(fit.violations.empty()) << FormatFit(fit);
    EXPECT_EQ(fit.stages.size(), 3U) << "the indexes, the round, and the peak with the sums";

    Program lowered = program;
    LowerForChip(lowered);
    for (const Program& each : {program, lowered})
    {
        Engine engine(each);
        const auto add = [&engine](uint8_t sender, uint8_t round, uint8_t value) {
            std::vector<uint8_t> bytes = {2 * 5 + 1, sender, 0, 0, 0, round, 0xff, 0xff};
            bytes.resize(19);
            bytes.push_back(value);
            return engine.Process(bytes, 0).at(0).bytes.back();
        };
        EXPECT_EQ(add(3, 1, 20), 20);
        EXPECT_EQ(add(3, 1, 7), 7) << "a copy passes unchanged";
        EXPECT_EQ(add(4, 1, 1), 21);
        EXPECT_EQ(engine.ReadRegister("Add.sums_c", 2 * 5 + 1), Value(21));
        EXPECT_EQ(engine.ReadRegister("Add.peaks", 2 * 5 + 1), Value(0)) << "0 is above -1";
        EXPECT_EQ(engine.ReadRegister("Add.rounds", 4 * 128 + 5), Value(1));
    }
}

TEST(Import, FollowsTheFilesNumberForNoError)
{
    const std::string text =
        ReplaceFirst(ReadTextFile(PathOf("router.json")), R"(["NoError",0])", R"(["NoError",9])");
    Engine engine(ImportBmv2(ParseJson(text, "edited.json"), "edited"));
    std::string log;
    engine.SetTrace([&](const std::string& line) { log += line; });
    engine.Process(std::vector<uint8_t>(60), 0);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "parser_error = 9", log);
}

TEST(Import, GivesDigestsAndCountersToTheControlPlane)
{
    Engine engine(LoadP4Program(PathOf("services.json")));
    std::vector<uint64_t> heard;
    engine.BindExtern(engine.GetProgram()->externs.at(0).name, [&](const ExternCall& call) {
        heard = {call.args[0], call.args[1]};
    });
    engine.Process({0x5a, 0xbc, 0, 0, 1, 2, 0, 0, 3, 0, 9}, 0);
    EXPECT_EQ(heard, (std::vector<uint64_t>{0xabc, 0x102}));
    EXPECT_EQ(engine.ReadCounter("DoIngress.modes", 5).bytes, 11U);
    EXPECT_EQ(engine.ReadRegister("DoIngress.sums", 3), Value(0x102));
}

TEST(Import, RefusesWhatItLacksByName)
{
    const std::string original = ReadTextFile(PathOf("services.json"));
    const auto errorWith = [&](const std::string& from, const std::string& to) {
        const std::string text = ReplaceFirst(original, from, to);
        return GetInputError([&] { ImportBmv2(ParseJson(text, "edited.json"), "edited"); });
    };
    const std::vector<std::array<std::string, 3>> cases = {
        {R"("extern_instances":[])", R"("extern_instances":[{"type":"Bloom"}])", "'Bloom'"},
        {R"("op":"truncate")", R"("op":"teleport")", "'teleport' is not supported (services.p4:"},
        {R"("algo":"crc32")", R"("algo":"toeplitz")", "'toeplitz'"},
        {R"("op":"^")", R"("op":"**")", "'**'"},
        {R"("match_type":"range","name")", R"("match_type":"fuzzy","name")", "'fuzzy'"},
        {R"("name":"scalars")", R"("name":"psa_ingress_input_metadata")", "PSA"},
        {R"("base_default_next":null,"next_tables":{)",
         R"("next_tables":{"__HIT__":"nowhere",)",
         "'nowhere'"}};
    for (const auto& [from, to, named] : cases)
    {
        EXPECT_PRED_FORMAT2(testing::IsSubstring, named, errorWith(from, to));
    }
    const TemporaryFolder folder;
    const auto errorOf = [&](const std::string& text) {
        return GetInputError([&] { LoadP4Program(folder.Write("program.p4", text)); });
    };
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "not a program", errorOf("{}"));
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "empty", errorOf(""));
}

/// Replaces the value that @p countdown reaches, in the order of the text. @return the new tree
Document
Damage(const Document& node, int64_t& countdown, const Document& replacement)
{
    if (countdown-- == 0)
    {
        return replacement;
    }
    Document copy = node.IsMap() ? Document::Map() : node.IsList() ? Document::List() : node;
    for (size_t i = 0; node.IsList() && i < node.GetItems().size(); ++i)
    {
        copy.Append(Damage(node.At(i), countdown, replacement));
    }
    for (size_t i = 0; node.IsMap() && i < node.GetMembers().size(); ++i)
    {
        const auto& [key, value] = node.GetMembers()[i];
        copy.Set(key,
                 key == "source_info" || key == "source" ? Document()
                                                         : Damage(value, countdown, replacement));
    }
    return copy;
}

TEST(Import, RunsOrRefusesEveryDamagedProgram)
{
    const std::vector<Document> replacements = {{},
                                                0,
                                                1,
                                                2,
                                                7,
                                                65,
                                                -1,
                                                uint64_t{1} << 40,
                                                "",
                                                "0x0",
                                                "-0x1",
                                                "labels",
                                                "start",
                                                "<<",
                                                true,
                                                Document::List(),
                                                Document::Map()};
    const auto packets = RandomPackets();
    const uint64_t rounds = ParseUnsigned(
        GetEnvironment("INNET_ROUNDS").empty() ? "150" : GetEnvironment("INNET_ROUNDS"));
    std::mt19937 random(1);
    std::array<uint64_t, 2> outcomes{};
    for (const char* name : {"services.json", "shapes.json"})
    {
        for (const bool ours : {false, true})
        {
            const Document json =
                ours ? ToDocument(LoadP4Program(PathOf(name))) : ReadJsonFile(PathOf(name));
            int64_t count = -1;
            Damage(json, count, {});
            for (uint64_t round = 0; round < rounds; ++round)
            {
                auto position = static_cast<int64_t>(random() % -count);
                const Document damaged =
                    Damage(json, position, replacements[random() % replacements.size()]);
                const std::string error = GetInputError([&] {
                    Engine engine(ours ? ReadProgram(damaged) : ImportBmv2(damaged, name));
                    std::for_each_n(packets.begin(), 40, [&](const auto& packet) {
                        engine.Process(packet, 1);
                    });
                });
                ++outcomes[error == "no error" ? 0 : 1];
            }
        }
    }
    EXPECT_GT(std::min(outcomes[0], outcomes[1]), rounds / 4);
}

} // namespace

} // namespace ns3::innet::pisa
