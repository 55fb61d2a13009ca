// SPDX-License-Identifier: GPL-2.0-only

// The commands in the manual, by the rules at the top of commands.toml.

#include "manual.h"

#include "ns3/cli-programs.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <algorithm>
#include <filesystem>
#include <gtest/gtest.h>
#include <set>

namespace ns3::innet
{
namespace
{

namespace fs = std::filesystem;

const Document&
GetRules()
{
    static const Document rules = ReadTomlFile(GetSourcePath("test/docs/commands.toml"));
    return rules;
}

bool
Contains(const Words& words, const std::string& word)
{
    return std::find(words.begin(), words.end(), word) != words.end();
}

/// @return The program that a word of a command stands for, if it is a scenario or a script.
std::optional<std::string>
FindScenario(const std::string& word)
{
    for (const ScenarioInfo& scenario : ListScenarios())
    {
        if (scenario.name == word)
        {
            return "innet-" + word;
        }
    }
    if (StartsWith(word, "scratch/") && EndsWith(word, ".cc") && fs::exists(GetSourcePath(word)))
    {
        return "innet-scratch-" + fs::path(word).stem().string();
    }
    return std::nullopt;
}

/// @return The programs whose flags a command takes.
Words
ListPrograms(const Words& command)
{
    Words programs;
    if (Contains(ListCommandsWithFlags(), command[0]))
    {
        programs.push_back("innet-" + command[0]);
    }
    if (command.size() > 1 && Contains({"run", "sweep", "check", "export"}, command[0]))
    {
        if (const auto scenario = FindScenario(command[1]))
        {
            programs.push_back(*scenario);
        }
    }
    return programs;
}

void
ExpectKnownFlags(const Words& words, const Words& programs)
{
    std::set<std::string> known;
    for (const std::string& program : programs)
    {
        for (const FlagHelp& flag : GetFlagHelp(program))
        {
            known.insert(flag.name);
        }
    }
    const Words unlisted = SplitWords(GetRules().At("unlisted").AsText());
    for (const std::string& word : words)
    {
        const std::string name = word.substr(0, word.find('='));
        if (StartsWith(name, "--") && !StartsWith(name, "--ns3::") && !Contains(unlisted, name))
        {
            EXPECT_EQ(known.count(name), 1U) << "no flag " << name << " in " << Join(words, " ");
        }
    }
}

void
ExpectKnownProgram(const Words& command)
{
    if (command.size() > 1 && ToLower(command[1]) == command[1] && !StartsWith(command[1], "-"))
    {
        EXPECT_TRUE(command[0] != "test" || fs::exists(GetSourcePath("test/" + command[1])))
            << "no suite " << command[1];
        EXPECT_TRUE(command[0] != "bench" ||
                    fs::exists(GetSourcePath("bench/" + command[1] + ".cc")))
            << "no benchmark " << command[1];
    }
}

/// The commands of one page, in order and in one folder, as a reader would type them.
class PageTest : public testing::TestWithParam<std::size_t>
{
  protected:
    void SetUp() override
    {
        fs::create_directory_symlink(GetSourcePath("examples"), m_folder.GetPath("examples"));
        for (const auto& [name, text] : GetRules().At("files").GetMembers())
        {
            m_folder.Write(name, text.AsText());
        }
        m_options.directory = m_folder.GetPath();
        m_options.environment = {{"INNET_BUILT", "1"}}; // GetProgram builds each once.
        m_options.timeoutSeconds = 300;
    }

    void Check(Words command)
    {
        const int status = EndsWith(Join(command, " "), "# exits with 2") ? 2 : 0;
        const auto ends = [](const std::string& word) {
            return Contains({"#", "&&", "|", ">"}, word);
        };
        command.erase(std::find_if(command.begin(), command.end(), ends), command.end());
        for (std::string& word : command)
        {
            word = Join(Split(GetRules().At("same").Get(word, word).AsText(), '\''), "");
        }
        const Words programs = ListPrograms(command);
        ExpectKnownProgram(command);
        if (Contains({"test", "bench", "build", "install", "python"}, command[0]))
        {
            return;
        }
        ExpectKnownFlags(command, programs);
        if (Contains({"calibrate", "validate"}, command[0]) || NeedsTheReadersFile(command) ||
            (command[0] == "report" && Contains(m_sweepFlags, "--out=" + command[1])))
        {
            return;
        }
        if (command[0] == "sweep")
        {
            CheckSweep(command);
        }
        else
        {
            Run(Shorten(command), status);
        }
    }

