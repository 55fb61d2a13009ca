// SPDX-License-Identifier: GPL-2.0-only

// Entries files and STF tests, on the imported router.

#include "ns3/innet-text.h"
#include "ns3/pisa-entries-file.h"
#include "ns3/pisa-import.h"
#include "ns3/pisa-json.h"
#include "ns3/pisa-stf.h"
#include "ns3/test-support.h"

#include <gtest/gtest.h>

namespace ns3::innet::pisa
{
namespace
{

// A datagram to 192.168.0.199, before and after one hop, with the checksums of RFC 1071.
const std::string ARRIVING =
    "000000000001 000000000002 0800 45000073 00004000 4011b861 c0a80001 c0a800c7 beef";
const std::string LEAVING =
    "0a0b0c0d0e0f 000000000001 0800 45000073 00004000 3f11b961 c0a80001 c0a800c7 beef";

class EntriesTest : public testing::Test
{
  protected:
    Entries Read(const std::string& text) const
    {
        return ReadEntriesFile(m_folder.Write("entries", text), m_program);
    }

    std::string ErrorOf(const std::string& text) const
    {
        return GetInputError([&] { Engine(m_program).Load(Read(text)); });
    }

    StfResult Stf(const std::string& text, const Entries& entries = {}) const
    {
        Engine engine(m_program);
        engine.Load(entries);
        return RunStf(engine, m_folder.Write("test.stf", text));
    }

    const TemporaryFolder m_folder;
    Program m_program = LoadP4Program(GetSourcePath("test/import/programs/router.json"));
};

TEST_F(EntriesTest, EachFormRoutesThePacket)
{
    const Entries commands =
        Read("# a comment\r\ntable_add routes discard 192.168.0.199/32 =>\ntable_clear routes\n"
             "table_add routes forward 192.168.0.0/16 => 0a:0b:0c:0d:0e:0f 2\n"
             "table_add DoIngress.routes discard 192.0.0.0/8\ntable_dump routes\n");
    const Entries runtime = Read(R"({"target": "bmv2", "table_entries": [
        {"table": "DoIngress.routes", "default_action": true, "action_name": "discard"},
        {"table": "DoIngress.routes", "match": {"hdr.ipv4.dst": ["192.168.0.0", 24]},
         "action_name": "DoIngress.forward", "action_params": {"port": 2, "mac": "0a:0b:0c:0d:0e:0f"}}]})");
    for (const Entries& entries : {commands, runtime, Read(ToDocument(commands).ToJson())})
    {
        const StfResult result =
            Stf(Concat("packet 0 ", ARRIVING, "\nexpect 2 ", LEAVING, " $\n"), entries);
        EXPECT_EQ(result.mismatches, std::vector<std::string>{});
        EXPECT_EQ(result.packetsOut, 1U);
    }
}

TEST_F(EntriesTest, MistakesNameTheirLine)
{
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"table_add rotes forward 1/8 => 1 1", "no table 'rotes'; did you mean"},
        {"table_add routes jump 1/8 =>", "no action 'jump'"},
        {"table_add routes forward 1/8 => 1 512", "512 is too wide for the 9 bits of 'port'"},
        {"table_add routes forward 1/8 => 1 -257", "too wide"},
        {"table_add routes forward 10.0.0.256/8 => 1 1", "not a number or an address"},
        {"table_add routes forward 1/33 => 1 1", "longer than its 32 bits"},
        {"table_add routes forward 1/8 2/8 => 1 1", "has 1 key(s), not 2"},
        {"table_add routes forward 1/8 => 1", "lacks the argument 'port'"},
        {"table_add routes forward 1/8 => 1 1 1", "a word too many"},
        {"table_add routes discard 10.1.0.0/8", "already has an entry"},
        {"mc_node_associate 1 0", "has not been created"},
        {"shell ls", "'shell' is not supported"}};
    for (const auto& [line, message] : cases)
    {
        const std::string error = ErrorOf("table_add routes discard 10.0.0.0/8\n\n" + line + "\n");
        EXPECT_PRED_FORMAT2(testing::IsSubstring, "entries:3: ", error);
        EXPECT_PRED_FORMAT2(testing::IsSubstring, message, error);
    }
    const std::string error =
        ErrorOf(R"({"table_entries": [{"table": "routes", "action_name": "forward",
        "action_params": {"mac": 1,
                          "port": 600}}]})");
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "entries:3: ", error);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "600 is too wide", error);
}

