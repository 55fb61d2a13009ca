// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/cli-validation.h"
#include "ns3/innet-text.h"
#include "ns3/qtaccel-accelerator.h"
#include "ns3/simulator.h"

namespace ns3::innet
{

namespace
{

constexpr uint64_t SAMPLES = 100'000; ///< For each pipeline.

/// A cell of table II in Meng et al.
struct Published
{
    uint32_t states;
    uint32_t actions;
    double megasamples;
};

constexpr Published TABLE_II[] = {{64, 4, 189},
                                  {1024, 4, 187},
                                  {16384, 4, 181},
                                  {262144, 4, 156},
                                  {64, 8, 189},
                                  {1024, 8, 186},
                                  {16384, 8, 179},
                                  {262144, 8, 153}};

/// What a simulated run gave.
struct Trial
{
    double megasamples; ///< Written in a simulated second.
    uint64_t dsp;
};

Trial
Simulate(uint32_t states, uint32_t actions, bool sharedTable)
{
    QtaccelDesign design{{},
                         LoadFpgaProfile("xcvu13p"),
                         {{MakeQtaccelGrid(states, 0.15, 0), actions}}};
    design.settings.sharedTable = sharedTable;
    design.settings.pipelines = design.settings.GetLanes();
    const auto fpga = CreateObject<FpgaDevice>();
    fpga->Load(design.profile, design.GetNeeds());
    QtaccelAccelerator accelerator(design);
    accelerator.Request(SAMPLES);
    fpga->Run(accelerator);
    Simulator::Run();
    const double seconds = Simulator::Now().GetSeconds();
    Simulator::Destroy();
    return {static_cast<double>(accelerator.GetCounters().updates) / seconds / 1e6,
            fpga->GetUse().dsp};
}

std::vector<Comparison>
ValidateQtaccel()
{
    Comparison table("QTAccel on the XCVU13P: throughput (Meng et al., table II)");
    bool hasFourDsps = true;
    for (const Published& point : TABLE_II)
    {
        const Trial trial = Simulate(point.states, point.actions, false);
        table.Add({Concat(point.states, " states, ", point.actions, " actions (M samples/s)"),
                   point.megasamples,
                   trial.megasamples,
                   true,
                   0.03});
        hasFourDsps = hasFourDsps && trial.dsp == 4;
    }
    const double gain = Simulate(1024, 4, true).megasamples / Simulate(1024, 4, false).megasamples;
    table.Require("4 DSP slices at every size", hasFourDsps);
    table.Require(Concat("two pipelines on one table give nearly twice the samples (",
                         FormatRounded(gain, 3),
                         " times, at 1024 states)"),
                  gain > 1.9 && gain <= 2);
    table.Note("The paper's figures come from place and route. The clock curve is fitted to them.");
    return {table.Summarise()};
}

const Registered<Validation> VALIDATIONS(
    {{"qtaccel", "QTAccel on the XCVU13P FPGA", ValidateQtaccel}});

} // namespace

} // namespace ns3::innet
