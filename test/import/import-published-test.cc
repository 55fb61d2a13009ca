// SPDX-License-Identifier: GPL-2.0-only

// P4 that others wrote, unmodified, from clones of their repositories in the folder INNET_DATA.

#include "ns3/innet-text.h"
#include "ns3/pisa-entries-file.h"
#include "ns3/pisa-import.h"
#include "ns3/pisa-stf.h"
#include "ns3/test-support.h"

#include <boost/crc.hpp>
#include <filesystem>
#include <gmock/gmock.h>

namespace ns3::innet::pisa
{
namespace
{

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* STUDIO = "open-p4studio/pkgsrc/p4-examples/p4_16_programs";

class P4c : public testing::Test
{
  protected:
    void SetUp() override
    {
        if (!folder)
        {
            GTEST_SKIP() << "INNET_DATA does not name a folder with a clone of p4lang/p4c";
        }
    }

    /// @return how many packet tests pass with the program in the file that has this @p extension
    uint32_t CountPasses(const char* extension) const
    {
        uint32_t passed = 0;
        for (const fs::path& stf : fs::directory_iterator(*folder + "/p4_16_samples"))
        {
            const fs::path path = fs::path(stf).replace_extension(extension);
            if (!EndsWith(stf.string(), "-bmv2.stf") || !fs::exists(path))
            {
                continue;
            }
            const std::string error = GetInputError([&] {
                Engine engine(LoadP4Program(path));
                const StfResult result = RunStf(engine, stf);
                EXPECT_THAT(result.mismatches, IsEmpty());
                passed += result.mismatches.empty() ? 1 : 0;
            });
            if (error != "no error" && error.find("'psa'") == std::string::npos)
            {
                std::cout << error << "\n";
                EXPECT_THAT(error, HasSubstr("is not supported"));
            }
        }
        std::cout << passed << " passed\n";
        return passed;
    }

    const std::optional<std::string> folder = FindData("p4c/testdata");
};

TEST_F(P4c, ItsPacketTestsPassFromSource)
{
    EXPECT_GE(CountPasses(".p4"), 183U);
}

TEST_F(P4c, ItsPacketTestsPassFromItsJson)
{
    if (!fs::exists(*folder + "/p4_16_samples/arith-bmv2.json"))
    {
        GTEST_SKIP() << "this needs each NAME-bmv2.p4 of p4_16_samples compiled to NAME-bmv2.json";
    }
    EXPECT_GE(CountPasses(".json"), 183U);
}

/// Most have no package that could run, so they are told apart by why they are refused.
TEST_F(P4c, ItsWrongProgramsAreRefused)
{
    std::map<std::string, uint32_t> counts;
    for (const fs::path& path : fs::directory_iterator(*folder + "/p4_16_errors"))
    {
        if (path.extension() == ".p4")
        {
            const std::string error = GetInputError([&] { Engine(LoadP4Program(path)); });
            const auto says = [&](const char* text) { return error.find(text) != error.npos; };
            ++counts[error == "no error"                                 ? "accepted"
                     : says("called 'main'") || says("is not supported") ? "not runnable"
                                                                         : "wrong"];
        }
    }
    std::cout << testing::PrintToString(counts) << "\n";
    EXPECT_GE(counts["wrong"], 450U);
    EXPECT_LE(counts["accepted"], 10U);
}

TEST(PublishedP4, RunsInANetwork)
{
    const auto studio = FindData(STUDIO);
    if (!studio)
    {
        GTEST_SKIP() << "INNET_DATA does not name a folder with a clone of p4lang/open-p4studio";
    }
    const TemporaryFolder headers;
    headers.Write("tofino-util.p4", R"( // Leo's repository lacks it.
        parser TofinoIngressParser(packet_in p, out ingress_intrinsic_metadata_t md) {
            state start { p.extract(md); p.advance(PORT_METADATA_SIZE); transition accept; } }
        parser TofinoEgressParser(packet_in p, out egress_intrinsic_metadata_t md) {
            state start { p.extract(md); transition accept; } })");
    for (const char* name : {"ACC-Turbo/tofino/p4src/accturbo.p4",
                             "Brain-on-Switch/p4/normal_version/BoS_normal.p4",
                             "Flowrest/P4/Full_version/unibs_flowrest.p4",
                             "Leo/iisy/iisy.p4",
                             "Leo/leo/leo-1m-flows.p4",
                             "Leo/leo/leo.p4",
                             "Mousika/P4/flowcontrol.p4",
                             "NetBeacon/switch/data_plane/switch.p4",
                             "Planter/P4/Bayes_performance_Iris_LB.p4",
                             "Planter/P4/DT_performance_Iris_DM.p4",
                             "Planter/P4/DT_performance_Iris_EB.p4",
                             "QCMP/load_balance_advanced.p4",
                             "SwitchTree/switchtree.p4",
                             "p4app-switchML/dev_root/p4/switchml.p4"})
    {
        const auto path = FindData(name);
        if (!path)
        {
            std::cout << "INNET_DATA has no " << name << "\n";
            continue;
        }
        const ScenarioRun run(
            "p4",
            {"--program=" + *path, Concat("--include=", *studio, ",", headers.GetPath())});
        EXPECT_EQ(run.GetResult().status, 0) << name << ": " << run.GetResult().err;
    }
}

/// The entries and what is expected are as in each example's test.py, which a chip passes.
class Studio : public testing::TestWithParam<bool>
{
  protected:
    void SetUp() override
    {
        if (!folder)
        {
            GTEST_SKIP() << "INNET_DATA has no clone of p4lang/open-p4studio";
        }
    }

