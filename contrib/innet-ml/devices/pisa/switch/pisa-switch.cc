// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-switch.h"

#include "pisa-egress-queue.h"
#include "pisa-traffic-manager.h"

#include "ns3/double.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-footprint.h"
#include "ns3/innet-text.h"
#include "ns3/log.h"
#include "ns3/net-class-headers.h"
#include "ns3/net-device.h"
#include "ns3/net-schedule.h"
#include "ns3/net-shared-buffer.h"
#include "ns3/node.h"
#include "ns3/random-variable-stream.h"
#include "ns3/uinteger.h"

#include <iostream>

namespace ns3::innet
{

NS_LOG_COMPONENT_DEFINE("InnetPisaSwitch");
NS_OBJECT_ENSURE_REGISTERED(PisaSwitch);

using pisa::DropCause;

namespace
{

/// A pipe has a parser for each of its 72 ports, so that many packets can start together.
constexpr Picoseconds PIPE_BURST_PACKETS = 72;
/// The packets that can wait for a busy pipe: a guess.
constexpr Picoseconds PIPE_WAITING_PACKETS = 1024;

[[noreturn, gnu::noinline]] void
RefuseUnloaded()
{
    throw InputError("a PisaSwitch needs its program first: call Load()");
}

} // namespace

TypeId
PisaSwitch::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::innet::PisaSwitch")
            .SetParent<Object>()
            .SetGroupName("InnetMl")
            .AddConstructor<PisaSwitch>()
            .AddAttribute("IngressLatency",
                          "From a frame's last bit to its queue; if negative, the target's.",
                          TimeValue(Seconds(-1)),
                          MakeTimeAccessor(&PisaSwitch::m_ingressLatency),
                          MakeTimeChecker())
            .AddAttribute("EgressLatency",
                          "From the queue to a frame's first bit; if negative, the target's.",
                          TimeValue(Seconds(-1)),
                          MakeTimeAccessor(&PisaSwitch::m_egressLatency),
                          MakeTimeChecker())
            .AddAttribute("BufferBytes",
                          "The memory that all queues share; if 0, the target's.",
                          UintegerValue(0),
                          MakeUintegerAccessor(&PisaSwitch::m_bufferBytes),
                          MakeUintegerChecker<uint64_t>())
            .AddAttribute("BufferAlpha",
                          "A queue may hold this many times the free memory; if 0, any amount.",
                          DoubleValue(0),
                          MakeDoubleAccessor(&PisaSwitch::m_bufferAlpha),
                          MakeDoubleChecker<double>(0))
            .AddAttribute("LoopbackRate",
                          "The rate of each loopback port; if 0, that of the target's ports.",
                          DataRateValue(DataRate(0)),
                          MakeDataRateAccessor(&PisaSwitch::m_loopbackRate),
                          MakeDataRateChecker())
            .AddAttribute("MaxPasses",
                          "A packet that asks for more passes than this is dropped.",
                          UintegerValue(pisa::DEFAULT_MAX_PASSES),
                          MakeUintegerAccessor(&PisaSwitch::m_maxPasses),
                          MakeUintegerChecker<uint32_t>(1, 1U << 20))
            .AddAttribute(
                "HopLimit",
                "A frame that has crossed more links than this is in a loop, and dropped.",
                UintegerValue(255),
                MakeUintegerAccessor(&PisaSwitch::m_hopLimit),
                MakeUintegerChecker<uint16_t>(1, UINT16_MAX - 1))
            .AddAttribute("LogPacket",
                          "The arrival, from 1, that the log component follows; if 0, all.",
                          UintegerValue(1),
                          MakeUintegerAccessor(&PisaSwitch::m_logPacket),
                          MakeUintegerChecker<uint64_t>())
            .AddTraceSource("Ingress",
                            "A frame starts a pass through the pipeline.",
                            MakeTraceSourceAccessor(&PisaSwitch::m_ingressTrace),
                            "ns3::innet::PisaSwitch::IngressTracedCallback")
            .AddTraceSource("Drop",
                            "A frame, or one copy of it, is discarded.",
                            MakeTraceSourceAccessor(&PisaSwitch::m_dropTrace),
                            "ns3::innet::PisaSwitch::DropTracedCallback");
    return tid;
}

PisaSwitch::PisaSwitch()
    : m_random(CreateObject<UniformRandomVariable>())
{
}

