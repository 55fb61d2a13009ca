// SPDX-License-Identifier: GPL-2.0-only

#include "layer-file.h"

#include "layer-policy.h"

#include "ns3/gzip-file.h"
#include "ns3/innet-encoding.h"
#include "ns3/innet-error.h"
#include "ns3/innet-fields.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <cmath>

namespace ns3::innet
{

namespace
{

constexpr uint64_t MAX_WORKLOAD_BYTES = uint64_t{64} << 20;
constexpr int64_t MAX_LAYERS = 1000000;
constexpr std::size_t MAX_NAME_BYTES = 1024;
constexpr uint64_t MAX_PASS_BYTES = 400'000'000'000; ///< Of one collective.
constexpr std::size_t COLUMNS = 12;                  ///< One more may name the row's policy.

/// A policy line with its options can have as many words as a layer, but no number comes second.
bool
IsLayer(const std::vector<std::string>& words)
{
    return (words.size() == COLUMNS || words.size() == COLUMNS + 1) && TryParseReal(words[1]);
}

bool
IsCount(std::string_view line)
{
    constexpr const char* SEPARATORS = ";,\" \t";
    line = line.substr(0, line.find_last_not_of(SEPARATORS) + 1);
    return TryParseReal(line.substr(line.find_first_not_of(SEPARATORS))).has_value();
}

class LayerFileReader
{
  public:
    LayerFileReader(const std::string& path, const WorkloadOptions& options)
        : m_lines(LineReader::FromText(path,
                                       DecodeText(GzipFile(path).ReadAll(MAX_WORKLOAD_BYTES), path),
                                       '#')),
          m_options(options)
    {
    }

    LayerWorkload Read()
    {
        LayerWorkload layers;
        layers.name = m_policyPlace = m_lines.GetPath();
        std::vector<LayerRow>& rows = layers.stages.emplace_back().rows;
        ReadPolicy(); // The count stands alone on a line, below the policy and any title.
        const std::string count = GetFields(m_lines).at(0);
        const std::size_t declared = WithContext(m_lines.Where() + ": the number of layers", [&] {
            return ParseInteger(count, 1, MAX_LAYERS);
        });
        const std::size_t countLine = m_lines.GetLineNumber();
        while (rows.size() < declared && NextRow(m_lines))
        {
            const std::vector<std::string> words = GetFields(m_lines);
            rows.push_back(
                WithContext(m_lines.Where(), [&] { return ReadLayer(words, rows.empty()); }));
        }
        if (rows.size() < declared)
        {
            throw InputError(layers.name,
                             countLine,
                             Concat("declares ", declared, " rows, but holds ", rows.size()));
        }
        if (NextRow(m_lines))
        {
            const std::string declares = Concat("the file declares ", declared, " rows");
            if (IsLayer(GetFields(m_lines)))
            {
                m_lines.Fail(
                    Concat(declares, " but holds more; mend the count on line ", countLine));
            }
            layers.notices.push_back(
                Concat(m_lines.Where(), ": ", declares, ", so it is read no further"));
        }
        WithContext(m_policyPlace, [&] { m_policy.Apply(layers, m_options); });
        if (layers.ranks && rows.size() > 2 && HasNoTimes(rows))
        {
            layers.notices.push_back(
                layers.name + ": no pass takes more than 1, as when AICB " +
                "runs without --aiob_enable, so little but communication is timed");
        }
        layers.description =
            Concat(rows.size(), " layers, times in units of ", FormatDuration(m_options.timeUnit));
        return layers;
    }

  private:
    /// Of the lines above the count, the last that names a policy is it. The others are titles.
    void ReadPolicy()
    {
        std::string policy;
        while (NextRow(m_lines) && !IsCount(m_lines.GetLine()))
        {
            const bool named = LayerPolicy::IsPolicy(m_lines.GetLine());
            if (named || !LayerPolicy::IsPolicy(policy))
            {
                policy = m_lines.GetLine();
                m_policyPlace = m_lines.Where();
            }
            if (!named && IsLayer(SplitWords(m_lines.GetLine())))
            {
                RefuseHead();
            }
        }
        if (m_lines.GetLine().empty())
        {
            RefuseHead();
        }
        if (!policy.empty())
        {
            m_policy = WithContext(m_policyPlace, [&] { return LayerPolicy(policy); });
        }
    }

