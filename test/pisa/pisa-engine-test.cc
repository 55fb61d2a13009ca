// SPDX-License-Identifier: GPL-2.0-only

// Programs from the builder, run without a simulator.

#include "ns3/innet-text.h"
#include "ns3/pisa-builder.h"
#include "ns3/pisa-engine.h"
#include "ns3/pisa-json.h"
#include "ns3/test-support.h"

#include <gtest/gtest.h>
#include <random>

namespace ns3::innet::pisa
{
namespace
{

using Bytes = std::vector<uint8_t>;

class EngineTest : public testing::Test
{
  protected:
    /// @return the bytes of the one packet that leaves
    static Bytes Answer(Engine& engine, const Bytes& bytes, uint32_t port = 0, Picoseconds now = 0)
    {
        const auto departures = engine.Process(bytes, port, now);
        return departures.size() == 1 ? departures[0].bytes : Bytes();
    }

    ProgramBuilder p{"test"};
    const HeaderRef h = p.AddHeader("h", {{"index", 8}, {"value", 8}});
    const StateRef start = p.AddState("start").Extract(h);
};

TEST_F(EngineTest, LaneWidePairsAgreeWithAPlainModel)
{
    constexpr uint32_t LANES = 5;
    const auto data = p.AddHeader("data", {{"v", Lanes(2 * LANES, Signed(8))}});
    start.Extract(data);
    const Expr low = LaneRange(data["v"], 0, LANES);
    const Expr high = LaneRange(data["v"], LANES, LANES);
    const auto pool = p.AddPairedRegister("pool", Lanes(LANES, Signed(8)), 4);
    const auto update =
        pool.AddAction("update",
                       {Output(pool.High(), 1),
                        If(h["value"] == 0,
                           {Assign(pool.Low(), 7)},
                           {If(low > pool.Low(),
                               {Assign(pool.Low(), low), Output(pool.Low())},
                               {If(high < 0,
                                   {Assign(pool.High(), SaturatingAdd(pool.High(), high))},
                                   {Assign(pool.High(), high)})})})});
    p.Ingress({Execute(update, h["index"], {low, high})});
    Engine engine(p.Build());

    std::array<std::array<std::pair<int, int>, LANES>, 4> model{};
    std::mt19937 random(1);
    for (int packet = 0; packet < 500; ++packet)
    {
        Bytes bytes(2 + 2 * LANES);
        std::generate(bytes.begin(), bytes.end(), random);
        bytes[0] %= 5; // the fifth cell is past the end, and leaves the packet alone
        bytes[1] %= 3;
        Bytes expected = bytes;
        for (uint32_t lane = 0; lane < LANES && bytes[0] < 4; ++lane)
        {
            auto& [first, second] = model[bytes[0]][lane];
            const int a = (bytes[2 + lane] ^ 128) - 128;
            const int b = (bytes[2 + LANES + lane] ^ 128) - 128;
            expected[2 + lane] = bytes[1] != 0 && a > first ? a : 0;
            expected[2 + LANES + lane] = second;
            second = bytes[1] == 0 || a > first ? second : b < 0 ? std::max(second + b, -128) : b;
            first = bytes[1] == 0 ? 7 : std::max(first, a);
        }
        ASSERT_EQ(Answer(engine, bytes), expected);
    }
    EXPECT_EQ(engine.ReadRegister("pool", 2, {0, 3, true}),
              Value::FromSigned(model[2][3].second, 8));
}

TEST_F(EngineTest, EnginesOfOneProgramHaveTheirOwnEntries)
{
    const auto set = p.AddAction("set", {{"to", 8}});
    set.Body({Assign(h["value"], set["to"])});
    p.Ingress({Apply(p.AddTable("values", {Exact(h["index"])}, {set}, 4))});
    const auto program = std::make_shared<const Program>(p.Build());
    auto first = std::make_unique<Engine>(program);
    Engine second(program);
    first->AddEntry({"values", {1}, "set", {10}});
    second.AddEntry({"values", {1}, "set", {20}});
    EXPECT_EQ(Answer(*first, {1, 0}), (Bytes{1, 10}));
    first.reset();
    EXPECT_EQ(Answer(second, {1, 0}), (Bytes{1, 20}));
}

TEST_F(EngineTest, EnginesOfOneProgramHaveTheirOwnRegisters)
{
    const auto total = p.AddRegister("total", 8, 1);
    const auto add =
        total.AddAction("add",
                        {Assign(total.Cell(), total.Cell() + h["value"]), Output(total.Cell())});
    p.Ingress({Execute(add, 0, {h["value"]})});
    const auto program = std::make_shared<const Program>(p.Build());
    Engine first(program);
    Engine second(program);
    EXPECT_EQ(Answer(first, {0, 5}), (Bytes{0, 5}));
    EXPECT_EQ(Answer(second, {0, 2}), (Bytes{0, 2}));
    EXPECT_EQ(Answer(first, {0, 1}), (Bytes{0, 6}));
}

TEST_F(EngineTest, EachPipeHasItsOwnRegisters)
{
    const auto total = p.AddRegister("total", 8, 1);
    const auto add =
        total.AddAction("add",
                        {Assign(total.Cell(), total.Cell() + h["value"]), Output(total.Cell())});
    p.Ingress(
        {Execute(add, 0, {h["value"]}),
         If(Standard(INGRESS_PORT) == 0, {Assign(Standard(EGRESS_SPEC), RecirculationPort(1))})});
    Engine engine(p.Build(), 2);
    engine.AddLoopbackPort(RecirculationPort(1));
    engine.WriteRegister({"total", 0, 10});
    EXPECT_EQ(Answer(engine, {0, 1}), (Bytes{0, 21}));
    EXPECT_EQ(engine.ReadRegister("total", 0, {0}), Value(11));
    EXPECT_EQ(engine.ReadRegister("total", 0, {1}), Value(21));
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "no pipe 2", GetInputError([&] {
                            engine.ReadRegister("total", 0, {2});
                        }));
}

TEST_F(EngineTest, ACopyIntoAUnionReplacesItsOtherMember)
{
    const auto first = p.AddHeader("first", {{"index", 8}, {"value", 8}});
    const auto second = p.AddHeader("second", {{"index", 8}, {"value", 8}});
    p.AddUnion("either", {first, second});
    start.Extract(first);
    p.Ingress({If(
        h["index"] == 1,
        {CopyHeader(second, h), Assign(second["value"], SaturatingSubtract(second["value"], 5))})});
    Engine engine(p.Build());
    EXPECT_EQ(Answer(engine, {0, 7, 8, 9}), (Bytes{0, 7, 8, 9}));
    EXPECT_EQ(Answer(engine, {1, 7, 8, 9}), (Bytes{1, 7, 1, 2}));
    EXPECT_EQ(Answer(engine, {1, 3, 8, 9}), (Bytes{1, 3, 1, 0}));
}

TEST_F(EngineTest, AMeterPassesItsRates)
{
    p.Ingress({ExecuteMeter(p.AddMeter("m", 2, false), h["index"], h["value"])});
    Engine engine(p.Build());
    engine.SetMeterRates({"m", 1, 100e3, 10, 400e3, 10});
    std::array<int, 3> colours{};
    for (int i = 0; i < 10000; ++i)
    {
        ++colours.at(Answer(engine, {1, 9}, 0, i * MICROSECOND).at(1));
    }
    EXPECT_NEAR(colours[0], 10 + 1000, 1);
    EXPECT_NEAR(colours[0] + colours[1], 10 + 4000, 1);
    EXPECT_EQ(Answer(engine, {0, 9}), (Bytes{0, 0})) << "a meter with no rates says green";
}

TEST_F(EngineTest, EntriesChangeBetweenPackets)
{
    const auto set = p.AddAction("set", {{"to", 8}});
    set.Body({Assign(h["value"], set["to"])});
    p.Ingress({Apply(
        p.AddTable("t", {Exact(h["index"])}, {set}, 2).Default(set, {99}).DirectCounter("hits"))});
    Engine engine(p.Build());
    const uint32_t handle = engine.AddEntry({"t", {1}, "set", {10}});
    EXPECT_EQ(Answer(engine, {1, 0})[1], 10);
    EXPECT_EQ(engine.SetEntry({"t", {1}, "set", {11}}), handle);
    EXPECT_EQ(Answer(engine, {1, 0, 0})[1], 11);
    EXPECT_EQ(engine.ReadCounter("hits", handle).bytes, 5U);
    engine.DeleteEntry({"t", {1}});
    EXPECT_EQ(Answer(engine, {1, 0})[1], 99);
    EXPECT_EQ(engine.ReadCounter("hits", engine.AddEntry({"t", {2}, "set", {0}})).packets, 0U);
    engine.AddEntry({"t", {3}, "set", {0}});
    EXPECT_EQ(GetInputError([&] {
                  engine.AddEntry({"t", {4}, "set", {0}});
              }),
              "table 't' is full at 2 entries");
}

TEST_F(EngineTest, ExternsAreBoundByName)
{
    p.Ingress(
        {CallExtern(p.AddExtern("twice", {{"x", 8}}, {{"y", 8}}), {h["index"]}, {h["value"]})});
    Engine engine(p.Build());
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "'twice'", GetInputError([&] {
                            engine.RequireExterns();
                        }));
    engine.BindExtern("twice", [](const ExternCall& call) {
        call.results[0] = 2 * call.args[0] + call.size;
    });
    EXPECT_EQ(Answer(engine, {200, 0}), (Bytes{200, (400 + 2) % 256}));
}

