// SPDX-License-Identifier: GPL-2.0-only

#include "nfp-notes.h"

#include "ns3/innet-text.h"
#include "ns3/opal-schedule.h"

#include <algorithm>
#include <set>

namespace ns3::innet
{

namespace
{

constexpr uint32_t NFP_CONTEXTS = 8;

/// @return the tiled dimensions whose top end falls into one tile too many
std::vector<std::string>
ListSpillingDims(const OpalConfig& config)
{
    const TileCoding coding = MakeTileCoding(config.setup, config.tiling);
    std::set<uint32_t> tiled;
    for (const OpalSet& set : config.tiling)
    {
        tiled.insert(set.dims.begin(), set.dims.end());
    }
    std::vector<std::string> dims;
    for (const uint32_t dim : tiled)
    {
        if (MakeTileAxis(coding, dim).Spills(coding.tilesPerDim))
        {
            dims.push_back(std::to_string(dim));
        }
    }
    return dims;
}

/// @return the flags that make the simulator run @p build
std::string
FormatBuildFlags(const OpalBuild& build)
{
    const OpalLimits& limits = build.limits;
    const OpalLimits usual;
    std::string flags = Concat("--design=",
                               build.design == OpalDesign::COOP ? "coop" : "ind",
                               " --bits=",
                               build.bits);
    const auto add = [&](const std::string& name, uint32_t value, uint32_t otherwise) {
        flags += value == otherwise ? "" : Concat(" --max-", name, "=", value);
    };
    add("actions", limits.actions, usual.actions);
    add("tiles", limits.tilesPerDim, usual.tilesPerDim);
    add("tilings", limits.tilingsPerSet, usual.tilingsPerSet);
    add("dims", limits.stateDims, usual.stateDims);
    add("rewards", limits.rewards, usual.rewards);
    for (size_t tier = 0; tier < OPAL_TIERS; ++tier)
    {
        add(ToString(OPAL_TIER_MEMORY[tier]) + "-sets", limits.sets[tier], usual.sets[tier]);
        add(ToString(OPAL_TIER_MEMORY[tier]) + "-dims", limits.setDims[tier], usual.setDims[tier]);
    }
    return flags;
}

} // namespace

std::vector<std::string>
ListSlips(const OpalBuild& build, const OpalConfig& config)
{
    const SarsaSettings& sarsa = config.setup.sarsa;
    const bool coop = build.design == OpalDesign::COOP;
    const bool keyed =
        sarsa.stateKey.kind == KeySource::FIELD || sarsa.rewardKey.kind == KeySource::FIELD;
    const size_t tasks = ListTasks(config.setup, config.tiling).size();
    const uint32_t minions = CountMinions(build, config.setup);
    const bool overfills = coop && build.scheduler == OpalScheduler::BALANCED &&
                           minions >= NFP_CONTEXTS && minions % NFP_CONTEXTS >= NFP_CONTEXTS - 2 &&
                           tasks > 1;
    const std::vector<std::string> spilling = ListSpillingDims(config);

    const std::vector<std::pair<bool, std::string>> slips{
        {sarsa.learn,
         "The published firmware adds each update to the new action's weights, not the stored "
         "action's, so it learns differently."},
        {sarsa.learn && coop,
         "The published CoOp stores 0 as a step's value, because it has cleared its accumulators "
         "by then."},
        {sarsa.learn && keyed,
         "The published firmware treats a Field key as a constant, so all flows share one trace or "
         "reward."},
        {!coop && tasks > 1,
         "The published Ind sums only the first tile that a state hits, so its actions will differ "
         "from the expected ones."},
        {!coop && build.bits < 32,
         Concat("The published Ind sums in ",
                build.bits,
                " bits, where the simulator sums in 32; large sums wrap.")},
        {overfills,
         Concat("With ",
                minions,
                " minions, the published balanced scheduler may overfill one and lose tasks (2 to "
                "5 of the paper's 129), which changes actions.")},
        {!spilling.empty(),
         "The range of these dimensions is no multiple of the tile width, so its top end spills "
         "into the next tile, on the card as in the simulator: " +
             Join(spilling, ", ") + "."},
        {sarsa.epsilon == 0,
         Concat("Epsilon 0 still explores once in ",
                sarsa.format.One(),
                " actions, on the card as in the simulator.")},
        {build.bits < 32,
         "The control tool's dense encoder steps 4 bytes a value at any width, so policy.json is "
         "sparse."},
        {true,
         "Some versions of the control tool leave the worker limit out of a setup packet. "
         "control.pcap has it, as the firmware expects."},
    };
    std::vector<std::string> found;
    for (const auto& [applies, text] : slips)
    {
        if (applies)
        {
            found.push_back(text);
        }
    }
    return found;
}

std::string
FormatNfpReadme(const OpalBuild& build, const std::vector<std::string>& slips)
{
    const std::string run = "    innet run opal " + FormatBuildFlags(build);
    return Concat("# An OPaL agent for a Netronome NFP\n\n**",
                  NFP_UNTESTED,
                  R"(**
The formats follow the source of OPaL (FelixMcFelix/pdp-rl-paper), whose firmware you need too.

| file | holds |
|---|---|
| `setup.json`, `tiling.json`, `policy.json` | the agent, for OPaL's control tool |
| `control.pcap` | the same as packets, 1 ms apart |
| `opal.p4`, `opal.p4cfg` | the packet path and its rules |
| `opal-build.h` | the sizes and choices to compile the firmware with; the names are ours |
| `test/` | states, and the actions that the card should choose |

## Loading

Build the firmware with the constants of `opal-build.h`: neither it nor its tool checks a limit.
Build `opal.p4` with a plugin whose `pif_plugin_opal_submit` puts the packet into the IN ring, and
load it with `opal.p4cfg`. Then send `control.pcap` to either port, or run:

    control setup setup.json
    control tiling tiling.json
    control insert-policy policy.json setup.json tiling.json

## Testing

Send `test/states.pcap`: the packet of `test/setup.json`, which stops learning and exploring, and
then each state. The OUT ring should give the actions in `test/states.json`, whose states are as
`control state` takes them. The first has no action: it only lets epsilon decay.
`test/states.csv` holds the same in real units.

The simulator reads the same files. The second command is that test:

)",
                  run,
                  " --replay=control.pcap\n",
                  run,
                  " --setup=test/setup.json --tiling=tiling.json --policy=policy.json "
                  "--environment=test/states.csv\n\n"
                  "## What would affect this design\n\nThe simulator learns as the paper's "
                  "Algorithm 1 does. Later versions of OPaL may have fixed these.\n\n- ",
                  Join(slips, "\n- "),
                  "\n");
}

} // namespace ns3::innet
