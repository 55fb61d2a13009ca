// SPDX-License-Identifier: GPL-2.0-only

#include "net-ethernet-traces.h"

#include "net-ethernet-port.h"
#include "net-packet.h"

#include "ns3/error-model.h"
#include "ns3/net-schedule.h"
#include "ns3/trace-source-accessor.h"

namespace ns3::innet
{

/// Reaches a source through GetTraces(), so that connecting to it takes the port off its fast path.
template <typename Source>
class EthernetNetDevice::TraceAccessor : public TraceSourceAccessor
{
  public:
    explicit TraceAccessor(Source Traces::*source)
        : m_source(source)
    {
    }

    bool ConnectWithoutContext(ObjectBase* object, const CallbackBase& sink) const override
    {
        Find(object).ConnectWithoutContext(sink);
        return true;
    }

    bool Connect(ObjectBase* object, std::string context, const CallbackBase& sink) const override
    {
        Find(object).Connect(sink, context);
        return true;
    }

    bool DisconnectWithoutContext(ObjectBase* object, const CallbackBase& sink) const override
    {
        Find(object).DisconnectWithoutContext(sink);
        return true;
    }

    bool Disconnect(ObjectBase* object,
                    std::string context,
                    const CallbackBase& sink) const override
    {
        Find(object).Disconnect(sink, context);
        return true;
    }

  private:
    Source& Find(ObjectBase* object) const
    {
        return dynamic_cast<EthernetNetDevice&>(*object).GetTraces().*m_source;
    }

    Source Traces::*m_source;
};

TypeId
EthernetNetDevice::Traces::Declare(TypeId tid)
{
    const auto add = [&tid](const char* name,
                            const char* help,
                            auto source,
                            const char* signature = "ns3::Packet::TracedCallback") {
        tid.AddTraceSource(name,
                           help,
                           Ptr<const TraceSourceAccessor>(new TraceAccessor(source), false),
                           signature);
    };
    add("MacTx", "A frame was accepted for transmission.", &Traces::macTx);
    add("MacTxDrop", "A frame found no room in the queue, or no link.", &Traces::macTxDrop);
    add("MacRx", "A frame arrived intact.", &Traces::macRx);
    add("MacRxDrop", "A frame found no room in a receive buffer.", &Traces::macRxDrop);
    add("PhyRxDrop", "A frame was lost or corrupted on its way here.", &Traces::phyRxDrop);
    add("Sniffer",
        "A frame started on the wire or arrived intact, HostDelay ago.",
        &Traces::sniffer);
    add("PromiscSniffer", "The same as Sniffer.", &Traces::sniffer);
    add("Transmit",
        "A frame was accepted, with the times at which it will be on the wire.",
        &Traces::transmit,
        "ns3::innet::EthernetNetDevice::TransmitTracedCallback");
    add("Drop",
        "A frame was dropped, with the cause.",
        &Traces::drop,
        "ns3::innet::EthernetNetDevice::DropTracedCallback");
    return tid;
}

EthernetNetDevice::Traces&
EthernetNetDevice::GetTraces()
{
    if (!m_traces)
    {
        m_traces = std::make_unique<Traces>();
        m_port->Watch();
    }
    return *m_traces;
}

void
EthernetNetDevice::TraceTransmit(const Frame& frame, Picoseconds start, Picoseconds end)
{
    m_traces->transmit(frame, start, end);
    if (m_traces->macTx.IsEmpty() && m_traces->sniffer.IsEmpty())
    {
        return;
    }
    const Ptr<const Packet> packet = ToPacket(frame);
    m_traces->macTx(packet);
    if (!m_traces->sniffer.IsEmpty())
    {
        // A capture takes its time from the simulator's clock. A host sees arrivals its delay
        // late, so it is shown its own frames as late, which keeps all in the wire's order.
        ScheduleAt(start + GetHostDelay(), [device = Ptr<EthernetNetDevice>(this), packet] {
            device->m_traces->sniffer(packet);
        });
    }
}

void
EthernetNetDevice::TraceDrop(const Frame& frame, LinkDrop cause)
{
    m_traces->drop(frame, cause);
    const bool onTheWay =
        cause == LinkDrop::LOSS || cause == LinkDrop::FCS || cause == LinkDrop::ERROR_MODEL;
    const auto& inDevice =
        cause == LinkDrop::RECEIVE_BUFFER ? m_traces->macRxDrop : m_traces->macTxDrop;
    const auto& source = onTheWay ? m_traces->phyRxDrop : inDevice;
    if (!source.IsEmpty())
    {
        source(ToPacket(frame));
    }
}

bool
EthernetNetDevice::InspectArrival(const Frame& frame)
{
    if (!m_errorModel && m_traces->macRx.IsEmpty() && m_traces->sniffer.IsEmpty())
    {
        return true;
    }
    const Ptr<Packet> packet = ToPacket(frame);
    if (m_errorModel && m_errorModel->IsCorrupt(packet))
    {
        return false;
    }
    m_traces->sniffer(packet);
    m_traces->macRx(packet);
    return true;
}

} // namespace ns3::innet
