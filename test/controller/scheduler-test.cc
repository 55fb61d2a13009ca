// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/controller-design.h"
#include "ns3/controller-flow-file.h"
#include "ns3/innet-error.h"

#include <algorithm>
#include <array>
#include <gtest/gtest.h>
#include <map>
#include <random>

namespace ns3::innet
{
namespace
{

/// Algorithm 1 of the paper over named links, sharing no indexing with the scheduler.
class NamedLinks
{
  public:
    NamedLinks(int ports, Capacity capacity)
        : m_half(ports / 2),
          m_capacity(capacity)
    {
    }

    int Place(const FlowDemand& flow, bool firstFit)
    {
        int best = NO_PATH;
        Capacity most = flow.demand;
        for (int core = 0; core < m_half * m_half && !(firstFit && best != NO_PATH); ++core)
        {
            Capacity room = INT32_MAX;
            for (const Link& link : LinksVia(flow, core))
            {
                room = std::min(room, m_capacity - m_used[link]);
            }
            if (room > most)
            {
                best = core;
                most = room;
            }
        }
        if (best != NO_PATH)
        {
            Add(flow, best, flow.demand);
        }
        return best;
    }

    void Add(const FlowDemand& flow, int core, Capacity amount)
    {
        for (const Link& link : LinksVia(flow, core))
        {
            m_used[link] += amount;
            EXPECT_LE(m_used[link], m_capacity);
        }
    }

  private:
    using Switch = std::array<int, 3>;
    using Link = std::pair<Switch, Switch>;

    std::vector<Link> LinksVia(const FlowDemand& flow, int core) const
    {
        const Switch from{'e', flow.srcPod, flow.srcEdge};
        const Switch up{'a', flow.srcPod, core / m_half};
        const Switch top{'c', 0, core};
        const Switch down{'a', flow.dstPod, core / m_half};
        const Switch to{'e', flow.dstPod, flow.dstEdge};
        if (from == to)
        {
            return {};
        }
        if (up == down)
        {
            return {{from, up}, {up, to}};
        }
        return {{from, up}, {up, top}, {top, down}, {down, to}};
    }

