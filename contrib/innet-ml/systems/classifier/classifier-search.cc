// SPDX-License-Identifier: GPL-2.0-only
// Finds a mapping that fits a target, or what keeps all from fitting.

#include "classifier-design.h"

#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"
#include "ns3/ml-readers.h"

#include <algorithm>
#include <numeric>

namespace ns3::innet::classifier
{
namespace
{

using Maker = std::function<std::optional<Mapping>()>;

/// @return the mappings to try, the plainest and finest first
std::vector<Maker>
ListMappings(const Specification& specification, const pisa::Target& target)
{
    const ml::Model& model = *specification.model;
    std::vector<Maker> makers;
    if (model.layers.empty())
    {
        // A block of TCAM is 44 bits wide and 512 rows deep, and a key has at most twelve. Trees
        // get narrow scores only if the user asks, since they would lose the model's class.
        // Headers and sums need the other half of the header vector.
        const size_t codeBits = target.phv ? target.phv->bitsOneSide / 2 : MAX_CODE_BITS;
        const unsigned sumBits = specification.scoreBits.value_or(32);
        for (const TreePlan& plan : {TreePlan{1, 0, sumBits},
                                     {512, 88, sumBits},
                                     {1, 176, sumBits},
                                     {2048, 176, sumBits},
                                     {512, 440, sumBits},
                                     {1, MAX_CODE_BITS, sumBits},
                                     {1, 0, sumBits, 400},
                                     {1, 0, sumBits, 200}})
        {
            makers.emplace_back([&, plan, codeBits] {
                return MapTrees(model, specification.encodings, plan, codeBits);
            });
        }
        return makers;
    }
    for (const DensePlan& plan : {DensePlan{true, 4096, 32},
                                  {true, 1024, 32},
                                  {false, 1024, 32},
                                  {true, 1024, 16},
                                  {false, 512, 16}})
    {
        const bool repeats = model.layers.size() == 1 && plan.steps == 4096;
        if (!repeats && specification.scoreBits.value_or(plan.sumBits) == plan.sumBits)
        {
            makers.emplace_back([&, plan] {
                return MapDense(model, specification.encodings, specification.calibration, plan);
            });
        }
    }
    return makers;
}

/// @return the numbers of chains that are worth a try, those that take the fewest stages first
std::vector<size_t>
ListChains(const Mapping& mapping)
{
    std::vector<size_t> terms; // by layer, of its longest sum
    for (const Layer& layer : mapping.layers)
    {
        std::vector<size_t> counts(mapping.signals.size());
        for (const Lookup& lookup : layer)
        {
            for (const size_t signal : lookup.outputs)
            {
                ++counts[signal];
            }
        }
        terms.push_back(*std::max_element(counts.begin(), counts.end()));
    }
    const auto stages = [&](size_t chains) {
        return std::accumulate(terms.begin(),
                               terms.end(),
                               size_t{0},
                               [&](size_t sum, size_t count) {
                                   return sum + DivideUp(count, chains) +
                                          CeilLog2(std::min(count, chains));
                               });
    };
    std::vector<size_t> list{1};
    for (const size_t chains : {2, 3, 4, 8})
    {
        if (stages(chains) < stages(list[0]))
        {
            list.insert(list.begin(), chains);
        }
    }
    return list;
}

/// @return why a dense model's @p mapping is too coarse, if it is
std::string
CheckAgreement(const Specification& specification, const Mapping& mapping)
{
    size_t agreeing = 0;
    for (const std::vector<double>& sample : specification.calibration)
    {
        std::vector<uint32_t> fields;
        fields.reserve(sample.size());
        for (size_t i = 0; i < sample.size(); ++i)
        {
            fields.push_back(specification.encodings[i].Encode(sample[i]));
        }
        agreeing += RunDense(mapping, fields) == specification.model->Classify(sample) ? 1 : 0;
    }
    const size_t count = specification.calibration.size();
    return static_cast<double>(agreeing) >= LEAST_AGREEMENT * static_cast<double>(count)
               ? ""
               : Concat("the tables that fit give the model's class for only ",
                        agreeing,
                        " of ",
                        count,
                        " samples");
}

/// @return whether no placement can have room for so many tables
bool
IsHopeless(const Mapping& mapping, const pisa::Target& target)
{
    size_t tables = 0;
    for (const Layer& layer : mapping.layers)
    {
        tables += layer.size();
    }
    return tables > uint64_t{target.stages} *
                        std::min<uint64_t>(target.perStage[pisa::TABLES], pisa::UNLIMITED);
}

Attempt
Place(const Specification& specification,
      const Mapping* mapping,
      size_t chains,
      const pisa::Target& target)
{
    Attempt attempt{{}, BuildProgram(specification, mapping, chains), {}, {}};
    attempt.fit = pisa::FitProgram(attempt.built.program, target);
    if (!attempt.fit.violations.empty())
    {
        const pisa::Violation& first = attempt.fit.violations[0];
        attempt.problem = Concat(first.message, " [", first.limit, "]");
    }
    return attempt;
}

/// @param forUse whether the best is wanted, or only whether any has room
Attempt
Search(const Specification& specification, const pisa::Target& target, bool forUse)
{
    if (!specification.model)
    {
        return Place(specification, nullptr, 1, target);
    }
    Attempt best{{}, {}, {}, "its tables or their codes are far too large"};
    best.fit.target = target;
    const auto rank = [](const Attempt& attempt) {
        return std::tuple(!attempt.mapping,
                          !attempt.problem.empty(),
                          attempt.fit.violations.size(),
                          attempt.fit.stages.size());
    };
    for (const Maker& make : ListMappings(specification, target))
    {
        const std::optional<Mapping> mapping = make();
        for (const size_t chains : mapping && !IsHopeless(*mapping, target) ? ListChains(*mapping)
                                                                            : std::vector<size_t>())
        {
            Attempt attempt = Place(specification, &*mapping, chains, target);
            const bool fits = attempt.problem.empty();
            attempt.problem =
                fits && forUse ? CheckAgreement(specification, *mapping) : attempt.problem;
            attempt.mapping.emplace();
            if (rank(attempt) < rank(best))
            {
                best = std::move(attempt);
                best.mapping = mapping;
            }
            if (best.problem.empty() && (!forUse || best.fit.stages.size() < target.stages))
            {
                return best;
            }
            if (fits)
            {
                break;
            }
        }
    }
    return best;
}

void
CutDepth(ml::Tree& tree, size_t depth)
{
    std::vector<size_t> depths(tree.size());
    const auto source = [&](size_t id) {
        const bool isCut = depths[id] == depth;
        while (isCut && tree[id].scores.empty())
        {
            id = tree[id].yes;
        }
        if (tree[id].scores.empty())
        {
            depths[tree[id].yes] = depths[tree[id].no] = depths[id] + 1;
        }
        return tree[id];
    };
    tree = ml::TreeCopier().Copy(0, source);
}

/// @return the classes, if boosting has grown a tree for each of them in every round; or else 1
size_t
CountTreesOfRound(const ml::Model& model)
{
    for (size_t i = 0; i < model.trees.size(); ++i)
    {
        for (const ml::TreeNode& node : model.trees[i])
        {
            for (size_t other = 0; other < node.scores.size(); ++other)
            {
                if (other != i % model.classes && node.scores[other] != 0)
                {
                    return 1;
                }
            }
        }
    }
    return model.trees.size() % model.classes == 0 ? model.classes : 1;
}

void
NarrowLayers(std::vector<ml::LayerWeights>& layers, size_t width)
{
    for (size_t i = 0; i + 1 < layers.size(); ++i)
    {
        layers[i].bias.resize(std::min(width, layers[i].bias.size()));
        layers[i].rows.resize(layers[i].bias.size());
        for (std::vector<double>& row : layers[i + 1].rows)
        {
            row.resize(layers[i].bias.size());
        }
    }
}

void
KeepFirstFeatures(Specification& specification, size_t count)
{
    specification.encodings.resize(count);
    specification.features.resize(std::min(count, specification.features.size()));
    for (size_t i = 0; specification.model && i < specification.model->layers[0].rows.size(); ++i)
    {
        specification.model->layers[0].rows[i].resize(count);
    }
}

/// Tries smaller forms of a specification.
struct Adviser
{
    const Specification& specification;
    const pisa::Target& target;
    std::vector<std::string> advice{};

