// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/controller-device.h"
#include "ns3/innet-profile.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <gtest/gtest.h>

namespace ns3::innet
{
namespace
{

TEST(Validate, EveryPublishedFigureHolds)
{
    const ProcessResult result = RunTool({"validate", "controller", "--json"});
    ASSERT_EQ(result.status, 0) << result.out << result.err;
    const Document report = ParseJson(result.out, "validate");
    const auto& rows = report.At("systems").At("controller").At(size_t{0}).GetItems("rows");
    EXPECT_EQ(rows.size(), 18U);
    for (const Document& row : rows)
    {
        EXPECT_NEAR(row.At("error").AsReal(), 0, 0.1) << row.At("label").AsText();
    }
}

TEST(Calibrate, GivesTheBuiltInProfiles)
{
    for (const auto& [name, kind] : {std::pair{"gt640", "gpu"}, {"core-i5", "scalar-cpu"}})
    {
        const ProcessResult result = RunTool({"calibrate", "--profile", name, "--json"});
        const Document fit = ParseJson(result.out, result.err);
        EXPECT_GE(fit.At("costs").GetMembers().size(), 2U);
        for (const auto& [key, value] : fit.At("costs").GetMembers())
        {
            EXPECT_NEAR(value.AsReal() / LoadProfile(name, kind).At(key).AsReal(), 1, 0.02) << key;
        }
    }
}

TEST(Calibrate, RecoversAnotherGpuFromItsRates)
{
    const std::vector<std::pair<std::string, double>> truth = {{"multiprocessors", 40},
                                                               {"launch_us", 1.5},
                                                               {"memory_gb_per_s", 200},
                                                               {"copy_us", 7},
                                                               {"memory_latency_cycles", 600}};
    Document profile = LoadProfile("gt640", GpuDevice::KIND);
    for (const auto& [key, value] : truth)
    {
        profile.Set(key, ParseJson(FormatReal(value), key));
    }
    std::string csv = "ports,batch,kernels,flows_per_s,multiprocessors\n";
    for (const bool fused : {false, true})
    {
        const ControllerDevice device(profile,
                                      fused ? SchedulerKernels::FUSED : SchedulerKernels::PAPER);
        for (const int ports : {64, 128, 256})
        {
            for (const int batch : {1, 16, 256})
            {
                csv += Concat(ports,
                              ',',
                              batch,
                              fused ? ",fused," : ",paper,",
                              SaturatedFlowRate(device, ports, batch),
                              ",40\n");
            }
        }
    }
    const TemporaryFolder folder;
    const std::string mine = folder.GetPath("mine.toml");
    const ProcessResult result =
        RunTool({"calibrate", folder.Write("rates.csv", csv), "--profile=gt640", "--out=" + mine});
    ASSERT_EQ(result.status, 0) << result.err;
    for (const auto& [key, value] : truth)
    {
        EXPECT_NEAR(LoadProfile(mine, GpuDevice::KIND).At(key).AsReal() / value, 1, 0.03) << key;
    }
    const double rate = SaturatedFlowRate(ControllerDevice(profile), 64, 64);
    EXPECT_NEAR(ScenarioRun("controller", {"--profile=" + mine}).GetMetric("flows_per_s"),
                rate,
                0.02 * rate);
}

TEST(Bmv2Export, HoldsTheChosenPathsAndCompiles)
{
    const TemporaryFolder folder;
    const std::string flows = folder.Write("flows.csv", "0,0,2,0,0.6\n0,0,2,0,0.6\n0,0,2,0,0.6\n");
    const ProcessResult result = RunTool({"export",
                                          "controller",
                                          "--target=bmv2",
                                          "--ports=4",
                                          "--capacity=1",
                                          "--flow-file=" + flows,
                                          "--out=" + folder.GetPath()});
    ASSERT_EQ(result.status, 0) << result.err;
    std::vector<std::string> uplinks;
    for (const std::string& line :
         Split(ReadTextFile(folder.GetPath("edge_0_0-commands.txt")), '\n'))
    {
        if (line.find("flows ") != std::string::npos)
        {
            uplinks.push_back(SplitWords(line).back());
        }
    }
    EXPECT_EQ(uplinks, (std::vector<std::string>{"2", "3"})) << "the third flow has no room";

    const auto compiler = FindOracle("p4c-bm2-ss");
    if (!compiler)
    {
        GTEST_SKIP() << "p4c-bm2-ss is not on PATH";
    }
    const ProcessResult built =
        RunProcess({*compiler, folder.GetPath("fabric.p4"), "-o", folder.GetPath("fabric.json")});
    EXPECT_EQ(built.status, 0) << built.err;
}

/// The CUDA export in a folder of its own.
class CudaExport : public testing::Test
{
  protected:
    ProcessResult Export(std::vector<std::string> flags)
    {
        flags.insert(flags.begin(),
                     {"export", "controller", "--target=cuda", "--out=" + m_folder.GetPath()});
        return RunTool(flags);
    }

