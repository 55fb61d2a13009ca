// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-fixtures.h"

#include "ns3/innet-text-file.h"

#include <cmath>

namespace ns3::innet::nesoi
{
namespace
{

using testing::HasSubstr;

std::string
ErrorsOf(const std::string& source)
{
    return GetInputError([&] { Check(source); });
}

std::string
Repeat(const std::string& text, size_t count)
{
    std::string result;
    while (count-- > 0)
    {
        result += text;
    }
    return result;
}

std::string
EveryConstruct()
{
    return ReadTextFile(GetSourcePath("test/nesoi/programs/every-construct.nesoi"));
}

TEST(NesoiLanguage, EveryConstructReachesTheIntermediateForm)
{
    const Hlir program = Check(EveryConstruct());
    const Document hlir = DescribeProgram(program);
    EXPECT_EQ(hlir.At("typedefs").At("mac_t").AsText(), "bit<48>");
    EXPECT_EQ(hlir.At("constants").At("TYPE_PROBE").At("value").AsInteger(), 0x88b6);
    EXPECT_EQ(hlir.At("classes").At("Logger").GetItems().size(), 4U);
    EXPECT_EQ(hlir.At("parsers").At("probe").At("after").At("tag").AsText(), "control.next");
    const Document& layers = hlir.At("networks").At("nn").At("layers");
    EXPECT_EQ(layers.At(1).At("neurons").AsInteger(), 4);
    EXPECT_EQ(layers.At(1).At("activation").AsText(), "leaky");
    EXPECT_EQ(layers.At(2).At("aggregation").AsText(), "largest");
    EXPECT_FALSE(layers.At(3).Has("activation")) << "the last layer is linear";
    EXPECT_EQ(CallFunction(program, "leaky", {-8}), -1);
    EXPECT_EQ(CallFunction(program, "leaky", {-800}), -12.5);
    EXPECT_EQ(CallFunction(program, "root", {-49}), 7);
    EXPECT_NEAR(CallFunction(program, "tanh", {0.3}), std::tanh(0.3), 1e-15);
}

TEST(NesoiLanguage, OperatorsBindAsInC)
{
    const Hlir program =
        Check("const real A = 1 + 2 * 3 - 8 / 4 / 2 - -7 % 4;\n"
              "const bool B = 1 < 2 == true || false && false;\n"
              "const int C = false ? 1 : true ? 2 : 3;\nconst bit<64> D = 0xffffffffffffffff;");
    EXPECT_EQ(program.constants.at("A").value, 9);
    EXPECT_EQ(program.constants.at("B").value, 1);
    EXPECT_EQ(program.constants.at("C").value, 2);
    EXPECT_EQ(program.constants.at("D").bits, UINT64_MAX);
}

// The thesis's listings declare neither their headers, their constants nor every parser.
TEST(NesoiLanguage, TheLibraryFillsInWhatAProgramLeavesOut)
{
    const Hlir program = Check(R"(
        class Dense { func Dense(int) }
        parser(tcp, headers out h, metadata inout m) : ipv4 (h.ipv4.protocol), ipv6 (h.ipv6.protocol) {
            start { transition(super) { TYPE_TCP: segment; default: accept; } }
            segment { extract(h.tcp); transition accept; }
        })" + WriteNetwork({1, 2, 1}));
    EXPECT_EQ(program.parsers.size(), 4U);
    EXPECT_EQ(program.methods.count("Dense.Dense"), 1U)
        << "the program's class hides the library's";

    const std::vector<ParserState> states = GetParserStates(program, {3});
    const ParserState& afterEthernet = states[states[0].otherwise];
    EXPECT_EQ(afterEthernet.key->field, "etherType");
    ASSERT_EQ(afterEthernet.cases.size(), 2U) << "both followers' cases, in one selection";
    for (const auto& [type, target] : afterEthernet.cases)
    {
        EXPECT_EQ(states[target].extract, type == 0x800 ? "ipv4" : "ipv6");
        EXPECT_EQ(states[states[states[target].otherwise].cases.at(6)].extract, "tcp");
    }
    EXPECT_EQ(GetParserStates(program, {0}).size(), 1U) << "a layer may stop at Ethernet";
}

TEST(NesoiLanguage, SeveralErrorsEachWithItsCaret)
{
    EXPECT_EQ(
        ErrorsOf("header h {\n\tbit<8> a\n  bit<8> 9;\n}\n/* \xc3\xa9 */ typedef = x;"),
        "a.nesoi:2:10: expected ';' after 'a'\n     bit<8> a\n             ^\n"
        "a.nesoi:3:10: expected the name of a member, found '9'\n      bit<8> 9;\n             ^\n"
        "a.nesoi:5:17: expected a type, found '='\n    /* \xc3\xa9 */ typedef = x;\n               "
        "     ^");
    const std::string errors = ErrorsOf("header h { bool b; }\nconst int N = true;\nnn.input(1)");
    EXPECT_THAT(errors,
                testing::AllOf(HasSubstr(":1:12: "), HasSubstr(":2:15: "), HasSubstr(":3:1: ")));
}

TEST(NesoiLanguage, EachMistakeIsNamed)
{
    const std::string nn = "NeuralNetwork nn = NeuralNetwork(relu)\n";
    const std::string accepts = " { start { transition accept; } }\n";
    const std::string afterEthernet = ", headers h) : ethernet(h.ethernet.";
    const std::string selects =
        ") { start { transition(super) { 7: x; } } x { transition accept; } }\n";
    const std::vector<std::pair<std::string, std::string>> cases{
        {"pars/**/er(p) {}", "expected '='"},
        {"/* open", "1:1: this comment is never closed"},
        {"const int N = 99999999999999999999;", "does not fit 64 bits"},
        {"const bit<4> N = 16;", "does not fit a 'bit<4>'"},
        {"const real R = 1 / 0;", "not finite"},
        {"header h { bit<8> a; bit<8> a; }", "member 'a' is declared twice"},
        {"header h { } struct h { }", "'h' is declared twice"},
        {"struct s { nothing n; }", "unknown type 'nothing'"},
        {"struct a { b x; } struct b { a y; }", "cyclic declarations: a -> b -> a"},
        {"func f(x) { return f(x); }", "cyclic declarations: f -> f"},
        {"func f(x) { if (x > 0) { real y = 1; } return y; }", "unknown name 'y'"},
        {"func f(x) { if (x > 0) return 1; }", "does not return a value on every path"},
        {"activation f(x) { return x && true; }", "'&&' needs a 'bool'"},
        {"activation f(x, y) { return x; }", "takes one parameter"},
        {"class C { func f(int) func f(int) }", "'f(int)' is declared twice"},
        {"parser(a) : b" + accepts + "parser(b) : a" + accepts, "cyclic parsers: a -> b -> a"},
        {"parser(a) { start { transition b; } b { transition start; } }", "cyclic parser"},
        {"parser(a) { first { transition accept; } }", "needs a state named 'start'"},
        {"parser(a) { start { transition nowhere; } }", "unknown state 'nowhere'"},
        {"parser(a) { start { transition accept; }\nparser(b)" + accepts, "2:1: expected '}'"},
        {"parser(a) { start { transition(super) { 1: deny; } } }", "'super' belongs"},
        {"parser(a, headers in h) { start { extract(h.udp); transition accept; } }",
         "direction is 'in'"},
        {"header o { bit<3> x; } parser(a, o h) { start { extract(h); transition deny; } }",
         "whole bytes"},
        {"parser(a, headers h) { start { transition(h.udp.length) { 1: deny; } } }",
         "not extracted on every path"},
        {"parser(a, headers h) : ethernet { start { extract(h.ethernet); transition deny; } }",
         "extracted twice"},
        {"parser(a" + afterEthernet + "etherType" + selects + "parser(b" + afterEthernet +
             "srcAddr" + selects,
         "must test the same field"},
        {"parser(a" + afterEthernet + "etherType" + selects + "parser(b" + afterEthernet +
             "etherType" + selects + nn + "nn.input(1) nn.parse(a) nn.parse(b) nn.add(Dense(1))",
         "for the same value, 7"},
        {"NeuralNetwork nn = NeuralNetwork(sum)", "no method NeuralNetwork(AggregationFunction)"},
        {nn + "nn.add(Dense(1))", "input() must come first"},
        {nn + "nn.input(1) nn.add(3)", "has no method add(int); it has add(Dense)"},
        {nn + "nn.input(hdr.ipv4.tll)", "'ipv4_t' has no member 'tll'"},
        {nn + "nn.input(hdr.ipv6.srcAddr)", "a feature is a field of 1 to 32 bits"},
        {nn + "nn.input(1)", "at least one add()"},
        {WriteNetwork({1, 0}), "from 1 to 16384 neurons"},
        {WriteNetwork({4000, 4000}), "4194304 weights"},
        {"const int N = " + Repeat("(", 100000), "the limit is 64 levels"},
        {"const int N = 1" + Repeat("+1", 100000) + ";", "the limit is 64 levels"},
        {"func f(x) {" + Repeat("if (true) {", 10000), "the limit is 64 levels"},
        {Repeat("@", 100000), "stopped after 20 errors"}};
    for (const auto& [source, message] : cases)
    {
        EXPECT_THAT(ErrorsOf(source), HasSubstr(message)) << source.substr(0, 200);
    }
}

TEST(NesoiLanguage, LongChainsNeitherOverflowNorExplode)
{
    std::string typedefs = "typedef bit<8> t20000;";
    for (int i = 0; i < 20000; ++i)
    {
        typedefs += Concat("typedef t", i + 1, " t", i, ";");
    }
    EXPECT_EQ(Check(typedefs).types.at("t0").width, 8U);
    std::string doubling = "const real R = f80(1); func f0(x) { return x; }";
    for (int i = 0; i < 80; ++i)
    {
        doubling += Concat("func f", i + 1, "(x) { return f", i, "(x) + f", i, "(x); }");
    }
    EXPECT_THAT(ErrorsOf(doubling), HasSubstr("more than 4096 operations"));
}

TEST(NesoiLanguage, ADamagedProgramIsCheckedOrLocated)
{
    const std::string whole = EveryConstruct();
    std::mt19937_64 random(7);
    for (int trial = 0; trial < 1000; ++trial)
    {
        std::string source = whole;
        const std::string patch = whole.substr(random() % whole.size(), trial % 12);
        source.replace(random() % whole.size(), trial % 7, patch);
        const std::string errors = GetInputError([&] { DescribeProgram(Check(source)); });
        ASSERT_TRUE(errors == "no error" || StartsWith(errors, "a.nesoi:")) << errors;
    }
}

} // namespace

} // namespace ns3::innet::nesoi