TEST_F(EngineTest, EveryKindOfLoopEnds)
{
    start.Select({h["index"]}).When({0}, "spin");
    p.AddState("spin").Otherwise("spin");
    p.Ingress({If(Standard(PARSER_ERROR) == p.Error("ParserTimeout"), {Assign(h["value"], 1)}),
               If(h["index"] == 1, {Resubmit()}),
               If(h["index"] == 4, {Assign(Standard(MCAST_GRP), 1)})});
    p.Egress(
        {If(h["index"] == 2 || h["index"] == 4, {Recirculate()}), If(h["index"] == 3, {Clone(1)})});
    Engine engine(p.Build());
    engine.SetMulticastGroup({1, {{1}, {2}}});
    engine.SetMirrorSession({1, {}, 1});
    EXPECT_EQ(Answer(engine, {0, 0}), (Bytes{0, 1}));
    for (const uint8_t mode : {1, 2, 4})
    {
        EXPECT_TRUE(engine.Process({mode, 0}, 0).empty());
    }
    EXPECT_EQ(engine.Process({3, 0}, 0).size(), 1U + 2 * 4096);
}

TEST_F(EngineTest, TheTraceFollowsAPacketAndChangesNothing)
{
    const auto seen = p.AddRegister("seen", 8, 4);
    const auto note = p.AddAction("note").Body(
        {Execute(seen.AddAction("swap", {Output(seen.Cell()), Assign(seen.Cell(), h["value"])}),
                 h["index"],
                 {h["value"]})});
    p.Ingress({Apply(p.AddTable("t", {Exact(h["index"])}, {note}).ConstEntry({3}, note))});
    Engine engine(p.Build());
    Answer(engine, {3, 5});
    std::string log;
    engine.SetTrace([&](const std::string& line) { log += Concat(Trim(line), "; "); });
    EXPECT_EQ(Answer(engine, {3, 6}), (Bytes{3, 5}));
    EXPECT_PRED_FORMAT2(testing::IsSubstring,
                        "table t h.index=3: hit, entry 0; action note; register seen, swap, at 3; "
                        "held 5; holds 6; h.value = 5;",
                        log);
}