    ProcessResult RunThere(const std::vector<std::string>& words)
    {
        ProcessOptions options;
        options.directory = m_folder.GetPath();
        return RunProcess(words, options);
    }

    ProcessResult BuildEmulated()
    {
        const std::string include = "-I" + GetSourcePath("test/controller/emulated-cuda");
        return RunThere(
            {"c++", "-std=c++17", "-x", "c++", include, "controller.cu", "-o", "emulated"});
    }

    TemporaryFolder m_folder;
};

TEST_F(CudaExport, ItsKernelsUnderEmulationPlaceFlowsAsTheScenarioDoes)
{
    // 34 ports have 289 paths: two blocks of the first kernel, and a part-filled last warp.
    std::string flows = "src_pod,src_edge,dst_pod,dst_edge,demand\n";
    for (int i = 0; i < 30; ++i)
    {
        flows += Concat(i % 2,
                        ",0,",
                        i % 3 == 0 ? 33 : i / 2 % 2,
                        ',',
                        i % 5 == 0 ? 0 : 16,
                        ',',
                        (i * 7 % 10) / 10.0,
                        '\n');
    }
    const std::vector<std::string> flags = {"--ports=34",
                                            "--batch=7",
                                            "--flow-file=" + m_folder.Write("flows.csv", flows)};
    ASSERT_EQ(Export(flags).status, 0);
    const ProcessResult built = BuildEmulated();
    ASSERT_EQ(built.status, 0) << built.err;

    const ProcessResult placed = RunThere({m_folder.GetPath("emulated"), "placements"});
    ASSERT_EQ(placed.status, 0) << placed.err;
    EXPECT_EQ(placed.out, ReadTextFile(ScenarioRun("controller", flags).GetPath("placements.csv")));

    // At 66 ports there are more paths than threads in a block.
    const ProcessResult rates = RunThere({m_folder.GetPath("emulated"), "measure", "4", "4", "66"});
    ASSERT_EQ(rates.status, 0) << rates.err;
    const ProcessResult fitted = RunTool({"calibrate",
                                          m_folder.Write("rates.csv", rates.out),
                                          "--profile=gt640",
                                          "--out=" + m_folder.GetPath("mine.toml")});
    ASSERT_EQ(fitted.status, 0) << fitted.err;
    EXPECT_EQ(LoadProfile(m_folder.GetPath("mine.toml"), GpuDevice::KIND).At("clock_mhz").AsReal(),
              1234);
}

TEST_F(CudaExport, ItsOwnCheckNoticesABrokenKernel)
{
    ASSERT_EQ(Export({"--ports=4", "--flows=10"}).status, 0);
    const std::string kernels = ReadTextFile(m_folder.GetPath("controller-kernels.cuh"));
    m_folder.Write("controller-kernels.cuh", ReplaceFirst(kernels, "-request.demand", "0"));
    ASSERT_EQ(BuildEmulated().status, 0);
    const ProcessResult placed = RunThere({m_folder.GetPath("emulated"), "placements"});
    EXPECT_EQ(placed.status, 1);
    EXPECT_NE(placed.err.find("from the reference"), std::string::npos) << placed.err;
}

TEST_F(CudaExport, CompilesWithNvccAndRunsIfThereIsAGpu)
{
    const auto nvcc = FindOracle("nvcc");
    if (!nvcc)
    {
        GTEST_SKIP() << "nvcc is not on PATH";
    }
    ASSERT_EQ(Export({"--flows=1000"}).status, 0);
    const ProcessResult built =
        RunThere({*nvcc, "--Werror=all-warnings", "controller.cu", "-o", "controller"});
    ASSERT_EQ(built.status, 0) << built.err;
    const ProcessResult placed = RunThere({m_folder.GetPath("controller"), "placements"});
    if (placed.status == 2 && StartsWith(placed.err, "controller: allocating GPU memory"))
    {
        GTEST_SKIP() << "it compiles, but there is no GPU to run it on: " << placed.err;
    }
    EXPECT_EQ(placed.out,
              ReadTextFile(ScenarioRun("controller", {"--flows=1000"}).GetPath("placements.csv")));
}

TEST_F(CudaExport, RefusesAnotherScheduler)
{
    const ProcessResult result = Export({"--scheduler=ecmp", "--flows=1"});
    EXPECT_EQ(result.status, 2);
    EXPECT_NE(result.err.find("--scheduler"), std::string::npos);
}

} // namespace
} // namespace ns3::innet
