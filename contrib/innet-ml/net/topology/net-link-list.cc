// SPDX-License-Identifier: GPL-2.0-only

#include "net-topology-readers.h"

#include "ns3/innet-error.h"
#include "ns3/innet-fields.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

using Words = std::vector<std::string>;

constexpr uint32_t FIRST_P4SIM_IP = 0x0a01'0101; ///< 10.1.1.1

enum class Kind : uint8_t
{
    HOST,
    SWITCH,
    NVSWITCH,
};

/// @return @p word as a whole number up to @p most; @p what it is goes into the error
uint32_t
ReadNumber(const LineReader& lines, const std::string& word, const char* what, uint32_t most)
{
    return WithContext(lines.Where() + ": " + what,
                       [&] { return static_cast<uint32_t>(ParseUnsigned(word, most)); });
}

/// @return whether @p words are a link in p4sim's form: "6 h 0 s 10Gbps 1ms"
bool
IsP4simLink(const Words& words)
{
    const auto isKind = [](const std::string& word) {
        return ToLower(word) == "h" || ToLower(word) == "s";
    };
    return words.size() >= 4 && isKind(words[1]) && isKind(words[3]);
}

/// @return @p spec with the rate, delay and loss that @p words give from position @p first on
LinkSpec
ReadLinkSpec(const LineReader& lines, const Words& words, std::size_t first, LinkSpec spec)
{
    if (words.size() < first + 2 || words.size() > first + 3)
    {
        lines.Fail("expected a link's two ends, its rate, its delay and perhaps its loss, not " +
                   Quote(lines.GetLine()));
    }
    WithContext(lines.Where(), [&] {
        const bool isBare = TryParseReal(words[first]).value_or(0) >= LEAST_BARE_RATE;
        spec.rate = ParseRate(words[first] + (isBare ? "bps" : ""));
        spec.delay = ParseDuration(words[first + 1]);
        spec.loss = words.size() > first + 2 ? ParseReal(words[first + 2]) : spec.loss;
    });
    return spec;
}

/// Moves to the next line, which must be there for link number @p index of @p declared.
void
RequireLink(LineReader& lines, std::size_t index, uint32_t declared, std::size_t headerLine)
{
    if (!NextRow(lines))
    {
        throw InputError(lines.GetPath(),
                         headerLine,
                         Concat("declares ", declared, " links, but the file holds ", index));
    }
}

/// Adds a node for each of @p kinds, named after its kind and its number in the file.
void
AddNumberedNodes(Topology& topology, const std::vector<Kind>& kinds, std::size_t line)
{
    WithContext(Concat(topology.GetSource(), ':', line), [&] {
        for (NodeId id = 0; id < kinds.size(); ++id)
        {
            const NodeId added =
                kinds[id] == Kind::HOST
                    ? topology.AddHost(Concat('h', id))
                    : topology.AddSwitch(Concat('s', id), kinds[id] == Kind::NVSWITCH);
            topology.Annotate(added, line);
        }
    });
}

/// @return each node's kind, by the @p switches ids on the next line or lines, NVSwitches first
std::vector<Kind>
ReadSwitchIds(LineReader& lines, uint32_t nodes, uint32_t switches, uint32_t nvSwitches)
{
    std::vector<Kind> kinds(nodes, Kind::HOST);
    uint32_t found = 0;
    while (found < switches)
    {
        const Words ids = NextRow(lines) ? GetFields(lines) : Words{};
        const auto isNumber = [](const std::string& id) { return TryParseReal(id).has_value(); };
        if (ids.empty() || !std::all_of(ids.begin(), ids.end(), isNumber) ||
            found + ids.size() > switches)
        {
            lines.Fail(Concat("expected the ids of the ", switches, " switches that are declared"));
        }
        for (const std::string& word : ids)
        {
            const uint32_t id = ReadNumber(lines, word, "a switch's id", nodes - 1);
            if (kinds[id] != Kind::HOST)
            {
                lines.Fail(Concat("switch ", id, " is listed twice"));
            }
            kinds[id] = found < nvSwitches ? Kind::NVSWITCH : Kind::SWITCH;
            ++found;
        }
    }
    return kinds;
}

/**
 * Reads a file that begins with one of:
 * - "nodes switches links";
 * - PowerTCP's "nodes switches ToRs links", to which Reverie adds the two rates that its links
 * have;
 * - SimAI's "nodes gpus_per_server nvswitches switches links gpu".
 */
void
ReadHpcc(Topology& topology, LineReader& lines, const LinkSpec& link)
{
    const Words header = GetFields(lines);
    const std::size_t headerLine = lines.GetLineNumber();
    const bool hasRates =
        header.size() == 6 && TryParseReal(header[4]).value_or(LEAST_BARE_RATE) >= LEAST_BARE_RATE;
    const bool simAi = header.size() > 4 && !hasRates;
    const std::size_t linksAt = hasRates ? 3 : std::min<std::size_t>(header.size() - 1, 4);
    const uint32_t nodes = ReadNumber(lines, header[0], "nodes", Topology::MAX_NODES);
    const uint32_t nvSwitches = simAi ? ReadNumber(lines, header[2], "NVSwitches", nodes) : 0;
    const uint32_t switches =
        nvSwitches + ReadNumber(lines, header[simAi ? 3 : 1], "switches", nodes - nvSwitches);
    const uint32_t links = ReadNumber(lines, header[linksAt], "links", Topology::MAX_LINKS);
    AddNumberedNodes(topology, ReadSwitchIds(lines, nodes, switches, nvSwitches), headerLine);
    for (const NodeId gpu :
         simAi&& header.size() == 6 ? topology.GetHosts() : std::vector<NodeId>())
    {
        topology.Annotate(gpu, headerLine, {{"gpu", header[5]}});
    }

    for (uint32_t i = 0; i < links; ++i)
    {
        RequireLink(lines, i, links, headerLine);
        const Words words = GetFields(lines);
        const LinkSpec spec = ReadLinkSpec(lines, words, 2, link);
        const NodeId a = ReadNumber(lines, words[0], "a node's id", UINT32_MAX);
        const NodeId b = ReadNumber(lines, words[1], "a node's id", UINT32_MAX);
        WithContext(lines.Where(), [&] { topology.AddLink(a, b, spec); });
    }
    if (NextRow(lines))
    {
        topology.AddNotice(
            Concat(lines.Where(), ": all after the ", links, " declared links is ignored"));
    }
}

