// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-switch.h"
#include "pisa-traffic-manager.h"

#include "ns3/net-class-queue.h"
#include "ns3/net-ethernet-device.h"
#include "ns3/net-fifo-queue.h"

/// @file
/// The queues that a PisaSwitch has besides its links': those before egress, and its loopbacks'.

namespace ns3::innet
{

using namespace pisa;

namespace
{

/// The packets that a queue of simple_switch holds until it is told otherwise.
constexpr uint32_t BMV2_QUEUE_DEPTH = 64;

/// @return whether @p test holds for a statement of @p block, or of an action that it can run
bool
AnyStatement(const Program& program,
             const Block& block,
             const std::function<bool(const Statement&)>& test)
{
    bool found = false;
    ForEachStatement(block, [&](const Statement& s) {
        const bool applies = s.kind == StatementKind::APPLY || s.kind == StatementKind::SWITCH;
        found = found || test(s) ||
                (s.kind == StatementKind::CALL &&
                 AnyStatement(program, program.actions[s.id].body, test));
        for (size_t i = 0; applies && i < program.tables[s.id].actions.size(); ++i)
        {
            const Action& action = program.actions[program.tables[s.id].actions[i]];
            found = found || AnyStatement(program, action.body, test);
        }
    });
    return found;
}

/// @return whether @p program ever chooses a packet's queue
bool
SetsPriority(const Program& program)
{
    const auto sets = [](const Statement& statement) {
        return std::any_of(statement.targets.begin(), statement.targets.end(), [](const Expr& to) {
            const Expr& whole = to.op == Op::SLICE ? to.args[0] : to;
            return whole.op == Op::FIELD && whole.id == PRIORITY;
        });
    };
    return AnyStatement(program, program.ingress, sets) ||
           AnyStatement(program, program.egress, sets) ||
           std::any_of(program.parser.begin(), program.parser.end(), [&](const ParserState& state) {
               return AnyStatement(program, state.body, sets);
           });
}

/// @return whether egress does more than rewrite its packet, so that it matters if and when it runs
bool
EgressHasEffects(const Program& program)
{
    return AnyStatement(program, program.egress, [&](const Statement& statement) {
        const auto isDirect = [&](const auto& array) { return array.table == statement.id; };
        switch (statement.kind)
        {
        case StatementKind::APPLY:
        case StatementKind::SWITCH:
            return std::any_of(program.counters.begin(), program.counters.end(), isDirect) ||
                   std::any_of(program.meters.begin(), program.meters.end(), isDirect);
        case StatementKind::EXECUTE:
        case StatementKind::REGISTER_READ:
        case StatementKind::REGISTER_WRITE:
        case StatementKind::COUNT:
        case StatementKind::METER:
        case StatementKind::CLONE:
        case StatementKind::EXTERN:
            return true;
        default:
            return false;
        }
    });
}

} // namespace

/// A port whose frames come back into the switch, over a wire of no length.
struct PisaSwitch::Loopback
{
    ~Loopback()
    {
        if (EventImpl* pending = event.PeekEventImpl())
        {
            pending->Cancel();
        }
    }