TEST_F(EngineTest, DesignsSurviveTheStoredForm)
{
    const auto stack = p.AddStack("labels", {{"id", 7}, {"last", 1}}, 2);
    start.Otherwise("label");
    p.AddState("label").Extract(stack).Select({stack.Last("last")}).When({0}, "label");
    p.Ingress({Group({PopFront(stack), Assign(h["value"], Random(8, 7, 7))})});
    Entries entries;
    entries.tables = {
        {"t", {Match::Prefix(*Value::Parse("2001:db8::"), 32), Match::Any()}, "a", {1}, -5}};
    entries.loopbackPorts = {68};
    const auto program = std::make_shared<const Program>(p.Build());
    const Document section =
        DescribeSwitches({{"s0", program, entries, 2, "tofino"},
                          {"s1", std::make_shared<const Program>(*program), {}, 1, "bmv2"}});
    EXPECT_EQ(section.GetItems("programs").size(), 1U);

    const auto switches = ReadSwitches(ParseJson(section.ToJson(), "design.json"));
    EXPECT_EQ(DescribeSwitches(switches), section);
    EXPECT_EQ(switches.at(0).entries.tables.at(0).keys.at(0).value.ToHex(),
              "0x20010db8000000000000000000000000");
    Engine engine(switches.at(1).program);
    EXPECT_EQ(Answer(engine, {0, 0, 2, 5, 9}), (Bytes{0, 7, 5, 9}));
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "format", GetInputError([] {
                            ReadProgram(Document::Map({{"format", 2}}));
                        }));
    Document misspelt = ToDocument(*program);
    misspelt.Set("egres", Document::List());
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "unknown key", GetInputError([&] {
                            ReadProgram(misspelt);
                        }));
}

