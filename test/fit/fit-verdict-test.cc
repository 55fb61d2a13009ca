// SPDX-License-Identifier: GPL-2.0-only

// P4 source, with what p4c 34b86e9's Tofino compiler and assembler said of it.

#include "ns3/innet-csv.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-fit.h"
#include "ns3/pisa-source.h"
#include "ns3/test-support.h"

#include <gtest/gtest.h>

namespace ns3::innet::pisa
{
namespace
{

/// @return the path of a file in the folder of programs
std::string
PathOf(const std::string& name)
{
    return GetSourcePath("test/fit/programs/" + name);
}

/// @return the stages that @p file takes, or "refused"
std::string
Judge(const std::string& file,
      const std::string& target,
      SourceOptions options,
      std::string& report)
{
    options.forTofino2 = target == "tofino2";
    const Fit fit = FitProgram(ReadP4Source(file, options), LoadTarget(target));
    report = FormatFit(fit) + (fit.violations.empty() ? "" : ToString(fit.violations[0]));
    return fit.violations.empty() ? std::to_string(fit.stages.size()) : "refused";
}

/**
 * Holds the allocator to a table of verdicts. Its column `ours` lists the known differences, of
 * which none may be a fit that the real tools refuse.
 * @param locate Gives the path of a program or a folder, if it is there.
 * @return How many programs were there.
 */
size_t
CompareVerdicts(const std::string& table,
                const std::function<std::optional<std::string>(const std::string&)>& locate)
{
    CsvReader csv(PathOf(table), {"program", "defines", "include", "target", "real", "ours"});
    const auto cell = [&](const char* name) { return csv.GetText(csv.GetColumn(name)); };
    size_t count = 0;
    while (csv.Next())
    {
        SCOPED_TRACE(Concat(table, ":", csv.GetLineNumber()));
        EXPECT_TRUE(cell("real") != "refused" || cell("ours").empty());
        const std::optional<std::string> file = locate(cell("program"));
        const std::optional<std::string> folder =
            cell("include").empty() ? "" : locate(cell("include"));
        if (file && folder)
        {
            std::string report;
            EXPECT_EQ(Judge(*file,
                            cell("target"),
                            {*folder, Join(SplitWords(cell("defines")), ",")},
                            report),
                      cell(cell("ours").empty() ? "real" : "ours"))
                << report;
            ++count;
        }
    }
    return count;
}

TEST(Verdicts, OfWholePrograms)
{
    EXPECT_GE(CompareVerdicts("verdicts.csv", PathOf), 30);
}

TEST(Verdicts, OfPublicPrograms)
{
    if (CompareVerdicts("public-verdicts.csv", FindData) == 0)
    {
        GTEST_SKIP() << "INNET_DATA names no folder with clones of the public programs";
    }
}

TEST(Verdicts, OfSingleRules)
{
    const TemporaryFolder folder;
    size_t count = 0;
    for (const std::string& line : Split(ReadTextFile(PathOf("rules.txt")), '\n'))
    {
        if (line.empty() || line[0] == '#')
        {
            continue;
        }
        const std::vector<std::string> words = SplitWords(line);
        const std::vector<std::string> verdicts = Split(words.at(1), '/');
        EXPECT_TRUE(verdicts[0] != "refused" || verdicts.size() == 1) << line;
        std::string text;
        for (const std::string& macro :
             Split("BODY " + Join({words.begin() + 2, words.end()}, " "), '$'))
        {
            text += "#define " + macro + "\n";
        }
        std::string report;
        const std::string file = folder.Write("line.p4", text + "#include \"rule.p4\"\n");
        EXPECT_EQ(Judge(file, "tofino", {PathOf("")}, report), verdicts.back()) << line << report;
        ++count;
    }
    EXPECT_GT(count, 0);
}

} // namespace
} // namespace ns3::innet::pisa
