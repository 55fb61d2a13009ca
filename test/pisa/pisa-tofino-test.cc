// SPDX-License-Identifier: GPL-2.0-only

// TNA's behaviour in the engine, against Intel's manual, Boost's CRCs and plain references.

#include "pisa-tofino-fixture.h"

#include "ns3/pisa-json.h"

#include <boost/crc.hpp>
#include <cmath>
#include <gmock/gmock.h>
#include <random>

namespace ns3::innet::pisa
{
namespace
{

using TofinoEngineTest = TofinoTest;

/// @return @p unit over the first @p inputBits bits of @p input, as a program computes it
Value
HashInProgram(const HashUnit& unit, Bytes input, uint32_t inputBits, uint32_t resultBits)
{
    TofinoProgram t;
    const HeaderRef data = t.p.AddHeader("data", {{"bits", 8 * input.size()}});
    const HeaderRef sum = t.p.AddHeader("sum", {{"bits", 128}});
    t.start.Extract(data);
    const auto top = static_cast<uint32_t>(8 * input.size() - 1);
    std::vector<Expr> inputs{Slice(data["bits"], top, top)};
    if (inputBits > 1)
    {
        inputs.push_back(Slice(data["bits"], top - 1, top + 1 - inputBits));
    }
    t.p.Ingress(
        {SetValid(sum), Assign(sum["bits"], t.p.Hash(unit, resultBits, inputs)), t.Past(1)});
    t.p.IngressDeparser({}, {sum});
    input.insert(input.begin(), 4, 0);
    return Value::FromBytes(Engine(t.p.Build()).Process(input, 0).at(0).bytes.data(), 16);
}

/// Long division, a bit at a time, of the message with zeros before it to fill a byte.
uint64_t
PlainCrc(const HashUnit& unit, const Bytes& input, uint32_t inputBits)
{
    std::vector<bool> message((8 - inputBits % 8) % 8);
    for (uint32_t i = 0; i < inputBits; ++i)
    {
        message.push_back((input[i / 8] >> (7 - i % 8) & 1) != 0);
    }
    uint64_t rest = unit.init.Word();
    for (size_t i = 0; i < message.size(); ++i)
    {
        const bool divides = (rest >> (unit.width - 1) & 1) != message[unit.reversed ? i ^ 7 : i];
        rest = (rest << 1 ^ (divides ? unit.polynomial.Word() : 0)) & LowMask(unit.width);
    }
    rest ^= unit.finalXor.Word();
    uint64_t result = 0;
    for (uint32_t i = 0; i < unit.width; ++i)
    {
        result |= (rest >> i & 1) << (unit.reversed ? unit.width - 1 - i : i);
    }
    return result;
}

TEST(TofinoHash, StandardOnesHaveTheirPublishedCheckValues)
{
    const Bytes digits{'1', '2', '3', '4', '5', '6', '7', '8', '9'};
    const auto hash = [&](const char* name, uint32_t inputBits, uint32_t resultBits) {
        return HashInProgram(*StandardHash(name, "h"), digits, inputBits, resultBits).Word();
    };
    boost::crc_32_type crc32;
    crc32.process_bytes(digits.data(), digits.size());
    EXPECT_EQ(hash("CRC32", 72, 32), crc32.checksum());
    EXPECT_EQ(hash("CRC32", 72, 10), crc32.checksum() & 0x3ff);
    EXPECT_EQ(hash("CRC8", 72, 8), 0xf4U);
    EXPECT_EQ(hash("CRC16", 72, 32), 0xbb3dbb3dU);
    EXPECT_EQ(hash("CRC64", 72, 64), 0x6c40df5f0b497347U);
    EXPECT_EQ(hash("IDENTITY", 72, 16), 0x3839U);
    EXPECT_EQ(hash("IDENTITY", 12, 32), 0x313U);
    EXPECT_EQ(hash("XOR16", 20, 32), 0x3132U ^ 0x3000U);
    EXPECT_FALSE(StandardHash("CUSTOM", "h"));
}

TEST(TofinoHash, AnyPolynomialAgreesWithLongDivision)
{
    std::mt19937_64 random(1);
    for (int trial = 0; trial < 200; ++trial)
    {
        HashUnit unit{"h", HashKind::CRC, static_cast<uint32_t>(1 + random() % 64)};
        unit.polynomial = (random() | 1) & LowMask(unit.width);
        unit.init = random() & LowMask(unit.width);
        unit.finalXor = random() & LowMask(unit.width);
        unit.reversed = random() % 2 != 0;
        unit.extended = random() % 2 != 0;
        Bytes input(20);
        std::generate(input.begin(), input.end(), std::ref(random));
        const uint32_t inputBits = 1 + random() % 160;
        const uint32_t resultBits = 1 + random() % 128;
        const Value result = HashInProgram(unit, input, inputBits, resultBits);
        const uint64_t crc = PlainCrc(unit, input, inputBits);
        for (uint32_t bit = 0; bit < 128; ++bit)
        {
            const bool isThere = bit < resultBits && (bit < unit.width || unit.extended);
            ASSERT_EQ(result.Slice(bit, 1).Word(), isThere ? crc >> bit % unit.width & 1 : 0)
                << "trial " << trial << ", bit " << bit;
        }
    }
}

TEST(TofinoHash, ARandomOneIsLinearAndDiffersByInstance)
{
    const auto hash = [](const char* name, uint8_t byte) {
        return HashInProgram(*StandardHash("RANDOM", name), {byte}, 8, 32).Word();
    };
    EXPECT_EQ(hash("a", 0x35) ^ hash("a", 0x0f) ^ hash("a", 0), hash("a", 0x3a));
    EXPECT_NE(hash("a", 1), hash("a", 2));
    EXPECT_NE(hash("a", 1), hash("b", 1));
}

TEST(TofinoMath, AUnitAppliesItsFunctionToTheLeadingFourBits)
{
    for (const auto& [operation, power, factor] : {std::tuple("SQR", 2.0, 1),
                                                   {"MUL", 1.0, 3},
                                                   {"SQRT", 0.5, 64},
                                                   {"DIV", -1.0, 1 << 24},
                                                   {"RSQRT", -0.5, 1 << 16}})
    {
        TofinoProgram t;
        const RegisterRef reg = t.p.AddRegister("r", 32, 1);
        const Expr input = Cast(Concatenate(t.h["a"], t.h["b"]), 32);
        const Expr result = t.p.Math(*StandardMathUnit(operation, factor, 1, "m"), input);
        t.p.Ingress({Execute(reg.AddAction("run", {Assign(reg.Cell(), result)}), 0)});
        Engine engine(t.p.Build());
        for (uint32_t x = 1; x < 65536; x += 1 + x / 9)
        {
            engine.Process({static_cast<uint8_t>(x >> 8), static_cast<uint8_t>(x), 0, 0}, 0);
            const int exponent = std::ilogb(x);
            const int dropped =
                std::max(exponent - (std::abs(power) < 1 ? 3 - exponent % 2 : 3), 0);
            const double exact = factor * std::pow(x >> dropped << dropped, power);
            // The table's eight bits round, but hold every square of four bits.
            ASSERT_NEAR(engine.ReadRegister("r", 0).Word(), exact, power == 2 ? 0 : 1 + exact / 64)
                << operation << " of " << x;
        }
    }
}

TEST_F(TofinoEngineTest, APacketGoesNowhereUnlessToldAndDropCtlOverrules)
{
    const Expr port = tm["ucast_egress_port"];
    p.Ingress({If(h["a"] != 0, {Assign(port, Concatenate(Slice(h["a"], 0, 0), h["b"]))}),
               If(h["a"] == 4, {Assign(p.Intrinsic("validity")["ig_tm_md_ucast_egress_port"], 0)}),
               Assign(tm["copy_to_cpu"], Slice(h["d"], 0, 0)),
               Assign(dprsr["drop_ctl"], Cast(h["c"], 3))});
    Start("port_cpu 320");
    EXPECT_EQ(Ports({0, 0, 0, 0}), Numbers{});
    EXPECT_EQ(Ports({2, 0, 0, 0}), Numbers{0});
    EXPECT_EQ(Ports({3, 4, 0, 0}), Numbers{260});
    EXPECT_EQ(Ports({4, 1, 0, 0}), Numbers{});
    EXPECT_EQ(Ports({2, 72, 0, 0}), Numbers{}) << "no Tofino has that port";
    EXPECT_EQ(Ports({3, 255, 0, 0}), Numbers{});
    EXPECT_EQ(Ports({2, 1, 0, 1}), (Numbers{1, 320}));
    EXPECT_EQ(Ports({2, 1, 1, 1}), Numbers{320});
    EXPECT_EQ(Ports({2, 1, 2, 1}), Numbers{1});
    EXPECT_EQ(Ports({2, 1, 3, 1}), Numbers{});
}

TEST_F(TofinoEngineTest, OnlyBytesReachEgressWhichIsToldTheLengthOnArrival)
{
    const HeaderRef bridge = p.AddHeader("bridge", {{"kept", 8}});
    const Expr lost = p.AddMetadata("lost", 8);
    p.Ingress({Assign(bridge["kept"], 7), // a header keeps what it was given while invalid
               If(h["a"] == 0, {SetValid(bridge)}, {Assign(tm["bypass_egress"], 1)}),
               Assign(lost, 9),
               Assign(tm["ucast_egress_port"], 5),
               Exit()});
    p.IngressDeparser({Assign(h["d"], 1)}, {bridge, h});
    egress.Extract(bridge).Extract(h);
    p.Egress({Assign(h["a"], bridge["kept"] + lost),
              Assign(h["b"], Cast(eg["pkt_length"], 8)),
              Assign(h["c"], Cast(eg["egress_port"], 8))});
    Start();
    EXPECT_EQ(Out({0, 0, 0, 0, 33}), (Bytes{7, 5 + 4, 5, 1, 33}));
    EXPECT_EQ(Out({1, 0, 0, 0, 33}), (Bytes{1, 0, 0, 1, 33}));
}

TEST(TofinoTime, StampsAreNanosecondsOfTheirOwnWidths)
{
    for (const auto& [chip, bits] : {std::pair(Architecture::TNA, 18), {Architecture::T2NA, 32}})
    {
        TofinoProgram t(chip);
        const HeaderRef times = t.p.AddHeader("times", {{"mac", 48}, {"in", 48}, {"queue", 48}});
        t.p.Ingress({SetValid(times),
                     Assign(times["mac"], t.ig["ingress_mac_tstamp"]),
                     Assign(times["in"], t.p.Intrinsic("ig_prsr_md")["global_tstamp"]),
                     Assign(t.tm["ucast_egress_port"], 8)});
        t.p.IngressDeparser({}, {times});
        t.egress.Extract(times);
        t.p.Egress({Assign(times["queue"], t.eg["enq_tstamp"])});
        t.p.EgressDeparser({}, {times});
        const uint64_t now = 0x1'2345'6789'abcd;
        const Bytes out = Engine(t.p.Build()).Process(Bytes(4), 0, now * 1000 + 999).at(0).bytes;
        ASSERT_EQ(out.size(), 18U);
        EXPECT_EQ(Value::FromBytes(&out[0], 6), now & LowMask(48));
        EXPECT_EQ(Value::FromBytes(&out[6], 6), now & LowMask(48));
        EXPECT_EQ(Value::FromBytes(&out[12], 6), now & LowMask(bits));
    }
}

TEST(TofinoParser, ErrorsDropUnlessIngressAsksForThem)
{
    for (const bool asks : {false, true})
    {
        TofinoProgram t;
        t.start.Select({t.h["a"]}).When({0}, "accept").When({1}, "reject");
        t.p.Ingress({asks ? Assign(t.tm["ucast_egress_port"],
                                   Cast(t.p.Intrinsic("ig_prsr_md")["parser_err"], 9))
                          : Assign(t.tm["ucast_egress_port"], 0)});
        Program program = t.p.Build();
        program.parser[0].transitions.pop_back(); // the default
        Engine engine(program);
        EXPECT_EQ(engine.Process({0, 0, 0, 0}, 0).at(0).port, 0U);
        EXPECT_EQ(engine.Process({1, 0, 0, 0}, 0).at(0).port, 0U) << "reject is no error";
        EXPECT_TRUE(engine.Process({2, 0, 0, 0}, 0).empty());
        const std::vector<Departure> cut = engine.Process({0, 0}, 0);
        ASSERT_EQ(cut.size(), asks ? 1U : 0U);
        EXPECT_TRUE(!asks || cut[0].port == PARSER_ERROR_PARTIAL_HEADER);
    }
}

TEST(TofinoParser, ResubmittedBytesTakeThePlaceOfThePortsMetadataOnce)
{
    for (const Architecture chip : {Architecture::TNA, Architecture::T2NA})
    {
        const std::vector<Parameter> fields{{"high", 4}, {"low", 12}};
        TofinoProgram t(chip);
        t.p.AddPortMetadata(fields);
        t.p.Ingress(
            {If(t.h["a"] > Cast(t.ig["resubmit_flag"], 8), {Assign(t.dprsr["resubmit_type"], 0)}),
             Assign(t.h["b"], Slice(t.own, 15, 8)),
             Assign(t.h["c"], Slice(t.own, 7, 0)),
             Assign(t.h["d"], t.h["d"] + 1),
             t.Past(9)});
        t.p.IngressDeparser({If(t.dprsr["resubmit_type"] == 0, {Resubmit({Constant(0xee, 8)})})},
                            {t.h});
        t.Start("table_add $PORT_METADATA set 260 => 0xa 0xbcd");
        EXPECT_EQ(t.Out({0, 1, 1, 0}, 8), (Bytes{0, 0, 0, 1}));
        EXPECT_EQ(t.Out({0, 0, 0, 0}, 260), (Bytes{0, 0xab, 0xcd, 1}));
        EXPECT_EQ(t.Out({1, 0, 0, 0}, 260), (Bytes{1, 0xee, 0, 1}));
        EXPECT_EQ(t.Ports({2, 0, 0, 0}), Numbers{});
    }
}

TEST_F(TofinoEngineTest, MirrorsHaveTheirHeaderBeforeTheOldOrTheNewBytes)
{
    const HeaderRef out = p.Intrinsic("eg_dprsr_md");
    p.Ingress({If(h["a"] == 1, {Assign(dprsr["mirror_type"], 1)}),
               Assign(h["d"], 1),
               Assign(tm["ucast_egress_port"], 1)});
    p.IngressDeparser({Clone(h["b"], {Constant(0xaa, 8)})}, {h});
    egress.Extract(h);
    p.Egress(
        {If(h["a"] == 2, {Assign(out["mirror_type"], 0), Assign(out["drop_ctl"], Cast(h["c"], 3))}),
         Assign(h["c"], Cast(eg["pkt_length"], 8))});
    p.EgressDeparser({Clone(h["b"], {Constant(0xbb, 8)})}, {h});
    Start("mirroring_add 5 7\n mirroring_add 6 8 max_bytes=4 direction=ingress");
    EXPECT_EQ(Ports({0, 5, 0, 0}), Numbers{1}) << "no mirror_type was assigned";
    EXPECT_EQ(Ports({1, 4, 0, 0}), Numbers{1}) << "there is no such session";
    EXPECT_EQ(engine->Process({1, 5, 0, 0}, 0).at(1).bytes, (Bytes{0xaa, 1, 9, 0, 0}));
    EXPECT_EQ(engine->Process({1, 6, 0, 0}, 0).at(1).bytes.size(), 4U);
    EXPECT_EQ(Out({2, 5, 1, 0}), (Bytes{0xbb, 2, 9, 8, 1}));
    EXPECT_EQ(Ports({2, 5, 4, 0}), Numbers{1});
    EXPECT_EQ(Ports({2, 6, 0, 0}), Numbers{1});
}

TEST(Tofino2, AMirrorTakesTheBytesThatItIsToldTo)
{
    TofinoProgram t(Architecture::T2NA);
    t.p.Ingress({Assign(t.dprsr["mirror_type"], 1),
                 Assign(t.dprsr["mirror_io_select"], Slice(t.h["a"], 0, 0)),
                 Assign(t.h["b"], 7)});
    t.p.IngressDeparser({Clone(3)}, {t.h});
    t.Start("mirroring_add 3 8");
    EXPECT_EQ(t.Out({0, 0, 0, 0}), (Bytes{0, 0, 0, 0}));
    EXPECT_EQ(t.Out({1, 0, 0, 0}), (Bytes{1, 7, 0, 0}));
    t.p.Ingress({Assign(t.dprsr["mtu_trunc_len"], 64)});
    EXPECT_THAT(GetInputError([&] { t.Start(); }), testing::HasSubstr("is not simulated"));
}

TEST_F(TofinoEngineTest, MulticastPrunesAtBothLevelsAndChoosesByHash)
{
    p.Ingress({Assign(tm["mcast_grp_a"], 1),
               Assign(tm["mcast_grp_b"], 2),
               Assign(tm["level1_exclusion_id"], h["a"]),
               Assign(tm["level2_exclusion_id"], h["b"]),
               Assign(tm["rid"], h["c"]),
               Assign(tm["level1_mcast_hash"], h["d"]),
               Assign(tm["level2_mcast_hash"], h["d"])});
    egress.Extract(h);
    p.Egress({Assign(h["a"], Cast(eg["egress_rid"], 8))});
    Start(R"(mc_mgrp_create 1
             mc_mgrp_create 2
             mc_node_create 10 1 2
             mc_node_create 11 2 3 | 4
             mc_node_create 12 20
             mc_node_create 13 21
             mc_set_lag_membership 4 12 10 11
             mc_node_associate 1 0 exclusion=7
             mc_node_associate 1 1
             mc_ecmp_associate 2 2 3
             mc_set_exclusion 9 2 10)");
    EXPECT_EQ(Ports({0, 0, 0, 0}), (Numbers{1, 2, 2, 3, 10, 20}));
    EXPECT_EQ(Ports({7, 0, 0, 5}), (Numbers{2, 3, 12, 21}));
    EXPECT_EQ(Ports({0, 9, 0, 0}), (Numbers{1, 2, 2, 3, 10, 20})) << "no node has its rid";
    EXPECT_EQ(Ports({0, 9, 11, 0}), (Numbers{1, 2, 3, 20}));
    EXPECT_EQ(engine->Process(Bytes(4), 0).at(3).bytes[0], 11);
}

TEST_F(TofinoEngineTest, EachPipeHasItsRegistersAndItsRecirculationPorts)
{
    const RegisterRef reg = p.AddPairedRegister("Ingress.r", 8, 4).Initial(10, 20);
    const Expr step = p.AddRegisterParam("Ingress.step", 8, 1);
    const auto add = reg.AddAction("add", {Assign(reg.Low(), reg.Low() + step), Output(reg.Low())});
    p.Ingress({Execute(add, h["b"], {h["c"]}),
               Assign(tm["ucast_egress_port"], Select(h["a"] == 0, Constant(1, 9), 196)),
               Assign(h["a"], 0)});
    Start("register_write pipe.Ingress.r 2 50 60 pipe=1");
    EXPECT_EQ(Out({0, 1, 0, 0})[2], 11);
    EXPECT_EQ(Out({0, 5, 0, 0})[2], 12) << "an index has the bits that the size needs";
    EXPECT_EQ(Out({0, 1, 0, 0}, 384)[2], 11);
    EXPECT_EQ(Out({1, 2, 0, 0})[2], 51);
    EXPECT_EQ(engine->ReadRegister("Ingress.r", 2), 11);
    EXPECT_EQ(engine->ReadRegister("Ingress.r", 2, {2, 0, true}), 20);
    engine->Load(Read("register_param_set step 5"));
    engine->ResetRegister("Ingress.r");
    EXPECT_EQ(Out({0, 1, 0, 0})[2], 15);
}

TEST_F(TofinoEngineTest, DirectArraysRunOnlyWhereAnActionSaysSo)
{
    const ActionRef use = p.AddAction("Ingress.use");
    const ActionRef pass = p.AddAction("Ingress.pass");
    const TableRef table = p.AddTable("Ingress.t",
                                      {Exact(h["a"]), Exact(h.IsValid(), "hdr.h.isValid()")},
                                      {use, pass},
                                      4)
                               .Default(use)
                               .IdleTimeout();
    const RegisterRef reg = p.AddRegister("r", 8, 1).Direct(table).Initial(3);
    Statement count = Count(p.AddCounter("c", 1).Direct(table), table.Entry());
    count.args.push_back(Constant(1, 32));
    use.Body(
        {count,
         Execute(reg.AddAction("add", {Assign(reg.Cell(), reg.Cell() + 1), Output(reg.Cell())}),
                 table.Entry(),
                 {h["b"]})});
    p.Ingress({Apply(table), Past(1)});
    Start(R"({"table_entries": [
        {"table": "pipe.Ingress.t", "match": {"a": 1, "hdr.h.$valid": 1}, "action_name": "use"},
        {"table": "t", "match": {"a": 2, "h.$valid$": true}, "action_name": "Ingress.pass"}]})");
    EXPECT_EQ(Out({1, 0, 0, 0})[1], 4);
    EXPECT_EQ(Out({9, 0, 0, 0})[1], 4) << "the default entry has a cell of its own";
    EXPECT_EQ(engine->GetLastHit("Ingress.t", 1), std::nullopt);
    engine->Process({2, 0, 0, 0}, 0, 77);
    EXPECT_EQ(engine->GetLastHit("Ingress.t", 1), 77);
    EXPECT_EQ(engine->ReadCounter("c", 0).bytes, 4U + 4 - 1) << "with the FCS, less the adjustment";
    EXPECT_EQ(engine->ReadCounter("c", 1).packets, 0U);
    engine->DeleteEntry({"Ingress.t", {1, 1}});
    EXPECT_EQ(engine->AddEntry({"Ingress.t", {5, 1}, "Ingress.use"}), 0U);
    EXPECT_EQ(Out({5, 0, 0, 0})[1], 4) << "a new entry starts afresh";
}

