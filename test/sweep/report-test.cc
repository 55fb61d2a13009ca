// SPDX-License-Identifier: GPL-2.0-only

#include "sweep-fixture.h"

#include <algorithm>

namespace ns3::innet
{
namespace
{

namespace fs = std::filesystem;
using testing::HasSubstr;
using Rows = std::vector<std::vector<double>>;

class ReportTest : public SweepFixture
{
  protected:
    void SetUp() override
    {
        if (!FindOnPath("gnuplot"))
        {
            GTEST_SKIP() << "gnuplot is not installed";
        }
    }

    void MakeRun(const std::string& out, Words flags) const
    {
        flags.insert(flags.begin(), {GetScenario(), "--force", "--out=" + out});
        Call(flags);
    }

    ProcessResult Report(Words words, const ProcessOptions& options = {}) const
    {
        words.insert(words.begin(), GetProgram("innet-report"));
        return Call(words, options);
    }

    /// @return The page of a new run, which must be drawn without complaint.
    std::string MakePage(const std::string& out, const Words& flags) const
    {
        MakeRun(out, flags);
        const ProcessResult result = Report({out});
        EXPECT_EQ(result.err, "");
        EXPECT_EQ(result.out, out + "/report.html\n");
        return Read(out + "/report.html");
    }

    Rows ReadData(const std::string& name) const
    {
        Rows rows;
        for (LineReader lines(m_folder.GetPath(name), '#'); lines.Next();)
        {
            rows.emplace_back();
            for (const std::string& word : lines.GetWords())
            {
                rows.back().push_back(ParseReal(word));
            }
        }
        return rows;
    }
};

TEST_F(ReportTest, FiguresAgreeWithTheTraces)
{
    const std::string page = MakePage("a", {"--jobs=5000"});
    EXPECT_THAT(page, HasSubstr("Median latency"));
    std::vector<double> latencies;
    double mean = 0;
    for (const Row& row : ReadRows("a/latency.csv", "id"))
    {
        latencies.push_back(ParseReal(row.at("latency_us")));
        mean += latencies.back() / 5000;
    }
    std::sort(latencies.begin(), latencies.end());
    const auto shareBelow = [&latencies](double time) {
        return (std::upper_bound(latencies.begin(), latencies.end(), time) - latencies.begin()) /
               5000.0;
    };
    for (const bool tail : {false, true})
    {
        const Rows curve =
            ReadData(Concat("a/plots/operation-latency-", tail ? "tail" : "cdf", ".dat"));
        ASSERT_GT(curve.size(), 100);
        for (const auto& point : curve)
        {
            const double share = tail ? 1 - point[1] : point[1];
            ASSERT_GE(share, shareBelow(point[0] * 0.998) - 1.1e-4);
            ASSERT_LE(share, shareBelow(point[0] * 1.002) + 1.1e-4);
        }
        EXPECT_EQ(curve.back()[0], latencies.back());
    }
    EXPECT_NEAR(ReadData("a/plots/breakdown.dat").back()[2], mean, 1e-9);
    const Rows steps = ReadData("a/plots/throughput.dat");
    double jobs = 0;
    for (std::size_t i = 0; i < steps.size(); i += 2)
    {
        jobs += (steps[i + 1][0] - steps[i][0]) * steps[i][1] / 1e6;
    }
    EXPECT_NEAR(jobs, 5000, 1e-6);
}

TEST_F(ReportTest, ThePageIsSelfContainedAndTheSameInAnyFolder)
{
    const std::string page = MakePage("a", {"--plots"});
    EXPECT_EQ(page, MakePage("deep/er folder", {"--plots"}));
    for (const char* outside : {"src=", "<link", "href=\"", "href='h", "@import", "Not drawn"})
    {
        EXPECT_EQ(page.find(outside), std::string::npos) << outside;
    }
}

TEST_F(ReportTest, AKeptScriptDrawsItsFigureAgain)
{
    MakePage("a", {});
    const std::string figure = Read("a/plots/throughput.svg");
    for (const std::string locale : {"C", "C.UTF-8"})
    {
        fs::remove(m_folder.GetPath("a/plots/throughput.svg"));
        ProcessOptions options;
        options.environment = {{"LC_ALL", locale}};
        const ProcessResult result =
            Call({"sh", "-c", "cd a/plots && gnuplot -d throughput.gp"}, options);
        EXPECT_EQ(result.status, 0) << locale;
        EXPECT_EQ(Read("a/plots/throughput.svg"), figure) << locale;
        // In an ASCII locale, gnuplot warns of its own degree sign whatever a UTF-8 script draws.
        EXPECT_TRUE(result.err.empty() || locale == "C") << result.err;
    }
}

TEST_F(ReportTest, OldFiguresGoAndUsersFilesStay)
{
    MakePage("a", {"--plots"});
    m_folder.Write("a/plots/mine.gp", "plot x");
    m_folder.Write("a/plots/copy.gp", Read("a/plots/cells.gp"));
    EXPECT_TRUE(Exists("a/plots/cells.svg"));
    MakePage("a", {"--jobs=1"});
    EXPECT_FALSE(Exists("a/plots/cells.svg"));
    EXPECT_TRUE(Exists("a/plots/mine.gp"));
    EXPECT_TRUE(Exists("a/plots/copy.gp"));
}

TEST_F(ReportTest, WithoutGnuplotThePageSaysSo)
{
    MakeRun("a", {});
    ProcessOptions options;
    options.environment = {{"PATH", m_folder.GetPath()}};
    const ProcessResult result = Report({"a"}, options);
    EXPECT_EQ(result.status, 0);
    EXPECT_THAT(result.err, HasSubstr("gnuplot is not installed"));
    EXPECT_THAT(Read("a/report.html"), HasSubstr("Not drawn: gnuplot is not installed"));
    EXPECT_TRUE(Exists("a/plots/throughput.gp"));
}

TEST_F(ReportTest, RunsAreOverlaidAndNamedByHowTheyDiffer)
{
    MakeRun("a", {"--load=0.3"});
    MakeRun("b", {"--load=0.9"});
    EXPECT_EQ(Report({"a", "b"}).out, "results/report-1/report.html\n");
    const std::string figure = Read("results/report-1/plots/operation-latency-cdf.svg");
    EXPECT_THAT(figure, HasSubstr("load=0.3"));
    EXPECT_THAT(figure, HasSubstr("load=0.9"));
    EXPECT_THAT(Report({"a", "b", "--out=results/report-1"}).err, HasSubstr("--force"));
}

TEST_F(ReportTest, ASweepIsPlottedWithItsIntervals)
{
    ASSERT_EQ(Sweep({"--plots=false,true", "--jobs=10:40:x2", "--runs=2", "--out=s"}).status, 0);
    const auto points = ReadRows("s/summary.csv", "runs_ok");
    const Rows drawn = ReadData("s/plots/latency_p50_us.dat");
    ASSERT_EQ(drawn.size(), points.size());
    for (std::size_t i = 0; i < points.size(); ++i)
    {
        const double mean = ParseReal(points[i].at("latency_p50_us_mean"));
        const double margin = ParseReal(points[i].at("latency_p50_us_ci95"));
        EXPECT_THAT(drawn[i],
                    testing::ElementsAre(ParseReal(points[i].at("jobs")),
                                         mean,
                                         mean - margin,
                                         mean + margin));
    }
    const std::string page = Read("s/report.html");
    EXPECT_THAT(page, HasSubstr("plots=true</t"));
    EXPECT_EQ(Report({"s"}).err, "");
    EXPECT_EQ(Read("s/report.html"), page);
}

TEST_F(ReportTest, SpeedUpsAreDrawnAsBarsInTheChosenPanels)
{
    ASSERT_EQ(
        Sweep(
            {"--rate=10Gbps,40Gbps", "--jobs=10:40:x2", "--size=1000,500", "--delay=0", "--out=s"})
            .status,
        0);
    const ProcessResult result = Report(
        {"s", "--x=size", "--panels=jobs", "--style=bars", "--baseline=rate=10Gbps", "--out=f"});
    ASSERT_EQ(result.status, 0) << result.err;
    // The same draws at four times the rate take a quarter of the time.
    for (const std::string name : {"latency_p50_us_speed_up", "jobs_per_s_speed_up-3"})
    {
        const Rows bars = ReadData("f/plots/" + name + ".dat");
        ASSERT_EQ(bars.size(), 4U) << name;
        for (std::size_t i = 0; i < bars.size(); ++i)
        {
            EXPECT_NEAR(bars[i].at(3), i < 2 ? 1 : 4, 1e-3) << name;
        }
    }
    EXPECT_FALSE(Exists("f/plots/jobs_per_s_speed_up-4.dat"));
    EXPECT_THAT(Read("f/report.html"), HasSubstr("against size, with jobs=40."));

    EXPECT_EQ(Report({"s", "--y=jobs", "--baseline=20", "--panels=rate,size"}).err, "");
    const Rows ratios = ReadData("s/plots/jobs_ratio.dat");
    EXPECT_EQ(ratios, (Rows{{10, 0.5, 0.5, 0.5}, {20, 1, 1, 1}, {40, 2, 2, 2}}));
    EXPECT_FALSE(Exists("s/plots/jobs_per_s.dat"));
}

TEST_F(ReportTest, AViewThatTheSweepCannotGiveIsRefused)
{
    ASSERT_EQ(Sweep({"--jobs=10,20", "--label=20,30", "--out=s"}).status, 0);
    const std::string page = Read("s/report.html");
    MakeRun("a", {});
    const std::vector<std::pair<Words, std::string>> cases = {
        {{"s", "--x=load"}, "--x: 'load' was not swept; this sweep has jobs, label"},
        {{"s", "--panels=load"}, "--panels: 'load' was not swept"},
        {{"s", "--panels=jobs,label"}, "--panels: leave out"},
        {{"s", "--panels=jobs", "--x=jobs"}, "--panels: leave out"},
        {{"s", "--y=job"}, "--y: this sweep has no metric 'job'; did you mean"},
        {{"s", "--baseline=jobs=30"}, "not among what was swept: jobs=10,20 label=20,30"},
        {{"s", "--baseline=20"}, "may be 'jobs=20' or 'label=20'"},
        {{"a", "--style=bars"}, "--style is for the folder of a sweep"}};
    for (const auto& [words, message] : cases)
    {
        const ProcessResult result = Report(words);
        EXPECT_EQ(result.status, 2);
        EXPECT_THAT(result.err, HasSubstr(message));
    }
    EXPECT_EQ(Read("s/report.html"), page);
}

TEST_F(ReportTest, UsersTextStaysText)
{
    for (const std::string label :
         {AWKWARD, "'\nsystem 'touch made'\n#", "'' . system('touch made') . '"})
    {
        const std::string page = MakePage("a", {"--plots", "--fault=check", "--label=" + label});
        EXPECT_THAT(page, HasSubstr("The run failed its check"));
        EXPECT_EQ(page.find("<script"), std::string::npos);
        EXPECT_EQ(page.find("&#x3c"), std::string::npos);
    }
    EXPECT_FALSE(RanText());
}

TEST_F(ReportTest, BadInputIsNamedAndTheOldPageStays)
{
    const std::string page = MakePage("a", {});
    m_folder.Write("a/histogram.csv", "low_us,high_us,count\n1,2,3\n1,x,3\n");
    m_folder.Write("b/summary.json", R"({"format": 2})");
    m_folder.Write("b/report.json", "{}");
    const std::vector<std::pair<Words, std::string>> cases = {
        {{}, "needs the folder"},
        {{"c"}, "c: there is no such folder"},
        {{"."}, "holds no finished run"},
        {{"b"}, "b/summary.json:1"},
        {{"a"}, "a/histogram.csv:3: high_us"}};
    for (const auto& [words, message] : cases)
    {
        const ProcessResult result = Report(words);
        EXPECT_EQ(result.status, 2);
        EXPECT_THAT(result.err, HasSubstr(message));
    }
    EXPECT_EQ(Read("a/report.html"), page);
}

} // namespace
} // namespace ns3::innet
