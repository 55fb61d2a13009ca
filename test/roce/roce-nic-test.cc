// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/boolean.h"
#include "ns3/config.h"
#include "ns3/innet-clock.h"
#include "ns3/net-class-port.h"
#include "ns3/net-ethernet-channel.h"
#include "ns3/net-scenario.h"
#include "ns3/net-schedule.h"
#include "ns3/pisa-fabric.h"
#include "ns3/pisa-helper.h"
#include "ns3/roce-network.h"

#include <gtest/gtest.h>
#include <random>

namespace ns3::innet
{
namespace
{

constexpr uint64_t GIGABIT = 1'000'000'000;

/// Routers and NICs on a topology, for one simulation.
struct Cluster
{
    explicit Cluster(Topology topology,
                     NetworkOptions links = {},
                     const ClassSettings& classes = {1 << 3, EcnProfile()})
        : network(std::move(topology), links.MakeLinks())
    {
        switches.InstallRouters(network);
        fabric.emplace(network, switches, classes);
        fabric->AssignStreams(network.AssignStreams(0));
    }

    ~Cluster()
    {
        Simulator::Destroy();
        Config::Reset();
    }

    Cluster(const Cluster&) = delete;
    Cluster& operator=(const Cluster&) = delete;

    /// @return the bits a second that arrive on @p connection in @p duration, if it always sends
    static double MeasureGoodput(const RoceConnection& connection, Picoseconds duration)
    {
        double bits = 0;
        connection.receiver->onProgress = [&](uint32_t bytes, Picoseconds) { bits += 8.0 * bytes; };
        connection.sender->Send(RoceSender::MOST_MESSAGE_BYTES, 0);
        Simulator::Stop(FromPicoseconds(duration));
        Simulator::Run();
        return bits * SECOND / static_cast<double>(duration);
    }

