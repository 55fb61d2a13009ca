// SPDX-License-Identifier: GPL-2.0-only

#include "nfp-notes.h"

#include "nfp-firmware.h"

#include "ns3/cli-export-files.h"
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

/// @return a sentence on the dimension that tells flows apart, if there is one
std::string
DescribeFlowKey(const SarsaSettings& sarsa)
{
    return sarsa.stateKey.kind != KeySource::FIELD
               ? ""
               : Concat(" Value ", sarsa.stateKey.body, ", counted from 0, is the flow's key.");
}

std::string
FormatTestRow(const NfpTest& test)
{
    const std::set<uint32_t> actions(test.actions.begin() + 1, test.actions.end());
    return Concat("| `", test.folder, "/` | ", test.ownPolicy ? "the agent's" : "its own", " | ") +
           Concat(actions.size(), " of ", test.config.setup.actions, " |\n");
}

std::string
FormatTestFlags(const NfpTest& test)
{
    const std::string in = test.folder + "/";
    return Concat(" --setup=", in, "setup.json --tiling=tiling.json") +
           Concat(" --policy=", test.ownPolicy ? "" : in, "policy.json") +
           Concat(" --environment=", in, "states.csv\n");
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
FormatNfpReadme(const OpalBuild& build, const OpalConfig& config, const std::vector<NfpTest>& tests)
{
    const std::string run = "innet run opal " + FormatBuildFlags(build);
    std::string rows;
    std::string commands = run + " --replay=control.pcap --requests=100\n";
    for (const NfpTest& test : tests)
    {
        rows += FormatTestRow(test);
        commands += run + FormatTestFlags(test);
    }
    const SarsaSettings& sarsa = config.setup.sarsa;
    return FillTemplate(
#include "nfp-readme.md.in.inc"
        ,
        {{"UNTESTED", NFP_UNTESTED},
         {"TRAINING", DescribeTraining(config.policy)},
         {"DIMENSIONS", Concat(config.setup.mins.size())},
         {"BITS", Concat(sarsa.format.bits)},
         {"FRACTION_BITS", Concat(sarsa.format.fractionBits)},
         {"KEY", DescribeFlowKey(sarsa)},
         {"CHOICES", FormatFirmwareChoices(build)},
         {"TESTS", rows},
         {"COMMANDS", commands},
         {"SLIPS", Join(ListSlips(build, config), "\n- ")}});
}

} // namespace ns3::innet
