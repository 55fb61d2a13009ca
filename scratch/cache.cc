// SPDX-License-Identifier: GPL-2.0-only
//
// A switch program of one's own: a cache of embeddings. Clients ask a slow server for the value of
// a key. The switch remembers the answers that pass it, and answers repeated questions itself.
// Copy this file to begin a script; docs/start/switch-program.md walks through it.
//
//   ./innet run scratch/cache.cc
//   ./innet check scratch/cache.cc --target=tofino
//   ./innet sweep scratch/cache.cc --cache-bits=2:14:2 --clients=1,4,16 --runs=3

#include "ns3/innet-run-record.h"
#include "ns3/net-endpoint.h"
#include "ns3/net-headers.h"
#include "ns3/net-scenario.h"
#include "ns3/pisa-builder.h"
#include "ns3/pisa-helper.h"
#include "ns3/pisa-recording.h"
#include "ns3/random-variable-stream.h"

#include <cmath>

using namespace ns3;
using namespace ns3::innet;

namespace
{

// A frame is an Ethernet header, a key and a value. In a question the value is 0.
constexpr uint16_t ETHER_TYPE_LOOKUP = 0x88b5;
constexpr uint32_t KEY_AT = ETHERNET_HEADER_BYTES;
constexpr uint32_t VALUE_AT = KEY_AT + 4;

/// What the server knows, and so the reference against which every answer is checked.
uint32_t
ValueOf(uint32_t key)
{
    return key * 2654435761U | 1;
}

/// 1. The program is data. The same description is checked, simulated and printed as P4.
pisa::Program
MakeCache(uint32_t bits)
{
    using namespace pisa;
    ProgramBuilder p("cache");
    const auto ethernet = AddEthernetHeader(p);
    const auto lookup = p.AddHeader("lookup", {{"key", 32}, {"value", 32}});
    p.AddState("start")
        .Extract(ethernet)
        .Select({ethernet["type"]})
        .When({ETHER_TYPE_LOOKUP}, "parse_lookup");
    p.AddState("parse_lookup").Extract(lookup);

    // A packet may touch a register once, so key and value share a cell.
    const auto cells = p.AddPairedRegister("cells", 32, 1U << bits);
    const auto find =
        cells.AddAction("find", {If(cells.Low() == lookup["key"], {Output(cells.High())})});
    const auto keep = cells.AddAction(
        "keep",
        {Assign(cells.Low(), lookup["key"]), Assign(cells.High(), lookup["value"])});

    const auto forward = p.AddAction("forward", {{"port", 9}});
    forward.Body({Assign(Standard(EGRESS_SPEC), forward["port"])});
    const auto drop = p.AddAction("drop").Body({Drop()});
    const auto hosts = p.AddTable("hosts", {Exact(ethernet["dst"])}, {forward, drop}).Default(drop);

    const auto index = p.AddMetadata("index", 32);
    const auto found = p.AddMetadata("found", 32);
    p.Ingress(
        {If(lookup.IsValid(),
            {Assign(index, lookup["key"] & ((1U << bits) - 1)),
             If(lookup["value"] == 0, {Execute(find, index, {found})}, {Execute(keep, index)})}),
         If(found != 0, {Assign(lookup["value"], found), Assign(ethernet["dst"], ethernet["src"])}),
         Apply(hosts)});
    return p.Build();
}

/// 2. Hosts send and receive real bytes. The server fills in the value and turns the frame round.
struct Server : FrameReceiver
{
    Ptr<BypassEndpoint> nic = CreateObject<BypassEndpoint>();
    uint64_t answers = 0;

    void ReceiveFrame(Frame frame, uint32_t /* port */, Picoseconds now) override
    {
        const EthernetFields from = ReadEthernetHeader(frame.Data());
        WriteEthernetHeader(frame.Data(), {from.source, from.destination, from.etherType});
        StoreBe32(frame.Data() + VALUE_AT, ValueOf(LoadBe32(frame.Data() + KEY_AT)));
        nic->Send(std::move(frame), now);
        ++answers;
    }
};

/// Each client asks its next question when the last is answered.
struct Clients : FrameReceiver
{
    RunRecord* run = nullptr;
    std::vector<FramePort*> ports;
    Ptr<UniformRandomVariable> random;
    uint64_t serverMac = 0;
    uint32_t keys = 100000;
    uint64_t lookups = 20000;
    uint64_t asked = 0;
    uint64_t wrong = 0;
    FrameTimes spent;

