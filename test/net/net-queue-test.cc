// SPDX-License-Identifier: GPL-2.0-only

#include "net-fixture.h"

#include "ns3/net-class-queue.h"
#include "ns3/net-fifo-queue.h"

#include <random>

namespace ns3::innet
{
namespace
{

constexpr uint64_t BYTE_A_NANOSECOND = 8'000'000'000;

TEST_F(NetTest, AClassQueueOfOneClassAdmitsAndSendsAsAFifoQueue)
{
    FifoQueue fifo;
    std::vector<Picoseconds> fifoStarts;
    std::vector<Picoseconds> classStarts;
    const auto classes = std::make_shared<ClassQueue<uint32_t>>([&](auto& entry, auto now, auto) {
        classStarts.push_back(now);
        return entry.item;
    });
    for (TransmitQueue* queue : std::array<TransmitQueue*, 2>{&fifo, classes.get()})
    {
        queue->SetRate(BYTE_A_NANOSECOND);
        queue->SetLimit(3000, true);
    }
    std::mt19937 random(3);
    for (int step = 0; step < 1000; ++step)
    {
        Simulator::Stop(NanoSeconds(random() % 1000));
        Simulator::Run();
        const Picoseconds now = Simulator::Now().GetPicoSeconds();
        const uint32_t size = 60 + random() % 1000;
        const uint32_t bytes = FramedBytes(size);
        const auto refusal = fifo.Refusal(bytes, now, 0);
        ASSERT_EQ(classes->Refusal(bytes, now, 0), refusal) << step;
        if (!refusal)
        {
            const FifoQueue::Booking booking = fifo.Book(bytes, now);
            fifo.Push(MakeFrame(size), booking.start, booking.end, bytes);
            fifoStarts.push_back(booking.start);
            classes->Push(size, bytes, now, 0);
        }
    }
    Simulator::Run();
    EXPECT_LT(fifoStarts.size(), 950U);
    EXPECT_EQ(classStarts, fifoStarts);
}

TEST_F(NetTest, BothFormsOfQueueDrawOnOneBufferAndAHigherClassGoesFirst)
{
    const auto buffer = std::make_shared<SharedBuffer>(3000);
    std::string order;
    const auto classes = std::make_shared<ClassQueue<char>>([&](auto& entry, auto, auto) {
        order += entry.item;
        return entry.bytes - FCS_BYTES;
    });
    FifoQueue fifo;
    for (TransmitQueue* queue : std::array<TransmitQueue*, 2>{&fifo, classes.get()})
    {
        queue->SetRate(BYTE_A_NANOSECOND);
        queue->SetSharedBuffer(buffer);
    }
    classes->Push('a', 1000, 0, 0); // starts at once, as does the first of the other queue
    classes->Push('b', 1000, 0, 0);
    classes->Push('c', 1000, 0, 7);
    for (int frame = 0; frame < 2; ++frame)
    {
        ASSERT_FALSE(fifo.Refusal(1000, 0, 0));
        const FifoQueue::Booking booking = fifo.Book(1000, 0);
        fifo.Push(MakeFrame(996), booking.start, booking.end, 1000);
    }
    EXPECT_EQ(buffer->GetUsed(0), 3000U);
    EXPECT_EQ(fifo.Refusal(64, 0, 0), LinkDrop::SHARED_BUFFER);
    EXPECT_EQ(classes->Refusal(64, 0, 7), LinkDrop::SHARED_BUFFER);
    Simulator::Run();
    EXPECT_EQ(order, "acb");
    EXPECT_EQ(buffer->GetUsed(Simulator::Now().GetPicoSeconds()), 0U);
}

} // namespace
} // namespace ns3::innet
