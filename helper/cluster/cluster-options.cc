// SPDX-License-Identifier: GPL-2.0-only

#include "cluster-options.h"

#include "ns3/collective-nic-share.h"
#include "ns3/innet-integer.h"
#include "ns3/innet-profile.h"
#include "ns3/innet-run-record.h"
#include "ns3/innet-text.h"
#include "ns3/net-servers.h"
#include "ns3/net-topology-document.h"

#include <algorithm>
#include <unistd.h>

namespace ns3::innet
{

namespace
{

constexpr uint32_t DEFAULT_NODES = 2;
constexpr uint32_t MOST_GPUS_PER_NODE = 1024;

/// Works out a cluster from its options, in which it sets what was left open.
class ClusterPlanner
{
  public:
    ClusterPlanner(ClusterOptions& options, RunRecord* run, uint32_t ranks)
        : m_options(options),
          m_run(run),
          m_ranks(ranks),
          m_name(options.network.topology),
          m_hasHost(options.host != "auto"),
          m_host(LoadHost(m_hasHost ? options.host : "dgx-h100")),
          m_hasRate(options.network.rate != 0)
    {
    }

    std::shared_ptr<const GpuCluster> Plan()
    {
        const std::string form = m_name.substr(0, m_name.find(':'));
        const bool isShape =
            form == "rail" || form == "star" || form == "leaf-spine" || form == "fat-tree";
        Topology fabric = isShape ? MakeShape(form == "rail") : ReadFile();
        if (uint64_t{m_shape.nodes} * m_shape.gpusPerNode < m_ranks)
        {
            throw InputError(Concat(m_shape.nodes, " nodes of ", m_shape.gpusPerNode, " GPUs") +
                             Concat(" are too few for ", m_ranks, " ranks; see --nodes, ") +
                             "--gpus-per-node and --topology");
        }
        m_options.nodes = m_shape.nodes;
        m_options.gpusPerNode = m_shape.gpusPerNode;
        m_options.nicsPerNode = m_options.nicsPerNode.value_or(m_shape.nicsPerNode);
        if (m_options.paths == "auto")
        {
            m_options.paths = form == "rail" ? "planned" : "hashed";
        }
        return std::make_shared<const GpuCluster>(std::move(m_host),
                                                  m_shape,
                                                  std::move(fabric),
                                                  m_options.pxn,
                                                  m_options.paths == "planned");
    }

  private:
    GpuHostProfile LoadHost(const std::string& name)
    {
        m_options.host = name;
        return WithContext("--host", [&] { return GpuHostProfile(m_options.host); });
    }

    void Notice(const std::string& text) const
    {
        if (m_run != nullptr)
        {
            m_run->Notice(text);
        }
    }

    /// Sets the GPUs and NICs of a node, by default @p gpus and @p nics.
    void ShapeNode(uint32_t gpus, uint32_t nics)
    {
        m_shape.gpusPerNode = m_options.gpusPerNode.value_or(gpus);
        const auto share =
            static_cast<uint32_t>(DivideUp(uint64_t{m_shape.gpusPerNode} * nics, gpus));
        m_shape.nicsPerNode = std::max(m_options.nicsPerNode.value_or(share), 1U);
    }

    /// Leaves out the NICs of GPUs that are not in use.
    void DropIdleNics()
    {
        const uint32_t given = m_shape.nicsPerNode;
        m_shape.nicsPerNode = CountNicsInUse(m_host, m_shape.gpusPerNode, given);
        if (m_shape.nicsPerNode < given)
        {
            Notice(Concat("of a node's ", given, " NICs, only the ", m_shape.nicsPerNode) +
                   " beside the GPUs in use can send");
        }
    }