    void Ask(uint32_t client, Picoseconds now)
    {
        if (asked++ < lookups)
        {
            Frame frame = Frame::Zeroed(VALUE_AT + 4);
            WriteEthernetHeader(frame.Data(),
                                {serverMac, ports[client]->GetMac(), ETHER_TYPE_LOOKUP});
            // Key k is about as popular as 1/k.
            StoreBe32(frame.Data() + KEY_AT, std::lround(std::pow(keys, random->GetValue())));
            frame.SetLabel(asked - 1);
            ports[client]->Send(std::move(frame), now);
        }
    }

    void ReceiveFrame(Frame frame, uint32_t client, Picoseconds now) override
    {
        wrong += LoadBe32(frame.Data() + VALUE_AT) != ValueOf(LoadBe32(frame.Data() + KEY_AT));
        const FrameTimes& times = frame.Times(); // A frame knows where its time went.
        run->GetLatency().Add(frame.Label(), times.Born(), now);
        run->GetThroughput().Add(now);
        spent = {spent.wire + times.wire,
                 spent.queueing + times.queueing,
                 spent.compute + times.compute,
                 now};
        Ask(client, now);
    }
};

/// 4. Headlines are what the terminal shows and a sweep plots. Units go into the names.
void
Report(RunRecord& run, const Clients& clients, const Server& server)
{
    const auto answers = static_cast<double>(run.GetLatency().GetHistogram().GetCount());
    run.SetHeadline("hit_fraction", 1 - server.answers / answers, "Answered by the switch");
    run.SetHeadline("lookups_per_s", answers * SECOND / clients.spent.until, "Lookups a second");
    run.SetHeadline("latency_p50_us", run.GetLatency().GetPercentileUs(50), "Median latency");
    run.SetHeadline("latency_p99_us", run.GetLatency().GetPercentileUs(99), "99th percentile");
    run.SetBreakdown("a lookup",
                     {{"wire", ToMicroseconds(clients.spent.wire / answers)},
                      {"queueing", ToMicroseconds(clients.spent.queueing / answers)},
                      {"compute", ToMicroseconds(clients.spent.compute / answers)}});
    if (clients.wrong > 0 || answers < clients.lookups)
    {
        run.Fail(Concat(clients.wrong, " wrong answers, ", clients.lookups - answers, " missing"));
    }
}

/// 3. The run record gives a script its flags, its folder, sweeps, reports and `check`.
void
Scenario(RunRecord& run)
{
    uint32_t count = 4;
    uint32_t bits = 10;
    Time cost = MicroSeconds(2);
    std::string target = "tofino";
    NetworkOptions links;
    Clients clients;
    Flags& flags = run.GetFlags();
    flags.Add("clients", "Hosts that ask", count).Range(1, 60);
    flags.Add("lookups", "Questions in all", clients.lookups).AtLeast(1);
    flags.Add("keys", "Different keys", clients.keys).AtLeast(1);
    flags.Add("cache-bits", "The cache has 2^bits cells", bits).Range(1, 24);
    flags.Add("server-cost", "The server's time for one question", cost).Range(0, SECOND);
    flags.AddInput("target", "The chip that the program must fit", target);
    run.Parse();

    // Host i is on port i of the one switch, and the last host is the server.
    Network network(links.MakeTopology(run, count + 1), links.MakeLinks());
    const Topology& topology = network.GetTopology();
    pisa::Entries entries;
    for (const NodeId host : topology.GetHosts())
    {
        entries.tables.push_back({"hosts", {topology.GetNode(host).mac}, "forward", {host}});
    }
    PisaHelper switches(target);
    switches.SetRequireFit(!run.IsDescribing()); // `check` explains a misfit itself.
    switches.Install(network,
                     topology.GetSwitches()[0],
                     std::make_shared<pisa::Program>(MakeCache(bits)),
                     entries);
    run.Describe("switches", [&] { return switches.Describe(); });
    RecordNetwork(run, network);
    RecordPipes(run, network);

    Server server;
    server.nic->SetAttribute("ReceiveCost", TimeValue(cost));
    server.nic->Open(network.GetDevice(count), &server);
    server.nic->AcceptEtherType(ETHER_TYPE_LOOKUP);
    clients.run = &run;
    clients.random = CreateObject<UniformRandomVariable>(); // After Parse, which sets the seed.
    clients.serverMac = topology.GetNode(count).mac;
    run.GetThroughput().SetUnit("lookups");
    for (uint32_t client = 0; client < count; ++client)
    {
        clients.ports.push_back(&GetFramePort(network.GetDevice(client)));
        clients.ports[client]->SetReceiver(&clients, client);
        clients.Ask(client, 0);
    }
    run.Simulate();

    Report(run, clients, server);
    switches.Report(run);
}

} // namespace

int
main(int argc, char** argv)
{
    return RunScenario("cache", argc, argv, Scenario);
}
