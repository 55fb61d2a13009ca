// SPDX-License-Identifier: GPL-2.0-only
// The frames of an agent's acceptance test; see verilog-agent.h.

#include "verilog-agent.h"
#include "verilog-files.h"

#include "ns3/innet-integer.h"
#include "ns3/net-capture-writer.h"
#include "ns3/net-framing.h"
#include "ns3/rl-frame.h"

namespace ns3::innet
{

namespace
{

using FrameBytes = std::vector<uint8_t>;

constexpr size_t LEAST_TEST_FRAMES = 2000;
constexpr size_t TEST_FRAMES_PER_ACTION = 100;
constexpr int64_t TEST_GAP_NS = 10'000;
constexpr double TEST_EPSILON = 0.5; ///< As in the Makefile's ACCEPTANCE.

/// Makes states at the edges of bins, rewards, flows that share a place, and frames to discard.
class TestFrameSource
{
  public:
    explicit TestFrameSource(const QtaccelAgent& agent)
        : m_settings(agent.GetSettings()),
          m_wire{8 * m_settings.packetFormat.Bytes(), 0}
    {
        for (size_t dim = 0; dim < m_settings.bins.size(); ++dim)
        {
            m_edges.push_back(FindBinEdges(agent, dim));
        }
    }

    FrameBytes Next()
    {
        // Runs of one flow, and of one state, make each frame depend on the one before.
        m_key = Draw(3) == 0 ? DrawKey() : m_key;
        m_state = m_state.empty() || Draw(3) != 0 ? DrawState() : m_state;
        for (const KeySource& key : {m_settings.stateKey, m_settings.rewardKey})
        {
            if (key.kind == KeySource::FIELD)
            {
                m_state[key.body] = m_key;
            }
        }
        const UdpAddress sender{AGENT_SENDER.mac + (Draw(4) << 8),
                                AGENT_SENDER.ip + static_cast<uint32_t>(Draw(4)),
                                static_cast<uint16_t>(Draw(UINT16_MAX) + 1)};
        FrameBytes frame =
            BuildAgentFrame(Draw(3) == 0 ? DrawReward() : EncodeState(m_state, m_wire), sender);
        if (Draw(16) == 0)
        {
            // The EtherType, DSCP, a fragment, the protocol, the length and the packet's type.
            constexpr std::array<size_t, 6> CHECKED_BYTES{12, 15, 21, 23, 39, 42};
            frame[CHECKED_BYTES.at(Draw(CHECKED_BYTES.size()))] ^= 0x10;
        }
        frame.resize(std::max<size_t>(frame.size(), MIN_FRAME_BYTES));
        return frame;
    }

  private:
    uint64_t Draw(uint64_t count)
    {
        return SplitMix(0, m_draws++) % count;
    }

    int32_t DrawKey()
    {
        const int64_t samePlace = (int64_t{1} << m_settings.GetTraceBits()) + 1;
        const std::array<int64_t, 6> keys{0, 1, 2, -7, m_wire.Max(), samePlace};
        return m_wire.Wrap(keys.at(Draw(keys.size())));
    }

    StateVector DrawState()
    {
        StateVector state;
        for (const std::vector<BinEdge>& edges : m_edges)
        {
            const bool anywhere = edges.empty() || Draw(8) == 0;
            const int64_t value = anywhere ? static_cast<int64_t>(Draw(uint64_t{1} << 32))
                                           : edges[Draw(edges.size())].value;
            state.push_back(m_wire.Wrap(value - static_cast<int64_t>(Draw(2))));
        }
        return state;
    }

    /// Most lie within 1 of zero, and a few anywhere, which saturates.
    AgentPayload DrawReward()
    {
        const int64_t reach = Draw(64) == 0 ? m_wire.Max() : m_settings.packetFormat.One();
        const int32_t value = m_wire.Saturate(static_cast<int64_t>(Draw(2 * reach + 1)) - reach);
        const KeySource source = m_settings.rewardKey;
        const bool constant = source.kind == KeySource::VALUE && Draw(4) != 0;
        return EncodeReward({value, constant ? source.body : m_key}, m_wire);
    }

    const QtaccelAgentSettings& m_settings;
    FixedFormat m_wire;
    std::vector<std::vector<BinEdge>> m_edges; ///< By dimension.
    uint64_t m_draws = 0;
    int32_t m_key = 0;
    StateVector m_state;
};

void
WriteFrames(const std::string& path, const std::vector<FrameBytes>& frames)
{
    CaptureWriter capture(path, UINT16_MAX);
    for (size_t i = 0; i < frames.size(); ++i)
    {
        capture.Add(static_cast<int64_t>(i) * TEST_GAP_NS, frames[i]);
    }
    capture.Close();
}

/// Writes what @p agent makes of @p requests, with names that begin with @p prefix.
void
WriteOutcome(QtaccelAgent agent,
             const std::vector<FrameBytes>& requests,
             const std::string& prefix,
             OutputFolder& folder)
{
    const FixedFormat format = agent.GetSettings().packetFormat;
    std::vector<FrameBytes> answers;
    for (const FrameBytes& frame : requests)
    {
        const AgentPayload payload =
            ParseAgentFrame(frame.data(), frame.size()).value_or(AgentPayload());
        if (const auto state = DecodeState(payload, format))
        {
            const UdpDatagram request = ReadUdp(Frame::Copy(frame.data(), frame.size())).value();
            FrameBytes& answer = answers.emplace_back(BuildAgentFrame(
                EncodeAction({*state, agent.Act(*state), 0}, format),
                {VERILOG_AGENT_MAC, request.destination.ip, request.destination.port},
                request.source));
            answer.resize(std::max<size_t>(answer.size(), MIN_FRAME_BYTES));
        }
        else if (const auto reward = DecodeReward(payload, format))
        {
            agent.Reward(reward->value, reward->key);
        }
    }
    WriteFrames(folder.Stage(prefix + "answers.pcap"), answers);
    folder.Write(prefix + "q.txt", PrintQTable(agent.GetTables()));
}

} // namespace

void
WriteAgentTests(const QtaccelAgent& agent, const std::string& prefix, OutputFolder& folder)
{
    QtaccelAgentSettings settings = agent.GetSettings();
    std::vector<FrameBytes> requests(
        std::max(LEAST_TEST_FRAMES, TEST_FRAMES_PER_ACTION * settings.space.actions));
    TestFrameSource source(agent);
    std::generate(requests.begin(), requests.end(), [&] { return source.Next(); });
    WriteFrames(folder.Stage(prefix + "requests.pcap"), requests);
    WriteOutcome(agent, requests, prefix, folder);

    // A frozen or untrained agent alone would leave most of the logic untried.
    settings.learning.epsilon = TEST_EPSILON;
    settings.exploreActions = 0;
    QtaccelAgent exploring(settings);
    exploring.SetPolicy(agent.GetPolicy());
    WriteOutcome(exploring, requests, prefix + "learning-", folder);
}

} // namespace ns3::innet
