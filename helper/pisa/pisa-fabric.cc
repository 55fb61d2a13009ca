// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-fabric.h"

#include "pisa-helper.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-run-record.h"
#include "ns3/innet-text.h"
#include "ns3/net-buffer-accounts.h"
#include "ns3/net-bulletin.h"
#include "ns3/net-class-port.h"
#include "ns3/net-ethernet-channel.h"
#include "ns3/net-ethernet-device.h"
#include "ns3/net-network.h"
#include "ns3/net-pause-deadlock.h"
#include "ns3/net-queue-history.h"
#include "ns3/random-variable-stream.h"
#include "ns3/simulator.h"
#include "ns3/uinteger.h"

#include <set>

namespace ns3::innet
{

namespace
{

/// Clear of the streams of applications and links.
constexpr int64_t FIRST_MARKING_STREAM = int64_t{1} << 33;
/// What each port adds to the memory that only lossy classes can take, so that congestion
/// notifications find room in any buffer. As large as the reserve of a port in HPCC's simulator.
constexpr uint64_t PORT_RESERVE_BYTES = 4096;
/// A search looks at every port, and many may ask for one at about the same time.
constexpr Picoseconds BETWEEN_SEARCHES = 50 * MICROSECOND;

/// @return the longest that @p device takes to turn an arrival into a change of what it sends
Picoseconds
ReactionOf(const Ptr<NetDevice>& device)
{
    if (const auto fabric = device->GetNode()->GetObject<PisaSwitch>())
    {
        return fabric->GetChip().ingressLatency + fabric->GetChip().egressLatency;
    }
    return 2 * DynamicCast<EthernetNetDevice>(device)->GetHostDelay();
}

uint64_t
HeadroomOf(const Ptr<NetDevice>& device, uint32_t largestFrame)
{
    const auto link = DynamicCast<EthernetChannel>(device->GetChannel());
    return SafeHeadroom(link->GetDataRate().GetBitRate(),
                        ToPicoseconds(2 * link->GetDelay() + link->GetJitter()) +
                            ReactionOf(link->GetDevice(0)) + ReactionOf(link->GetDevice(1)),
                        largestFrame);
}

/// @return the rate of the slowest link that a host has
uint64_t
FindHostRate(const Topology& topology)
{
    uint64_t rate = UINT64_MAX;
    for (const NodeId host : topology.GetHosts())
    {
        for (const TopologyPort& port : topology.GetNode(host).ports)
        {
            rate = std::min(rate, topology.GetLinks()[port.link].spec.rate);
        }
    }
    return rate;
}

/// A bin of the history, which adds up over processes.
struct SummedBin : QueueHistory::Bin
{
    SummedBin& operator+=(const QueueHistory::Bin& other)
    {
        peakBytes = std::max(peakBytes, other.peakBytes);
        paused += other.paused;
        return *this;
    }
};

/// @return the bins of all processes, at @p width, which is that of @p history or a multiple
std::vector<SummedBin>
SumHistories(const QueueHistory& history, Picoseconds width)
{
    const std::size_t each = width / history.GetWidth();
    std::vector<SummedBin> bins((history.GetBins().size() + each - 1) / each);
    for (std::size_t i = 0; i < history.GetBins().size(); ++i)
    {
        bins[i / each] += history.GetBins()[i];
    }
    return Processes::SumEach(bins);
}

/// Says why a fabric with PFC has dropped packets.
void
NoticeDrops(RunRecord& run, const std::array<uint64_t, TRAFFIC_CLASSES>& drops, uint8_t lossless)
{
    for (uint32_t priority = 0; lossless != 0 && priority < TRAFFIC_CLASSES; ++priority)
    {
        const char* cause =
            (lossless >> priority & 1) != 0
                ? "in spite of PFC: a pause was lost, links made copies, or a program recirculated "
                  "them or changed their class in a switch with an egress"
                : "which PFC does not protect; --pfc-classes names those that it does, and a "
                  "program that rewrites the DSCP changes the class";
        if (drops[priority] > 0)
        {
            run.Notice(Concat("switches dropped ",
                              drops[priority],
                              " packets of class ",
                              priority,
                              ", ",
                              cause));
        }
    }
}

} // namespace

struct Fabric::State
{
    /// One end of a link.
    struct End
    {
        NodeId node = 0;
        uint32_t number = 0;
    };

    /// The parts of a switch's buffer that lossless classes cannot share.
    struct SetAside
    {
        uint64_t headroom = 0;
        uint64_t reserve = 0;
    };

    explicit State(const Network& wired)
        : network(wired),
          hostRate(FindHostRate(wired.GetTopology()))
    {
    }

