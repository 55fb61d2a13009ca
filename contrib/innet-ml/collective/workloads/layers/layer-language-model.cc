// SPDX-License-Identifier: GPL-2.0-only

#include "layer-language-model.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace ns3::innet
{

namespace
{

constexpr uint64_t ACTIVATION_BYTES = 2; ///< BF16.
constexpr uint64_t GRADIENT_BYTES = 4;   ///< Megatron-LM sums gradients in FP32.

/// A transformer's sizes, and how it is split unless the flags say.
struct Transformer
{
    const char* name;
    bool
        isGpt; ///< With biases, learnt positions and shared embeddings; or else Llama's gated form.
    uint64_t layers;
    uint64_t hidden;
    uint64_t inner; ///< The width of the feed-forward network.
    uint64_t heads;
    uint64_t keyHeads;
    uint64_t vocabulary;
    uint64_t tokens; ///< In a sequence.
    uint32_t tensor;
    uint32_t stages;
    uint32_t experts = 1;
    uint64_t chosen = 1; ///< Experts for each token.
};

// From the papers: arXiv 2005.14165 (13B with heads of 128), 2407.21783 and 2401.04088.
constexpr std::array<Transformer, 5> TRANSFORMERS = {{
    {"gpt3-13b", true, 40, 5120, 20480, 40, 40, 50257, 2048, 8, 1},
    {"gpt3-175b", true, 96, 12288, 49152, 96, 96, 50257, 2048, 8, 8},
    {"llama3-8b", false, 32, 4096, 14336, 32, 8, 128256, 8192, 1, 1},
    {"llama3-70b", false, 80, 8192, 28672, 64, 8, 128256, 8192, 8, 4},
    {"mixtral-8x7b", false, 32, 4096, 14336, 32, 8, 32000, 4096, 1, 4, 8, 2},
}};

/// Makes the rows of one rank.
class TransformerRows
{
  public:
    TransformerRows(const Transformer& model, const LayerWorkload& split, double tflops)
        : m_model(model),
          m_tensor(split.tensor.value_or(1)),
          m_expert(split.expert),
          m_tflops(tflops),
          m_activations(split.stageBytes)
    {
    }

    LayerRow MakeEmbedding() const
    {
        const uint64_t positions = m_model.isGpt ? m_model.tokens * m_model.hidden : 0;
        LayerRow row = Make("embedding", 0, m_model.vocabulary * m_model.hidden, positions);
        row.input.bytes = 0;
        return row;
    }

    void AddLayer(std::vector<LayerRow>& rows, uint64_t number) const
    {
        const Transformer& m = m_model;
        const uint64_t projected = m.hidden + 2 * m.hidden / m.heads * m.keyHeads;
        const uint64_t attention = m.hidden * (projected + m.hidden);
        const uint64_t feed = (m.isGpt ? 2 : 3) * m.hidden * m.inner;
        const uint64_t norm = (m.isGpt ? 3 : 1) * m.hidden; // GPT's with the block's last bias.
        const bool sparse = m.experts > 1;
        // A sparse layer's router and second norm belong to no expert, so they are counted here.
        LayerRow& row = rows.emplace_back(Make(Concat("attention", number),
                                               attention,
                                               attention + (m.isGpt ? projected : 0),
                                               norm + (sparse ? norm + m.hidden * m.experts : 0)));
        const Picoseconds scores = GetTime(2 * m.tokens * m.hidden);
        row.forward.time += scores;
        row.input.time += 2 * scores;
        if (!sparse)
        {
            rows.push_back(Make(Concat("mlp", number), feed, feed + (m.isGpt ? m.inner : 0), norm));
            return;
        }
        const LayerPass route = {0,
                                 m_expert > 1 ? m.chosen * m_activations : 0,
                                 CollectiveKind::ALL_TO_ALL,
                                 LayerGroup::EXPERT};
        LayerRow experts =
            Make(Concat("experts", number), m.chosen * feed, m.experts / m_expert * feed, 0);
        experts.forward.bytes = experts.input.bytes = m.chosen * experts.input.bytes;
        experts.weight.group = LayerGroup::EXPERT_DATA;
        rows.push_back({Concat("dispatch", number), route, route});
        rows.push_back(experts);
        rows.push_back({Concat("combine", number), route, route});
    }

    /// @param hasEmbedding Whether its stage has the embedding too.
    LayerRow MakeOutput(bool hasEmbedding) const
    {
        const uint64_t weights = m_model.vocabulary * m_model.hidden;
        LayerRow row = Make("output",
                            weights,
                            m_model.isGpt && hasEmbedding ? 0 : weights,
                            (m_model.isGpt ? 2 : 1) * m_model.hidden);
        row.forward.bytes = 0;
        return row;
    }

  private:
    /// @return This rank's time for so many @p multiplications, each with an addition, a token.
    Picoseconds GetTime(uint64_t multiplications) const
    {
        const auto operations = static_cast<double>(2 * multiplications * m_model.tokens);
        return std::llround(operations / static_cast<double>(m_tensor) / m_tflops);
    }

    /// @param split Parameters that a tensor group shares out. @param whole Those that it copies.
    LayerRow Make(std::string name, uint64_t multiplications, uint64_t split, uint64_t whole) const
    {
        const LayerPass pass = {GetTime(multiplications), m_tensor > 1 ? m_activations : 0};
        const uint64_t parameters = (split + m_tensor - 1) / m_tensor + whole;
        return {std::move(name),
                pass,
                pass,
                {pass.time, GRADIENT_BYTES * parameters, pass.kind, LayerGroup::DATA}};
    }

    const Transformer& m_model;
    uint64_t m_tensor;
    uint64_t m_expert;
    double m_tflops;
    uint64_t m_activations; ///< Bytes of a micro-batch between two layers.
};

uint32_t
RequireDivisor(const char* flag, uint32_t value, uint64_t count, const char* things)
{
    if (value == 0 || count % value != 0)
    {
        throw InputError(Concat("--", flag, "=", value, " does not divide its ", count, things));
    }
    return value;
}

} // namespace

std::vector<std::string>
ListLanguageModels()
{
    std::vector<std::string> names;
    names.reserve(TRANSFORMERS.size());
    for (const Transformer& model : TRANSFORMERS)
    {
        names.emplace_back(model.name);
    }
    return names;
}

LayerWorkload
MakeLanguageModel(const std::string& name, const WorkloadOptions& options)
{
    const Transformer& model =
        TRANSFORMERS.at(std::find_if(TRANSFORMERS.begin(),
                                     TRANSFORMERS.end(),
                                     [&name](const Transformer& t) { return name == t.name; }) -
                        TRANSFORMERS.begin());
    LayerWorkload layers;
    layers.name = name;
    layers.description = Concat(model.layers, " layers, sequences of ", model.tokens, " tokens, ") +
                         Concat(options.gpuTflops, " TFLOP/s a GPU");
    layers.order = LayerOrder::INPUT_FIRST;
    layers.tensor = RequireDivisor("tensor-parallel",
                                   options.tensor.value_or(model.tensor),
                                   model.heads,
                                   " attention heads");
    layers.stageCount = RequireDivisor("pipeline-parallel",
                                       options.stages.value_or(model.stages),
                                       model.layers,
                                       " layers");
    layers.expert = RequireDivisor("expert-parallel",
                                   options.expert.value_or(model.experts),
                                   model.experts,
                                   model.experts > 1 ? " experts" : " network for each layer");
    layers.microBatches = options.microBatches.value_or(4 * layers.stageCount);
    layers.stageBytes = ACTIVATION_BYTES * model.tokens * model.hidden;
    const uint32_t unit = *layers.tensor * layers.expert * layers.stageCount;
    if (options.ranks && *options.ranks % unit != 0)
    {
        throw InputError(Concat("--tensor-parallel=", *layers.tensor) +
                         (model.experts > 1 ? Concat(", --expert-parallel=", layers.expert) : "") +
                         Concat(" and --pipeline-parallel=", layers.stageCount, " need a ") +
                         Concat("multiple of ", unit, " GPUs, not ", *options.ranks));
    }

    const TransformerRows maker(model, layers, options.gpuTflops);
    const uint64_t depth = model.layers / layers.stageCount;
    for (uint32_t stage = 0; stage < layers.stageCount; ++stage)
    {
        std::vector<LayerRow> batch;
        if (stage == 0)
        {
            batch.push_back(maker.MakeEmbedding());
        }
        for (uint64_t layer = stage * depth; layer < (stage + 1) * depth; ++layer)
        {
            maker.AddLayer(batch, layer);
        }
        if (stage + 1 == layers.stageCount)
        {
            batch.push_back(maker.MakeOutput(stage == 0));
        }
        // Gradients add up in place, and go out during the last micro-batch's backward pass.
        std::vector<LayerRow>& rows = layers.stages.emplace_back().rows;
        rows.reserve(batch.size() * layers.microBatches);
        for (uint32_t left = layers.microBatches; left > 0; --left)
        {
            for (const LayerRow& row : batch)
            {
                rows.emplace_back(row).weight.bytes = left == 1 ? row.weight.bytes : 0;
            }
        }
    }
    return layers;
}

} // namespace ns3::innet