    /// Sets the nodes, of which the topology has @p room if it has a size.
    void CountNodes(std::optional<std::size_t> room)
    {
        const auto needed = static_cast<uint32_t>(DivideUp(m_ranks, m_shape.gpusPerNode));
        m_shape.nodes =
            m_options.nodes.value_or(room.value_or(needed > 0 ? needed : DEFAULT_NODES));
        if (room && std::max(m_shape.nodes, 1U) > *room)
        {
            throw InputError(
                Concat("--topology=", Quote(m_name), " has hosts for ", *room) +
                Concat(" nodes of ", m_shape.nicsPerNode, " NICs, not for ") +
                Concat(std::max(m_shape.nodes, 1U), "; see --nodes and --nics-per-node"));
        }
        if (uint64_t{m_shape.nodes} * m_shape.gpusPerNode > GpuCluster::MAX_RANKS)
        {
            throw InputError(Concat("--nodes: a cluster has at most ", GpuCluster::MAX_RANKS) +
                             Concat(" GPUs, not ", m_shape.nodes, " x ", m_shape.gpusPerNode));
        }
        if (m_options.nicsPerNode == 0U && m_shape.nodes > 1)
        {
            throw InputError("--nics-per-node=0 is for --nodes=1");
        }
    }

    Topology MakeShape(bool isRail)
    {
        ShapeNode(m_host.gpus, m_host.nics);
        if (m_options.nicsPerNode)
        {
            DropIdleNics();
        }
        m_options.network.rate = m_hasRate ? m_options.network.rate : m_host.nicRate;
        LinkSpec link{m_options.network.rate, m_options.network.delay};
        if (m_shape.nicsPerNode > m_shape.gpusPerNode)
        {
            if (m_shape.nicsPerNode % m_shape.gpusPerNode != 0)
            {
                throw InputError(
                    Concat("--nics-per-node must be at most the ", m_shape.gpusPerNode) +
                    " GPUs of a node, or a multiple of them");
            }
            link.rate *= m_shape.nicsPerNode / m_shape.gpusPerNode;
            m_shape.nicsPerNode = m_shape.gpusPerNode;
            Notice("each GPU's NICs are taken as one of " + FormatRate(link.rate));
        }
        m_host.nicRate = link.rate;
        if (isRail)
        {
            CountNodes({});
            return WithContext("--topology=" + Quote(m_name), [&] { return MakeRails(link); });
        }
        if (m_name == "star")
        {
            CountNodes({});
        }
        Topology fabric = LoadTopology(m_name, m_shape.nodes * m_shape.nicsPerNode, link);
        CountNodes(fabric.GetHosts().size() / m_shape.nicsPerNode);
        return fabric;
    }

    Topology MakeRails(const LinkSpec& link) const
    {
        if (m_name == "rail")
        {
            return MakeRailFabric(m_shape, link);
        }
        const std::vector<std::string> counts = Split(ToLower(m_name.substr(5)), 'x');
        if (counts.size() != 2)
        {
            throw InputError("expected the form rail:NODES_A_LEAFxSPINES");
        }
        return MakeRailFabric(m_shape,
                              link,
                              static_cast<uint32_t>(ParseInteger(counts[0], 1, 256)),
                              static_cast<uint32_t>(ParseInteger(counts[1], 1, 256)));
    }

