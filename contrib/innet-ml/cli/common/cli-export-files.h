// SPDX-License-Identifier: GPL-2.0-only

#ifndef CLI_EXPORT_FILES_H
#define CLI_EXPORT_FILES_H

#include "ns3/innet-document.h"

#include <functional>

/// @file
/// What several export targets need to write their files.

namespace ns3::innet
{

/// The value of each mark in a template.
using TemplateValues = std::vector<std::pair<std::string, std::string>>;

/// @return @p text with each `@NAME@` replaced. A mark within a value stays as it is.
std::string FillTemplate(std::string_view text, const TemplateValues& values);

/// @return Markdown for the head of an agent's README: whether it is trained.
std::string DescribeTraining(const std::vector<int32_t>& policy);

/// Writes one agent's files, with names that begin with a prefix. @return Notices.
using AgentExporter =
    std::function<std::vector<std::string>(const Document& agent, const std::string& prefix)>;

/**
 * Exports the agents that a section of design.json lists: the first into the folder itself, and
 * each that differs from it into agent-N/.
 * @return The notices, each once.
 */
std::vector<std::string> ExportEachAgent(const Document& section, const AgentExporter& write);

/// @return The notice for an agent with @p policy, if it is all zeros; or else none.
std::vector<std::string> NoticeUntrained(const std::vector<int32_t>& policy);

} // namespace ns3::innet

#endif // CLI_EXPORT_FILES_H
