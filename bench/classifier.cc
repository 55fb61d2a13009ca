// SPDX-License-Identifier: GPL-2.0-only
//
// A million packets through a forest with flow features, and through the plain router.

#include "bench-ratio.h"

#include "ns3/classifier-helper.h"
#include "ns3/innet-error.h"
#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"
#include "ns3/net-capture-writer.h"
#include "ns3/net-headers.h"
#include "ns3/pisa-router.h"
#include "ns3/simulator.h"
#include "ns3/test-support.h"

#include <iostream>

using namespace ns3;
using namespace ns3::innet;

namespace
{

constexpr uint64_t PACKETS = 1'000'000;
constexpr uint64_t PACKETS_PER_FLOW = 20;
constexpr uint64_t FLOWS_AT_ONCE = 1000;
constexpr int64_t NANOSECONDS_APART = 500'000;

void
WriteCapture(const std::string& path, uint64_t packets)
{
    CaptureWriter writer(path, 256);
    for (uint64_t i = 0; i < packets; ++i)
    {
        const uint64_t flow =
            MixBits(i / (PACKETS_PER_FLOW * FLOWS_AT_ONCE) * FLOWS_AT_ONCE + i % FLOWS_AT_ONCE);
        const uint32_t payload = 18 + MixBits(i) % 128;
        std::vector<uint8_t> frame(UDP_PAYLOAD_OFFSET + payload);
        WriteUdpHeaders(frame.data(),
                        {1, static_cast<uint32_t>(flow), static_cast<uint16_t>(flow >> 32)},
                        {2, 0x0a000002, 443},
                        payload);
        frame[23] = IP_PROTOCOL_TCP;
        frame[47] = MixBits(i) >> 56;
        writer.Add(static_cast<int64_t>(i) * NANOSECONDS_APART, frame);
    }
    writer.Close();
}

/// @return the packets per CPU second of a replay through the forest, or through the router
double
MeasureRate(const classifier::Options& options, bool routesOnly)
{
    classifier::Task task = LoadTask(options);
    classifier::Design design = MakeDesign(task, FindProgram(task, pisa::LoadTarget("tofino")));
    if (routesOnly)
    {
        design.site.program = std::make_shared<const pisa::Program>(pisa::MakeIpv4Router());
        design.site.entries = pisa::MakeRouterEntries(design.topology,
                                                      Routes(design.topology),
                                                      design.topology.GetSwitches()[0]);
    }
    const Network network(design.topology);
    ClassifierHelper helper(task, design, network);
    helper.Send();
    const double start = GetCpuSeconds();
    Simulator::Run();
    const double rate = PACKETS / (GetCpuSeconds() - start);
    const uint64_t forwarded = helper.GetSwitch()->GetSent();
    Simulator::Destroy();
    return forwarded == PACKETS ? rate : throw CheckError("the switch lost packets");
}

/// Prints the rate and the memory of the whole scenario, with its reference and its tables.
void
MeasureScenario(const classifier::Options& options, uint64_t packets)
{
    WriteCapture(options.replay, packets);
    const ScenarioRun run("inference", {"--model=" + options.model, "--replay=" + options.replay});
    const Document summary = run.GetSummary();
    std::cout << "  the scenario, " << FormatRounded(static_cast<double>(packets))
              << " packets: " << FormatRounded(run.GetResult().cpuSeconds, 3) << " CPU seconds, "
              << FormatRounded(summary.At("host").At("peak_rss_bytes").AsReal() / 1e6, 3)
              << " MB\n";
}

} // namespace

int
main()
{
    return RunMain([] {
        Time::SetResolution(Time::PS);
        const TemporaryFolder folder;
        classifier::Options options;
        options.model = GetSourcePath("examples/classifier/forest.onnx");
        options.replay = folder.GetPath("flows.pcap");
        MeasureScenario(options, PACKETS / 5);
        MeasureScenario(options, PACKETS);
        double router = 0;
        double forest = 0;
        for (int round = 0; round < 3; ++round)
        {
            router = std::max(router, MeasureRate(options, true));
            forest = std::max(forest, MeasureRate(options, false));
        }
        PrintRatio("A forest with flow features",
                   "M packets per CPU second",
                   forest / 1e6,
                   "the plain router",
                   router / 1e6);
        return EXIT_DONE;
    });
}
