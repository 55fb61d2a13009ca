// SPDX-License-Identifier: GPL-2.0-only

#include "net-host-delay.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-flags.h"
#include "ns3/net-ethernet-channel.h"
#include "ns3/net-ethernet-device.h"

namespace ns3::innet
{

void
AddHostDelayFlag(Flags& flags, Picoseconds& delay, const std::string& help)
{
    flags.AddDuration("host-delay", help, delay).Range(0, EthernetChannel::MOST_HOST_DELAY);
}

void
SetHostDelay(const Network& network, NodeId host, Picoseconds delay)
{
    const NetDeviceContainer& devices = network.GetDevices(host);
    for (auto device = devices.Begin(); device != devices.End(); ++device)
    {
        DynamicCast<EthernetChannel>((*device)->GetChannel())->SetHostDelay(FromPicoseconds(delay));
    }
}

Picoseconds
GetHostDelay(const Network& network, NodeId host)
{
    return DynamicCast<EthernetNetDevice>(network.GetDevices(host).Get(0))->GetHostDelay();
}

} // namespace ns3::innet