TEST_F(EngineTest, TheBuilderExplainsMistakes)
{
    const auto a = p.AddRegister("a", 8, 1);
    const auto b = p.AddRegister("b", 8, 1);
    const auto action = p.AddAction("action", {{"x", 8}});
    const std::vector<std::pair<std::function<void()>, std::string>> cases = {
        {[&] { h["vaule"]; }, "header 'h' has no field 'vaule'; did you mean"},
        {[&] { h["value"] + 256; }, "256 does not fit bit<8>"},
        {[&] { h["value"] == -1; }, "-1 does not fit bit<8>"},
        {[&] { h["value"] + Cast(h["index"], Signed(8)); }, "use Cast"},
        {[&] { h["value"] && h.IsValid(); }, "needs a condition"},
        {[&] { Assign(h["value"], Standard(INGRESS_PORT)); }, "pisa-engine-test.cc:"},
        {[&] { a.AddAction("wrong", {Output(b.Cell())}); }, "another register's cell"},
        {[&] {
             p.AddAction("other", {{"x", 8}}).Body({Assign(h["value"], action["x"])});
         },
         "another action's parameter"},
        {[&] { Call(action); }, "needs 1 argument(s), not 0"}};
    for (const auto& [mistake, message] : cases)
    {
        EXPECT_PRED_FORMAT2(testing::IsSubstring, message, GetInputError(mistake));
    }
    const auto error = [&] { return GetInputError([&] { p.Build(); }); };
    EXPECT_EQ(error(), "no error");
    p.Egress({If(h["value"], {})});
    const int line = __LINE__ - 1;
    EXPECT_PRED_FORMAT2(testing::IsSubstring,
                        Concat(":", line, ": in egress: a condition must have 1 bit"),
                        error());
    p.AddHeader("odd", {{"bits", 7}});
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "7 bits are not a whole number of bytes", error());
    start.Otherwise("strat");
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "no parser state 'strat'", error());
}

} // namespace

} // namespace ns3::innet::pisa
