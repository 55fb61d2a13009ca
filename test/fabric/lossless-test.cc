// SPDX-License-Identifier: GPL-2.0-only

// Switches with PFC and ECN, under senders that never slow down.

#include "fabric-fixture.h"

#include "ns3/double.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-text.h"
#include "ns3/net-buffer-accounts.h"
#include "ns3/pisa-fabric.h"
#include "ns3/pisa-helper.h"
#include "ns3/pisa-router.h"
#include "ns3/test-support.h"

#include <gmock/gmock.h>
#include <numeric>
#include <random>

namespace ns3::innet::pisa
{
namespace
{

using testing::HasSubstr;

constexpr uint32_t FRAMED = SIZE + FCS_BYTES;
constexpr uint64_t RESERVE = 4096; ///< of a port, for lossy classes

ClassSettings
Lossless(uint8_t classes = 1 << 3)
{
    ClassSettings settings;
    settings.lossless = classes;
    settings.largestFrame = SIZE;
    return settings;
}

/// Its parameter says whether the switches have an egress, for which copies must wait.
class SwitchFabricTest : public FabricTest, public testing::WithParamInterface<bool>
{
  protected:
    /// Installs routers, whose egress counts packets by port. @p extend adds to their program.
    void Install(
        const std::string& target = "bmv2",
        const std::function<void(ProgramBuilder&, const HeaderRef&, Block&, Block&)>& extend = {})
    {
        ProgramBuilder p("router");
        const auto ethernet = AddEthernetHeader(p);
        const auto ipv4 = AddIpv4Header(p);
        p.AddState("start").Extract(ethernet).Extract(ipv4);
        Block ingress = {AddIpv4Routing(p, ethernet, ipv4)};
        Block egress;
        if (GetParam())
        {
            egress.push_back(pisa::Count(p.AddCounter("sent", 512), Standard(EGRESS_PORT)));
        }
        if (extend)
        {
            extend(p, ipv4, ingress, egress);
        }
        p.Ingress(ingress);
        p.Egress(egress);
        const auto program = std::make_shared<const Program>(p.Build());
        helper.emplace(target);
        const Topology& topology = network->GetTopology();
        for (const NodeId node : topology.GetSwitches())
        {
            helper->Install(*network,
                            node,
                            program,
                            MakeRouterEntries(topology, network->GetRoutes(), node));
        }
    }

    PisaSwitch& Switch() const
    {
        return *helper->GetSwitches()[0];
    }