/// A link of a p4sim file, kept until the kinds of all nodes are known.
struct ListedLink
{
    NodeId a;
    NodeId b;
    LinkSpec spec;
    std::string where;
};

/// Reads the link on the current line, and notes in @p kinds what it says that its ends are.
ListedLink
ReadP4simLink(const LineReader& lines,
              std::vector<std::optional<bool>>& kinds,
              const LinkSpec& link)
{
    const Words words = GetFields(lines);
    if (!IsP4simLink(words))
    {
        lines.Fail("expected a link such as '6 h 0 s 10Gbps 1ms', not " + Quote(lines.GetLine()));
    }
    const auto readEnd = [&](std::size_t at) {
        const NodeId id = ReadNumber(lines, words[at], "a node's id", UINT32_MAX);
        const bool isSwitch = ToLower(words[at + 1]) == "s";
        if (id >= kinds.size())
        {
            lines.Fail(Concat("there is no node ", id, ": there are only ", kinds.size()));
        }
        if (kinds[id].value_or(isSwitch) != isSwitch)
        {
            lines.Fail(Concat("node ", id, " is called both a host and a switch"));
        }
        kinds[id] = isSwitch;
        return id;
    };
    return {readEnd(0), readEnd(2), ReadLinkSpec(lines, words, 4, link), lines.Where()};
}

/// Reads "switches hosts links", the links, and a line "switch FUNCTION" for each switch.
void
ReadP4sim(Topology& topology, LineReader& lines, const LinkSpec& link)
{
    const Words header = GetFields(lines);
    const std::size_t headerLine = lines.GetLineNumber();
    const uint32_t switches = ReadNumber(lines, header[0], "switches", Topology::MAX_NODES);
    const uint32_t hosts = ReadNumber(lines, header[1], "hosts", Topology::MAX_NODES);
    const uint32_t links = ReadNumber(lines, header[2], "links", Topology::MAX_LINKS);

    std::vector<std::optional<bool>> kinds(switches + hosts);
    std::vector<ListedLink> listed;
    for (uint32_t i = 0; i < links; ++i)
    {
        RequireLink(lines, i, links, headerLine);
        listed.push_back(ReadP4simLink(lines, kinds, link));
    }
    // The letters outrank the counts, which one of p4sim's own examples has swapped.
    std::vector<Kind> found(kinds.size());
    for (NodeId id = 0; id < kinds.size(); ++id)
    {
        found[id] = kinds[id].value_or(id < switches) ? Kind::SWITCH : Kind::HOST;
    }
    AddNumberedNodes(topology, found, headerLine);
    if (const std::size_t named = topology.GetSwitches().size(); named != switches)
    {
        topology.AddNotice(Concat(lines.GetPath(), ':', headerLine, ": declares ", switches) +
                           Concat(" switches, but its links name ", named, ", which are used"));
    }
    for (const ListedLink& entry : listed)
    {
        WithContext(entry.where, [&] { topology.AddLink(entry.a, entry.b, entry.spec); });
        const uint64_t devices = 2 * topology.GetLinks().size(); // ns-3 numbers them as it goes
        topology.SetLastLinkMacs(devices - 1, devices);
    }
    const std::size_t count = topology.GetHosts().size();
    for (uint32_t i = 0; i < count; ++i)
    {
        topology.SetAddress(topology.GetHosts()[i], {FIRST_P4SIM_IP + i, count < 255 ? 24U : 8U});
    }

    while (NextRow(lines))
    {
        const Words words = GetFields(lines);
        if (IsP4simLink(words))
        {
            lines.Fail(Concat("a link beyond the ", links, " that line ", headerLine, " declares"));
        }
        const auto id = words.size() == 2 ? topology.Find('s' + words[0]) : std::nullopt;
        if (!id)
        {
            topology.AddNotice(lines.Where() + ": ignored from here on: not a switch's function");
            return;
        }
        topology.Annotate(*id, lines.GetLineNumber(), {{"function", words[1]}});
    }
}

} // namespace

Topology
ReadLinkList(const std::string& path, std::string text, const LinkSpec& link)
{
    LineReader lines = LineReader::FromText(path, std::move(text), '#');
    NextRow(lines);
    SkipTitle(lines);
    const Words header = GetFields(lines);
    if (header.size() < 3 || header.size() > 6 || !TryParseReal(header[0]))
    {
        lines.Fail(NOT_A_TOPOLOGY);
    }
    LineReader ahead = lines;
    const bool p4sim = header.size() == 3 && NextRow(ahead) && IsP4simLink(GetFields(ahead));

    Topology topology;
    topology.SetSource(path);
    (p4sim ? ReadP4sim : ReadHpcc)(topology, lines, link);
    topology.AssignAddresses();
    return topology;
}

} // namespace ns3::innet
