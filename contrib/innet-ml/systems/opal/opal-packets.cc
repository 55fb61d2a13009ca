// SPDX-License-Identifier: GPL-2.0-only

#include "opal-packets.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

// The packet's type and the configuration's type, a byte each.
constexpr uint32_t SETUP_TYPE = static_cast<uint32_t>(AgentPacketType::CONFIG) << 8;
constexpr uint32_t TILING_TYPE = SETUP_TYPE | 1;
constexpr uint32_t FLAG_LEARN = 0x01;
constexpr uint32_t FLAG_NO_ACTIONS = 0x02;
constexpr unsigned UPDATE_RULE_SHIFT = 4;
constexpr size_t POLICY_HEADER_BYTES = 5;

} // namespace

AgentPayload
EncodeSetup(const OpalSetup& setup)
{
    const SarsaSettings& sarsa = setup.sarsa;
    AgentPayload payload;
    AppendBigEndian(payload, SETUP_TYPE, 2);
    AppendBigEndian(payload,
                    static_cast<uint32_t>(sarsa.updateRule) << UPDATE_RULE_SHIFT |
                        (setup.writeActions ? 0 : FLAG_NO_ACTIONS) | (sarsa.learn ? FLAG_LEARN : 0),
                    1);
    AppendBigEndian(payload, sarsa.format.fractionBits, 1);
    const auto dims = static_cast<uint32_t>(setup.mins.size());
    for (const uint32_t size :
         {setup.workerLimit, dims, setup.tilesPerDim, setup.tilingsPerSet, setup.actions})
    {
        AppendBigEndian(payload, size, 2);
    }
    for (const int32_t value : {sarsa.epsilon, sarsa.alpha, sarsa.gamma, sarsa.epsilonDecay})
    {
        AppendBigEndian(payload, value, sarsa.format.Bytes());
    }
    AppendBigEndian(payload, sarsa.decayPeriod, 4);
    for (const KeySource& key : {sarsa.stateKey, sarsa.rewardKey})
    {
        AppendBigEndian(payload, key.kind, 1);
        AppendBigEndian(payload, key.kind == KeySource::SHARED ? 0 : key.body, 4);
    }
    for (const StateVector* bounds : {&setup.maxes, &setup.mins})
    {
        for (const int32_t bound : *bounds)
        {
            AppendBigEndian(payload, bound, sarsa.format.Bytes());
        }
    }
    return payload;
}

std::optional<OpalSetup>
DecodeSetup(const AgentPayload& payload, uint32_t bits)
{
    PayloadReader reader(payload);
    const uint32_t type = reader.Unsigned(2);
    const uint32_t flags = reader.Unsigned(1);
    const uint32_t rule = flags >> UPDATE_RULE_SHIFT;
    bool known = type == SETUP_TYPE && rule <= static_cast<uint32_t>(UpdateRule::ALWAYS) &&
                 flags % (1U << UPDATE_RULE_SHIFT) <= (FLAG_LEARN | FLAG_NO_ACTIONS);
    OpalSetup setup;
    SarsaSettings& sarsa = setup.sarsa;
    sarsa.updateRule = static_cast<UpdateRule>(rule);
    sarsa.learn = (flags & FLAG_LEARN) != 0;
    setup.writeActions = (flags & FLAG_NO_ACTIONS) == 0;
    sarsa.format = {bits, reader.Unsigned(1)};
    uint32_t dims = 0;
    for (uint32_t* size :
         {&setup.workerLimit, &dims, &setup.tilesPerDim, &setup.tilingsPerSet, &setup.actions})
    {
        *size = reader.Unsigned(2);
    }
    for (int32_t* value : {&sarsa.epsilon, &sarsa.alpha, &sarsa.gamma, &sarsa.epsilonDecay})
    {
        *value = reader.Signed(sarsa.format.Bytes());
    }
    sarsa.decayPeriod = reader.Unsigned(4);
    for (KeySource* key : {&sarsa.stateKey, &sarsa.rewardKey})
    {
        key->kind = static_cast<KeySource::Kind>(reader.Unsigned(1));
        key->body = reader.Signed(4);
        known = known && key->kind <= KeySource::VALUE;
    }
    setup.maxes = reader.Values(dims, sarsa.format.Bytes());
    setup.mins = reader.Values(dims, sarsa.format.Bytes());
    return known && reader.IsComplete() ? std::optional(std::move(setup)) : std::nullopt;
}

