// SPDX-License-Identifier: GPL-2.0-only

#include "net-flow-file.h"

#include "ns3/innet-error.h"
#include "ns3/innet-fields.h"
#include "ns3/innet-text.h"
#include "ns3/net-class-settings.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace ns3::innet
{

namespace
{

using Words = std::vector<std::string>;

constexpr uint32_t HTSIM_PRIORITY = 2'000'000; ///< of a flow that names none

NodeId
ParseEnd(std::string_view word)
{
    return WithContext("a host's number", [&] {
        return static_cast<NodeId>(ParseUnsigned(word, Topology::MAX_NODES - 1));
    });
}

uint64_t
ParseSize(const std::string& word)
{
    return WithContext("the size", [&] { return ParseInteger(word, 1, Flow::MOST_BYTES); });
}

Picoseconds
ParseStart(const std::string& word, Picoseconds unit)
{
    const long double start = static_cast<long double>(ParseReal(word)) * unit;
    if (start < 0 || start > Flow::LATEST_START)
    {
        throw InputError("the start " + Quote(word) + " is not within the first day");
    }
    return std::llround(start);
}

/// Reads `source destination priority [port] bytes start_seconds`.
Flow
ParseHpccFlow(const Words& words)
{
    if (words.size() != 5 && words.size() != 6)
    {
        throw InputError(
            "expected source, destination, priority, port, bytes and start in seconds");
    }
    Flow flow{ParseEnd(words[0]),
              ParseEnd(words[1]),
              ParseSize(words[words.size() - 2]),
              ParseStart(words.back(), SECOND)};
    if (words.size() == 6)
    {
        flow.port = WithContext("the port", [&] { return ParseInteger(words[3], 1, UINT16_MAX); });
    }
    return flow;
}

/// Reads `source destination priority packets start_seconds stop_seconds`.
Flow
ParseRdmaFlow(const Words& words)
{
    if (words.size() != 6)
    {
        throw InputError(
            "expected source, destination, priority, packets, start and stop in seconds");
    }
    const uint64_t packets = WithContext("the packets", [&] {
        return ParseInteger(words[3], 1, Flow::MOST_BYTES / FlowFile::PACKET_BYTES);
    });
    Flow flow{ParseEnd(words[0]),
              ParseEnd(words[1]),
              packets * FlowFile::PACKET_BYTES,
              ParseStart(words[4], SECOND)};
    flow.stop = ParseStart(words[5], SECOND);
    if (*flow.stop <= flow.start)
    {
        throw InputError(
            "in ns3-rdma's form, which this file has, a flow must stop after it starts");
    }
    return flow;
}

/**
 * Tells ns3-rdma's "packets start stop" from HPCC's "port bytes start", in the same six columns.
 * @return whether the @p count rows from the current one on are the first; throws if they may be
 * both
 */
bool
CountsPackets(LineReader lines, uint64_t count)
{
    const std::string first = lines.Where();
    for (uint64_t row = 0; row < count; ++row, NextRow(lines))
    {
        const Words words = GetFields(lines);
        const auto number = [&](std::size_t at) { return TryParseReal(words[at]).value_or(0); };
        if (words.size() != 6 || number(5) <= number(4))
        {
            return false;
        }
        if (words[4].find('.') != std::string::npos || number(4) < 1 || number(3) > UINT16_MAX)
        {
            return true;
        }
    }
    if (count > 0)
    {
        throw InputError(first +
                         ": the last three numbers may be ns3-rdma's packets, start and stop, "
                         "or HPCC's port, bytes and start. For the first, write the start with a "
                         "point, as in 2.0; for the second, leave out the port");
    }
    return false;
}

uint32_t
ParsePriority(const std::string& word, uint32_t most)
{
    return WithContext("the priority", [&] { return ParseUnsigned(word, most); });
}

/// Notes a flow's @p priority among those @p seen, of which there may be @p most.
void
CountPriority(uint32_t priority, std::set<uint32_t>& seen, std::size_t most)
{
    if (seen.count(priority) == 0 && seen.size() == most)
    {
        throw InputError(most == 1 ? Concat("priority ", priority, " after ", *seen.begin()) +
                                         ": priorities need --transport=roce"
                                   : Concat("a link has ", most, " classes, and this priority ") +
                                         "would need one more");
    }
    seen.insert(priority);
}

/// Turns htsim's priorities, which are all in @p seen, into classes.
void
RankPriorities(std::vector<Flow>& flows, const std::set<uint32_t>& seen)
{
    const auto top = std::max<int64_t>(Flow().priority, static_cast<int64_t>(seen.size()) - 1);
    for (Flow& flow : flows)
    {
        flow.priority = top - std::distance(seen.begin(), seen.find(flow.priority));
    }
}

/// Reads `source->destination`, and then keys and their values in any order.
Flow
ParseHtsimFlow(std::string_view line, Picoseconds timeUnit, FlowFile& file)
{
    const std::size_t arrow = line.find("->");
    const Words words = arrow != std::string::npos ? SplitWords(line.substr(arrow + 2)) : Words{};
    if (words.empty())
    {
        throw InputError("expected a flow such as '0->1 start 0 size 1000', not " + Quote(line));
    }
    Flow flow{ParseEnd(Trim(line.substr(0, arrow))), ParseEnd(words[0])};
    flow.priority = HTSIM_PRIORITY;
    std::set<std::string> keys;
    for (std::size_t i = 1; i < words.size(); i += 2)
    {
        const std::string key = ToLower(words[i]);
        if (i + 1 == words.size())
        {
            throw InputError(Quote(words[i]) + " has no value");
        }
        if (!keys.insert(key).second)
        {
            throw InputError(key + " is given twice");
        }
        if (key != "id" && key != "start" && key != "size" && key != "prio" &&
            !file.triggers.Read(static_cast<uint32_t>(file.flows.size()), key, words[i + 1]))
        {
            throw InputError(Quote(words[i]) + " is not modelled: a flow has id, start, size, " +
                             "prio, trigger, send_done_trigger and recv_done_trigger");
        }
        flow.start = key == "start" ? ParseStart(words[i + 1], timeUnit) : flow.start;
        flow.priority = key == "prio" ? ParsePriority(words[i + 1], INT32_MAX) : flow.priority;
        if (key == "size")
        {
            flow.bytes =
                TryParseReal(words[i + 1]) == 0.0 ? Flow::ENDLESS : ParseSize(words[i + 1]);
        }
    }
    if (flow.bytes == 0)
    {
        throw InputError("the flow has no size");
    }
    if (keys.count("trigger") > 0)
    {
        if (keys.count("start") > 0 || flow.bytes == Flow::ENDLESS)
        {
            throw InputError("a flow with a trigger needs a size above 0, and no start");
        }
        flow.start = Flow::HELD;
    }
    return flow;
}

/// How many flows a file says that it holds, and where.
struct Declaration
{
    uint64_t count = 0;
    std::size_t line = 0;
    uint64_t triggers = 0;
};

bool
IsTrigger(const Words& words)
{
    return !words.empty() && ToLower(words[0]) == "trigger";
}

/// Reads htsim's lines of a word and a number, and stops on the first other one.
Declaration
ReadHtsimHeader(LineReader& lines, FlowFile& file, bool& more)
{
    Declaration declared;
    for (; more && lines.GetLine().find("->") == std::string::npos; more = NextRow(lines))
    {
        const Words words = GetFields(lines);
        if (IsTrigger(words))
        {
            break;
        }
        const std::string key = words.size() == 2 ? ToLower(words[0]) : "";
        if (key != "nodes" && key != "connections" && key != "triggers" && key != "failures")
        {
            lines.Fail("not a flow list: expected the count of flows (HPCC, ns3-rdma), or htsim's "
                       "'Nodes N' and "
                       "'Connections M'");
        }
        const uint64_t value = WithContext(lines.Where(), [&] {
            return ParseUnsigned(words[1], key == "nodes" ? Topology::MAX_NODES : Flow::MOST_FLOWS);
        });
        if (key == "nodes")
        {
            file.hostsNeeded = static_cast<uint32_t>(value);
        }
        else if (key == "connections")
        {
            declared.count = value;
            declared.line = lines.GetLineNumber();
        }
        else if (key == "triggers")
        {
            declared.triggers = value;
        }
        else if (value > 0)
        {
            lines.Fail(key + " are not modelled");
        }
    }
    if (declared.line == 0)
    {
        lines.Fail("expected 'Connections M' before the flows");
    }
    return declared;
}

} // namespace

FlowFile
ReadFlowFile(const std::string& path, Picoseconds htsimTimeUnit, bool withPriorities)
{
    LineReader lines(path, '#');
    bool more = NextRow(lines);
    if (!more)
    {
        throw InputError(path, 0, "the file is empty");
    }
    SkipTitle(lines);
    const std::string first = Join(GetFields(lines), " ");
    FlowFile file;
    file.path = path;
    file.countsHostsOnly = !TryParseReal(first);
    Declaration declared{0, lines.GetLineNumber()};
    if (file.countsHostsOnly)
    {
        declared = ReadHtsimHeader(lines, file, more);
    }
    else
    {
        declared.count = WithContext(lines.Where() + ": the count of flows",
                                     [&] { return ParseUnsigned(first, Flow::MOST_FLOWS); });
        more = NextRow(lines);
        file.countsPackets = more && CountsPackets(lines, declared.count);
    }

    std::set<uint32_t> priorities;
    const auto lacksFlows = [&] { return file.flows.size() < declared.count; };
    const auto lacksTriggers = [&] { return file.triggers.GetCount() < declared.triggers; };
    for (; more && (lacksFlows() || lacksTriggers()); more = NextRow(lines))
    {
        const Words fields = GetFields(lines);
        if (lacksTriggers() && IsTrigger(fields))
        {
            WithContext(lines.Where(), [&] { file.triggers.Declare(fields); });
            continue;
        }
        if (!lacksFlows())
        {
            lines.Fail(Concat("expected a trigger after the ", declared.count, " declared flows"));
        }
        const Flow flow = WithContext(lines.Where(), [&] {
            Flow read = file.countsHostsOnly
                            ? ParseHtsimFlow(Join(fields, " "), htsimTimeUnit, file)
                        : file.countsPackets ? ParseRdmaFlow(fields)
                                             : ParseHpccFlow(fields);
            if (!file.countsHostsOnly)
            {
                read.priority =
                    ParsePriority(fields[2], withPriorities ? TRAFFIC_CLASSES - 1 : UINT32_MAX);
            }
            CountPriority(read.priority, priorities, withPriorities ? TRAFFIC_CLASSES : 1);
            return read;
        });
        if (flow.source == flow.destination)
        {
            lines.Fail(Concat("host ", flow.source, " sends to itself"));
        }
        file.flows.push_back(flow);
        file.lines.push_back(lines.GetLineNumber());
        file.hostsNeeded = std::max({file.hostsNeeded, flow.source + 1, flow.destination + 1});
    }
    if (lacksFlows())
    {
        throw InputError(
            path,
            declared.line,
            Concat("declares ", declared.count, " flows, but the file holds ", file.flows.size()));
    }
    if (file.countsHostsOnly)
    {
        RankPriorities(file.flows, priorities);
        file.triggers.Check(file.flows, path, file.lines);
    }
    if (more)
    {
        file.notices.push_back(Concat(lines.Where(),
                                      ": all after the ",
                                      declared.count,
                                      " declared flows is ignored"));
    }
    return file;
}

std::vector<Flow>
FlowFile::PlaceOn(const Topology& topology) const
{
    const std::vector<NodeId>& hosts = topology.GetHosts();
    std::vector<Flow> placed = flows;
    for (std::size_t i = 0; i < placed.size(); ++i)
    {
        for (NodeId* end : {&placed[i].source, &placed[i].destination})
        {
            if (countsHostsOnly ? *end >= hosts.size()
                                : !std::binary_search(hosts.begin(), hosts.end(), *end))
            {
                throw InputError(path,
                                 lines[i],
                                 Concat(*end, " is not one of the ", hosts.size(), " hosts of ") +
                                     topology.GetSource());
            }
            *end = countsHostsOnly ? hosts[*end] : *end;
        }
    }
    return placed;
}

} // namespace ns3::innet
