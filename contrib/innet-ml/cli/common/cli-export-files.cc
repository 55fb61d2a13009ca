// SPDX-License-Identifier: GPL-2.0-only

#include "cli-export-files.h"

#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet
{

std::string
FillTemplate(std::string_view text, const TemplateValues& values)
{
    std::string filled;
    while (!text.empty())
    {
        const auto found = std::find_if(values.begin(), values.end(), [&](const auto& value) {
            return text[0] == '@' && StartsWith(text.substr(1), value.first + "@");
        });
        filled += found == values.end() ? text.substr(0, 1) : std::string_view(found->second);
        text.remove_prefix(found == values.end() ? 1 : found->first.size() + 2);
    }
    return filled;
}

std::vector<std::string>
NoticeUntrained(const std::vector<int32_t>& policy)
{
    if (std::any_of(policy.begin(), policy.end(), [](int32_t value) { return value != 0; }))
    {
        return {};
    }
    return {"the agent is untrained: its policy is all zeros. To export a trained one, give a "
            "run's policy.json as --policy-file, or for opal as --policy"};
}

std::string
DescribeTraining(const std::vector<int32_t>& policy)
{
    return NoticeUntrained(policy).empty()
               ? "The agent starts from the trained policy in `policy.json`."
               : "**The agent is untrained**: `policy.json` is all zeros.";
}

std::vector<std::string>
ExportEachAgent(const Document& section, const AgentExporter& write)
{
    section.RequireFormat(1);
    const std::vector<Document>& agents = section.At("agents").GetItems();
    std::vector<std::string> notices;
    bool several = false;
    for (size_t i = 0; i < agents.size(); ++i)
    {
        if (i > 0 && agents[i] == agents[0])
        {
            continue;
        }
        several = i > 0;
        for (const std::string& notice : write(agents[i], several ? Concat("agent-", i, "/") : ""))
        {
            if (std::find(notices.begin(), notices.end(), notice) == notices.end())
            {
                notices.push_back(notice);
            }
        }
    }
    if (several)
    {
        notices.push_back(Concat("of the ",
                                 agents.size(),
                                 " agents, the folder has number 0, and agent-N/ each that "
                                 "differs from it"));
    }
    return notices;
}

} // namespace ns3::innet
