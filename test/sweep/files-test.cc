// SPDX-License-Identifier: GPL-2.0-only
//
// No command loses a user's file or an earlier result, whatever is in the folder or goes wrong.

#include "sweep-fixture.h"

#include <set>
#include <sys/stat.h>

namespace ns3::innet
{
namespace
{

namespace fs = std::filesystem;
using testing::HasSubstr;
using Files = std::map<std::string, std::string>;

/// Kills a program before its CUT_AT-th change of a name under "victim", and logs what it syncs.
constexpr const char* POWER_CUT = R"(
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
static void Step(const char* path) {
    static int steps;
    if (strstr(path, "victim") && ++steps == atoi(getenv("CUT_AT"))) raise(SIGKILL);
}
int rename(const char* from, const char* to) {
    Step(to);
    return ((int (*)(const char*, const char*))dlsym(RTLD_NEXT, "rename"))(from, to);
}
int remove(const char* path) {
    Step(path);
    return ((int (*)(const char*))dlsym(RTLD_NEXT, "remove"))(path);
}
int fsync(int file) {
    struct stat status;
    const int log = open("synced", O_WRONLY | O_APPEND);
    return fstat(file, &status) || write(log, &status.st_ino, sizeof(ino_t)) < 0 || close(log);
}
)";

class FilesTest : public SweepFixture
{
  protected:
    void SetUp() override
    {
        GetProgram("innet-report"); // Built first, since a build must not meet the faults.
        GetProgram("innet-sweep");
    }

    /// Runs the tool in a shell, after @p before. A word Q stands for the scenario.
    ProcessResult Tool(const std::string& command, const std::string& before = "") const
    {
        Words words = {"sh", "-c", before + "\nexec \"$@\"", "sh", GetProgram("innet")};
        for (const std::string& word : SplitWords(command))
        {
            words.push_back(word == "Q" ? GetScenario() : word);
        }
        ProcessOptions options;
        options.environment = {{"INNET_BUILDER", ""}};
        return Call(words, options);
    }

    /// @return All under a folder, with the files' contents. A summary goes without its "host".
    Files List(const std::string& folder) const
    {
        Files files;
        for (const auto& entry : fs::recursive_directory_iterator(m_folder.GetPath(folder)))
        {
            const std::string text = entry.is_directory() ? "" : ReadBinaryFile(entry.path());
            files[entry.path().lexically_relative(m_folder.GetPath(folder))] =
                text.substr(0, text.find("\"host\":"));
        }
        return files;
    }

    /// Leaves what release 0.1.0 would have: the same files, with no record of them.
    void ForgetRecord(const std::string& folder) const
    {
        fs::remove(m_folder.GetPath(folder + "/.innet-files.json"));
    }
};

TEST_F(FilesTest, AUsersPageOrFigureIsRefusedAndWithForceKept)
{
    for (const auto& [command, name] : {std::pair{"run", "report.html"},
                                        {"run", "plots/throughput.svg"},
                                        {"run", "plots/cells.dat"},
                                        {"sweep", "report.html"},
                                        {"sweep", "plots/jobs_per_s.gp"}})
    {
        SCOPED_TRACE(Concat(command, ", ", name));
        fs::remove_all(m_folder.GetPath("a"));
        const std::string path = Concat("a/", name);
        m_folder.Write(path, "mine");
        const Files before = List("a");
        const bool run = command == std::string("run");
        const std::string words = Concat(command, " Q --out=a ", run ? "--plots" : "--jobs=5,9");
        const ProcessResult refused = Tool(words);
        EXPECT_EQ(refused.status, 2);
        EXPECT_THAT(refused.err, HasSubstr(Concat("already holds ", name)));
        EXPECT_EQ(Read(path), "mine");
        EXPECT_TRUE(!run || List("a") == before);
        EXPECT_EQ(Tool(words + " --force").status, 0);
        EXPECT_EQ(Read(path + ".kept-1"), "mine");
    }
}

TEST_F(FilesTest, ARestyledCopyOfAFigureStays)
{
    for (const bool recorded : {true, false})
    {
        ASSERT_EQ(Tool("run Q --plots --force --out=a").status, 0);
        const Words copies = {"a/plots/fig3", "a/plots/throughput-2"};
        for (const std::string& copy : copies)
        {
            const std::string name = fs::path(copy).filename();
            m_folder.Write(copy + ".gp",
                           ReplaceFirst(Read("a/plots/throughput.gp"), "throughput", name));
            m_folder.Write(copy + ".dat", "1 2");
            m_folder.Write(copy + ".svg", "<svg/>");
        }
        for (const char* command : {"report a", "run Q --force --out=a"})
        {
            if (!recorded)
            {
                ForgetRecord("a");
            }
            const ProcessResult result = Tool(command);
            EXPECT_EQ(result.status, 0) << result.err;
            for (const std::string& copy : copies)
            {
                EXPECT_TRUE(Exists(copy + ".gp") && Exists(copy + ".dat") && Exists(copy + ".svg"));
            }
        }
        EXPECT_FALSE(Exists("a/plots/cells.gp")) << "it was ours";
        EXPECT_FALSE(Exists("a/report.html.kept-1"));
    }
}

TEST_F(FilesTest, AFileThatTheUserChangedIsNeitherRemovedNorReplaced)
{
    ASSERT_EQ(Tool("run Q --plots --out=a").status, 0);
    m_folder.Write("a/plots/throughput.gp", "restyled");
    const Files before = List("a");
    const ProcessResult refused = Tool("report a");
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr("plots/throughput.gp, which was changed"));
    EXPECT_TRUE(List("a") == before);

