// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_CLASS_QUEUE_H
#define INNET_NET_CLASS_QUEUE_H

#include "net-class-settings.h"
#include "net-ring.h"

#include "ns3/event-impl.h"
#include "ns3/net-counters.h"
#include "ns3/net-frame.h"
#include "ns3/net-framing.h"

#include <bitset>
#include <functional>
#include <memory>
#include <tuple>

namespace ns3::innet
{

class BufferAccounts;
class QueueHistory;

/// Makes frames only when the link can take them, as a NIC does.
class FrameSource
{
  public:
    /// The time of what will not happen.
    static constexpr Picoseconds NEVER = INT64_MAX;

    virtual ~FrameSource() = default;

    /**
     * Called when the link is free, and the class has its turn, is not paused and has nothing
     * queued.
     * @param priority the class
     * @param now when the frame will start, exactly
     * @param next NEVER at first; set it to when the class may have another frame, if it will
     * @return the frame; or an empty one, and then @p next must be later than @p now
     */
    virtual Frame Pull(uint32_t priority, Picoseconds now, Picoseconds& next) = 0;
};

/**
 * The queues of a port, among which it chooses when its link falls free, so that what arrives later
 * can still act on a frame. The highest level goes first, and queues of one level share the link
 * by weight (start-time fair queueing). A queue waits while the class of its first frame is paused.
 *
 * A frame that finds the link free costs no event and no memory; any other costs one event, which
 * is this object. A subclass says what becomes of a frame that leaves.
 */
class ClassQueue : public EventImpl
{
  public:
    /// A frame that waits.
    struct Entry
    {
        /// Makes an entry for @p waiting, which enters at @p instant.
        explicit Entry(Frame waiting = {},
                       Picoseconds instant = 0,
                       uint32_t framedBytes = 0,
                       uint32_t wireClass = 0)
            : frame(std::move(waiting)),
              enqueued(instant),
              bytes(framedBytes),
              priority(wireClass)
        {
        }

        Frame frame;              ///< empty if the subclass keeps it
        Picoseconds enqueued = 0; ///< when it entered
        uint32_t ticket = 0;      ///< for its place in the buffer
        uint32_t bytes : 24;      ///< its length with the FCS
        uint32_t priority : 8;    ///< its class on the wire, whose pause holds it
    };

    /// How one queue is served.
    struct Service
    {
        uint32_t level = 0;          ///< the highest goes first
        uint32_t weight = 1;         ///< its share among those of its level
        uint32_t depth = UINT32_MAX; ///< the most frames that may wait
        Picoseconds interval = 0;    ///< the least time between two
    };

    ~ClassQueue() override;

    /// @return memory beside the ports'
    static void* operator new(std::size_t bytes)
    {
        return PacketPool::Allocate(bytes);
    }

    /// Frees the @p bytes of @p queue.
    static void operator delete(void* queue, std::size_t bytes)
    {
        PacketPool::Free(queue, bytes);
    }

    /// @return the level and weight of queue @p id under @p weights
    static Service ServiceOf(const ClassWeights& weights, uint32_t id);

    /// @name Set-up
    /// @{

    /// Drains at @p rate bits a second, or in no time if that is 0.
    void SetRate(uint64_t rate);
    /// Runs its events in the context of @p node, whoever causes them.
    void SetNode(uint32_t node);
    /// Lets @p limit bytes wait if @p inBytes, or else as many frames; not with a shared buffer.
    void SetLimit(uint32_t limit, bool inBytes);
    /// Draws on a switch's buffer. Call it while nothing waits.
    void SetAccounts(std::shared_ptr<BufferAccounts> accounts);
    /// Runs @p lead ahead of the simulator's clock, so that a pipeline before it needs no event.
    void SetLead(Picoseconds lead);
    /// Serves queues 0 to 7 by @p weights.
    void SetWeights(const ClassWeights& weights);
    /// Sets how queue @p id is served. By default its level is one more than its number.
    void SetService(uint32_t id, const Service& service);
    /// Marks by @p profile, at the present rate. @p draw gives numbers in (0, 1).
    void SetMarking(const EcnProfile& profile, std::function<double()> draw);
    /// Tells @p history of pauses, and of depths if they take from a switch's buffer.
    void SetHistory(std::shared_ptr<QueueHistory> history);
    /// Discards all frames, and stops for good.
    void Close();
    /// @}