PisaSwitch::~PisaSwitch() = default;

void
PisaSwitch::Load(std::shared_ptr<const pisa::Program> program,
                 const pisa::Entries& entries,
                 const PisaChip& chip)
{
    if (m_engine)
    {
        throw InputError("a PisaSwitch takes one program; change its entries through GetEngine()");
    }
    auto engine = std::make_unique<pisa::Engine>(std::move(program), chip.pipes);
    engine->Load(entries);
    engine->SetMaxPasses(m_maxPasses);
    engine->SetRandom([this](uint32_t low, uint32_t high) {
        return static_cast<uint32_t>(m_random->GetValue(low, high + 1.0));
    });
    m_engine = std::move(engine);

    const auto latency = [](const Time& set, Picoseconds otherwise) {
        return set.IsStrictlyNegative() ? otherwise : ToPicoseconds(set);
    };
    m_chip = {m_engine->GetPipes(),
              latency(m_ingressLatency, chip.ingressLatency),
              latency(m_egressLatency, chip.egressLatency),
              m_bufferBytes != 0 ? m_bufferBytes : chip.bufferBytes,
              m_loopbackRate.GetBitRate() != 0 ? m_loopbackRate.GetBitRate() : chip.loopbackRate};
    m_chip.resubmitLatency = std::min(chip.resubmitLatency, m_chip.ingressLatency);
    m_chip.packetInterval = chip.packetInterval;
    m_chip.bypassSaving = std::min(chip.bypassSaving, m_chip.egressLatency);
    // Meters in egress need the time at which a copy leaves its queue, too.
    const bool isTofino = pisa::IsTofino(*m_engine->GetProgram());
    m_readsQueue = m_engine->Reads(pisa::ENQ_QDEPTH) || m_engine->Reads(pisa::DEQ_TIMEDELTA) ||
                   m_engine->Reads(pisa::EGRESS_GLOBAL_TIMESTAMP) ||
                   (!isTofino && !m_engine->GetProgram()->meters.empty());
    PlanEgressQueues(entries.queues);
    if (isTofino)
    {
        m_tofino = std::make_unique<TrafficManager>(*this, entries);
    }
    for (const pisa::QueuePriority& priority : entries.queuePriorities)
    {
        SetQueuePriority(priority);
    }
}

void
PisaSwitch::AddPort(const Ptr<NetDevice>& device, std::optional<uint32_t> number)
{
    const uint32_t port = number.value_or(m_ports.size());
    const char* missing = m_tofino ? m_tofino->Connect(port) : nullptr;
    const char* problem = missing                            ? missing
                          : port >= pisa::DROP_PORT          ? "ports are numbered 0 to 510"
                          : port == m_cpuPort                ? "that is the CPU's port"
                          : GetEngine().IsLoopbackPort(port) ? "that is a loopback port"
                          : GetPort(port)                    ? "it has one already"
                                                             : nullptr;
    if (problem)
    {
        throw InputError(Concat("a PISA switch cannot have a link on port ", port, ": ", problem));
    }
    FramePort& frames = GetFramePort(device);
    frames.SetReceiver(this, port);
    frames.SetSharedBuffer(m_buffer);
    m_ports.resize(std::max<size_t>(m_ports.size(), port + 1));
    m_ports[port] = &frames;
    m_devices.push_back(device);
    AddEgressQueue(port);
}

void
PisaSwitch::SetCpuPort(uint32_t port, std::function<void(Frame, Picoseconds)> receiver)
{
    if (GetPort(port) || GetEngine().IsLoopbackPort(port))
    {
        throw InputError(Concat("port ",
                                port,
                                " cannot be the CPU's: it ",
                                GetPort(port) ? "has a link" : "is a loopback port"));
    }
    m_engine->SetCpuPort(port);
    m_cpuPort = port;
    m_cpu = std::move(receiver);
}

void
PisaSwitch::SetQueuePriority(const pisa::QueuePriority& priority)
{
    if (!m_tofino)
    {
        throw InputError("only a program for TNA or T2NA has queues whose priority can be set");
    }
    m_tofino->SetPriority(priority);
    for (const Ptr<EgressQueue>& queue : m_queues)
    {
        if (queue)
        {
            queue->Replan();
        }
    }
}