    /// Finds the largest size below @p present that fits, and tells it as @p word does.
    void Try(size_t present,
             const std::function<void(Specification&, size_t)>& shrink,
             const std::function<std::string(size_t)>& word)
    {
        size_t fitting = 0;
        // From below, since a large misfit takes the longest.
        for (size_t failing = present; fitting + 1 < failing;)
        {
            const size_t size = std::min(2 * fitting + 1, (fitting + failing) / 2);
            Specification smaller = specification;
            shrink(smaller, size);
            (Search(smaller, target, false).problem.empty() ? fitting : failing) = size;
        }
        advice.insert(advice.end(), fitting > 0 ? 1 : 0, word(fitting));
    }

    void TryTrees(const ml::Model& model)
    {
        const size_t step = CountTreesOfRound(model);
        const size_t rounds = model.trees.size() / step;
        const char* unit = step == 1 ? " trees" : " rounds";
        Try(
            rounds,
            [&](Specification& smaller, size_t count) {
                smaller.model->trees.resize(count * step);
            },
            [&](size_t count) { return Concat(count, " of its ", rounds, unit); });
        // The frameworks' defaults are too large in both ways.
        constexpr size_t FEW = 5;
        for (const size_t count : rounds > 4 * FEW ? std::vector{rounds, FEW} : std::vector{rounds})
        {
            Try(
                ml::FindDepth(model),
                [&](Specification& smaller, size_t depth) {
                    smaller.model->trees.resize(count * step);
                    for (ml::Tree& tree : smaller.model->trees)
                    {
                        CutDepth(tree, depth);
                    }
                },
                [&](size_t depth) {
                    return count == rounds ? Concat("a depth of ", depth)
                                           : Concat(count, unit, " of depth ", depth);
                });
        }
        Try(
            specification.scoreBits.value_or(32) / 16,
            [](Specification& smaller, size_t /* halves */) { smaller.scoreBits = 16; },
            [](size_t /* halves */) { return "--score-bits=16, which may change close verdicts"; });
    }

