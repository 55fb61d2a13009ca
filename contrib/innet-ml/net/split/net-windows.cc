// SPDX-License-Identifier: GPL-2.0-only

#include "net-windows.h"

#include "net-bulletin.h"
#include "net-racks.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-integer.h"
#include "ns3/net-ethernet-channel.h"
#include "ns3/net-event-order.h"
#include "ns3/net-node-simulator.h"
#include "ns3/net-ring.h"
#include "ns3/net-schedule.h"
#include "ns3/node.h"

#include <array>

namespace ns3::innet
{

namespace
{

constexpr Picoseconds NO_EVENT = INT64_MAX;

/// What goes before the stored bytes of a frame.
struct FrameHead
{
    FrameTimes times;
    uint64_t label;
    uint32_t link;
    uint32_t size;
    uint16_t blank;
    uint16_t hops;
};

/// What ends all that one process sends another in a window: frames, then posts, then this.
struct WindowTail
{
    Picoseconds now;  ///< of the sender's last event
    Picoseconds next; ///< the earliest that it has pending, here or there
    uint64_t postBytes;
};

/// The frames that are under way on a link from another process, and the event for the oldest.
class Inlet : public EventImpl
{
  public:
    Inlet(EthernetChannel* channel, uint32_t farEnd)
        : m_channel(channel),
          m_rank(channel->GetRank(farEnd)),
          m_context(channel->GetDevice(1 - farEnd)->GetNode()->GetId())
    {
    }

    void Add(Frame frame)
    {
        m_frames.Push(std::move(frame));
        if (m_frames.Size() == 1)
        {
            Arm();
        }
    }

  private:
    void Arm()
    {
        Ref(); // the simulator drops a reference after each call
        EventOrder::Schedule(m_rank, m_context, DelayUntil(m_frames[0].Times().until), this);
    }

    void Notify() override
    {
        Frame frame = m_frames.Pop();
        if (m_frames.Size() > 0)
        {
            Arm();
        }
        m_channel->ReceiveFromAfar(std::move(frame));
    }

    EthernetChannel* m_channel;
    uint32_t m_rank;
    uint32_t m_context;
    Ring<Frame> m_frames;
};

/// The event at the end of each window.
class Windows : public EventImpl
{
  public:
    Windows(std::size_t links, Picoseconds width)
        : m_inlets(links),
          m_outgoing(Processes::GetCount()),
          m_width(width)
    {
        EventOrder::s_hasWindows = true;
    }

    /// Cuts @p link, whose end @p farEnd is in @p process.
    void Cut(uint32_t link, const Ptr<NetDevice>& near, uint32_t farEnd, uint32_t process)
    {
        const auto channel = DynamicCast<EthernetChannel>(near->GetChannel());
        channel->Cut(farEnd);
        m_inlets[link] = Create<Inlet>(PeekPointer(channel), farEnd);
        near->TraceConnectWithoutContext(
            "Transmit",
            MakeBoundCallback(&Windows::Export, Ptr<Windows>(this), link, process));
    }

    /// Ends the next window after the events at @p last.
    void Arm(Picoseconds last)
    {
        m_last = last;
        Ref();
        EventOrder::Schedule(EventOrder::WINDOW, Simulator::NO_CONTEXT, DelayUntil(last), this);
    }

  private:
    static void Export(Ptr<Windows> self, // NOLINT(performance-unnecessary-value-param)
                       uint32_t link,
                       uint32_t process,
                       const Frame& frame,
                       Picoseconds /* start */,
                       Picoseconds /* end */)
    {
        if (frame.Times().until <= self->m_last)
        {
            throw InputError("--processes: a link's delay was cut during the run, or the "
                             "simulator was run again after it had ended");
        }
        const FrameHead head{frame.Times(),
                             frame.Label(),
                             link,
                             frame.Size(),
                             static_cast<uint16_t>(frame.Blank()),
                             frame.Hops()};
        Pack(self->m_outgoing[process], &head);
        Pack(self->m_outgoing[process], frame.Head(), frame.Size() - frame.Blank());
        self->m_earliestSent = std::min(self->m_earliestSent, frame.Times().until);
        ++Processes::GetTraffic().frames;
    }

