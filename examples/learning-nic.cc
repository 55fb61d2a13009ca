// SPDX-License-Identifier: GPL-2.0-only
//
// A stock ns-3 script, with a learning SmartNIC as a bump in its wire:
//
//     client ---- nic ---- server
//
// UDP echoes cross the NIC while the agent on its spare cores learns Mountain Car. Its
// settings are attributes: try --ns3::innet::OpalAgent::Design=ind.

#include "ns3/command-line.h"
#include "ns3/config.h"
#include "ns3/innet-error.h"
#include "ns3/internet-stack-helper.h"
#include "ns3/ipv4-address-helper.h"
#include "ns3/opal-driver.h"
#include "ns3/opal-helper.h"
#include "ns3/point-to-point-helper.h"
#include "ns3/rl-mountain-car.h"
#include "ns3/simulator.h"
#include "ns3/udp-echo-helper.h"

#include <iostream>

using namespace ns3;

namespace
{

int
Learn()
{
    NodeContainer nodes(3);
    PointToPointHelper links;
    const NetDeviceContainer left = links.Install(nodes.Get(0), nodes.Get(1));
    const NetDeviceContainer right = links.Install(nodes.Get(1), nodes.Get(2));
    InternetStackHelper().Install({nodes.Get(0), nodes.Get(2)});
    const auto addresses =
        Ipv4AddressHelper("10.1.1.0", "255.255.255.0").Assign({left.Get(0), right.Get(1)});
    UdpEchoServerHelper(9).Install(nodes.Get(2));
    const auto client = UdpEchoClientHelper(addresses.GetAddress(1), 9).Install(nodes.Get(0));

    // The SmartNIC. Any class derived from innet::Environment can take the car's place.
    innet::MountainCar car(1);
    const auto agent =
        innet::OpalHelper().Install(nodes.Get(1), innet::MakeOpalConfig(car.GetSpace()));
    innet::OpalDriver driver(agent, car, {30000});
    int episodes = 0;
    driver.onStep = [&](const innet::StepResult& step) { episodes += step.episodeEnd ? 1 : 0; };
    driver.Start();

    int echoes = 0;
    client.Get(0)->TraceConnectWithoutContext("Rx",
                                              MakeBoundCallback(
                                                  +[](int* count, Ptr<const Packet>) { ++*count; },
                                                  &echoes));
    int actions = 0;
    Config::ConnectWithoutContext("/NodeList/*/$ns3::innet::OpalAgent/Action",
                                  MakeBoundCallback(
                                      +[](int* count, const innet::AgentAction&) { ++*count; },
                                      &actions));
    Simulator::Stop(Seconds(10));
    Simulator::Run();
    std::cout << echoes << " echoes crossed the NIC, whose agent reached the goal " << episodes
              << " times in " << actions << " actions\n";
    Simulator::Destroy();
    return innet::EXIT_DONE;
}

} // namespace

int
main(int argc, char** argv)
{
    CommandLine(__FILE__).Parse(argc, argv);
    return innet::RunMain(Learn);
}
