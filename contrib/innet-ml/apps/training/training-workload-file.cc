// SPDX-License-Identifier: GPL-2.0-only

#include "training-workload-file.h"

#include "training-built-in.h"

#include "ns3/innet-error.h"
#include "ns3/innet-fields.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <unistd.h>

namespace ns3::innet
{

namespace
{

constexpr uint64_t MAX_WORKLOAD_BYTES = uint64_t{64} << 20;
constexpr int64_t MAX_LAYERS = 1000000;
constexpr uint64_t MAX_GRADIENT_BYTES = 400'000'000'000; ///< Of one layer.
constexpr double MAX_COMPUTE = 1e4 * SECOND;             ///< Of an iteration.
constexpr std::size_t COLUMNS = 12;                      ///< Some files add one of their own.

/// A policy line with its options can have as many words as a layer, but no number comes second.
bool
IsLayer(const std::vector<std::string>& words)
{
    return words.size() == COLUMNS && TryParseReal(words[1]);
}

/// Reads the rows of a file, and keeps count of what it cannot simulate.
class WorkloadReader
{
  public:
    WorkloadReader(const std::string& path, Picoseconds timeUnit)
        : m_lines(path, '#', MAX_WORKLOAD_BYTES),
          m_timeUnit(timeUnit)
    {
    }

    TrainingModel Read()
    {
        TrainingModel model = {m_lines.GetPath(), {}, {}};
        const auto declared = static_cast<std::size_t>(ReadLayerCount());
        const std::size_t countLine = m_lines.GetLineNumber();
        while (model.layers.size() < declared && NextRow(m_lines))
        {
            const std::vector<std::string> words = GetFields(m_lines);
            model.layers.push_back(WithContext(m_lines.Where(), [&] { return ReadLayer(words); }));
        }
        if (model.layers.size() < declared)
        {
            throw InputError(
                model.name,
                countLine,
                Concat("declares ", declared, " rows, but holds ", model.layers.size()));
        }
        if (NextRow(m_lines))
        {
            model.notices.push_back(Concat(m_lines.Where(), ": the file declares ", declared) +
                                    " rows, so it is read no further");
        }
        for (const auto& [what, tally] : m_tallies)
        {
            model.notices.push_back(Concat(model.name, ": ", what, " (", tally.first) +
                                    Concat(tally.first == 1 ? " row, " : " rows, ", tally.second) +
                                    " bytes)");
        }
        if (model.GetGradientBytes() == 0)
        {
            throw InputError(model.name, 0, "no layer has a weight gradient to reduce");
        }
        return model;
    }

  private:
    /// The count stands alone on a line, below the policy and any title.
    int64_t ReadLayerCount()
    {
        NextRow(m_lines);
        for (SkipTitle(m_lines); !m_lines.GetLine().empty(); NextRow(m_lines))
        {
            const std::vector<std::string> words = GetFields(m_lines);
            if (IsLayer(words))
            {
                break;
            }
            if (words.size() == 1 && TryParseReal(words[0]))
            {
                return WithContext(m_lines.Where() + ": the number of layers",
                                   [&] { return ParseInteger(words[0], 1, MAX_LAYERS); });
            }
        }
        m_lines.Fail("expected a line with the policy, and then one with the number of layers");
    }

    TrainingLayer ReadLayer(const std::vector<std::string>& words)
    {
        if (words.size() != COLUMNS && words.size() != COLUMNS + 1)
        {
            throw InputError(Concat("a layer has ", COLUMNS, " fields, not ", words.size()));
        }
        ReadCollective(words[3], words[4], "the forward pass");
        ReadCollective(words[6], words[7], "an input gradient");
        return {words[0],
                ReadTime(words[2]),
                ReadTime(words[8]),
                ReadTime(words[5]),
                ReadTime(words[11]),
                ReadCollective(words[9], words[10], "")};
    }

    Picoseconds ReadTime(const std::string& text)
    {
        const double time = ParseReal(text) * static_cast<double>(m_timeUnit);
        m_compute += time;
        if (time < 0 || m_compute > MAX_COMPUTE)
        {
            throw InputError(Quote(text) + (time < 0 ? " is a negative time"
                                                     : " takes an iteration past 10,000 s"));
        }
        return std::llround(time);
    }

    /// @param phase Where it stands; "" for a weight gradient. @return The bytes to simulate.
    uint64_t ReadCollective(std::string name, const std::string& size, const std::string& phase)
    {
        static const std::vector<std::string> known = {"NONE",
                                                       "ALLREDUCE",
                                                       "ALLGATHER",
                                                       "REDUCESCATTER",
                                                       "ALLTOALL",
                                                       "ALLREDUCEALLTOALL",
                                                       "BROADCAST"};
        std::transform(name.begin(), name.end(), name.begin(), [](unsigned char c) {
            return static_cast<char>(std::toupper(c));
        });
        if (std::find(known.begin(), known.end(), Split(name, '_')[0]) == known.end())
        {
            throw InputError("unknown collective " + Quote(name) + Suggest(name, known));
        }
        const uint64_t bytes = ParseUnsigned(size, MAX_GRADIENT_BYTES);
        if (name == "NONE" || bytes == 0)
        {
            return 0;
        }
        const bool simulated = phase.empty() && (name == "ALLREDUCE" || name == "REDUCESCATTER");
        if (!simulated || name != "ALLREDUCE")
        {
            auto& [rows, total] =
                m_tallies[name + " of " + (phase.empty() ? "a weight gradient" : phase) +
                          (simulated ? " is simulated as an AllReduce" : " is not simulated")];
            ++rows;
            total += bytes;
        }
        return simulated ? bytes : 0;
    }

    LineReader m_lines;
    Picoseconds m_timeUnit;
    double m_compute = 0;
    std::map<std::string, std::pair<uint64_t, uint64_t>> m_tallies; ///< Rows and bytes.
};

} // namespace

TrainingModel
ReadWorkloadFile(const std::string& path, Picoseconds timeUnit)
{
    return WorkloadReader(path, timeUnit).Read();
}

TrainingModel
LoadTrainingModel(const std::string& nameOrPath, Picoseconds timeUnit)
{
    if (auto model = MakeBuiltInModel(nameOrPath))
    {
        return *model;
    }
    if (access(nameOrPath.c_str(), F_OK) != 0)
    {
        throw InputError(Concat(Quote(nameOrPath), " is neither a file nor a built-in model (") +
                         Join(ListBuiltInModels(), ", ") + ")" +
                         Suggest(nameOrPath, ListBuiltInModels()));
    }
    return ReadWorkloadFile(nameOrPath, timeUnit);
}

} // namespace ns3::innet
