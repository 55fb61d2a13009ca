// SPDX-License-Identifier: GPL-2.0-only
// Scenario: An environment of your own: an agent manages a queue, from any site
//
// docs/scenarios/agents.md walks through this file.

#include "ns3/agent-loop.h"
#include "ns3/innet-clock.h"
#include "ns3/net-endpoint.h"
#include "ns3/net-network.h"
#include "ns3/net-schedule.h"
#include "ns3/random-variable-stream.h"

using namespace ns3::innet;

namespace
{

constexpr uint32_t FRAME_BYTES = 1226;               // 1,250 on the wire
constexpr Picoseconds FRAME_TIME = 10 * MICROSECOND; // at 1 Gb/s

/// The load on a link swings between 60% and 160%. The action is the share to drop, in fifths.
class ManagedQueue : public ControlledSystem
{
  public:
    explicit ManagedQueue(FramePort& port)
        : m_port(port)
    {
        ScheduleAt(0, [this] { Arrive(); });
    }

    AgentDesign GetDesign() const override
    {
        AgentDesign design;
        design.space = {{0, 0}, {1, 2}, 4}; // the wait in milliseconds, and the load
        design.alpha = 0.3;
        return design;
    }

    std::vector<double> Observe() override
    {
        return {GetWait(), GetLoad(m_arrived)};
    }

    double TakeReward() override
    {
        const double reward = -GetLoad(m_dropped) - GetWait();
        m_arrived = m_dropped = 0;
        m_since = NowPicoseconds();
        return reward;
    }

    void Apply(uint32_t action) override
    {
        m_dropChance = action / 5.0;
    }

  private:
    void Arrive()
    {
        const Picoseconds now = NowPicoseconds();
        const bool refused = m_random->GetValue() < m_dropChance || GetWait() > 1;
        ++m_arrived;
        m_dropped += refused || !m_port.Send(Frame::Zeroed(FRAME_BYTES), now) ? 1 : 0;
        const double load = now / (20 * MILLISECOND) % 2 == 0 ? 0.6 : 1.6;
        const double gap = m_random->GetValue(0, 2) * FRAME_TIME / load;
        ScheduleAt(now + static_cast<Picoseconds>(gap), [this] { Arrive(); });
    }

    double GetWait() const
    {
        return static_cast<double>(m_port.GetQueueDepth(NowPicoseconds()).wait) / MILLISECOND;
    }

    double GetLoad(double frames) const
    {
        return frames * FRAME_TIME / static_cast<double>(NowPicoseconds() - m_since);
    }

    FramePort& m_port;
    ns3::Ptr<ns3::UniformRandomVariable> m_random = ns3::CreateObject<ns3::UniformRandomVariable>();
    double m_dropChance = 0;
    double m_arrived = 0;
    double m_dropped = 0;
    Picoseconds m_since = 0;
};

void
Scenario(RunRecord& run)
{
    AgentLoop loop(run, 500 * MICROSECOND, 3 * SECOND);
    run.Parse();
    const Network network(MakeStar(1, {1'000'000'000}));
    const auto sink = ns3::CreateObject<BypassEndpoint>();
    sink->Open(network.GetDevice(1), nullptr);
    sink->AcceptAll();
    ManagedQueue queue(GetFramePort(network.GetDevice(0)));
    loop.Run(queue);
}

} // namespace

int
main(int argc, char** argv)
{
    return RunScenario("queue-agent", argc, argv, Scenario);
}
