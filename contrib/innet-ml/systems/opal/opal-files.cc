// SPDX-License-Identifier: GPL-2.0-only

#include "opal-files.h"

#include "opal-packets.h"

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

/// @return the one member of @p map, which serde writes for an enumeration
const Document::Member&
GetVariant(const Document& map, const std::string& first, const std::string& second)
{
    if (!map.IsMap() || map.GetMembers().size() != 1 || !(map.Has(first) || map.Has(second)))
    {
        map.Fail(Concat("expected an object with the one key \"", first, "\" or \"", second, "\""));
    }
    return map.GetMembers().front();
}

/// Store the weights of @p list from @p to on. With a @p quantiser, they are real numbers.
void
ParseWeights(const Document& list, const Document* quantiser, FixedFormat format, int32_t* to)
{
    constexpr double MOST = std::numeric_limits<float>::max();
    for (const Document& item : list.GetItems())
    {
        if (quantiser)
        {
            // The tool multiplies in single precision, truncates and saturates.
            const float product = static_cast<float>(item.AsReal(-MOST, MOST)) *
                                  static_cast<float>(quantiser->AsReal(0, MOST));
            *to++ = FixedFormat{format.bits, 0}.FromDouble(product);
        }
        else
        {
            *to++ = ParseValue(item, format);
        }
    }
}

std::string
FormatValues(const std::vector<int32_t>& values)
{
    std::string text = "[";
    for (const int32_t value : values)
    {
        text += text.size() > 1 ? "," : "";
        text += std::to_string(value);
    }
    return text + "]";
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

std::vector<int32_t>
ParsePolicy(const Document& file, const OpalSetup& setup, const OpalTiling& tiling)
{
    const auto& [kind, body] = GetVariant(file, "Quantised", "Float");
    const Document* quantiser = kind == "Float" ? &body.At("quantiser") : nullptr;
    const auto& [layout, data] = GetVariant(body.At("data"), "Dense", "Sparse");
    std::vector<int32_t> policy(CountPolicyValues(setup, tiling));
    if (layout == "Dense")
    {
        if (data.GetItems().size() != policy.size())
        {
            data.Fail(Concat("has ",
                             data.GetItems().size(),
                             " values, and the tiling needs ",
                             policy.size()));
        }
        ParseWeights(data, quantiser, setup.sarsa.format, policy.data());
        return policy;
    }
    for (const Document& entry : data.GetItems())
    {
        const uint64_t offset = entry.At("offset").AsUnsigned(UINT32_MAX);
        const uint64_t end = offset + entry.At("data").GetItems().size();
        if (end > policy.size())
        {
            entry.At("offset").Fail(Concat("the entry ends at ",
                                           end,
                                           ", and the policy has ",
                                           policy.size(),
                                           " values"));
        }
        ParseWeights(entry.At("data"), quantiser, setup.sarsa.format, policy.data() + offset);
    }
    return policy;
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

std::string
FormatPolicy(const OpalConfig& config)
{
    OpalConfig full = config;
    full.policy.resize(CountPolicyValues(config.setup, config.tiling));
    if (config.setup.sarsa.format.bits == 32)
    {
        return R"({"Quantised": {"data": {"Dense": )" + FormatValues(full.policy) + "}}}\n";
    }
    std::vector<std::string> entries;
    for (const OpalPolicyBlock& block : SplitPolicy(full))
    {
        entries.push_back(Concat(R"({"offset": )",
                                 block.offset,
                                 R"(, "data": )",
                                 FormatValues(block.values),
                                 "}"));
    }
    return Concat(R"({"Quantised": {"data": {"Sparse": [)", "\n", Join(entries, ",\n"), "\n]}}}\n");
}

} // namespace ns3::innet