  private:
    bool NeedsTheReadersFile(const Words& command) const
    {
        return std::any_of(command.begin(), command.end(), [this](const std::string& word) {
            const fs::path path = word.substr(word.find('=') + 1);
            const bool ours = StartsWith(path.string(), "examples/") ||
                              StartsWith(path.string(), "scratch/") || StartsWith(word, "--out=");
            return !ours &&
                   Contains(SplitWords(GetRules().At("inputs").AsText()), path.extension()) &&
                   !fs::exists(m_folder.GetPath(path));
        });
    }

    /// Of two values for one flag the later wins, so the page's own flags hold.
    static Words Shorten(Words command)
    {
        if (command[0] == "run")
        {
            const Words flags = SplitWords(GetRules().At("shorten").Get(command[1], "").AsText());
            command.insert(command.begin() + 2, flags.begin(), flags.end());
        }
        return command;
    }

    void CheckSweep(Words command)
    {
        m_sweepFlags = command;
        command.insert(command.begin() + 2, "--dry-run");
        const Words runs = Split(Trim(Run(command, 0)), '\n');
        for (const std::string& flags : {runs.front(), runs.back()})
        {
            Run(Shorten(SplitWords(Concat("run ", command[1], ' ', flags))), 0);
        }
    }

    std::string Run(const Words& command, int status)
    {
        GetProgram("innet-report");
        for (const std::string& program : ListPrograms(command))
        {
            GetProgram(program);
        }
        const ProcessResult result = RunTool(command, m_options);
        EXPECT_EQ(result.status, status) << Join(command, " ") << "\n" << result.err;
        return result.out;
    }

    TemporaryFolder m_folder;
    ProcessOptions m_options;
    Words m_sweepFlags; ///< Of the last sweep, whose folder is not made.
};

TEST_P(PageTest, ItsCommandsWork)
{
    for (const Words& command : GetManual()[GetParam()].commands)
    {
        SCOPED_TRACE("innet " + Join(command, " "));
        Check(command);
    }
}

TEST_P(PageTest, TheFlagsInItsProseExist)
{
    Words all;
    for (const ScenarioInfo& scenario : ListScenarios())
    {
        all.push_back("innet-" + scenario.name);
    }
    for (const std::string& command : ListCommandsWithFlags())
    {
        all.push_back("innet-" + command);
    }
    const ManualPage& page = GetManual()[GetParam()];
    for (const Words& command : page.commands)
    {
        const Words programs = ListPrograms(command);
        all.insert(all.end(), programs.begin(), programs.end());
    }
    for (const std::string& span : page.spans)
    {
        const Words words = SplitWords(span);
        if (words.size() > 1 && Contains({"innet", "./innet"}, words[0]))
        {
            const Words command(words.begin() + 1, words.end());
            const Words programs = ListPrograms(command);
            ExpectKnownProgram(command);
            const bool namesAScenario = command.size() > 1 && FindScenario(command[1]);
            if (!programs.empty())
            {
                ExpectKnownFlags(command, namesAScenario ? programs : all);
            }
        }
        else if (!words.empty() && (StartsWith(words[0], "--") || FindScenario(words[0])))
        {
            ExpectKnownFlags(words, all);
        }
    }
}

TEST(Tutorial, ShowsWhatItsCommandsPrint)
{
    const std::string name = "docs/start/tutorial.md";
    const TemporaryFolder folder;
    ProcessOptions options;
    options.directory = folder.GetPath();
    Words printed;
    for (const Words& command : GetPage(name).commands)
    {
        const Words lines = Split(RunTool(command, options).out, '\n');
        printed.insert(printed.end(), lines.begin(), lines.end());
    }
    bool isOutput = false;
    for (const std::string& line : Split(ReadTextFile(GetSourcePath(name)), '\n'))
    {
        if (StartsWith(line, "```"))
        {
            isOutput = line == "```text";
        }
        else if (isOutput && Trim(line) != "...")
        {
            EXPECT_TRUE(Contains(printed, line)) << line;
        }
    }
    EXPECT_FALSE(printed.empty());
}

INSTANTIATE_TEST_SUITE_P(Each,
                         PageTest,
                         testing::Range<std::size_t>(0, GetManual().size()),
                         [](const testing::TestParamInfo<std::size_t>& info) {
                             const fs::path path = GetManual()[info.param].name;
                             const std::string name = Concat(path.parent_path().filename().string(),
                                                             "-",
                                                             path.stem().string());
                             return Join(Split(name, '-'), "_");
                         });

} // namespace
} // namespace ns3::innet
