// SPDX-License-Identifier: GPL-2.0-only

#include "chakra-trace.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <tuple>

namespace ns3::innet
{

namespace
{

constexpr uint32_t NO_SLOT = UINT32_MAX;

[[noreturn]] void
RefuseUnmatched(const ChakraTrace& trace, uint32_t rank, uint32_t node, const std::string& what)
{
    throw CheckError(Concat(trace.files[rank], " cannot finish: ", trace.Describe(rank, node)) +
                     " waits for " + what);
}

[[noreturn]] void
RefuseUnlike(const ChakraTrace& trace, uint32_t rank, uint32_t node, uint32_t peer, uint32_t other)
{
    const uint64_t bytes = trace.GetGraph(rank).GetNodes()[node].bytes;
    const uint64_t otherBytes = trace.GetGraph(peer).GetNodes()[other].bytes;
    throw InputError(trace.files[rank],
                     0,
                     trace.Describe(rank, node) + " meets " + trace.Describe(peer, other) +
                         (bytes == otherBytes
                              ? ", which has another comm_type"
                              : Concat(", but has ", bytes, " bytes and not ", otherBytes)));
}

void
ListCollectives(ChakraTrace& trace)
{
    const std::vector<ChakraGroups::Entry>& groups = trace.groups.Get();
    trace.matched.resize(groups.size());
    for (std::size_t group = 0; group < groups.size(); ++group)
    {
        trace.matched[group].slots.assign(groups[group].group.ranks.size(), NO_SLOT);
    }
    for (uint32_t rank = 0; rank < trace.ranks.size(); ++rank)
    {
        const TraceRank& own = trace.ranks[rank];
        for (uint32_t slot = 0; slot < own.groups.size(); ++slot)
        {
            const std::vector<uint32_t>& members = groups[own.groups[slot]].group.ranks;
            const auto member = std::lower_bound(members.begin(), members.end(), rank);
            trace.matched[own.groups[slot]].slots[member - members.begin()] = slot;
        }
        if (own.graph < trace.collectives.size())
        {
            continue;
        }
        auto& lists = trace.collectives.emplace_back(own.groups.size());
        const std::vector<WorkloadNode>& nodes = trace.GetGraph(rank).GetNodes();
        for (uint32_t index = 0; index < nodes.size(); ++index)
        {
            if (nodes[index].kind == NodeKind::COLLECTIVE)
            {
                std::vector<uint32_t>& list = lists[nodes[index].group];
                list.resize(std::max<std::size_t>(list.size(), nodes[index].sequence + 1));
                list[nodes[index].sequence] = index;
            }
        }
    }
}

/// The k-th collective of a group in one file meets the k-th in each other.
void
MatchGroup(ChakraTrace& trace, const WorkloadGroup& group, TraceGroup& matched)
{
    static const std::vector<uint32_t> none;
    const auto list = [&](std::size_t member) -> const std::vector<uint32_t>& {
        const uint32_t slot = matched.slots[member];
        return slot == NO_SLOT ? none
                               : trace.collectives[trace.ranks[group.ranks[member]].graph][slot];
    };
    const uint32_t first = group.ranks[0];
    const std::vector<WorkloadNode>& firstNodes = trace.GetGraph(first).GetNodes();
    matched.bytes.resize(list(0).size());
    bool uneven = false;
    for (std::size_t member = 0; member < group.ranks.size(); ++member)
    {
        const uint32_t rank = group.ranks[member];
        if (list(member).size() != list(0).size())
        {
            const bool hasMore = list(member).size() > list(0).size();
            const std::size_t count = list(hasMore ? 0 : member).size();
            RefuseUnmatched(trace,
                            hasMore ? rank : first,
                            list(hasMore ? member : 0)[count],
                            Concat("rank ", hasMore ? first : rank, ", which has only ", count) +
                                " collectives of " + group.name);
        }
        for (std::size_t sequence = 0; sequence < matched.bytes.size(); ++sequence)
        {
            const WorkloadNode& node = trace.GetGraph(rank).GetNodes()[list(member)[sequence]];
            const WorkloadNode& model = firstNodes[list(0)[sequence]];
            if (node.collective != model.collective ||
                (node.bytes != model.bytes && node.collective != CollectiveKind::ALL_TO_ALL))
            {
                RefuseUnlike(trace, rank, list(member)[sequence], first, list(0)[sequence]);
            }
            uneven = uneven || node.bytes != model.bytes;
            matched.bytes[sequence] = std::max(matched.bytes[sequence], node.bytes);
        }
    }
    if (uneven)
    {
        trace.readings.insert(
            "where ranks give an all-to-all different sizes, all take the largest");
    }
    for (std::size_t sequence = 0; sequence < matched.bytes.size(); ++sequence)
    {
        if (firstNodes[list(0)[sequence]].collective == CollectiveKind::ALL_GATHER &&
            trace.options.allGather != AllGatherBytes::FULL)
        {
            matched.bytes[sequence] *= group.ranks.size();
            if (trace.options.allGather == AllGatherBytes::AUTO)
            {
                trace.readings.insert("an AllGather's comm_size is taken as what each rank gives, "
                                      "as in ASTRA-sim; if it is what each ends with, give "
                                      "--all-gather-bytes=full");
            }
        }
    }
}

/// Between two ranks, the k-th send with a tag meets the k-th receive with it.
void
MatchTransfers(ChakraTrace& trace)
{
    struct End
    {
        std::tuple<uint32_t, uint32_t, double> channel; ///< Sender, receiver and tag.
        TraceTransfer* transfer;
    };

    std::vector<End> sends;
    std::vector<End> receives;
    for (uint32_t rank = 0; rank < trace.ranks.size(); ++rank)
    {
        for (TraceTransfer& t : trace.ranks[rank].transfers)
        {
            const bool isSend = t.kind == NodeKind::SEND;
            (isSend ? sends : receives)
                .push_back({{isSend ? rank : t.peer, isSend ? t.peer : rank, t.tag}, &t});
        }
    }
    for (std::vector<End>* ends : {&sends, &receives})
    {
        std::stable_sort(ends->begin(), ends->end(), [](const End& a, const End& b) {
            return a.channel < b.channel;
        });
    }
    for (std::size_t i = 0; i < std::max(sends.size(), receives.size()); ++i)
    {
        const bool hasReceive =
            i < receives.size() && (i == sends.size() || receives[i].channel <= sends[i].channel);
        const End& end = hasReceive ? receives[i] : sends[i];
        const auto [from, to, tag] = end.channel;
        if (!hasReceive || i == sends.size() || sends[i].channel != end.channel)
        {
            RefuseUnmatched(trace,
                            hasReceive ? to : from,
                            end.transfer->node,
                            Concat(hasReceive ? "a send" : "a receive", " with tag ", tag) +
                                Concat(", which rank ", hasReceive ? from : to, " does not have"));
        }
        TraceTransfer& send = *sends[i].transfer;
        TraceTransfer& receive = *end.transfer;
        if (trace.GetGraph(from).GetNodes()[send.node].bytes !=
            trace.GetGraph(to).GetNodes()[receive.node].bytes)
        {
            RefuseUnlike(trace, to, receive.node, from, send.node);
        }
        send.partner = receive.node;
        receive.partner = send.node;
    }
}

} // namespace

std::string
ChakraTrace::Describe(uint32_t rank, uint32_t node) const
{
    return Concat(Quote(names.Get()[GetGraph(rank).GetNodes()[node].name]), " of rank ", rank);
}

void
MatchRanks(ChakraTrace& trace)
{
    ListCollectives(trace);
    for (std::size_t group = 0; group < trace.matched.size(); ++group)
    {
        MatchGroup(trace, trace.groups.Get()[group].group, trace.matched[group]);
    }
    MatchTransfers(trace);
}

} // namespace ns3::innet
