// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-helper.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/net-ethernet-channel.h"
#include "ns3/net-host-delay.h"
#include "ns3/node.h"
#include "ns3/uinteger.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{

NesoiHelper::NesoiHelper(const nesoi::TrainedModel& model, const nesoi::Deployment& deployment)
    : m_model(model),
      m_deployment(deployment)
{
}

Ptr<InferenceClient>
NesoiHelper::Install(const Network& network, Picoseconds jitter)
{
    nesoi::RequireFit(m_deployment);
    std::map<std::string, PisaHelper> helpers; // by target
    for (const nesoi::Site& site : m_deployment.switches)
    {
        PisaHelper& helper =
            helpers.try_emplace(site.design.target, site.design.target).first->second;
        // The routes have no loop, but a tour may be longer than the limits that guard against one.
        helper.SetAttribute("HopLimit", UintegerValue(UINT16_MAX - 1));
        helper.SetAttribute("MaxPasses", UintegerValue(UINT16_MAX));
        m_switches.push_back(
            helper.Install(network, site.node, site.design.program, site.design.entries));
    }
    const auto client = CreateObject<InferenceClient>();
    const NetDeviceContainer& devices = network.GetDevices(m_deployment.host);
    client->Setup(devices.Get(0), m_model, m_deployment, BoundLatency(network, jitter));
    network.GetNode(m_deployment.host)->AddApplication(client);
    return client;
}

const std::vector<Ptr<PisaSwitch>>&
NesoiHelper::GetSwitches() const
{
    return m_switches;
}

Document
NesoiHelper::Describe() const
{
    std::vector<pisa::SwitchDesign> designs;
    designs.reserve(m_deployment.switches.size());
    for (const nesoi::Site& site : m_deployment.switches)
    {
        designs.push_back(site.design);
    }
    return pisa::DescribeSwitches(designs);
}

double
NesoiHelper::CountCopies(const Network& network) const
{
    constexpr double MAX_COPIES = 1000;
    const NetDeviceContainer& devices = network.GetAllDevices();
    double growth = 1;
    for (uint32_t i = 0; i < devices.GetN(); ++i)
    {
        if (const auto link = DynamicCast<EthernetChannel>(devices.Get(i)->GetChannel()))
        {
            growth = std::max(growth, (1 + link->GetDuplicate()) * (1 - link->GetLoss()));
        }
    }
    const auto links = static_cast<double>(m_deployment.unfilteredLinks);
    const double copies = std::pow(growth, links);
    if (copies > MAX_COPIES)
    {
        throw InputError(
            Concat("--duplicate: a packet crosses ",
                   links,
                   " links with no switch that drops duplicates, and would multiply to more than ",
                   MAX_COPIES,
                   " copies; stay below ",
                   FormatRounded(std::pow(MAX_COPIES, 1 / links) - 1, 3),
                   m_deployment.sums == nesoi::SumsIn::PACKET ? ", take --sums=registers," : "",
                   " or shorten the way with --neurons-per-switch"));
    }
    return copies;
}

Picoseconds
NesoiHelper::BoundLatency(const Network& network, Picoseconds jitter) const
{
    constexpr double LONGEST = 100.0 * SECOND;
    const bool tour = m_deployment.sums == nesoi::SumsIn::PACKET;
    const std::vector<nesoi::Layer>& layers = m_model.network.layers;
    double slowest = HUGE_VAL; // bits a picosecond
    double delay = 0;
    for (const TopologyLink& link : m_deployment.topology.GetLinks())
    {
        slowest = std::min(slowest, static_cast<double>(link.spec.rate) / SECOND);
        delay = std::max<double>(delay, link.spec.delay);
    }
    double pipeline = 0;
    double radius = 1;
    double routes = 1;
    for (size_t i = 0; i < m_switches.size(); ++i)
    {
        const PisaChip& chip = m_switches[i]->GetChip();
        const nesoi::Site& site = m_deployment.switches[i];
        pipeline = std::max<double>(pipeline, chip.ingressLatency + chip.egressLatency);
        slowest = std::min(slowest, static_cast<double>(chip.loopbackRate) / SECOND);
        radius = std::max<double>(radius,
                                  network.GetRoutes()
                                      .GetDistance(site.node, m_deployment.switches.front().node)
                                      .value_or(0));
        routes += site.routes.size();
    }
    double neurons = 0;
    double widest = 0;
    for (const nesoi::Layer& layer : layers)
    {
        neurons += layer.size;
        widest = std::max<double>(widest, layer.size);
    }
    const double sampleBytes = nesoi::PacketFormat(m_model, m_deployment).Pack(0, 1).front().size();
    const double frameTime =
        8 * (sampleBytes + 84 + (tour ? 8 * widest : 0)) / slowest; // 84: padding and framing
    const double hops = tour ? routes : 2 * radius * (layers.size() + 1);
    // At worst, every packet of every sample in flight crosses one link, with its copies.
    const double queueing = CountCopies(network) * m_deployment.slots *
                            (tour ? m_deployment.groups.size() + 1 : 2 * neurons) * frameTime;
    const double inHost = 2.0 * static_cast<double>(GetHostDelay(network, m_deployment.host));
    return static_cast<Picoseconds>(
        std::min(2 * (hops * (delay + jitter + pipeline + frameTime) + queueing + inHost),
                 LONGEST));
}

} // namespace ns3::innet
