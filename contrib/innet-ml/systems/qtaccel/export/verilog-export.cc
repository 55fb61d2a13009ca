// SPDX-License-Identifier: GPL-2.0-only

#include "verilog-export.h"

#include "verilog-files.h"
#include "verilog-images.h"

#include "ns3/cli-export-target.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/qtaccel-accelerator.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr uint32_t TEST_CYCLES = 100'000;
constexpr uint32_t MAX_TEST_WRITES = 1'600'000; ///< Bounds expected.mem to about 25 MB.

/// The modules that only the core has.
constexpr std::pair<const char*, const char*> CORE_FILES[] = {
    {
        "qtaccel.v",
#include "qtaccel.v.inc"
    },
    {
        "qtaccel_axi.v",
#include "qtaccel_axi.v.inc"
    },
    {
        "qtaccel_pipeline.v",
#include "qtaccel_pipeline.v.inc"
    },
    {
        "qtaccel_world.v",
#include "qtaccel_world.v.inc"
    },
    {
        "qtaccel_tb.v",
#include "qtaccel_tb.v.inc"
    },
};

constexpr const char* CORE_DEFINES =
#include "qtaccel-core.vh.in.inc"
    ;

/// What the scripts and the README say of the core.
const TemplateValues CORE_PASSAGES = {
    {"TOP", "qtaccel"},
    {"WRAPPER", "qtaccel_axi"},
    {"CLOCK", "clk"},
    {"BUSES", "s_axi"},
    {"OWN_DEFINES", CORE_DEFINES},
    {"TESTS", "test-core test-axi"},
    {"CORE_TEST",
     "\ntest-core:\n\tverilator --binary $(VERILATOR_FLAGS) --top-module qtaccel_tb qtaccel_tb.v "
     "$(RTL)\n\tobj_dir/Vqtaccel_tb\n"},
    {"ACCEPTANCE",
     "restart memtest world . train @HALF_CYCLES@ train @HALF_CYCLES@ check test/q.txt"},
    {"TITLE", "QTAccel"},
    {"SUMMARY",
     "@ALGORITHM@ in @PIPELINES@ pipeline(s), with @STATE_BITS@-bit states, @ACTIONS@ actions and "
     "@Q_BITS@-bit values."},
    {"TEST",
     "compares @TEST_CYCLES@ cycles with the simulator's, write for write; then has the driver "
     "train the core over AXI, with random stalls, and compares the Q table"},
    {"FILES",
     "| `qtaccel_axi.v` | the core behind an AXI4-Lite slave |\n"
     "| `qtaccel.v` | the bare core; its head describes the ports |\n"
     "| `moves-N.mem`, `rewards-N.mem` | the environment of learner N; tools look for them in "
     "their working folder |\n"
     "| `qtaccel_tb.v`, `expected.mem`, `test/q.txt` | the core's test bench, and the simulator's "
     "writes and Q table |\n"},
    {"EXAMPLE", "train 100000 count save q.txt"},
    {"MORE",
     "The acceptance test on a device, with the rates that it starts with, is:\n\n"
     "    ./qtaccel_host /dev/uio0 restart memtest world . train @HALF_CYCLES@ "
     "train @HALF_CYCLES@ check test/q.txt"}};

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

TemplateValues
ListCoreValues(const QtaccelDesign& design, uint32_t testCycles)
{
    const QtaccelSettings& settings = design.settings;
    const QtaccelWorld& world = design.GetWorld();
    const FpgaUse use = FitFpga(design.GetNeeds(), design.profile);
    const VerilogShape shape{false,
                             settings.GetLearners(),
                             world.GetAddresses(),
                             world.GetActions(),
                             design.GetMoveBits()};
    TemplateValues values = ListVerilogValues(shape, settings, design.profile, use);
    values.insert(values.end(), CORE_PASSAGES.begin(), CORE_PASSAGES.end());
    values.insert(values.end(),
                  {{"EXACT_MAX", settings.exactMax ? "1" : "0"},
                   {"PIPELINES", Concat(settings.pipelines)},
                   {"SHARED", settings.sharedTable ? "1" : "0"},
                   {"Y_BITS", Concat(world.GetYBits())},
                   {"EPISODE_STEPS", Concat(settings.episodeSteps)},
                   {"TEST_CYCLES", Concat(testCycles)},
                   {"HALF_CYCLES", Concat(testCycles / 2)}});
    return values;
}

/// @return The model's Q tables after @p samples, which the acceptance test takes in two halves.
std::string
PrintTrainedTables(const QtaccelDesign& design, uint32_t samples)
{
    QtaccelAccelerator accelerator(design);
    for (int half = 0; half < 2; ++half)
    {
        accelerator.Request(samples / 2);
        accelerator.Finish();
    }
    std::string text;
    for (uint32_t learner = 0; learner < design.settings.GetLearners(); ++learner)
    {
        text += PrintQTable(accelerator.GetLearner(learner).ReadTables());
    }
    return text;
}

std::vector<std::string>
ExportCore(const Document& design, const std::string& /* target */, OutputFolder& folder)
{
    for (const auto& [name, text] : ExportVerilog(ReadQtaccelDesign(design.At("qtaccel"))))
    {
        folder.Write(name, text);
    }
    return {VERILOG_UNTESTED};
}

const Registered<ExportTarget> FPGA_CORE_TARGET(
    {{"fpga",
      "qtaccel",
      "Verilog with an AXI4-Lite slave, a driver, scripts and tests",
      ExportCore}});

} // namespace

VerilogFiles
ExportVerilog(const QtaccelDesign& design)
{
    RefuseModelOnly(design.settings);
    const uint32_t testCycles =
        std::min(TEST_CYCLES, MAX_TEST_WRITES / design.settings.pipelines / 2 * 2);
    VerilogFiles files = ListCommonFiles(ListCoreValues(design, testCycles));
    files.insert(files.end(), std::begin(CORE_FILES), std::end(CORE_FILES));
    for (uint32_t learner = 0; learner < design.settings.GetLearners(); ++learner)
    {
        const std::string ending = Concat(learner / 100, learner / 10 % 10, learner % 10, ".mem");
        files.emplace_back("moves-" + ending, PrintMovesImage(design, learner));
        files.emplace_back("rewards-" + ending, PrintRewardsImage(design, learner));
    }
    files.emplace_back("expected.mem", PrintExpectedTrace(design, testCycles));
    files.emplace_back("test/q.txt", PrintTrainedTables(design, testCycles));
    return files;
}

} // namespace ns3::innet
