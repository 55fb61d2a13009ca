// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_AGENT_POLICY_FILE_H
#define INNET_AGENT_POLICY_FILE_H

#include "agent-site.h"

/// @file
/// Agents as files: their policy.json (see rl-policy-file.h), and their part of design.json.

namespace ns3::innet
{

class RunRecord;

/// Agents of one design, at one site.
using SiteAgents = std::vector<std::unique_ptr<SiteAgent>>;

/// @return the "shape" of a policy for @p design at @p site, which leaves out the flow's key
Document DescribePolicyShape(const AgentDesign& design, Site site);

/// Writes the policies of @p agents, which run at @p site, to @p path.
void SavePolicies(const std::string& path, const SiteAgents& agents, Site site);

/**
 * Gives @p agents the policies in @p path in turn, starting again if there are fewer.
 * Tiles serve every site but the FPGA, and may also be in the format of OPaL's control tool.
 * The limits are those of ReadJsonFile.
 * @throws InputError, with the line, unless they suit the agents
 */
void LoadPolicies(const std::string& path, const SiteAgents& agents, Site site);

/// @return whether LoadPolicies would take @p path for agents of @p design
bool PolicySuits(const std::string& path, const AgentDesign& design, Site site);

/// Offers @p agents, with the policies that they now have, to `innet export`.
void DescribeAgents(RunRecord& run, const SiteAgents& agents, Site site);

} // namespace ns3::innet

#endif // INNET_AGENT_POLICY_FILE_H
