// SPDX-License-Identifier: GPL-2.0-only

#include "nccl-log.h"

#include "ns3/collective-operation.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <utility>

namespace ns3::innet
{
namespace
{

using Words = std::vector<std::string>;

constexpr uint64_t MOST_LOG_BYTES = uint64_t{1} << 40;

/// @return The bytes of an element of nccl-tests' @p type; 0 if it is none.
double
GetTypeBytes(const std::string& type)
{
    static const std::map<std::string, double> sizes{{"int8", 1},
                                                     {"uint8", 1},
                                                     {"f8e4m3", 1},
                                                     {"f8e5m2", 1},
                                                     {"char", 1},
                                                     {"half", 2},
                                                     {"bfloat16", 2},
                                                     {"int", 4},
                                                     {"int32", 4},
                                                     {"uint32", 4},
                                                     {"float", 4},
                                                     {"int64", 8},
                                                     {"uint64", 8},
                                                     {"double", 8}};
    const auto found = sizes.find(type);
    return found != sizes.end() ? found->second : 0;
}

/// @return The number at @p index, or NaN, with which every comparison is false.
double
GetNumber(const Words& words, size_t index)
{
    return index < words.size() ? TryParseReal(words[index]).value_or(NAN) : NAN;
}

/// @return The words from a row's size on, after any launcher's prefix; none if it is no row.
Words
FindRow(const Words& words)
{
    for (size_t i = 0; i + 2 < words.size(); ++i)
    {
        if (GetTypeBytes(words[i + 2]) > 0 && GetNumber(words, i + 1) >= 0)
        {
            Words row(words.begin() + static_cast<std::ptrdiff_t>(i), words.end());
            row[0].erase(0, row[0].rfind(':') + 1);
            return GetNumber(row, 0) >= 0 ? row : Words();
        }
    }
    return {};
}

/// One line of results.
struct LogRow
{
    double bytes;
    double shards;        ///< The size over that of its elements.
    bool reduces;         ///< Whether it names a reduction.
    bool hasRoot;         ///< Whether it names one.
    double micros;        ///< Out of place.
    double algorithmRate; ///< GB/s
    double busRate;       ///< GB/s
    bool checked;         ///< Whether its results were checked out of place.
    bool checkedInPlace;  ///< Never for sends.
};

/// @return Nothing unless the columns of @p words are whole, and their time and rate agree.
std::optional<LogRow>
ParseRow(const Words& words)
{
    // Older layouts lack the reduction, the root or both.
    const bool named = words.size() > 3 && std::isnan(GetNumber(words, 3));
    const size_t first = named ? 4 : 3;
    const double bytes = GetNumber(words, 0);
    for (size_t time = first; time < first + 2 && time + 3 < words.size(); ++time)
    {
        const double micros = GetNumber(words, time);
        const double rate = GetNumber(words, time + 1);
        if (micros > 0 && std::abs(bytes / micros / 1000 - rate) <= 0.011 + 0.06 * rate &&
            GetNumber(words, time + 2) >= 0)
        {
            const auto unchecked = std::count(words.begin(), words.end(), "N/A");
            return LogRow{bytes,
                          bytes / GetNumber(words, 1) / GetTypeBytes(words[2]),
                          named && words[3] != "none",
                          time > first && GetNumber(words, first) >= 0,
                          micros,
                          rate,
                          GetNumber(words, time + 2),
                          words[time + 3] != "N/A",
                          unchecked == 0};
        }
    }
    return std::nullopt;
}

/// @return The longest name of an nccl-tests program that @p text has before @p suffix, or "".
std::string
FindProgram(const std::string& text, const std::string& suffix)
{
    Words names = ListNcclOperations();
    names.insert(names.end(), {"gather", "scatter", "hypercube", "alltoallv"});
    std::string found;
    for (const std::string& name : names)
    {
        if (name.size() > found.size() && text.find(name + suffix) != std::string::npos)
        {
            found = name;
        }
    }
    return found;
}

class LogReader
{
  public:
    LogReader(const std::string& path, const NcclLogHints& hints)
        : m_lines(path),
          m_hints(hints)
    {
    }

