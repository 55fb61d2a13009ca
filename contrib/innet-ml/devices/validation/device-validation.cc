// SPDX-License-Identifier: GPL-2.0-only
// The time that a frame spends in a switch and in a host, at the defaults of the scenarios.

#include "ns3/cli-validation.h"
#include "ns3/innet-text.h"
#include "ns3/net-framing.h"
#include "ns3/net-headers.h"
#include "ns3/net-scenario.h"
#include "ns3/pisa-builder.h"
#include "ns3/pisa-helper.h"
#include "ns3/simulator.h"

namespace ns3::innet
{
namespace
{

/// The two measurements of a Tofino from port to port are 13% apart themselves.
constexpr double SWITCH_TOLERANCE = 0.2;
constexpr double TOLERANCE = 0.1;
constexpr uint64_t GIGABIT = 1'000'000'000;

/// Sends one datagram from host 0 to host 1, and times it.
class Probe : public FrameReceiver
{
  public:
    /// @return the nanoseconds until it has arrived or, with @p echo, is back
    double Time(const Network& network, uint32_t payloadBytes, bool echo = false)
    {
        const TopologyNode& from = network.GetTopology().GetNode(0);
        const TopologyNode& to = network.GetTopology().GetNode(1);
        FramePort& near = GetFramePort(network.GetDevice(0));
        FramePort& far = GetFramePort(network.GetDevice(1));
        near.SetReceiver(this, 0);
        far.SetReceiver(this, 1);
        m_echo = echo ? &far : nullptr;
        Frame frame = Frame::Zeroed(UDP_PAYLOAD_OFFSET + payloadBytes);
        WriteUdpHeaders(frame.Data(), {from.mac, from.ip, 9}, {to.mac, to.ip, 9}, payloadBytes);
        near.Send(std::move(frame), 0);
        Simulator::Run();
        Simulator::Destroy();
        return static_cast<double>(m_arrival) / NANOSECOND;
    }

    /// @return the nanoseconds of that which it spent on no wire and in no queue
    double GetInside() const
    {
        return static_cast<double>(m_inside) / NANOSECOND;
    }

  private:
    void ReceiveFrame(Frame frame, uint32_t host, Picoseconds now) override
    {
        m_arrival = now;
        m_inside = frame.Times().compute;
        if (host == 1 && m_echo != nullptr)
        {
            m_echo->Send(std::move(frame), now);
        }
    }

    FramePort* m_echo = nullptr;
    Picoseconds m_arrival = 0;
    Picoseconds m_inside = 0;
};

double
TimeRouter(const std::string& target)
{
    const Network network(MakeStar(2, {10 * GIGABIT, 0, 0}));
    PisaHelper switches(target);
    switches.InstallRouters(network);
    Probe probe;
    probe.Time(network, 0);
    return probe.GetInside();
}

/// @return the nanoseconds of a frame that goes @p laps times through the recirculation port
double
TimeLaps(const std::string& target, uint32_t laps)
{
    using namespace pisa;
    ProgramBuilder p("laps");
    const HeaderRef ethernet = AddEthernetHeader(p);
    const HeaderRef ipv4 = AddIpv4Header(p);
    p.AddState("start").Extract(ethernet).Extract(ipv4);
    p.Ingress({If(ipv4["id"] == laps,
                  {Assign(Standard(EGRESS_SPEC), 1)},
                  {Assign(Standard(EGRESS_SPEC), RecirculationPort(0)),
                   Assign(ipv4["id"], ipv4["id"] + 1)})});
    Entries entries;
    entries.loopbackPorts = {RecirculationPort(0)};
    const Network network(MakeStar(2));
    PisaHelper switches(target);
    switches.Install(network, 2, std::make_shared<const Program>(p.Build()), entries);
    return Probe().Time(network, 0);
}

/// @return the microseconds between the programs of two hosts that are cabled to each other
double
TimeHosts(uint32_t payloadBytes, bool echo)
{
    Topology topology;
    const NodeId first = topology.AddHost("h0");
    topology.AddLink(first, topology.AddHost("h1"), {100 * GIGABIT, 0, 0});
    topology.AssignAddresses();
    const Network network(std::move(topology), NetworkOptions().MakeLinks());
    return Probe().Time(network, payloadBytes, echo) / 1000;
}

std::vector<Comparison>
ValidateTofino()
{
    const auto timeLap = [](const char* target) {
        return TimeLaps(target, 2) - TimeLaps(target, 1);
    };
    const double router = TimeRouter("tofino");
    Comparison table("Tofino: the time of a frame in the switch");
    table.Add({"port to port, Kannan et al. (ns)", 675, router, true, SWITCH_TOLERANCE});
    table.Add({"port to port, the log of DPTP (ns)", 761, router, false, SWITCH_TOLERANCE});
    // The middles of 633 to 640 and of 850 to 960: slopes in the plots of NUS-CIR/tofino-ascon.
    table.Add({"a further pass, tofino-ascon (ns)", 636.5, timeLap("tofino"), false, TOLERANCE});
    table.Add({"a further pass on Tofino 2, tofino-ascon (ns)",
               905,
               timeLap("tofino2"),
               false,
               0,
               "The profile's time outside the stages is a guess, and this figure has the "
               "cipher's own stages in it."});
    return {table.Note("Each was measured with its authors' program, and is simulated with a "
                       "router or a bare loop.")};
}

std::vector<Comparison>
ValidateHosts()
{
    constexpr uint32_t ROCE_BYTES = 12 + 16 + 4; // the headers of a write, and its CRC
    Comparison table("Hosts: the delay between a program and its wire, at 100 Gb/s");
    table.Add({"ib_write_lat of 2 B on ConnectX-5, one way (us)",
               1.10,
               TimeHosts(ROCE_BYTES + 4, false),
               true,
               TOLERANCE});
    table.Add({"ib_write_lat of 4 KiB, one way (us)",
               2.58,
               TimeHosts(ROCE_BYTES + 4096, false),
               false,
               0,
               "--host-delay is one figure for all sizes, that of a small message; raise it for "
               "large ones."});
    table.Add(
        {"a small call of eRPC, round trip (us)", 2.3, TimeHosts(32, true), false, TOLERANCE});
    return {table};
}

const Registered<Validation> VALIDATIONS(
    {{"tofino", "The latency of a Tofino, and of a further pass through it", ValidateTofino},
     {"hosts", "The delay between a host's program and its wire", ValidateHosts}});

} // namespace

} // namespace ns3::innet