    /// A file's servers are what its NVSwitches join. With none, its hosts are the NICs.
    Topology ReadFile()
    {
        if (access(m_name.c_str(), F_OK) != 0)
        {
            throw InputError("--topology=" + Quote(m_name) + ": no such file, and not rail, " +
                             "rail:NxS, star, leaf-spine:LxSxH or fat-tree:K");
        }
        NetworkOptions& network = m_options.network;
        const Topology file =
            LoadTopology(m_name, 0, {m_hasRate ? network.rate : m_host.nicRate, network.delay});
        for (const std::string& notice : file.GetNotices())
        {
            Notice(notice);
        }
        const std::vector<TopologyServer> servers = FindServers(file);
        if (servers.empty())
        {
            throw InputError(m_name + ": it has no host");
        }
        AdoptGpuType(file.GetNode(servers[0].gpus[0]));
        std::vector<NodeId> nics = file.GetHosts();
        if (servers.size() < nics.size())
        {
            nics = AdoptServers(file, servers);
        }
        else
        {
            ShapeNode(1, 1);
            RequireAtMost("--nics-per-node", m_shape.nicsPerNode, m_shape.gpusPerNode, "GPUs");
            CountNodes(nics.size() / m_shape.nicsPerNode);
            nics.resize(std::size_t{m_shape.nodes} * m_shape.nicsPerNode);
        }
        Topology fabric = ExtractFabric(file, nics);
        const std::vector<TopologyPort>& ports = fabric.GetNode(0).ports;
        const bool hasDelay = m_run != nullptr && m_run->GetFlags().IsChanged("delay");
        RequireUse(fabric, "rate", m_hasRate, &LinkSpec::rate, network.rate);
        RequireUse(fabric, "delay", hasDelay, &LinkSpec::delay, network.delay);
        m_host.nicRate =
            ports.empty() ? m_host.nicRate : fabric.GetLinks()[ports[0].link].spec.rate;
        const auto takesRate = [&](NodeId nic) {
            const std::vector<TopologyPort>& own = fabric.GetNode(nic).ports;
            return std::any_of(own.begin(), own.end(), [&](const TopologyPort& port) {
                return fabric.GetLinks()[port.link].spec.rate == network.rate;
            });
        };
        const std::vector<NodeId>& hosts = fabric.GetHosts();
        if (m_hasRate && !ports.empty() && std::none_of(hosts.begin(), hosts.end(), takesRate))
        {
            throw InputError("--rate would apply to no NIC, since " + m_name +
                             " gives each its own; change the file, or leave the flag out");
        }
        network.rate = m_hasRate ? network.rate : m_host.nicRate;
        return fabric;
    }

    /// Refuses a flag that was given but sets no link, and notes one that sets only some.
    template <typename T>
    void RequireUse(const Topology& fabric,
                    const char* flag,
                    bool given,
                    T LinkSpec::*field,
                    T value)
    {
        const std::vector<TopologyLink>& links = fabric.GetLinks();
        const std::size_t own = std::count_if(links.begin(), links.end(), [&](const auto& link) {
            return link.spec.*field != value;
        });
        if (given && own > 0 && own == links.size())
        {
            throw InputError(Concat("--", flag, " would apply to no link, since ", m_name) +
                             " gives each its own; change the file, or leave the flag out");
        }
        if (given && own > 0)
        {
            Notice(Concat(own, " of ", links.size(), " links keep the ", flag, " that ", m_name) +
                   Concat(" gives them, in place of --", flag));
        }
    }

    void RequireAtMost(const char* flag, uint32_t value, std::size_t most, const char* what) const
    {
        if (value > most)
        {
            throw InputError(Concat(flag, '=', value, ": a node of ", m_name, " has ", most) +
                             Concat(' ', what));
        }
    }

    /// SimAI's files name their GPU, which stands for --host unless that is given.
    void AdoptGpuType(const TopologyNode& gpu)
    {
        const auto named = gpu.properties.find("gpu");
        if (named == gpu.properties.end() || m_hasHost)
        {
            return;
        }
        const std::string type = ToLower(named->second);
        if (type != "a100" && type != "a800" && type != "h100" && type != "h800")
        {
            throw InputError(Concat(m_name, ':', gpu.line, ": there is no profile for the GPU ") +
                             Quote(named->second) + "; name one with --host");
        }
        m_host = LoadHost(type[0] == 'a' ? "dgx-a100" : "dgx-h100");
    }