AgentPayload
EncodeTiling(const OpalTiling& tiling)
{
    AgentPayload payload;
    AppendBigEndian(payload, TILING_TYPE, 2);
    for (const OpalSet& set : tiling)
    {
        AppendBigEndian(payload, static_cast<int64_t>(set.dims.size()), 2);
        AppendBigEndian(payload, set.location, set.dims.empty() ? 0 : 1);
        for (const uint32_t dim : set.dims)
        {
            AppendBigEndian(payload, dim, 2);
        }
    }
    return payload;
}

std::optional<OpalTiling>
DecodeTiling(const AgentPayload& payload)
{
    PayloadReader reader(payload);
    if (reader.Unsigned(2) != TILING_TYPE)
    {
        return std::nullopt;
    }
    OpalTiling tiling;
    while (reader.Remaining() > 0)
    {
        const uint32_t dims = reader.Unsigned(2);
        OpalSet& set = tiling.emplace_back();
        set.location = dims > 0 ? reader.Unsigned(1) : 0;
        for (const int32_t dim : reader.Values(dims, 2))
        {
            set.dims.push_back(static_cast<uint16_t>(dim));
        }
    }
    const bool sound = reader.IsComplete() && EncodeTiling(SortTiling(tiling)) == payload;
    return sound ? std::optional(std::move(tiling)) : std::nullopt;
}

AgentPayload
EncodePolicyBlock(const OpalPolicyBlock& block, FixedFormat format)
{
    AgentPayload payload{static_cast<uint8_t>(AgentPacketType::POLICY)};
    AppendBigEndian(payload, block.offset, 4);
    for (const int32_t value : block.values)
    {
        AppendBigEndian(payload, value, format.Bytes());
    }
    return payload;
}

std::optional<OpalPolicyBlock>
DecodePolicyBlock(const AgentPayload& payload, FixedFormat format)
{
    PayloadReader reader(payload);
    if (reader.Unsigned(1) != static_cast<uint8_t>(AgentPacketType::POLICY))
    {
        return std::nullopt;
    }
    OpalPolicyBlock block;
    block.offset = reader.Unsigned(4);
    block.values = reader.Values(reader.Remaining() / format.Bytes(), format.Bytes());
    return reader.IsComplete() && !block.values.empty() ? std::optional(std::move(block))
                                                        : std::nullopt;
}

std::vector<OpalPolicyBlock>
SplitPolicy(const OpalConfig& config)
{
    const size_t perPacket =
        (AGENT_MAX_PAYLOAD - POLICY_HEADER_BYTES) / config.setup.sarsa.format.Bytes();
    std::vector<OpalPolicyBlock> blocks;
    size_t offset = 0;
    for (const uint64_t values : CountTierValues(config.setup, config.tiling))
    {
        const size_t end = std::min<size_t>(offset + values, config.policy.size());
        while (offset < end)
        {
            const size_t count = std::min(perPacket, end - offset);
            const int32_t* first = &config.policy[offset];
            blocks.push_back({static_cast<uint32_t>(offset), {first, first + count}});
            offset += count;
        }
    }
    return blocks;
}

std::vector<AgentPayload>
EncodeConfig(const OpalConfig& config)
{
    std::vector<AgentPayload> payloads{EncodeSetup(config.setup),
                                       EncodeTiling(SortTiling(config.tiling))};
    for (const OpalPolicyBlock& block : SplitPolicy(config))
    {
        payloads.push_back(EncodePolicyBlock(block, config.setup.sarsa.format));
    }
    return payloads;
}

} // namespace ns3::innet
