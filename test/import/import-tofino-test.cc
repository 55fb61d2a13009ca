// SPDX-License-Identifier: GPL-2.0-only

// Source for TNA and T2NA. What is expected follows from Intel's manual and from plain arithmetic.

#include "ns3/innet-text.h"
#include "ns3/pisa-blocks.h"
#include "ns3/pisa-entries-file.h"
#include "ns3/pisa-import.h"
#include "ns3/pisa-stf.h"
#include "ns3/test-support.h"

#include <gmock/gmock.h>

namespace ns3::innet::pisa
{
namespace
{

using testing::HasSubstr;

/// Each word in capitals after a `$` is filled in by a test. Packets go to port 1.
constexpr const char* FRAME = R"(
#if __TARGET_TOFINO__ == 2
#include <t2na.p4>
#else
#include <tna.p4>
#endif
header h_t { bit<8> a; bit<8> b; bit<16> c; bit<32> d; }
header tag_t { bit<8> value; }
struct pair_t { bit<16> low; bit<16> high; }
struct H { h_t h; tag_t[4] tags; }
struct M { pair_t port; bit<16> sum; bool wrong; MirrorId_t session; }
parser P(packet_in p, out H hdr, out M m, out ingress_intrinsic_metadata_t ig) { $COUNTERS
    state start { p.extract(ig); $PREFIX p.extract(hdr.h); $PARSE transition accept; } }
control I(inout H hdr, inout M m, in ingress_intrinsic_metadata_t ig,
          in ingress_intrinsic_metadata_from_parser_t prsr,
          inout ingress_intrinsic_metadata_for_deparser_t dprsr,
          inout ingress_intrinsic_metadata_for_tm_t tm) { $LOCALS
    apply { tm.ucast_egress_port = 1; $BODY } }
control D(packet_out p, inout H hdr, in M m, in ingress_intrinsic_metadata_for_deparser_t dprsr) {
    $SENDERS apply { $DEPARSE p.emit(hdr); } }
parser EP(packet_in p, out H hdr, out M m, out egress_intrinsic_metadata_t eg) {
    state start { $EXTRACT transition accept; } }
control E(inout H hdr, inout M m, in egress_intrinsic_metadata_t eg,
          in egress_intrinsic_metadata_from_parser_t prsr,
          inout egress_intrinsic_metadata_for_deparser_t dprsr) { apply { $EGRESS } }
control ED(packet_out p, inout H hdr, in M m, in egress_intrinsic_metadata_for_deparser_t dprsr) {
    $LAST }
$MAIN
)";

class TofinoSource : public testing::TestWithParam<bool>
{
  protected:
    Program Load() const
    {
        std::string text = FRAME;
        for (const auto& [name, part] : parts)
        {
            text = ReplaceFirst(text, "$" + name, part);
        }
        return LoadP4Program(folder.Write("main.p4", text), {"", "", GetParam()});
    }

    /// Runs a packet test.
    void Expect(const std::string& stf, const std::string& commands = "")
    {
        const Program program = Load();
        EXPECT_EQ(program.architecture, GetParam() ? Architecture::T2NA : Architecture::TNA);
        engine.emplace(program).Load(ReadEntriesFile(folder.Write("e.txt", commands), program));
        EXPECT_THAT(RunStf(*engine, folder.Write("main.stf", stf)).mismatches, testing::IsEmpty());
    }

