// SPDX-License-Identifier: GPL-2.0-only

#include "agent-policy-file.h"

#include "ns3/innet-error.h"
#include "ns3/innet-output-file.h"
#include "ns3/innet-run-record.h"
#include "ns3/opal-files.h"
#include "ns3/qtaccel-agent.h"
#include "ns3/rl-policy-file.h"

namespace ns3::innet
{

namespace
{

std::vector<std::vector<int32_t>>
ReadPolicies(const Document& file, const AgentDesign& design, Site site)
{
    if (site != Site::FPGA)
    {
        const OpalConfig config = MakeTiledConfig(design);
        return ParsePolicies(file, config.setup, config.tiling);
    }
    if (IsOpalPolicy(file))
    {
        file.Fail("OPaL's policy has tiles, and the FPGA needs a table");
    }
    const QtaccelAgentSettings settings = MakeTableSettings(design, 1);
    const size_t count = size_t{settings.CountStates()} * settings.space.actions;
    const Document& part = FindPolicies(file, "table");
    RequireShape(part, DescribePolicyShape(design, site));
    std::vector<std::vector<int32_t>> policies;
    for (const Document& list : part.At("policies").GetItems())
    {
        policies.push_back(ReadPolicyValues(list, count, settings.learning.format));
    }
    return policies;
}

} // namespace

Document
DescribePolicyShape(const AgentDesign& design, Site site)
{
    if (site == Site::FPGA)
    {
        return MakeTableSettings(design, 1).DescribeTableShape();
    }
    const OpalConfig config = MakeTiledConfig(design);
    Document shape = DescribeTileShape(config.setup, config.tiling);
    shape.Set("mins", Document::ListOf(design.space.mins));
    shape.Set("maxes", Document::ListOf(design.space.maxes));
    return shape;
}

void
SavePolicies(const std::string& path, const SiteAgents& agents, Site site)
{
    std::vector<std::vector<int32_t>> policies;
    for (const auto& agent : agents)
    {
        policies.push_back(agent->GetPolicy());
    }
    const Document file = DescribePolicies(site == Site::FPGA ? "table" : "tiles",
                                           DescribePolicyShape(agents.at(0)->GetDesign(), site),
                                           policies);
    WriteFileAtomically(path, file.ToJson(false) + "\n");
}

void
LoadPolicies(const std::string& path, const SiteAgents& agents, Site site)
{
    const auto policies = ReadPolicies(ReadJsonFile(path), agents.at(0)->GetDesign(), site);
    for (size_t i = 0; i < agents.size(); ++i)
    {
        agents[i]->SetPolicy(policies[i % policies.size()]);
    }
}

bool
PolicySuits(const std::string& path, const AgentDesign& design, Site site)
{
    const Document file = ReadJsonFile(path);
    try
    {
        ReadPolicies(file, design, site);
        return true;
    }
    catch (const InputError&)
    {
        return false;
    }
}

void
DescribeAgents(RunRecord& run, const SiteAgents& agents, Site site)
{
    if (agents.empty() || site == Site::HOST || site == Site::VNF)
    {
        return;
    }
    const char* tiled = site == Site::NIC ? "opal_agents" : "gpu_agents";
    run.Describe(site == Site::FPGA ? "qtaccel_agents" : tiled, [&] {
        Document section = Document::Map({{"format", 1}});
        Document& list = section.Set("agents", Document::List());
        for (const auto& agent : agents)
        {
            list.Append(agent->Describe());
        }
        return section;
    });
}

} // namespace ns3::innet
