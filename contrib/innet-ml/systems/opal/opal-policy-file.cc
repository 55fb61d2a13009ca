// SPDX-License-Identifier: GPL-2.0-only
// Policies as files; see opal-files.h.

#include "opal-files.h"
#include "opal-packets.h"
#include "opal-presets.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/rl-policy-file.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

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
        else if (const int64_t raw = item.AsInteger(); format.Fits(raw))
        {
            *to++ = static_cast<int32_t>(raw);
        }
        else
        {
            item.Fail(Concat(raw, " does not fit ", format.bits, " bits"));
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

std::vector<int32_t>
ParseToolPolicy(const Document& file, const OpalSetup& setup, const OpalTiling& tiling)
{
    const auto& [kind, body] = GetVariant(file, "Quantised", "Float");
    RequireShape(body, DescribeTileShape(setup, tiling));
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

/// @return the part with tiles of a file that is not the control tool's
const Document&
FindTiles(const Document& file)
{
    if (!file.IsMap() || !(file.Has("format") || file.Has("policies")))
    {
        file.Fail(R"(expected a policy: with the key "format", or OPaL's "Quantised" or "Float")");
    }
    return FindPolicies(file, "tiles");
}

/// @return the sets of @p shape, each in the nearest memory that has room and keeps their order
OpalTiling
ReadShapeSets(const Document& shape, const OpalLimits& limits)
{
    OpalTiling tiling;
    uint32_t location = 0;
    uint32_t used = 0;
    for (const Document& dims : shape.At("sets").GetItems())
    {
        OpalSet& set = tiling.emplace_back();
        for (const Document& dim : dims.GetItems())
        {
            set.dims.push_back(dim.AsUnsigned(UINT16_MAX));
        }
        while (location + 1 < OPAL_TIERS &&
               (used >= limits.sets[location] || set.dims.size() > limits.setDims[location]))
        {
            ++location;
            used = 0;
        }
        set.location = location;
        ++used;
    }
    return tiling;
}

OpalSetup
ReadShapeSetup(const Document& shape, const OpalBuild& build)
{
    OpalSetup setup;
    const auto fractionBits = shape.At("fraction_bits").AsUnsigned(build.bits - 1);
    const FixedFormat format{build.bits, static_cast<unsigned>(fractionBits)};
    setup.sarsa.format = format;
    for (size_t dim = 0; dim < shape.At("mins").GetItems().size(); ++dim)
    {
        setup.mins.push_back(format.FromDouble(shape.At("mins").At(dim).AsReal()));
        setup.maxes.push_back(format.FromDouble(shape.At("maxes").At(dim).AsReal()));
    }
    setup.actions = shape.At("actions").AsUnsigned(UINT16_MAX);
    setup.tilesPerDim = shape.At("tiles_per_dim").AsUnsigned(UINT16_MAX);
    setup.tilingsPerSet = shape.At("tilings_per_set").AsUnsigned(UINT16_MAX);
    return setup;
}

} // namespace

bool
IsOpalPolicy(const Document& file)
{
    return file.IsMap() && (file.Has("Quantised") || file.Has("Float"));
}

std::vector<std::vector<int32_t>>
ParsePolicies(const Document& file, const OpalSetup& setup, const OpalTiling& tiling)
{
    if (IsOpalPolicy(file))
    {
        return {ParseToolPolicy(file, setup, tiling)};
    }
    const Document& part = FindTiles(file);
    RequireShape(part, DescribeTileShape(setup, tiling));
    std::vector<std::vector<int32_t>> policies;
    for (const Document& list : part.At("policies").GetItems())
    {
        policies.push_back(
            ReadPolicyValues(list, CountPolicyValues(setup, tiling), setup.sarsa.format));
    }
    return policies;
}

std::vector<int32_t>
ParsePolicy(const Document& file, const OpalSetup& setup, const OpalTiling& tiling)
{
    return ParsePolicies(file, setup, tiling).front();
}

Document
DescribeTileShape(const OpalSetup& setup, const OpalTiling& tiling)
{
    Document shape = DescribeShape(GetSpace(setup), setup.sarsa.format);
    shape.Set("tiles_per_dim", setup.tilesPerDim);
    shape.Set("tilings_per_set", setup.tilingsPerSet);
    Document& sets = shape.Set("sets", Document::List());
    for (const OpalSet& set : SortTiling(tiling))
    {
        sets.Append(Document::ListOf(set.dims));
    }
    return shape;
}

std::optional<OpalConfig>
MakeConfigForPolicy(const Document& file, const OpalBuild& build)
{
    const Document& part =
        IsOpalPolicy(file) ? GetVariant(file, "Quantised", "Float").second : FindTiles(file);
    const Document* shape = part.Find("shape");
    if (shape == nullptr)
    {
        return std::nullopt;
    }
    OpalConfig config{ReadShapeSetup(*shape, build), ReadShapeSets(*shape, build.limits), {}};
    WithContext(shape->Where(), [&] { CheckConfig(config, build); });
    SetUsualRates(config);
    return config;
}

std::string
FormatPolicy(const OpalConfig& config)
{
    OpalConfig full = config;
    full.policy.resize(CountPolicyValues(config.setup, config.tiling));
    const std::string start = Concat(R"({"Quantised": {"shape": )",
                                     DescribeTileShape(config.setup, config.tiling).ToJson(false),
                                     R"(, "data": )");
    if (config.setup.sarsa.format.bits == 32)
    {
        return start + R"({"Dense": )" + FormatValues(full.policy) + "}}}\n";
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
    return Concat(start, R"({"Sparse": [)", "\n", Join(entries, ",\n"), "\n]}}}\n");
}

} // namespace ns3::innet
