// SPDX-License-Identifier: GPL-2.0-only

#include "agent-options.h"

#include "ns3/agent-python.h"
#include "ns3/innet-output-file.h"
#include "ns3/innet-run-record.h"
#include "ns3/innet-unused-flags.h"
#include "ns3/opal-files.h"

namespace ns3::innet
{

void
AgentOptions::AddFlags(Flags& flags, bool hasRule)
{
    site.AddFlags(flags);
    std::vector<std::pair<std::string, Policy>> policies = {{"learn", Policy::LEARN},
                                                            {"frozen", Policy::FROZEN},
                                                            {"random", Policy::RANDOM},
                                                            {"none", Policy::NONE}};
    if (hasRule)
    {
        policies.emplace_back("rule", Policy::RULE);
    }
    if (IsDrivenByPython())
    {
        policies.emplace_back("python", Policy::PYTHON); // for the summary
    }
    flags.AddChoice("policy", "How agents act", policy, policies);
    flags.AddInput("policy-file", "An earlier run's policy.json, to start from", policyFile);
    flags.Add("alpha", "Share of an error that one update removes", alpha).Range(1e-4, 1);
    flags.Add("gamma", "Discount", gamma).Range(0, 0.99);
    flags.Add("epsilon", "First chance of a random action", epsilon).Range(0, 1);
    flags.Add("explore", "An agent's decisions over which that falls to 0", explore).Range(1, 1e9);
}

AgentDesign
AgentOptions::Apply(RunRecord& run, AgentDesign design)
{
    if (IsDrivenByPython())
    {
        if (policy != Policy::LEARN || !policyFile.empty())
        {
            throw InputError("innet.Env chooses the actions, so it takes no --policy or "
                             "--policy-file; innet.run does");
        }
        policy = Policy::PYTHON;
    }
    if (policy == Policy::FROZEN && policyFile.empty())
    {
        throw InputError("--policy=frozen needs a --policy-file, such as a run's policy.json");
    }
    if (policy != Policy::LEARN && policy != Policy::FROZEN && !policyFile.empty())
    {
        throw InputError("--policy-file needs --policy=learn or --policy=frozen");
    }
    if (site.site != Site::GPU)
    {
        NoticeUnused(run, {"batch", "batch-wait"}, "without --site=gpu");
    }
    if (policy != Policy::LEARN)
    {
        NoticeUnused(run, {"alpha", "gamma", "epsilon", "explore"}, "without --policy=learn");
        design.mode = policy == Policy::RANDOM ? AgentMode::RANDOM : AgentMode::FROZEN;
    }
    if (policy == Policy::NONE || policy == Policy::RULE)
    {
        NoticeUnused(run,
                     {"site", "profile"},
                     policy == Policy::NONE ? "with --policy=none" : "with --policy=rule");
    }
    else
    {
        site.profile = site.GetProfile();
    }
    alpha = design.alpha = alpha.value_or(design.alpha);
    gamma = design.gamma = gamma.value_or(design.gamma);
    epsilon = design.epsilon = epsilon.value_or(design.epsilon);
    explore = design.exploreActions = explore.value_or(design.exploreActions);
    return design;
}

void
AgentOptions::Load(const SiteAgents& agents) const
{
    if (!policyFile.empty())
    {
        LoadPolicies(policyFile, agents, site.site);
    }
}

void
AgentOptions::Save(RunRecord& run, const SiteAgents& agents, const AgentDesign& design) const
{
    if (agents.empty() || policy == Policy::PYTHON)
    {
        return;
    }
    for (const auto& agent : agents)
    {
        agent->CheckRange();
    }
    SavePolicies(run.GetPath("policy.json"), agents, site.site);
    if (site.site != Site::FPGA)
    {
        const OpalConfig config = MakeTiledConfig(design);
        WriteFileAtomically(run.GetPath("setup.json"), DescribeSetup(config.setup).ToJson());
        WriteFileAtomically(run.GetPath("tiling.json"), DescribeTiling(config.tiling).ToJson());
    }
}

} // namespace ns3::innet
