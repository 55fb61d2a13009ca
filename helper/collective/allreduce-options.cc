// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-options.h"

#include "allreduce-algorithm.h"

#include "ns3/innet-flags.h"
#include "ns3/net-topology.h"

namespace ns3::innet
{

void
AllReduceOptions::AddFlags(Flags& flags)
{
    flags.AddChoice("algorithm", "The protocol", algorithm, ListAllReduceAlgorithms());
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
    flags.AddChoice("slot-logic",
                    "How the switch spots a copy; the published bitmap fails under reordering",
                    slotLogic,
                    {{"sequence", SlotLogic::SEQUENCE}, {"bitmap", SlotLogic::BITMAP}});
    flags.AddInput("program", "Your own SwitchML switch: p4c's BMv2 JSON, or P4", program);
    flags.AddInput("entries", "Its entries: simple_switch_CLI commands or runtime JSON", entries);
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
