// SPDX-License-Identifier: GPL-2.0-only

#ifndef OPAL_CONFIG_H
#define OPAL_CONFIG_H

#include "ns3/nic-profile.h"
#include "ns3/rl-packet.h"
#include "ns3/rl-sarsa-learner.h"
#include "ns3/rl-tile-coder.h"

#include <optional>
#include <string>

namespace ns3::innet
{

constexpr size_t OPAL_TIERS = 3; ///< Memories that hold a policy: locations 0, 1 and 2.

constexpr uint32_t OPAL_MAX_WORKERS = 4096; ///< Minions, contexts or processes.

/// A setup packet at 32 bits has 44 bytes, and 8 more for each dimension.
constexpr uint32_t OPAL_MAX_STATE_DIMS = (AGENT_MAX_PAYLOAD - 44) / 8;

/// The memory of each location.
constexpr std::array<NicMemory, OPAL_TIERS> OPAL_TIER_MEMORY{NicMemory::CLS,
                                                             NicMemory::CTM,
                                                             NicMemory::IMEM};

/// How the contexts share the work.
enum class OpalDesign : uint8_t
{
    COOP, ///< A controller spreads each request over all minions (ParSa).
    IND,  ///< Each context serves whole requests, under a read-write lock.
};

/// How CoOp gives tasks to minions.
enum class OpalScheduler : uint8_t
{
    BALANCED, ///< The dearest task to the least loaded minion of the least loaded core.
    NAIVE,    ///< Consecutive blocks.
    STRIDE,   ///< Round robin.
};

/// The sizes that the firmware is compiled for. The defaults are the published firmware's.
struct OpalLimits
{
    uint32_t actions{10};                              ///< In a tile.
    uint32_t tilingsPerSet{8};                         ///< Shifted grids.
    uint32_t tilesPerDim{6};                           ///< Along one dimension.
    uint32_t stateDims{20};                            ///< In a state.
    std::array<uint32_t, OPAL_TIERS> sets{8, 8, 1};    ///< By location; the bias counts in 0.
    std::array<uint32_t, OPAL_TIERS> setDims{1, 2, 4}; ///< In one set, by location.
    uint32_t traces{4096};                             ///< Keys whose last step is stored.
    uint32_t rewards{16};                              ///< Keys that have a reward.
    uint32_t ringSlots{10};                            ///< Buffers in each of IN and OUT.

    /// @return the values that location @p tier has room for
    uint64_t GetCapacity(size_t tier) const;
};

/// What is fixed when the firmware is compiled.
struct OpalBuild
{
    OpalDesign design{OpalDesign::COOP};              ///< CoOp or Ind.
    uint32_t bits{32};                                ///< Of a value: 8, 16 or 32.
    uint32_t workers{31};                             ///< Minions, contexts, or a host's processes.
    OpalScheduler scheduler{OpalScheduler::BALANCED}; ///< For CoOp.
    /// Charge Ind for every tile hit. The measured firmware read only the first, which suits
    /// nothing but its benchmark, since actions come from all.
    bool readAllTiles{true};
    OpalLimits limits; ///< Sizes.
};

/// The content of a setup packet.
struct OpalSetup
{
    SarsaSettings sarsa;       ///< Format, parameters and keys.
    bool writeActions{true};   ///< Whether actions go to the OUT ring.
    uint32_t workerLimit{0};   ///< Minions to use at most; 0 for all.
    uint32_t tilesPerDim{6};   ///< Along one dimension.
    uint32_t tilingsPerSet{8}; ///< Shifted grids.
    uint32_t actions{10};      ///< To choose from.
    StateVector mins;          ///< By dimension.
    StateVector maxes;         ///< By dimension.
};

/// A tiling set, and the memory that holds its weights.
struct OpalSet
{
    std::vector<uint32_t> dims; ///< None for the bias.
    uint32_t location{0};       ///< Index into OPAL_TIER_MEMORY; 0 for the bias.
};

/// The content of a tiling packet. In policy order: at most one bias, then by location.
using OpalTiling = std::vector<OpalSet>;

/// All that is loaded into a running firmware.
struct OpalConfig
{
    OpalSetup setup;             ///< Shape and parameters.
    OpalTiling tiling;           ///< The sets.
    std::vector<int32_t> policy; ///< The weights; empty stands for zeros.
};

/// Why a setup or a tiling cannot be used.
struct OpalFault
{
    std::string key;             ///< As in OPaL's JSON files.
    std::optional<size_t> index; ///< Within that key's list.
    std::string message;         ///< What is wrong.
    bool tooBig{false};          ///< It is well formed, but beyond a limit of the build.

    /// Throw it as a FitError or an InputError, at @p where or else at its key.
    [[noreturn]] void Throw(const std::string& where = "") const;
};

/// @throws InputError unless @p build can be compiled
void CheckBuild(const OpalBuild& build);

/// @return what keeps @p setup from running within @p limits, if anything
std::optional<OpalFault> FindFault(const OpalSetup& setup, const OpalLimits& limits);

/// @return what keeps @p tiling, in any order, from running with a sound @p setup, if anything
std::optional<OpalFault> FindFault(const OpalTiling& tiling,
                                   const OpalSetup& setup,
                                   const OpalLimits& limits);

/// @throws InputError unless @p config can run on @p build
void CheckConfig(const OpalConfig& config, const OpalBuild& build);

/// @return @p tiling in policy order, as OPaL's control tool sends it
OpalTiling SortTiling(OpalTiling tiling);

/// @return the tile coding that a setup and a tiling describe
TileCoding MakeTileCoding(const OpalSetup& setup, const OpalTiling& tiling);

/// @return the policy's values in each location
std::array<uint64_t, OPAL_TIERS> CountTierValues(const OpalSetup& setup, const OpalTiling& tiling);

/// @return the length of the policy
uint64_t CountPolicyValues(const OpalSetup& setup, const OpalTiling& tiling);

} // namespace ns3::innet

#endif // OPAL_CONFIG_H
