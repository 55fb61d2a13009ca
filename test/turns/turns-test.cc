// SPDX-License-Identifier: GPL-2.0-only

// Running node by node. The reference is always ns-3's own simulator, in the global order.

#include "ns3/innet-clock.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/net-network.h"
#include "ns3/net-node-simulator.h"
#include "ns3/net-port.h"
#include "ns3/net-racks.h"
#include "ns3/net-schedule.h"
#include "ns3/test-support.h"

#include <deque>
#include <filesystem>
#include <gtest/gtest.h>
#include <random>

namespace ns3::innet
{
namespace
{

class NodeSimulatorTest : public testing::Test
{
  protected:
    static void SetUpTestSuite()
    {
        Time::SetResolution(Time::PS);
    }
};

/// Times are multiples of this, so that many events are simultaneous.
constexpr Picoseconds TICK = 40 * NANOSECOND;

/// A node that answers all that it sees with random frames and timers, and keeps a diary.
class Gossip : public FrameReceiver
{
  public:
    Gossip(const Network& network, NodeId node, uint32_t seed, std::vector<Picoseconds>& clocks)
        : m_random(seed * 1000 + node),
          m_clocks(clocks)
    {
        for (uint32_t i = 0; i < network.GetDevices(node).GetN(); ++i)
        {
            m_ports.push_back(&GetFramePort(network.GetDevices(node).Get(i)));
            m_ports.back()->SetReceiver(this, i);
        }
        ScheduleAtNode(node, 0, [this] { Act("start"); });
    }

    void ReceiveFrame(Frame frame, uint32_t port, Picoseconds now) override
    {
        EXPECT_EQ(now, NowPicoseconds());
        Act(Concat("frame ", frame.Label(), " by ", port));
    }

    void Act(const std::string& cause)
    {
        m_clocks.push_back(NowPicoseconds());
        diary +=
            Concat(NowPicoseconds(), " in ", Simulator::GetContext(), ": ", cause, ", timer ") +
            Concat(ToPicoseconds(Simulator::GetDelayLeft(m_timer)),
                   m_timer.IsExpired() ? "x" : "",
                   "\n");
        for (int i = 0; i < 2 && ++m_deeds < 300; ++i)
        {
            const uint32_t draw = m_random() % 10;
            if (draw < 6)
            {
                Frame frame = Frame::Zeroed(m_random() % 2 == 0 ? 488 : 476);
                frame.SetLabel(m_deeds);
                m_ports[m_random() % m_ports.size()]->Send(std::move(frame), NowPicoseconds());
            }
            else if (draw < 9)
            {
                const Picoseconds delay = TICK * (m_random() % 3 == 0 ? 0 : m_random() % 60);
                m_timer = ScheduleAt(NowPicoseconds() + delay,
                                     [this, deed = m_deeds] { Act(Concat("timer ", deed)); });
            }
            else
            {
                m_random() % 2 == 0 ? Simulator::Remove(m_timer) : Simulator::Cancel(m_timer);
            }
        }
    }

    std::string diary;

