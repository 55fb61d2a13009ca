// SPDX-License-Identifier: GPL-2.0-only
//
// The installed product, away from the checkout, and as a library of another CMake project.

#include "ns3/innet-text-file.h"
#include "ns3/test-support.h"

#include <filesystem>
#include <gmock/gmock.h>
#include <memory>

using namespace ns3::innet;
using testing::HasSubstr;

namespace
{

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// Runs a command that must succeed. @return What it printed.
std::string
Succeed(const Words& words)
{
    const ProcessResult result = RunProcess(words);
    EXPECT_EQ(result.status, 0) << testing::PrintToString(words) << result.out << result.err;
    return result.out;
}

/// Installs the build under one prefix and then moves it, as a package manager does.
class Installed : public testing::Test
{
  protected:
    static void SetUpTestSuite()
    {
        g_root = std::make_unique<TemporaryFolder>();
        const fs::path build = fs::path(GetProgram("all")).parent_path().parent_path();
        Succeed({"cmake", "--install", build, "--prefix", g_root->GetPath("staged")});
        fs::rename(g_root->GetPath("staged"), GetPrefix());
    }

    static void TearDownTestSuite()
    {
        g_root.reset();
    }

    static std::string GetPrefix()
    {
        return g_root->GetPath("the prefix");
    }

    /// @return The command that runs the installed tool in m_folder, with no environment.
    Words Tool(const Words& words) const
    {
        Words command = {"env", "-i", "-C", m_folder.GetPath(), "PATH=" + GetEnvironment("PATH")};
        command.push_back(GetPrefix() + "/bin/innet");
        command.insert(command.end(), words.begin(), words.end());
        return command;
    }

    TemporaryFolder m_folder;

  private:
    static inline std::unique_ptr<TemporaryFolder> g_root;
};

TEST_F(Installed, EveryScenarioAndCommandIsThere)
{
    int scenarios = 0;
    for (LineReader lines(m_folder.Write("list", Succeed(Tool({"list"})))); lines.Next();)
    {
        EXPECT_THAT(Succeed(Tool({"run", lines.GetWords().at(0), "--help"})), HasSubstr("--out"));
        ++scenarios;
    }
    EXPECT_GE(scenarios, 8);
    for (const char* command :
         {"sweep", "report", "check", "compile", "export", "calibrate", "validate"})
    {
        EXPECT_THAT(Succeed(Tool({command, "--help"})), HasSubstr(command));
    }
}

TEST_F(Installed, RunsReportsAndExportsFromAnEmptyFolder)
{
    Succeed(Tool({"run", "switchml", "--elements=1000", "--loss=0.01", "--out=run"}));
    EXPECT_THAT(ReadTextFile(m_folder.GetPath("run/report.html")), HasSubstr("<svg"));
    Succeed(Tool({"export", "qtaccel", "--target=fpga", "--out=rtl"}));
    EXPECT_FALSE(fs::is_empty(m_folder.GetPath("rtl")));

    const ProcessResult script = RunProcess(Tool({"run", "mine.cc"}));
    EXPECT_EQ(script.status, 2);
    EXPECT_THAT(script.err, HasSubstr("find_package(innet-ml)"));
}

TEST_F(Installed, PythonDrivesItFromDebiansFolderAndFromAWheel)
{
    const std::string python = "/usr/bin/python3";
    if (!fs::exists(python) ||
        RunProcess({python, "-c", "import setuptools, wheel, pip"}).status != 0)
    {
        GTEST_SKIP() << python << " lacks pip, setuptools or wheel";
    }
    m_folder.Write("c.py", "def stop(switch): print('ports', len(switch.ports), end='; ')");
    const std::string script = m_folder.Write("mine.py", R"(import innet
print(innet.run("p4", hosts=2, controller="c.py").metrics["packets_out"]))");
    const auto succeed = [&](const std::string& variable, const std::string& program) {
        const Words command = {"env", "-i", "-C", m_folder.GetPath(), variable, program, script};
        EXPECT_EQ(Succeed(command), "ports 2; 20\n");
    };
    succeed("PYTHONPATH=" + GetPrefix() + "/lib/python3/dist-packages", python);
    EXPECT_EQ(Succeed(Tool({"python", script})), "ports 2; 20\n");

    // From a copy, as pip writes beside the sources.
    const fs::path copy = m_folder.GetPath("copy");
    fs::create_directories(copy / "docs/reference");
    for (const char* name : {"pyproject.toml", "VERSION", "python", "docs/reference/python.md"})
    {
        fs::copy(GetSourcePath(name), copy / name, fs::copy_options::recursive);
    }
    const std::string wheels = m_folder.GetPath("wheels");
    const std::string inside = m_folder.GetPath("the venv/bin/python");
    Succeed({python, "-mpip", "wheel", "--no-index", "--no-build-isolation", "-w", wheels, copy});
    Succeed({python, "-mvenv", "--without-pip", m_folder.GetPath("the venv")});
    Succeed({python, "-mpip", "--python", inside, "install", "--no-index", "-f", wheels, "innet"});
    fs::remove_all(copy);
    succeed("PATH=" + GetPrefix() + "/bin", inside);
}

TEST_F(Installed, AnOutsideProjectFindsItAndTheToolRunsItsProgram)
{
    fs::copy_file(GetSourcePath("scratch/cache.cc"), m_folder.GetPath("mine.cc"));
    m_folder.Write("CMakeLists.txt", R"(
        cmake_minimum_required(VERSION 3.16)
        project(mine CXX)
        find_package(innet-ml 0.1 REQUIRED)
        add_executable(mine mine.cc)
        target_link_libraries(mine innet-ml::innet-ml innet-ml::pisa)
    )");
    const std::string build = m_folder.GetPath("build");
    Succeed({"cmake",
             "-GNinja",
             "-S",
             m_folder.GetPath(),
             "-B",
             build,
             "-DCMAKE_PREFIX_PATH=" + GetPrefix()});
    Succeed({"cmake", "--build", build});

    Succeed(Tool({"run", "build/mine", "--out=run"}));
    EXPECT_TRUE(fs::exists(m_folder.GetPath("run/report.html")));
    EXPECT_THAT(Succeed(Tool({"check", "build/mine", "--target=tofino"})), HasSubstr("fits"));
    EXPECT_THAT(RunProcess(Tool({"run", "build/other"})).err, HasSubstr("no such program"));
}

TEST(Subproject, BuildsOnlyWhatTheOuterProjectLinks)
{
    const TemporaryFolder folder;
    folder.Write("mine.cc", "int main() {}\n");
    folder.Write("CMakeLists.txt", R"(
        cmake_minimum_required(VERSION 3.16)
        project(mine CXX)
        include(FetchContent)
        FetchContent_Declare(innet-ml SOURCE_DIR "${CHECKOUT}")
        FetchContent_MakeAvailable(innet-ml)
        add_executable(mine mine.cc)
        target_link_libraries(mine innet-ml::pisa)
    )");
    const std::string build = folder.GetPath("build");
    Succeed({"cmake",
             "-GNinja",
             "-S",
             folder.GetPath(),
             "-B",
             build,
             "-DCHECKOUT=" + GetSourcePath("")});
    const std::string commands = Succeed({"ninja", "-C", build, "-t", "commands", "all"});
    EXPECT_THAT(commands, HasSubstr("helper-pisa.cc"));
    for (const char* unwanted : {"-test.cc", "/cli-", "-opal", "-Werror"})
    {
        EXPECT_THAT(commands, testing::Not(HasSubstr(unwanted)));
    }
}

} // namespace
