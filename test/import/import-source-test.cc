// SPDX-License-Identifier: GPL-2.0-only

// P4 source: what the language's specification says a program does, where mistakes are reported,
// which files are read, and the limits.

#include "ns3/innet-text.h"
#include "ns3/pisa-engine.h"
#include "ns3/pisa-import.h"
#include "ns3/test-support.h"

#include <gmock/gmock.h>
#include <random>
#include <sys/stat.h>

namespace ns3::innet::pisa
{
namespace
{

using testing::HasSubstr;

/// What is outermost stands on line 3, the control's declarations on line 9, and its body on 11.
constexpr const char* FRAME = R"(#include <v1model.p4>
header h_t { bit<8> a; bit<8> b; bit<16> c; } struct H { h_t h; h_t[2] more; } struct M {}
OUTERMOST
parser P(packet_in p, out H hdr, inout M m, inout standard_metadata_t std) {
    state start { p.extract(hdr.h); transition accept; } }
control None(inout H hdr, inout M m) { apply {} }
control E(inout H hdr, inout M m, inout standard_metadata_t std) { apply {} }
control I(inout H hdr, inout M m, inout standard_metadata_t std) {
LOCALS
apply { h_t h = hdr.h;
BODY
hdr.h = h; } }
control D(packet_out p, in H hdr) { apply { p.emit(hdr); } }
V1Switch(P(), None(), I(), E(), None(), D()) main;
)";

std::string
Repeat(const std::string& text, size_t times)
{
    return Join(std::vector(times, text), "");
}

/// @return @p times declarations, in each of which @ is its number and $ the one before
std::string
Chain(const std::string& text, size_t times)
{
    std::string all;
    for (size_t i = 1; i <= times; ++i)
    {
        all += Join(Split(Join(Split(text, '@'), Concat(i)), '$'), Concat(i - 1));
    }
    return all;
}

class Source : public testing::Test
{
  protected:
    static std::string Fill(const std::string& body,
                            const std::string& locals = "",
                            const std::string& outermost = "")
    {
        return ReplaceFirst(ReplaceFirst(ReplaceFirst(FRAME, "BODY", body), "LOCALS", locals),
                            "OUTERMOST",
                            outermost);
    }

    Program Load(const std::string& text) const
    {
        return LoadP4Program(folder.Write("main.p4", text), options);
    }

    /// @return what becomes of the packet 05 03 1234
    std::string Run(const std::string& text) const
    {
        const std::vector<uint8_t> out =
            Engine(Load(text)).Process({5, 3, 0x12, 0x34}, 0).at(0).bytes;
        return Value::FromBytes(out.data(), out.size()).ToHex();
    }

    std::string ErrorOf(const std::string& text) const
    {
        return GetInputError([&] { Load(text); });
    }

    const TemporaryFolder folder;
    SourceOptions options;
};

TEST_F(Source, ArgumentsAreCopiedInAndOutFromLeftToRight)
{
    const std::string functions = R"(
        void both(inout bit<8> x, in bit<8> y) { x = x + 1; x = x + y; }
        void two(out bit<8> x, out bit<8> y) { y = 2; x = 1; }
        bit<8> next(inout bit<8> x) { x = x + 1; return x; }
        T pick<T>(in bool first, in T x, in T y) { if (first) { return x; } return y; })";
    for (const auto& [body, result] :
         {std::pair("both(h.a, h.a);", "0xb031234"),
          {"two(h.a, h.a);", "0x2031234"},
          {"h.b = h.a + next(h.a);", "0x60b1234"},
          {"h.b = next(h.a) + h.a;", "0x60c1234"},
          {"if (h.a == 9 && next(h.b) > 0) { h.c = 0; }", "0x5031234"},
          {"h.c = pick(y = 16w7, x = h.c, first = h.a < h.b);", "0x5030007"},
          {"h = { h.b, h.a, h.c };", "0x3051234"}})
    {
        EXPECT_EQ(Run(Fill(body, "", functions)), result) << body;
    }
    EXPECT_EQ(Run(Fill("stop(hdr.h.a);", "action stop(inout bit<8> x) { x = 9; exit; }")),
              "0x9031234");
    EXPECT_EQ(Run(Fill("set(hdr.h.a); h.b = hdr.h.b;",
                       "action set(inout bit<8> x) { x = 9; hdr.h.b = hdr.h.a; }")),
              "0x5051234");
}

