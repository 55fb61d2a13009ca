// SPDX-License-Identifier: GPL-2.0-only
// Scenario: Q-learning, SARSA or a bandit at one sample per clock cycle on an FPGA (QTAccel)

#include "ns3/qtaccel-options.h"
#include "ns3/qtaccel-recorder.h"

using namespace ns3;
using namespace ns3::innet;

namespace
{

void
Scenario(RunRecord& run)
{
    QtaccelOptions options;
    options.AddFlags(run.GetFlags());
    run.Parse();

    const QtaccelDesign design = options.MakeDesign(run);
    run.Describe("qtaccel", [&] { return DescribeQtaccel(design); });
    run.Start();

    // The device refuses a design that is too large, and sets the clock by how full it is.
    const auto fpga = CreateObject<FpgaDevice>();
    fpga->Load(design.profile, design.GetNeeds());

    QtaccelAccelerator accelerator(design);
    QtaccelRecorder recorder(run, accelerator, fpga, options.GetSamplesPerPipeline());
    accelerator.Request(options.GetSamplesPerPipeline());
    fpga->Run(accelerator);
    run.Simulate();

    // Compares the tables with the sequential algorithm's, and the policy with the best one.
    recorder.Finish();
}

} // namespace

int
main(int argc, char** argv)
{
    return RunScenario("qtaccel", argc, argv, Scenario);
}
