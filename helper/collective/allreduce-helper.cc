// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-helper.h"

#include "allreduce-placement.h"

#include "ns3/allreduce-striped-transport.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/net-schedule.h"
#include "ns3/node.h"
#include "ns3/pisa-forwarding.h"
#include "ns3/pisa-switch.h"
#include "ns3/rng-seed-manager.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{

namespace
{

AllReducePlan
BeginPlan(const Network& network, const AllReduceOptions& options)
{
    AllReducePlan plan;
    plan.network = &network;
    plan.topology = &network.GetTopology();
    plan.routes = &network.GetRoutes();
    plan.options = options;
    plan.options.AdoptAttributes();
    return plan;
}

} // namespace

AllReduceHelper::AllReduceHelper(const Network& network,
                                 const AllReduceOptions& asked,
                                 Picoseconds longestLag)
    : m_plan(BeginPlan(network, asked)),
      m_algorithm(FindAllReduceAlgorithm(m_plan.options.algorithm)),
      m_switches(WithContext("--target", [&] { return PisaHelper(m_plan.options.target); }))
{
    const AllReduceOptions& options = m_plan.options;
    m_switches.SetPipes(options.pipes);
    m_plan.target = &m_switches.GetTarget();
    m_otherLinks = PlaceJobs(m_plan);
    AllReduceSettings& settings = m_plan.settings;
    settings.workers = *m_plan.options.workers;
    settings.type = options.type;
    settings.chunk = options.chunk;
    settings.fast = options.fidelity == AllReduceOptions::Fidelity::FAST;
    if (!m_otherLinks.empty())
    {
        RequireForwarding();
    }
    m_design.emplace(m_plan, m_algorithm, m_switches, longestLag);
    if (options.pipes > 1 && m_design->program->name == pisa::FORWARDING_PROGRAM)
    {
        m_plan.notices.emplace_back("--pipes has no effect when the switches only forward");
    }
    for (const std::string& name : ListAllReduceAlgorithms())
    {
        const std::vector<std::string> more = FindAllReduceAlgorithm(name).Review(m_plan);
        m_plan.notices.insert(m_plan.notices.end(), more.begin(), more.end());
    }
}

/// A sum in a switch takes one link of each worker, so any other would wrongly lie idle.
void
AllReduceHelper::RequireForwarding() const
{
    if (!m_algorithm.GetTraits(m_plan).betweenHosts ||
        m_algorithm.MakeProgram(m_plan).name != pisa::FORWARDING_PROGRAM)
    {
        throw InputError(m_otherLinks + ", but here --algorithm=" + m_plan.options.algorithm +
                         " takes one link to a switch from each; the scenario collective runs it "
                         "on each rail of servers with several GPUs");
    }
    if (m_plan.options.transport != TransportKind::UDP || m_plan.options.sharers > 0)
    {
        throw InputError(m_otherLinks + ", which needs --transport=udp and no --background");
    }
}

void
AllReduceHelper::Install(const std::shared_ptr<const TensorSource>& source)
{
    const Network& network = *m_plan.network;
    for (const NodeId node : network.GetTopology().GetSwitches())
    {
        const PisaHelper::SharedProgram& program = m_design->program;
        const bool isNvSwitch = !m_otherLinks.empty() && m_plan.topology->GetNode(node).isNvSwitch;
        if (isNvSwitch && !m_nvSwitches)
        {
            m_nvSwitches.emplace("bmv2");
        }
        const Ptr<PisaSwitch> installed =
            (isNvSwitch ? *m_nvSwitches : m_switches)
                .Install(network,
                         node,
                         program,
                         network.IsLocal(node) ? m_algorithm.MakeEntries(m_plan, *program, node)
                                               : pisa::Entries());
        if (network.IsLocal(node))
        {
            m_algorithm.Equip(m_plan, node, *installed);
        }
    }
    for (uint32_t job = 0; job < m_plan.options.jobs; ++job)
    {
        const uint64_t seed =
            (uint64_t{RngSeedManager::GetSeed()} << 40) + (RngSeedManager::GetRun() << 8) + job;
        InstallJob(job,
                   source ? source
                          : std::make_shared<GeneratedTensors>(m_plan.settings.type, seed));
    }
}

