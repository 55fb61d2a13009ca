// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_ETHERNET_PORT_INLINE_H
#define INNET_NET_ETHERNET_PORT_INLINE_H

#include "net-ethernet-channel.h"
#include "net-ethernet-port.h"

/// @file
/// The delivery of a frame, which an EthernetPort's event and a NodeSimulator both inline.

namespace ns3::innet
{

[[gnu::always_inline]] inline void
EthernetPort::Charge(Frame& frame, Crossing crossing) const
{
    FrameTimes& times = frame.Times();
    times.compute += Picoseconds{m_hostDelay} + m_peerHostDelay;
    times.queueing += crossing.start - m_hostDelay - times.until;
    times.wire += crossing.arrival - m_peerHostDelay - crossing.start;
    times.until = crossing.arrival;
    frame.SetHops(frame.Hops() + (frame.Hops() < UINT16_MAX ? 1 : 0));
}

[[gnu::always_inline]] inline Frame
EthernetPort::Keep(const FifoQueue::Entry& promise)
{
    Frame frame = m_maker->MakeFrame(promise.token);
    Charge(frame, {promise.start, promise.arrival});
    return frame;
}

template <typename Continuation, typename Ending>
[[gnu::always_inline]] inline Frame
EthernetPort::TakeOldest(FifoQueue::Entry& front, Continuation goOn, Ending end)
{
    const bool isPromised = !front.frame;
    Frame frame = isPromised ? Keep(front) : std::move(front.frame);
    if (isPromised && front.followers > 0)
    {
        m_queue.ShortenTrain(front);
        goOn(front.arrival);
    }
    else
    {
        m_queue.Discard();
        m_queue.IsEmpty() ? end() : goOn(m_queue.Front().arrival);
    }
    return frame;
}

template <typename Continuation, typename Ending>
[[gnu::always_inline]] inline void
EthernetPort::Deliver(Continuation goOn, Ending end)
{
    if (__builtin_expect(m_queue.IsEmpty(), 0))
    {
        return end(); // disconnected meanwhile
    }
    FifoQueue::Entry& front = m_queue[0];
    const Picoseconds now = front.arrival;
    EthernetPort& peer = *m_peer;
    if (__builtin_expect(!m_faulty && !peer.m_watched && !peer.m_classes &&
                             peer.m_binding.receiver != nullptr,
                         1))
    {
        peer.m_binding.receiver->ReceiveFrame(TakeOldest(front, goOn, end),
                                              peer.m_binding.port,
                                              now);
        return;
    }
    Frame frame = TakeOldest(front, goOn, end);
    m_faulty ? m_channel->ApplyFaults(std::move(frame), now, peer)
             : peer.Arrive(std::move(frame), now);
}

[[gnu::always_inline]] inline void
EthernetPort::PrefetchFrame(uint32_t index)
{
    // A long frame is mostly hollow, and else the processor follows on by itself.
    constexpr uint32_t SHORT_BYTES = 3 * CACHE_LINE;
    const FifoQueue::Entry& entry = m_queue[index];
    if (entry.frame)
    {
        entry.bytes <= SHORT_BYTES ? entry.frame.PrefetchFront(SHORT_BYTES)
                                   : entry.frame.PrefetchFront(CACHE_LINE);
    }
}

[[gnu::always_inline]] inline void
EthernetPort::PrefetchTrain()
{
    constexpr uint32_t FRAMES_AHEAD = 3;
    constexpr uint32_t ENTRIES_AHEAD = 8;
    if (m_queue.Size() > FRAMES_AHEAD)
    {
        m_queue.PrefetchFront(ENTRIES_AHEAD);
        PrefetchFrame(FRAMES_AHEAD);
    }
}

} // namespace ns3::innet

#endif // INNET_NET_ETHERNET_PORT_INLINE_H
