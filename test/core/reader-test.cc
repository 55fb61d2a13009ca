// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-csv.h"
#include "ns3/innet-error.h"
#include "ns3/innet-profile.h"
#include "ns3/innet-text-file.h"
#include "ns3/test-support.h"

#include <cmath>
#include <gmock/gmock.h>

using namespace ns3::innet;
using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

namespace
{

/// @return The columns "size" and "rate" of a table, row by row.
std::vector<double>
ReadTable(const std::string& text, CsvHeader header = CsvHeader::REQUIRED)
{
    const TemporaryFolder folder;
    CsvReader csv(folder.Write("t.csv", text), {"size", "rate"}, header);
    std::vector<double> values;
    while (csv.Next())
    {
        values.push_back(csv.GetReal(csv.GetColumn("size")));
        values.push_back(csv.GetReal(csv.GetColumn("rate")));
    }
    return values;
}

std::string
GetTableError(const std::string& text)
{
    return GetInputError([&] { ReadTable(text); });
}

std::string
ToUtf16(const std::string& ascii)
{
    std::string wide = "\xFF\xFE";
    for (const char c : ascii)
    {
        wide += {c, 0};
    }
    return wide;
}

} // namespace

TEST(Csv, ReadsATableHoweverItWasSaved)
{
    for (const std::string& text : {"size,rate\n1,2.5\n3,4\n"s,
                                    "\xEF\xBB\xBFsize,rate\r\n1,2.5\r\n3,4"s,
                                    "size,rate\r1,2.5\r3,4\r"s,
                                    "Size\tRATE\n1\t2.5\t\n\n3\t4 \n"s,
                                    "size;rate\n1;2,5\n;\n3;4\n"s,
                                    "sep=;\nsize;rate\n1;2,5\n3;4\n"s,
                                    "Results of run 7, by size\n\nsize,rate\n1,2.5\n3,4\n"s,
                                    "# note\nrate,note,size\n\"2.5\",\"a,\"\"b\n\",1\n4,,3\n"s,
                                    "size,\trate\n1,\t2.5\n3,\t4\n"s,
                                    ToUtf16("size\trate\r\n1\t2.5\r\n3\t4\r\n")})
    {
        EXPECT_THAT(ReadTable(text), ElementsAre(1, 2.5, 3, 4)) << text;
    }
    EXPECT_THAT(ReadTable("1,2.5\n3,4\n", CsvHeader::OPTIONAL), ElementsAre(1, 2.5, 3, 4));
}

TEST(Csv, ErrorsNameTheLineAndColumn)
{
    EXPECT_THAT(GetTableError("size,rate\n1,2\n\n3,x\n"), HasSubstr("t.csv:4: rate: 'x' is not a"));
    EXPECT_THAT(GetTableError("size,rate\n1\n"), HasSubstr("t.csv:2: rate: a number is missing"));
    EXPECT_THAT(GetTableError("size,rate\n1,2,5\n"), HasSubstr("t.csv:2: this row has 3 cells"));
    EXPECT_THAT(GetTableError("size,speed\n1,2\n"), HasSubstr("t.csv:1: no column 'rate'"));
    EXPECT_THAT(GetTableError("size,rate\n\"1,234\",2\n"), HasSubstr("thousands or decimals"));
    EXPECT_THAT(GetTableError("size,rate\n1,\"2\n"), HasSubstr("t.csv:2: a quotation mark"));
    EXPECT_THAT(GetTableError("size,rate\n#DIV/0!,2\n"), HasSubstr("t.csv:2: size: '#DIV/0!'"));
    EXPECT_THAT(GetTableError("size,rate\n#N/A,2\n"), HasSubstr("t.csv:2: size: '#N/A'"));
    EXPECT_THAT(GetTableError("size,rate\n1,nan\n"), HasSubstr("not a finite number"));
    EXPECT_THAT(GetTableError("size\n\0"s), HasSubstr("t.csv:2: this is not text"));
}

