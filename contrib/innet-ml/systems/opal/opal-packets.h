// SPDX-License-Identifier: GPL-2.0-only

#ifndef OPAL_PACKETS_H
#define OPAL_PACKETS_H

#include "opal-config.h"

#include "ns3/rl-packet.h"

namespace ns3::innet
{

/**
 * @file
 * OPaL's control packets, as UDP payloads. States and rewards are in rl-packet.h.
 *
 *     setup   u8 0; u8 0; u8 flags; u8 fraction bits; u16 worker limit, dimensions, tiles,
 *             tilings, actions; T epsilon, alpha, gamma, decay; u32 decay period;
 *             (u8 kind; i32 body) state key, reward key; T[] maxes; T[] mins
 *     tiling  u8 0; u8 1; for each set: u16 n; and if n > 0: u8 location; u16[n] dimensions
 *     policy  u8 1; u32 index of the first value; T[] values
 */

/// Consecutive weights of a policy, all in one location.
struct OpalPolicyBlock
{
    uint32_t offset{0};          ///< Index of the first.
    std::vector<int32_t> values; ///< The weights.
};

/// @return the payload of a setup packet
AgentPayload EncodeSetup(const OpalSetup& setup);

/// @return the payload of a tiling packet
AgentPayload EncodeTiling(const OpalTiling& tiling);

/// @return the payload of a policy packet
AgentPayload EncodePolicyBlock(const OpalPolicyBlock& block, FixedFormat format);

/// @return the policy of @p config cut into packets, none of which straddles two locations
std::vector<OpalPolicyBlock> SplitPolicy(const OpalConfig& config);

/// @return the payloads that load @p config: setup, tiling, and the policy if it has one
std::vector<AgentPayload> EncodeConfig(const OpalConfig& config);

/// @return the setup, or nothing if @p payload is not a well-formed one for values of @p bits
std::optional<OpalSetup> DecodeSetup(const AgentPayload& payload, uint32_t bits);

/// @return the tiling, or nothing if @p payload is not a well-formed one in policy order
std::optional<OpalTiling> DecodeTiling(const AgentPayload& payload);

/// @return the weights, or nothing if @p payload is not a well-formed policy packet
std::optional<OpalPolicyBlock> DecodePolicyBlock(const AgentPayload& payload, FixedFormat format);

} // namespace ns3::innet

#endif // OPAL_PACKETS_H
