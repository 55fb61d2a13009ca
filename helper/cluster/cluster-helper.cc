// SPDX-License-Identifier: GPL-2.0-only

#include "cluster-helper.h"

#include "cluster-packet-carrier.h"

#include "ns3/collective-fast-carrier.h"
#include "ns3/innet-processes.h"
#include "ns3/innet-run-record.h"
#include "ns3/innet-text.h"
#include "ns3/innet-unused-flags.h"
#include "ns3/pisa-helper.h"
#include "ns3/pisa-recording.h"
#include "ns3/pisa-router.h"

#include <algorithm>

namespace ns3::innet
{

constexpr int64_t FIRST_LINK_STREAM = int64_t{1} << 32; ///< As RecordNetwork has it.

struct ClusterHelper::State
{
    State(ClusterOptions given, std::shared_ptr<const GpuCluster> where, RunRecord* record)
        : options(std::move(given)),
          cluster(std::move(where)),
          run(record),
          communicator(*cluster, options.values && !options.fast),
          switches(options.target),
          site{options, *cluster, communicator, run, nullptr, switches}
    {
    }

    /// Fast mode has flows that share links evenly and lose nothing, so it refuses all else.
    void RefuseWhatNeedsPackets() const
    {
        Processes::Refuse("--fidelity=fast", "its flows share the links of all racks at once");
        const std::string why = " needs --fidelity=packet";
        const NetworkOptions& links = options.network;
        for (const auto& [flag, isSet] : {std::pair{"--loss", links.loss > 0},
                                          {"--corrupt", links.corrupt > 0},
                                          {"--duplicate", links.duplicate > 0},
                                          {"--jitter", links.jitter > 0},
                                          {"--pcap", run != nullptr && run->WantsPcap()}})
        {
            if (isSet)
            {
                throw InputError(flag + why);
            }
        }
        const std::vector<TopologyLink>& all = cluster->GetFabric().GetLinks();
        if (std::any_of(all.begin(), all.end(), [](const auto& link) {
                return link.spec.loss > 0;
            }))
        {
            throw InputError(links.topology + ": a link that loses packets" + why);
        }
    }

    /// @return What packets would add to a message's time, with routers for switches.
    FabricTiming GetTiming() const
    {
        PisaHelper routers(options.target);
        const pisa::Fit& fit =
            routers.GetFit(std::make_shared<const pisa::Program>(pisa::MakeIpv4Router()));
        return {options.roce.mtu,
                static_cast<double>(fit.ingressLatency + fit.egressLatency) / SECOND,
                2 * static_cast<double>(options.network.hostDelay) / SECOND};
    }

    void BuildNetwork()
    {
        constexpr uint32_t MOST_PORTS = 511; // a program has 9 bits for them, and the last drops
        const Topology& topology = cluster->GetFabric();
        for (const NodeId id : topology.GetSwitches())
        {
            if (const TopologyNode& node = topology.GetNode(id); node.ports.size() > MOST_PORTS)
            {
                throw InputError(Concat(topology.Where(id), ": ", Quote(node.name), " has ") +
                                 Concat(node.ports.size(), " ports, but packets cross at most ") +
                                 Concat(MOST_PORTS, "; use --fidelity=fast or another --topology"));
            }
        }
        roceSettings = run != nullptr
                           ? options.roce.MakeSettings(*run, cluster->GetFabric(), options.fabric)
                           : options.roce.MakeSettings(cluster->GetFabric(), options.fabric);
        const ClusterShape& shape = cluster->GetShape();
        const uint32_t nics = shape.nodes * shape.nicsPerNode;
        Topology plan = cluster->GetFabric();
        for (uint32_t nic = 0; nic < nics; ++nic)
        {
            const NodeId host = plan.GetHosts()[nic];
            auto properties = plan.GetNode(host).properties;
            properties["server"] = Concat(nic / shape.nicsPerNode);
            plan.Annotate(host, plan.GetNode(host).line, std::move(properties));
        }
        site.network = &network.emplace(std::move(plan), options.network.MakeLinks(), nics);
        std::vector<bool> isLocal(shape.nodes);
        for (uint32_t node = 0; node < shape.nodes; ++node)
        {
            isLocal[node] = site.network->IsLocal(cluster->GetNic(node, 0));
        }
        communicator.SetLocalNodes(std::move(isLocal));
        flows->KeepNodesApart();
    }

    /// Makes routers of the switches that no algorithm has taken, and gives the hosts their NICs.
    void CompleteNetwork(const Network& built)
    {
        constexpr uint8_t DATA_CLASS = 1 << 3;
        hasPrograms = !switches.GetSwitches().empty();
        switches.InstallRouters(built);
        fabric.emplace(
            built,
            switches,
            options.fabric.MakeRdmaSettings(DATA_CLASS, RoceFrameBytes(roceSettings.mtu)),
            options.fabric.buffer);
        site.carrier = &packets.emplace(*cluster,
                                        roce.emplace(built, roceSettings),
                                        *flows,
                                        communicator.HasValues());
    }

