// SPDX-License-Identifier: GPL-2.0-only

// A host plays Mountain Car over a link, and a QTAccel agent in the node at its other end learns.
// Attributes replace the settings below: try --ns3::innet::Qtaccel::Algorithm=sarsa.

#include "ns3/command-line.h"
#include "ns3/innet-error.h"
#include "ns3/net-ethernet-helper.h"
#include "ns3/qtaccel-endpoint.h"
#include "ns3/rl-frame.h"
#include "ns3/rl-mountain-car.h"
#include "ns3/simulator.h"

#include <iostream>

using namespace ns3;
using namespace ns3::innet;

namespace
{

constexpr FixedFormat PACKET_FORMAT{32, 20};
constexpr uint32_t STEPS_PER_ROUND = 40000;
constexpr uint32_t ROUNDS = 5;

/// Sends a state, applies the action that comes back, and sends the reward and the next state.
class Player : public FrameReceiver
{
  public:
    Player(Environment& environment, FramePort& port)
        : m_environment(environment),
          m_port(port)
    {
        port.SetReceiver(this, 0);
    }

    void SendState(Picoseconds now)
    {
        m_asked = now;
        Send(EncodeState(Quantise(m_environment.Observe(), PACKET_FORMAT), PACKET_FORMAT), now);
    }

    void ReceiveFrame(Frame frame, uint32_t /* port */, Picoseconds now) override
    {
        const auto payload = ParseAgentFrame(frame.Data(), frame.Size());
        const auto answer = payload ? DecodeAction(*payload, PACKET_FORMAT) : std::nullopt;
        if (!answer)
        {
            return;
        }
        const StepResult result = m_environment.Step(answer->action);
        m_goals += result.episodeEnd ? 1 : 0;
        if (++m_steps % STEPS_PER_ROUND == 0)
        {
            std::cout << "after " << m_steps << " steps: " << m_goals << " more goals; a decision "
                      << "takes " << ToMicroseconds(static_cast<double>(now - m_asked)) << " us\n";
            m_goals = 0;
        }
        if (m_steps < ROUNDS * STEPS_PER_ROUND)
        {
            Send(EncodeReward({PACKET_FORMAT.FromDouble(result.reward), 0}, PACKET_FORMAT), now);
            SendState(now);
        }
    }

  private:
    void Send(const AgentPayload& payload, Picoseconds now)
    {
        const std::vector<uint8_t> bytes = BuildAgentFrame(payload);
        m_port.Send(Frame::Copy(bytes.data(), bytes.size()), now);
    }

    Environment& m_environment;
    FramePort& m_port;
    Picoseconds m_asked = 0;
    uint32_t m_steps = 0;
    uint32_t m_goals = 0;
};

int
Play()
{
    NodeContainer nodes;
    nodes.Create(2);
    const NetDeviceContainer devices = EthernetHelper().Install(nodes);

    MountainCar car(1);
    QtaccelAgentSettings settings;
    settings.space = car.GetSpace();
    settings.bins = {16, 16};
    settings.packetFormat = PACKET_FORMAT;
    settings.learning.format = {18, 12};
    settings.learning.alpha = 0.1;
    settings.learning.epsilon = 0.02;
    CreateObject<QtaccelEndpoint>(settings, LoadFpgaProfile("xcvu13p"))->Attach(devices.Get(1));

    Player player(car, GetFramePort(devices.Get(0)));
    player.SendState(0);
    Simulator::Run();
    Simulator::Destroy();
    return EXIT_DONE;
}

} // namespace

int
main(int argc, char** argv)
{
    Time::SetResolution(Time::PS);
    CommandLine(__FILE__).Parse(argc, argv);
    return RunMain(Play);
}