    std::map<std::string, std::string> parts = {
        {"COUNTERS", ""},
        {"PREFIX", "m.port = port_metadata_unpack<pair_t>(p);"},
        {"PARSE", ""},
        {"LOCALS", ""},
        {"BODY", ""},
        {"SENDERS", ""},
        {"DEPARSE", ""},
        {"EXTRACT", "p.extract(eg);"},
        {"EGRESS", ""},
        {"LAST", "apply { p.emit(hdr); }"},
        {"MAIN", "Pipeline(P(), I(), D(), EP(), E(), ED()) pipe; Switch(pipe) main;"}};
    const TemporaryFolder folder;
    std::optional<Engine> engine;
};

TEST_P(TofinoSource, RegisterActionsSeeTheirOwnWritesAndEachPipeItsOwnCells)
{
    parts["LOCALS"] = R"(
        Register<pair_t, bit<8>>(4, {1, 2}) pairs;
        RegisterParam<bit<16>>(16) step;
        RegisterAction<pair_t, bit<8>, bit<16>>(pairs) swap = {
            void apply(inout pair_t value, out bit<16> result) {
                pair_t old = value;
                value.low = old.high + step.read();
                if (hdr.h.b == 1) { value.high = old.low; }
                result = value.low;
            } };
        MathUnit<bit<32>>(MathOp_t.SQR, 1) square;
        Register<bit<32>, _>(1) last;
        RegisterAction<bit<32>, _, bit<32>>(last) keep = {
            void apply(inout bit<32> value, out bit<32> result) {
                result = value;
                value = square.execute(hdr.h.d);
            } };)";
    parts["BODY"] = "hdr.h.c = swap.execute(hdr.h.a); hdr.h.d = keep.execute(0);";
    Expect(R"(packet 0 03 01 0000 000000c0
              expect 1 03 01 0012 00000000 $
              packet 0 03 00 0000 00000000
              expect 1 03 00 0011 00009000 $
              packet 128 03 00 0000 00000000
              expect 1 03 00 0012 00000000 $)");
}

TEST_P(TofinoSource, AMathUnitReadsTheCellAsItWas)
{
    parts["LOCALS"] = R"(
        MathUnit<bit<16>>(MathOp_t.SQR, 1) square;
        Register<pair_t, _>(1, {0, 2}) both;
        RegisterAction<pair_t, _, bit<16>>(both) step = {
            void apply(inout pair_t value, out bit<16> result) {
                value.high = value.high + 2;
                value.low = square.execute(value.high);
                result = value.low;
            } };)";
    parts["BODY"] = "hdr.h.c = step.execute(0);";
    Expect(R"(packet 0 00 00 0000 00000000
              expect 1 00 00 0004 00000000 $
              packet 0 00 00 0000 00000000
              expect 1 00 00 0010 00000000 $)");
}

TEST_P(TofinoSource, HashesHaveThePublishedCheckValues)
{
    parts["LOCALS"] = R"(
        Hash<bit<16>>(HashAlgorithm_t.CRC16) arc;
        CRCPolynomial<bit<32>>(0x1edc6f41, true, false, false, 0xffffffff, 0xffffffff) poly;
        Hash<bit<32>>(HashAlgorithm_t.CUSTOM, poly) castagnoli;)";
    parts["BODY"] = R"(h_t old = hdr.h;
        hdr.h.c = arc.get({old.a, old.b, old.c, old.d, 8w0x39});
        hdr.h.d = castagnoli.get({old, 8w0x39});)";
    Expect("packet 0 3132333435363738\nexpect 1 3132 bb3d e3069283 $");
}

/// The words of each packet, its payload included, add up to 0xffff before and after.
TEST_P(TofinoSource, ChecksumsAreVerifiedAndUpdatedFromAResidual)
{
    parts["COUNTERS"] = "Checksum() whole; Checksum() rest;";
    parts["PARSE"] = R"(whole.add(hdr.h); m.wrong = whole.verify();
        rest.subtract({hdr.h.c, hdr.h.d}); rest.subtract_all_and_deposit(m.sum);)";
    parts["BODY"] = "hdr.h.d = 0x1000f000; if (m.wrong) { tm.ucast_egress_port = 2; }";
    parts["SENDERS"] = "Checksum() sum;";
    parts["DEPARSE"] = "hdr.h.c = sum.update({hdr.h.d, m.sum});";
    Expect(R"(packet 0 0100 fefc 00010002
              expect 1 0100 fefe 1000f000 $
              packet 0 0100 feec 00010002 0010
              expect 2 0100 feee 1000f000 0010 $)");
}

TEST_P(TofinoSource, AParserCounterFillsAStack)
{
    parts["COUNTERS"] = "ParserCounter() left;";
    parts["PARSE"] = R"(left.set(hdr.h.a); transition test; }
        state test { transition select(left.is_zero()) { true: end; false: tag; } }
        state tag { p.extract(hdr.tags.next); left.decrement(1); transition test; }
        state end {)";
    parts["BODY"] = "hdr.tags[0].setInvalid(); hdr.tags[2].setInvalid();";
    Expect(R"(packet 0 02 00000000000000 a1a2a3
              expect 1 02 00000000000000 a2a3 $
              packet 0 04 00000000000000 a1a2a3)");
}