    Network network;
    PisaHelper switches{"bmv2"};
    std::optional<Fabric> fabric;
    RoceNetwork roce{network};
};

TEST(RoceNic, MessagesArriveWholeOnceAndInOrderUnderEveryFault)
{
    using Messages = std::vector<std::vector<uint8_t>>;
    std::mt19937 random(1);
    RoceCounters total;
    for (int trial = 0; trial < 48; ++trial)
    {
        SCOPED_TRACE(trial);
        NetworkOptions links;
        links.loss = random() % 2 * 0.01;
        links.corrupt = random() % 2 * 0.01;
        links.duplicate = random() % 2 * 0.05;
        links.jitter = static_cast<Picoseconds>(random() % 2) * 3 * MICROSECOND;
        // Without the FCS, only the ICRC stands between a flipped bit and the message.
        Config::SetDefault("ns3::innet::EthernetChannel::CheckFcs", BooleanValue(trial % 3 != 0));
        Cluster cluster(MakeLeafSpine(2, 2, 2), links);
        RoceSettings& settings = cluster.roce.GetSettings();
        settings.mtu = 256 << random() % 5;
        settings.recovery = trial % 2 == 0 ? RoceRecovery::GO_BACK_N : RoceRecovery::SELECTIVE;
        settings.spray = random() % 2 == 0;
        settings.timeout = RoceSettings::IRN_TIMEOUT;
        settings.window = random() % 2 == 0 ? std::optional(random() % 50'000) : std::nullopt;

        std::array<Messages, 3> sent;
        std::array<Messages, 3> received;
        std::array<std::size_t, 3> completed{};
        for (NodeId host = 0; host < 3; ++host)
        {
            const RoceConnection connection = cluster.roce.Connect(host, 3);
            connection.receiver->onData = [&, host](std::vector<uint8_t> data, Picoseconds) {
                received[host].push_back(std::move(data));
            };
            connection.sender->onCompletion = [&, host](Picoseconds) {
                EXPECT_LE(++completed[host], received[host].size());
            };
            for (Picoseconds at = 0; at < 200 * MICROSECOND; at += random() % (50 * MICROSECOND))
            {
                std::vector<uint8_t> data(random() % (random() % 3 == 0 ? 3 : 20'000));
                const bool isBlank = random() % 3 == 0;
                std::generate(data.begin(), data.end(), [&] { return isBlank ? 0 : random(); });
                sent[host].push_back(data);
                isBlank ? connection.sender->Send(data.size(), at)
                        : connection.sender->Send(data, at);
            }
        }
        Simulator::Run();
        for (NodeId host = 0; host < 3; ++host)
        {
            EXPECT_TRUE(received[host] == sent[host]);
            EXPECT_EQ(completed[host], sent[host].size());
        }
        total += cluster.roce.GetCounters();
    }
    EXPECT_GT(total.timeouts, 0U);
    EXPECT_GT(total.invalidPackets, 0U);
    EXPECT_EQ(total.failures, 0U);
}

TEST(RoceNic, GoBackNDeliversItsClosedFormAndSelectiveRepeatLosesOnlyWhatIsLost)
{
    for (const auto& [loss, recovery] : {std::pair{0.001, RoceRecovery::GO_BACK_N},
                                         {0.01, RoceRecovery::GO_BACK_N},
                                         {0.01, RoceRecovery::SELECTIVE}})
    {
        NetworkOptions links;
        links.loss = loss; // on each of two links, and of acknowledgements too
        Cluster cluster(MakeStar(2), links);
        cluster.roce.GetSettings().recovery = recovery;
        cluster.roce.GetSettings().window = 0;
        const double p = 1 - (1 - loss) * (1 - loss);
        const double packetTime = 4178 * 80.0;
        // The packet after the lost one brings the NAK, and the one under way must end.
        const double w =
            static_cast<double>(cluster.roce.GetIdleRoundTrip(0, 1, 4096)) / packetTime;
        const double share = Cluster::MeasureGoodput(cluster.roce.Connect(0, 1), 20 * MILLISECOND) /
                             (100.0 * GIGABIT * 4096 / 4178);
        const double expected = recovery == RoceRecovery::GO_BACK_N
                                    ? (1 - p) / (1 + (std::ceil(w + 1) - 1) * p)
                                    : 1 - p;
        std::printf("loss %g: %.4f of the link, and %.4f expected\n", loss, share, expected);
        EXPECT_NEAR(share / expected, 1, 0.05);
    }
}

TEST(RoceNic, DcqcnSettlesAtThePapersFixedPoint)
{
    for (const uint32_t flows : {2, 10})
    {
        const LinkSpec link{40 * GIGABIT};
        Cluster cluster(MakeStar(flows + 1, link),
                        {},
                        {1 << 3, EcnProfile{5000, 200'000, 0.01, 0}});
        RoceSettings& settings = cluster.roce.GetSettings();
        settings.mtu = 1000;
        settings.congestion = MakeDcqcn(DcqcnSettings::OfPaper());
        settings.cnpInterval = 50 * MICROSECOND;
        for (NodeId host = 0; host < flows; ++host)
        {
            cluster.roce.Connect(host, flows).sender->Send(RoceSender::MOST_MESSAGE_BYTES, 0);
        }
        const ClassQueue* queue = ClassPort::Find(cluster.network.GetDevice(flows + 1, flows));
        double mean = 0;
        for (Picoseconds sample = 0; sample < 1000; ++sample)
        {
            ScheduleAt(100 * MILLISECOND + sample * 100 * MICROSECOND,
                       [&] { mean += static_cast<double>(queue->GetDepth(3).bytes) / 1000; });
        }
        Simulator::Stop(MilliSeconds(200));
        Simulator::Run();

        // Zhu et al., CoNEXT 2016, in packets and seconds.
        const double capacity = 40e9 / 8000;
        const double n = flows;
        const double p = std::cbrt(40e6 / 8000 * n * n / (55e-6 * capacity * capacity) *
                                   std::pow(1 / 1e4 + n / (55e-6 * capacity), 2));
        const double expected = 5000 + p / 0.01 * 195'000;
        std::printf("%u flows: %.0f bytes, and %.0f expected\n", flows, mean, expected);
        EXPECT_NEAR(mean / expected, 1, 0.25);
    }
}

TEST(RoceNic, AScriptSetsTheRateAndSeesTheRoundTrip)
{
    struct Fixed : CongestionControl
    {
        double GetRate(Picoseconds /* now */) override
        {
            return 7.0 * GIGABIT;
        }

        void OnAck(uint64_t, std::optional<Picoseconds> roundTrip, Picoseconds) override
        {
            trip = roundTrip.value_or(0);
        }

        Picoseconds trip = 0;
    };

    Cluster cluster(MakeStar(2));
    auto control = std::make_shared<Fixed>();
    cluster.roce.GetSettings().congestion = [control](uint64_t) { return control; };
    const Picoseconds idle = cluster.roce.GetIdleRoundTrip(0, 1, 4096);
    EXPECT_NEAR(Cluster::MeasureGoodput(cluster.roce.Connect(0, 1), 10 * MILLISECOND),
                7e9 * 4096 / 4178,
                1e7);
    EXPECT_NEAR(control->trip, idle, 2 * NANOSECOND);
}

TEST(RoceNic, AConnectionOnADeadLinkFailsAfterItsRetries)
{
    NetworkOptions links;
    links.loss = 1;
    Cluster cluster(MakeStar(2), links);
    const RoceConnection connection = cluster.roce.Connect(0, 1);
    Picoseconds failedAt = 0;
    connection.sender->onFailure = [&](Picoseconds now) { failedAt = now; };
    connection.sender->Send(100, 0);
    Simulator::Run();
    EXPECT_GT(failedAt, 8 * RoceSettings::NIC_TIMEOUT);
    EXPECT_LT(failedAt, 16 * RoceSettings::NIC_TIMEOUT);
    EXPECT_EQ(cluster.roce.GetCounters().retransmissions, 7U);
}

} // namespace
} // namespace ns3::innet
