// SPDX-License-Identifier: GPL-2.0-only

#ifndef RL_PACKET_H
#define RL_PACKET_H

#include "rl-agent.h"

#include "ns3/innet-fixed.h"

#include <cstddef>
#include <optional>
#include <vector>

namespace ns3::innet
{

/**
 * @file
 * The packets that an agent on the network answers: UDP payloads, big-endian and unpadded, in
 * the frames of rl-frame.h. T is a value of the agent's width. All but the action are OPaL's.
 *
 *     state   u8 2; u16 count; T[count]
 *     reward  u8 3; T value, then zeros up to 4 bytes; i32 key
 *     action  u8 4; u16 count; T[count], the state answered; u16 action
 */

/// A UDP payload for, or from, an agent.
using AgentPayload = std::vector<uint8_t>;

/// The first byte of a payload.
enum class AgentPacketType : uint8_t
{
    CONFIG = 0,
    POLICY = 1,
    STATE = 2,
    REWARD = 3,
    ACTION = 4,
};

constexpr size_t AGENT_MAX_PAYLOAD = 1458; ///< Frames are at most 1500 bytes before the FCS.

/// A reward, and the key that it is filed under.
struct AgentReward
{
    int32_t value{0}; ///< Fixed point.
    int32_t key{0};   ///< Ignored by an agent with one shared reward.
};

/// @return whether @p payload says that it is of @p type
inline bool
HasType(const AgentPayload& payload, AgentPacketType type)
{
    return !payload.empty() && payload[0] == static_cast<uint8_t>(type);
}

/// Append the low @p bytes bytes of @p value to @p payload, most significant first.
void AppendBigEndian(AgentPayload& payload, int64_t value, unsigned bytes);

/// Reads big-endian fields. Reading past the end gives zeros, and is remembered.
class PayloadReader
{
  public:
    /// Read @p payload, which must outlive the reader.
    explicit PayloadReader(const AgentPayload& payload);

    /// @return the next @p bytes bytes (1 to 4), zero-extended
    uint32_t Unsigned(unsigned bytes);

    /// @return the next @p bytes bytes (1 to 4), sign-extended
    int32_t Signed(unsigned bytes);

    /// @return the next @p count signed values of @p bytes bytes each
    std::vector<int32_t> Values(size_t count, unsigned bytes);

    /// @return the bytes not yet read
    size_t Remaining() const;

    /// @return whether the fields read were exactly the payload
    bool IsComplete() const;

  private:
    const AgentPayload& m_payload; ///< What is read.
    size_t m_position{0};          ///< Past the end after an overrun.
};

/// @return the payload that asks for an action in @p state
AgentPayload EncodeState(const StateVector& state, FixedFormat format);

/// @return the payload that files @p reward
AgentPayload EncodeReward(AgentReward reward, FixedFormat format);

/// @return the payload that carries @p action; the tag does not travel
AgentPayload EncodeAction(const AgentAction& action, FixedFormat format);

/// @return the state, or nothing if @p payload is not a well-formed state
std::optional<StateVector> DecodeState(const AgentPayload& payload, FixedFormat format);

/// @return the reward, or nothing if @p payload is not a well-formed reward
std::optional<AgentReward> DecodeReward(const AgentPayload& payload, FixedFormat format);

/// @return the action, or nothing if @p payload is not a well-formed action
std::optional<AgentAction> DecodeAction(const AgentPayload& payload, FixedFormat format);

} // namespace ns3::innet

#endif // RL_PACKET_H
