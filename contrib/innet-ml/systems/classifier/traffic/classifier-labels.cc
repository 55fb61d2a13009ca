// SPDX-License-Identifier: GPL-2.0-only
#include "classifier-labels.h"

#include "ns3/innet-columns.h"
#include "ns3/innet-error.h"
#include "ns3/net-headers.h"

#include <algorithm>
#include <fstream>

namespace ns3::innet::classifier
{
namespace
{

constexpr size_t MAX_LABELS = 4096;
constexpr int64_t MAX_PACKET_NUMBER = 1 << 28;
constexpr size_t UNSW_COLUMNS = 49; // UNSW-NB15's four large tables, which have no header

/// @return the columns of a Zeek log, which names them in a comment; or none
std::vector<std::string>
ReadZeekFields(const std::string& path)
{
    std::ifstream file(path);
    for (std::string line; file.peek() == '#' && std::getline(file, line);)
    {
        if (StartsWith(line, "#fields\t"))
        {
            return SplitWords(line.substr(line.find('\t')));
        }
    }
    return {};
}

/// @return the cells in the first row of @p csv
size_t
CountCells(CsvReader csv)
{
    return csv.Next() ? csv.GetSize() : 0;
}

/// @return the table at @p path, with names for its columns if its form implies them
CsvReader
OpenTable(const std::string& path, std::vector<std::string> names)
{
    CsvReader csv(path, names, CsvHeader::OPTIONAL);
    if (!csv.GetHeader().empty() || CountCells(csv) != UNSW_COLUMNS)
    {
        return csv;
    }
    names = SplitWords("srcip sport dstip dsport proto");
    while (names.size() < UNSW_COLUMNS - 2)
    {
        names.push_back(Concat("column", names.size() + 1));
    }
    names.insert(names.end(), {"attack_cat", "label"});
    return CsvReader(path, names, CsvHeader::OPTIONAL);
}

/// @return the columns of source, its port, destination, its port and protocol; or of all; or none
std::vector<size_t>
TakeTuple(const CsvReader& csv, TableColumns& table)
{
    // As CIC-IDS, UNSW-NB15, Bot-IoT, ToN-IoT, CTU-13, CIDDS, Zeek, NetFlow and tshark call them.
    const std::array<const char*, 5> names{
        "src_ip source_ip saddr src_addr src_ip_addr id.orig_h ipv4_src_addr ip.src src source",
        "src_port source_port sport id.orig_p l4_src_port src_pt tcp.srcport udp.srcport",
        "dst_ip destination_ip daddr dst_addr dst_ip_addr id.resp_h ipv4_dst_addr ip.dst dst "
        "destination "
        "dest_ip",
        "dst_port destination_port dport dsport id.resp_p l4_dst_port dest_port dst_pt tcp.dstport "
        "udp.dstport",
        "protocol proto ip.proto"};
    std::vector<size_t> found;
    std::vector<std::string> missing;
    for (const char* list : names)
    {
        if (const auto column = table.Take(SplitWords(list)))
        {
            found.push_back(*column);
        }
        else
        {
            missing.push_back(SplitWords(list)[0]);
        }
    }
    if (missing.empty())
    {
        // tshark has UDP's ports in columns of their own.
        for (const char* name : {"udp.srcport", "udp.dstport"})
        {
            const auto column = table.Take({name});
            found.insert(found.end(), column ? 1 : 0, column.value_or(0));
        }
        return found;
    }
    if (const auto id = table.Take({"flow_id"}))
    {
        return {*id};
    }
    if (!found.empty() && !csv.FindColumn("packet") && !csv.FindColumn("no."))
    {
        csv.Fail("a flow needs its whole five-tuple, but there is no column " +
                 Join(missing, ", "));
    }
    return {};
}

std::optional<uint8_t>
ReadProtocol(const std::string& text)
{
    static const std::map<std::string, uint8_t> numbers{{"icmp", 1},
                                                        {"igmp", 2},
                                                        {"tcp", 6},
                                                        {"udp", 17},
                                                        {"udt", 17},
                                                        {"rtp", 17},
                                                        {"rtcp", 17},
                                                        {"gre", 47},
                                                        {"esp", 50},
                                                        {"ah", 51},
                                                        {"ospf", 89},
                                                        {"pim", 103},
                                                        {"sctp", 132}};
    if (TryParseReal(text))
    {
        return static_cast<uint8_t>(ParseUnsigned(text, UINT8_MAX));
    }
    const auto found = numbers.find(ToLower(text));
    return found == numbers.end() ? std::nullopt : std::optional(found->second);
}

/// @return the flow, unless it is one that a switch does not see as such: ARP, IPv6
std::optional<FlowKey>
ReadTuple(const CsvReader& csv, const std::vector<size_t>& columns)
{
    std::vector<std::string> cells;
    cells.reserve(columns.size());
    for (const size_t column : columns)
    {
        cells.push_back(csv.GetText(column));
    }
    if (columns.size() == 1)
    {
        // Both addresses come first: "10.0.0.1-10.0.0.2-1024-80-6".
        std::replace(cells[0].begin(), cells[0].end(), '-', ' ');
        cells = SplitWords(std::string(cells[0]));
        if (cells.size() != 5)
        {
            throw InputError("a flow's id is its two addresses, two ports and protocol, with - or "
                             "blanks between them");
        }
        std::swap(cells[1], cells[2]);
    }
    const auto protocol = ReadProtocol(cells[4]);
    if (!protocol)
    {
        return {}; // such as IPX, with addresses of its own kind
    }
    if (cells.size() == 7 && *protocol == IP_PROTOCOL_UDP)
    {
        cells[1] = cells[5];
        cells[3] = cells[6];
    }
    const auto source = ParseIpv4(cells[0]);
    const auto destination = ParseIpv4(cells[2]);
    for (const std::string& address : {source ? ":" : cells[0], destination ? ":" : cells[2]})
    {
        if (address.find(':') == std::string::npos)
        {
            throw InputError(Quote(address) + " is not an IP address");
        }
    }
    if (!source || !destination)
    {
        return {};
    }
    const auto port = [&](const std::string& text) {
        const bool hasPorts = *protocol == IP_PROTOCOL_TCP || *protocol == IP_PROTOCOL_UDP;
        return static_cast<uint16_t>(
            hasPorts && !text.empty() && text != "-" ? ParseUnsigned(text, UINT16_MAX) : 0);
    };
    return FlowKey{*source, *destination, port(cells[1]), port(cells[3]), *protocol};
}

std::string
FormatFlow(const FlowKey& flow)
{
    return Concat(FormatIpv4(flow.source),
                  ":",
                  flow.sourcePort,
                  " to ",
                  FormatIpv4(flow.destination),
                  ":",
                  flow.destinationPort,
                  ", protocol ",
                  flow.protocol);
}

} // namespace

Labels::Labels(const std::string& path, const std::string& column, const std::string& fallback)
    : m_path(path)
{
    m_fallback = fallback.empty() ? NONE : Intern(fallback, 0);
    const std::vector<std::string> zeek = ReadZeekFields(path);
    m_isZeek = !zeek.empty();
    CsvReader csv = OpenTable(path, zeek);
    TableColumns table(csv);
    std::optional<size_t> label = column.empty() ? table.Take({"label",
                                                               "class",
                                                               "attack",
                                                               "attack_cat",
                                                               "attack_category",
                                                               "category",
                                                               "type",
                                                               "target"})
                                                 : table.Take({column});
    if (!column.empty() && !label)
    {
        csv.Fail("--label-column: there is no column " + Quote(column) +
                 Suggest(column, csv.GetHeader()));
    }
    // A table of packets may have their five-tuples too.
    const std::vector<std::string>& header = csv.GetHeader();
    const bool ofPackets =
        csv.FindColumn("frame.number") || std::count(header.begin(), header.end(), "packet") > 0;
    const std::vector<size_t> tuple = ofPackets ? std::vector<size_t>() : TakeTuple(csv, table);
    const std::optional<size_t> number =
        tuple.empty() ? table.Take({"frame.number", "packet", "no."}) : std::nullopt;
    if (!label && csv.GetHeader().size() <= 1)
    {
        csv = CsvReader(path, {}, CsvHeader::NONE);
        label = CountCells(csv) <= 1 ? std::optional<size_t>(0) : label;
    }
    else if (!label && csv.GetHeader().size() == 2 && (number || csv.GetHeader()[0].empty()))
    {
        label = 1 - number.value_or(0);
    }
    if (!label)
    {
        throw InputError(path,
                         0,
                         "no column is called label; give the table a header with that name, or "
                         "name another with --label-column");
    }
    tuple.empty() ? ReadPackets(csv, number, *label) : ReadFlows(csv, tuple, *label);
    if (m_flows.empty() && m_packets.empty())
    {
        throw InputError(path, 0, "holds no label of a packet or an IPv4 flow");
    }
}

int16_t
Labels::Intern(const std::string& name, size_t line)
{
    const auto [known, isNew] = m_indices.try_emplace(name, static_cast<int16_t>(m_names.size()));
    if (isNew)
    {
        m_names.push_back(name);
        m_lines.push_back(line);
    }
    if (m_names.size() > MAX_LABELS)
    {
        throw InputError(m_path,
                         line,
                         Concat("there are more than ", MAX_LABELS, " different labels"));
    }
    return known->second;
}

int16_t
Labels::ReadLabel(const CsvReader& csv, size_t column)
{
    std::string text = csv.GetText(column);
    if (const size_t last = csv.GetSize() - 1; m_isZeek && column > last)
    {
        // IoT-23 joins its labels to a log's last column with blanks.
        const std::vector<std::string> words = SplitWords(csv.GetText(last));
        text = column - last < words.size() ? words[column - last] : text;
    }
    if (text.empty() && m_fallback == NONE)
    {
        csv.Fail("the label is empty; --default-label says what that stands for");
    }
    return text.empty() ? m_fallback : Intern(text, csv.GetLineNumber());
}

void
Labels::ReadFlows(CsvReader& csv, const std::vector<size_t>& tuple, size_t label)
{
    size_t others = 0;
    size_t torn = 0;
    while (csv.Next())
    {
        // Tables that were joined repeat their header.
        if (!csv.GetHeader().empty() && csv.GetText(tuple[0]) == csv.GetHeader()[tuple[0]])
        {
            continue;
        }
        const auto flow = WithContext(Concat(m_path, ":", csv.GetLineNumber()),
                                      [&] { return ReadTuple(csv, tuple); });
        if (!flow)
        {
            ++others;
            continue;
        }
        m_firstListed = m_firstListed.value_or(*flow);
        const int16_t index = ReadLabel(csv, label);
        int16_t& known = m_flows.try_emplace(*flow, index).first->second;
        torn += known != index && known != NONE ? 1 : 0;
        known = known == index ? index : NONE;
    }
    if (others > 0)
    {
        m_notices.push_back(
            Concat(m_path,
                   ": ",
                   others,
                   " rows are not IPv4, or name a rare protocol by a word, and are left out"));
    }
    if (torn > 0)
    {
        m_notices.push_back(
            Concat(m_path, ": ", torn, " five-tuples have several labels, and so get none"));
    }
}

void
Labels::ReadPackets(CsvReader& csv, std::optional<size_t> number, size_t label)
{
    m_isNumbered = number.has_value();
    while (csv.Next())
    {
        const size_t place =
            number ? csv.GetInteger(*number, 1, MAX_PACKET_NUMBER) - 1 : m_packets.size();
        m_packets.resize(std::max(m_packets.size(), place + 1), NONE);
        if (m_packets[place] != NONE)
        {
            csv.Fail(Concat("packet ", place + 1, " has a label already"));
        }
        m_packets[place] = ReadLabel(csv, label);
    }
}

int16_t
Labels::Find(const FlowKey& flow, uint64_t number)
{
    m_firstSought = m_firstSought.value_or(flow);
    if (number - 1 < m_packets.size() && m_packets[number - 1] != NONE)
    {
        m_hasMatched = true;
        return m_packets[number - 1];
    }
    auto found = m_flows.find(flow);
    found = found == m_flows.end() ? m_flows.find(flow.Reverse()) : found;
    m_hasMatched = m_hasMatched || (found != m_flows.end() && found->second != NONE);
    return found == m_flows.end() ? m_fallback : found->second;
}

void
Labels::RequirePackets(uint64_t count) const
{
    if (!m_packets.empty() && (m_isNumbered ? m_packets.size() > count : m_packets.size() != count))
    {
        throw InputError(m_path,
                         0,
                         Concat("has no five-tuples, so it labels packets: ",
                                m_packets.size(),
                                " of them, but the capture has ",
                                count));
    }
}

void
Labels::RequireMatch() const
{
    if (m_hasMatched)
    {
        return;
    }
    throw InputError(m_path,
                     0,
                     Concat("its labels match no flow of the capture",
                            m_firstListed ? "; its first is " + FormatFlow(*m_firstListed) : "",
                            m_firstSought ? "; the capture's is " + FormatFlow(*m_firstSought)
                                          : "; the capture has no IPv4 packet"));
}

const std::vector<std::string>&
Labels::GetNames() const
{
    return m_names;
}

const std::vector<size_t>&
Labels::GetLines() const
{
    return m_lines;
}

const std::vector<std::string>&
Labels::GetNotices() const
{
    return m_notices;
}

} // namespace ns3::innet::classifier
