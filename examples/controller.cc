// SPDX-License-Identifier: GPL-2.0-only
// Scenario: An SDN controller schedules flows in a fat tree, on a CPU or a GPU

#include "ns3/controller-closed-loop.h"
#include "ns3/controller-open-loop.h"
#include "ns3/fabric-description.h"

using namespace ns3::innet;

namespace
{

void
Scenario(RunRecord& run)
{
    ControllerOptions options;
    ClosedLoopOptions loop;
    options.AddFlags(run.GetFlags());
    loop.AddFlags(run.GetFlags());
    run.Parse();
    options.Resolve(run);
    loop.Resolve(run, options);

    const auto perform = [&](auto&& experiment) {
        if (run.IsDescribing())
        {
            DescribeController(run, experiment.GetDesign(), loop.fabric);
        }
        experiment.Run();
    };
    if (options.packets)
    {
        perform(ClosedLoopExperiment(run, options, loop));
    }
    else
    {
        perform(OpenLoopExperiment(run, options));
    }
}

} // namespace

int
main(int argc, char** argv)
{
    return RunScenario("controller", argc, argv, Scenario);
}
