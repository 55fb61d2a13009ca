// SPDX-License-Identifier: GPL-2.0-only

#include "sweep-fixture.h"

#include "ns3/innet-csv.h"
#include "ns3/sweep-interval.h"
#include "ns3/sweep-values.h"

#include <cmath>
#include <random>

namespace ns3::innet
{
namespace
{

namespace fs = std::filesystem;
using testing::HasSubstr;
using SweepTest = SweepFixture;

std::string
Expand(const std::string& kind, const std::string& text, const Words& choices = {})
{
    return Join(sweep::ExpandValues({kind, choices}, text), " ");
}

TEST(SweepValues, ListsAndRangesCarryUnits)
{
    EXPECT_EQ(Expand("integer", "1:512:x2"), "1 2 4 8 16 32 64 128 256 512");
    EXPECT_EQ(Expand("integer", "1e3,-1:1,0,auto,1:1000:x10"), "1000 -1 0 1 auto 10 100");
    EXPECT_EQ(Expand("integer", "1:5:x1.3"), "1 2 3 4 5");
    EXPECT_EQ(Expand("integer", "9007199254740993:9007199254740994"),
              "9007199254740993 9007199254740994");
    EXPECT_EQ(Expand("real", "0:0.01:0.002"), "0 0.002 0.004 0.006 0.008 0.01");
    EXPECT_EQ(Expand("real", "-0.3:0.35:0.1"), "-0.3 -0.2 -0.1 0 0.1 0.2 0.3");
    EXPECT_EQ(Expand("real", "0,1e-4:1e-2:x10"), "0 0.0001 0.001 0.01");
    EXPECT_EQ(Expand("rate", "10Gb/s,10000Mbps,25Gbps:100Gbps:x2"), "10Gbps 25Gbps 50Gbps 100Gbps");
    EXPECT_EQ(Expand("duration", "0:1us:400ns"), "0 400ns 800ns");
    EXPECT_EQ(Expand("bytes", "512KiB:2MiB:x2"), "512KiB 1MiB 2MiB");
    EXPECT_EQ(Expand("boolean", "yes,0"), "true false");
    EXPECT_EQ(Expand("choice", "8:32:x2", {"8", "16", "32"}), "8 16 32");
    EXPECT_EQ(Expand("text", R"(fat-tree:4,a\,b,1\:2,c\d)"), R"(fat-tree:4 a,b 1:2 c\d)");
}

TEST(SweepValues, DecimalRangesHitEveryDecimalAndTheirEnd)
{
    std::mt19937 random(1);
    for (int trial = 0; trial < 300; ++trial)
    {
        const auto first = random() % 1000;
        const auto step = 1 + random() % 50;
        const auto count = 1 + random() % 30;
        const std::string scale = Concat("e-", random() % 9);
        Words expected;
        for (std::size_t i = 0; i < count; ++i)
        {
            expected.push_back(FormatReal(ParseReal(Concat(first + i * step, scale))));
        }
        const std::string range = Concat(first, scale, ':', expected.back(), ':', step, scale);
        ASSERT_EQ(Expand("real", range), Join(expected, " ")) << range;
    }
}

TEST(SweepInterval, MatchesTheClosedFormsOfStudentsT)
{
    // The 97.5% point is tan(0.475 pi) for one degree of freedom, and has this form for two.
    const double two = 0.95 * std::sqrt(2 / (1 - 0.95 * 0.95));
    EXPECT_NEAR(*sweep::EstimateMean({1, 3}).margin, std::tan(0.475 * M_PI), 1e-9);
    EXPECT_NEAR(*sweep::EstimateMean({1, 2, 3}).margin, two / std::sqrt(3), 1e-9);
    EXPECT_EQ(sweep::EstimateMean({0.1, 0.1, 0.1}).mean, 0.1);
    EXPECT_EQ(sweep::EstimateMean({0.1, 0.1, 0.1}).margin, 0);
    EXPECT_FALSE(sweep::EstimateMean({5}).margin);
}

TEST_F(SweepTest, EachRowEqualsTheSameRunAlone)
{
    const ProcessResult result =
        Sweep({"--jobs=50,80", "--rate", "1Gbps", "--RngSeed=3:4", "--runs=2", "--out=s"});
    ASSERT_EQ(result.status, 0) << result.err;
    const auto rows = ReadRows("s/results.csv");
    ASSERT_EQ(rows.size(), 8);
    for (const Row& row : rows)
    {
        Words alone = {GetScenario(), "--rate=1Gbps", "--json"};
        for (const char* flag : {"jobs", "RngSeed", "RngRun"})
        {
            alone.push_back(Concat("--", flag, '=', row.at(flag)));
        }
        const Document summary = ParseJson(Call(alone).out, "alone");
        for (const auto& [name, value] : summary.At("metrics").GetMembers())
        {
            EXPECT_EQ(row.at(name == "jobs" ? "metric_jobs" : name), value.ToText());
        }
    }
    const auto points = ReadRows("s/summary.csv", "runs_ok");
    ASSERT_EQ(points.size(), 4);
    for (std::size_t i = 0; i < points.size(); ++i)
    {
        const double a = ParseReal(rows[2 * i].at("latency_p50_us"));
        const double b = ParseReal(rows[2 * i + 1].at("latency_p50_us"));
        EXPECT_NE(a, b);
        EXPECT_EQ(points[i].at("jobs"), rows[2 * i].at("jobs"));
        EXPECT_NEAR(ParseReal(points[i].at("latency_p50_us_mean")), (a + b) / 2, 1e-9);
        EXPECT_NEAR(ParseReal(points[i].at("latency_p50_us_ci95")),
                    12.7062 * std::fabs(a - b) / 2,
                    1e-3);
    }
}

TEST_F(SweepTest, BadInputIsRefusedBeforeAnythingStarts)
{
    const std::vector<std::pair<Words, std::string>> cases = {
        {{"--jobs=8:2"}, "--jobs: the range '8:2': it runs backwards"},
        {{"--jobs=1:8:0"}, "step must be above 0"},
        {{"--jobs=0:8:x2"}, "must start above 0"},
        {{"--jobs=1:8:x1"}, "factor be above 1"},
        {{"--jobs=1::2"}, "expected FIRST:LAST"},
        {{"--load=0.1:0.5"}, "expected FIRST:LAST:STEP"},
        {{"--jobs="}, "--jobs: the list of values is empty"},
        {{"--jobs=1,,2"}, "has an empty value"},
        {{"--rate=1Gbps,10"}, "--rate: '10' is not a rate"},
        {{"--fault=none:fit"}, "not numeric"},
        {{"--label=1:4"}, "not numeric"},
        {{"--fault=none,some"}, "'some' is not one of"},
        {{"--job=1,2"}, "has no flag '--job'; did you mean --jobs?"},
        {{"--ns3::Nothing::Here=1"}, "has no flag"},
        {{"--jobs=1", "--jobs=2"}, "given twice"},
        {{"--jobs=1:1e18"}, "limit of 100000"},
        {{"--jobs=1:1000", "--runs=101"}, "101000 runs; the limit is 100000"},
        {{"--collect"}, "has not been started"},
        {{"--runs=0"}, "--runs"},
        {{"--runs=2", "--RngRun=1,2"}, "both choose the seeds"},
        {{"--describe"}, "for a single run"},
        {{"--partition=long"}, "needs --executor=slurm"},
        {{"--run-timeout=soon"}, "--run-timeout"}};
    for (const auto& [flags, message] : cases)
    {
        const ProcessResult result = Sweep(flags);
        EXPECT_EQ(result.status, 2) << flags[0];
        EXPECT_THAT(result.err, HasSubstr(message));
    }
    EXPECT_TRUE(fs::is_empty(m_folder.GetPath()));
}

TEST_F(SweepTest, ARunThatGoesWrongBecomesARow)
{
    const Words flags = {"--fault=check,fit,input,crash,none", "--out=s"};
    EXPECT_EQ(Sweep(flags).status, 1);
    EXPECT_EQ(ListStatuses("s"), "failed does-not-fit error crashed ok");
    const auto rows = ReadRows("s/results.csv");
    EXPECT_EQ(rows[0].at("message"), "a wrong value");
    EXPECT_EQ(rows[0].at("jobs"), "200");
    EXPECT_EQ(rows[1].at("message"), "does not fit: 13 stages of 12");
    EXPECT_EQ(ReadRows("s/summary.csv", "runs_ok")[0].at("jobs_mean"), "");
    EXPECT_THAT(Read("s/report.html"), HasSubstr("13 stages of 12"));

    // Only the error and the crash may have been the machine's doing.
    EXPECT_EQ(Sweep(flags).status, 1);
    EXPECT_EQ(CountStarts(), 5 + 2);
    EXPECT_EQ(Sweep({"--fault=fit,input"}).status, 2);
}

TEST_F(SweepTest, ATimeoutStandsUntilTheLimitIsRaised)
{
    m_folder.Write("gate", "");
    Words flags = {"--jobs=300", "--gate=gate", "--out=s", "--run-timeout=200ms"};
    EXPECT_EQ(Sweep(flags).status, 1);
    fs::remove(m_folder.GetPath("gate"));
    EXPECT_EQ(Sweep(flags).status, 1);
    EXPECT_EQ(ListStatuses("s"), "timeout");
    flags.back() = "--run-timeout=10min";
    EXPECT_EQ(Sweep(flags).status, 0);
}

TEST_F(SweepTest, ASweepThatIsKilledResumesToTheSameTables)
{
    const Words flags = {"--jobs=100:400:100", "--runs=2", "--gate=gate", "--parallel=2"};
    ASSERT_EQ(Sweep({flags[0], flags[1], flags[2], "--out=calm"}).status, 0);
    for (const int signal : {SIGKILL, SIGINT})
    {
        fs::remove(m_folder.GetPath("journal"));
        fs::remove_all(m_folder.GetPath("results"));
        m_folder.Write("gate", "");
        Background first(MakeSweep(flags), m_folder.GetPath(), "log");
        // Four runs are then done, and two stand at the gate with half of their files written.
        ASSERT_TRUE(Await([this] { return CountStarts() == 6; })) << Read("log");
        EXPECT_THAT(Sweep(flags).err, HasSubstr("in use by another sweep"));
        EXPECT_EQ(first.Stop(signal), 128 + signal);
        if (signal == SIGINT)
        {
            EXPECT_EQ(ListStatuses("results/queue-sweep-1"),
                      "ok ok ok ok missing missing missing missing");
        }
        fs::remove(m_folder.GetPath("gate"));
        EXPECT_EQ(Sweep(flags).status, 0);
        EXPECT_EQ(CountStarts(), 6 + 4);
        for (const std::string name : {"/results.csv", "/summary.csv", "/report.html"})
        {
            EXPECT_EQ(Read("results/queue-sweep-1" + name), Read("calm" + name)) << name;
        }
    }
}

TEST_F(SweepTest, ASweepResumesAfterWritesFailed)
{
    // As on a full disk, the larger runs' latency.csv passes a limit of 128 blocks on each file.
    const Words sweep = MakeSweep({"--jobs=10,8000", "--runs=2", "--out=s"});
    Words limited = {"sh", "-c", R"(ulimit -f 128 && exec "$@")", "sh"};
    limited.insert(limited.end(), sweep.begin(), sweep.end());
    EXPECT_NE(Call(limited).status, 0);
    EXPECT_EQ(ListStatuses("s"), "ok ok error error");
    EXPECT_THAT(Call(sweep).err, HasSubstr("4 runs, 2 done before"));
    EXPECT_EQ(ListStatuses("s"), "ok ok ok ok");
}

TEST_F(SweepTest, ADamagedRunIsMadeAgain)
{
    ASSERT_EQ(Sweep({"--runs=4", "--out=s"}).status, 0);
    const std::string before = Read("s/results.csv");
    const auto rows = ReadRows("s/results.csv");
    const Words victims = {"summary.json", "latency.csv", "outcome.json"};
    for (std::size_t i = 0; i < victims.size(); ++i)
    {
        fs::resize_file(m_folder.GetPath("s/" + rows[i].at("folder") + "/" + victims[i]), 40);
    }
    EXPECT_EQ(Sweep({"--runs=4", "--out=s", "--collect"}).status, 1);
    EXPECT_EQ(ListStatuses("s"), "missing missing missing ok");
    EXPECT_EQ(Sweep({"--runs=4", "--out=s"}).status, 0);
    EXPECT_EQ(CountStarts(), 4 + 3);
    EXPECT_EQ(Read("s/results.csv"), before);
}

TEST_F(SweepTest, AWiderGridReusesRunsAndAnotherGetsItsOwnFolder)
{
    ASSERT_EQ(Sweep({"--jobs=10,20", "--rate=1Gbps"}).status, 0);
    ASSERT_EQ(Sweep({"--rate=1000Mbps", "--load=0.5,0.6", "--jobs=20,1e1", "--runs=2"}).status, 0);
    EXPECT_EQ(CountStarts(), 8);
    ASSERT_EQ(Sweep({"--jobs=30,40"}).status, 0);
    EXPECT_EQ(ReadRows("results/queue-sweep-1/results.csv").size(), 8);
    EXPECT_EQ(ReadRows("results/queue-sweep-2/results.csv").size(), 2);
}

TEST(SweepFlags, MeanWhatTheyMeanInARun)
{
    const TemporaryFolder folder;
    const ProcessResult result = RunTool({"sweep",
                                          "switchml",
                                          "--elements=9999",
                                          "--background",
                                          "--loss=0,0.05",
                                          "--ns3::innet::EthernetChannel::Loss=0.1",
                                          "--out=" + folder.GetPath()});
    ASSERT_EQ(result.status, 0) << result.err;
    CsvReader rows(folder.GetPath("results.csv"), {"loss"});
    for (const bool lossy : {false, true})
    {
        ASSERT_TRUE(rows.Next());
        EXPECT_EQ(rows.GetReal(rows.GetColumn("link_drops_loss")) > 0, lossy);
        EXPECT_GT(rows.GetReal(rows.GetColumn("background_pings_sent")), 0);
    }
}

TEST_F(SweepTest, AChangedInputIsNeverMixedIn)
{
    // No flag names the number's file: the configuration names the index, which names it.
    m_folder.Write("flags.toml", "index = 'index'");
    m_folder.Write("index", "number");
    m_folder.Write("number", "1");
    ASSERT_EQ(Sweep({"--config=flags.toml"}).status, 0);
    m_folder.Write("number", "1");
    ASSERT_EQ(Sweep({"--config=flags.toml"}).status, 0);
    EXPECT_EQ(CountStarts(), 1);

    m_folder.Write("number", "2");
    Words flags = {"--config=flags.toml", "--runs=2", "--out=results/queue-sweep-1"};
    const ProcessResult refused = Sweep(flags);
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr("'number' has changed"));
    EXPECT_THAT(Sweep({"--config=flags.toml"}).err, HasSubstr("queue-sweep-1 is not reused"));
    EXPECT_EQ(ReadRows("results/queue-sweep-1/results.csv")[0].at("number"), "1");
    EXPECT_EQ(ReadRows("results/queue-sweep-2/results.csv")[0].at("number"), "2");
    flags.emplace_back("--force");
    EXPECT_EQ(Sweep(flags).status, 0);
    EXPECT_EQ(ReadRows("results/queue-sweep-1/summary.csv", "runs_ok")[0].at("number_mean"), "2");
}

TEST_F(SweepTest, AChangedIncludeIsNeverMixedIn)
{
    Words sweep = {GetProgram("innet-sweep"), GetProgram("innet-p4"), "--out=s"};
    sweep.insert(sweep.end(), {"--program=p4/main.p4", "--hosts=2", "--entries=none"});
    const std::string router = ReadTextFile(GetSourcePath("test/import/programs/router.p4"));
    m_folder.Write("p4/main.p4", "#include \"inc/a.p4\"\n" + router);
    m_folder.Write("p4/inc/a.p4", "# include \"b.p4\"\n");
    m_folder.Write("p4/inc/b.p4", "#define SIZE 1\n");
    const ProcessResult first = Call(sweep);
    ASSERT_EQ(first.status, 0) << first.err;

    m_folder.Write("p4/inc/b.p4", "#define SIZE 2\n");
    EXPECT_THAT(Call(sweep).err, HasSubstr("b.p4' has changed"));
}

TEST_F(SweepTest, AnotherBuildIsNeverMixedIn)
{
    const auto install = [this](const std::string& tail) {
        const std::string path = m_folder.Write("new", ReadBinaryFile(GetScenario()) + tail);
        fs::permissions(path, fs::perms::owner_all);
        fs::rename(path, m_folder.GetPath("program")); // A running program cannot be written to.
    };
    Words sweep = MakeSweep({"--gate=gate", "--parallel=1", "--out=s", "--jobs=300"});
    sweep[1] = "./program";
    install("one");
    ASSERT_EQ(Call(sweep).status, 0);
    install("two");
    EXPECT_THAT(Call(sweep).err, HasSubstr("is another build"));

    m_folder.Write("gate", "");
    sweep.insert(sweep.end(), {"--runs=2", "--force"});
    Background running(sweep, m_folder.GetPath(), "log");
    ASSERT_TRUE(Await([this] { return CountStarts() == 2; }));
    install("three");
    fs::remove(m_folder.GetPath("gate"));
    EXPECT_EQ(running.Stop(0), 2);
    EXPECT_THAT(Read("log"), HasSubstr("was rebuilt during the sweep"));
}

TEST_F(SweepTest, SeedsThatChangeNothingArePointedOut)
{
    EXPECT_THAT(Sweep({"--size=0", "--runs=2"}).err, HasSubstr("every seed gave the same"));
    EXPECT_THAT(Sweep({"--runs=2"}).err, testing::Not(HasSubstr("every seed")));
}

TEST_F(SweepTest, EveryDistinctNoticeIsShownWithItsCount)
{
    const ProcessResult result = Sweep({"--jobs=1:7", "--notice", "--runs=2", "--out=s"});
    for (int jobs = 1; jobs <= 7; ++jobs)
    {
        const std::string notice = Concat("a remark on ", jobs, " jobs (2 of 14 runs)");
        EXPECT_THAT(result.err, HasSubstr(notice));
        EXPECT_THAT(Read("s/report.html"), HasSubstr(notice));
    }
}

TEST_F(SweepTest, AnErrorNamesFlagsAsTheyAreTyped)
{
    EXPECT_THAT(Sweep({"--status=1,2", "--fault=input"}).err, HasSubstr("such as --status=1 "));
}

TEST_F(SweepTest, OtherResultsAreNotReplacedWithoutForce)
{
    m_folder.Write("s/results.csv", "mine");
    EXPECT_THAT(Sweep({"--out=s"}).err, HasSubstr("already holds results.csv"));
    EXPECT_EQ(Read("s/results.csv"), "mine");
}

TEST_F(SweepTest, UsersTextStaysText)
{
    const std::string out = Concat("-x ", AWKWARD);
    const ProcessResult result = Sweep(
        {Concat("--label=", AWKWARD, ",'"), "--jobs=10,20", "--fault=none,check", "--out=" + out});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, testing::Not(HasSubstr("gnuplot")));
    const Row row = ReadRows(out + "/results.csv").at(1);
    EXPECT_EQ(row.at("label"), Concat('\'', AWKWARD));
    EXPECT_EQ(row.at("message"), Concat("a wrong value", AWKWARD));
    EXPECT_THAT(Read(out + "/report.html"), testing::Not(HasSubstr("<script")));
    EXPECT_FALSE(RanText());
}

} // namespace
} // namespace ns3::innet