    /// Sets up marking and PFC at the ports of @p fabric. @return the memory that takes
    SetAside Equip(PisaSwitch& fabric, const ClassSettings& settings)
    {
        fabric.EnableClasses(settings.weights);
        const auto random = randoms.emplace_back(CreateObject<UniformRandomVariable>());
        SetAside total;
        for (uint32_t number = 0; number < pisa::DROP_PORT; ++number)
        {
            const FramePort* port = fabric.GetPort(number);
            if (port == nullptr)
            {
                continue;
            }
            ClassQueue& queue = *ClassPort::Find(port->GetDevice());
            if (settings.ecn)
            {
                queue.SetMarking(*settings.ecn, [random] { return random->GetValue(); });
            }
            const uint64_t headroom = HeadroomOf(port->GetDevice(), settings.largestFrame);
            const double speed =
                static_cast<double>(port->GetRate()) / static_cast<double>(hostRate);
            for (uint32_t priority = 0; priority < TRAFFIC_CLASSES; ++priority)
            {
                if ((settings.lossless >> priority & 1) != 0)
                {
                    const double alpha = settings.pfcAlpha * std::max(speed, 1.0);
                    queue.GetAccounts()->Open(number, priority, queue, headroom, alpha);
                    total.headroom += headroom;
                }
            }
            const uint64_t reserve = settings.lossless != 0 ? PORT_RESERVE_BYTES : 0;
            queue.GetAccounts()->Reserve(reserve);
            total.reserve += reserve;
        }
        return total;
    }

    /// Gives the switch of @p node @p wanted bytes, or its default, with @p aside among them.
    void SetBuffer(NodeId node,
                   const pisa::Target& target,
                   std::optional<uint64_t> wanted,
                   SetAside aside)
    {
        const uint64_t headroom = aside.headroom + aside.reserve;
        const auto fabric = network.GetNode(node)->GetObject<PisaSwitch>();
        UintegerValue attribute;
        fabric->GetAttribute("BufferBytes", attribute);
        const bool isOpen = !target.bufferBytes && attribute.Get() == 0;
        const uint64_t bytes =
            wanted.value_or(fabric->GetChip().bufferBytes + (isOpen ? headroom : 0));
        if (bytes < headroom)
        {
            throw InputError(Concat("--buffer: switch ",
                                    Quote(network.GetTopology().GetNode(node).name),
                                    " has ",
                                    bytes,
                                    " bytes, but PFC needs ",
                                    headroom,
                                    " as headroom for its ports; give it more, or use shorter "
                                    "links, smaller frames or fewer classes"));
        }
        fabric->SetBuffer(bytes, aside.headroom);
        if (wanted && target.bufferBytes && bytes > *target.bufferBytes)
        {
            notice = Concat("this run is a what-if: --buffer is above the ",
                            FormatBytes(*target.bufferBytes),
                            " of ",
                            target.name);
        }
    }

    /// Finds the queues of all ports, after giving them to those that have none.
    void CollectPorts(const ClassSettings& settings)
    {
        const Topology& topology = network.GetTopology();
        const NetDeviceContainer& devices = network.GetAllDevices();
        ends.resize(devices.GetN());
        queues.resize(devices.GetN());
        for (NodeId node = 0; node < topology.GetNodes().size(); ++node)
        {
            const std::vector<TopologyPort>& ports = topology.GetNode(node).ports;
            for (std::size_t i = 0; i < ports.size(); ++i)
            {
                const Ptr<NetDevice> device = network.GetDevices(node).Get(i);
                const uint32_t index =
                    2 * ports[i].link + (devices.Get(2 * ports[i].link) == device ? 0 : 1);
                ClassQueue& queue = ClassPort::Of(device);
                if (queue.GetAccounts() == nullptr)
                {
                    queue.SetWeights(settings.weights);
                }
                queue.SetHistory(history);
                ends[index] = {node, ports[i].number};
                queues[index] = &queue;
            }
        }
    }

    void SearchDeadlock()
    {
        if (NowPicoseconds() < nextSearch || !deadlock.empty())
        {
            return;
        }
        nextSearch = NowPicoseconds() + BETWEEN_SEARCHES;
        std::vector<std::string> steps;
        for (const auto& [index, priority] :
             FindPauseDeadlock(queues, Processes::Join<PauseWaits::value_type>))
        {
            steps.push_back(
                Concat(NameOf(index), " port ", ends[index].number, " class ", priority));
        }
        if (!steps.empty())
        {
            deadlock = Join(steps, " -> ") + " -> " + steps.front();
            Simulator::Stop();
        }
    }

    const std::string& NameOf(uint32_t index) const
    {
        return network.GetTopology().GetNode(ends[index].node).name;
    }

