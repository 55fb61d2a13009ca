// SPDX-License-Identifier: GPL-2.0-only

// Classes and pauses on one link between two hosts.

#include "fabric-fixture.h"

#include "ns3/innet-clock.h"
#include "ns3/net-class-headers.h"
#include "ns3/net-fifo-queue.h"
#include "ns3/net-queue-history.h"

#include <random>

namespace ns3::innet
{
namespace
{

constexpr Picoseconds CROSSING = (SIZE + 12) * BYTE + MICROSECOND;
constexpr Picoseconds PAUSE_CROSSING = 72 * BYTE + MICROSECOND;

class ClassPortTest : public FabricTest
{
  protected:
    void SetUp() override
    {
        Topology pair;
        const NodeId first = pair.AddHost("a");
        pair.AddLink(first, pair.AddHost("b"), {});
        pair.AssignAddresses();
        Build(pair);
    }

    void Pause(uint32_t priority, uint16_t quanta)
    {
        PauseTimes times;
        times[priority] = quanta;
        Port(1).Send(MakePauseFrame(1, times), NowPicoseconds());
    }
};

TEST_F(ClassPortTest, OneClassAdmitsAndSendsAsAFifoQueue)
{
    FifoQueue fifo;
    fifo.SetRate(100'000'000'000);
    fifo.SetLimit(3000, true);
    Queue(0).SetLimit(3000, true);
    std::vector<Picoseconds> expected;
    std::mt19937 random(3);
    for (int step = 0; step < 2000; ++step)
    {
        RunUntil(NowPicoseconds() + NANOSECOND * static_cast<int>(random() % 80));
        const Picoseconds now = NowPicoseconds();
        const uint32_t size = 60 + random() % 1000;
        const bool fits = !fifo.Refusal(FramedBytes(size), now);
        ASSERT_EQ(Port(0).Send(MakeDatagram(2, size), now), fits) << step;
        if (fits)
        {
            const FifoQueue::Booking booking = fifo.Book(FramedBytes(size), now);
            fifo.Push({}, booking.start, booking.end, FramedBytes(size));
            expected.push_back(booking.end + MICROSECOND);
        }
    }
    Simulator::Run();
    EXPECT_LT(expected.size(), 1900U);
    ASSERT_EQ(arrived.size(), expected.size());
    for (std::size_t i = 0; i < expected.size(); ++i)
    {
        ASSERT_EQ(arrived[i].time, expected[i]) << i;
    }
}

TEST_F(ClassPortTest, AHigherClassOvertakesWhatWaits)
{
    for (const uint32_t priority : {1, 0, 1, 7, 4})
    {
        Port(0).Send(MakeDatagram(priority), 0);
    }
    Simulator::Run();
    std::vector<uint32_t> order;
    for (const Arrived& each : arrived)
    {
        EXPECT_EQ(each.time, CROSSING + static_cast<int>(order.size()) * SLOT);
        order.push_back(each.priority);
    }
    EXPECT_EQ(order, (std::vector<uint32_t>{1, 7, 4, 1, 0}));
}

TEST_F(ClassPortTest, WeightsShareBytesBelowTheStrictClasses)
{
    Queue(0).SetWeights({0, 0, 0, 1, 3, 0, 0, 0});
    for (int i = 0; i < 2000; ++i)
    {
        Port(0).Send(MakeDatagram(3, 226), 0); // a quarter as long on the wire
        Port(0).Send(MakeDatagram(4), 0);
    }
    Blast(0, 1, 0, 50);
    Simulator::Run();
    EXPECT_EQ(Count(0, 1, 51), 50);
    EXPECT_NEAR(Count(3, 51, 751), 400, 3);
}

TEST_F(ClassPortTest, AClassEarnsNoCreditWhileItIsIdleOrPaused)
{
    Queue(0).SetWeights({1, 1, 1, 0, 0, 0, 0, 0});
    Pause(2, 1000 * 1000 / 64);
    Blast(0, 1, 0, 2000);
    Blast(0, 1, 1, 2000, 1000 * SLOT);
    Blast(0, 1, 2, 2000);
    Simulator::Run();
    for (const uint32_t priority : {0, 1, 2})
    {
        EXPECT_NEAR(Count(priority, 1020, 1320), 100, 1) << priority;
    }
}

TEST_F(ClassPortTest, APauseStopsOneClassForItsTimeAndLetsTheFrameUnderWayEnd)
{
    Blast(0, 1, 3, 20);
    Blast(0, 1, 1, 5);
    Pause(3, 1000);
    Simulator::Run();
    // It arrives during the 13th frame, and lasts 1000 times 64 byte times.
    ASSERT_EQ(arrived.size(), 25U);
    EXPECT_EQ(Count(3, 0, 13), 13);
    EXPECT_EQ(Count(1, 13, 18), 5);
    EXPECT_EQ(arrived[17].time, CROSSING + 17 * SLOT);
    EXPECT_EQ(arrived[18].time, CROSSING + PAUSE_CROSSING + 64'000 * BYTE);
    EXPECT_EQ(Queue(0).GetCounters().pausedTime, 64'000 * BYTE);
}

TEST_F(ClassPortTest, APauseOfNoTimeResumesWhatTheHostHasQueued)
{
    Pause(5, UINT16_MAX);
    RunUntil(2 * MICROSECOND);
    EXPECT_TRUE(Queue(0).IsPaused(5));
    Port(0).Send(MakeDatagram(5), NowPicoseconds());
    RunUntil(10 * MICROSECOND);
    EXPECT_EQ(Queue(0).GetDepth(5).bytes, SIZE + FCS_BYTES);
    Pause(5, 0);
    Simulator::Run();
    ASSERT_EQ(arrived.size(), 1U);
    EXPECT_EQ(arrived[0].time, 10 * MICROSECOND + PAUSE_CROSSING + CROSSING);
}

TEST(ClassHeaders, APauseFrameIsThatOfTheStandard)
{
    PauseTimes times;
    times[0] = 0;
    times[3] = 0x1234;
    const Frame frame = MakePauseFrame(0x0200'0000'0007, times);
    std::vector<uint8_t> expected = {0x01, 0x80, 0xc2, 0, 0, 1, 2, 0, 0, 0, 0, 7,    0x88,
                                     0x08, 1,    1,    0, 9, 0, 0, 0, 0, 0, 0, 0x12, 0x34};
    expected.resize(60);
    EXPECT_EQ(std::vector<uint8_t>(frame.Data(), frame.Data() + frame.Size()), expected);
    EXPECT_EQ(ReadPauseFrame(frame), times);
}

TEST(ClassHeaders, MarkingKeepsTheChecksumAndSparesWhatIsNotCapable)
{
    for (uint32_t source = 0; source <= UINT16_MAX; ++source)
    {
        Frame frame = MakeDatagram(source % 8, SIZE, {0, source, 0});
        ASSERT_TRUE(MarkCongestion(frame));
        ASSERT_EQ(InternetChecksum(frame.Head() + ETHERNET_HEADER_BYTES, IPV4_HEADER_BYTES), 0);
        ASSERT_EQ(ReadClass(frame), source % 8);
        ASSERT_FALSE(MarkCongestion(frame));
    }
    Frame frame = Frame::Zeroed(100);
    uint8_t* type = frame.Data() + 12;
    StoreBe32(type, 0x0800'4560);
    EXPECT_FALSE(MarkCongestion(frame));
    StoreBe32(type, 0x86dd'6a10); // class 5, ECT(1)
    EXPECT_EQ(ReadClass(frame), 5U);
    EXPECT_TRUE(MarkCongestion(frame));
    EXPECT_EQ(LoadBe32(type), 0x86dd'6a30);
    StoreBe32(type, 0x8100'4001); // priority 2
    StoreBe32(type + 4, 0x0800'45e2);
    EXPECT_EQ(ReadClass(frame), 2U);
    EXPECT_TRUE(MarkCongestion(frame));
    EXPECT_EQ(type[7], 0xe3);
}

TEST(QueueHistoryTest, WiderBinsKeepEveryPeakAndAllPausedTime)
{
    QueueHistory history;
    history.NoteDepth(10 * MICROSECOND, 10 * MICROSECOND + 1, 900);
    history.NotePause(1, 3 * MICROSECOND);
    history.NoteDepth(0, 4 * MILLISECOND, 7);
    history.NotePause(2 * MICROSECOND, 5 * MICROSECOND);
    EXPECT_EQ(history.GetWidth(), 4 * MICROSECOND);
    ASSERT_EQ(history.GetBins().size(), 1001U);
    EXPECT_EQ(history.GetBins()[0].paused, 5 * MICROSECOND - 1);
    EXPECT_EQ(history.GetBins()[1].paused, MICROSECOND);
    EXPECT_EQ(history.GetBins()[2].peakBytes, 900U);
    EXPECT_EQ(history.GetBins()[3].peakBytes, 7U);
}

} // namespace
} // namespace ns3::innet