    Program Load(const std::string& name) const
    {
        return LoadP4Program(Concat(*folder, "/", name, "/", name, ".p4"),
                             {*folder, "", GetParam()});
    }

    void Start(const std::string& name, const std::string& commands)
    {
        const Program program = Load(name);
        engine.emplace(program).Load(ReadEntriesFile(own.Write("e.txt", commands), program));
    }

    /// Sends @p packet to port 2. Just @p expected must come out, of port 2 or 3.
    void Expect(const std::string& packet, const std::map<int, std::string>& expected)
    {
        std::string stf = Concat("packet 2 ", packet, "\n");
        for (const auto& [port, bytes] : expected)
        {
            stf += Concat("expect ", port, " ", bytes, " $\n");
        }
        const StfResult result = RunStf(*engine, own.Write("test.stf", stf));
        EXPECT_THAT(result.mismatches, IsEmpty());
        EXPECT_EQ(result.packetsOut, expected.size());
    }

    static std::string Hex(uint64_t number, size_t digits)
    {
        return Value(uint64_t{1} << 4 * digits | number).ToHex().substr(3);
    }

    static std::string Checksum(const std::string& words)
    {
        uint32_t sum = 0;
        for (size_t i = 0; i < words.size(); i += 4)
        {
            sum += std::stoul(words.substr(i, 4), nullptr, 16);
        }
        return Hex(0xffff - sum % 0xffff, 4);
    }

    /// @return UDP over IPv4 with both checksums, and a zero written as 0xffff
    static std::string Udp(uint32_t source = 0x01020304, uint16_t port = 0x1234, uint16_t data = 0)
    {
        const std::string hosts = Hex(source, 8) + "64636261";
        const std::string udp = Hex(port, 4) + "abcd000c";
        const std::string first = "45000020006500004011";
        const std::string payload = Hex(data, 8);
        return Concat("0800",
                      first,
                      Checksum(first + hosts),
                      hosts,
                      udp,
                      Checksum(Concat(hosts, "0011000c", udp, payload)),
                      payload);
    }