    std::optional<PisaHelper> helper;
};

INSTANTIATE_TEST_SUITE_P(Egress, SwitchFabricTest, testing::Bool());

TEST_P(SwitchFabricTest, RandomIncastsLoseNothingEvenWithNoBufferBeyondTheHeadroom)
{
    uint64_t pauses = 0;
    for (uint32_t seed = 0; seed < 40; ++seed)
    {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        const auto pick = [&](std::vector<int64_t> from) { return from[random() % from.size()]; };
        const LinkSpec link{pick({10, 25, 100, 400, 800}) * 1'000'000'000ULL,
                            pick({0, 100, 1000, 3000}) * NANOSECOND};
        const Picoseconds hostDelay = pick({0, 550}) * NANOSECOND;
        const Picoseconds jitter = pick({0, 0, 300}) * NANOSECOND;
        EthernetHelper links;
        links.SetChannelAttribute("HostDelay", TimeValue(FromPicoseconds(hostDelay)));
        links.SetChannelAttribute("Jitter", TimeValue(FromPicoseconds(jitter)));
        const bool isStar = seed % 2 == 0;
        const uint32_t ports = isStar ? 3 + random() % 10 : 4;
        Build(isStar ? MakeStar(ports, link) : MakeFatTree(4, link), links);
        Install(link.rate <= 100'000'000'000 && seed % 4 < 2 ? "tofino" : "bmv2");

        ClassSettings settings = Lossless(1 << 3 | 1 << 5);
        settings.largestFrame = pick({200, 1082, 4154, 9000});
        settings.weights[3] = settings.weights[5] = pick({0, 1});
        const Picoseconds latency =
            Switch().GetChip().ingressLatency + Switch().GetChip().egressLatency;
        const uint64_t headroom = SafeHeadroom(link.rate,
                                               2 * link.delay + jitter + latency +
                                                   std::max(isStar ? 0 : latency, 2 * hostDelay),
                                               settings.largestFrame);
        const Fabric fabric(*network,
                            *helper,
                            settings,
                            (2 * headroom + RESERVE) * ports + pick({0, 0, 10'000, 300'000}));

        const std::size_t hosts = network->GetTopology().GetHosts().size();
        constexpr uint32_t EACH = 150;
        for (NodeId host = 0; host < hosts; ++host)
        {
            senders[host].sizes = [&] {
                return random() % 4 == 0 ? 60 + random() % (settings.largestFrame - 59)
                                         : settings.largestFrame;
            };
            // Host 0 sends too, so that pause frames have frames to wait for.
            Blast(host, host == 0 ? 1 : 0, 3, EACH, pick({0, 5}) * MICROSECOND);
            Blast(host, host == 0 ? 1 : 0, 5, EACH, pick({0, 20}) * MICROSECOND);
        }
        Simulator::Run();
        ASSERT_EQ(helper->GetDrops(DropCause::BUFFER), 0U);
        ASSERT_EQ(arrived.size(), hosts * 2 * EACH);
        ASSERT_EQ(fabric.GetDeadlock(), "");
        ASSERT_EQ(Switch().GetBufferUse(), 0U);
        pauses += fabric.GetCounters().pausesSent > 0 ? 1 : 0;
    }
    EXPECT_GE(pauses, 36U);
}

TEST_P(SwitchFabricTest, AnIncastKeepsItsLinkFullAndEachPortSettlesAtItsThreshold)
{
    constexpr uint32_t SENDERS = 15;
    constexpr uint32_t EACH = 1000;
    constexpr uint64_t POOL = 2'000'000;
    Build(MakeStar(SENDERS + 1));
    Install();
    const Picoseconds latency =
        Switch().GetChip().ingressLatency + Switch().GetChip().egressLatency;
    const uint64_t headroom = SafeHeadroom(100'000'000'000, 2 * MICROSECOND + latency, SIZE);
    const Fabric fabric(*network, *helper, Lossless(), POOL + (SENDERS + 1) * (headroom + RESERVE));
    for (NodeId host = 1; host <= SENDERS; ++host)
    {
        Blast(host, 0, 3, EACH);
    }
    RunUntil(500 * MICROSECOND);
    // Each of n holds alpha / (1 + n alpha) of the pool, and at times some of its headroom.
    const double settled = SENDERS * POOL / 8.0 / (1 + SENDERS / 8.0);
    EXPECT_GT(Switch().GetBufferUse(), 0.97 * settled);
    EXPECT_LT(Switch().GetBufferUse(), settled + SENDERS * headroom);
    Simulator::Run();
    ASSERT_EQ(arrived.size(), SENDERS * EACH);
    EXPECT_EQ(arrived.back().time - arrived.front().time, (SENDERS * EACH - 1) * SLOT);
}

TEST_P(SwitchFabricTest, TheHeadroomIsNeededAndALossyClassHasOnlyItsReserve)
{
    Build(MakeStar(3));
    Install();
    const uint64_t headroom = SafeHeadroom(100'000'000'000, 2 * MICROSECOND, SIZE);
    const Picoseconds latency =
        Switch().GetChip().ingressLatency + Switch().GetChip().egressLatency;
    const Fabric fabric(*network,
                        *helper,
                        Lossless(),
                        3 * (RESERVE + headroom + latency / BYTE + 1));
    Queue(0).PausePeer(3, true, 0);
    Blast(1, 0, 3, 100, 2 * MICROSECOND);
    RunUntil(20 * MICROSECOND);
    EXPECT_GE(Switch().GetBufferUse(), headroom - 4 * 1000);
    EXPECT_EQ(fabric.GetCounters().pausesSent, 2U);

    Blast(1, 0, 0, 100);
    Blast(2, 0, 0, 100);
    RunUntil(40 * MICROSECOND);
    EXPECT_NEAR(arrived.size(), 100 + static_cast<int>(3 * RESERVE / FRAMED), 1);
    EXPECT_EQ(helper->GetDrops(DropCause::BUFFER), 200 - arrived.size());
    EXPECT_EQ(fabric.GetCounters().pausesSent, 2U);
    if (GetParam())
    {
        EXPECT_EQ(Switch().GetEngine().ReadCounter("sent", 0).packets, arrived.size());
    }
}

TEST_P(SwitchFabricTest, ALongPauseIsRepeatedAndIsNoDeadlock)
{
    Build(MakeLeafSpine(2, 1, 1));
    Install();
    const Fabric fabric(*network, *helper, Lossless(), 200'000);
    Queue(0).PausePeer(3, true, 0);
    Blast(1, 0, 3, 1000);
    RunUntil(3 * MILLISECOND);
    EXPECT_EQ(NowPicoseconds(), 3 * MILLISECOND);
    EXPECT_TRUE(arrived.empty());
    EXPECT_NEAR(Queue(1).GetCounters().pausedTime, 3 * MILLISECOND, 30 * MICROSECOND);
    Queue(0).PausePeer(3, false, NowPicoseconds());
    Simulator::Run();
    EXPECT_EQ(arrived.size(), 1000U);
    EXPECT_EQ(fabric.GetDeadlock(), "");
}

TEST_P(SwitchFabricTest, LostPauseFramesNeverStallALink)
{
    EthernetHelper links;
    links.SetChannelAttribute("Loss", DoubleValue(0.2));
    Build(MakeStar(5), links);
    Install();
    const Fabric fabric(*network, *helper, Lossless(), 200'000);
    for (NodeId host = 1; host < 5; ++host)
    {
        Blast(host, 0, 3, 2000);
    }
    Simulator::Run();
    EXPECT_GT(fabric.GetCounters().pausesSent, 0U);
    for (NodeId host = 1; host < 5; ++host)
    {
        EXPECT_EQ(senders[host].left[3], 0U);
    }
    EXPECT_EQ(Switch().GetBufferUse(), 0U);
}

TEST_P(SwitchFabricTest, ARingDeadlocksOrDeliversAllAndADeadlockIsNamedAndLasts)
{
    int deadlocks = 0;
    for (uint32_t size = 4; size <= 9; ++size)
    {
        Topology ring;
        for (uint32_t i = 0; i < 2 * size; ++i)
        {
            i < size ? ring.AddHost(Concat('h', i)) : ring.AddSwitch(Concat('s', i - size));
        }
        for (uint32_t i = 0; i < size; ++i)
        {
            ring.AddLink(i, size + i, {}, 0, 0);
            ring.AddLink(size + i, size + (i + 1) % size, {}, 1, 2);
        }
        ring.AssignAddresses();
        Build(ring);
        Install();
        const Fabric fabric(*network, *helper, Lossless(), 200'000);
        std::string cycle;
        for (uint32_t i = 0; i < size; ++i)
        {
            Blast(i, (i + (size - 1) / 2) % size, 3, 2000);
            cycle += Concat('s', i, " port 1 class 3 -> ");
        }
        Simulator::Run();
        const std::size_t delivered = arrived.size();
        if (fabric.GetDeadlock().empty())
        {
            EXPECT_EQ(delivered, size * 2000) << size;
            continue;
        }
        ++deadlocks;
        EXPECT_EQ(fabric.GetDeadlock(), cycle + "s0 port 1 class 3");
        RunUntil(NowPicoseconds() + 20 * MILLISECOND);
        EXPECT_EQ(arrived.size(), delivered) << size;
    }
    EXPECT_GE(deadlocks, 2);
    EXPECT_LE(deadlocks, 5); // with four switches, no flow crosses two links of the ring
}

TEST_P(SwitchFabricTest, MarksFollowTheProfileByWhatAFrameLeavesBehind)
{
    constexpr uint32_t COUNT = 6000;
    Build(MakeStar(2, {50'000'000'000}));
    Install();
    ClassSettings settings;
    settings.ecn = {2 * 1000 * FRAMED, 2 * 5000 * FRAMED, 0.4}; // for twice this rate
    const Fabric fabric(*network, *helper, settings);
    Queue(0).PausePeer(3, true, 0);
    Blast(1, 0, 3, COUNT, 5 * MICROSECOND);
    RunUntil(MILLISECOND);
    Queue(0).PausePeer(3, false, NowPicoseconds());
    Simulator::Run();
    ASSERT_EQ(arrived.size(), COUNT);
    std::array<uint32_t, 6> marked{}; // by thousands of frames behind
    for (uint32_t i = 0; i < COUNT; ++i)
    {
        marked.at((COUNT - 1 - i) / 1000) += arrived[i].isMarked ? 1 : 0;
    }
    EXPECT_EQ(marked[0], 0U);
    for (int i = 1; i < 5; ++i)
    {
        EXPECT_NEAR(marked[i], 100 * i - 50, 4 * std::sqrt(100 * i - 50));
    }
    EXPECT_GE(marked[5], 999U);
    EXPECT_EQ(fabric.GetCounters().marks,
              std::accumulate(marked.begin(), marked.end(), uint64_t{0}));
    EXPECT_EQ(fabric.GetCounters().peakBytes, COUNT * FRAMED);
}

TEST_P(SwitchFabricTest, TheCopiesOfAFrameTakeItsPlaceOnceUntilTheLastLeaves)
{
    Build(MakeStar(4));
    Install("bmv2", [](auto&, auto&, Block& ingress, auto&) {
        ingress.push_back(Assign(Standard(MCAST_GRP), 1));
    });
    Switch().GetEngine().SetMulticastGroup({1, {{1, 0}, {2, 0}, {3, 0}}});
    const Fabric fabric(*network, *helper, Lossless());
    for (NodeId host = 1; host < 4; ++host)
    {
        Queue(host).PausePeer(3, true, 0);
    }
    Blast(0, 1, 3, 50, 2 * MICROSECOND);
    for (NodeId host = 1; host < 4; ++host)
    {
        RunUntil(host * 20 * MICROSECOND);
        EXPECT_EQ(Switch().GetBufferUse(), 50 * FRAMED);
        Queue(host).PausePeer(3, false, NowPicoseconds());
    }
    Simulator::Run();
    EXPECT_EQ(arrived.size(), 150U);
    EXPECT_EQ(Switch().GetBufferUse(), 0U);
}

TEST_P(SwitchFabricTest, AProgramsOwnQueueIsHeldByThePauseOfItsFramesAndSeesTheWait)
{
    Build(MakeStar(2));
    Install("bmv2", [](auto&, const HeaderRef& ipv4, Block& ingress, Block& egress) {
        ingress.push_back(Assign(Standard(PRIORITY), 6));
        egress.push_back(Assign(ipv4["id"], Cast(Standard(DEQ_TIMEDELTA), 16)));
    });
    const Fabric fabric(*network, *helper, Lossless());
    Queue(0).PausePeer(3, true, 0);
    Blast(1, 0, 3, 10, 2 * MICROSECOND);
    RunUntil(102 * MICROSECOND);
    EXPECT_EQ(Queue(2).GetDepth(6).frames, 10U);
    Queue(0).PausePeer(3, false, NowPicoseconds());
    Simulator::Run();
    ASSERT_EQ(arrived.size(), 10U);
    EXPECT_NEAR(arrived[0].id, 99, 1);
}

TEST_P(SwitchFabricTest, DropsAreCountedByClassAndTheFlagProtectsAnother)
{
    for (const char* classes : {"auto", "3+5", "all"})
    {
        Build(MakeStar(3));
        Install();
        FabricOptions options;
        options.lossless = classes;
        const Fabric fabric(*network, *helper, options.MakeRdmaSettings(1 << 3, SIZE), 900'000);
        Blast(1, 0, 5, 2000);
        Blast(2, 0, 5, 2000);
        Simulator::Run();
        EXPECT_EQ(fabric.GetDrops()[5], 4000 - arrived.size());
        EXPECT_EQ(fabric.GetDrops()[5] > 0, options.lossless == "auto");
    }
}

TEST_P(SwitchFabricTest, SwitchPortsShareByWeight)
{
    Build(MakeStar(3));
    Install();
    FabricOptions options;
    options.weights = "1:20+2:80";
    const Fabric fabric(*network, *helper, options.MakePlainSettings());
    Blast(1, 0, 1, 1000);
    Blast(2, 0, 2, 1000);
    Simulator::Run();
    EXPECT_NEAR(Count(1, 0, 1000), 200, 2);
}

TEST_P(SwitchFabricTest, TheBufferIsTheChipsOr32MiBBeyondTheHeadroomAndNeverBelowIt)
{
    const auto bufferOf =
        [this](const std::string& target, Picoseconds delay, std::optional<uint64_t> bytes) {
            Build(MakeStar(4, {100'000'000'000, delay}));
            Install(target);
            const Fabric fabric(*network, *helper, Lossless(), bytes);
            return Switch().GetChip().bufferBytes;
        };
    const uint64_t open = bufferOf("bmv2", MICROSECOND, {});
    const Picoseconds latency =
        Switch().GetChip().ingressLatency + Switch().GetChip().egressLatency;
    const uint64_t headroom = 4 * (RESERVE + 25'000 + (latency + BYTE - 1) / BYTE + 3 * 1000 + 84);
    EXPECT_EQ(open, (32 << 20) + headroom);
    EXPECT_EQ(bufferOf("tofino", MICROSECOND, {}), 22'937'600U);
    EXPECT_EQ(bufferOf("bmv2", MICROSECOND, headroom), headroom);
    EXPECT_THAT(GetInputError([&] { bufferOf("bmv2", MICROSECOND, headroom - 1); }),
                HasSubstr(Concat("--buffer: switch 's0' has ",
                                 headroom - 1,
                                 " bytes, but PFC needs ",
                                 headroom)));
    EXPECT_THAT(GetInputError([&] { bufferOf("tofino", MILLISECOND, {}); }), HasSubstr("--buffer"));
}

TEST(FabricOptionsTest, BadWeightsAndThresholdsAreRefused)
{
    FabricOptions options;
    EXPECT_FALSE(options.MakePlainSettings());
    for (const char* weights : {"", "3", "8:1", "3:0", "3:1+3:2", "3:1,4:1", "a:b"})
    {
        options.weights = weights;
        EXPECT_THAT(GetInputError([&] { options.MakePlainSettings(); }),
                    HasSubstr("--class-weights"))
            << weights;
    }
    options = {};
    for (const char* classes : {"", "8", "3,4", "some"})
    {
        options.lossless = classes;
        EXPECT_THAT(GetInputError([&] { options.MakeRdmaSettings(8, SIZE); }),
                    HasSubstr("--pfc-classes"));
    }
    options = {};
    options.ecn.maxBytes = 1000;
    EXPECT_THAT(GetInputError([&] { options.MakeRdmaSettings(8, SIZE); }), HasSubstr("--ecn-max"));
}

} // namespace
} // namespace ns3::innet::pisa