    FifoQueue queue;                              ///< frames on their way
    std::deque<std::pair<Carry, uint64_t>> trips; ///< for each, with its number for the log
    EventId event;                                ///< the next return
};

void
PisaSwitch::PlanEgressQueues(const std::vector<QueueLimit>& limits)
{
    const Program& program = *m_engine->GetProgram();
    m_queueLimits = limits;
    m_queuesOnStock = m_engine->Reads(DEQ_QDEPTH) || !limits.empty() || SetsPriority(program);
    if (IsTofino(program))
    {
        m_queuesOnStock = m_queuesOnStock || m_readsQueue || m_engine->Reads(PRIORITY);
    }
    if (m_queuesOnStock || EgressHasEffects(program))
    {
        // Apart from m_buffer, which counts a copy again while it passes egress.
        m_egressBuffer = std::make_shared<SharedBuffer>(m_chip.bufferBytes, m_bufferAlpha);
    }
}

void
PisaSwitch::AddEgressQueue(uint32_t number)
{
    // A stock device has a queue and a framing of its own, which ours would replace.
    if (!m_egressBuffer || m_tofino ||
        (!m_queuesOnStock && !DynamicCast<EthernetNetDevice>(m_ports[number]->GetDevice())))
    {
        return;
    }
    const auto egress = [this, number](auto& entry, Picoseconds now, uint32_t behind) {
        Copy& copy = entry.item;
        copy.origin.Times().ComputeUntil(entry.enqueued);
        copy.origin.Times().WaitUntil(now);
        Follow(copy.packetNumber);
        m_origin = &copy.origin;
        m_readyAt = now + m_chip.egressLatency;
        m_sentBytes = 0;
        m_engine->Resume(copy.packet, number, {entry.enqueued, now, entry.ahead, behind}, *this);
        return m_sentBytes;
    };
    m_queues.resize(m_ports.size());
    const auto queue = m_queues[number] = std::make_shared<ClassQueue<Copy>>(egress);
    queue->SetRate(m_ports[number]->GetRate());
    queue->SetSharedBuffer(m_egressBuffer);
    static_assert(QUEUE_PRIORITIES <= ClassQueue<Copy>::CLASSES);
    for (uint32_t priority = 0; priority < QUEUE_PRIORITIES; ++priority)
    {
        QueueLimit own;
        for (const QueueLimit& limit : m_queueLimits)
        {
            if (limit.port.value_or(number) == number &&
                limit.priority.value_or(priority) == priority)
            {
                own.rate = limit.rate ? limit.rate : own.rate;
                own.depth = limit.depth ? limit.depth : own.depth;
            }
        }
        const Picoseconds interval = own.rate.value_or(0) > 0 ? SECOND / *own.rate : 0;
        // Only a rate makes packets wait in BMv2 itself, and so meet its default depth.
        const uint32_t depth = own.depth.value_or(interval > 0 ? BMV2_QUEUE_DEPTH : UINT32_MAX);
        queue->LimitClass(priority, depth, interval);
    }
}

void
PisaSwitch::Enqueue(uint32_t port, Picoseconds instant)
{
    Copy copy{{}, m_origin->Clone(), m_packetNumber};
    m_engine->Hold(copy.packet);
    const std::weak_ptr<ClassQueue<Copy>> weak = m_queues[port];
    ScheduleAt(instant, [this, weak, instant, copy = std::move(copy)]() mutable {
        const auto queue = weak.lock(); // null once the switch is gone
        const uint32_t bytes = FramedBytes(copy.packet.size);
        const uint32_t priority = copy.packet.priority;
        if (queue && queue->Refusal(bytes, instant, priority))
        {
            m_origin = &copy.origin;
            Drop(DropCause::BUFFER);
        }
        else if (queue)
        {
            queue->Push(std::move(copy), bytes, instant, priority);
        }
    });
}

void
PisaSwitch::Recirculate(const Carry& carry)
{
    auto& loopback = m_loopbacks[carry.port == DROP_PORT ? carry.port + carry.pipe : carry.port];
    if (!loopback)
    {
        loopback = std::make_shared<Loopback>();
        loopback->queue.SetRate(m_chip.loopbackRate);
        loopback->queue.SetSharedBuffer(m_buffer);
    }
    Frame frame = std::move(m_outgoing);
    const uint32_t bytes = FramedBytes(frame.Size());
    if (loopback->queue.Refusal(bytes, m_readyAt, 0))
    {
        Drop(DropCause::BUFFER);
        return;
    }
    const FifoQueue::Booking booking = loopback->queue.Book(bytes, m_readyAt);
    frame.Times().ComputeUntil(m_readyAt);
    frame.Times().WaitUntil(booking.start);
    frame.Times().ComputeUntil(booking.free);
    loopback->queue.Push(std::move(frame), booking.start, booking.free, bytes);
    loopback->trips.emplace_back(carry, m_packetNumber);
    if (loopback->trips.size() == 1)
    {
        ScheduleReturn(*loopback);
    }
}

void
PisaSwitch::ScheduleReturn(Loopback& loopback)
{
    const Picoseconds arrival = loopback.queue.Front().arrival;
    loopback.event = ScheduleAt(arrival, [this, &loopback, arrival] {
        const Frame frame = loopback.queue.Pop();
        const auto [carry, number] = std::move(loopback.trips.front());
        loopback.trips.pop_front();
        if (!loopback.trips.empty())
        {
            ScheduleReturn(loopback);
        }
        ++m_recirculated;
        Follow(number);
        RunPass(frame, carry.port, arrival, &carry);
    });
}

} // namespace ns3::innet
