// SPDX-License-Identifier: GPL-2.0-only

#include "opal-files.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <utility>

namespace ns3::innet
{

namespace
{

[[noreturn]] void
Refuse(const Document& file, const OpalFault& fault)
{
    const Document& value = file.At(fault.key);
    fault.Throw((fault.index ? value.At(*fault.index) : value).Where());
}

int32_t
ParseValue(const Document& value, FixedFormat format)
{
    const int64_t raw = value.AsInteger();
    if (!format.Fits(raw))
    {
        value.Fail(Concat(raw, " does not fit ", format.bits, " bits"));
    }
    return static_cast<int32_t>(raw);
}

StateVector
ParseBounds(const Document& list, size_t dims, FixedFormat format)
{
    if (list.GetItems().size() != dims)
    {
        list.Fail(Concat("has ", list.GetItems().size(), " values, and n_dims is ", dims));
    }
    StateVector bounds;
    for (const Document& item : list.GetItems())
    {
        bounds.push_back(ParseValue(item, format));
    }
    return bounds;
}

KeySource
ParseKey(const Document& key, FixedFormat format)
{
    if (key.IsText() && key.AsText() == "Shared")
    {
        return {};
    }
    if (!key.IsMap() || key.Has("Field") == key.Has("Value"))
    {
        key.Fail(R"(expected "Shared", {"Field": dimension} or {"Value": constant})");
    }
    return key.Has("Field") ? KeySource{KeySource::FIELD, ParseValue(key.At("Field"), {})}
                            : KeySource{KeySource::VALUE, ParseValue(key.At("Value"), format)};
}

Document
DescribeKey(KeySource key)
{
    if (key.kind == KeySource::SHARED)
    {
        return "Shared";
    }
    return Document::Map({{key.kind == KeySource::FIELD ? "Field" : "Value", key.body}});
}

} // namespace

OpalSetup
ParseSetup(const Document& file, const OpalBuild& build)
{
    OpalSetup setup;
    SarsaSettings& sarsa = setup.sarsa;
    sarsa.format = {build.bits,
                    static_cast<unsigned>(file.At("quantiser_shift").AsUnsigned(UINT8_MAX))};
    sarsa.learn = file.At("do_updates").AsBool();
    setup.writeActions = !file.At("disable_action_writeout").AsBool();
    if (const Document* force = file.Find("force_update_to_happen"))
    {
        sarsa.updateRule = force->AsBool() ? UpdateRule::ALWAYS : UpdateRule::NEVER;
    }
    setup.workerLimit = file.Get("limit_workers", 0).AsUnsigned(UINT16_MAX);
    setup.tilesPerDim = file.At("tiles_per_dim").AsUnsigned(UINT16_MAX);
    setup.tilingsPerSet = file.At("tilings_per_set").AsUnsigned(UINT16_MAX);
    setup.actions = file.At("n_actions").AsUnsigned(UINT16_MAX);
    sarsa.epsilon = ParseValue(file.At("epsilon"), sarsa.format);
    sarsa.alpha = ParseValue(file.At("alpha"), sarsa.format);
    sarsa.gamma = ParseValue(file.At("gamma"), sarsa.format);
    sarsa.epsilonDecay = ParseValue(file.At("epsilon_decay_amt"), sarsa.format);
    sarsa.decayPeriod = file.At("epsilon_decay_freq").AsUnsigned(UINT32_MAX);
    sarsa.stateKey = ParseKey(file.At("state_key"), sarsa.format);
    sarsa.rewardKey = ParseKey(file.At("reward_key"), sarsa.format);
    const size_t dims = file.At("n_dims").AsUnsigned(UINT16_MAX);
    setup.maxes = ParseBounds(file.At("maxes"), dims, sarsa.format);
    setup.mins = ParseBounds(file.At("mins"), dims, sarsa.format);
    if (const auto fault = FindFault(setup, build.limits))
    {
        Refuse(file, *fault);
    }
    return setup;
}

OpalTiling
ParseTiling(const Document& file, const OpalSetup& setup, const OpalLimits& limits)
{
    OpalTiling tiling;
    std::vector<size_t> places; // where each set stands in the file
    bool hasBias = false;
    const std::vector<Document>& entries = file.At("tilings").GetItems();
    for (size_t place = 0; place < entries.size(); ++place)
    {
        OpalSet set;
        for (const Document& dim : entries[place].At("dims").GetItems())
        {
            set.dims.push_back(dim.AsUnsigned(UINT16_MAX));
        }
        if (!set.dims.empty())
        {
            set.location = entries[place].At("location").AsUnsigned(OPAL_TIERS - 1);
        }
        else if (std::exchange(hasBias, true))
        {
            continue; // The tool keeps one bias.
        }
        tiling.push_back(set);
        places.push_back(place);
    }
    if (auto fault = FindFault(tiling, setup, limits))
    {
        fault->index = fault->index ? std::optional(places[*fault->index]) : std::nullopt;
        Refuse(file, *fault);
    }
    return SortTiling(tiling);
}

Document
DescribeSetup(const OpalSetup& setup)
{
    const SarsaSettings& sarsa = setup.sarsa;
    const bool forced = sarsa.updateRule != UpdateRule::WHEN_READY;
    return Document::Map({
        {"quantiser_shift", sarsa.format.fractionBits},
        {"do_updates", sarsa.learn},
        {"disable_action_writeout", !setup.writeActions},
        {"force_update_to_happen",
         forced ? Document(sarsa.updateRule == UpdateRule::ALWAYS) : Document()},
        {"limit_workers", setup.workerLimit > 0 ? Document(setup.workerLimit) : Document()},
        {"n_dims", setup.mins.size()},
        {"tiles_per_dim", setup.tilesPerDim},
        {"tilings_per_set", setup.tilingsPerSet},
        {"n_actions", setup.actions},
        {"epsilon", sarsa.epsilon},
        {"alpha", sarsa.alpha},
        {"gamma", sarsa.gamma},
        {"epsilon_decay_amt", sarsa.epsilonDecay},
        {"epsilon_decay_freq", sarsa.decayPeriod},
        {"state_key", DescribeKey(sarsa.stateKey)},
        {"reward_key", DescribeKey(sarsa.rewardKey)},
        {"maxes", Document::ListOf(setup.maxes)},
        {"mins", Document::ListOf(setup.mins)},
    });
}

Document
DescribeTiling(const OpalTiling& tiling)
{
    Document sets = Document::List();
    for (const OpalSet& set : SortTiling(tiling))
    {
        sets.Append(
            Document::Map({{"dims", Document::ListOf(set.dims)},
                           {"location", set.dims.empty() ? Document() : Document(set.location)}}));
    }
    return Document::Map({{"tilings", sets}});
}

} // namespace ns3::innet