    NcclLog Read()
    {
        while (m_lines.Next())
        {
            const std::string line = ToLower(m_lines.GetLine());
            if (line.find(" nccl info ") != std::string::npos ||
                line.find(" nccl warn ") != std::string::npos)
            {
                ReadDebugLine(line);
            }
            else if (!ReadRow())
            {
                ReadOtherLine(line);
            }
        }
        EndTable();
        if (m_log.series.empty())
        {
            throw InputError(m_lines.GetPath(),
                             0,
                             m_log.notes.empty() ? "it has no row of nccl-tests' results"
                                                 : "nothing in it can be used: " + m_log.notes[0]);
        }
        return m_log;
    }

  private:
    /// @return The current line's words, as nccl-tests spells them.
    Words GetWords() const
    {
        Words words = SplitWords(ToLower(m_lines.GetLine()));
        std::replace(words.begin(), words.end(), std::string("n/a"), std::string("N/A"));
        return words;
    }

    /// NCCL's own lines say what it was held to. They also break into rows, which end on a later
    /// line.
    void ReadDebugLine(const std::string& line)
    {
        if (Words row = FindRow(GetWords()); !row.empty())
        {
            // The last column runs into "HOST:PID:TID".
            const auto glued = std::find_if(row.begin(), row.end(), [](const std::string& word) {
                return word.find(':') != std::string::npos;
            });
            std::string last = glued == row.end() ? "" : *glued;
            row.erase(glued, row.end());
            last.erase(std::min(last.find_first_not_of("-0123456789"), last.size()));
            row.insert(row.end(), last.empty() ? 0 : 1, last);
            Take(row);
        }
        const auto get = [&](const std::string& variable) {
            const std::string lead = variable + " set by environment to ";
            const size_t at = line.find(lead);
            return at == std::string::npos ? "" : line.substr(at + lead.size());
        };
        const std::map<std::string, NcclPattern> patterns{{"ring", NcclPattern::RING},
                                                          {"tree", NcclPattern::TREE},
                                                          {"nvls", NcclPattern::NVLS},
                                                          {"nvlstree", NcclPattern::NVLS}};
        const std::map<std::string, NcclProtocol> protocols{{"ll", NcclProtocol::LL},
                                                            {"ll128", NcclProtocol::LL128},
                                                            {"simple", NcclProtocol::SIMPLE}};
        if (const auto found = patterns.find(get("nccl_algo")); found != patterns.end())
        {
            m_settings.pattern = found->second;
        }
        if (const auto found = protocols.find(get("nccl_proto")); found != protocols.end())
        {
            m_settings.protocol = found->second;
        }
        m_settings.nvls = m_settings.nvls && !StartsWith(get("nccl_nvls_enable"), "0");
        m_sharp = m_sharp || StartsWith(get("nccl_algo"), "collnet");
    }

    /// @return Whether the line is a row, or the rest of one.
    bool ReadRow()
    {
        const Words words = GetWords();
        if (const Words row = FindRow(words); !row.empty())
        {
            Take(row);
            return true;
        }
        // After a launcher's prefix, if any.
        const auto rest = std::find_if(words.begin(), words.end(), [](const std::string& word) {
            return TryParseReal(word).has_value();
        });
        if (m_broken.empty() || words.end() - rest < 4 || rest - words.begin() > 2)
        {
            return false;
        }
        Words row = std::exchange(m_broken, {});
        row.insert(row.end(), rest, words.end());
        Take(row);
        return true;
    }

    void Take(const Words& words)
    {
        DropBroken();
        const Words known = ListNcclOperations();
        if (!m_program.empty() && std::count(known.begin(), known.end(), m_program) == 0)
        {
            if (!std::exchange(m_skips, true))
            {
                Note(m_lines.GetLineNumber(),
                     Concat("the table of ", m_program, " is left out: it is not simulated"));
            }
            return;
        }
        const std::optional<LogRow> row = ParseRow(words);
        if (row && row->bytes > MOST_LOG_BYTES)
        {
            m_lines.Fail("the size is beyond " + FormatBytes(MOST_LOG_BYTES));
        }
        if (row && row->bytes >= 1)
        {
            m_tableLine = m_rows.empty() ? m_lines.GetLineNumber() : m_tableLine;
            m_rows.push_back(*row);
        }
        else if (!row && words.size() < 11)
        {
            m_broken = words;
            m_brokenLine = m_lines.GetLineNumber();
        }
        else if (!row && GetNumber(words, 0) > 0)
        {
            m_lines.Fail("this row's size, time in microseconds and algbw do not agree");
        }
    }