void
AllReduceHelper::InstallJob(uint32_t number, const std::shared_ptr<const TensorSource>& source)
{
    const AllReduceSettings& settings = m_plan.settings;
    const AllReduceTraits traits = m_algorithm.GetTraits(m_plan);
    AllReduceJob& job = m_jobs.emplace_back(static_cast<uint8_t>(number),
                                            settings,
                                            source,
                                            traits.tolerance,
                                            uint64_t{settings.slots} * traits.windowsInJob);
    for (uint32_t other = 0; other < number; ++other)
    {
        job.ShareLinksWith(m_jobs[other]);
        m_jobs[other].ShareLinksWith(job);
    }
    const Network& network = *m_plan.network;
    if (m_plan.options.transport == TransportKind::SOCKET)
    {
        InstallInternet(network, m_plan.hosts[number], HostAddressing::SWITCHED);
    }
    for (uint32_t rank = 0; rank < settings.workers; ++rank)
    {
        const NodeId host = m_plan.hosts[number][rank];
        const TopologyPort& uplink = m_plan.trees[number].uplinks[rank];
        const Ptr<AllReduceWorker> worker = m_algorithm.CreateWorker(m_plan, number);
        network.GetNode(host)->AddApplication(worker);
        const TopologyNode& plan = network.GetTopology().GetNode(host);
        const auto transport = GetTransport(host, uplink.number);
        job.AddWorker(worker, transport, {uplink.mac, plan.ip, ALLREDUCE_WORKER_PORT});
    }
}

std::shared_ptr<AllReduceTransport>
AllReduceHelper::GetTransport(NodeId host, uint32_t port)
{
    // The workers of other processes never send, so one transport serves them all.
    const bool isLocal = m_plan.network->IsLocal(host);
    std::shared_ptr<AllReduceTransport>& transport =
        m_transports[isLocal ? std::pair(host, port) : std::pair(UINT32_MAX, 0U)];
    if (!transport)
    {
        const AllReduceOptions& options = m_plan.options;
        const auto open =
            options.transport == TransportKind::SOCKET ? OpenSocketTransport : OpenBypassTransport;
        const auto findDevice = [&](uint32_t number) {
            return m_plan.network->GetDevice(host, number);
        };
        const TransportSettings settings = {options.transport,
                                            m_plan.topology->GetNode(host).ip,
                                            m_plan.switchAddress,
                                            options.hostCost,
                                            m_plan.settings.backOffLimit};
        transport = m_otherLinks.empty() ? open(findDevice(port), settings)
                                         : std::make_shared<StripedTransport>(*m_plan.topology,
                                                                              *m_plan.routes,
                                                                              host,
                                                                              findDevice,
                                                                              settings);
        if (isLocal)
        {
            ScheduleAt(0, [opened = transport.get()] { opened->Resolve(); });
        }
    }
    return transport;
}

Picoseconds
AllReduceHelper::GetReadyTime() const
{
    // A socket's request is followed by the datagram that caused it.
    const double microseconds = std::ceil(2 * m_design->estimate.firstHopTrip / MICROSECOND);
    const bool arp = m_plan.options.transport != TransportKind::ETHERNET;
    return arp ? static_cast<Picoseconds>(microseconds) * MICROSECOND : 0;
}

const AllReducePlan&
AllReduceHelper::GetPlan() const
{
    return m_plan;
}

const AllReduceEstimate&
AllReduceHelper::GetEstimate() const
{
    return m_design->estimate;
}

const pisa::Fit&
AllReduceHelper::GetFit() const
{
    return m_design->fit;
}

PisaHelper&
AllReduceHelper::GetSwitches()
{
    return m_switches;
}

AllReduceJob&
AllReduceHelper::GetJob(uint32_t job)
{
    return m_jobs.at(job);
}

} // namespace ns3::innet
