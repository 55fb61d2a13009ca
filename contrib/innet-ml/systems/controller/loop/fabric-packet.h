// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_FABRIC_PACKET_H
#define INNET_FABRIC_PACKET_H

#include "fabric-plan.h"

#include "ns3/controller-paths.h"
#include "ns3/net-headers.h"

namespace ns3::innet
{

constexpr uint16_t SCHEDULED_UDP_PORT = 5001; ///< Flows to it ask the controller for a path.
constexpr uint16_t HASHED_UDP_PORT = 5002;    ///< Flows to it are left to ECMP.

/// The capacity of a link, in the units of a flow's demand.
constexpr Capacity FABRIC_LINK_UNITS = 10000;

/// What the switches tell flows apart by.
struct FabricFlowKey
{
    uint32_t source = 0;      ///< IPv4 address
    uint32_t destination = 0; ///< IPv4 address
    uint16_t sourcePort = 0;  ///< UDP port

    /// @return the flow as the scheduler sees it
    FlowDemand WithDemand(Capacity demand) const
    {
        const auto from = FabricHostId::FromIp(source);
        const auto to = FabricHostId::FromIp(destination);
        return {static_cast<uint16_t>(from.pod),
                static_cast<uint16_t>(from.edge),
                static_cast<uint16_t>(to.pod),
                static_cast<uint16_t>(to.edge),
                demand};
    }
};

/// What follows the UDP header in each packet of a flow, and in its acknowledgement.
struct FabricHeader
{
    static constexpr uint32_t BYTES = 12; ///< on the wire

    uint32_t flow = 0;          ///< the sender's number for it
    uint32_t sequence = 0;      ///< 0 opens the flow; data counts from 1
    uint16_t demand = 0;        ///< in FABRIC_LINK_UNITS
    uint8_t previousUplink = 0; ///< stamped by switches: the last port but one that led up, or 0
    uint8_t lastUplink = 0;     ///< likewise the last

    /// @return the header at @p bytes
    static FabricHeader Read(const uint8_t* bytes)
    {
        return {LoadBe32(bytes), LoadBe32(bytes + 4), LoadBe16(bytes + 8), bytes[10], bytes[11]};
    }

    /// Writes it to @p bytes.
    void Write(uint8_t* bytes) const
    {
        StoreBe32(bytes, flow);
        StoreBe32(bytes + 4, sequence);
        StoreBe16(bytes + 8, demand);
        bytes[10] = previousUplink;
        bytes[11] = lastUplink;
    }

    /// @return the id of the path that the packet took, in a tree of 2 x @p half ports
    int32_t GetPath(int32_t half) const
    {
        if (previousUplink != 0)
        {
            return (previousUplink - half) * half + lastUplink - half;
        }
        return lastUplink != 0 ? (lastUplink - half) * half : 0;
    }
};

} // namespace ns3::innet

#endif
