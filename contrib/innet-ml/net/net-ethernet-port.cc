// SPDX-License-Identifier: GPL-2.0-only

#include "net-ethernet-port.h"

#include "net-class-headers.h"
#include "net-class-port.h"
#include "net-ethernet-device.h"
#include "net-ethernet-port-inline.h"
#include "net-event-order.h"
#include "net-node-simulator.h"
#include "net-packet.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-footprint.h"
#include "ns3/log.h"
#include "ns3/net-prefetch.h"
#include "ns3/net-schedule.h"
#include "ns3/node.h"

namespace ns3::innet
{

NS_LOG_COMPONENT_DEFINE("InnetEthernetPort");

namespace
{

/// 64 bits of picoseconds last 106 days; this leaves room for the slowest frame.
constexpr Picoseconds LATEST_ARRIVAL = SECOND * 90 * 86'400;

[[noreturn, gnu::noinline]] void
RefuseLateArrival()
{
    throw InputError("the run would last over 90 simulated days: raise the rate, or send less");
}

} // namespace

EthernetPort::EthernetPort(EthernetNetDevice* device)
    : m_device(device)
{
}

EthernetPort::~EthernetPort() = default;

void
EthernetPort::Connect(EthernetChannel* channel, EthernetPort* peer)
{
    CallInPromises(); // by the delays that they were sent with
    m_channel = channel;
    m_peer = peer;
    const Ptr<Node> peerNode = peer->m_device->GetNode();
    m_peerContext = peerNode ? peerNode->GetId() : Simulator::NO_CONTEXT;
    m_rank = channel->GetRank(channel->FindEnd(*this));
    m_queue.SetRate(channel->GetDataRate().GetBitRate());
    if (m_classes)
    {
        m_classes->SetRate(GetRate());
    }
    m_delay = ToPicoseconds(channel->GetDelay());
    m_hostDelay = static_cast<uint32_t>(m_device->GetHostDelay());
    m_peerHostDelay = static_cast<uint32_t>(peer->m_device->GetHostDelay());
    m_faulty = channel->HasFaults() || channel->m_farEnd == channel->FindEnd(*peer);
}

void
EthernetPort::Disconnect()
{
    Cancel();
    m_sorts = false;
    if (m_classes)
    {
        m_classes->Close();
    }
    while (!m_queue.IsEmpty())
    {
        m_queue.Front().followers > 0 ? m_queue.ShortenTrain(m_queue[0])
                                      : static_cast<void>(m_queue.Pop());
    }
    m_channel = nullptr;
    m_binding = {};
    if (EthernetPort* peer = std::exchange(m_peer, nullptr))
    {
        peer->Disconnect();
    }
}

void
EthernetPort::Watch()
{
    m_watched = true;
}

void
EthernetPort::SetLimit(uint32_t limit, bool inBytes)
{
    m_queue.SetLimit(limit, inBytes);
    if (m_sorts)
    {
        m_classes->SetLimit(limit, inBytes);
    }
}

void
EthernetPort::SetClasses(Ptr<ClassQueue> classes, bool sorts)
{
    m_classes = classes;
    m_classes->SetRate(GetRate());
    m_classes->SetNode(m_device->GetNode() ? m_device->GetNode()->GetId() : Simulator::NO_CONTEXT);
    m_sorts = sorts;
}

[[gnu::always_inline]] inline bool
EthernetPort::IsPlain(uint32_t size, Picoseconds readyAt) const
{
    return !m_watched && !m_sorts && m_peer != nullptr && size >= MIN_FRAME_BYTES &&
           m_queue.IsReadyFor(size + FCS_BYTES, readyAt + m_hostDelay);
}

[[gnu::always_inline]] inline EthernetPort::Crossing
EthernetPort::Book(uint32_t bytes, Picoseconds readyAt)
{
    const FifoQueue::Booking booking = m_queue.Book(bytes, readyAt + m_hostDelay);
    const Picoseconds arrival = booking.end + m_delay + m_peerHostDelay;
    if (arrival > LATEST_ARRIVAL)
    {
        RefuseLateArrival();
    }
    ++m_counters.crossings;
    m_counters.bytes += bytes;
    return {booking.start, arrival};
}

[[gnu::always_inline]] inline void
EthernetPort::Enqueue(Frame frame, Crossing crossing, uint32_t bytes, uint32_t token)
{
    m_queue.Push(std::move(frame), crossing.start, crossing.arrival, bytes, token);
    if (m_queue.Size() == 1)
    {
        ScheduleArrival(crossing.arrival);
    }
}

[[gnu::always_inline]] inline void
EthernetPort::PutOnLink(Frame frame, Picoseconds readyAt)
{
    Footprint::Note(this, HOT_BYTES + sizeof(uint64_t)); // with the first counters
    if (frame.Size() < MIN_FRAME_BYTES)
    {
        frame.Resize(MIN_FRAME_BYTES);
    }
    const uint32_t bytes = frame.Size() + FCS_BYTES;
    const Crossing crossing = Book(bytes, readyAt);
    frame.Times().ComputeUntil(readyAt);
    Charge(frame, crossing);
    if (m_watched)
    {
        m_device->TraceTransmit(frame,
                                crossing.start,
                                crossing.arrival - m_peerHostDelay - m_delay);
    }
    Enqueue(std::move(frame), crossing, bytes, 0);
}

bool
EthernetPort::SetMaker(FrameMaker* maker)
{
    m_maker = maker == nullptr || m_maker == nullptr ? maker : m_maker;
    return m_maker == maker;
}

bool
EthernetPort::Promise(uint32_t token, uint32_t size, Picoseconds readyAt)
{
    const uint32_t bytes = size + FCS_BYTES;
    if (!IsPlain(size, readyAt) || !m_queue.ContinuesTrain(bytes, token, readyAt + m_hostDelay))
    {
        return PromiseWithCare(token, size, readyAt);
    }
    Book(bytes, readyAt);
    m_queue.ExtendTrain(bytes);
    return true;
}

[[gnu::noinline]] bool
EthernetPort::PromiseWithCare(uint32_t token, uint32_t size, Picoseconds readyAt)
{
    const uint32_t bytes = size + FCS_BYTES;
    if (m_watched || m_sorts || m_peer == nullptr || size < MIN_FRAME_BYTES ||
        m_queue.Refusal(bytes, readyAt + m_hostDelay))
    {
        return false;
    }
    const bool follows = m_queue.ContinuesTrain(bytes, token, readyAt + m_hostDelay);
    const Crossing crossing = Book(bytes, readyAt);
    follows ? m_queue.ExtendTrain(bytes) : Enqueue({}, crossing, bytes, token);
    return true;
}

void
EthernetPort::CallInPromises()
{
    m_queue.SplitTrains();
    for (uint32_t index = 0; m_maker && index < m_queue.Size(); ++index)
    {
        if (!m_queue[index].frame)
        {
            m_queue[index].frame = Keep(m_queue[index]);
        }
    }
}

[[gnu::flatten]] bool
EthernetPort::Send(Frame frame, Picoseconds readyAt)
{
    if (!IsPlain(frame.Size(), readyAt) || Footprint::IsRecording())
    {
        return SendWithCare(frame, readyAt);
    }
    const uint32_t bytes = frame.Size() + FCS_BYTES;
    const Crossing crossing = Book(bytes, readyAt);
    frame.Times().ComputeUntil(readyAt);
    Charge(frame, crossing);
    Enqueue(std::move(frame), crossing, bytes, 0);
    return true;
}

[[gnu::noinline]] bool
EthernetPort::SendWithCare(Frame& frame, Picoseconds readyAt)
{
    if (m_sorts)
    {
        m_queue.PrefetchBack();
        return static_cast<ClassPort&>(*m_classes).Send(std::move(frame), readyAt);
    }
    if (const auto refusal = m_peer
                                 ? m_queue.Refusal(FramedBytes(frame.Size()), readyAt + m_hostDelay)
                                 : LinkDrop::NO_LINK)
    {
        Drop(std::move(frame), *refusal);
        return false;
    }
    PutOnLink(std::move(frame), readyAt);
    return true;
}

void
EthernetPort::Transmit(Frame frame, Picoseconds readyAt)
{
    m_peer ? PutOnLink(std::move(frame), readyAt) : Drop(std::move(frame), LinkDrop::NO_LINK);
}

// In a file as large as this part, GCC would stop inlining ns-3's time arithmetic.
[[gnu::flatten, gnu::noinline]] void
EthernetPort::ScheduleArrival(Picoseconds arrival)
{
    Ref(); // the simulator drops a reference after each call
    if (!NodeSimulator::Expect(m_peerContext, {static_cast<uint64_t>(arrival), m_rank, this}))
    {
        EventOrder::Schedule(m_rank, m_peerContext, DelayUntil(arrival), this);
    }
}

void
EthernetPort::Notify()
{
    Deliver([this](Picoseconds next) { ScheduleArrival(next); }, [] {});
}

void
EthernetPort::PrefetchLink(uint32_t peerBytes)
{
    asm volatile(""); // Or GCC, seeing no effect, deletes the calls from within this part.
    m_queue.PrefetchFront(0);
    m_queue.PrefetchFront(1);
    PrefetchLines(m_peer, peerBytes);
}

void
EthernetPort::PrefetchFrames(Picoseconds end)
{
    asm volatile(""); // Likewise.
    constexpr uint32_t MOST_FRAMES = 4;
    for (uint32_t index = 0;
         index < std::min(m_queue.Size(), MOST_FRAMES) && m_queue[index].arrival < end;
         ++index)
    {
        PrefetchFrame(index);
    }
}

void
EthernetPort::PrefetchDelivery()
{
    asm volatile(""); // Likewise.
    if (m_queue.IsEmpty())
    {
        return;
    }
    constexpr uint32_t MOST_BYTES = 4 * CACHE_LINE; // the processor follows on by itself
    const FifoQueue::Entry& front = m_queue.Front();
    const uint32_t bytes = front.frame ? std::min<uint32_t>(front.bytes, MOST_BYTES) : 0;
    for (uint32_t offset = 0; offset < bytes; offset += CACHE_LINE)
    {
        front.frame.Prefetch(offset);
    }
    if (bytes > 0)
    {
        front.frame.PrefetchFront(CACHE_LINE); // where one with no headroom begins
    }
    PrefetchLines(m_peer->m_binding.receiver, 2 * CACHE_LINE);
    m_peer->m_queue.PrefetchBack(); // for an answer
}

void
EthernetPort::Arrive(Frame frame, Picoseconds now)
{
    if (m_peer == nullptr)
    {
        return; // disposed while a jittered frame was on its way
    }
    if (m_watched && !m_device->InspectArrival(frame))
    {
        Drop(std::move(frame), LinkDrop::ERROR_MODEL);
    }
    else if (m_classes && IsPauseFrame(frame))
    {
        m_classes->Obey(ReadPauseFrame(frame), now);
    }
    else if (m_binding.receiver != nullptr)
    {
        m_binding.receiver->ReceiveFrame(std::move(frame), m_binding.port, now);
    }
    else
    {
        DeliverToStack(std::move(frame));
    }
}

PortBinding
EthernetPort::SetReceiver(FrameReceiver* receiver, uint32_t port)
{
    return std::exchange(m_binding, {receiver, port});
}

void
EthernetPort::DeliverToStack(Frame frame)
{
    m_device->ForwardUp(frame);
}

QueueDepth
EthernetPort::GetQueueDepth(Picoseconds instant)
{
    return m_sorts ? m_classes->GetTotalDepth(instant) : m_queue.GetDepth(instant + m_hostDelay);
}

void
EthernetPort::SetSharedBuffer(std::shared_ptr<SharedBuffer> buffer)
{
    m_queue.SetSharedBuffer(std::move(buffer));
}

void
EthernetPort::Drop(Frame frame, LinkDrop cause)
{
    NS_LOG_INFO(FormatMac(GetMac()) << " drops " << frame.Size() << " bytes: " << ToString(cause));
    ++m_counters.drops[static_cast<std::size_t>(cause)];
    if (m_watched)
    {
        m_device->TraceDrop(frame, cause);
    }
}

LinkCounters
EthernetPort::GetCounters() const
{
    return m_counters;
}

uint64_t
EthernetPort::GetRate() const
{
    return m_channel != nullptr ? m_channel->GetDataRate().GetBitRate() : 0;
}

uint64_t
EthernetPort::GetMac() const
{
    return FromMac48(m_device->GetAddress());
}

Ptr<NetDevice>
EthernetPort::GetDevice() const
{
    return m_device;
}

} // namespace ns3::innet
