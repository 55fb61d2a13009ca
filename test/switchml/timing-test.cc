// SPDX-License-Identifier: GPL-2.0-only
//
// Simulated time against closed forms that are worked out here from the framing alone.

#include "switchml-fixture.h"

#include "ns3/innet-csv.h"
#include "ns3/innet-text-file.h"

#include <cmath>

using namespace ns3::innet;
using testing::HasSubstr;

namespace
{

/// Elements a second on a link: Ethernet, IPv4, UDP and SwitchML headers, FCS, preamble and gap.
double
GetCeiling(double gigabits, uint32_t chunk = 32, uint32_t headers = 14 + 20 + 8 + 10)
{
    return gigabits * 1e9 / 8 / (headers + 4 * chunk + 4 + 20) * chunk;
}

} // namespace

TEST(Timing, EnoughSlotsFillTheLink)
{
    for (const int gigabits : {10, 100, 400})
    {
        const SwitchMlRun run(Concat("--workers=2 --elements=4e6 --rate=", gigabits, "Gbps"));
        EXPECT_NEAR(run.GetRate() / GetCeiling(gigabits), 0.995, 0.005) << gigabits;
        EXPECT_EQ(run.GetMetric("frame_bytes"), 184);
        EXPECT_EQ(run.GetMetric("retransmissions"), 0);
        EXPECT_THAT(run.GetResult().out, HasSubstr("the link"));
    }
    const SwitchMlRun raw("--workers=2 --elements=2e6 --transport=ethernet");
    EXPECT_NEAR(raw.GetRate() / GetCeiling(100, 32, 14 + 10), 0.995, 0.005);
    EXPECT_EQ(raw.GetMetric("link_packets"), 2 * 2 * 2e6 / 32);
    const SwitchMlRun sockets("--workers=2 --elements=2e5 --transport=socket --rate=10Gbps");
    EXPECT_NEAR(sockets.GetRate() / GetCeiling(10), 0.995, 0.005);
}

TEST(Timing, OneSlotIsOneChunkARoundTrip)
{
    const SwitchMlRun run("--slots=1 --elements=3200 --delay=5us --rate=10Gbps "
                          "--ns3::innet::PisaSwitch::IngressLatency=300ns "
                          "--ns3::innet::PisaSwitch::EgressLatency=100ns");
    const double roundTripUs = 2 * (5 + (8 + 184) * 8 / 10e3 + 0.55) + 0.4;
    EXPECT_NEAR(run.GetMetric("completion_us"), 100 * roundTripUs, 1e-6);
    EXPECT_THAT(run.GetResult().out, HasSubstr("the slot window"));
}

TEST(Timing, AHostsDelayCountsEachWay)
{
    for (const char* transport : {"ethernet", "udp", "socket"})
    {
        const std::string flags = Concat("--slots=1 --elements=3200 --transport=", transport);
        const SwitchMlRun none(flags + " --host-delay=0");
        const SwitchMlRun slow(flags + " --host-delay=7us");
        EXPECT_NEAR(slow.GetMetric("completion_us") - none.GetMetric("completion_us"), 1400, 1e-6);
        EXPECT_NEAR(SwitchMlRun(flags).GetMetric("completion_us") - none.GetMetric("completion_us"),
                    110,
                    1e-6);
    }
}

TEST(Timing, AutomaticSlotsFillTheLinkWhateverTheLatency)
{
    for (const char* more : {"--host-delay=10us", "--ns3::innet::PisaSwitch::IngressLatency=20us"})
    {
        const SwitchMlRun run(Concat("--workers=2 --elements=4e6 ", more));
        EXPECT_GT(run.GetRate() / GetCeiling(100), 0.98) << more;
        EXPECT_EQ(run.GetMetric("retransmissions"), 0) << more;
    }
}