    const std::optional<std::string> folder = FindData(STUDIO);
    const std::string macs = "111111111111222222222222";
    const std::string toPort3 = "table_set_default output_port set_output_port 3\n";
    const TemporaryFolder own;
    std::optional<Engine> engine;
};

TEST_P(Studio, EachExampleRunsOrIsRefusedByName)
{
    uint32_t running = 0;
    for (const fs::path& path : fs::directory_iterator(*folder))
    {
        if (const std::string name = path.filename(); fs::exists(path / (name + ".p4")))
        {
            const std::string error =
                GetInputError([&] { Engine(Load(name)).Process(std::vector<uint8_t>(100, 8), 0); });
            std::cout << (error == "no error" ? "" : error + "\n");
            running += error == "no error" ? 1 : 0;
            EXPECT_THAT(error, testing::AnyOf("no error", HasSubstr("is not supported")));
        }
    }
    std::cout << running << " run\n";
    EXPECT_GE(running, 30U);
}

TEST_P(Studio, CustomHash)
{
    Start("tna_custom_hash", toPort3);
    const std::string four = "\x11\x11\x11\x11";
    const auto zlib = boost::crc<32, 0x04c11db7, ~0U, ~0U, true, true>(four.data(), 4);
    const auto bzip2 = boost::crc<32, 0x04c11db7, ~0U, ~0U, false, false>(four.data(), 4);
    Expect(std::string(24, '1') + Udp(),
           {{3, Concat("1111", Hex(zlib, 8), "1111", Hex(bzip2, 8), Udp())}});
}

TEST_P(Studio, SymmetricHash)
{
    Start("tna_symmetric_hash", toPort3);
    const auto hashOf = [&](bool swapsHosts, bool swapsPorts, uint8_t host) {
        std::vector<uint8_t> frame(60);
        frame[12] = 8;
        frame[23] = 17;
        frame[swapsHosts ? 29 : 33] = host;
        frame[swapsPorts ? 35 : 37] = 80;
        const std::vector<uint8_t> out = engine->Process(frame, 2).at(0).bytes;
        return Value::FromBytes(&out[6], 6).Word();
    };
    EXPECT_THAT(
        (std::vector{hashOf(true, false, 1), hashOf(false, true, 1), hashOf(true, true, 1)}),
        testing::Each(hashOf(false, false, 1)));
    EXPECT_NE(hashOf(false, false, 2), hashOf(false, false, 1));
}

TEST_P(Studio, Checksums)
{
    Start("tna_checksum",
          toPort3 + "table_add translate snupat 1.2.3.4 => 4.3.2.1 0x4321 1\n"
                    "table_add translate snupat 0.0.0.0 => 0.0.0.0 0 1");
    Expect(macs + Udp(9), {{3, macs + Udp(9)}});
    const std::string wrong = Udp(9).replace(24, 4, "4321");
    Expect(macs + wrong, {{3, "0000deadbeef222222222222" + wrong}});
    Expect(macs + Udp(), {{3, macs + Udp(0x04030201, 0x4321)}});
    // A sum that comes to zero, and one that was left out.
    const uint16_t data = std::stoul(Udp(0, 0).substr(56, 4), nullptr, 16);
    ASSERT_EQ(Udp(0, 0, data).substr(56, 4), "ffff");
    Expect(macs + Udp(0, 0x100, data), {{3, macs + Udp(0, 0, data)}});
    Expect(macs + Udp().replace(56, 4, "0000"),
           {{3, macs + Udp(0x04030201, 0x4321).replace(56, 4, "0000")}});
}

TEST_P(Studio, Resubmit)
{
    const std::string port = "table_add $PORT_METADATA set 2 => 7 8\ntable_add pass_one ";
    const std::string frame = macs + Udp();
    Start("tna_resubmit", port + "no_resub 2 7 8 =>");
    Expect(frame, {{2, "000000000001000000000000" + Udp()}});
    Start("tna_resubmit",
          Concat(port,
                 "resub_c 2 7 8 => 1 2 3 4\ntable_add pass_two_type_c okay_c 1 2 3",
                 GetParam() ? " 4 =>" : " =>"));
    Expect(frame, {{2, frame}});
    EXPECT_EQ(engine->ReadCounter("SwitchIngress.cntr", 0).packets, 1U);
    EXPECT_EQ(engine->ReadCounter("SwitchIngress.cntr", 3).packets, 1U);
}

TEST_P(Studio, BridgedMetadata)
{
    const std::string choice = toPort3 + "table_set_default bridge_md_ctrl bridge_add_";
    Start("tna_bridged_md", choice + "ig_intr_md");
    Expect(macs + Udp(), {{3, "000000000002222222222222" + Udp()}});
    Start("tna_bridged_md", choice + "example_hdr 0xffeeddcc 0x11223344");
    Expect(macs + Udp(), {{3, "0000ffeeddcc000011223344" + Udp()}});
}

TEST_P(Studio, Mirror)
{
    const std::string frame = macs + std::string(376, 'a');
    Start("tna_mirror",
          "table_add mirror_fwd set_md 2 => 511 1 9 0 0\n"
          "mirroring_add 9 2 direction=ingress max_bytes=128");
    Expect(frame, {{2, frame.substr(0, 254)}});
    Start("tna_mirror",
          "table_add mirror_fwd set_md 2 => 3 0 0 1 9\nmirroring_add 9 2 direction=egress");
    Expect(frame, {{2, frame}, {3, frame}});
}

TEST_P(Studio, Registers)
{
    Start("tna_register",
          "table_add reg_match register_action 11:11:11:11:11:11 => 6\n"
          "register_write bool_register_table 1 0");
    Expect(macs + Udp(), {{2, macs + Udp()}});
    EXPECT_EQ(engine->ReadRegister("SwitchIngress.test_reg", 6), Value(5 + 1));
    EXPECT_EQ(engine->ReadRegister("SwitchIngress.test_reg", 6, {0, 0, true}), Value(7 + 100));
    EXPECT_EQ(engine->ReadRegister("SwitchIngress.test_reg", 6, {1, 0, true}), Value(7));
}

INSTANTIATE_TEST_SUITE_P(Each, Studio, testing::Bool(), [](const auto& each) {
    return each.param ? "t2na" : "tna";
});

} // namespace
} // namespace ns3::innet::pisa
