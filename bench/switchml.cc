// SPDX-License-Identifier: GPL-2.0-only
//
// Link crossings per CPU second of the `switchml` scenario, with its switch program executed and
// every sum checked, against the same traffic written with stock ns-3. With --scale, it also runs a
// 1 GB vector.

#include "bench-ratio.h"

#include "ns3/inet-socket-address.h"
#include "ns3/innet-error.h"
#include "ns3/innet-flags.h"
#include "ns3/innet-text.h"
#include "ns3/internet-stack-helper.h"
#include "ns3/ipv4-address-helper.h"
#include "ns3/point-to-point-helper.h"
#include "ns3/simulator.h"
#include "ns3/socket.h"
#include "ns3/string.h"
#include "ns3/test-support.h"
#include "ns3/traffic-control-helper.h"
#include "ns3/udp-socket-factory.h"

#include <algorithm>
#include <array>
#include <vector>

using namespace ns3;
using namespace ns3::innet;

namespace
{

constexpr uint32_t WORKERS = 8;
constexpr uint32_t CHUNK = 32;
constexpr uint32_t SLOTS = 128;
constexpr uint16_t PORT = 4000;

/// The lossless protocol over UDP sockets and point-to-point links: no timers, and no check.
class StockAllReduce
{
  public:
    explicit StockAllReduce(uint32_t chunks)
        : m_chunks(chunks)
    {
        const NodeContainer nodes(WORKERS + 1);
        InternetStackHelper().Install(nodes);
        PointToPointHelper links;
        links.SetDeviceAttribute("DataRate", StringValue("100Gbps"));
        links.SetChannelAttribute("Delay", StringValue("1us"));
        links.SetQueue("ns3::DropTailQueue", "MaxSize", StringValue("1000p"));
        Ipv4AddressHelper addresses("10.0.0.0", "255.255.255.0");
        m_hub = Open(nodes.Get(WORKERS), &StockAllReduce::Aggregate);
        for (uint32_t rank = 0; rank < WORKERS; ++rank, addresses.NewNetwork())
        {
            const NetDeviceContainer devices = links.Install(nodes.Get(rank), nodes.Get(WORKERS));
            const Ipv4InterfaceContainer ends = addresses.Assign(devices);
            TrafficControlHelper().Uninstall(devices); // The stock path at its fastest.
            m_workers.push_back(ends.GetAddress(0));
            const Ptr<Socket> socket = Open(nodes.Get(rank), &StockAllReduce::TakeSum);
            socket->Connect(InetSocketAddress(ends.GetAddress(1), PORT));
            for (uint32_t chunk = 0; chunk < SLOTS; ++chunk)
            {
                Simulator::Schedule(Time(0), &StockAllReduce::SendChunk, this, socket, chunk);
            }
        }
    }

    uint64_t GetCrossings() const
    {
        return m_crossings;
    }

  private:
    /// As many bytes as SwitchML's header and values.
    struct [[gnu::packed]] Message
    {
        uint32_t chunk;
        std::array<uint8_t, 6> header;
        uint32_t values[CHUNK];
    };

    Ptr<Socket> Open(const Ptr<Node>& node, void (StockAllReduce::*receive)(Ptr<Socket>))
    {
        Ptr<Socket> socket = Socket::CreateSocket(node, UdpSocketFactory::GetTypeId());
        socket->Bind(InetSocketAddress(Ipv4Address::GetAny(), PORT));
        socket->SetRecvCallback(MakeCallback(receive, this));
        return socket;
    }

    static Ptr<Packet> Pack(const Message& message)
    {
        return Create<Packet>(reinterpret_cast<const uint8_t*>(&message), sizeof message);
    }

    Message Receive(const Ptr<Socket>& socket)
    {
        Message message = {};
        socket->Recv()->CopyData(reinterpret_cast<uint8_t*>(&message), sizeof message);
        ++m_crossings;
        return message;
    }

    void SendChunk(Ptr<Socket> socket, uint32_t chunk)
    {
        Message message = {chunk, {}, {}};
        for (uint32_t i = 0; i < CHUNK; ++i)
        {
            message.values[i] = chunk + i;
        }
        socket->Send(Pack(message));
    }