TEST_P(TofinoSource, PortMetadataIsPaddedAsAStructButNotAsAHeader)
{
    parts["BODY"] = "hdr.h.c = m.port.high;";
    const std::string commands = "table_add $PORT_METADATA set 3 => 7 0x1234";
    const std::string stf = "packet 3 0102030405060708\nexpect 1 0102123405060708 $";
    Expect(stf, commands);
    parts["PREFIX"] = R"(hdr.h = port_metadata_unpack<h_t>(p); m.port.high = hdr.h.c;
        p.advance(PORT_METADATA_SIZE - 64);)";
    Expect(stf, "table_add $PORT_METADATA set 3 => 1 2 0x1234 4");
}

TEST_P(TofinoSource, AnEgressThatExtractsNoMetadataHasNoPort)
{
    parts["EXTRACT"] = "";
    parts["BODY"] = "tm.bypass_egress = hdr.h.a[0:0];";
    Expect(R"(packet 0 0002030405060708
              packet 0 0102030405060708
              expect 1 0102030405060708 $)");
}

TEST_P(TofinoSource, MirrorsResubmitsAndDigestsGoByTheirTypes)
{
    parts["PREFIX"] = "m.sum = p.lookahead<bit<16>>(); p.advance(PORT_METADATA_SIZE);";
    parts["BODY"] = R"(m.session = 5; hdr.h.b = 0xff;
        if (ig.resubmit_flag == 1) { hdr.h.c = m.sum; }
        else if (hdr.h.a == 1) { dprsr.mirror_type = 2; }
        else if (hdr.h.a == 2) { dprsr.resubmit_type = 0; m.sum = 0xabcd; }
        else if (hdr.h.a == 3) { dprsr.digest_type = 1; invalidate(tm.ucast_egress_port); })";
    parts["SENDERS"] = "Mirror(2) mirror; Resubmit() again; Digest<pair_t>() learn;";
    parts["DEPARSE"] = R"(mirror.emit<tag_t>(m.session, {0x77});
        if (dprsr.resubmit_type == 0) { again.emit({m.sum}); }
        if (dprsr.digest_type == 1) { learn.pack({hdr.h.c, 9}); })";
    Expect(R"(packet 0 00 00 0000 00000000
              expect 1 00 ff 0000 00000000 $
              packet 0 01 00 0000 00000000
              expect 1 01 ff 0000 00000000 $
              expect 2 77 01 00 0000 00000000 $
              packet 0 02 00 0000 00000000
              expect 1 02 ff abcd 00000000 $)",
           "mirroring_add 5 2");
    std::vector<uint64_t> heard;
    engine->BindExtern("D.learn", [&](const ExternCall& call) {
        heard = {call.args[0], call.args[1]};
    });
    EXPECT_TRUE(engine->Process({3, 0, 1, 2, 0, 0, 0, 0}, 0).empty());
    EXPECT_THAT(heard, testing::ElementsAre(0x102, 9));
}

TEST_P(TofinoSource, AFieldOfTheProgramCanChooseADigestOrAMirror)
{
    parts["BODY"] = "m.session = 5; m.wrong = hdr.h.a == 1; m.sum = (bit<16>)hdr.h.b;";
    parts["SENDERS"] = "Mirror() mirror; Digest<pair_t>() learn;";
    parts["DEPARSE"] = R"(if (m.wrong) { mirror.emit<tag_t>(m.session, {0x77}); }
        if (m.sum == 2) { learn.pack({hdr.h.c, 9}); })";
    Expect(R"(packet 0 00 00 0000 00000000
              expect 1 00 00 0000 00000000 $
              packet 0 01 00 0000 00000000
              expect 1 01 00 0000 00000000 $
              expect 2 77 01 00 0000 00000000 $)",
           "mirroring_add 5 2");
    std::vector<uint64_t> heard;
    engine->BindExtern("D.learn", [&](const ExternCall& call) { heard.push_back(call.args[0]); });
    engine->Process({0, 1, 0, 6, 0, 0, 0, 0}, 0);
    engine->Process({0, 2, 0, 7, 0, 0, 0, 0}, 0);
    EXPECT_THAT(heard, testing::ElementsAre(7));
}