TEST_F(TofinoEngineTest, MetersOfEachPipeFollowRfc2698WithTheColourGiven)
{
    Statement mark = ExecuteMeter(p.AddMeter("m", 2, false), 1, h["b"]);
    mark.args.push_back(h["a"]);
    p.Ingress({mark, Past(1)});
    Start("meter_set_rates m 1 0:1 0:3");
    for (const auto& [given, marked] : {std::pair(3, 3), {2, 1}, {0, 0}, {0, 1}, {0, 3}})
    {
        EXPECT_EQ(Out({static_cast<uint8_t>(given), 9, 0, 0})[1], marked);
    }
    EXPECT_EQ(Out({0, 9, 0, 0}, 128)[1], 0);
}

TEST_F(TofinoEngineTest, ADigestNeedsItsTypeAndMayBeWide)
{
    const ExternRef digest = p.AddDigest("d", {{"wide", 72}, {"narrow", 8}});
    p.Ingress({If(h["a"] == 1, {Assign(dprsr["digest_type"], 0)})});
    p.IngressDeparser({If(dprsr["digest_type"] == 0,
                          {CallExtern(digest, {Concatenate(h["b"], Cast(h["c"], 64)), h["d"]})})},
                      {h});
    Start();
    std::vector<uint64_t> got;
    engine->BindExtern("d", [&](const ExternCall& call) {
        got = {call.args[0], call.args[1], call.args[2], call.size, call.packet[0], call.pipe};
    });
    engine->Process({0, 2, 3, 4}, 0);
    EXPECT_TRUE(got.empty());
    engine->Process({1, 2, 3, 4}, 256);
    EXPECT_EQ(got, (std::vector<uint64_t>{3, 2, 4, 4, 1, 2}));
}