    void DropBroken()
    {
        if (!std::exchange(m_broken, {}).empty())
        {
            Note(m_brokenLine, "a row that was cut short is left out");
        }
    }

    void Note(size_t line, const std::string& text)
    {
        m_log.notes.push_back(Concat(m_lines.GetPath(), ':', line, ": ", text));
    }

    void ReadOtherLine(const std::string& line)
    {
        const auto has = [&](const char* text) { return line.find(text) != std::string::npos; };
        const std::string program = has("concluded") ? "" : FindProgram(line, "_perf");
        if (has("nthread ") || has("out-of-place") || has("avg bus bandwidth") ||
            has("test starting"))
        {
            EndTable();
        }
        if (has("nthread "))
        {
            m_hosts.clear();
        }
        if (has(" cputime ") && has(" algbw "))
        {
            m_lines.Fail("these are the CPU's times; run nccl-tests without -C");
        }
        if (!program.empty() && m_rows.empty())
        {
            m_program = program;
        }
        const Words words = SplitWords(line);
        const auto find = [&](const char* word) {
            return static_cast<size_t>(std::find(words.begin(), words.end(), word) - words.begin());
        };
        const double rank = GetNumber(words, find("rank") + 1);
        if (rank >= 0 && find("pid") < find("on") && find("on") + 2 == find("device"))
        {
            if (rank >= GpuCluster::MAX_RANKS || GetNumber(words, find("group") + 1) > 0)
            {
                m_lines.Fail(
                    Concat("expected one group of at most ", GpuCluster::MAX_RANKS, " ranks"));
            }
            m_hosts[static_cast<uint32_t>(rank)] = words[find("on") + 1];
        }
    }

    [[noreturn]] void FailTable(const std::string& message) const
    {
        throw InputError(m_lines.GetPath(), m_tableLine, message);
    }

    /// Sets the nodes and their GPUs, from the list of devices if that is whole.
    void FindShape(NcclSeries& series) const
    {
        std::map<std::string, uint32_t> counts;
        for (const auto& [rank, host] : m_hosts)
        {
            ++counts[host];
        }
        const uint32_t listed = m_hosts.empty() ? 0 : m_hosts.rbegin()->first + 1;
        if (listed > 0 && listed == m_hosts.size() && !(m_hints.nodes && m_hints.gpusPerNode))
        {
            series.nodes = static_cast<uint32_t>(counts.size());
            series.gpusPerNode = counts.begin()->second;
            if (std::any_of(counts.begin(), counts.end(), [&](const auto& count) {
                    return count.second != series.gpusPerNode;
                }))
            {
                FailTable("its nodes have different numbers of ranks");
            }
            if (m_hints.nodes.value_or(series.nodes) != series.nodes ||
                m_hints.gpusPerNode.value_or(series.gpusPerNode) != series.gpusPerNode)
            {
                FailTable(Concat("its devices are on ", series.nodes, " nodes of ") +
                          Concat(series.gpusPerNode, "; to overrule that, give both --nodes and ") +
                          "--gpus-per-node");
            }
            return;
        }
        if (!m_hints.nodes || !m_hints.gpusPerNode)
        {
            FailTable("no whole list of devices comes before it; give --nodes and --gpus-per-node");
        }
        series.nodes = m_hints.nodes.value_or(0);
        series.gpusPerNode = m_hints.gpusPerNode.value_or(0);
        if (uint64_t{series.nodes} * series.gpusPerNode > GpuCluster::MAX_RANKS)
        {
            FailTable(Concat("a cluster has at most ", GpuCluster::MAX_RANKS, " GPUs"));
        }
    }

    /// @return The program that printed @p row, for a log that does not name it.
    std::string GuessProgram(const LogRow& row) const
    {
        const bool sharded = row.shards > 1.5;
        const bool sends = row.checked && !row.checkedInPlace;
        std::string named =
            FindProgram(ToLower(std::filesystem::path(m_lines.GetPath()).filename().string()), "");
        if (row.hasRoot)
        {
            return sharded ? "gather" : row.reduces ? "reduce" : "broadcast";
        }
        if (!sharded)
        {
            const bool factorOfOne = std::abs(row.busRate - row.algorithmRate) < 0.011;
            return sends || (factorOfOne && named == "sendrecv") ? "sendrecv" : "all_reduce";
        }
        if (sends || row.reduces || row.checked)
        {
            return sends ? "alltoall" : row.reduces ? "reduce_scatter" : "all_gather";
        }
        if (named != "alltoall" && named != "all_gather")
        {
            FailTable("all_gather and alltoall both print such rows; name it with --op");
        }
        return named;
    }