    void Import(std::string_view frames)
    {
        while (!frames.empty())
        {
            const auto head = Unpack<FrameHead>(frames);
            const uint32_t stored = head.size - head.blank;
            Frame frame = head.blank == 0 ? Frame::Allocate(head.size)
                                          : Frame::Hollow(head.size, stored - Frame::TAIL_BYTES);
            // The tail comes last however many zeros are stored before it.
            const uint32_t front = stored - Frame::TAIL_BYTES;
            std::memcpy(frame.Head(), frames.data(), front);
            std::memcpy(frame.Head() + (frame.Size() - frame.Blank() - Frame::TAIL_BYTES),
                        frames.data() + front,
                        Frame::TAIL_BYTES);
            frames.remove_prefix(stored);
            frame.Times() = head.times;
            frame.SetLabel(head.label);
            frame.SetHops(head.hops);
            m_inlets[head.link]->Add(std::move(frame));
        }
    }

    /// Sends what this window has made. @return what each process has sent
    std::vector<std::string> Exchange()
    {
        const Scheduler& events = *EventOrder::s_installed;
        const Picoseconds next = std::min(
            NodeSimulator::FindFirstOfNodes(),
            events.IsEmpty() ? NO_EVENT : ToPicoseconds(TimeStep(events.PeekNext().key.m_ts)));
        const std::string posts = Bulletin::TakePosts();
        for (uint32_t process = 0; process < m_outgoing.size(); ++process)
        {
            const bool isOther = process != Processes::GetRank();
            const WindowTail tail{NowPicoseconds(),
                                  std::min(next, m_earliestSent),
                                  isOther ? posts.size() : 0};
            m_outgoing[process].append(posts, 0, tail.postBytes);
            Pack(m_outgoing[process], &tail);
            Processes::GetTraffic().bytes += isOther ? m_outgoing[process].size() : 0;
        }
        ++Processes::GetTraffic().windows;
        std::vector<std::string> incoming = Processes::Exchange(m_outgoing);
        std::for_each(m_outgoing.begin(), m_outgoing.end(), [](auto& bytes) { bytes.clear(); });
        m_earliestSent = NO_EVENT;
        return incoming;
    }

    void Notify() override
    {
        Picoseconds now = 0;
        Picoseconds next = NO_EVENT;
        for (const std::string_view bytes : Exchange())
        {
            std::string_view end = bytes.substr(bytes.size() - sizeof(WindowTail));
            const auto tail = Unpack<WindowTail>(end);
            const std::size_t frameBytes = bytes.size() - sizeof(WindowTail) - tail.postBytes;
            Import(bytes.substr(0, frameBytes));
            Bulletin::AddPosts(bytes.substr(frameBytes, tail.postBytes));
            now = std::max(now, tail.now);
            next = std::min(next, tail.next);
        }
        if (next != NO_EVENT)
        {
            Arm(next + std::min(m_width - 1, NO_EVENT - next));
            return;
        }
        m_last = NO_EVENT;
        ScheduleAt(now, [] {}); // All end at the time of the last event.
    }

    std::vector<Ptr<Inlet>> m_inlets;    ///< by link
    std::vector<std::string> m_outgoing; ///< by process
    Picoseconds m_width;
    Picoseconds m_last = 0;                ///< of this window
    Picoseconds m_earliestSent = NO_EVENT; ///< the first arrival of what m_outgoing holds
};

} // namespace

void
RunInWindows(const Topology& topology,
             const NetDeviceContainer& devices,
             const std::vector<uint32_t>& parts)
{
    const std::vector<TopologyLink>& links = topology.GetLinks();
    uint64_t print = 0;
    for (const TopologyLink& link : links)
    {
        for (const uint64_t word : {uint64_t{link.a} << 32 | link.b,
                                    link.spec.rate,
                                    static_cast<uint64_t>(link.spec.delay)})
        {
            print = MixBits(print + word);
        }
    }
    if (Processes::Max(print) != print)
    {
        throw InputError("--processes: the machines have different files for " +
                         topology.GetSource());
    }
    // Parts with no link between them need no windows, but their bulletins would be heard at once.
    const Picoseconds width = FindLeastDelay(topology);
    if (width == 0)
    {
        Processes::Refuse("this topology", "none of its links has a delay");
    }
    const auto windows = Create<Windows>(links.size(), width);
    for (uint32_t link = 0; link < links.size(); ++link)
    {
        const std::array<uint32_t, 2> ends = {parts[links[link].a], parts[links[link].b]};
        for (uint32_t near = 0; near < 2; ++near)
        {
            if (ends[near] == Processes::GetRank() && ends[1 - near] != ends[near])
            {
                windows->Cut(link, devices.Get(2 * link + near), 1 - near, ends[1 - near]);
            }
        }
    }
    windows->Arm(NowPicoseconds());
}

} // namespace ns3::innet