TEST_F(Source, HasLoopsSwitchesStacksAndInstances)
{
    for (const auto& [body, result] :
         {std::pair("for (bit<8> i in 1..4) { if (i == h.b) { continue; } h.a += i; }",
                    "0xc031234"),
          {"for (bit<8> i = 0; i < 9; i = i + 1) { if (i == h.b) { break; } h.c = h.c << 1; }",
           "0x50391a0"},
          {"switch (h.a) { 4: 5: { h.b = 1; } default: { h.b = 2; } }", "0x5011234"},
          {"hdr.more[h.a - 4] = h; hdr.more.pop_front(1); h.c[11:4] = 0;", "0x503100405031234"},
          {"one.apply(h.a); two.apply(h.b); one.apply(h.b);", "0x6061234"},
          {"switch (t.apply().action_run) { twice: { h.a = 1; } } h.c = hdr.h.c;", "0x1032468"}})
    {
        const std::string locals = R"(Add(1) one; Add(2) two;
            action twice() { hdr.h.c = hdr.h.c * 2; }
            table t { key = { hdr.h.a: ternary; } actions = { twice; NoAction; }
                      const entries = { 4 &&& 6: twice(); _: NoAction(); } })";
        EXPECT_EQ(
            Run(Fill(body, locals, "control Add(inout bit<8> x)(bit<8> n) { apply { x += n; } }")),
            result)
            << body;
    }
}

/// Constants are folded by other code than that which runs packets.
TEST_F(Source, RandomExpressionsHaveTheirValuesWhetherFoldedOrRun)
{
    std::mt19937 random(3);
    using Term = std::pair<std::string, uint8_t>;
    const std::function<Term(int)> make = [&](int depth) -> Term {
        if (depth == 0)
        {
            const uint8_t number =
                random() % 2 == 0 ? random() : (1U << random() % 9) - random() % 2;
            const std::vector<Term> leaves = {{"h.a", 5}, {"h.c[7:0]", 0x34}};
            return random() % 3 == 0 ? leaves[random() % 2] : Term(Concat("8w", +number), number);
        }
        const auto [x, a] = make(depth - 1);
        const auto [y, b] = make(random() % depth);
        const auto signedA = static_cast<int8_t>(a);
        const std::vector<Term> terms = {
            {Concat(x, " + ", y), a + b},
            {Concat(x, " - ", y), a - b},
            {Concat(x, " * ", y), a * b},
            {Concat(x, " / (", y, " | 1)"), a / (b | 1)},
            {Concat(x, " % 8"), a % 8},
            {Concat(x, " |+| ", y), std::min(a + b, 255)},
            {Concat(x, " |-| ", y), std::max(a - b, 0)},
            {Concat(x, " & ~", y), a & ~b},
            {Concat(x, " ^ -", y), a ^ -b},
            {Concat(x, " << ", y), b < 8 ? a << b : 0},
            {Concat("(bit<8>)((int<8>)", x, " >> ", y, ")"), signedA >> std::min<int>(b, 7)},
            {Concat("(", x, " ++ ", y, ")[10:3]"), (a << 8 | b) >> 3},
            {Concat("(int<8>)", x, " < (int<8>)", y, " ? 8w1 : ", y),
             signedA < static_cast<int8_t>(b) ? 1 : b}};
        const Term& term = terms[random() % terms.size()];
        return {Concat("(", term.first, ")"), term.second};
    };
    std::string body;
    for (int i = 1; i <= 500; ++i)
    {
        const auto [text, value] = make(3);
        body += Concat("if (", text, " != ", +value, ") { hdr.h.c = ", i, "; exit; }\n");
    }
    EXPECT_EQ(Run(Fill(body)), "0x5031234") << "the last digits number the wrong one";
}

TEST_F(Source, MistakesHaveTheirFileLineAndColumn)
{
    for (const auto& [body, message] :
         {std::pair("  h.a   =   /* so */ h.d;", "main.p4:11:24: h_t has no field 'd'"),
          {"h.a = h.c;", "main.p4:11:9: expected bit<8>, but this is bit<16>"},
          {"h.a = 1 h.b = 2;", "main.p4:11:9: expected ';'"},
          {"hrd.h.a = 1;", "main.p4:11:1: 'hrd' is not declared"},
          {"if (h.a) {}", "main.p4:11:7: a condition must be a bool"},
          {"assert(h.a == 1);", "main.p4:11:1: the extern 'assert' is not supported"},
          {"for (bit<8> i = 0; i < h.a; i += 1) {}", "bounds are not constants is not supported"},
          {"#error too few ports", "main.p4:11:2: #error too few ports"},
          {"#include \"absent.p4\"", "main.p4:11:10: there is no file 'absent.p4'; --include"}})
    {
        EXPECT_THAT(ErrorOf(Fill(body)), HasSubstr(message));
    }
    EXPECT_THAT(ErrorOf(Fill("", "action unused() { hdr.h.e = 1; }")), HasSubstr("main.p4:9:25:"));
    folder.Write("inner/types.p4", "\n\ntypedef octet byte_t;\n");
    EXPECT_THAT(ErrorOf(Fill("", "", "#include \"inner/types.p4\"")),
                HasSubstr("inner/types.p4:3:9: 'octet' is not declared"));
    EXPECT_THAT(ErrorOf("#include <psa.p4>\n"), HasSubstr("architecture 'psa' is not supported"));
    EXPECT_THAT(ErrorOf("header_type h { fields { a : 8; } }"), HasSubstr("P4-14 is not"));
    EXPECT_THAT(ErrorOf("#include <tna.p4>\n"), HasSubstr("a package called 'main'"));
}

