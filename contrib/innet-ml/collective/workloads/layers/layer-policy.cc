// SPDX-License-Identifier: GPL-2.0-only
//
// What each policy does follows astra-sim/workload/Workload.cc in aliyun/SimAI and ASTRA-sim 1.0.

#include "layer-policy.h"

#include "layer-micro-batches.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <cmath>

namespace ns3::innet
{

namespace
{

constexpr const char* TENSOR_KEY = "model_parallel_npu_group";
constexpr const char* BOTTOM_KEY = "dlrm_last_bottom_layer";

/// What a policy makes of the rows.
struct PolicyRules
{
    LayerOrder order;
    std::optional<LayerGroup> activations; ///< Of forward and input-gradient collectives.
    std::optional<LayerGroup> gradients;   ///< Of weight-gradient collectives.
    bool splitsByNode = false;             ///< Whether a tensor group is by default a node's GPUs.
};

const std::map<std::string, PolicyRules>&
GetPolicies()
{
    using G = LayerGroup;
    using O = LayerOrder;
    static const std::map<std::string, PolicyRules> policies = {
        {"DATA", {O::WEIGHT_FIRST, {}, G::ALL_DATA}},
        {"MICRO", {O::WEIGHT_FIRST, {}, G::ALL_DATA}},
        {"HYBRID_DLRM", {O::WEIGHT_FIRST, {}, G::ALL_DATA}},
        {"HYBRID_DLRM_ENHANCED", {O::WEIGHT_FIRST, {}, G::ALL_DATA}},
        {"MODEL", {O::INPUT_FIRST, G::ALL_TENSOR, {}}},
        {"DISTRIBUTED_INFERENCE", {O::FORWARD_ONLY, G::ALL_TENSOR, G::ALL_DATA}},
        {"HYBRID_DATA_MODEL", {O::INPUT_FIRST, G::TENSOR, G::DATA, true}},
        {"HYBRID_MODEL_DATA", {O::INPUT_FIRST, G::SWAPPED_TENSOR, G::SWAPPED_DATA, true}},
        {"HYBRID_CUSTOMIZED", {O::INPUT_FIRST, G::TENSOR, G::DATA, true}},
        {"HYBRID_TRANSFORMER", {O::INPUT_FIRST, G::TENSOR, G::DATA}},
        {"HYBRID_TRANSFORMER_FWD_IN_BCKWD", {O::INPUT_BLOCKS, G::TENSOR, G::DATA}}};
    return policies;
}

/// @return The entry of the policy that @p word names, in any letter case.
const std::pair<const std::string, PolicyRules>&
FindPolicy(const std::string& word)
{
    const std::string name = boost::to_upper_copy(word, std::locale::classic());
    const auto found = GetPolicies().find(name);
    if (found == GetPolicies().end())
    {
        std::vector<std::string> names;
        for (const auto& policy : GetPolicies())
        {
            names.push_back(policy.first);
        }
        const std::string suggestion = Suggest(name, names);
        throw InputError(Quote(word) + " names no policy" +
                         (suggestion.empty() ? "; for data parallelism, write DATA" : suggestion));
    }
    return *found;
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

/// @return Those passes of the file's rows that have a collective and satisfy @p test.
template <typename Test>
std::vector<LayerPass*>
FindPasses(LayerWorkload& layers, const Test& test)
{
    std::vector<LayerPass*> passes;
    for (LayerRow& row : layers.stages[0].rows)
    {
        for (LayerPass* pass : {&row.forward, &row.input, &row.weight})
        {
            if (pass->bytes > 0 && test(*pass))
            {
                passes.push_back(pass);
            }
        }
    }
    return passes;
}

} // namespace

bool
LayerPolicy::IsPolicy(std::string_view line)
{
    const std::vector<std::string> words = SplitLine(line);
    return !words.empty() &&
           GetPolicies().count(boost::to_upper_copy(words[0], std::locale::classic())) != 0;
}

LayerPolicy::LayerPolicy(std::string_view line)
{
    const std::vector<std::string> words = SplitLine(line);
    m_name = FindPolicy(words.empty() ? std::string(Trim(line)) : words[0]).first;
    const auto isKey = [](const std::string& word) { return !TryParseReal(word); };
    auto key = words.begin() + 1;
    if (StartsWith(m_name, "HYBRID_DLRM") && key != words.end() && !isKey(*key))
    {
        ReadOption(BOTTOM_KEY, {*key++});
    }
    while (key != words.end())
    {
        const auto next = std::find_if(key + 1, words.end(), isKey);
        WithContext(Quote(*key), [&] { ReadOption(ToLower(*key), {key + 1, next}); });
        key = next;
    }
    if (!m_initiators.empty() && m_name != "HYBRID_TRANSFORMER_FWD_IN_BCKWD")
    {
        throw InputError("checkpoints need the policy HYBRID_TRANSFORMER_FWD_IN_BCKWD");
    }
    if (Get("pp") > 1 && !StartsWith(m_name, "HYBRID_TRANSFORMER"))
    {
        throw InputError(m_name + " has no pipeline; for one, write HYBRID_TRANSFORMER");
    }
}

void
LayerPolicy::ReadOption(const std::string& key, const std::vector<std::string>& values)
{
    static const std::set<std::string> counts = {TENSOR_KEY, "ep", "pp", "vpp", "ga", "all_gpus"};
    if (values.empty())
    {
        throw InputError("a number must follow");
    }
    if (key == "checkpoints" || key == "checkpoint_initiates")
    {
        (key == "checkpoints" ? m_checkpoints : m_initiators) = ReadRows(values);
        return;
    }
    const std::string name = key == "expert_parallel_npu_group" ? "ep" : key;
    if (name == "pp_comm")
    {
        const double bytes = ParseReal(values[0]);
        if (bytes < 0 || bytes > Workload::MAX_BYTES)
        {
            throw InputError("its bytes must be from 0 to " + FormatBytes(Workload::MAX_BYTES));
        }
        m_stageBytes = static_cast<uint64_t>(std::ceil(bytes));
    }
    else if (counts.count(name) != 0 || name == BOTTOM_KEY || name == "mode")
    {
        const int64_t most = name == "mode" ? 1 : Workload::MAX_RANKS;
        // AICB writes ga: 0 if the batch is too small to share out.
        const int64_t least = counts.count(name) != 0 && name != "ga" && name != "vpp" ? 1 : 0;
        const auto number = static_cast<uint32_t>(ParseInteger(values[0], least, most));
        if (m_numbers.try_emplace(name, number).first->second != number)
        {
            throw InputError("it is given twice");
        }
    }
    else
    {
        throw InputError("no policy has this option; remove it");
    }
    // A spreadsheet takes the 0 of "50331648,0" for a field of its own.
    if (values.size() > 1 && (name != "pp_comm" || ParseReal(values[1]) != 0))
    {
        throw InputError(Concat("one number must follow, not ", values.size()));
    }
}

/// @return The count of that key, or else 1.
uint32_t
LayerPolicy::Get(const std::string& key) const
{
    const auto found = m_numbers.find(key);
    return found == m_numbers.end() ? 1 : found->second;
}

void
LayerPolicy::AssignGroups(LayerRow& row, bool isFirst, const std::string& own) const
{
    const bool byRow = m_name == "HYBRID_CUSTOMIZED";
    if (byRow && own.empty())
    {
        throw InputError("under HYBRID_CUSTOMIZED a row has its own policy, in field 13");
    }
    auto [name, rules] = FindPolicy(byRow ? own : m_name);
    if (isFirst && StartsWith(m_name, "HYBRID_DLRM"))
    {
        rules.activations = LayerGroup::ALL_TENSOR;
    }
    for (const auto& [pass, group, where] :
         {std::tuple(&row.forward, rules.activations, "the forward pass"),
          std::tuple(&row.input, rules.activations, "an input gradient"),
          std::tuple(&row.weight, rules.gradients, "a weight gradient")})
    {
        if (pass->bytes > 0 && !group)
        {
            throw InputError(Concat("the policy ", name, " has no group for a collective of ") +
                             where + "; write NONE, or the policy HYBRID_TRANSFORMER");
        }
        if (pass->bytes > 0 && pass->group != LayerGroup::EXPERT &&
            pass->group != LayerGroup::EXPERT_DATA)
        {
            pass->group = *group;
        }
    }
}

void
LayerPolicy::Apply(LayerWorkload& layers, const WorkloadOptions& options) const
{
    RequireFlagAgrees("pipeline-parallel", options.stages, Get("pp"));
    RequireFlagAgrees("expert-parallel", options.expert, Get("ep"));
    RequireFlagAgrees("micro-batches", options.microBatches, Get("ga"));
    const bool infers = m_numbers.count("mode") != 0 && Get("mode") == 1;
    layers.order = infers ? LayerOrder::FORWARD_ONLY : GetPolicies().at(m_name).order;
    layers.expert = Get("ep");
    if (m_numbers.count("all_gpus") != 0)
    {
        layers.ranks = Get("all_gpus");
    }
    TrimPasses(layers);
    ChooseTensorGroups(layers, options);
    ChooseAllGather(layers, options);
    AddPipeline(layers);
    AddRecomputation(layers.stages[0].rows);
}

/// Takes out what the policy does not run.
void
LayerPolicy::TrimPasses(LayerWorkload& layers) const
{
    std::vector<LayerRow>& rows = layers.stages[0].rows;
    uint64_t skipped = 0;
    if (layers.order == LayerOrder::FORWARD_ONLY)
    {
        for (LayerRow& row : rows)
        {
            skipped += std::exchange(row.input, {}).bytes + std::exchange(row.weight, {}).bytes;
        }
    }
    else if (m_name == "MICRO")
    {
        for (LayerRow& row : rows)
        {
            row.forward.time = row.input.time = row.weight.time = 0;
        }
        layers.isBenchmark = rows.size() > 1;
        std::reverse(rows.begin(), rows.end()); // The backward pass then has the file's order.
    }
    else if (layers.order == LayerOrder::WEIGHT_FIRST)
    {
        rows[0].input.time = 0;
    }
    else if (!StartsWith(m_name, "HYBRID_TRANSFORMER"))
    {
        skipped = std::exchange(rows[0].input.bytes, 0);
    }
    if (skipped > 0)
    {
        layers.notices.push_back(
            Concat(layers.name, ": collectives of ", skipped, " bytes are not run, since ") +
            (layers.order == LayerOrder::FORWARD_ONLY
                 ? "inference has no backward pass"
                 : m_name + " has none for the first layer's input gradient"));
    }
    if (StartsWith(m_name, "HYBRID_DLRM") && rows[0].forward.bytes + rows[0].input.bytes > 0)
    {
        if (m_numbers.count(BOTTOM_KEY) == 0 || Get(BOTTOM_KEY) + 1 >= rows.size())
        {
            throw InputError(m_name + " must be followed by the last row of the bottom layers, " +
                             "from 0; a top layer must come after it");
        }
        layers.lastBottom = Get(BOTTOM_KEY);
    }
}

void
LayerPolicy::ChooseTensorGroups(LayerWorkload& layers, const WorkloadOptions& options) const
{
    const auto notice = [&layers](const std::string& text) {
        layers.notices.push_back(layers.name + ": " + text);
    };
    const std::vector<LayerPass*> passes = FindPasses(layers, [](const LayerPass& pass) {
        return pass.group == LayerGroup::TENSOR || pass.group == LayerGroup::SWAPPED_TENSOR ||
               pass.group == LayerGroup::ALL_TENSOR;
    });
    const PolicyRules& rules = GetPolicies().at(m_name);
    const bool given = m_numbers.count(TENSOR_KEY) != 0;
    if (given || passes.empty())
    {
        RequireFlagAgrees("tensor-parallel", options.tensor, Get(TENSOR_KEY));
    }
    layers.tensor = options.tensor.value_or(Get(TENSOR_KEY));
    if (rules.activations != LayerGroup::TENSOR && !rules.splitsByNode)
    {
        if (layers.tensor > 1U)
        {
            throw InputError(m_name + " has its collectives among all ranks; for tensor groups, " +
                             "write HYBRID_TRANSFORMER");
        }
    }
    else if (!given && !options.tensor && rules.splitsByNode)
    {
        const auto splits = [](const LayerPass& pass) {
            return pass.group != LayerGroup::ALL_DATA && pass.group != LayerGroup::ALL_TENSOR;
        };
        if (!FindPasses(layers, splits).empty())
        {
            layers.tensor.reset();
            notice("it gives no size for its groups, so the GPUs of a node are taken as the "
                   "network's first dimension; --tensor-parallel gives one");
        }
    }
    else if (!given && !options.tensor && !passes.empty())
    {
        for (LayerPass* pass : passes)
        {
            pass->group = LayerGroup::ALL_TENSOR;
        }
        notice("it has no model_parallel_NPU_group, so every collective is taken to be among all "
               "ranks of a stage; --tensor-parallel gives smaller groups");
    }
    else if (layers.tensor == 1U && layers.expert == 1)
    {
        // AICB's DeepSpeed files have their weights' AllGathers in the input gradient's columns.
        const std::vector<LayerPass*> gathers = FindPasses(layers, [](const LayerPass& pass) {
            return pass.group == LayerGroup::TENSOR && pass.kind == CollectiveKind::ALL_GATHER;
        });
        for (LayerPass* pass : gathers)
        {
            pass->group = LayerGroup::DATA;
        }
        if (!gathers.empty())
        {
            notice("it has no tensor groups, so each ALLGATHER is taken to gather weights in the "
                   "data group, as ZeRO does");
        }
    }
}

void
LayerPolicy::ChooseAllGather(LayerWorkload& layers, const WorkloadOptions& options) const
{
    layers.gathersShards = options.allGather == AllGatherBytes::SHARD;
    const auto gathers = [](const LayerPass& p) { return p.kind == CollectiveKind::ALL_GATHER; };
    // ASTRA-sim has no all_gpus.
    if (options.allGather == AllGatherBytes::AUTO && !layers.ranks &&
        !FindPasses(layers, gathers).empty())
    {
        layers.notices.push_back(
            layers.name + ": an ALLGATHER's bytes are taken as what each rank ends with, as in " +
            "SimAI; for ASTRA-sim's reading, give --all-gather-bytes=shard");
    }
}

void
LayerPolicy::AddPipeline(LayerWorkload& layers) const
{
    if (Get("pp") == 1)
    {
        return;
    }
    if (!m_stageBytes)
    {
        throw InputError("a pipeline needs pp_comm, the bytes that a rank sends to the next stage");
    }
    layers.stageCount = Get("pp");
    layers.microBatches = std::max(Get("ga"), 1U);
    layers.stageBytes = std::max<uint64_t>(*m_stageBytes, 1);
    LayerStage& stage = layers.stages[0];
    FindMicroBatches(stage, layers.microBatches);
    layers.notices.push_back(
        Concat(layers.name, ": each of the ", layers.stageCount, " stages is taken to run all ") +
        Concat("rows: ", stage.head, " once, then ", layers.microBatches, " micro-batches of ") +
        Concat((stage.rows.size() - stage.head - stage.tail) / layers.microBatches, ", then ") +
        Concat(stage.tail, " once") +
        (Get("vpp") > 1 ? "; vpp is taken as AICB's count of layers, not as interleaving" : "") +
        (m_stageBytes == 0U ? "; with pp_comm 0, one byte goes between stages" : ""));
}

void
LayerPolicy::AddRecomputation(std::vector<LayerRow>& rows) const
{
    std::vector<double> before = {0}; // The forward pass up to each row.
    before.reserve(rows.size() + 1);
    for (const LayerRow& row : rows)
    {
        before.push_back(before.back() + static_cast<double>(row.forward.time));
    }
    double total = 0;
    for (const uint64_t row : m_initiators)
    {
        const auto after = m_checkpoints.upper_bound(row);
        if (row >= rows.size() || after == m_checkpoints.begin())
        {
            throw InputError(Concat("checkpoint_initiates names row ", row, ", but ") +
                             (row >= rows.size() ? Concat("the rows are 0 to ", rows.size() - 1)
                                                 : "no checkpoint comes before it"));
        }
        rows[row].recomputed = row - *std::prev(after);
        total += before[row] - before[*std::prev(after)];
    }
    if (total > Workload::MAX_COMPUTE)
    {
        throw InputError("the recomputation takes an iteration past 10,000 s");
    }
}

} // namespace ns3::innet
