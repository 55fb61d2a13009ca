// SPDX-License-Identifier: GPL-2.0-only

#include "ddos-defence.h"

#include "ddos-fleet.h"

#include "ns3/double.h"
#include "ns3/innet-run-record.h"
#include "ns3/net-topology-document.h"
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

} // namespace

DdosDefence::DdosDefence(const Network& network,
                         const DdosTree& tree,
                         const DdosOptions& options,
                         AgentDesign design,
                         const DdosGuard::Observer& observer)
    : m_tree(tree),
      m_options(options),
      m_design(std::move(design)),
      m_switches("bmv2"),
      m_factory(options.agent.site)
{
    const bool defends = options.agent.policy != AgentOptions::Policy::NONE;
    const DdosLevels levels(options.guard.actions);
    pisa::Entries entries;
    entries.registers.push_back({DDOS_QUOTA, 0, defends ? DDOS_FIRST_QUOTA : 0});
    const auto program =
        std::make_shared<const pisa::Program>(MakeDdosProgram(levels, options.guard.step));
    // A flood towards the victim must leave room for the reports that come back.
    m_switches.SetAttribute("BufferBytes", UintegerValue(2 * GetBuffer(options)));
    m_switches.SetAttribute("BufferAlpha", DoubleValue(1));
    AgentDesign follower = m_design;
    follower.mode = AgentMode::FROZEN;
    for (const NodeId node : tree.guards)
    {
        pisa::Engine& engine = m_switches.Install(network, node, program, entries)->GetEngine();
        if (defends)
        {
            const bool follows = options.fleet > 0 && m_agents.size() >= options.fleet;
            m_agents.push_back(follows ? m_factory.Create(follower, OpalDesign::IND)
                                       : m_factory.Create(m_design));
            m_guards.emplace_back(engine, *m_agents.back(), options.guard, observer);
        }
        else
        {
            engine.BindExtern(DDOS_DIGEST, [](const pisa::ExternCall&) {});
        }
    }
    m_switches.InstallRouters(network);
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
}

void
DdosDefence::Report(RunRecord& run) const
{
    run.SetMetric("switch_drops_buffer", m_switches.GetDrops(pisa::DropCause::BUFFER));
    uint64_t drops = 0;
    uint64_t rules = 0;
    std::optional<uint32_t> quota;
    for (size_t i = 0; i < m_guards.size(); ++i)
    {
        drops += m_agents[i]->GetDrops();
        rules += m_guards[i].GetRulesInstalled();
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