TEST_F(TofinoEngineTest, ProgramAndEntriesSurviveBeingStored)
{
    const RegisterRef reg = p.AddPairedRegister("r", 8, 4).Initial(1, 2);
    const Expr square =
        p.Math(*StandardMathUnit("DIV", 200, 1, "m"), p.AddRegisterParam("k", 8, 2));
    p.AddPortMetadata({{"x", 8}});
    p.Ingress(
        {Execute(reg.AddAction("a", {Assign(reg.Low(), square), Output(reg.Low())}), 0, {h["a"]}),
         Assign(h["b"], p.Hash(*StandardHash("CRC32", "crc"), 8, {h["c"], own})),
         Assign(tm["mcast_grp_a"], 1)});
    Start(R"(mc_mgrp_create 1
             mc_node_create 0 | 1
             mc_set_lag_membership 1 3
             mc_node_associate 1 0 exclusion=1
             register_param_set k 4
             table_add $PORT_METADATA set 0 => 9)");
    Engine again(ReadProgram(ParseJson(ToDocument(p.Build()).ToJson(), "program")));
    again.Load(ReadEntries(ParseJson(ToDocument(entries).ToJson(), "entries")));
    EXPECT_EQ(Out({0, 0, 1, 0})[0], 50);
    EXPECT_EQ(again.Process({0, 0, 1, 0}, 0).at(0).bytes, Out({0, 0, 1, 0}));
}

