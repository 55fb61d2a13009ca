// SPDX-License-Identifier: GPL-2.0-only

#include "net-fixture.h"

#include "ns3/innet-text.h"
#include "ns3/net-ethernet-channel.h"
#include "ns3/net-ethernet-device.h"
#include "ns3/net-schedule.h"

#include <random>

namespace ns3::innet
{
namespace
{

/// Makes the frame of each token from what it has noted.
struct NotingMaker : FrameMaker
{
    std::vector<std::pair<uint32_t, Picoseconds>> noted; ///< size and time, by token

    Frame MakeFrame(uint32_t token) override
    {
        Frame frame = innet::MakeFrame(noted[token].first, token);
        frame.Times().ComputeUntil(noted[token].second);
        return frame;
    }
};

/// @return all that can be seen of random bursts on a link, which are promised if @p promises
std::string
DescribeBursts(uint32_t seed, bool promises, uint64_t& mostFrames)
{
    std::mt19937 random(seed);
    const NodeContainer nodes(2);
    const NetDeviceContainer devices = EthernetHelper().Install(nodes);
    const auto channel = DynamicCast<EthernetChannel>(devices.Get(0)->GetChannel());
    const auto device = DynamicCast<EthernetNetDevice>(devices.Get(0));
    channel->SetDataRate(DataRate(seed % 4 == 0 ? 7'000'000'000 : 25'000'000'000));
    channel->SetHostDelay(NanoSeconds(300));
    device->MarkAsHost();
    device->SetTxQueueSize(QueueSize(seed % 3 == 0 ? "90p" : "100000p"));
    Collector received;
    NotingMaker maker;
    FramePort& port = device->GetPort();
    GetFramePort(devices.Get(1)).SetReceiver(&received, 0);
    EXPECT_TRUE(port.SetMaker(&maker));

    std::string text;
    const auto sendBurst = [&](Picoseconds now) {
        const uint32_t size = 40 + random() % 4 * 100;
        for (uint32_t left = random() % 80; left > 0; --left)
        {
            const auto token = static_cast<uint32_t>(maker.noted.size());
            maker.noted.emplace_back(size, now);
            if (random() % 30 == 0 || !promises || !port.Promise(token, size, now))
            {
                port.Send(maker.MakeFrame(token), now);
            }
        }
        mostFrames = std::max<uint64_t>(mostFrames, Frame::CountLive() - received.frames.size());
    };
    for (Picoseconds now = 0; now < 100 * MICROSECOND; now += NANOSECOND * (random() % 5000))
    {
        ScheduleAt(now, [&, now] {
            sendBurst(now);
            if (const uint32_t draw = random() % 40; draw == 0)
            {
                text += Concat(port.GetQueueDepth(now).frames, " wait\n");
            }
            else if (draw == 1)
            {
                channel->SetHostDelay(channel->GetHostDelay() + NanoSeconds(50));
            }
        });
    }
    Simulator::Run();
    for (std::size_t i = 0; i < received.frames.size(); ++i)
    {
        const Frame& frame = received.frames[i];
        const FrameTimes& times = frame.Times();
        text +=
            Concat(frame.Label(), " of ", frame.Size(), " at ", received.times[i], ": ") +
            Concat(times.wire, ' ', times.queueing, ' ', times.compute, ' ', frame.Hops(), '\n');
    }
    text += Concat(port.GetCounters().bytes, " bytes, ", port.GetCounters().TotalDrops(), " drops");
    Simulator::Destroy();
    return text;
}

TEST_F(NetTest, APromisedFrameDiffersFromOneThatIsSentOnlyInMemory)
{
    uint64_t sent = 0;
    uint64_t promised = 0;
    for (uint32_t seed = 1; seed <= 24; ++seed)
    {
        uint64_t most[2] = {};
        EXPECT_EQ(DescribeBursts(seed, true, most[0]), DescribeBursts(seed, false, most[1]))
            << seed;
        promised += most[0];
        sent += most[1];
    }
    EXPECT_LT(promised, sent);
}

} // namespace
} // namespace ns3::innet
