// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-egress-queue.h"

#include "pisa-traffic-manager.h"

#include "ns3/net-class-headers.h"
#include "ns3/net-schedule.h"

namespace ns3::innet
{

namespace
{

/// The packets that a queue of simple_switch holds until it is told otherwise.
constexpr uint32_t BMV2_QUEUE_DEPTH = 64;

} // namespace

PisaSwitch::EgressQueue::EgressQueue(PisaSwitch& owner, uint32_t number)
    : m_owner(owner),
      m_number(number),
      m_cellBytes(
          owner.m_tofino ? pisa::TraitsOf(owner.m_engine->GetProgram()->architecture).cellBytes : 0)
{
    const FramePort* frames = owner.GetPort(number);
    SetRate(frames ? frames->GetRate() : owner.m_chip.loopbackRate);
    SetAccounts(owner.m_accounts);
}

void
PisaSwitch::EgressQueue::Hold(const pisa::QueueStay& stay)
{
    Copy copy{{},
              {},
              m_owner.m_origin->Clone(),
              GetAccounts()->GetOrigin(),
              m_owner.m_packetNumber,
              stay};
    m_owner.m_engine->Hold(copy.packet);
    if (copy.origin.Blank() != 0 && copy.packet.bytes.size() <= Frame::MAX_BYTES)
    {
        const std::vector<uint8_t> bytes = std::exchange(copy.packet.bytes, {});
        copy.hollow = Frame::CopyLike(copy.origin, bytes.data(), bytes.size());
    }
    ScheduleAt(stay.enqueued, [self = Ptr<EgressQueue>(this), copy = std::move(copy)]() mutable {
        if (!self->IsCancelled())
        {
            self->Push(std::move(copy));
        }
    });
}

void
PisaSwitch::EgressQueue::Replan()
{
    for (const auto& used : m_waiting)
    {
        SetService(used.first, Plan(used.first));
    }
}

ClassQueue::Service
PisaSwitch::EgressQueue::Plan(uint32_t id) const
{
    Service service = ServiceOf(m_owner.m_weights.value_or(ClassWeights()), id);
    if (m_owner.m_tofino && (m_owner.m_choosesQueue || !m_owner.m_weights))
    {
        service.level = m_owner.m_tofino->GetPriority(m_number, id);
    }
    pisa::QueueLimit own;
    for (const pisa::QueueLimit& limit : m_owner.m_queueLimits)
    {
        if (limit.port.value_or(m_number) == m_number && limit.priority.value_or(id) == id)
        {
            own.rate = limit.rate ? limit.rate : own.rate;
            own.depth = limit.depth ? limit.depth : own.depth;
        }
    }
    service.interval = own.rate.value_or(0) > 0 ? SECOND / *own.rate : 0;
    // Only a rate makes packets wait in BMv2 itself, and so meet its default depth.
    service.depth = own.depth.value_or(service.interval > 0 ? BMV2_QUEUE_DEPTH : UINT32_MAX);
    return service;
}

uint32_t
PisaSwitch::EgressQueue::DepthOf(uint32_t bytes) const
{
    return m_cellBytes > 0 ? (bytes + m_cellBytes - 1) / m_cellBytes : 1;
}

void
PisaSwitch::EgressQueue::Push(Copy copy)
{
    const uint32_t priority = ReadClass(copy.origin);
    const bool isChosen = m_owner.m_choosesQueue || copy.packet.priority != 0 || !m_owner.m_weights;
    const uint32_t id = isChosen ? copy.packet.priority : priority;
    Entry entry({}, copy.stay.enqueued, FramedBytes(copy.packet.size), priority);
    CatchUp(entry.enqueued);
    const auto [place, isNew] = m_waiting.try_emplace(id);
    if (isNew)
    {
        SetService(id, Plan(id));
    }
    Waiting& waiting = place->second;
    const uint32_t depth = DepthOf(entry.bytes);
    copy.stay.enqueueDepth = std::exchange(waiting.depth, waiting.depth + depth);
    GetAccounts()->SetOrigin(copy.account);
    waiting.copies.push_back(std::move(copy));
    if (Offer(entry, id))
    {
        const Frame origin = std::move(waiting.copies.back().origin);
        waiting.copies.pop_back();
        waiting.depth -= depth;
        m_owner.m_origin = &origin;
        m_owner.Drop(pisa::DropCause::BUFFER);
        m_owner.m_origin = nullptr;
    }
    GetAccounts()->SetOrigin({});
}

uint32_t
PisaSwitch::EgressQueue::Transmit(Entry entry, const Departure& departure)
{
    Waiting& waiting = m_waiting.at(departure.id);
    Copy copy = std::move(waiting.copies.front());
    waiting.copies.pop_front();
    waiting.depth -= DepthOf(entry.bytes);
    if (copy.hollow)
    {
        const uint8_t* bytes = copy.hollow.View();
        copy.packet.bytes.assign(bytes, bytes + copy.hollow.Size());
    }
    copy.stay.dequeued = departure.start;
    copy.stay.dequeueDepth = waiting.depth;
    copy.origin.Times().ComputeUntil(entry.enqueued);
    copy.origin.Times().WaitUntil(departure.start);

    // What egress clones is the switch's own, and no link is paused for it.
    const BufferAccounts::Origin entering = GetAccounts()->GetOrigin();
    GetAccounts()->SetOrigin({});
    m_owner.Follow(copy.packetNumber);
    m_owner.m_origin = &copy.origin;
    m_owner.m_sentBytes = 0;
    m_owner.m_marks = departure.isMarked ? &m_counters.marks : nullptr;
    if (m_owner.m_tofino)
    {
        m_owner.m_tofino->Resume(copy.packet, m_number, copy.stay);
    }
    else
    {
        m_owner.m_readyAt = departure.start + m_owner.m_chip.egressLatency;
        m_owner.m_engine->Resume(copy.packet, m_number, copy.stay, m_owner);
    }
    m_owner.m_marks = nullptr;
    m_owner.m_origin = nullptr;
    GetAccounts()->SetOrigin(entering);
    return m_owner.m_sentBytes;
}

void
PisaSwitch::EgressQueue::TransmitPause(const PauseTimes& times, Picoseconds start)
{
    FramePort& port = *m_owner.GetPort(m_number);
    port.Send(MakePauseFrame(port.GetMac(), times), start + m_owner.m_chip.egressLatency);
}

} // namespace ns3::innet