    m_folder.Write("a/cells.csv", "annotated");
    ASSERT_EQ(Tool("run Q --force --out=a").status, 0);
    EXPECT_EQ(Read("a/cells.csv"), "annotated");
    EXPECT_EQ(Read("a/plots/throughput.gp.kept-1"), "restyled");
}

TEST_F(FilesTest, ExportCompileAndCalibrateKeepAChangedFileToo)
{
    for (const char* program : {"export", "switchml", "compile", "calibrate"})
    {
        GetProgram(Concat("innet-", program));
    }
    fs::copy(GetSourcePath("examples/nesoi/flows.nesoi"), m_folder.GetPath("n.nesoi"));
    for (const auto& [command, path] :
         {std::pair{"export switchml --target=bmv2 --out=e", "e/switchml.p4"},
          {"compile n.nesoi --emit=hlir --out=c", "c/hlir.json"},
          {"calibrate --fit=false --out=p.toml", "p.toml"}})
    {
        ASSERT_EQ(Tool(command).status, 0) << command;
        const std::string written = Read(path);
        EXPECT_EQ(Tool(Concat(command, " --force")).status, 0);
        EXPECT_FALSE(Exists(Concat(path, ".kept-1")));
        m_folder.Write(path, "edited");
        EXPECT_EQ(Tool(Concat(command, " --force")).status, 0);
        EXPECT_EQ(Read(Concat(path, ".kept-1")), "edited");
        EXPECT_EQ(Read(path), written);
    }
}

TEST_F(FilesTest, NoFinishedRowIsLostWithoutForce)
{
    ASSERT_EQ(Tool("sweep Q --jobs=2,4 --out=b").status, 0);
    for (const bool keepsRuns : {true, false})
    {
        const Files before = List("b");
        for (const char* other : {"--load=0.1,0.2", "--jobs=2", "--jobs=4,8 --collect"})
        {
            EXPECT_EQ(Tool(Concat("sweep Q --out=b ", other)).status, 2) << other << keepsRuns;
            EXPECT_TRUE(List("b") == before) << other;
        }
        fs::remove_all(m_folder.GetPath("b/runs"));
    }
    EXPECT_EQ(Tool("sweep Q --load=0.1,0.2,0.3 --out=b --force").status, 0);
    EXPECT_EQ(ListStatuses("b"), "ok ok ok");

    // A sweep with a mistake in every run has nothing to lose.
    EXPECT_EQ(Tool("sweep Q --load=7,8 --out=c").status, 2);
    EXPECT_EQ(Tool("sweep Q --load=0.7,0.8 --out=c").status, 0);
}

TEST_F(FilesTest, ARunThatASweepMakesAgainKeepsTheUsersFiles)
{
    m_folder.Write("index", "number");
    m_folder.Write("number", "1");
    ASSERT_EQ(Tool("sweep Q --index=index --out=s").status, 0);
    const std::string notes = "s/" + ReadRows("s/results.csv").at(0).at("folder") + "/notes.txt";
    m_folder.Write(notes, "mine");
    m_folder.Write("number", "2");
    ASSERT_EQ(Tool("sweep Q --index=index --out=s --force").status, 0);
    EXPECT_EQ(ReadRows("s/results.csv").at(0).at("number"), "2");
    EXPECT_TRUE(Exists(notes));
}

TEST_F(FilesTest, ADiskThatFillsInThePageLeavesTheRunAsBefore)
{
    ASSERT_EQ(Tool("run Q --jobs=20 --out=a").status, 0);
    const Files before = List("a");
    // In blocks of 512 bytes: too few for a figure, and then too few for the page alone.
    for (const std::size_t blocks : {std::size_t{8}, Read("a/report.html").size() * 3 / 4 / 512})
    {
        for (const char* command : {"run Q --jobs=21 --force --out=a", "report a"})
        {
            const ProcessResult full = Tool(command, Concat("ulimit -f ", blocks));
            EXPECT_EQ(full.status, 2) << command << ", " << blocks;
            EXPECT_THAT(full.err, HasSubstr("cannot be written"));
            EXPECT_TRUE(List("a") == before) << command << ", " << blocks;
        }
    }
}

