// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-options.h"

#include "allreduce-algorithm.h"

#include "ns3/innet-settings.h"
#include "ns3/net-topology.h"
#include "ns3/nstime.h"
#include "ns3/string.h"
#include "ns3/uinteger.h"

namespace ns3::innet
{

NS_OBJECT_ENSURE_REGISTERED(AllReduceOptions);

TypeId
AllReduceOptions::GetTypeId()
{
    static const TypeId type = [] {
        TypeId made("ns3::innet::AllReduceOptions");
        const auto none = MakeEmptyAttributeAccessor(); // Only their defaults are ever read.
        const auto text = MakeStringChecker();
        const auto count = [](auto... range) { return MakeUintegerChecker<uint32_t>(range...); };
        const auto time = MakeTimeChecker(Time(0));
        const TimeValue zero(Time(0));
        return made.SetParent<ObjectBase>()
            .SetGroupName("InnetMl")
            .AddAttribute("Algorithm", "The protocol, such as ring.", StringValue(), none, text)
            .AddAttribute("Dtype", "uint32, int32 or float32.", StringValue("uint32"), none, text)
            .AddAttribute("Chunk",
                          "Elements in a packet.",
                          UintegerValue(32),
                          none,
                          count(1, MAX_CHUNK))
            .AddAttribute("Slots",
                          "Packets that a worker keeps in flight; 0 fills the link.",
                          UintegerValue(0),
                          none,
                          count(0, UINT32_MAX))
            .AddAttribute("Transport", "ethernet, udp or socket.", StringValue("udp"), none, text)
            .AddAttribute("HostCost", "To receive one packet and send one.", zero, none, time)
            .AddAttribute("Timeout", "Wait before a resend; 0 works it out.", zero, none, time)
            .AddAttribute("Patience", "Wait that fails the job; 0 works it out.", zero, none, time)
            .AddAttribute("Target", "The switch's profile.", StringValue("tofino"), none, text)
            .AddAttribute("Pipes",
                          "Pipes that share a chunk.",
                          UintegerValue(1),
                          none,
                          count(1, 4));
    }();
    return type;
}

void
AllReduceOptions::AdoptAttributes(const Flags* given)
{
    Flags mine;
    AddFlags(mine);
    const Document before = mine.GetValues();
    AllReduceOptions untouched;
    Flags defaults;
    untouched.AddFlags(defaults);
    const auto isGiven = [&](const std::string& name) {
        return given ? given->IsGiven(name)
                     : before.At(name).ToText() != defaults.Find(name)->GetValue().ToText();
    };
    for (uint16_t i = 0; i < TypeId::GetRegisteredN(); ++i)
    {
        const TypeId type = TypeId::GetRegistered(i);
        if (type == GetTypeId() || type.GetParent() == GetTypeId())
        {
            AdoptSettings(type, mine, isGiven);
        }
    }
}

void
AllReduceOptions::AddFlags(Flags& flags)
{
    const std::vector<std::string> algorithms = ListAllReduceAlgorithms();
    algorithm = algorithm.empty() ? algorithms.front() : algorithm;
    flags.AddChoice("algorithm", "The protocol", algorithm, algorithms);
    flags.Add("workers", "Workers of a job; auto is 8, or all hosts", workers)
        .Range(1, Topology::MAX_NODES);
    flags.AddChoice("dtype",
                    "Element type",
                    type,
                    {{"uint32", ElementType::UINT32},
                     {"int32", ElementType::INT32},
                     {"float32", ElementType::FLOAT32}});
    flags.Add("chunk", "Elements in a packet", chunk).Range(1, MAX_CHUNK);
    flags.Add("slots", "Packets that a worker keeps in flight; auto fills the link", slots)
        .AtLeast(1);
    flags.AddChoice("transport",
                    "Raw frames or UDP past the kernel, or ns-3's sockets",
                    transport,
                    {{"ethernet", TransportKind::ETHERNET},
                     {"udp", TransportKind::UDP},
                     {"socket", TransportKind::SOCKET}});
    flags.AddDuration("host-cost", "A worker's time to receive one packet and send one", hostCost)
        .Range(0, SECOND);
    flags.AddDuration("timeout", "Wait before a resend; auto is three loaded round trips", timeout)
        .Range(NANOSECOND, LONGEST_TIMEOUT);
    flags.AddDuration("patience", "Wait for one packet that fails the job", patience)
        .Range(NANOSECOND, LONGEST_PATIENCE);
    flags.AddInput("target", "The switch: tofino, tofino2, bmv2, lab or a profile's file", target);
    flags.Add("pipes", "Pipes that share a chunk, by recirculation", pipes).Range(1, 4);
    for (const std::string& name : algorithms)
    {
        FindAllReduceAlgorithm(name).AddFlags(flags, own[name]);
    }
    flags.Add("jobs", "Jobs that share the links and the switches", jobs).Range(1, 256);
    flags.AddChoice("job-hosts",
                    "Whether jobs run on the same hosts",
                    placement,
                    {{"shared", Placement::SHARED}, {"separate", Placement::SEPARATE}});
    flags.AddChoice("fidelity",
                    "Simulate every packet, or skip ahead once the rate is steady",
                    fidelity,
                    {{"packet", Fidelity::PACKET}, {"fast", Fidelity::FAST}});
}

uint32_t
AllReduceOptions::CountHosts() const
{
    return workers.value() * (placement == Placement::SEPARATE ? jobs : 1);
}

} // namespace ns3::innet
