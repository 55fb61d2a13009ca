// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/qtaccel-design.h"
#include "ns3/test-support.h"
#include "ns3/verilog-export.h"

#include <gmock/gmock.h>
#include <memory>

namespace ns3::innet
{

namespace
{

using testing::HasSubstr;

/// A design, exported into a folder that goes away with this object.
class Export
{
  public:
    explicit Export(const QtaccelDesign& design)
    {
        for (const auto& [name, text] : ExportVerilog(design))
        {
            m_folder.Write(name, text);
        }
    }

    ProcessResult Make(std::vector<std::string> words) const
    {
        words.insert(words.begin(), {"make", "-s", "-C", m_folder.GetPath()});
        ProcessOptions options;
        options.timeoutSeconds = 1200;
        return RunProcess(words, options);
    }

    const TemporaryFolder& GetFolder() const
    {
        return m_folder;
    }

  private:
    TemporaryFolder m_folder;
};

/// Runs `make test-core`, unoptimised. Verilator's own library is compiled once and then reused.
ProcessResult
Simulate(const std::shared_ptr<Export>& exported)
{
    static std::shared_ptr<Export> first;
    std::string flags = "VERILATOR_FLAGS=-MAKEFLAGS OPT_FAST=-O0 -MAKEFLAGS OPT_GLOBAL=-O0";
    if (first)
    {
        flags += " -MAKEFLAGS VM_GLOBAL_FAST=";
        for (const char* object : {"verilated.o", "verilated_timing.o", "verilated_threads.o"})
        {
            flags += " -LDFLAGS " + first->GetFolder().GetPath(Concat("obj_dir/", object));
        }
    }
    ProcessResult result = exported->Make({"test-core", flags});
    first = first || result.status != 0 ? first : exported;
    return result;
}

QtaccelDesign
MakeDesign(QtaccelWorld world)
{
    return {{}, LoadFpgaProfile("xcvu13p"), {std::move(world)}};
}

/// Three states and three actions: nearly every cycle has a hazard, and values saturate both ways.
QtaccelWorld
MakeTinyWorld()
{
    return {{{0, false, 0.9},
             {1, false, -1.9},
             {2, false, 0.1},
             {1, false, -1.7},
             {0, true, 1},
             {2, false, -0.3},
             {2, false, -1.9},
             {1, false, -1.5},
             {2, true, -1.9}},
            3};
}

/// One shape of the design.
struct Variant
{
    const char* name;
    QtaccelAlgorithm algorithm;
    uint32_t pipelines;
    bool sharedTable;
    bool exactMax;
    unsigned bits;
    uint32_t gridActions; ///< Zero for the tiny world.
};

void
PrintTo(const Variant& variant, std::ostream* out)
{
    *out << variant.name;
}

QtaccelDesign
MakeDesign(const Variant& variant)
{
    QtaccelDesign design = MakeDesign(MakeTinyWorld());
    QtaccelSettings& settings = design.settings;
    settings.algorithm = variant.algorithm;
    settings.pipelines = variant.pipelines;
    settings.sharedTable = variant.sharedTable;
    settings.exactMax = variant.exactMax;
    settings.format = {variant.bits, variant.bits - 2};
    settings.epsilon = 0.4;
    // Small steps keep the values moving, so that a stale operand would show until the end.
    settings.alpha = variant.gridActions == 0 ? 0.3 : 0.01;
    settings.episodeSteps = 11;
    if (variant.gridActions != 0)
    {
        design.worlds.clear();
        for (uint32_t learner = 0; learner < settings.GetLearners(); ++learner)
        {
            design.worlds.emplace_back(MakeQtaccelGrid(32, 0.2, learner), variant.gridActions);
        }
    }
    return design;
}

constexpr auto Q_LEARNING = QtaccelAlgorithm::Q_LEARNING;
constexpr auto SARSA = QtaccelAlgorithm::SARSA;
constexpr Variant VARIANTS[] = {{"QLearning", Q_LEARNING, 1, false, false, 18, 4},
                                {"Sarsa", SARSA, 1, false, true, 8, 0},
                                {"QLearningShared", Q_LEARNING, 2, true, true, 32, 0},
                                {"SarsaShared", SARSA, 2, true, false, 18, 0},
                                {"QLearningIndependent", Q_LEARNING, 2, false, false, 27, 0},
                                {"SarsaIndependent", SARSA, 3, false, false, 16, 8}};

class Verilator : public testing::TestWithParam<Variant>
{
  protected:
    void SetUp() override
    {
        if (!FindOnPath("verilator") || !FindOnPath("make"))
        {
            GTEST_SKIP() << "verilator or make is not on PATH";
        }
    }
};

TEST_P(Verilator, FindsNoLintAndEveryWriteEqualToTheModels)
{
    const auto exported = std::make_shared<Export>(MakeDesign(GetParam()));
    const ProcessResult lint = exported->Make({"lint"});
    EXPECT_EQ(lint.status, 0);
    EXPECT_EQ(lint.err, "");

    const ProcessResult run = Simulate(exported);
    ASSERT_EQ(run.status, 0) << run.out << run.err;
    EXPECT_THAT(run.out, HasSubstr("writes in 100000 cycles equal the simulator's"));

    // The bench must be able to fail: here, when the first learner's rewards are all zero.
    std::string rewards = ReadTextFile(exported->GetFolder().GetPath("rewards-000.mem"));
    std::replace_if(
        rewards.begin(),
        rewards.end(),
        [](char c) { return c != '\n'; },
        '0');
    exported->GetFolder().Write("rewards-000.mem", rewards);
    ProcessOptions options;
    options.directory = exported->GetFolder().GetPath();
    const ProcessResult broken = RunProcess({options.directory + "/obj_dir/Vqtaccel_tb"}, options);
    EXPECT_NE(broken.status, 0);
    EXPECT_THAT(broken.out, HasSubstr("FAIL: in cycle"));
}

INSTANTIATE_TEST_SUITE_P(Variants,
                         Verilator,
                         testing::ValuesIn(VARIANTS),
                         testing::PrintToStringParamName());

TEST(Lint, IsCleanAtTheExtremes)
{
    if (!FindOnPath("verilator") || !FindOnPath("make"))
    {
        GTEST_SKIP() << "verilator or make is not on PATH";
    }
    for (const auto& [actions, bits] : {std::pair{2U, 4U}, {QtaccelWorld::MAX_ACTIONS, 32U}})
    {
        QtaccelDesign design = MakeDesign(MakeQtaccelBandit(actions, 1, 0));
        design.settings.format = {bits, 2};
        design.settings.exactMax = true;
        design.settings.episodeSteps = actions == 2 ? 1 : QtaccelSettings::MAX_EPISODE_STEPS;
        const ProcessResult lint = Export(design).Make({"lint"});
        EXPECT_EQ(lint.status, 0) << lint.err;
    }
}

/// @return The number of cells of @p type in a report of Yosys's `stat`.
double
CountCells(const std::string& report, const std::string& type)
{
    const std::vector<std::string> words = SplitWords(report);
    const auto found = std::find(words.begin(), words.end(), type);
    return found == words.end() ? 0 : std::stod(*(found + 1));
}

TEST(Yosys, UsesTheResourcesThatTheModelCounts)
{
    if (!FindOnPath("yosys") || !FindOnPath("make"))
    {
        GTEST_SKIP() << "yosys or make is not on PATH";
    }
    for (const auto& [states, actions] : {std::pair{64U, 8U}, {1024U, 4U}})
    {
        const QtaccelDesign design = MakeDesign({MakeQtaccelGrid(states, 0.15, 0), actions});
        const FpgaUse use = FitFpga(design.GetNeeds(), design.profile);
        const Export exported(design);
        // DSPs and memories are mapped early. Only the default size goes on to lookup tables.
        const ProcessResult run = exported.Make(
            {"yosys", states == 1024 ? "SYNTH_FLAGS=" : "SYNTH_FLAGS=-run :map_ffram"});
        ASSERT_EQ(run.status, 0) << run.out << run.err;
        EXPECT_EQ(CountCells(run.out, "DSP48E2"), 4);
        EXPECT_EQ(use.dsp, 4U);
        const double bram36 = CountCells(run.out, "RAMB36E2") + CountCells(run.out, "RAMB18E2") / 2;
        EXPECT_NEAR(bram36, use.bram36, use.bram36 / 10) << states << " states";
    }
}

TEST(Export, TheToolWritesWhatTheScenarioWouldSimulate)
{
    const TemporaryFolder folder;
    const std::string map = "--map=" + folder.Write("map.txt", "G.\n.#\n");
    const std::string out = "--out=" + folder.GetPath("rtl");
    EXPECT_EQ(RunTool({"export", "qtaccel", "--target=fpga", out, "--states=1048576"}).status, 2);
    const ProcessResult result =
        RunTool({"export", "qtaccel", "--target=fpga", out, map, "--algorithm=sarsa"});
    ASSERT_EQ(result.status, 0) << result.err;

    // Two bits an action, left lowest: 3 reaches the goal, 0 is a wall, 2 is no place to be.
    EXPECT_EQ(ReadTextFile(folder.GetPath("rtl/moves-000.mem")), "aa\n0c\n03\naa\n");
    EXPECT_THAT(ReadTextFile(folder.GetPath("rtl/qtaccel_design.vh")), HasSubstr("SARSA 1"));
    EXPECT_THAT(ReadTextFile(folder.GetPath("rtl/qtaccel.xdc")), HasSubstr("-period 5.30"));
    EXPECT_THAT(ReadTextFile(folder.GetPath("rtl/vivado.tcl")), HasSubstr("-part xcvu13p"));
}

TEST(Export, RefusesWhatOnlyTheModelHas)
{
    QtaccelDesign design = MakeDesign(MakeTinyWorld());
    design.settings.noise = 0.1;
    EXPECT_THAT(GetInputError([&] { ExportVerilog(design); }), HasSubstr("--noise"));
    design.settings.algorithm = QtaccelAlgorithm::EXP3;
    EXPECT_THAT(GetInputError([&] { ExportVerilog(design); }), HasSubstr("--algorithm"));
}

} // namespace

} // namespace ns3::innet
