// SPDX-License-Identifier: GPL-2.0-only

// Corners of BMv2's JSON and commands, through the tool. What is expected follows from the sources
// of simple_switch and of its CLI.

#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <filesystem>
#include <gmock/gmock.h>

namespace ns3::innet
{
namespace
{

using testing::HasSubstr;

/// As P4-14's compiler wrote it: actions by name, and the group in a header of its own.
constexpr const char* PROGRAM = R"({
"header_types": [
  {"name": "standard_t", "fields": [["ingress_port", 9], ["egress_spec", 9], ["egress_port", 9],
                                    ["instance_type", 32], ["packet_length", 32]]},
  {"name": "intrinsic_t", "fields": [["mcast_grp", 16], ["egress_rid", 16]]},
  {"name": "h_t", "fields": [["flags", 4], ["vid", 12], ["a", 8], ["b", 8]]}],
"headers": [{"name": "standard_metadata", "header_type": "standard_t", "metadata": true},
            {"name": "intrinsic_metadata", "header_type": "intrinsic_t", "metadata": true},
            {"name": "h", "header_type": "h_t", "metadata": false}],
"parsers": [{"name": "parser", "init_state": "start", "parse_states": [{"name": "start",
  "parser_ops": [{"op": "extract", "parameters": [{"type": "regular", "value": "h"}]}],
  "transition_key": [], "transitions": [{"value": "default", "mask": null, "next_state": null}]}]}],
"deparsers": [{"name": "deparser", "order": ["h"]}],
"actions": [{"name": "act", "id": 4, "runtime_data": [], "primitives": [PRIMITIVES]}],
"pipelines": [
  {"name": "ingress", "init_table": "t", "tables": [{"name": "t", "max_size": 8, "actions": ["act"],
    "key": [{"match_type": "ternary", "target": ["h", "vid"]},
            {"match_type": "exact", "target": ["standard_metadata", "instance_type"]}],
    "next_tables": {"act": null}}]},
  {"name": "egress", "init_table": null}]})";

class Bmv2 : public testing::Test
{
  protected:
    /// @return the JSON of a primitive, from "op header.field 0x1 ..."
    static std::string Primitive(const std::string& line)
    {
        const std::vector<std::string> words = SplitWords(line);
        Document parameters = Document::List();
        for (size_t i = 1; i < words.size(); ++i)
        {
            const bool isNumber = StartsWith(words[i], "0x");
            parameters.Append(Document::Map(
                {{"type", isNumber ? "hexstr" : "field"},
                 {"value",
                  isNumber ? Document(words[i]) : Document::ListOf(Split(words[i], '.'))}}));
        }
        return Document::Map({{"op", words[0]}, {"parameters", parameters}}).ToJson();
    }

    /// Runs the packet 0123 05 03 aabb, whose first pass runs the action @p lines.
    ProcessResult Run(const std::vector<std::string>& lines, const std::string& expectation) const
    {
        std::vector<std::string> primitives(lines.size());
        std::transform(lines.begin(), lines.end(), primitives.begin(), Primitive);
        const std::string json = ReplaceFirst(program, "PRIMITIVES", Join(primitives, ","));
        return ScenarioRun(
                   "p4",
                   {"--program=" + folder.Write("p.json", json),
                    "--entries=" + folder.Write("commands.txt", commands),
                    "--stf=" + folder.Write("p.stf", "packet 5 0123 05 03 aabb\n" + expectation)})
            .GetResult();
    }

    void Expect(const std::vector<std::string>& lines, const std::string& expectation) const
    {
        const ProcessResult result = Run(lines, expectation);
        EXPECT_EQ(result.status, 0) << Join(lines, "; ") << "\n" << result.out << result.err;
    }

    /// Gives the program the form of today's compiler, so that a test is about something else.
    void Modernise()
    {
        program = ReplaceFirst(program, R"("max_size")", R"("action_ids": [4], "max_size")");
        program = ReplaceFirst(program,
                               R"("pipelines")",
                               R"("field_aliases": [["intrinsic_metadata.mcast_grp",
                                  ["intrinsic_metadata", "mcast_grp"]]], "pipelines")");
    }

    const TemporaryFolder folder;
    std::string program = PROGRAM;
    std::string commands = "table_add t act 0&&&0 0 => 1\n"
                           "mc_mgrp_create 1\nmc_node_create 7 2\nmc_node_associate 1 0\n";
};