TEST(Timing, ParameterServersFillTheLinkAndTheLimitIsNamed)
{
    const std::string flags = "--workers=12 --chunk=256 --algorithm=ps --elements=3e6";
    const double ceiling = GetCeiling(100, 256) / (2.0 * 11 / 12);
    const SwitchMlRun run(flags);
    EXPECT_GT(run.GetRate() / ceiling, 0.98);
    EXPECT_THAT(run.GetResult().out, HasSubstr("the link"));
    const SwitchMlRun narrow(flags + " --slots=48");
    EXPECT_LT(narrow.GetRate() / ceiling, 0.9);
    EXPECT_THAT(narrow.GetResult().out, HasSubstr("more --slots would help"));

    // The 16 workers of a rack send 16 packets for each chunk through its one uplink.
    const SwitchMlRun racks("--topology=leaf-spine:2x1x16 --algorithm=ps --elements=2e5");
    EXPECT_NEAR(racks.GetRate() * 16 / GetCeiling(100), 0.97, 0.03);
    EXPECT_EQ(racks.GetMetric("retransmissions"), 0);
    EXPECT_THAT(racks.GetResult().out, HasSubstr("the link from "));
}

TEST(Timing, ASlowHostSetsTheRate)
{
    for (const char* transport : {"udp", "socket"})
    {
        const SwitchMlRun run(
            Concat("--workers=2 --elements=1e5 --host-cost=1us --transport=", transport));
        EXPECT_NEAR(run.GetRate(), 32e6, 0.32e6) << transport;
        EXPECT_THAT(run.GetResult().out, HasSubstr("the host"));
    }
}

TEST(Timing, FourPipesReachThePublishedRate)
{
    for (const int workers : {4, 8, 16})
    {
        const SwitchMlRun run(Concat("--chunk=256 --pipes=4 --elements=2e6 --workers=", workers));
        EXPECT_NEAR(run.GetRate() / 2820e6, 1, 0.05) << workers;
        // Three more passes for each packet, and seven to read each result back.
        EXPECT_EQ(run.GetMetric("recirculations"), std::ceil(2e6 / 256) * (3 * workers + 7));
    }
    const SwitchMlRun fast("--chunk=256 --pipes=4 --elements=2e6 --workers=2 --rate=400Gbps");
    EXPECT_LT(fast.GetRate(), 0.3 * GetCeiling(400, 256)) << "loopback ports carry 100 Gb/s";
}

TEST(Timing, BaselinesMatchTheirClosedForm)
{
    for (const char* algorithm : {"ring", "ps"})
    {
        for (const int workers : {2, 5, 8})
        {
            const SwitchMlRun run(
                Concat("--elements=1e6 --algorithm=", algorithm, " --workers=", workers));
            const double sent = 2.0 * (workers - 1) / workers;
            EXPECT_NEAR(run.GetRate() * sent / GetCeiling(100), 0.985, 0.015)
                << algorithm << workers;
            EXPECT_NEAR(run.GetMetric("algbw_gb_per_s"),
                        4e6 / run.GetMetric("completion_us") / 1e3,
                        1e-9);
            EXPECT_NEAR(run.GetMetric("busbw_gb_per_s") / run.GetMetric("algbw_gb_per_s"),
                        sent,
                        1e-9);
        }
    }
}

TEST(Timing, JobsShareTheLinksThatTheyShare)
{
    const SwitchMlRun shared("--jobs=2 --workers=2 --elements=1e6");
    const SwitchMlRun apart("--jobs=2 --workers=2 --elements=1e6 --job-hosts=separate");
    for (const char* metric : {"job0_completion_us", "job1_completion_us"})
    {
        EXPECT_NEAR(shared.GetMetric(metric) / 1e6,
                    2e6 / GetCeiling(100),
                    0.02 * 2e6 / GetCeiling(100));
        EXPECT_NEAR(apart.GetMetric(metric) / 1e6,
                    1e6 / GetCeiling(100),
                    0.02 * 1e6 / GetCeiling(100));
    }
}

TEST(Timing, OtherTrafficGetsThroughAndTakesItsShare)
{
    const SwitchMlRun run("--workers=3 --elements=5e5 --rate=10Gbps --background=ping+udp:2.5Gbps");
    EXPECT_TRUE(run.IsExact(5e5));
    EXPECT_NEAR(run.GetRate() / GetCeiling(10), 0.75, 0.03);
    EXPECT_GT(run.GetMetric("background_pings_answered"), 50);
    EXPECT_GT(SwitchMlRun("--elements=1e5 --background=tcp:0-1").GetMetric("background_tcp_bytes"),
              0);
}