    /// @name Frames
    /// @{

    /// Takes frames from @p source, which must outlive the simulation or be replaced by null.
    void SetSource(FrameSource* source);
    /// Says that the source may have a frame of @p priority at @p instant. It may be pulled at
    /// once.
    void Wake(uint32_t priority, Picoseconds instant);
    /// Starts what has its turn by @p instant, before a frame of that instant is looked at.
    void CatchUp(Picoseconds instant);
    /// Takes @p entry into queue @p id, unless it is refused. @return why, if it is
    std::optional<LinkDrop> Offer(Entry& entry, uint32_t id);
    /// @}

    /// @name Flow control
    /// @{

    /// Obeys a pause frame that arrives at @p now.
    void Obey(const PauseTimes& times, Picoseconds now);
    /// From @p instant on, keeps the far end's class @p priority paused, or lets it go.
    void PausePeer(uint32_t priority, bool paused, Picoseconds instant);
    /// @return whether the far end has paused @p priority
    bool IsPaused(uint32_t priority) const;
    /// @return whether this end has kept @p priority paused since before its last repeat
    bool HasLongPausedPeer(uint32_t priority) const;
    /// @return the tickets of the frames in the queues whose first frame is of @p priority
    std::vector<uint32_t> GetTicketsBehind(uint32_t priority) const;
    /// @}

    /// @name State
    /// @{

    /// @return what waits in queue @p id
    QueueDepth GetDepth(uint32_t id) const;
    /// @return what waits in all, with an estimate of the time that it takes from @p instant on
    QueueDepth GetTotalDepth(Picoseconds instant) const;
    /// Brings the history up to the present. @return the counters
    ClassCounters GetCounters();
    /// @return the accounts of its buffer, or null
    BufferAccounts* GetAccounts() const;
    /// @}

    /// Fetches what this event will touch into the cache. In @p step 1 that is the ends of its
    /// queues, and in step 2 what those lead to.
    void Prefetch(uint32_t step) const;

  protected:
    /// The moment at which a frame leaves.
    struct Departure
    {
        uint32_t id;       ///< its queue
        Picoseconds start; ///< when
        bool isMarked;     ///< whether it is to be marked, if it is capable of ECN
    };

    /// Sends @p entry. @return the size of the Frame that takes the link, or 0 if none does
    virtual uint32_t Transmit(Entry entry, const Departure& departure) = 0;
    /// Sends a pause frame, which has the link from @p start.
    virtual void TransmitPause(const PauseTimes& times, Picoseconds start) = 0;

    ClassCounters m_counters; ///< a subclass counts the marks

  private:
    static constexpr Picoseconds NEVER = FrameSource::NEVER; ///< for short

    /// One queue.
    struct Queue
    {
        /// @return the class of the frame that it would send next
        uint32_t Head() const
        {
            return entries.Size() > 0 ? entries[0].priority : id % TRAFFIC_CLASSES;
        }

        /// @return whether it is served before @p other
        bool GoesBefore(const Queue& other) const
        {
            return std::tie(other.service.level, turn, id) <
                   std::tie(service.level, other.turn, other.id);
        }

        uint32_t id = 0;               ///< its number
        Picoseconds sourceDue = NEVER; ///< when the source may have a frame for it
        Ring<Entry> entries;           ///< oldest first
        uint64_t bytes = 0;            ///< their length
        Picoseconds nextDue = 0;       ///< when its interval lets one more leave
        Service service;               ///< how it is served
        uint64_t turn = 0;             ///< among equals the lowest goes; it grows by bytes / weight
        uint64_t lastTurn = 0;         ///< at which it last went
    };

    /// What only a port that pauses, or is paused, needs.
    struct FlowControl
    {
        std::array<Picoseconds, TRAFFIC_CLASSES> pausedUntil{}; ///< as the far end has asked
        Picoseconds accountedAt = 0;           ///< up to when paused time is counted
        Picoseconds newsAt = 0;                ///< when a pause frame was last wanted
        Picoseconds repeatAt = 0;              ///< when this end's pauses are to be repeated
        std::bitset<TRAFFIC_CLASSES> pausing;  ///< the classes that this end keeps paused
        std::bitset<TRAFFIC_CLASSES> repeated; ///< those that have been repeated
        std::bitset<TRAFFIC_CLASSES> lasting;  ///< those that have been repeated twice
    };

