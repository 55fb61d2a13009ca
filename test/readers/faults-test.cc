// SPDX-License-Identifier: GPL-2.0-only
//
// Ctrl-C, a kill, a full disk and other runs, as they meet runs, exports and compilations.

#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <csignal>
#include <filesystem>
#include <gmock/gmock.h>
#include <map>
#include <sys/wait.h>
#include <unistd.h>

using namespace ns3::innet;
using testing::HasSubstr;
namespace fs = std::filesystem;

namespace
{

using Words = std::vector<std::string>;
using Files = std::map<std::string, std::string>;

/// Each test has a working folder, with a folder "tmp" for the programs' temporary files.
class Faults : public testing::Test
{
  protected:
    void SetUp() override
    {
        // Built first, since a build must not meet the faults.
        for (const char* name : {"switchml", "export", "compile", "report"})
        {
            GetProgram(Concat("innet-", name));
        }
        fs::create_directory(m_folder.GetPath("tmp"));
        m_options.directory = m_folder.GetPath();
        m_options.environment = {{"TMPDIR", m_folder.GetPath("tmp")}, {"INNET_BUILDER", ""}};
    }

    /// Runs a shell script, in which "$0" is the tool and "$1" a NESOI source.
    ProcessResult Shell(const std::string& script) const
    {
        return RunProcess(
            {"sh", "-c", script, GetProgram("innet"), GetSourcePath("examples/nesoi/flows.nesoi")},
            m_options);
    }

    /// @return All files and folders under @p name, with their contents.
    Files List(const std::string& name = "") const
    {
        Files files;
        for (const auto& entry : fs::recursive_directory_iterator(m_folder.GetPath(name)))
        {
            files[entry.path().lexically_relative(m_folder.GetPath(name))] =
                entry.is_directory() ? "" : ReadBinaryFile(entry.path());
        }
        return files;
    }

    /// Starts an endless run into @p out, and signals it once it writes. @return What ended it.
    int Interrupt(const std::string& out, int signal, bool wholeGroup) const
    {
        const std::string tool = GetProgram("innet");
        const pid_t pid = fork();
        if (pid < 0)
        {
            return 0; // To kill(), -1 would mean every process.
        }
        if (pid == 0)
        {
            setpgid(0, 0);
            std::signal(signal, SIG_DFL);
            for (const auto& [name, value] : m_options.environment)
            {
                setenv(name.c_str(), value.c_str(), 1);
            }
            ReplaceProcess({tool,
                            "run",
                            "switchml",
                            "--elements=1e11",
                            "--trace-packets",
                            "--force",
                            "--out=" + m_folder.GetPath(out)});
        }
        int status = 0;
        while (!fs::exists(m_folder.GetPath(out + "/.partial/packets.csv")))
        {
            if (waitpid(pid, &status, WNOHANG) != 0)
            {
                return 0;
            }
            usleep(1000);
        }
        kill(wholeGroup ? -pid : pid, signal);
        waitpid(pid, &status, 0);
        return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    }

    TemporaryFolder m_folder;
    ProcessOptions m_options;
};

const Words COMMANDS = {R"("$0" run switchml --elements=20000 --workers=2 --pcap)",
                        R"("$0" export switchml --target=bmv2)",
                        R"("$0" compile "$1")"};

} // namespace

TEST_F(Faults, AnInterruptLeavesNothingAndHarmsNothing)
{
    ASSERT_EQ(Shell(R"("$0" run switchml --elements=100 --out=old)").status, 0);
    const Files before = List();
    for (const char* out : {"old", "new"})
    {
        EXPECT_EQ(Interrupt(out, SIGINT, true), SIGINT); // as a terminal sends it
        EXPECT_EQ(Interrupt(out, SIGTERM, false), SIGTERM);
        EXPECT_TRUE(List() == before) << out;
    }

    const Files old = List("old");
    EXPECT_EQ(Interrupt("old", SIGKILL, true), SIGKILL);
    for (const auto& [name, content] : List("old"))
    {
        EXPECT_TRUE(StartsWith(name, ".partial") || old.at(name) == content) << name;
        EXPECT_NE(name, ".partial/summary.json");
    }
    EXPECT_TRUE(fs::exists(m_folder.GetPath("old/summary.json")));
}

TEST_F(Faults, AFullDiskIsAnErrorAndHarmsNothing)
{
    for (const std::string& command : COMMANDS)
    {
        SCOPED_TRACE(command);
        ASSERT_EQ(Shell("rm -rf old; " + command + " --out=old").status, 0);
        const Files before = List();
        std::size_t largest = 0;
        for (const auto& [name, content] : before)
        {
            largest = std::max(largest, content.size());
        }
        // The disk fills at once, or within the last bytes. The limit counts blocks of 512.
        for (const std::size_t blocks : {std::size_t{1}, (largest - 1) / 512})
        {
            for (const char* out : {"old", "new"})
            {
                const ProcessResult full =
                    Shell(Concat("ulimit -f ", blocks, "; ", command, " --force --out=", out));
                EXPECT_EQ(full.status, 2);
                EXPECT_THAT(full.err, HasSubstr("cannot be written"));
                EXPECT_TRUE(List() == before) << blocks << " blocks, into " << out;
            }
        }
    }
    EXPECT_THAT(Shell(R"("$0" compile "$1" --json >/dev/full)").err, HasSubstr("standard output"));
}

TEST_F(Faults, AFolderInTheWayHarmsNothing)
{
    const std::string run = R"("$0" run switchml --elements=100 --out=old --force)";
    ASSERT_EQ(Shell(run + " && mkdir old/timeline.json").status, 0);
    const Files before = List();
    EXPECT_THAT(Shell(run + " --timeline").err, HasSubstr("timeline.json: cannot be written"));
    EXPECT_TRUE(List() == before);
}

TEST_F(Faults, FourAtOnceEachGetAWholeFolder)
{
    for (const auto& [command, stem] : {std::pair{COMMANDS[1], "results/switchml-bmv2-"},
                                        std::pair{COMMANDS[2], "results/compile-"}})
    {
        Shell(command + " --out=alone --force; for n in 1 2 3 4; do " + command + " & done; wait");
        for (int number = 1; number <= 4; ++number)
        {
            EXPECT_TRUE(List(Concat(stem, number)) == List("alone")) << stem << number;
        }
        fs::remove_all(m_folder.GetPath("alone"));
    }
}
