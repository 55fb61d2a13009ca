// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWEEP_FIXTURE_H
#define SWEEP_FIXTURE_H

#include "ns3/innet-csv.h"
#include "ns3/innet-text-file.h"
#include "ns3/test-support.h"

#include <csignal>
#include <filesystem>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <map>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

namespace ns3::innet
{

using Words = std::vector<std::string>;
using Row = std::map<std::string, std::string>;

/// Text that a shell, gnuplot, a browser and a spreadsheet would each act on, given the chance.
constexpr const char* AWKWARD = R"(=$(touch made) `touch made` '"; &#x3c; %s @a \ <script>x)";

/// A program that runs beside the test, and is killed with this object.
class Background
{
  public:
    /// Starts it in @p directory, with its output in the file @p log there.
    Background(const Words& words, const std::string& directory, const std::string& log)
    {
        WriteFileAtomically(directory + "/" + log, "");
        std::fflush(nullptr);
        m_pid = fork();
        if (m_pid == 0)
        {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            std::signal(SIGINT, SIG_DFL);
            if (chdir(directory.c_str()) == 0 && std::freopen(log.c_str(), "w", stdout) != nullptr)
            {
                dup2(STDOUT_FILENO, STDERR_FILENO);
                ReplaceProcess(words);
            }
            _exit(127);
        }
    }

    ~Background()
    {
        Stop(SIGKILL);
    }

    Background(const Background&) = delete;
    Background& operator=(const Background&) = delete;

    /// Sends a signal, or 0 for none, and waits. @return The exit status, or 128 plus the signal.
    int Stop(int signal)
    {
        int status = 0;
        if (m_pid > 0)
        {
            kill(m_pid, signal);
            waitpid(std::exchange(m_pid, 0), &status, 0);
        }
        return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }

  private:
    pid_t m_pid; ///< 0 once it has ended.
};

/// @return Whether @p condition came to hold, within minutes.
inline bool
Await(const std::function<bool()>& condition)
{
    for (int i = 0; i < 2000 && !condition(); ++i)
    {
        usleep(60000);
    }
    return condition();
}

/// A working folder, in which the scenario of test/sweep/fixture is run, swept and reported.
class SweepFixture : public testing::Test
{
  protected:
    /// @return The scenario's program.
    static std::string GetScenario()
    {
        return GetProgram("test-sweep-fixture");
    }

    /// @return The command for a sweep in which each run leaves a mark for CountStarts.
    static Words MakeSweep(const Words& flags)
    {
        Words words = {GetProgram("innet-sweep"), GetScenario(), "--journal=journal"};
        words.insert(words.end(), flags.begin(), flags.end());
        return words;
    }

    /// Runs a command in the folder.
    ProcessResult Call(const Words& words, ProcessOptions options = {}) const
    {
        options.directory = m_folder.GetPath();
        return RunProcess(words, options);
    }

    /// Sweeps the scenario.
    ProcessResult Sweep(const Words& flags) const
    {
        return Call(MakeSweep(flags));
    }

    /// @return How many runs of sweeps have started.
    std::size_t CountStarts() const
    {
        return Exists("journal") ? Read("journal").size() : 0;
    }

    /// @return Whether the folder has a file.
    bool Exists(const std::string& name) const
    {
        return std::filesystem::exists(m_folder.GetPath(name));
    }

    /// @return A file of the folder.
    std::string Read(const std::string& name) const
    {
        return ReadBinaryFile(m_folder.GetPath(name));
    }

    /// @return The rows of a table of the folder that has the column @p known.
    std::vector<Row> ReadRows(const std::string& name, const std::string& known = "RngRun") const
    {
        std::vector<Row> rows;
        for (CsvReader csv(m_folder.GetPath(name), {known}); csv.Next();)
        {
            Row& row = rows.emplace_back();
            for (std::size_t i = 0; i < csv.GetHeader().size(); ++i)
            {
                row[csv.GetHeader()[i]] = csv.GetText(i);
            }
        }
        return rows;
    }

    /// @return The status of each run of a sweep, separated by blanks.
    std::string ListStatuses(const std::string& sweep) const
    {
        Words statuses;
        for (const Row& row : ReadRows(sweep + "/results.csv"))
        {
            statuses.push_back(row.at("status"));
        }
        return Join(statuses, " ");
    }

    /// @return Whether any part of AWKWARD was run as a command.
    bool RanText() const
    {
        for (const auto& entry : std::filesystem::recursive_directory_iterator(m_folder.GetPath()))
        {
            if (entry.path().filename() == "made")
            {
                return true;
            }
        }
        return false;
    }

    TemporaryFolder m_folder; ///< The working directory of every command.
};

} // namespace ns3::innet

#endif // SWEEP_FIXTURE_H
