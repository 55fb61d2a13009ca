// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_ETHERNET_HELPER_H
#define INNET_NET_ETHERNET_HELPER_H

#include "ns3/net-counters.h"
#include "ns3/object-factory.h"
#include "ns3/trace-helper.h"

#include <string>

namespace ns3::innet
{

/**
 * Links pairs of nodes with EthernetNetDevice and EthernetChannel, as PointToPointHelper does
 * with its own. Captures are Ethernet frames without the FCS, timed in nanoseconds.
 */
class EthernetHelper : public PcapHelperForDevice, public AsciiTraceHelperForDevice
{
  public:
    EthernetHelper();

    /// Sets an attribute of the devices that Install() makes from now on.
    void SetDeviceAttribute(const std::string& name, const AttributeValue& value);
    /// Sets an attribute of the channels that Install() makes from now on.
    void SetChannelAttribute(const std::string& name, const AttributeValue& value);

    /// Links two nodes. @return the device on @p a, then that on @p b
    NetDeviceContainer Install(const Ptr<Node>& a, const Ptr<Node>& b) const;
    /// Links the two nodes of @p pair. @return their devices
    NetDeviceContainer Install(const NodeContainer& pair) const;

    /// Fixes the random streams of the devices' channels, from @p stream. @return how many it used
    static int64_t AssignStreams(const NetDeviceContainer& devices, int64_t stream);

  private:
    void EnablePcapInternal(std::string prefix,
                            Ptr<NetDevice> device,
                            bool promiscuous,
                            bool explicitFilename) override;
    void EnableAsciiInternal(Ptr<OutputStreamWrapper> stream,
                             std::string prefix,
                             Ptr<NetDevice> device,
                             bool explicitFilename) override;

    ObjectFactory m_devices;  ///< makes devices
    ObjectFactory m_channels; ///< makes channels
};

/// @return the sum of the counters of the devices' ports
LinkCounters SumLinkCounters(const NetDeviceContainer& devices);

} // namespace ns3::innet

#endif // INNET_NET_ETHERNET_HELPER_H
