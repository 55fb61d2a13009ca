// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/fluid-links.h"

#include <algorithm>
#include <gtest/gtest.h>
#include <random>

namespace ns3::innet
{
namespace
{

struct PlainFlow
{
    std::vector<LinkLoad> loads;
    double start;
    double bytes;
    double limit;
};

/// @return Max-min fair rates of the flows that are @p active: all rise together until held.
std::vector<double>
FillProgressively(std::vector<double> rest,
                  const std::vector<PlainFlow>& flows,
                  std::vector<bool> active)
{
    std::vector<double> rates(flows.size());
    while (std::count(active.begin(), active.end(), true) > 0)
    {
        std::vector<double> weights(rest.size());
        double rise = FluidLinks::UNLIMITED;
        for (size_t i = 0; i < flows.size(); ++i)
        {
            for (const LinkLoad& load : flows[i].loads)
            {
                weights[load.link] += active[i] ? load.weight : 0;
            }
            rise = active[i] ? std::min(rise, flows[i].limit - rates[i]) : rise;
        }
        for (size_t link = 0; link < rest.size(); ++link)
        {
            rise = weights[link] > 0 ? std::min(rise, rest[link] / weights[link]) : rise;
        }
        for (size_t link = 0; link < rest.size(); ++link)
        {
            rest[link] -= rise * weights[link];
        }
        for (size_t i = 0; i < flows.size(); ++i)
        {
            rates[i] += active[i] ? rise : 0;
            active[i] = active[i] && rates[i] < flows[i].limit - 1e-9 &&
                        std::all_of(flows[i].loads.begin(), flows[i].loads.end(), [&](auto load) {
                            return rest[load.link] > 1e-9;
                        });
        }
    }
    return rates;
}

/// @return When each flow ends, with all rates worked out afresh at every start and end.
std::vector<double>
EndPlainly(const std::vector<double>& links, std::vector<PlainFlow> flows)
{
    std::vector<double> ends(flows.size());
    for (double now = 0; std::count(ends.begin(), ends.end(), 0) > 0;)
    {
        std::vector<bool> active(flows.size());
        for (size_t i = 0; i < flows.size(); ++i)
        {
            active[i] = flows[i].start <= now + 1e-12 && ends[i] == 0;
        }
        const std::vector<double> rates = FillProgressively(links, flows, active);
        double step = FluidLinks::UNLIMITED;
        for (size_t i = 0; i < flows.size(); ++i)
        {
            const double wait = active[i] ? flows[i].bytes / rates[i] : flows[i].start - now;
            step = ends[i] == 0 ? std::min(step, wait) : step;
        }
        now += step;
        for (size_t i = 0; i < flows.size(); ++i)
        {
            flows[i].bytes -= rates[i] * step;
            ends[i] = active[i] && flows[i].bytes < 1e-9 ? now : ends[i];
        }
    }
    return ends;
}

/// Starts each flow at its time, and notes when it ends.
struct FlowPlayer : FluidLinks::Listener
{
    FlowPlayer(const std::vector<double>& rates, const std::vector<PlainFlow>& given)
        : links(rates),
          flows(given),
          ends(given.size())
    {
        for (uint32_t i = 0; i < flows.size(); ++i)
        {
            links.After(flows[i].start, *this, 2 * i);
        }
        links.RunUntil(FluidLinks::UNLIMITED);
    }

    void Notify(uint32_t what) override
    {
        const PlainFlow& flow = flows[what / 2];
        ends[what / 2] = links.GetNow();
        if (what % 2 == 0)
        {
            links.Start(flow.loads, flow.bytes, flow.limit, *this, what + 1);
        }
    }

    FluidLinks links;
    const std::vector<PlainFlow>& flows;
    std::vector<double> ends;
};

TEST(FluidLinks, EndFlowsWhenAPlainSolverDoes)
{
    for (uint32_t seed = 0; seed < 300; ++seed)
    {
        std::mt19937 random(seed);
        const auto draw = [&](uint32_t most) { return static_cast<double>(1 + random() % most); };
        std::vector<double> rates(2 + random() % 8);
        std::generate(rates.begin(), rates.end(), [&] { return 10 * draw(4); });
        std::vector<PlainFlow> flows(1 + random() % 25);
        for (PlainFlow& flow : flows)
        {
            flow = {{}, draw(10) - 1, 10 * draw(10), random() % 3 == 0 ? draw(10) : 1000};
            for (uint32_t link = 0; link < rates.size(); ++link)
            {
                if (random() % 3 == 0)
                {
                    flow.loads.push_back({link, draw(4) / 2});
                }
            }
        }
        const std::vector<double> plain = EndPlainly(rates, flows);
        const FlowPlayer player(rates, flows);
        for (size_t i = 0; i < flows.size(); ++i)
        {
            ASSERT_NEAR(player.ends[i], plain[i], 0.01 * plain[i]) << "seed " << seed;
        }
    }
}

} // namespace
} // namespace ns3::innet
