// SPDX-License-Identifier: GPL-2.0-only

#include "training-workload-file.h"

#include "training-built-in.h"
#include "training-policy.h"

#include "ns3/innet-error.h"
#include "ns3/innet-fields.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <filesystem>
#include <unistd.h>

namespace ns3::innet
{

namespace
{

constexpr uint64_t MAX_WORKLOAD_BYTES = uint64_t{64} << 20;
constexpr int64_t MAX_LAYERS = 1000000;
constexpr uint64_t MAX_GRADIENT_BYTES = 400'000'000'000; ///< Of one layer.
constexpr std::size_t COLUMNS = 12;                      ///< One more may name the row's policy.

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

/// Reads the rows of a file, and refuses what cannot be simulated.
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
        ReadPolicy(); // The count stands alone on a line, below the policy and any title.
        const std::string count = GetFields(m_lines).at(0);
        const std::size_t declared = WithContext(m_lines.Where() + ": the number of layers", [&] {
            return ParseInteger(count, 1, MAX_LAYERS);
        });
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
            const std::string declares = Concat("the file declares ", declared, " rows");
            if (IsLayer(GetFields(m_lines)))
            {
                m_lines.Fail(
                    Concat(declares, " but holds more; mend the count on line ", countLine));
            }
            model.notices.push_back(
                Concat(m_lines.Where(), ": ", declares, ", so it is read no further"));
        }
        WithContext(m_policyPlace, [&] { m_policy.Apply(model); });
        if (model.GetGradientBytes() == 0)
        {
            throw InputError(model.name, 0, "no layer has a weight gradient to reduce");
        }
        return model;
    }

  private:
    /// Of the lines above the count, the last that names a policy is it. The others are titles.
    void ReadPolicy()
    {
        std::string policy;
        while (NextRow(m_lines) && !IsCount(m_lines.GetLine()))
        {
            const bool named = TrainingPolicy::IsPolicy(m_lines.GetLine());
            if (named || !TrainingPolicy::IsPolicy(policy))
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
            m_policy = WithContext(m_policyPlace, [&] { return TrainingPolicy(policy); });
        }
    }

    [[noreturn]] void RefuseHead() const
    {
        m_lines.Fail("expected a line with the policy, and then one with the number of layers");
    }

    TrainingLayer ReadLayer(const std::vector<std::string>& words)
    {
        if (words.size() != COLUMNS && words.size() != COLUMNS + 1)
        {
            throw InputError(Concat("a layer has ", COLUMNS, " fields, not ", words.size()));
        }
        if (m_policy.IsByRow() && ToLower(words.back()) != "data")
        {
            throw InputError(
                Concat("the row's own policy, in field 13, is not DATA; ", DATA_PARALLEL_ONLY));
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
        if (time < 0 || m_compute > TrainingModel::MAX_COMPUTE)
        {
            throw InputError(Quote(text) + (time < 0 ? " is a negative time"
                                                     : " takes an iteration past 10,000 s"));
        }
        return std::llround(time);
    }

    /// @param phase Where it stands; "" for a weight gradient. @return The bytes to simulate.
    static uint64_t ReadCollective(std::string name,
                                   const std::string& size,
                                   const std::string& phase)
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
        if (!phase.empty() || name != "ALLREDUCE")
        {
            throw InputError(Concat(name, " of ", phase.empty() ? "a weight gradient" : phase) +
                             " is not simulated; " + DATA_PARALLEL_ONLY);
        }
        return bytes;
    }

    LineReader m_lines;
    Picoseconds m_timeUnit;
    double m_compute = 0;
    TrainingPolicy m_policy;
    std::string m_policyPlace;
};

} // namespace

TrainingModel
ReadWorkloadFile(const std::string& path, Picoseconds timeUnit)
{
    return WorkloadReader(path, timeUnit).Read();
}

bool
IsBuiltInModel(const std::string& name)
{
    const std::optional<TrainingModel> model = MakeBuiltInModel(name);
    std::error_code error;
    return model && (model->name == name || !std::filesystem::is_regular_file(name, error));
}

TrainingModel
LoadTrainingModel(const std::string& nameOrPath, Picoseconds timeUnit)
{
    if (IsBuiltInModel(nameOrPath))
    {
        return MakeBuiltInModel(nameOrPath).value();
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
