// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-tofino-pipeline.h"

#include <algorithm>

/// @file
/// The copies that a Tofino's traffic manager makes: mirrors, unicast, multicast and the CPU's.

namespace ns3::innet::pisa
{
namespace
{

/// A branch has room for 32 nodes. A hash that finds an empty place chooses among those in use.
const MulticastNode&
ChooseNode(const std::vector<MulticastNode>& nodes, uint32_t hash)
{
    return nodes[hash % 32 < nodes.size() ? hash % 32 : hash % nodes.size()];
}

} // namespace

void
TofinoPipeline::StoreMirror(bool fromIngress)
{
    const auto found = store.mirrors.find(m_slots[CLONE_SESSION]);
    if (found == store.mirrors.end() ||
        !(fromIngress ? found->second.fromIngress : found->second.fromEgress))
    {
        return;
    }
    const uint32_t passes = m_passes + (fromIngress ? 0 : 1);
    if (passes >= maxPasses || ++m_mirrored > MAX_EGRESS_CLONES)
    {
        return Drop(DropCause::RECIRCULATION);
    }
    const MirrorSession& session = found->second;
    const auto group = [](uint32_t id) { return id != 0 ? std::optional(id) : std::nullopt; };
    Stored& copy = m_mirrors.emplace_back();
    copy.bytes.resize(m_at.egressPrefix);
    copy.bytes.insert(copy.bytes.end(), machine.mirrored.begin(), machine.mirrored.end());
    // Tofino mirrors what came into ingress, or what leaves egress. Tofino 2 lets the program say.
    const Offset choice = m_at.mirrorsOutput[fromIngress ? 0 : 1];
    if (choice != 0 ? Slot(choice) != 0 : !fromIngress)
    {
        const Deparser& headers = fromIngress ? m_ingressEmits : m_deparser;
        const size_t start = copy.bytes.size();
        const uint32_t length = Length(headers);
        copy.bytes.resize(start + length);
        Serialise(headers, copy.bytes.data() + start, length);
    }
    else
    {
        const uint32_t prefix = fromIngress ? m_at.ingressPrefix : m_at.egressPrefix;
        copy.bytes.insert(copy.bytes.end(), machine.packet + prefix, machine.packet + machine.size);
    }
    uint32_t length = copy.bytes.size() - m_at.egressPrefix;
    length = std::min(length, session.maxBytes != 0 ? session.maxBytes : MAX_PACKET_BYTES);
    copy.bytes.resize(m_at.egressPrefix + length);
    copy.descriptor = {length + TOFINO_FCS_BYTES, session.queue, passes};
    copy.destination = {session.port,
                        {group(session.multicastGroup), group(session.secondGroup)},
                        false,
                        session.rid,
                        session.level1Exclusion,
                        session.level2Exclusion,
                        session.level1Hash,
                        session.level2Hash};
    copy.now = machine.now;
}

void
TofinoPipeline::DrainMirrors()
{
    for (; !m_mirrors.empty(); m_mirrors.pop_front())
    {
        Replicate(m_mirrors.front());
    }
}

void
TofinoPipeline::Replicate(Stored& packet)
{
    const Destination& to = packet.destination;
    if (to.port)
    {
        Enqueue(packet, *to.port);
    }
    for (const std::optional<uint32_t>& group : to.groups)
    {
        // Programs write group 0 to mean none, and no such group can be made.
        if (group && (*group != 0 || !to.port))
        {
            Multicast(packet, *group);
        }
    }
    if (to.toCpu)
    {
        packet.descriptor.rid = 0;
        packet.descriptor.isFirst = true;
        Enqueue(packet, store.cpuPort.value_or(DROP_PORT));
    }
}

void
TofinoPipeline::Multicast(Stored& packet, uint32_t id)
{
    // A share of it, since a trace may change the group meanwhile.
    const auto branches = id < store.branches.size() ? store.branches[id] : nullptr;
    if (!branches || branches->empty())
    {
        return Drop(DropCause::NO_GROUP);
    }
    const Destination& to = packet.destination;
    const auto offer = [&](uint32_t port) {
        const auto excluded = packet.descriptor.rid == to.rid
                                  ? store.exclusions.find(to.level2Exclusion)
                                  : store.exclusions.end();
        if (excluded == store.exclusions.end() || !excluded->second[port])
        {
            Enqueue(packet, port);
            packet.descriptor.isFirst = false;
        }
    };
    for (const MulticastBranch& branch : *branches)
    {
        if (branch.exclusionId == to.level1Exclusion)
        {
            continue;
        }
        const MulticastNode& node = ChooseNode(branch.nodes, to.level1Hash);
        packet.descriptor.rid = node.rid;
        packet.descriptor.isFirst = true;
        std::for_each(node.ports.begin(), node.ports.end(), offer);
        const uint32_t stirred = program->architecture == Architecture::T2NA ? node.rid : 0;
        for (const std::vector<uint32_t>& lag : node.lags)
        {
            offer(lag[((to.level2Hash ^ stirred) & LowMask(13)) % lag.size()]);
        }
    }
}

void
TofinoPipeline::Enqueue(Stored& packet, uint32_t port)
{
    if (port % PORTS_PER_PIPE >= m_traits.portsPerPipe)
    {
        return Drop(DropCause::NO_PORT);
    }
    QueueStay stay{packet.now, packet.now, 0, 0, packet.descriptor.queue, packet.descriptor.bypass};
    m_offered = &packet;
    if (m_host->Admit(port, stay))
    {
        Egress(packet, port, stay);
    }
}

} // namespace ns3::innet::pisa
