// SPDX-License-Identifier: GPL-2.0-only
// Scenario: Online reinforcement learning on a SmartNIC's spare cores, or on a host (OPaL)
//
// A driver configures a blank agent by packets, and then has it play an environment. Every
// decision is timed by the device's model, and compared with a plain serial Sarsa.

#include "ns3/innet-run-record.h"
#include "ns3/opal-recorder.h"

using namespace ns3::innet;

namespace
{

void
Scenario(RunRecord& run)
{
    OpalOptions options;
    options.AddFlags(run.GetFlags());
    run.Parse();
    const OpalPlan plan = options.MakePlan();

    OpalTestbed testbed(plan.experiment, *plan.environment);
    options.Advise(run, plan);
    testbed.GetAgent()->EnableCheck();
    for (const auto& [requestsBefore, payloads] : plan.control)
    {
        testbed.GetDriver().SendAfter(requestsBefore, payloads);
    }
    DescribeOpalPlan(run, plan);

    OpalRecorder recorder(run, plan, testbed);
    testbed.Start();
    run.Simulate();
    recorder.Report();
}

} // namespace

int
main(int argc, char** argv)
{
    return RunScenario("opal", argc, argv, Scenario);
}
