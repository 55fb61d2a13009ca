// SPDX-License-Identifier: GPL-2.0-only
//
// A PISA switch in an ordinary ns-3 script: two hosts with ns-3's own stack, links and echo
// applications, and between them the IPv4 router on a Tofino.

#include "ns3/internet-stack-helper.h"
#include "ns3/ipv4-address-helper.h"
#include "ns3/pisa-helper.h"
#include "ns3/pisa-router.h"
#include "ns3/point-to-point-helper.h"
#include "ns3/simulator.h"
#include "ns3/udp-echo-helper.h"
#include "ns3/uinteger.h"

#include <iostream>

using namespace ns3;

int
main()
{
    const NodeContainer hosts(CreateObject<Node>(), CreateObject<Node>());
    const Ptr<Node> middle = CreateObject<Node>();
    PointToPointHelper link;
    const NetDeviceContainer left = link.Install(hosts.Get(0), middle);
    const NetDeviceContainer right = link.Install(hosts.Get(1), middle);
    InternetStackHelper().Install(hosts);
    Ipv4AddressHelper("10.0.0.0", "255.255.255.0")
        .Assign({NetDeviceContainer(left.Get(0)), right.Get(0)});

    innet::pisa::Entries entries;
    entries.tables = {innet::pisa::MakeRoute({0x0a000001}, 0),
                      innet::pisa::MakeRoute({0x0a000002}, 1)};
    const auto router =
        innet::PisaHelper("tofino").Install(middle,
                                            {NetDeviceContainer(left.Get(1)), right.Get(1)},
                                            innet::pisa::MakeIpv4Router(),
                                            entries);

    UdpEchoServerHelper(7).Install(hosts.Get(1));
    UdpEchoClientHelper client(Ipv4Address("10.0.0.2"), 7);
    client.SetAttribute("MaxPackets", UintegerValue(1));
    client.Install(hosts.Get(0));
    Simulator::Run();
    std::cout << "the switch forwarded " << router->GetSent() << " packets\n";
    Simulator::Destroy();
}
