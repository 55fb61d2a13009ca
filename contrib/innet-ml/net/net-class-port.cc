// SPDX-License-Identifier: GPL-2.0-only

#include "net-class-port.h"

#include "net-class-headers.h"
#include "net-ethernet-device.h"
#include "net-ethernet-port.h"

#include "ns3/innet-error.h"

namespace ns3::innet
{

namespace
{

EthernetPort&
RequireEthernetPort(const Ptr<NetDevice>& device)
{
    const auto ethernet = DynamicCast<EthernetNetDevice>(device);
    if (!ethernet)
    {
        throw InputError("classes and PFC need the links that EthernetHelper makes, but this is " +
                         device->GetInstanceTypeId().GetName());
    }
    return static_cast<EthernetPort&>(ethernet->GetPort());
}

} // namespace

ClassQueue&
ClassPort::Of(const Ptr<NetDevice>& device)
{
    EthernetPort& port = RequireEthernetPort(device);
    if (port.GetClasses() == nullptr)
    {
        const QueueSize limit = DynamicCast<EthernetNetDevice>(device)->GetTxQueueSize();
        port.SetClasses(Create<ClassPort>(port), true);
        port.SetLimit(limit.GetValue(), limit.GetUnit() == QueueSizeUnit::BYTES);
    }
    return *port.GetClasses();
}

ClassQueue*
ClassPort::Find(const Ptr<NetDevice>& device)
{
    return DynamicCast<EthernetNetDevice>(device) ? RequireEthernetPort(device).GetClasses()
                                                  : nullptr;
}

void
ClassPort::Delegate(const Ptr<NetDevice>& device, const Ptr<ClassQueue>& queue)
{
    RequireEthernetPort(device).SetClasses(queue, false);
}

ClassPort::ClassPort(EthernetPort& port)
    : m_port(port)
{
}

bool
ClassPort::Send(Frame frame, Picoseconds readyAt)
{
    const uint32_t priority = ReadClass(frame);
    const uint32_t bytes = FramedBytes(frame.Size());
    Entry entry(std::move(frame), readyAt, bytes, priority);
    const std::optional<LinkDrop> refusal = Offer(entry, priority);
    if (refusal)
    {
        m_port.Drop(std::move(entry.frame), *refusal);
    }
    return !refusal;
}

uint32_t
ClassPort::Transmit(Entry entry, const Departure& departure)
{
    Frame& frame = entry.frame;
    frame.Times().ComputeUntil(entry.enqueued);
    frame.Times().WaitUntil(departure.start);
    m_counters.marks += departure.isMarked && MarkCongestion(frame) ? 1 : 0;
    m_port.Transmit(std::move(frame), departure.start);
    return entry.bytes - FCS_BYTES;
}

void
ClassPort::TransmitPause(const PauseTimes& times, Picoseconds start)
{
    m_port.Transmit(MakePauseFrame(m_port.GetMac(), times), start);
}

} // namespace ns3::innet
