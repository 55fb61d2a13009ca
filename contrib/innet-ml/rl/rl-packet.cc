// SPDX-License-Identifier: GPL-2.0-only

#include "rl-packet.h"

namespace ns3::innet
{

namespace
{

AgentPayload
EncodeVector(AgentPacketType type, const StateVector& state, FixedFormat format)
{
    AgentPayload payload;
    payload.reserve(5 + state.size() * format.Bytes());
    payload.push_back(static_cast<uint8_t>(type));
    AppendBigEndian(payload, static_cast<int64_t>(state.size()), 2);
    for (const int32_t value : state)
    {
        AppendBigEndian(payload, value, format.Bytes());
    }
    return payload;
}

bool
ReadType(PayloadReader& reader, AgentPacketType type)
{
    return reader.Unsigned(1) == static_cast<uint8_t>(type);
}

} // namespace

void
AppendBigEndian(AgentPayload& payload, int64_t value, unsigned bytes)
{
    for (unsigned i = bytes; i-- > 0;)
    {
        payload.push_back(static_cast<uint8_t>(value >> (8 * i)));
    }
}

PayloadReader::PayloadReader(const AgentPayload& payload)
    : m_payload(payload)
{
}

uint32_t
PayloadReader::Unsigned(unsigned bytes)
{
    uint32_t value = 0;
    for (unsigned i = 0; i < bytes; ++i, ++m_position)
    {
        value = value << 8 | (m_position < m_payload.size() ? m_payload[m_position] : 0);
    }
    return value;
}

int32_t
PayloadReader::Signed(unsigned bytes)
{
    return FixedFormat{8 * bytes, 0}.Wrap(Unsigned(bytes));
}

std::vector<int32_t>
PayloadReader::Values(size_t count, unsigned bytes)
{
    if (count * bytes > Remaining())
    {
        m_position = m_payload.size() + 1;
        return {};
    }
    std::vector<int32_t> values(count);
    for (int32_t& value : values)
    {
        value = Signed(bytes);
    }
    return values;
}

size_t
PayloadReader::Remaining() const
{
    return m_position < m_payload.size() ? m_payload.size() - m_position : 0;
}

bool
PayloadReader::IsComplete() const
{
    return m_position == m_payload.size();
}

AgentPayload
EncodeState(const StateVector& state, FixedFormat format)
{
    return EncodeVector(AgentPacketType::STATE, state, format);
}

AgentPayload
EncodeReward(AgentReward reward, FixedFormat format)
{
    AgentPayload payload{static_cast<uint8_t>(AgentPacketType::REWARD)};
    AppendBigEndian(payload, reward.value, format.Bytes());
    AppendBigEndian(payload, 0, 4 - format.Bytes());
    AppendBigEndian(payload, reward.key, 4);
    return payload;
}

AgentPayload
EncodeAction(const AgentAction& action, FixedFormat format)
{
    AgentPayload payload = EncodeVector(AgentPacketType::ACTION, action.state, format);
    AppendBigEndian(payload, action.action, 2);
    return payload;
}

std::optional<StateVector>
DecodeState(const AgentPayload& payload, FixedFormat format)
{
    PayloadReader reader(payload);
    if (!ReadType(reader, AgentPacketType::STATE))
    {
        return std::nullopt;
    }
    StateVector state = reader.Values(reader.Unsigned(2), format.Bytes());
    return reader.IsComplete() ? std::optional(std::move(state)) : std::nullopt;
}

std::optional<AgentReward>
DecodeReward(const AgentPayload& payload, FixedFormat format)
{
    PayloadReader reader(payload);
    if (!ReadType(reader, AgentPacketType::REWARD))
    {
        return std::nullopt;
    }
    AgentReward reward;
    reward.value = reader.Signed(format.Bytes());
    // Anything but zeros here means that the sender uses a wider format.
    const bool padded = reader.Unsigned(4 - format.Bytes()) == 0;
    reward.key = reader.Signed(4);
    return padded && reader.IsComplete() ? std::optional(reward) : std::nullopt;
}

std::optional<AgentAction>
DecodeAction(const AgentPayload& payload, FixedFormat format)
{
    PayloadReader reader(payload);
    if (!ReadType(reader, AgentPacketType::ACTION))
    {
        return std::nullopt;
    }
    AgentAction action;
    action.state = reader.Values(reader.Unsigned(2), format.Bytes());
    action.action = reader.Unsigned(2);
    return reader.IsComplete() ? std::optional(std::move(action)) : std::nullopt;
}

} // namespace ns3::innet