  private:
    std::mt19937 m_random;
    std::vector<Picoseconds>& m_clocks;
    std::vector<FramePort*> m_ports;
    EventId m_timer;
    uint32_t m_deeds = 0;
};

/// @return the diaries of all nodes, after a run that is stopped once on its way
std::vector<std::string>
RunGossip(uint32_t seed, bool byNode)
{
    if (byNode)
    {
        NodeSimulator::Install();
    }
    const Network network(MakeFatTree(seed % 3 == 0 ? 6 : 4));
    std::vector<Picoseconds> clocks;
    std::deque<Gossip> nodes;
    for (NodeId node = 0; node < network.GetTopology().GetNodes().size(); ++node)
    {
        nodes.emplace_back(network, node, seed, clocks);
    }
    // An event of no node sees all of them at its own time, and may act on any.
    std::vector<std::string> diaries(1);
    for (uint32_t i = 0; i < 12; ++i)
    {
        ScheduleAt(TICK * (i * i + seed), [&, i] {
            diaries[0] += Concat(clocks.size(), ' ');
            nodes[i * seed % nodes.size()].Act("a visit");
        });
    }
    NodeSimulator::RunByNode(OrderTurns(network.GetTopology()),
                             FindLeastDelay(network.GetTopology()));
    Simulator::Stop(FromPicoseconds(TICK * 77));
    Simulator::Run();
    diaries[0] += Concat("stopped at ", NowPicoseconds(), " after ", clocks.size());
    Simulator::Run();
    diaries[0] += Concat(", ended at ", NowPicoseconds());
    EXPECT_EQ(std::is_sorted(clocks.begin(), clocks.end()), !byNode);
    for (const Gossip& node : nodes)
    {
        diaries.push_back(node.diary);
    }
    Simulator::Destroy();
    return diaries;
}

TEST_F(NodeSimulatorTest, EachNodeSeesWhatItWouldInTheGlobalOrder)
{
    const uint64_t live = Frame::CountLive();
    for (uint32_t seed = 1; seed <= 6; ++seed)
    {
        const std::vector<std::string> expected = RunGossip(seed, false);
        const std::vector<std::string> diaries = RunGossip(seed, true);
        for (std::size_t node = 0; node < expected.size(); ++node)
        {
            ASSERT_EQ(diaries[node], expected[node]) << "seed " << seed << ", diary " << node;
        }
    }
    EXPECT_EQ(Frame::CountLive(), live);
}

TEST_F(NodeSimulatorTest, RefusesANodeThatReachesAnotherFasterThanALink)
{
    NodeSimulator::Install();
    ScheduleAtNode(1, 0, [] { ScheduleAtNode(0, MICROSECOND - 1, [] {}); });
    NodeSimulator::RunByNode({0, 1}, MICROSECOND);
    EXPECT_THROW(Simulator::Run(), std::logic_error);
    Simulator::Destroy();
}

TEST_F(NodeSimulatorTest, FreesAnEventThatThrows)
{
    for (const uint32_t context : {0U, uint32_t{Simulator::NO_CONTEXT}})
    {
        NodeSimulator::Install();
        const auto held = std::make_shared<int>();
        ScheduleAtNode(context, 0, [held] { throw std::runtime_error("thrown"); });
        NodeSimulator::RunByNode({0}, MICROSECOND);
        EXPECT_THROW(Simulator::Run(), std::runtime_error);
        Simulator::Destroy();
        EXPECT_EQ(held.use_count(), 1);
    }
}

TEST_F(NodeSimulatorTest, ScenariosWriteTheSameFilesAsInTheGlobalOrder)
{
    for (const char* command :
         {"switchml --topology=fat-tree:6 --elements=2000 --iterations=2 --dtype=float32",
          "switchml --topology=fat-tree:4 --elements=9000 --loss=0.01 --duplicate=0.01 "
          "--jitter=1us",
          "switchml --elements=9000 --slot-logic=bitmap --duplicate=0.1 --jitter=30us",
          "switchml --elements=20000 --chunk=256 --pipes=4 --dead-worker=1 --death-time=9us",
          "p4 --topology=fat-tree:6 --transport=roce --load=0.9 --duration=60us --flow-bytes=200KB "
          "--buffer=400KB --ecn-min=9kB --ecn-max=40kB",
          "p4 --topology=fat-tree:4 --flow-bytes=200KB --buffer=20KB"})
    {
        SCOPED_TRACE(command);
        std::vector<std::string> flags = SplitWords(command);
        const std::string scenario = flags[0];
        flags[0] = "--quiet";
        const ScenarioRun byNode(scenario, flags);
        flags.emplace_back("--SchedulerType=ns3::HeapScheduler");
        const ScenarioRun global(scenario, flags);
        EXPECT_EQ(byNode.GetResult().err, global.GetResult().err);
        EXPECT_EQ(byNode.GetSummary().At("metrics").ToJson(),
                  global.GetSummary().At("metrics").ToJson());
        for (const std::filesystem::path& path :
             std::filesystem::directory_iterator(global.GetPath()))
        {
            if (path.extension() == ".csv")
            {
                EXPECT_EQ(ReadTextFile(byNode.GetPath(path.filename())), ReadTextFile(path))
                    << path;
            }
        }
    }
}

} // namespace
} // namespace ns3::innet
