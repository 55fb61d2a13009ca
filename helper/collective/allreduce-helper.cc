// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-helper.h"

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

constexpr Picoseconds TIMEOUTS_OF_PATIENCE = 10000;
constexpr Picoseconds TIMEOUTS_BESIDE_TRAFFIC = 500; ///< Which is simulated all that time.
constexpr uint64_t MOST_PACKETS_IN_FLIGHT = 1 << 24; ///< Each takes some 400 bytes of memory.

/// A worker sends on one link, so any other by which it reaches a worker would wrongly lie idle.
void
RequireOneLinkEach(const Network& network, const std::vector<NodeId>& hosts)
{
    const Topology& topology = network.GetTopology();
    for (const NodeId host : hosts)
    {
        const TopologyNode& plan = topology.GetNode(host);
        uint32_t links = 0;
        for (const TopologyPort& port : plan.ports)
        {
            const TopologyNode& peer = topology.GetNode(port.peer);
            const bool used = std::any_of(hosts.begin(), hosts.end(), [&](NodeId other) {
                return other != host &&
                       (other == port.peer ||
                        (peer.isSwitch && network.GetRoutes().GetDistance(port.peer, other)));
            });
            links += used ? 1 : 0;
            if (links > 1 || (used && peer.isNvSwitch))
            {
                throw InputError(
                    Concat(topology.Where(host),
                           ": ",
                           Quote(plan.name),
                           " reaches other workers by ") +
                    (links > 1 ? "several links" : "an NVSwitch") +
                    ", but AllReduce is simulated over one network link a worker; give a "
                    "--topology with one link for each host, and each server as one host");
            }
        }
    }
}

/// @return The time of a pass through a switch: the target's, or what an attribute puts in its
/// place.
Picoseconds
GetPassLatency(const pisa::Fit& fit)
{
    const auto get = [](const char* attribute, Picoseconds ofTarget) {
        TypeId::AttributeInformation info;
        PisaSwitch::GetTypeId().LookupAttributeByName(attribute, &info);
        const Time given = DynamicCast<const TimeValue>(info.initialValue)->Get();
        return given.IsStrictlyNegative() ? ofTarget : ToPicoseconds(given);
    };
    return get("IngressLatency", fit.ingressLatency) + get("EgressLatency", fit.egressLatency);
}

AllReducePlan
BeginPlan(const Network& network, const AllReduceOptions& options)
{
    AllReducePlan plan;
    plan.network = &network;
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
    if (options.fidelity == AllReduceOptions::Fidelity::FAST && options.jobs > 1)
    {
        throw InputError("--fidelity=fast needs --jobs=1: a job that skips ahead would leave the "
                         "links to the others");
    }
    m_switches.SetPipes(options.pipes);
    m_plan.target = &m_switches.GetTarget();
    PlaceJobs();
    AllReduceSettings& settings = m_plan.settings;
    settings.workers = *m_plan.options.workers;
    settings.type = options.type;
    settings.chunk = options.chunk;
    settings.fast = options.fidelity == AllReduceOptions::Fidelity::FAST;
    Size(longestLag);
    if (options.pipes > 1 && m_program->name == pisa::FORWARDING_PROGRAM)
    {
        m_plan.notices.emplace_back("--pipes has no effect when the switches only forward");
    }
    for (const std::string& name : ListAllReduceAlgorithms())
    {
        const std::vector<std::string> more = FindAllReduceAlgorithm(name).Review(m_plan);
        m_plan.notices.insert(m_plan.notices.end(), more.begin(), more.end());
    }
}

void
AllReduceHelper::PlaceJobs()
{
    AllReduceOptions& options = m_plan.options;
    const Topology& topology = m_plan.network->GetTopology();
    const Routes& routes = m_plan.network->GetRoutes();
    const auto hosts = static_cast<uint32_t>(topology.GetHosts().size());
    const bool separate = options.placement == AllReduceOptions::Placement::SEPARATE;
    const uint32_t workers =
        options.workers.value_or(std::max(1U, separate ? hosts / options.jobs : hosts));
    options.workers = workers;
    if (options.CountHosts() > hosts)
    {
        throw InputError(Concat("--workers: ", options.CountHosts(), " hosts are needed, but ") +
                         Concat(topology.GetSource(), " has ", hosts));
    }
    for (uint32_t job = 0; job < options.jobs; ++job)
    {
        const auto first = topology.GetHosts().begin() + (separate ? job * workers : 0);
        m_plan.hosts.emplace_back(first, first + workers);
        RequireOneLinkEach(*m_plan.network, m_plan.hosts.back());
        routes.RequireConnected(m_plan.hosts.back());
        m_plan.trees.emplace_back(topology, routes, m_plan.hosts.back(), job);
    }
    m_plan.switchAddress = topology.GetNode(topology.GetSwitches().front()).ip;
}

