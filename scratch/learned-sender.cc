// SPDX-License-Identifier: GPL-2.0-only
// Scenario: An agent, at any site, sets the rate of a RoCE sender that shares a link with DCQCN
//
//   ./innet run scratch/learned-sender.cc --site=fpga
//   ./innet run scratch/learned-sender.cc --policy=none    # DCQCN in the agent's place

#include "ns3/agent-loop.h"
#include "ns3/innet-clock.h"
#include "ns3/net-scenario.h"
#include "ns3/net-schedule.h"
#include "ns3/pisa-fabric.h"
#include "ns3/pisa-helper.h"
#include "ns3/roce-network.h"

#include <algorithm>

using namespace ns3::innet;

namespace
{

constexpr uint64_t RATE = 10'000'000'000;
constexpr double LONG_WAIT = 100 * MICROSECOND;        // costs as much as the whole link earns
constexpr uint64_t RIVAL_BYTES = 4'000'000;            // a third of the link,
constexpr Picoseconds RIVAL_PERIOD = 10 * MILLISECOND; // in bursts

/// To the NIC it is a congestion control, and to the agent a system. It knows only what the NIC
/// tells it, and follows DCQCN until the first action comes.
class LearnedSender : public CongestionControl, public ControlledSystem
{
  public:
    double GetRate(Picoseconds now) override
    {
        return m_share ? *m_share * RATE : m_dcqcn->GetRate(now);
    }

    void OnSend(uint32_t wireBytes, Picoseconds /* now */) override
    {
        m_packetBits = 8.0 * wireBytes;
    }

    void OnAck(uint64_t packets, std::optional<Picoseconds> trip, Picoseconds /* now */) override
    {
        m_bits += static_cast<double>(packets) * m_packetBits;
        if (trip)
        {
            m_shortestTrip = std::min(m_shortestTrip, *trip);
            m_wait = static_cast<double>(*trip - m_shortestTrip) / LONG_WAIT;
        }
    }

    void OnNotification(Picoseconds now) override
    {
        m_dcqcn->OnNotification(now);
    }

    AgentDesign GetDesign() const override
    {
        AgentDesign design;
        design.space = {{0, 0}, {1, 1}, 3}; // its share of the link, and the wait in queues
        design.alpha = 0.2;
        return design;
    }

    std::vector<double> Observe() override
    {
        return {GetRate(NowPicoseconds()) / RATE, std::min(m_wait, 1.0)};
    }

    double TakeReward() override
    {
        const Picoseconds now = NowPicoseconds();
        const auto period = static_cast<double>(now - std::exchange(m_since, now));
        return std::exchange(m_bits, 0) * SECOND / period / RATE - std::min(m_wait, 2.0) - 1;
    }

    void Apply(uint32_t action) override
    {
        const double share = m_share.value_or(1);
        const std::array choices = {share / 2, share, share + 0.25};
        m_share = std::clamp(choices.at(action), 0.05, 1.0);
    }

  private:
    std::shared_ptr<CongestionControl> m_dcqcn = MakeDcqcn()(RATE);
    std::optional<double> m_share;
    double m_packetBits = 0;
    double m_bits = 0; // acknowledged since the last reward
    double m_wait = 0; // in units of LONG_WAIT
    Picoseconds m_shortestTrip = INT64_MAX;
    Picoseconds m_since = 0;
};

/// Has @p sender send a message now and in each period.
void
SendBursts(RoceSender& sender)
{
    sender.Send(RIVAL_BYTES, NowPicoseconds());
    ScheduleAt(NowPicoseconds() + RIVAL_PERIOD, [&sender] { SendBursts(sender); });
}

void
Scenario(RunRecord& run)
{
    AgentLoop loop(run, 100 * MICROSECOND, SECOND);
    run.Parse();
    const Network network(MakeStar(3, {RATE}));
    PisaHelper switches("bmv2");
    switches.InstallRouters(network);
    const Fabric fabric(network, switches, ClassSettings{1 << 3, EcnProfile()});

    RoceNetwork roce(network);
    roce.GetSettings().ackEvery = 1; // each ACK is a measure of the queue
    const RoceConnection rival = roce.Connect(1, 2);
    auto learner = std::make_shared<LearnedSender>();
    roce.GetSettings().congestion = [learner](uint64_t /* lineRate */) { return learner; };
    const RoceConnection learned = roce.Connect(0, 2);

    double learnedBits = 0;
    double rivalBits = 0;
    learned.receiver->onProgress = [&](uint32_t bytes, Picoseconds) { learnedBits += 8.0 * bytes; };
    rival.receiver->onProgress = [&](uint32_t bytes, Picoseconds) { rivalBits += 8.0 * bytes; };
    learned.sender->onCompletion = [&](Picoseconds now) { learned.sender->Send(1 << 30, now); };
    learned.sender->Send(1 << 30, 0);
    SendBursts(*rival.sender);
    loop.Run(*learner);

    const double seconds = static_cast<double>(NowPicoseconds()) / SECOND;
    run.SetHeadline("learned_goodput_bits_per_s", learnedBits / seconds, "Goodput of the agent");
    run.SetHeadline("dcqcn_goodput_bits_per_s", rivalBits / seconds, "Goodput of DCQCN beside it");
    roce.Report(run);
    fabric.Report(run);
}

} // namespace

int
main(int argc, char** argv)
{
    return RunScenario("learned-sender", argc, argv, Scenario);
}