TEST_P(TofinoSource, AResubmittedHeaderFillsAllThatCanBeResubmitted)
{
    parts["PREFIX"] = Concat("p.extract(hdr.tags[0]);", GetParam() ? "p.advance(64);" : "");
    parts["BODY"] = R"(hdr.h.b = hdr.tags[0].value; hdr.tags[0].setInvalid();
        if (ig.resubmit_flag == 0) { dprsr.resubmit_type = 1; })";
    parts["SENDERS"] = "Resubmit(1) again;";
    parts["DEPARSE"] = "again.emit<tag_t>({0x77});";
    Expect("packet 0 0102030405060708 09\nexpect 1 0177030405060708 09 $");
}

TEST_P(TofinoSource, EgressMirrorsWhatLeavesItUnlessAPragmaSaysOtherwise)
{
    parts["EXTRACT"] = "p.extract(eg); p.extract(hdr.h);";
    parts["EGRESS"] = "if (eg.egress_port == 1) { hdr.h.b = 0xff; dprsr.mirror_type = 1; }";
    parts["LAST"] = "Mirror(1) mirror; apply { mirror.emit(5); p.emit(hdr); }";
    const std::string stf = "packet 0 0102030405060708\nexpect 1 01ff\nexpect 2 01";
    Expect(stf + "ff", "mirroring_add 5 2");
    parts["MAIN"] = "@disable_egress_mirror_io_select_initialization " + parts["MAIN"];
    Expect(stf + (GetParam() ? "02" : "ff"), "mirroring_add 5 2");
}

TEST_P(TofinoSource, TablesHaveDirectArraysSelectorsAndMeters)
{
    parts["LOCALS"] = R"(
        DirectCounter<bit<32>>(CounterType_t.BYTES) bytes;
        DirectRegister<bit<8>>(4) hits;
        DirectRegisterAction<bit<8>, bit<8>>(hits) hit = {
            void apply(inout bit<8> value, out bit<8> result) { value += 1; result = value; } };
        Meter<bit<1>>(2, MeterType_t.PACKETS) meter;
        action note() { bytes.count(); hdr.h.b = hit.execute(); }
        table seen { key = { hdr.h.isValid(): exact; hdr.h.a: exact; } actions = { note; }
                     counters = bytes; registers = hits; idle_timeout = true; }
        action to(PortId_t port) { tm.ucast_egress_port = port; }
        Hash<bit<16>>(HashAlgorithm_t.IDENTITY) same;
        ActionProfile(8) ports;
        ActionSelector(ports, same, SelectorMode_t.FAIR, 4, 4) paths;
        table route { key = { hdr.h.a: exact; hdr.h.c: selector; } actions = { to; }
                      implementation = paths; })";
    parts["BODY"] = "seen.apply(); route.apply(); hdr.h.d[7:0] = meter.execute(0);";
    Expect(R"(add pipe.I.seen hdr.h.valid:1 hdr.h.a:7 I.note()
              packet 0 07 00 0000 00000000
              expect 4 07 05 0000 00000000 $
              packet 0 07 00 0001 00000000
              expect 5 07 06 0001 00000001 $
              packet 0 08 00 0001 00000000
              expect 1 08 00 0001 00000003 $)",
           R"(act_prof_create_member ports to 4
              act_prof_create_member ports to 5
              act_prof_create_group paths
              act_prof_add_member_to_group paths 0 0
              act_prof_add_member_to_group paths 1 0
              table_indirect_add_with_group route 7 => 0
              meter_set_rates meter 0 0.0001:1 0.0002:2)");
    EXPECT_EQ(engine->ReadCounter("I.bytes", 0).bytes, 2U * (8 + 4));
}