    void TryNeurons(const std::vector<ml::LayerWeights>& layers)
    {
        size_t widest = 0;
        for (size_t i = 0; i + 1 < layers.size(); ++i)
        {
            widest = std::max(widest, layers[i].rows.size());
        }
        Try(
            widest,
            [](Specification& smaller, size_t width) {
                NarrowLayers(smaller.model->layers, width);
            },
            [](size_t width) { return Concat("hidden layers of ", width, " neurons"); });
    }
};

} // namespace

Attempt
FindProgram(const Specification& specification, const pisa::Target& target)
{
    return Search(specification, target, true);
}

std::string
Advise(const Specification& specification, const Attempt& attempt)
{
    if (attempt.mapping && attempt.fit.violations.empty())
    {
        return "train with more regularisation, or on features of less skewed ranges";
    }
    Specification light = specification;
    light.calibration.resize(std::min<size_t>(light.calibration.size(), 100));
    Adviser adviser{light, attempt.fit.target};
    const std::optional<ml::Model>& model = specification.model;
    if (model && model->layers.empty())
    {
        adviser.TryTrees(*model);
    }
    else
    {
        const size_t features = specification.encodings.size();
        adviser.TryNeurons(model ? model->layers : std::vector<ml::LayerWeights>());
        adviser.Try(features, KeepFirstFeatures, [&](size_t count) {
            return Concat("the first ", count, " of its ", features, " features");
        });
    }
    adviser.Try(
        specification.flows.packets > 0 ? CeilLog2(specification.flows.slots) : 0,
        [](Specification& smaller, size_t bits) { smaller.flows.slots = 1U << bits; },
        [](size_t bits) { return Concat("--flow-slots=", 1U << bits); });
    const bool treatsFlows = specification.flows.packets > 0 &&
                             std::any_of(light.treatments.begin(),
                                         light.treatments.end(),
                                         [](const Treatment& one) { return one.drop || one.mark; });
    adviser.Try(
        treatsFlows ? 2 : 0,
        [](Specification& smaller, size_t /* size */) {
            smaller.treatments.assign(smaller.treatments.size(), {std::nullopt, false, true});
        },
        [](size_t /* size */) { return "--report in place of --mark and --drop"; });
    return adviser.advice.empty()
               ? "no one change is enough; it needs fewer classes or features, and a smaller model"
               : "it fits with " + Join(adviser.advice, ", or with ");
}

} // namespace ns3::innet::classifier
