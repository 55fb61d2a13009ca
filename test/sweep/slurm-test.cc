// SPDX-License-Identifier: GPL-2.0-only

// Sweeps on a real Slurm: one node on loopback, which the suite starts and stops.

#include "sweep-fixture.h"

#include <arpa/inet.h>
#include <array>
#include <list>
#include <pwd.h>
#include <sys/socket.h>

namespace ns3::innet
{
namespace
{

namespace fs = std::filesystem;
using testing::HasSubstr;

/// @return Two ports that are free on loopback.
std::array<int, 2>
FindPorts()
{
    std::array<int, 2> sockets{};
    std::array<int, 2> ports{};
    for (std::size_t i = 0; i < ports.size(); ++i)
    {
        sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
        auto* generic = reinterpret_cast<sockaddr*>(&address);
        socklen_t size = sizeof address;
        sockets[i] = socket(AF_INET, SOCK_STREAM, 0);
        EXPECT_EQ(bind(sockets[i], generic, size), 0);
        getsockname(sockets[i], generic, &size);
        ports[i] = ntohs(address.sin_port);
    }
    close(sockets[0]);
    close(sockets[1]);
    return ports;
}

/// Daemons lie in sbin, which only root has on PATH.
std::string
FindDaemon(const std::string& name)
{
    return FindOracle(name).value_or("/usr/sbin/" + name);
}

/// A cluster whose arrays have at most three tasks. While it lives, Slurm's commands see no other.
class Cluster
{
  public:
    Cluster()
    {
        const std::string at = m_folder.GetPath() + "/";
        setenv("SLURM_CONF", m_folder.Write("slurm.conf", MakeConfiguration(at)).c_str(), 1);
        RunProcess({FindDaemon("mungekey"), "--create", "--keyfile=" + at + "key"});
        Start({"munged",
               "--foreground",
               "--force",
               "--key-file=" + at + "key",
               "--socket=" + at + "munge",
               "--pid-file=" + at + "munge.pid",
               "--seed-file=" + at + "seed"});
        Await([&at] { return fs::exists(at + "munge"); });
        Start({"slurmctld", "-D"});
        Start({"slurmd", "-D", "-N", "node"});
    }

    ~Cluster()
    {
        RunProcess({"scancel", "--me"});
        Await([] { return RunProcess({"squeue", "--noheader"}).out.empty(); });
        for (; !m_daemons.empty(); m_daemons.pop_back())
        {
            m_daemons.back().Stop(SIGTERM);
        }
        unsetenv("SLURM_CONF");
    }

    /// @return Nothing once the node takes jobs, or else the daemons' logs.
    std::string AwaitNode() const
    {
        for (int second = 0; second < 30; ++second, sleep(1))
        {
            if (StartsWith(RunProcess({"sinfo", "--noheader", "--format=%T"}).out, "idle"))
            {
                return "";
            }
        }
        return ReadTextFile(m_folder.GetPath("slurmctld.log")) +
               ReadTextFile(m_folder.GetPath("slurmd.log"));
    }

  private:
    static std::string MakeConfiguration(const std::string& at)
    {
        const std::string host(Trim(RunProcess({"hostname", "-s"}).out));
        const std::string user = getpwuid(geteuid())->pw_name;
        const auto ports = FindPorts();
        return Join({"ClusterName=test",
                     "SlurmctldHost=" + host + "(127.0.0.1)",
                     Concat("SlurmctldPort=", ports[0], "\nSlurmdPort=", ports[1]),
                     "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny",
                     "SlurmUser=" + user + "\nSlurmdUser=" + user,
                     "AuthInfo=socket=" + at + "munge",
                     "StateSaveLocation=" + at + "state\nSlurmdSpoolDir=" + at + "spool",
                     "SlurmctldPidFile=" + at + "ctld.pid\nSlurmdPidFile=" + at + "d.pid",
                     "ProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\nMpiDefault=none",
                     "SelectType=select/cons_tres\nSelectTypeParameters=CR_CPU",
                     "SlurmdParameters=config_overrides\nMailProg=/bin/true",
                     "SchedulerParameters=batch_sched_delay=0,sched_interval=1",
                     "MaxArraySize=3",
                     "NodeName=node NodeHostname=" + host + " NodeAddr=127.0.0.1 CPUs=6",
                     "PartitionName=main Nodes=node Default=YES",
                     "PartitionName=other Nodes=node\n"},
                    "\n");
    }

    void Start(Words words)
    {
        const std::string log = words[0] + ".log";
        words[0] = FindDaemon(words[0]);
        m_daemons.emplace_back(words, m_folder.GetPath(), log);
    }

    TemporaryFolder m_folder;
    std::list<Background> m_daemons;
};

std::optional<Cluster> g_cluster;

class SlurmTest : public SweepFixture
{
  protected:
    void SetUp() override
    {
        for (const char* daemon : {"munged", "slurmctld", "slurmd"})
        {
            if (!fs::exists(FindDaemon(daemon)) || !FindOnPath("sbatch"))
            {
                GTEST_SKIP() << "Slurm is not installed; `./innet install slurm` installs it";
            }
        }
        if (!g_cluster)
        {
            ASSERT_EQ(g_cluster.emplace().AwaitNode(), "");
        }
    }

