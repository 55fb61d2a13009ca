// SPDX-License-Identifier: GPL-2.0-only

// The exports of the guard and of agents, run by other means than those that simulate them.

#include "ns3/agent-design.h"
#include "ns3/agent-gpu.h"
#include "ns3/ddos-task.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <gtest/gtest.h>

namespace ns3::innet
{
namespace
{

using Words = std::vector<std::string>;

class Exported : public testing::Test
{
  protected:
    void Export(const std::string& flags)
    {
        Words words = SplitWords("export --force " + flags);
        words.push_back("--out=" + GetPath(""));
        const ProcessResult result = RunTool(words);
        ASSERT_EQ(result.status, 0) << result.err;
    }

    std::string GetPath(const std::string& name) const
    {
        return m_folder.GetPath("export/" + name);
    }

    ProcessResult RunThere(const Words& words) const
    {
        ProcessOptions options;
        options.directory = GetPath("");
        return RunProcess(words, options);
    }

    /// Builds agents.cu for a CPU, and runs it.
    ProcessResult Emulate(const Words& arguments = {}) const
    {
        const std::string cuda = "-I" + GetSourcePath("test/controller/emulated-cuda");
        const ProcessResult built =
            RunThere({"c++", "-std=c++17", "-x", "c++", cuda, "agents.cu", "-o", "emulated"});
        Words words = arguments;
        words.insert(words.begin(), GetPath("emulated"));
        return built.status == 0 ? RunThere(words) : built;
    }

    TemporaryFolder m_folder;
};

TEST_F(Exported, TheKernelsGiveTheReferencesActionsAndABrokenOneIsCaught)
{
    // 40 tilings of one or two dimensions, so that some threads have two.
    Export("ddos --target=cuda --agents=2 --policy-file=" +
           GetSourcePath("test/ddos/policies-0.1.0/tiles.json") + " --gamma=0.5");
    const ProcessResult checked = Emulate();
    EXPECT_EQ(checked.status, 0) << checked.err;

    const std::string kernels = GetPath("agent-kernels.cuh");
    WriteFileAtomically(
        kernels,
        ReplaceFirst(ReadTextFile(kernels), "Multiply(gamma,", "Multiply(0 * gamma,"));
    const ProcessResult broken = Emulate();
    EXPECT_EQ(broken.status, 1) << broken.err;
    EXPECT_NE(broken.err.find("from the reference"), std::string::npos) << broken.err;
}

TEST_F(Exported, TheKernelsTimeThemselves)
{
    Export("ddos --target=cuda");
    const ProcessResult measured = Emulate({"measure"});
    ASSERT_EQ(measured.status, 0) << measured.err;
    EXPECT_EQ(SplitWords(measured.out).size(), 1 + 2 * 6);
}

TEST_F(Exported, NvccMakesTheInstructionsThatAreCharged)
{
    const auto nvcc = FindOracle("nvcc");
    if (!nvcc)
    {
        GTEST_SKIP() << "nvcc is not on PATH";
    }
    // A shape that the counts were not taken at.
    Export("ddos --target=cuda --actions=instant");
    const ProcessResult built = RunThere(
        {*nvcc, "--Werror=all-warnings", "-std=c++17", "-arch=sm_90", "-cubin", "agents.cu"});
    ASSERT_EQ(built.status, 0) << built.err;
    const Words symbols = SplitWords(RunThere({"readelf", "-sW", "agents.cubin"}).out);
    AgentDesign design = MakeDdosDesign({DdosActions::INSTANT});
    for (const char* kernel : {"Learn", "Act"})
    {
        // A symbol's size comes before its type, and an instruction has 16 bytes.
        const auto name = std::find(symbols.rbegin(), symbols.rend(), kernel);
        const auto type = std::find(name, symbols.rend(), "FUNC");
        ASSERT_NE(type, symbols.rend());
        EXPECT_NEAR(CountGpuInstructions(MakeTiledConfig(design)) * 16 / std::stod(type[1]),
                    1,
                    0.15);
        design.mode = AgentMode::FROZEN;
    }
}

TEST_F(Exported, TheReadmesCommandsCompileTheGuardAndTheRouterForTofino)
{
    Export("ddos --target=tofino");
    const std::string readme = ReadTextFile(GetPath("README.md"));
    const size_t first = readme.find("mkdir");
    const std::string commands = readme.substr(first, readme.find("```", first) - first);
    EXPECT_NE(commands.find(" ddos_guard.p4\n"), std::string::npos) << commands;
    EXPECT_NE(commands.find(" router.p4\n"), std::string::npos) << commands;

    const auto compiler = FindOracle("p4c-barefoot");
    const auto assembler = FindOracle("bfas");
    if (!compiler || !assembler)
    {
        GTEST_SKIP() << "p4c-barefoot and bfas are not on PATH";
    }
    const std::string path = "PATH=$(dirname \"$1\"):$(dirname \"$2\"):$PATH\n";
    const ProcessResult result =
        RunThere({"sh", "-ec", path + commands, "sh", *compiler, *assembler});
    EXPECT_EQ(result.status, 0) << result.err;
}

TEST_F(Exported, TheGuardReadBackDefendsAsWellUnderItsOwnController)
{
    const std::string task = " --agents=1 --attack=mimic --duration=100ms";
    const ScenarioRun tiles("ddos", SplitWords(task));
    const ScenarioRun table("ddos", SplitWords(task + " --site=fpga"));
    const std::string frozen = " --policy=frozen --policy-file=";
    for (const auto& [policy, target, script] :
         {std::tuple{frozen + tiles.GetPath("policy.json"), "tofino", "controller.py"},
          {" --site=fpga" + frozen + table.GetPath("policy.json"), "bmv2", "controller.py"},
          {" --policy=rule --rule-crowd --rule-return=false", "tofino", "controller-bfrt.py"}})
    {
        Export(Concat("ddos --target=", target, task, policy));
        const ScenarioRun own("ddos", SplitWords(task + policy + " --RngRun=11"));
        const ScenarioRun back("ddos",
                               SplitWords(Concat(task,
                                                 " --RngRun=11 --program=",
                                                 GetPath("ddos_guard.p4"),
                                                 " --controller=",
                                                 GetPath(script))));
        EXPECT_GT(own.GetMetric("goodput_fraction"), 0.6) << policy;
        EXPECT_NEAR(back.GetMetric("goodput_fraction"), own.GetMetric("goodput_fraction"), 0.05)
            << policy;
    }
}

TEST_F(Exported, TheControllerDoesNoHarmWhereTheUsersAreTheLargerCrowd)
{
    const std::string task =
        "--agents=1 --duration=80ms --load=0.9 --attack-load=0.3 --tcp=0 --one-way=1";
    const ScenarioRun trained("ddos", SplitWords(task));
    Export(Concat("ddos --target=tofino ",
                  task,
                  " --policy=frozen --policy-file=",
                  trained.GetPath("policy.json")));
    const ScenarioRun back("ddos",
                           SplitWords(Concat(task, " --controller=", GetPath("controller.py"))));
    EXPECT_GT(back.GetMetric("goodput_fraction"), 1 / 1.2 + 0.05) << "no defence keeps 1 / 1.2";
}

} // namespace
} // namespace ns3::innet