    void EndTable()
    {
        DropBroken();
        m_program = std::exchange(m_skips, false) ? "" : m_program;
        if (m_rows.empty())
        {
            return;
        }
        const std::vector<LogRow> rows = std::exchange(m_rows, {});
        const LogRow& largest = *std::max_element(rows.begin(), rows.end(), [](auto& a, auto& b) {
            return a.bytes < b.bytes;
        });
        NcclSeries series;
        series.set = m_lines.GetPath();
        series.settings = std::exchange(m_settings, {});
        FindShape(series);
        std::string program = std::exchange(m_program, "");
        program = m_hints.op != "auto" ? m_hints.op
                  : program.empty()    ? GuessProgram(largest)
                                       : program;
        const uint32_t ranks = series.nodes * series.gpusPerNode;
        const Words known = ListNcclOperations();
        const char* unusable = std::count(known.begin(), known.end(), program) == 0
                                   ? "it is not simulated"
                               : std::exchange(m_sharp, false) ? "it ran with SHARP"
                               : ranks == 1                    ? "it has one rank"
                               : program == "sendrecv" && series.nodes > 1 && ranks > 2
                                   ? "between nodes, only that of two ranks is fitted"
                                   : nullptr;
        if (unusable != nullptr)
        {
            Note(m_tableLine, Concat("the table of ", program, " is left out: ", unusable));
            return;
        }
        series.kind = ParseNcclOperation(program);
        const double bus = largest.algorithmRate * Collective{series.kind}.GetBusFactor(ranks);
        if (std::abs(bus - largest.busRate) > 0.02 + 0.01 * bus)
        {
            FailTable(Concat("its busbw is not that of ", program, " on ", ranks) +
                      " ranks; see --op, --nodes and --gpus-per-node");
        }
        for (const LogRow& row : rows)
        {
            series.rows.push_back({static_cast<uint64_t>(row.bytes), row.micros});
        }
        m_log.series.push_back(std::move(series));
    }

    LineReader m_lines;                      ///< The file.
    const NcclLogHints& m_hints;             ///< From the user.
    NcclLog m_log;                           ///< So far.
    std::map<uint32_t, std::string> m_hosts; ///< By rank, in the latest list of devices.
    std::string m_program;                   ///< The last that was named since the last table.
    NcclSettings m_settings;                 ///< Of the current run.
    bool m_sharp = false;                    ///< Whether that was held to CollNet.
    bool m_skips = false; ///< Whether the current table is of a program that is not simulated.
    std::vector<LogRow> m_rows; ///< Of the current table.
    size_t m_tableLine = 0;     ///< That of its first row.
    Words m_broken;             ///< The start of a row whose end has not come.
    size_t m_brokenLine = 0;    ///< Where it is.
};

} // namespace

std::vector<std::string>
ListNcclOperations()
{
    Words names(static_cast<size_t>(CollectiveKind::SEND) + 1);
    for (size_t kind = 0; kind < names.size(); ++kind)
    {
        names[kind] = ToString(static_cast<CollectiveKind>(kind));
    }
    return names;
}

CollectiveKind
ParseNcclOperation(const std::string& name)
{
    const Words names = ListNcclOperations();
    return static_cast<CollectiveKind>(std::find(names.begin(), names.end(), name) - names.begin());
}

bool
IsNcclLog(const std::string& text)
{
    for (LineReader lines = LineReader::FromText("", ToLower(text)); lines.Next();)
    {
        if (lines.GetLine().find("nthread") != std::string::npos ||
            !FindRow(lines.GetWords()).empty())
        {
            return true;
        }
    }
    return false;
}

NcclLog
ReadNcclLog(const std::string& path, const NcclLogHints& hints)
{
    return LogReader(path, hints).Read();
}

} // namespace ns3::innet