    /// Takes the nodes and their NVLink from a file's servers. @return The NICs that are used.
    std::vector<NodeId> AdoptServers(const Topology& file,
                                     const std::vector<TopologyServer>& servers)
    {
        const TopologyServer& first = servers[0];
        const auto gpus = static_cast<uint32_t>(first.gpus.size());
        const bool isAlone = first.nics.empty() && m_options.nodes.value_or(servers.size()) == 1;
        const std::size_t nicCount = isAlone ? gpus : first.nics.size();
        ShapeNode(gpus, static_cast<uint32_t>(nicCount));
        RequireAtMost("--gpus-per-node", m_shape.gpusPerNode, gpus, "GPUs");
        RequireAtMost("--nics-per-node", m_shape.nicsPerNode, m_shape.gpusPerNode, "GPUs in use");
        CountNodes(servers.size());
        std::vector<NodeId> nics;
        for (uint32_t node = 0; node < m_shape.nodes; ++node)
        {
            const TopologyServer& server = servers[node];
            const std::string whose = file.Where(server.gpus[0]) + ": the server of " +
                                      Quote(file.GetNode(server.gpus[0]).name);
            if (server.nics.empty() && !isAlone)
            {
                throw InputError(whose + " has no link to the others");
            }
            if (server.gpus.size() != gpus || server.nics.size() != first.nics.size() ||
                server.nvlinkRate != first.nvlinkRate ||
                server.nvlinkLatency != first.nvlinkLatency)
            {
                throw InputError(whose + " differs from the first in its GPUs, NICs or NVLinks, " +
                                 "but a cluster's nodes must be alike");
            }
            RequireAtMost("--nics-per-node", m_shape.nicsPerNode, nicCount, "NICs");
            const std::vector<NodeId>& own = isAlone ? server.gpus : server.nics;
            nics.insert(nics.end(), own.begin(), own.begin() + m_shape.nicsPerNode);
        }
        m_host.nvlinkRate = first.nvlinkRate > 0 ? first.nvlinkRate : m_host.nvlinkRate;
        m_host.nvlinkLatency = first.nvlinkLatency;
        return nics;
    }

