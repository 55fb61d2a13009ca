// SPDX-License-Identifier: GPL-2.0-only

#include "net-ethernet-channel.h"

#include "net-class-headers.h"
#include "net-ethernet-device.h"
#include "net-ethernet-port.h"
#include "net-event-order.h"

#include "ns3/abort.h"
#include "ns3/boolean.h"
#include "ns3/double.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/net-schedule.h"
#include "ns3/random-variable-stream.h"

namespace ns3::innet
{

NS_OBJECT_ENSURE_REGISTERED(EthernetChannel);

namespace
{

/// @return whether @p port will obey @p frame. No cable reorders or repeats those, as a path may.
bool
IsLinkControl(const Frame& frame, const EthernetPort& port)
{
    return port.GetClasses() != nullptr && IsPauseFrame(frame);
}

} // namespace

TypeId
EthernetChannel::GetTypeId()
{
    using Self = EthernetChannel;
    static const TypeId tid =
        TypeId("ns3::innet::EthernetChannel")
            .SetParent<Channel>()
            .SetGroupName("InnetMl")
            .AddConstructor<Self>()
            .AddAttribute("DataRate",
                          "The rate of each direction.",
                          DataRateValue(DataRate(100'000'000'000)),
                          MakeDataRateAccessor(&Self::SetDataRate, &Self::GetDataRate),
                          MakeDataRateChecker())
            .AddAttribute("Delay",
                          "The propagation delay, one way.",
                          TimeValue(MicroSeconds(1)),
                          MakeTimeAccessor(&Self::SetDelay, &Self::GetDelay),
                          MakeTimeChecker(Time(0)))
            .AddAttribute("HostDelay",
                          "Between the wire and the program, each way, at an end that is a host.",
                          TimeValue(Time(0)),
                          MakeTimeAccessor(&Self::SetHostDelay, &Self::GetHostDelay),
                          MakeTimeChecker(Time(0)))
            .AddAttribute("Loss",
                          "The chance that a frame vanishes.",
                          DoubleValue(0),
                          MakeDoubleAccessor(&Self::SetLoss, &Self::GetLoss),
                          MakeDoubleChecker<double>(0, 1))
            .AddAttribute("Corrupt",
                          "The chance that one bit of a frame flips.",
                          DoubleValue(0),
                          MakeDoubleAccessor(&Self::SetCorrupt, &Self::GetCorrupt),
                          MakeDoubleChecker<double>(0, 1))
            .AddAttribute("Duplicate",
                          "The chance that a frame arrives twice.",
                          DoubleValue(0),
                          MakeDoubleAccessor(&Self::SetDuplicate, &Self::GetDuplicate),
                          MakeDoubleChecker<double>(0, 1))
            .AddAttribute("Jitter",
                          "The bound of a uniform extra delay, which reorders frames.",
                          TimeValue(Time(0)),
                          MakeTimeAccessor(&Self::SetJitter, &Self::GetJitter),
                          MakeTimeChecker(Time(0)))
            .AddAttribute("CheckFcs",
                          "Whether a frame with a wrong FCS is dropped, or else delivered.",
                          BooleanValue(true),
                          MakeBooleanAccessor(&Self::m_checkFcs),
                          MakeBooleanChecker());
    return tid;
}

EthernetChannel::EthernetChannel() = default;
EthernetChannel::~EthernetChannel() = default;

void
EthernetChannel::Attach(const Ptr<EthernetNetDevice>& device)
{
    NS_ABORT_MSG_IF(m_devices.size() == 2, "an EthernetChannel has only two ends");
    NS_ABORT_MSG_IF(device->m_channel, "the device is already attached to a channel");
    m_devices.push_back(device);
    device->m_channel = this;
    UpdatePorts();
    if (m_devices.size() == 2)
    {
        m_devices[0]->m_linkChanged();
        m_devices[1]->m_linkChanged();
    }
}

void
EthernetChannel::UpdatePorts()
{
    if (m_devices.size() == 2)
    {
        m_devices[0]->m_port->Connect(this, PeekPointer(m_devices[1]->m_port));
        m_devices[1]->m_port->Connect(this, PeekPointer(m_devices[0]->m_port));
    }
}

void
EthernetChannel::DoDispose()
{
    for (const auto& device : m_devices)
    {
        device->m_port->Disconnect();
    }
    m_devices.clear();
    m_random = {};
    Channel::DoDispose();
}

void
EthernetChannel::SetDataRate(DataRate rate)
{
    if (rate.GetBitRate() == 0)
    {
        throw InputError("the rate of a link must be above zero");
    }
    m_rate = rate;
    UpdatePorts();
}

DataRate
EthernetChannel::GetDataRate() const
{
    return m_rate;
}

void
EthernetChannel::SetDelay(Time delay)
{
    m_delay = delay;
    UpdatePorts();
}

Time
EthernetChannel::GetDelay() const
{
    return m_delay;
}

void
EthernetChannel::SetHostDelay(Time delay)
{
    if (ToPicoseconds(delay) > MOST_HOST_DELAY)
    {
        throw InputError("a link's HostDelay can be at most " + FormatDuration(MOST_HOST_DELAY));
    }
    m_hostDelay = delay;
    UpdatePorts();
}

Time
EthernetChannel::GetHostDelay() const
{
    return m_hostDelay;
}

void
EthernetChannel::SetLoss(double probability)
{
    m_loss = probability;
    UpdatePorts();
}

double
EthernetChannel::GetLoss() const
{
    return m_loss;
}

void
EthernetChannel::SetCorrupt(double probability)
{
    m_corrupt = probability;
    UpdatePorts();
}

double
EthernetChannel::GetCorrupt() const
{
    return m_corrupt;
}

void
EthernetChannel::SetDuplicate(double probability)
{
    m_duplicate = probability;
    UpdatePorts();
}

double
EthernetChannel::GetDuplicate() const
{
    return m_duplicate;
}

void
EthernetChannel::SetJitter(Time most)
{
    m_jitter = most;
    UpdatePorts();
}

Time
EthernetChannel::GetJitter() const
{
    return m_jitter;
}

bool
EthernetChannel::HasFaults() const
{
    return m_loss > 0 || m_corrupt > 0 || m_duplicate > 0 || !m_jitter.IsZero();
}

int64_t
EthernetChannel::AssignStreams(int64_t stream)
{
    m_stream = stream;
    m_random = {};
    return 2;
}

uint32_t
EthernetChannel::GetRank(uint32_t end) const
{
    const uint64_t rank = EventOrder::FIRST_LINK + 2 * uint64_t{GetId()} + end;
    return rank < EventOrder::WINDOW ? static_cast<uint32_t>(rank) : 0;
}

void
EthernetChannel::Cut(uint32_t farEnd)
{
    m_farEnd = farEnd;
    UpdatePorts();
}

void
EthernetChannel::ReceiveFromAfar(Frame frame)
{
    const Picoseconds now = frame.Times().until;
    ApplyFaults(std::move(frame), now, *m_devices[1 - m_farEnd]->m_port);
}

uint32_t
EthernetChannel::FindEnd(const EthernetPort& port) const
{
    return PeekPointer(m_devices[0]->m_port) == &port ? 0 : 1;
}

std::size_t
EthernetChannel::GetNDevices() const
{
    return m_devices.size();
}

Ptr<NetDevice>
EthernetChannel::GetDevice(std::size_t i) const
{
    return m_devices.at(i);
}

double
EthernetChannel::Draw(const EthernetPort& port)
{
    const uint32_t sender = 1 - FindEnd(port);
    Ptr<UniformRandomVariable>& random = m_random[sender];
    if (!random)
    {
        random = CreateObject<UniformRandomVariable>();
        random->SetStream(m_stream < 0 ? m_stream : m_stream + sender);
    }
    return random->GetValue();
}

bool
EthernetChannel::Strikes(double probability, const EthernetPort& port)
{
    return probability > 0 && Draw(port) < probability;
}

void
EthernetChannel::ApplyFaults(Frame frame, Picoseconds now, EthernetPort& port)
{
    if (m_farEnd != NO_END && m_farEnd == FindEnd(port))
    {
        return;
    }
    if (Strikes(m_loss, port))
    {
        port.Drop(std::move(frame), LinkDrop::LOSS);
        return;
    }
    if (!IsLinkControl(frame, port) && Strikes(m_duplicate, port))
    {
        ++port.Counters().duplicates;
        Deliver(frame.Clone(), now, port);
    }
    Deliver(std::move(frame), now, port);
}

void
EthernetChannel::Deliver(Frame frame, Picoseconds now, EthernetPort& port)
{
    if (Strikes(m_corrupt, port))
    {
        ++port.Counters().corrupted;
        if (!FlipBit(frame, port) && m_checkFcs)
        {
            port.Drop(std::move(frame), LinkDrop::FCS);
            return;
        }
    }
    if (m_jitter.IsZero() || IsLinkControl(frame, port))
    {
        port.Arrive(std::move(frame), now);
        return;
    }
    const auto most = static_cast<double>(ToPicoseconds(m_jitter));
    const Picoseconds arrival = now + static_cast<Picoseconds>(Draw(port) * most);
    frame.Times().TravelUntil(arrival);
    ScheduleAt(arrival,
               [to = Ptr<EthernetPort>(&port), frame = std::move(frame), arrival]() mutable {
                   to->Arrive(std::move(frame), arrival);
               });
}

bool
EthernetChannel::FlipBit(Frame& frame, const EthernetPort& port)
{
    const uint32_t frameBits = 8 * frame.Size();
    const auto bit = static_cast<uint32_t>(Draw(port) * (frameBits + 8 * FCS_BYTES));
    uint32_t fcs = ComputeFcs(frame.Data(), frame.Size());
    if (bit < frameBits)
    {
        frame.Data()[bit / 8] ^= 1U << bit % 8;
    }
    else
    {
        fcs ^= 1U << (bit - frameBits);
    }
    return ComputeFcs(frame.Data(), frame.Size()) == fcs;
}

} // namespace ns3::innet
