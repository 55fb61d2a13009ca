// SPDX-License-Identifier: GPL-2.0-only

// Each AllReduceAlgorithm that adds in the network, as a value of a cluster's --algorithm.

#include "rail-plane.h"

#include "ns3/innet-processes.h"
#include "ns3/innet-run-record.h"
#include "ns3/innet-text.h"
#include "ns3/node.h"
#include "ns3/rail-operation.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

/// AllReduce by a sum within each node, a scheme on each rail, and a copy within each node.
class RailAlgorithm : public CollectiveAlgorithm
{
  public:
    RailAlgorithm(ClusterSite& site, RailOptions options)
        : m_site(site),
          m_options(std::move(options)),
          m_name(m_options.scheme.algorithm),
          m_scheme(FindAllReduceAlgorithm(m_name)),
          m_costs(site.cluster.GetHost())
    {
        Plan();
        if (site.network != nullptr)
        {
            InstallSwitches();
        }
    }

    std::string Refuse(const Collective& collective, const RankGroup& group) const override
    {
        if (collective.kind != CollectiveKind::ALL_REDUCE || !group.allReduces)
        {
            return "it does only all_reduce";
        }
        return SpansNodes(group) ? "" : "it adds in the fabric, so a group needs two nodes or more";
    }

    std::string Describe(const Collective& collective, const RankGroup& group) const override
    {
        const RailRecipe recipe = MakeRecipe(collective, group);
        const std::vector<Rail>& rails = recipe.layout.rails;
        const char* within = recipe.layout.mostMembers == 1 ? ""
                             : recipe.nvls                  ? ", below NVLS"
                                                            : ", below sums over NVLink";
        return Concat(m_name, " on ", rails.size(), rails.size() == 1 ? " rail, " : " rails, ") +
               Concat(rails[0].slots, " slots of ", rails[0].chunk, " words", within);
    }

    SumTolerance GetTolerance(const Collective& /* collective */,
                              const RankGroup& group) const override
    {
        return {0, m_error * static_cast<double>(GetLayout(group).mostMembers)};
    }

    std::unique_ptr<CollectiveTask> MakeTask(const CollectiveCall& call) override
    {
        std::shared_ptr<RailOperation> operation = m_operations[call.operation].lock();
        if (!operation)
        {
            operation = std::make_shared<RailOperation>(MakeRecipe(call.collective, *call.group),
                                                        *m_site.flows);
            m_operations[call.operation] = operation;
            m_operations.erase(call.operation - 2); // Every member has ended that one.
        }
        return operation->MakeTask(call);
    }

    std::optional<CollectiveEstimate> SimulateAlone(const Collective& collective,
                                                    const RankGroup& group,
                                                    bool timed) const override
    {
        if (m_site.network != nullptr)
        {
            return std::nullopt;
        }
        const RailRecipe recipe = MakeRecipe(collective, group);
        if (timed && !m_idleLinks)
        {
            m_idleLinks.emplace(ListLinkRates(m_site.cluster));
        }
        return CollectiveEstimate{timed ? ToWholePicoseconds(TimeRails(recipe, *m_idleLinks)) : 0,
                                  recipe.ListFlows()};
    }

    void Attach() override
    {
        for (RailPlane& plane : m_planes)
        {
            for (uint32_t job = 0; m_site.network != nullptr && job < plane.rails.size(); ++job)
            {
                InstallWorkers(plane, job);
            }
        }
    }

    void Report(RunRecord& run) const override
    {
        if (m_planes.empty())
        {
            run.Notice("--algorithm=" + m_name + " did nothing: no AllReduce spans nodes");
            return;
        }
        if (m_site.network == nullptr)
        {
            ReportFit(run);
            return;
        }
        uint64_t resends = 0;
        for (const RailPlane& plane : m_planes)
        {
            for (const AllReduceJob& job : plane.jobs)
            {
                resends += job.GetCounters().retransmissions;
            }
        }
        run.SetMetric("retransmissions",
                      run.GetMetrics().At("retransmissions").AsUnsigned(UINT64_MAX) +
                          Processes::Sum(resends));
        m_scheme.Report(m_workers, run);
    }

  private:
    bool SpansNodes(const RankGroup& group) const
    {
        const GpuCluster& cluster = m_site.cluster;
        return std::any_of(group.ranks.begin(), group.ranks.end(), [&](Rank rank) {
            return cluster.GetNodeOf(rank) != cluster.GetNodeOf(group.ranks[0]);
        });
    }