pisa::Engine&
PisaSwitch::GetEngine() const
{
    if (!m_engine)
    {
        RefuseUnloaded();
    }
    return *m_engine;
}

const PisaChip&
PisaSwitch::GetChip() const
{
    return m_chip;
}

FramePort*
PisaSwitch::GetPort(uint32_t number) const
{
    return number < m_ports.size() ? m_ports[number] : nullptr;
}

uint64_t
PisaSwitch::GetBufferUse() const
{
    const Picoseconds horizon = NowPicoseconds() + m_chip.ingressLatency + m_chip.egressLatency;
    return (m_buffer ? m_buffer->GetUsed(horizon) : 0) +
           (m_accounts ? m_accounts->GetHeadroomUse() : 0);
}

uint64_t
PisaSwitch::GetReceived() const
{
    return m_received;
}

uint64_t
PisaSwitch::GetSent() const
{
    return m_sent;
}

uint64_t
PisaSwitch::GetRecirculated() const
{
    return m_recirculated;
}

uint64_t
PisaSwitch::GetDrops(DropCause cause) const
{
    return m_drops[static_cast<size_t>(cause)];
}

int64_t
PisaSwitch::AssignStreams(int64_t stream)
{
    m_random->SetStream(stream);
    return 1;
}

void
PisaSwitch::DoInitialize()
{
    GetEngine().RequireExterns();
    Object::DoInitialize();
}

void
PisaSwitch::DoDispose()
{
    // The engine stays, so that its registers and counters can be read after the run.
    for (FramePort* port : m_ports)
    {
        if (port)
        {
            port->SetReceiver(nullptr, 0);
        }
    }
    for (const Ptr<EgressQueue>& queue : m_queues)
    {
        if (queue)
        {
            queue->Close();
        }
    }
    m_ports.clear();
    m_devices.clear();
    m_loopbacks.clear();
    m_queues.clear();
    m_tofino.reset();
    m_cpu = nullptr;
    Object::DoDispose();
}

[[gnu::flatten]] void
PisaSwitch::ReceiveFrame(Frame frame, uint32_t port, Picoseconds now)
{
    if (Footprint::IsRecording())
    {
        Footprint::Note(*this);
        Footprint::Note(m_engine.get(), sizeof(pisa::Engine));
        Footprint::NoteElements(m_ports);
    }
    Follow(++m_received);
    if (frame.Hops() > m_hopLimit)
    {
        m_origin = &frame;
        Drop(DropCause::HOP_LIMIT);
        m_origin = nullptr;
        return;
    }
    RunPass(frame, port, now, nullptr);
}

void
PisaSwitch::RunPass(const Frame& frame, uint32_t port, Picoseconds now, const pisa::Carry* carry)
{
    if (const Picoseconds interval = m_chip.packetInterval; interval > 0)
    {
        const uint32_t pipe = carry ? carry->pipe : port / pisa::PORTS_PER_PIPE;
        Picoseconds& free = m_pipeFree[pipe < m_chip.pipes ? pipe : pipe % m_chip.pipes];
        if (free - now > (PIPE_BURST_PACKETS + PIPE_WAITING_PACKETS) * interval)
        {
            m_origin = &frame;
            Drop(DropCause::BUFFER);
            m_origin = nullptr;
            return;
        }
        free = std::max(free, now) + interval;
        now = std::max(now, free - PIPE_BURST_PACKETS * interval);
    }
    if (m_accounts || m_tofino || !m_ingressTrace.IsEmpty() || frame.Blank() != 0)
    {
        return RunFullPass(frame, port, now, carry);
    }
    m_origin = &frame;
    m_readyAt = now + m_chip.ingressLatency + m_chip.egressLatency;
    GetEngine().Receive({frame.Head(), frame.Size(), port, now, carry}, *this);
    m_origin = nullptr;
}

[[gnu::noinline]] void
PisaSwitch::RunFullPass(const Frame& frame,
                        uint32_t port,
                        Picoseconds now,
                        const pisa::Carry* carry)
{
    if (!m_ingressTrace.IsEmpty())
    {
        m_ingressTrace(frame, port, now);
    }
    m_origin = &frame;
    m_readyAt = now + m_chip.ingressLatency + m_chip.egressLatency;
    if (m_accounts)
    {
        m_accounts->PrefetchTake();
        m_accounts->SetOrigin({++m_passes,
                               carry && !carry->isResubmit ? BufferAccounts::NONE : port,
                               ReadClass(frame),
                               FramedBytes(frame.Size())});
    }
    const pisa::Arrival arrival{frame.View(), frame.Size(), port, now, carry};
    m_tofino ? m_tofino->Receive(arrival) : GetEngine().Receive(arrival, *this);
    if (m_accounts)
    {
        m_accounts->SetOrigin({});
    }
    m_origin = nullptr;
}