    bool HasNoTimes(const std::vector<LayerRow>& rows) const
    {
        return std::all_of(rows.begin(), rows.end(), [this](const LayerRow& row) {
            return std::max({row.forward.time, row.input.time, row.weight.time}) <=
                   m_options.timeUnit;
        });
    }

    [[noreturn]] void RefuseHead() const
    {
        m_lines.Fail("expected a line with the policy, and then one with the number of layers");
    }

    LayerRow ReadLayer(const std::vector<std::string>& words, bool isFirst)
    {
        if (words.size() != COLUMNS && words.size() != COLUMNS + 1)
        {
            throw InputError(Concat("a layer has ", COLUMNS, " fields, not ", words.size()));
        }
        if (words[0].size() > MAX_NAME_BYTES)
        {
            throw InputError(Concat("a layer's name has at most ", MAX_NAME_BYTES, " bytes"));
        }
        LayerRow row = {words[0],
                        ReadPass(&words[2]),
                        ReadPass(&words[5]),
                        ReadPass(&words[8]),
                        ReadTime(words[11])};
        m_policy.AssignGroups(row, isFirst, words.size() > COLUMNS ? words.back() : "");
        return row;
    }

    Picoseconds ReadTime(const std::string& text)
    {
        const double time = ParseReal(text) * static_cast<double>(m_options.timeUnit);
        m_compute += time;
        if (time < 0 || m_compute > Workload::MAX_COMPUTE)
        {
            throw InputError(Quote(text) + (time < 0 ? " is a negative time"
                                                     : " takes an iteration past 10,000 s"));
        }
        return std::llround(time);
    }

    /// @param words A time, an operation and its bytes.
    LayerPass ReadPass(const std::string* words)
    {
        static const std::map<std::string, CollectiveKind> kinds = {
            {"ALLREDUCE", CollectiveKind::ALL_REDUCE},
            {"ALLGATHER", CollectiveKind::ALL_GATHER},
            {"REDUCESCATTER", CollectiveKind::REDUCE_SCATTER},
            {"ALLTOALL", CollectiveKind::ALL_TO_ALL},
            {"BROADCAST", CollectiveKind::BROADCAST}};
        LayerPass pass = {ReadTime(words[0]), ParseUnsigned(words[2], MAX_PASS_BYTES)};
        std::string name = boost::to_upper_copy(words[1], std::locale::classic());
        if (EndsWith(name, "_EP"))
        {
            const bool ofData = EndsWith(name, "_DP_EP");
            pass.group = ofData ? LayerGroup::EXPERT_DATA : LayerGroup::EXPERT;
            name.resize(name.size() - (ofData ? 6 : 3));
        }
        if (name == "NONE" || (name == "ALLREDUCEALLTOALL" && pass.bytes == 0))
        {
            return {pass.time};
        }
        if (name == "ALLREDUCEALLTOALL")
        {
            throw InputError("no simulator says what ALLREDUCEALLTOALL does; give its ALLREDUCE "
                             "and its ALLTOALL a row each");
        }
        if (kinds.count(name) == 0)
        {
            std::vector<std::string> known = {"NONE"};
            for (const auto& kind : kinds)
            {
                known.push_back(kind.first);
            }
            throw InputError("unknown collective " + Quote(name) + Suggest(name, known));
        }
        pass.kind = kinds.at(name);
        return pass;
    }

    LineReader m_lines;
    const WorkloadOptions& m_options;
    double m_compute = 0;
    LayerPolicy m_policy;
    std::string m_policyPlace;
};

} // namespace

LayerWorkload
ReadLayerFile(const std::string& path, const WorkloadOptions& options)
{
    return LayerFileReader(path, options).Read();
}

} // namespace ns3::innet
