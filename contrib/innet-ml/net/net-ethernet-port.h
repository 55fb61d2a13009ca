// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_ETHERNET_PORT_H
#define INNET_NET_ETHERNET_PORT_H

#include "net-port.h"

#include "ns3/event-impl.h"
#include "ns3/net-fifo-queue.h"
#include "ns3/ptr.h"

namespace ns3::innet
{

class ClassQueue;
class EthernetChannel;
class EthernetNetDevice;

/**
 * The packet path of an EthernetNetDevice, and of the direction of its link that leads away from
 * it. Internal: others see it as a FramePort.
 *
 * Send() works out at once when a frame will start and arrive. The port is also the one pending
 * ns-3 event of its direction, due when the oldest frame arrives and reused for the next.
 *
 * Hosts' delays are part of those times: a frame joins the queue that much after it is sent, and
 * arrives when the far host's program has it.
 */
class alignas(64) EthernetPort final : public EventImpl, public FramePort
{
  public:
    /// @param device the owner
    explicit EthernetPort(EthernetNetDevice* device);
    ~EthernetPort() override;

    /// @return memory for a port, beside the others
    static void* operator new(std::size_t bytes)
    {
        return PacketPool::Allocate(bytes);
    }

    /// Frees the memory of a port.
    static void operator delete(void* port)
    {
        PacketPool::Free(port, sizeof(EthernetPort));
    }

    /// Takes rate, delay and faults from @p channel, whose other end is @p peer.
    void Connect(EthernetChannel* channel, EthernetPort* peer);
    /// Discards all frames and leaves the channel, for good.
    void Disconnect();
    /// Makes every frame visit the device, for its traces or its ErrorModel.
    void Watch();

    /// Takes a frame that has come through the channel's faults.
    void Arrive(Frame frame, Picoseconds now);

    /// The bytes at the start of this object that each frame touches.
    static constexpr uint32_t HOT_BYTES = 192;
    /// A few events before this one is due, fetches its ring and the start of its peer into the
    /// cache.
    void PrefetchLink(uint32_t peerBytes = HOT_BYTES);
    /// A little later, fetches the frame and its receiver.
    void PrefetchDelivery();
    /// Or fetches the first few frames that arrive before @p end.
    void PrefetchFrames(Picoseconds end);
    /// While its frames are delivered in a row, fetches one that is a little behind.
    inline void PrefetchTrain();

    /// Hands the oldest frame to the far end, after telling @p goOn when the next arrives, or else
    /// calling @p end.
    template <typename Continuation, typename Ending>
    inline void Deliver(Continuation goOn, Ending end);

    /// @return the id of the far node
    uint32_t GetPeerContext() const
    {
        return m_peerContext;
    }

    /// Lets @p limit bytes wait if @p inBytes, or else as many frames.
    void SetLimit(uint32_t limit, bool inBytes);
    /// Gives pause frames to @p classes. If @p sorts, it is a ClassPort and takes all that is sent.
    void SetClasses(Ptr<ClassQueue> classes, bool sorts);
    /// As Send(), but past the classes and the limit.
    void Transmit(Frame frame, Picoseconds readyAt);

    /// @return what SetClasses() was given, or null
    ClassQueue* GetClasses() const
    {
        return PeekPointer(m_classes);
    }

    /// @return the counters, for the channel to add its faults to
    LinkCounters& Counters()
    {
        return m_counters;
    }

    bool Send(Frame frame, Picoseconds readyAt) override;
    bool SetMaker(FrameMaker* maker) override;
    bool Promise(uint32_t token, uint32_t size, Picoseconds readyAt) override;
    void CallInPromises() override;
    PortBinding SetReceiver(FrameReceiver* receiver, uint32_t port) override;
    void DeliverToStack(Frame frame) override;
    QueueDepth GetQueueDepth(Picoseconds instant) override;
    void SetSharedBuffer(std::shared_ptr<SharedBuffer> buffer) override;
    void Drop(Frame frame, LinkDrop cause) override;
    LinkCounters GetCounters() const override;
    uint64_t GetRate() const override;
    uint64_t GetMac() const override;
    Ptr<NetDevice> GetDevice() const override;

  private:
    /// A frame's times.
    struct Crossing
    {
        Picoseconds start;   ///< of its transmission
        Picoseconds arrival; ///< at the far end's program
    };

    /// @return whether a frame of @p size bytes, ready at @p readyAt, has only to join the queue
    inline bool IsPlain(uint32_t size, Picoseconds readyAt) const;
    /// Send() for any frame. Kept apart, it costs the plain ones no registers.
    bool SendWithCare(Frame& frame, Picoseconds readyAt);
    /// Promise() likewise.
    bool PromiseWithCare(uint32_t token, uint32_t size, Picoseconds readyAt);
    /// The body of Transmit().
    inline void PutOnLink(Frame frame, Picoseconds readyAt);
    /// Takes the link for @p bytes bytes that are ready at @p readyAt.
    inline Crossing Book(uint32_t bytes, Picoseconds readyAt);
    /// Charges @p frame, whose clock has reached the time when it was ready, for its @p crossing.
    inline void Charge(Frame& frame, Crossing crossing) const;
    /// Queues @p frame, or the promise of @p token, with its @p bytes for its @p crossing.
    inline void Enqueue(Frame frame, Crossing crossing, uint32_t bytes, uint32_t token);
    /// The first half of Deliver(). @return the frame of @p front, the oldest entry
    template <typename Continuation, typename Ending>
    inline Frame TakeOldest(FifoQueue::Entry& front, Continuation goOn, Ending end);
    /// @return the frame of @p promise
    inline Frame Keep(const FifoQueue::Entry& promise);
    /// Fetches the frame that has @p index others before it into the cache.
    inline void PrefetchFrame(uint32_t index);
    /// Hands the oldest frame to the far end.
    void Notify() override;
    /// Schedules this event for @p arrival.
    void ScheduleArrival(Picoseconds arrival);

    // What each frame touches comes first, to fill few cache lines.
    bool m_watched = false;               ///< whether frames visit the device
    bool m_faulty = false;                ///< whether frames visit the channel
    bool m_sorts = false;                 ///< whether Send() goes by m_classes, a ClassPort
    uint32_t m_peerContext = 0;           ///< the id of the far node
    uint32_t m_rank = 0;                  ///< of its arrivals, in the EventOrder
    PortBinding m_binding;                ///< who gets arriving frames
    EthernetPort* m_peer = nullptr;       ///< the far end, or null
    Picoseconds m_delay = 0;              ///< propagation
    uint32_t m_hostDelay = 0;             ///< picoseconds at this end, each way
    uint32_t m_peerHostDelay = 0;         ///< likewise at the far end
    Ptr<ClassQueue> m_classes;            ///< takes pause frames; or null
    FifoQueue m_queue;                    ///< frames queued or in flight
    LinkCounters m_counters;              ///< sent and discarded
    FrameMaker* m_maker = nullptr;        ///< of promised frames; or null
    EthernetNetDevice* m_device;          ///< the owner
    EthernetChannel* m_channel = nullptr; ///< the link, or null
};

} // namespace ns3::innet

#endif // INNET_NET_ETHERNET_PORT_H
