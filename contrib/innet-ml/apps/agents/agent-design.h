// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_AGENT_DESIGN_H
#define INNET_AGENT_DESIGN_H

#include "ns3/opal-config.h"
#include "ns3/rl-environment.h"

namespace ns3::innet
{

struct QtaccelAgentSettings;

/// Of states and rewards on their way to any site: values lie within 2,048 of zero.
constexpr FixedFormat AGENT_FORMAT{32, 20};

/// How an agent acts.
enum class AgentMode : uint8_t
{
    LEARN,  ///< It explores less and less, and learns throughout.
    FROZEN, ///< It follows its policy, and leaves it as it is.
    RANDOM, ///< Every action is a random one.
};

/// A task and how to learn it, whatever the site.
struct AgentDesign
{
    /// The number of actions, and bounds that lie within 1,500 of zero and at most 2,000 apart.
    EnvironmentSpace space;
    /// The dimensions that are tiled together. By default all of up to four, or else each alone.
    std::vector<std::vector<uint32_t>> sets;
    std::vector<uint32_t> bins;        ///< Of each dimension in a Q table; by default, 6.
    AgentMode mode = AgentMode::LEARN; ///< How it acts.
    double alpha = 0.1;                ///< The share of an error that one update removes.
    double gamma = 0.8;                ///< The discount.
    double epsilon = 0.2;              ///< The first chance of a random action.
    uint32_t exploreActions = 2000;    ///< Over which that chance falls to 0.
    uint32_t keys = 4096;              ///< Flows whose last step and reward are remembered.
    uint32_t queueSlots = 10;          ///< Payloads that can wait for a NIC or a host.
    uint32_t tilesPerDim = 6;          ///< In each tiling; from 2, and fewer generalise further.
};

/// @return @p design as tile-coded Sarsa. The flow's key is a last dimension, which is not tiled.
OpalConfig MakeTiledConfig(const AgentDesign& design);

/// @return the firmware that @p design needs, as @p workers contexts or processes of @p kind
OpalBuild MakeTiledBuild(const AgentDesign& design, OpalDesign kind, uint32_t workers);

/// @return @p design as a Q table, with the same states as MakeTiledConfig
QtaccelAgentSettings MakeTableSettings(const AgentDesign& design, uint64_t seed);

} // namespace ns3::innet

#endif // INNET_AGENT_DESIGN_H
