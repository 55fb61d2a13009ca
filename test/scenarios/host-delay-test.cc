// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/test-support.h"

#include <gtest/gtest.h>

namespace ns3::innet
{
namespace
{

TEST(HostDelay, IsPaidOnceToSendAndOnceToReceive)
{
    for (const auto& [scenario, flag] : {std::pair{"p4", "--hosts=2"}, {"inference", "--slots=1"}})
    {
        const double ideal =
            ScenarioRun(scenario, {flag, "--host-delay=0"}).GetMetric("latency_p50_us");
        EXPECT_NEAR(ScenarioRun(scenario, {flag}).GetMetric("latency_p50_us") - ideal, 1.1, 0.01)
            << scenario;
    }
}

} // namespace
} // namespace ns3::innet