    ClusterOptions options;
    std::shared_ptr<const GpuCluster> cluster;
    RunRecord* run;
    Communicator communicator;
    RoceSettings roceSettings;
    std::optional<Network> network; ///< In packet mode, as are the next but `switches` and `flows`.
    PisaHelper switches;
    std::optional<Fabric> fabric;
    std::optional<RoceNetwork> roce;
    std::unique_ptr<FastCarrier> flows;
    std::optional<PacketCarrier> packets;
    ClusterSite site;
    bool hasPrograms = false; ///< Whether any switch is more than a router.
    std::vector<std::unique_ptr<CollectiveAlgorithm>> algorithms; ///< The one asked for is first.
};

ClusterHelper::ClusterHelper(const ClusterOptions& options,
                             std::shared_ptr<const GpuCluster> cluster,
                             RunRecord* run)
    : m_state(std::make_unique<State>(options, std::move(cluster), run))
{
}

ClusterHelper::~ClusterHelper() = default;

Communicator&
ClusterHelper::GetCommunicator()
{
    return m_state->communicator;
}

void
ClusterHelper::Install(const std::function<void(const CollectiveAlgorithm&)>& review)
{
    State& state = *m_state;
    const ClusterOptions& options = state.options;
    RunRecord* run = state.run;
    const bool isDescribing = run != nullptr && run->IsDescribing();
    state.switches.SetRequireFit(!isDescribing);
    state.switches.SetKeepEntries(isDescribing);
    state.flows = std::make_unique<FastCarrier>(*state.cluster, state.GetTiming());
    state.site.flows = state.flows.get();
    state.site.carrier = state.flows.get();
    if (options.fast)
    {
        state.RefuseWhatNeedsPackets();
    }
    else
    {
        state.BuildNetwork();
    }

    std::vector<std::string> names{options.algorithm};
    const std::vector<std::string> known = options.ListAlgorithms();
    if (options.algorithm != "auto" && std::count(known.begin(), known.end(), "auto") > 0)
    {
        names.emplace_back("auto");
    }
    for (const auto& scheme : run != nullptr ? options.schemes : decltype(options.schemes)())
    {
        NoticeUnused(*run,
                     scheme->ListIdleFlags(options.algorithm),
                     "with --algorithm=" + options.algorithm);
    }
    std::vector<CollectiveAlgorithm*> algorithms;
    for (const std::string& name : names)
    {
        state.algorithms.push_back(options.FindScheme(name).Make(name, state.site));
        algorithms.push_back(state.algorithms.back().get());
    }
    if (review)
    {
        review(GetAlgorithm());
    }
    if (state.network)
    {
        state.CompleteNetwork(*state.network);
    }
    state.communicator.Connect(*state.site.carrier, algorithms);
    for (CollectiveAlgorithm* algorithm : algorithms)
    {
        algorithm->Attach();
    }
    if (run != nullptr && state.network)
    {
        run->Describe("switches", [&] { return state.switches.Describe(); });
    }
    if (run != nullptr && state.network && (options.drawsLinks || run->WantsPcap()))
    {
        RecordNetwork(*run, *state.network);
        RecordPipes(*run, *state.network);
    }
    else if (state.network)
    {
        state.network->AssignStreams(FIRST_LINK_STREAM);
    }
    if (run != nullptr)
    {
        run->Start();
    }
}

CollectiveAlgorithm&
ClusterHelper::GetAlgorithm()
{
    return *m_state->algorithms.at(0);
}

const ClusterSite&
ClusterHelper::GetSite() const
{
    return m_state->site;
}

void
ClusterHelper::Report()
{
    const State& state = *m_state;
    if (state.run == nullptr)
    {
        return;
    }
    RunRecord& run = *state.run;
    const CollectiveFindings& own = state.communicator.GetFindings();
    const CollectiveFindings found{Processes::Sum(own.checked),
                                   Processes::Sum(own.wrong),
                                   Processes::First(own.firstFault)};
    if (state.communicator.HasValues())
    {
        run.SetHeadline("wrong_elements", found.wrong, "Wrong elements");
    }
    else
    {
        run.SetMetric("wrong_elements", 0);
        run.AddFinding("Values", "not simulated");
    }
    run.SetMetric("checked_elements", found.checked);
    if (state.network && state.roce && state.fabric)
    {
        ReportLinks(run, state.network->GetCounters());
        state.roce->Report(run);
        state.fabric->Report(run);
        // Any switch can route, so the chip's ports and stages matter only if it was asked for.
        if (state.hasPrograms || run.GetFlags().IsChanged("target"))
        {
            state.switches.Report(run);
        }
        else
        {
            ReportSwitchCounts(run, state.switches.GetSwitches());
        }
    }
    for (const auto& algorithm : state.algorithms)
    {
        algorithm->Report(run);
    }
    for (const std::string& fault : {state.communicator.GetFailure(),
                                     found.firstFault,
                                     Processes::First(state.communicator.DescribeUnfinished())})
    {
        if (!fault.empty())
        {
            run.Fail(fault);
            return;
        }
    }
}

} // namespace ns3::innet
