// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-builder.h"

namespace ns3::innet::pisa
{

HeaderRef
AddEthernetHeader(ProgramBuilder& builder)
{
    return builder.AddHeader("ethernet", {{"dst", 48}, {"src", 48}, {"type", 16}});
}

HeaderRef
AddIpv4Header(ProgramBuilder& builder)
{
    return builder.AddHeader("ipv4",
                             {{"version", 4},
                              {"ihl", 4},
                              {"dscp", 6},
                              {"ecn", 2},
                              {"length", 16},
                              {"id", 16},
                              {"flags", 3},
                              {"offset", 13},
                              {"ttl", 8},
                              {"protocol", 8},
                              {"checksum", 16},
                              {"src", 32},
                              {"dst", 32}});
}

HeaderRef
AddUdpHeader(ProgramBuilder& builder)
{
    return builder.AddHeader(
        "udp",
        {{"src_port", 16}, {"dst_port", 16}, {"length", 16}, {"checksum", 16}});
}

HeaderRef
AddArpHeader(ProgramBuilder& builder)
{
    return builder.AddHeader("arp",
                             {{"hardware_type", 16},
                              {"protocol_type", 16},
                              {"hardware_length", 8},
                              {"protocol_length", 8},
                              {"operation", 16},
                              {"sender_mac", 48},
                              {"sender_ip", 32},
                              {"target_mac", 48},
                              {"target_ip", 32}});
}

} // namespace ns3::innet::pisa
