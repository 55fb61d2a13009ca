// SPDX-License-Identifier: GPL-2.0-only
//
// How fast OPaL simulates: whole decisions on the NIC's cycle model, and the learning kernel alone
// beside three NumPy versions of it (bench/opal-numpy.py), which must reach the same policy. Each
// figure is the best of several rounds, since other work on the machine slows even CPU time.

#include "bench-ratio.h"

#include "ns3/innet-error.h"
#include "ns3/innet-output-file.h"
#include "ns3/innet-process.h"
#include "ns3/innet-text.h"
#include "ns3/opal-driver.h"
#include "ns3/opal-files.h"
#include "ns3/opal-nic-agent.h"
#include "ns3/opal-presets.h"
#include "ns3/rl-random-states.h"
#include "ns3/simulator.h"

#include <cmath>
#include <filesystem>
#include <iostream>

using namespace ns3;
using namespace ns3::innet;

namespace
{

constexpr const char* NUMPY_SCRIPT =
#include "opal-numpy.py.inc"
    ;

constexpr int ROUNDS = 12;
constexpr uint64_t REQUESTS = 400;
constexpr int KERNEL_STATES = 1000;
constexpr int KERNEL_PASSES = 150; ///< So that a round takes about as long as one of NumPy's.

/// @return the least CPU seconds that a call of @p round took
double
TimeBest(const std::function<void()>& round)
{
    double best = HUGE_VAL;
    for (int i = 0; i < ROUNDS; ++i)
    {
        const double start = GetCpuSeconds();
        round();
        best = std::min(best, GetCpuSeconds() - start);
    }
    return best;
}

void
TimeCycleModel(const char* name, OpalDesign design, bool online)
{
    OpalBuild build;
    build.design = design;
    build.readAllTiles = false; // the paper's benchmark
    OpalConfig config = MakePaperConfig(build.bits);
    config.setup.sarsa.learn = online;
    const auto nic = CreateObject<SmartNic>();
    const auto agent = CreateObject<OpalNicAgent>(nic, build);
    agent->Load(config);
    RandomStates states(GetSpace(config.setup), 0, 1);
    const double seconds = TimeBest([&] {
        OpalDriver driver(agent, states, {REQUESTS});
        driver.Start();
        Simulator::Run();
    });
    const uint64_t actions = agent->GetCounters().actions;
    std::cout << name << ": " << FormatRounded(static_cast<double>(actions) / ROUNDS / seconds, 3)
              << " decisions per CPU second, of " << nic->GetChip().GetSteps() / actions
              << " steps each\n";
    Simulator::Destroy();
}

/// Take @p agent through @p states, with a reward that depends on each action.
void
Play(SarsaAgent& agent, const std::vector<StateVector>& states)
{
    for (const StateVector& state : states)
    {
        agent.Reward(static_cast<int32_t>(agent.Act(state) % 3 << 18) - (1 << 19), 0);
    }
}

/// @return the Python on PATH, or else Debian's, if it has NumPy
std::optional<std::string>
FindNumpy()
{
    for (const char* name : {"python3", "/usr/bin/python3"})
    {
        auto python = name[0] == '/' && std::filesystem::exists(name) ? name : FindOnPath(name);
        if (python && RunProcess({*python, "-c", "import numpy"}).status == 0)
        {
            return python;
        }
    }
    return std::nullopt;
}

void
TimeKernel()
{
    OpalConfig config = MakePaperConfig(32);
    config.setup.sarsa.epsilon = -1; // greedy, so that NumPy needs no copy of our generator
    RandomStates source(GetSpace(config.setup), 0, 1);
    std::vector<StateVector> states;
    Document rows = Document::List();
    for (int i = 0; i < KERNEL_STATES; ++i)
    {
        states.push_back(Quantise(source.Observe(), config.setup.sarsa.format));
        rows.Append(Document::ListOf(states.back()));
    }
    SarsaAgent agent(MakeTileCoding(config.setup, config.tiling), config.setup.sarsa, 0);
    Play(agent, states);
    ProcessOptions options;
    options.input = Document::Map({{"setup", DescribeSetup(config.setup)},
                                   {"tiling", DescribeTiling(config.tiling)},
                                   {"states", rows},
                                   {"rounds", ROUNDS},
                                   {"policy", Document::ListOf(agent.GetPolicy())}})
                        .ToJson(false);

    const double each = TimeBest([&] {
                            for (int pass = 0; pass < KERNEL_PASSES; ++pass)
                            {
                                Play(agent, states);
                            }
                        }) /
                        (KERNEL_STATES * KERNEL_PASSES);
    std::cout << "kernel: " << FormatRounded(each * 1e6, 3) << " us a decision and update\n";

    const auto python = FindNumpy();
    if (!python)
    {
        std::cout << "NumPy: skipped, since no python3 here has it\n";
        return;
    }
    const ProcessResult numpy = RunProcess({*python, "-c", NUMPY_SCRIPT}, options);
    if (numpy.status != 0)
    {
        throw CheckError("the NumPy version failed: " + numpy.err);
    }
    const Document times = ParseJson(numpy.out, "NumPy's output");
    for (const auto& [name, seconds] : times.GetMembers())
    {
        PrintRatio("OPaL's learning kernel",
                   "k updates per CPU second",
                   1e-3 / each,
                   "NumPy, " + name,
                   1e-3 / seconds.AsReal());
    }
}

} // namespace

int
main()
{
    return RunMain([] {
        Time::SetResolution(Time::PS);
        TimeCycleModel("CoOp, online", OpalDesign::COOP, true);
        TimeCycleModel("CoOp, offline", OpalDesign::COOP, false);
        TimeCycleModel("Ind, online", OpalDesign::IND, true);
        TimeKernel();
        return EXIT_DONE;
    });
}