TEST(Csv, WrittenTextStaysText)
{
    const TemporaryFolder folder;
    CsvWriter table(folder.GetPath("t.csv"), {"a", "b", "c"});
    table.AddRow("=1+1", "say \"x\", y", -0.5);
    table.Close();
    EXPECT_EQ(ReadTextFile(folder.GetPath("t.csv")), "a,b,c\n'=1+1,\"say \"\"x\"\", y\",-0.5\n");
}

TEST(Files, LimitsAndAFullDiskAreErrors)
{
    const TemporaryFolder folder;
    const std::string path = folder.Write("big", std::string(2000, 'x'));
    EXPECT_THAT(GetInputError([&] { ReadTextFile(path, 1000); }), HasSubstr("limit of 1kB"));
    EXPECT_THAT(GetInputError([&] { ReadTextFile(folder.GetPath()); }), HasSubstr("directory"));
    OutputFile full("/dev/full");
    full.Write("x");
    EXPECT_THAT(GetInputError([&] { full.Close(); }), HasSubstr("No space left"));
}

TEST(Document, ErrorsNameTheLineAndKey)
{
    const Document json = ParseJson("{\n\"a\": [\n{\"b\": [1,\n2.5\n]}]}", "x.json");
    EXPECT_EQ(GetInputError([&] { json.At("a").At(0).At("b").At(1).AsInteger(); }),
              "x.json:4: a[0].b[1]: '2.5' is not a whole number");
    EXPECT_EQ(GetInputError([&] { json.At("c"); }), "x.json:1: the key 'c' is missing");
    const Document toml = ParseToml("z = 1\n[chip]\nstagse = 12\n", "x.toml");
    EXPECT_EQ(toml.GetMembers()[0].first, "z");
    EXPECT_EQ(GetInputError([&] { toml.At("chip").AllowOnly({"stages"}); }),
              "x.toml:3: chip.stagse: unknown key; did you mean stages?");
    EXPECT_THAT(GetInputError([] { ParseJson("{\n\"a\": 1,\n}", "x"); }),
                HasSubstr("x:3: not valid"));
    EXPECT_THAT(GetInputError([] { ParseJson(R"({"a":1,"a":2})", "x"); }), HasSubstr("twice"));
    EXPECT_THAT(GetInputError([] { ParseToml("a = \n", "x"); }), HasSubstr("x:1: not valid TOML"));
}

TEST(Document, DeepNestingIsRefused)
{
    EXPECT_THAT(GetInputError([] { ParseJson(std::string(100000, '['), "x"); }),
                HasSubstr("nested"));
}

TEST(Document, JsonReadsBack)
{
    const Document value =
        Document::Map({{"text", "q\"\\\n\t\x01 \xC3\xA9 \xF0\x9F\x99\x82"},
                       {"numbers", Document::List({UINT64_MAX, INT64_MIN, 0.1, 1e300})},
                       {"nested", Document::List({Document::Map(), true, Document()})}});
    EXPECT_EQ(ParseJson(value.ToJson(), ""), value);
    EXPECT_EQ(ParseJson(value.ToJson(false), ""), value);
    EXPECT_EQ(ParseJson(Document("caf\xE9").ToJson(), "").AsText(), "caf\xEF\xBF\xBD");
    EXPECT_EQ(Document::List({5.0, 0.1, NAN}).ToJson(false), "[5,0.1,null]");
}

TEST(Profile, KindAndFormatAreChecked)
{
    const TemporaryFolder folder;
    const std::string later = folder.Write("p.toml", "format = 2\nkind = 'pisa'\n");
    EXPECT_THAT(GetInputError([&] { LoadProfile(later, "pisa"); }), HasSubstr("a later release"));
    EXPECT_THAT(GetInputError([] { LoadProfile("tofino", "gpu"); }), HasSubstr("is for 'pisa'"));
    EXPECT_THAT(GetInputError([] { LoadProfile("tofnio", "pisa"); }), HasSubstr("mean tofino?"));
}