    static void TearDownTestSuite()
    {
        g_cluster.reset();
    }
};

TEST_F(SlurmTest, SrunsTasksShareASimulation)
{
    const ScenarioRun one("switchml", {"--elements=3000", "--loss=0.01"});
    Words words = {"srun", "--ntasks=2", GetProgram("innet-switchml"), "--processes=2", "--json"};
    words.insert(words.end(),
                 {"--elements=3000", "--loss=0.01", "--force", "--out=" + one.GetPath()});
    EXPECT_THAT(RunProcess(words).err, HasSubstr("srun needs --mpi=pmix"));
    const std::string metrics = one.GetSummary().At("metrics").ToJson();
    words.insert(words.begin() + 1, "--mpi=pmix");
    const ProcessResult split = RunProcess(words);
    ASSERT_EQ(split.status, 0) << split.err;
    EXPECT_EQ(one.GetSummary().At("metrics").ToJson(), metrics);
    EXPECT_EQ(one.GetSummary().At("host").At("processes").GetItems().size(), 2U);
}

TEST_F(SlurmTest, GivesTheSameTablesAsTheLocalExecutor)
{
    const std::string out = Concat("%A ", AWKWARD);
    Words flags = {"--jobs=10,20",
                   "--fault=none,fit",
                   "--runs=2",
                   Concat("--label=", AWKWARD),
                   "--out=local"};
    ASSERT_EQ(Sweep(flags).status, 1);
    flags.back() = "--out=" + out;
    flags.emplace_back("--executor=slurm");
    const ProcessResult result = Sweep(flags);
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr("3 tasks of up to 3 runs"));
    for (const std::string name : {"/results.csv", "/summary.csv", "/report.html"})
    {
        EXPECT_EQ(Read(out + name), Read("local" + name)) << name;
    }
    EXPECT_FALSE(RanText());
}

TEST_F(SlurmTest, ASweepCanBeLeftAndCollected)
{
    m_folder.Write("gate", "");
    const Words flags = {"--jobs=300",
                         "--gate=gate",
                         "--runs=4",
                         "--executor=slurm",
                         "--detach",
                         "--runs-per-task=1",
                         "--partition=other",
                         "--account=lab",
                         "--time=7",
                         "--sbatch=--comment=note"};
    ASSERT_EQ(Sweep(flags).status, 0);
    EXPECT_THAT(Sweep(flags).err, HasSubstr("Slurm still has jobs"));
    EXPECT_EQ(Sweep({flags[0], flags[1], flags[2]}).status, 2);

    // Four tasks take two arrays, and asking again has added none.
    const std::string task = "other lab 7:00 note\n";
    EXPECT_EQ(RunProcess({"squeue", "-h", "-r", "-o", "%P %a %l %k"}).out,
              task + task + task + task);
    fs::remove(m_folder.GetPath("gate"));
    ASSERT_TRUE(Await([] { return RunProcess({"squeue", "-h"}).out.empty(); }));
    EXPECT_EQ(Sweep(flags).status, 0);
    EXPECT_EQ(ListStatuses("results/queue-sweep-1"), "ok ok ok ok");
    EXPECT_EQ(CountStarts(), 4);
}

TEST_F(SlurmTest, LostTasksAreSubmittedAgain)
{
    m_folder.Write("gate", "");
    Background sweep(MakeSweep({"--jobs=100,300", "--gate=gate", "--executor=slurm", "--out=s"}),
                     m_folder.GetPath(),
                     "log");
    ASSERT_TRUE(Await([this] { return CountStarts() == 2; })) << Read("log");
    RunProcess({"scancel", "--me"});
    ASSERT_TRUE(Await([this] { return Read("log").find("were lost") != std::string::npos; }))
        << Read("log");
    fs::remove(m_folder.GetPath("gate"));
    EXPECT_EQ(sweep.Stop(0), 0) << Read("log");
    EXPECT_EQ(ListStatuses("s"), "ok ok");
}

TEST_F(SlurmTest, TasksThatNeverRunBecomeRows)
{
    Background sweep(MakeSweep({"--executor=slurm", "--sbatch=--hold", "--out=s"}),
                     m_folder.GetPath(),
                     "log");
    ASSERT_TRUE(Await([this] {
        RunProcess({"scancel", "--me"});
        return Exists("s/report.html");
    }));
    EXPECT_EQ(sweep.Stop(0), 1);
    EXPECT_EQ(ListStatuses("s"), "lost");
}

TEST_F(SlurmTest, ARefusalBySlurmIsPassedOn)
{
    const ProcessResult result = Sweep({"--executor=slurm", "--partition=nowhere"});
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("nvalid partition"));
}

} // namespace
} // namespace ns3::innet
