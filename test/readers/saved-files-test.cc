// SPDX-License-Identifier: GPL-2.0-only
//
// Gives each reader its file from samples.toml as people save it, through the program that uses it.

#include "ns3/innet-csv.h"
#include "ns3/innet-fields.h"
#include "ns3/test-support.h"

#include <algorithm>
#include <filesystem>
#include <gmock/gmock.h>

using namespace ns3::innet;
using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

namespace
{

using Words = std::vector<std::string>;

const Document&
GetSamples()
{
    static const Document samples = ReadTomlFile(GetSourcePath("test/readers/samples.toml"));
    return samples;
}

Words
ListSamples()
{
    Words names;
    for (const auto& [name, sample] : GetSamples().GetMembers())
    {
        names.push_back(name);
    }
    return names;
}

std::string
Replace(const std::string& text, char from, const std::string& to)
{
    return Join(Split(text, from), to);
}

std::string
SwapCase(std::string text)
{
    for (char& c : text)
    {
        c = static_cast<char>(std::isalpha(c) != 0 ? c ^ ('a' - 'A') : c);
    }
    return text;
}

/// As a German spreadsheet saves it. In a format that has no cells, this is a typing error.
std::string
UseSemicolons(const std::string& text, char separator)
{
    std::string out = Replace(Replace(text, ',', ";"), separator, ";");
    for (std::size_t at = 1; at < out.size(); ++at)
    {
        out[at] = out[at] == '.' && std::isdigit(out[at - 1]) != 0 ? ',' : out[at];
    }
    return out;
}

std::vector<std::pair<std::string, std::string>>
MakeVariants(const std::string& text, char separator)
{
    return {{"crlf", Replace(text, '\n', "\r\n")},
            {"mark", "\xEF\xBB\xBF" + text},
            {"tabs", Replace(text, separator, "\t")},
            {"blanks", Replace(text, '\n', " \t\n")},
            {"empty", "\n" + Replace(text, '\n', "\n\n")},
            {"unended", std::string(Trim(text))},
            {"case", SwapCase(text)},
            {"title", "Measured in the lab on day 3\n\n" + text},
            {"semicolons", UseSemicolons(text, separator)}};
}

class SavedFile : public testing::TestWithParam<std::string>
{
  protected:
    void SetUp() override
    {
        for (const auto& [name, sample] : GetSamples().GetMembers())
        {
            m_folder.Write(name, sample.Get("text", "").AsText());
        }
    }

    /// @return How the program ended. Its output is all that it computed.
    ProcessResult Run(const Words& command) const
    {
        Words words = {GetProgram("innet-" + command[0]), "--json"};
        for (std::size_t i = 1; i < command.size(); ++i)
        {
            words.push_back(command[i].find('@') != std::string::npos
                                ? Replace(command[i], '@', GetSourcePath(""))
                                : Replace(command[i], '%', m_folder.GetPath()));
        }
        if (command[0] == "calibrate")
        {
            return RunProcess(words);
        }
        words.insert(words.end(), {"--force", "--out=" + m_folder.GetPath("out")});
        ProcessResult result = RunProcess(words);
        if (result.status == 0)
        {
            const Document summary = ParseJson(result.out, "summary");
            result.out = summary.At("metrics").ToJson();
            for (const Document& file : summary.GetItems("files"))
            {
                const bool isResult = file.AsText() != "report.json";
                result.out +=
                    isResult ? ReadTextFile(m_folder.GetPath("out/" + file.AsText())) : "";
            }
        }
        return result;
    }

    TemporaryFolder m_folder;
};

Words
ReadFields(const std::string& line)
{
    LineReader lines = LineReader::FromText("f", line);
    NextRow(lines);
    SkipTitle(lines);
    return GetFields(lines);
}

/// @return The numbers of a table that need have no header.
std::vector<double>
ReadNumbers(const std::string& text, const Words& columns = {})
{
    const TemporaryFolder folder;
    std::vector<double> numbers;
    for (CsvReader csv(folder.Write("t", text), columns, CsvHeader::OPTIONAL); csv.Next();)
    {
        for (std::size_t cell = 0; cell < csv.GetSize(); ++cell)
        {
            numbers.push_back(csv.GetReal(cell));
        }
    }
    return numbers;
}

} // namespace