    ClusterOptions& m_options;
    RunRecord* m_run;
    uint32_t m_ranks;   ///< The fewest that will do.
    std::string m_name; ///< Of the topology.
    bool m_hasHost;     ///< Whether --host was given.
    GpuHostProfile m_host;
    bool m_hasRate; ///< Whether --rate was given.
    ClusterShape m_shape;
};

} // namespace

void
ClusterOptions::AddHostFlags(Flags& flags)
{
    flags.AddInput("host",
                   "What each node is: " + Join(ListProfiles("gpu-host"), ", ") +
                       " or a file; auto is the topology's, or dgx-h100",
                   host);
    flags.Add("nodes", "Servers; auto is what the topology has or the ranks need, or 2", nodes)
        .Range(1, GpuCluster::MAX_RANKS);
    flags.Add("gpus-per-node", "Ranks in each; auto is the host's, or the topology's", gpusPerNode)
        .Range(1, MOST_GPUS_PER_NODE);
    flags.Add("nics-per-node", "NICs in each; auto is the host's share for its GPUs", nicsPerNode)
        .Range(0, MOST_GPUS_PER_NODE);
    flags.Add("pxn", "Cross NVLink to the receiver's rail before leaving a node", pxn);
    flags.AddChoice("paths",
                    "A spine for each NIC of a leaf, or by chance; auto plans only a rail fabric",
                    paths,
                    {"auto", "planned", "hashed"});
}

void
ClusterOptions::AddFlags(Flags& flags)
{
    AddHostFlags(flags);
    flags.AddChoice("algorithm",
                    "How it is done; auto is NCCL's choice",
                    algorithm,
                    ListAlgorithms());
    m_fidelity = fast ? "fast" : "packet";
    flags.AddChoice("fidelity",
                    "Simulate packets, or flows with no values; a large run is fast by default",
                    m_fidelity,
                    {"packet", "fast"});
    flags.Add("check", "Carry values in the packets, and check each result", values);
    flags.AddInput("topology",
                   "rail, rail:NODES_A_LEAFxSPINES, star, leaf-spine:LxSxH, fat-tree:K, or a file",
                   network.topology);
    flags.AddRate("rate", "Rate of each NIC and link, one way; auto is the host's", m_rate)
        .Range(LinkSpec::LEAST_RATE, LinkSpec::MOST_RATE);
    flags.AddDuration("delay", "Delay of each link between nodes, one way", network.delay)
        .Range(0, LinkSpec::MOST_DELAY);
    AddHostDelayFlag(flags, network.hostDelay, "Between a NIC's queue pair and its wire, each way");
    flags.AddProbability("loss", "Chance that a link crossing is lost", network.loss);
    flags.AddProbability("corrupt", "Chance that a link crossing flips a bit", network.corrupt);
    flags.AddProbability("duplicate",
                         "Chance that a link crossing arrives twice",
                         network.duplicate);
    flags.AddDuration("jitter", "Most extra delay of a link crossing; it reorders", network.jitter)
        .Range(0, LinkSpec::MOST_DELAY);
    flags.AddInput("target",
                   "What the fabric's switches are: tofino, tofino2, bmv2 or a file",
                   target);
    fabric.AddFlags(flags);
    roce.AddFlags(flags);
    for (const auto& scheme : schemes)
    {
        scheme->AddFlags(flags);
    }
}

std::string
ClusterOptions::FindPacketFlag(Flags& given, const Topology& topology) const
{
    FabricOptions usualFabric;
    RoceOptions usualRoce = ClusterOptions().roce;
    Flags usual;
    usualFabric.AddFlags(usual);
    usualRoce.AddFlags(usual);
    usualRoce.MakeSettings(topology, usualFabric); // as the summary of a run with packets has them
    const Document values = usual.GetValues();
    for (const auto& [name, value] : values.GetMembers())
    {
        if (name != "mtu" && given.IsChanged(name) && !(given.Find(name)->GetValue() == value))
        {
            return name;
        }
    }
    return "";
}

bool
ClusterOptions::PreferFast(Flags& flags, const GpuCluster& cluster)
{
    const std::vector<std::string> names =
        SplitWords("loss corrupt duplicate jitter pool pcap trace-packets processes");
    const auto isChanged = [&](const std::string& name) {
        return flags.Find(name) != nullptr && flags.IsChanged(name);
    };
    const std::vector<TopologyLink>& links = cluster.GetFabric().GetLinks();
    const auto loses = [](const TopologyLink& link) { return link.spec.loss > 0; };
    if (fast || flags.IsGiven("fidelity") || flags.IsGiven("check") ||
        std::any_of(names.begin(), names.end(), isChanged) ||
        std::any_of(links.begin(), links.end(), loses) ||
        !FindPacketFlag(flags, cluster.GetFabric()).empty())
    {
        return false;
    }
    m_fidelity = "fast";
    fast = true;
    return true;
}

std::shared_ptr<const GpuCluster>
ClusterOptions::MakeCluster(RunRecord* run, uint32_t ranks)
{
    fast = m_fidelity.empty() ? fast : m_fidelity == "fast";
    network.rate = m_rate.value_or(network.rate);
    std::shared_ptr<const GpuCluster> cluster = ClusterPlanner(*this, run, ranks).Plan();
    if (!m_fidelity.empty())
    {
        m_rate = network.rate;
    }
    if (run != nullptr && m_fidelity == "fast" && !samplesPackets)
    {
        if (const std::string name = FindPacketFlag(run->GetFlags(), cluster->GetFabric());
            !name.empty())
        {
            throw InputError("--" + name + " needs --fidelity=packet");
        }
    }
    if (run != nullptr)
    {
        run->Describe("topology", [&] { return DescribeTopology(cluster->GetFabric()); });
    }
    return cluster;
}

} // namespace ns3::innet