TEST_F(FilesTest, ADiskThatFillsLeavesAWidenedSweepsTablesAndPageAsBefore)
{
    ASSERT_EQ(Tool("sweep Q --jobs=5,6 --out=s").status, 0);
    const Files before = List("s");
    EXPECT_EQ(Tool("sweep Q --jobs=5,6,8000 --out=s", "ulimit -f 128").status, 2);
    EXPECT_TRUE(List("s") == before);

    // Here the new run fits, and is kept for the next call.
    const std::string limit = Concat("ulimit -f ", Read("s/report.html").size() * 3 / 4 / 512);
    EXPECT_EQ(Tool("sweep Q --jobs=5,6,7 --out=s", limit).status, 2);
    Files after = List("s");
    for (const auto& [name, content] : before)
    {
        EXPECT_TRUE(after[name] == content) << name;
    }
    EXPECT_THAT(Tool("sweep Q --jobs=5,6,7 --out=s").err, HasSubstr("3 done before"));
}

TEST_F(FilesTest, AMistakeInAScriptsPlotDoesNotCostTheRun)
{
    const ProcessResult result =
        Call({GetProgram("innet"), "run", GetScenario(), "--label=no such column", "--out=a"});
    EXPECT_EQ(result.status, 0);
    EXPECT_THAT(result.err, HasSubstr("absent"));
    EXPECT_TRUE(Exists("a/summary.json"));
    EXPECT_FALSE(Exists("a/report.html") || Exists("a/plots"));
}

TEST_F(FilesTest, APowerCutAtAnyStepLeavesTheOldResultOrTheNew)
{
    m_folder.Write("cut.c", POWER_CUT);
    const ProcessResult built =
        Call(SplitWords("cc -D_GNU_SOURCE -shared -fPIC -o cut.so cut.c -ldl"));
    ASSERT_EQ(built.status, 0) << built.err;
    const std::string noGnuplot = "PATH=/nonexistent\n";
    const std::string replace = "run Q --jobs=7 --force --out=";
    ASSERT_EQ(Tool("run Q --jobs=3 --timeline --out=old", noGnuplot).status, 0);
    ASSERT_EQ(Tool(replace + "new", noGnuplot).status, 0);
    const auto getInode = [](const fs::path& path) {
        struct stat status = {};
        stat(path.c_str(), &status);
        return std::string(reinterpret_cast<const char*>(&status.st_ino), sizeof(ino_t));
    };
    std::set<std::string> outcomes;
    for (int step = 1, status = 1; status != 0; ++step)
    {
        ASSERT_LT(step, 200);
        const fs::path victim = m_folder.GetPath("victim");
        fs::remove_all(victim);
        fs::copy(m_folder.GetPath("old"),
                 victim,
                 fs::copy_options::recursive | fs::copy_options::create_hard_links);
        m_folder.Write("synced", "");
        status = Tool(replace + "victim",
                      Concat(noGnuplot,
                             "export LD_PRELOAD=./cut.so ASAN_OPTIONS=verify_asan_link_order=0 ",
                             "CUT_AT=",
                             step))
                     .status;
        // The cut takes the content of each new file that was not forced to the disk.
        const std::string synced = Read("synced");
        for (const auto& entry : fs::recursive_directory_iterator(victim))
        {
            if (entry.is_regular_file() && entry.hard_link_count() == 1 &&
                synced.find(getInode(entry.path())) == std::string::npos)
            {
                fs::resize_file(entry.path(), 0);
            }
        }
        const ProcessResult read = Tool("report victim --out=page --force", noGnuplot);
        ASSERT_EQ(read.status, 0) << "step " << step << ": " << read.err;
        fs::remove_all(victim / ".partial");
        const Files left = List("victim");
        outcomes.insert(left == List("old") ? "old" : left == List("new") ? "new" : Concat(step));
    }
    EXPECT_THAT(outcomes, testing::ElementsAre("new", "old"));
}

TEST_F(FilesTest, ASweepLeavesNothingInTheFolderOfALiveRun)
{
    m_folder.Write("gate", "");
    Words run = {GetProgram("innet"), "run", GetScenario(), "--out=a"};
    run.insert(run.end(), {"--jobs=300", "--gate=gate", "--journal=journal"});
    Background live(run, m_folder.GetPath(), "log");
    ASSERT_TRUE(Await([this] { return CountStarts() == 1; })) << Read("log");
    const ProcessResult refused = Tool("sweep Q --jobs=5,6 --out=a");
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr("in use by another run"));
    fs::remove(m_folder.GetPath("gate"));
    EXPECT_EQ(live.Stop(0), 0);
    EXPECT_TRUE(Exists("a/report.html"));
    EXPECT_FALSE(Exists("a/sweep.json") || Exists("a/runs"));
}

} // namespace
} // namespace ns3::innet
