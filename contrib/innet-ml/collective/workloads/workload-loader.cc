// SPDX-License-Identifier: GPL-2.0-only

#include "workload-loader.h"

#include "training-built-in.h"

#include "ns3/chakra-workload.h"
#include "ns3/innet-document.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/layer-file.h"
#include "ns3/layer-language-model.h"

#include <filesystem>

namespace ns3::innet
{

namespace
{

/// @return The built-in workload that @p name stands for, or "".
std::string
FindBuiltIn(const std::string& name)
{
    const auto plain = [](const std::string& text) { return Join(Split(ToLower(text), '-'), ""); };
    for (const std::string& known : ListWorkloads())
    {
        std::error_code error;
        if (name == known ||
            (plain(name) == plain(known) && !std::filesystem::is_regular_file(name, error)))
        {
            return known;
        }
    }
    return "";
}

LayerWorkload
ToLayers(const TrainingModel& model)
{
    LayerWorkload layers;
    layers.name = model.name;
    layers.description = Concat(model.layers.size(), " layers, times of a V100");
    std::vector<LayerRow>& rows = layers.stages.emplace_back().rows;
    rows.reserve(model.layers.size());
    for (const TrainingLayer& layer : model.layers)
    {
        rows.push_back({layer.name,
                        {layer.forward},
                        {layer.inputGradient},
                        {layer.weightGradient,
                         layer.gradientBytes,
                         CollectiveKind::ALL_REDUCE,
                         LayerGroup::ALL_DATA},
                        layer.update});
    }
    return layers;
}

/// @return The same as @p layers, if all ranks reduce its gradients and do nothing else together.
std::optional<TrainingModel>
ToModel(const LayerWorkload& layers)
{
    if (layers.tensor != 1U || layers.expert > 1 || layers.stageCount > 1 || layers.isBenchmark)
    {
        return std::nullopt;
    }
    TrainingModel model = {layers.name, {}, layers.notices};
    model.inputGradientFirst = layers.order != LayerOrder::WEIGHT_FIRST;
    model.workers = layers.ranks;
    std::vector<Picoseconds> before = {0}; // The forward pass up to each row.
    for (const LayerRow& row : layers.stages[0].rows)
    {
        const LayerPass& weight = row.weight;
        if (row.forward.bytes + row.input.bytes > 0 ||
            (weight.bytes > 0 &&
             (weight.kind != CollectiveKind::ALL_REDUCE ||
              (weight.group != LayerGroup::DATA && weight.group != LayerGroup::ALL_DATA))))
        {
            return std::nullopt;
        }
        model.layers.push_back({row.name,
                                row.forward.time,
                                weight.time,
                                row.input.time,
                                row.update,
                                weight.bytes,
                                before.back() - before[before.size() - 1 - row.recomputed]});
        before.push_back(before.back() + row.forward.time);
    }
    return model.GetGradientBytes() > 0 ? std::optional(model) : std::nullopt;
}

void
RefuseSplitting(const WorkloadOptions& options, const std::string& name, const char* reason)
{
    for (const auto& [flag, value] : {std::pair("tensor-parallel", options.tensor),
                                      {"pipeline-parallel", options.stages},
                                      {"expert-parallel", options.expert},
                                      {"micro-batches", options.microBatches}})
    {
        if (value > 1U)
        {
            throw InputError(Concat("--", flag, " cannot split ", name, ", ", reason) +
                             "; it can split " + Join(ListLanguageModels(), ", "));
        }
    }
}

Workload
LayOut(const LayerWorkload& layers, const WorkloadOptions& options)
{
    if (!options.groups.empty())
    {
        throw InputError("--groups is for a Chakra trace, and " + layers.name + " is none");
    }
    return WithContext(layers.name, [&] { return MakeWorkload(layers, options); });
}

/// @return @p loaded, with --all-gather-bytes among its idle flags if it has no AllGather.
LoadedWorkload
NoteAllGathers(LoadedWorkload loaded)
{
    for (const WorkloadGraph& graph : loaded.workload.graphs)
    {
        for (const WorkloadNode& node : graph.GetNodes())
        {
            if (node.kind == NodeKind::COLLECTIVE && node.collective == CollectiveKind::ALL_GATHER)
            {
                return loaded;
            }
        }
    }
    loaded.idleFlags.emplace_back("all-gather-bytes");
    return loaded;
}

} // namespace

std::vector<std::string>
ListWorkloads()
{
    std::vector<std::string> names = ListBuiltInModels();
    const std::vector<std::string> more = ListLanguageModels();
    names.insert(names.end(), more.begin(), more.end());
    return names;
}

bool
IsBuiltInModel(const std::string& name)
{
    return !FindBuiltIn(name).empty();
}

LoadedWorkload
LoadWorkload(const std::string& nameOrPath, WorkloadOptions options)
{
    options.gpuTflops = options.askedTflops.value_or(options.gpuTflops);
    if (const std::string name = FindBuiltIn(nameOrPath); !name.empty())
    {
        if (const std::optional<TrainingModel> model = MakeBuiltInModel(name))
        {
            RefuseSplitting(options, name, "which is data parallel");
            return {LayOut(ToLayers(*model), options),
                    model,
                    {"time-unit", "all-gather-bytes", "gpu-tflops"}};
        }
        const auto make = [&] { return MakeLanguageModel(name, options); };
        return {LayOut(WithContext(name, make), options), {}, {"time-unit", "all-gather-bytes"}};
    }
    if (std::optional<ChakraFiles> files = FindChakraFiles(nameOrPath))
    {
        RefuseSplitting(options, files->prefix, "which is a trace");
        if (!options.groups.empty())
        {
            files->groups = options.groups;
            WithContext("--groups", [&] { ReadJsonFile(options.groups).GetMembers(); });
        }
        Workload trace = ReadChakraTrace(*files, options);
        const bool hasSize = trace.ranks.size() == files->ranks.size();
        return NoteAllGathers({std::move(trace), {}, {"time-unit", "bucket"}, hasSize});
    }
    std::error_code error;
    if (!std::filesystem::exists(nameOrPath, error))
    {
        throw InputError(Quote(nameOrPath) + " is no file, Chakra trace or built-in model (" +
                         Join(ListWorkloads(), ", ") + ")" + Suggest(nameOrPath, ListWorkloads()));
    }
    if (EndsWith(nameOrPath, ".json"))
    {
        throw InputError(nameOrPath,
                         0,
                         "JSON is no workload; of a Chakra trace give the .et files, and its group "
                         "file as --groups");
    }
    const LayerWorkload layers = ReadLayerFile(nameOrPath, options);
    return NoteAllGathers(
        {LayOut(layers, options), ToModel(layers), {"gpu-tflops"}, layers.ranks.has_value()});
}

} // namespace ns3::innet
