// SPDX-License-Identifier: GPL-2.0-only

// --processes, as a user runs it. The reference is always the run in one process.

#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <csignal>
#include <filesystem>
#include <gmock/gmock.h>
#include <map>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace ns3::innet
{
namespace
{

namespace fs = std::filesystem;
using testing::HasSubstr;
using Files = std::map<std::string, std::string>;

constexpr const char* FAULTS = " --loss=0.01 --duplicate=0.01 --corrupt=0.01 --jitter=700ns";

/// @return All that a run has written, but for what tells of the host.
Files
ReadResults(const std::string& folder)
{
    Files files;
    for (const fs::path& path : fs::directory_iterator(folder))
    {
        const std::string text = ReadBinaryFile(path);
        if (path.filename() != "report.html" && path.filename() != ".innet-files.json")
        {
            files[path.filename()] = text.substr(0, text.find("\n  \"host\": {"));
        }
    }
    return files;
}

class ProcessesTest : public testing::Test
{
  protected:
    void SetUp() override
    {
        if (!FindOnPath("mpirun.openmpi"))
        {
            GTEST_SKIP() << "Open MPI is not installed; `./innet install mpi` installs it";
        }
    }

    static ScenarioRun Run(const std::string& command, uint32_t processes)
    {
        const std::vector<std::string> words =
            SplitWords(Concat(command, " --processes=", processes));
        return {words[0], {words.begin() + 1, words.end()}};
    }

    /// Expects @p processes to write what one does, which ends with @p status.
    static void ExpectSame(const std::string& command, uint32_t processes, int status = 0)
    {
        SCOPED_TRACE(command);
        const ScenarioRun one = Run(command, 1);
        const ScenarioRun split = Run(command, processes);
        ASSERT_EQ(one.GetResult().status, status) << one.GetResult().err;
        ASSERT_EQ(split.GetResult().status, status) << split.GetResult().err;
        EXPECT_EQ(split.GetResult().err, one.GetResult().err);
        Files files = ReadResults(split.GetPath());
        for (const auto& [name, text] : ReadResults(one.GetPath()))
        {
            EXPECT_EQ(files[name], text) << name;
        }
        const Document parts = split.GetSummary().At("host").At("processes");
        ASSERT_EQ(parts.GetItems().size(), processes);
        for (const Document& part : parts.GetItems())
        {
            EXPECT_GT(part.At("sent_frames").AsReal(), 0);
        }
    }

    /// Expects two processes to end with @p error, said once, and to leave no folder.
    static void ExpectRefused(const std::string& command, const std::string& error)
    {
        const ScenarioRun run = Run(command, 2);
        EXPECT_EQ(run.GetResult().status, 2) << command;
        EXPECT_THAT(run.GetResult().err, HasSubstr(error));
        EXPECT_EQ(Split(Trim(run.GetResult().err), '\n').size(), 1U) << run.GetResult().err;
        EXPECT_FALSE(fs::exists(run.GetPath()));
    }

    TemporaryFolder m_folder;
};

TEST_F(ProcessesTest, AnAllReduceIsTheSameUnderFaults)
{
    const std::string base = Concat("switchml --elements=3000 --iterations=2", FAULTS);
    ExpectSame(base + " --topology=fat-tree:4 --workers=13 --dtype=float32", 3);
    ExpectSame(base + " --workers=5 --algorithm=ring --transport=socket", 2);
    ExpectSame(base + " --topology=leaf-spine:3x2x3 --algorithm=ps --jobs=2", 2);
}

TEST_F(ProcessesTest, FramesThatArriveTogetherKeepTheirOrder)
{
    // With no jitter, every frame meets others, and which of them finds room is a matter of order.
    ExpectSame("p4 --topology=fat-tree:4 --flow-bytes=200KB --buffer=20KB", 4);
    ExpectSame("switchml --topology=fat-tree:4 --elements=3000 --algorithm=ps "
               "--SchedulerType=ns3::HeapScheduler",
               2);
}

TEST_F(ProcessesTest, ADeadWorkerFailsTheRunAlike)
{
    ExpectSame("switchml --elements=5000 --topology=leaf-spine:2x2x2 --algorithm=ring "
               "--dead-worker=3 --death-time=20us --patience=1ms",
               2,
               1);
}

TEST_F(ProcessesTest, EachRanksSumsAreWritten)
{
    for (int rank = 0; rank < 3; ++rank)
    {
        m_folder.Write(Concat("data-rank-", rank, ".csv"), Concat(rank, ",7,", 100 * rank));
    }
    ExpectSame("switchml --workers=3 --input=" + m_folder.GetPath(), 3);
}

TEST_F(ProcessesTest, FlowsAreTheSameOverUdpAndRoce)
{
    const std::string base = "p4 --topology=fat-tree:4 --load=0.9 --flow-bytes=50KB";
    ExpectSame(base + FAULTS, 2);
    ExpectSame(base + " --transport=roce --buffer=300KB --ecn-min=5KB --ecn-max=20KB --loss=0.002",
               3);
}

TEST_F(ProcessesTest, ADeadlockThatCrossesProcessesIsFound)
{
    constexpr int SIZE = 7;
    std::string ring = Concat(2 * SIZE, ' ', SIZE, ' ', 2 * SIZE, '\n');
    std::string links;
    std::string flows = Concat(SIZE, '\n');
    for (int i = 0; i < SIZE; ++i)
    {
        ring += Concat(SIZE + i, ' ');
        links += Concat(i, ' ', SIZE + i, " 100Gbps 1us 0\n");
        links += Concat(SIZE + i, ' ', SIZE + (i + 1) % SIZE, " 100Gbps 1us 0\n");
        flows += Concat(i, ' ', (i + 3) % SIZE, " 3 100 5000000 0\n");
    }
    const std::string command = "p4 --transport=roce --ecn=false --buffer=400KB --topology=" +
                                m_folder.Write("ring.txt", ring + "\n" + links) +
                                " --flow-file=" + m_folder.Write("flows.txt", flows);
    ExpectSame(command, 2, 1);
    EXPECT_THAT(Run(command, 1).GetResult().err, HasSubstr("a PFC deadlock"));
}

TEST_F(ProcessesTest, CollectivesAreTheSame)
{
    const std::string base = "collective --bytes=256KiB --iterations=2 --loss=0.002 ";
    ExpectSame(base + "--nodes=3 --algorithm=tree", 3);
    ExpectSame(base + "--nodes=2 --op=alltoall", 2);
    ExpectSame(base + "--nodes=3 --algorithm=atp", 2);
}

TEST_F(ProcessesTest, TrainingIsTheSame)
{
    const std::string layers =
        m_folder.Write("layers.txt",
                       "DATA\n2\n"
                       "a -1 3000 NONE 0 3000 NONE 0 3000 ALLREDUCE 8192 100\n"
                       "b -1 3000 NONE 0 3000 NONE 0 3000 ALLREDUCE 4096 100\n");
    ExpectSame("training --workers=4 --iterations=2 --straggler-delay=9us --workload=" + layers +
                   FAULTS,
               2);
}

TEST_F(ProcessesTest, JobsOnServersAreTheSame)
{
    const std::string layers =
        m_folder.Write("layers.txt",
                       "DATA\n2\n"
                       "a -1 3000 NONE 0 3000 NONE 0 3000 ALLREDUCE 65536 100\n"
                       "b -1 3000 NONE 0 3000 NONE 0 3000 ALLREDUCE 4096 100\n");
    ExpectSame("training --host=dgx-h100 --nodes=4 --jobs=2 --iterations=2 --straggler-delay=9us "
               "--loss=0.002 --workload=" +
                   layers,
               3);
}

TEST_F(ProcessesTest, WhatCannotBeSplitIsRefused)
{
    ExpectRefused("switchml --pcap", "--processes cannot go with --pcap");
    ExpectRefused("switchml --fidelity=fast", "cannot go with --fidelity=fast");
    ExpectRefused("switchml --delay=0", "--processes can be at most 1 here");
    ExpectRefused("p4 --transport=tcp", "cannot go with TCP");
}

TEST_F(ProcessesTest, AnErrorModelThatAllShareKeepsTheGlobalOrder)
{
    const std::string command = "p4 --topology=leaf-spine:3x2x2 --ns3::innet::EthernetNetDevice::"
                                "ReceiveErrorModel=ns3::RateErrorModel[ErrorRate=0.0001]";
    const ScenarioRun usual = Run(command, 1);
    const ScenarioRun ordered = Run(command + " --SchedulerType=ns3::HeapScheduler", 1);
    EXPECT_EQ(ReadBinaryFile(usual.GetPath() + "/flows.csv"),
              ReadBinaryFile(ordered.GetPath() + "/flows.csv"));
    ExpectRefused(command, "cannot go with a default ReceiveErrorModel");
}

TEST_F(ProcessesTest, InputFromAPipeIsRefused)
{
    // The processes would find it empty, and run with no entries.
    ExpectRefused("p4 --entries=/dev/stdin", "cannot go with --entries=/dev/stdin");
    const std::string config = m_folder.Write("run.toml", "entries = \"/dev/stdin\"\n");
    ExpectRefused("p4 --config=" + config, "cannot go with /dev/stdin");
    const std::string pipe = m_folder.GetPath("flows");
    ASSERT_EQ(mkfifo(pipe.c_str(), S_IRWXU), 0);
    ExpectRefused("p4 --flow-file=" + pipe, "save it as a file");
}

TEST_F(ProcessesTest, AStaleCopyOfAnInputIsRefused)
{
    // Two working directories stand for two machines.
    const TemporaryFolder other;
    const auto run = [&](const std::string& othersSize) {
        const std::string flows = "Nodes 2\nConnections 1\n1->0 start 0 size ";
        m_folder.Write("flows.cm", flows + "3000\n");
        other.Write("flows.cm", flows + othersSize + "\n");
        std::vector<std::string> words =
            SplitWords("mpirun.openmpi --quiet --allow-run-as-root --oversubscribe --bind-to none "
                       "--mca plm isolated --mca ras ^slurm --mca btl self,vader "
                       "--mca oob_tcp_if_include lo");
        for (const std::string& folder : {m_folder.GetPath(), other.GetPath()})
        {
            words.insert(words.end(), {"-np", "1", "--wdir", folder, GetProgram("innet-p4")});
            words.insert(words.end(), {"--flow-file=flows.cm", "--processes=2", "--out=out", ":"});
        }
        words.pop_back();
        return RunProcess(words);
    };
    const ProcessResult stale = run("9000");
    EXPECT_EQ(stale.status, 2);
    EXPECT_THAT(stale.err, HasSubstr("flows.cm: differs between the processes"));
    EXPECT_EQ(run("3000").status, 0);
}

TEST_F(ProcessesTest, AnErrorInOneProcessEndsAll)
{
    // Only the second switch has a link so long that its headroom does not fit.
    const std::string topology = m_folder.Write("topology.txt",
                                                "4 2 3\n2 3\n0 2 100Gbps 1us 0\n"
                                                "2 3 100Gbps 1us 0\n1 3 100Gbps 1ms 0\n");
    ExpectRefused("p4 --transport=roce --buffer=1MB --topology=" + topology,
                  "--buffer: switch 's3'");
}

/// @return The processes that @p parent has started.
std::vector<int>
ListChildren(int parent)
{
    std::vector<int> children;
    for (const fs::path& entry : fs::directory_iterator("/proc"))
    {
        int child = 0;
        int itsParent = 0;
        if (std::FILE* file = std::fopen((entry / "stat").c_str(), "re"))
        {
            if (std::fscanf(file, "%d (%*[^)]) %*c %d", &child, &itsParent) == 2 && // NOLINT
                itsParent == parent)
            {
                children.push_back(child);
            }
            std::fclose(file);
        }
    }
    return children;
}

TEST_F(ProcessesTest, IfOneDiesAllEndAndTheEarlierResultIsWhole)
{
    const std::string out = m_folder.GetPath("out");
    const std::string err = m_folder.GetPath("err");
    const std::string program = GetProgram("innet-switchml");
    ASSERT_EQ(RunProcess({program, "--elements=1000", "--out=" + out}).status, 0);
    const Files earlier = ReadResults(out);
    const int run = StartProcess(
        {program, "--elements=1e11", "--processes=2", "--force", "--verbose", "--out=" + out},
        {},
        {"", "", err});
    while (ReadBinaryFile(err).find("latency.csv") == std::string::npos)
    {
        ASSERT_EQ(waitpid(run, nullptr, WNOHANG), 0) << ReadBinaryFile(err);
        usleep(20'000);
    }
    const std::vector<int> processes = ListChildren(ListChildren(run).at(0));
    ASSERT_EQ(processes.size(), 2U);
    kill(std::max(processes[0], processes[1]), SIGKILL);
    int status = 0;
    waitpid(run, &status, 0);
    EXPECT_EQ(WEXITSTATUS(status), 2);
    EXPECT_THAT(ReadBinaryFile(err), HasSubstr("error: one of the 2 processes died of signal 9"));
    for (const auto& [name, text] : earlier)
    {
        EXPECT_TRUE(StartsWith(ReadBinaryFile(Concat(out, '/', name)), text)) << name;
    }
    EXPECT_EQ(RunProcess({program, "--elements=1000", "--force", "--out=" + out}).status, 0);
    EXPECT_EQ(ReadResults(out), earlier);
}

TEST_F(ProcessesTest, TwoHostsGiveTheSameResult)
{
    std::vector<std::string> words = {"unshare", "--map-root-user", "--net", "--uts", "true"};
    if (!FindOnPath("ip") || RunProcess(words).status != 0)
    {
        GTEST_SKIP() << "this user cannot make network namespaces";
    }
    const std::string flags = Concat("--topology=fat-tree:4 --elements=3000", FAULTS);
    words.back() = GetSourcePath("test/processes/two-hosts.sh");
    words.insert(words.end(), {m_folder.GetPath(), GetProgram("innet-switchml")});
    for (const std::string& flag : SplitWords(flags + " --processes=2 --quiet"))
    {
        words.push_back(flag);
    }
    words.push_back("--out=" + m_folder.GetPath("out"));
    const ProcessResult result = RunProcess(words);
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(ReadResults(m_folder.GetPath("out")),
              ReadResults(Run("switchml " + flags, 1).GetPath()));
    const Document host = ReadJsonFile(m_folder.GetPath("out/summary.json")).At("host");
    EXPECT_GT(std::stod(result.out),
              host.At("processes").GetItems().at(1).At("sent_bytes").AsReal());
}

} // namespace
} // namespace ns3::innet