    /// Shares the switches out among all groups so far. In fast mode, more may come later.
    void Plan() const
    {
        const std::deque<RankGroup>& groups = m_site.communicator.GetGroups();
        const std::size_t known = m_layouts.size();
        while (m_layoutOf.size() < groups.size())
        {
            const RankGroup& group = groups[m_layoutOf.size()];
            RailLayout*& layout = m_layoutOf.emplace_back();
            if (group.allReduces && SpansNodes(group))
            {
                // Fast mode adds a job's groups anew each time that it runs the job.
                const uint32_t apart = m_site.network != nullptr ? group.id : group.job;
                const auto found =
                    m_byRanks.try_emplace({apart, group.ranks}, m_site.cluster, group);
                layout = &found.first->second;
                if (found.second)
                {
                    m_layouts.push_back(layout);
                }
            }
        }
        if (m_layouts.size() == known)
        {
            return;
        }
        m_planes = WithContext("--algorithm=" + m_name,
                               [&] { return MakeRailPlanes(m_site, m_options, m_layouts); });
        for (const RailPlane& plane : m_planes)
        {
            m_error = std::max(m_error, m_scheme.GetTraits(plane.plan).tolerance.ofLargest);
        }
        if (known == 0)
        {
            Review(m_planes.front().plan);
        }
        const AllReduceTraits traits = m_scheme.GetTraits(m_planes.front().plan);
        for (RailLayout* layout : m_layouts)
        {
            layout->quantises = traits.quantises;
            layout->addsBfloat16 = traits.addsBfloat16;
        }
    }

    /// Has every scheme check its own flags.
    void Review(const AllReducePlan& plan) const
    {
        for (const std::string& name : ListAllReduceAlgorithms())
        {
            for (const std::string& notice : FindAllReduceAlgorithm(name).Review(plan))
            {
                if (m_site.run != nullptr)
                {
                    m_site.run->Notice(notice);
                }
            }
        }
    }

    const RailLayout& GetLayout(const RankGroup& group) const
    {
        if (m_site.network == nullptr)
        {
            Plan();
        }
        return *m_layoutOf.at(group.id);
    }

    RailRecipe MakeRecipe(const Collective& collective, const RankGroup& group) const
    {
        return {m_site.cluster, m_costs, GetLayout(group), collective};
    }

    void InstallSwitches()
    {
        const Network& network = *m_site.network;
        for (const RailPlane& plane : m_planes)
        {
            const PisaHelper::SharedProgram& program = plane.design->program;
            m_site.switches.SetPipes(plane.plan.options.pipes);
            for (const NodeId node : plane.switches)
            {
                if (!network.IsLocal(node))
                {
                    m_site.switches.Install(network, node, program);
                    continue;
                }
                pisa::Entries entries = m_scheme.MakeEntries(plane.plan, *program, node);
                m_scheme.Equip(
                    plane.plan,
                    node,
                    *m_site.switches.Install(network, node, program, std::move(entries)));
            }
        }
        m_site.switches.SetPipes(1);
    }

    void InstallWorkers(RailPlane& plane, uint32_t number)
    {
        const AllReducePlan& plan = plane.plan;
        AllReduceSettings settings = plan.settings;
        settings.workers = static_cast<uint32_t>(plan.hosts[number].size());
        // The workers' values are streams, so the job's own are never read.
        AllReduceJob& job =
            plane.jobs.emplace_back(static_cast<uint8_t>(number),
                                    settings,
                                    std::make_shared<GeneratedTensors>(settings.type, 0),
                                    FloatTolerance(),
                                    1);
        AllReduceObserver observer;
        observer.onFailure = [this, &job] {
            m_site.communicator.Fail(m_name + ", on a rail: " + job.GetFailure());
        };
        job.SetObserver(std::move(observer));
        for (uint32_t rank = 0; rank < settings.workers; ++rank)
        {
            const NodeId nic = plan.hosts[number][rank];
            const TopologyPort& uplink = plan.trees[number].uplinks[rank];
            const uint32_t ip = plan.topology->GetNode(nic).ip;
            std::shared_ptr<AllReduceTransport>& transport = m_transports[nic];
            if (!transport)
            {
                TransportSettings host = {TransportKind::UDP, ip, plan.switchAddress};
                host.gatewayMac = uplink.peerMac;
                transport = OpenBypassTransport(plan.network->GetDevice(nic, uplink.number), host);
            }
            const Ptr<AllReduceWorker> worker = m_scheme.CreateWorker(plan, number);
            plan.network->GetNode(nic)->AddApplication(worker);
            job.AddWorker(worker, transport, {uplink.mac, ip, ALLREDUCE_WORKER_PORT});
            plane.rails[number]->workers.push_back(PeekPointer(worker));
            m_workers.push_back(PeekPointer(worker));
        }
        job.Spread([&](uint32_t rank) { return plan.network->IsLocal(plan.hosts[number][rank]); });
    }

