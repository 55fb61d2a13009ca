// SPDX-License-Identifier: GPL-2.0-only

#include "ddos-defence.h"

#include "ddos-fleet.h"
#include "ddos-outside.h"

#include "ns3/double.h"
#include "ns3/innet-run-record.h"
#include "ns3/net-topology-document.h"
#include "ns3/pisa-import.h"
#include "ns3/pisa-router.h"
#include "ns3/uinteger.h"

namespace ns3::innet
{

namespace
{

constexpr uint64_t MANAGEMENT_RATE = 10'000'000'000;
constexpr int64_t SWITCH_STREAMS = 500'000;
constexpr double BUFFERED_STEPS = 0.25;  ///< Of the victim's link: a few round trips.
constexpr uint64_t LEAST_BUFFER = 16384; ///< Bytes.

/// @return the bytes that a switch holds
uint64_t
GetBuffer(const DdosOptions& options)
{
    const double seconds = BUFFERED_STEPS * static_cast<double>(options.guard.step) / SECOND;
    const double bytes = seconds * static_cast<double>(options.GetCapacity()) / 8;
    return std::max(LEAST_BUFFER, static_cast<uint64_t>(bytes));
}

/// @return the target that @p program was written for
const char*
GetOwnTarget(const pisa::Program& program)
{
    switch (program.architecture)
    {
    case pisa::Architecture::TNA:
        return "tofino";
    case pisa::Architecture::T2NA:
        return "tofino2";
    default:
        return "bmv2";
    }
}

/// Adds routes to the passing addresses of users and attackers, which the victim answers alike.
void
InstallRouters(PisaHelper& switches, const Network& network, const DdosTree& tree)
{
    const Topology& topology = tree.topology;
    const auto router = std::make_shared<const pisa::Program>(
        pisa::MakeIpv4Router(std::max<uint32_t>(4096, 2 * tree.sources.size())));
    for (const NodeId node : tree.core)
    {
        pisa::Entries entries = pisa::MakeRouterEntries(topology, network.GetRoutes(), node);
        for (uint32_t guard = 0; guard < tree.guards.size(); ++guard)
        {
            const NodeId host = tree.sources[guard * tree.sources.size() / tree.guards.size()].node;
            const TopologyPort port = network.GetRoutes().GetNextHops(node, host).front();
            entries.tables.push_back(pisa::MakeRoute({DdosTree::GetNetwork(guard), 16},
                                                     port.number,
                                                     port.mac,
                                                     port.peerMac));
        }
        switches.Install(network, node, router, std::move(entries));
    }
    switches.InstallRouters(network);
}

} // namespace

DdosDefence::DdosDefence(const Network& network,
                         const DdosTree& tree,
                         const DdosOptions& options,
                         AgentDesign design,
                         const DdosGuard::Observer& observer)
    : m_tree(tree),
      m_options(options),
      m_design(std::move(design)),
      m_program(std::make_shared<const pisa::Program>(
          options.program.empty() ? MakeDdosProgram() : pisa::LoadP4Program(options.program))),
      m_switches(options.program.empty() ? "tofino" : GetOwnTarget(*m_program)),
      m_factory(options.agent.site)
{
    const AgentOptions::Policy policy = options.agent.policy;
    const pisa::Entries entries = options.program.empty()
                                      ? MakeDdosEntries(DdosLevels(options.guard.actions))
                                      : pisa::Entries();
    // A flood towards the victim must leave room for the reports that come back.
    m_switches.SetAttribute("BufferBytes", UintegerValue(2 * GetBuffer(options)));
    m_switches.SetAttribute("BufferAlpha", DoubleValue(1));
    AgentDesign follower = m_design;
    follower.mode = AgentMode::FROZEN;
    for (const NodeId node : tree.guards)
    {
        pisa::Engine& engine = m_switches.Install(network, node, m_program, entries)->GetEngine();
        if (!options.controller.empty())
        {
            continue;
        }
        if (policy == AgentOptions::Policy::NONE)
        {
            engine.BindExtern(DDOS_DIGEST, [](const pisa::ExternCall&) {});
        }
        else if (policy == AgentOptions::Policy::RULE)
        {
            m_guards.emplace_back(engine, nullptr, options.guard, observer);
        }
        else
        {
            const bool follows = options.fleet > 0 && m_agents.size() >= options.fleet;
            m_agents.push_back(follows ? m_factory.Create(follower, OpalDesign::IND)
                                       : m_factory.Create(m_design));
            m_guards.emplace_back(engine, m_agents.back().get(), options.guard, observer);
        }
    }
    InstallRouters(m_switches, network, tree);
    m_switches.AssignStreams(SWITCH_STREAMS);
    options.agent.Load(m_agents);
    if (options.fleet > 0)
    {
        const LinkSpec link{MANAGEMENT_RATE, options.agent.site.controlDelay};
        m_fleet = std::make_unique<AgentFleet>(m_agents,
                                               options.fleet,
                                               m_design,
                                               options.syncPeriod,
                                               link);
    }
}

DdosDefence::~DdosDefence() = default;

void
DdosDefence::Describe(RunRecord& run) const
{
    run.Describe("topology", [this] { return DescribeTopology(m_tree.topology); });
    run.Describe("switches", [this] { return m_switches.Describe(); });
    DescribeAgents(run, m_agents, m_options.agent.site.site);
    if (!m_guards.empty())
    {
        run.Describe("ddos_guards", [this] { return DescribeGuards(); });
    }
}

Document
DdosDefence::DescribeGuards() const
{
    const DdosGuardSettings& guard = m_options.guard;
    const DdosLevels levels(guard.actions);
    const bool trained = !m_options.agent.policyFile.empty();
    const std::array actions = {"ranked", "guarded", "instant"};
    Document section = Document::Map({{"format", 1},
                                      {"actions", actions.at(static_cast<size_t>(guard.actions))},
                                      {"share", guard.share},
                                      {"sources", guard.sources},
                                      {"step_s", static_cast<double>(guard.step) / SECOND},
                                      {"drops", Document::ListOf(levels.drops)},
                                      {"first_level", levels.first},
                                      {"trained", trained}});
    Document& names = section.Set("guards", Document::List());
    for (const NodeId node : m_tree.guards)
    {
        names.Append(m_tree.topology.GetNode(node).name);
    }
    if (!trained && guard.actions == DdosActions::RANKED) // a policy of zeros would trust everyone
    {
        section.Set("rule",
                    Document::Map({{"yield", guard.rule.trustsYielding},
                                   {"rate", guard.rule.rate},
                                   {"size", guard.rule.size},
                                   {"share", guard.rule.fairShare},
                                   {"return", guard.rule.wantsAnswers},
                                   {"crowd", guard.rule.countsCrowds}}));
        return section;
    }
    const Site site = m_options.agent.site.site;
    section.Set("kind", site == Site::FPGA ? "table" : "tiles");
    section.Set("shape", DescribePolicyShape(m_design, site));
    Document& policies = section.Set("policies", Document::List());
    for (const auto& agent : m_agents)
    {
        policies.Append(Document::ListOf(agent->GetPolicy()));
    }
    return section;
}

void
DdosDefence::Start(RunRecord& run)
{
    if (!m_options.controller.empty())
    {
        m_outside = std::make_unique<OutsideControllers>(run, m_options, m_switches);
    }
}

void
DdosDefence::Report(RunRecord& run) const
{
    if (m_outside)
    {
        m_outside->Report(run);
    }
    m_switches.Report(run);
    uint64_t drops = 0;
    uint64_t rules = 0;
    std::optional<uint32_t> quota;
    for (const DdosGuard& guard : m_guards)
    {
        rules += guard.GetRulesInstalled();
    }
    for (size_t i = 0; i < m_agents.size(); ++i)
    {
        drops += m_agents[i]->GetDrops();
        // Until its first decision, a guard's quota is a guess.
        if (m_agents[i]->GetActions() > 0)
        {
            quota = std::min(quota.value_or(DDOS_SLOTS), m_guards[i].GetQuota());
        }
    }
    run.SetMetric("agent_drops", drops);
    run.SetMetric("rules_installed", rules);
    if (quota)
    {
        run.SetMetric("decisions_per_deadline", *quota);
    }
    if (m_fleet)
    {
        m_fleet->Report(run);
    }
    m_options.agent.Save(run, m_agents, m_design);
}

} // namespace ns3::innet