TEST_F(Source, TakesFoldersAndMacrosAndFilesAsTheyAreSaved)
{
    folder.Write("lib/first.p4", "#pragma once\n#include \"second.p4\"\nconst bit<8> N = M2;\n");
    folder.Write("lib/second.p4",
                 "\xEF\xBB\xBF#define M2 \\\r\n  (2 * SIZE) // it's 5 \xC2\xB5s\r\n");
    folder.Write("other/latin.p4", "/* caf\xE9 */ const bit<8> L = 1;");
    std::string wide = "\xFF\xFE";
    for (const char c : Fill("h.a = N; h.b = F(L, 1);",
                             "",
                             "#include <first.p4>\n#include <first.p4>\n#include \"latin.p4\"\n"
                             "#ifdef NEVER\n#include \"absent.p4\"\n#endif"))
    {
        wide += {c, '\0'};
    }
    options = {Concat(folder.GetPath("lib"), ",", folder.GetPath("other")), "SIZE=4,F(x,y)=x+y"};
    EXPECT_EQ(Run(wide), "0x8021234");
    options.includes = folder.GetPath("absent");
    EXPECT_THAT(ErrorOf(wide), HasSubstr("--include: there is no folder"));
}

TEST_F(Source, NamesAndMacrosStayText)
{
    const std::string mark = folder.GetPath("mark");
    const std::string name = "-o $(touch mark) `a`; 'b'.p4";
    folder.Write(name, "const bit<8> N = 7;");
    options.defines = Concat("UNUSED=$(touch ", mark, ")");
    EXPECT_EQ(Run(Fill("h.a = N;", "", Concat("#include \"", name, "\""))), "0x7031234");
    EXPECT_NE(access(mark.c_str(), F_OK), 0);
    options.defines = "-o" + mark;
    EXPECT_THAT(ErrorOf(Fill("")), HasSubstr("--define: expected NAME or NAME=VALUE"));
}

TEST_F(Source, IncludesOnlyPlainFiles)
{
    ASSERT_EQ(mkfifo(folder.GetPath("pipe").c_str(), 0600), 0);
    for (const char* line : {"#include \"pipe\"", "#include <.>"})
    {
        EXPECT_THAT(ErrorOf(Fill("", "", line)), HasSubstr("is not a plain file"));
    }
    EXPECT_THAT(ErrorOf("#include \"main.p4\"\n"), HasSubstr("main.p4:1:"));
}

TEST_F(Source, RefusesWhatIsBeyondItsLimits)
{
    const std::string nested = "nested more than 500 deep";
    const std::vector<std::pair<std::string, std::string>> cases = {
        {Fill("h.a = " + Repeat("(", 50000)), nested},
        {Fill("h.a = " + Repeat("-", 50000)), nested},
        {Fill("h.a = h.a" + Repeat(" + h.b", 50000)), nested},
        {Fill(Repeat("{", 50000)), nested},
        {Fill(Repeat("if (h.a == 1) {} else ", 5000) + "{}"), nested},
        {Fill(Repeat("tuple<", 50000)), nested},
        {Fill("f900();", "", "void f0() {}" + Chain("void f@() { f$(); }", 900)), nested},
        {Fill("f60();", "", "void f0() {}" + Chain("void f@() { f$(); f$(); }", 60)), "too large"},
        {Fill("", "", "struct s0 {}" + Chain("struct s@ { s$ a; s$ b; }", 60)), "262144 parts"},
        {Fill("for (bit<32> i in 0..4000000000) {}"), "more than 4096 rounds"},
        {Fill("bit<16385> x;"), "from 0 to 16384"},
        {Fill("h.a = 1 << 4000000000;"), "more than 16384 bits"},
        {Fill("h_t[513] x;"), "from 0 to 512"},
        {Fill(Repeat(";", 2'000'000)), "more than 2000000 tokens"},
        {Concat("#define M0 ", Repeat("x", 999), "\n", Chain("#define M@ M$ M$\n", 60), "M60"),
         "more than 16 MiB of text"},
        {Fill(std::string(16 << 20, ' ')), "larger than the limit of 16MiB"}};
    for (const auto& [text, message] : cases)
    {
        EXPECT_THAT(ErrorOf(text), HasSubstr(message));
    }
    EXPECT_EQ(Run(Fill(Repeat("if (h.a > 1) {", 200) + "h.b = 0;" + Repeat("}", 200))),
              "0x5001234");
}

} // namespace
} // namespace ns3::innet::pisa
