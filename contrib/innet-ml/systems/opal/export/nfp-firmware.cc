// SPDX-License-Identifier: GPL-2.0-only

#include "nfp-firmware.h"

#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

/// One size of the firmware.
struct FirmwareSize
{
    std::string macro;   ///< In the firmware; empty if its name is not known.
    std::string flag;    ///< In the simulator.
    std::string meaning; ///< What it counts.
    uint32_t value;      ///< How many.
};

/// @return what --scheduler calls @p scheduler
std::string
NameScheduler(OpalScheduler scheduler)
{
    return std::array{"balanced", "naive", "stride"}.at(static_cast<size_t>(scheduler));
}

std::vector<FirmwareSize>
ListSizes(const OpalLimits& limits)
{
    std::vector<FirmwareSize> sizes{
        {"RL_DIMENSION_MAX", "max-dims", "values in a state", limits.stateDims},
        {"MAX_ACTIONS", "max-actions", "actions", limits.actions},
        {"MAX_TILES_PER_DIM", "max-tiles", "tiles along a dimension", limits.tilesPerDim},
        {"MAX_TILINGS_PER_SET", "max-tilings", "tilings in a set", limits.tilingsPerSet},
        {"", "max-traces", "stored traces", limits.traces},
        {"", "max-rewards", "stored rewards", limits.rewards},
        {"", "ring-slots", "buffers in each of the IN and OUT rings", limits.ringSlots}};
    for (size_t tier = 0; tier < OPAL_TIERS; ++tier)
    {
        const std::string memory = ToString(OPAL_TIER_MEMORY[tier]);
        sizes.push_back({Concat("T", tier + 1, "_MAX_SETS"),
                         Concat("max-", memory, "-sets"),
                         "sets in " + memory,
                         limits.sets[tier]});
        sizes.push_back({Concat("T", tier + 1, "_MAX_DIMS"),
                         Concat("max-", memory, "-dims"),
                         "dimensions of a set in " + memory,
                         limits.setDims[tier]});
    }
    return sizes;
}

} // namespace

std::string
FormatFirmwareSizes(const OpalLimits& limits)
{
    const std::vector<FirmwareSize> sizes = ListSizes(limits);
    const std::vector<FirmwareSize> published = ListSizes({});
    std::string text = "/* The sizes to compile OPaL's firmware with. configure.sh puts them into "
                       "its source. */\n#ifndef OPAL_BUILD_H\n#define OPAL_BUILD_H\n\n";
    for (size_t i = 0; i < sizes.size(); ++i)
    {
        if (!sizes[i].macro.empty())
        {
            // C has no empty arrays.
            text += Concat("#define ", sizes[i].macro, " ", std::max(sizes[i].value, 1U)) +
                    Concat(" /* published: ", published[i].value, " ", sizes[i].meaning, " */\n");
        }
    }
    return text + "\n#endif\n";
}

std::string
FormatFirmwareChoices(const OpalBuild& build)
{
    const bool coop = build.design == OpalDesign::COOP;
    std::string text =
        Concat("| choice | this design |\n|---|---|\n| program | ", coop ? "CoOp" : "Ind", " |\n") +
        Concat("| ", coop ? "minions" : "contexts", " | ", build.workers, " |\n") +
        Concat("| type of a value | `int", build.bits, "_t` |\n");
    if (coop)
    {
        const bool naive = build.scheduler == OpalScheduler::NAIVE;
        text += Concat("| scheduler | ", naive ? "chunk" : NameScheduler(build.scheduler), " |\n");
    }
    const std::vector<FirmwareSize> sizes = ListSizes(build.limits);
    const std::vector<FirmwareSize> published = ListSizes({});
    for (size_t i = 0; i < sizes.size(); ++i)
    {
        if (sizes[i].macro.empty())
        {
            text += Concat("| ", sizes[i].meaning, " | ", sizes[i].value) +
                    Concat(" (published: ", published[i].value, ") |\n");
        }
    }
    return text;
}

std::string
FormatBuildFlags(const OpalBuild& build)
{
    std::string flags = Concat("--design=", build.design == OpalDesign::COOP ? "coop" : "ind") +
                        Concat(" --bits=", build.bits, " --workers=", build.workers);
    if (build.scheduler != OpalScheduler::BALANCED)
    {
        flags += Concat(" --scheduler=", NameScheduler(build.scheduler));
    }
    const std::vector<FirmwareSize> sizes = ListSizes(build.limits);
    const std::vector<FirmwareSize> published = ListSizes({});
    for (size_t i = 0; i < sizes.size(); ++i)
    {
        if (sizes[i].value != published[i].value)
        {
            flags += Concat(" --", sizes[i].flag, "=", sizes[i].value);
        }
    }
    return flags;
}

} // namespace ns3::innet
