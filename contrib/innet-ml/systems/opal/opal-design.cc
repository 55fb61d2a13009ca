// SPDX-License-Identifier: GPL-2.0-only
// The "opal" section of design.json; see opal-files.h.

#include "opal-files.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr int SECTION_FORMAT = 1;

/// The limits that are one number, by their key in design.json.
constexpr std::array<std::pair<const char*, uint32_t OpalLimits::*>, 7> LIMIT_KEYS{
    {{"actions", &OpalLimits::actions},
     {"tilings_per_set", &OpalLimits::tilingsPerSet},
     {"tiles_per_dim", &OpalLimits::tilesPerDim},
     {"state_dims", &OpalLimits::stateDims},
     {"traces", &OpalLimits::traces},
     {"rewards", &OpalLimits::rewards},
     {"ring_slots", &OpalLimits::ringSlots}}};

constexpr std::array<const char*, 3> SCHEDULER_NAMES{"balanced", "naive", "stride"};

} // namespace

Document
DescribeOpal(const OpalBuild& build, const OpalConfig& config)
{
    Document limits = Document::Map({{"sets", Document::ListOf(build.limits.sets)},
                                     {"set_dims", Document::ListOf(build.limits.setDims)}});
    for (const auto& [key, member] : LIMIT_KEYS)
    {
        limits.Set(key, build.limits.*member);
    }
    return Document::Map({
        {"format", SECTION_FORMAT},
        {"design", build.design == OpalDesign::COOP ? "coop" : "ind"},
        {"bits", build.bits},
        {"workers", build.workers},
        {"scheduler", SCHEDULER_NAMES.at(static_cast<size_t>(build.scheduler))},
        {"limits", limits},
        {"setup", DescribeSetup(config.setup)},
        {"tiling", DescribeTiling(config.tiling)},
        {"policy", ParseJson(FormatPolicy(config), "policy")},
    });
}

OpalBuild
ReadOpalBuild(const Document& section)
{
    section.RequireFormat(SECTION_FORMAT);
    OpalBuild build;
    const Document& design = section.At("design");
    if (design.AsText() != "coop" && design.AsText() != "ind")
    {
        design.Fail("expected coop or ind");
    }
    build.design = design.AsText() == "ind" ? OpalDesign::IND : OpalDesign::COOP;
    build.bits = section.At("bits").AsUnsigned(UINT8_MAX);
    build.workers = section.At("workers").AsUnsigned(UINT16_MAX);
    const auto* name =
        std::find(SCHEDULER_NAMES.begin(), SCHEDULER_NAMES.end(), section.At("scheduler").AsText());
    if (name == SCHEDULER_NAMES.end())
    {
        section.At("scheduler").Fail("expected balanced, naive or stride");
    }
    build.scheduler = static_cast<OpalScheduler>(name - SCHEDULER_NAMES.begin());
    const Document& limits = section.At("limits");
    for (const auto& [key, member] : LIMIT_KEYS)
    {
        build.limits.*member = limits.At(key).AsUnsigned(UINT32_MAX);
    }
    for (size_t tier = 0; tier < OPAL_TIERS; ++tier)
    {
        build.limits.sets[tier] = limits.At("sets").At(tier).AsUnsigned(UINT8_MAX);
        build.limits.setDims[tier] = limits.At("set_dims").At(tier).AsUnsigned(UINT8_MAX);
    }
    CheckBuild(build);
    return build;
}

OpalConfig
ReadOpalConfig(const Document& section)
{
    const OpalBuild build = ReadOpalBuild(section);
    OpalConfig config;
    config.setup = ParseSetup(section.At("setup"), build);
    config.tiling = ParseTiling(section.At("tiling"), config.setup, build.limits);
    config.policy = ParsePolicy(section.At("policy"), config.setup, config.tiling);
    return config;
}

} // namespace ns3::innet
