// SPDX-License-Identifier: GPL-2.0-only

#include "net-ethernet-port.h"

#include "net-class-headers.h"
#include "net-class-port.h"
#include "net-ethernet-channel.h"
#include "net-ethernet-device.h"
#include "net-event-order.h"
#include "net-packet.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-footprint.h"
#include "ns3/log.h"
#include "ns3/net-prefetch.h"
#include "ns3/net-schedule.h"
#include "ns3/node.h"

#include <cstring>

namespace ns3::innet
{

NS_LOG_COMPONENT_DEFINE("InnetEthernetPort");

namespace
{

/// 64 bits of picoseconds last 106 days; this leaves room for the slowest frame.
constexpr Picoseconds LATEST_ARRIVAL = SECOND * 90 * 86'400;

[[noreturn]] void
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
        m_queue.Pop();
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
    m_sorts = sorts;
}

[[gnu::always_inline]] inline void
EthernetPort::PutOnLink(Frame frame, Picoseconds readyAt)
{
    if (frame.Size() < MIN_FRAME_BYTES)
    {
        frame.Resize(MIN_FRAME_BYTES);
    }
    const uint32_t bytes = frame.Size() + FCS_BYTES;
    const Picoseconds queuedAt = readyAt + m_hostDelay;
    const auto [start, end, free] = m_queue.Book(bytes, queuedAt);
    const Picoseconds arrival = end + m_delay + m_peerHostDelay;
    if (arrival > LATEST_ARRIVAL)
    {
        RefuseLateArrival();
    }

    FrameTimes& times = frame.Times();
    times.ComputeUntil(readyAt);
    times.compute += Picoseconds{m_hostDelay} + m_peerHostDelay;
    times.queueing += start - queuedAt;
    times.wire += end + m_delay - start;
    times.until = arrival;
    frame.SetHops(frame.Hops() + (frame.Hops() < UINT16_MAX ? 1 : 0));
    ++m_counters.crossings;
    m_counters.bytes += bytes;
    if (m_watched)
    {
        m_device->TraceTransmit(frame, start, end);
    }

    if (m_queue.IsEmpty())
    {
        ScheduleArrival(arrival);
    }
    m_queue.Push(std::move(frame), start, arrival, bytes);
}

bool
EthernetPort::Send(Frame frame, Picoseconds readyAt)
{
    if (m_sorts)
    {
        Footprint::Note(this, HOT_BYTES);
        Footprint::Note(static_cast<ClassPort&>(*m_classes));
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
    Footprint::Note(this, HOT_BYTES);
    m_queue.NoteBack();
}

// In a file as large as this part, GCC would stop inlining ns-3's time arithmetic.
[[gnu::flatten]] void
EthernetPort::ScheduleArrival(Picoseconds arrival)
{
    Ref(); // the simulator drops a reference after each call
    EventOrder::Schedule(m_rank, m_peerContext, DelayUntil(arrival), this);
}

void
EthernetPort::Notify()
{
    const Picoseconds now = m_queue.Front().arrival;
    Frame frame = m_queue.Pop();
    if (!m_queue.IsEmpty())
    {
        ScheduleArrival(m_queue.Front().arrival);
    }
    if (m_faulty)
    {
        m_channel->ApplyFaults(std::move(frame), now, *m_peer);
    }
    else
    {
        m_peer->Arrive(std::move(frame), now);
    }
}

void
EthernetPort::PrefetchLink()
{
    asm volatile(""); // Or GCC, seeing no effect, deletes the calls from within this part.
    m_queue.PrefetchFront();
    PrefetchLines(m_peer, HOT_BYTES);
}

void
EthernetPort::PrefetchDelivery()
{
    asm volatile(""); // Likewise.
    if (m_peer == nullptr || m_queue.IsEmpty())
    {
        return;
    }
    constexpr uint32_t MOST_BYTES = 4 * CACHE_LINE; // the processor follows on by itself
    const FifoQueue::Entry& front = m_queue.Front();
    for (uint32_t offset = 0; offset < std::min(front.bytes, MOST_BYTES); offset += CACHE_LINE)
    {
        front.frame.Prefetch(offset);
    }
    PrefetchLines(m_peer->m_binding.receiver, 2 * CACHE_LINE);
    m_peer->m_queue.PrefetchBack(); // for an answer
}

void
EthernetPort::PrefetchFrame(bool isRecordThere)
{
    asm volatile(""); // Likewise.
    if (!m_queue.IsEmpty())
    {
        const Frame& frame = m_queue.Front().frame;
        __builtin_prefetch(isRecordThere ? static_cast<const void*>(frame.Head()) : &frame.Times());
    }
}

uint64_t
EthernetPort::PeekFlow() const
{
    constexpr uint32_t ADDRESSES = 26; // even the shortest and the hollow frames store them
    uint64_t flow = 0;
    if (!m_queue.IsEmpty())
    {
        std::memcpy(&flow, m_queue.Front().frame.Head() + ADDRESSES, sizeof flow);
    }
    return flow;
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