TEST_P(TofinoSource, TellsTheAllocatorWhatOnlyTheSourceShows)
{
    parts["LOCALS"] = R"(action mix() { @in_hash { hdr.h.a = hdr.h.b; } }
        table left { actions = { mix; } }
        table right { actions = { NoAction; } }
        table inner { actions = { NoAction; } })";
    parts["BODY"] = R"(if (left.apply().hit || hdr.h.a == 1) { hdr.h.c = 1; }
        @stage(3) {
            if (hdr.h.a == 2 && right.apply().miss) { if (!inner.apply().hit) { hdr.h.c = 2; } }
        })";
    const Program program = Load();
    const auto having = [](const auto& objects, const char* annotation) {
        std::vector<std::string> names;
        for (const auto& object : objects)
        {
            const bool has = FindByName(object.annotations, annotation) != NONE;
            names.insert(names.end(), has ? 1 : 0, object.name);
        }
        return Join(names, " ");
    };
    EXPECT_EQ(having(program.tables, "applied_in_operand"), "I.left I.right");
    EXPECT_EQ(having(program.tables, "stage"), "I.right I.inner");
    EXPECT_TRUE(
        IsInHash(program, program.actions.at(FindByName(program.actions, "I.mix")).body[0]));
    EXPECT_FALSE(IsInHash(program, program.ingress[0]));
}

TEST_P(TofinoSource, RefusesWhatItLacksByName)
{
    const auto errorWith = [&](const std::string& name, const std::string& part) {
        const std::string saved = std::exchange(parts[name], part);
        std::string error = GetInputError([&] { Load(); });
        parts[name] = saved;
        return error;
    };
    const std::string pipes = "Pipeline(P(), I(), D(), EP(), E(), ED()) ";
    EXPECT_THAT(errorWith("LOCALS", "Lpf<bit<8>, bit<8>>(4) smooth;"),
                HasSubstr("main.p4:17:82: the extern 'Lpf' is not supported"));
    EXPECT_THAT(errorWith("MAIN", Concat(pipes, "a; ", pipes, "b; Switch(a, b) main;")),
                HasSubstr("a Switch with different pipelines is not supported"));
    EXPECT_THAT(errorWith("MAIN",
                          "control F(inout pair_t other, inout M m) { apply { } }"
                          "Pipeline(P(), I(), D(), EP(), F(), ED()) a; Switch(a) main;"),
                HasSubstr("its 'other' must be a H"));
    EXPECT_THAT(errorWith("BODY", "for (bit<8> i in 0 .. hdr.h.a) { }"),
                HasSubstr("a loop whose bounds are not constants"));
    EXPECT_THAT(errorWith("BODY", "dprsr.adv_flow_ctl = 1;"),
                HasSubstr(GetParam() ? "no error" : "give --target=tofino2"));
    EXPECT_THAT(errorWith("BODY", "dprsr.nothing = 1;"), testing::EndsWith("'nothing'"));
    EXPECT_THAT(errorWith("MAIN", R"(IngressParsers(P(), P()) a; EgressParsers(EP()) b;
                    MultiParserPipeline(a, I(), D(), b, E(), ED()) c; MultiParserSwitch(c) main;)"),
                HasSubstr("the package 'MultiParserSwitch' is not supported"));
    EXPECT_EQ(errorWith("MAIN", parts["MAIN"] + R"(control Unused(inout bit<8> x) {
                    Lpf<bit<8>, bit<8>>(4) smooth; apply { x = smooth.execute(x, 0); } })"),
              "no error");
}

INSTANTIATE_TEST_SUITE_P(Each, TofinoSource, testing::Bool(), [](const auto& each) {
    return each.param ? "t2na" : "tna";
});

TEST(TofinoExample, ThePolicerPassesItsLimitOfEachFlow)
{
    for (const char* target : {"--target=tofino", "--target=tofino2"})
    {
        const ScenarioRun run("p4",
                              {"--program=" + GetSourcePath("examples/tofino/policer.p4"),
                               "--define=LIMIT=4",
                               "--routes=routes",
                               target});
        EXPECT_EQ(run.GetMetric("packets_out"), 8 * 4);
        EXPECT_EQ(run.GetMetric("switch_drops_ingress"), 8 * 6);
    }
}

} // namespace
} // namespace ns3::innet::pisa
