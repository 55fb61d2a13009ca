// SPDX-License-Identifier: GPL-2.0-only

#include "net-ethernet-device.h"
#include "net-headers.h"

#include "ns3/innet-clock.h"
#include "ns3/net-device-queue-interface.h"
#include "ns3/net-framing.h"
#include "ns3/net-schedule.h"

namespace ns3::innet
{

/**
 * The transmit queue as a queue disc sees it. It is on the stack's path only while it has a queue
 * disc to wake, and counts only the stack's frames, so that a bypass sender cannot keep it stopped.
 */
class EthernetNetDevice::BackPressure : public NetDeviceQueue
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid = TypeId("ns3::innet::EthernetBackPressure")
                                      .SetParent<NetDeviceQueue>()
                                      .SetGroupName("InnetMl")
                                      .AddConstructor<BackPressure>();
        return tid;
    }

    void SetWakeCallback(WakeCallback wake) override
    {
        NetDeviceQueue::SetWakeCallback(wake);
        const std::function<bool(Frame)> send = [this](Frame frame) {
            return Send(std::move(frame));
        };
        device->SetStackSender(wake.IsNull() ? nullptr : send);
    }

    Ptr<EthernetNetDevice> device; ///< the owner, whose disposal lets go of this object

  private:
    bool Send(Frame frame)
    {
        const Picoseconds now = NowPicoseconds();
        const Picoseconds start = now + device->GetPort().GetQueueDepth(now).wait;
        const uint32_t bytes = FramedBytes(frame.Size());
        if (!device->GetPort().Send(std::move(frame), now))
        {
            return false;
        }
        ++m_frames;
        m_bytes += bytes;
        NotifyQueuedBytes(bytes);
        if (!HasRoom())
        {
            Stop();
        }
        ScheduleAt(start, [self = Ptr<BackPressure>(this), bytes] {
            --self->m_frames;
            self->m_bytes -= bytes;
            self->NotifyTransmittedBytes(bytes);
            if (self->HasRoom())
            {
                self->Wake();
            }
        });
        return true;
    }

    /// @return whether the longest frame would fit. One always does, or nothing would ever wake us.
    bool HasRoom() const
    {
        const auto fits = [this](QueueSize limit) {
            return limit.GetUnit() == QueueSizeUnit::PACKETS
                       ? m_frames < limit.GetValue()
                       : m_bytes + FramedBytes(ETHERNET_HEADER_BYTES + device->m_mtu) <=
                             limit.GetValue();
        };
        return m_frames == 0 || (fits(device->m_backPressureSize) && fits(device->m_queueSize));
    }

    uint32_t m_frames = 0; ///< whose transmission has not begun
    uint64_t m_bytes = 0;  ///< their length
};

void
EthernetNetDevice::EnableBackPressure()
{
    const auto queues =
        CreateObjectWithAttributes<NetDeviceQueueInterface>("TxQueuesType",
                                                            TypeIdValue(BackPressure::GetTypeId()));
    StaticCast<BackPressure>(queues->GetTxQueue(0))->device = this;
    AggregateObject(queues);
}

} // namespace ns3::innet
