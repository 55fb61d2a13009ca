// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_AGENT_POLICY_FILE_H
#define INNET_AGENT_POLICY_FILE_H

#include "agent-site.h"

/// @file
/// Policies as JSON: `{"format": 1, "kind": "tiles" or "table", "policies": [[...], ...]}`.

namespace ns3::innet
{

/// Agents of one design, at one site.
using SiteAgents = std::vector<std::unique_ptr<SiteAgent>>;

/// Writes the policies of @p agents, which run at @p site, to @p path.
void SavePolicies(const std::string& path, const SiteAgents& agents, Site site);

/**
 * Gives @p agents the policies in @p path in turn, starting again if there are fewer.
 * Tiles serve every site but the FPGA. The limits are those of ReadJsonFile.
 * @throws InputError, with the line, unless they suit the agents
 */
void LoadPolicies(const std::string& path, const SiteAgents& agents, Site site);

} // namespace ns3::innet

#endif // INNET_AGENT_POLICY_FILE_H
