// SPDX-License-Identifier: GPL-2.0-only

#include "agent-policy-file.h"

#include "ns3/innet-document.h"
#include "ns3/innet-error.h"
#include "ns3/innet-output-file.h"
#include "ns3/innet-text.h"

namespace ns3::innet
{

namespace
{

std::string
GetKind(Site site)
{
    return site == Site::FPGA ? "table" : "tiles";
}

} // namespace

void
SavePolicies(const std::string& path, const SiteAgents& agents, Site site)
{
    Document policies = Document::List();
    for (const auto& agent : agents)
    {
        policies.Append(Document::ListOf(agent->GetPolicy()));
    }
    const Document file =
        Document::Map({{"format", 1}, {"kind", GetKind(site)}, {"policies", policies}});
    WriteFileAtomically(path, file.ToJson(false) + "\n");
}

void
LoadPolicies(const std::string& path, const SiteAgents& agents, Site site)
{
    const Document file = ReadJsonFile(path);
    file.RequireFormat(1);
    file.AllowOnly({"format", "kind", "policies"});
    if (const Document& kind = file.At("kind"); kind.AsText() != GetKind(site))
    {
        kind.Fail(Concat("this site needs ", Quote(GetKind(site)), ", not ", Quote(kind.AsText())));
    }
    const std::vector<Document>& policies = file.At("policies").GetItems();
    if (policies.empty())
    {
        file.At("policies").Fail("expected at least one policy");
    }
    for (size_t i = 0; i < agents.size(); ++i)
    {
        const Document& policy = policies[i % policies.size()];
        std::vector<int32_t> values;
        for (const Document& value : policy.GetItems())
        {
            values.push_back(static_cast<int32_t>(value.AsInteger(INT32_MIN, INT32_MAX)));
        }
        WithContext(policy.Where(), [&] { agents[i]->SetPolicy(values); });
    }
}

} // namespace ns3::innet