TEST_P(SavedFile, GivesTheSameResultOrNamesTheCause)
{
    const Document& sample = GetSamples().At(GetParam());
    const Words command = SplitWords(sample.At("run").AsText());
    std::string text = sample.Get("text", "").AsText();
    if (sample.Has("copy"))
    {
        text = ReadTextFile(GetSourcePath(sample.At("copy").AsText()));
    }
    if (sample.Has("written"))
    {
        Run({command.begin(), command.end() - 1});
        text = ReadTextFile(m_folder.GetPath("out/" + sample.At("written").AsText()));
    }
    m_folder.Write(GetParam(), text);
    const ProcessResult plain = Run(command);
    ASSERT_EQ(plain.status, 0) << plain.err;

    const Document refusals = sample.Get("refuses", Document::Map());
    for (const auto& [variant, saved] :
         MakeVariants(text, sample.Get("separator", " ").AsText()[0]))
    {
        SCOPED_TRACE(variant);
        const std::string path = m_folder.Write(GetParam(), saved);
        const ProcessResult result = Run(command);
        if (const Document* cause = refusals.Find(variant))
        {
            EXPECT_EQ(result.status, 2);
            EXPECT_THAT(result.err, testing::AllOf(HasSubstr(path), HasSubstr(cause->AsText())));
        }
        else
        {
            EXPECT_TRUE(result.status == 0 && result.out == plain.out) << result.err;
        }
    }

    // The file is sparse, and reading it all would take a minute.
    const std::string path = m_folder.GetPath(GetParam());
    std::filesystem::resize_file(path, uint64_t{16} << 30);
    EXPECT_THAT(Run(command).err, HasSubstr(path + ": is larger than the limit of "));
}

INSTANTIATE_TEST_SUITE_P(Each, SavedFile, testing::ValuesIn(ListSamples()), [](const auto& info) {
    return Replace(Replace(info.param, '.', "_"), '-', "_");
});

TEST(Fields, ComeThroughASpreadsheet)
{
    for (const char* text : {"7 0.5us",
                             "7,0.5us,,",
                             "7, 0.5us",
                             "7\t0,5us",
                             "\"7\",\"0,5us\"",
                             ";;\n7;0,5us;",
                             "Sizes of 1,000 flows, 2024\nsize,delay\n7 0.5us"})
    {
        EXPECT_THAT(ReadFields(text), ElementsAre("7", "0.5us")) << text;
    }
    EXPECT_THAT(ReadFields("conv(3,3) 1"), ElementsAre("conv(3,3)", "1"));
    EXPECT_THAT(ReadFields("O 0\n1 1"), ElementsAre("O", "0")) << "a typing error is no title";
    EXPECT_THAT(GetInputError([] { ReadFields("1,000 50"); }), HasSubstr("f:1: '1,000' may mean"));
    EXPECT_THAT(GetInputError([] { ReadFields("1.000;50"); }), HasSubstr("f:1: '1.000' may mean"));
    EXPECT_THAT(GetInputError([] { ReadFields("1;;3"); }), HasSubstr("f:1: cell 2 is empty"));
}

TEST(Tables, TitlesAndMarksAreNotMisread)
{
    EXPECT_THAT(ReadNumbers("Day,3\na,b\n1,2\n", {"a", "b"}), ElementsAre(1, 2));
    EXPECT_THAT(ReadNumbers("One, two\nThree, four\na;b\n1,5;2\n", {"a", "b"}),
                ElementsAre(1.5, 2));
    EXPECT_THAT(ReadNumbers("1.250;0.500\n"), ElementsAre(1.25, 0.5));
    EXPECT_THAT(GetInputError([] { ReadNumbers("1.250;0,5\n"); }), HasSubstr("'1.250' may mean"));
    EXPECT_THAT(GetInputError([] { ReadNumbers("PK\3\4"); }), HasSubstr("save it as CSV"));

    const TemporaryFolder folder;
    folder.Write("data-rank-0.csv", "0,5\n-1,25\n3\n");
    const ScenarioRun column("switchml", {"--dtype=float32", "--input=" + folder.GetPath()});
    EXPECT_THAT(column.GetResult().err, HasSubstr("numbers with decimal commas"));
}

TEST(Tables, OfARunMayBeSavedAgainBeforeTheReport)
{
    const ScenarioRun run("switchml", {"--elements=100"});
    const auto plot = [&run](const std::string& table) {
        WriteFileAtomically(run.GetPath("throughput.csv"), table);
        ProcessOptions noGnuplot;
        noGnuplot.environment = {{"PATH", run.GetPath()}};
        EXPECT_EQ(RunProcess({GetProgram("innet-report"), run.GetPath()}, noGnuplot).status, 0);
        return ReadTextFile(run.GetPath("plots/throughput.dat"));
    };
    EXPECT_EQ(plot("start_us,end_us,elements,elements_per_s\n0,0.5,3,6000000\n"),
              plot("Elements per s;End us;Start us;Elements\r\n6000000;0,5;0;3"));
}

TEST(Text, MayBeUtf8Latin1OrMarkedUtf16)
{
    const TemporaryFolder folder;
    for (const std::string& saved : {std::string("5\xC2\xB5s"),
                                     std::string("\xEF\xBB\xBF"
                                                 "5\xC2\xB5s"),
                                     std::string("5\xB5s"),
                                     std::string("\xFF\xFE"
                                                 "5\0\xB5\0s\0",
                                                 8),
                                     std::string("\xFE\xFF\0"
                                                 "5\0\xB5\0s",
                                                 8)})
    {
        EXPECT_EQ(ReadTextFile(folder.Write("text", saved)), "5\xC2\xB5s");
    }
    EXPECT_EQ(ReadTextFile(folder.Write("text", "caf\xE9")), "caf\xC3\xA9");
}