TEST_F(TofinoEngineTest, WhatBelongsToAnotherArchitectureIsRefused)
{
    const auto refusal = [](const Block& ingress) {
        TofinoProgram t;
        t.p.Ingress(ingress);
        return GetInputError([&] { t.p.Build(); });
    };
    EXPECT_THAT(refusal({Drop()}), testing::HasSubstr("TNA has no 'drop'"));
    EXPECT_THAT(refusal({Clone(1)}), testing::HasSubstr("'clone' cannot be used here"));
    p.IngressDeparser({Resubmit({Constant(0, 65)})}, {h});
    EXPECT_THAT(GetInputError([&] { p.Build(); }), testing::HasSubstr("there is room for 64"));

    ProgramBuilder plain("plain");
    plain.AddState("start");
    const TemporaryFolder folder;
    const std::string path = folder.Write("e.txt", "\nmirroring_add 1 2 max_bytes=64\n");
    EXPECT_THAT(GetInputError([&] { ReadEntriesFile(path, plain.Build()); }),
                testing::HasSubstr("e.txt:2: max_bytes= is not supported, unless"));
}

TEST(V1modelOnTofino, HasItsClockAndDropsWhatEndsInsideAHeader)
{
    ProgramBuilder p("plain");
    const HeaderRef h = p.AddHeader("h", {{"time", 48}});
    const Expr now = p.IngressNanoseconds();
    p.AddState("start").Extract(h);
    Engine engine(p.Build());
    EXPECT_EQ(engine.Process(Bytes(5), 0, 1'234'567).size(), 1U);
    EXPECT_EQ(engine.PeekField(now.id), 1234U);
    engine.DropShortPackets();
    EXPECT_EQ(engine.Process(Bytes(5), 0).size(), 0U);
    EXPECT_EQ(engine.Process(Bytes(6), 0).size(), 1U);
}

} // namespace
} // namespace ns3::innet::pisa
