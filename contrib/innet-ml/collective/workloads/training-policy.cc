// SPDX-License-Identifier: GPL-2.0-only
//
// What each policy does follows astra-sim/workload/Workload.cc in aliyun/SimAI.

#include "training-policy.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <map>

namespace ns3::innet
{

namespace
{

/// What a policy makes of the rows.
enum class Order : uint8_t
{
    WEIGHT_FIRST, ///< And the first layer has no input gradient.
    INPUT_FIRST,  ///< The first layer's too.
    NO_COMPUTE,   ///< Only the collective of the first row.
    NOT_DATA,     ///< The workers do not all reduce the same gradients.
};

const std::map<std::string, Order>&
GetPolicies()
{
    static const std::map<std::string, Order> policies = {
        {"data", Order::WEIGHT_FIRST},
        {"hybrid_dlrm", Order::WEIGHT_FIRST},
        {"hybrid_dlrm_enhanced", Order::WEIGHT_FIRST},
        {"hybrid_transformer", Order::INPUT_FIRST},
        {"hybrid_transformer_fwd_in_bckwd", Order::INPUT_FIRST},
        {"hybrid_customized", Order::INPUT_FIRST},
        {"micro", Order::NO_COMPUTE},
        {"model", Order::NOT_DATA},
        {"hybrid_data_model", Order::NOT_DATA},
        {"hybrid_model_data", Order::NOT_DATA},
        {"distributed_inference", Order::NOT_DATA}};
    return policies;
}

/// A spreadsheet may have put its separators and quotes between the words.
std::vector<std::string>
SplitLine(std::string_view line)
{
    std::string text(line);
    std::replace_if(
        text.begin(),
        text.end(),
        [](char c) { return c == ',' || c == ';' || c == '"' || c == ':'; },
        ' ');
    return SplitWords(text);
}

/// @param values A count, and then that many rows.
std::set<uint64_t>
ReadRows(const std::vector<std::string>& values)
{
    if (ParseUnsigned(values[0]) != values.size() - 1)
    {
        throw InputError(Concat("it counts ", values[0], " rows, but lists ", values.size() - 1));
    }
    std::set<uint64_t> rows;
    for (auto value = values.begin() + 1; value != values.end(); ++value)
    {
        rows.insert(ParseUnsigned(*value));
    }
    return rows;
}

} // namespace

bool
TrainingPolicy::IsPolicy(std::string_view line)
{
    const std::vector<std::string> words = SplitLine(line);
    return !words.empty() && GetPolicies().count(ToLower(words[0])) != 0;
}

TrainingPolicy::TrainingPolicy(std::string_view line)
{
    const std::vector<std::string> words = SplitLine(line);
    if (!IsPolicy(line))
    {
        throw InputError(Quote(Trim(line)) + " names no policy; for data parallelism, write DATA");
    }
    m_name = ToLower(words[0]);
    if (GetPolicies().at(m_name) == Order::NOT_DATA)
    {
        throw InputError("the policy " + words[0] + " is not simulated; " + DATA_PARALLEL_ONLY);
    }
    const auto isKey = [](const std::string& word) { return !TryParseReal(word); };
    // DLRM's number has no key, and only places its all-to-all.
    auto key = words.begin() + 1;
    key = StartsWith(m_name, "hybrid_dlrm") ? std::find_if(key, words.end(), isKey) : key;
    while (key != words.end())
    {
        const auto next = std::find_if(key + 1, words.end(), isKey);
        WithContext(Quote(*key), [&] { ReadOption(ToLower(*key), {key + 1, next}); });
        key = next;
    }
    if (!m_initiators.empty() && m_name != "hybrid_transformer_fwd_in_bckwd")
    {
        throw InputError("checkpoints need the policy HYBRID_TRANSFORMER_FWD_IN_BCKWD");
    }
}

void
TrainingPolicy::ReadOption(const std::string& key, const std::vector<std::string>& values)
{
    if (values.empty())
    {
        throw InputError("a number must follow");
    }
    const bool isGroup = key == "model_parallel_npu_group" || key == "ep" || key == "pp";
    if (isGroup || key == "pp_comm")
    {
        if (ParseReal(values[0]) > (isGroup ? 1 : 0))
        {
            throw InputError(Concat(values[0], " splits the model among the workers, which is ") +
                             "not simulated; " + DATA_PARALLEL_ONLY);
        }
    }
    else if (key == "all_gpus")
    {
        m_workers = static_cast<uint32_t>(ParseInteger(values[0], 1, UINT16_MAX));
    }
    else if (key == "checkpoints" || key == "checkpoint_initiates")
    {
        (key == "checkpoints" ? m_checkpoints : m_initiators) = ReadRows(values);
    }
    // The rows repeat for each micro-batch already, and vpp only shapes a pipeline.
    else if (key != "ga" && key != "vpp" && key != "dlrm_last_bottom_layer")
    {
        throw InputError("no policy has this option; remove it");
    }
}

bool
TrainingPolicy::IsByRow() const
{
    return m_name == "hybrid_customized";
}

void
TrainingPolicy::Apply(TrainingModel& model) const
{
    const Order order = GetPolicies().at(m_name);
    TrainingLayer& first = model.layers.front();
    model.workers = m_workers;
    model.inputGradientFirst = order == Order::INPUT_FIRST;
    if (order != Order::INPUT_FIRST)
    {
        first.inputGradient = 0;
    }
    if (order == Order::NO_COMPUTE)
    {
        if (model.layers.size() > 1)
        {
            throw InputError("MICRO runs the collective of one row; for more rows, write DATA");
        }
        first.forward = first.weightGradient = 0;
    }
    AddRecomputation(model.layers);
}

void
TrainingPolicy::AddRecomputation(std::vector<TrainingLayer>& layers) const
{
    std::vector<Picoseconds> before = {0}; // The forward pass up to each layer.
    for (const TrainingLayer& layer : layers)
    {
        before.push_back(before.back() + layer.forward);
    }
    double total = 0;
    for (const uint64_t row : m_initiators)
    {
        const auto after = m_checkpoints.upper_bound(row);
        if (row >= layers.size() || after == m_checkpoints.begin())
        {
            throw InputError(Concat("checkpoint_initiates names row ", row, ", but ") +
                             (row >= layers.size() ? Concat("the rows are 0 to ", layers.size() - 1)
                                                   : "no checkpoint comes before it"));
        }
        layers[row].recomputation = before[row] - before[*std::prev(after)];
        total += static_cast<double>(layers[row].recomputation);
    }
    if (total > TrainingModel::MAX_COMPUTE)
    {
        throw InputError("the recomputation takes an iteration past 10,000 s");
    }
}

} // namespace ns3::innet
