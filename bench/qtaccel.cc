// SPDX-License-Identifier: GPL-2.0-only

// The speed of the QTAccel model at 1,024 states, against the same design's Verilog in Verilator.

#include "bench-ratio.h"

#include "ns3/innet-error.h"
#include "ns3/innet-output-file.h"
#include "ns3/innet-process.h"
#include "ns3/innet-text.h"
#include "ns3/qtaccel-accelerator.h"
#include "ns3/simulator.h"
#include "ns3/verilog-export.h"

#include <algorithm>
#include <iostream>

using namespace ns3;
using namespace ns3::innet;

namespace
{

constexpr uint64_t SAMPLES = 10'000'000;
constexpr int REPEATS = 3; ///< The fastest counts.

/// Only toggles the clock: the test bench's checks and delays would slow the Verilog unfairly.
constexpr const char* HARNESS = R"(
#include "Vqtaccel.h"
#include <cstdlib>
int main(int, char** argv)
{
    Vqtaccel top;
    top.alpha = std::atoi(argv[2]);
    top.gamma = std::atoi(argv[3]);
    top.load = top.poke = 0;
    const long samples = std::atol(argv[1]);
    for (long cycle = -1; cycle < samples; ++cycle)
    {
        top.rst = cycle < 0;
        top.run = cycle >= 0;
        top.clk = 0;
        top.eval();
        top.clk = 1;
        top.eval();
    }
    return top.trace == 0;
}
)";

/// @return The CPU seconds of one run of the model, clocked by ns-3 events.
double
TimeModel(const QtaccelDesign& design)
{
    const auto fpga = CreateObject<FpgaDevice>();
    fpga->Load(design.profile, design.GetNeeds());
    const double start = GetCpuSeconds();
    QtaccelAccelerator accelerator(design);
    accelerator.Request(SAMPLES / design.settings.pipelines);
    fpga->Run(accelerator);
    Simulator::Run();
    Simulator::Destroy();
    return GetCpuSeconds() - start;
}

ProcessResult
RunIn(const TemporaryFolder& folder, const std::vector<std::string>& words)
{
    ProcessOptions options;
    options.directory = folder.GetPath();
    ProcessResult result = RunProcess(words, options);
    if (result.status != 0)
    {
        throw CheckError(words[0] + " failed: " + result.err);
    }
    return result;
}

/// Builds the design with the optimisations that Verilator's manual advises for speed.
void
BuildVerilated(const TemporaryFolder& folder, const QtaccelDesign& design)
{
    std::vector<std::string> words =
        SplitWords("verilator --cc --exe --build -O3 --x-assign fast --x-initial fast --noassert "
                   "-MAKEFLAGS OPT_FAST=-O2 -MAKEFLAGS OPT_GLOBAL=-O2 --top-module qtaccel");
    words.push_back(folder.Write("harness.cc", HARNESS));
    for (const auto& [name, text] : ExportVerilog(design))
    {
        folder.Write(name, text);
        if (EndsWith(name, ".v") && name != "qtaccel_tb.v")
        {
            words.push_back(name);
        }
    }
    RunIn(folder, words);
}

/// Prints and returns the samples per CPU second of the fastest of a few calls of @p time.
template <typename Timer>
double
Report(const std::string& name, const Timer& time)
{
    double seconds = time();
    for (int repeat = 1; repeat < REPEATS; ++repeat)
    {
        seconds = std::min(seconds, time());
    }
    const double rate = SAMPLES / seconds;
    std::cout << name << ": " << FormatRounded(rate / 1e6, 3) << " M samples per CPU second\n";
    return rate;
}

int
Compare()
{
    const QtaccelDesign design{{},
                               LoadFpgaProfile("xcvu13p"),
                               {{MakeQtaccelGrid(1024, 0.15, 0), 4}}};
    const double model = Report("model, Q-learning", [&] { return TimeModel(design); });
    QtaccelDesign other = design;
    other.settings.algorithm = QtaccelAlgorithm::SARSA;
    Report("model, SARSA", [&] { return TimeModel(other); });
    other.settings.pipelines = 2;
    other.settings.sharedTable = true;
    Report("model, SARSA on a shared table", [&] { return TimeModel(other); });

    if (!FindOnPath("verilator"))
    {
        std::cout << "Verilated RTL: skipped, since verilator is not on PATH\n";
        return EXIT_DONE;
    }
    const TemporaryFolder folder;
    BuildVerilated(folder, design);
    const std::vector<std::string> command = {folder.GetPath("obj_dir/Vqtaccel"),
                                              Concat(SAMPLES),
                                              Concat(ToQtaccelRate(design.settings.alpha)),
                                              Concat(ToQtaccelRate(design.settings.gamma))};
    const double verilated =
        Report("Verilated RTL, Q-learning", [&] { return RunIn(folder, command).cpuSeconds; });
    PrintRatio("QTAccel's cycle model",
               "M samples per CPU second",
               model / 1e6,
               "its RTL in Verilator",
               verilated / 1e6);
    return EXIT_DONE;
}

} // namespace

int
main()
{
    return RunMain(Compare);
}
