// SPDX-License-Identifier: GPL-2.0-only

#include "net-fixture.h"

#include "ns3/boolean.h"
#include "ns3/error-model.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/map-scheduler.h"
#include "ns3/net-ethernet-channel.h"
#include "ns3/net-ethernet-device.h"
#include "ns3/net-framing.h"
#include "ns3/net-lane-scheduler.h"
#include "ns3/net-shared-buffer.h"
#include "ns3/rng-seed-manager.h"
#include "ns3/test-support.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace ns3::innet
{
namespace
{

/// Two nodes on one link; what the second receives is collected.
struct Cable
{
    explicit Cable(uint64_t rate = 100'000'000'000)
    {
        nodes.Create(2);
        devices = EthernetHelper().Install(nodes);
        channel = DynamicCast<EthernetChannel>(devices.Get(0)->GetChannel());
        channel->SetDataRate(DataRate(rate));
        channel->AssignStreams(1);
        near = &GetFramePort(devices.Get(0));
        far = &GetFramePort(devices.Get(1));
        far->SetReceiver(&received, 0);
    }

    /// Sends @p count frames at once, labelled from 0, and runs the simulator.
    void Blast(uint32_t count, uint32_t size = 100) const
    {
        for (uint32_t i = 0; i < count; ++i)
        {
            near->Send(MakeFrame(size, i), NowPicoseconds());
        }
        Simulator::Run();
    }

    std::vector<uint64_t> GetLabels() const
    {
        std::vector<uint64_t> labels;
        labels.reserve(received.frames.size());
        for (const Frame& frame : received.frames)
        {
            labels.push_back(frame.Label());
        }
        return labels;
    }

    NodeContainer nodes;
    NetDeviceContainer devices;
    Ptr<EthernetChannel> channel;
    FramePort* near;
    FramePort* far;
    Collector received;
};

TEST(Frame, BehavesLikeAVectorOfBytes)
{
    std::mt19937 random(1);
    const uint64_t live = Frame::CountLive();
    for (int round = 0; round < 200; ++round)
    {
        std::vector<uint8_t> model(random() % 300, 7);
        Frame frame = Frame::Copy(model.data(), model.size());
        frame.SetLabel(round);
        for (int step = 0; step < 20; ++step)
        {
            const uint32_t bytes = random() % 150;
            switch (random() % 4)
            {
            case 0:
                std::fill_n(frame.GrowFront(bytes), bytes, step);
                model.insert(model.begin(), bytes, step);
                break;
            case 1:
                frame.TrimFront(bytes);
                model.erase(model.begin(), model.begin() + std::min<size_t>(bytes, model.size()));
                break;
            case 2:
                frame.Resize(3 * bytes);
                model.resize(std::size_t{3} * bytes);
                break;
            default:
                frame = frame.Clone();
            }
            std::fill_n(frame.Data() + frame.Size(), Frame::SLACK, 0xee);
            ASSERT_EQ(std::vector(frame.Data(), frame.Data() + frame.Size()), model);
            ASSERT_EQ(frame.Label(), static_cast<uint64_t>(round));
        }
    }
    EXPECT_EQ(Frame::CountLive(), live);
    EXPECT_THROW(Frame::Allocate(Frame::MAX_BYTES + 1), std::length_error);
    EXPECT_THROW(Frame::Allocate(1).Resize(UINT32_MAX), std::length_error);
}

TEST(Headers, MatchPublishedValues)
{
    const std::string digits = "123456789"; // the check value of CRC-32
    EXPECT_EQ(ComputeFcs(reinterpret_cast<const uint8_t*>(digits.data()), 9), 0xcbf43926U);
    const std::vector<uint8_t> words{0x00, 0x01, 0xf2, 0x03, 0xf4, 0xf5, 0xf6, 0xf7}; // RFC 1071
    EXPECT_EQ(InternetChecksum(words.data(), 8), 0xffff - 0xddf2);
    EXPECT_EQ(ParseIpv4("10.0.1.200"), 0x0a0001c8U);
    EXPECT_EQ(FormatMac(*ParseMac("08:00:00:0A:01:ff")), "08:00:00:0a:01:ff");
    for (const char* bad : {"", "10.0.1", "10.0.1.256", "10.0.1.1.", "10..1.1", "1.2.3.-4"})
    {
        EXPECT_FALSE(ParseIpv4(bad)) << bad;
    }
}

TEST(Headers, AreReadBackAndRefusedWhenCut)
{
    Frame frame = Frame::Zeroed(UDP_PAYLOAD_OFFSET + 5);
    WriteUdpHeaders(frame.Data(), {1, 2, 3}, {4, 5, 6}, 5);
    const UdpDatagram datagram = ReadUdp(frame).value();
    EXPECT_EQ(std::tuple(datagram.source.mac, datagram.source.ip, datagram.destination.port),
              std::tuple(1U, 2U, 6U));
    EXPECT_EQ(datagram.payloadBytes, 5U);
    frame.Resize(frame.Size() - 1);
    EXPECT_FALSE(ReadUdp(frame));
    EXPECT_FALSE(ReadArp(frame));
    EXPECT_EQ(ReadArp(MakeArpFrame({true, 1, 2, 3, 4})).value().targetIp, 4U);
}

TEST_F(NetTest, BackToBackFramesFollowTheClosedForm)
{
    constexpr uint32_t COUNT = 3000;
    for (const uint64_t gigabits : {10, 100, 400, 3600})
    {
        for (const uint32_t size : {1, 60, 1514})
        {
            Cable cable(gigabits * 1'000'000'000);
            cable.Blast(COUNT, size);
            const uint64_t padded = std::max(size, 60U);
            const uint64_t bytes = COUNT * (8 + padded + 4 + 12) - 12;
            ASSERT_EQ(cable.received.times.size(), COUNT);
            EXPECT_EQ(cable.received.times.back(),
                      static_cast<Picoseconds>(bytes * 8000 / gigabits) + MICROSECOND);
            EXPECT_EQ(cable.received.frames.back().Size(), padded);
            EXPECT_EQ(cable.near->GetCounters().bytes, COUNT * (padded + 4));
            // One event a crossing, and those that initialise two nodes and two devices.
            EXPECT_LE(Simulator::GetEventCount(), COUNT + 4);
            Simulator::Destroy();
        }
    }
}

TEST_F(NetTest, DirectionsAreIndependentAndTimesAddUp)
{
    Cable cable(8'000'000'000); // a byte a nanosecond
    Collector back;
    cable.near->SetReceiver(&back, 0);
    Frame second = MakeFrame(76);
    second.Times().ComputeUntil(0);
    cable.near->Send(MakeFrame(76), 0);
    cable.near->Send(std::move(second), 30 * NANOSECOND);
    cable.far->Send(MakeFrame(76), 0);
    Simulator::Run();

    EXPECT_EQ(back.times, std::vector{1088 * NANOSECOND});
    const FrameTimes& times = cable.received.frames.at(1).Times();
    EXPECT_EQ(times.compute, 30 * NANOSECOND);
    EXPECT_EQ(times.queueing, 70 * NANOSECOND);
    EXPECT_EQ(times.wire, 1088 * NANOSECOND);
    EXPECT_EQ(times.Total(), cable.received.times[1]);
    EXPECT_EQ(cable.received.frames[1].Hops(), 1);
}

TEST_F(NetTest, OnlyAHostsEndAddsTheHostDelay)
{
    Cable cable(8'000'000'000);
    cable.channel->SetHostDelay(NanoSeconds(500));
    DynamicCast<EthernetNetDevice>(cable.devices.Get(0))->MarkAsHost();
    Collector back;
    cable.near->SetReceiver(&back, 0);
    cable.far->Send(MakeFrame(76), 0);
    cable.Blast(2, 76);

    EXPECT_EQ(Simulator::GetEventCount() - 2 * cable.nodes.GetN(), 3U) << "one for each frame";
    // It is a delay and no cost: the second frame follows the first at the link's rate.
    EXPECT_EQ(cable.received.times, (std::vector{1588 * NANOSECOND, 1688 * NANOSECOND}));
    EXPECT_EQ(back.times, std::vector{1588 * NANOSECOND});
    const FrameTimes& times = cable.received.frames.at(1).Times();
    EXPECT_EQ(times.compute, 500 * NANOSECOND);
    EXPECT_EQ(times.queueing, 100 * NANOSECOND);
    EXPECT_EQ(times.wire, 1088 * NANOSECOND);
}

/// Compares the lazy accounting with a list of every frame's start, over three ports.
TEST_F(NetTest, QueuesAndSharedBuffersAdmitWhatAPlainModelDoes)
{
    std::mt19937 random(2);
    for (const std::string mode : {"5p", "3000B", "shared", "threshold"})
    {
        const auto buffer = std::make_shared<SharedBuffer>(6000, mode == "threshold" ? 0.5 : 0);
        std::array<Cable, 3> cables{Cable(8e9), Cable(8e9), Cable(8e9)};
        for (const Cable& cable : cables)
        {
            if (mode.size() > 5)
            {
                cable.near->SetSharedBuffer(buffer);
                continue;
            }
            cable.devices.Get(0)->SetAttribute("TxQueueSize", QueueSizeValue(QueueSize(mode)));
        }
        std::array<std::vector<std::pair<Picoseconds, uint32_t>>, 3> starts;
        std::array<Picoseconds, 3> busyUntil{};
        uint32_t refused = 0;
        for (int step = 0; step < 1500; ++step)
        {
            Simulator::Stop(NanoSeconds(random() % 400));
            Simulator::Run();
            const Picoseconds now = NowPicoseconds() + 300 * NANOSECOND;
            const uint32_t port = random() % 5 % 3;
            const uint32_t bytes = 64 + random() % 1000;
            QueueDepth own;
            uint64_t used = 0;
            for (uint32_t other = 0; other < 3; ++other)
            {
                for (const auto& [start, size] : starts[other])
                {
                    used += start > now ? size : 0;
                    own.frames += start > now && other == port ? 1 : 0;
                    own.bytes += start > now && other == port ? size : 0;
                }
            }
            const std::map<std::string, bool> fits{
                {"5p", own.frames < 5},
                {"3000B", own.bytes + bytes <= 3000},
                {"shared", used + bytes <= 6000},
                {"threshold", used + bytes <= 6000 && 2 * own.bytes < 6000 - used}};
            if (step % 50 == 0)
            {
                ASSERT_EQ(cables[port].near->GetQueueDepth(now).bytes, own.bytes);
            }
            const bool admitted = busyUntil[port] <= now || fits.at(mode);
            ASSERT_EQ(cables[port].near->Send(MakeFrame(bytes - 4), now), admitted) << mode << step;
            refused += admitted ? 0 : 1;
            if (admitted)
            {
                starts[port].emplace_back(std::max(now, busyUntil[port]), bytes);
                busyUntil[port] = starts[port].back().first + (bytes + 20) * NANOSECOND;
            }
        }
        EXPECT_GT(refused, 50U) << mode;
        Simulator::Run();
        EXPECT_EQ(buffer->GetUsed(NowPicoseconds()), 0U);
        Simulator::Destroy();
    }
}

TEST_F(NetTest, FaultsStrikeAtTheirRatesAndEveryFrameIsAccountedFor)
{
    constexpr double COUNT = 20'000;
    Cable cable;
    cable.channel->SetLoss(0.1);
    cable.channel->SetDuplicate(0.2);
    cable.channel->SetCorrupt(0.05);
    cable.channel->SetJitter(MicroSeconds(3));
    cable.Blast(COUNT);

    const LinkCounters counters = SumLinkCounters(cable.devices);
    const auto expectAbout = [](uint64_t found, double mean) {
        EXPECT_NEAR(found, mean, 4 * std::sqrt(mean));
    };
    expectAbout(counters.Drops(LinkDrop::LOSS), COUNT * 0.1);
    expectAbout(counters.duplicates, COUNT * 0.9 * 0.2);
    expectAbout(counters.Drops(LinkDrop::FCS), COUNT * 0.9 * 1.2 * 0.05);
    EXPECT_EQ(counters.corrupted, counters.Drops(LinkDrop::FCS));
    EXPECT_EQ(counters.crossings + counters.duplicates,
              cable.received.frames.size() + counters.TotalDrops());
    const auto labels = cable.GetLabels();
    EXPECT_FALSE(std::is_sorted(labels.begin(), labels.end()));
    for (std::size_t i = 0; i < labels.size(); ++i)
    {
        const FrameTimes& times = cable.received.frames[i].Times();
        ASSERT_EQ(times.Total(), cable.received.times[i]);
        ASSERT_LT(times.wire, 4010 * NANOSECOND);
    }
}

TEST_F(NetTest, LossesFollowTheRunNumber)
{
    const auto survivors = [](uint64_t run) {
        RngSeedManager::SetRun(run);
        Cable cable;
        cable.channel->SetLoss(0.5);
        cable.Blast(100);
        Simulator::Destroy();
        return cable.GetLabels();
    };
    EXPECT_EQ(survivors(1), survivors(1));
    EXPECT_NE(survivors(2), survivors(1));
}

TEST_F(NetTest, WithoutTheFcsCheckOneFlippedBitArrives)
{
    Cable cable;
    cable.channel->SetCorrupt(1);
    cable.channel->SetAttribute("CheckFcs", BooleanValue(false));
    cable.Blast(1000, 60);
    int flipped = 0;
    for (const Frame& frame : cable.received.frames)
    {
        const auto bytes = std::count_if(frame.Data(), frame.Data() + 60, [](uint8_t byte) {
            return __builtin_popcount(byte) == 1;
        });
        ASSERT_LE(bytes, 1);
        flipped += static_cast<int>(bytes);
    }
    EXPECT_NEAR(flipped, 1000 * 60 / 64., 30); // the rest hit the FCS itself
}

void
Count(int* count, Ptr<const Packet> /* frame */)
{
    ++*count;
}

TEST_F(NetTest, ErrorModelsAndTracesWork)
{
    Cable cable;
    const auto model = CreateObject<ReceiveListErrorModel>();
    model->SetList({1, 2});
    DynamicCast<EthernetNetDevice>(cable.devices.Get(1))->SetReceiveErrorModel(model);
    cable.devices.Get(0)->SetAttribute("TxQueueSize", QueueSizeValue(QueueSize("4p")));
    std::map<std::string, int> counts;
    for (const std::string source : {"MacTx", "MacTxDrop", "MacRx", "PhyRxDrop", "Sniffer"})
    {
        Config::ConnectWithoutContext("/NodeList/*/DeviceList/*/$ns3::innet::EthernetNetDevice/" +
                                          source,
                                      MakeBoundCallback(&Count, &counts[source]));
    }
    const TemporaryFolder folder;
    EthernetHelper().EnableAscii(folder.GetPath("x.tr"), cable.devices.Get(1), true);
    cable.Blast(6);
    Simulator::Destroy();

    EXPECT_EQ(cable.GetLabels(), (std::vector<uint64_t>{0, 3, 4}));
    const std::map<std::string, int> expected{{"MacTx", 5},
                                              {"MacTxDrop", 1},
                                              {"MacRx", 3},
                                              {"PhyRxDrop", 2},
                                              {"Sniffer", 8}};
    EXPECT_EQ(counts, expected);
    EXPECT_TRUE(StartsWith(ReadTextFile(folder.GetPath("x.tr")), "r 1.009e-06 /NodeList/1/"));
}

TEST_F(NetTest, TsharkDecodesACaptureWithNanosecondTimes)
{
    const auto tshark = FindOracle("tshark");
    if (!tshark)
    {
        GTEST_SKIP() << "tshark is not installed";
    }
    const TemporaryFolder folder;
    const std::string path = folder.GetPath("link.pcap");
    {
        Cable cable(8'000'000'000);
        EthernetHelper().EnablePcap(path, cable.devices.Get(0), true, true);
        cable.near->Send(MakeArpFrame({false, 0x020000000001, 0x0a000001, 0, 0x0a000002}), 0);
        Frame frame = Frame::Zeroed(UDP_PAYLOAD_OFFSET + 3);
        WriteUdpHeaders(frame.Data(), {2, 0x0a000001, 40000}, {4, 0x0a000002, 40001}, 3);
        cable.near->Send(std::move(frame), 0);
        Simulator::Run();
        Simulator::Destroy();
    }
    std::vector<std::string> words{*tshark, "-nr", path, "-oip.check_checksum:TRUE", "-Tfields"};
    for (const std::string field : {"frame.time_epoch",
                                    "frame.len",
                                    "arp.dst.proto_ipv4",
                                    "ip.checksum.status",
                                    "udp.length"})
    {
        words.push_back("-e" + field);
    }
    EXPECT_EQ(RunProcess(words).out, "0.000000000\t60\t10.0.0.2\t\t\n0.000000084\t60\t\t1\t11\n");
}

TEST_F(NetTest, DestroyingTheSimulatorFreesFramesInFlight)
{
    const uint64_t live = Frame::CountLive();
    {
        Cable cable;
        cable.channel->SetJitter(MicroSeconds(50));
        cable.near->SendLater(MakeFrame(100), SECOND);
        Simulator::Stop(MicroSeconds(2));
        cable.Blast(500);
        Simulator::Destroy();
    }
    EXPECT_EQ(Frame::CountLive(), live);
}

TEST(LaneScheduler, OrdersEventsAsTheMapSchedulerDoes)
{
    std::mt19937 random(3);
    const auto lanes = CreateObject<LaneScheduler>();
    const auto map = CreateObject<MapScheduler>();
    std::map<uint32_t, Scheduler::Event> pending;
    uint64_t now = 0;
    for (uint32_t uid = 1; uid < 120'000; ++uid)
    {
        const uint32_t draw = random() % 100;
        if (pending.empty() || draw < (uid / 10000 % 2 == 0 ? 58U : 40U))
        {
            // In the second half, delays of every magnitude.
            const uint64_t longest = uid < 60'000 ? 5000 : uint64_t{1} << random() % 32;
            const bool isOdd = random() % 4 < (uid < 60'000 ? 1U : 3U);
            const uint64_t delay = isOdd ? random() % longest : random() % 3 * 100;
            const Scheduler::Event event{nullptr, {now + delay, uid, 0}};
            pending[uid] = event;
            lanes->Insert(event);
            map->Insert(event);
        }
        else if (draw > 93)
        {
            const auto victim = std::next(pending.begin(), random() % pending.size());
            lanes->Remove(victim->second);
            map->Remove(victim->second);
            pending.erase(victim);
        }
        else
        {
            const Scheduler::EventKey key = map->RemoveNext().key;
            ASSERT_EQ(lanes->PeekNext().key.m_uid, key.m_uid);
            ASSERT_EQ(lanes->RemoveNext().key.m_uid, key.m_uid);
            now = key.m_ts;
            pending.erase(key.m_uid);
        }
        ASSERT_EQ(lanes->IsEmpty(), pending.empty());
    }
}

} // namespace
} // namespace ns3::innet
