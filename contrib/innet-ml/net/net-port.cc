// SPDX-License-Identifier: GPL-2.0-only

#include "net-port.h"

#include "net-ethernet-device.h"
#include "net-stock-port.h"

#include "ns3/net-schedule.h"

namespace ns3::innet
{

void
FramePort::SendLater(Frame frame, Picoseconds readyAt)
{
    // Holding the device keeps this port alive.
    ScheduleAt(readyAt, [this, device = GetDevice(), frame = std::move(frame), readyAt]() mutable {
        Send(std::move(frame), readyAt);
    });
}

FramePort&
GetFramePort(const Ptr<NetDevice>& device)
{
    if (const auto* ethernet = dynamic_cast<EthernetNetDevice*>(PeekPointer(device)))
    {
        return ethernet->GetPort();
    }
    return StockPort::Of(device);
}

bool
FramePort::SetMaker(FrameMaker* /* maker */)
{
    return false;
}

bool
FramePort::Promise(uint32_t /* token */, uint32_t /* size */, Picoseconds /* readyAt */)
{
    return false;
}

void
FramePort::CallInPromises()
{
}

} // namespace ns3::innet
