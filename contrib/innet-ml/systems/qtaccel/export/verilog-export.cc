// SPDX-License-Identifier: GPL-2.0-only

#include "verilog-export.h"

#include "verilog-images.h"

#include "ns3/cli-export-target.h"
#include "ns3/innet-error.h"
#include "ns3/innet-output-folder.h"
#include "ns3/innet-text.h"
#include "ns3/qtaccel-arithmetic.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>

namespace ns3::innet
{

namespace
{

constexpr uint32_t TEST_CYCLES = 100'000;
constexpr uint32_t MAX_TEST_WRITES = 1'600'000; ///< Bounds expected.mem to about 25 MB.

/// The files that are the same for every design.
constexpr std::pair<const char*, const char*> FIXED_FILES[] = {
    {
        "qtaccel.v",
#include "qtaccel.v.inc"
    },
    {
        "qtaccel_pipeline.v",
#include "qtaccel_pipeline.v.inc"
    },
    {
        "qtaccel_update.v",
#include "qtaccel_update.v.inc"
    },
    {
        "qtaccel_row.v",
#include "qtaccel_row.v.inc"
    },
    {
        "qtaccel_random.v",
#include "qtaccel_random.v.inc"
    },
    {
        "qtaccel_world.v",
#include "qtaccel_world.v.inc"
    },
    {
        "qtaccel_table.v",
#include "qtaccel_table.v.inc"
    },
    {
        "qtaccel_bank.v",
#include "qtaccel_bank.v.inc"
    },
    {
        "qtaccel_ram.v",
#include "qtaccel_ram.v.inc"
    },
    {
        "qtaccel_tb.v",
#include "qtaccel_tb.v.inc"
    },
};

/// Files in which each @NAME@ stands for a value of the design.
constexpr std::pair<const char*, const char*> TEMPLATES[] = {
    {
        "qtaccel_design.vh",
#include "qtaccel_design.vh.in.inc"
    },
    {
        "qtaccel.xdc",
#include "qtaccel.xdc.in.inc"
    },
    {
        "vivado.tcl",
#include "qtaccel-vivado.tcl.in.inc"
    },
    {
        "Makefile",
#include "qtaccel-makefile.in.inc"
    },
    {
        "README.md",
#include "qtaccel-readme.md.in.inc"
    },
};

using Values = std::vector<std::pair<std::string, std::string>>;

void
RefuseModelOnly(const QtaccelSettings& settings)
{
    if (settings.HasProbabilityTable())
    {
        throw InputError("--algorithm: the Verilog has qlearning and sarsa; policies with a "
                         "probability table are only simulated");
    }
    if (settings.noise > 0)
    {
        throw InputError("--noise: the Verilog has fixed rewards; give --noise=0");
    }
}

/// @return A Verilog concatenation, in which the first pipeline comes last.
std::string
PrintSeeds(const QtaccelSettings& settings)
{
    std::vector<std::string> seeds;
    for (uint32_t pipeline = settings.pipelines; pipeline-- > 0;)
    {
        seeds.push_back(fmt::format("64'h{:016x}", settings.GetLfsrSeed(pipeline)));
    }
    return "{" + Join(seeds, ", \\\n                       ") + "}";
}

Values
ListValues(const QtaccelDesign& design, const FpgaUse& use, uint32_t testCycles)
{
    const QtaccelSettings& settings = design.settings;
    const QtaccelWorld& world = design.GetWorld();
    const bool isSarsa = settings.algorithm == QtaccelAlgorithm::SARSA;
    const auto hz = static_cast<double>(use.clockHz);
    return {{"SARSA", isSarsa ? "1" : "0"},
            {"ALGORITHM", isSarsa ? "SARSA" : "Q-learning"},
            {"EXACT_MAX", settings.exactMax ? "1" : "0"},
            {"PIPELINES", Concat(settings.pipelines)},
            {"SHARED", settings.sharedTable ? "1" : "0"},
            {"STATE_BITS", Concat(world.GetStateBits())},
            {"Y_BITS", Concat(world.GetYBits())},
            {"ACTIONS", Concat(world.GetActions())},
            {"Q_BITS", Concat(settings.format.bits)},
            {"FRACTION_BITS", Concat(settings.format.fractionBits)},
            {"EPISODE_STEPS", Concat(settings.episodeSteps)},
            {"STYLE", settings.memory == FpgaMemory::ULTRA ? "ultra" : "block"},
            {"SEEDS", PrintSeeds(settings)},
            {"ALPHA", Concat(ToQtaccelRate(settings.alpha))},
            {"GAMMA", Concat(ToQtaccelRate(settings.gamma))},
            {"EPSILON", Concat(ToQtaccelRate(settings.epsilon))},
            {"TEST_CYCLES", Concat(testCycles)},
            {"PART", design.profile.part},
            {"FAMILY", design.profile.family},
            {"MHZ", Concat(hz / 1e6)},
            {"PERIOD_NS", Concat(std::round(1e12 / hz) / 1000)},
            {"BRAM36", Concat(use.bram36)},
            {"URAM", Concat(use.uram)},
            {"DSP", Concat(use.dsp)}};
}

std::string
Fill(std::string text, const Values& values)
{
    for (const auto& [name, value] : values)
    {
        const std::string mark = "@" + name + "@";
        for (auto at = text.find(mark); at != std::string::npos; at = text.find(mark, at))
        {
            text.replace(at, mark.size(), value);
        }
    }
    return text;
}

} // namespace

VerilogFiles
ExportVerilog(const QtaccelDesign& design)
{
    RefuseModelOnly(design.settings);
    const FpgaUse use = FitFpga(design.GetNeeds(), design.profile);
    const uint32_t testCycles =
        std::min(TEST_CYCLES, MAX_TEST_WRITES / design.settings.pipelines / 2 * 2);

    VerilogFiles files(std::begin(FIXED_FILES), std::end(FIXED_FILES));
    const Values values = ListValues(design, use, testCycles);
    for (const auto& [name, text] : TEMPLATES)
    {
        files.emplace_back(name, Fill(text, values));
    }
    for (uint32_t learner = 0; learner < design.settings.GetLearners(); ++learner)
    {
        const std::string ending = Concat(learner / 100, learner / 10 % 10, learner % 10, ".mem");
        files.emplace_back("moves-" + ending, PrintMovesImage(design, learner));
        files.emplace_back("rewards-" + ending, PrintRewardsImage(design, learner));
    }
    files.emplace_back("expected.mem", PrintExpectedTrace(design, testCycles));
    return files;
}

static std::vector<std::string>
ExportFpga(const Document& design, const std::string& /* target */, OutputFolder& folder)
{
    for (const auto& [name, text] : ExportVerilog(ReadQtaccelDesign(design.At("qtaccel"))))
    {
        folder.Write(name, text);
    }
    return {"this Verilog is checked with Verilator and Yosys, not with Vivado or on a device; "
            "`make test` in its folder compares it with the simulator"};
}

const Registered<ExportTarget> FPGA_TARGET(
    {{"fpga", "qtaccel", "Verilog, with memory images, scripts and a test bench", ExportFpga}});

} // namespace ns3::innet