    /// What only a port that marks needs.
    struct Marking
    {
        uint64_t maxBytes;            ///< Kmax
        double probability;           ///< Pmax
        std::function<double()> draw; ///< numbers in (0, 1)
    };

    void Notify() override;

    /// @return the present, with the lead
    Picoseconds Clock() const;
    /// @return queue @p id, or null if it has not been used
    const Queue* FindQueue(uint32_t id) const;
    /// @return queue @p id, made if new; valid until the next is made
    Queue& GetQueue(uint32_t id);
    /// @return queue @p id, which is new
    Queue& AddQueue(uint32_t id);
    /// Adds itself and its queues to the Footprint.
    inline void NoteFootprint() const;
    /// @return the flow control's state, made if new
    FlowControl& GetFlowControl();
    /// @return the time that the link takes for @p bits
    Picoseconds TimeOf(uint64_t bits) const;

    /// @return when the pause of @p priority ends, or ended
    Picoseconds PausedUntil(uint32_t priority) const
    {
        return m_flow ? m_flow->pausedUntil[priority] : 0;
    }

    /// @return when @p queue can send next, were the link free
    inline Picoseconds ReadyAt(const Queue& queue) const;
    /// Starts all that has its turn by @p clock, and arranges to go on.
    void Serve(Picoseconds clock);
    /// Starts the next frame of the queue at @p index of m_queues, at @p start.
    void ServeQueue(std::size_t index, Picoseconds start);
    /// Sends @p entry, which has left the queue at @p index, and charges its time.
    void Start(Entry entry, std::size_t index, Picoseconds start);
    /// Sends the pause frame that is wanted.
    void SendPause();
    /// Repeats the pauses that are due by @p clock.
    void RepeatPauses(Picoseconds clock);
    /// Notes the paused time up to @p instant.
    void AccountPauses(Picoseconds instant);
    /// Notes the depth up to @p instant, when it changes.
    void AccountDepth(Picoseconds instant);
    /// Has this event run at @p instant, unless @p slot holds an earlier time.
    void Arm(Picoseconds& slot, Picoseconds instant);

    bool m_serving = false;        ///< within Serve() or Start()
    bool m_isInterrupted = false;  ///< Serve() was called meanwhile
    bool m_shares = false;         ///< whether two queues may have one level
    bool m_inBytes = false;        ///< whether m_limit counts bytes
    uint8_t m_news = 0;            ///< classes for the next pause frame
    uint32_t m_frames = 0;         ///< that wait
    uint32_t m_limit = UINT32_MAX; ///< on what waits
    uint32_t m_node = UINT32_MAX;  ///< of its events; this for their cause's
    uint64_t m_bytes = 0;          ///< that wait
    Picoseconds m_lead = 0;        ///< ahead of the simulator
    Picoseconds m_freeAt = 0;      ///< the end of the last frame's gap
    Picoseconds m_wakeAt = NEVER;  ///< the next event for frames
    Picoseconds m_timerAt = NEVER; ///< the next event for pauses
    Picoseconds m_changedAt = 0;   ///< when m_bytes last changed
    Serializer m_serializer;       ///< bytes to time
    std::vector<Queue, PacketPoolAllocator<Queue>> m_queues; ///< those that were used or set up
    std::unique_ptr<FlowControl> m_flow;                     ///< null until the first pause
    FrameSource* m_source = nullptr;                         ///< or null
    uint64_t m_unmarkedBytes = UINT64_MAX;                   ///< Kmin
    std::shared_ptr<BufferAccounts> m_accounts;              ///< or null
    std::shared_ptr<QueueHistory> m_history;                 ///< or null
    std::unique_ptr<Marking> m_marking;                      ///< or null
    uint64_t m_rate = 0;                                     ///< bits a second
};

} // namespace ns3::innet

#endif // INNET_NET_CLASS_QUEUE_H
