// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-egress-queue.h"
#include "pisa-traffic-manager.h"

#include "ns3/net-class-port.h"
#include "ns3/net-ethernet-device.h"
#include "ns3/net-fifo-queue.h"
#include "ns3/net-schedule.h"
#include "ns3/pisa-reachable.h"

/// @file
/// Which queues a PisaSwitch has, and its loopback ports.

namespace ns3::innet
{

using namespace pisa;

namespace
{

/// Where a TNA program chooses queues, one may hold this many times the free buffer, so that a
/// flood in it leaves room for the others. A guess at how a chip is set up.
constexpr double TOFINO_QUEUE_ALPHA = 4;

/// @return whether @p test holds for a statement of @p block, or of an action that it can run
bool
AnyStatement(const Program& program,
             const Block& block,
             const std::function<bool(const Statement&)>& test)
{
    bool found = false;
    ForEachReachable(program, block, [&](const Statement& s) { found = found || test(s); });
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
    const bool isTofino = IsTofino(program);
    m_choosesQueue = isTofino ? m_engine->Reads(PRIORITY) : SetsPriority(program);
    m_queuesOnStock = m_engine->Reads(DEQ_QDEPTH) || !limits.empty() || m_choosesQueue ||
                      (isTofino && m_readsQueue);
    const bool isCapped = isTofino && m_choosesQueue && m_bufferAlpha == 0;
    m_buffer = std::make_shared<SharedBuffer>(m_chip.bufferBytes,
                                              isCapped ? TOFINO_QUEUE_ALPHA : m_bufferAlpha);
    if (m_queuesOnStock || EgressHasEffects(program))
    {
        StartHolding();
    }
}

void
PisaSwitch::StartHolding()
{
    m_accounts = m_accounts ? m_accounts : std::make_shared<BufferAccounts>(m_buffer);
    m_passing = m_passing ? m_passing : std::make_shared<SharedBuffer>(INT64_MAX);
}

void
PisaSwitch::AddEgressQueue(uint32_t number)
{
    FramePort* frames = GetPort(number);
    // A stock device has a queue and a framing of its own, which ours would replace.
    if (!m_passing || (number < m_queues.size() && m_queues[number]) ||
        (frames && !m_queuesOnStock && !DynamicCast<EthernetNetDevice>(frames->GetDevice())))
    {
        return;
    }
    m_queues.resize(std::max<std::size_t>(m_queues.size(), number + 1));
    m_queues[number] = Create<EgressQueue>(*this, number);
    if (frames)
    {
        frames->SetSharedBuffer(m_passing);
    }
}

void
PisaSwitch::EnableClasses(const ClassWeights& weights)
{
    // With no egress to run, the links' own queues will do, and nothing of the engine need wait.
    if (!GetEngine().GetProgram()->egress.empty() || m_readsQueue)
    {
        StartHolding();
    }
    m_accounts = m_accounts ? m_accounts : std::make_shared<BufferAccounts>(m_buffer);
    m_weights = weights;
    for (uint32_t number = 0; number < m_ports.size(); ++number)
    {
        if (m_ports[number] && m_passing)
        {
            m_queuesOnStock = true; // so that Delegate() refuses a stock device
            AddEgressQueue(number);
            ClassPort::Delegate(m_ports[number]->GetDevice(), m_queues[number]);
        }
        else if (m_ports[number])
        {
            m_ports[number]->SetSharedBuffer(nullptr);
            ClassQueue& queue = ClassPort::Of(m_ports[number]->GetDevice());
            queue.SetAccounts(m_accounts);
            queue.SetLead(m_chip.ingressLatency + m_chip.egressLatency);
            queue.SetWeights(weights);
        }
    }
}

void
PisaSwitch::SetBuffer(uint64_t bytes, uint64_t headroom)
{
    GetEngine();
    m_chip.bufferBytes = bytes;
    m_buffer->SetCapacity(bytes - std::min(headroom, bytes));
}

void
PisaSwitch::Recirculate(const Carry& carry)
{
    auto& loopback = m_loopbacks[carry.port == DROP_PORT ? carry.port + carry.pipe : carry.port];
    if (!loopback)
    {
        loopback = std::make_shared<Loopback>();
        loopback->queue.SetRate(m_chip.loopbackRate);
        loopback->queue.SetSharedBuffer(m_tofino && m_passing ? m_passing : m_buffer);
    }
    Frame frame = m_outgoing.End();
    const uint32_t bytes = FramedBytes(frame.Size());
    if (loopback->queue.Refusal(bytes, m_readyAt))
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