TEST_F(EntriesTest, OurOwnFormIgnoresNoKey)
{
    const auto withKey = [](const std::string& members) {
        return R"({"format": 1, "tables": [{"table": "routes", "keys": [{"value": "10.0.1.0", )" +
               members + "}]}]}";
    };
    const Entries good = Read(withKey(R"("form": "prefix", "prefix_length": 24)"));
    EXPECT_EQ(good.tables.at(0).keys.at(0).prefixLength, 24U);
    const std::vector<std::pair<std::string, std::string>> cases = {
        {R"({"format": 1, "table": []})", "entries:1: table: unknown key; did you mean tables?"},
        {withKey(R"("form": "prefix", "prefix_len": 24)"), "keys[0].prefix_len: unknown key"},
        {withKey(R"("prefix_length": 24)"), "prefix_length: only the form 'prefix'"},
        {withKey(R"("second": 255)"), "second: only the forms 'masked' and 'between'"}};
    for (const auto& bad : cases)
    {
        EXPECT_PRED_FORMAT2(testing::IsSubstring, bad.second, ErrorOf(bad.first));
    }
}

TEST_F(EntriesTest, RuntimeJsonFillsGroupsSessionsAndProfiles)
{
    m_program = LoadP4Program(GetSourcePath("test/import/programs/services.json"));
    const Entries entries = Read(R"({"table_entries": [
        {"table": "paths", "match": {"slot": [0, 0]}, "action_name": "choose", "action_params": {"port": 7, "member": 1}}],
        "multicast_group_entries": [{"multicast_group_id": 1, "replicas": [{"egress_port": 4}, {"egress_port": 5}]}],
        "clone_session_entries": [{"clone_session_id": 2, "replicas": [{"egress_port": 6, "instance": 9}]}]})");
    const StfResult result =
        Stf("packet 0 1001 00000000 0000 00 00\nexpect 4 05\nexpect 5 05\n"
            "packet 0 3002 00000000 0000 00 00\nexpect 6 01 0009\nexpect 7 00\n",
            entries);
    EXPECT_EQ(result.mismatches, std::vector<std::string>{});
}

TEST_F(EntriesTest, StfFailsOnEachKindOfDifference)
{
    const std::string sent =
        Concat("add routes dst:0xc0a8**** forward(mac: 0x0a0b0c0d0e0f, port:2)\npacket 0 ",
               ARRIVING,
               "\n");
    const auto mismatches = [&](const std::string& rest) {
        return Stf(sent + rest).mismatches.size();
    };
    EXPECT_EQ(mismatches("expect 2 0a0b **0d\n"), 0U);
    EXPECT_EQ(mismatches("expect 2\n"), 0U);
    EXPECT_EQ(mismatches("expect 2 0a0b0c0e\n"), 1U);
    EXPECT_EQ(mismatches("expect 2 0a0b $\n"), 1U);
    EXPECT_EQ(mismatches("expect 2 " + LEAVING + "00\n"), 1U);
    EXPECT_EQ(mismatches("expect 3 0a0b\n"), 1U);
    EXPECT_EQ(mismatches("packet 2 00\n"), 1U) << "a packet that is not expected";

    const std::string corrupt = ReplaceFirst(ARRIVING, "b861", "b862");
    EXPECT_EQ(Stf(sent + "packet 0 " + corrupt).packetsDropped, 1U);
    for (const char* bad :
         {"packet 0 abc", "packet 600 00", "expect 0 0g", "add routes 5", "check_counter x"})
    {
        EXPECT_PRED_FORMAT2(testing::IsSubstring, "test.stf:3: ", GetInputError([&] {
                                Stf(sent + bad);
                            }));
    }
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "tests nothing", GetInputError([&] {
                            Stf("# no packets\n");
                        }));
}

} // namespace

} // namespace ns3::innet::pisa
