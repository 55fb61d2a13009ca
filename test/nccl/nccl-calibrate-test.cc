// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-csv.h"
#include "ns3/innet-profile.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/nccl-log.h"
#include "ns3/test-support.h"

#include <gmock/gmock.h>

namespace ns3::innet
{
namespace
{

using testing::HasSubstr;

/// @return The lines with which nccl-tests lists its devices, each after @p prefix.
std::string
ListDevices(int nodes, int gpus, const std::string& prefix = "")
{
    std::string text = prefix + "# nThread 1 nGpus 1 minBytes 8 maxBytes 1073741824\n";
    for (int rank = 0; rank < nodes * gpus; ++rank)
    {
        text += Concat(prefix, "#  Rank ", rank, " Group  0 Pid 4711 on gpu-", rank / gpus) +
                Concat(" device  ", rank % gpus, " [0x07] NVIDIA A100-SXM4-80GB\n");
    }
    return text;
}

NcclLog
ReadLogText(const std::string& text, const NcclLogHints& hints = {})
{
    const TemporaryFolder folder;
    folder.Write("out.txt", text);
    return ReadNcclLog(folder.GetPath("out.txt"), hints);
}

constexpr const char* SUM_ROW =
    "1000000000 250000000 float sum -1 20000 50.00 75.00 0 20001 50.00 75.00 0\n";

TEST(NcclLog, ReadsEachLayoutAndTellsTheOperation)
{
    using Kind = CollectiveKind;
    for (const auto& [row, kind] : std::vector<std::pair<std::string, Kind>>{
             {SUM_ROW, Kind::ALL_REDUCE},
             // Before 2022, each program had its own columns.
             {"1000000000 250000000 float sum 20000 50.00 75.00 2e-07 20001 50.00 75.00 2e-07",
              Kind::ALL_REDUCE},
             {"1000000000 62500000 float 20000 50.00 37.50 0e+00 20001 50.00 37.50 0e+00",
              Kind::ALL_GATHER},
             {"1000000000 250000000 float 0 20000 50.00 50.00 0e+00 20001 50.00 50.00 0e+00",
              Kind::BROADCAST},
             {"1000000000 125000000 half sum -1 2.0e+04 50.00 37.50 0 20001 50.00 37.50 0",
              Kind::REDUCE_SCATTER},
             {"1000000000 62500000 float none -1 20000 50.00 37.50 0 20001 50.00 37.50 N/A",
              Kind::ALL_TO_ALL},
             {"1000000000 250000000 float sum 3 20000 50.00 50.00 0 20001 50.00 50.00 0",
              Kind::REDUCE},
             {"1000000000 125000000 double sum -1 20000.0 50.00 75.00 0 19900 20100 20090 0.2 "
              "20001 50.00 75.00 0 19900 20100 20090 0.2 2026-01-02 10:11:12",
              Kind::ALL_REDUCE}})
    {
        const NcclSeries series = ReadLogText(ListDevices(2, 2) + row).series.at(0);
        EXPECT_EQ(series.kind, kind) << row;
        EXPECT_EQ(std::pair(series.nodes, series.gpusPerNode), std::pair(2U, 2U));
        ASSERT_EQ(series.rows.size(), 1U) << row;
        EXPECT_EQ(series.rows[0].bytes, 1000000000U);
        EXPECT_EQ(series.rows[0].micros, 20000) << row;
    }
}

TEST(NcclLog, FindsRowsAmongOtherOutput)
{
    for (const std::string prefix : {"", "[1,0]<stdout>:", " 0: ", "2026-01-02T10:11:12Z "})
    {
        const NcclLog log = ReadLogText(
            "Warning: Permanently added 'gpu-1' to the list of known hosts.\n" +
            ListDevices(2, 2, prefix) + prefix +
            "gpu-0:11:11 [0] NCCL INFO NCCL_ALGO set by environment to Tree\n" + prefix +
            "       0         0 float sum -1   0.27  0.00  0.00 0   0.23  0.00  0.00 0\n" + prefix +
            "       8         2 float sum -1gpu-0:11:29 [0] NCCL INFO Connected all trees\n" +
            prefix + "gpu-1:12:30 [0] NCCL INFO Channel 00/0 : 2[0] -> 0[0] [send] via NET/IB/0\n" +
            prefix + "   21.50    0.00    0.00      0    21.40    0.00    0.00      0\n" + prefix +
            SUM_ROW + prefix + "2000000000 500000000 float sum -1\nsrun: error: task 0: Killed\n");
        const NcclSeries& series = log.series.at(0);
        ASSERT_EQ(series.rows.size(), 2U) << prefix;
        EXPECT_EQ(series.rows[0].micros, 21.5);
        EXPECT_EQ(series.settings.pattern, NcclPattern::TREE);
        EXPECT_THAT(log.notes, testing::ElementsAre(HasSubstr("out.txt:13: a row that was cut")));
    }
}

TEST(NcclLog, RefusesWhatItCannotTell)
{
    const auto refusal = [](const std::string& text, const NcclLogHints& hints = {}) {
        return GetInputError([&] { ReadLogText(text, hints); });
    };
    const std::string devices = ListDevices(2, 2);
    EXPECT_THAT(refusal("hello\n"), HasSubstr("no row"));
    EXPECT_THAT(refusal(SUM_ROW), HasSubstr("out.txt:1: no whole list of devices"));
    EXPECT_EQ(refusal(SUM_ROW, {"auto", 4, 1}), "no error");
    EXPECT_THAT(refusal(SUM_ROW, {"auto", 4, 8}),
                HasSubstr("busbw is not that of all_reduce on 32"));
    EXPECT_THAT(refusal(devices + SUM_ROW, {"auto", 4}), HasSubstr("on 2 nodes of 2"));
    EXPECT_THAT(refusal(devices + ReplaceFirst(SUM_ROW, "20000", "20.0")),
                HasSubstr("out.txt:6: this row"));
    EXPECT_THAT(refusal(ReplaceFirst(devices, "gpu-0", "gpu-1") + SUM_ROW),
                HasSubstr("different numbers"));
    EXPECT_THAT(refusal(devices + "4000 250 float none -1 20 0.20 0.15 N/A 20 0.20 0.15 N/A\n"),
                HasSubstr("--op"));
    EXPECT_THAT(refusal("# Collective test starting: scatter_perf\n" + devices + SUM_ROW),
                HasSubstr("scatter is left out"));
    EXPECT_THAT(refusal(devices + "# size count type redop root cputime algbw busbw\n"),
                HasSubstr("-C"));
}

/// @return What nccl-tests would print for AllReduce on 3 nodes of 4 GPUs of @p host.
std::string
SimulateLog(const std::string& host)
{
    const ScenarioRun run("collective",
                          {"--host=" + host,
                           "--nodes=3",
                           "--gpus-per-node=4",
                           "--bytes=4GiB",
                           "--min-bytes=1KiB",
                           "--fidelity=fast"});
    std::string text = ListDevices(3, 4);
    for (CsvReader rows(run.GetPath("sizes.csv")); rows.Next();)
    {
        const double bytes = rows.GetReal(rows.GetColumn("bytes"));
        const double micros = rows.GetReal(rows.GetColumn("completion_us"));
        const std::string half =
            Concat(micros, ' ', bytes / micros / 1e3, ' ', bytes / micros / 1e3 * 22 / 12, " 0 ");
        text += Concat(bytes, ' ', bytes / 4, " float sum -1 ", half, half, '\n');
    }
    return text;
}

double
GetMeanError(const std::vector<std::string>& words)
{
    const ProcessResult result = RunTool(words);
    EXPECT_EQ(result.status, 0) << result.err;
    return ParseJson(result.out, "out").At("comparisons").At(size_t{0}).At("mean_error").AsReal();
}

TEST(NcclCalibrate, TurnsALogIntoAProfileThatReproducesIt)
{
    const TemporaryFolder folder;
    std::string slow = ReplaceFirst(ReadProfileText("dgx-a100"), "nic_gbps = 200", "nic_gbps = 50");
    slow = ReplaceFirst(slow, "ll_network_us = ", "ll_network_us = 25 #");
    slow = ReplaceFirst(slow, "nic_efficiency = ", "nic_efficiency = 0.8 #");
    folder.Write("slow.toml", slow);
    folder.Write("log", SimulateLog(folder.GetPath("slow.toml")));
    const std::string log = folder.GetPath("log");
    const std::string fitted = folder.GetPath("fitted.toml");

    // The fit simulates the same cluster as the scenario does.
    EXPECT_LT(GetMeanError({"calibrate",
                            log,
                            "--json",
                            "--fit=false",
                            "--profile=" + folder.GetPath("slow.toml")}),
              0.005);
    EXPECT_LT(GetMeanError({"calibrate", log, "--json", "--out=" + fitted}), 0.02);
    const Document profile = LoadProfile(fitted, "gpu-host");
    EXPECT_FALSE(profile.At("nvswitch_reduces").AsBool());
    EXPECT_EQ(profile.At("nic_gbps").AsReal(), 50);
    EXPECT_NEAR(profile.At("nccl").At("nic_efficiency").AsReal(), 0.8, 0.01);
    EXPECT_EQ(profile.At("nccl").At("peer_launch_us").AsReal(),
              LoadProfile("dgx-a100", "gpu-host").At("nccl").At("peer_launch_us").AsReal());
    folder.Write("again", SimulateLog(fitted));
    EXPECT_LT(GetMeanError({"calibrate",
                            folder.GetPath("again"),
                            "--json",
                            "--fit=false",
                            "--profile=" + folder.GetPath("slow.toml")}),
              0.02);
    EXPECT_THAT(RunTool({"calibrate", "--nodes=2"}).err, HasSubstr("--nodes describes"));
}

TEST(NcclCalibrate, ASlowNetworkDoesNotPassForSlowGpus)
{
    const TemporaryFolder folder;
    const std::string slow =
        ReplaceFirst(ReadProfileText("dgx-a100"), "ll_network_us = ", "ll_network_us = 60 #");
    folder.Write("log", SimulateLog(folder.Write("slow.toml", slow)));
    const std::string fitted = folder.GetPath("fitted.toml");
    EXPECT_LT(GetMeanError({"calibrate", folder.GetPath("log"), "--json", "--out=" + fitted}),
              0.02);
    const auto timeOneNode = [](const std::string& host) {
        return ScenarioRun("collective", {"--host=" + host, "--nodes=1", "--bytes=1KiB"})
            .GetMetric("completion_us");
    };
    EXPECT_NEAR(timeOneNode(fitted) / timeOneNode("dgx-a100"), 1, 0.1);
}

TEST(NcclCalibrate, NamesALogThatStalls)
{
    const TemporaryFolder folder;
    std::string text = ListDevices(2, 2);
    double bytes = 1 << 20;
    for (const double micros : {900, 900, 900, 400, 700})
    {
        const std::string half =
            Concat(micros, ' ', bytes / micros / 1e3, ' ', bytes / micros / 1e3 * 1.5, " 0 ");
        text += Concat(bytes, ' ', bytes / 4, " float sum -1 ", half, half, '\n');
        bytes *= 2;
    }
    EXPECT_THAT(RunTool({"calibrate", folder.Write("log", text), "--fit=false"}).out,
                HasSubstr("3 sizes took over 1.5 times as long as a larger one"));
}

TEST(NcclCalibrate, CountsOnlyTheNicsOfALogsGpus)
{
    const TemporaryFolder folder;
    folder.Write("log", SimulateLog("dgx-a100"));
    EXPECT_LT(GetMeanError({"calibrate",
                            folder.GetPath("log"),
                            "--json",
                            "--fit=false",
                            "--nics-per-node=16",
                            "--rate=100Gbps"}),
              0.005);
}

TEST(NcclCalibrate, GivesTheBuiltInProfiles)
{
    for (const std::string host : {"dgx-a100", "dgx-h100"})
    {
        EXPECT_NEAR(GetMeanError({"calibrate", "--json", "--profile=" + host}),
                    GetMeanError({"calibrate", "--json", "--profile=" + host, "--fit=false"}),
                    0.002)
            << host;
    }
}

TEST(NcclValidate, SetsThatAreLeftOutArePredicted)
{
    const ProcessResult result = RunTool({"validate", "nccl"});
    EXPECT_EQ(result.status, 0) << result.out << result.err;
    EXPECT_THAT(result.out, HasSubstr("holds: the mean error over the 141 rows from 256 MiB up"));
    EXPECT_THAT(result.out, HasSubstr("holds: the median error over all 386 rows"));
}

} // namespace
} // namespace ns3::innet