    /// In fast mode no switch is installed, so none says how the program fits.
    void ReportFit(RunRecord& run) const
    {
        run.SetMetric("stages_used", m_planes.front().design->fit.stages.size());
        const auto lacking = std::find_if(m_planes.begin(), m_planes.end(), [](const auto& plane) {
            return !plane.missingPorts.empty();
        });
        for (std::size_t i = 0; lacking != m_planes.end() && i < lacking->missingPorts.size(); ++i)
        {
            run.Notice("this run is a what-if: " + ToString(lacking->missingPorts[i]));
        }
    }

    ClusterSite& m_site;
    RailOptions m_options;
    std::string m_name;
    const AllReduceAlgorithm& m_scheme;
    NcclCosts m_costs;
    mutable std::map<std::pair<uint32_t, std::vector<Rank>>, RailLayout> m_byRanks;
    mutable std::vector<RailLayout*> m_layouts;  ///< The same, in the order of their groups.
    mutable std::vector<RailLayout*> m_layoutOf; ///< By group; null if it has no rails.
    mutable std::deque<RailPlane> m_planes;
    mutable double m_error = 0; ///< Of a float sum, as a share of the largest value on a rail.
    mutable std::optional<FluidLinks> m_idleLinks;
    std::map<uint64_t, std::weak_ptr<RailOperation>> m_operations;
    std::map<NodeId, std::shared_ptr<AllReduceTransport>> m_transports;
    std::vector<const AllReduceWorker*> m_workers;
};

class RailScheme : public CollectiveScheme
{
  public:
    RailScheme()
    {
        Flags unused;
        m_options.scheme.AddFlags(unused); // Which gives each scheme the defaults of its flags.
    }

    std::vector<std::string> GetNames() const override
    {
        // Between hosts, a cluster has NCCL's algorithms.
        std::vector<std::string> names = ListAllReduceAlgorithms();
        const auto isBaseline = [](const auto& name) { return name == "ring" || name == "ps"; };
        names.erase(std::remove_if(names.begin(), names.end(), isBaseline), names.end());
        return names;
    }

    void AddFlags(Flags& flags) override
    {
        flags.Add("chunk", "Words in a packet that switches add; auto is the best", m_options.chunk)
            .Range(1, MAX_CHUNK);
        flags
            .Add("slots", "Such packets in flight on a rail; auto fills it", m_options.scheme.slots)
            .AtLeast(1);
        flags.Add("pipes", "Pipes that share SwitchML's chunk; auto is 4", m_options.pipes)
            .Range(1, 4);
        for (const std::string& name : GetNames())
        {
            if (name != "switchml") // Its flags are for a program of one's own, on one switch.
            {
                FindAllReduceAlgorithm(name).AddFlags(flags, m_options.scheme.own[name]);
            }
        }
    }

    std::vector<std::string> ListIdleFlags(const std::string& chosen) const override
    {
        const std::vector<std::string> names = GetNames();
        if (std::find(names.begin(), names.end(), chosen) != names.end())
        {
            return {}; // The schemes review them.
        }
        Flags flags;
        RailScheme copy;
        copy.AddFlags(flags);
        std::vector<std::string> idle;
        const Document values = flags.GetValues();
        for (const auto& member : values.GetMembers())
        {
            idle.push_back(member.first);
        }
        return idle;
    }

    std::unique_ptr<CollectiveAlgorithm> Make(const std::string& name,
                                              ClusterSite& site) const override
    {
        RailOptions options = m_options;
        options.scheme.algorithm = name;
        if (site.run != nullptr && site.run->GetFlags().IsChanged("timeout"))
        {
            options.scheme.timeout = site.options.roce.timeout;
        }
        return std::make_unique<RailAlgorithm>(site, std::move(options));
    }

  private:
    RailOptions m_options;
};

[[maybe_unused]] const bool RAILS_ARE_REGISTERED =
    RegisterCollectiveScheme([] { return std::make_shared<RailScheme>(); });

} // namespace

} // namespace ns3::innet