    const Network& network;
    uint64_t hostRate;
    uint8_t lossless = 0;
    std::vector<End> ends;           ///< as the network's devices
    std::vector<ClassQueue*> queues; ///< likewise; none without classes
    std::vector<Ptr<UniformRandomVariable>> randoms;
    std::shared_ptr<QueueHistory> history = std::make_shared<QueueHistory>();
    Picoseconds nextSearch = 0;
    std::string deadlock;
    std::string notice;
    Bulletin stalls{[this](std::string_view) { SearchDeadlock(); }};
};

Fabric::Fabric(const Network& network,
               const PisaHelper& switches,
               const std::optional<ClassSettings>& settings,
               std::optional<uint64_t> buffer)
    : m_state(std::make_shared<State>(network))
{
    for (const NodeId node : network.GetTopology().GetSwitches())
    {
        const auto fabric = network.GetNode(node)->GetObject<PisaSwitch>();
        if (!fabric)
        {
            throw InputError(Concat("a Fabric needs its switches first, but ",
                                    Quote(network.GetTopology().GetNode(node).name),
                                    " has no program"));
        }
        const auto aside = settings ? m_state->Equip(*fabric, *settings) : State::SetAside();
        m_state->SetBuffer(node, switches.GetTarget(), buffer, aside);
    }
    if (settings)
    {
        m_state->lossless = settings->lossless;
        m_state->CollectPorts(*settings);
    }
    for (const ClassQueue* queue : m_state->queues)
    {
        if (BufferAccounts* accounts = queue->GetAccounts())
        {
            accounts->SetStallListener([weak = std::weak_ptr(m_state)] {
                if (const auto state = weak.lock(); state && NowPicoseconds() >= state->nextSearch)
                {
                    state->stalls.Post(0);
                }
            });
        }
    }
    AssignStreams(FIRST_MARKING_STREAM);
}

Fabric::~Fabric() = default;

int64_t
Fabric::AssignStreams(int64_t stream)
{
    int64_t used = 0;
    for (const auto& random : m_state->randoms)
    {
        random->SetStream(stream + used++);
    }
    return used;
}

ClassCounters
Fabric::GetCounters() const
{
    ClassCounters sum;
    for (ClassQueue* queue : m_state->queues)
    {
        ClassCounters own = queue->GetCounters();
        own.peakBytes = queue->GetAccounts() != nullptr ? own.peakBytes : 0;
        sum += own;
    }
    return Processes::Sum(sum);
}

std::array<uint64_t, TRAFFIC_CLASSES>
Fabric::GetDrops() const
{
    std::array<uint64_t, TRAFFIC_CLASSES> drops{};
    std::set<const BufferAccounts*> seen{nullptr};
    for (const ClassQueue* queue : m_state->queues)
    {
        if (seen.insert(queue->GetAccounts()).second)
        {
            const auto& own = queue->GetAccounts()->GetRefusals();
            std::transform(own.begin(), own.end(), drops.begin(), drops.begin(), std::plus());
        }
    }
    for (uint64_t& count : drops)
    {
        count = Processes::Sum(count);
    }
    return drops;
}

const std::string&
Fabric::GetDeadlock() const
{
    return m_state->deadlock;
}

void
Fabric::Report(RunRecord& run) const
{
    const State& state = *m_state;
    if (!state.notice.empty())
    {
        run.Notice(state.notice);
    }
    if (state.queues.empty())
    {
        return;
    }
    NoticeDrops(run, GetDrops(), state.lossless);
    const ClassCounters sum = GetCounters();
    run.SetHeadline("pfc_pauses", sum.pausesSent, "PFC pauses");
    run.SetMetric("pfc_paused_us", ToMicroseconds(sum.pausedTime));
    run.SetHeadline("ecn_marks", sum.marks, "ECN marks");
    run.SetMetric("queue_peak_bytes", sum.peakBytes);

    CsvWriter& ports = run.AddTable(
        "ports.csv",
        {"node", "port", "peer", "queue_peak_bytes", "pfc_pauses", "pfc_paused_us", "ecn_marks"});
    std::vector<ClassCounters> counters(state.queues.size());
    std::transform(state.queues.begin(),
                   state.queues.end(),
                   counters.begin(),
                   std::mem_fn(&ClassQueue::GetCounters));
    counters = Processes::SumEach(std::move(counters));
    for (uint32_t index = 0; index < state.queues.size(); ++index)
    {
        const ClassCounters& own = counters[index];
        ports.AddRow(state.NameOf(index),
                     state.ends[index].number,
                     state.NameOf(index ^ 1),
                     own.peakBytes,
                     own.pausesSent,
                     ToMicroseconds(own.pausedTime),
                     own.marks);
    }

    CsvWriter& queues =
        run.AddTable("queues.csv", {"time_us", "queue_peak_bytes", "pfc_paused_us"});
    const Picoseconds width = Processes::Max(state.history->GetWidth());
    std::vector<SummedBin> bins = SumHistories(*state.history, width);
    bins.resize(bins.size() + (state.deadlock.empty() ? 1 : 0)); // all is empty again
    for (std::size_t i = 0; i < bins.size(); ++i)
    {
        queues.AddRow(ToMicroseconds(i * width), bins[i].peakBytes, ToMicroseconds(bins[i].paused));
    }
    run.AddPlot({"The deepest queue of any switch port",
                 "queues.csv",
                 "time_us",
                 {"queue_peak_bytes"},
                 Plot::Style::STEPS});
    run.AddPlot({Concat("Time paused in each ", FormatDuration(width), ", summed over ports"),
                 "queues.csv",
                 "time_us",
                 {"pfc_paused_us"},
                 Plot::Style::STEPS});
    if (!state.deadlock.empty())
    {
        run.Fail(
            "a PFC deadlock: each of these is paused until the next sends, and so none will: " +
            state.deadlock);
    }
}

} // namespace ns3::innet