[[gnu::noinline]] void
PisaSwitch::UpdateTrace()
{
    const bool wanted =
        (m_logPacket == 0 || m_logPacket == m_packetNumber) && g_log.IsEnabled(LOG_INFO);
    if (wanted == m_following)
    {
        return;
    }
    m_following = wanted;
    // Not through NS_LOG_INFO, which an optimised ns-3 tree compiles out.
    const auto print = [this](const std::string& line) {
        const Ptr<Node> node = GetObject<Node>();
        std::clog << Concat("node ",
                            node ? node->GetId() : 0,
                            " packet ",
                            m_packetNumber,
                            ": ",
                            line,
                            "\n");
    };
    GetEngine().SetTrace(wanted ? std::function<void(const std::string&)>(print) : nullptr);
}

bool
PisaSwitch::Admit(uint32_t port, pisa::QueueStay& stay)
{
    stay.enqueued = stay.dequeued = m_readyAt - m_chip.egressLatency;
    return (m_queues.empty() && !m_readsQueue) || AdmitToQueue(port, stay);
}

[[gnu::noinline]] bool
PisaSwitch::AdmitToQueue(uint32_t port, pisa::QueueStay& stay)
{
    FramePort* frames = GetPort(port);
    if (!frames)
    {
        // Egress may yet recirculate or clone the copy, so only Send() refuses it.
        return true;
    }
    if (port < m_queues.size() && m_queues[port])
    {
        m_queues[port]->Hold(stay);
        return false;
    }
    if (m_readsQueue)
    {
        const QueueDepth depth = frames->GetQueueDepth(m_readyAt);
        stay.enqueueDepth = depth.frames;
        stay.dequeued += depth.wait;
    }
    return true;
}

uint8_t*
PisaSwitch::Allocate(uint32_t size)
{
    return m_outgoing.Begin(*m_origin, size);
}

uint8_t*
PisaSwitch::AllocateHeaders(uint32_t size, uint32_t payloadOffset)
{
    return m_outgoing.BeginHeaders(*m_origin, size, payloadOffset);
}

void
PisaSwitch::Send(uint32_t port)
{
    FramePort* frames = GetPort(port);
    Frame frame = m_outgoing.End();
    m_sentBytes = frame.Size();
    if (m_marks != nullptr)
    {
        *std::exchange(m_marks, nullptr) += MarkCongestion(frame) ? 1 : 0;
    }
    if (!frames && port == m_cpuPort && m_cpu)
    {
        frame.Times().ComputeUntil(m_readyAt);
        m_cpu(std::move(frame), m_readyAt);
    }
    else if (!frames)
    {
        Drop(DropCause::NO_PORT);
    }
    else if (frames->Send(std::move(frame), m_readyAt))
    {
        ++m_sent;
    }
    else
    {
        Drop(DropCause::BUFFER);
    }
}

void
PisaSwitch::Return(const pisa::Carry& carry)
{
    if (carry.isResubmit)
    {
        const Picoseconds at =
            m_readyAt - m_chip.egressLatency - m_chip.ingressLatency + m_chip.resubmitLatency;
        Frame frame = m_outgoing.End();
        frame.Times().ComputeUntil(at);
        ScheduleAt(at,
                   [self = Ptr<PisaSwitch>(this),
                    frame = std::move(frame),
                    carry,
                    at,
                    number = m_packetNumber] {
                       self->Follow(number);
                       self->RunPass(frame, carry.port, at, &carry);
                   });
    }
    else
    {
        Recirculate(carry);
    }
}

void
PisaSwitch::Drop(DropCause cause)
{
    ++m_drops[static_cast<size_t>(cause)];
    if (!m_dropTrace.IsEmpty())
    {
        TraceDrop(cause);
    }
}

[[gnu::noinline]] void
PisaSwitch::TraceDrop(DropCause cause)
{
    m_dropTrace(*m_origin, cause);
}

} // namespace ns3::innet