TEST_F(Bmv2, TheOlderFormComputesAndMulticasts)
{
    for (const auto& [line, result] : {std::pair("add_to_field h.a 0xfe", "03"),
                                       std::pair("subtract_from_field h.a 0x6", "ff"),
                                       std::pair("add h.a h.b 0x1", "04"),
                                       std::pair("subtract h.a h.b h.a", "fe"),
                                       std::pair("bit_and h.a h.a h.b", "01"),
                                       std::pair("bit_or h.a h.a h.b", "07"),
                                       std::pair("bit_xor h.a h.a h.b", "06"),
                                       std::pair("shift_left h.a h.a h.b", "28"),
                                       std::pair("shift_right h.a h.vid 0x4", "12")})
    {
        Expect({line}, Concat("expect 0 0123 ", result, " 03 aabb $"));
    }
    Expect({"modify_field intrinsic_metadata.mcast_grp 0x1"}, "expect 2 0123 05 03 aabb $");
}

TEST_F(Bmv2, TruncatesOnlyThePacketItselfAndToTheLeastLength)
{
    Modernise();
    Expect({"truncate 0x5"}, "expect 0 0123 05 03 aa $");
    Expect({"truncate 0x3", "truncate 0x5"}, "expect 0 0123 05 $");
    Expect({"truncate 0x5", "modify_field intrinsic_metadata.mcast_grp 0x1"},
           "expect 2 0123 05 03 aabb $");
    Expect({"truncate 0x5", "recirculate"}, "expect 0 0123 05 03 aabb $");
    Expect({"recirculate", "modify_field intrinsic_metadata.mcast_grp 0x1"},
           "expect 2 0123 05 03 aabb $");
}

TEST_F(Bmv2, TakesWhatItsCliTakes)
{
    Modernise();
    commands = "// the first rack\ntable_add t act 0x123&&&0xffff 0 => 1\nshow_pvs\npvs_get ports\n"
               "get_time_elapsed\ntable_dump_entry_from_key t 1&&&1 0 1\n"
               "set_queue_rate 500 1\nset_queue_depth 9\n";
    Expect({"modify_field h.a 0x9"}, "expect 0 0123 09");
    commands = "table_add t act 0&&&0x1ffff 0 => 1\n";
    EXPECT_THAT(Run({}, "").err, HasSubstr("commands.txt:1"));
    commands = "\nset_queue_rate 5 1 8\n";
    EXPECT_THAT(Run({}, "").err, HasSubstr("commands.txt:2: the priority 8 is above 7"));
}

TEST_F(Bmv2, KeepsWhatIsConstant)
{
    Modernise();
    program = ReplaceFirst(program, R"("max_size")", R"(
        "default_entry": {"action_id": 4, "action_data": [], "action_entry_const": true},
        "entries": [{"match_key": [{"key": "0x1", "mask": "0x1"}, {"key": "0x0"}],
                     "action_entry": {"action_id": 4, "action_data": []}}], "max_size")");
    EXPECT_THAT(Run({}, "").err, HasSubstr("commands.txt:1: table 't' has constant entries"));
    commands = "table_set_default t act\n";
    EXPECT_THAT(Run({}, "").err, HasSubstr("commands.txt:1: the default action of table 't'"));
}

TEST(Bmv2Script, StartsNoSwitchWithoutANetworkOfItsOwn)
{
    const TemporaryFolder folder;
    folder.Write("empty.pcap", "");
    for (const auto& [name, text] : {std::pair("unshare", "exit 1"), {"switch", "touch started"}})
    {
        std::filesystem::permissions(folder.Write(name, Concat("#!/bin/sh\n", text, "\n")),
                                     std::filesystem::perms::owner_all);
    }
    ProcessOptions options;
    options.directory = folder.GetPath();
    options.environment = {{"PATH", folder.GetPath() + ":/usr/bin:/bin"}};
    const ProcessResult result = RunProcess(
        {GetSourcePath("test/import/bmv2/run.sh"), folder.GetPath("switch"), "true", "p.json"},
        options);
    EXPECT_EQ(result.status, 77);
    EXPECT_FALSE(std::filesystem::exists(folder.GetPath("started")));
}

} // namespace
} // namespace ns3::innet