TEST(Timing, OtherUdpGetsItsRateUpToHalfTheLink)
{
    for (const int gigabits : {10, 30, 45, 100})
    {
        const SwitchMlRun run(
            Concat("--workers=2 --elements=1e6 --background=udp:", gigabits, "Gbps"));
        const double share = std::min(gigabits / 100.0, 0.5);
        EXPECT_NEAR(run.GetRate() / GetCeiling(100), 1 - share, 0.03) << gigabits;
        EXPECT_EQ(run.GetMetric("background_udp_offered_bits_per_s"), 2e9 * gigabits);
        EXPECT_NEAR(run.GetMetric("background_udp_delivered_bits_per_s") / 200e9,
                    share,
                    0.08 * share);
        EXPECT_THAT(run.GetResult().out, HasSubstr("shared with --background"));
    }
}

TEST(Timing, OtherTcpTakesAnEqualShareAndNoMore)
{
    const std::string flags = "--workers=2 --elements=5e5 --rate=10Gbps --background=tcp";
    EXPECT_NEAR(SwitchMlRun(flags).GetRate() / GetCeiling(10), 0.5, 0.05);
    EXPECT_NEAR(SwitchMlRun(flags + "+udp:10Gbps").GetRate() / GetCeiling(10), 1.0 / 3, 0.05);
}

TEST(Timing, AStragglerDelaysAll)
{
    const SwitchMlRun run("--elements=1000 --straggler=3 --straggler-delay=2s");
    EXPECT_TRUE(run.IsExact(1000));
    EXPECT_NEAR(run.GetMetric("completion_us"), 2e6, 10);
    EXPECT_THAT(ReadTextFile(run.GetPath("report.json")), HasSubstr("the straggler"));
}

TEST(Timing, LinksFasterThanTheLoopbackPortsDoNoHarm)
{
    const std::string flags = "--elements=4e5 --workers=4 --chunk=256 --pipes=4";
    const SwitchMlRun fast(flags + " --rate=400Gbps");
    EXPECT_EQ(fast.GetMetric("retransmissions"), 0);
    EXPECT_GE(fast.GetRate(), SwitchMlRun(flags).GetRate());
    EXPECT_THAT(ReadTextFile(fast.GetPath("report.json")), HasSubstr("loopback ports"));
}

TEST(Timing, FastModeAgreesWithPacketMode)
{
    for (const auto& [flags, tolerance] :
         std::vector<std::pair<std::string, double>>{{"", 0.02},
                                                     {" --dtype=float32", 0.02},
                                                     {" --algorithm=ring", 0.02},
                                                     {" --loss=0.001", 0.05},
                                                     {" --loss=0.001 --slots=32", 0.05}})
    {
        const std::string common = "--workers=3 --elements=6000001" + flags;
        const SwitchMlRun fast(common + " --fidelity=fast");
        EXPECT_NEAR(fast.GetRate() / SwitchMlRun(common).GetRate(), 1, tolerance) << flags;
        EXPECT_GT(fast.GetMetric("skipped_elements"), 0) << flags;
        EXPECT_TRUE(fast.IsExact(6000001 - fast.GetMetric("skipped_elements")));
    }
}

TEST(Timing, FastModeDoesNotGuessAtRareLossesThatMatter)
{
    // Some five packets are lost, and each costs more than the rest of the AllReduce.
    const std::string flags = "--workers=2 --elements=4e6 --slots=16 --delay=10ns --host-delay=0 "
                              "--loss=1e-5 --timeout=20ms";
    const double exact = SwitchMlRun(flags).GetMetric("completion_us");
    EXPECT_GT(exact, 20'000);
    EXPECT_NEAR(SwitchMlRun(flags + " --fidelity=fast").GetMetric("completion_us") / exact,
                1,
                0.01);
}

TEST(Timing, MemoryDoesNotGrowWithTheVector)
{
    const auto measure = [](const char* elements) {
        const SwitchMlRun run(Concat("--workers=2 --elements=", elements));
        return run.GetSummary().At("host").At("peak_rss_bytes").AsReal();
    };
    EXPECT_LT(measure("1e7"), 1.1 * measure("2.5e5"));
}