    void TakeSum(Ptr<Socket> socket)
    {
        const uint32_t next = Receive(socket).chunk + SLOTS;
        if (next < m_chunks)
        {
            SendChunk(socket, next);
        }
    }

    void Aggregate(Ptr<Socket> socket)
    {
        const Message message = Receive(socket);
        auto& [sum, count] = m_slots[message.chunk % SLOTS];
        sum.chunk = message.chunk;
        for (uint32_t i = 0; i < CHUNK; ++i)
        {
            sum.values[i] = (count == 0 ? 0 : sum.values[i]) + message.values[i];
        }
        count = (count + 1) % WORKERS;
        for (uint32_t rank = 0; count == 0 && rank < WORKERS; ++rank)
        {
            m_hub->SendTo(Pack(sum), 0, InetSocketAddress(m_workers[rank], PORT));
        }
    }

    uint32_t m_chunks;
    uint64_t m_crossings = 0;
    Ptr<Socket> m_hub;
    std::vector<Ipv4Address> m_workers;
    std::array<std::pair<Message, uint32_t>, SLOTS> m_slots{};
};

double
MeasureStock()
{
    constexpr uint32_t CHUNKS = 12000;
    StockAllReduce stock(CHUNKS);
    const double start = GetCpuSeconds();
    Simulator::Run();
    const double seconds = GetCpuSeconds() - start;
    Simulator::Destroy();
    if (stock.GetCrossings() != uint64_t{2} * WORKERS * CHUNKS)
    {
        throw CheckError("the stock run lost packets");
    }
    return static_cast<double>(stock.GetCrossings()) / seconds;
}

/// What a whole process of the scenario took, set-up included.
struct Cost
{
    double rate;
    double megabytes;
};

Cost
MeasureOurs(const std::vector<std::string>& flags)
{
    const ScenarioRun run("switchml", flags);
    if (run.GetResult().status != 0)
    {
        throw CheckError(run.GetResult().err);
    }
    const Document host = run.GetSummary().At("host");
    const double seconds = host.At("cpu_s").AsReal();
    return {run.GetMetric("link_packets") / seconds, host.At("peak_rss_bytes").AsReal() / 1e6};
}

int
Run(const std::vector<std::string>& words)
{
    bool scale = false;
    Flags flags;
    flags.Add("scale", "Also run a 1 GB vector", scale);
    flags.Parse(words);
    Time::SetResolution(Time::PS);
    // The best of several turns each, since other work on the machine slows even CPU time.
    constexpr int ROUNDS = 8;
    double stock = 0;
    Cost eight{};
    for (int round = 0; round < ROUNDS; ++round)
    {
        stock = std::max(stock, MeasureStock());
        const Cost cost = MeasureOurs({"--workers=8", "--slots=128", "--elements=2e7"});
        eight = cost.rate > eight.rate ? cost : eight;
    }
    const char* unit = "M link crossings per CPU second";
    PrintRatio("AllReduce, 8 workers", unit, eight.rate / 1e6, "stock ns-3", stock / 1e6);
    const auto compare = [&](const std::string& name, const char* more, bool showsMemory) {
        const Cost cost = MeasureOurs(SplitWords(more));
        PrintRatio("AllReduce, " + name, unit, cost.rate / 1e6, "8 workers", eight.rate / 1e6);
        if (showsMemory)
        {
            PrintRatio("AllReduce, " + name,
                       "peak MB",
                       cost.megabytes,
                       "8 workers",
                       eight.megabytes);
        }
    };
    compare("64 workers", "--workers=64 --slots=128 --elements=2.5e6", false);
    compare("1,024 workers on a fat tree", "--topology=fat-tree:16 --elements=250000", true);
    if (scale)
    {
        compare("8 workers, 1 GB each", "--elements=2.5e8", true);
    }
    return EXIT_DONE;
}

} // namespace

int
main(int argc, char** argv)
{
    return RunMain([&] { return Run({argv + 1, argv + argc}); });
}
