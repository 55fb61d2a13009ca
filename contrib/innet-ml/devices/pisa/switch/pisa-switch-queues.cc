// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-egress-queues.h"

#include "ns3/net-schedule.h"
#include "ns3/net-shared-buffer.h"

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

} // namespace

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

PisaEgressQueues::PisaEgressQueues(uint64_t capacity,
                                   double alpha,
                                   std::vector<QueueLimit> limits,
                                   Server server,
                                   Dropper dropper)
    : m_capacity(capacity),
      m_alpha(alpha),
      m_limits(std::move(limits)),
      m_server(std::move(server)),
      m_dropper(std::move(dropper))
{
}

void
PisaEgressQueues::AddPort(uint32_t number, uint64_t rate)
{
    Port& port = m_ports[number];
    port.serializer = rate > 0 ? Serializer(rate) : Serializer();
    for (uint32_t priority = 0; priority < QUEUE_PRIORITIES; ++priority)
    {
        QueueLimit own;
        for (const QueueLimit& limit : m_limits)
        {
            if (limit.port.value_or(number) == number &&
                limit.priority.value_or(priority) == priority)
            {
                own.rate = limit.rate ? limit.rate : own.rate;
                own.depth = limit.depth ? limit.depth : own.depth;
            }
        }
        Queue& queue = port.queues[priority];
        queue.interval = own.rate.value_or(0) > 0 ? SECOND / *own.rate : 0;
        // Only a rate makes packets wait in BMv2 itself, and so meet its default depth.
        if (own.depth || queue.interval > 0)
        {
            queue.depth = own.depth.value_or(BMV2_QUEUE_DEPTH);
        }
    }
}

bool
PisaEgressQueues::HasPort(uint32_t number) const
{
    return m_ports.count(number) != 0;
}

void
PisaEgressQueues::Offer(Waiting waiting)
{
    const Picoseconds enqueued = waiting.stay.enqueued;
    ScheduleAt(enqueued, [self = weak_from_this(), waiting = std::move(waiting)]() mutable {
        if (const auto queues = self.lock())
        {
            queues->Enter(std::move(waiting));
        }
    });
}

uint64_t
PisaEgressQueues::GetUsed() const
{
    return m_used;
}

void
PisaEgressQueues::Enter(Waiting waiting)
{
    const uint32_t number = waiting.port;
    Port& port = m_ports[number];
    Queue& queue = port.queues[waiting.packet.priority];
    const uint32_t bytes = FramedBytes(waiting.packet.size);
    const Picoseconds now = waiting.stay.enqueued;
    const Picoseconds due = queue.interval > 0 ? std::max(now, queue.nextDue) : now;
    if (queue.waiting.size() >= queue.depth ||
        ((port.busy || due > now) &&
         !SharedBuffer::Admits(m_capacity, m_alpha, m_used, port.bytes, bytes)))
    {
        m_dropper(waiting);
        return;
    }
    // Without a rate it is due at once, also if a coarse clock has reordered its events.
    waiting.due = queue.interval > 0 ? due : 0;
    queue.nextDue = due + queue.interval;
    waiting.stay.enqueueDepth = queue.waiting.size();
    waiting.origin.Times().ComputeUntil(now);
    queue.waiting.push_back(std::move(waiting));
    port.bytes += bytes;
    m_used += bytes;
    due > now ? ServeAt(number, due, false) : Serve(number, now);
}

void
PisaEgressQueues::Serve(uint32_t number, Picoseconds now)
{
    Port& port = m_ports[number];
    if (port.busy)
    {
        return;
    }
    // On a clock coarser than picoseconds, a copy may have fallen due earlier in this very step.
    const Picoseconds clock = std::max(now, Simulator::Now().GetPicoSeconds());
    const auto queue = std::find_if(port.queues.rbegin(), port.queues.rend(), [&](const Queue& q) {
        return !q.waiting.empty() && q.waiting.front().due <= clock;
    });
    if (queue == port.queues.rend())
    {
        return;
    }
    port.busy = true;
    Waiting waiting = std::move(queue->waiting.front());
    queue->waiting.pop_front();
    port.bytes -= FramedBytes(waiting.packet.size);
    m_used -= FramedBytes(waiting.packet.size);
    waiting.stay.dequeued = std::max({now, waiting.stay.enqueued, waiting.due});
    waiting.stay.dequeueDepth = queue->waiting.size();
    waiting.origin.Times().WaitUntil(waiting.stay.dequeued);
    const uint32_t sent = m_server(waiting);
    ServeAt(number,
            waiting.stay.dequeued + (sent > 0 ? port.serializer.Take(WireBytes(sent)) : 0),
            true);
}

void
PisaEgressQueues::ServeAt(uint32_t number, Picoseconds instant, bool frees)
{
    ScheduleAt(instant, [self = weak_from_this(), number, instant, frees] {
        if (const auto queues = self.lock())
        {
            bool& busy = queues->m_ports[number].busy;
            busy = busy && !frees;
            queues->Serve(number, instant);
        }
    });
}

} // namespace ns3::innet