    int m_half;
    Capacity m_capacity;
    std::map<Link, Capacity> m_used;
};

/// @return a flow among the first three pods and edges, so that flows meet at any size
FlowDemand
DrawFlow(std::mt19937& random, int ports, Capacity demandBound)
{
    const auto below = [&](int count) { return uint16_t(random() % std::min(count, 3)); };
    return {below(ports),
            below(ports / 2),
            below(ports),
            below(ports / 2),
            Capacity(random() % demandBound)};
}

TEST(Scheduler, AgreesWithAlgorithmOneOnNamedLinksAsFlowsComeAndGo)
{
    for (unsigned seed = 0; seed < 40; ++seed)
    {
        std::mt19937 random(seed);
        const int ports = 2 + 2 * int(seed / 2 % 5);
        const bool firstFit = seed % 2 == 1;
        FlowScheduler scheduler(ports,
                                firstFit ? PlacementPolicy::FIRST_FIT : PlacementPolicy::WORST_FIT);
        scheduler.Fill(12);
        const auto untouched = scheduler.GetResiduals();
        NamedLinks oracle(ports, 12);
        std::vector<std::pair<FlowDemand, int>> live;
        for (int step = 0; step < 200 || !live.empty(); ++step)
        {
            if (!live.empty() && (step >= 200 || random() % 4 == 0))
            {
                const auto ended = live.begin() + int(random() % live.size());
                scheduler.Release(ended->first, ended->second);
                oracle.Add(ended->first, ended->second, -ended->first.demand);
                live.erase(ended);
                continue;
            }
            const FlowDemand flow = DrawFlow(random, ports, 8);
            const int path = scheduler.Place(flow).path;
            ASSERT_EQ(path, oracle.Place(flow, firstFit)) << "seed " << seed << " step " << step;
            if (path != NO_PATH)
            {
                live.emplace_back(flow, path);
            }
        }
        EXPECT_EQ(scheduler.GetResiduals(), untouched);
    }
}

/// Places the same flows with every search and with the GPU threads' logic.
void
CompareSearches(int ports, Capacity levels, bool uniform, int flows)
{
    SCOPED_TRACE(testing::Message() << ports << " ports, " << levels << " levels, " << uniform);
    std::mt19937 random(ports + levels);
    FlowScheduler scheduler(ports, PlacementPolicy::WORST_FIT);
    uniform ? scheduler.Fill(levels) : scheduler.FillRandomly(random(), levels);
    for (int i = 0; i < flows; ++i)
    {
        const FlowDemand flow = DrawFlow(random, ports, levels);
        const FlowLinks links = scheduler.GetLinks(flow);
        const int32_t expected = PlainWorstFit(links, flow.demand);
        for (const WorstFitSearch& search : WorstFitSearches())
        {
            ASSERT_EQ(search.find(links, flow.demand), expected) << search.name << ", flow " << i;
        }
        const int32_t threads = ChoosingThreads(ports * ports / 4);
        PathChoice best{flow.demand, NO_PATH};
        for (int32_t thread = threads - 1; thread >= 0; --thread)
        {
            best = Roomier(best, BestOfShare(links, flow.demand, thread, threads));
        }
        ASSERT_EQ(best.path, expected) << "threads, flow " << i;
        ASSERT_EQ(scheduler.Place(flow).path, expected);
    }
    const auto& residuals = scheduler.GetResiduals();
    EXPECT_GE(*std::min_element(residuals.begin(), residuals.end()), 0);
}

TEST(Scheduler, TunedSearchesMatchThePlainOneTiesIncluded)
{
    for (const int ports : {2, 4, 6, 8, 14, 16, 18, 30, 34, 64, 66, 128})
    {
        // Few levels of capacity make most choices ties.
        for (const Capacity levels : {2, 3, 10, 2'000'000'000})
        {
            CompareSearches(ports, levels, false, 400);
            CompareSearches(ports, levels, true, 400);
        }
    }
    CompareSearches(254, 5, false, 500);
    CompareSearches(256, 1'000'000'000, false, 500);
}

TEST(Scheduler, NeedsMoreRoomThanTheDemand)
{
    FlowScheduler scheduler(2, PlacementPolicy::WORST_FIT);
    scheduler.Fill(10);
    EXPECT_EQ(scheduler.Place({0, 0, 1, 0, 10}).path, NO_PATH);
    EXPECT_EQ(scheduler.Place({0, 0, 1, 0, 9}).path, 0);
    EXPECT_EQ(scheduler.Place({1, 0, 0, 0, 9}).path, 0) << "the other direction is still free";
    EXPECT_EQ(scheduler.Place({0, 0, 0, 0, 99}).path, 0) << "one edge switch needs no link";
}

TEST(Scheduler, EcmpTakesTheHashedPathOrNone)
{
    FlowScheduler scheduler(4, PlacementPolicy::ECMP);
    scheduler.Fill(10);
    EXPECT_EQ(scheduler.Place({0, 0, 2, 1, 6}, 7).path, 3);
    EXPECT_EQ(scheduler.Place({0, 0, 2, 1, 6}, 2).path, NO_PATH) << "same aggregation switch";
    EXPECT_EQ(scheduler.Place({1, 0, 1, 1, 6}, 1).path, 2) << "the first core above switch 1";
}

TEST(Scheduler, RefusesWhatIsNotInAFatTree)
{
    for (const int ports : {-2, 0, 7, 258})
    {
        EXPECT_THROW(FlowScheduler(ports, PlacementPolicy::WORST_FIT), InputError);
    }
    FlowScheduler scheduler(4, PlacementPolicy::WORST_FIT);
    EXPECT_THROW(scheduler.Place({4, 0, 0, 0, 1}), InputError);
    EXPECT_THROW(scheduler.Place({0, 0, 1, 2, 1}), InputError);
    EXPECT_THROW(scheduler.Place({0, 0, 1, 0, -1}), InputError);
    EXPECT_THROW(scheduler.Release({0, 0, 1, 0, 1}, 4), InputError);
}

TEST(CapacityScale, KeepsDecimalsExact)
{
    EXPECT_EQ(10 * CapacityScale(1).ToUnits(0.1), CapacityScale(1).ToUnits(1));
    EXPECT_EQ(CapacityScale(1e10).ToUnits(2.5e9) * 4, CapacityScale(1e10).ToUnits(1e10));
    EXPECT_EQ(CapacityScale(1).ToUnits(1e-30), 1);
    EXPECT_GT(CapacityScale(2).ToUnits(1e300), CapacityScale(2).ToUnits(2));
}

TEST(ControllerDesign, IsReadBackAsWritten)
{
    const ControllerDesign design{6,
                                  8,
                                  PlacementPolicy::FIRST_FIT,
                                  50,
                                  1ULL << 61,
                                  {{5, 2, 0, 1, 7}}};
    const Document section = ParseJson(design.Describe().ToJson(), "design.json");
    EXPECT_EQ(ControllerDesign::Read(section).Describe().ToJson(), design.Describe().ToJson());
    Document smaller = section;
    smaller.Set("ports", 4);
    EXPECT_THROW(ControllerDesign::Read(smaller), InputError);
}

} // namespace
} // namespace ns3::innet