void
AllReduceHelper::BuildProgram(uint32_t slots)
{
    m_plan.settings.slots = slots;
    m_program = std::make_shared<const pisa::Program>(m_algorithm.MakeProgram(m_plan));
    m_fit = m_switches.GetFit(m_program);
}

void
AllReduceHelper::Size(Picoseconds longestLag)
{
    AllReduceOptions& options = m_plan.options;
    AllReduceSettings& settings = m_plan.settings;
    // The window depends on the switch's latency, which barely depends on the window.
    BuildProgram(options.slots.value_or(1));
    const AllReduceTraits traits = m_algorithm.GetTraits(m_plan);
    m_estimate.emplace(m_plan, traits, GetPassLatency(m_fit));
    const auto inMemory = static_cast<uint32_t>(MOST_PACKETS_IN_FLIGHT / settings.workers);
    const uint32_t mostSlots = std::max(1U, std::min(traits.mostSlots, inMemory) / options.jobs);
    if (!options.slots && traits.fixedProgram)
    {
        settings.slots = m_estimate->ChooseSlots(mostSlots);
    }
    else if (!options.slots)
    {
        const bool canFit = m_fit.violations.empty();
        BuildProgram(m_estimate->ChooseSlots(mostSlots));
        while (canFit && !m_fit.violations.empty())
        {
            BuildProgram(settings.slots / 2);
        }
    }
    const uint64_t inFlight = uint64_t{settings.slots} * settings.workers * options.jobs;
    if (m_fit.violations.empty() && inFlight > MOST_PACKETS_IN_FLIGHT)
    {
        throw InputError(Concat("--slots: ", inFlight, " packets would be in flight, above the ") +
                         Concat("limit of ", MOST_PACKETS_IN_FLIGHT));
    }
    settings.lossesPerChunk = m_estimate->losses;
    settings.backOffLimit = m_estimate->ChooseTimeout(settings.slots);
    settings.timeout = options.timeout.value_or(settings.backOffLimit);
    const Picoseconds timeouts =
        options.sharers > 0 ? TIMEOUTS_BESIDE_TRAFFIC : TIMEOUTS_OF_PATIENCE;
    const Picoseconds patience =
        timeouts * std::max(settings.timeout, settings.backOffLimit) + 2 * longestLag;
    settings.patience =
        options.patience.value_or(std::min(patience, AllReduceOptions::LONGEST_PATIENCE));
    options.slots = settings.slots;
    options.timeout = settings.timeout;
    options.patience = settings.patience;
}

void
AllReduceHelper::Install(const std::shared_ptr<const TensorSource>& source)
{
    const Network& network = *m_plan.network;
    for (const NodeId node : network.GetTopology().GetSwitches())
    {
        m_switches.Install(network,
                           node,
                           m_program,
                           network.IsLocal(node) ? m_algorithm.MakeEntries(m_plan, *m_program, node)
                                                 : pisa::Entries());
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
    std::shared_ptr<AllReduceTransport>& transport = m_transports[{host, port}];
    if (!transport)
    {
        const AllReduceOptions& options = m_plan.options;
        const auto open =
            options.transport == TransportKind::SOCKET ? OpenSocketTransport : OpenBypassTransport;
        transport = open(m_plan.network->GetDevice(host, port),
                         {options.transport,
                          m_plan.network->GetTopology().GetNode(host).ip,
                          m_plan.switchAddress,
                          options.hostCost,
                          m_plan.settings.backOffLimit});
        if (m_plan.network->IsLocal(host))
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
    const double microseconds = std::ceil(2 * m_estimate->firstHopTrip / MICROSECOND);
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
    return *m_estimate;
}

const pisa::Fit&
AllReduceHelper::GetFit() const
{
    return m_fit;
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
