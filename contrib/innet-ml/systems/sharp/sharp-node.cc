// SPDX-License-Identifier: GPL-2.0-only

#include "sharp-node.h"

#include "ns3/allreduce-transport.h"
#include "ns3/allreduce-words.h"
#include "ns3/collective-operation.h"
#include "ns3/pisa-forwarding.h"

#include <algorithm>

namespace ns3::innet
{

pisa::Program
MakeSharpRouter(const Topology& topology)
{
    using namespace pisa;
    ProgramBuilder p("sharp_router");
    const ForwardingHeaders net(p);
    const HeaderRef udp = AddUdpHeader(p);
    AddForwardingParser(p, net);
    p.AddState("ipv4")
        .Extract(net.ipv4)
        .Select({net.ipv4["ihl"], net.ipv4["offset"], net.ipv4["protocol"]})
        .When({5, 0, IP_PROTOCOL_UDP}, "udp");
    const Expr ports = p.AddMetadata("ports", 32);
    p.AddState("udp").Do({Assign(ports, Lookahead(32))}).Extract(udp);
    p.Ingress({If(udp.IsValid() && udp["dst_port"] == SHARP_UDP_PORT,
                  {Assign(Standard(EGRESS_SPEC), SHARP_NODE_PORT)},
                  AddForwarding(p, net, CountRoutes(topology), {Drop()}, {ports}))});
    return p.Build();
}

SharpNode::SharpNode(const Topology& topology,
                     const std::vector<AggregationTree>& trees,
                     NodeId node,
                     uint32_t chunk,
                     Output output)
    : m_chunk(chunk),
      m_output(std::move(output))
{
    const TopologyNode& self = topology.GetNode(node);
    const auto describe = [&](uint32_t number) {
        const TopologyPort& port = *self.FindPort(number);
        const TopologyNode& peer = topology.GetNode(port.peer);
        Neighbour neighbour = {number, {}};
        WriteUdpHeaders(
            neighbour.headers.data(),
            {port.mac, self.ip, SHARP_UDP_PORT},
            {port.peerMac, peer.ip, peer.isSwitch ? SHARP_UDP_PORT : ALLREDUCE_WORKER_PORT},
            SHARP_HEADER_BYTES + ELEMENT_BYTES * chunk);
        return neighbour;
    };
    for (std::size_t job = 0; job < trees.size(); ++job)
    {
        const auto member = trees[job].members.find(node);
        if (member == trees[job].members.end())
        {
            continue;
        }
        Tree& tree = m_trees[static_cast<uint8_t>(job)];
        for (const AggregationTree::Child& child : member->second.children)
        {
            tree.childByIp.emplace(topology.GetNode(child.node).ip, tree.children.size());
            tree.children.push_back(describe(child.port));
        }
        if (const std::optional<uint32_t> up = member->second.upPort)
        {
            tree.parent = describe(*up);
        }
    }
}

bool
SharpNode::Add(Sum& sum, uint32_t child, ElementType type, const uint8_t* values) const
{
    if (sum.arrived[child])
    {
        return sum.lacking == 0;
    }
    sum.arrived[child] = true;
    std::array<uint32_t, MAX_CHUNK> words;
    LoadWords(values, m_chunk, words.data());
    if (sum.lacking == sum.arrived.size())
    {
        sum.words.assign(words.begin(), words.begin() + m_chunk);
    }
    else if (type == ElementType::BFLOAT16_PAIR)
    {
        AddElements(DataType::BFLOAT16,
                    reinterpret_cast<const uint8_t*>(words.data()),
                    uint64_t{ELEMENT_BYTES} * m_chunk,
                    reinterpret_cast<uint8_t*>(sum.words.data()));
    }
    else
    {
        const auto add = type == ElementType::FLOAT32 ? AddFloats : AddIntegers;
        add(words.data(), m_chunk, sum.words.data());
    }
    return --sum.lacking == 0;
}

void
SharpNode::Receive(const Frame& frame, Picoseconds readyAt)
{
    const uint32_t bytes = SHARP_HEADER_BYTES + ELEMENT_BYTES * m_chunk;
    const std::optional<UdpDatagram> datagram = ReadUdp(frame);
    if (!datagram || datagram->payloadBytes != bytes)
    {
        return;
    }
    const uint8_t* payload = frame.Data() + datagram->payloadOffset;
    const SharpHeader header = ReadSharpHeader(payload);
    Tree& tree = m_trees.at(header.job);
    tree.slots.resize(std::max<std::size_t>(tree.slots.size(), header.slot + 1));
    Sum& sum = tree.slots[header.slot][header.round & 1];
    if (header.round < sum.round)
    {
        return;
    }
    if (header.round > sum.round)
    {
        sum.round = header.round;
        sum.lacking = static_cast<uint32_t>(tree.children.size());
        sum.isResult = false;
        sum.arrived.assign(sum.lacking, false);
    }
    const auto send = [&](const Neighbour& to) {
        Frame out = Frame::Allocate(UDP_PAYLOAD_OFFSET + bytes);
        out.InheritFrom(frame);
        std::copy(to.headers.begin(), to.headers.end(), out.Data());
        WriteSharpHeader(out.Data() + UDP_PAYLOAD_OFFSET, header);
        StoreWords(sum.words.data(), m_chunk, out.Data() + UDP_PAYLOAD_OFFSET + SHARP_HEADER_BYTES);
        m_output(to.port, std::move(out), readyAt);
    };
    const auto spread = [&] {
        sum.isResult = true;
        std::for_each(tree.children.begin(), tree.children.end(), send);
    };
    const auto child = tree.childByIp.find(datagram->source.ip);
    if (child == tree.childByIp.end())
    {
        if (!sum.isResult)
        {
            LoadWords(payload + SHARP_HEADER_BYTES, m_chunk, sum.words.data());
            spread();
        }
    }
    else if (sum.isResult)
    {
        send(tree.children[child->second]);
    }
    else if (Add(sum, child->second, header.type, payload + SHARP_HEADER_BYTES))
    {
        tree.parent ? send(*tree.parent) : spread();
    }
}

} // namespace ns3::innet
