// SPDX-License-Identifier: GPL-2.0-only
//
// Workloads that others wrote, unmodified, from clones in the folder INNET_DATA: aliyun/SimAI,
// aliyun/aicb, mlcommons/chakra, astra-sim/astra-sim, and its branch ASTRA-sim-1.0 as
// astra-sim-1.0.

#include "reference-run.h"

#include "ns3/innet-process.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"
#include "ns3/workload-loader.h"

#include <filesystem>
#include <fstream>
#include <gmock/gmock.h>

using namespace ns3::innet;
using testing::Contains;
using testing::HasSubstr;

namespace
{

/// @return The sizes of all collectives in a layer file, by its columns alone.
uint64_t
SumColumns(const std::string& path)
{
    std::ifstream file(path);
    uint64_t bytes = 0;
    for (std::string word; file >> word;)
    {
        if (StartsWith(word, "ALL") || StartsWith(word, "REDUCESCATTER") || word == "BROADCAST")
        {
            file >> word;
            bytes += std::stoull(word);
        }
    }
    return bytes;
}

/// @return The layer files in that folder under INNET_DATA.
std::vector<std::string>
ListFiles(const std::string& name)
{
    std::vector<std::string> files;
    if (const std::optional<std::string> folder = FindData(name))
    {
        for (const auto& entry : std::filesystem::recursive_directory_iterator(*folder))
        {
            if (entry.path().extension() == ".txt")
            {
                files.push_back(entry.path().string());
            }
        }
    }
    return files;
}

} // namespace

TEST(Published, AicbsFilesHaveEveryByte)
{
    const std::vector<std::string> files = ListFiles("aicb/workload/simAI");
    if (files.empty())
    {
        GTEST_SKIP() << "INNET_DATA has no clone of aliyun/aicb";
    }
    for (const std::string& file : files)
    {
        if (file.find("L65B-M1-C05") != std::string::npos)
        {
            EXPECT_THAT(GetInputError([&] { LoadWorkload(file, {}); }),
                        HasSubstr("declares 839 rows, but holds 33"));
            continue;
        }
        const Workload workload = LoadWorkload(file, {}).workload;
        EXPECT_EQ(workload.GetBytes(0), SumColumns(file)) << file;
        RunReference(workload);
    }
}

TEST(Published, SimAisExamplesHaveEveryByte)
{
    const std::optional<std::string> folder = FindData("SimAI/example");
    if (!folder)
    {
        GTEST_SKIP() << "INNET_DATA has no clone of aliyun/SimAI";
    }
    const std::string small = *folder + "/microAllReduce.txt";
    EXPECT_EQ(LoadWorkload(small, {}).workload.GetBytes(7), SumColumns(small));

    const std::string large = *folder + "/workload_analytical.txt";
    const Workload workload = LoadWorkload(large, {}).workload;
    ASSERT_EQ(workload.ranks.size(), 9216U);
    EXPECT_EQ(workload.graphs.size(), 12U);
    EXPECT_THAT(workload.notices,
                Contains(HasSubstr("6 once, then 24 micro-batches of 74, then 7")));
    const uint64_t sends = uint64_t{24} * 50331648;
    EXPECT_EQ(workload.GetBytes(0), SumColumns(large) + sends);
    EXPECT_EQ(workload.GetBytes(5000), SumColumns(large) + 2 * sends);
    EXPECT_EQ(workload.GetBytes(9215), SumColumns(large) + sends);
}

TEST(Published, AstraSimsLayerFilesHaveEveryByteThatTheirPoliciesRun)
{
    const std::vector<std::string> files = ListFiles("astra-sim-1.0/inputs/workload");
    if (files.empty())
    {
        GTEST_SKIP() << "INNET_DATA has no clone of ASTRA-sim 1.0";
    }
    for (const std::string& file : files)
    {
        const Workload workload = LoadWorkload(file, {}).workload;
        uint64_t bytes = SumColumns(file);
        if (file.find("MLP_") != std::string::npos || file.find("Customized") != std::string::npos)
        {
            bytes -= 37632;
            EXPECT_THAT(workload.notices, Contains(HasSubstr("of 37632 bytes are not run")));
        }
        // Rows 2 to 9 and 11 to 18 run forward again, with two AllReduces each.
        bytes += file.find("Fwd_In_Bckwd") != std::string::npos ? 4 * 69730304 : 0;
        EXPECT_EQ(workload.GetBytes(0), bytes) << file;
        RunReference(workload);
    }
}

TEST(Published, AstraSimsTracesHaveEveryByte)
{
    const std::optional<std::string> folder = FindData("astra-sim/examples");
    if (!folder)
    {
        GTEST_SKIP() << "INNET_DATA has no clone of astra-sim/astra-sim";
    }
    for (const std::string kind : {"all_reduce", "all_gather", "reduce_scatter", "all_to_all"})
    {
        for (const uint32_t ranks : {4U, 8U, 16U})
        {
            const Workload workload =
                LoadWorkload(Concat(*folder, "/workload/microbenchmarks/", kind, "/", ranks) +
                                 "npus_1MB/" + kind,
                             {})
                    .workload;
            EXPECT_EQ(workload.GetBytes(ranks - 1), (kind == "all_gather" ? ranks : 1) << 20);
            EXPECT_EQ(RunReference(workload, 1), 1);
        }
    }
    // A ring of 8 has 14 steps of an eighth, and 7 of them add for 7 us.
    const Workload ring =
        LoadWorkload(*folder + "/system/custom_collectives/custom_ring_allreduce_8npus_1MB", {})
            .workload;
    EXPECT_EQ(ring.GetBytes(3), 14U << 17);
    EXPECT_EQ(RunReference(ring, 0, MICROSECOND), (14 + 49) * MICROSECOND);
}

TEST(Published, ChakrasPyTorchTraceHasEveryByte)
{
    const auto archive = FindData("chakra/tests/data/feeder_tests_trace.tar.gz");
    if (!archive)
    {
        GTEST_SKIP() << "INNET_DATA has no clone of mlcommons/chakra";
    }
    const TemporaryFolder folder;
    ASSERT_EQ(RunProcess({"tar", "-xzf", *archive, "-C", folder.GetPath()}).status, 0);
    const Workload workload = LoadWorkload(folder.GetPath() + "/tests/data", {}).workload;
    // Two broadcasts of buffers, and ResNet-50's gradients. Google's protobuf library finds these.
    EXPECT_EQ(workload.GetBytes(7), 212480U + 424 + 4 * 25557032);
    EXPECT_EQ(workload.GetCompute(7), 292828 * MICROSECOND);
    RunReference(workload);
}
